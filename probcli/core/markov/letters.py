"""Entries with letters. Each is taken to be above 0, so that the classes of states do not depend on the letters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from probcli.core.context import holding
from probcli.core.errors import InputError, Limit, NoMethod
from probcli.core.formula.closed import ClosedForm, is_zero, keeping_formulas, numbers_only, settled
from probcli.core.formula.expr import POWER, Expr, Operand, evaluate, symbols
from probcli.core.formula.notation import text_of
from probcli.core.numeric.numbers import divide, is_lettered, total
from probcli.core.numeric.real import Number
from probcli.core.solution.answers import Path, leaves
from probcli.core.solution.blocks import Cell
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Solver, Work

if TYPE_CHECKING:
    from probcli.core.symbolic.ranges import Ranges

LETTERS = Limit(6, "letters in a Markov chain")
_POINTS_CHECKED, _STEPS_CHECKED = 3, 7

_values: ContextVar[Mapping[str, Number] | None] = ContextVar("values", default=None)


def number_from(entry: Operand) -> Number:
    """An entry as it was stated, as a number. Its letters are unknowns, or in a check have values."""
    return settled(tidy(evaluate(entry, _values.get()))) if isinstance(entry, Expr) else entry


def tidy(value: Number) -> Number:
    """In lowest terms if it has letters, which would otherwise pile up from step to step."""
    if not is_lettered(value):
        return value
    from probcli.core.symbolic.rational import in_lowest_terms

    return in_lowest_terms(value)


def added(terms: Iterable[Number]) -> Number:
    return tidy(total(terms))


def reciprocal(value: Number) -> Number:
    """1/value, of a number that is known to be above 0. Dividing by letters would go looking for their sign."""
    if isinstance(value, ClosedForm) and value.has_letters:
        return tidy(value.through(POWER, [value, -1]))
    return divide(1, value)


def _with_values(values: Mapping[str, Number]) -> AbstractContextManager[None]:
    return holding(_values, values)


def run_with_letters(entries: Iterable[Operand], solver: Solver, run: Callable[[Solver], Any]) -> Any:
    """`run` the solver with the letters of these entries as unknowns, and check its formulas against numbers."""
    formulas = list(dict.fromkeys(entry for entry in entries if isinstance(entry, Expr)))
    names = sorted({name for formula in formulas for name in symbols(formula)})
    if not names:
        with keeping_formulas():
            return run(solver)

    from probcli.core.symbolic import cases, letters, ranges

    region, where = _region(formulas, names)

    def checked(work: Work) -> None:
        solver(work)
        work.note("The answers hold where {}.", where)
        for point in region.points[:_POINTS_CHECKED]:
            _check(work, solver, {symbol.name: letters.number_of(value) for symbol, value in point.items()})

    with ranges.within(region), keeping_formulas(), _with_values({name: cases.value_of(name) for name in names}):
        return run(checked)


def _region(formulas: Sequence[Expr], names: Sequence[str]) -> tuple["Ranges", Cell]:
    """Ranges of the letters that make the entries positive, and the words for where that is so."""
    from probcli.core.symbolic import cases, pieces

    LETTERS.check(len(names))
    found = cases.solve_in_cases(lambda: _positive(formulas, {x: cases.value_of(x) for x in names}), names, names)
    if any(case.outcome != found[0].outcome for case in found):
        raise NoMethod("An entry changes its form as its letters vary. Write it without abs, min and max.")
    region = found[0].ranges
    bounds = pieces.assembled([cases.Case(region, 1)]).domain
    if len(found) > 1 or not bounds:
        return region, "each entry with a letter is above 0"
    by_letter = groupby(bounds, key=attrgetter("letter"))
    return region, listed([pieces.condition_of(list(each)) for _, each in by_letter])


def _positive(formulas: Sequence[Expr], unknowns: Mapping[str, Number]) -> list[Number]:
    """The formulas' values. Asking for their signs is what narrows the letters' ranges."""
    values = [evaluate(formula, unknowns) for formula in formulas]
    for formula, value in zip(formulas, values, strict=True):
        if is_lettered(value) and value < 0:
            raise InputError(f"No values of the letters make {text_of(formula)} and the other entries probabilities.")
    return values


def _check(work: Work, solver: Solver, point: Mapping[str, Number]) -> None:
    """Solve the problem again with numbers for its letters, and compare."""
    numerical = work.page()
    with numbers_only(), _with_values(point):
        solver(numerical)
        expected: dict[Path, Any] = dict(leaves(numerical.answers))
        formulas: dict[Path, Any] = dict(leaves(work.formulas))
        # A formula in the number of steps is still one when the entries are numbers.
        again: dict[Path, Any] = dict(leaves(numerical.formulas))
        for path, formula in formulas.items():
            at = {**dict.fromkeys(symbols(formula), _STEPS_CHECKED), **point}
            if not is_zero(evaluate(formula, at) - (evaluate(again[path], at) if path in again else expected[path])):
                raise NoMethod(f"The formula for {'.'.join(path)} failed its check. Give the letters values.")
