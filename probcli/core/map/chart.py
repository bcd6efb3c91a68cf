"""The chart of prior, likelihood and posterior."""

import decimal
import math
from collections.abc import Callable, Mapping
from fractions import Fraction

from probcli.core.dist.charts import bulk
from probcli.core.errors import InputError
from probcli.core.map.posterior import Posterior
from probcli.core.numeric.numbers import is_finite, midpoint, to_float
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Chart, Series

_POINTS = 160
# The prior is brought into view only while the posterior keeps this share of the width.
_LEAST_SHARE = 8

LogCurve = Callable[[Number], Number]


def scaled_curves(
    name: str, logs: Mapping[str, LogCurve], low: Number, high: Number, title: str = "Prior, likelihood and posterior"
) -> Chart | None:
    """Each is scaled to the same height, as they are in different units."""
    xs = [midpoint(low + (high - low) * Fraction(2 * i + 1, 2 * _POINTS)) for i in range(_POINTS)]
    across = [to_float(x) for x in xs]
    if len(set(across)) < _POINTS or not all(map(math.isfinite, across)):
        return None
    drawn = []
    for label, log in logs.items():
        heights = [_height(log, x) for x in xs]
        if is_finite(top := max(heights)):
            drawn.append(Series(label, "curve", across, [math.exp(to_float(y - top)) for y in heights]))
    return Chart(f"{title}, each scaled to its peak", name, "", tuple(drawn))


def _height(log: LogCurve, x: Number) -> Number:
    try:
        return log(x)
    except (InputError, decimal.Overflow):
        return -INF


def _view(posterior: Posterior, quantile: Callable[[Number], Number]) -> tuple[Number, Number]:
    """The bulk of the posterior, widened to take in the likelihood and the prior where they are near."""
    first, lower, upper, last = (quantile(Fraction(q, 1000)) for q in (1, 250, 750, 999))
    low, high = max(first, lower - 5 * (upper - lower)), min(last, upper + 5 * (upper - lower))
    width, (least, greatest), law = high - low, posterior.domain, posterior.prior.distribution
    wanted = [] if posterior.mle is None else [posterior.mle + side * width * Fraction(1, 2) for side in (-1, 1)]
    if not posterior.prior.vague:
        wanted += [*(bulk(law) if law else posterior.prior.support), least, greatest]
    for end in wanted:
        end = min(max(end, least), greatest)
        if is_finite(end) and max(high, end) - min(low, end) <= _LEAST_SHARE * width:
            low, high = min(low, end), max(high, end)
    return low, high


def chart(posterior: Posterior, quantile: Callable[[Number], Number]) -> Chart | None:
    """Prior, likelihood and posterior, around the posterior that has this `quantile` function."""
    first, last = posterior.prior.support
    heights: dict[Number, Number] = {}

    def prior(x: Number) -> Number:
        return posterior.log_prior_at(x) if first < x < last else -INF

    def likelihood(x: Number) -> Number:
        if x not in heights:
            heights[x] = posterior.loglik(x) if posterior.likelihood.allows(posterior.unknown.point(x)) else -INF
        return heights[x]

    logs = {"prior": prior, "likelihood": likelihood, "posterior": lambda x: prior(x) + likelihood(x)}
    return scaled_curves(posterior.unknown.name, logs, *_view(posterior, quantile))
