"""A quantity that depends on a variable's value, such as P(Y < 1 | X = x), as a formula in that value.

The value is made a letter, and the quantity is found by the usual methods, case by case. This loads SymPy.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TypeAlias

from probcli.core.calc.language.trees import IF, fold, relation
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import avoiding, dummy
from probcli.core.calc.regions.cells import Cell
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula.closed import ClosedForm, is_zero
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.numeric.clock import seconds_left, time_limit
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.work import Work

# A range, its formula, and the page on which that was found.
Worked: TypeAlias = tuple[Cell, Work]

# The share of a problem's remaining time that one search for a formula may take.
_SHARE_OF_TIME, _MOST_SECONDS = 0.5, 12
# Each variable that is made a letter multiplies the cases.
_MOST_NESTED = 2


def formula_along(
    scope: Scope, name: str, low: Number, high: Number, whole: bool, compute: Callable[[Number, Work], Number]
) -> list[Worked]:
    """The ranges on each of which `compute` gives one formula, as a tree in `name`. It has a page for each."""
    if scope.context.nested >= _MOST_NESTED or _is_rounded(low) or _is_rounded(high):
        raise NoMethod
    import_module("probcli.core.symbolic.definite")  # Before the clock starts.
    from probcli.core.symbolic.cases import along, fresh_name
    from probcli.core.symbolic.definite import as_function

    letter = fresh_name(dummy(name).name)

    def as_tree(value: Number) -> tuple[Expr, Work]:
        page = scope.work.page()
        with avoiding([letter]):
            return as_function(compute(value, page), letter, name), page

    seconds = min(_SHARE_OF_TIME * seconds_left(), _MOST_SECONDS)
    with (
        time_limit(seconds, NoMethod("No formula was found within the time limit.")),
        scope.context.with_variable_as_letter(),
    ):
        stretches = along(letter, low, high, whole, as_tree)
        return _joined([(Cell(start, end, tree), page) for start, end, (tree, page) in stretches], name, whole)


def _is_rounded(end: Number) -> bool:
    """A letter's range cannot end at such a number."""
    return isinstance(end, Real) and is_finite(end) and not isinstance(end, ClosedForm)


def _joined(pieces: list[Worked], name: str, whole: bool) -> list[Worked]:
    """Neighbours that one formula serves, as one range."""
    found: list[Worked] = []
    for cell, page in pieces:
        if found and found[-1][0].tree == cell.tree:
            earlier, its_page = found.pop()
            # A single value's steps hold numbers, and so say nothing of the rest.
            cell, page = cell._replace(low=earlier.low), page if earlier.low == earlier.high else its_page
        while whole and found and _continues(cell.tree, name, found[-1][0]):
            cell = cell._replace(low=found.pop()[0].low)
        found.append((cell, page))
    return found


def _continues(tree: Expr, name: str, before: Cell) -> bool:
    """Whether a formula also gives the value at the single whole number before its range."""
    if before.low != before.high:
        return False
    try:
        gap = fold(tree - before.tree, {name: Num(before.low)})
    except InputError:
        return False
    return isinstance(gap, Num) and is_zero(gap.number)


def function_of(
    scope: Scope, name: str, low: Number, high: Number, whole: bool, compute: Callable[[Number], Number]
) -> Expr:
    """`compute` between low and high as one tree in `name`, with an `if` for each change of formula."""
    *earlier, last = (cell for cell, _ in formula_along(scope, name, low, high, whole, lambda x, _: compute(x)))
    tree = last.tree
    for cell in reversed(earlier):
        tree = IF(relation(Sym(name), "<=", cell.high), cell.tree, tree)
    return tree
