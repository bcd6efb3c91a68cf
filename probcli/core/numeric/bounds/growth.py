"""The arithmetic of expansions: how each function grows, given how its operands do.

Below, θ stands for some number from 0 to 1, as in the mean value theorem.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from typing import Any

from probcli.core.numeric.balls import arb, power_series
from probcli.core.numeric.bounds import intervals
from probcli.core.numeric.bounds.expansions import CONSTANT, Expansion, LikeTerms, Order, Zone, multiplied
from probcli.core.numeric.bounds.intervals import EITHER_SIGN, INFINITY, ONE, UNIT, ZERO, Interval
from probcli.core.numeric.real import Number

_HALF = Fraction(1, 2)
_MOST_MULTIPLIED = 4


def _by_range(zone: Zone, name: str, *operands: Expansion) -> Expansion:
    """The rule that always holds, but forgets how the operands grow."""
    return zone.term(intervals.RULES[name](*(x.range() for x in operands)))


def _taylor(of_interval: Callable[[Interval], Interval], of_series: Callable[[Any], Any], x: Expansion) -> Expansion:
    """A function of x by Taylor's formula about the constant term of x, with Lagrange's remainder."""
    zone, reach = x.zone, x.summed_range()
    constant, step = x.parted(lambda scale: scale == CONSTANT)
    centre = constant.get(CONSTANT, ZERO)
    degree = 1 if any(group.exponent for group in step.groups) else zone.order
    remainder = power_series(of_series, (reach | centre).ball, degree + 1)[degree]
    if not (step.groups and reach.is_bounded and remainder.is_finite()):
        return zone.term(of_interval(x.range()))
    slopes = power_series(of_series, centre.ball, degree)[1:]
    result = zone.term(Interval.covering(remainder))
    for coefficient in reversed([of_interval(centre), *map(Interval.covering, slopes)]):
        result = result * step + zone.term(coefficient)
    return result


def _smooth(name: str, of_series: Callable[[Any], Any], x: Expansion) -> Expansion:
    return _taylor(intervals.RULES[name], of_series, x)


def exp(x: Expansion) -> Expansion:
    """The expansion of e to the power of an expansion."""
    zone = x.zone
    growing, rest = x.parted(lambda scale: scale > CONSTANT)
    if rest.summed_range().is_bounded:
        return zone.term(ONE, CONSTANT, growing) * _smooth("exp", lambda u: u.exp(), rest)
    # Such as exp(−exp(s)). It is enough to know a power of s that x outgrows.
    for scale in (Order(2), Order(1), Order(Fraction(1, 8))):
        rate = (x * zone.term(ONE, scale.to_the(-1))).range()
        if rate.sign:
            return zone.term(ONE, CONSTANT, {scale: rate})
    return _by_range(zone, "exp", x)


def ln(x: Expansion) -> Expansion:
    """The expansion of a logarithm."""
    scale, exponent, factor = x.factored()
    return x.zone.sum_of([LikeTerms(x.zone.logarithm(scale, exponent), {})]) + _smooth("ln", lambda u: u.log(), factor)


def raised(base: Expansion, power: int | Fraction) -> Expansion:
    """The expansion of a constant power."""
    if power in range(1, _MOST_MULTIPLIED + 1):
        return reduce(Expansion.__mul__, [base] * int(power))
    if power.denominator == 1 and base.signed().sign < 0:
        return -raised(-base, power) if power % 2 else raised(-base, power)
    scale, exponent, factor = base.factored()
    times = intervals.constant(power)
    size = base.zone.term(ONE, scale.to_the(power), multiplied(exponent, {CONSTANT: times}))
    return size * _taylor(lambda u: intervals.power(u, times), lambda u: u**times.ball, factor)


def _power(base: Expansion, exponent: Expansion) -> Expansion:
    if base.signed().sign > 0:
        return exp(exponent * ln(base))
    if base.signed().sign < 0:
        return exp(exponent * ln(-base)) * EITHER_SIGN
    return _by_range(base.zone, "^", base, exponent)


def _is_positive(x: Expansion) -> Expansion:
    return x.zone.term(intervals.RULES["positive"](x.signed()))


def _either(truth: Expansion, yes: Callable[[], Expansion], no: Callable[[], Expansion]) -> Expansion:
    chance = truth.range()
    if chance.sign:
        return yes()
    return no() if chance.is_zero else yes() * UNIT + no() * UNIT


def _maximum(a: Expansion, b: Expansion) -> Expansion:
    return _either(_is_positive(a - b), lambda: a, lambda: b)


def _minimum(a: Expansion, b: Expansion) -> Expansion:
    return -_maximum(-a, -b)


def _floor(x: Expansion) -> Expansion:
    return _by_range(x.zone, "floor", x) if x.range().is_bounded else x - x.zone.term(UNIT)


def _atan(x: Expansion) -> Expansion:
    side = 0 if x.range().is_bounded else x.signed().sign
    if not side:
        return _smooth("atan", lambda u: u.atan(), x)
    return x.zone.term(Interval.covering(side * arb.pi() / 2)) - _smooth("atan", lambda u: u.atan(), raised(x, -1))


def log_gamma(x: Expansion) -> Expansion:
    """The expansion of ln Γ."""
    zone, reach = x.zone, x.range()
    if reach.low == 0 and reach.is_bounded:
        return log_gamma(x + 1) - ln(x)
    if reach.is_bounded or reach.low < 1:
        return _smooth("ln Γ", lambda u: u.lgamma(), x)
    # Stirling's series, whose remainder is θ times the first term left out.
    count = zone.order // 2 + 1
    coefficients = [Interval.covering(arb.bernoulli(2 * n) / (2 * n * (2 * n - 1))) for n in range(1, count + 1)]
    series, inverse_square = zone.term(coefficients.pop() * UNIT), raised(x, -2)
    for coefficient in reversed(coefficients):
        series = series * inverse_square + zone.term(coefficient)
    constant = zone.term(Interval.covering((2 * arb.pi()).log() / 2))
    return (x - zone.term(intervals.constant(_HALF))) * ln(x) - x + constant + series * raised(x, -1)


def _normal_cdf(z: Expansion) -> Expansion:
    """For z < 0, Φ(z) = φ(z)/|z + θ/z|."""
    side = 0 if z.range().is_bounded else z.signed().sign
    if not side:
        return _smooth("Φ cdf", lambda u: (-u / arb(2).sqrt()).erfc() / 2, z)
    density = exp(z * z * intervals.constant(-_HALF)) * Interval.covering((2 * arb.pi()).rsqrt())
    return -density * raised(z + raised(z, -1) * UNIT, -1) + int(side > 0)


def _gamma_tail(upper: bool, x: Expansion, a: Expansion) -> Expansion:
    """G(x; a) = xᵃ·exp(−θx)/Γ(a + 1). Past the mode, 1 − G is the density over 1 − θ(a − 1)/x."""
    if x.signed().sign > 0 and x.range().is_bounded:
        lower = exp(a * ln(x) - x * UNIT - log_gamma(a + 1))
        return -lower + 1 if upper else lower
    if x.signed().sign > 0 and (x - a + 1).signed().sign > 0:
        beyond = exp((a - 1) * ln(x) - x - log_gamma(a)) * raised(-(a - 1) * raised(x, -1) * UNIT + 1, -1)
        return beyond if upper else -beyond + 1
    return _by_range(x.zone, "G sf" if upper else "G cdf", x, a)


def _beta_cdf(x: Expansion, a: Expansion, b: Expansion) -> Expansion:
    """I(x; a, b) = xᵃ·(1 − θx)ᵇ⁻¹/(a·B(a, b)), which is used for the tail that vanishes."""

    def tail(x: Expansion, a: Expansion, b: Expansion) -> Expansion:
        return exp(a * ln(x) + (b - 1) * ln(-x * UNIT + 1) + log_gamma(a + b) - log_gamma(a + 1) - log_gamma(b))

    if x.signed().sign > 0 and (x - 1).signed().sign < 0:
        if x.range().low <= 0 or a.range().high == INFINITY:
            return tail(x, a, b)
        if x.range().high >= 1 or b.range().high == INFINITY:
            return -tail(-x + 1, b, a) + 1
    return _by_range(x.zone, "I cdf", x, a, b)


def rules(zone: Zone) -> dict[str, Callable[..., Expansion]]:
    """The arithmetic of expansions in a zone. `raised` takes its exponent as it is, as a scale must be exact."""

    def number(value: Number) -> Expansion:
        return zone.term(intervals.constant(value))

    return {name: partial(_by_range, zone, name) for name in intervals.RULES} | {
        "number": number,
        "+": lambda first, *rest: sum(rest, first),
        "*": lambda *factors: reduce(Expansion.__mul__, factors),
        "^": _power,
        "raised": raised,
        "exp": exp,
        "ln": ln,
        "abs": lambda x: x * (_is_positive(x) * 2 - 1),
        "min": lambda *values: reduce(_minimum, values),
        "max": lambda *values: reduce(_maximum, values),
        "floor": _floor,
        "positive": _is_positive,
        "if": _either,
        "sin": partial(_smooth, "sin", lambda u: u.sin()),
        "cos": partial(_smooth, "cos", lambda u: u.cos()),
        "atan": _atan,
        "ln Γ": log_gamma,
        "Φ cdf": _normal_cdf,
        "G cdf": partial(_gamma_tail, False),
        "G sf": partial(_gamma_tail, True),
        "I cdf": _beta_cdf,
    }
