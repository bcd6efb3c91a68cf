"""The search for a discrete quantile."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

from probcli.core.errors import Limit
from probcli.core.families.functions import normal_quantile
from probcli.core.numeric.numbers import divide, floor, is_finite, ln, sign
from probcli.core.numeric.real import Number, Real, real

if TYPE_CHECKING:
    from probcli.core.families.distribution import Distribution

QUANTILE_DIGITS = Limit(100, "digits in the quantile of a discrete distribution")

# Where one step of k is a small part of the tail, Newton's method on ln tail saves most of the search.
_NEWTON_STEPS = 6


def least_whole(distribution: Distribution, q: Number, upper: bool) -> int:
    """The least k in the support at which the cdf has risen to q, or the upper tail has fallen to it."""
    first, last = distribution.support
    tail, rising = cache(distribution.sf if upper else distribution.cdf), -1 if upper else 1

    def inside(x: Number) -> int:
        k = floor(min(max(x, first), last))
        QUANTILE_DIGITS.check(len(str(k)))
        return k

    start = inside(_guess(distribution, q, upper))
    for _ in range(_NEWTON_STEPS):
        mass = distribution.density(start)
        if not (mass and tail(start)) or 100 * mass > tail(start):
            break
        # Only a starting point is wanted, so the error bounds are dropped.
        height, slope = (Real(real(value).mid) for value in (tail(start), mass))
        jump = rising * ln(divide(q, height)) * divide(height, slope)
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


def _guess(distribution: Distribution, q: Number, upper: bool) -> Number:
    """The Cornish-Fisher estimate, which is within a step or two just where a tail is costly: in a wide bell."""
    mean, sd, skewness = distribution.mean(), distribution.sd(), distribution.skewness()
    if mean is None or sd is None or skewness is None or not is_finite(sd):
        return distribution.support[0]
    z = normal_quantile(q).value * (-1 if upper else 1)
    return mean + sd * (z + skewness * (z * z - 1) * Fraction(1, 6)) + Fraction(1, 2)
