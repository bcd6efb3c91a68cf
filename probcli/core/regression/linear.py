"""Least squares, as the maximum of the likelihood under Gaussian noise."""

from contextlib import nullcontext
from dataclasses import replace
from functools import cache

from probcli.core.data import Sample
from probcli.core.families.distribution import Distribution
from probcli.core.families.intervals import plus_minus, t_quantile
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Operator, Sym
from probcli.core.formula.notation import text_of
from probcli.core.numeric.equations import Equations
from probcli.core.numeric.matrices import Vector, dot
from probcli.core.numeric.numbers import divide, sqrt, zero_if_vanishing
from probcli.core.numeric.real import INF, Number, Real, real
from probcli.core.regression import report
from probcli.core.regression.design import INTERCEPT, CrossProducts, Design, Inference
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_SHOWN_SUMS = 6
_SUMS = {("x", "x"): "Sum of squares of x", ("x", "y"): "Sum of products", ("y", "y"): "Sum of squares of y"}
_PREDICTED = {"mean_interval": "the mean", "prediction_interval": "one new outcome"}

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
    with work.aside("loglik"):
        work.state("Likelihood", "L", ops.big_product(density))
    remark = say("The coefficients enter only through {}.", ops.equals(RSS, ops.big_sum(_RESIDUAL**2)))
    work.state("Log-likelihood", "ℓ", log_likelihood(_N, RSS, _VARIANCE), remark=remark)


def show_sums(work: Work, sums: CrossProducts) -> None:
    """Sxx and Sxy: for a line as a hand solution finds them, and otherwise as a table."""
    design, sample = sums.design, sums.sample
    if len(design.terms) > 1 or not (sample.exact and design.intercept):
        work.show(lambda: _sums_table(sums))
        return
    work.extra(lambda: _sums_table(sums))
    terms = {"x": design.terms[design.names[1]], "y": Sym(design.y)}
    totals = {letter: Sym(f"(Σ {letter})", sample.total(term)) for letter, term in terms.items()}
    for (a, b), title in _SUMS.items():
        summand, product = (f"{a}²", totals[a] ** 2) if a == b else ("xy", totals[a] * totals[b])
        formula = Sym(f"Σ {summand}", sample.total(terms[a] * terms[b])) - product / Sym("n", sample.n)
        with work.aside() if a == "y" else nullcontext():
            work.let(f"S{a}{b}", formula, title, id=f"s{a}{b}")


def _sums_table(sums: CrossProducts) -> Table:
    """A row for each term and for y. Of a wide Sxx, only the diagonal."""
    design = sums.design
    names = [*(text_of(term) if design.origins else name for name, term in design.terms.items()), design.y]
    letters = [*(slope.replace("w", "x") for slope in report.slopes(design)), "y"]
    columns: dict[Cell, Vector] = {"Mean": [*sums.means, sums.mean_y]} if design.intercept else {}
    if len(design.terms) > _MOST_SHOWN_SUMS:
        columns["with itself"] = [*(row[i] for i, row in enumerate(sums.xx)), sums.yy]
    else:
        columns |= {say("with {}", Sym(x)): [*row, xy] for x, row, xy in zip(letters, sums.xx, sums.xy, strict=False)}
    columns[say("with {}", Sym("y"))] = [*sums.xy, sums.yy]

    def row(i: int) -> list[Cell]:
        label = Sym(letters[i]) if letters[i] == names[i] else say("{}: {}", Sym(letters[i]), names[i])
        return [label, *(column[i] for column in columns.values())]

    product = "Σ (x − x̄)(y − ȳ)" if design.intercept else "Σ x·y"
    title = say("Sums of products, such as {}", ops.equals(Sym("Sxy"), Sym(product)))
    return table(title, ["", *columns], range(len(names)), row)


def state_slopes(work: Work, sums: CrossProducts, equations: Equations, pull: Expr | None = None) -> Vector:
    """From the derivatives to the slopes: of least squares, or of a ridge that adds this `pull` to Sxx."""
    several, w = len(sums.xy) > 1, Sym("w")
    matrix: Expr = Sym("Sxx", sums.xx[0][0])
    objective, why = "ℓ", "ℓ is greatest where RSS is least, and that is a quadratic which opens upwards."
    if pull:
        matrix += pull * Sym("I") if several else pull
        objective, why = "J", "J is a quadratic that opens upwards, so this is its minimum."
    normal = ops.implies(ops.equals(ops.partial(Sym(objective), w), 0), ops.equals(matrix * w, Sym("Sxy")))
    why += " The derivative in b puts the fit through the means." if sums.design.intercept else ""
    work.state("Derivatives set to zero", normal, remark=why)
    show_sums(work, sums)
    if not several:
        return only_slope(work, sums.design, Sym("Sxy", sums.xy[0]) / matrix)
    slopes = equations.solve(sums.xy)
    work.state("Slopes", w, matrix**-1 * Sym("Sxy"), ops.vector(*slopes))
    return slopes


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
    return [zero_if_vanishing(intercept.value), *slopes]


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


