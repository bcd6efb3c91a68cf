"""Rows that sum up the rows above them: checked, and left out."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from probcli.core.errors import InputError, shorten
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


# Of a column: the sum of its values, a bound on the sum of their sizes, and how many there are.
Sum = tuple[float, float, int]
_MOST_AT_THE_END = 4


class Totals:
    """Running sums of the `summed` columns. They are floats, as a total is itself often rounded."""

    def __init__(self, table: DataTable, summed: Sequence[Column]) -> None:
        self._table, self._summed = table, summed
        self._labels = [column for column in table.columns if column.kind != "number"]
        self._others = [column for column in table.columns if column.kind == "number" and column not in summed]
        self._sums: dict[Column, Sum] = dict.fromkeys([*summed, *self._others], (0.0, 0.0, 0))
        self._at_last_total = dict(self._sums)
        self._rows = 0
        self._is_a_label = table.counts is not None  # In `uniq -c` output, "total" is a word like any other.

    def add(self, rows: int, sums: Sequence[Sum]) -> None:
        """Take in rows that were read some other way, with the sum of each of `summed`."""
        self._rows += rows
        self._others = []  # Their sums are no longer known.
        for column, more in zip(self._summed, sums, strict=True):
            self._add(column, more)

    def _add(self, column: Column, more: Sum) -> None:
        before = self._sums[column]
        self._sums[column] = before[0] + more[0], before[1] + more[1], before[2] + more[2]

    def sift(self, batch: Batch, suspects: Sequence[int], final: bool) -> Batch:
        """`batch` without its totals rows. `suspects` are the places of rows that start as `ANYWHERE`."""
        columns = {column: batch.cells(column) for column in self._table.columns}
        length = end = len(batch.lines)
        while (
            final and end > max(length - _MOST_AT_THE_END, 0) and self._label(_row(columns, end - 1), end) is not None
        ):
            end -= 1
        dropped, summed_to = set(), 0
        for place in sorted({*suspects, *range(end, length)}):
            self._take(columns, summed_to, place)
            summed_to = place
            if self._is_total(batch.lines[place], _row(columns, place), place, place >= end):
                dropped.add(place)
                summed_to += 1
        if not final:
            self._take(columns, summed_to, length)
        return batch.only([place not in dropped for place in range(length)]) if dropped else batch

    def _label(self, row: Mapping[Column, str], place: int) -> str | None:
        """The word that marks a summary, or "" for a row with no label under three or more with one."""
        if word := next(filter(_is_summary_word, row.values()), None):
            return word
        is_unlabelled = self._labels and not any(map(row.get, self._labels))
        return "" if is_unlabelled and self._rows + place > 3 else None

    def _take(self, columns: Mapping[Column, Sequence[str]], start: int, stop: int) -> None:
        self._rows += stop - start
        for column in (*self._summed, *self._others):
            terms = [
                (_float(value), count)
                for cell, count in Counter(columns[column][start:stop]).items()
                if (value := _figure(column, cell.strip())) is not None
            ]
            total = sum(x * count for x, count in terms)
            self._add(column, (total, sum(abs(x) * count for x, count in terms), sum(count for _, count in terms)))

    def _is_total(self, line: int, row: Mapping[Column, str], place: int, is_last: bool) -> bool:
        label = self._label(row, place)
        if label is None:
            return False
        must_add_up = bool(TOTAL.fullmatch(label)) and not self._is_a_label
        if not self._rows:
            if must_add_up:
                self._table.notes.remark(f"Line {line} ('{label}') has no rows above it to sum, so it is read as data.")
            return False
        is_mean = bool(_MEAN.fullmatch(label))
        verdicts = self._verdicts(row, self._summed, is_mean)
        if self._is_borne_out(row, verdicts, must_add_up, is_last):
            self._table.notes.left_out("row of means" if is_mean else "totals row", line)
            self._at_last_total = dict(self._sums)
            return True
        if must_add_up and is_last:
            raise self._wrong_total(line, label, row, min(verdicts, key=verdicts.__getitem__))
        if must_add_up:
            self._is_a_label = True
            self._table.notes.remark(f"Line {line} ('{label}') is not a sum of the rows above, so it is read as data.")
        return False

    def _is_borne_out(
        self, row: Mapping[Column, str], verdicts: Mapping[Column, bool], must_add_up: bool, is_last: bool
    ) -> bool:
        """A Total row may hold an overall rate in the chosen column. Then its other columns bear it out."""
        if all(verdicts.values()) and ((must_add_up and is_last) or (verdicts and self._rows > 1)):
            return True
        others = self._verdicts(row, self._others, is_mean=False)
        # A column of noughts adds up whatever the row is.
        return must_add_up and any(adds_up and self._sums[c][0] for c, adds_up in {**verdicts, **others}.items())

    def _verdicts(self, row: Mapping[Column, str], columns: Sequence[Column], is_mean: bool) -> dict[Column, bool]:
        """Whether it adds up, for each of these columns in which the row has a figure."""
        stated = {column: _figure(column, row[column]) for column in columns}
        return {column: self._adds_up(column, x, is_mean) for column, x in stated.items() if x is not None}

    def _adds_up(self, column: Column, stated: Decimal | Fraction, is_mean: bool) -> bool:
        total, size, count = self._sums[column]
        place = min(0, int(stated.as_tuple().exponent)) if isinstance(stated, Decimal) else -12
        # The total was rounded for display, and if it has decimals, so perhaps was each value.
        roundings = 1 + math.sqrt(count) if place < 0 and not is_mean else 1
        slack = 10.0**place / 2 * roundings + size * 1e-11
        sums = [total / max(count, 1)] if is_mean else [total, total - self._at_last_total[column][0]]
        return any(abs(_float(stated) - candidate) < slack for candidate in sums)

    def _wrong_total(self, line: int, label: str, row: Mapping[Column, str], column: Column) -> InputError:
        return self._table.error(
            line,
            f"The '{shorten(label)}' row has {shorten(row[column])}, but the rows above sum to "
            f"{self._sums[column][0]:.12g}. Correct the row, relabel it if it is data, or leave it out with --lines.",
            column.name,
        )


def _row(columns: Mapping[Column, Sequence[str]], place: int) -> dict[Column, str]:
    return {column: cells[place].strip() for column, cells in columns.items()}


def _is_summary_word(cell: str) -> bool:
    return len(cell) < 40 and any(words.fullmatch(cell) for words in (TOTAL, MAYBE_TOTAL, _MEAN))


def _figure(column: Column, cell: str) -> Decimal | Fraction | None:
    return None if column.lacks_number(cell) else column.grammar.read(cell)


def _float(value: Decimal | Fraction) -> float:
    return float(value) if isinstance(value, Decimal) else to_float(value)
