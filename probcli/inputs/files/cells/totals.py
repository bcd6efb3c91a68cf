"""Rows that sum up the other rows: checked, and left out."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from probcli.core.data.scaled import Datum
from probcli.core.errors import shorten
from probcli.core.numeric.numbers import to_float
from probcli.inputs.files.table import Batch, Column, DataTable

# Anywhere in a file, these at the start of a row call for a look. The other words count only at its ends.
ANYWHERE = r"(?:[Ss]ub-?|SUB-?|[Gg]rand |GRAND )?(?:[Tt]otal|TOTAL)"
TOTAL = re.compile(
    r"((sub-?|grand )?total(s|e|es)?( \(.*\)| general| général)?|totaal|sum|summe|somme|suma"
    r"|(ins)?gesamt(summe|ergebnis)?|итого|всего|[合总總小][计計]|합계|Σ) ?[:：*†¹²³]*",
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
# Before a file is summed for a row with an ordinary label, so many of its neighbours and columns are tried.
_NEIGHBOURS, _TRIED_COLUMNS = 20, 10
# A sum of fewer terms, or of fewer times its own rounding, may equal a figure by chance.
_TELLING_TERMS, _TELLING_SIZE = 3, 50

Columns = Mapping[Column, Sequence[str]]


class Sum(NamedTuple):
    """Of a column: the sum of its values, the sum of their sizes, and how many there are."""

    total: float = 0
    size: float = 0
    terms: int = 0

    def plus(self, more: "Sum", times: int = 1) -> "Sum":
        return Sum(self.total + times * more.total, self.size + times * more.size, self.terms + times * more.terms)


class _Row(NamedTuple):
    """`label` is the word that marks it as a summary, or "" if it has no label though those above it have."""

    line: int
    label: str | None
    cells: Mapping[Column, str]

    def figure(self, column: Column) -> Sum:
        """Its cell as a sum of one term, or of none if that is no number."""
        return _sum(column, [self.cells[column]])


class Totals:
    """Running sums of the columns of numbers. They are floats, as a total is itself often rounded."""

    def __init__(self, table: DataTable, summed: Sequence[Column]) -> None:
        """A totals row must add up in the `summed` columns, or else in one of the others."""
        self._table, self._summed = table, summed
        self._labels = [column for column in table.columns if column.kind != "number"]
        self._others = [column for column in table.columns if column.kind == "number" and column not in summed]
        self._sums = self._at_last_total = dict.fromkeys([*summed, *self._others], Sum())
        self._rows = 0
        self._top: _Row | None = None  # The first row, if it may be the total of those below.
        self._are_others_partial = False
        self._is_a_label = table.counts is not None  # In `uniq -c` output, "total" is a word like any other.

    def add(self, rows: int, sums: Sequence[Sum]) -> None:
        """Take in rows that were read some other way, with the sum of each of `summed` alone."""
        self._rows, self._are_others_partial = self._rows + rows, True
        self._sums = self._sums | {c: self._sums[c].plus(more) for c, more in zip(self._summed, sums, strict=True)}

    def sift(self, batch: Batch, suspects: Sequence[int], final: bool) -> Batch:
        """`batch` without its totals rows. `suspects` are the places of rows that start as `ANYWHERE`."""
        lines, columns = batch.lines, {column: batch.cells(column) for column in self._table.columns}
        if lines and not self._rows:
            top = self._row(lines, columns, 0)
            self._top = top if top.label or self._stands_out(top, columns, slice(1, _NEIGHBOURS)) else None
        end = self._start_of_summary(lines, columns) if final else len(lines)
        dropped, summed_to = set(), 0
        for place in sorted({*suspects, *range(end, len(lines))}):
            self._take(columns, summed_to, place)
            summed_to = place
            if noun := self._kind_of(self._row(lines, columns, place), place >= end, place - 1 in dropped):
                self._table.notes.left_out(noun, lines[place])
                self._at_last_total, summed_to = self._sums, place + 1
                dropped.add(place)
        if self._top or not final:
            self._take(columns, summed_to, len(lines))
        if final and self._top and self._is_total_on_top(self._top, is_in_hand=self._top.line in lines):
            self._table.notes.left_out("totals row", self._top.line)
            dropped.add(0)
        return batch.only([place not in dropped for place in range(len(lines))]) if dropped else batch

    def _row(self, lines: Sequence[int], columns: Columns, place: int) -> _Row:
        cells = {column: texts[place].strip() for column, texts in columns.items()}
        short = [cell for cell in cells.values() if len(cell) < 40]
        words = (cell for kind in (TOTAL, MAYBE_TOTAL, _MEAN, _STATISTIC) for cell in short if kind.fullmatch(cell))
        label = next(words, None)
        if label is None and place >= 3 and self._lacks_label(columns, place):
            label = ""
        return _Row(lines[place], label, cells)

    def _lacks_label(self, columns: Columns, place: int) -> bool:
        """Whether a row has no label, though one of the three above it has."""
        rows = range(place - 3, place + 1)
        *above, own = (any(columns[column][row].strip() for column in self._labels) for row in rows)
        return any(above) and not own

    def _start_of_summary(self, lines: Sequence[int], columns: Columns) -> int:
        """The place from which the last rows are labelled as summaries are, have no figures, or stand out."""
        first = max(len(lines) - _MOST_AT_THE_END, 0)
        for place in reversed(range(first, len(lines))):
            row = self._row(lines, columns, place)
            if row.label is None and any(row.figure(column).terms for column in self._sums):
                is_large = self._stands_out(row, columns, slice(max(place - _NEIGHBOURS, 0), place))
                return place if is_large else place + 1
        return first

    def _stands_out(self, row: _Row, columns: Columns, neighbours: slice) -> bool:
        """Whether a row of a labelled table has a figure as large as those of its `neighbours` together."""
        tried = list(self._sums)[:_TRIED_COLUMNS] if self._labels else []
        return any(0 < 0.99 * _sum(c, columns[c][neighbours]).total <= row.figure(c).total for c in tried)

    def _take(self, columns: Columns, start: int, stop: int) -> None:
        self._rows += stop - start
        self._sums = {c: before.plus(_sum(c, columns[c][start:stop])) for c, before in self._sums.items()}

    def _kind_of(self, row: _Row, is_last: bool, follows_summary: bool) -> str | None:
        """What a row that is to be left out is called, or None if it is data."""
        if not self._rows:
            return None
        if row.label is None:
            if is_last and self._is_borne_out(row):
                self._doubt(row, f"--lines ..{row.line - 1}")
            return None
        if _STATISTIC.fullmatch(row.label):
            return "summary row" if follows_summary else None
        if _MEAN.fullmatch(row.label):
            return "row of means" if self._fits(row, is_mean=True) else None
        return "totals row" if self._is_total(row, is_last) else None

    def _is_total(self, row: _Row, is_last: bool) -> bool:
        """A row that is called a total must be one at the end. Elsewhere the label may be a name."""
        if self._is_a_label or not TOTAL.fullmatch(row.label or ""):
            return self._fits(row) or (is_last and self._is_borne_out(row))
        wrong = [column for column, adds_up in self._verdicts(row, self._summed).items() if not adds_up]
        if self._fits(row) or (is_last and not wrong) or self._columns_that_add_up(row):
            return True
        if is_last:
            stated, found = shorten(row.cells[wrong[0]]), self._sums[wrong[0]].total
            problem = f"The '{row.label}' row has {stated}, but the rows above sum to {found:.12g}."
            advice = "Correct the row, relabel it if it is data, or leave it out with --lines."
            raise self._table.error(row.line, f"{problem} {advice}", wrong[0].name)
        self._is_a_label = True
        self._keep(row, "the rows above")
        return False

    def _is_total_on_top(self, row: _Row, is_in_hand: bool) -> bool:
        """Of the first row, once all are summed. Large data have passed it on by then, and so get only a note."""
        self._sums = {column: whole.plus(row.figure(column), -1) for column, whole in self._sums.items()}
        self._at_last_total, self._rows = dict.fromkeys(self._sums, Sum()), self._rows - 1
        is_called_total = bool(TOTAL.fullmatch(row.label or "")) and not self._is_a_label
        if self._is_borne_out(row) or (is_called_total and self._fits(row)):
            if is_in_hand and (is_called_total or MAYBE_TOTAL.fullmatch(row.label or "")):
                return True
            self._doubt(row, "--where")
        elif is_called_total:
            self._keep(row, "the rest")
        return False

    def _keep(self, row: _Row, rows: str) -> None:
        self._table.notes.remark(f"Line {row.line} ('{row.label}') is not a sum of {rows}, so it is read as data.")

    def _doubt(self, row: _Row, option: str) -> None:
        doubt = f"Line {row.line} looks like the sum of the other rows, but is read as data."
        self._table.notes.remark(f"{doubt} If it is their total, leave it out with {option}.")

    def _fits(self, row: _Row, is_mean: bool = False) -> bool:
        """Whether a row has figures in the chosen columns, and each sums up two rows or more."""
        verdicts = self._verdicts(row, self._summed, is_mean)
        return bool(verdicts) and all(verdicts.values()) and self._rows > 1

    def _is_borne_out(self, row: _Row) -> bool:
        """Whether a row adds up in some column, more closely than chance would make it."""
        return any(
            self._sums[column].terms >= _TELLING_TERMS
            and self._sums[column].total > _TELLING_SIZE * self._slack(row, column)
            for column in self._columns_that_add_up(row)
        )

    def _columns_that_add_up(self, row: _Row) -> list[Column]:
        """A totals row may hold an overall rate in the chosen columns. Then its other columns bear it out.

        Streaming passes over most of their cells, and so can tell only that a total exceeds those that were read.
        """
        verdicts = self._verdicts(row, list(self._sums))
        if self._are_others_partial and all(self._is_like_a_rate(row, column) for column in self._summed):
            verdicts |= {column: row.figure(column).size > self._sums[column].size for column in self._others}
        # A column of noughts adds up whatever the row is.
        return [column for column, adds_up in verdicts.items() if adds_up and self._sums[column].total]

    def _is_like_a_rate(self, row: _Row, column: Column) -> bool:
        """Whether a figure is nearer in size to the column's mean than to its sum."""
        return row.figure(column).size * math.sqrt(self._sums[column].terms) <= self._sums[column].size

    def _verdicts(self, row: _Row, columns: Sequence[Column], is_mean: bool = False) -> dict[Column, bool]:
        """Whether it adds up, for each of these columns in which the row has a figure."""
        return {column: self._adds_up(row, column, is_mean) for column in columns if row.figure(column).terms}

    def _adds_up(self, row: _Row, column: Column, is_mean: bool) -> bool:
        total, _, terms = self._sums[column]
        sums = [total / max(terms, 1)] if is_mean else [total, total - self._at_last_total[column].total]
        return any(abs(row.figure(column).total - found) < self._slack(row, column, is_mean) for found in sums)

    def _slack(self, row: _Row, column: Column, is_mean: bool = False) -> float:
        """The row's figure was rounded for display, and if it has decimals, so perhaps was each value."""
        stated, (_, size, terms) = column.grammar.read(row.cells[column]), self._sums[column]
        place = min(0, int(stated.as_tuple().exponent)) if isinstance(stated, Decimal) else -12
        roundings = 1 + math.sqrt(terms) if place < 0 and not is_mean else 1
        return 10.0**place / 2 * roundings + size * 1e-11


def _sum(column: Column, cells: Sequence[str]) -> Sum:
    present = ((cell.strip(), count) for cell, count in Counter(cells).items() if not column.lacks_number(cell))
    figures = ((column.grammar.read(cell), count) for cell, count in present)
    terms = [(_float(figure) * count, count) for figure, count in figures if figure is not None]
    return Sum(sum(x for x, _ in terms), sum(abs(x) for x, _ in terms), sum(count for _, count in terms))


def _float(value: Datum) -> float:
    return float(value) if isinstance(value, Decimal) else to_float(value)
