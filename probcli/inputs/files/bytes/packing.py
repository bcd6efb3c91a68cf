"""Compressed input, known by its first bytes, so that a pipe serves as well as a path."""

import io
import re
from importlib import import_module
from typing import IO, Any

# The standard library's module for each, but for zstd, which pyarrow reads.
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "lzma": rb"\xfd7zXZ\x00",
    "zstd": rb"\(\xb5/\xfd",
}


def unpacked(head: bytes, rest: IO[bytes]) -> Any | None:
    """What a compressed file holds, from its start, or None if it is not one. `head` has been read from `rest`."""
    packing = next((name for name, signature in _SIGNATURES.items() if re.match(signature, head)), None)
    if packing is None:
        return None
    whole = _Rejoined(head, rest)
    if packing != "zstd":
        return import_module(packing).open(whole)
    import pyarrow as pa

    return pa.CompressedInputStream(pa.PythonFile(whole, mode="r"), "zstd")


class _Rejoined(io.RawIOBase):
    """A pipe, with the bytes already taken from it put back."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> Any:
        return self._head.read(size) or self._rest.read(size)
