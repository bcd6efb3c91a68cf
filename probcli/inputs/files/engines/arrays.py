"""Arrow's columns as numpy's. `to_numpy` is avoided, as it imports pandas wherever that is installed."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from probcli.core.errors import InputError
from probcli.inputs.files.engines.selection import SIZE, Selection
from probcli.inputs.files.table import Column


class NotPlain(Exception):
    """A block holds something that only the exact reading can settle, or refuse by its line."""


def array_of(array: Any, dtype: Any, extra: int = 0) -> Any:
    return np.frombuffer(array.buffers()[1], dtype, len(array) + extra, array.offset * np.dtype(dtype).itemsize)


def bits_of(array: Any, buffer: int) -> Any:
    """Buffer 0 says which values are there, and buffer 1 of a boolean array holds its values."""
    bits = np.unpackbits(np.frombuffer(array.buffers()[buffer], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def converted(cells: Any, column: Column, selection: Selection) -> Any:
    """Floats, with nan for a gap."""
    if cells.type == pa.string():
        encoded = cells.dictionary_encode()
        return _from_text(encoded.dictionary, column, selection)[array_of(encoded.indices, np.int32)]
    values = array_of(cells, float)
    if cells.null_count:
        values = np.where(bits_of(cells, 0), values, np.nan)
    if np.count_nonzero(np.isnan(values)) != cells.null_count:
        raise NotPlain
    return values


def floats_in_place(block: bytes, delimiter: bytes, width: int, places: Sequence[int]) -> list[Any] | None:
    """The columns at `places`, if they hold bare numerals and each line is `width` cells of ASCII above the comma."""
    data = np.frombuffer(block, np.int8)
    row = delimiter * (width - 1) + (b"\r\n" if block.endswith(b"\r\n") else b"\n")
    # One comparison finds the separators, and also any quote, control character or (being signed) byte past ASCII.
    marks: Any = np.flatnonzero(data <= ord(","))
    rows = len(marks) // len(row)
    if not rows or data.take(marks).tobytes() != row * rows or marks[-1] != len(data) - 1:
        return None
    marks = marks.reshape(rows, -1)
    if row.endswith(b"\r\n") and (marks[:, -1] != marks[:, -2] + 1).any():
        return None
    # The block is seen as strings: a cell, then a null that spans all up to that column's next cell.
    present, offsets, found = pa.py_buffer(b"\x55" * (rows // 4 + 1)), np.empty((rows, 2), np.int32), []
    for place in places:
        np.add(marks[:, place - 1] if place else np.append(-1, marks[:-1, -1]), 1, out=offsets[:, 0], casting="unsafe")
        offsets[:, 1] = marks[:, place]
        cells = pa.Array.from_buffers(pa.string(), 2 * rows - 1, [present, *map(pa.py_buffer, (offsets, block))])
        try:
            found.append(_as_floats(cells)[::2].copy())
        except pa.ArrowInvalid:
            return None
    return None if any(np.isnan(values).any() for values in found) else found


def _as_floats(numerals: Any) -> Any:
    """A reader's cast is an array's, without the 50 ms that importing pyarrow.compute takes."""
    reader = pa.Table.from_arrays([numerals], ["x"]).to_reader().cast(pa.schema([("x", pa.float64())]))
    return array_of(reader.read_next_batch().column(0), float)


def check_size(values: Any) -> None:
    sizes = np.abs(values)
    if (sizes >= 10.0 ** (SIZE.most + 1)).any() or ((sizes < 10.0**-SIZE.most) & (sizes > 0)).any():
        raise NotPlain


def _from_text(texts: Any, column: Column, selection: Selection) -> Any:
    """Thousands marks, percentages and units in bulk; what is left, one distinct cell at a time."""
    import pyarrow.compute as pc

    grammar = column.grammar
    values, usual = np.empty(len(texts)), np.zeros(len(texts), bool)
    if grammar.decimal:
        thousands, unit = "," if grammar.decimal == "." else ".", re.sub(r"\$", r"\\$", grammar.unit)
        numeral = rf"(\d{{1,30}}|[1-9]\d{{0,2}}([{thousands}]\d{{3}}){{1,9}})([{grammar.decimal}]\d{{1,30}})?"
        forms = [f"{numeral}%?", *([f"{unit}{numeral}", f"{numeral} ?{unit}"] if unit else [])]
        matches = pc.match_substring_regex(texts, f"^ *-?({'|'.join(forms)}) *$")
        plain = texts.filter(matches)
        for old, new in ((thousands, ""), (",", "."), (" ", ""), (grammar.unit, ""), ("%", "e-2")):
            plain = pc.replace_substring(plain, old, new) if old else plain
        usual = bits_of(matches, 1)
        if len(plain):
            values[usual] = _as_floats(plain)
        texts = texts.filter(pc.invert(matches))
    rule = selection.numbers.get(column)
    try:
        data = [selection.datum(column, text, rule if rule and rule.words else None) for text in texts.to_pylist()]
    except InputError:
        raise NotPlain from None
    values[~usual] = [np.nan if datum is None else float(datum) for datum in data]
    return values
