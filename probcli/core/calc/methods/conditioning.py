"""Total probability over one variable: a sum or an integral of what is left once it has a value."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from probcli.core.calc.language.trees import ALWAYS, ZERO, Label, P, fold, literal, outcome, variables, written
from probcli.core.calc.laws.kinds import FiniteLaw, Named, Row, by_name, given, is_pair_of_wide_counts, parents_of
from probcli.core.calc.laws.outcomes import OUTCOMES
from probcli.core.calc.methods import definite
from probcli.core.calc.methods.functions_of import Worked, formula_along
from probcli.core.calc.methods.integrability import is_known_to_exist, require_integrable
from probcli.core.calc.methods.outer import Outer, outer_variables, roots_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.term_by_term import bounded_series
from probcli.core.calc.methods.writing import (
    any_outcome,
    conditional_symbol,
    dummies,
    dummy,
    mass_symbol,
    put_under_condition,
    range_of,
    state_pmf,
    total_law,
    total_law_formula,
)
from probcli.core.calc.regions.cells import Cell
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, substituted, sum_of
from probcli.core.numeric.clock import paced
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.quadrature import Diverges, Unsettled
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Step, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

# So many cases have their own steps, and so many a line of working in a table.
_MOST_SHOWN, _MOST_WORKED = 3, 12
# So many variables are tried as the outer one.
_MOST_TRIED = 2


class _Case(NamedTuple):
    """The goal given one value, times that value's probability; and its row in a table of the cases."""

    term: Expr
    cells: list[Expr]


def over_table(scope: Scope, goal: Goal) -> Sym:
    """A sum over the values of a finite variable."""
    law = _smallest_table(goal)
    cases = list(filter(None, (_case(scope, goal, law, row) for row in paced(law.rows))))
    if len({case.term.value > 0 for case in cases if not is_finite(case.term.value)}) > 1:
        raise Diverges("Its cases have infinite means of both signs, so no value can be given.")
    scope.use(f"the law of {total_law(goal)}")
    return _add_the_cases(scope, goal, law, cases)


def _add_the_cases(scope: Scope, goal: Goal, law: FiniteLaw, cases: list[_Case]) -> Sym:
    """Those that had no steps of their own are shown in a table."""
    title, terms = f"Law of {total_law(goal)}, over {', '.join(law.names)}", sum_of(case.term for case in cases)
    is_worked = any(isinstance(case.cells[-1], Call) for case in cases)
    if len(law.rows) <= _MOST_SHOWN or not scope.shown or (len(cases) == 1 and not is_worked):
        return scope.work.let(goal.name, terms, title)
    given_case, weight = Label(written(conditional_symbol(goal, any_outcome(law.names)))), mass_symbol(law.names)
    state_pmf(scope, scope.laws[law.names[0]])
    scope.work.show(table(None, [*dummies(law.names), weight, given_case], cases, lambda case: case.cells))
    return scope.record(goal.name, title, terms.value, ops.big_sum(given_case * weight), substituted(terms))


def _smallest_table(goal: Goal) -> FiniteLaw:
    """A table that was typed comes before a family's, which has a cdf to serve inside the sum."""
    finite = [(isinstance(law, Named), law.table) for law in roots_of(goal) if law.table]
    if not finite or is_pair_of_wide_counts(goal.laws):
        raise NoMethod
    if len(finite) == len(goal.laws) and not (len(finite) == 2 and any(is_named for is_named, _ in finite)):
        raise OUTCOMES.error()
    _, smallest = min(finite, key=lambda pair: (pair[0], len(pair[1].rows)))
    return smallest.margin(dict.fromkeys([*variables(goal.tree), *sorted(parents_of(goal.laws))]))


def _case(scope: Scope, goal: Goal, law: FiniteLaw, row: Row) -> _Case | None:
    """None where the event then fails."""
    known, case = dict(zip(law.names, map(literal, row), strict=True)), outcome(law.names, row)
    integrand, event = fold(goal.integrand, known), fold(goal.event, known)
    if event == ZERO:
        return None
    source = _page_for_a_case(scope, len(law.rows))
    left = goal if event == ALWAYS and goal.is_probability else replace(goal, integrand=integrand, event=event)
    name = scope.name(conditional_symbol(left, case))

    def under_the_case() -> Sym:
        start = len(source.work.entries)
        found = source.with_laws(given(by_name(goal.laws), known)).mean(integrand, event, name)
        put_under_condition(source.work.entries, start, case)
        return found

    found = (
        scope.once((case, integrand, event), under_the_case) if parents_of(goal.laws) else source.mean(integrand, event)
    )
    weight = Sym(scope.name(P(case)), law.probability(row))
    cells = [*known.values(), Num(weight.value), _in_one_line(source, found.value)]
    return _Case(Sym(found.name or name, found.value) * weight, cells)


