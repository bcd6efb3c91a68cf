"""Arithmetic on boxes of complex numbers, for functions that are analytic there.

A function that is analytic and small on a box around an interval is sure to be integrated well by Gauss's rule.
A box of no width gives the function's value at a point.
"""

import math
from collections.abc import Callable
from functools import partial, reduce

from probcli.core.numeric.balls import Ball, acb, arb, exact_value, from_ball, to_ball
from probcli.core.numeric.incomplete import beta_tail, gamma_tail

_MOST_SQUARED = 8
# Up to here Arb's incomplete gamma and beta functions are quick and accurate on both sides of the mean.
_ARB_SHAPE = 50


class NotAnalytic(ArithmeticError):
    """The box may hold a jump, a kink, a pole or a branch cut."""


def _require(condition: bool) -> None:
    if not condition:
        raise NotAnalytic


def _right_of_zero(z: Ball) -> Ball:
    _require(z.real > 0)
    return z


def _is_positive(z: Ball) -> bool:
    """Where the real part has one sign, one branch holds along the real line, and it extends to the box."""
    _require(z.is_zero() or z.real > 0 or z.real < 0)
    return bool(z.real > 0)


def _power(base: Ball, exponent: Ball) -> Ball:
    """Repeated squaring blurs a box more than the way through its logarithm does."""
    is_whole = exponent.is_exact() and exponent.real.is_integer()
    if base.is_zero() or (is_whole and (abs(exponent.real) <= _MOST_SQUARED or not base.real > 0)):
        return base**exponent
    return (exponent * _right_of_zero(base).log()).exp()


def _floor(z: Ball) -> Ball:
    whole = z.real.floor()
    _require(whole.is_exact())
    return acb(whole)


def _atan(z: Ball) -> Ball:
    _require(abs(z.imag) < 1 or not z.real.contains(0))
    return z.atan()


def _gamma_tail(upper: bool, z: Ball, a: Ball) -> Ball:
    """The value at the box's centre, and what the density can add on the way out. Arb's own is loose on a box."""
    log_constant = _right_of_zero(a).lgamma()
    if not _is_positive(z):
        return acb(int(upper))
    centre = z.real.mid()
    if a.real < _ARB_SHAPE or not a.imag.is_zero():
        value = (acb.gamma_upper if upper else acb.gamma_lower)(acb(centre), a, regularized=1)
    else:
        value = to_ball(gamma_tail(exact_value(centre), from_ball(a.real), upper))
    change = (z - centre) * ((a - 1) * z.log() - z - log_constant).exp()
    return value - change if upper else value + change


def _beta_cdf(z: Ball, a: Ball, b: Ball) -> Ball:
    """As `_gamma_tail`."""
    log_constant = _right_of_zero(a).lgamma() + _right_of_zero(b).lgamma() - (a + b).lgamma()
    if not (_is_positive(z) and _is_positive(1 - z)):
        return acb(int(_is_positive(z)))
    centre = z.real.mid()
    if centre > (a.real + 1) / (a.real + b.real + 2):  # Arb is slow next to 1.
        return 1 - _beta_cdf(1 - z, b, a)
    if (a + b).real < _ARB_SHAPE or not (a + b).imag.is_zero():
        value = acb(centre).beta_lower(a, b, regularized=1)
    else:
        value = to_ball(beta_tail(exact_value(centre), from_ball(a.real), from_ball(b.real)))
    return value + (z - centre) * ((a - 1) * z.log() + (b - 1) * (1 - z).log() - log_constant).exp()


RULES: dict[str, Callable[..., Ball]] = {
    "number": lambda value: acb(to_ball(value)),
    "unknown": lambda: _require(False),
    "+": lambda first, *rest: sum(rest, first),
    "*": lambda first, *rest: math.prod(rest, start=first),
    "^": _power,
    "exp": acb.exp,
    "ln": lambda z: _right_of_zero(z).log(),
    "abs": lambda z: z if _is_positive(z) else -z,
    "min": lambda *values: reduce(lambda a, b: b if _is_positive(a - b) else a, values),
    "max": lambda *values: reduce(lambda a, b: a if _is_positive(a - b) else b, values),
    "floor": _floor,
    "mod": lambda z, modulus: z - modulus * _floor(z / modulus),
    "positive": lambda z: acb(int(_is_positive(z))),
    "if": lambda truth, yes, no: yes() if _is_positive(truth) else no(),
    "sin": acb.sin,
    "cos": acb.cos,
    "atan": _atan,
    "ln Γ": lambda z: _right_of_zero(z).lgamma(),
    "ψ": lambda z: _right_of_zero(z).digamma(),
    "ψ′": lambda z: acb(2).zeta(_right_of_zero(z)),
    "Φ cdf": lambda z: (-z / arb(2).sqrt()).erfc() / 2,
    "G cdf": partial(_gamma_tail, False),
    "G sf": partial(_gamma_tail, True),
    "I cdf": _beta_cdf,
}
