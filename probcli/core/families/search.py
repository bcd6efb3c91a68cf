"""The search for a discrete quantile."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

from probcli.core.errors import Limit
from probcli.core.families.functions import normal_quantile
from probcli.core.numbers import floor, is_finite
from probcli.core.real import Number

if TYPE_CHECKING:
    from probcli.core.families.distribution import Distribution

QUANTILE_DIGITS = Limit(100, "digits in the quantile of a discrete distribution")


def least_whole(distribution: Distribution, q: Number, upper: bool, reached: Callable[[int], bool]) -> int:
    """The least k in the support that has `reached` the tail probability q."""
    first, last = distribution.support
    start = floor(min(max(_guess(distribution, q, upper), first), last))

    def holds(k: int) -> bool:
        QUANTILE_DIGITS.check(len(str(k)))
        return k >= last or (k >= first and reached(k))

    # Steps that grow away from the guess find a bracket, which is then halved.
    step = 1
    if holds(start):
        high = start
        while holds(low := high - step):
            high, step = low, 4 * step
    else:
        low = start
        while not holds(high := low + step):
            low, step = high, 4 * step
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
