"""A line on standard error, if that is a terminal, once reading has taken a second."""

import sys
import time
from typing import Self

_PATIENCE, _INTERVAL = 1.0, 0.2


class Progress:
    def __init__(self, name: str) -> None:
        self._name = "".join(filter(str.isprintable, name))[-30:]
        self._wanted = sys.stderr is not None and sys.stderr.isatty()
        self._started = time.monotonic()
        self._due = self._started + _PATIENCE
        self._bytes = self._width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._show("")

    def advance(self, size: int) -> None:
        self._bytes += size
        if self._wanted and (now := time.monotonic()) >= self._due:
            self._due = now + _INTERVAL
            megabytes = self._bytes / 1e6
            self._show(f"Reading {self._name}: {megabytes:,.0f} MB, {megabytes / (now - self._started):,.0f} MB/s")

    def _show(self, text: str) -> None:
        sys.stderr.write(f"\r{text:{self._width}}\r")
        sys.stderr.flush()
        self._width = len(text)
