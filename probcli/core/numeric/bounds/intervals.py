"""Interval arithmetic. A result covers the function's values at all points of the operands where it has one.

Arb's own balls will not do here: they cannot hold [1, ∞), nor [1e-90, 1] without taking in negative numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

from probcli.core.errors import InputError
from probcli.core.numeric.balls import Ball, arb, exact_value, to_ball
from probcli.core.numeric.incomplete import beta_tail, gamma_inverse, gamma_tail, odds_inverse
from probcli.core.numeric.real import Number

INFINITY = arb.pos_inf()
_ZERO, _ONE = arb(0), arb(1)
# Where ln Γ is least, and how little it is there.
_GAMMA_LOWEST_AT, _GAMMA_LOWEST = arb("1.4616321449 +/- 1e-10"), arb("-0.1214862906")


def _down(ball: Ball) -> Ball:
    if ball.is_finite():
        return ball.lower()
    return INFINITY if ball == INFINITY else -INFINITY


def _up(ball: Ball) -> Ball:
    if ball.is_finite():
        return ball.upper()
    return -INFINITY if ball == -INFINITY else INFINITY


@dataclass(slots=True)
class Interval:
    """The numbers from `low` to `high`, which are balls of no width, or infinite."""

    low: Ball
    high: Ball

    @classmethod
    def covering(cls, *balls: Ball) -> Interval:
        return cls(min(map(_down, balls)), max(map(_up, balls)))

    @property
    def ball(self) -> Ball:
        return self.low.union(self.high)

    @property
    def is_bounded(self) -> bool:
        return bool(self.low.is_finite() and self.high.is_finite())

    @property
    def is_zero(self) -> bool:
        return bool(self.low.is_zero() and self.high.is_zero())

    @property
    def sign(self) -> int:
        """1 or −1 if the whole interval is on that side of zero, and otherwise 0."""
        return int(self.low > 0) - int(self.high < 0)

    def __add__(self, other: Interval) -> Interval:
        return Interval(_down(self.low + other.low), _up(self.high + other.high))

    def __neg__(self) -> Interval:
        return Interval(self.high.neg(exact=True), self.low.neg(exact=True))

    def __mul__(self, other: Interval) -> Interval:
        if self.low >= 0 and other.low >= 0:
            return Interval(_down(self.low * other.low), _up(_times(self.high, other.high)))
        return Interval.covering(*(_times(a, b) for a in (self.low, self.high) for b in (other.low, other.high)))

    def __or__(self, other: Interval) -> Interval:
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def clipped(self, low: Ball, high: Ball = INFINITY) -> Interval:
        return Interval(min(max(self.low, low), high), max(min(self.high, high), low))


ZERO, ONE, UNIT = Interval(_ZERO, _ZERO), Interval(_ONE, _ONE), Interval(_ZERO, _ONE)
EITHER_SIGN, EVERYTHING = Interval(-_ONE, _ONE), Interval(-INFINITY, INFINITY)


def _times(a: Ball, b: Ball) -> Ball:
    """An infinite end is never reached, so zero times it is zero."""
    return _ZERO if a.is_zero() or b.is_zero() else a * b


def constant(value: Number) -> Interval:
    """The interval that holds just one number."""
    return Interval.covering(to_ball(value))


def _rising(function: Callable[[Ball], Ball], start: Ball, least: Ball, most: Ball, x: Interval) -> Interval:
    """The range of a function that rises from `least` at `start` to `most` at ∞, and has no value before `start`."""
    if x.high <= start:
        return Interval(least, least) if x.low == start else EVERYTHING
    low = least if x.low <= start else _down(function(x.low))
    high = most if x.high == INFINITY else _up(function(x.high))
    return Interval(max(low, least), min(high, most))


exp = partial(_rising, arb.exp, -INFINITY, _ZERO, INFINITY)
ln = partial(_rising, arb.log, _ZERO, -INFINITY, INFINITY)
normal_cdf = partial(_rising, lambda z: (-z / arb(2).sqrt()).erfc() / 2, -INFINITY, _ZERO, _ONE)
floor = partial(_rising, arb.floor, -INFINITY, -INFINITY, INFINITY)


def absolute(x: Interval) -> Interval:
    """Bounds on |x|."""
    return x if x.low >= 0 else (x | -x).clipped(max(_ZERO, (-x).low))


def reciprocal(x: Interval) -> Interval:
    """Bounds on 1/x."""
    if x.low >= 0 and not x.is_zero:
        return Interval(_down(1 / x.high), _up(1 / x.low))
    return -reciprocal(-x) if x.low < 0 and x.high <= 0 else EVERYTHING


def power(base: Interval, exponent: Interval) -> Interval:
    """Bounds on a power."""
    if exponent.low == exponent.high and exponent.low.is_integer():
        return _whole_power(base, exponent.low)
    if base.low < 0 and exponent.ball.contains_integer():
        return EITHER_SIGN * power(absolute(base), exponent)
    return exp(exponent * ln(base))


def _whole_power(base: Interval, n: Ball) -> Interval:
    if n <= 0:
        return reciprocal(_whole_power(base, -n)) if n < 0 else ONE
    if (n / 2).is_integer():
        base = absolute(base)
    return Interval.covering(*(end**n if end.is_finite() else end for end in (base.low, base.high)))


def log_gamma(x: Interval) -> Interval:
    """Bounds on ln Γ(x)."""
    if x.high <= 0:
        return EVERYTHING
    ends = Interval.covering(*(end.lgamma() if 0 < end < INFINITY else INFINITY for end in (x.low, x.high)))
    return ends if x.low > _GAMMA_LOWEST_AT or x.high < _GAMMA_LOWEST_AT else ends | Interval.covering(_GAMMA_LOWEST)


def _wave(function: Callable[[Ball], Ball], slope: Callable[[Ball], Ball], x: Interval) -> Interval:
    """The range of sine or cosine."""
    if not x.is_bounded:
        return EITHER_SIGN
    if slope(x.ball).contains(0):
        return Interval.covering(function(x.ball)).clipped(-_ONE, _ONE)
    return Interval.covering(function(x.low), function(x.high))


def _modulo(x: Interval, modulus: Interval) -> Interval:
    turns = floor(x * reciprocal(modulus))
    return x + -(modulus * turns) if turns.low == turns.high else modulus | ZERO


def _is_positive(x: Interval) -> Interval:
    if x.low > 0:
        return ONE
    return ZERO if x.high <= 0 else UNIT


def _either(truth: Interval, yes: Callable[[], Interval], no: Callable[[], Interval]) -> Interval:
    if truth.sign:
        return yes()
    return no() if truth.is_zero else yes() | no()


def _monotone(function: Callable[..., Number], rises: tuple[bool, ...], *operands: Interval) -> Interval:
    """The range of a function that `rises` or falls with each operand. Those after the first are positive shapes."""

    def at_corner(highest: bool) -> Ball:
        corner = [x.high if up == highest else x.low for x, up in zip(operands, rises, strict=True)]
        if not all(0 < shape < INFINITY for shape in corner[1:]):
            return arb.nan()
        try:
            return to_ball(function(*map(exact_value, corner)))
        except InputError:
            return arb.nan()

    return Interval(_down(at_corner(False)), _up(at_corner(True)))


def _chance(function: Callable[..., Number], rises: tuple[bool, ...], *operands: Interval) -> Interval:
    return _monotone(function, rises, *operands).clipped(_ZERO, _ONE)


def _quantile(function: Callable[..., Number], rises: tuple[bool, ...], q: Interval, *shapes: Interval) -> Interval:
    return _monotone(function, rises, q.clipped(_ZERO, _ONE), *shapes).clipped(_ZERO)


def _normal_quantile(q: Interval) -> Interval:
    low, high = (-arb(2).sqrt() * (2 * end).erfcinv() for end in (q.low, q.high))
    return Interval(_down(low), _up(high))


def _extreme(pick: Callable[..., Ball], *operands: Interval) -> Interval:
    return Interval(pick(x.low for x in operands), pick(x.high for x in operands))


RULES: dict[str, Callable[..., Interval]] = {
    "number": constant,
    "unknown": lambda: EVERYTHING,
    "+": lambda *terms: reduce(Interval.__add__, terms),
    "*": lambda *factors: reduce(Interval.__mul__, factors),
    "^": power,
    "exp": exp,
    "ln": ln,
    "abs": absolute,
    "min": partial(_extreme, min),
    "max": partial(_extreme, max),
    "floor": floor,
    "mod": _modulo,
    "positive": _is_positive,
    "if": _either,
    "sin": partial(_wave, arb.sin, arb.cos),
    "cos": partial(_wave, arb.cos, arb.sin),
    "atan": lambda x: Interval.covering(x.low.atan(), x.high.atan()),
    "ln Γ": log_gamma,
    "ψ": partial(_rising, arb.digamma, _ZERO, -INFINITY, INFINITY),
    "ψ′": lambda x: -_rising(lambda end: -arb(2).zeta(end), _ZERO, -INFINITY, _ZERO, x),
    "Φ cdf": normal_cdf,
    "G cdf": partial(_chance, gamma_tail, (True, False)),
    "G sf": partial(_chance, partial(gamma_tail, upper=True), (False, True)),
    "I cdf": partial(_chance, beta_tail, (True, False, True)),
    "Φ quantile": _normal_quantile,
    "G quantile": partial(_quantile, gamma_inverse, (True, True)),
    "G upper quantile": partial(_quantile, partial(gamma_inverse, upper=True), (False, True)),
    "odds quantile": partial(_quantile, odds_inverse, (True, True, False)),
}
