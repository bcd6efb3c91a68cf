"""Time limits, on the processor's clock.

A limit has to hold inside a library's loops too, in any thread and on any system, which rules out signals. So a
watching thread interrupts the one that computes, as Ctrl-C would.
"""

import _thread
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import TypeVar

Item = TypeVar("Item")

# How often the clock is looked at, and how soon an interruption that went unheeded is repeated.
_WATCH_SECONDS, _AGAIN_SECONDS = 0.05, 0.5
# A loop runs for so long before its pace is judged, and its pace is taken at most so many times.
_TRIAL_SECONDS, _TICKS = 0.3, 200


class _Interruption(BaseException):
    """Not an `Exception`, so that no library's handler swallows it."""


class _Watch:
    """One limit, and the thread that holds the current thread to it."""

    def __init__(self, seconds: float) -> None:
        self.deadline = time.process_time() + seconds
        self.interruption: type[_Interruption] = type("Interruption", (_Interruption,), {})
        self.watched = _thread.get_ident()
        # A plain flag: an interruption that landed inside an `Event` would leave it locked.
        self.has_ended = False
        self.lock = _thread.allocate_lock()

    def run(self) -> None:
        while not self.has_ended:
            time.sleep(_WATCH_SECONDS)
            if time.process_time() > self.deadline:
                self._interrupt()
                time.sleep(_AGAIN_SECONDS)

    def _interrupt(self) -> None:
        import ctypes

        with self.lock:
            if not self.has_ended:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(self.watched), ctypes.py_object(self.interruption)
                )

    def end(self) -> None:
        """No interruption comes after this returns: one that is on its way arrives at the call inside."""
        with self.lock:
            self.has_ended = True
        time.process_time()


_watches: ContextVar[tuple[_Watch, ...]] = ContextVar("watches", default=())


@contextmanager
def time_limit(seconds: float, error: Exception) -> Iterator[None]:
    """Raise `error` once the code inside has computed for so many seconds. Limits may be nested."""
    watch = _Watch(seconds)
    token = _watches.set((*_watches.get(), watch))
    try:
        try:
            _thread.start_new_thread(watch.run, ())
            yield
        finally:
            watch.end()
    except watch.interruption:
        watch.end()
        raise error from None
    finally:
        _watches.reset(token)


def seconds_left() -> float:
    """Until the nearest limit; infinite where there is none."""
    deadlines = [watch.deadline for watch in _watches.get() if not watch.has_ended]
    return min(deadlines, default=float("inf")) - time.process_time()


def check_time(ahead: float = 0) -> None:
    """Stop now if a limit is past, or will be in so many seconds."""
    for watch in _watches.get():
        if time.process_time() + ahead > watch.deadline and not watch.has_ended:
            raise watch.interruption


def pacer(steps: int) -> Callable[[], None]:
    """To call before each of at least so many steps. It stops them once their pace shows that time will run out."""
    started = last = time.process_time()
    longest, done = 0.0, count(-1)

    def tick() -> None:
        nonlocal last, longest
        now = time.process_time()
        last, longest = now, max(longest, now - last)
        # The longest step does not set the pace: it may have waited for an import or the garbage collector.
        spent, taken = now - started - longest, next(done)
        if taken > 0 and spent > _TRIAL_SECONDS:
            check_time(ahead=spent / taken * max(steps - taken - 1, 0))

    return tick


def paced(items: Collection[Item]) -> Iterator[Item]:
    """The items of a loop that should stop early if it cannot end in time."""
    stride = len(items) // _TICKS + 1
    tick = pacer(len(items) // stride)
    for index, item in enumerate(items):
        if not index % stride:
            tick()
        yield item
