"""A file or pipe as blocks of UTF-8, with its start held for working out the layout."""

import codecs
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike, fspath
from pathlib import Path
from typing import IO, cast

from probcli.core.errors import InputError, Limit, shorten
from probcli.inputs.progress import PROGRESS

# Input up to this size is read exactly.
SMALL_BYTES = 2 << 20
# Threads lose less time to each other on long blocks. A block must stay shorter than `LINE`.
BLOCK_BYTES = 3 << 19
_HEAD_BYTES = 2 << 20

LINE = Limit(2_000_000, "characters in a line or quoted cell of a file")

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030", "cp932")
_GZIP, _WORKBOOKS = b"\x1f\x8b", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Stream:
    """`head` is the first raw bytes, and all of them if `complete`."""

    def __init__(self, file: str | PathLike[str] | None, hint: str, encoding: str | None) -> None:
        path = "-" if file is None else fspath(file)
        self.name = "standard input" if path == "-" else shorten(path, 200)
        self._encoding, self._files = encoding, ExitStack()
        self._advice = "Name a FILE, or pipe one in" + (f", or give {hint}." if hint else ".")
        with self._reading():
            self._file = self._standard_input() if path == "-" else self._files.enter_context(Path(path).open("rb"))  # noqa: SIM115
            self.head = self._file.read(_HEAD_BYTES + 1)
            if self.head.startswith(_GZIP):
                import gzip

                self._file = cast("IO[bytes]", gzip.GzipFile(fileobj=_Rejoined(self.head, self._file)))  # type: ignore[call-overload]
                self.head = self._file.read(_HEAD_BYTES + 1)
        self.complete = len(self.head) <= _HEAD_BYTES
        if self.complete:
            self._files.close()
        if not self.head:
            raise InputError(f"There is no data in {self.name}. {self._advice}")

    def __del__(self) -> None:
        self._files.close()

    @property
    def is_workbook(self) -> bool:
        return self.head.startswith(_WORKBOOKS)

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
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {self.name}: {getattr(error, 'strerror', None) or error}.") from None

    def raw(self) -> Iterator[bytes]:
        yield self.head
        if not self.complete:
            size = len(self.head)
            with self._files, self._reading():
                while chunk := self._file.read(BLOCK_BYTES):
                    size += len(chunk)
                    PROGRESS.task = f"Reading: {size / 1e6:,.0f} MB"
                    yield chunk
            PROGRESS.rest()

    def utf8(self) -> Iterator[bytes]:
        """The bytes in UTF-8. Those that were UTF-8 already go unchecked, until `decode`."""
        encoding = self._encoding or _detect(self.head)
        try:
            b"a".decode(encoding, "ignore")
        except (LookupError, ValueError):
            raise InputError(f"--encoding: There is no encoding '{shorten(encoding)}'. Try utf-8 or cp1252.") from None
        if codecs.lookup(encoding).name in ("ascii", "utf-8"):
            yield from self.raw()
            return
        try:
            yield from map(str.encode, codecs.iterdecode(self.raw(), encoding))
        except UnicodeError:
            raise InputError(f"{self.name} is not {encoding} text throughout. Give its --encoding.") from None

    def text(self) -> Iterator[str]:
        if self.is_workbook:
            raise InputError(f"{self.name} is a workbook, not running text.")
        line = 1
        for block in blocks(self.utf8(), rb"\s"):
            yield decode(block, self.name, line)
            line += block.count(b"\n")


class _Rejoined:
    """A pipe, with the bytes already taken from it put back."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = memoryview(head), rest

    def read(self, size: int) -> bytes:
        taken, self._head = bytes(self._head[:size]), self._head[size:]
        return taken or self._rest.read(size)


def _detect(head: bytes) -> str:
    import chardet

    found = chardet.detect(head, max_bytes=len(head), include_encodings=_ENCODINGS, compat_names=False)
    # No answer means "binary", which chardet also says of a header that starts with BMI, as a bitmap does.
    return found["encoding"] or "utf-8"


def decode(block: bytes, name: str, line: int) -> str:
    """The text of a block that starts on `line`, with \\n for every line end and one encoding of each accent."""
    try:
        text = block.decode()
    except UnicodeDecodeError as error:
        line += block.count(b"\n", 0, error.start)
        raise InputError(f"{name}, line {line}: This is not UTF-8. If the file is text, give its --encoding.") from None
    if "\0" in text:
        line += text.count("\n", 0, text.index("\0"))
        raise InputError(
            f"{name}, line {line}: This holds a NUL byte. If the file is text, remove it or give --encoding."
        )
    return unicodedata.normalize("NFC", text).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def blocks(chunks: Iterator[bytes], ending: bytes) -> Iterator[bytes]:
    """The same bytes, cut only after a match of the pattern `ending`."""
    last, rest = re.compile(rb"(?s:.*)(?:" + ending + b")"), b""
    for chunk in chunks:
        rest += chunk
        found = last.match(rest)
        if found:
            yield rest[: found.end()]
            rest = rest[found.end() :]
        LINE.check(len(rest) // 4)
    yield rest
