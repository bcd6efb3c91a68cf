"""The mean of a polynomial over a range, for a family whose moments there come down to its cdf."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from probcli.core.calc.language.trees import INDICATOR, ONE, E
from probcli.core.calc.laws.kinds import Named
from probcli.core.calc.methods.areas import chance_of, interval, ranges_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import density_of, dummy, integrals, sums
from probcli.core.calc.regions.cells import Cell
from probcli.core.dist.probability import at_point
from probcli.core.errors import NoMethod
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import Summand, combination
from probcli.core.formula.expr import Expr, Num, Sym, product_of, substituted, sum_of
from probcli.core.formula.polynomials import Polynomial, is_polynomial
from probcli.core.numeric.numbers import floor, is_finite, is_lettered
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Phrase, say

# Past this many moments the steps would hide the answer.
_MOST_SHOWN = 8
# So few values of a count are added up one by one.
_MOST_TERMS = 5
_EVERYTHING = Event()


class Lowered(NamedTuple):
    """A moment in terms of lower ones: the step's title, its formula, and why that holds."""

    title: str
    formula: Expr
    reason: Phrase | None = None


def by_parts(scope: Scope, goal: Goal) -> Sym:
    law, found = ranges_of(goal)
    if _lowering(law) is None or not all(is_polynomial(cell.tree) for cell in found):
        raise NoMethod
    scope.use("a sum in closed form" if law.is_whole else "an integral in closed form")
    powers = [term for cell in found for term in _terms(law, cell, goal.event)]
    source = scope if sum(k + 1 for _, _, k in powers) <= _MOST_SHOWN else scope.quiet
    formula = combination((c, *_moment(source, law, event, k)) for c, event, k in powers)
    return (
        _added(scope, goal.name, formula) if source is scope else _in_one_step(scope, goal, law, found, formula.value)
    )


def _in_one_step(scope: Scope, goal: Goal, law: Named, found: list[Cell], value: Number) -> Sym:
    if law.is_whole:
        return scope.record(goal.name, "Sum, in terms of the cdf", value, *sums(law, found))
    title = "Integrate, in terms of the cdf"
    return scope.record(goal.name, title, value, *integrals(law, found), remark=density_of(law))


def _terms(law: Named, cell: Cell, event: Expr) -> list[tuple[Number, Event, int]]:
    """The coefficient, the range and the power of each term of a cell's polynomial."""
    coefficients = Polynomial.of(cell.tree).in_powers_of(Sym(law.names[0]))
    return [(each.constant, interval(law, cell, event), k) for k, each in enumerate(coefficients) if each.terms]


def _added(scope: Scope, name: str, formula: Expr) -> Sym:
    if isinstance(formula, Sym) and formula.name == name:
        return formula
    return scope.work.let(name, formula, "As a range" if isinstance(formula, Sym) else "Add the parts")


def _lowering(law: Named) -> Callable[[Scope, Named, Event, int], Lowered] | None:
    """An elementary density is better integrated as it is."""
    if law.family.squared_deviation:
        return _normal
    if law.family.size_biased is None or law.family.elementary:
        return None
    return _shifted if law.is_whole else _size_biased


def _moment(scope: Scope, law: Named, event: Event, k: int) -> list[Expr]:
    """E[Xᵏ·I(event)] as a factor, or no factor where it is plainly 1."""
    if k == 0:
        return [] if event == _EVERYTHING else [chance_of(scope, law, event)]
    if (law, event, k) not in scope.found:
        lower = _lowering(law)
        assert lower is not None
        title, formula, reason = lower(scope, law, event, k)
        x = Sym(law.names[0])
        inside = [INDICATOR(Sym(event.text(x.name)))] if scope.shown and event != _EVERYTHING else []
        name = scope.name(E(product_of([x**k if k > 1 else x, *inside])))
        scope.found[law, event, k] = scope.work.let(name, formula, title, remark=reason)
    return [scope.found[law, event, k]]


def _normal(scope: Scope, law: Named, event: Event, k: int) -> Lowered:
    normal, x = law.distribution, dummy(law.names[0])
    lower = [product_of([Sym("μ", normal["mean"]), *_moment(scope, law, event, k - 1)])] if normal["mean"] else []
    parts: list[Summand] = [(k - 1, *_moment(scope, law, event, k - 2))] if k > 1 else []
    for end, side in ((event.low, 1), (event.high, -1)):
        if is_finite(end):
            height = scope.once((law, end), partial(at_point, scope.work, normal, end))
            parts.append((side * (Num(end) ** (k - 1)).value, height))
    formula = sum_of([*lower, Sym("σ²", normal["variance"]) * combination(parts)] if parts else lower)
    rule = ops.equals(x * Sym(f"f({x.name})"), Sym("μ") * Sym(f"f({x.name})") - Sym("σ²") * Sym(f"f′({x.name})"))
    return Lowered("Integrate by parts", formula, say("A normal density has {}.", rule))


def _twin(scope: Scope, law: Named) -> Named:
    """The variable whose density is x·f(x)/E[X]; for a count, that less 1."""
    assert law.family.size_biased
    name, related = law.names[0], law.distribution.related(law.family.size_biased)
    if related.family is law.family and related.given == law.distribution.given:
        return law

    def make(twin: str) -> Named:
        why = say("Its density is that of {} times {}/{}.", Sym(name), dummy(name), Sym(f"E[{name}]"))
        statement = ops.RELATIONS["~"](Sym(twin), related.written)
        scope.work.state("A related distribution", statement, remark=None if law.is_whole else why)
        return Named((twin,), related)

    primed = f"({name})′" if " " in name and not name.endswith("′") else f"{name}′"
    twin = scope.laws[scope.define((law, "size-biased"), primed, make).name]
    assert isinstance(twin, Named)
    return twin


def _mean(law: Named) -> Sym:
    return Sym(f"E[{law.names[0]}]", law.distribution.mean())


def _shifted(scope: Scope, law: Named, event: Event, k: int) -> Lowered:
    low, high = event.low + event.low_open, event.high - event.high_open
    first = max(low, law.span()[0])
    if not is_lettered(first) and not is_lettered(high) and high - first < _MOST_TERMS:
        return _term_by_term(law, range(floor(first), floor(high) + 1), k)
    twin = _twin(scope, law)
    before = Event(low - 1 if low > 1 else -INF, high - 1)
    lower = combination((math.comb(k - 1, j), *_moment(scope, twin, before, j)) for j in range(k))
    rule = ops.equals(Sym("k") * Sym(f"P({law.names[0]} = k)"), _mean(law) * Sym(f"P({twin.names[0]} = k − 1)"))
    return Lowered(
        "Shift the sum by one", _mean(law) if lower == ONE else _mean(law) * lower, say("This holds as {}.", rule)
    )


def _term_by_term(law: Named, values: range, k: int) -> Lowered:
    chances = {x: substituted(law.distribution.formula(law.family.density, Num(x))) for x in values if x}
    return Lowered(
        "Each value times its probability", sum_of((Num(x) ** k if k > 1 else x) * p for x, p in chances.items())
    )


def _size_biased(scope: Scope, law: Named, event: Event, k: int) -> Lowered:
    lower = _moment(scope, _twin(scope, law), event, k - 1)
    return Lowered("Take a factor into the density", product_of([_mean(law), *lower]))
