"""The bridge to Arb, whose numbers are balls: a binary midpoint, and a radius that is certain to cover the truth.

Importing this module loads python-flint, so a module that every command loads imports it where it is used.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from decimal import MAX_EMAX, MIN_EMIN, Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import flint

from probcli.core.numeric.numbers import EXACT_BITS, SMALLEST, is_rough
from probcli.core.numeric.real import EXPONENT, INF, Imprecise, Number, Real, inexact, precision

# python-flint's type stubs leave out most of Arb.
Ball: TypeAlias = Any
arb: Any = flint.arb
acb: Any = flint.acb
arb_mat: Any = flint.arb_mat
context: Any = flint.ctx

_GUARD_BITS, _DOUBLINGS = 30, 6


def bits_for(digits: int) -> int:
    """The binary precision that holds so many decimal digits."""
    return math.ceil(digits * math.log2(10))


def to_fmpq(value: int | Fraction) -> Any:
    """A fraction as flint's."""
    return flint.fmpq(value.numerator, value.denominator)


def from_fmpq(value: Any) -> Fraction:
    """One of flint's fractions as Python's."""
    return Fraction(int(value.p), int(value.q))


def enough_bits() -> AbstractContextManager[None]:
    """A context in which Arb works to the working precision, with bits to spare for cancellation."""
    manager: AbstractContextManager[None] = context.workprec(bits_for(precision()) + 2 * _GUARD_BITS)
    return manager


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


def exact_value(point: Ball) -> Number:
    """A ball of no width as a fraction, or as a `Real` if it is too large or small for that."""
    if not point.is_finite():
        return INF if point > 0 else -INF
    mantissa, exponent = map(int, point.man_exp())
    return mantissa * Fraction(2) ** exponent if abs(exponent) <= EXACT_BITS else from_ball(point)


def sharpened(compute: Callable[[], Ball], wanted: int) -> Ball:
    """The result of `compute`, worked to more bits until so many of them are right, or more are of no help."""
    bits, best = wanted + _GUARD_BITS, arb.nan()
    for _ in range(_DOUBLINGS):
        with context.workprec(bits):
            found = compute()
        is_stuck = best.is_finite() and 2 * found.rad() > best.rad()
        best, bits = found, 2 * bits
        if is_stuck or (found.is_finite() and found.rel_accuracy_bits() >= wanted):
            break
    return best


def evaluated(function: Callable[..., Ball], *values: Number) -> Real:
    """A function of balls at these numbers, to the working precision if their errors allow."""
    found = sharpened(lambda: function(*map(to_ball, values)), bits_for(precision()))
    return from_ball(found, is_rough(*values))


def power_series(function: Callable[[Any], Any], centre: Ball, length: int) -> list[Ball]:
    """So many Taylor coefficients of a function of Arb's series. They are not finite if it has none there."""
    context.cap = max(context.cap, length)
    found = function(flint.arb_series([centre, 1], prec=length)).coeffs()
    return [*found, *[arb(0)] * (length - len(found))]
