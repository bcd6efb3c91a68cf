"""Ridge and lasso for a linear model, as the maximum of the posterior."""

from probcli.core.data import Sample
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.equations import Equations, prepare
from probcli.core.numeric.matrices import NotPositiveDefinite, Vector, dot
from probcli.core.numeric.numbers import sqrt
from probcli.core.numeric.real import Number
from probcli.core.regression import linear, prior, report
from probcli.core.regression.design import CrossProducts, Design, Inference, Penalty
from probcli.core.solution.blocks import say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work


def penalised_squares(
    work: Work, design: Design, sample: Sample, question: Inference, penalty: Penalty, noise_sd: Number
) -> None:
    """The MAP of a linear model whose noise is known, under a prior on its slopes."""
    n = report.describe(work, design, sample)
    sigma = work.given("noise_sd", "σ", noise_sd, "noise sd")
    sums = CrossProducts(design, sample)
    linear.state_likelihood(work, design)
    strength = prior.state_prior(work, design, penalty)
    pull = strength * sigma**2
    if penalty.kind == "ridge" or penalty.strength == 0:
        equations = _ridge_equations(sums, pull.value)
        slopes = linear.state_slopes(work, sums, equations, pull)
        found = linear.with_intercept(work, sums, slopes)
        work.part(prior.SPREADS, lambda: _spread(work, sums, equations, found, noise_sd, question.level))
    else:
        slopes = _lasso(work, sums, pull)
        found = linear.with_intercept(work, sums, slopes)
    report.answer(work, "coef", design, found)

    def minimum() -> None:
        fitted = dot(slopes, [dot(row, slopes) for row in sums.xx])
        formula = Sym("Syy", sums.yy) - 2 * Sym("wᵀ·Sxy", dot(slopes, sums.xy)) + Sym("wᵀ·Sxx·w", fitted)
        rss = work.let("RSS", formula, "Residual sum of squares", "rss")
        loglik = work.let("ℓ", linear.log_likelihood(n, rss, sigma**2), "Log-likelihood at the MAP", "loglik")
        prior.objective(work, design, penalty, found, loglik)

    def least_squares() -> Vector:
        return linear.with_intercept(Work(), sums, sums.normal_equations().solve(sums.xy))

    work.part(["rss", "loglik", "objective"], minimum)
    alpha = pull if penalty.kind == "ridge" else pull / n
    prior.in_scikit_learn(work, design, "alpha", alpha, penalty.kind.capitalize() + "({}")
    fits = prior.beside_mle(work, design, found, least_squares)
    report.conclude(work, design, design.y, found, prior.meaning(design, penalty, found))
    if question.row:
        report.predict(work, design, sample, found, question.row)
    work.extra(lambda: report.chart(design, sample, fits()))


def _spread(
    work: Work, sums: CrossProducts, equations: Equations, found: Vector, noise_sd: Number, level: Number
) -> None:
    covariance = Sym("σ²") * (Sym("Sxx") + Sym("λ") * Sym("σ²") * Sym("I")) ** -1
    remark = "The posterior is normal, so the MAP is its mean too."
    work.state("Posterior covariance", "Cov(w)", covariance, remark=remark)
    spreads = [noise_sd * sqrt(factor) for factor in linear.variance_factors(sums, equations)]
    prior.posterior_intervals(work, sums.design, found, spreads, level, "posterior intervals")


def _ridge_equations(sums: CrossProducts, pull: Number) -> Equations:
    if pull == 0:
        return sums.normal_equations()
    try:
        return prepare([[x + pull * (i == j) for j, x in enumerate(row)] for i, row in enumerate(sums.xx)])
    except NotPositiveDefinite:  # The penalty is lost in rounding, so the terms themselves are collinear.
        return sums.normal_equations()


def _lasso(work: Work, sums: CrossProducts, pull: Expr) -> Vector:
    """The steps for the slopes. A single one is Sxy moved towards 0 by the pull, over Sxx."""
    from probcli.core.regression.lasso import lasso

    optimum, several = lasso(sums.xx, sums.xy, pull.value), len(sums.xy) > 1
    slope = Sym("(Sxy − Sxx·w)ⱼ") if several else Sym("Sxy") - Sym("Sxx") * Sym("w")
    prior.state_conditions(work, slope, pull, say("Here {}.", ops.equals(pull, pull.value)))
    linear.show_sums(work, sums)
    prior.note_twins(work, sums.design, optimum.twins)
    if not several and optimum.weights[0]:
        xy = Sym("Sxy", sums.xy[0])
        shrunk = xy - pull if xy.value > 0 else xy + pull
        return linear.only_slope(work, sums.design, shrunk / Sym("Sxx", sums.xx[0][0]))
    why = "A search finds which are 0, and the others solve their equations. The table checks every condition."
    work.state("Slopes" if several else "Slope", "w", ops.vector(*optimum.weights) if several else 0, remark=why)
    rows = list(zip(sums.design.terms, optimum.weights, optimum.slopes, strict=True))
    work.show(table(None, ("Term", Sym("wⱼ"), Sym("gⱼ")), rows, list))
    return optimum.weights
