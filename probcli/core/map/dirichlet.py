"""Counts by label under a Dirichlet prior, which is the conjugate one."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache

from probcli.core.errors import InputError, listing
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Sym
from probcli.core.map import report
from probcli.core.map.prior import FLAT, JEFFREYS, Prior
from probcli.core.map.report import EVIDENCE, Ask, Request
from probcli.core.map.working import product_is, state_density, state_log_posterior
from probcli.core.mle.categories import Categories, state_likelihood
from probcli.core.numeric.numbers import divide, ln, total
from probcli.core.numeric.real import Number
from probcli.core.numeric.special import log_gamma
from probcli.core.solution.bars import bar_chart
from probcli.core.solution.blocks import Cell, Chart, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

_P, _COUNT, _ALPHA, _UPDATED = Sym("pₖ"), Sym("nₖ"), Sym("αₖ"), Sym("aₖ")
_MOST_BARS = 8

ByLabel = Mapping[str, Number]


def concentrations(prior: Prior, labels: Iterable[str]) -> dict[str, Number]:
    """The prior's α for each label. It may name categories that were never seen."""
    seen = list(labels)
    found: dict[str, Number]
    if prior.vague:
        found = dict.fromkeys(seen, 1 if prior.kind == FLAT else Fraction(1, 2))
    elif missing := [label for label in seen if label not in prior.settings]:
        raise InputError(f"--prior has no alpha for {listing(missing)}. Give one for every category.")
    else:
        found = {label: prior.settings[label] for label in (*seen, *prior.settings)}
    if len(found) < 2:
        raise InputError(f"There is only one category, {listing(found)}. Name the others, with counts of 0.")
    return found


def _log_beta(alphas: Iterable[Number]) -> Number:
    repeats = Counter(alphas)
    whole = total(times * alpha for alpha, times in repeats.items())
    return total(times * log_gamma(alpha) for alpha, times in repeats.items()) - log_gamma(whole)


def solve_dirichlet(work: Work, likelihood: Categories, prior: Prior, request: Request) -> None:
    """The posterior of the categories' probabilities."""
    alphas = concentrations(prior, likelihood.counts)
    counts, n = {label: likelihood.counts.get(label, 0) for label in alphas}, likelihood.n
    work.read("family", likelihood.family.name)
    work.read("counts", counts, symbol=_COUNT.name)
    work.given("observations", "n", n)
    _state_objective(work, likelihood, prior)
    updated = {label: alphas[label] + counts[label] for label in alphas}
    whole = total(updated.values())
    modes = _state_mode(work, alphas, counts, updated)
    if request.ask:
        _answer(work, request.ask, updated, whole)
    work.part(["log_evidence"], lambda: _evidence(work, likelihood, alphas, updated))
    labels = {label: label for label in alphas}
    report.conclude(work, labels, modes, {label: divide(count, n) for label, count in counts.items()})
    with work.aside("posterior_mean", "predictive"):
        _state_mean(work, alphas, n)
    means = report.mean_part(work, labels, lambda label: divide(updated[label], whole))
    marginal = cache(lambda a: [*map(Distribution.of("beta", alpha=a, beta=whole - a).quantile, request.tails)])
    how = "of Beta(aₖ, Σ aₖ − aₖ), the posterior of pₖ alone"
    report.interval_part(work, request, labels, lambda label: marginal(updated[label]), how)
    work.answer("conjugate", {"alpha": updated})
    work.part(["predictive"], lambda: work.answer("predictive", {"mean": dict(means())}))
    work.extra(lambda: _chart(alphas, counts, updated))


def _state_mode(work: Work, alphas: ByLabel, counts: ByLabel, updated: ByLabel) -> ByLabel:
    excess = {label: max(a - 1, 0) for label, a in updated.items()}
    room = total(excess.values())
    weight, why = _UPDATED - 1, "That is where a Dirichlet density peaks."
    if poles := [label for label, a in updated.items() if a < 1]:
        weight, why = ops.maximum(weight, 0), "A category with aₖ < 1 gets 0."
        work.note(
            "The posterior density grows without bound as the probability of {} nears 0, as aₖ < 1. The MAP puts 0 "
            "there, and shares the rest in proportion to aₖ − 1.",
            listed(poles),
        )
    work.state("MAP: the posterior's mode", "p̂ₖ", weight / ops.big_sum(weight), remark=why)

    def row(label: str) -> list[Cell]:
        return [label, counts[label], alphas[label], Num(updated[label]), Num(excess[label]) / room]

    work.show(lambda: table(None, ("Category", _COUNT, _ALPHA, _UPDATED, "MAP"), list(alphas), row))
    return {label: divide(share, room) for label, share in excess.items()}


