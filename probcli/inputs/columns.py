"""Arrow's columns as numpy's. `to_numpy` is avoided, as it imports pandas wherever that is installed."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from probcli.core.errors import InputError
from probcli.inputs.selection import SIZE, Selection
from probcli.inputs.table import Column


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
            values[usual] = array_of(plain.cast(pa.float64()), float)
        texts = texts.filter(pc.invert(matches))
    rule = selection.numbers.get(column)
    try:
        data = [selection.datum(column, text, rule if rule and rule.words else None) for text in texts.to_pylist()]
    except InputError:
        raise NotPlain from None
    values[~usual] = [np.nan if datum is None else float(datum) for datum in data]
    return values
