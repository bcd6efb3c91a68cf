"""The bridge to Arb, whose numbers are balls: a binary midpoint, and a radius that is certain to cover the truth.

Importing this module loads python-flint, so a module that every command loads imports it where it is used.
"""

import math
from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Decimal
from typing import Any, TypeAlias

import flint

from probcli.core.numeric.numbers import SMALLEST
from probcli.core.numeric.real import EXPONENT, INF, Imprecise, Number, Real, inexact, precision

# python-flint's type stubs leave out most of Arb.
Ball: TypeAlias = Any
arb: Any = flint.arb
acb: Any = flint.acb
arb_series: Any = flint.arb_series
context: Any = flint.ctx

_GUARD_BITS, _DOUBLINGS = 30, 6


def bits_for(digits: int) -> int:
    return math.ceil(digits * math.log2(10))


def to_ball(value: Number | Decimal) -> Ball:
    """A ball that covers the value and its error, at Arb's current precision."""
    if isinstance(value, Real):
        return arb(to_ball(value.mid), to_ball(value.error)) if value.error else to_ball(value.mid)
    if isinstance(value, Decimal):
        return arb(str(value)) if value.is_finite() else arb(float(value))
    return arb(value.numerator) if value.denominator == 1 else arb(value.numerator) / value.denominator


def from_ball(ball: Ball, rough: bool = False) -> Real:
    """A `Real` that covers the ball. Raises `Imprecise` if the ball is unbounded."""
    if not ball.is_finite():
        if ball.is_nan() or not ball.rad().is_zero():
            raise Imprecise(rough)
        return INF if ball > 0 else -INF
    middle, radius, exponent = ball.mid_rad_10exp(precision())
    size = exponent + len(str(abs(middle) + radius))
    if size < MIN_EMIN:
        return Real(Decimal(0), SMALLEST, rough)
    if size > MAX_EMAX:
        raise EXPONENT.error()
    return inexact(+Decimal(f"{middle}e{exponent}"), Decimal(f"{radius}e{exponent}"), rough)


def evaluated(function: Callable[..., Ball], *values: Number) -> Real:
    """A function of balls at these numbers, worked to more bits for as long as that gains digits."""
    wanted = bits_for(precision())
    bits, best = wanted + _GUARD_BITS, arb.nan()
    for _ in range(_DOUBLINGS):
        with context.workprec(bits):
            found = arb(function(*map(to_ball, values)))
        is_stuck = best.is_finite() and 2 * found.rad() > best.rad()
        best, bits = found, 2 * bits
        if is_stuck or (found.is_finite() and found.rel_accuracy_bits() >= wanted):
            break
    return from_ball(best, any(isinstance(value, Real) and value.rough for value in values))
