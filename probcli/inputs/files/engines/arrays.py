"""Columns as numpy's arrays. `pa.array` and `to_numpy` are avoided, as they import pandas where it is installed."""

import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from probcli.core.data import NUMBER, ValueRule
from probcli.core.errors import InputError
from probcli.inputs.files.cells.values import FLOAT_DIGITS, SIZE, SQUARED_SIZE, number_in
from probcli.inputs.files.grammar import Grammar
from probcli.inputs.files.table import Batch, Column, DataTable


class NotPlain(Exception):
    """A block holds something that only the exact reading can settle, or refuse by its line."""


class Floats(NamedTuple):
    """A column's values, with nan for a gap, and the lengths of their numerals if they came as text."""

    values: Any
    lengths: Any = None

    @property
    def are_blurred(self) -> bool:
        """Whether different numerals may have become the same float."""
        return self.lengths is not None and bool(self.lengths.max(initial=0) > FLOAT_DIGITS)


class Coded(NamedTuple):
    """A column whose row i holds `levels[codes[i]]`. The levels all differ."""

    levels: Sequence[Any]
    codes: Any

    @classmethod
    def of(cls, values: Sequence[Hashable]) -> "Coded":
        """The column of these values."""
        levels = list(dict.fromkeys(values))
        places = {level: place for place, level in enumerate(levels)}
        return cls(levels, np.fromiter(map(places.__getitem__, values), int, len(values)))

    def by_row(self, function: Callable[[Any], int]) -> Any:
        """An array of `function` of each row's level."""
        return np.fromiter(map(function, self.levels), np.int8, len(self.levels))[self.codes]


def _coded(cells: Any) -> Coded:
    """Arrow's cells as text, with "" for a null, which may so be among the levels twice."""
    encoded = _strings(cells).dictionary_encode(null_encoding="encode")
    return Coded([cell or "" for cell in encoded.dictionary.to_pylist()], array_of(encoded.indices, np.int32))


def coded_labels(cells: Any, column: Column) -> Coded:
    """Arrow's cells as labels, with None for a gap."""
    texts, codes = _coded(cells)
    labels = column.labels(texts)
    if labels == texts:
        return Coded(labels, codes)
    merged = Coded.of(labels)  # Different cells may now be one label, or all be gaps.
    return Coded(merged.levels, merged.codes[codes])


def combined(columns: Sequence[Coded], rows: int) -> Coded:
    """The rows as tuples, with a level for each tuple that occurs, in order of appearance."""
    found = Coded([()], np.zeros(rows, np.int64))
    for levels, codes in columns:
        firsts, seconds, pairs = distinct_pairs(found.codes, codes, len(levels))
        found = Coded([(*found.levels[a], levels[b]) for a, b in zip(firsts, seconds, strict=True)], pairs)
    return found


def distinct_pairs(first: Any, second: Any, size: int) -> tuple[list[int], list[int], Any]:
    """The pairs of codes that occur, in order of appearance, and each row's place among them. `second` < `size`."""
    pairs = first.astype(np.int64) * size + second
    encoded = pa.Array.from_buffers(pa.int64(), len(pairs), [None, pa.py_buffer(pairs)]).dictionary_encode()
    firsts, seconds = np.divmod(array_of(encoded.dictionary, np.int64), size)
    return firsts.tolist(), seconds.tolist(), array_of(encoded.indices, np.int32)


def array_of(array: Any, dtype: Any, extra: int = 0) -> Any:
    """An Arrow array's values, or with `extra=1` a string array's offsets."""
    return np.frombuffer(array.buffers()[1], dtype, len(array) + extra, array.offset * np.dtype(dtype).itemsize)


def lengths_of(strings: Any) -> Any:
    """The length in bytes of each of an Arrow array's strings."""
    return np.diff(array_of(strings, np.int32, extra=1))


