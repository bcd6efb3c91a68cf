"""`Selection.pick` on arrays. It never refuses: whatever needs a closer look raises `NotPlain`."""

from collections.abc import Mapping
from decimal import Decimal
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from probcli.core.data.bounds import evaluate_bounded
from probcli.core.data.collector import COUNTED
from probcli.core.errors import InputError
from probcli.inputs.files.engines.arrays import (
    FLOAT_DIGITS,
    Coded,
    Floats,
    NotPlain,
    coded_labels,
    combined,
    floats_of,
    strings_of,
)
from probcli.inputs.files.engines.selection import Selection
from probcli.inputs.files.engines.where import FALSE, TRUE, UNKNOWN, LabelTest, NumberTest, Test
from probcli.inputs.files.table import Batch, Column


class PickedArrays(NamedTuple):
    """As `Picked`. `blurred` names the columns in which different numbers may have become one float."""

    rows: int
    numbers: list[Any]
    labels: list[Coded]
    by: list[Coded]
    weights: Any | None
    blurred: list[str]


def picked_exactly(selection: Selection, batch: Batch) -> PickedArrays:
    """The slow way, which can read or refuse anything."""
    rows = selection.pick(batch)
    COUNTED.check(max(rows.weights or [0]))
    lengths = {column.name: map(len, map(str.strip, batch.cells(column))) for column in selection.summed}
    return PickedArrays(
        rows=len(rows.lines),
        numbers=[np.array(list(map(float, cells))) for cells in rows.numbers],
        labels=list(map(Coded.of, rows.labels)),
        by=list(map(Coded.of, rows.by)),
        weights=rows.weights and np.array(rows.weights, float),
        blurred=[name for name in lengths if max(lengths[name], default=0) > FLOAT_DIGITS],
    )


class Bulk:
    """So many `rows`, given as an array of `cells` for each column that the selection needs.

    floats: each column that is read as numbers, in all the rows.
    held: the number of rows where --where holds.
    gaps: the places of the rows that are left out for a missing value.
    """

    def __init__(self, selection: Selection, cells: Mapping[Column, Any], rows: int) -> None:
        self._selection, self._cells, self.rows = selection, cells, rows
        rules = {column: selection.numbers.get(column) for column in selection.summed}
        self.floats = {c: floats_of(cells[c], selection.table, c, rules.get(c)) for c in selection.as_numbers}
        truths = selection.where.truths(self._truths, _connect) if selection.where else np.full(rows, TRUE, np.int8)
        kept = truths == TRUE
        self.held = int(np.count_nonzero(kept))
        if selection.weights and selection.numbers:
            kept = kept & (self.floats[selection.weights].values != 0)
        self._numbers = [self._numbers_of(column, rule, kept) for column, rule in selection.ruled]
        self._labels = {column: self._labels_of(column) for column in (*selection.labels, *selection.by)}
        absent = [*map(np.isnan, self._numbers), *map(_absent, self._labels.values())]
        incomplete = reduce(np.logical_or, absent)
        self.gaps = np.flatnonzero((kept & incomplete) | (truths == UNKNOWN))
        self._kept = kept & ~incomplete

    def picked(self) -> PickedArrays:
        """The complete rows."""
        selection, rows = self._selection, int(np.count_nonzero(self._kept))
        kept = slice(None) if rows == self.rows else self._kept
        numbers = [values[kept] for values in self._numbers]
        weights = numbers.pop() if selection.weights else None
        labels = {column: Coded(levels, codes[kept]) for column, (levels, codes) in self._labels.items()}
        blurred = [column.name for column, floats in self.floats.items() if floats.are_blurred]
        return PickedArrays(
            rows, numbers, [labels[c] for c in selection.labels], [labels[c] for c in selection.by], weights, blurred
        )

    def _labels_of(self, column: Column) -> Coded:
        return coded_labels(strings_of(self._cells[column]), column)

    def _numbers_of(self, column: Column, rule: Any, kept: Any) -> Any:
        if rule and rule.marker is not None:
            return floats_of(self._cells[column], self._selection.table, column, rule).values
        values = self.floats[column].values
        used = kept & ~np.isnan(values)
        if rule and not rule.holds_for_all(values if used.all() else values[used]):
            raise NotPlain
        return values

    def _truths(self, test: Test) -> Any:
        try:
            if isinstance(test, LabelTest):
                return combined(list(map(self._labels_of, test.columns)), self.rows).by_row(test.truth, np.int8)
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
    found[close] = rows.by_row(lambda row: test.truth([Decimal(repr(value)) for value in row]), int)
    truths = np.full(len(present), UNKNOWN, np.int8)
    truths[present] = found
    return truths
