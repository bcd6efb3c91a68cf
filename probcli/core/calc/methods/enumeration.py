"""Finite variables: exact fractions, by going through the outcomes."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product

from probcli.core.calc.language.trees import (
    ALWAYS,
    P,
    Value,
    all_of,
    compiled,
    literal,
    operands,
    outcome,
    relation,
    require_value,
    written,
)
from probcli.core.calc.laws.copies import Copies
from probcli.core.calc.laws.kinds import FiniteLaw, Row, is_pair_of_wide_counts, weight_of
from probcli.core.calc.laws.outcomes import joint_law, tables_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, product_of, sum_of
from probcli.core.numeric.clock import paced
from probcli.core.numeric.numbers import divide, is_lettered
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Block, Cell, say
from probcli.core.solution.tables import listed, table

_MOST_SEARCHED, _MOST_LISTED, _MOST_TERMS, _MOST_ACROSS = 1_500, 24, 200, 12
# In a longer sum, the terms whose value is 0 are left out.
_MOST_WITH_ZEROS = 4
_ADD_UP = "Add up the outcomes in the event"


def enumeration(scope: Scope, goal: Goal) -> Sym:
    tables = None if is_pair_of_wide_counts(goal.laws) else tables_of(goal.laws, goal.integrand, goal.event)
    if tables is None:
        raise NoMethod
    law = joint_law([goal.tree], tables)
    weights = {require_value(value): weight for (value,), weight in law.rows.items()}
    copies = [part for part in goal.laws if isinstance(part, Copies) and not part.is_extreme]
    scope.use("convolution" if copies else "enumeration")
    if not scope.shown:
        return Sym("", _mean(weights, law))
    for part in copies:
        _explain_convolution(scope, part)
    if not goal.is_probability:
        return _weighted_sum(scope, goal, tables, weights, law)
    return (_count if law.counted else _add_outcomes)(scope, goal, tables, weights.get(1, 0), law)


def _mean(weights: dict[Number, Number], law: FiniteLaw) -> Number:
    return divide(weight_of(x * weight for x, weight in paced(weights.items())), law.denominator)


def _explain_convolution(scope: Scope, law: Copies) -> None:
    if (law, "explained") not in scope.found:
        rule = ops.equals(Sym("P(Sⱼ = s)"), ops.big_sum(Sym("P(Sⱼ₋₁ = s − x)") * Sym("P(Xⱼ = x)")))
        remark = say("Sⱼ is the sum of the first j copies. Applied up to j = {}, this gives its table.", law.count)
        scope.work.state("Convolution, one copy at a time", rule, remark=remark)
        scope.found[law, "explained"] = Sym("")


def _weighted_sum(
    scope: Scope, goal: Goal, tables: list[FiniteLaw], weights: dict[Number, Number], law: FiniteLaw
) -> Sym:
    title = "Each value times its probability"
    if goal.event != ALWAYS:
        title += ", within the event"
        weights.pop(0, None)
    if len(weights) > _MOST_TERMS:
        term = Sym("v") * P(all_of([relation(goal.integrand, "=", Sym("v")), goal.event]))
        remark = say("The sum is over its {} values v.", len(weights))
        return scope.record(goal.name, title, _mean(weights, law), ops.big_sum(term), remark=remark)
    terms = _terms(goal, tables, weights, law.denominator)
    if len(terms) > _MOST_WITH_ZEROS:
        terms = [term for term in terms if term[0]]
    return scope.work.let(goal.name, sum_of(Num(x) * Sym(written(P(event)), p) for x, event, p in terms), title)


def _terms(
    goal: Goal, tables: list[FiniteLaw], weights: dict[Number, Number], denominator: int
) -> list[tuple[Number, Expr, Number]]:
    """Each value, with its event and that event's probability."""
    if len(tables) == 1 and len(tables[0].rows) <= _MOST_LISTED:
        # The values of a function of one variable read best in that variable's order.
        (only,) = tables
        value, holds = compiled(goal.integrand, only.names), compiled(goal.event, only.names)
        return [(value(row), outcome(only.names, row), only.probability(row)) for row in only.rows if holds(row)]
    values = list(weights) if any(map(is_lettered, weights)) else sorted(weights)
    return [
        (x, all_of([relation(goal.integrand, "=", x), goal.event]), divide(weights[x], denominator)) for x in values
    ]


def _favourable(tables: Sequence[FiniteLaw], event: Expr) -> list[tuple[Row, ...]] | None:
    """The outcomes in the event, each as a row of every table; None where there are too many to search."""
    if math.prod(len(part.rows) for part in tables) > _MOST_SEARCHED:
        return None
    holds = compiled(event, _names(tables))
    return [rows for rows in product(*(part.rows for part in tables)) if holds(sum(rows, ()))]


