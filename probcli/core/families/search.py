"""The search for a discrete quantile."""

from collections.abc import Callable
from functools import cache

from probcli.core.errors import Limit
from probcli.core.numeric.numbers import divide, floor, ln, midpoint, sign
from probcli.core.numeric.real import Number

QUANTILE_DIGITS = Limit(100, "digits in the quantile of a discrete distribution")

# Where one step of k is a small part of the tail, Newton's method on ln tail saves most of the search.
_NEWTON_STEPS = 6


def least_whole(
    tail: Callable[[int], Number],
    pmf: Callable[[int], Number],
    support: tuple[Number, Number],
    q: Number,
    upper: bool,
    guess: Number,
) -> int:
    """The least k in the support at which the cdf `tail` has risen to q, or the `upper` tail has fallen to it."""
    first, last = support
    tail, rising = cache(tail), -1 if upper else 1

    def inside(x: Number) -> int:
        k = floor(min(max(x, first), last))
        QUANTILE_DIGITS.check(len(str(k)))
        return k

    start = inside(guess)
    for _ in range(_NEWTON_STEPS):
        mass = pmf(start)
        if not mass or 100 * mass > tail(start):
            break
        height = midpoint(tail(start))
        jump = rising * ln(divide(q, height)) * divide(height, midpoint(mass))
        if -2 < jump < 2:
            break
        start = inside(start + jump)

    return least_holding(lambda k: k >= last or (k >= first and rising * sign(tail(k) - q) >= 0), start)


def least_holding(holds: Callable[[int], bool], start: int) -> int:
    """The whole number from which on `holds` is true. Growing steps from `start` find a bracket, which is halved."""
    above, step, near = holds(start), 1, start
    while holds(far := near - step if above else near + step) == above:
        QUANTILE_DIGITS.check(len(str(far)))
        near, step = far, 4 * step
    low, high = sorted((near, far))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
