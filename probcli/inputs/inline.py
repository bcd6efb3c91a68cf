"""Data given in an option, or from Python, as a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from probcli.core.data.scaled import Datum
from probcli.core.errors import InputError, shorten
from probcli.inputs.files.bytes import stream
from probcli.inputs.files.grammar import MISSING_NUMBERS, PLAIN, Grammar
from probcli.inputs.files.layout.headers import mostly_numbers
from probcli.inputs.files.table import COLUMNS, Batch, Column, Notes, Table, distinct_names
from probcli.inputs.options import values

_BYTES_PER_CELL = 8
_BATCH_ROWS = 65_536
_POINTS = Grammar(".")


class InlineTable(Table):
    """`data` holds a list or an array for each column. Cells of the command line may be arithmetic."""

    def __init__(self, name: str, data: Mapping[str, Any], arithmetic: bool = False) -> None:
        self.name, self.unit = name, "value" if len(data) == 1 or arithmetic else "row"
        self.notes, self._arithmetic = Notes(self.unit), arithmetic
        self.data = list(data.values())
        lengths = {len(cells) for cells in self.data}
        if len(lengths) > 1:
            raise InputError(f"{name}: The columns differ in length, from {min(lengths)} to {max(lengths)} values.")
        self.length = max(lengths, default=0)
        if not self.length:
            raise self.no_data()
        COLUMNS.check(len(data))
        self.small = arithmetic or self.length * len(data) * _BYTES_PER_CELL <= stream.SMALL_BYTES
        self.columns = [self._column(title, at) for at, title in enumerate(data)]

    def _column(self, name: str, index: int) -> Column:
        column = Column(name, index, "number", _POINTS, MISSING_NUMBERS)
        cells = [cell.strip() for cell in _texts(self.data[index][:1_000])]
        if self._arithmetic:
            cells = [cell if cell in MISSING_NUMBERS or self.read(column, cell) is None else "0" for cell in cells[:20]]
        return column if mostly_numbers(cells) else Column(name, index, "label", _POINTS)

    def read(self, column: Column, cell: str) -> Datum | None:
        value = super().read(column, cell)
        if value is None and self._arithmetic:
            with suppress(InputError):
                return values.number("", cell)
        return value

    def texts(self, column: Column, start: int, stop: int) -> list[str]:
        return _texts(self.data[column.index][start:stop])

    def batch(self, start: int, stop: int) -> Batch:
        rows = list(zip(*(self.texts(column, start, stop) for column in self.columns), strict=True))
        return Batch(range(start + 1, start + 1 + len(rows)), rows)

    def spans(self) -> Iterator[tuple[int, int]]:
        size = self.length if self.small else _BATCH_ROWS
        return ((start, start + size) for start in range(0, self.length, size))

    def batches(self, summed: Sequence[Column] | None) -> Iterator[Batch]:
        return (self.batch(*span) for span in self.spans())


def _texts(cells: Any) -> list[str]:
    """A float means the decimal that it prints as."""
    if hasattr(cells, "mask"):
        cells = cells.tolist()
    return ["" if cell is None else _text(cell) for cell in cells]


def _text(cell: object) -> str:
    text = str(cell)
    if isinstance(cell, str):
        return text
    return {"True": "1", "False": "0", "nan": "", "NaT": ""}.get(text, text)


def data_table(data: Any) -> InlineTable:
    if isinstance(data, str):
        entries = [str(entry) for entry in values.items("--data", data)]
        for entry in entries:
            if " " in entry and all(map(PLAIN.fullmatch, entry.split())):
                raise InputError(f"--data {shorten(entry)}: A list takes commas, not spaces: --data 1,2,3.")
        return InlineTable("--data", {"x": entries}, arithmetic=True)
    if hasattr(data, "column_names"):
        data = data.to_pydict()
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        names, columns = list(data if isinstance(data, Mapping) else data.columns), data
    elif getattr(getattr(data, "dtype", None), "names", None):
        names, columns = list(data.dtype.names), data
    else:
        return InlineTable("data", _unnamed(_sequence(data)))
    titles = distinct_names([str(name) for name in names])
    table = InlineTable("data", {title: _flat(columns[name], title) for title, name in zip(titles, names, strict=True)})
    table.header = tuple(titles)
    return table


def _sequence(cells: Any) -> Any:
    if hasattr(cells, "__array__") and not hasattr(cells, "mask"):
        cells = cells.__array__()
        return cells if cells.ndim else [cells.item()]
    if hasattr(cells, "mask") and hasattr(cells, "to_numpy"):
        return cells.to_numpy()
    return cells if hasattr(cells, "mask") else list(cells) if _is_row(cells) else [cells]


def _flat(cells: Any, name: str) -> Any:
    cells = _sequence(cells)
    if len(cells) and _is_row(cells[0]):
        raise InputError(f"data: The column {name} must be a flat list of values.")
    return cells


def _is_row(entry: object) -> bool:
    return isinstance(entry, Iterable) and not isinstance(entry, str | bytes) and getattr(entry, "ndim", 1) > 0


def _unnamed(entries: Any) -> dict[str, Any]:
    """Values, or rows of them: sequences, or dicts by column."""
    if not len(entries) or not _is_row(entries[0]):
        return {"x": entries}
    if isinstance(entries[0], Mapping) and all(isinstance(row, Mapping) for row in entries):
        keys = dict.fromkeys(key for row in entries for key in row)
        return {str(key): [row.get(key) for row in entries] for key in keys}
    if getattr(entries, "ndim", 1) > 1:
        columns = list(entries.swapaxes(0, 1))
    else:
        for number, row in enumerate(entries, 1):
            if not _is_row(row) or len(row) != len(entries[0]):
                raise InputError(f"data, row {number}: Every row must have {len(entries[0])} values, as the first has.")
        columns = list(zip(*entries, strict=True))
    names = distinct_names([""] * len(columns))
    return {name: _flat(column, name) for name, column in zip(names, columns, strict=True)}


def counts_table(counts: values.Values) -> InlineTable:
    entries = values.labelled("--counts", counts)
    whole = [values.whole("--counts", count) for count in entries.values()]
    table = InlineTable("--counts", {"x": list(entries), "count": whole}, arithmetic=True)
    labels, numbers = table.columns
    table.columns = [Column(labels.name, 0, labels.kind, _POINTS, frozenset()), numbers]
    table.counts = table.weights = numbers.name
    table.numbered = not values.has_labels(counts)
    return table
