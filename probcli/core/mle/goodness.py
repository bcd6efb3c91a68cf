"""Whether a fit is any good: Pearson's χ² for counts, and the Kolmogorov-Smirnov distance for measurements."""

import heapq
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, starmap
from typing import Any, NamedTuple

from probcli.core.errors import InputError, Limit
from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import X, mean, variance
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Operator, Sym, sum_of
from probcli.core.mle.fit import Fit
from probcli.core.mle.sums import Sums
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, floor, is_finite, sqrt
from probcli.core.numeric.real import Number, rough
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

CELLS = Limit(2_000, "values from the least count to the greatest, for a test of fit")

_LEAST_EXPECTED = 5
_SIGNIFICANT = Fraction(5, 100)
# √n·D passes this one time in twenty when the law is given, and less often when it was fitted to the same data.
_KOLMOGOROV = Fraction(136, 100)
_DISPERSION = [mean(X), variance(X)]


class Bin(NamedTuple):
    """The values from `low` to `high`, with how many of them were seen and how many the fit expects."""

    low: Number
    high: Number
    observed: int
    expected: Number

    def joined(self, above: "Bin") -> "Bin":
        """This bin pooled with the one above it."""
        return Bin(self.low, above.high, self.observed + above.observed, self.expected + above.expected)

    @property
    def label(self) -> str:
        """Its values in words: 3, or 3 to 5, or ≥ 6."""
        if not is_finite(self.high):
            return f"≥ {plain(self.low)}"
        return plain(self.low) if self.low == self.high else f"{plain(self.low)} to {plain(self.high)}"

    @property
    def term(self) -> Number:
        """Its part of Pearson's statistic, (O − E)²/E."""
        gap = self.observed - self.expected
        return divide(gap * gap, self.expected)


def judge_fit(work: Work, fit: Fit) -> Cell:
    """The answer `fit`. Returns the evidence against the fit in words, or None if there is no more than chance."""
    likelihood = fit.likelihood
    if likelihood.model.censored or likelihood.model.single:
        raise InputError("--test-fit needs a sample of several values, none of them censored.")
    fitted = likelihood.distribution(fit.values)
    return _chi_squared(work, fit, fitted) if likelihood.family.discrete else _kolmogorov(work, fit, fitted)


def binned(sums: Sums, fitted: Distribution, starts: Sequence[Number]) -> list[Bin]:
    """Counts in bins that begin at these whole numbers. The first and the last take in the tails."""
    observed: Counter[int] = Counter()
    for (x, _), count in (sums.rows or {}).items():
        observed[bisect_right(starts, x) - 1] += count
    bottom, top = fitted.support
    runs = zip([bottom, *starts[1:]], [*(start - 1 for start in starts[1:]), top], strict=True)
    events = [Event(x, x) for x in starts] if starts == fitted.family.outcomes else list(starmap(Event, runs))
    chances = (fitted.density(run.low) if run.low == run.high else fitted.probability(run) for run in events)
    return [Bin(*events[k][:2], observed[k], sums.sample.n * chance) for k, chance in enumerate(chances)]


def _single_values(sums: Sums, fitted: Distribution) -> list[Bin]:
    """A bin for each possible value in the range of the data, and from the start of the support if that is near."""
    (least, greatest), bottom = map(floor, sums.extremes), fitted.support[0]
    least = floor(bottom) if is_finite(bottom) and greatest - bottom <= CELLS.most else least
    CELLS.check(len(fitted.family.outcomes) - 1 if fitted.family.outcomes else greatest - least)
    return [one for one in binned(sums, fitted, fitted.family.outcomes or range(least, greatest + 1)) if one.expected]


def _pooled(bins: list[Bin]) -> list[Bin]:
    """The ends pooled until each expects 5. If a bin between them then expects less than 1, all are pooled so."""
    while len(bins) > 1 and bins[-1].expected < _LEAST_EXPECTED:
        bins[-2:] = [bins[-2].joined(bins[-1])]
    while len(bins) > 1 and bins[0].expected < _LEAST_EXPECTED:
        bins[:2] = [bins[0].joined(bins[1])]
    if all(one.expected >= 1 for one in bins):
        return bins
    runs = bins[:1]
    for one in bins[1:]:
        runs.append(runs.pop().joined(one) if runs[-1].expected < _LEAST_EXPECTED else one)
    return runs


