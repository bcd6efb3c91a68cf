"""Counts by label under a Dirichlet prior, which is the conjugate one."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cache

from probcli.core.errors import InputError, listing
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Operator, Sym
from probcli.core.map.prior import FLAT, Prior
from probcli.core.map.report import EVIDENCE, Ask, Request, Summary, answer_ask, report, state_probability
from probcli.core.map.working import DROPPED, PRIOR, proportional
from probcli.core.mle.categories import Categories, state_likelihood
from probcli.core.numeric.numbers import divide, ln, to_float, total
from probcli.core.numeric.real import Number
from probcli.core.numeric.special import log_gamma
from probcli.core.solution.blocks import Cell, Chart, Series, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

_P, _COUNT, _ALPHA, _UPDATED = Sym("pₖ"), Sym("nₖ"), Sym("αₖ"), Sym("aₖ")
_MOST_BARS = 8


def concentrations(prior: Prior, labels: Iterable[str]) -> dict[str, Number]:
    """The prior's α for each label. A labelled prior may name categories that were never seen."""
    seen = list(labels)
    found: dict[str, Number]
    if prior.vague:
        found = dict.fromkeys(seen, 1 if prior.kind == FLAT else Fraction(1, 2))
    elif prior.labelled:
        if missing := [label for label in seen if label not in prior.settings]:
            raise InputError(f"--prior has no alpha for {listing(missing)}. Give one for every category.")
        found = {label: prior.settings[label] for label in (*seen, *prior.settings)}
    elif len(prior.settings) in (1, len(seen)):
        found = dict(zip(seen, [*prior.settings.values()] * len(seen), strict=False))
    else:
        raise InputError(
            f"--prior has {len(prior.settings)} alphas for {len(seen)} categories: {listing(seen)}. "
            "Give one for each, or one for all as in dirichlet(2)."
        )
    if len(found) < 2:
        raise InputError(f"There is only one category, {listing(found)}. Name the others, with counts of 0.")
    return found


def _log_beta(alphas: Iterable[Number]) -> Number:
    repeats = Counter(alphas)
    whole = total(times * alpha for alpha, times in repeats.items())
    return total(times * log_gamma(alpha) for alpha, times in repeats.items()) - log_gamma(whole)


def solve_dirichlet(work: Work, likelihood: Categories, prior: Prior, request: Request) -> None:
    alphas = concentrations(prior, likelihood.counts)
    counts, n = {label: likelihood.counts.get(label, 0) for label in alphas}, likelihood.n
    work.read("family", likelihood.family.name)
    work.read("counts", counts, symbol=_COUNT.name)
    work.given("observations", "n", n)
    _state_objective(work, likelihood, prior)
    updated = {label: alphas[label] + counts[label] for label in alphas}
    whole = work.let(
        "A", Sym("n", n) + Sym("Σ αₖ", total(alphas.values())), "Total of the posterior's parameters"
    ).value
    room = total(max(a - 1, 0) for a in updated.values())
    if poles := [label for label, a in updated.items() if a < 1]:
        work.note(
            "The posterior density grows without bound as the probability of {} nears 0, as aₖ < 1. The MAP puts 0 "
            "there, and shares the rest in proportion to aₖ − 1.",
            listed(poles),
        )
    why = f"The K = {len(alphas)} probabilities sum to 1, which makes λ = Σ (aₖ − 1) = A − K."
    work.state("MAP: the posterior's mode", "p̂ₖ", (_UPDATED - 1) / Sym("λ"), remark=None if poles else why)
    why = "This is also the chance that the next observation is k. Alone, pₖ is Beta(aₖ, A − aₖ): hence its interval."
    work.state("Posterior mean", "E[pₖ | data]", _UPDATED / Sym("A"), remark=why)
    _explain_smoothing(work, set(alphas.values()))

    def row(label: str) -> list[Cell]:
        a = Num(updated[label])
        return [label, counts[label], alphas[label], a, (a - 1) / room if a.number >= 1 else 0, a / whole]

    work.show(lambda: table(None, ("Category", _COUNT, _ALPHA, _UPDATED, "MAP", "Mean"), list(alphas), row))
    if request.ask:
        _answer(work, request.ask, updated, whole)
    ratio = Sym("ln B(a)", _log_beta(updated.values())) - Sym("ln B(α)", _log_beta(alphas.values()))
    formula = Sym("ln C", ln(likelihood.ways())) + ratio if likelihood.family.name == "multinomial" else ratio
    work.let(EVIDENCE, formula, "Log evidence", "log_evidence", "B(α) = Π Γ(αₖ)/Γ(Σ αₖ) normalises a Dirichlet.")

    @cache
    def numbers(a: Number) -> tuple[Number, Number, Number, Number]:
        low, high = map(Distribution.of("beta", alpha=a, beta=whole - a).quantile, request.tails)
        return divide(max(a - 1, 0), room), divide(a, whole), low, high

    summaries = [Summary(k, k, divide(counts[k], n), *numbers(a)) for k, a in updated.items()]
    work.show(lambda: _chart(alphas, counts, updated))
    report(work, summaries, request)
    work.answer("conjugate", {"alpha": updated})
    work.answer("predictive", {"mean": {one.name: one.mean for one in summaries}})


