"""The integral or sum of formulas in one variable: as a number backed by enclosures, and in closed form if it has one."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from probcli.core.calc.language.trees import swapped, tidy, written
from probcli.core.calc.laws.kinds import Named
from probcli.core.calc.methods.outer import Outer
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import BETWEEN, added, dummy
from probcli.core.calc.regions.branches import boundaries, projected_breakpoints
from probcli.core.calc.regions.cells import Cell
from probcli.core.calc.regions.switches import switches
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import numbers_only
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes
from probcli.core.formula.integrals import integral_of, series_of
from probcli.core.numeric.numbers import is_lettered, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Phrase, say


class Evaluated(NamedTuple):
    """A value, and the step that shows it."""

    value: Number
    chain: list[Expr]
    title: str
    method: str
    remark: Phrase | None = None


class _Part(NamedTuple):
    """One cell's value. `rule` is what gave it, if not the `antiderivative`."""

    value: Number
    antiderivative: Expr | None = None
    rule: str = ""


_NUMERICALLY, _UNDONE = "numerically", "undone"


def evaluate(
    scope: Scope, outer: Outer, cells: Sequence[Cell], may_leave_undone: bool, must_be_closed: bool
) -> Evaluated:
    """The total over the cells. Raises `NoMethod` if a closed form is needed and there is none."""
    whole, x = outer.law.is_whole, dummy(outer.name)
    parts = [_part(scope, outer, cell, may_leave_undone, must_be_closed) for cell in cells]
    write = ops.sum_over if whole else ops.integral
    chain = [added(write(for_print(tree, outer.name), x, low, high) for low, high, tree in cells)]
    if parts and all(part.antiderivative for part in parts):
        pairs = zip(parts, cells, strict=True)
        chain.append(added(BETWEEN(part.antiderivative or x, cell.low, cell.high) for part, cell in pairs))
    value, rules = total(part.value for part in parts), {part.rule for part in parts} - {""}
    noun, verb = ("sum", "Sum the series") if whole else ("integral", "Integrate")
    if _UNDONE in rules:
        scope.work.note("No closed form was found for the {}, so it is set up and not evaluated.", noun)
        return Evaluated(value, [], f"Set up the {noun}", f"setting up the {noun}")
    if _NUMERICALLY in rules:
        remark = say("The {} is found numerically.", noun)
        return Evaluated(value, chain, verb, "a series" if whole else "quadrature", remark)
    remark = say("By {}.", " and ".join(sorted(rules))) if rules else None  # type: ignore[assignment]
    return Evaluated(value, chain, verb, "a sum in closed form" if whole else "exact integration", remark)


def for_print(tree: Expr, name: str) -> Expr:
    """With the variable as it is written under an integral."""
    return swapped(tidy(tree), {Sym(name): dummy(name)})


def _part(scope: Scope, outer: Outer, cell: Cell, may_leave_undone: bool, must_be_closed: bool) -> _Part:
    has_letters = any(
        map(is_lettered, (cell.low, cell.high, *(n.number for n in nodes(cell.tree) if isinstance(n, Num))))
    )
    number = None if has_letters else _number(scope, outer, cell)
    if isinstance(number, int | Fraction):
        return _Part(number)
    if number is not None and not scope.context.seeks_formulas:
        return _Part(number, rule=_NUMERICALLY)
    from probcli.core.symbolic.definite import in_closed_form, left_as_it_is

    x = dummy(outer.name).name
    arguments = (swapped(cell.tree, {Sym(outer.name): Sym(x)}), x, cell.low, cell.high, outer.law.is_whole)
    try:
        return _Part(*in_closed_form(*arguments, known=number))
    except NoMethod:
        if must_be_closed or (number is None and not may_leave_undone):
            raise
    return _Part(left_as_it_is(*arguments), rule=_UNDONE) if number is None else _Part(number, rule=_NUMERICALLY)


def _number(scope: Scope, outer: Outer, cell: Cell) -> Number:
    law = outer.law
    with numbers_only():
        if law.is_whole:
            value, is_backed = series_of(cell.tree, outer.name, cell.low, cell.high)
        else:
            breaks = [*(law.landmarks if isinstance(law, Named) else ()), *poles(cell, outer.name)]
            value, is_backed = integral_of(cell.tree, outer.name, cell.low, cell.high, breaks)
    if not is_backed:
        if law.is_continuous:
            require_smooth(cell.tree)
        scope.context.has_sampled = True
    return value


def poles(cell: Cell, name: str) -> list[Number]:
    """Where a cell's tree may grow without bound."""
    return projected_breakpoints(boundaries(cell.tree), name, {})


def require_smooth(tree: Expr) -> None:
    """Nodes alone cannot be trusted to find a jump."""
    for node in nodes(tree):
        if isinstance(node, Call) and node.name in ("floor", "ceil", "mod"):
            raise NoMethod(f"There is no method here for {written(node)} in an integral.")
    for switch in switches(tree):
        raise NoMethod(f"There is no method here to solve {written(switch)}.")
