"""What the regressions' solutions share: the formula of the fit, intervals, criteria, the chart and the answer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from probcli.core.data import Sample
from probcli.core.families.distribution import Distribution
from probcli.core.families.intervals import plus_minus
from probcli.core.formula.algebra import Summand, combination
from probcli.core.formula.calculus import sigmoid
from probcli.core.formula.expr import Expr, Operator, Sym, substituted, sum_of
from probcli.core.formula.notation import subscript, text_of
from probcli.core.formula.operators import RELATIONS, absolute, exp, ln
from probcli.core.numeric.digits import is_exact_at, plain
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.numbers import divide, magnitude
from probcli.core.numeric.real import Number, real
from probcli.core.regression.design import Design
from probcli.core.solution.answers import Answer
from probcli.core.solution.blocks import Cell, Chart, Series, Table, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

Column = Sequence[Answer]

INFERENCE = ("se", "low", "high", "p_value")

_CURVE_POINTS, _SHORT_DECIMAL = 120, 6
_MOST_WRITTEN, _MOST_CONCLUDED = 3, 12


def describe(work: Work, design: Design, sample: Sample) -> Sym:
    """Record the problem, and return n."""
    work.main = "coef"
    work.read("y", design.y, "outcome", "" if design.y == "y" else "y")
    terms = list(design.terms)
    work.read("x", terms, "terms" if len(terms) > 1 else "predictor", "" if terms == ["x"] else "x")
    if not design.intercept:
        work.read("intercept", False)
    if design.baselines:
        baselines = listed([say("{} = {}", *baseline) for baseline in design.baselines.items()])
        work.explain("A term in square brackets is 1 where it is true, and otherwise 0. The baseline is {}.", baselines)
    work.answer("coef", dict.fromkeys(design.names))
    work.answer("n", sample.n)
    return work.given("n", "n", sample.n, "observations")


def slopes(design: Design) -> list[str]:
    """The symbols of the terms' coefficients."""
    count = len(design.terms)
    return ["w"] if count == 1 else ["w" + subscript(j + 1) for j in range(count)]


def model(design: Design) -> Expr:
    """b + w₁·x₁ + …, with the columns' names."""
    products = [Sym(w) * term for w, term in zip(slopes(design), design.terms.values(), strict=True)]
    return sum_of([Sym("b"), *products] if design.intercept else products)


def short_sum(general: Expr, terms: Sequence[Expr]) -> Expr:
    """A few terms written out, or else one symbol that stands for their sum."""
    return sum_of(terms) if len(terms) <= _MOST_WRITTEN else Sym(f"Σ {text_of(general)}", sum_of(terms).value)


def answer(work: Work, name: str, design: Design, column: Column) -> None:
    """Name a group of answers, with one for each coefficient."""
    work.answer(name, dict(zip(design.names, column, strict=True)))


def intervals(
    work: Work, design: Design, centres: Vector, spreads: Vector, critical: Sym, spread: str
) -> dict[str, Column]:
    """Answer `low` and `high`. Returns them after the spreads, as the columns of a table."""
    work.state("Interval for each coefficient", "bounds", plus_minus(Sym("estimate"), Sym(critical.name) * Sym(spread)))
    columns: dict[str, Column] = {spread: spreads}
    for name, way in (("Low", -1), ("High", 1)):
        columns[name] = [centre + way * critical.value * s for centre, s in zip(centres, spreads, strict=True)]
        answer(work, name.lower(), design, columns[name])
    return columns


def infer(
    work: Work, design: Design, found: Vector, errors: Vector, critical: Sym, law: Distribution, level: Number
) -> None:
    """Answer all of `INFERENCE`. The `law` is that of estimate/se, for a coefficient that is truly 0."""
    answer(work, "se", design, errors)
    columns = {"Estimate": found, **intervals(work, design, found, errors, critical, "se")}
    chance = 2 * Operator("P")(RELATIONS[">"](Sym("T"), absolute(Sym("estimate") / Sym("se"))))
    remark = say("If a coefficient is truly 0, its estimate over its se is taken to be T, which is {}.", law.written)
    work.state("Test of each coefficient", "p-value", chance, remark=remark)
    pairs = zip(found, errors, strict=True)
    columns["p-value"] = [None if real(se).may_be_zero else 2 * law.sf(magnitude(divide(w, se))) for w, se in pairs]
    answer(work, "p_value", design, columns["p-value"])
    work.show(lambda: coefficients(say("Coefficients, with {}% intervals", plain(100 * level)), design, columns))


