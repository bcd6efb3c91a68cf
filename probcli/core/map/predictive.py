"""The next observation, when its distribution must be averaged over the posterior numerically."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial

from probcli.core.families.distribution import Distribution
from probcli.core.families.parameters import LOCATION
from probcli.core.families.search import least_holding
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Operator, Sym, symbols
from probcli.core.map.averages import average, mean_of, where_tail_is
from probcli.core.map.axis import LogAxis
from probcli.core.map.curve import Curve
from probcli.core.map.posterior import Posterior, law_at
from probcli.core.map.report import Request, can_predict, report_prediction
from probcli.core.map.working import posterior_of
from probcli.core.numeric.numbers import floor, magnitude, midpoint, to_float
from probcli.core.numeric.real import INF, Number, working_digits
from probcli.core.solution.work import Work

# The averages are taken in floats, but a term exp(−u) needs every digit of u, up to the 1e19 at which it is 0.
_DIGITS = 28
# The errors allowed in a tail, as shares of the one that is sought: far from it, and within `_CLOSE` of it.
_COARSE, _FINE, _CLOSE = 1e-5, 3e-12, Fraction(1, 1000)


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
    law = cache(partial(law_at, posterior.likelihood, posterior.unknown))
    bounds = predictive_bounds(posterior, curve, law, request.tails[0])
    mean = known_mean.value if known_mean else mean_of(work, curve, lambda value: law(value).mean())
    report_prediction(work, request, mean, bounds, posterior.model)


def predictive_bounds(
    posterior: Posterior, curve: Curve, law: Callable[[Number], Distribution], share: Number
) -> list[Number | None]:
    """The interval for the next observation: where its `law`, averaged over the posterior, has this share beyond."""
    parameter, point = posterior.unknown.parameter, cache(curve.axis.point)
    moving = [parameter.symbol in symbols(end) for end in posterior.model.support]

    def tail(x: Number, upper: bool) -> Number:
        """It is averaged finely only where it is close to the share."""

        def at(u: float) -> Number:
            theta = point(u)
            with working_digits(_DIGITS):
                return law(theta).sf(x) if upper else law(theta).cdf(x)

        corners = [curve.axis.place(x)] if any(moving) or parameter == LOCATION else []
        coarse = average(curve, at, corners, _COARSE * to_float(share))
        is_close = magnitude(coarse - share) < _CLOSE * share
        return average(curve, at, corners, _FINE * to_float(share)) if is_close else coarse

    typical = law(midpoint(curve.quantile(Fraction(1, 2))))
    lower, upper = typical.quantile(share), typical.upper_quantile(share)
    if typical.family.discrete:
        return [
            least_holding(lambda k: k >= typical.support[0] and tail(k, upper=False) >= share, floor(lower)),
            least_holding(lambda k: tail(k, upper=True) <= share, floor(upper)),
        ]
    low, high = -INF if moving[0] else typical.support[0], INF if moving[1] else typical.support[1]
    unit = midpoint(typical.quantile(Fraction(3, 4)) - typical.median())
    return [
        where_tail_is(LogAxis(low, high, midpoint(start), unit), partial(tail, upper=is_upper), share, is_upper)
        for start, is_upper in ((lower, False), (upper, True))
    ]
