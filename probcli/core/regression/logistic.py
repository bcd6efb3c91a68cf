"""Logistic regression: the Bernoulli likelihood of each row, maximised alone or with a prior."""

import math

from probcli.core.data import Sample
from probcli.core.families.distribution import Distribution
from probcli.core.families.intervals import critical_z
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Sym
from probcli.core.numeric.numbers import exp, magnitude, sqrt
from probcli.core.numeric.real import INF, Number, real
from probcli.core.regression import newton, prior, report
from probcli.core.regression.design import CrossProducts, Design, Inference, Penalty
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_Y, _P, _X = Sym("yᵢ"), Sym("pᵢ"), Sym("xᵢⱼ")
_SCORE = ops.big_sum((_Y - _P) * _X)
_LOGLIK = ops.big_sum(_Y * ops.ln(_P) + (1 - _Y) * ops.ln(1 - _P))
_SPREAD = ops.sqrt(Sym("(H⁻¹)ⱼⱼ"))
_MOST_TRACED = 4
_LARGEST_EXPONENT = 10**15


def _probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def _state_likelihood(work: Work, design: Design) -> None:
    log_odds = ops.ln(Sym("p") / (1 - Sym("p")))
    work.state("Model", log_odds, report.model(design), remark=say("p is the probability that {} is 1.", design.y))
    work.state("Likelihood", "L", ops.big_product(_P**_Y * (1 - _P) ** (1 - _Y)))
    work.state("Log-likelihood", "ℓ", _LOGLIK, remark="Its negative is the cross-entropy loss.")


def _state_newton(work: Work, design: Design, fit: newton.LogisticFit, penalty: Penalty | None) -> None:
    curvature = ops.big_sum(_P * (1 - _P) * _X * Sym("xᵢₖ"))
    ones = " For the intercept, x is 1." if design.intercept else ""
    if penalty and penalty.kind == "lasso":
        how = "Each of Newton's steps solves the lasso for a quadratic like ℓ."
        prior.state_conditions(work, _SCORE, Sym("λ"), how)
    else:
        gradient = _SCORE - Sym("λ") * Sym("wⱼ") if penalty else _SCORE
        work.state("Derivatives set to zero", "gⱼ", gradient, 0, remark="These have no closed form." + ones)
        ridge, optimum = (", plus λ on the slopes' diagonal", "minimum of J") if penalty else ("", "maximum of ℓ")
        words = f"The curvature is {{}}{ridge}. It is positive definite, so g is 0 only at the {optimum}."
        remark = say(words, ops.equals(Sym("Hⱼₖ"), curvature))
        work.state("Newton's method", "next w", Sym("w") + Sym("H") ** -1 * Sym("g"), remark=remark)
    work.show(lambda: _iterations(design, fit, penalty is not None))


def _iterations(design: Design, fit: newton.LogisticFit, penalised: bool) -> Table:
    """The steps up to the first that changes nothing that shows."""
    final = float(fit.path[-1][0])
    count = next(i for i, (value, _) in enumerate(fit.path) if math.isclose(float(value), final, rel_tol=1e-13))

    def row(index: int) -> list[Cell]:
        value, found = fit.path[index]
        return [index, value if penalised else -value, *found[:_MOST_TRACED]]

    header: list[Cell] = ["Step", Sym("J" if penalised else "ℓ"), *design.names[:_MOST_TRACED]]
    return table("Iterations", header, range(count + 1), row)


def _maximum(design: Design, sample: Sample) -> newton.LogisticFit:
    CrossProducts(design, sample).normal_equations()  # Names any terms that are collinear.
    return newton.fit(design, sample)


def _odds_ratio(slope: Number) -> Number | None:
    return exp(slope) if magnitude(slope) < _LARGEST_EXPONENT and real(slope).error < 1 else None


def logistic(work: Work, design: Design, sample: Sample, question: Inference) -> None:
    """Fit the log-odds by maximum likelihood."""
    n = report.describe(work, design, sample)
    fit = _maximum(design, sample)
    found = fit.coefficients
    report.answer(work, "coef", design, found)
    _state_likelihood(work, design)
    _state_newton(work, design, fit, None)
    loglik = work.let("ℓ", fit.loglik, "Maximum log-likelihood", "loglik")
    ratios = {name: _odds_ratio(w) for name, w in zip(design.terms, found[design.intercept :], strict=True)}

    def inference() -> None:
        remark = "H at the maximum is the observed information. The intervals and tests are Wald's."
        work.state("Standard errors", "se(wⱼ)", _SPREAD, remark=remark)
        errors, z = [*map(sqrt, fit.variances)], critical_z(work, question.level)
        report.infer(work, design, found, errors, z, Distribution.of("normal"), question.level)

    work.part(report.INFERENCE, inference)
    work.part(["aic", "bic"], lambda: report.criteria(work, loglik, n, len(found), "the coefficients"))
    with work.aside("odds_ratio"):
        work.answer("odds_ratio", ratios)
        header = ("Term", say("Odds ratio, {}", ops.exp(Sym("w"))))
        work.show(lambda: table(None, header, list(ratios.items()), list))
    if len(ratios) == 1 and None not in ratios.values() and not design.levels:
        meaning = say("Each unit of {} multiplies the odds by {}.", *next(iter(ratios.items())))
    else:
        meaning = say("Each unit of a term, with the others held, multiplies the odds by {}.", ops.exp(Sym("wⱼ")))
    report.conclude(work, design, f"log-odds({design.y})", found, meaning)
    if question.row:
        report.predict(work, design, sample, found, question.row, logistic=True)
    work.extra(lambda: report.chart(design, sample, {"fit": found}, _probability))


def penalised_logistic(work: Work, design: Design, sample: Sample, question: Inference, penalty: Penalty) -> None:
    """The MAP of a logistic model, under a prior on its slopes."""
    report.describe(work, design, sample)
    applied = penalty if penalty.strength else None
    fit = newton.fit(design, sample, applied) if applied else _maximum(design, sample)
    found = fit.coefficients
    report.answer(work, "coef", design, found)
    _state_likelihood(work, design)
    strength = prior.state_prior(work, design, penalty)
    _state_newton(work, design, fit, applied)

    def spread() -> None:
        remark = "Laplace's approximation takes the posterior for a normal about the MAP."
        work.state("Posterior sd", ops.RELATIONS["≈"](Sym("sd(wⱼ)"), _SPREAD), remark=remark)
        spreads = [sqrt(variance) for variance in fit.variances]
        prior.posterior_intervals(work, design, found, spreads, question.level, "approximate posterior intervals")

    if fit.variances:
        work.part(prior.SPREADS, spread)
    prior.objective(work, design, penalty, found, work.let("ℓ", fit.loglik, "Log-likelihood at the MAP", "loglik"))
    call = 'LogisticRegression({}, l1_ratio=1, solver="saga"' if penalty.kind == "lasso" else "LogisticRegression({}"
    prior.in_scikit_learn(work, design, "C", 1 / strength if applied else INF, call)
    prior.note_twins(work, design, fit.twins)
    mle = prior.beside_mle(work, design, found, lambda: _maximum(design, sample).coefficients if applied else found)
    report.conclude(work, design, f"log-odds({design.y})", found, prior.meaning(design, penalty, found))
    if question.row:
        report.predict(work, design, sample, found, question.row, logistic=True)
    work.extra(lambda: report.chart(design, sample, mle(), _probability))
