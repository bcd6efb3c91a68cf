"""Data given in an option, or from Python, as a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from probcli.core.data.scaled import Datum
from probcli.core.errors import InputError, listing, shorten
from probcli.inputs.files.bytes import stream
from probcli.inputs.files.grammar import MISSING_NUMBERS, PLAIN, Grammar, mostly_numbers
from probcli.inputs.files.table import COLUMNS, Batch, Column, DataTable, Notes, distinct_names
from probcli.inputs.options import values

_BATCH_ROWS = 65_536
_POINTS = Grammar(".")
# What a value that is not text stands for, by how it prints.
_SPELLINGS = {"True": "1", "False": "0", "None": "", "nan": "", "NaT": ""}


class InlineTable(DataTable):
    """`data` holds a list or an array for each column. Cells of the command line may be `arithmetic`."""

    def __init__(self, name: str, data: Mapping[str, Any], na: Sequence[str] = (), arithmetic: bool = False) -> None:
        self.name, self.unit = name, "value" if len(data) == 1 or arithmetic else "row"
        self.notes, self._arithmetic, self._data = Notes(self.unit), arithmetic, list(data.values())
        lengths = set(map(len, self._data))
        if len(lengths) > 1:
            raise InputError(f"{name}: The columns differ in length, from {min(lengths)} to {max(lengths)} values.")
        self._length = max(lengths, default=0)
        if not self._length:
            raise self.no_data()
        COLUMNS.check(len(data))
        self.small = arithmetic or stream.cells_are_few(self._length * len(data))
        self.columns = [self._column(title, at, na).with_na(na) for at, title in enumerate(data)]
        self.float_bits = values.float_bits(cell for cells in self._data for cell in cells[:20])

    def _column(self, name: str, index: int, na: Sequence[str]) -> Column:
        column = Column(name, index, "number", _POINTS, MISSING_NUMBERS)
        cells = [cell for cell in map(str.strip, _texts(self._data[index][:1_000])) if cell not in na]
        if self._arithmetic:
            cells = [cell if cell in MISSING_NUMBERS or self.read(column, cell) is None else "0" for cell in cells[:20]]
        return column if mostly_numbers(cells) else Column(name, index, "label", _POINTS)

    def read(self, column: Column, cell: str) -> Datum | None:
        value = super().read(column, cell)
        if value is None and self._arithmetic:
            with suppress(InputError):
                return values.number("", cell)
        return value

    def batches(self, needed: Sequence[Column], summed: Sequence[Column] | None) -> Iterator[Batch]:
        size = self._length if self.small else _BATCH_ROWS
        return (self._batch(slice(start, start + size)) for start in range(0, self._length, size))

    def _batch(self, rows: slice) -> Batch:
        def array(column: Column) -> Any:
            cells = self._data[column.index]
            is_plain = hasattr(cells, "dtype") and not hasattr(cells, "mask")
            return cells[rows] if is_plain and (cells.dtype.kind in "iub" or cells.dtype == float) else None

        return Batch(range(1, self._length + 1)[rows], lambda column: _texts(self._data[column.index][rows]), array)


def _texts(cells: Any) -> list[str]:
    """A float means the decimal that it prints as."""
    if hasattr(cells, "mask"):
        cells = cells.tolist()
    pairs = zip(cells, map(str, cells), strict=True)
    return [text if isinstance(cell, str) else _SPELLINGS.get(text, text) for cell, text in pairs]


def data_table(data: Any, na: Sequence[str]) -> InlineTable:
    """The list of --data; or from Python a list, an array, rows, a dict of columns or a data frame."""
    if isinstance(data, str):
        return InlineTable("--data", {"x": _typed_entries(data)}, na, arithmetic=True)
    columns = _named_columns(data)
    if columns is None:
        return InlineTable("data", _unnamed(_sequence(data)), na)
    index, place = _index_column(data), len(columns)
    if index:
        place = 0 if data.columns.name else place  # Only a grid needs it first. Elsewhere positions stay as they are.
        columns.insert(place, index)
    titles = distinct_names([str(name) for name, _ in columns])
    aligned = _aligned(dict(zip(titles, (cells for _, cells in columns), strict=True)))
    table = InlineTable("data", {title: _flat(cells, title) for title, cells in aligned.items()}, na)
    table.header = tuple(titles)
    table.columns = [replace(column, kind="row names") if column.index == place else column for column in table.columns]
    return table


def _typed_entries(text: str) -> list[str]:
    entries = [str(entry) for entry in values.items("--data", text)]
    for entry in entries:
        if " " in entry and all(map(PLAIN.fullmatch, entry.split())):
            raise InputError(f"--data {shorten(entry)}: A list takes commas, not spaces: --data 1,2,3.")
    return entries


def _named_columns(data: Any) -> list[tuple[Any, Any]] | None:
    """Each column with its name, or None if they have no names."""
    if hasattr(data, "column_names"):  # pyarrow's.
        return list(data.to_pydict().items())
    if isinstance(data, Mapping):
        return list(data.items())
    if getattr(data, "ndim", 2) == 2 and hasattr(data, "columns"):
        return list(data.items()) if hasattr(data, "items") else [(name, data[name]) for name in data.columns]
    names = getattr(getattr(data, "dtype", None), "names", None)
    return [(name, data[name]) for name in names] if names else None


def _index_column(frame: Any) -> tuple[str, Any] | None:
    """A data frame's index, if it has one name. That of a cross-tabulation is titled as a grid's corner is."""
    name = getattr(getattr(frame, "index", None), "name", None)
    if name is None or name in frame.columns:
        return None
    return f"{name}\\{frame.columns.name}" if frame.columns.name else name, frame.index.to_series()


def _aligned(columns: dict[str, Any]) -> dict[str, Any]:
    """pandas Series are paired by their labels, not by their order."""
    series = {name: cells for name, cells in columns.items() if hasattr(cells, "reindex")}
    indexes = [cells.index for cells in series.values()]
    if all(index.equals(indexes[0]) for index in indexes):
        return columns
    if len(series) < len(columns) or not _have_the_same_labels(indexes):
        raise InputError(
            f"data: The Series {listing(series)} differ in their labels. Align them, or pass their .to_numpy()."
        )
    return {name: cells.reindex(indexes[0]) for name, cells in series.items()}


def _have_the_same_labels(indexes: list[Any]) -> bool:
    return all(index.is_unique and index.symmetric_difference(indexes[0]).empty for index in indexes)


def _sequence(cells: Any) -> Any:
    """A list, or an array that keeps its mask."""
    if hasattr(cells, "mask"):  # A masked array's mask, or a pandas Series' method of that name.
        return cells.to_numpy() if hasattr(cells, "to_numpy") else cells
    if hasattr(cells, "__array__"):
        cells = cells.__array__()
        return cells if cells.ndim else [cells.item()]
    return list(cells) if _is_row(cells) else [cells]


def _flat(cells: Any, name: str) -> Any:
    cells = _sequence(cells)
    if len(cells) and _is_row(cells[0]):
        raise InputError(f"data: The column {name} must be a flat list of values.")
    return cells


def _is_row(entry: object) -> bool:
    """Whether it holds several values, as text does not."""
    return isinstance(entry, Iterable) and not isinstance(entry, str | bytes) and getattr(entry, "ndim", 1) > 0


def _unnamed(entries: Any) -> dict[str, Any]:
    """Values, or rows of them: sequences, or dicts by column."""
    if not len(entries) or not _is_row(entries[0]):
        return {"x": entries}
    if all(isinstance(row, Mapping) for row in entries):
        keys = dict.fromkeys(chain.from_iterable(entries))
        return {str(key): [row.get(key) for row in entries] for key in keys}
    columns = list(entries.swapaxes(0, 1)) if getattr(entries, "ndim", 1) > 1 else _transposed(entries)
    names = distinct_names([""] * len(columns))
    return dict(zip(names, map(_flat, columns, names), strict=True))


def _transposed(rows: Sequence[Any]) -> list[Any]:
    for number, row in enumerate(rows, 1):
        if not _is_row(row) or len(row) != len(rows[0]):
            raise InputError(f"data, row {number}: Every row must have {len(rows[0])} values, as the first has.")
    return list(zip(*rows, strict=True))


def counts_table(counts: values.Values) -> InlineTable:
    """The list of --counts."""
    entries = values.labelled("--counts", counts)
    whole = [values.whole("--counts", count) for count in entries.values()]
    table = InlineTable("--counts", {"x": list(entries), "count": whole}, arithmetic=True)
    labels, numbers = table.columns
    table.columns = [Column(labels.name, 0, labels.kind, _POINTS, frozenset()), numbers]
    table.counts = table.weights = numbers.name
    table.numbered = not values.has_labels(counts)
    return table
