"""Ridge and lasso for a linear model, as the maximum of the posterior."""

from probcli.core.data import Sample
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Operator, Sym
from probcli.core.numeric.matrices import NotPositiveDefinite, Vector, dot
from probcli.core.numeric.numbers import sqrt
from probcli.core.numeric.real import Number
from probcli.core.regression import linear, prior, report
from probcli.core.regression.design import CrossProducts, Design, Inference, Penalty
from probcli.core.regression.equations import Equations, prepare
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

_SXX, _SXY, _W, _PULL = Sym("Sxx"), Sym("Sxy"), Sym("w"), Sym("λ") * Sym("σ²")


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
    work.show(lambda: linear.sums_table(sums))
    if penalty.kind == "ridge" or penalty.strength == 0:
        equations = _ridge_equations(sums, pull.value)
        slopes = _ridge(work, sums, equations, strength, sigma)
        found = linear.with_intercept(work, sums, slopes)
        work.part(prior.SPREADS, lambda: _spread(work, sums, equations, found, noise_sd, question.level))
    else:
        slopes, gradient = _lasso(work, sums, pull.value)
        found = linear.with_intercept(work, sums, slopes)
        columns = {"MAP": found, "g": [0, *gradient] if design.intercept else gradient}
        work.show(lambda: report.coefficients("Coefficients", design, columns))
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
        value = report.state_linear_predictor(work, design, sample, found, question.row, "ŷ")
        report.conclude_prediction(work, say("Predicted {}", design.y), value.value)
    work.extra(lambda: report.chart(design, sample, fits()))


def _spread(
    work: Work, sums: CrossProducts, equations: Equations, found: Vector, noise_sd: Number, level: Number
) -> None:
    covariance = Sym("σ²") * (_SXX + _PULL * Sym("I")) ** -1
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


def _ridge(work: Work, sums: CrossProducts, equations: Equations, strength: Sym, sigma: Sym) -> Vector:
    several = len(sums.xy) > 1
    shifted = _SXX + _PULL * Sym("I") if several else _SXX + _PULL
    stationary = ops.equals(ops.partial(Sym("J"), _W), 0)
    remark = "J is a quadratic that opens upwards, so this is its minimum."
    work.state("Derivatives set to zero", ops.implies(stationary, ops.equals(shifted * _W, _SXY)), remark=remark)
    if not several:
        formula = Sym("Sxy", sums.xy[0]) / (Sym("Sxx", sums.xx[0][0]) + strength * sigma**2)
        return linear.only_slope(work, sums.design, formula)
    slopes = equations.solve(sums.xy)
    work.state("Slopes", "w", shifted**-1 * _SXY, ops.vector(*slopes))
    return slopes


def _lasso(work: Work, sums: CrossProducts, pull: Number) -> tuple[Vector, Vector]:
    from probcli.core.regression.lasso import lasso

    optimum = lasso(sums.xx, sums.xy, pull)
    work.state(
        "Conditions for the minimum",
        "g",
        _SXY - _SXX * _W,
        remark=say(
            "J has a corner at each zero. At the minimum {} for every slope that is not 0, and {} for every slope that "
            "is. Here {}; the table shows g.",
            ops.equals(Sym("gⱼ"), _PULL * Operator("sign")(Sym("wⱼ"))),
            ops.RELATIONS["<="](ops.absolute(Sym("gⱼ")), _PULL),
            say("{} is {}", _PULL, pull),
        ),
    )
    work.state(
        "Slopes" if len(sums.xy) > 1 else "Slope",
        "w",
        ops.vector(*optimum.weights) if len(sums.xy) > 1 else optimum.weights[0],
    )
    prior.note_twins(work, sums.design, optimum.twins)
    return optimum.weights, optimum.slopes
