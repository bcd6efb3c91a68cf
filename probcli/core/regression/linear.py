"""Least squares, as the maximum of the likelihood under Gaussian noise."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from probcli.core.data import Sample
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Operator, Sym
from probcli.core.formula.notation import text_of
from probcli.core.numeric.matrices import Vector, dot
from probcli.core.numeric.numbers import divide, sqrt
from probcli.core.numeric.real import INF, Number, Real, precision, real
from probcli.core.regression import report
from probcli.core.regression.degenerate import settled
from probcli.core.regression.design import INTERCEPT, CrossProducts, Design, Inference
from probcli.core.regression.equations import Equations
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_SHOWN_SUMS = 6

_N, _VARIANCE, RSS = Sym("n"), Sym("σ²"), Sym("RSS")
_RESIDUAL = Sym("yᵢ") - Sym("ŷᵢ")


def log_likelihood(n: Expr, rss: Expr, variance: Expr) -> Expr:
    """That of n residuals under Gaussian noise, whose squares sum to `rss`."""
    return -(n / 2) * ops.ln(2 * ops.PI * variance) - rss / (2 * variance)


def state_likelihood(work: Work, design: Design) -> None:
    """The model, its likelihood and the logarithm of that."""
    noise = ops.RELATIONS["~"](Sym("εᵢ"), Operator("Normal")(0, _VARIANCE))
    remark = say("Each y is its ŷ plus independent noise, {}.", noise)
    work.state("Model", "ŷ", report.model(design), remark=remark)
    density = ops.exp(-(_RESIDUAL**2) / (2 * _VARIANCE)) / ops.sqrt(2 * ops.PI * _VARIANCE)
    work.state("Likelihood", "L", ops.big_product(density))
    remark = say("The coefficients enter only through {}.", ops.equals(RSS, ops.big_sum(_RESIDUAL**2)))
    work.state("Log-likelihood", "ℓ", log_likelihood(_N, RSS, _VARIANCE), remark=remark)


def sums_table(sums: CrossProducts) -> Table:
    """The means, Sxx and Sxy."""
    design = sums.design
    names = [text_of(term) if design.origins else name for name, term in design.terms.items()]
    letters = [slope.replace("w", "x") for slope in report.slopes(design)]
    labels = list(map(_labelled, [*letters, "y"], [*names, design.y]))
    heading, products = _products_shown(sums, letters)
    means = [*sums.means, sums.mean_y]

    def row(i: int) -> list[Cell]:
        return [labels[i], means[i], *products[i]] if design.intercept else [labels[i], *products[i]]

    product = "Σ (x − x̄)(y − ȳ)" if design.intercept else "Σ x·y"
    title = say("Sums of products, such as {}", ops.equals(Sym("Sxy"), Sym(product)))
    return table(title, ["", "Mean", *heading] if design.intercept else ["", *heading], range(len(labels)), row)


def _labelled(letter: str, name: str) -> Cell:
    return Sym(letter) if letter == name else say("{}: {}", Sym(letter), name)


def _products_shown(sums: CrossProducts, letters: Sequence[str]) -> tuple[list[Cell], Sequence[Sequence[Cell]]]:
    """The columns' headings, and a row for each term and for y. Of a wide Sxx, only the diagonal."""
    if len(letters) > _MOST_SHOWN_SUMS:
        rows = [[sums.xx[i][i], with_y] for i, with_y in enumerate(sums.xy)]
        return ["with itself", say("with {}", Sym("y"))], [*rows, [sums.yy, sums.yy]]
    heading: list[Cell] = [say("with {}", Sym(letter)) for letter in (*letters, "y")]
    if len(letters) == 1:
        xx, xy, yy = map(ops.equals, map(Sym, ("Sxx", "Sxy", "Syy")), (sums.xx[0][0], sums.xy[0], sums.yy))
        return heading, [[xx, xy], [xy, yy]]
    rows = [[*row, with_y] for row, with_y in zip(sums.xx, sums.xy, strict=True)]
    return heading, [*rows, [*sums.xy, sums.yy]]


def with_intercept(work: Work, sums: CrossProducts, slopes: Vector) -> list[Number]:
    """All the coefficients, with the step that finds the intercept."""
    if not sums.design.intercept:
        return list(slopes)
    symbols = report.slopes(sums.design)
    products = [
        Sym(symbol, w) * Sym(symbol.replace("w", "x̄"), mean)
        for symbol, w, mean in zip(symbols, slopes, sums.means, strict=True)
    ]
    shift = report.short_sum(Sym("wⱼ") * Sym("x̄ⱼ"), products)
    intercept = work.let("b", Sym("ȳ", sums.mean_y) - shift, "Intercept", ("coef", INTERCEPT), id="intercept")
    return [settled(intercept.value), *slopes]


