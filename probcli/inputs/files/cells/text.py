"""A file or pipe as a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import ceil
from os import PathLike

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.bytes import stream
from probcli.inputs.files.bytes.stream import LINE, Stream, decode
from probcli.inputs.files.cells.scanner import Scanner
from probcli.inputs.files.layout.delimiters import named_delimiter
from probcli.inputs.files.layout.lists import find_list
from probcli.inputs.files.layout.plan import Settings, find_layout
from probcli.inputs.files.layout.records import COUNTED, NONE
from probcli.inputs.files.table import Batch, Column, Notes, Table

# The layout comes from so many lines, or fewer if they are long.
_JUDGED_LINES, _JUDGED_BYTES, _FEWEST_LINES = 1_000, 100_000, 12
# The last block is at least this long, so that totals and footnotes are seen together.
_TAIL_BYTES = 8_192
# Memory goes by the rows in a block, so short lines get smaller blocks.
_BLOCK_ROWS = 65_000
_DECIMALS = {".": ".", ",": ",", "point": ".", "dot": ".", "comma": ","}


def open_table(
    file: str | PathLike[str] | None,
    names: Iterable[object],
    hint: str,
    *,
    delimiter: str | None,
    decimal: str | None,
    encoding: str | None,
    header: bool | None,
    sheet: str | int | None,
) -> "FileTable":
    if decimal is not None and decimal not in _DECIMALS:
        raise InputError(f"--decimal takes . or , and not '{shorten(decimal)}'.")
    settings = Settings(
        None if delimiter is None else named_delimiter(delimiter), _DECIMALS.get(decimal or ""), header, _flat(names)
    )
    source = Stream(file, hint, encoding)
    if not source.is_workbook:
        if sheet is not None:
            raise InputError(f"--sheet is for workbooks, and {source.name} is text.")
        return FileTable(source.name, source.utf8(), len(source.head) if source.complete else None, settings, Notes())
    if delimiter is not None or encoding is not None:
        raise InputError(f"--delimiter and --encoding are for text, and {source.name} is a workbook.")
    from probcli.inputs.files.cells.workbook import sheet_as_csv

    notes = Notes()
    text = sheet_as_csv(b"".join(source.raw()), source.name, sheet, settings, notes)
    return FileTable(source.name, iter([text]), len(text), settings._replace(delimiter=","), notes)


def _flat(names: Iterable[object]) -> tuple[str, ...]:
    found: list[str] = []
    for name in names:
        if isinstance(name, Iterable) and not isinstance(name, str):
            found += _flat(name)
        elif name is not None:
            found += [str(name), *map(str.strip, str(name).split(","))]
    return tuple(found)


class FileTable(Table):
    """`chunks` are UTF-8. The first shows the layout. `size` is the file's, or None if more is to be read."""

    def __init__(self, name: str, chunks: Iterator[bytes], size: int | None, settings: Settings, notes: Notes) -> None:
        self.name, self.notes, complete = name, notes, size is not None
        self.small = size is not None and size <= stream.SMALL_BYTES
        head = (b"".join(chunks) if complete else next(chunks)).removeprefix("\ufeff".encode())
        lines = self._first_lines(head, complete)
        whole = complete and len(lines) < _FEWEST_LINES
        if (whole or len(lines) == 1) and (listed := find_list(lines, settings)):
            self.unit, self.notes = "value", Notes("value")
            if sum(bool(line.strip()) for line in lines) > 1:
                self.notes.remark("Read one line as a list of values, and left out the text around it.")
            first = listed.text.encode() if whole else head[len(lines[0].removesuffix(listed.text).encode()) :]
            chunks = listed.one_to_a_line(chain([first], chunks))
            head = b"".join(chunks) if whole else next(chunks)
            settings = settings._replace(delimiter=NONE, header=False)
            lines = self._first_lines(head, True)
        for number, line in enumerate(lines, 1):
            if len(line) > LINE.most:
                raise self.error(number, str(LINE.error()))
        layout = find_layout(lines, settings, name, self.notes)
        if layout is None:
            raise self.no_data()
        self.layout, self.columns, self.header = layout, layout.columns, layout.header
        self.counts = self.columns[0].name if layout.splitter.delimiter == COUNTED else None
        self._chunks: Iterator[bytes] | None = chain([head], chunks)

    def _first_lines(self, head: bytes, complete: bool) -> list[str]:
        ends = [0]
        for end in re.finditer(rb"\r{0,2}\n|\r", head):
            ends.append(end.end())
            if len(ends) > _JUDGED_LINES or (len(ends) > _FEWEST_LINES and ends[-1] > _JUDGED_BYTES):
                break
        else:
            if complete or len(ends) == 1:
                ends.append(len(head if complete else head.decode(errors="ignore").encode()))
        return decode(head[: ends[-1]], self.name, 1).split("\n")[: len(ends) - 1]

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

    def scanner(self, summed: Sequence[Column] | None) -> Scanner:
        return Scanner(self, self.layout, summed)

    def batches(self, summed: Sequence[Column] | None) -> Iterator[Batch]:
        scanner = self.scanner(summed)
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
    if before <= 0:
        return 0
    if cut := data.rfind(b"\n", 0, before) + 1:
        return cut
    cut = data.rfind(b"\r", 0, before) + 1
    return 0 if data[cut : cut + 1] in (b"\r", b"\n") else cut
