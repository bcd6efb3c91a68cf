"""The density of an expression at a value, also jointly with an event or a mean.

The equation h = c is solved for one continuous variable Y. Then f(c) = E[f_Y(y)/|∂h/∂Y|] at that y, which is a mean
over the other variables. That one rule gives a marginal density, a convolution, the density of a product or a ratio,
and the likelihood in Bayes' theorem.
"""

from functools import partial
from typing import NamedTuple

from probcli.core.calc.language.trees import IF, ONE, ZERO, E, Label, all_of, fold, relation, variables, written
from probcli.core.calc.laws.kinds import by_name, given, involved, parents_of, unweighted
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import density_name, dummy, put_under_condition, with_dummy_variables
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import as_line, tidied
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, operands, swapped
from probcli.core.numeric.numbers import is_written_negative
from probcli.core.solution.blocks import say


class _Solved(NamedTuple):
    """An equation, written as slope·variable + offset = 0 for the variable with this `name`."""

    equation: Expr
    name: str
    slope: Expr
    offset: Expr

    @property
    def value(self) -> Expr:
        if isinstance(self.slope, Num) and is_written_negative(self.slope.number):  # −a/(−z) is a/z.
            return fold(tidied(fold(self.offset / Num(-self.slope.number))))
        return fold(tidied(fold(-self.offset / self.slope)))


def has_density(scope: Scope, event: Expr) -> bool:
    """Whether the event holds an equation of probability 0 at which there is a density."""
    solved = first_solved(scope, event)
    return solved is not None and (isinstance(solved.slope, Num) or not scope.quiet.chance(solved.equation).value)


def joint_density(scope: Scope, integrand: Expr, event: Expr, name: str) -> Sym:
    """E[integrand·I(event)] per unit of each equation in the event: for one equation and no integrand, its density."""
    solved = first_solved(scope, event)
    if solved is None:
        raise NoMethod(f"There is no method here to solve {written(event)} for a continuous variable.")
    rest = [part for part in operands(event, "and") if part != solved.equation]
    is_flat, remainder = relation(solved.slope, "=", 0), relation(solved.offset, "=", 0)
    has_remainder = any(scope.laws[name].is_continuous for name in variables(solved.offset))
    if isinstance(solved.slope, Num) or not (has_remainder and scope.quiet.chance(is_flat).value):
        return _at_solution(scope, solved, integrand, rest, name)
    # In X + B·Y = 1 the slope B can be 0. The equation is then one in X.
    if first_solved(scope, remainder) is None:
        raise NoMethod(f"There is no method here to solve {written(remainder)} for a continuous variable.")
    sloped = _at_solution(scope, solved, integrand, rest, f"{name} where {written(relation(solved.slope, '!=', 0))}")
    flat = joint_density(scope, integrand, all_of([remainder, is_flat, *rest]), f"{name} where {written(is_flat)}")
    return scope.work.let(name, sloped + flat, "Add the cases")


def _at_solution(scope: Scope, solved: _Solved, integrand: Expr, rest: list[Expr], name: str) -> Sym:
    """The joint density where the slope is not 0. `rest` has the event's other parts."""
    law, known = scope.laws[solved.name], {solved.name: solved.value}
    weight = law.weight()
    assert weight is not None
    density, support = weight
    others = [unweighted(other) for other in law.names if other != solved.name]
    kept = by_name(involved(scope.laws, variables(integrand, solved.equation, *rest)))
    inner = scope.with_laws(given(kept, known) | by_name(others))
    event = fold(all_of([relation(solved.slope, "!=", 0), *rest, support]), known)
    if scope.is_new(solved.equation, "explained"):
        _explain(scope, solved, density)
    integrand = fold(integrand * density / ops.absolute(solved.slope), known)
    start = len(scope.work.entries)
    find = partial(joint_density, inner) if has_density(inner, event) else inner.mean
    found = find(integrand, event, name)
    if solved.name in parents_of(kept.values()) and not law.parents and not variables(solved.value):
        put_under_condition(scope.work.entries, start, solved.equation)
    return Sym(name, found.value)


def weighted_symbol(scope: Scope, integrand: Expr, event: Expr) -> Expr:
    """For print: E[X·f_{Y | X}(1 | X)], the mean of the integrand times the density of the event given the rest."""
    solved = first_solved(scope, event)
    others = [name for name in by_name(involved(scope.laws, variables(event))) if solved and name != solved.name]
    return E(integrand * Label(density_name(event, all_of(ops.equals(Sym(name), Sym(name)) for name in others))))


def _explain(scope: Scope, solved: _Solved, density: Expr) -> None:
    variable, parents = Sym(solved.name), scope.laws[solved.name].parents
    value = with_dummy_variables(solved.value)
    sentence = say("{} is where {}", solved.equation, ops.equals(variable, solved.value))
    if solved.equation == ops.equals(variable, solved.value):
        sentence = say("Put {}", solved.equation)
    which = "the joint density" if len(scope.laws[solved.name].names) > 1 else f"the density of {solved.name}"
    which += f" given {', '.join(parents)}" if parents else ""
    height = fold(with_dummy_variables(density), {dummy(solved.name).name: value})
    stretch = (
        ""
        if fold(ops.absolute(solved.slope)) == ONE
        else say(", to be divided by {}", fold(ops.absolute(solved.slope)))
    )
    scope.work.explain("{}. There {} is {}{}.", sentence, which, height, stretch)


def first_solved(scope: Scope, event: Expr) -> _Solved | None:
    """Children are solved for before their parents, and later variables before earlier ones."""
    for equation in operands(event, "and"):
        if isinstance(equation, Call) and equation.name == "=":
            gap, parents = equation.args[0] - equation.args[1], parents_of(scope.laws.values())
            names = variables(gap)
            for name in sorted(names, key=lambda name: (name in parents, -names.index(name))):
                law, line = scope.laws[name], _as_line(gap, name)
                if law.is_continuous and law.weight() and line and not _depends_on(scope, variables(*line), name):
                    slope, offset = map(fold, line)
                    if slope != ZERO:
                        return _Solved(equation, name, slope, offset)
    return None


def _depends_on(scope: Scope, names: list[str], ancestor: str) -> bool:
    return ancestor in parents_of(involved(scope.laws, names))


def _as_line(tree: Expr, name: str) -> tuple[Expr, Expr] | None:
    """The slope and the offset of a tree that is linear in one variable, in each of its cases."""
    for choice in nodes(tree):
        if isinstance(choice, Call) and choice.name == "if" and name in variables(choice):
            condition, *cases = choice.args
            yes, no = (_as_line(swapped(tree, {choice: case}), name) for case in cases)
            if not (yes and no) or name in variables(condition):
                return None
            return IF(condition, yes[0], no[0]), IF(condition, yes[1], no[1])
    return as_line(tree, name)
