"""The normal with both its mean and its variance unknown, under a normal-inverse-gamma prior or a limit of one."""

from fractions import Fraction
from functools import partial

from probcli.core.dist.charts import bulk
from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import X, mean, total
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import tidied
from probcli.core.formula.calculus import derivative, logarithm
from probcli.core.formula.expr import Num, Sym
from probcli.core.map import report
from probcli.core.map.chart import scaled_curves
from probcli.core.map.conjugate import let_parameter
from probcli.core.map.formulas import varying_terms
from probcli.core.map.pairs import student
from probcli.core.map.posterior import fit_or_none, log_density, shape_of
from probcli.core.map.prior import FLAT, JEFFREYS, Prior
from probcli.core.map.report import Findings, Request, distributed
from probcli.core.map.working import OBJECTIVE, WHY_FLAT, state_density, state_log_posterior
from probcli.core.mle.derivation import state_likelihood
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.numeric.numbers import divide, sqrt
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

_MEAN, _VARIANCE, _THREE_HALVES = Sym("μ"), Sym("σ²"), Fraction(3, 2)
_LETTERS = {"weight": "κ₀", "mean": "μ₀", "shape": "α₀", "scale": "β₀"}
# A vague prior is the limit of the conjugate one with this shape, as its other parameters tend to 0.
_VAGUE_SHAPES = {FLAT: -_THREE_HALVES, JEFFREYS: Fraction(-1, 2)}


def solve_normal(work: Work, likelihood: Likelihood, prior: Prior, request: Request) -> Findings:
    """Groups are compared by the posterior of the mean. Raises `Improper`."""
    start: Point = prior.settings or {"weight": 0, "mean": 0, "shape": _VAGUE_SHAPES[prior.kind], "scale": 0}
    before = [Sym(letter, start[name]) for name, letter in _LETTERS.items()]
    _state_objective(work, likelihood, prior, before)
    weight, centre, shape, scale = after = _update(work, likelihood, prior, before)
    values = {name: symbol.value for name, symbol in zip(_LETTERS, after, strict=True)}
    laws, symbols = _marginals(values), {"mean": _MEAN, "variance": _VARIANCE}
    mode, fit = _state_mode(work, centre, shape, scale), fit_or_none(likelihood)
    report.conclude(work, symbols, mode, fit.values if fit else {})
    with work.aside("posterior_mean", "low", "high", "probability"):
        for name, law in laws.items():
            work.state(f"Marginal posterior of the {name}", distributed(symbols[name], law.written))
    means = report.mean_part(work, symbols, lambda name: laws[name].mean())

    def evidence() -> Sym:
        logs = likelihood.loglik(mode), _log_joint(start, mode), _log_joint(values, mode)
        return report.let_evidence(work, "μ̂, σ̂²", *logs, "the MAP")

    how = "of each marginal posterior"
    report.interval_part(work, request, symbols, lambda name: [*map(laws[name].quantile, request.tails)], how)
    if request.ask:
        report.answer_from_law(work, request.ask, laws[request.ask.name], symbols[request.ask.name])
    report.evidence_part(work, likelihood, lambda: None if prior.vague else evidence())
    coming = student(shape, centre, scale * (weight + 1) / (shape * weight))
    work.part(["predictive"], lambda: report.state_predictive(work, coming, request, likelihood.model))
    work.extra(lambda: _chart(likelihood, prior, laws["mean"], mode))
    return Findings("mean", means, shape_of(laws["mean"], mode["mean"]))


def _state_objective(work: Work, likelihood: Likelihood, prior: Prior, before: list[Sym]) -> None:
    """The likelihood and the prior; and for the full working, the derivatives that are 0 at the mode."""
    model, both, (weight, centre, shape, scale) = likelihood.model, (_MEAN, _VARIANCE), before
    state_likelihood(work, likelihood, with_log=False)
    exponent = -scale / _VARIANCE - weight * (_MEAN - centre) ** 2 / (2 * _VARIANCE)
    conjugate = "σ² is inverse gamma with shape α₀ and scale β₀. Given σ², μ is normal about μ₀ with variance σ²/κ₀."
    density, why = {
        FLAT: (Num(1), WHY_FLAT),
        JEFFREYS: (1 / _VARIANCE, "Jeffreys' prior for each of the two apart, multiplied together."),
    }.get(prior.kind, (_VARIANCE ** -(shape + _THREE_HALVES) * ops.exp(exponent), conjugate))
    state_density(work, density, why, *both)
    if prior.vague:
        values = listed([ops.equals(Sym(symbol.name), symbol.value) for symbol in before])
        work.explain("This prior is the limit of the conjugate normal-inverse-gamma prior with {}.", values)
    log_prior = logarithm(density)
    with work.aside():
        state_log_posterior(work, varying_terms(model.formula + log_prior, *both), *both)
        for parameter, symbol in zip(model.parameters, both, strict=True):
            slope = tidied(model.partial(parameter) + derivative(log_prior, symbol.name))
            work.state(f"Derivative in the {parameter.name}, set to zero", ops.partial(OBJECTIVE, symbol), slope, 0)


def _update(work: Work, likelihood: Likelihood, prior: Prior, before: list[Sym]) -> list[Sym]:
    """The steps for the posterior's parameters, which are in the order of `_LETTERS` as the prior's are."""
    (k, m, a, b), n, let = before, Sym("n", likelihood.n), partial(let_parameter, work, likelihood, prior)
    average = work.let("x̄", likelihood.bind(mean(X)), "Mean of the data")
    squares = likelihood.bind(total((X - _MEAN) ** 2), {"mean": average.value}, {"μ": "x̄"})
    weight = let("weight", "κₙ", k + n)
    return [
        weight,
        let("mean", "μₙ", (k * m + n * average) / weight),
        let("shape", "αₙ", a + n / 2),
        let("scale", "βₙ", b + squares / 2 + k * n * (average - m) ** 2 / (2 * weight)),
    ]


def _state_mode(work: Work, centre: Sym, shape: Sym, scale: Sym) -> Point:
    first = "The posterior has the prior's form, with these parameters. Whatever σ² is, it peaks at this μ."
    second = "This is the joint mode. That of σ² alone, with μ integrated out, is βₙ/(αₙ + 1)."
    spread = scale / (shape + _THREE_HALVES)
    return {
        name: work.let(symbol, formula, f"MAP of the {name}", ("map", name), why, id=f"map_of_the_{name}").value
        for name, symbol, formula, why in (("mean", "μ̂", centre, first), ("variance", "σ̂²", spread, second))
    }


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


def _chart(likelihood: Likelihood, prior: Prior, law: Distribution, mode: Point) -> Chart | None:
    """Of the mean: the prior and the posterior are marginal, and the likelihood is at the MAP of the variance."""
    logs = {
        "prior": (lambda x: 0) if prior.vague else log_density(_marginals(prior.settings)["mean"]),
        "likelihood at σ̂²": lambda x: likelihood.loglik({**mode, "mean": x}),
        "posterior": log_density(law),
    }
    return scaled_curves("mean", logs, *bulk(law))
