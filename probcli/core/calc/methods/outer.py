"""The variable over which a mean is taken last, and what is left inside once it has a value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from probcli.core.calc.language.trees import IF, ONE, Label, all_of, compiled, fold, require_value, variables, written
from probcli.core.calc.laws.kinds import (
    Density,
    Dependent,
    Law,
    Named,
    by_name,
    given,
    involved,
    is_measure,
    parents_of,
    unweighted,
)
from probcli.core.calc.laws.values import holds_letters
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import any_outcome, conditional_symbol
from probcli.core.calc.regions.branches import boundaries, projected_breakpoints
from probcli.core.calc.regions.cells import Cell, cells
from probcli.core.errors import NoMethod
from probcli.core.formula.closed import numbers_only
from probcli.core.formula.expr import Expr, Num, product_of
from probcli.core.numeric.clock import pacer
from probcli.core.numeric.numbers import as_exact, floor, is_finite
from probcli.core.numeric.real import INF, Number

_MOST_INNER, _MOST_JUMPS = 5, 60


@dataclass(frozen=True)
class Outer:
    """The first variable of `law`. A typed density goes into the tree, and its other variables range freely."""

    goal: Goal
    law: Named | Density

    @property
    def name(self) -> str:
        return self.law.names[0]

    @property
    def weight(self) -> Expr:
        """The density or pmf that multiplies the cells' trees."""
        return self.law.weight()[0] if isinstance(self.law, Named) else ONE

    @cached_property
    def cells(self) -> list[Cell]:
        law, tree = self.law, self.goal.tree
        if isinstance(law, Density):
            tree = fold(IF(all_of([law.region, self.goal.event]), product_of([self.goal.integrand, law.formula]), 0))
        return cells(tree, self.name, *law.span(self.name), law.is_whole)

    @cached_property
    def has_letters(self) -> bool:
        return holds_letters(self.goal.laws, self.goal.tree)

    def inner_laws(self, cell: Cell) -> dict[str, Law]:
        """The laws of the other variables that matter in a cell."""
        free = [unweighted(name, self.law.is_whole) for name in self.law.names[1:]]
        laws = by_name([*self.goal.laws, *free])
        names = variables(cell.tree) + [name for name, law in laws.items() if is_measure(law)]
        return by_name(law for law in involved(laws, names) if self.name not in law.names)


def roots_of(goal: Goal) -> list[Law]:
    """The laws that can be conditioned on first: those with no parent, and in a hierarchy those that are one."""
    parents = parents_of(goal.laws)
    return [law for law in goal.laws if not law.parents and (not parents or parents & set(law.names))]


def outer_variables(goal: Goal) -> list[Outer]:
    """The choices, the best first: counts, and then those that would be the hardest to integrate inside."""
    in_integrand = variables(goal.integrand)

    def ease_inside(law: Law) -> tuple[bool, ...]:
        family = law.family if isinstance(law, Named) else None
        has_short_cdf = family is not None and (family.elementary or family.squared_deviation is not None)
        return law.is_continuous, family is not None, law.names[0] not in in_integrand, has_short_cdf

    usable = [law for law in roots_of(goal) if isinstance(law, Named | Density)]
    reordered = [replace(law, names=law.names[::-1]) for law in usable if len(law.names) > 1]
    return [Outer(goal, law) for law in [*sorted(usable, key=ease_inside), *reordered]]


def too_many_variables() -> NoMethod:
    """The refusal of a problem that would need sampling inside sampling."""
    return NoMethod(
        "No method covers this: past the limit of 2 continuous or unbounded variables, a problem must come apart by "
        "independence, be a sum with a closed form, or have a formula for each of its inner integrals."
    )


def breakpoints(outer: Outer, cell: Cell) -> list[Number]:
    """The values of the outer variable at which what is inside changes its form."""
    inner = outer.inner_laws(cell)
    if len(inner) > (_MOST_INNER if outer.law.is_whole else 1):
        raise too_many_variables()
    parameters = [tree for law in inner.values() if law.parents for tree in law.trees]
    curves = [curve for tree in (cell.tree, *parameters) for curve in boundaries(tree)]

    def marks(name: str, law: Law) -> list[Expr]:
        return _counts(law, name, curves, outer) if law.is_whole and outer.law.is_continuous else _marks(law, name)

    return projected_breakpoints(curves, outer.name, {name: marks(name, law) for name, law in inner.items()})


def _counts(law: Law, name: str, curves: Sequence[Expr], outer: Outer) -> list[Expr]:
    """An integrand jumps wherever a boundary passes a value of an inner count, of which the first are given."""
    if not any({name, outer.name} <= set(variables(curve)) for curve in curves):
        return []
    low, high = law.span(name)
    if not is_finite(low):
        raise NoMethod
    return [Num(k) for k in range(floor(low), floor(min(high, low + _MOST_JUMPS)) + 1)]


def _marks(law: Law, name: str) -> list[Expr]:
    """The values of an inner variable at which an integral over it changes its form, or has its bulk."""
    if isinstance(law, Dependent):
        marks = [law.formulas[key] for key in ("low", "high", "mean") if key in law.formulas]
    else:
        marks = [*map(Num, (*law.span(name), *_landmarks(law, name)))]
    return [mark for mark in marks if mark not in (Num(INF), Num(-INF))]


def _landmarks(law: Law, name: str) -> list[Number]:
    if isinstance(law, Density):
        return [cell.low for cell in cells(law.height, name, *law.span(name), law.is_whole)]
    return law.landmarks if isinstance(law, Named) else []


def what_is_left(scope: Scope, outer: Outer, cell: Cell, calls: int) -> Callable[[Number], Number]:
    """What is left to find, as a function of the outer variable's value. There will be at least so many `calls`."""
    inner, tick = outer.inner_laws(cell), pacer(calls)
    with numbers_only():
        direct = None if inner else compiled(cell.tree, [outer.name])

    def at(x: Number) -> Number:
        tick()
        if direct:
            value: Number = require_value(direct([x]))
            return value
        # The exact methods need a fraction, and a node is one.
        known: dict[str, Expr] = {outer.name: Num(as_exact(x))}
        with numbers_only(), scope.context.for_digits_alone():
            return Scope(given(inner, known), scope.context, inner=True).mean(fold(cell.tree, known)).value

    return at


def with_inner_symbol(outer: Outer) -> list[Cell]:
    """For print: the cells, with a symbol for what is inside if that holds other variables."""
    if outer.goal.law is not None:
        return outer.cells
    symbol = Label(written(conditional_symbol(outer.goal, any_outcome([outer.name]))))
    return [cell._replace(tree=symbol) for cell in outer.cells]
