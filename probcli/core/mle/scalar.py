"""The whole solution for a family of one variable."""

from collections.abc import Mapping

from probcli.core.families.estimator import X, total
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.mle.charts import show_fit
from probcli.core.mle.derivation import derive, hats, state_maximum
from probcli.core.mle.estimate import Fit, maximum
from probcli.core.mle.intervals import Confidence
from probcli.core.mle.likelihood import NOTHING, Likelihood, Point
from probcli.core.mle.report import compare, measures, report
from probcli.core.mle.uncertainty import check_method, estimates
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work


def fit_scalar(
    work: Work,
    likelihood: Likelihood,
    confidence: Confidence,
    others: Mapping[str, Point] = NOTHING,
    verify: bool = False,
) -> Fit:
    """`others` are the values of --compare, as typed."""
    check_method(likelihood, confidence)
    fit = maximum(likelihood)
    derive(work, likelihood, fit)
    unbiased = _unbiased_variance(work, likelihood, fit)
    found = estimates(work, likelihood, fit, confidence)
    report(work, found, confidence)
    if unbiased:
        work.answer("unbiased_variance", unbiased)
    if unbiased and unbiased.value != fit.values["variance"]:
        work.result(unbiased, "the unbiased variance, which divides by n − 1")
    state_maximum(work, likelihood, fit)
    # A lone binomial count stands for all its trials.
    n = likelihood.fixed.get("n", 1) if likelihood.n == 1 else likelihood.n
    measures(work, fit.loglik, likelihood.value(fit.values, fit.loglik), len(likelihood.free), n)
    if likelihood.fixed:
        work.answer("fixed", dict(likelihood.fixed))
    compare(work, {typed: _height(likelihood, fit, point) for typed, point in others.items()})
    if verify:
        from probcli.core.mle import verify as checking

        checking.verify(work, likelihood, fit, found)
    show_fit(work, likelihood, fit)
    return fit


def _unbiased_variance(work: Work, likelihood: Likelihood, fit: Fit) -> Sym | None:
    if "variance" not in fit.values or not fit.solved:
        return None
    variance = Sym("σ̂²", fit.values["variance"])
    work.let("σ̂", ops.sqrt(variance), "Estimate of the standard deviation")
    if "mean" not in fit.values:
        work.explain("As the mean is known and not estimated, this variance is unbiased as it stands.")
        return variance
    formula = likelihood.bind(total((X - Sym("μ")) ** 2) / (Sym("n") - 1), fit.values, hats(likelihood))
    remark = say(
        "The data lie closer to their own mean than to the true one, so on average σ̂² is too small by the "
        "factor (n − 1)/n. Dividing by n − 1 removes that bias."
    )
    return work.let("s²", formula, "Unbiased variance", remark=remark)


def _height(likelihood: Likelihood, fit: Fit, point: Point) -> tuple[Number, Number | None, Expr | None]:
    """The log-likelihood and likelihood with these values held, and the other parameters as they are then fitted."""
    if not likelihood.allows({**fit.values, **point}):
        return -INF, 0, None
    held = likelihood.holding(point)
    best = maximum(held)
    refitted = [ops.equals(Sym(name), Num(value)) for name, value in best.values.items()]
    return best.loglik, held.value(best.values, best.loglik), ops.list_of(*refitted) if refitted else None
