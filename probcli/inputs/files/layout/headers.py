"""Where a table starts: its titles, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.grammar import MISSING_NUMBERS, is_number, is_word
from probcli.inputs.files.table import Notes, Row

_MOST_TITLES = 50
# A broken number in the first row must be refused, not taken for a column's name.
_TYPO = re.compile(
    r"((about|approx\.?|around|ca?\.|[<>~≈≤≥]=?) ?)[-+]?[\d.,]+"
    r"|[-+−]?(inf|infinity|∞|#.*[!?]|\d[\d.,Oil]*|\d*[.,]\d\S*|\d+[.,]\S*)",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|[kmµμnc]?(g|m|s|l|L|mol|Hz|V|W|Pa)(/\w+)?|%|°[CF]?|[$€£]|min|h|days|years|units?|USD|EUR"
)
_YEAR = re.compile(r"(19|20)\d\d")
_USUAL_NAMES = re.compile(
    r"(label|class|category|word|token|name|type|group|outcome|result|value|response|answer|colou?r|text|item)s?"
    r"|id|region|country",
    re.IGNORECASE,
)
_PAIRS = ({"yes", "no"}, {"true", "false"}, {"heads", "tails"}, {"success", "failure"}, {"pass", "fail"})


def filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def mostly_numbers(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in MISSING_NUMBERS][:100]
    return bool(present) and 2 * sum(map(is_number, present)) >= len(present)


def are_row_names(cells: Sequence[str]) -> bool:
    """Whether a column with no name could be R's row names or a data frame's index."""
    if all(cell.isdecimal() for cell in cells):
        return len(set(cells)) == len(cells) or cells[0] in ("0", "1")
    return False


def _repeat(labels: Sequence[str]) -> bool:
    """Whether few of the labels occur only once."""
    return 4 * list(Counter(labels).values()).count(1) <= len(labels)


@dataclass
class Top:
    """The first `rows` of a file, most of which have `width` cells. `named` is as for `find_delimiter`."""

    rows: list[Row]
    width: int
    named: Callable[[Row], bool]
    name: str
    notes: Notes

    def __post_init__(self) -> None:
        usual = [row.cells for row in self.rows if len(row.cells) == self.width]
        columns = list(zip(*(usual[len(usual) // 4 :][:200] if len(usual) > 3 else usual[1:] or usual), strict=True))
        self.numeric = [at for at, column in enumerate(columns) if mostly_numbers(column)]
        self.used = max((at + 1 for at, column in enumerate(columns) if any(column)), default=1)

    def find(self, wanted: bool | None) -> tuple[int, bool]:
        """How many rows are titles, and whether the next is a header."""
        start = self._after_preamble()
        first = next((at for at in range(start, len(self.rows)) if self._is_data(self.rows[at])), start)
        heading = self._heading(start, first)
        if heading is not None:
            return heading, wanted is not False
        return first, self._is_header(first) if wanted is None else wanted

    def is_units(self, row: Row) -> bool:
        """Whether a row under the header gives the columns' units."""
        cells = [cell for cell in self._numeric_cells(row) if cell not in MISSING_NUMBERS]
        return bool(cells) and all(_UNIT.fullmatch(cell) and not is_number(cell) for cell in cells)

    def _numeric_cells(self, row: Row) -> list[str]:
        return [row.cells[at] for at in self.numeric if at < len(row.cells)]

    def _is_wordy(self, row: Row) -> bool:
        return any(is_word(cell) and not _TYPO.fullmatch(cell) for cell in self._numeric_cells(row))

    def _is_data(self, row: Row) -> bool:
        if self.used > 1 and filled(row) == 1 and is_word("".join(row.cells)) and (self.numeric or len(row.cells) == 1):
            return False
        if len(row.cells) < self.used:
            return not any(map(is_word, row.cells))
        return not self._is_wordy(row)

    def _gap_before(self, at: int) -> bool:
        above = self.rows[at - 1]
        return self.rows[at].line > above.line + 1 + "".join(above.cells).count("\n")

    def _after_preamble(self) -> int:
        """Past facts such as "Run,3" that a blank line or their narrowness sets off from a header."""
        for at in range(1, min(len(self.rows) - 1, _MOST_TITLES)):
            row, above = self.rows[at], self.rows[:at]
            if row.cells == self.rows[0].cells or filled(row) < self.used - 1 or not self._is_data(self.rows[at + 1]):
                continue
            if self._is_wordy(row) and not any(map(is_number, row.cells)) and self.used > 1:
                numbers = [self._is_data(earlier) for earlier in above]
                is_table = all(numbers[1:]) and (at > 1 or numbers[0]) and filled(above[-1]) >= filled(row)
                if all(filled(earlier) < filled(row) - 1 for earlier in above) or (
                    self._gap_before(at) and not is_table
                ):
                    return at if sum(numbers) <= 5 else 0
                if self._gap_before(at) and at == 1:
                    return at
        return 0

    def _heading(self, start: int, first: int) -> int | None:
        """Which of the rows of words above the data names the columns, if any does."""
        start = max((at for at in range(start + 1, first) if self._gap_before(at)), default=start)
        if start == first:
            return None
        if self.used == 1:
            words = (at for at in range(start, first - 1) if len(" ".join(self.rows[at].cells).split()) == 1)
            last_is_units = first - start > 1 and self.is_units(self.rows[first - 1])
            return next(words, first - 1 - last_is_units)
        fitting = [at for at in range(start, first) if len(self.rows[at].cells) >= self.used]
        best = max(fitting or range(start, first), key=lambda at: self._likeness(self.rows[at]))
        row = self.rows[best]
        if len(row.cells) >= self.used:
            return best if filled(row) > 1 or self._is_wordy(row) else None
        is_title = self._gap_before(best + 1) or (filled(row) == 1 and (self.used > 2 or " " in row.cells[0]))
        return None if is_title or not self.numeric or self._names_years(first) else best

    def _likeness(self, row: Row) -> tuple[int, bool, bool]:
        """How like a header a row is. A title such as "Results, 2024" may have as many cells as the header."""
        return filled(row), self.named(row), not (self.is_units(row) or any(map(is_number, row.cells)))

    def _below(self, at: int, column: int) -> list[str]:
        top = self.rows[at].cells
        return [row.cells[column] for row in self.rows[at + 1 :] if column < len(row.cells) and row.cells != top]

    def _is_header(self, at: int) -> bool:
        """Judge a first row that has no word over a column of numbers."""
        row = self.rows[at]
        if not self.numeric:
            return self._labels_have_header(at)
        if len(self.rows) == at + 1 or len(row.cells) < self.used:
            return False
        corner = row.cells[0]
        if self.used > 1 and ("\\" in corner or (not corner and all(row.cells[1 : self.used]))):
            side = self._below(at, 0)
            if corner or (all(side) and (0 not in self.numeric or are_row_names(side))):
                return True
        if self.named(row):
            return True
        if self._names_years(at):
            self.notes.remark(f"Line {row.line} is taken to name the columns; --no-header reads it as data.")
            return True
        cells = self._numeric_cells(row)
        counting = len(cells) > 1 and cells == [str(place) for place in range(len(cells))]
        titled = len(cells) > 1 and _USUAL_NAMES.fullmatch(corner)
        if (
            titled
            or self._stands_out(at)
            or (counting and all("." in cell for cell in self._numeric_cells(self.rows[at + 1])))
        ):
            raise InputError(
                f"{self.name}, line {row.line}: '{shorten(cells[0])}' could be a column's name or a value. "
                "Give --header or --no-header."
            )
        return False

    def _names_years(self, at: int) -> bool:
        years = [int(cell) for cell in self._numeric_cells(self.rows[at]) if _YEAR.fullmatch(cell)]
        steps = {later - earlier for earlier, later in pairwise(years)}
        if len(years) < max(2, len(self.numeric)) or not steps <= {-1, 1, 5, 10}:
            return False
        return not all(_YEAR.fullmatch(cell) for cell in self._below(at, self.numeric[0]))

    def _stands_out(self, at: int) -> bool:
        """Whether the row's numbers look like years, and nothing below them does."""
        if not all(_YEAR.fullmatch(cell) for cell in self._numeric_cells(self.rows[at])):
            return False
        below = [cell for column in self.numeric for cell in self._below(at, column)]
        return len(below) > 1 + (self.used == 1) and not any(
            re.match(r"-?(\d{3}|\d[,. ]\d{3}\b)", cell) for cell in below
        )

    def _labels_have_header(self, at: int) -> bool:
        row = self.rows[at]
        if self.named(row) or all(_USUAL_NAMES.fullmatch(cell) for cell in row.cells if cell):
            return True
        if self.used > 1:
            columns = [(cell, self._below(at, column)) for column, cell in enumerate(row.cells[: self.used])]
            recurs = any(cell and cell in below for cell, below in columns)
            # In "smoker,sex" the first name is a label too, but the second stands apart from the labels under it.
            if recurs and not any(
                cell not in below and len(set(below)) > 1 and _repeat(below) for cell, below in columns
            ):
                return False
            if recurs or (all(row.cells[: self.used]) and not all(_repeat(below) for _, below in columns)):
                self.notes.remark(f"Line {row.line} is taken to name the columns; --no-header reads it as data.")
            return True
        first, *rest = (below.cells[0] for below in self.rows[at:])
        labels = set(rest)
        if not rest or set(rest) <= MISSING_NUMBERS:
            return True
        alike = {len(label) for label in labels} == {len(first)} == {1} and first not in "xy"
        if alike or first in labels:
            return False
        for pair in _PAIRS:
            if {label.lower() for label in labels - MISSING_NUMBERS} <= pair:
                return first.lower() not in pair and first not in MISSING_NUMBERS
        # A label seen once is a name if the others repeat or look different, and otherwise one rare label of many.
        shapes = {(len(label) == 1, label.islower()) for label in labels - MISSING_NUMBERS}
        stands_out = len(shapes) == 1 and (len(first) == 1, first.islower()) not in shapes and len(labels) < len(rest)
        is_name = stands_out or _repeat(rest)
        way, other = (
            ("the column's name", "--no-header reads it as a label")
            if is_name
            else ("a label", "--header makes it the column's name")
        )
        self.notes.remark(f"Line {row.line} ('{shorten(first)}') is taken as {way}; {other}.")
        return is_name
