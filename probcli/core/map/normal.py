"""The normal with both its mean and its variance unknown, under a normal-inverse-gamma prior or a limit of one."""

from collections.abc import Mapping
from fractions import Fraction

from probcli.core.dist.charts import bulk
from probcli.core.families.conjugate import Pair
from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import X, mean
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import terms, tree
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.map import report
from probcli.core.map.chart import LogCurve, scaled_curves
from probcli.core.map.conjugate import (
    IMPROPER,
    is_proper,
    predict,
    report_by_pair,
    starting_values,
    state_evidence,
    update,
)
from probcli.core.map.formulas import joined, varying_terms
from probcli.core.map.posterior import Findings, PosteriorShape, fit_or_none, log_density
from probcli.core.map.prior import FLAT, Prior
from probcli.core.map.report import Maxima, Request, distributed
from probcli.core.map.working import OBJECTIVE, PRIOR, WHY_FLAT, proportional, state_log_posterior
from probcli.core.mle.derivation import state_likelihood
from probcli.core.mle.forms import with_powers
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.numeric.numbers import divide, sqrt
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart
from probcli.core.solution.work import Work

_MEAN, _VARIANCE, _THREE_HALVES = Sym("μ"), Sym("σ²"), Fraction(3, 2)


def log_prior(prior: Prior) -> Expr:
    """Up to a constant."""
    if prior.vague:
        return Num(0) if prior.kind == FLAT else -ops.ln(_VARIANCE)
    centre, weight, shape, scale = (
        Sym(symbol, prior.settings[name])
        for name, symbol in {"mean": "μ₀", "weight": "κ₀", "shape": "α₀", "scale": "β₀"}.items()
    )
    squares = weight * (_MEAN - centre) ** 2 / (2 * _VARIANCE)
    return -(shape + _THREE_HALVES) * ops.ln(_VARIANCE) - scale / _VARIANCE - squares


def _marginals(values: Point) -> dict[str, Distribution]:
    shape, scale = values["shape"], values["scale"]
    spread = sqrt(divide(scale, shape * values["weight"]))
    return {
        "mean": Distribution.of("t", df=2 * shape, loc=values["mean"], scale=spread),
        "variance": Distribution.of("invgamma", shape=shape, scale=scale),
    }


def _log_joint(values: Point, at: Point) -> Number:
    given_variance = Distribution.of("normal", mean=values["mean"], variance=divide(at["variance"], values["weight"]))
    return log_density(given_variance)(at["mean"]) + log_density(_marginals(values)["variance"])(at["variance"])


def _state_objective(work: Work, likelihood: Likelihood, prior: Prior) -> None:
    model, both = likelihood.model, (_MEAN, _VARIANCE)
    state_likelihood(work, likelihood)
    if prior.vague:
        why = WHY_FLAT if prior.kind == FLAT else "Jeffreys' prior for each of the two apart, multiplied together."
        work.state("Prior", proportional(PRIOR(*both), 1 if prior.kind == FLAT else 1 / _VARIANCE), remark=why)
    else:
        rest = tree(terms(log_prior(prior))[1:])
        why = "σ² is inverse gamma with shape α₀ and scale β₀. Given σ², μ is normal about μ₀ with variance σ²/κ₀."
        work.state(
            "Prior", proportional(PRIOR(*both), _VARIANCE ** -(Sym("α₀") + _THREE_HALVES) * ops.exp(rest)), remark=why
        )
    state_log_posterior(work, joined(varying_terms(model.formula, *both), log_prior(prior)), *both)
    for parameter, symbol in zip(model.parameters, both, strict=True):
        slope = with_powers(joined(model.partial(parameter), derivative(log_prior(prior), symbol.name)))
        work.state(f"Derivative in the {parameter.name}, set to zero", ops.partial(OBJECTIVE, symbol), slope, 0)


def solve_normal(work: Work, pair: Pair, likelihood: Likelihood, prior: Prior, request: Request) -> Findings:
    """Groups are compared by the posterior of the mean."""
    _state_objective(work, likelihood, prior)
    centre = work.let("x̄", likelihood.bind(mean(X)), "Mean of the data").value
    after = update(work, pair, likelihood, prior, {"mean": centre})
    values = {name: symbol.value for name, symbol in after.items()}
    laws, symbols = _marginals(values), {"mean": _MEAN, "variance": _VARIANCE}
    mode = _state_mode(work, after)
    fit = fit_or_none(likelihood)
    estimates = [Maxima(name, symbols[name], mode[name], fit.values[name] if fit else None) for name in laws]
    report.conclude(work, estimates)
    with work.aside("posterior_mean", "low", "high", "probability"):
        for name, law in laws.items():
            work.state(f"Marginal posterior of the {name}", distributed(symbols[name], law.written))
    means = report.mean_part(work, lambda: {name: law.mean() for name, law in laws.items()})

    def bounds() -> dict[str, report.Bounds]:
        return {name: [*map(law.quantile, request.tails)] for name, law in laws.items()}

    report.interval_part(work, request, bounds, "of each marginal posterior")
    if request.ask:
        report.answer_from_law(work, request.ask, laws[request.ask.name], symbols[request.ask.name])
    start = starting_values(pair, prior)

    def evidence() -> None:
        heights = likelihood.loglik(mode), _log_joint(start, mode), _log_joint(values, mode)
        state_evidence(work, "μ̂, σ̂²", *heights, "the MAP")

    report.evidence_part(work, "" if is_proper(start) else IMPROPER, evidence)
    work.part(["predictive"], lambda: report_by_pair(work, predict(work, pair, likelihood, after), likelihood, request))
    work.extra(lambda: _chart(likelihood, start, laws["mean"], mode))
    return Findings("mean", means, PosteriorShape(log_density(laws["mean"]), *laws["mean"].support, [mode["mean"]]))


def _state_mode(work: Work, after: Mapping[str, Sym]) -> Point:
    why = (
        "g falls away on every side, so this one root of both derivatives is the maximum. It is the joint mode: "
        "that of σ² alone, with μ integrated out, is βₙ/(αₙ + 1)."
    )
    spread = after["scale"] / (after["shape"] + _THREE_HALVES)
    centre = work.let("μ̂", after["mean"], "MAP of the mean", ("map", "mean"), id="map_of_the_mean")
    variance = work.let("σ̂²", spread, "MAP of the variance", ("map", "variance"), why, id="map_of_the_variance")
    return {"mean": centre.value, "variance": variance.value}


def _chart(likelihood: Likelihood, start: Point, law: Distribution, mode: Point) -> Chart | None:
    """Of the mean: the prior and the posterior are marginal, and the likelihood is at the MAP of the variance."""
    logs: Mapping[str, LogCurve] = {
        "prior": log_density(_marginals(start)["mean"]) if is_proper(start) else lambda x: 0,
        "likelihood at σ̂²": lambda x: likelihood.loglik({**mode, "mean": x}),
        "posterior": log_density(law),
    }
    return scaled_curves("mean", logs, *bulk(law))
