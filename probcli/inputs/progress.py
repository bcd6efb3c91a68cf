"""A line on standard error, if that is a terminal, once a command has run for a second."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_PATIENCE, _INTERVAL = 1.0, 0.2
_WORKING = "Working"


class Progress:
    """Long work sets `task` to say how far it is."""

    def __init__(self) -> None:
        self.task = _WORKING
        self._done = threading.Event()
        self._ticker: threading.Thread | None = None

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Show the line while the code inside runs."""
        if sys.stderr is not None and sys.stderr.isatty():
            self._done.clear()
            self._ticker = threading.Thread(target=self._tick, daemon=True)
            self._ticker.start()
        try:
            yield
        finally:
            self.wipe()

    def wipe(self) -> None:
        """To call before any other output."""
        self._done.set()
        if self._ticker:
            self._ticker.join()

    def rest(self) -> None:
        """Forget the last task."""
        self.task = _WORKING

    def _tick(self) -> None:
        started, width = time.monotonic(), 0
        while not self._done.wait(_INTERVAL if width else _PATIENCE):
            line = f"{self.task}, {time.monotonic() - started:.0f} s".ljust(width)
            width = len(line)
            print(f"\r{line}\r", end="", file=sys.stderr, flush=True)
        if width:
            print(f"\r{' ' * width}\r", end="", file=sys.stderr, flush=True)


PROGRESS = Progress()
