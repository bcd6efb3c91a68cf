"""The whole solution for a family of one variable. What the question does not ask is left for when it is wanted."""

from probcli.core.families.estimator import X, total
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Sym
from probcli.core.mle.charts import show_fit
from probcli.core.mle.derivation import at_estimate, derive, list_values, tell_of_ties
from probcli.core.mle.estimate import maximum
from probcli.core.mle.fit import Fit
from probcli.core.mle.forms import closed_form
from probcli.core.mle.goodness import judge_fit, tell_of_overdispersion
from probcli.core.mle.interval_choice import check_method, confidence_intervals
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.question import FitQuestion
from probcli.core.mle.report import (
    INTERVALS,
    MEASURES,
    Estimate,
    Height,
    answer_estimates,
    compare,
    hat,
    in_own_forms,
    measures,
    report_estimates,
)
from probcli.core.mle.standard_errors import standard_errors
from probcli.core.mle.verify import verify
from probcli.core.numeric.real import INF
from probcli.core.solution.work import Work


def fit_scalar(work: Work, likelihood: Likelihood, question: FitQuestion, worked: bool = True) -> Fit:
    """Unless it is `worked`, nobody will read the page, and only its answers and notes are written."""
    question.pose(work)
    check_method(likelihood.model, question.confidence)
    fit = maximum(likelihood)
    found = estimates(fit)
    tell_of_ties(work, fit)
    tell_of_overdispersion(work, fit)
    if worked:
        _derive(work, fit, question)
        report_estimates(work, found)
    else:
        answer_estimates(work, found)
    if worked or work.asked or work.request:
        _beyond_the_estimate(work, fit, found, question)
    return fit


def estimates(fit: Fit) -> list[Estimate]:
    """Each free parameter's estimate, with its closed form if it has one."""
    found = [
        Estimate((p.name,), Sym(hat(p.symbol)), fit.values[p.name], closed_form(fit, p)) for p in fit.likelihood.free
    ]
    return in_own_forms(fit.likelihood.model, found)


def _derive(work: Work, fit: Fit, question: FitQuestion) -> None:
    """The working of the estimate."""
    likelihood = fit.likelihood
    # Where a course's own interval is the question, the estimate is a share or a mean that needs no deriving.
    in_brief = question.is_interval and bool(likelihood.model.estimator.intervals and fit.solved)
    derive(work, likelihood, fit, in_brief)
    list_values(work, likelihood)
    if _has_variance(fit):
        work.let("σ̂", ops.sqrt(Sym("σ̂²", fit.values["variance"])), "Estimate of the standard deviation")


def _beyond_the_estimate(work: Work, fit: Fit, found: list[Estimate], question: FitQuestion) -> None:
    """The other answers, each as a part that is worked out only if it is wanted."""
    likelihood = fit.likelihood
    unbiased = work.part(["unbiased_variance"], lambda: _unbiased_variance(work, fit)) if _has_variance(fit) else None
    errors = work.part(["se"], lambda: standard_errors(work, fit, found))
    work.part(INTERVALS, lambda: confidence_intervals(work, fit, found, errors, question.confidence))
    if unbiased:
        work.part(["unbiased_variance"], lambda: work.answer("unbiased_variance", unbiased()))
    work.part(MEASURES, lambda: _measures(work, fit))
    if likelihood.fixed:
        work.answer("fixed", dict(likelihood.fixed))
    question.if_asked(work, "compare", lambda: _compare(work, fit, question))
    question.if_asked(work, "numeric", lambda: verify(work, fit, found))
    question.if_asked(work, "fit", lambda: judge_fit(work, fit))
    show_fit(work, fit)


def _has_variance(fit: Fit) -> bool:
    """Whether a normal's variance was fitted in closed form."""
    return fit.likelihood.model.estimator.form in fit.values and bool(fit.solved)


def _unbiased_variance(work: Work, fit: Fit) -> Sym:
    if "mean" not in fit.values:
        work.explain("As the mean is known and not estimated, this variance is unbiased as it stands.")
        return Sym("σ̂²", fit.values["variance"])
    formula = at_estimate(fit, total((X - Sym("μ")) ** 2) / (Sym("n") - 1))
    remark = (
        "The data lie closer to their own mean than to the true one, so on average σ̂² is too small by the "
        "factor (n − 1)/n. Dividing by n − 1 removes that bias."
    )
    unbiased = work.let("s²", formula, "Unbiased variance", remark=remark)
    work.result(unbiased, "the unbiased variance, which divides by n − 1")
    return unbiased


def _measures(work: Work, fit: Fit) -> None:
    likelihood = fit.likelihood
    if likelihood.up_to_constant:
        work.answers |= dict.fromkeys(MEASURES) | {"n": likelihood.n}
        return
    if fit.solved:  # Newton's method shows the maximum in its table.
        formula = at_estimate(fit, likelihood.model.formula)
        work.let("ℓ̂", formula, "Log-likelihood at the maximum")
    # A lone binomial count stands for all its trials.
    n = likelihood.trials if likelihood.n == 1 else likelihood.n
    measures(work, fit.loglik, likelihood.value(fit.values, fit.loglik), len(likelihood.free), n)


def _compare(work: Work, fit: Fit, question: FitQuestion) -> None:
    best = Height(fit.loglik, fit.likelihood.value(fit.values, fit.loglik))
    compare(work, best, {typed: _height(fit, point) for typed, point in question.others.items()})


def _height(fit: Fit, point: Point) -> Height:
    """The likelihood with these values held, and the other parameters fitted again."""
    if not fit.likelihood.allows({**fit.values, **point}):
        return Height(-INF, 0)
    held = fit.likelihood.holding(point)
    best = maximum(held)
    refitted = [ops.equals(Sym(name), Num(value)) for name, value in best.values.items()]
    return Height(best.loglik, held.value(best.values, best.loglik), ops.list_of(*refitted) if refitted else None)
