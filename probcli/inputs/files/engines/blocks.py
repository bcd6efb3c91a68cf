"""The fast path: a block of plain rows through pyarrow.

It never refuses and never guesses. Whatever the scanner might read in another way makes it give the block up.
"""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from probcli.inputs.files.bytes.stream import LINE
from probcli.inputs.files.cells.totals import ANYWHERE
from probcli.inputs.files.engines.arrays import NotPlain, array_of, converted, floats_in_place
from probcli.inputs.files.engines.selection import Selection
from probcli.inputs.files.grammar import MISSING_NUMBERS, is_word
from probcli.inputs.files.layout.plan import Layout
from probcli.inputs.files.layout.records import COUNTED, NONE, SPACES
from probcli.inputs.files.table import Column

_NEWLINE, _RETURN, _QUOTE, _SPACE = b'\n\r" '


class Places(NamedTuple):
    """Of some rows: the line of each, counted from 0 in its block, and whether it is blank."""

    lines: Any
    blank: Any


class Parsed(NamedTuple):
    """Floats with nan for a gap, and Arrow strings. `ends` are the line ends that end rows, if some do not."""

    block: bytes
    delimiter: bytes
    numbers: Mapping[Column, Any]
    labels: Mapping[Column, Any]
    rows: int
    lines: int
    ends: Any | None

    def locate(self, rows: Any) -> Places:
        newlines = np.flatnonzero(np.frombuffer(self.block, np.uint8) == _NEWLINE)
        ends = newlines if self.ends is None else self.ends
        if len(ends) != self.rows:
            raise NotPlain
        starts, blank = np.where(rows, ends[rows - 1] + 1, 0), np.zeros(len(rows), bool)
        filler = b' \t\r"' + self.delimiter
        maybe = np.flatnonzero(np.isin(np.frombuffer(self.block, np.uint8)[starts], list(filler + b"\n")))
        spans = zip(starts[maybe].tolist(), ends[rows[maybe]].tolist(), strict=True)
        blank[maybe] = [not self.block[start:end].strip(filler) for start, end in spans]
        return Places(np.searchsorted(newlines, starts), blank)


