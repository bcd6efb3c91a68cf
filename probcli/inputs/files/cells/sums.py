"""Whether a row adds up. The sums are floats, as a total is itself often rounded."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from probcli.core.numeric.numbers import to_float
from probcli.inputs.files.table import Column

# A sum of fewer values than this may equal a figure by chance.
_TELLING_TERMS = 3
# How many times its own rounding a sum must be for a match to be telling, and to be beyond doubt.
_TELLING, _CERTAIN = 50, 20_000
_CERTAIN_DIGITS = 5

# A row's trimmed cells.
Cells = Mapping[Column, str]


class Sum(NamedTuple):
    """Of a column: the sum of its values, the sum of their sizes, how many there are, and how many are not 0."""

    total: float = 0
    size: float = 0
    terms: int = 0
    nonzero: int = 0

    @classmethod
    def of(cls, column: Column, *cells: str) -> "Sum":
        """That of the cells that are numbers."""
        parts = []
        for cell, times in Counter(cells).items():
            figure = None if column.lacks_number(cell) else column.grammar.read(cell.strip())
            if figure is not None:
                total = times * (float(figure) if isinstance(figure, Decimal) else to_float(figure))
                parts.append((total, abs(total), times, times if total else 0))
        return cls(*map(sum, zip(*parts, strict=True)))

    def plus(self, more: "Sum", times: int = 1) -> "Sum":
        """With `more` added so many times."""
        return Sum._make(own + times * other for own, other in zip(self, more, strict=True))


class RunningSums:
    """The sum of each of the `chosen` and the `other` columns of numbers, over so many `rows`."""

    def __init__(self, chosen: Sequence[Column], others: Sequence[Column]) -> None:
        self.chosen, self._others, self.rows = chosen, others, 0
        self.by_column = self._at_subtotal = dict.fromkeys([*chosen, *others], Sum())
        self._are_others_partial = False

    def add(self, rows: int, sums: Mapping[Column, Sum]) -> None:
        """Take in more rows. Streaming gives the sums of the chosen columns alone."""
        self.rows += rows
        self._are_others_partial |= len(sums) < len(self.by_column)
        self.by_column = {column: before.plus(sums.get(column, Sum())) for column, before in self.by_column.items()}

    def take_out(self, row: Cells) -> None:
        """Leave the sums of all rows but this one."""
        self.add(-1, {column: Sum().plus(Sum.of(column, row[column]), -1) for column in self.by_column})
        self._at_subtotal = dict.fromkeys(self.by_column, Sum())

    def start_subtotal(self) -> None:
        """A later row may sum up all the rows, or just those from here on."""
        self._at_subtotal = self.by_column

    def verdicts(self, row: Cells, columns: Sequence[Column], is_mean: bool = False) -> dict[Column, bool]:
        """Whether a row adds up, for each of these columns in which it has a figure."""
        found = {}
        for column in columns:
            stated, (total, _, terms, _) = Sum.of(column, row[column]), self.by_column[column]
            sums = [total / max(terms, 1)] if is_mean else [total, total - self._at_subtotal[column].total]
            if stated.terms:
                found[column] = min(abs(stated.total - each) for each in sums) < self._slack(row, column, is_mean)
        return found

    def fit(self, row: Cells, is_mean: bool = False) -> bool:
        """Whether a row has figures in the chosen columns, and each sums up two rows or more."""
        verdicts = self.verdicts(row, self.chosen, is_mean)
        return bool(verdicts) and all(verdicts.values()) and self.rows > 1

    def bear_out(self, row: Cells) -> bool:
        """Whether a row adds up in some column, more closely than chance would make it."""
        columns = [column for column in self.columns_that_add_up(row) if self._is_telling(row, column, _TELLING)]
        if self._are_others_partial:
            return any(column in self.chosen or self._is_in_proportion(row, column) for column in columns)
        return bool(columns)

    def _is_in_proportion(self, row: Cells, column: Column) -> bool:
        """Whether a figure is about what the rows that were read suggest for the sum of them all."""
        _, size, terms, _ = self.by_column[column]
        return 1 / 4 < Sum.of(column, row[column]).size / (size / terms * self.rows) < 4

    def prove(self, row: Cells) -> bool:
        """Whether a row adds up to five digits or more, which leaves no doubt whatever its label is."""
        verdicts = self.verdicts(row, self.chosen if self._are_others_partial else list(self.by_column))
        matched = [column for column in verdicts if verdicts[column] and self._is_telling(row, column, _CERTAIN)]
        # Round figures, such as 50,000, add up by chance as often as small ones do.
        return any(len(re.sub(r"\D", "", row[column]).strip("0")) >= _CERTAIN_DIGITS for column in matched)

    def _is_telling(self, row: Cells, column: Column, times: int) -> bool:
        found = self.by_column[column]
        return found.nonzero >= _TELLING_TERMS and found.total > times * self._slack(row, column)

    def columns_that_add_up(self, row: Cells) -> list[Column]:
        """A totals row may hold an overall rate in the chosen columns. Then its other columns bear it out.

        Streaming passes over most of their cells, and so can tell only that a total exceeds those that were read.
        """
        verdicts = self.verdicts(row, list(self.by_column))
        if self._are_others_partial and all(self._is_like_a_rate(row, column) for column in self.chosen):
            verdicts |= {other: Sum.of(other, row[other]).size > self.by_column[other].size for other in self._others}
        # A column of noughts adds up whatever the row is.
        return [column for column, adds_up in verdicts.items() if adds_up and self.by_column[column].total]

    def _is_like_a_rate(self, row: Cells, column: Column) -> bool:
        """Whether a figure is nearer in size to the column's mean than to its sum."""
        _, size, terms, _ = self.by_column[column]
        return Sum.of(column, row[column]).size * math.sqrt(terms) <= size

    def _slack(self, row: Cells, column: Column, is_mean: bool = False) -> float:
        """The row's figure was rounded for display, and if it has decimals, so perhaps was each value."""
        stated, (_, size, terms, _) = column.grammar.read(row[column]), self.by_column[column]
        place = min(0, int(stated.as_tuple().exponent)) if isinstance(stated, Decimal) else -12
        roundings = 1 + math.sqrt(terms) if place < 0 and not is_mean else 1
        return 10.0**place / 2 * roundings + size * 1e-11
