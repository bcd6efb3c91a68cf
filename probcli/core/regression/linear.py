"""Least squares, as the maximum of the likelihood under Gaussian noise."""

from dataclasses import replace
from functools import lru_cache

from probcli.core.data import Sample
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Operator, Sym
from probcli.core.formula.notation import subscript, text_of
from probcli.core.numeric.matrices import Vector, dot
from probcli.core.numeric.numbers import divide, sqrt
from probcli.core.numeric.real import INF, Number, Real, precision, real
from probcli.core.regression import report
from probcli.core.regression.design import Design, Sums
from probcli.core.regression.equations import Equations, settled
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_SHOWN_SUMS = 6

_N, _VARIANCE, RSS = Sym("n"), Sym("σ²"), Sym("RSS")
_RESIDUAL = Sym("yᵢ") - Sym("ŷᵢ")


def log_likelihood(n: Expr, rss: Expr, variance: Expr) -> Expr:
    return -(n / 2) * ops.ln(2 * ops.PI * variance) - rss / (2 * variance)


def state_likelihood(work: Work, design: Design) -> None:
    noise = ops.RELATIONS["~"](Sym("εᵢ"), Operator("Normal")(0, _VARIANCE))
    remark = say("Each y is its ŷ plus independent noise, {}.", noise)
    work.state("Model", "ŷ", report.model(design), remark=remark)
    density = ops.exp(-(_RESIDUAL**2) / (2 * _VARIANCE)) / ops.sqrt(2 * ops.PI * _VARIANCE)
    work.state("Likelihood", "L", ops.big_product(density))
    remark = say("The coefficients enter only through {}.", ops.equals(RSS, ops.big_sum(_RESIDUAL**2)))
    work.state("Log-likelihood", "ℓ", log_likelihood(_N, RSS, _VARIANCE), remark=remark)


def sums_table(sums: Sums) -> Table:
    """The means, Sxx and Sxy. Of a wide Sxx, only the diagonal."""
    design = sums.design
    names = [text_of(term) if design.origins else name for name, term in design.terms.items()]
    whole = len(names) <= _MOST_SHOWN_SUMS

    def row(i: int) -> list[Cell]:
        if i == len(names):
            mean, products = sums.mean_y, [*sums.xy, sums.yy] if whole else [sums.yy] * 2
        else:
            mean, products = sums.means[i], [*(sums.xx[i] if whole else [sums.xx[i][i]]), sums.xy[i]]
        return [[*names, design.y][i], *[mean] * design.intercept, *products]

    product = "Σ (x − x̄)(y − ȳ)" if design.intercept else "Σ x·y"
    title = say("Sums of products, such as {}", ops.equals(Sym("Sxy"), Sym(product)))
    header = [
        "",
        *["Mean"] * design.intercept,
        *(f"with {name}" for name in [*(names if whole else ["itself"]), design.y]),
    ]
    return table(title, header, range(len(names) + 1), row)


def with_intercept(work: Work, sums: Sums, slopes: Vector) -> list[Number]:
    """All the coefficients, with the step that finds the intercept."""
    if not sums.design.intercept:
        return list(slopes)
    symbols = report.slopes(sums.design)
    products = [
        Sym(symbol, w) * Sym("x̄" + subscript(j + 1) * (len(symbols) > 1), mean)
        for j, (symbol, w, mean) in enumerate(zip(symbols, slopes, sums.means, strict=True))
    ]
    shift = report.short_sum(Sym("wⱼ") * Sym("x̄ⱼ"), products)
    return [settled(work.let("b", Sym("ȳ", sums.mean_y) - shift, "Intercept").value), *slopes]


def variance_factors(sums: Sums, equations: Equations) -> list[Number]:
    """What σ² is multiplied by in each coefficient's variance."""
    lines = sums.design.expansion()
    if not sums.design.intercept:
        return [equations.form(line) for line in lines]
    (_, *shares), *slopes = lines
    levers = [mean - share for mean, share in zip(sums.means, shares, strict=True)]
    return [divide(1, sums.sample.n) + equations.form(levers), *(equations.form(line[1:]) for line in slopes)]


def _multiplied_out(work: Work, design: Design, found: Vector) -> list[Number]:
    plain = [dot(line, found) for line in design.expansion()]
    remark = "In floats, the powers of a column far from 0 cannot be told apart, so it was measured from one of its "
    remark += "values. These are the coefficients of the plain powers, as are the standard errors below."
    work.state("Brackets multiplied out", "coefficients", ops.vector(*plain), remark=remark)
    return plain


@lru_cache(maxsize=1024)
def _student_quantile(q: Number, df: Number, digits: int) -> Number:
    """Remembered for each working precision, as groups often share a size."""
    return Distribution.of("t", df=df).quantile(q)


_T_INVERSE = Operator(
    "T⁻¹", lambda q, df: _student_quantile(q, df, precision()), "T⁻¹(#1; #2)", r"T^{-1}\left(#1; #2\right)"
)


