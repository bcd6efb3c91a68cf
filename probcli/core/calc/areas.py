"""Closed forms for variables that are not enumerated: a family's cdf, and exact integrals."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count

from probcli.core import operators as ops
from probcli.core.calc.cases import Cell, branches, cells
from probcli.core.calc.laws import Density, Law, Named, is_continuous
from probcli.core.calc.polynomials import Polynomial, combination
from probcli.core.calc.polytopes import Integral
from probcli.core.calc.powers import by_power_rule
from probcli.core.calc.scope import Goal, Scope, unpacked
from probcli.core.calc.trees import (
    ALWAYS,
    IF,
    INDICATOR,
    ONE,
    Label,
    NoMethod,
    P,
    all_of,
    compiled,
    fold,
    swapped,
    tidy,
    variables,
    written,
)
from probcli.core.dist.probability import of_event
from probcli.core.expr import Expr, Level, Num, Operator, Sym, product_of, sum_of
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.numbers import is_finite, power, total
from probcli.core.real import INF, Number
from probcli.core.solution import Phrase, say
from probcli.core.work import listed

_SUM = Operator(
    "Σ", None, "Σ #1 for #2 from #3 to #4", r"\sum_{#2 = #3}^{#4} #1", Level.SUM, (Level.NEGATION, Level.ANY)
)
_OVER = Operator("∬", None, "∫ #1 #2 over #3", r"\int_{#3} #1 \, #2", Level.SUM, (Level.NEGATION, Level.ANY))


def interval(law: Named, cell: Cell, event: Expr) -> Event:
    """A cell as an event, with its ends open or closed as the question has them."""
    least, greatest = law.span()
    if law.family.discrete and cell.low == cell.high:
        return Event(cell.low, cell.high)
    holds = compiled(event, law.names)
    low, high = -INF if cell.low == least else cell.low, INF if cell.high == greatest else cell.high
    return Event(low, high, *(not law.family.discrete and is_finite(end) and not holds([end]) for end in (low, high)))


def by_cdf(scope: Scope, goal: Goal) -> Sym | None:
    """One variable of a family, and a g that is constant on each of a few ranges; for some families, polynomial."""
    law = goal.law
    if not isinstance(law, Named) or (law.family.name == "discrete-uniform" and law.table):
        return None
    if law.family.discrete and goal.g != ONE and law.table:
        return None
    (name,) = law.names
    found = cells(goal.tree, name, *law.span(), law.family.discrete)
    if not all(isinstance(cell.tree, Num) for cell in found):
        return _partial_moments(scope, goal, law, found)
    scope.use("the pmf" if found and all(cell.low == cell.high for cell in found) else "the cdf")
    if not found:
        single = "A single point has no area under a density." * (not law.family.discrete)
        return scope.work.let(goal.name, 0, "An event of probability 0", remark=single or None)
    events = [(cell.tree.value, interval(law, cell, goal.event)) for cell in found]
    if not scope.shown:
        return Sym("", total(height * law.distribution.probability(event) for height, event in events))
    if len(events) == 1 and events[0][0] == 1:
        if (symbol := f"P({events[0][1].text(name)})") != goal.name:
            scope.work.state("As a range", goal.name, symbol)
        return _chance(scope, law, events[0][1])
    formula = combination((height, _chance(scope, law, event)) for height, event in events)
    return scope.work.let(goal.name, formula, "Add the ranges")


def _chance(scope: Scope, law: Named, event: Event) -> Sym:
    key = (law, event)
    if key not in scope.found:
        scope.found[key] = of_event(scope.work, law.distribution, event, law.names[0])
    return scope.found[key]


def _normal_moments(d: Distribution, low: Number, high: Number) -> Iterator[Number]:
    """Integration by parts takes ∫ xᵏ·f(x) dx down to the cdf and the density at the ends."""
    ends = [(end, side * d.density(end)) for end, side in ((low, 1), (high, -1)) if is_finite(end)]
    before: Number = 0
    moment = d.probability(Event(low, high))
    for k in count():
        yield moment
        edge = total(power(end, k) * height for end, height in ends)
        before, moment = moment, d["mean"] * moment + d["variance"] * (k * before + edge)


def _tilted_moments(d: Distribution, low: Number, high: Number) -> Iterator[Number]:
    """x·f(x) is the mean times the density of another member of the family."""
    factor: Number = 1
    while True:
        yield factor * d.probability(Event(low, high))
        factor *= d.mean() or 0
        d = Distribution.of(d.family, **_TILTED[d.family.name](d))


def _poisson_moments(d: Distribution, low: Number, high: Number) -> Iterator[Number]:
    """k·P(X = k) is λ·P(X = k − 1), so a moment over a range comes from lower ones over the range before it."""
    yield d.probability(Event(low, high))
    lower: list[Number] = []
    for k, moment in enumerate(_poisson_moments(d, low - 1, high - 1)):
        lower.append(moment)
        yield d["rate"] * total(math.comb(k, j) * each for j, each in enumerate(lower))


_TILTED: dict[str, Callable[[Distribution], dict[str, Number]]] = {
    "gamma": lambda d: {"shape": d["shape"] + 1, "rate": d["rate"]},
    "chi2": lambda d: {"df": d["df"] + 2},
    "beta": lambda d: {"alpha": d["alpha"] + 1, "beta": d["beta"]},
    "lognormal": lambda d: {"meanlog": d["meanlog"] + d["sdlog"] * d["sdlog"], "sdlog": d["sdlog"]},
}


_MOMENTS = {"normal": _normal_moments, "poisson": _poisson_moments} | dict.fromkeys(_TILTED, _tilted_moments)


def _partial_moments(scope: Scope, goal: Goal, law: Named, found: Sequence[Cell]) -> Sym | None:
    x = Sym(law.names[0])
    if law.family.name not in _MOMENTS or any(set(Polynomial.of(c.tree).atoms) - {x} for c in found):
        return None
    moments = _MOMENTS[law.family.name]
    value = total(
        coefficient.constant * moment
        for low, high, tree in found
        for coefficient, moment in zip(
            Polynomial.of(tree).in_powers_of(x), moments(law.distribution, low, high), strict=False
        )
    )
    if law.family.discrete:
        scope.use("a sum in closed form")
        return scope.record(goal.name, "Sum, in terms of the cdf", value, *sums(law, found))
    scope.use("an integral in closed form")
    title = "Integrate, in terms of the cdf"
    return scope.record(goal.name, title, value, *integrals(law, found), remark=density_of(law))


def lowered(tree: Expr) -> Expr:
    """Under an integral or a sum, X is written x."""
    names = variables(tree)
    if len({name.lower() for name in names}) < len(names):
        return tree
    return swapped(tree, {Sym(name): dummy(name) for name in names})


def dummy(name: str) -> Sym:
    return Sym(name.lower() if name.isalnum() else "t")


def _density_symbol(law: Law) -> Expr:
    return Label(f"f({dummy(law.names[0]).name})")


def density_of(law: Named) -> Phrase:
    return say("{} is the density of {}.", Sym("f"), law.distribution.written if law.has_moments else Sym(law.names[0]))


def integrals(law: Law, found: Sequence[Cell]) -> list[Expr]:
    """For print: the integral over each cell. A family's density is written f."""
    x = dummy(law.names[0])
    weight = [_density_symbol(law)] if isinstance(law, Named) else []
    terms = [
        ops.integral(product_of([*[lowered(tidy(tree))] * (tree != ONE or not weight), *weight]), x, low, high)
        for low, high, tree in found
    ]
    return [sum_of(terms)] if terms else []


