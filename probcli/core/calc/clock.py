"""calc's time limit, on the processor's clock."""

import time
from collections.abc import Callable, Collection, Iterator
from itertools import count
from typing import TypeVar

from probcli.core.errors import Limit

SECONDS = Limit(5, "seconds of computing for one calc problem", "Try fewer variables, or smaller ones.")
_TRIAL_SECONDS, _TICKS = 0.3, 200

Item = TypeVar("Item")


class Clock:
    def __init__(self) -> None:
        self.started = time.process_time()

    def check(self, ahead: float = 0) -> None:
        if time.process_time() + ahead - self.started > SECONDS.most:
            raise SECONDS.error()

    def pacer(self, steps: int) -> Callable[[], None]:
        """To call before each of at least so many steps. It refuses once their pace shows that time will run out."""
        started = last = time.process_time()
        longest, done = 0.0, count(-1)

        def tick() -> None:
            nonlocal last, longest
            now = time.process_time()
            last, longest = now, max(longest, now - last)
            # The longest step does not set the pace: it may have waited for an import or the garbage collector.
            spent, taken = now - started - longest, next(done)
            self.check(spent / taken * max(steps - taken - 1, 0) if taken > 0 and spent > _TRIAL_SECONDS else 0)

        return tick

    def paced(self, items: Collection[Item]) -> Iterator[Item]:
        """The items of a loop that must keep to the time limit."""
        stride = len(items) // _TICKS + 1
        tick = self.pacer(len(items) // stride)
        for index, item in enumerate(items):
            if not index % stride:
                tick()
            yield item