def _page_for_a_case(scope: Scope, cases: int) -> Scope:
    """A few cases have their steps in full. More have a scratch page each, and many have none."""
    if cases <= _MOST_SHOWN:
        return scope
    return (
        Scope(scope.laws, scope.context, Work(), scope.inner) if scope.shown and cases <= _MOST_WORKED else scope.quiet
    )


def _in_one_line(scope: Scope, value: Number) -> Expr:
    """The value, after the numbers of the last step if that gave it."""
    last = scope.work.entries[-1].item if scope.shown and scope.work.entries else None
    is_worked = isinstance(last, Step) and last.working and last.value == value and isinstance(last.working[0], Call)
    return ops.equals(last.working[0], value) if is_worked and isinstance(last, Step) else Num(value)


def over_range(scope: Scope, goal: Goal) -> Sym:
    """An integral or a series over one variable, of a formula in its value. If one fails, another is tried."""
    return _over_first_that_serves(scope, goal, may_leave_undone=False)


def set_up(scope: Scope, goal: Goal) -> Sym:
    """The same for a problem with letters, with the integral or sum left as it is."""
    if scope.inner:
        raise NoMethod
    return _over_first_that_serves(scope, goal, may_leave_undone=True)


def _over_first_that_serves(scope: Scope, goal: Goal, may_leave_undone: bool) -> Sym:
    reason, too_hard = NoMethod(), [Unsettled] if goal.law is None and is_known_to_exist(goal) else []
    for outer in outer_variables(goal)[: 1 if scope.inner else _MOST_TRIED]:
        if may_leave_undone and not outer.has_letters:
            continue
        require_integrable(scope, goal)
        try:
            with scope.undone_if_declined(*too_hard):
                return _over(scope, goal, outer, may_leave_undone)
        except NoMethod as refusal:
            reason = refusal
    raise reason


def _over(scope: Scope, goal: Goal, outer: Outer, may_leave_undone: bool) -> Sym:
    summed = bounded_series(scope, goal, outer)
    if summed and not (scope.context.seeks_formulas and summed.lacks_formula):
        return summed.written()
    try:
        with scope.undone_if_declined(*([Unsettled] if summed else [])):
            pieces = _integrands(scope, goal, outer)
            evaluated = definite.evaluate(scope, outer.law, pieces, may_leave_undone, must_be_closed=summed is not None)
    except NoMethod:
        if summed is None:
            raise
        return summed.written()
    scope.use(evaluated.method)
    if len(goal.laws) == 1:
        return scope.record(goal.name, evaluated.title, evaluated.value, *evaluated.chain, remark=evaluated.remark)
    scope.use(f"the law of {total_law(goal)}")
    chain = [] if goal.has_measure else [total_law_formula(goal, outer.law)]
    title = evaluated.title if goal.has_measure else f"Law of {total_law(goal)}, over {outer.name}"
    return scope.record(goal.name, title, evaluated.value, *chain, *evaluated.chain, remark=evaluated.remark)


def _integrands(scope: Scope, goal: Goal, outer: Outer) -> list[Cell]:
    """The ranges of the outer variable, each with what is to be integrated or summed there."""
    pieces: list[tuple[Cell, Work | None]] = []
    for cell in outer.cells:
        pieces += _inner_means(scope, outer, cell) if outer.inner_laws(cell) else [(cell, None)]
    pieces = [(cell, page) for cell, page in pieces if cell.tree != ZERO]
    if scope.shown:
        _show_inner_steps(scope, goal, outer, [(cell, page) for cell, page in pieces if page])
    return [cell._replace(tree=fold(outer.weight * cell.tree)) for cell, _ in pieces]


def _inner_means(scope: Scope, outer: Outer, cell: Cell) -> list[Worked]:
    others = ", ".join(dummy(name).name for name in outer.law.names[1:])
    name = f"the {'sum' if outer.law.is_whole else 'integral'} over {others}" if others else ""

    def inner_mean(value: Number, page: Work) -> Number:
        known = {outer.name: Num(value)}
        inner = Scope(given(outer.inner_laws(cell), known), scope.context, page if scope.shown else None, inner=True)
        return inner.mean(fold(cell.tree, known), name=name).value

    return formula_along(scope, outer.name, cell.low, cell.high, outer.law.is_whole, inner_mean)


def _show_inner_steps(scope: Scope, goal: Goal, outer: Outer, pieces: Sequence[Worked]) -> None:
    case = any_outcome([outer.name])
    for cell, page in pieces:
        where = say("Given {}, for {}:", case, range_of(cell, outer.name, outer.law.is_whole))
        if len(pieces) <= _MOST_SHOWN and page.entries and cell.low != cell.high:
            scope.work.explain("{}", where)
            put_under_condition(page.entries, 0, case)
            scope.work.include(page)
        else:
            symbol = conditional_symbol(goal, case)
            scope.work.explain("{} {}.", where, ops.equals(symbol, definite.for_print(cell.tree, outer.name)))
