"""An event that says X is in an interval."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple

from probcli.core.formula.notation import symbol_text
from probcli.core.numeric.numbers import ceil, floor, is_finite, is_lettered, is_whole
from probcli.core.numeric.real import INF, Number, Real, real


class Event(NamedTuple):
    """`Event(high=3)` is X ≤ 3, and `Event(2, 5, low_open=True)` is 2 < X ≤ 5."""

    low: Number = -INF
    high: Number = INF
    low_open: bool = False
    high_open: bool = False

    def __contains__(self, x: Any) -> bool:
        is_above = x > self.low if self.low_open else x >= self.low
        return bool(is_above and (x < self.high if self.high_open else x <= self.high))

    def within(self, least: Number, greatest: Number, whole: bool) -> Event | None:
        """The closed interval of a support that has the same probability, or None if that is 0."""
        low, high = (_snapped(self.low), _snapped(self.high)) if whole else (self.low, self.high)
        if low > greatest or high < least or INF in (low, -high):
            return None
        if not whole:
            low, high = max(low, least), min(high, greatest)
            return Event(low, high) if low < high else None
        first = least if low < least else _first_whole(low, self.low_open)
        last = greatest if high > greatest else -_first_whole(-high, self.high_open)
        return Event(first, last) if first <= last else None

    @property
    def size(self) -> Number:
        """How many whole numbers there are from one whole end to the other. With a letter, too many to list."""
        return INF if is_lettered(self.low) or is_lettered(self.high) else self.high - self.low + 1

    def text(self, variable: str = "X") -> str:
        """Such as `2 < X ≤ 5`."""
        low, high = symbol_text(self.low), symbol_text(self.high)
        after, before = ("<" if is_open else "≤" for is_open in (self.low_open, self.high_open))
        if self.low == self.high and self.low in self:
            return f"{variable} = {low}"
        if self.low == -INF:
            return f"{variable} {before} {high}"
        if self.high == INF:
            return f"{variable} {'>' if self.low_open else '≥'} {low}"
        return f"{low} {after} {variable} {before} {high}"


def _first_whole(end: Number, is_open: bool) -> Number:
    """The least whole number from this lower end on."""
    if not is_finite(end):
        return end
    if is_lettered(end) and is_whole(end):
        return end + 1 if is_open else end
    return floor(end) + 1 if is_open else ceil(end)


def _snapped(end: Number) -> Number:
    """An end such as √2·√2 is the whole number that it cannot be told from."""
    if not isinstance(end, Real) or is_lettered(end) or not end.error or end.error > 1:
        return end
    nearest = floor(end + Fraction(1, 2))
    return nearest if real(end - nearest).may_be_zero else end
