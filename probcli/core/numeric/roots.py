"""A root of a function of one number, to the working precision, by Chandrupatla's method."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from probcli.core.numeric.real import Imprecise, Number, Real, precision, real

_SIMPLE_DENOMINATOR = 10**9
_SMALLEST_POWER = 2_000
_HALF = Decimal("0.5")


class _Point(NamedTuple):
    x: Decimal
    y: Decimal


def find_root(function: Callable[[Fraction], Number], low: Number, high: Number) -> Number:
    """The point between `low` and `high`, where the signs differ, at which the sign changes.

    It is a fraction if a simple one gives exactly zero, and otherwise a Real that covers the root.
    """
    # The root is always between the newest point and the one across from it.
    newest, across = (_Point(x, real(function(Fraction(x))).mid) for x in (real(low).mid, real(high).mid))
    tolerance, share = Decimal(1).scaleb(4 - precision()), _HALF
    for _ in range(8 * precision() + 200):
        x = _between(newest.x, across.x, share)
        if x and x.adjusted() < -_SMALLEST_POWER:
            break
        found = real(function(Fraction(x)))
        if found.may_be_zero:
            error = _blur(x, found.error, newest, across) + abs(x) * tolerance
            return _simplest(function, Real(x, error, found.rough))
        dropped, across = (newest, across) if (found.mid > 0) == (newest.y > 0) else (across, newest)
        newest = _Point(x, found.mid)
        least_step, width = abs(x) * tolerance, abs(across.x - x)
        if width <= 2 * least_step:
            return _simplest(function, Real(x, 2 * least_step, found.rough))
        share = min(max(_interpolated(newest, across, dropped), least_step / width), 1 - least_step / width)
    if newest.x * across.x <= 0:
        return _simplest(function, Real(Decimal(0), abs(across.x - newest.x)))
    raise Imprecise


def _between(a: Decimal, b: Decimal, share: Decimal) -> Decimal:
    """That share of the way from a to b; but a bracket that spans many powers of ten is halved in its logarithm."""
    if a * b > 0 and not Decimal("0.01") < a / b < 100:
        return (a * b).sqrt().copy_sign(a)
    return a + share * (b - a)


def _blur(x: Decimal, error: Decimal, a: _Point, b: _Point) -> Decimal:
    """How far from x the root may be, if the function is within `error` of zero there."""
    near, width = min(a, b, key=lambda point: abs(point.x - x)), abs(b.x - a.x)
    return min(4 * error * abs((near.x - x) / near.y), width) if near.y else width


def _interpolated(a: _Point, b: _Point, c: _Point) -> Decimal:
    """The share of the way from a to b at which the parabola x(y) through the points has y = 0, if it is monotone."""
    if c.x in (a.x, b.x) or a.y == c.y or not all(point.y.is_finite() for point in (a, b, c)):
        return _HALF
    along, rise = (a.x - b.x) / (c.x - b.x), (a.y - b.y) / (c.y - b.y)
    if rise**2 >= along or (1 - rise) ** 2 >= 1 - along:
        return _HALF
    weight_of_b = a.y / (b.y - a.y) * c.y / (b.y - c.y)
    weight_of_c = a.y / (c.y - a.y) * b.y / (c.y - b.y)
    return weight_of_b + weight_of_c * (c.x - a.x) / (b.x - a.x)


def _simplest(function: Callable[[Fraction], Number], root: Real) -> Number:
    candidate = Fraction(root.mid).limit_denominator(_SIMPLE_DENOMINATOR)
    if real(root - candidate).may_be_zero and not isinstance(value := function(candidate), Real) and value == 0:
        return candidate
    return root