def _names(tables: Sequence[FiniteLaw]) -> list[str]:
    return [name for part in tables for name in part.names]


def _count(scope: Scope, goal: Goal, tables: list[FiniteLaw], weight: Number, law: FiniteLaw) -> Sym:
    """Equally likely outcomes: those in the event are listed, or counted by the values that they give."""
    names, favourable = _names(tables), _favourable(tables, goal.event) or []
    counts = [[part.rows[row] for part, row in zip(tables, rows, strict=True)] for rows in favourable]
    in_the_event: Expr = Num(weight)
    if any(count != 1 for row in counts for count in row):
        if len(counts) <= _MOST_TERMS:
            scope.work.show(partial(_counts_by_value, names, favourable, counts))
            in_the_event = sum_of(math.prod(row) for row in counts)
    elif len(names) == 2 and favourable:
        scope.work.show(partial(_sample_space, tables, goal))
    remark = _listed_outcomes(names, favourable) if 0 < len(favourable) == weight <= _MOST_LISTED else None
    in_all = product_of(part.denominator for part in tables)
    chain = Sym("outcomes in the event") / Sym("all outcomes"), in_the_event / in_all, Num(weight) / law.denominator
    return scope.record(
        goal.name, "Count the equally likely outcomes", divide(weight, law.denominator), *chain, remark=remark
    )


def _listed_outcomes(names: list[str], favourable: list[tuple[Row, ...]]) -> Cell:
    return say("{} is one of {}.", _tuple([*map(Sym, names)]), listed([*map(_outcome, favourable)], _MOST_LISTED))


def _tuple(parts: Sequence[Expr]) -> Expr:
    return ops.vector(*parts) if len(parts) > 1 else parts[0]


def _outcome(rows: tuple[Row, ...]) -> Expr:
    return _tuple([literal(value) for row in rows for value in row])


def _counts_by_value(names: list[str], favourable: list[tuple[Row, ...]], counts: list[list[Number]]) -> Block:
    header: list[Cell] = [_tuple(list(map(Sym, names))), "Outcomes that give it"]
    rows = list(zip(favourable, counts, strict=True))
    return table(None, header, rows, lambda row: [_outcome(row[0]), product_of(row[1])])


def _add_outcomes(scope: Scope, goal: Goal, tables: list[FiniteLaw], weight: Number, law: FiniteLaw) -> Sym:
    whole = goal.laws[0].table if len(goal.laws) == 1 else None
    if whole and len(whole.rows) <= _MOST_LISTED:
        tables = [whole]  # A marginal is shown as the sum of its cells.
    favourable, value = _favourable(tables, goal.event), divide(weight, law.denominator)
    if favourable and len(favourable) <= _MOST_TERMS:
        return _term_by_term(scope, goal, tables, favourable, value)
    each = product_of(P(all_of(ops.equals(Sym(name), Sym(name.lower())) for name in part.names)) for part in tables)
    return scope.record(goal.name, _ADD_UP, value, *([ops.big_sum(each)] if weight else []))


def _term_by_term(
    scope: Scope, goal: Goal, tables: list[FiniteLaw], favourable: list[tuple[Row, ...]], value: Number
) -> Sym:
    events = [outcome(_names(tables), sum(rows, ())) for rows in favourable]
    if len(events) == len(tables) == 1 and set(operands(events[0], "and")) == set(operands(goal.event, "and")):
        return scope.record(goal.name, "Read from the distribution", value)
    shares = [product_of(part.probability(row) for part, row in zip(tables, rows, strict=True)) for rows in favourable]
    title = _ADD_UP if len(events) > 1 else "The one outcome in the event"
    return scope.record(goal.name, title, value, sum_of(Sym(written(P(event))) for event in events), sum_of(shares))


def _sample_space(tables: Sequence[FiniteLaw], goal: Goal) -> Block | None:
    """The equally likely outcomes of two variables as a grid, where that is small."""
    (first, down), (second, across) = ((name, part.levels(name)) for part in tables for name in part.names)
    if max(len(down), len(across)) > _MOST_ACROSS:
        return None
    holds = compiled(goal.event, (first, second))

    def mark(*row: Value) -> str:
        return "" if len(tables) == 1 and row not in tables[0].rows else "*" if holds(row) else "."

    title = say("The sample space, with * on the outcomes of {}", Sym(goal.name))
    header: list[Cell] = [f"{first} \\ {second}", *map(literal, across)]
    return table(title, header, down, lambda a: [literal(a), *(mark(a, b) for b in across)])