def _bits_of(array: Any, buffer: int) -> Any:
    """Buffer 0 says which values are there, and buffer 1 of a boolean array holds its values."""
    bits = np.unpackbits(np.frombuffer(array.buffers()[buffer], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def cast(array: Any, kind: Any) -> Any:
    """A reader's cast is an array's, without the 50 ms that importing pyarrow.compute takes."""
    reader = pa.Table.from_arrays([array], ["x"]).to_reader().cast(pa.schema([("x", kind)]))
    return reader.read_next_batch().column(0)


def floats_of(cells: Any, table: DataTable, column: Column, rule: ValueRule) -> Floats:
    """The numbers in Arrow's cells, as `numbers_in` reads them. The rule is not yet checked."""
    if rule.marker:
        return Floats(_one_by_one(cells, table, column, rule))
    if isinstance(cells, Floats):
        found = cells
    elif pa.types.is_float64(cells.type) or pa.types.is_integer(cells.type):
        found = Floats(_with_nan(cells.cast(pa.float64(), safe=False)))
    else:
        found = _from_text(_strings(cells), table, column, rule)
    sizes, most = np.abs(found.values), SQUARED_SIZE if rule.any_size else SIZE.most
    if (sizes >= 10.0 ** (most + 1)).any() or ((sizes < 10.0**-most) & (sizes > 0)).any():
        raise NotPlain
    if not column.na_numbers:
        return found
    is_marked = np.isin(found.values, list(map(float, column.na_numbers)))
    return Floats(np.where(is_marked, np.nan, found.values), found.lengths)


def _strings(cells: Any) -> Any:
    try:
        return cells if cells.type == pa.string() else cast(cells, pa.string())
    except (pa.ArrowException, TypeError):
        raise NotPlain from None


def typed_cells(batch: Batch, column: Column, as_text: bool) -> Any:
    """A column of typed data as `Bulk` takes it."""
    array = batch.array(column)
    if isinstance(array, np.ndarray) and not as_text:
        return Floats(array.astype(float))
    # A float no longer shows whether its label was 1 or 1.0.
    if isinstance(array, pa.Array) and not (as_text and pa.types.is_floating(array.type)):
        return array
    return pa.array(batch.cells(column), pa.string())


def _with_nan(floats: Any) -> Any:
    """An Arrow array of floats, with nan for each null."""
    values = array_of(floats, float)
    return np.where(_bits_of(floats, 0), values, np.nan) if floats.null_count else values


def _bare_floats(cells: Any, grammar: Grammar) -> Any | None:
    """The values of Arrow strings that are null or numerals with no mark but the decimal one, or else None."""
    if not grammar.takes_points:
        *places, text = cells.buffers()
        written = text.to_pybytes()
        if b"." in written or (b"," in written and grammar.decimal != ","):
            return None
        buffers = [*places, pa.py_buffer(written.replace(b",", b"."))]
        cells = pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
    with suppress(pa.ArrowInvalid):
        cast(cells[:500], pa.float64())  # A cast that fails has gone through every cell, so a few go first.
        values = _with_nan(cast(cells, pa.float64()))
        return values if np.count_nonzero(np.isnan(values)) == cells.null_count else None
    return None


def _from_text(cells: Any, table: DataTable, column: Column, rule: ValueRule) -> Floats:
    """Bare numerals in bulk; then those with gaps, thousands marks or units; what is left, one cell at a time."""
    grammar = column.grammar
    if (values := _bare_floats(cells, grammar)) is not None:
        return Floats(values, lengths_of(cells))
    import pyarrow.compute as pc

    cells = pc.ascii_trim_whitespace(cells)
    is_usual = pc.match_substring_regex(cells, _usual_numeral(grammar))
    usual = _bits_of(is_usual, 1) & (lengths_of(cells) > 0)
    values, plain = np.full(len(cells), np.nan), cells.filter(is_usual)
    thousands = {".": ",", ",": "."}.get(grammar.decimal, "")
    written = plain.buffers()[2].to_pybytes() if len(plain) else b""
    for old, new in ((grammar.unit, ""), (thousands, ""), (",", "."), (" ", ""), ("%", "e-2")):
        if old and old.encode() in written:
            plain = pc.replace_substring(plain, old, new)
    if len(plain):
        values[usual] = array_of(cast(plain, pa.float64()), float)
    if not usual.all():
        others = cells.filter(pc.invert(is_usual), null_selection_behavior="emit_null")
        values[~usual] = _one_by_one(others, table, column, rule if rule.words else NUMBER)
    return Floats(values, lengths_of(cells))


def _usual_numeral(grammar: Grammar) -> str:
    """A pattern of numerals that mean the same once their marks are taken out."""
    if grammar.typed or not grammar.decimal:
        return r"^-?\d{1,30}(\.\d{1,30})?$" if grammar.takes_points else r"^-?\d{1,30}$"
    thousands, unit = "," if grammar.decimal == "." else ".", re.sub(r"\$", r"\\$", grammar.unit)
    numeral = rf"(\d{{1,30}}|[1-9]\d{{0,2}}([{thousands}]\d{{3}}){{1,9}})([{grammar.decimal}]\d{{1,30}})?"
    with_unit = f"|{unit}{numeral}|{numeral} ?{unit}" if unit else ""
    return rf"^-?({numeral}(%|[eE][-+]?\d\d?)?{with_unit})$"


def _one_by_one(cells: Any, table: DataTable, column: Column, rule: ValueRule) -> Any:
    """As the exact engine reads them, each different cell once."""
    texts, codes = _coded(cells)
    try:
        data = [number_in(table, text, column, rule) for text in texts]
    except InputError:
        raise NotPlain from None
    return np.array([np.nan if datum is None else float(datum) for datum in data])[codes]


def floats_in_place(block: bytes, delimiter: bytes, width: int, places: Sequence[int]) -> list[Floats] | None:
    """The columns at `places`, if they hold bare numerals and each line is `width` cells of ASCII above the comma."""
    marks = _separators(block, delimiter, width)
    if marks is None:
        return None
    # The block is seen as strings: a cell, then a null that spans all up to that column's next cell.
    rows = len(marks)
    present, offsets, found = pa.py_buffer(b"\x55" * (rows // 4 + 1)), np.empty((rows, 2), np.int32), []
    for place in places:
        np.add(marks[:, place - 1] if place else np.append(-1, marks[:-1, -1]), 1, out=offsets[:, 0], casting="unsafe")
        offsets[:, 1] = marks[:, place]
        cells = pa.Array.from_buffers(pa.string(), 2 * rows - 1, [present, *map(pa.py_buffer, (offsets, block))])
        try:
            found.append(Floats(array_of(cast(cells, pa.float64()), float)[::2].copy(), offsets[:, 1] - offsets[:, 0]))
        except pa.ArrowInvalid:
            return None
    return None if any(np.isnan(column.values).any() for column in found) else found


def _separators(block: bytes, delimiter: bytes, width: int) -> Any | None:
    """The places of each row's delimiters and line end, if every line is such a row."""
    data = np.frombuffer(block, np.int8)
    row = delimiter * (width - 1) + (b"\r\n" if block.endswith(b"\r\n") else b"\n")
    # One comparison finds the separators, and also any quote, control character or (being signed) byte past ASCII.
    marks: Any = np.flatnonzero(data <= ord(","))
    rows = len(marks) // len(row)
    if not rows or data.take(marks).tobytes() != row * rows or marks[-1] != len(data) - 1:
        return None
    marks = marks.reshape(rows, -1)
    return None if row.endswith(b"\r\n") and (marks[:, -1] != marks[:, -2] + 1).any() else marks
