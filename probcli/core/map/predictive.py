"""The next observation, when its distribution must be averaged over the posterior numerically."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache

from probcli.core.families.distribution import Distribution
from probcli.core.families.parameters import LOCATION
from probcli.core.families.search import least_holding
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Operator, Sym, symbols
from probcli.core.map.averages import average, mean_of
from probcli.core.map.axis import LogAxis
from probcli.core.map.curve import Curve, TooHeavy
from probcli.core.map.posterior import Posterior, law_at
from probcli.core.map.report import Request, can_predict, report_prediction
from probcli.core.map.tails import COARSE, FINE, Tail, where_tail_is
from probcli.core.map.working import posterior_of
from probcli.core.numeric.numbers import divide, floor, midpoint, to_float
from probcli.core.numeric.real import INF, Number, real, working_digits
from probcli.core.solution.work import Work

# The averages are taken in floats, but a term exp(−u) needs every digit of u, up to the 1e19 at which it is 0.
_DIGITS = 28


def _given(posterior: Posterior, theta: Number) -> Distribution:
    return law_at(posterior.likelihood, posterior.unknown, theta)


def unless_too_heavy(work: Work, mean: Callable[[], Number | None]) -> Number | None:
    """A posterior mean, or None with a note if its tail is too long to follow."""
    try:
        return mean()
    except TooHeavy as reason:
        work.note("{} It is left out.", str(reason))
        return None


def average_prediction(
    work: Work, posterior: Posterior, curve: Curve, request: Request, known_mean: Expr | None = None
) -> None:
    """Answer `predictive`, by averaging the next observation's law over the `curve`."""
    if not can_predict(posterior.model):
        return
    theta, x = posterior.symbol, Sym("x")
    cdf = ops.integral(Operator("F")(ops.given(x, theta)) * posterior_of(theta), theta, *posterior.range)
    remark = "F is the cdf of one observation. It is averaged over the posterior at sampled points, as is its mean."
    work.state("The next observation's cdf", "P(X ≤ x | data)", cdf, remark=remark)
    bounds = predictive_bounds(posterior, curve, request)
    if known_mean is None:
        mean = unless_too_heavy(work, lambda: mean_of(curve, lambda value: _given(posterior, value).mean()))
    else:
        mean = known_mean.value
    report_prediction(work, request, mean, bounds, posterior.model)


def predictive_bounds(posterior: Posterior, curve: Curve, request: Request) -> list[Number | None]:
    """The interval for the next observation: where its cdf, averaged over the posterior, reaches each tail."""
    law, model = cache(lambda theta: _given(posterior, theta)), posterior.model
    moving = [posterior.unknown.parameter.symbol in symbols(end) for end in model.support]
    has_corner = any(moving) or posterior.unknown.parameter == LOCATION

    def tail(x: Number, upper: bool, slack: float) -> Number:
        def at(theta: Number) -> Number:
            with working_digits(_DIGITS):
                return law(theta).sf(x) if upper else law(theta).cdf(x)

        return average(curve, at, [x] if has_corner else [], slack)

    typical, lower = law(midpoint(curve.quantile(Fraction(1, 2)))), request.tails[0]
    if model.family.discrete:
        return [_least_count(tail, typical, q, lower) for q in request.tails]
    ends = [-INF if moving[0] else typical.support[0], INF if moving[1] else typical.support[1]]
    unit = midpoint(typical.quantile(Fraction(3, 4)) - typical.median())
    bounds = []
    for upper, start in ((False, typical.quantile(lower)), (True, typical.upper_quantile(lower))):
        axis = LogAxis(ends[0], ends[1], midpoint(start), unit)
        slope = to_float(divide(typical.density(axis.centre) * axis.stretch, lower))
        bounds.append(where_tail_is(axis, tail, lower, upper, slope))
    return bounds


def _least_count(tail: Tail, typical: Distribution, q: Number, smaller_tail: Number) -> Number:
    """The least whole number at which the cdf reaches q. It is averaged finely only where that is close."""

    def reached(k: int) -> bool:
        if k < typical.support[0]:
            return False
        coarse = tail(k, False, COARSE * to_float(smaller_tail))
        return (tail(k, False, FINE) if real(coarse - q).may_be_zero else coarse) >= q

    return least_holding(reached, floor(typical.quantile(q)))
