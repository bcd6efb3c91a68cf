"""A prior over a list of values: Bayes' theorem as a table."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from probcli.core.errors import InputError, Limit
from probcli.core.families.distribution import Distribution
from probcli.core.families.search import least_holding
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import compare
from probcli.core.formula.expr import Num, Operator, Sym, sum_of, symbols
from probcli.core.formula.notation import text_of
from probcli.core.map import report
from probcli.core.map.posterior import law_at, mle_of
from probcli.core.map.prior import Prior, UnknownParameter
from probcli.core.map.report import EVIDENCE, Ask, Findings, Request
from probcli.core.map.working import DATA, PRIOR, posterior_of, state_substitution
from probcli.core.mle.derivation import state_likelihood
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.report import hat
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, floor, to_float, total
from probcli.core.numeric.real import Number
from probcli.core.numeric.roots import find_root
from probcli.core.solution.blocks import Cell, Chart, Series, say
from probcli.core.solution.tables import MOST_ROWS, listed, table
from probcli.core.solution.work import Work

VALUES = Limit(20_000, "values of a discrete prior")
# Each step of the search for the next observation's interval takes a cdf at every value.
_MOST_MIXED = 200
_MOST_BARS = 12

Probabilities = Mapping[Number, Number]


def label_of(value: Number) -> str:
    """A value's name among the answers: 0.5, 1/3 or -2."""
    return text_of(Num(value), 15).replace("−", "-").replace(" ", "")


def solve_discrete(
    work: Work, likelihood: Likelihood, prior: Prior, unknown: UnknownParameter, request: Request
) -> Findings:
    """The posterior probability of each value, and all that follows from those."""
    theta, name = unknown.symbol, unknown.name
    state_likelihood(work, likelihood, with_log=False)
    state_substitution(work, unknown)
    if any(unknown.parameter.symbol in symbols(end) for end in likelihood.model.support):
        least, greatest = likelihood.sums.extremes
        work.explain("Here {} and {}.", ops.equals(Sym("min xᵢ"), least), ops.equals(Sym("max xᵢ"), greatest))
    heights = {value: _likelihood_at(likelihood, unknown, value) for value in prior.table}
    evidence, posterior = _state_table(work, theta, prior.table, heights)
    work.answer("posterior", {label_of(value): chance for value, chance in posterior.items()})
    mode = _state_mode(work, theta, posterior)
    report.conclude(work, {name: theta}, {name: mode}, {name: mle_of(likelihood, unknown)})
    work.conclude(Operator("P")(ops.given(ops.equals(theta, mode), DATA)), posterior[mode])
    mean = report.mean_part(work, {name: theta}, lambda _: _mean(work, theta, posterior))
    how = "of the posterior: the first values at which its running total reaches those"
    report.interval_part(work, request, {name: theta}, lambda _: [_quantile(posterior, q) for q in request.tails], how)
    if request.ask:
        _probability(work, request.ask, posterior)
    report.evidence_part(work, likelihood, lambda: work.let(EVIDENCE, ops.ln(evidence), "Log evidence", "log_evidence"))
    work.part(["predictive"], lambda: _prediction(work, likelihood, unknown, posterior, request))
    work.extra(lambda: _chart(name, prior.table, posterior))
    return Findings(name, mean, None)


def _likelihood_at(likelihood: Likelihood, unknown: UnknownParameter, value: Number) -> Number:
    domain = unknown.parameter.domain
    if value not in domain:
        raise InputError(f"--prior has the value {plain(value)}, but {unknown.name} must be {domain.words}.")
    point = unknown.point(value)
    found = likelihood.value(point, likelihood.loglik(point))
    if found is None:
        raise InputError(f"The likelihood at {unknown.name} = {plain(value)} is past the limit of a number's size.")
    return found