def _chi_squared(work: Work, fit: Fit, fitted: Distribution) -> Cell:
    likelihood = fit.likelihood
    bins = _pooled(_single_values(likelihood.sums, fitted))
    observed, expected = Sym("O"), Sym("E")
    term = (observed - expected) ** 2 / expected
    header = "Value", say("Observed {}", observed), say("Expected {}", ops.equals(expected, Sym("n") * Sym("P"))), term
    title = "Observed against expected, with the ends pooled until each expects 5"
    work.show(table(title, header, bins, lambda one: [one.label, one.observed, one.expected, one.term]))
    terms = sum_of(one.term for one in bins)
    chi2 = work.let("χ²", terms, "Pearson's statistic, the sum of the last column", ("fit", "chi2"))
    free = Sym("cells", len(bins)) - (1 + Sym("fitted", len(likelihood.free)))
    if free.value < 1:
        work.answer(("fit", "df"), None)
        work.answer(("fit", "p_value"), None)
        work.note("There are too few data for a χ² test: pooling leaves no degree of freedom.")
        return None
    df = work.let("df", free, "Degrees of freedom", ("fit", "df"))
    p_value = Distribution.of("chi2", df=df.value).sf(chi2.value)
    work.answer(("fit", "p_value"), p_value)
    work.state("p-value", Operator("P")(ops.RELATIONS[">="](Sym(f"χ²({df.value})"), Num(chi2.value))), value=p_value)
    verdict = "are too far from the fit to be chance" if p_value < _SIGNIFICANT else "are consistent with the fit"
    statistic = say("χ² = {} with df = {}", chi2.value, df.value)
    work.conclude("p-value of the fit", p_value, say("{}. At the 5% level the data {}.", statistic, verdict))
    return say("{}, p = {}", statistic, p_value) if p_value < _SIGNIFICANT else None


def _steps(sums: Sums) -> tuple[Any, Any]:
    """The values in rising order, and for each how many observations are at most that."""
    if sums.rows:
        rows = sorted(sums.rows.items())
        return [x for (x, _), _ in rows], list(accumulate(count for _, count in rows))
    import numpy as np

    order, weights = np.argsort(sums.floats.x), sums.sample.float_weights()
    return sums.floats.x[order], np.cumsum(weights[order])


def _widest_gap(sums: Sums, fitted: Distribution) -> tuple[Number, Number, Number, Number]:
    """The greatest distance between the two cdfs; then where that is, and the data's and the fit's cdf there.

    Both rise, so a stretch whose ends leave no room for a wider gap is skipped, and few values are looked at.
    """
    values, passed = _steps(sums)
    last, heights = len(values) - 1, dict[int, Number]()

    def share(index: int) -> Fraction:
        return Fraction(int(passed[index]) if index >= 0 else 0, sums.sample.n)

    def gap(index: int) -> tuple[Number, Number, Number, Number]:
        x = values[index] if sums.rows else rough(values[index])
        height = heights[index] = fitted.cdf(x)
        below, above = share(index - 1), share(index)
        return max((height - below, x, below, height), (above - height, x, above, height))

    widest, stretches = max(gap(0), gap(last)), [(Fraction(-1), 0, last)]
    while stretches and -stretches[0][0] > widest[0]:
        _, start, end = heapq.heappop(stretches)
        if end - start > 1:
            middle = (start + end) // 2
            widest = max(widest, gap(middle))
            for low, high in ((start, middle), (middle, end)):
                room = max(heights[high] - share(low), share(high - 1) - heights[low])
                heapq.heappush(stretches, (-room, low, high))  # type: ignore[misc]
    return widest


def _kolmogorov(work: Work, fit: Fit, fitted: Distribution) -> Cell:
    likelihood = fit.likelihood
    _, x, share, height = _widest_gap(likelihood.sums, fitted)
    remark = say("The data's own cdf Fₙ and the fitted cdf F are furthest apart at its step at x = {}.", x)
    formula = ops.absolute(Sym("Fₙ(x)", share) - Sym("F(x)", height))
    distance = work.let("D", formula, "Kolmogorov-Smirnov distance", ("fit", "ks"), remark).value
    critical = divide(_KOLMOGOROV, sqrt(likelihood.n))
    if distance > critical:
        verdict = "It is above 1.36/√n = {}, so at the 5% level the data are too far from the fit to be chance."
    else:
        verdict = "It is within 1.36/√n = {}, the 5% bound; but that is lenient to a law fitted to the same data."
    work.conclude(Sym("D"), distance, say(verdict, critical))
    return say("D = {}, above 1.36/√n = {}", distance, critical) if distance > critical else None


def tell_of_overdispersion(work: Work, fit: Fit) -> None:
    """Note counts that vary more than a Poisson's can. Σ (xᵢ − x̄)²/x̄ is then well above its mean, n − 1."""
    likelihood, df = fit.likelihood, fit.likelihood.n - 1
    if likelihood.model.estimator.intervals != "poisson" or not df:
        return
    centre, spread = likelihood.values(_DISPERSION)
    excess = likelihood.n * spread - df * centre
    # Three standard deviations of that statistic, whose variance is 2(n − 1).
    if excess > 0 and excess * excess > 18 * df * centre * centre:
        work.note(
            "The counts are overdispersed: their variance, {}, is well above their mean, {}, and a Poisson's are "
            "equal. Its intervals are then too narrow. Try negbinomial.",
            divide(likelihood.n * spread, df),
            centre,
        )
