"""The next observation, when its distribution must be averaged over the posterior numerically."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial

from probcli.core.families.distribution import Distribution
from probcli.core.families.search import least_holding
from probcli.core.map.averages import average, mean_of
from probcli.core.map.axis import Axis
from probcli.core.map.curve import FLOAT_REACH, Curve
from probcli.core.map.posterior import Posterior
from probcli.core.map.report import Request
from probcli.core.numeric.numbers import divide, floor, ln, to_float
from probcli.core.numeric.real import Number, Real, real, working_digits

# The averages are taken in floats, but a term exp(−u) needs every digit of u, up to the 1e19 at which it is 0.
_DIGITS = 28
_SECANT_STEPS = 40
# The errors allowed in a tail, as shares of the one that is sought: far from the answer, and at it.
_COARSE, _FINE = 1e-4, 3e-12


def _given(posterior: Posterior, theta: Number) -> Distribution:
    return posterior.likelihood.distribution(posterior.unknown.point(theta))


def predictive_mean(posterior: Posterior, curve: Curve) -> Number | None:
    return mean_of(curve, lambda theta: _given(posterior, theta).mean())


def predictive_bounds(posterior: Posterior, curve: Curve, request: Request) -> list[Number | None]:
    law, model = cache(lambda theta: _given(posterior, theta)), posterior.model

    def tail(x: Number, upper: bool, slack: float) -> Number:
        def at(theta: Number) -> Number:
            with working_digits(_DIGITS):
                return law(theta).sf(x) if upper else law(theta).cdf(x)

        return average(curve, at, [x] if model.edges or posterior.unknown.name == "loc" else [], slack)

    typical, (lower, _) = law(Real(real(curve.quantile(Fraction(1, 2))).mid)), request.tails
    if model.family.discrete:

        def cdf(q: Number, k: int) -> Number:
            coarse = tail(k, False, _COARSE * to_float(lower))
            return tail(k, False, _FINE) if real(coarse - q).may_be_zero else coarse

        first = floor(typical.support[0])

        def reached(q: Number, k: int) -> bool:
            return k >= first and cdf(q, k) >= q

        return [least_holding(partial(reached, q), floor(typical.quantile(q))) for q in request.tails]
    ends = [*typical.support, *(posterior.range[side > 0] for side in model.edges.values())]
    unit = Real(real(typical.quantile(Fraction(3, 4)) - typical.median()).mid)
    starts = (Real(real(x).mid) for x in (typical.quantile(lower), typical.upper_quantile(lower)))
    axes = [Axis(min(ends), max(ends), start, unit) for start in starts]
    return [_solved(axis, tail, lower, typical, axis is axes[1]) for axis in axes]


def _solved(
    axis: Axis, tail: Callable[[Number, bool, float], Number], target: Number, typical: Distribution, upper: bool
) -> Number | None:
    """Where a tail equals `target`, by secants on its logarithm, which is nearly straight along the axis."""

    def miss(u: float, slack: float) -> tuple[float, float]:
        found = real(tail(axis.point(u), upper, slack * to_float(target)))
        if found.may_be_zero or found < 0:
            return (40.0 if upper else -40.0), 0.0
        gap = real(ln(found / target))
        return -to_float(gap) if upper else to_float(gap), float(gap.error)

    slope = to_float(divide(typical.density(axis.centre) * axis.stretch, target))
    u, (value, error), below, above = 0.0, miss(0.0, _COARSE), -FLOAT_REACH, FLOAT_REACH
    slack = _COARSE
    for _ in range(_SECANT_STEPS):
        if not slope > 0:
            return None
        if slack == _FINE and abs(value) <= max(error, _FINE):
            return axis.near(u, min(2 * (abs(value) + error) / slope + abs(u) * 1e-15, FLOAT_REACH))
        if abs(value) > error:
            below, above = (u, above) if value < 0 else (below, u)
        step = max(-4 - 2 * abs(u), min(-value / slope, 4 + 2 * abs(u)))
        moved = u + step if below < u + step < above else (below + above) / 2
        slack = _FINE if abs(value) <= error else min(max(_COARSE * abs(value) ** 3, _FINE), slack)
        before, blur, (value, error) = value, error, miss(moved, slack)
        if moved != u and abs(value - before) > 10 * (error + blur) and (value - before) / (moved - u) > 0:
            slope = (value - before) / (moved - u)
        u = moved
    return None
