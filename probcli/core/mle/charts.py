"""The fit drawn over the data: observed against expected counts, a histogram, or a survival curve."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from fractions import Fraction

from probcli.core.families.distribution import Distribution
from probcli.core.mle.fit import Fit
from probcli.core.mle.goodness import binned
from probcli.core.mle.sums import Sums
from probcli.core.numeric.numbers import exp, floor, magnitude, to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart, Series, Table
from probcli.core.solution.histogram import histogram
from probcli.core.solution.work import Work

_MOST_BINS, _CURVE_POINTS = 16, 72
_VANISHED = Fraction(1, 500)


def show_fit(work: Work, fit: Fit) -> None:
    """Add to the full working the chart or table that sets the fit beside the data."""
    likelihood, model, sums = fit.likelihood, fit.likelihood.model, fit.likelihood.sums
    fitted = likelihood.distribution(fit.values)
    if model.exposure is not None or likelihood.n == 1 or model.binary:
        work.extra(lambda: _likelihood_curve(fit))
    elif model.family.discrete:
        work.extra(lambda: _counts_table(sums, fitted))
        work.extra(lambda: _counts_chart(sums, fitted))
    elif (likelihood.suits_floats or sums.rows) and not likelihood.summary:
        work.extra(lambda: (_survival if model.censored else _histogram)(sums, fitted))


def _grid(low: Number, high: Number) -> list[float]:
    """Evenly spaced points between two ends. Empty where floats cannot draw that range."""
    first, last = to_float(low), to_float(high)
    if max(-first, last) >= 1e150 or last - first <= max(1e-150, abs(first) * 1e-13):
        return []
    return [first + (last - first) * (k + 0.5) / _CURVE_POINTS for k in range(_CURVE_POINTS)]


def _curve(name: str, function: Callable[[Number], Number], grid: Sequence[float]) -> Series:
    return Series(name, "curve", grid, [to_float(function(Fraction(x))) for x in grid])


def _likelihood_curve(fit: Fit) -> Chart | None:
    """With a single count there is nothing to lay a fit over, so the likelihood itself is drawn."""
    parameter, *others = fit.likelihood.free
    best = fit.values[parameter.name]
    if others or parameter.domain.whole:
        return None

    def relative(value: Number) -> Number:
        return exp(fit.likelihood.loglik({parameter.name: value}) - fit.loglik)

    def end(side: int) -> Number:
        """Widen until the likelihood has all but vanished."""
        steps = (best + side * (magnitude(best) or 1) * Fraction(3, 2) ** power for power in range(-60, 12))
        far = next((value for value in steps if relative(value) < _VANISHED), best)
        return min(max(far, parameter.domain.low), parameter.domain.high)

    curve = _curve("likelihood", relative, _grid(end(-1), end(1)))
    return (
        Chart("The likelihood, as a share of its maximum", parameter.name, "L / max L", (curve,)) if curve.x else None
    )


def _runs(sums: Sums) -> range:
    """Where each bin starts, for counts."""
    least, greatest = map(floor, sums.extremes)
    return range(least, greatest + 1, (greatest - least) // _MOST_BINS + 1)


def _counts_table(sums: Sums, fitted: Distribution) -> Table:
    rows = tuple((one.label, one.observed, one.expected) for one in binned(sums, fitted, _runs(sums)))
    footer = ("Total", sums.sample.n, sums.sample.n)
    return Table("Observed and expected counts", ("Value", "Observed", "Expected"), rows, footer)


def _counts_chart(sums: Sums, fitted: Distribution) -> Chart | None:
    if not (_grid(*sums.extremes) and _grid(0, sums.sample.n)):
        return None
    starts = _runs(sums)
    bins, x = binned(sums, fitted, starts), [start + (starts.step - 1) / 2 for start in starts]
    observed = Series("observed", "bars", x, [one.observed for one in bins])
    expected = Series("expected", "points", x, [to_float(one.expected) for one in bins])
    return Chart(f"The fitted {fitted.family.name} over the data", sums.column, "count", (observed, expected))


def _histogram(sums: Sums, fitted: Distribution) -> Chart | None:
    points = sorted(sums.sample.sketch(sums.column)) if _grid(*sums.extremes) else []
    if not (grid := points and _grid(Fraction(points[0][0]), Fraction(points[-1][0]))):
        return None
    whole, density = sum(weight for _, weight in points), fitted.density_function()
    bars = histogram("data", [(x, weight / whole) for x, weight in points], density=True)
    curve = _curve("fit", lambda x: density(x) if fitted.takes(x) else 0, grid)
    return Chart(f"The fitted {fitted.family.name} over the data", sums.column, "density", (bars, curve))


def _survival(sums: Sums, fitted: Distribution) -> Chart | None:
    """Censored values have no place in a histogram, so the data are drawn as the Kaplan-Meier estimate."""
    if not (grid := _grid(*sums.extremes)):
        return None
    series = [_curve("fit", fitted.sf, grid)]
    if sums.rows:
        at_risk, times, shares = sums.sample.n, [], [1.0]
        # At a tie, a value that was observed comes before one that was censored.
        for (x, observed), count in sorted(sums.rows.items(), key=lambda row: (row[0][0], not row[0][1])):
            shares.append(shares[-1] * (1 - count / at_risk if observed else 1))
            times.append(to_float(x))
            at_risk -= count
        series.insert(0, Series("data (Kaplan-Meier)", "bars", grid, [shares[bisect_left(times, x)] for x in grid]))
    return Chart(f"Survival under the fitted {fitted.family.name}", sums.column, "P(X > x)", tuple(series))