class BlockParser:
    def __init__(self, layout: Layout, selection: Selection) -> None:
        self._selection, self._delimiter = selection, layout.splitter.delimiter
        self._labels = [column for column in (selection.label, selection.by) if column]
        self._names = [str(place) for place in range(max(layout.splitter.width, layout.least_width))]
        self._spare = self._names[layout.least_width :]
        self._bare = not (self._labels or self._spare) and all(c.grammar.takes_points for c in selection.summed)
        # Most odd lines fail as numbers. These signs, which are quick to look for, betray the others.
        self._signs = [b"#", b"//", b"otal", b"OTAL", "\ufeff".encode()]
        starts = [b"#(?!N/A)", rb"//\s", ANYWHERE.encode(), "\ufeff".encode()]
        if not selection.summed:
            self._signs += [b"---", b"===", b"```", b"\x1a"]
            starts += [rb"[-=+|:]{2}", b"```", b"\x1a"]
        header = dict(zip(layout.columns, layout.header or (), strict=False))
        if header and not any(is_word(header[column]) for column in selection.summed):
            name = next((cell for cell in layout.heading if cell), "").split("\n")[0].split('"')[0].encode()
            self._signs.append(name)
            starts.append(re.escape(name) + rb"(?=[^\w]|$)")
        lead = re.escape(self._delimiter.encode())
        self._odd_line = re.compile(rb'\n[ \t",;' + lead + rb"]*+(?:" + b"|".join(starts) + b")")

    def parse(self, block: bytes) -> Parsed:
        """Raises `NotPlain` for a block that needs the scanner."""
        if not self._delimiter.isascii() or len(block) > LINE.most:
            raise NotPlain
        if b"\n" not in block:
            block = block.replace(b"\r", b"\n")
        if any(_holds(block, sign) for sign in self._signs) and self._odd_line.search(b"\n" + block):
            raise NotPlain
        if self._delimiter == SPACES:
            block = _single_spaced(block)
        if self._delimiter == COUNTED:
            block = _cut_after_counts(block)
        parsed = self._in_place(block) or self._as_csv(block)
        if any((values == 0).any() for values in parsed.numbers.values()) and _may_underflow(block):
            raise NotPlain
        return parsed

    def _in_place(self, block: bytes) -> Parsed | None:
        """Bare numbers are converted where they lie, which saves the third of the time that goes on copying cells."""
        if not self._bare:
            return None
        delimiter, summed = self._delimiter.encode(), self._selection.summed
        found = floats_in_place(block, delimiter, len(self._names), [column.index for column in summed])
        if found is None:
            self._bare = False  # One block with gaps or padding foretells more, and each would be read twice.
            return None
        return Parsed(block, delimiter, dict(zip(summed, found, strict=True)), {}, len(found[0]), len(found[0]), None)

    def _as_csv(self, block: bytes) -> Parsed:
        if b"\0" in block:
            raise NotPlain
        if not block.isascii():
            self._check_text(block)
        ends, lines = self._row_ends(block) if b'"' in block and self._delimiter != COUNTED else (None, 0)
        table = self._table(block, quoted=ends is not None)
        if ends is not None and len(ends) != table.num_rows:
            raise NotPlain
        cells = {name: table.column(name).chunk(0) for name in table.column_names}
        if any(np.diff(array_of(cells[name], np.int32, extra=1)).any() for name in self._spare):
            raise NotPlain
        selection = self._selection
        numbers = {column: converted(cells[str(column.index)], column, selection) for column in selection.summed}
        labels = {column: cells[str(column.index)] for column in self._labels}
        return Parsed(block, self._delimiter.encode(), numbers, labels, table.num_rows, lines or table.num_rows, ends)

    def _check_text(self, block: bytes) -> None:
        try:
            text = block.decode()
        except UnicodeDecodeError:
            raise NotPlain from None
        if not unicodedata.is_normalized("NFC", text):
            raise NotPlain
        if self._delimiter == SPACES and re.search(r"[^\S \t\r\n]", text):
            raise NotPlain

    def _row_ends(self, block: bytes) -> tuple[Any, int]:
        """The line ends outside quotes, and the number of lines, if every quote is where CSV puts one.

        pyarrow takes any other quote without complaint, and drops the rows after one that is not closed.
        """
        data = np.frombuffer(block, np.uint8)
        quotes, newlines = np.flatnonzero(data == _QUOTE), np.flatnonzero(data == _NEWLINE)
        edges = np.zeros(256, bool)
        edges[[_NEWLINE, _RETURN, _QUOTE, ord(self._delimiter)]] = True
        if len(quotes) % 2 or data[-1] != _NEWLINE:
            raise NotPlain
        if not (edges[data[quotes[::2] - 1]].all() and edges[data[quotes[1::2] + 1]].all()):
            raise NotPlain
        ends = newlines[np.searchsorted(quotes, newlines) % 2 == 0]
        if len(ends) < len(newlines) and (self._delimiter in ("\t", NONE, SPACES) or (self._labels and b"\r" in block)):
            raise NotPlain
        if b"\r" in block and (data[np.flatnonzero(data == _RETURN) + 1] != _NEWLINE).any():
            raise NotPlain
        return ends, len(newlines)

    def _table(self, block: bytes, quoted: bool) -> Any:
        """Numbers as floats if they are written as programs write them, and otherwise as strings."""
        summed = self._selection.summed
        comma = any(column.grammar.decimal == "," for column in summed)
        plain = [
            column for column in summed if (column.grammar.decimal == "," if comma else column.grammar.takes_points)
        ]
        names = [*(str(column.index) for column in (*summed, *self._labels)), *self._spare]
        reading = csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=self._names)
        parsing = csv.ParseOptions(
            delimiter=self._delimiter, quote_char=quoted and '"', newlines_in_values=quoted, ignore_empty_lines=False
        )
        for floats in dict.fromkeys([tuple(column for column in plain if column not in self._labels), ()]):
            types = dict.fromkeys(names, pa.string()) | {str(column.index): pa.float64() for column in floats}
            converting = csv.ConvertOptions(
                include_columns=list(types),
                column_types=types,
                null_values=list(MISSING_NUMBERS),
                decimal_point="," if comma else ".",
                check_utf8=False,
            )
            with suppress(pa.ArrowInvalid):
                table = csv.read_csv(pa.BufferReader(block), reading, parsing, converting, pa.system_memory_pool())
                if table.column(0).num_chunks == 1:
                    return table
        raise NotPlain


def _holds(block: bytes, sign: bytes) -> bool:
    """`sign in block`, which alone would take a third as long as parsing, and hold up the other threads."""
    if not all(byte in block for byte in sign):
        return False
    if len(sign) < 2:
        return True
    data, last = np.frombuffer(block, np.uint8), len(sign) - 1
    starts = np.flatnonzero((data[:-last] == sign[0]) & (data[last:] == sign[last]))
    for offset in range(1, last):
        starts = starts[data[starts + offset] == sign[offset]]
    return bool(len(starts))


def _may_underflow(block: bytes) -> bool:
    """Whether some exponent is e-100 or below. pyarrow reads 1e-400 as 0."""
    if b"-" not in block:
        return False
    data = np.frombuffer(block, np.uint8)
    signs = np.flatnonzero((data[1:-3] == ord("-")) & (data[:-4] | 0x20 == ord("e"))) + 1
    return bool(np.all([data[signs + offset] - ord("0") < 10 for offset in (1, 2, 3)], axis=0).any())


def _cut_after_counts(block: bytes) -> bytes:
    """With a delimiter in place of the first space that follows something on each line."""
    data = np.frombuffer(block, np.uint8).copy()
    ends = np.flatnonzero(data == _NEWLINE)
    spaces = np.append(np.flatnonzero((data[1:] == _SPACE) & (data[:-1] > _SPACE)) + 1, len(data))
    cuts = spaces[np.searchsorted(spaces, np.append(0, ends[:-1]))]
    if (cuts > ends).any():
        raise NotPlain
    data[cuts] = ord(COUNTED)
    return bytes(data)


def _single_spaced(block: bytes) -> bytes:
    """With one space between cells, and none around a line."""
    data = np.frombuffer(block.replace(b"\t", b" "), np.uint8)
    spaces = data == _SPACE
    data = data[~(spaces & np.append(data[1:] <= _SPACE, True))]
    data = data[~((data == _SPACE) & np.append(True, data[:-1] < _SPACE))]
    tidy: bytes = data.tobytes()
    if tidy != block and b'"' in block:
        raise NotPlain
    return tidy