def only_slope(work: Work, design: Design, formula: Expr) -> Vector:
    """The step that finds the slope, where there is just one."""
    return [work.let("w", formula, "Slope", ("coef", design.names[-1]), id="slope").value]


def variance_factors(sums: CrossProducts, equations: Equations) -> list[Number]:
    """What σ² is multiplied by in each coefficient's variance."""
    lines = sums.design.expansion()
    if not sums.design.intercept:
        return [equations.form(line) for line in lines]
    (_, *shares), *slopes = lines
    levers = [mean - share for mean, share in zip(sums.means, shares, strict=True)]
    return [divide(1, sums.sample.n) + equations.form(levers), *(equations.form(line[1:]) for line in slopes)]


def _multiplied_out(work: Work, design: Design, found: Vector) -> list[Number]:
    plain = [dot(line, found) for line in design.expansion()]
    remark = (
        "In floats, the powers of a column far from 0 cannot be told apart, so it was measured from one of its "
        "values. These are the coefficients of the plain powers."
    )
    work.state("Brackets multiplied out", "coefficients", ops.vector(*plain), remark=remark)
    return plain


@lru_cache(maxsize=1024)
def _student_quantile(q: Number, df: Number, digits: int) -> Number:
    """Remembered for each working precision, as groups often share a size."""
    return Distribution.of("t", df=df).quantile(q)


_T_INVERSE = Operator(
    "T⁻¹", lambda q, df: _student_quantile(q, df, precision()), "T⁻¹(#1; #2)", r"T^{-1}\left(#1; #2\right)"
)


def least_squares(work: Work, design: Design, sample: Sample, question: Inference) -> None:
    """Fit a linear model by maximum likelihood."""
    design = design.suited_to(sample)
    n = report.describe(work, design, sample)
    p = work.given("p", "p", len(design.names), "coefficients")
    sums = CrossProducts(design, sample)
    equations = sums.normal_equations()
    state_likelihood(work, design)
    slopes = _solve_normal_equations(work, sums, equations)
    fitted = with_intercept(work, sums, slopes)
    found = _multiplied_out(work, design, fitted) if design.origins else fitted
    plain = replace(design, origins={})
    report.answer(work, "coef", design, found)
    rss = _residuals(work, sums, equations, slopes)
    share = None if question.row else work.answers["r2"]
    report.conclude(work, plain, design.y, found, None if share is None else say("{} = {}", Sym("R²"), share))

    noise = work.part(["residual_sd"], lambda: _residual_sd(work, rss, n - p))
    critical = cache(lambda: _critical_t(work, question.level, n - p))

    def inference() -> None:
        if (s := noise()) is None:
            for name in ("se", "low", "high", "p_value"):
                report.answer(work, name, design, [None] * len(found))
            return
        errors = _standard_errors(work, sums, equations, s)
        low, high = report.intervals(work, design, found, errors, critical(), "se")
        law = Distribution.of("t", df=(n - p).value)
        tests = report.p_values(work, design, found, errors, law.sf, law.written)
        columns = {"Estimate": found, "se": errors, "Low": low, "High": high, "p-value": tests}
        work.show(lambda: report.coefficients(report.titled(question.level), design, columns))

    work.part(["se", "low", "high", "p_value"], inference)
    work.part(["variance_mle", "loglik", "aic", "bic"], lambda: _fit_of_noise(work, rss, n, len(found)))
    if question.row:
        value = report.state_linear_predictor(work, design, sample, fitted, question.row, "ŷ")
        report.conclude_prediction(work, say("Predicted {}", design.y), value.value)
        terms = design.terms_at(question.row)
        bounds = ["prediction_interval", "mean_interval"]
        work.part(
            bounds, lambda: _prediction_intervals(work, value, _leverage(sums, equations, terms), noise, critical)
        )
    work.extra(lambda: report.chart(plain, sample, {"fit": found}))


