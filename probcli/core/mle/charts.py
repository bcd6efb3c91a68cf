"""The fit drawn over the data: observed against expected counts, a histogram, or a survival curve."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import X
from probcli.core.families.event import Event
from probcli.core.mle.fit import Fit
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.program import Program
from probcli.core.mle.summary import NormalSummary
from probcli.core.numeric.numbers import exp, floor, magnitude, to_float
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Cell, Chart, Series, Table
from probcli.core.solution.histogram import histogram
from probcli.core.solution.work import Work

_MOST_CLASSES, _CURVE_POINTS = 16, 72
_VANISHED = Fraction(1, 500)


def show_fit(work: Work, likelihood: Likelihood, fit: Fit) -> None:
    """Add to the full working the chart or table that sets the fit beside the data."""
    model, fitted = likelihood.model, likelihood.distribution(fit.values)
    if model.exposure is not None or likelihood.n == 1 or model.binary:
        work.extra(lambda: _likelihood_curve(likelihood, fit))
    elif model.family.discrete:
        work.extra(lambda: _counts_table(likelihood, fitted))
        work.extra(lambda: _counts_chart(likelihood, fitted))
    elif (likelihood.suits_floats or likelihood.sums.rows) and not isinstance(likelihood.sums.sample, NormalSummary):
        work.extra(lambda: (_survival if model.censored else _histogram)(likelihood, fitted))


def _grid(low: float, high: float, count: int) -> list[float]:
    return [low + (high - low) * (k + 0.5) / count for k in range(count)]


def _drawable(*values: float) -> bool:
    return all(abs(value) < 1e150 for value in values) and values[-1] - values[0] > max(1e-150, abs(values[0]) * 1e-13)


def _likelihood_curve(likelihood: Likelihood, fit: Fit) -> Chart | None:
    """With a single count there is nothing to lay a fit over, so the likelihood itself is drawn."""
    parameter, *others = likelihood.free
    best = fit.values[parameter.name]
    if others or parameter.domain.whole:
        return None

    def relative(value: Number) -> Number:
        return exp(likelihood.loglik({parameter.name: value}) - fit.loglik)

    def end(side: int) -> float:
        """Widen until the likelihood has all but vanished."""
        steps = (best + side * (magnitude(best) or 1) * Fraction(3, 2) ** power for power in range(-60, 12))
        far = next((value for value in steps if relative(value) < _VANISHED), best)
        return to_float(min(max(far, parameter.domain.low), parameter.domain.high))

    low, high = end(-1), end(1)
    if not _drawable(low, high):
        return None
    grid = _grid(low, high, _CURVE_POINTS)
    series = Series("likelihood", "curve", grid, _curve(relative, grid))
    return Chart("The likelihood, as a share of its maximum", parameter.name, "L / max L", (series,))


def _classes(likelihood: Likelihood, fitted: Distribution) -> list[tuple[str, int, Number]]:
    """Each run of values with its observed and expected count. The first and last take in the tails."""
    least, greatest = map(floor, likelihood.sums.extremes)
    width = -(-(greatest - least + 1) // _MOST_CLASSES)
    bottom, top = fitted.support
    starts = range(least, greatest + 1, width)
    observed = [0] * len(starts)
    for (x, _), count in (likelihood.sums.rows or {}).items():
        observed[(floor(x) - least) // width] += count
    classes = []
    for start, count in zip(starts, observed, strict=True):
        low, high = bottom if start == least else start, top if start == starts[-1] else start + width - 1
        label = f"≥ {low}" if high == INF else str(low) if low == high else f"{low} to {high}"
        classes.append((label, count, likelihood.n * fitted.probability(Event(low, high))))
    return classes


def _counts_table(likelihood: Likelihood, fitted: Distribution) -> Table:
    rows: Iterable[tuple[Cell, ...]] = _classes(likelihood, fitted)
    footer = ("Total", likelihood.n, likelihood.n)
    return Table("Observed and expected counts", ("Value", "Observed", "Expected"), tuple(rows), footer)


def _counts_chart(likelihood: Likelihood, fitted: Distribution) -> Chart | None:
    labels, observed, expected = zip(*_classes(likelihood, fitted), strict=True)
    least, greatest = map(to_float, likelihood.sums.extremes)
    if not _drawable(least, greatest) or not _drawable(0, to_float(likelihood.n)):
        return None
    width = math.ceil((greatest - least + 1) / _MOST_CLASSES)
    x = [least + index * width + (width - 1) / 2 for index in range(len(labels))]
    series = Series("observed", "bars", x, observed), Series("expected", "points", x, list(map(to_float, expected)))
    return Chart(f"The fitted {likelihood.family.name} over the data", likelihood.sums.column, "count", series)


def _curve(function: Callable[[Number], Number], x: Sequence[float]) -> list[float]:
    return [to_float(function(Fraction(point))) for point in x]


def _histogram(likelihood: Likelihood, fitted: Distribution) -> Chart | None:
    sums = likelihood.sums
    if not _drawable(*map(to_float, sums.extremes)):
        return None
    points = sorted(sums.sample.sketch(sums.column))
    low, high, whole = points[0][0], points[-1][0], sum(weight for _, weight in points)
    if not _drawable(low, high):
        return None
    bars = histogram("data", [(x, weight / whole) for x, weight in points], density=True)
    grid = _grid(low, high, _CURVE_POINTS)
    # The density's constants are computed once for the whole curve.
    formula = Program([fitted.formula(fitted.family.density, X)])
    constants = formula.constants({})
    curve = _curve(lambda x: formula.run(x, constants)[0] if fitted.takes(x) else 0, grid)
    series = bars, Series("fit", "curve", grid, curve)
    return Chart(f"The fitted {likelihood.family.name} over the data", sums.column, "density", series)


def _survival(likelihood: Likelihood, fitted: Distribution) -> Chart | None:
    """Censored values have no place in a histogram, so the data are drawn as the Kaplan-Meier estimate."""
    sums = likelihood.sums
    low, high = map(to_float, sums.extremes)
    if not _drawable(low, high):
        return None
    grid = _grid(low, high, _CURVE_POINTS)
    series = [Series("fit", "curve", grid, _curve(fitted.sf, grid))]
    if sums.rows:
        at_risk, share, times, shares = likelihood.n, 1.0, [], [1.0]
        for (x, observed), count in sorted(sums.rows.items(), key=lambda row: (row[0][0], not row[0][1])):
            share *= 1 - count / at_risk if observed else 1
            at_risk -= count
            times.append(to_float(x))
            shares.append(share)
        series.insert(0, Series("data (Kaplan-Meier)", "bars", grid, [shares[bisect_left(times, x)] for x in grid]))
    return Chart(f"Survival under the fitted {likelihood.family.name}", sums.column, "P(X > x)", tuple(series))
