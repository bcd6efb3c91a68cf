"""The categorical and multinomial fits: each probability is its category's share."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from probcli.core.data import Sample
from probcli.core.errors import InputError, Limit
from probcli.core.families.family import Family
from probcli.core.families.parameters import PROBABILITY
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Operator, Sym, sum_of
from probcli.core.mle import intervals
from probcli.core.mle.intervals import Confidence
from probcli.core.mle.question import FitQuestion
from probcli.core.mle.report import (
    INTERVALS,
    MEASURES,
    Estimate,
    Height,
    compare,
    from_log,
    measures,
    report_errors,
    report_estimates,
    report_intervals,
)
from probcli.core.mle.verify import TOLERANCE, search, tabulate
from probcli.core.numeric.numbers import divide, exp, ln, power, product, sqrt, to_float, total
from probcli.core.numeric.real import Number, rough
from probcli.core.numeric.special import choose
from probcli.core.solution.blocks import Chart, Series, say
from probcli.core.solution.tables import MOST_ROWS, listed, table
from probcli.core.solution.work import Work

CATEGORIES = Limit(20_000, "categories in a fit", "Check that the column holds labels.")
EXACT_CATEGORIES = Limit(200, "categories for --interval exact")

_COUNT, _P, _LAGRANGE, _N = Sym("nₖ"), Sym("pₖ"), Sym("λ"), Sym("n")
_MOST_EXACT_FACTORS = 100


def log_ways(columns: Sequence[str]) -> list[Expr]:
    """The derived columns for the multinomial coefficients: the log-factorials of a row's total, and of each count."""
    cells = [Sym(column) for column in columns]
    return [ops.log_gamma(count + 1) for count in (sum_of(cells), *cells)]


@dataclass(frozen=True)
class Categories:
    """The likelihood of counts by label. A multinomial's are one draw, or the totals of the `draws` in its rows."""

    family: Family
    counts: Mapping[str, int]
    draws: Sample | None = None

    def __post_init__(self) -> None:
        if not self.n:
            raise InputError("The counts are all 0: there is no data.")

    @property
    def n(self) -> int:
        """How many observations there are in all."""
        return sum(self.counts.values())

    @property
    def shares(self) -> dict[str, Number]:
        """The maximum-likelihood estimate."""
        n = self.n
        return {label: divide(count, n) for label, count in self.counts.items()}

    def ways(self) -> Number:
        """The likelihood's constant factor: the multinomial coefficient, or 1 for a categorical."""
        if self.family.labelled:
            return 1
        if self.draws:
            whole, *parts = map(self.draws.total, log_ways(self.draws.columns))
            return exp(whole - total(parts))
        so_far = 0
        return product(choose(so_far := so_far + count, count) for count in self.counts.values())

    def loglik(self, probs: Mapping[str, Number]) -> Number:
        """The log-likelihood at these probabilities."""
        return ln(self.ways()) + total(count * ln(probs[label]) for label, count in self.counts.items() if count)

    def value(self, probs: Mapping[str, Number], loglik: Number) -> Number | None:
        """The likelihood itself, given its logarithm: a fraction where it is one."""
        if len(self.counts) > _MOST_EXACT_FACTORS:
            return from_log(loglik)
        return self.ways() * product(power(probs[label], count) for label, count in self.counts.items())

    def height(self, probs: Mapping[str, Number]) -> Height:
        """The likelihood there, and its logarithm."""
        loglik = self.loglik(probs)
        return Height(loglik, self.value(probs, loglik))


def state_likelihood(work: Work, likelihood: Categories, with_log: bool = True) -> None:
    """The first two steps: the likelihood and its logarithm, which is an aside unless `with_log`."""
    ways, multinomial = Sym("C"), not likelihood.family.labelled
    factors, terms = ops.big_product(_P**_COUNT), ops.big_sum(_COUNT * ops.ln(_P))
    remark = "Category k has probability pₖ and was seen nₖ times."
    if multinomial:
        each = "is the product over the rows of" if likelihood.draws else "="
        remark += f" C {each} n!/Π nₖ!, the number of orders in which the counts can arise."
    work.state("Likelihood", Operator("L")(Sym("p")), ways * factors if multinomial else factors, remark=remark)
    with nullcontext() if with_log else work.aside():
        work.state("Log-likelihood", Operator("ℓ")(Sym("p")), ops.ln(ways) + terms if multinomial else terms)