def _state_table(work: Work, theta: Sym, prior: Probabilities, heights: Probabilities) -> tuple[Sym, Probabilities]:
    """Prior times likelihood, and each product's share of their sum. Returns that sum and the shares."""
    products = {value: prior[value] * heights[value] for value in prior}
    evidence = total(products.values())
    if evidence == 0:
        raise InputError("The data are impossible at every value that --prior allows. Give a wider prior.")
    posterior = {value: divide(product, evidence) for value, product in products.items()}
    joint = PRIOR(theta) * Operator("L")(theta)
    remark = say("The divisor is {}.", ops.equals(Sym("P(data)"), ops.big_sum(joint)))
    work.state("Bayes' theorem", posterior_of(theta), joint / Sym("P(data)"), remark=remark)
    shown, title = list(prior), None
    if len(prior) > MOST_ROWS and not all(posterior.values()):
        shown, title = [value for value in prior if posterior[value]], "The values that the data allow"

    def row(value: Number) -> list[Cell]:
        return [Num(value), prior[value], heights[value], products[value], posterior[value]]

    header: list[Cell] = [theta, say("Prior {}", Sym("π")), say("Likelihood {}", Sym("L")), "Product", "Posterior"]
    work.show(lambda: table(title, header, shown, row, ["Σ", "", "", evidence, 1]))
    return Sym("P(data)", evidence), posterior


def _state_mode(work: Work, theta: Sym, posterior: Probabilities) -> Number:
    """The least of the values with the greatest probability."""
    highest = max(posterior.values())
    best = [value for value, chance in posterior.items() if compare(chance, highest) == 0]
    work.state("MAP: the posterior's mode", hat(theta.name), best[0], remark="It has the greatest posterior.")
    if len(best) > 1:
        work.note("The MAP is not unique: {} tie, and the least is given.", listed([Num(value) for value in best]))
    return best[0]


def _mean(work: Work, theta: Sym, posterior: Probabilities) -> Number:
    terms = sum_of(Num(value) * chance for value, chance in posterior.items() if chance)
    general = ops.big_sum(theta * posterior_of(theta))
    work.state("Posterior mean", f"E[{theta.name} | data]", general, terms, value=(mean := terms.value))
    return mean


def _quantile(posterior: Probabilities, q: Number) -> Number:
    running = zip(posterior, accumulate(posterior.values(), lambda a, b: total([a, b])), strict=True)
    return next(value for value, below in running if compare(below, q) >= 0)


def _probability(work: Work, ask: Ask, posterior: Probabilities) -> None:
    chances = sum_of(posterior[event.low] for event in ask.events)
    report.state_probability(work, ask, chances, chances.value, "The sum of the posterior over those values.")


def _prediction(
    work: Work, likelihood: Likelihood, unknown: UnknownParameter, posterior: Probabilities, request: Request
) -> None:
    """The next observation is a mixture of its laws at each value."""
    if not report.can_predict(likelihood.model):
        return
    mixture = [(law_at(likelihood, unknown, value), p) for value, p in posterior.items() if p]
    means = [mean * p for law, p in mixture if (mean := law.mean()) is not None]
    bounds = [_mixed_quantile(mixture, q) if len(mixture) <= _MOST_MIXED else None for q in request.tails]
    work.explain("The next observation has its law at each value, weighted by the posterior.")
    mean = total(means) if len(means) == len(mixture) else None
    report.report_prediction(work, request, mean, bounds, likelihood.model)


def _mixed_quantile(mixture: list[tuple[Distribution, Number]], q: Number) -> Number:
    def excess(x: Number) -> Number:
        return total(p * law.cdf(x) for law, p in mixture) - q

    quantiles = [law.quantile(q) for law, _ in mixture]
    low, high = min(quantiles), max(quantiles)
    if low == high:
        return low
    if mixture[0][0].family.discrete:
        return least_holding(lambda k: compare(excess(k), 0) >= 0, floor(low))
    return find_root(excess, low, high)


def _chart(name: str, prior: Probabilities, posterior: Probabilities) -> Chart:
    is_short = len(prior) <= _MOST_BARS
    across: Any = list(map(label_of if is_short else to_float, prior))
    columns = {"prior": prior, "posterior": posterior}
    series = [
        Series(label, "bars" if is_short else "points", across, [*map(to_float, column.values())])
        for label, column in columns.items()
    ]
    return Chart("Prior and posterior", name, "probability", tuple(series))
