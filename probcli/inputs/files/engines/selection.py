"""What a command asks of the rows, and what it gets back from either engine."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import compress
from typing import Any, NamedTuple

from probcli.core.data import COUNT, GROUPS, Sample, ValueRule
from probcli.core.data.scaled import Datum
from probcli.core.errors import Limit
from probcli.core.numeric.numbers import floor
from probcli.inputs.files.cells.values import labels_in, numbers_in
from probcli.inputs.files.engines.where import Condition, LabelTest, NumberTest
from probcli.inputs.files.table import Batch, Column, DataTable

# A group's label in each of the columns that the rows are grouped by.
Key = tuple[str, ...]


class RowGroup(NamedTuple):
    """The rows of one group: their total weight, the sample of their numbers, and the tally of each column of labels.

    `line` is that of the first row, where it is known.
    """

    n: int
    sample: Sample | None
    tallies: dict[str, dict[str, int]]
    line: int | None = None


class Picked(NamedTuple):
    """Complete rows, as a list for each column of a `Selection`."""

    lines: Sequence[int]
    numbers: list[list[Any]]
    labels: list[list[Any]]
    by: list[list[Any]]
    weights: list[int] | None


class Selection(NamedTuple):
    """Columns to read as `numbers` under their rules, to tally as `labels`, to group `by`, and to weight rows with."""

    table: DataTable
    numbers: Mapping[Column, ValueRule | None]
    labels: Sequence[Column]
    by: Sequence[Column]
    weights: Column | None
    where: Condition | None
    most_groups: Limit = GROUPS

    @property
    def ruled(self) -> list[tuple[Column, ValueRule | None]]:
        """The columns of `numbers`, and then that of the weights."""
        return [*self.numbers.items(), *([(self.weights, COUNT)] if self.weights else [])]

    @property
    def summed(self) -> list[Column]:
        """The columns in which a totals row must add up."""
        return list(dict.fromkeys(column for column, rule in self.ruled if not rule or rule.marker is None))

    @property
    def as_numbers(self) -> list[Column]:
        """Every column whose cells are read as numbers."""
        return list(dict.fromkeys([*self.summed, *self._tested(NumberTest)]))

    @property
    def as_text(self) -> list[Column]:
        """Every column whose cells are needed as they are written."""
        marked = [column for column in self.numbers if column not in self.summed]
        return list(dict.fromkeys([*self.labels, *self.by, *marked, *self._tested(LabelTest)]))

    @property
    def needed(self) -> list[Column]:
        return list(dict.fromkeys([*self.as_numbers, *self.as_text]))

    def _tested(self, kind: type) -> list[Column]:
        tests = self.where.tests if self.where else []
        return [column for test in tests if isinstance(test, kind) for column in test.columns]

    def pick(self, batch: Batch) -> Picked:
        """The rows that count. Those with a gap are counted in a note, and a bad cell is refused."""
        if self.where:
            batch = self.where.sift(batch)
        if self.weights and self.numbers:  # A value that was seen 0 times is not held to the rule.
            batch = batch.only([weight != 0 for weight in numbers_in(self.table, batch, self.weights, COUNT)])
        columns: list[list[Any]] = [numbers_in(self.table, batch, column, rule) for column, rule in self.ruled]
        columns += [labels_in(batch, column) for column in (*self.labels, *self.by)]
        lines, columns = self._without_gaps(batch.lines, columns)
        taken = iter(columns)
        numbers = [next(taken) for _ in self.numbers]
        weights = list(map(as_count, next(taken))) if self.weights else None
        return Picked(lines, numbers, [next(taken) for _ in self.labels], list(taken), weights)

    def _without_gaps(self, lines: Sequence[int], columns: list[list[Any]]) -> tuple[Sequence[int], list[list[Any]]]:
        # Comparing each Decimal with None is far slower than looking at types.
        gappy = [cells for cells in columns if type(None) in set(map(type, cells))]
        if not gappy:
            return lines, columns
        gaps = {at for cells in gappy for at, cell in enumerate(cells) if cell is None}
        self.table.notes.missing(len(gaps), lines[min(gaps)])
        kept = [at not in gaps for at in range(len(lines))]
        return list(compress(lines, kept)), [list(compress(cells, kept)) for cells in columns]


def as_count(datum: Datum) -> int:
    """A whole number of any type as an int."""
    return int(datum) if isinstance(datum, int | Decimal) else floor(datum)