def sums(law: Law, found: Sequence[Cell]) -> list[Expr]:
    """For print: the sum over each cell."""
    x = dummy(law.names[0])
    weight = Label(written(P(ops.equals(Sym(law.names[0]), x))))
    terms = [_SUM(product_of([*_factors(tree), weight]), x, low, high) for low, high, tree in found]
    return [sum_of(terms)] if terms else []


def _factors(tree: Expr) -> list[Expr]:
    g, event = unpacked(tree)
    return [lowered(part) for part in (g, INDICATOR(tidy(event))) if part not in (ONE, INDICATOR(ALWAYS))]


def over_region(laws: Sequence[Law], g: Expr, event: Expr) -> Expr:
    """For print: an integral in several variables."""
    weights = [law.formula if isinstance(law, Density) else _density_symbol(law) for law in laws]
    region = all_of([event, *(law.region for law in laws if isinstance(law, Density))])
    integrand = product_of(factor for factor in (g, *weights) if factor != ONE)
    steps = Sym(" ".join(f"d{dummy(name).name}" for law in laws for name in law.names))
    return _OVER(lowered(integrand), steps, lowered(tidy(region)) if region != ALWAYS else Sym("all values"))


def exact_integral(scope: Scope, goal: Goal) -> Sym | None:
    laws = [law for law in goal.laws if isinstance(law, Named | Density) and is_continuous(law)]
    if len(laws) < len(goal.laws):
        return None
    names = [name for law in laws for name in law.names]
    region = all_of([*(law.region for law in laws if isinstance(law, Density)), goal.event])
    tree = fold(IF(region, product_of([goal.g, *(law.formula for law in laws)]), 0))
    shown: list[Expr] = []
    if len(names) == 1:
        found = cells(tree, names[0], *laws[0].span(names[0]), whole=False)
        shown = integrals(Law((names[0],)), found)
        with suppress(NoMethod):
            value, primitives = by_power_rule(found, dummy(names[0]))
            scope.use("exact integration")
            return scope.record(goal.name, "Integrate", value, *shown, primitives)
    named = [law for law in laws if isinstance(law, Named)]
    integral = Integral(names, scope.attempt.check_time)
    for law in named:  # A density that does not fit is found out before the cases are.
        if law.family.name != "laplace":
            integral.function(fold(law.formula))
    bounds = [
        side * (Sym(law.names[0]) - end)
        for law in named
        for side, end in zip((1, -1), law.span(), strict=True)
        if is_finite(end)
    ]
    value = integral.over(branches(tree), bounds)
    scope.use("exact integration")
    if len(names) == 1 or not scope.shown:
        return scope.record(goal.name, "Integrate", value, *shown)
    densities = [
        say("{} = {} for {}", _density_symbol(law), lowered(fold(law.formula)), _support(law)) for law in named
    ]
    remark = say("{}.", listed(densities, 3)) if densities else None
    whole = over_region(laws, goal.g, goal.event)
    return scope.record(goal.name, "Integrate over the region", value, whole, remark=remark)


def _support(law: Named) -> Expr:
    return Sym(Event(*law.span(), low_open=True, high_open=True).text(dummy(law.names[0]).name))
