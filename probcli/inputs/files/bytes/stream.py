"""A file or pipe as blocks of UTF-8, with its start held for working out the layout."""

import codecs
import re
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import chain
from lzma import LZMAError
from os import PathLike, fspath
from pathlib import Path
from typing import IO, NamedTuple

from probcli.core.errors import InputError, Limit, shorten
from probcli.inputs.files.bytes.packing import unpacked
from probcli.inputs.progress import PROGRESS

# Input up to this size is read exactly.
SMALL_BYTES = 2 << 20
# Threads lose less time to each other on long blocks. A block must stay shorter than `LINE`.
BLOCK_BYTES = 3 << 19
_HEAD_BYTES = 2 << 20

LINE = Limit(2_000_000, "characters in a line or quoted cell of a file")

_BYTES_PER_CELL = 8
_KINDS = {"a workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0", "Parquet": rb"PAR1[\x00-\x08\x15\x18\x19]"}
_LINE_END = rb"\r{0,2}\n|\r"
_FEWEST_LINES = 12
_NOT_TEXT = "If the file is text, give its --encoding, such as cp1252 or utf-16. If not, save it as CSV or Parquet."


def cells_are_few(cells: int) -> bool:
    """Whether so many typed values are read exactly."""
    return cells * _BYTES_PER_CELL <= SMALL_BYTES


