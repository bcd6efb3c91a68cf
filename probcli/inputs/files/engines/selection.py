"""What a command asks of the rows, and what it gets back from either engine."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from probcli.core.data import COUNT, GROUPS, Sample, ValueRule
from probcli.core.errors import Limit
from probcli.core.numeric.numbers import floor
from probcli.inputs.files.cells.values import numbers_in
from probcli.inputs.files.engines.where import Condition, LabelTest, NumberTest
from probcli.inputs.files.table import Batch, Column, DataTable

# A group's label in each of the columns that the rows are grouped by.
Key = tuple[str, ...]


class RowGroup(NamedTuple):
    """The rows of one group: their total weight, their numbers, and the tally of each column of labels.

    The numbers are one sample, unless a rule lets in values of any size: large data keep such rows in further ones.
    `line` is that of the first row, where it is known.
    """

    n: int
    samples: list[Sample]
    tallies: Mapping[str, dict[str, int]]
    line: int | None = None


class Picked(NamedTuple):
    """Rows, as the cells of each column of a `Selection`: in lists, or for the streaming engine in arrays."""

    lines: Sequence[int]
    numbers: list[Any]
    labels: list[Any]
    by: list[Any]
    weights: Any | None

    def at(self, places: Sequence[int]) -> "Picked":
        """The rows at these places."""

        def part(cells: Sequence[Any]) -> list[Any]:
            return list(map(cells.__getitem__, places))

        numbers, labels, by = (list(map(part, columns)) for columns in (self.numbers, self.labels, self.by))
        return Picked(part(self.lines), numbers, labels, by, self.weights and part(self.weights))


class Selection(NamedTuple):
    """Columns to read as `numbers` under their rules, to tally as `labels`, to group `by`, and to weight rows with."""

    table: DataTable
    numbers: Mapping[Column, ValueRule]
    labels: Sequence[Column]
    by: Sequence[Column]
    weights: Column | None
    where: Condition | None
    most_groups: Limit = GROUPS

    @property
    def ruled(self) -> list[tuple[Column, ValueRule]]:
        """The columns of `numbers`, and then that of the weights."""
        return [*self.numbers.items(), *([(self.weights, COUNT)] if self.weights else [])]

    @property
    def summed(self) -> list[Column]:
        """The columns in which a totals row must add up."""
        return list(dict.fromkeys(column for column, rule in self.ruled if not rule.marker))

    @property
    def as_numbers(self) -> list[Column]:
        """Every column whose cells are read as numbers."""
        return list(dict.fromkeys([*self.summed, *self._tested(NumberTest)]))

    @property
    def as_text(self) -> list[Column]:
        """Every column whose cells are needed as they are written."""
        marked = [column for column in self.numbers if column not in self.summed]
        return [*self.labels, *self.by, *marked, *self._tested(LabelTest)]

    @property
    def needed(self) -> list[Column]:
        """Every column that is read at all."""
        return list(dict.fromkeys([*self.as_numbers, *self.as_text]))

    def _tested(self, kind: type) -> list[Column]:
        tests = self.where.tests if self.where else []
        return [column for test in tests if isinstance(test, kind) for column in test.columns]

    def pick(self, batch: Batch) -> Picked:
        """The rows that count. Those with a gap are counted in a note, and a bad cell is refused."""
        batch = self._wanted(batch)
        numbers = [numbers_in(self.table, batch, column, rule) for column, rule in self.ruled]
        labels, by = ([column.labels(batch.cells(column)) for column in each] for each in (self.labels, self.by))
        gaps = _gaps([*numbers, *labels, *by])
        weights = list(map(_as_count, numbers.pop())) if self.weights else None
        rows = Picked(batch.lines, numbers, labels, by, weights)
        if not gaps:
            return rows
        self.table.notes.missing(len(gaps), batch.lines[min(gaps)])
        return rows.at([place for place in range(len(batch.lines)) if place not in gaps])

    def _wanted(self, batch: Batch) -> Batch:
        """Without the rows that --where leaves out, nor values that were seen 0 times, which need keep no rule."""
        if self.where:
            batch = self.where.sift(batch)
        if self.weights and self.numbers:
            batch = batch.only([weight != 0 for weight in numbers_in(self.table, batch, self.weights, COUNT)])
        return batch


def _gaps(columns: Sequence[Sequence[Any]]) -> set[int]:
    """The places of the rows that lack a value."""
    return {place for cells in columns for place, cell in enumerate(cells) if cell is None}


def add_counts(tally: dict[str, int], labels: Iterable[str], counts: Iterable[int]) -> dict[str, int]:
    """Count each label so many more times. A Counter would take twice as long."""
    for label, count in zip(labels, counts, strict=True):
        tally[label] = tally.get(label, 0) + count
    return tally


def _as_count(datum: Any) -> int:
    return int(datum or 0) if isinstance(datum, int | Decimal | None) else floor(datum)
