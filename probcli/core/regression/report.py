"""What the regressions' solutions share: the formula of the fit, intervals, criteria, the chart and the answer."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from probcli.core.data import Sample
from probcli.core.families.intervals import plus_minus
from probcli.core.formula.expr import Expr, Num, Sym, sum_of
from probcli.core.formula.notation import subscript, text_of
from probcli.core.formula.operators import ln
from probcli.core.numeric.digits import plain
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.numbers import magnitude, to_float
from probcli.core.numeric.real import Number
from probcli.core.regression.design import Design
from probcli.core.solution.answers import Answer
from probcli.core.solution.blocks import Cell, Chart, Series, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

Column = Sequence[Answer]

_MOST_POINTS, _CURVE_POINTS = 400, 120
_MOST_WRITTEN, _MOST_CONCLUDED = 3, 12


def describe(work: Work, design: Design, sample: Sample) -> Sym:
    """Record the problem, and return n."""
    work.main = "coef"
    work.read("y", design.y, "outcome", "y")
    work.read("x", list(design.terms), "terms" if len(design.terms) > 1 else "predictor", "x")
    if not design.intercept:
        work.read("intercept", False)
    work.answer("coef", {})
    work.answer("n", sample.n)
    return work.given("n", "n", sample.n, "observations")


def slopes(design: Design) -> list[str]:
    """The symbols of the terms' coefficients."""
    count = len(design.terms)
    return ["w" + subscript(j + 1) * (count > 1) for j in range(count)]


def model(design: Design) -> Expr:
    """b + w₁·x₁ + …, with the columns' names."""
    products = [Sym(w) * term for w, term in zip(slopes(design), design.terms.values(), strict=True)]
    return sum_of([*[Sym("b")] * design.intercept, *products])


def short_sum(general: Expr, terms: Sequence[Expr]) -> Expr:
    """A few terms written out, or else one symbol that stands for their sum."""
    return sum_of(terms) if len(terms) <= _MOST_WRITTEN else Sym(f"Σ {text_of(general)}", sum_of(terms).value)


def answer(work: Work, name: str, design: Design, column: Column) -> None:
    work.answer(name, dict(zip(design.names, column, strict=True)))


def intervals(work: Work, design: Design, centres: Vector, spreads: Vector, critical: Sym, spread: str) -> list[Column]:
    """Answer `low` and `high`, and return them."""
    work.state("Interval for each coefficient", "bounds", plus_minus(Sym("estimate"), Sym(critical.name) * Sym(spread)))
    pairs = list(zip(centres, spreads, strict=True))
    bounds: list[Column] = [[centre + way * critical.value * s for centre, s in pairs] for way in (-1, 1)]
    for name, column in zip(("low", "high"), bounds, strict=True):
        answer(work, name, design, column)
    return bounds


def titled(level: Number, kind: str = "intervals") -> Cell:
    return say("Coefficients, with {}% {}", plain(100 * level), kind)


def coefficients(title: Cell, design: Design, columns: Mapping[str, Column]) -> Table:
    names = design.names
    return table(title, ["Term", *columns], range(len(names)), lambda j: [names[j], *(c[j] for c in columns.values())])


def criteria(work: Work, loglik: Sym, n: Sym, count: int, counted: str) -> None:
    k = Sym("k", count)
    work.let("AIC", 2 * k - 2 * loglik, "Akaike's criterion", "aic", say("k counts {}.", counted))
    work.let("BIC", k * ln(n) - 2 * loglik, "Bayesian criterion", "bic")


def conclude(work: Work, design: Design, fitted: str, values: Vector, meaning: Cell) -> None:
    """The fitted equation, without the terms whose coefficient is zero."""
    terms: list[Expr | None] = [*[None] * design.intercept, *design.terms.values()]
    kept = [(value, term) for value, term in zip(values, terms, strict=True) if value != 0] or [(0, None)]

    def part(value: Number, term: Expr | None) -> Expr:
        return Num(value) if term is None else term if value == 1 else value * term

    def joined(left: Expr, pair: tuple[Number, Expr | None]) -> Expr:
        right = part(magnitude(pair[0]), pair[1])
        return left - right if pair[0] < 0 else left + right

    equation = reduce(joined, kept[1 : _MOST_CONCLUDED - 1], part(*kept[0]))
    work.conclude(Sym(fitted), equation + Sym("…") if len(kept) >= _MOST_CONCLUDED else equation, meaning)


def chart(design: Design, sample: Sample, fits: Mapping[str, Vector], link: Callable[[float], float] = float) -> Chart:
    """The data with each fit: against the one column, or else against the last fit's linear predictor."""
    *columns, outcomes = (sample.sketch(name) for name in (*design.columns, design.y))
    shown = range(0, len(outcomes), -(-len(outcomes) // _MOST_POINTS))
    rows = [[column[row][0] for column in columns] for row in shown]
    weights = {name: [0.0] * (not design.intercept) + [to_float(w) for w in fit] for name, fit in fits.items()}
    last = list(fits)[-1]

    def predictor(name: str, row: Sequence[float]) -> float:
        terms = [1.0, *(math.prod([x] * power) for x in row for power in range(1, design.degree + 1))]
        return sum(w * term for w, term in zip(weights[name], terms, strict=True))

    across = [row[0] if len(columns) == 1 else predictor(last, row) for row in rows]
    low, high = min(across), max(across)
    grid = [low + (high - low) * step / _CURVE_POINTS for step in range(_CURVE_POINTS + 1)]
    if len(columns) > 1:
        series = [Series(last, "curve", grid, [link(x) for x in grid])]
    else:
        series = [Series(name, "curve", grid, [link(predictor(name, [x])) for x in grid]) for name in fits]
    series.append(Series("data", "points", across, [outcomes[row][0] for row in shown]))
    label = design.columns[0] if len(columns) == 1 else "fitted value" if link is float else "fitted log-odds"
    title = "The fit" + f", with {len(shown):,} of the rows" * (len(shown) < sample.rows)
    return Chart(title, label, design.y, tuple(series))
