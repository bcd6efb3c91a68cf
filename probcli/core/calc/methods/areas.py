"""One variable of a family, through its cdf: the probability of ranges, and the moments over them."""

import math
from collections.abc import Callable, Sequence

from probcli.core.calc.language.trees import INDICATOR, ONE, E, compiled
from probcli.core.calc.laws.kinds import Named
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import density_of, dummy, integrals, sums
from probcli.core.calc.regions.cases import Cell, cells
from probcli.core.calc.regions.polynomials import Polynomial, Term, combination
from probcli.core.dist.probability import at_point, of_event
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, product_of, sum_of
from probcli.core.numeric.numbers import is_finite, power, total
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Phrase, say

# Past this many moments the steps would hide the answer.
_MOST_SHOWN = 8
_EVERYTHING = Event()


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
    if law.family.discrete and goal.g != ONE and not law.is_long and law.table:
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
        return Sym("", total(height * _chance(scope, law, event).value for height, event in events))
    if len(events) == 1 and events[0][0] == 1:
        if (symbol := f"P({events[0][1].text(name)})") != goal.name:
            scope.work.state("As a range", goal.name, symbol)
        return _chance(scope, law, events[0][1])
    formula = combination((height, _chance(scope, law, event)) for height, event in events)
    return scope.work.let(goal.name, formula, "Add the ranges")


def _chance(scope: Scope, law: Named, event: Event) -> Sym:
    if (law, event) not in scope.found:
        scope.found[law, event] = (
            of_event(scope.work, law.distribution, event, law.names[0])
            if scope.shown
            else Sym("", law.for_sums.distribution.probability(event))
        )
    return scope.found[law, event]


def _partial_moments(scope: Scope, goal: Goal, law: Named, found: Sequence[Cell]) -> Sym | None:
    x = Sym(law.names[0])
    if law.family.name not in _LOWERING or any(set(Polynomial.of(c.tree).atoms) - {x} for c in found):
        return None
    scope.use("a sum in closed form" if law.family.discrete else "an integral in closed form")
    powers = [(interval(law, cell, goal.event), Polynomial.of(cell.tree).in_powers_of(x)) for cell in found]
    page = scope if sum(len(coefficients) for _, coefficients in powers) <= _MOST_SHOWN else scope.quiet
    terms: list[Term] = [
        (coefficient.constant, *_moment(page, law, event, k))
        for event, coefficients in powers
        for k, coefficient in enumerate(coefficients)
        if coefficient.terms
    ]
    formula = combination(sorted(terms, key=lambda term: term[0] < 0))
    if not page.shown and scope.shown:
        if law.family.discrete:
            return scope.record(goal.name, "Sum, in terms of the cdf", formula.value, *sums(law, found))
        title = "Integrate, in terms of the cdf"
        return scope.record(goal.name, title, formula.value, *integrals(law, found), remark=density_of(law))
    if isinstance(formula, Sym) and formula.name == goal.name:
        return formula
    return scope.work.let(goal.name, formula, "As a range" if isinstance(formula, Sym) else "Add the parts")


def _moment(scope: Scope, law: Named, event: Event, k: int) -> list[Expr]:
    """E[Xᵏ·I(event)] as a factor, or no factor where it is plainly 1."""
    if k == 0:
        return [] if event == _EVERYTHING else [_chance(scope, law, event)]
    if (law, event, k) not in scope.found:
        title, formula, remark = _LOWERING[law.family.name](scope, law, event, k)
        x = Sym(law.names[0])
        inside = [INDICATOR(Sym(event.text(x.name)))] if scope.shown and event != _EVERYTHING else []
        name = scope.name(E(product_of([x**k if k > 1 else x, *inside])))
        scope.found[law, event, k] = scope.work.let(name, formula, title, remark=remark)
    return [scope.found[law, event, k]]


# A moment in terms of lower ones: the step's title, its formula, and why that holds.
Lowering = tuple[str, Expr, Phrase | None]


def _normal(scope: Scope, law: Named, event: Event, k: int) -> Lowering:
    d, x = law.distribution, dummy(law.names[0])
    lower = product_of([Sym("μ", d["mean"]), *_moment(scope, law, event, k - 1)])
    parts: list[Term] = [(k - 1, *_moment(scope, law, event, k - 2))] if k > 1 else []
    for end, side in ((event.low, 1), (event.high, -1)):
        if is_finite(end):
            if (law, end) not in scope.found:
                scope.found[law, end] = at_point(scope.work, d, end) if scope.shown else Sym("", d.density(end))
            parts.append((side * power(end, k - 1), scope.found[law, end]))
    formula = sum_of([lower, *([Sym("σ²", d["variance"]) * combination(parts)] if parts else [])])
    rule = ops.equals(x * Sym(f"f({x.name})"), Sym("μ") * Sym(f"f({x.name})") - Sym("σ²") * Sym(f"f′({x.name})"))
    return "Integrate by parts", formula, say("A normal density has {}.", rule)


# The member of the family whose density is x·f(x)/E[X]. For a count, it is that of X − 1.
_TILTED: dict[str, Callable[[Distribution], dict[str, Number]]] = {
    "binomial": lambda d: {"n": d["n"] - 1, "p": d["p"]},
    "gamma": lambda d: {"shape": d["shape"] + 1, "rate": d["rate"]},
    "chi2": lambda d: {"df": d["df"] + 2},
    "beta": lambda d: {"alpha": d["alpha"] + 1, "beta": d["beta"]},
    "lognormal": lambda d: {"meanlog": d["meanlog"] + d["sdlog"] * d["sdlog"], "sdlog": d["sdlog"]},
}


def _twin(scope: Scope, law: Named) -> Named:
    d, name = law.distribution, law.names[0]

    def make(x: str) -> Named:
        return Named((x,), Distribution.of(d.family, **_TILTED[d.family.name](d)))

    primed = f"({name})′" if " " in name and not name.endswith("′") else f"{name}′"
    other = scope.define((law, "tilted"), primed, make)
    twin = scope.laws[other.name]
    assert isinstance(twin, Named)
    if scope.shown and (twin, "stated") not in scope.found:
        scope.found[twin, "stated"] = other
        why = say("Its density is that of {} times {}/{}.", Sym(name), dummy(name), Sym(f"E[{name}]"))
        remark = None if d.family.discrete else why
        scope.work.state("A related distribution", ops.RELATIONS["~"](other, twin.distribution.written), remark=remark)
    return twin


def _shifted(scope: Scope, law: Named, event: Event, k: int) -> Lowering:
    twin = law if law.family.name == "poisson" else _twin(scope, law)
    before = Event(event.low - 1 if event.low > 1 else -INF, event.high - 1)
    lower = combination((math.comb(k - 1, j), *_moment(scope, twin, before, j)) for j in range(k))
    name, mean = law.names[0], Sym(f"E[{law.names[0]}]", law.distribution.mean())
    rule = ops.equals(Sym("k") * Sym(f"P({name} = k)"), mean * Sym(f"P({twin.names[0]} = k − 1)"))
    return "Shift the sum by one", mean if lower == ONE else mean * lower, say("This holds as {}.", rule)


def _tilted(scope: Scope, law: Named, event: Event, k: int) -> Lowering:
    mean = Sym(f"E[{law.names[0]}]", law.distribution.mean())
    return "Take a factor into the density", product_of([mean, *_moment(scope, _twin(scope, law), event, k - 1)]), None


_LOWERING = dict.fromkeys(_TILTED, _tilted) | {"normal": _normal, "poisson": _shifted, "binomial": _shifted}
