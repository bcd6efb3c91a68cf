"""Total probability over one variable: a sum or an integral of what is left once it has a value."""

from collections.abc import Sequence

from probcli.core.calc.language.trees import ZERO, P, fold, literal, outcome, variables
from probcli.core.calc.laws.kinds import (
    Density,
    FiniteLaw,
    Named,
    Row,
    by_name,
    given,
    is_pair_of_wide_counts,
    parents_of,
)
from probcli.core.calc.laws.outcomes import OUTCOMES
from probcli.core.calc.methods import definite
from probcli.core.calc.methods.functions_of import formula_along
from probcli.core.calc.methods.integrability import require_integrable
from probcli.core.calc.methods.outer import Outer, outer_variables, roots_of
from probcli.core.calc.methods.sampled import bounded_series
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import (
    conditional_symbol,
    dummy,
    put_under_condition,
    range_of,
    total_law,
    total_law_formula,
)
from probcli.core.calc.regions.cells import Cell
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, sum_of
from probcli.core.numeric.clock import paced
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

# With more cases than this, each is found without its own steps.
_MOST_SHOWN = 3
# So many variables are tried as the outer one.
_MOST_TRIED = 2


def over_table(scope: Scope, goal: Goal) -> Sym:
    """A sum over the values of a finite variable."""
    table, has_children = _smallest_table(goal), bool(parents_of(goal.laws))
    terms = [_term(scope, goal, table, row, has_children) for row in paced(table.rows)]
    products = [term for term in terms if term is not None]
    if len({term.value > 0 for term in products if not is_finite(term.value)}) > 1:
        raise Diverges("Its cases have infinite means of both signs, so no value can be given.")
    scope.use(f"the law of {total_law(goal)}")
    return scope.work.let(goal.name, sum_of(products), f"Law of {total_law(goal)}, over {', '.join(table.names)}")


def _smallest_table(goal: Goal) -> FiniteLaw:
    """A table that was typed comes before a family's, which has a cdf to serve inside the sum."""
    finite = [(isinstance(law, Named), law.table) for law in roots_of(goal) if law.table]
    if not finite or is_pair_of_wide_counts(goal.laws):
        raise NoMethod
    if len(finite) == len(goal.laws) and not (len(finite) == 2 and any(is_named for is_named, _ in finite)):
        raise OUTCOMES.error()
    _, table = min(finite, key=lambda pair: (pair[0], len(pair[1].rows)))
    return table.margin(dict.fromkeys([*variables(goal.tree), *sorted(parents_of(goal.laws))]))


def _term(scope: Scope, goal: Goal, table: FiniteLaw, row: Row, has_children: bool) -> Expr | None:
    """The goal given one value, times that value's probability. None where the event then fails."""
    known, case = dict(zip(table.names, map(literal, row), strict=True)), outcome(table.names, row)
    integrand, event = fold(goal.integrand, known), fold(goal.event, known)
    if event == ZERO:
        return None
    source = scope if len(table.rows) <= _MOST_SHOWN else scope.quiet
    name = scope.name(conditional_symbol(goal, case))
    if has_children:
        start = len(scope.work.entries)
        found = source.with_laws(given(by_name(goal.laws), known)).mean(integrand, event, name)
        put_under_condition(scope.work.entries, start, case)
    else:
        found = source.mean(integrand, event)
    return Sym(found.name or name, found.value) * Sym(scope.name(P(case)), table.probability(row))


def over_range(scope: Scope, goal: Goal) -> Sym:
    """An integral or a series over one variable, of a formula in its value. If one fails, another is tried."""
    return _over_first_that_serves(scope, goal, may_leave_undone=False)


def set_up(scope: Scope, goal: Goal) -> Sym:
    """The same for a problem with letters, with the integral or sum left as it is."""
    if scope.inner:
        raise NoMethod
    return _over_first_that_serves(scope, goal, may_leave_undone=True)


def _over_first_that_serves(scope: Scope, goal: Goal, may_leave_undone: bool) -> Sym:
    reason = NoMethod()
    for outer in outer_variables(goal)[: 1 if scope.inner else _MOST_TRIED]:
        if may_leave_undone and not outer.has_letters:
            continue
        require_integrable(scope, goal)
        try:
            with scope.undone_if_declined():
                return _over(scope, goal, outer, may_leave_undone)
        except NoMethod as refusal:
            reason = refusal
    raise reason


def _over(scope: Scope, goal: Goal, outer: Outer, may_leave_undone: bool) -> Sym:
    summed = bounded_series(scope, goal, outer)
    if summed and not (scope.context.seeks_formulas and summed.lacks_formula):
        return summed.written()
    try:
        with scope.undone_if_declined():
            pieces = _integrands(scope, goal, outer)
            evaluated = definite.evaluate(scope, outer, pieces, may_leave_undone, must_be_closed=summed is not None)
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


def _inner_means(scope: Scope, outer: Outer, cell: Cell) -> list[tuple[Cell, Work | None]]:
    def inner_mean(value: Number) -> tuple[Number, Work | None]:
        known, page = {outer.name: Num(value)}, scope.work.page() if scope.shown else None
        inner = Scope(given(outer.inner_laws(cell), known), scope.context, page, inner=True)
        name = (
            f"the integral over {', '.join(dummy(name).name for name in outer.law.names[1:])}"
            if isinstance(outer.law, Density) and outer.law.names[1:]
            else ""
        )
        return inner.mean(fold(cell.tree, known), name=name).value, page

    return formula_along(scope, outer.name, cell.low, cell.high, outer.law.is_whole, inner_mean)


def _show_inner_steps(scope: Scope, goal: Goal, outer: Outer, pieces: Sequence[tuple[Cell, Work]]) -> None:
    case = ops.equals(Sym(outer.name), dummy(outer.name))
    for cell, page in pieces:
        where = say("Given {}, for {}:", case, range_of(cell, outer.name, outer.law.is_whole))
        if len(pieces) <= _MOST_SHOWN and page.entries and cell.low != cell.high:
            scope.work.explain("{}", where)
            put_under_condition(page.entries, 0, case)
            scope.work.include(page)
        else:
            symbol = conditional_symbol(goal, case)
            scope.work.explain("{} {}.", where, ops.equals(symbol, definite.for_print(cell.tree, outer.name)))