def least_squares(work: Work, design: Design, sample: Sample, level: Number) -> None:
    design = design.suited_to(sample)
    n = report.describe(work, design, sample)
    p = work.given("p", "p", len(design.names), "coefficients")
    sums = Sums(design, sample)
    equations = sums.normal_equations()
    state_likelihood(work, design)
    work.state(
        "Derivatives set to zero",
        ops.implies(ops.equals(ops.partial(Sym("ℓ"), Sym("w")), 0), ops.equals(Sym("Sxx") * Sym("w"), Sym("Sxy"))),
        remark="The greatest ℓ is at the least RSS: Gaussian noise gives least squares, and its normal equations.",
    )
    work.show(lambda: sums_table(sums))
    if len(design.terms) == 1:
        slopes = [work.let("w", Sym("Sxy", sums.xy[0]) / Sym("Sxx", sums.xx[0][0]), "Slope").value]
    else:
        slopes = equations.solve(sums.xy)
        work.state("Slopes", "w", Sym("Sxx") ** -1 * Sym("Sxy"), ops.vector(*slopes))
    found = with_intercept(work, sums, slopes)
    if design.origins:
        found, design = _multiplied_out(work, design, found), replace(design, origins={})
    report.answer(work, "coef", design, found)

    exact = not any(isinstance(w, Real) for w in slopes)
    total = Sym("Syy", sums.yy)
    explained = dot(slopes, sums.xy) if exact else equations.form(sums.xy)
    left = total - Sym("wᵀ·Sxy" if len(slopes) > 1 else "w·Sxy", explained)
    perfect = isinstance(left.value, Real) and (sample.rows == p.value or not real(settled(left.value)).error)
    rss = work.let("RSS", 0 if perfect else left, "Residual sum of squares", "rss")
    if sums.yy == 0:
        work.answer("r2", None)
        work.note("{} does not vary, so R² is undefined.", design.y)
    else:
        remark = None if design.intercept else "With no intercept this is uncentred: Syy is Σ y²."
        work.let("R²", 1 - rss / total, "Share of the variation explained", "r2", remark)
    columns = {"Estimate": found} | _uncertainty(work, sums, equations, found, rss, n, p, level)
    _fit_of_noise(work, rss, n, len(found))
    title = report.titled(level) if len(columns) > 1 else "Coefficients"
    work.show(lambda: report.coefficients(title, design, columns))
    work.show(lambda: report.chart(design, sample, {"fit": found}))
    r2, sd = work.answers["r2"], work.answers["residual_sd"]
    report.conclude(work, design, design.y, found, say("R² is {}, and the residual sd is {}.", r2, sd))


def _uncertainty(
    work: Work, sums: Sums, equations: Equations, found: Vector, rss: Sym, n: Sym, p: Sym, level: Number
) -> dict[str, report.Column]:
    design = sums.design
    if n.value == p.value:
        work.answer("residual_sd", None)
        for name in ("se", "low", "high"):
            report.answer(work, name, design, [None] * len(found))
        work.note("There are as many coefficients as observations, so nothing is left to estimate the noise from.")
        return {}
    remark = "The divisor n − p makes s² unbiased; the standard errors use it."
    s = work.let("s", ops.sqrt(rss / (n - p)), "Residual standard deviation", "residual_sd", remark)
    if len(design.terms) == 1:
        squares = Sym("Sxx", sums.xx[0][0])
        errors = [work.let("se(w)", s / ops.sqrt(squares), "Standard error of the slope").value]
        if design.intercept:
            formula = s * ops.sqrt(1 / n + Sym("x̄", sums.means[0]) ** 2 / squares)
            errors.insert(0, work.let("se(b)", formula, "Standard error of the intercept").value)
    else:
        errors = [s.value * sqrt(factor) for factor in variance_factors(sums, equations)]
        of_intercept = say("For the intercept it is {}.", Sym("s") * ops.sqrt(1 / _N + Sym("x̄ᵀ·Sxx⁻¹·x̄")))
        formula = Sym("s") * ops.sqrt(Sym("(Sxx⁻¹)ⱼⱼ"))
        work.state("Standard errors", "se(wⱼ)", formula, remark=of_intercept if design.intercept else None)
    report.answer(work, "se", design, errors)
    t = work.let("t", _T_INVERSE((1 + Sym("level", level)) / 2, n - p), "Critical value of Student's t")
    low, high = report.intervals(work, design, found, errors, t, "se")
    return {"se": errors, "Low": low, "High": high}


def _fit_of_noise(work: Work, rss: Sym, n: Sym, count: int) -> None:
    """The MLE of σ², and the likelihood there."""
    value = rss.value
    if value == 0 or (isinstance(value, Real) and value.may_be_zero):
        certain = not isinstance(value, Real)
        work.answer("variance_mle", divide(value, n.value))
        for name, bound in (("loglik", INF), ("aic", -INF), ("bic", -INF)):
            work.answer(name, bound if certain else None)
        how = "exactly" if certain else "to within rounding"
        work.note("The fit passes through every point {}, so the likelihood grows without bound as σ shrinks.", how)
        return
    variance = work.let("σ̂²", rss / n, "Noise variance at the maximum", "variance_mle")
    loglik = work.let("ℓ", log_likelihood(n, rss, variance), "Maximum log-likelihood", "loglik")
    report.criteria(work, loglik, n, count + 1, "the coefficients and σ²")