def fit_categories(work: Work, likelihood: Categories, question: FitQuestion) -> None:
    """The whole solution for counts by label: each probability is its share of the data."""
    counts, n, shares = likelihood.counts, likelihood.n, likelihood.shares
    question.pose(work)
    if question.confidence.method == "exact":
        EXACT_CATEGORIES.check(len(counts))
    _derive(work, likelihood)
    found = [Estimate((label,), say("{}({})", Sym("p̂"), label), p, Num(p)) for label, p in shares.items()]
    report_estimates(work, found)
    if unseen := [label for label, count in counts.items() if not count]:
        work.note(
            "Never seen: {}. An estimate of 0 is on a boundary and has no standard error; `probcli smooth` gives "
            "such a category some probability.",
            listed(unseen),
        )

    def errors() -> list[Number | None]:
        formula = ops.sqrt(Sym("p̂ₖ") * (1 - Sym("p̂ₖ")) / _N)
        work.state("Standard error, from the observed information", "se", formula)
        values = [sqrt(divide(p * (1 - p), n)) or None for p in shares.values()]
        report_errors(work, found, values)
        return values

    standard_errors = work.part(["se"], errors)
    work.part(INTERVALS, lambda: _intervals(work, likelihood, found, question.confidence))
    work.part(MEASURES, lambda: _measures(work, likelihood))
    others = question.others.items()
    question.if_asked(
        work, "compare", lambda: compare(work, likelihood.height(shares), {k: likelihood.height(p) for k, p in others})
    )
    question.if_asked(work, "numeric", lambda: _verify(work, counts, found, standard_errors()))
    work.extra(lambda: _chart(shares))


def _derive(work: Work, likelihood: Categories) -> None:
    """The givens, and the steps to each category's share."""
    counts, shares = likelihood.counts, likelihood.shares
    work.read("family", likelihood.family.name)
    work.read("counts", dict(counts), symbol=_COUNT.name)
    work.given("observations", "n", likelihood.n)
    state_likelihood(work, likelihood)
    constrained = Sym("(ℓ − λ·(Σ pₖ − 1))")
    why = "The probabilities must sum to 1. The Lagrange multiplier λ holds them to that."
    work.state("Derivative, set to zero", ops.partial(constrained, _P), _COUNT / _P - _LAGRANGE, 0, remark=why)
    why = "So pₖ = nₖ/λ, and these sum to 1 when λ = Σ nₖ = n. It is a maximum, as ℓ is concave."
    work.state("Estimate", "p̂ₖ", _COUNT / _N, remark=why)
    header, n = ("Category", _COUNT, _COUNT / _N, Sym("p̂ₖ")), likelihood.n
    work.show(lambda: table(None, header, list(counts), lambda k: [k, counts[k], Num(counts[k]) / n, shares[k]]))


def _intervals(work: Work, likelihood: Categories, found: Sequence[Estimate], confidence: Confidence) -> None:
    counts = likelihood.counts.values()
    by_count = {count: intervals.proportion(confidence, count, likelihood.n) for count in set(counts)}
    bounds = {count: interval.bounds(confidence, PROBABILITY) for count, interval in by_count.items()}
    report_intervals(work, found, [bounds[count] for count in counts], confidence, by_count[max(counts)].method)


def _measures(work: Work, likelihood: Categories) -> None:
    counts, shares = likelihood.counts, likelihood.shares
    terms = [count * ops.ln(Num(shares[label])) for label, count in counts.items() if count]
    if not likelihood.family.labelled:
        terms.insert(0, ops.ln(Sym("C", likelihood.ways())))
    loglik = work.let("ℓ̂", sum_of(terms), "Log-likelihood at the maximum").value
    measures(work, loglik, likelihood.value(shares, loglik), len(counts) - 1, likelihood.n)


def _chart(shares: Mapping[str, Number]) -> Chart:
    title, shown = "The estimates", list(shares)
    if len(shares) > MOST_ROWS:
        title, shown = "The estimates, the largest only", sorted(shares, key=lambda label: -shares[label])[:MOST_ROWS]
    series = Series("estimate", "bars", shown, [to_float(shares[label]) for label in shown])
    return Chart(title, "", "probability", (series,))


def _verify(
    work: Work, counts: Mapping[str, int], estimates: Sequence[Estimate], errors: Sequence[Number | None]
) -> None:
    """Search over the log-odds of the categories that were seen, in units of about a standard error."""
    import numpy as np

    seen = np.array([to_float(count) for count in counts.values() if count])

    def factors(steps: Any) -> Any:
        """ln of each probability over its share, when all but the first are moved."""
        moves = np.append(0, steps) / np.sqrt(seen)
        return moves - np.log1p(seen @ np.expm1(moves) / seen.sum())

    steps = search(lambda steps: -seen @ factors(steps), [0.7] * (len(seen) - 1)) if len(seen) > 1 else []
    moved = iter(np.exp(factors(steps)))
    doubt = TOLERANCE * math.sqrt(len(seen))
    pairs = zip(estimates, errors, strict=True)
    found = [one.value and one.value * rough(next(moved)) + rough(0, doubt) * (error or 0) for one, error in pairs]
    tabulate(work, estimates, found)
