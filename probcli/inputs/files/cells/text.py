"""Delimited text as a table."""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import ceil

from probcli.inputs.files.bytes import stream
from probcli.inputs.files.bytes.stream import LINE, Span, Utf8Text
from probcli.inputs.files.cells.scanner import Scanner
from probcli.inputs.files.layout.head import Head, Settings
from probcli.inputs.files.layout.lists import Listed, find_list
from probcli.inputs.files.layout.plan import find_layout
from probcli.inputs.files.layout.records import COUNTED, NONE
from probcli.inputs.files.table import Batch, Column, DataTable, Notes

# The layout comes from so many lines, or fewer if they are long.
_JUDGED_LINES, _JUDGED_BYTES = 1_000, 100_000
# A list on one line may have comments around it, but not so many.
_MOST_LINES_OF_A_LIST = 11
# The last block is at least this long, so that totals and footnotes are seen together.
_TAIL_BYTES = 8_192
# Memory goes by the rows in a block, so short lines get smaller blocks.
_BLOCK_ROWS = 65_000


class TextTable(DataTable):
    """Its `layout` is worked out at once, and its rows can then be read one time."""

    def __init__(self, text: Utf8Text, settings: Settings, notes: Notes) -> None:
        self.name, self.notes, self.small = text.name, notes, text.is_small
        head = self._head_of(text)
        is_all = text.is_complete and len(head.lines) <= _MOST_LINES_OF_A_LIST
        if (is_all or len(head.lines) == 1) and (listed := find_list(head, settings)):
            text, settings = self._one_to_a_line(text, head, listed), settings._replace(delimiter=NONE, header=False)
            head = self._head_of(text)
        for number, line in enumerate(head.lines, head.first):
            if len(line) > LINE.most:
                raise self.error(number, str(LINE.error()))
        layout = find_layout(head, settings, notes)
        if layout is None:
            raise self.no_data()
        self.layout, self.columns, self.header = layout, layout.columns, layout.header
        self.counts = self.columns[0].name if layout.splitter.delimiter == COUNTED else None
        self._first_line = text.first_line
        self._chunks: Iterator[bytes] | None = chain([text.head], text.rest)

    def _head_of(self, text: Utf8Text) -> Head:
        return Head(self.name, text.first_lines(_JUDGED_LINES, _JUDGED_BYTES), text.first_line)

    def _one_to_a_line(self, text: Utf8Text, head: Head, listed: Listed) -> Utf8Text:
        """The list's values as a text of their own, in which a line is a value."""
        self.unit = self.notes.unit = "value"
        if sum(bool(line.strip()) for line in head.lines) > 1:
            self.notes.remark("Read one line as a list of values, and left out the text around it.")
        opening = head.lines[0].removesuffix(listed.text).encode()
        first = listed.text.encode() if text.is_complete else text.head[len(opening) :]
        size = len(first) if text.is_complete else None
        return Utf8Text.of(self.name, listed.one_to_a_line(chain([first], text.rest)), Span(), size)

    def blocks(self) -> Iterator[tuple[bytes, bool]]:
        """Whole lines, and whether they are the last. A large file's first and last blocks are short."""
        chunks, self._chunks = self._chunks, None
        if chunks is None:
            raise RuntimeError("A source can be read only once.")
        if self.small:
            yield b"".join(chunks), True
            return
        rest, head = b"", next(chunks)
        rows = max(head.count(end, 0, stream.BLOCK_BYTES) for end in (b"\n", b"\r"))
        size = ceil(stream.BLOCK_BYTES / (rows // _BLOCK_ROWS + 1))
        for chunk in chain([head[: 2 * _TAIL_BYTES], head[2 * _TAIL_BYTES :]], chunks):
            for start in range(0, len(chunk), size):
                piece = chunk[start : start + size]
                if cut := _last_row_end(rest, piece):
                    yield b"".join((rest, memoryview(piece)[:cut])), False
                    rest = b""
                rest += piece[cut:]
                if len(rest) > 4 * LINE.most + stream.BLOCK_BYTES:
                    yield rest.decode(errors="ignore").encode(), True  # The scanner refuses it, by its line.
        yield rest, True

    def scanner(self, needed: Sequence[Column], summed: Sequence[Column] | None) -> Scanner:
        """What makes `batches` of `blocks`."""
        return Scanner(self, self.layout, self._first_line, needed, summed)

    def batches(self, needed: Sequence[Column], summed: Sequence[Column] | None) -> Iterator[Batch]:
        scanner = self.scanner(needed, summed)
        return (scanner.scan(block, final) for block, final in self.blocks())


def _last_row_end(rest: bytes, piece: bytes) -> int:
    """Where to cut `piece`, which follows `rest`: after a line, and if one is near, after a line with no open quote."""
    first = cut = _last_line_end(piece, len(piece) - _TAIL_BYTES)
    quotes = rest.count(b'"') + piece.count(b'"', 0, cut) if b'"' in piece else 0
    while quotes % 2 and cut and first - cut < _TAIL_BYTES:
        end, cut = cut, _last_line_end(piece, cut - 2)
        quotes -= piece.count(b'"', cut, end)
    return first if quotes % 2 or not cut else cut


def _last_line_end(data: bytes, before: int) -> int:
    """The place after the last line end that comes `before` a place, or 0. A \\r\\n is never cut in two."""
    if before <= 0:
        return 0
    if cut := data.rfind(b"\n", 0, before) + 1:
        return cut
    cut = data.rfind(b"\r", 0, before) + 1
    return 0 if data[cut : cut + 1] in (b"\r", b"\n") else cut
