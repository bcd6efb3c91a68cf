"""The integral or sum of formulas in one variable: as a number backed by enclosures, and as any closed form."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from probcli.core.calc.language.trees import tidy, written
from probcli.core.calc.laws.kinds import Law, Named
from probcli.core.calc.laws.values import holds_letters
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import BETWEEN, added, dummy
from probcli.core.calc.regions.branches import boundaries, projected_breakpoints
from probcli.core.calc.regions.cells import Cell, ranges
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import numbers_only
from probcli.core.formula.conditions import switches
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, swapped
from probcli.core.numeric.numbers import total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Phrase, say


class Total(NamedTuple):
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


class _Words(NamedTuple):
    noun: str
    title: str
    exactly: str
    numerically: str


_SUM = _Words("sum", "Sum the series", "a sum in closed form", "a series")
_INTEGRAL = _Words("integral", "Integrate", "exact integration", "quadrature")
_NUMERICALLY, _UNDONE = "numerically", "undone"


def evaluate(scope: Scope, law: Law, cells: Sequence[Cell], may_leave_undone: bool, must_be_closed: bool) -> Total:
    """The total over the cells of the law's first variable. Raises `NoMethod` if a needed closed form is not found."""
    kind = _SUM if law.is_whole else _INTEGRAL
    cells = [part for cell in cells for part in _between_poles(law, cell)]
    parts = [_part(scope, law, cell, may_leave_undone, must_be_closed) for cell in cells]
    value, rules = total(part.value for part in parts), sorted({part.rule for part in parts} - {""})
    if _UNDONE in rules:
        scope.work.note("No closed form was found for the {}, so it is set up and not evaluated.", kind.noun)
        return Total(value, [], f"Set up the {kind.noun}", f"setting up the {kind.noun}")
    chain = _chain(law, cells, parts)
    if _NUMERICALLY in rules:
        return Total(value, chain, kind.title, kind.numerically, say("The {} is found numerically.", kind.noun))
    return Total(value, chain, kind.title, kind.exactly, say("By {}.", " and ".join(rules)) if rules else None)


def _between_poles(law: Law, cell: Cell) -> list[Cell]:
    """An antiderivative must not be taken across a pole. With letters there is no number that would show one."""
    if law.is_whole or not _has_letters(cell):
        return [cell]
    return [Cell(*ends, cell.tree) for ends in ranges(cell.low, cell.high, _poles(cell, law.names[0]), whole=False)]


def _has_letters(cell: Cell) -> bool:
    return holds_letters([], cell.tree, Num(cell.low), Num(cell.high))


def _chain(law: Law, cells: Sequence[Cell], parts: Sequence[_Part]) -> list[Expr]:
    """The integrals or sums, and their antiderivatives if each has one."""
    write = ops.sum_over if law.is_whole else ops.integral
    whole = added(write(for_print(tree, law.names[0]), dummy(law.names[0]), low, high) for low, high, tree in cells)
    pairs = zip(parts, cells, strict=True)
    between = [BETWEEN(part.antiderivative, cell.low, cell.high) for part, cell in pairs if part.antiderivative]
    return [whole, added(between)] if 0 < len(between) == len(cells) else [whole]


def for_print(tree: Expr, name: str) -> Expr:
    """With the variable as it is written under an integral."""
    return swapped(tidy(tree), {Sym(name): dummy(name)})


def _part(scope: Scope, law: Law, cell: Cell, may_leave_undone: bool, must_be_closed: bool) -> _Part:
    if _has_letters(cell):
        return _with_letters(law, cell, may_leave_undone and not must_be_closed)
    number = _number(scope, law, cell)
    if isinstance(number, int | Fraction):
        return _Part(number)
    if scope.context.seeks_formulas:
        from probcli.core.symbolic.definite import in_closed_form

        try:
            return _Part(*in_closed_form(*_for_sympy(law, cell), known=number))
        except NoMethod:
            if must_be_closed:
                raise
    return _Part(number, rule=_NUMERICALLY)


def _with_letters(law: Law, cell: Cell, may_leave_undone: bool) -> _Part:
    from probcli.core.symbolic.definite import in_closed_form, left_as_it_is

    try:
        return _Part(*in_closed_form(*_for_sympy(law, cell)))
    except NoMethod:
        if not may_leave_undone:
            raise
    if law.is_continuous:
        _require_no_rounding(cell.tree)
    return _Part(left_as_it_is(*_for_sympy(law, cell)), rule=_UNDONE)


def _for_sympy(law: Law, cell: Cell) -> tuple[Expr, str, Number, Number, bool]:
    x = dummy(law.names[0])
    return swapped(cell.tree, {Sym(law.names[0]): x}), x.name, cell.low, cell.high, law.is_whole


def _number(scope: Scope, law: Law, cell: Cell) -> Number:
    from probcli.core.formula.integrals import integral_of, series_of

    with numbers_only():
        if law.is_whole:
            value, is_backed = series_of(cell.tree, law.names[0], cell.low, cell.high)
        else:
            breaks = [*(law.landmarks if isinstance(law, Named) else ()), *_poles(cell, law.names[0])]
            value, is_backed = integral_of(cell.tree, law.names[0], cell.low, cell.high, breaks)
    if not is_backed:
        if law.is_continuous:
            require_smooth(cell.tree)
        scope.context.has_sampled = True
    return value


def _poles(cell: Cell, name: str) -> list[Number]:
    """Where a cell's tree may grow without bound."""
    return projected_breakpoints(boundaries(cell.tree), name, {})


def require_smooth(tree: Expr) -> None:
    """Nodes alone cannot be trusted to find a jump."""
    _require_no_rounding(tree)
    for switch in switches(tree):
        raise NoMethod(f"There is no method here to solve {written(switch)}.")


def _require_no_rounding(tree: Expr) -> None:
    for node in nodes(tree):
        if isinstance(node, Call) and node.name in ("floor", "ceil", "mod"):
            raise NoMethod(f"There is no method here for {written(node)} in an integral.")