def _state_mean(work: Work, alphas: ByLabel, n: Number) -> None:
    work.let("A", Sym("n", n) + Sym("Σ αₖ", total(alphas.values())), "Total of the posterior's parameters")
    why = "This is also the chance that the next observation is k."
    work.state("Posterior mean", "E[pₖ | data]", _UPDATED / Sym("A"), remark=why)
    rule = "Add-ε smoothing, (nₖ + ε)/(n + Kε), is the mean under Dirichlet(ε) and the mode under Dirichlet(ε + 1)."
    alpha, *others = set(alphas.values())
    work.explain("{}{}", rule, "" if others else say(" So here the posterior mean is add-{} smoothing.", Num(alpha)))


def _evidence(work: Work, likelihood: Categories, alphas: ByLabel, updated: ByLabel) -> None:
    formula = Sym("ln B(a)", _log_beta(updated.values())) - Sym("ln B(α)", _log_beta(alphas.values()))
    if not likelihood.family.labelled:
        formula = Sym("ln C", ln(likelihood.ways())) + formula
    work.let(EVIDENCE, formula, "Log evidence", "log_evidence", "B(α) = Π Γ(αₖ)/Γ(Σ αₖ) normalises a Dirichlet.")


def _state_objective(work: Work, likelihood: Categories, prior: Prior) -> None:
    state_likelihood(work, likelihood, with_log=False)
    remarks = {
        FLAT: "A flat prior is Dirichlet(1), and the MAP is then the MLE.",
        JEFFREYS: "Jeffreys' prior is Dirichlet(1/2).",
    }
    state_density(work, ops.big_product(_P ** (_ALPHA - 1)), remarks.get(prior.kind), Sym("p"))
    product = product_is(ops.big_product(_P ** (_COUNT + _ALPHA - 1)), Sym("p"))
    why: Cell = say("The prior is conjugate. {}, which is Dirichlet(a) up to a factor.", product)
    work.state("Posterior", _UPDATED, _COUNT + _ALPHA, remark=why)
    with work.aside():
        state_log_posterior(work, ops.big_sum((_COUNT + _ALPHA - 1) * ops.ln(_P)), Sym("p"))
        why = "The Lagrange multiplier λ makes the probabilities sum to 1. As g is concave, this is its maximum."
        slope = ops.partial(Sym("(g − λ·(Σ pₖ − 1))"), _P)
        work.state("Derivative, set to zero", slope, (_UPDATED - 1) / _P - Sym("λ"), 0, remark=why)


def _answer(work: Work, ask: Ask, updated: ByLabel, whole: Number) -> None:
    own = updated[ask.name]
    law = Distribution.of("beta", alpha=own, beta=updated[ask.rival] if ask.rival else whole - own)
    if ask.rival:
        work.explain("Of {} and {} together, the share of the first is {}.", ask.name, ask.rival, law.written)
        ask = replace(ask, events=[Event(Fraction(1, 2))])
    report.answer_from_law(work, ask, law, Sym("p"))


def _chart(alphas: ByLabel, counts: ByLabel, updated: ByLabel) -> Chart:
    labels = list(alphas) if len(alphas) <= _MOST_BARS else sorted(alphas, key=lambda k: -updated[k])[:_MOST_BARS]

    def shares(weights: ByLabel) -> ByLabel:
        whole = total(weights.values())
        return {label: divide(weights[label], whole) for label in labels}

    title = "Prior, data and posterior" + (", the largest only" if len(labels) < len(alphas) else "")
    return bar_chart(title, {"prior mean": shares(alphas), "MLE": shares(counts), "posterior mean": shares(updated)})