def predict(
    work: Work, design: Design, sample: Sample, found: Vector, row: Mapping[str, Number | str], logistic: bool = False
) -> Sym:
    """Put a new row into the fitted equation. The prediction, of y or of the chance of a 1, is then the main answer."""
    work.read("predict", dict(row), "predict at")
    for column, value in row.items():
        if not isinstance(value, str) and not sample.least(column) <= value <= sample.greatest(column):
            ends = sample.least(column), sample.greatest(column)
            work.note("This is an extrapolation: in the data, {} runs from {} to {}.", column, *ends)
    parts: list[Expr] = [Sym("b", found[0])] if design.intercept else []
    columns = zip(slopes(design), found[design.intercept :], design.terms.values(), design.terms_at(row), strict=True)
    for name, slope, term, value in columns:
        parts.append(Sym(name, slope) * Sym(term.name if isinstance(term, Sym) else f"({text_of(term)})", value))
    fit = work.let("u" if logistic else "ŷ", sum_of(parts), "The fit at the new row")
    if logistic:
        formula, fit = 1 / (1 + exp(-fit)), Sym("p", sigmoid(fit).value)
        work.state("From log-odds to probability", fit.name, formula, substituted(formula), value=fit.value)
    work.main = "prediction"
    work.answer("prediction", fit)
    work.conclude(say("P({} = 1)" if logistic else "Predicted {}", design.y), fit.value)
    return fit


def coefficients(title: Cell, design: Design, columns: Mapping[str, Column]) -> Table:
    """A table with a row for each coefficient."""
    names = design.names
    return table(title, ["Term", *columns], range(len(names)), lambda j: [names[j], *(c[j] for c in columns.values())])


def criteria(work: Work, loglik: Sym, n: Sym, count: int, counted: str) -> None:
    """The steps for AIC and BIC, with `count` parameters. `counted` says which they are."""
    k = Sym("k", count)
    work.let("AIC", 2 * k - 2 * loglik, "Akaike's criterion", "aic", say("k counts {}.", counted))
    work.let("BIC", k * ln(n) - 2 * loglik, "Bayesian criterion", "bic")


def conclude(work: Work, design: Design, fitted: str, values: Vector, meaning: Cell = None) -> None:
    """The fitted equation, without the terms whose coefficient is zero."""
    terms: list[tuple[Expr, ...]] = [()] * design.intercept + [(term,) for term in design.terms.values()]
    kept: list[Summand] = [(_readable(value), *term) for value, term in zip(values, terms, strict=True) if value != 0]
    if len(kept) >= _MOST_CONCLUDED:
        kept[_MOST_CONCLUDED - 1 :] = [(1, Sym("…"))]
    work.conclude(Sym("ŷ" if fitted == "y" else fitted), combination(kept), meaning)


def _readable(value: Number) -> Number:
    """A line reads better in decimals than as (47/17)·x."""
    return value if is_exact_at(value, _SHORT_DECIMAL) else real(value)


def chart(design: Design, sample: Sample, fits: Mapping[str, Vector], link: Callable[[float], float] = float) -> Chart:
    """The data with each fit: against the one column of numbers, or else against the last fit's linear predictor."""
    import numpy as np

    data = {name: np.array(sample.sketch(name))[:, 0] for name in sample.columns}
    if len(design.columns) == 1 and not design.levels:
        label = design.columns[0]
        across = data[label]
        grid = np.linspace(across.min(), across.max(), _CURVE_POINTS)
        curves = {name: _linear_predictor(design, fit, {label: grid}) for name, fit in fits.items()}
    else:
        label, last = "fitted value" if link is float else "fitted log-odds", list(fits)[-1]
        across = _linear_predictor(design, fits[last], data)
        grid = np.linspace(across.min(), across.max(), _CURVE_POINTS)
        curves = {last: grid}
    series = [Series(name, "curve", grid.tolist(), list(map(link, curve))) for name, curve in curves.items()]
    series.append(Series("data", "points", across.tolist(), data[design.y].tolist()))
    title = f"The fit, with {len(across):,} of the rows" if len(across) < sample.rows else "The fit"
    return Chart(title, label, design.y, tuple(series))


def _linear_predictor(design: Design, fit: Vector, columns: Mapping[str, Any]) -> Any:
    from probcli.core.formula.arrays import evaluate_arrays

    products = [w * term for w, term in zip(fit[design.intercept :], design.terms.values(), strict=True)]
    return evaluate_arrays(sum_of([*fit[: design.intercept], *products]), columns)
