"""Rows that sum up the rows above them: checked, and left out."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from probcli.core.errors import shorten
from probcli.core.numeric.numbers import to_float
from probcli.inputs.files.table import Batch, Column, DataTable

# Anywhere in a file, these at the start of a row call for a look. The other words count only at the end.
ANYWHERE = r"(?:[Ss]ub-?|SUB-?|[Gg]rand |GRAND )?(?:[Tt]otal|TOTAL)"
TOTAL = re.compile(
    r"((sub-?|grand )?total(s|e|es)?( \(.*\)| general| général)?|totaal|sum|summe|somme|suma"
    r"|(ins)?gesamt(summe|ergebnis)?|итого|всего|[合总總小][计計]|합계|Σ) ?[:：]?",
    re.IGNORECASE,
)
# These are also ordinary labels, so their rows are data unless the figures bear them out.
MAYBE_TOTAL = re.compile(r"(all|overall|.* total|total .*):?", re.IGNORECASE)
_MEAN = re.compile(r"(mean|average|avg|mittelwert|moyenne|平均值?):?", re.IGNORECASE)
# Under a total or a mean, these go on with the summary.
_STATISTIC = re.compile(
    r"(s\.?d\.?|std?\.? ?dev\w*|standard deviation|variance|median|(min|max)(imum)?|count|n):?", re.I
)

_MOST_AT_THE_END = 8
# The sum of fewer rows may equal the next by chance.
_TELLING_ROWS = 8

Cells = Mapping[Column, str]
Columns = Mapping[Column, Sequence[str]]


class Sum(NamedTuple):
    """Of a column: the sum of its values, the sum of their sizes, and how many there are."""

    total: float = 0
    size: float = 0
    terms: int = 0

    def plus(self, more: "Sum") -> "Sum":
        return Sum(self.total + more.total, self.size + more.size, self.terms + more.terms)


class Totals:
    """Running sums of the columns of numbers. They are floats, as a total is itself often rounded."""

    def __init__(self, table: DataTable, summed: Sequence[Column]) -> None:
        """A totals row must add up in the `summed` columns, or else in one of the others."""
        self._table, self._summed = table, summed
        self._labels = [column for column in table.columns if column.kind != "number"]
        self._others = [column for column in table.columns if column.kind == "number" and column not in summed]
        self._sums = self._at_last_total = dict.fromkeys([*summed, *self._others], Sum())
        self._rows = 0
        self._are_others_partial = False
        self._is_a_label = table.counts is not None  # In `uniq -c` output, "total" is a word like any other.

    def add(self, rows: int, sums: Sequence[Sum]) -> None:
        """Take in rows that were read some other way, with the sum of each of `summed` alone."""
        self._rows, self._are_others_partial = self._rows + rows, True
        self._sums = self._sums | {c: self._sums[c].plus(more) for c, more in zip(self._summed, sums, strict=True)}

    def sift(self, batch: Batch, suspects: Sequence[int], final: bool) -> Batch:
        """`batch` without its totals rows. `suspects` are the places of rows that start as `ANYWHERE`."""
        columns = {column: batch.cells(column) for column in self._table.columns}
        length = len(batch.lines)
        end = self._start_of_summary(columns, length) if final else length
        dropped, summed_to = set(), 0
        for place in sorted({*suspects, *range(end, length)}):
            self._take(columns, summed_to, place)
            summed_to = place
            line, label, row = batch.lines[place], self._label(columns, place), _row(columns, place)
            if noun := self._kind_of(line, label, row, is_last=place >= end, follows_summary=place - 1 in dropped):
                self._table.notes.left_out(noun, line)
                self._at_last_total, summed_to = self._sums, place + 1
                dropped.add(place)
        if not final:
            self._take(columns, summed_to, length)
        return batch.only([place not in dropped for place in range(length)]) if dropped else batch

    def _start_of_summary(self, columns: Columns, length: int) -> int:
        """The place from which the last rows are labelled as summaries are, or else of a last row large enough."""
        end = length
        while end > max(length - _MOST_AT_THE_END, 0) and self._label(columns, end - 1) is not None:
            end -= 1
        if end < length or length <= _TELLING_ROWS or not (self._labels and self._summed):
            return end
        column = self._summed[0]
        above, last = _sum(column, columns[column][-_TELLING_ROWS - 1 : -1]), _sum(column, columns[column][-1:])
        return end - (0 < 0.99 * above.total <= last.total)

    def _label(self, columns: Columns, place: int) -> str | None:
        """The word that marks a row as a summary, or "" if it has no label though those above it have."""
        cells = _row(columns, place).values()
        for words in (TOTAL, MAYBE_TOTAL, _MEAN, _STATISTIC):
            if word := next((cell for cell in cells if len(cell) < 40 and words.fullmatch(cell)), None):
                return word
        rows = range(max(place - 3, 0), place + 1)
        *above, own = (any(columns[column][row].strip() for column in self._labels) for row in rows)
        return "" if len(above) == 3 and any(above) and not own else None

    def _take(self, columns: Columns, start: int, stop: int) -> None:
        self._rows += stop - start
        self._sums = {c: before.plus(_sum(c, columns[c][start:stop])) for c, before in self._sums.items()}

    def _kind_of(self, line: int, label: str | None, row: Cells, is_last: bool, follows_summary: bool) -> str | None:
        """What a row that is to be left out is called, or None if it is data."""
        if label and _STATISTIC.fullmatch(label):
            return "summary row" if follows_summary else None
        if label and TOTAL.fullmatch(label) and not self._is_a_label:
            return "totals row" if self._is_total(line, label, row, is_last) else None
        is_mean = bool(_MEAN.fullmatch(label or ""))
        verdicts = self._verdicts(row, self._summed, is_mean)
        if not (verdicts and all(verdicts.values()) and self._rows > 1):
            return None
        if label is not None:
            return "row of means" if is_mean else "totals row"
        if is_last:
            doubt = f"Line {line} equals the sum of the rows above, but is read as data."
            self._table.notes.remark(f"{doubt} If it is their total, leave it out with --lines ..{line - 1}.")
        return None

    def _is_total(self, line: int, label: str, row: Cells, is_last: bool) -> bool:
        """Of a row that is labelled as one. At the end it must be, and elsewhere the label may be a name."""
        if not self._rows:
            self._table.notes.remark(f"Line {line} ('{label}') has no rows above it to sum, so it is read as data.")
            return False
        verdicts = self._verdicts(row, self._summed)
        if (all(verdicts.values()) and (is_last or (verdicts and self._rows > 1))) or self._adds_up_somewhere(row):
            return True
        if is_last:
            column = min(verdicts, key=verdicts.__getitem__)
            problem = f"The '{shorten(label)}' row has {shorten(row[column])}, but the rows above sum to"
            advice = "Correct the row, relabel it if it is data, or leave it out with --lines."
            raise self._table.error(line, f"{problem} {self._sums[column].total:.12g}. {advice}", column.name)
        self._is_a_label = True
        self._table.notes.remark(f"Line {line} ('{label}') is not a sum of the rows above, so it is read as data.")
        return False

    def _adds_up_somewhere(self, row: Cells) -> bool:
        """A Total row may hold an overall rate in the chosen columns. Then its other columns bear it out.

        Streaming passes over most of their cells, and so can tell only that a total exceeds those that were read.
        """
        verdicts = self._verdicts(row, [*self._summed, *self._others])
        if self._are_others_partial and all(self._is_like_a_rate(column, row[column]) for column in self._summed):
            verdicts |= {c: _sum(c, [row[c]]).size > self._sums[c].size for c in self._others}
        # A column of noughts adds up whatever the row is.
        return any(adds_up and self._sums[column].total for column, adds_up in verdicts.items())

    def _is_like_a_rate(self, column: Column, cell: str) -> bool:
        """Whether a figure is nearer in size to the column's mean than to its sum."""
        return _sum(column, [cell]).size * math.sqrt(self._sums[column].terms) <= self._sums[column].size

    def _verdicts(self, row: Cells, columns: Sequence[Column], is_mean: bool = False) -> dict[Column, bool]:
        """Whether it adds up, for each of these columns in which the row has a figure."""
        stated = {column: _figure(column, row[column]) for column in columns}
        return {column: self._adds_up(column, x, is_mean) for column, x in stated.items() if x is not None}

    def _adds_up(self, column: Column, stated: Decimal | Fraction, is_mean: bool) -> bool:
        total, size, count = self._sums[column]
        place = min(0, int(stated.as_tuple().exponent)) if isinstance(stated, Decimal) else -12
        # The total was rounded for display, and if it has decimals, so perhaps was each value.
        roundings = 1 + math.sqrt(count) if place < 0 and not is_mean else 1
        slack = 10.0**place / 2 * roundings + size * 1e-11
        sums = [total / max(count, 1)] if is_mean else [total, total - self._at_last_total[column].total]
        return any(abs(_float(stated) - candidate) < slack for candidate in sums)


def _row(columns: Columns, place: int) -> Cells:
    return {column: cells[place].strip() for column, cells in columns.items()}


def _sum(column: Column, cells: Sequence[str]) -> Sum:
    figures = ((_figure(column, cell.strip()), count) for cell, count in Counter(cells).items())
    terms = [(_float(figure) * count, count) for figure, count in figures if figure is not None]
    return Sum(sum(x for x, _ in terms), sum(abs(x) for x, _ in terms), sum(count for _, count in terms))


def _figure(column: Column, cell: str) -> Decimal | Fraction | None:
    return None if column.lacks_number(cell) else column.grammar.read(cell)


def _float(value: Decimal | Fraction) -> float:
    return float(value) if isinstance(value, Decimal) else to_float(value)
