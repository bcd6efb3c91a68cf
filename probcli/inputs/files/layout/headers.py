"""Whether a first row that looks like data names the columns all the same: years, a grid's levels, or labels."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.grammar import MISSING_NUMBERS
from probcli.inputs.files.layout.titles import Top
from probcli.inputs.files.table import Notes

_YEAR = re.compile(r"(19|20)\d\d")
_HUNDREDS_OR_MORE = re.compile(r"-?(\d{3}|\d[,. ]\d{3}\b)")
_USUAL_NAMES = re.compile(
    r"(label|class|category|word|token|name|type|group|outcome|result|value|response|answer|colou?r|text|item)s?"
    r"|id|region|country",
    re.IGNORECASE,
)
_PAIRS = ({"yes", "no"}, {"true", "false"}, {"heads", "tails"}, {"success", "failure"}, {"pass", "fail"})


def are_row_names(cells: Sequence[str]) -> bool:
    """Whether a column with no name could be R's row names or a data frame's index."""
    return all(map(str.isdecimal, cells)) and (len(set(cells)) == len(cells) or cells[0] in ("0", "1"))


class FirstRow:
    """The row at this place in `top`. A judgement that could be wrong is put in `notes`."""

    def __init__(self, top: Top, at: int, notes: Notes) -> None:
        self._top, self._at, self._row, self._notes = top, at, top.rows[at], notes
        self._numbers = top.numeric_cells(self._row)

    def is_header(self) -> bool:
        """Whether it names the columns. Over numbers, a row that could be either is refused."""
        top, row = self._top, self._row
        if top.numeric:
            return row is not top.rows[-1] and len(row.cells) >= top.used and self._is_over_numbers()
        if top.named(row) or all(map(_USUAL_NAMES.fullmatch, filter(None, row.cells))):
            return True
        return self._is_over_labels() if top.used > 1 else self._is_over_one_column()

    def is_title(self) -> bool:
        """Whether it stands apart over a lone column of labels, whose name comes next."""
        top, under = self._top, self._at + 1
        if top.used > 1 or top.numeric or top.named(self._row) or not top.has_gap_above(under):
            return False
        name = top.rows[under].cells[0]
        is_usual = _USUAL_NAMES.fullmatch(name) and all(row.cells[0] != name for row in top.rows[under + 1 :])
        return bool(is_usual) or top.named(top.rows[under])

    def names_years(self) -> bool:
        """Whether its numbers are a run of years, and those below are not."""
        years = [int(cell) for cell in self._numbers if _YEAR.fullmatch(cell)]
        steps = {later - earlier for earlier, later in pairwise(years)}
        if len(years) < max(2, len(self._top.numeric)) or not steps <= {-1, 1, 5, 10}:
            return False
        return not all(map(_YEAR.fullmatch, self._below(self._top.numeric[0])))

    def remark_if_second_header(self) -> None:
        """Among labels, a header's second row is told from data only by this: none of its cells comes again."""
        cells = self._row.cells[: self._top.used]
        columns = list(map(self._below, range(len(cells))))
        if sum(map(_stands_apart, cells, columns)) > 1 and not _recurs(cells, columns):
            doubt = f"Line {self._row.line} ('{shorten(cells[0])}') is read as data, but its labels never come again."
            self._notes.remark(f"{doubt} If it belongs to the header, leave it out with --where.")

    def _below(self, column: int) -> list[str]:
        return self._top.below(self._at, column)

    def _remark_on_taking(self) -> None:
        self._notes.remark(f"Line {self._row.line} is taken to name the columns; --no-header reads it as data.")

    def _is_over_numbers(self) -> bool:
        """A row with numbers is a header only if it starts a grid, is named by an option, or is a run of years."""
        if self._has_corner() or self._top.named(self._row):
            return True
        if self.names_years():
            self._remark_on_taking()
            return True
        if self._may_be_names() or self._stands_out():
            raise InputError(
                f"{self._top.head.name}, line {self._row.line}: '{shorten(self._numbers[0])}' could be a column's "
                "name or a value. Give --header or --no-header."
            )
        return False

    def _has_corner(self) -> bool:
        """Whether it starts as a grid does: with two names and a backslash, or with a gap over the rows' names."""
        corner, *others = self._row.cells[: self._top.used]
        if corner or not others:
            return bool(others) and "\\" in corner
        side = self._below(0)
        return all(others) and all(side) and (0 not in self._top.numeric or are_row_names(side))

    def _may_be_names(self) -> bool:
        """Whether its numbers follow a word such as "region", or count from 0 over decimals, as pandas writes."""
        is_counting = self._numbers == list(map(str, range(len(self._numbers))))
        under = self._top.numeric_cells(self._top.rows[self._at + 1])
        is_odd = _USUAL_NAMES.fullmatch(self._row.cells[0]) or (is_counting and all("." in cell for cell in under))
        return len(self._numbers) > 1 and bool(is_odd)

    def _stands_out(self) -> bool:
        """Whether its numbers look like years, and nothing below them does."""
        if not all(map(_YEAR.fullmatch, self._numbers)):
            return False
        below = [cell for column in self._top.numeric for cell in self._below(column)]
        return len(below) > (2 if self._top.used == 1 else 1) and not any(map(_HUNDREDS_OR_MORE.match, below))

    def _is_over_labels(self) -> bool:
        """It is data if its labels come again. In "smoker,sex" the first does, but the second stands apart."""
        cells = self._row.cells[: self._top.used]
        columns = list(map(self._below, range(len(cells))))
        recurs = _recurs(cells, columns)
        if recurs and not any(map(_stands_apart, cells, columns)):
            return False
        if recurs or (all(cells) and not all(map(_mostly_repeat, columns))):
            self._remark_on_taking()
        return True

    def _is_over_one_column(self) -> bool:
        """Over a single column of labels."""
        first, *rest = (row.cells[0] for row in self._top.rows[self._at :])
        if (is_name := _is_surely_name(first, set(rest))) is not None:
            return is_name
        # A label seen once is a name if the others repeat or look different, and otherwise one rare label of many.
        is_name = _mostly_repeat(rest) or _looks_different(first, rest)
        way = "a label; --header makes it the column's name"
        if is_name:
            way = "the column's name; --no-header reads it as a label"
        self._notes.remark(f"Line {self._row.line} ('{shorten(first)}') is taken as {way}.")
        return is_name


def _is_surely_name(first: str, labels: set[str]) -> bool | None:
    """Whether the first of a column of labels is its name, or None if that is a matter of judgement."""
    present = {label.lower() for label in labels - MISSING_NUMBERS}
    if not present:
        return True
    if first in labels or (set(map(len, [first, *labels])) == {1} and first not in "xy"):
        return False
    pair = next((pair for pair in _PAIRS if present <= pair), None)
    return None if pair is None else first.lower() not in pair and first not in MISSING_NUMBERS


def _mostly_repeat(labels: Sequence[str]) -> bool:
    """Whether few of the labels occur only once."""
    return 4 * list(Counter(labels).values()).count(1) <= len(labels)


def _recurs(cells: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    return any(cell and cell in below for cell, below in zip(cells, columns, strict=True))


def _stands_apart(cell: str, below: Sequence[str]) -> bool:
    return cell not in below and len(set(below)) > 1 and _mostly_repeat(below)


def _looks_different(first: str, rest: Sequence[str]) -> bool:
    shapes = {(len(label) == 1, label.islower()) for label in set(rest) - MISSING_NUMBERS}
    return len(shapes) == 1 and (len(first) == 1, first.islower()) not in shapes and len(set(rest)) < len(rest)
