"""Rows that sum up the other rows: checked, and left out."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from probcli.core.errors import shorten
from probcli.inputs.files.cells.sums import Cells, RunningSums, Sum
from probcli.inputs.files.table import Batch, Column, DataTable

# Anywhere in a file, these at the start of a row call for a look. The other words count only at its ends.
ANYWHERE = r'(?:[Ss]ub-?|SUB-?|[Gg]rand |GRAND )?(?:[Tt]otal|TOTAL)|[^\n,;\t"]{1,40} Total(?=[,;\t"])'
TOTAL = re.compile(
    r"((sub-?|grand )?total(s|e|es)?( \(.*\)| general| général)?|totaal|sum|summe|somme|suma"
    r"|(ins)?gesamt(summe|ergebnis)?|итого|всего|[合总總小][计計]|합계|Σ) ?[:：*†¹²³]*",
    re.IGNORECASE,
)
# These are also ordinary labels, so their rows are data unless the figures bear them out.
MAYBE_TOTAL = re.compile(r"(all|overall|.* total|total .*):?", re.IGNORECASE)
_MEAN = re.compile(r"(mean|average|avg|mittelwert|moyenne|平均值?):?", re.IGNORECASE)
# Under a total, a mean or a blank line, these go on with the summary.
_STATISTIC = re.compile(
    rf"{_MEAN.pattern}|(s\.?d\.?|std?\.? ?dev\w*|standard deviation|variance|median|(min|max)(imum)?|count|n):?", re.I
)

_MOST_AT_THE_END = 8
# Before a file is summed for a row with an ordinary label, so many of its neighbours and columns are tried.
_NEIGHBOURS, _TRIED_COLUMNS = 20, 10


class _Row(NamedTuple):
    """`label` is the word that marks it as a summary, or "" if it has no label though those above it have."""

    line: int
    label: str | None
    cells: Cells


class _Block:
    """A batch of rows, whose columns are cut out once."""

    def __init__(self, batch: Batch, columns: Sequence[Column]) -> None:
        self.lines, self._cells = batch.lines, {column: batch.cells(column) for column in columns}
        self._labels = [cells for column, cells in self._cells.items() if column.kind != "number"]

    def row(self, place: int) -> _Row:
        """The row at this place in the block."""
        cells = {column: texts[place].strip() for column, texts in self._cells.items()}
        short = [cell for cell in cells.values() if len(cell) < 40]
        words = (cell for kind in (TOTAL, MAYBE_TOTAL, _STATISTIC) for cell in short if kind.fullmatch(cell))
        return _Row(self.lines[place], next(words, "" if self._lacks_label(place) else None), cells)

    def _lacks_label(self, place: int) -> bool:
        """Whether a row has no label, though one of the three above it has."""
        rows = range(max(place - 3, 0), place + 1)
        *above, own = (any(cells[row].strip() for cells in self._labels) for row in rows)
        return len(above) == 3 and any(above) and not own

    def is_set_off(self, place: int) -> bool:
        """Whether lines were skipped right above a row, and not above the row before it."""
        return place > 1 and self.lines[place] - 2 >= self.lines[place - 1] == self.lines[place - 2] + 1

    def sums(self, columns: Sequence[Column], start: int, stop: int) -> dict[Column, Sum]:
        """Those of the rows from `start`, and before `stop`."""
        return {column: Sum.of(column, *self._cells[column][max(start, 0) : stop]) for column in columns}

    def stands_out(self, columns: Sequence[Column], place: int) -> bool:
        """Whether a row of a labelled table has a figure as large as those of its neighbours together."""
        tried = columns[:_TRIED_COLUMNS] if self._labels else []
        own = self.sums(tried, place, place + 1)
        others = self.sums(tried, place - _NEIGHBOURS, place) if place else self.sums(tried, 1, _NEIGHBOURS)
        return any(0 < 0.99 * others[column].total <= own[column].total for column in tried)

    def start_of_summary(self, columns: Sequence[Column]) -> int:
        """The place from which the last rows are labelled as summaries are, have no figures, or stand out."""
        first = max(len(self.lines) - _MOST_AT_THE_END, 0)
        for place in reversed(range(first, len(self.lines))):
            figures = self.sums(columns, place, place + 1).values()
            if self.row(place).label is None and any(figure.terms for figure in figures):
                return place if self.stands_out(columns, place) else place + 1
        return first


class Totals:
    """Follows a table through its batches, and takes the totals out of them."""

    def __init__(self, table: DataTable, summed: Sequence[Column]) -> None:
        """A totals row must add up in the `summed` columns, or else in one of the others."""
        others = [column for column in table.columns if column.kind == "number" and column not in summed]
        self._table, self._numeric, self._sums = table, [*summed, *others], RunningSums(summed, others)
        self._top: _Row | None = None  # The first row, if it may be the total of those below.
        self._is_a_label = table.counts is not None  # In `uniq -c` output, "total" is a word like any other.

    def add(self, rows: int, sums: Mapping[Column, Sum]) -> None:
        """Take in rows that were read some other way."""
        self._sums.add(rows, sums)

    def sift(self, batch: Batch, suspects: Sequence[int], final: bool) -> Batch:
        """`batch` without its totals rows. `suspects` are the places of rows that start as `ANYWHERE`."""
        block, length = _Block(batch, self._table.columns), len(batch.lines)
        if length and not self._sums.rows:
            self._top = self._first_row(block)
        dropped = self._totals_in(block, suspects, final)
        if final and self._top and self._is_total_on_top(self._top, is_in_hand=self._top.line in batch.lines):
            self._table.notes.left_out("totals row", self._top.line)
            dropped.add(0)
        return batch.only([place not in dropped for place in range(length)]) if dropped else batch

    def _first_row(self, block: _Block) -> _Row | None:
        row = block.row(0)
        return row if row.label or block.stands_out(self._numeric, 0) else None

    def _totals_in(self, block: _Block, suspects: Sequence[int], final: bool) -> set[int]:
        """The places of the rows that sum up those above them. The others are summed, if a later row may need that."""
        length = len(block.lines)
        end = block.start_of_summary(self._numeric) if final else length
        dropped, summed_to = set[int](), 0
        for place in sorted({*suspects, *range(end, length)}):
            self.add(place - summed_to, block.sums(self._numeric, summed_to, place))
            summed_to = place
            is_apart = place - 1 in dropped or block.is_set_off(place)
            if self._sums.rows and (noun := self._kind_of(block.row(place), place >= end, is_apart)):
                self._table.notes.left_out(noun, block.lines[place])
                self._sums.start_subtotal()
                dropped.add(place)
                summed_to += 1
        if self._top or not final:
            self.add(length - summed_to, block.sums(self._numeric, summed_to, length))
        return dropped

    def _kind_of(self, row: _Row, is_last: bool, is_apart: bool) -> str | None:
        """What a row that is to be left out is called, or None if it is data.

        It `is_apart` if a blank line or another summary comes between it and the data.
        """
        if row.label is None:
            return "totals row" if is_last and self._is_total_by_figures(row, f"--lines ..{row.line - 1}") else None
        if _MEAN.fullmatch(row.label) and self._sums.fit(row.cells, is_mean=True):
            return "row of means"
        if _STATISTIC.fullmatch(row.label):
            return "summary row" if self._is_statistic(row, is_apart) else None
        return "totals row" if self._is_total(row, is_last) else None

    def _is_statistic(self, row: _Row, is_apart: bool) -> bool:
        """Of a row such as SD or Max, which no sum can bear out, and which may be a name."""
        if not (is_apart or self._is_a_label):
            advice = f"If it sums up the rows above, leave it out with --lines ..{row.line - 1}."
            self._table.notes.remark(f"Line {row.line} ('{row.label}') is read as data. {advice}")
        return is_apart

    def _is_called_total(self, row: _Row) -> bool:
        return bool(TOTAL.fullmatch(row.label or "")) and not self._is_a_label

    def _is_total(self, row: _Row, is_last: bool) -> bool:
        """Of a row that is labelled as a total may be, or has no label."""
        if self._sums.fit(row.cells):
            return True
        if self._is_called_total(row):
            return self._checked_total(row, is_last)
        return is_last and self._sums.bear_out(row.cells)

    def _checked_total(self, row: _Row, is_last: bool) -> bool:
        """A last row that is called Total must add up in some column. Elsewhere the word may be a name."""
        sums = self._sums
        wrong = next((column for column, adds_up in sums.verdicts(row.cells, sums.chosen).items() if not adds_up), None)
        if sums.columns_that_add_up(row.cells) or (is_last and not wrong):
            return True
        if is_last and wrong:
            problem = f"The '{row.label}' row has {shorten(row.cells[wrong])}, but the rows above sum to"
            advice = "Correct the row, relabel it if it is data, or leave it out with --lines."
            raise self._table.error(row.line, f"{problem} {sums.by_column[wrong].total:.12g}. {advice}", wrong.name)
        self._keep(row, "the rows above")
        return False

    def _is_total_on_top(self, row: _Row, is_in_hand: bool) -> bool:
        """Of the first row, once all are summed. Large data have passed it on by then, and so get only a note."""
        self._sums.take_out(row.cells)
        if not self._is_called_total(row):
            return self._is_total_by_figures(row, "--where", is_in_hand)
        if not (self._sums.fit(row.cells) or self._sums.bear_out(row.cells)):
            self._keep(row, "the rest")
            return False
        if not is_in_hand:
            self._doubt(row, "--where")
        return is_in_hand

    def _is_total_by_figures(self, row: _Row, option: str, is_in_hand: bool = True) -> bool:
        """Of a row under a name of its own, such as a country's. If it only may be one, a note names the `option`."""
        if is_in_hand and self._sums.prove(row.cells):
            return True
        if self._sums.bear_out(row.cells):
            self._doubt(row, option)
        return False

    def _keep(self, row: _Row, rows: str) -> None:
        self._is_a_label = True
        self._table.notes.remark(f"Line {row.line} ('{row.label}') is not a sum of {rows}, so it is read as data.")

    def _doubt(self, row: _Row, option: str) -> None:
        doubt = f"Line {row.line} looks like the sum of the other rows, but is read as data."
        self._table.notes.remark(f"{doubt} If it is their total, leave it out with {option}.")
