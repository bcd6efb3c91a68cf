"""`Selection.pick` on arrays. It never refuses: whatever needs a closer look raises `NotPlain`."""

from collections.abc import Mapping
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np

from probcli.core.data import NUMBER, ValueRule
from probcli.core.data.bounds import evaluate_bounded
from probcli.core.errors import InputError
from probcli.inputs.files.engines.arrays import Coded, Floats, NotPlain, coded_labels, combined, floats_of
from probcli.inputs.files.engines.selection import Picked, Selection
from probcli.inputs.files.engines.where import FALSE, TRUE, UNKNOWN, LabelTest, NumberTest, Test
from probcli.inputs.files.table import Column


class Bulk:
    """So many `rows`, given as an array of `cells` for each column that the selection needs.

    floats: each column that is read as numbers, in all the rows.
    blurred: the names of those in which different numbers may have become one float.
    held: the number of rows where --where holds.
    gaps: the places of the rows that are left out for a missing value.
    """

    def __init__(self, selection: Selection, cells: Mapping[Column, Any], rows: int) -> None:
        self._selection, self._cells, self.rows = selection, cells, rows
        rules = {column: selection.numbers.get(column, NUMBER) for column in selection.summed}
        self.floats = {c: floats_of(cells[c], selection.table, c, rules.get(c, NUMBER)) for c in selection.as_numbers}
        self.blurred = [column.name for column, floats in self.floats.items() if floats.are_blurred]
        truths = selection.where.truths(self._truths, _connect) if selection.where else np.full(rows, TRUE, np.int8)
        kept = truths == TRUE
        self.held = int(np.count_nonzero(kept))
        if selection.weights and selection.numbers:
            kept = kept & (self.floats[selection.weights].values != 0)
        self._numbers = [self._numbers_of(column, rule, kept) for column, rule in selection.ruled]
        self._labels = [coded_labels(cells[column], column) for column in (*selection.labels, *selection.by)]
        incomplete = reduce(np.logical_or, [*map(np.isnan, self._numbers), *map(_absent, self._labels)])
        self.gaps = np.flatnonzero((kept & incomplete) | (truths == UNKNOWN))
        self._kept = kept & ~incomplete

    def picked(self) -> Picked:
        """The complete rows."""
        rows, tallied = int(np.count_nonzero(self._kept)), len(self._selection.labels)
        kept = slice(None) if rows == self.rows else self._kept
        numbers = [values[kept] for values in self._numbers]
        weights = numbers.pop() if self._selection.weights else None
        labels = [Coded(levels, codes[kept]) for levels, codes in self._labels]
        return Picked(range(rows), numbers, labels[:tallied], labels[tallied:], weights)

    def _numbers_of(self, column: Column, rule: ValueRule, kept: Any) -> Any:
        """A column's values, of which those in the `kept` rows must keep the rule."""
        if rule.marker:
            return floats_of(self._cells[column], self._selection.table, column, rule).values
        values = self.floats[column].values
        if not (rule.is_free or rule.holds_for_all(values[kept & ~np.isnan(values)])):
            raise NotPlain
        return values

    def _truths(self, test: Test) -> Any:
        """The truth of one comparison of --where in each row."""
        try:
            if isinstance(test, LabelTest):
                labels = [coded_labels(self._cells[column], column) for column in test.columns]
                return combined(labels, self.rows).by_row(test.truth)
            return _compared(test, [self.floats[column] for column in test.columns])
        except InputError:
            raise NotPlain from None


def _absent(labels: Coded) -> Any:
    return labels.codes == (labels.levels.index(None) if None in labels.levels else -1)


def _connect(connective: str, parts: list[Any]) -> Any:
    return TRUE - parts[0] if connective == "not" else reduce(np.minimum if connective == "and" else np.maximum, parts)


def _compared(test: NumberTest, columns: list[Floats]) -> Any:
    """Floats decide where the two sides are further apart than rounding explains. The close calls are made exactly."""
    table = np.array([column.values for column in columns])
    present = ~np.isnan(table).any(axis=0)
    table = table[:, present]
    named = {column.name: values for column, values in zip(test.columns, table, strict=True)}
    difference, error = evaluate_bounded(test.left - test.right, named)
    found = np.where(test.relation(difference, 0), TRUE, FALSE)
    close = np.abs(difference) <= 4 * error
    if close.any() and any(column.are_blurred for column in columns):
        raise NotPlain
    close &= error > 0
    rows = Coded.of(list(map(tuple, table[:, close].T.tolist())))
    found[close] = rows.by_row(lambda row: test.truth([Decimal(repr(value)) for value in row]))
    truths = np.full(len(present), UNKNOWN, np.int8)
    truths[present] = found
    return truths