def _solve_normal_equations(work: Work, sums: CrossProducts, equations: Equations) -> Vector:
    """From the derivatives to the slopes."""
    several, matrix = len(sums.xy) > 1, Sym("Sxx")
    stationary = ops.equals(ops.partial(Sym("ℓ"), Sym("w")), 0)
    remark = say(
        "The greatest ℓ is at the least RSS: Gaussian noise gives least squares. {}RSS is a quadratic that "
        "opens upwards, so this is its minimum.",
        "The derivative in b puts the fit through the means. " if sums.design.intercept else "",
    )
    normal = ops.equals(matrix * Sym("w"), Sym("Sxy"))
    work.state("Derivatives set to zero", ops.implies(stationary, normal), remark=remark)
    work.show(lambda: sums_table(sums))
    if not several:
        return only_slope(work, sums.design, Sym("Sxy", sums.xy[0]) / Sym("Sxx", sums.xx[0][0]))
    slopes = equations.solve(sums.xy)
    work.state("Slopes", "w", matrix**-1 * Sym("Sxy"), ops.vector(*slopes))
    return slopes


def _residuals(work: Work, sums: CrossProducts, equations: Equations, slopes: Vector) -> Sym:
    """Answer `rss` and `r2`, and return the first."""
    design, total = sums.design, Sym("Syy", sums.yy)
    exact = not any(isinstance(w, Real) for w in slopes)
    explained = dot(slopes, sums.xy) if exact else equations.form(sums.xy)
    left = total - Sym("wᵀ·Sxy" if len(slopes) > 1 else "w·Sxy", explained)
    saturated = sums.sample.rows == len(design.names)
    perfect = isinstance(left.value, Real) and (saturated or not real(settled(left.value)).error)
    rss = work.let("RSS", 0 if perfect else left, "Residual sum of squares", "rss")
    if sums.yy == 0:
        work.answer("r2", None)
        work.note("{} does not vary, so R² is undefined.", design.y)
    else:
        remark = None if design.intercept else "With no intercept this is uncentred: Syy is Σ y²."
        work.let("R²", 1 - rss / total, "Share of the variation explained", "r2", remark)
    return rss


def _residual_sd(work: Work, rss: Sym, freedom: Expr) -> Sym | None:
    if freedom.value == 0:
        work.answer("residual_sd", None)
        work.note("There are as many coefficients as observations, so nothing is left to estimate the noise from.")
        return None
    remark = "The divisor n − p makes s² unbiased."
    return work.let("s", ops.sqrt(rss / freedom), "Residual standard deviation", "residual_sd", remark)


def _critical_t(work: Work, level: Number, freedom: Expr) -> Sym:
    return work.let("t", _T_INVERSE((1 + Sym("level", level)) / 2, freedom), "Critical value of Student's t")


def _standard_errors(work: Work, sums: CrossProducts, equations: Equations, s: Sym) -> Vector:
    """Answer `se`, and return it."""
    design, n = sums.design, Sym("n", sums.sample.n)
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
    return errors


def _leverage(sums: CrossProducts, equations: Equations, terms: Vector) -> Expr:
    """What σ² is multiplied by in the variance of the fit, at a row with these terms."""
    if not sums.design.intercept:
        return Sym("xᵀ·Sxx⁻¹·x", equations.form(terms))
    share = 1 / Sym("n", sums.sample.n)
    if len(terms) == 1:
        return share + (Sym("x", terms[0]) - Sym("x̄", sums.means[0])) ** 2 / Sym("Sxx", sums.xx[0][0])
    gaps = [term - mean for term, mean in zip(terms, sums.means, strict=True)]
    return share + Sym("(x − x̄)ᵀ·Sxx⁻¹·(x − x̄)", equations.form(gaps))


def _prediction_intervals(
    work: Work, fit: Sym, leverage: Expr, noise: Callable[[], Sym | None], critical: Callable[[], Sym]
) -> None:
    """For the mean outcome at the new row, and for one outcome there, which has its own noise too."""
    if (s := noise()) is None:
        work.answers |= {name: {"low": None, "high": None} for name in ("mean_interval", "prediction_interval")}
        return
    t, h = critical(), work.let("h", leverage, "Leverage of the new row")
    for name, what, factor in (("mean_interval", "the mean", h), ("prediction_interval", "one new outcome", 1 + h)):
        margin = work.let("margin", t * s * ops.sqrt(factor), f"Margin for {what}").value
        low, high = fit.value - margin, fit.value + margin
        work.answer(name, {"low": low, "high": high})
        work.conclude(f"Interval for {what}", say("{} to {}", low, high))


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