class Span(NamedTuple):
    """The lines of --lines, counted from 1."""

    first: int = 1
    last: int = sys.maxsize

    @classmethod
    def typed(cls, text: str) -> "Span":
        """That of a range such as 5..120."""
        ends = re.fullmatch(r"\s*([0-9]{0,18})\s*\.\.\s*([0-9]{0,18})\s*", text)
        if ends and 1 <= (first := int(ends[1] or 1)) <= (last := int(ends[2] or sys.maxsize)):
            return cls(first, last)
        raise InputError(f"--lines takes a range of lines from 1, such as 5..120, 5.. or ..120, not '{shorten(text)}'.")

    def of(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """These lines of a text."""
        line = 1
        for block in blocks(chunks, rb"\n|\r(?=[^\r\n])"):
            lines = block.replace(b"\r\r\n", b"\n").splitlines(keepends=True)
            yield b"".join(lines[max(self.first - line, 0) : self.last + 1 - line])
            line += len(lines)
            if line > self.last:
                return


class Utf8Text(NamedTuple):
    """UTF-8 from the line `first_line` on: its `head`, which is all of it if it `is_complete`, and the `rest`."""

    name: str
    head: bytes
    rest: Iterator[bytes]
    first_line: int
    is_complete: bool
    is_small: bool

    @classmethod
    def of(cls, name: str, chunks: Iterator[bytes], span: Span, size: int | None) -> "Utf8Text":
        """`size` is that of the file that the chunks come from, if it has all been read."""
        chunks, head, is_complete = chunks if span == Span() else span.of(chunks), b"", False
        while not is_complete and (size is not None or len(head) <= _HEAD_BYTES):
            chunk = next(chunks, None)
            head, is_complete = head + (chunk or b""), chunk is None
        is_small = is_complete and (size or len(head)) <= SMALL_BYTES
        return cls(name, head.removeprefix(codecs.BOM_UTF8), chunks, span.first, is_complete, is_small)

    def first_lines(self, most: int, most_bytes: int) -> list[str]:
        """So many lines, or fewer if they are long."""
        ends = [0]
        for end in re.finditer(_LINE_END, self.head):
            ends.append(end.end())
            if len(ends) > most or (len(ends) > _FEWEST_LINES and ends[-1] > most_bytes):
                break
        else:
            if self.is_complete or len(ends) == 1:
                ends.append(len(self.head if self.is_complete else self.head.decode(errors="ignore").encode()))
        return decode(self.head[: ends[-1]], self.name, self.first_line).split("\n")[: len(ends) - 1]

    def pieces(self) -> Iterator[str]:
        """All of it, cut only after white space."""
        line = self.first_line
        for block in blocks(chain([self.head], self.rest), rb"[ \t\n]|\r(?=[^\r\n])"):
            yield decode(block, self.name, line)
            line += block.count(b"\n")


class Stream:
    """An open file, unpacked. `head` is its first bytes, and `kind` is "text", "a workbook" or "Parquet"."""

    def __init__(self, file: str | PathLike[str], advice: str, encoding: str | None, lines: object) -> None:
        """`advice` says how to give data, for when there is none. `encoding` and `lines` are those options."""
        path = fspath(file)
        self.name = "standard input" if path == "-" else shorten(path, 200)
        self._chosen_encoding, self._advice, self._files = encoding, advice, ExitStack()
        self.span = Span() if lines is None else Span.typed(str(lines))
        with self._reading():
            self._file = self._standard_input() if path == "-" else self._files.enter_context(Path(path).open("rb"))  # noqa: SIM115
            self.head = self._file.read(_HEAD_BYTES + 1)
            self._is_plain_file = path != "-" and self._file.seekable()
            if inner := unpacked(self.head, self._file):
                self._file, self.head, self._is_plain_file = inner, inner.read(_HEAD_BYTES + 1), False
        self._is_complete = len(self.head) <= _HEAD_BYTES
        self.kind = next((kind for kind, start in _KINDS.items() if re.match(start, self.head)), "text")
        if not self.head:
            raise InputError(f"There is no data in {self.name}. {advice}")

    def __del__(self) -> None:
        self._files.close()

    def _standard_input(self) -> IO[bytes]:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError(f"There is no data. {self._advice}")
        with suppress(ImportError, AttributeError, OSError):  # A wider pipe wakes both ends less often; Linux has it.
            import fcntl

            fcntl.fcntl(sys.stdin.fileno(), fcntl.F_SETPIPE_SZ, 1 << 20)
        return sys.stdin.buffer

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error, LZMAError) as error:
            raise InputError(f"Cannot read {self.name}: {getattr(error, 'strerror', '') or error}.") from None

    def raw(self) -> Iterator[bytes]:
        """All the bytes, in blocks."""
        yield self.head
        size = len(self.head)
        with self._files, self._reading():
            while not self._is_complete and (chunk := self._file.read(BLOCK_BYTES)):
                size += len(chunk)
                PROGRESS.task = f"Reading: {size / 1e6:,.0f} MB"
                yield chunk
        PROGRESS.rest()

    def seekable(self) -> IO[bytes]:
        """The file, or a copy of a pipe on disk, for a format whose index is at its end. It lasts as long as this."""
        if self._is_plain_file:
            return self._file
        from tempfile import TemporaryFile

        with self._reading():
            copy = TemporaryFile()  # noqa: SIM115
            copy.writelines(self.raw())
        return self._files.enter_context(copy)

    @cached_property
    def encoding(self) -> str:
        """The codec of --encoding, or else the one that chardet judges the text to be in."""
        name = self._chosen_encoding or _detect(self.head)
        try:
            b"a".decode(name, "ignore")
        except (LookupError, ValueError):
            raise InputError(f"--encoding: There is no encoding '{shorten(name)}'. Try utf-8 or cp1252.") from None
        return "utf-8" if codecs.lookup(name).name in ("ascii", "utf-8", "utf-8-sig") else name

    def text(self, remark: Callable[[str], None]) -> Utf8Text:
        """The chosen lines in UTF-8. An encoding that was detected and is not UTF-8 gets a `remark`."""
        if self.kind != "text":
            raise InputError(f"{self.name} is {self.kind}, not running text.")
        if not self._chosen_encoding and self.encoding != "utf-8":
            remark(f"Read as {self.encoding} text. If the letters look wrong, give --encoding.")
        return Utf8Text.of(self.name, self._utf8(), self.span, len(self.head) if self._is_complete else None)

    def _utf8(self) -> Iterator[bytes]:
        """Bytes that are UTF-8 already go unchecked, until `decode`."""
        chunks = self.raw()
        try:
            yield from chunks if self.encoding == "utf-8" else map(str.encode, codecs.iterdecode(chunks, self.encoding))
        except UnicodeError:
            raise InputError(f"{self.name} is not {self.encoding} text throughout. {_NOT_TEXT}") from None


def _detect(head: bytes) -> str:
    import chardet

    found = chardet.detect(head, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(head), compat_names=False)
    # No answer means "binary", which chardet also says of a header that starts with BMI, as a bitmap does.
    return found["encoding"] or "utf-8"


def decode(block: bytes, name: str, line: int) -> str:
    """The text of a block that starts on `line`, with \\n for every line end and one encoding of each accent."""
    try:
        text = block.decode()
    except UnicodeDecodeError as error:
        line += block.count(b"\n", 0, error.start)
        raise InputError(f"{name}, line {line}: This is not UTF-8. {_NOT_TEXT}") from None
    if "\0" in text:
        line += text.count("\n", 0, text.index("\0"))
        raise InputError(f"{name}, line {line}: This holds a NUL byte, which text does not. {_NOT_TEXT}")
    return unicodedata.normalize("NFC", text).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def blocks(chunks: Iterator[bytes], ending: bytes) -> Iterator[bytes]:
    """The same bytes, cut only after a match of the pattern `ending`."""
    last, rest = re.compile(rb"(?s:.*)(?:" + ending + b")"), b""
    for chunk in chunks:
        rest += chunk
        if found := last.match(rest):
            yield rest[: found.end()]
            rest = rest[found.end() :]
        LINE.check(len(rest) // 4)
    yield rest