def _state_objective(work: Work, likelihood: Categories, prior: Prior) -> None:
    state_likelihood(work, likelihood)
    vague = "A flat prior is Dirichlet(1), and the MAP is then the MLE." if prior.kind == FLAT else None
    vague = "Jeffreys' prior is Dirichlet(1/2)." if prior.vague and not vague else vague
    p = Sym("p")
    work.state("Prior", proportional(PRIOR(p), ops.big_product(_P ** (_ALPHA - 1))), remark=vague)
    logs, summed = Operator("ℓ")(p) + ops.ln(PRIOR(p)), ops.big_sum((_COUNT + _ALPHA - 1) * ops.ln(_P))
    work.state("Log-likelihood plus log-prior", Operator("g")(p), logs, summed, remark=DROPPED)
    why = "The prior is conjugate: the posterior is a Dirichlet with these parameters."
    work.state("Posterior", _UPDATED, _COUNT + _ALPHA, remark=why)
    why = "The Lagrange multiplier λ holds the probabilities to a sum of 1."
    slope = ops.partial(Sym("(g − λ·(Σ pₖ − 1))"), _P)
    work.state("Derivative, set to zero", slope, (_UPDATED - 1) / _P - Sym("λ"), 0, remark=why)


def _explain_smoothing(work: Work, alphas: set[Number]) -> None:
    here = say("")
    if len(alphas) == 1:
        (alpha,) = alphas
        mode = (
            say(", and the MAP is add-{}", Num(alpha - 1)) if alpha > 1 else ", and the MAP is the MLE" * (alpha == 1)
        )
        here = say(" So here the posterior mean is add-{} smoothing{}.", Num(alpha), mode)
    work.explain(
        "Add-ε smoothing, (nₖ + ε)/(n + Kε), is the posterior mean under Dirichlet(ε) and the mode under "
        "Dirichlet(ε + 1).{}",
        here,
    )


def _answer(work: Work, ask: Ask, updated: Mapping[str, Number], whole: Number) -> None:
    own = updated[ask.name]
    law = Distribution.of("beta", alpha=own, beta=updated[ask.rival] if ask.rival else whole - own)
    if ask.rival:
        how = say("Of the two together, the share of {} is {}.", ask.name, law.written)
        state_probability(work, ask, law.sf(Fraction(1, 2)), how)
    else:
        answer_ask(work, ask, law.probability, say("From the cdf of {}.", law.written))


def _chart(alphas: Mapping[str, Number], counts: Mapping[str, int], updated: Mapping[str, Number]) -> Chart:
    labels = list(alphas) if len(alphas) <= _MOST_BARS else sorted(alphas, key=lambda k: -updated[k])[:_MOST_BARS]

    def shares(name: str, weights: Mapping[str, Number]) -> Series:
        whole = total(weights.values())
        return Series(name, "bars", labels, [to_float(divide(weights[label], whole)) for label in labels])

    series = shares("prior mean", alphas), shares("MLE", counts), shares("posterior mean", updated)
    return Chart(
        "Prior, data and posterior" + ", the largest only" * (len(labels) < len(alphas)), "", "probability", series
    )
