"""Rows that sum up the rows above them: checked, and left out."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from probcli.core.errors import shorten
from probcli.core.numeric.numbers import to_float
from probcli.inputs.files.table import Batch, Column, Table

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


class Totals:
    """Running sums of the `summed` columns. They are floats, as a total is itself often rounded."""

    def __init__(self, table: Table, summed: Sequence[Column]) -> None:
        self._table, self.summed = table, summed
        self._labels = [column for column in table.columns if column.kind != "number"]
        self._sums = dict.fromkeys(summed, (0.0, 0.0, 0))
        self._at_last_total = dict(self._sums)
        self._rows = 0
        self._is_a_label = table.counts is not None  # In `uniq -c` output, "total" is a word like any other.

    def add(self, rows: int, sums: Sequence[tuple[float, float, int]]) -> None:
        """Take in rows: for each column their sum, a bound on the sum of their sizes, and how many have a value."""
        self._rows += rows
        for column, (total, size, count) in zip(self.summed, sums, strict=True):
            before = self._sums[column]
            self._sums[column] = before[0] + total, before[1] + size, before[2] + count

    def sift(self, batch: Batch, suspects: Sequence[int], final: bool) -> Batch:
        """`batch` without its totals rows. `suspects` are the places of rows that start as `ANYWHERE`."""
        end = len(batch.rows)
        while final and end and len(batch.rows) - end < 4 and self._label(batch.rows[end - 1], end) is not None:
            end -= 1
        places = sorted({*suspects, *range(end, len(batch.rows))})
        dropped, summed_to = set(), 0
        for place in places:
            self._take(batch.rows[summed_to:place])
            if self._is_total(
                batch.lines[place], batch.rows[place], self._label(batch.rows[place], place), place >= end
            ):
                dropped.add(place)
            summed_to = place + (place in dropped)
        if not final:
            self._take(batch.rows[summed_to:])
        if not dropped:
            return batch
        kept = [place for place in range(len(batch.rows)) if place not in dropped]
        return Batch([batch.lines[place] for place in kept], [batch.rows[place] for place in kept])

    def _label(self, row: Sequence[str], place: int) -> str | None:
        """The word that marks a summary, or "" for a row with no label under three or more with one."""
        cells = [row[column.index].strip() for column in self._table.columns]
        for cell in cells:
            if len(cell) < 40 and (TOTAL.fullmatch(cell) or MAYBE_TOTAL.fullmatch(cell) or _MEAN.fullmatch(cell)):
                return cell
        unlabelled = self._labels and not any(row[column.index].strip() for column in self._labels)
        return "" if unlabelled and self._rows + place > 3 else None

    def _take(self, rows: Sequence[Sequence[str]]) -> None:
        sums = []
        for column in self.summed:
            cells = Counter(row[column.index] for row in rows)
            read = ((column.grammar.read(cell.strip()), count) for cell, count in cells.items())
            terms = [(_float(value) * count, count) for value, count in read if value is not None]
            sums.append((sum(x for x, _ in terms), sum(abs(x) for x, _ in terms), sum(count for _, count in terms)))
        self.add(len(rows), sums)

    def _is_total(self, line: int, row: Sequence[str], label: str | None, last: bool) -> bool:
        if label is None:
            return False
        certain, mean = bool(TOTAL.fullmatch(label)), bool(_MEAN.fullmatch(label))
        if not self._rows:
            if certain and not self._is_a_label:
                self._table.notes.remark(f"Line {line} ('{label}') has no rows above it to sum, so it is read as data.")
            return False
        stated = {column: column.grammar.read(row[column.index].strip()) for column in self.summed}
        figures = {column: value for column, value in stated.items() if value is not None}
        wrong = [column for column, value in figures.items() if not self._adds_up(column, value, mean)]
        if not wrong and ((certain and last and not self._is_a_label) or (figures and self._rows > 1)):
            self._table.notes.left_out("row of means" if mean else "totals row", line)
            self._at_last_total = dict(self._sums)
            return True
        if certain and last and not self._is_a_label:
            column = wrong[0]
            raise self._table.error(
                line,
                f"The '{shorten(label)}' row has {shorten(row[column.index].strip())}, but the rows above sum to "
                f"{self._sums[column][0]:.12g}. Correct or remove the row, or relabel it if it is data.",
                column.name,
            )
        if certain and not self._is_a_label:
            self._is_a_label = True
            self._table.notes.remark(f"Line {line} ('{label}') is not a sum of the rows above, so it is read as data.")
        return False

    def _adds_up(self, column: Column, stated: Decimal | Fraction, mean: bool) -> bool:
        total, size, count = self._sums[column]
        value = _float(stated)
        place = min(0, int(stated.as_tuple().exponent)) if isinstance(stated, Decimal) else -12
        # The total was rounded for display, and if it has decimals, so perhaps was each value.
        slack = 10.0**place / 2 * (1 + math.sqrt(count) * (place < 0 and not mean)) + size * 1e-11
        sums = [total / max(count, 1)] if mean else [total, total - self._at_last_total[column][0]]
        return any(abs(value - candidate) < slack for candidate in sums)


def _float(value: Decimal | Fraction) -> float:
    return float(value) if isinstance(value, Decimal) else to_float(value)
