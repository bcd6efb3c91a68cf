"""The fast path: a block of plain rows through pyarrow.

It never refuses and never guesses. Whatever the scanner might read in another way makes it give the block up.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from probcli.inputs.files.bytes.stream import LINE
from probcli.inputs.files.cells.totals import ANYWHERE
from probcli.inputs.files.engines.arrays import Floats, NotPlain, floats_in_place, lengths_of
from probcli.inputs.files.engines.selection import Selection
from probcli.inputs.files.grammar import MISSING_LABELS, is_word
from probcli.inputs.files.layout.plan import Layout
from probcli.inputs.files.layout.records import COUNTED, NONE, SPACES
from probcli.inputs.files.table import Column

_NEWLINE, _RETURN, _QUOTE, _SPACE = b'\n\r" '


class Parsed(NamedTuple):
    """`cells` are Arrow strings, or `Floats` already. `ends` are the line ends that end rows, if some do not."""

    block: bytes
    delimiter: bytes
    cells: Mapping[Column, Any]
    rows: int
    lines: int
    ends: Any | None

    def locate(self, rows: Any) -> tuple[list[int], list[int]]:
        """The lines, counted from 0, of the rows at these places: those that are blank, and the others."""
        if not len(rows):
            return [], []
        newlines = np.flatnonzero(np.frombuffer(self.block, np.uint8) == _NEWLINE)
        ends = newlines if self.ends is None else self.ends
        if len(ends) != self.rows:
            raise NotPlain
        starts, blank = np.where(rows, ends[rows - 1] + 1, 0), np.zeros(len(rows), bool)
        filler = b' \t\r"' + self.delimiter
        maybe = np.flatnonzero(np.isin(np.frombuffer(self.block, np.uint8)[starts], list(filler + b"\n")))
        spans = zip(starts[maybe].tolist(), ends[rows[maybe]].tolist(), strict=True)
        blank[maybe] = [not self.block[start:end].strip(filler) for start, end in spans]
        lines = np.searchsorted(newlines, starts)
        return lines[blank].tolist(), lines[~blank].tolist()

    def check_zeros(self, columns: Iterable[Floats]) -> None:
        """Give the block up if a 0 may stand for a tiny number, as pyarrow reads 1e-400 as 0."""
        if any((column.values == 0).any() for column in columns) and _has_tiny_exponent(self.block):
            raise NotPlain


class OddLines:
    """Finds lines that may not be data: comments, rules, totals and a repeated header."""

    def __init__(self, layout: Layout, numbers: list[Column]) -> None:
        # Most odd lines fail as numbers. These signs, which are quick to look for, betray the others.
        self._signs = [b"#", b"//", b"otal", b"OTAL", "\ufeff".encode(), b"---", b"___"]
        starts = [b"#(?!N/A)", rb"//\s", ANYWHERE.encode(), "\ufeff".encode(), rb"[-=+|:_][-=+|:_ \t]{2,}+\r?\n"]
        if not numbers:
            self._signs += [b"===", b"```", b"\x1a"]
            starts += [b"```", b"\x1a"]
        header = dict(zip(layout.columns, layout.header or (), strict=False))
        if header and not any(is_word(header[column]) for column in numbers):
            name = layout.first_name.encode()
            self._signs.append(name)
            starts.append(re.escape(name) + rb"(?=[^\w]|$)")
        lead = re.escape(layout.splitter.delimiter.encode())
        self._odd_line = re.compile(rb'\n[ \t",;' + lead + rb"]*+(?:" + b"|".join(starts) + b")")

    def are_in(self, block: bytes) -> bool:
        """Whether a block has such a line."""
        return any(_holds(block, sign) for sign in self._signs) and bool(self._odd_line.search(b"\n" + block))


class BlockParser:
    """Cuts blocks of whole lines into the columns that a selection needs. Any thread may use it."""

    def __init__(self, layout: Layout, selection: Selection) -> None:
        self._delimiter, self._needed = layout.splitter.delimiter, selection.needed
        self._has_labels = bool(selection.as_text)
        self._names = list(map(str, range(layout.most_width)))
        self._spare = self._names[layout.least_width :]
        self._is_bare = not (self._has_labels or self._spare) and all(c.grammar.takes_points for c in self._needed)
        self._odd_lines = OddLines(layout, selection.summed)
        self._gaps = list(MISSING_LABELS.intersection(*(column.missing for column in self._needed)))

    def parse(self, block: bytes) -> Parsed:
        """Raises `NotPlain` for a block that needs the scanner."""
        if b"\n" not in block:
            block = block.replace(b"\r", b"\n")
        if not self._delimiter.isascii() or len(block) > LINE.most or self._odd_lines.are_in(block):
            raise NotPlain
        if self._delimiter == SPACES:
            block = _single_spaced(block)
        if self._delimiter == COUNTED:
            block = _cut_after_counts(block)
        return self._in_place(block) or self._as_csv(block)

    def _in_place(self, block: bytes) -> Parsed | None:
        """Bare numbers are converted where they lie, which saves the third of the time that goes on copying cells."""
        if not self._is_bare:
            return None
        delimiter = self._delimiter.encode()
        found = floats_in_place(block, delimiter, len(self._names), [column.index for column in self._needed])
        if found is None:
            self._is_bare = False  # One block with gaps or padding foretells more, and each would be read twice.
            return None
        rows = len(found[0].values)
        return Parsed(block, delimiter, dict(zip(self._needed, found, strict=True)), rows, rows, None)

    def _as_csv(self, block: bytes) -> Parsed:
        """The general way: pyarrow cuts the block into strings."""
        if not self._is_clean_text(block):
            raise NotPlain
        is_quoted = b'"' in block and self._delimiter != COUNTED
        ends, lines = self._row_ends(block) if is_quoted else (None, 0)
        table = self._strings(block, is_quoted)
        if ends is not None and len(ends) != table.num_rows:
            raise NotPlain
        if any(lengths_of(table.column(name).chunk(0)).any() for name in self._spare):
            raise NotPlain
        cells = {column: table.column(str(column.index)).chunk(0) for column in self._needed}
        return Parsed(block, self._delimiter.encode(), cells, table.num_rows, lines or table.num_rows, ends)

    def _is_clean_text(self, block: bytes) -> bool:
        """Whether the scanner would neither refuse nor change any of its characters."""
        if block.isascii():
            return b"\0" not in block
        text = block.decode(errors="replace")
        has_odd_blanks = self._delimiter == SPACES and re.search(r"[^\S \t\r\n]", text)
        return not ("\0" in text or "\ufffd" in text or has_odd_blanks) and unicodedata.is_normalized("NFC", text)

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
        if not edges[data[np.append(quotes[::2] - 1, quotes[1::2] + 1)]].all():
            raise NotPlain
        ends = newlines[np.searchsorted(quotes, newlines) % 2 == 0]
        is_unsure = self._delimiter in ("\t", NONE, SPACES) or (self._has_labels and b"\r" in block)
        if is_unsure and len(ends) < len(newlines):
            raise NotPlain
        if b"\r" in block and (data[np.flatnonzero(data == _RETURN) + 1] != _NEWLINE).any():
            raise NotPlain
        return ends, len(newlines)

    def _strings(self, block: bytes, is_quoted: bool) -> Any:
        """An Arrow table of one chunk, in which the usual gaps are nulls."""
        names = [*(str(column.index) for column in self._needed), *self._spare]
        reading = csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=self._names)
        parsing = csv.ParseOptions(
            delimiter=self._delimiter,
            quote_char=is_quoted and '"',
            newlines_in_values=is_quoted,
            ignore_empty_lines=False,
        )
        converting = csv.ConvertOptions(
            include_columns=names,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""] if self._spare else self._gaps,
            strings_can_be_null=True,
            check_utf8=False,
        )
        try:
            table = csv.read_csv(pa.BufferReader(block), reading, parsing, converting, pa.system_memory_pool())
        except pa.ArrowInvalid:
            raise NotPlain from None
        if table.column(0).num_chunks != 1:
            raise NotPlain
        return table


def _holds(block: bytes, sign: bytes) -> bool:
    """`sign in block`, which alone would take a third as long as parsing, and hold up the other threads."""
    if not all(byte in block for byte in sign):
        return False
    data, last = np.frombuffer(block, np.uint8), len(sign) - 1
    starts = np.flatnonzero((data[: len(data) - last] == sign[0]) & (data[last:] == sign[last]))
    for offset in range(1, last):
        starts = starts[data[starts + offset] == sign[offset]]
    return bool(len(starts))


def _has_tiny_exponent(block: bytes) -> bool:
    return any(_holds(block, sign) and re.search(sign + rb"\d{3}", block) for sign in (b"e-", b"E-"))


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