def least_squares(work: Work, design: Design, sample: Sample, question: Inference) -> None:
    """Fit a linear model by maximum likelihood."""
    design = design.suited_to(sample)
    n = report.describe(work, design, sample)
    p = work.given("p", "p", len(design.names), "coefficients")
    sums = CrossProducts(design, sample)
    equations = sums.normal_equations()
    state_likelihood(work, design)
    slopes = state_slopes(work, sums, equations)
    fitted = with_intercept(work, sums, slopes)
    found = _multiplied_out(work, design, fitted) if design.origins else fitted
    plain = replace(design, origins={})
    report.answer(work, "coef", design, found)
    rss = _residuals(work, sums, equations, slopes)
    report.conclude(work, plain, design.y, found)
    if not question.row and work.answers["r2"] is not None:
        work.conclude(Sym("R²"), real(work.answers["r2"]))
    noise = work.part(["residual_sd"], lambda: _residual_sd(work, rss, n - p))
    level, title = Sym("level", question.level), "Critical value of Student's t"
    critical = cache(lambda: work.let("t", t_quantile((1 + level) / 2, n - p), title))

    def inference() -> None:
        if (s := noise()) is None:
            work.answers |= {name: dict.fromkeys(design.names) for name in report.INFERENCE}
            return
        errors, law = _standard_errors(work, sums, equations, s), Distribution.of("t", df=(n - p).value)
        report.infer(work, design, found, errors, critical(), law, question.level)

    def bounds(fit: Sym, terms: Vector) -> None:
        if (s := noise()) is None:
            work.answers |= {name: {"low": None, "high": None} for name in _PREDICTED}
        else:
            _prediction_intervals(work, fit, critical() * s, _leverage(sums, equations, terms), question.level)

    work.part(report.INFERENCE, inference)
    work.part(["variance_mle", "loglik", "aic", "bic"], lambda: _fit_of_noise(work, rss, n, len(found)))
    if row := question.row:
        value = report.predict(work, design, sample, fitted, row)
        work.part(list(_PREDICTED), lambda: bounds(value, design.terms_at(row)))
    work.extra(lambda: report.chart(plain, sample, {"fit": found}))


def _residuals(work: Work, sums: CrossProducts, equations: Equations, slopes: Vector) -> Sym:
    """Answer `rss` and `r2`, and return the first."""
    design, total = sums.design, Sym("Syy", sums.yy)
    exact = not any(isinstance(w, Real) for w in slopes)
    explained = dot(slopes, sums.xy) if exact else equations.form(sums.xy)
    left = total - Sym("wᵀ·Sxy" if len(slopes) > 1 else "w·Sxy", explained)
    saturated = sums.sample.rows == len(design.names)
    perfect = isinstance(left.value, Real) and (saturated or not real(zero_if_vanishing(left.value)).error)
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


def _standard_errors(work: Work, sums: CrossProducts, equations: Equations, s: Sym) -> Vector:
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


def _prediction_intervals(work: Work, fit: Sym, reach: Expr, leverage: Expr, level: Number) -> None:
    """For the mean outcome at the new row, and for one outcome there, which has its own noise too. `reach` is t·s."""
    h = work.let("h", leverage, "Leverage of the new row")
    for (name, what), factor in zip(_PREDICTED.items(), (h, 1 + h), strict=True):
        remark = say("The interval is {}.", plus_minus(Sym("ŷ"), Sym("margin")))
        margin = work.let("margin", reach * ops.sqrt(factor), f"Margin for {what}", remark=remark).value
        low, high = fit.value - margin, fit.value + margin
        work.answer(name, {"low": low, "high": high})
        work.conclude(say("{}% interval for {}", 100 * level, what), say("{} to {}", low, high))


def _fit_of_noise(work: Work, rss: Sym, n: Sym, count: int) -> None:
    """The MLE of σ², and the likelihood there."""
    if real(rss.value).may_be_zero:
        is_exact = not isinstance(rss.value, Real)
        work.answer("variance_mle", rss / n)
        limits = {"loglik": INF, "aic": -INF, "bic": -INF}
        work.answers |= limits if is_exact else dict.fromkeys(limits)
        how = "exactly" if is_exact else "to within rounding"
        work.note("The fit passes through every point {}, so the likelihood grows without bound as σ shrinks.", how)
        return
    variance = work.let("σ̂²", rss / n, "Noise variance at the maximum", "variance_mle")
    loglik = work.let("ℓ", log_likelihood(n, rss, variance), "Maximum log-likelihood", "loglik")
    report.criteria(work, loglik, n, count + 1, "the coefficients and σ²")
