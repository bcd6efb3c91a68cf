"""Parquet and JSON Lines. Their values have types, so nothing is guessed: "007" is a label, and only null a gap."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import Any

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.bytes import stream
from probcli.inputs.files.bytes.stream import Stream, Utf8Text, decode
from probcli.inputs.files.grammar import MISSING_NUMBERS, Grammar
from probcli.inputs.files.table import COLUMNS, Batch, Column, DataTable, Notes, distinct_names
from probcli.inputs.options.values import DOUBLE_BITS

_BATCH_ROWS, _JUDGED_LINES = 65_536, 1_000
# What pandas calls an index with no name.
_INDEX = re.compile(r"__index_level_\d+__")
# Numbers stay as they were written, so that they are exact.
_AS_WRITTEN = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def _column(name: str, index: int, holds_numbers: bool, example: str) -> Column:
    if not holds_numbers:
        return Column(name, index, "label", missing=frozenset({""}))
    return Column(name, index, "row names" if _INDEX.fullmatch(name) else "number", Grammar(), MISSING_NUMBERS, example)


class ParquetTable(DataTable):
    """Only the columns that are needed are read. --lines chooses rows, as it does a text's lines."""

    unit, float_bits = "row", DOUBLE_BITS

    def __init__(self, source: Stream) -> None:
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile

        self.name, self.notes, self._source = source.name, Notes(self.unit), source
        with self._reading():
            self._file = ParquetFile(source.seekable(), buffer_size=1 << 20, pre_buffer=False)
            self._fields = self._file.schema_arrow.names
            COLUMNS.check(len(self._fields))
            first = next(self._file.iter_batches(1), None)
        if first is None or not self._fields:
            raise self.no_data()
        self.header = tuple(distinct_names(self._fields))
        numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        self.columns = [
            _column(title, at, any(test(cells.type) for test in numeric), _texts(cells)[0])
            for at, (title, cells) in enumerate(zip(self.header, first.columns, strict=True))
        ]
        rows = min(self._file.metadata.num_rows, source.span.last) - source.span.first + 1
        self.small = stream.cells_are_few(rows * len(self.columns))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        from pyarrow import ArrowException

        try:
            yield
        except (ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"Cannot read {self.name} as Parquet: {shorten(str(error), 200)}") from None

    def batches(self, needed: Sequence[Column], summed: Sequence[Column] | None) -> Iterator[Batch]:
        fields = list(dict.fromkeys(self._fields[column.index] for column in needed))
        if any(self._fields.count(field) > 1 for field in fields):
            raise InputError(f"{self.name} has two columns of the same name. Rename one of them.")
        first, last, line = *self._source.span, 1
        with self._reading():
            for rows in self._file.iter_batches(_BATCH_ROWS, columns=fields, use_threads=False):
                chosen = range(max(line, first), min(line + len(rows), last + 1))
                if chosen:
                    yield self._batch(chosen, rows.slice(chosen[0] - line, len(chosen)))
                line += len(rows)

    def _batch(self, lines: range, rows: Any) -> Batch:
        def array(column: Column) -> Any:
            return rows.column(self._fields[column.index])

        return Batch(lines, lambda column: _texts(array(column)), array)


def _texts(array: Any) -> list[str]:
    """A float means the shortest decimal that stands for it."""
    import pyarrow as pa

    try:
        cells = array.cast(pa.string()).to_pylist()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, records and raw bytes.
        cells = array.to_pylist()
    return ["" if cell is None else str(cell) for cell in cells]


def is_json_lines(head: bytes) -> bool:
    """Whether a text starts with a JSON object.

    So does an array of them, or one under a comment or a code fence, so that the refusal says what is wrong.
    """
    return bool(re.match(rb'(?>(?:\s*(?:#|//|```).*\n)*)\s*(\[\s*)?\{\s*("(?>(?:[^"\\]|\\.)*)"\s*:|\})', head))


class JsonTable(DataTable):
    """An object on each line. The columns are the keys of the first lines; a key that a line lacks is a gap."""

    float_bits = DOUBLE_BITS

    def __init__(self, text: Utf8Text, notes: Notes) -> None:
        self.name, self.notes, self.small, self._text = text.name, notes, text.is_small, text
        lines = text.first_lines(_JUDGED_LINES, len(text.head))
        found: dict[str, list[Any]] = {}
        for record in self._records(lines, text.first_line, json.JSONDecoder()).values():
            for key, value in record.items():
                found.setdefault(key, []).extend([] if value is None else [value])
        COLUMNS.check(len(found))
        if not found:
            raise self.no_data()
        self._keys, self.header = list(found), tuple(distinct_names(list(found)))
        self._types = [set(map(type, values)) for values in found.values()]
        self.columns = [self._column_of(at, values) for at, values in enumerate(found.values())]
        self.rounded = [column.name for column in self.columns if float in self._types[column.index]]

    def _column_of(self, index: int, values: Sequence[Any]) -> Column:
        name, numbers = (self.header or ())[index], [value for value in values if type(value) in (int, float)]
        if not values:
            return Column(name, index, "empty", missing=frozenset({""}))
        return _column(name, index, 2 * len(numbers) >= len(values), str(numbers[0]) if numbers else "")

    def _records(self, lines: Sequence[str], first: int, decoder: json.JSONDecoder) -> dict[int, dict[str, Any]]:
        """The object on each line that is not blank, by the line's number."""
        found = {}
        for number, line in enumerate(lines, first):
            try:
                if line.strip():
                    found[number] = {**decoder.decode(line)}
            except (ValueError, TypeError, RecursionError):
                problem = f"'{shorten(line)}' is not one JSON object, as each line must be."
                raise self.error(number, f"{problem} Save the data as JSON Lines or CSV.") from None
        return found

    def batches(self, needed: Sequence[Column], summed: Sequence[Column] | None) -> Iterator[Batch]:
        line, chunks = self._text.first_line, chain([self._text.head], self._text.rest)
        for block in stream.blocks(chunks, rb"\n"):
            if block.strip():
                yield self._batch(block, line, needed)
            line += block.count(b"\n")

    def _batch(self, block: bytes, first: int, needed: Sequence[Column]) -> Batch:
        """Python reads the block only if pyarrow cannot, or a cell needs a closer look."""
        records = cache(lambda: self._records(decode(block, self.name, first).split("\n"), first, _AS_WRITTEN))

        def cells(column: Column) -> list[str]:
            return [_json_text(record.get(self._keys[column.index])) for record in records().values()]

        table = None if self.small else self._in_bulk(block, needed)
        if table is None:
            return Batch(list(records()), cells)
        return Batch(range(first, first + len(table)), cells, lambda c: table[self._keys[c.index]].combine_chunks())

    def _in_bulk(self, block: bytes, needed: Sequence[Column]) -> Any | None:
        """An Arrow table with a row for each line, if each needed column keeps to the type that it began with."""
        import pyarrow as pa
        from pyarrow import json as arrow_json

        kinds = {float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
        schema = pa.schema(
            (self._keys[c.index], next((kinds[kind] for kind in kinds if kind in self._types[c.index]), pa.string()))
            for c in needed
        )
        reading = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        parsing = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
        try:
            table = arrow_json.read_json(pa.BufferReader(block), reading, parsing, pa.system_memory_pool())
            table.validate(full=True)
        except pa.ArrowInvalid:
            return None
        return table if len(table) == block.count(b"\n") == block.count(b"}\n") + block.count(b"}\r\n") else None


def _json_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
