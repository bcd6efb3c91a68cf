"""The chosen cells of a batch of rows, as exact numbers and labels. Both engines find their errors here."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import compress
from typing import Any, NamedTuple

from probcli.core.data import COUNT, Rule
from probcli.core.data.scaled import Datum
from probcli.core.errors import InputError, Limit, shorten
from probcli.core.numeric.numbers import WHOLE_DIGITS, floor
from probcli.inputs.files.grammar import MISSING_NUMBERS
from probcli.inputs.files.table import Batch, Column, Table

SIZE = Limit(300, "for the power of ten of a value in a column of data, large or small")
GROUPS = Limit(100_000, "groups, for --by")


class Picked(NamedTuple):
    """Complete rows, by column. In the large engine the lists are arrays."""

    numbers: list[Any]
    labels: Any | None
    weights: Any | None
    groups: Any | None


class Selection(NamedTuple):
    """Columns to read as numbers under their rules, and those of the labels, weights and groups, if any."""

    table: Table
    numbers: Mapping[Column, Rule | None]
    label: Column | None
    weights: Column | None
    by: Column | None

    @property
    def summed(self) -> list[Column]:
        return list(dict.fromkeys([*self.numbers, *filter(None, [self.weights])]))

    def pick(self, batch: Batch) -> Picked:
        """Rows with a gap are counted in a note. The first bad cell in the batch is refused."""
        wanted = [*self.numbers.items(), *([(self.weights, COUNT)] if self.weights else [])]
        # A value that was seen 0 times is not held to the rule.
        unseen = self._unseen(batch)
        read = [self._read(batch, column, rule, unseen) for column, rule in wanted]
        if faults := [fault for _, fault in read if fault]:
            raise min(faults, key=lambda fault: fault[0])[1]
        columns: list[Any] = [cells for cells, _ in read]
        columns += [_labels(batch, column) for column in (self.label, self.by) if column]
        gaps = sorted({at for cells in columns if _has_gap(cells) for at, cell in enumerate(cells) if cell is None})
        if gaps:
            self.table.notes.missing(len(gaps), batch.lines[gaps[0]])
        if dropped := {*gaps, *(unseen if self.numbers else ())}:
            kept = [at not in dropped for at in range(len(batch.rows))]
            columns = [list(compress(cells, kept)) for cells in columns]
        groups = columns.pop() if self.by else None
        labels = columns.pop() if self.label else None
        weights = [as_count(weight) for weight in columns.pop()] if self.weights else None
        return Picked(columns, labels, weights, groups)

    def _unseen(self, batch: Batch) -> set[int]:
        if not self.weights:
            return set()
        cells = batch.cells(self.weights)
        zeros = {cell for cell in set(cells) if self.table.read(self.weights, cell.strip()) == 0}
        return {at for at, cell in enumerate(cells) if cell in zeros}

    def _read(
        self, batch: Batch, column: Column, rule: Rule | None, unseen: set[int]
    ) -> tuple[list[Datum | None], tuple[int, InputError] | None]:
        cells = batch.cells(column)
        counted = [cell for at, cell in enumerate(cells) if at not in unseen] if unseen else cells
        known: dict[str, Datum | None] = dict.fromkeys(counted)
        for cell in known:
            try:
                known[cell] = self.datum(column, cell, rule)
            except InputError as error:
                line = next(batch.lines[at] for at, other in enumerate(cells) if other == cell and at not in unseen)
                return [], (line, self.table.error(line, str(error), column.name))
        return [known.get(cell, 0) for cell in cells], None

    def datum(self, column: Column, cell: str, rule: Rule | None) -> Datum | None:
        """The number in a cell, or None for a gap."""
        text = cell.strip()
        if text in MISSING_NUMBERS:
            return None
        WHOLE_DIGITS.check(len(text))
        value = self.table.datum(column, text, rule)
        if not value:
            return 0
        if abs(value.adjusted()) > SIZE.most if isinstance(value, Decimal) else not _LEAST <= abs(value) < _MOST:  # type: ignore[operator]
            raise InputError(f"'{shorten(text)}': {SIZE.error()}")
        return value


_MOST = 10 ** (SIZE.most + 1)
_LEAST = Fraction(10, _MOST)


def _has_gap(cells: Sequence[object]) -> bool:
    return type(None) in set(map(type, cells))  # Comparing each Decimal with None is far slower.


def _labels(batch: Batch, column: Column) -> list[str | None]:
    missing = column.missing
    return [None if cell in missing else cell for cell in map(str.strip, batch.cells(column))]


def as_count(datum: Datum) -> int:
    return int(datum) if isinstance(datum, Decimal) else floor(datum)
