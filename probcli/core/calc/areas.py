"""Closed forms for variables that are not enumerated: a family's cdf, and exact integrals."""

from collections.abc import Sequence

from probcli.core import operators as ops
from probcli.core.calc.cases import Cell, branches, cells
from probcli.core.calc.laws import Density, Law, Named, is_continuous
from probcli.core.calc.polynomials import Polynomial, combination
from probcli.core.calc.polytopes import Integral
from probcli.core.calc.scope import Goal, Scope
from probcli.core.calc.trees import (
    ALWAYS,
    IF,
    ONE,
    Label,
    all_of,
    compiled,
    fold,
    tidy,
    variables,
)
from probcli.core.dist.probability import of_event
from probcli.core.expr import Expr, Level, Num, Operator, Sym, product_of, rewrite, sum_of
from probcli.core.families.event import Event
from probcli.core.numbers import divide, is_finite, power, total
from probcli.core.real import INF, Number
from probcli.core.solution import Phrase, say
from probcli.core.work import listed

_BETWEEN = Operator("between", None, "[#1] from #2 to #3", r"\left[#1\right]_{#2}^{#3}", Level.SUM)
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
    """One variable of a family, and a g that is constant on each of a few ranges; for a normal, polynomial."""
    law = goal.law
    if not isinstance(law, Named) or (law.family.name == "discrete-uniform" and law.table):
        return None
    if law.family.discrete and goal.g != ONE and law.table:
        return None
    (name,) = law.names
    found = cells(goal.tree, name, *law.span(), law.family.discrete)
    if not all(isinstance(cell.tree, Num) for cell in found):
        return _normal_pieces(scope, goal, law, found)
    scope.use("the pmf and cdf" if law.family.discrete else "the cdf")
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


def _normal_pieces(scope: Scope, goal: Goal, law: Named, found: Sequence[Cell]) -> Sym | None:
    """Integration by parts takes ∫ xᵏ·f(x) dx down to the cdf and the density at the ends."""
    x, d = Sym(law.names[0]), law.distribution
    if law.family.name != "normal" or any(set(Polynomial.of(cell.tree).atoms) - {x} for cell in found):
        return None
    mean, variance, parts = d["mean"], d["variance"], list[Number]()
    for low, high, tree in found:
        ends = [(end, side * d.density(end)) for end, side in ((low, 1), (high, -1)) if is_finite(end)]
        before: Number = 0
        moment = d.probability(Event(low, high))
        for k, coefficient in enumerate(Polynomial.of(tree).in_powers_of(x)):
            parts.append(coefficient.constant * moment)
            edge = total(power(end, k) * height for end, height in ends)
            before, moment = moment, mean * moment + variance * (k * before + edge)
    scope.use("integration by parts")
    return scope.record(goal.name, "Integrate by parts", total(parts), *integrals(law, found), remark=density_of(law))


def lowered(tree: Expr) -> Expr:
    """Under an integral or a sum, X is written x."""
    names = variables(tree)
    if len({name.lower() for name in names}) < len(names):
        return tree
    return rewrite(tree, {Sym(name): dummy(name) for name in names}.get)


def dummy(name: str) -> Sym:
    return Sym(name.lower() if name.isalnum() else "t")


def _density_symbol(law: Law) -> Expr:
    return Label(f"f({dummy(law.names[0]).name})")


def density_of(law: Named) -> Phrase:
    return say("{} is the density of {}.", Sym("f"), law.distribution.written)


def integrals(law: Law, found: Sequence[Cell]) -> list[Expr]:
    """For print: the integral over each cell. A family's density is written f."""
    x = dummy(law.names[0])
    weight = [_density_symbol(law)] if isinstance(law, Named) else []
    terms = [
        ops.integral(product_of([*[lowered(tidy(tree))] * (tree != ONE or not weight), *weight]), x, low, high)
        for low, high, tree in found
    ]
    return [sum_of(terms)] if terms else []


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
    bounds = [
        gap
        for law in laws
        if isinstance(law, Named)
        for end, gap in zip(
            law.span(), (Sym(law.names[0]) - law.span()[0], law.span()[1] - Sym(law.names[0])), strict=True
        )
        if is_finite(end)
    ]
    region = all_of([*(law.region for law in laws if isinstance(law, Density)), goal.event])
    integral = Integral(names)
    for law in laws:  # A density that does not fit is found out before the cases are.
        if isinstance(law, Named) and law.family.name != "laplace":
            integral.function(fold(law.formula))
    tree = fold(IF(region, product_of([goal.g, *(law.formula for law in laws)]), 0))
    value = integral.over(branches(tree), bounds)
    scope.use("exact integration")
    if not scope.shown:
        return Sym("", value)
    if len(names) > 1:
        densities = [
            say("{} = {}", _density_symbol(law), lowered(fold(law.formula))) for law in laws if isinstance(law, Named)
        ]
        remark = say("{}, on their supports.", listed(densities, 4)) if densities else None
        return scope.record(
            goal.name, "Integrate over the region", value, over_region(laws, goal.g, goal.event), remark=remark
        )
    found = cells(tree, names[0], *laws[0].span(names[0]), whole=False)
    return scope.record(
        goal.name, "Integrate", value, *integrals(Law((names[0],)), found), *_primitives(names[0], found)
    )


def _primitives(name: str, found: Sequence[Cell]) -> list[Expr]:
    """For print: the antiderivative on each cell, where they are all polynomials."""
    x, terms = Sym(name), []
    for low, high, tree in found:
        polynomial = Polynomial.of(tree)
        if set(polynomial.atoms) - {x} or len(polynomial.terms) > 5:
            return []
        powers = enumerate(polynomial.in_powers_of(x), 1)
        primitive = combination((divide(c.constant, k), x**k if k > 1 else x) for k, c in powers if c.terms)
        terms.append(_BETWEEN(lowered(primitive), low, high))
    return [sum_of(terms)] if terms else []
