"""Finite variables: exact fractions, by going through the outcomes.

The variables are taken one at a time, and outcomes that look alike to the rest of the expression are merged.
For a sum that is convolution, and it does as much for a maximum, a count, or several of them at once.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product

from probcli.core.calc.clock import Clock
from probcli.core.calc.language.trees import (
    ALWAYS,
    ASSOCIATIVE,
    ONE,
    NoMethod,
    P,
    Value,
    all_of,
    compiled,
    literal,
    operands,
    outcome,
    relation,
    require_value,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import Copies, FiniteLaw, Law, Row, is_pair_of_wide_counts, weight_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.errors import Limit
from probcli.core.formula.expr import Call, Expr, Num, Sym, sum_of
from probcli.core.formula.operators import vector
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Block, Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.tables import table as folded_table

OUTCOMES = Limit(1_200_000, "outcomes to go through, after merging those alike (one with a long fraction counts more)")

# Multiplying whole numbers whose lengths in bits have this product takes as long as the rest of an outcome's work.
_BITS_OF_AN_OUTCOME = 2_000_000

_MOST_SEARCHED, _MOST_LISTED, _MOST_TERMS, _MOST_ACROSS = 1_500, 24, 200, 12


def _set_aside(tree: Expr, known: set[str], slots: dict[Expr, Sym], is_last: bool) -> Expr:
    """The tree with a slot in place of each largest part that depends on the known variables alone.

    After the last variable, a function of one part, such as ln(X + Y), waits until the outcomes have been merged.
    """

    def is_ready(part: Expr) -> bool:
        return bool(names := variables(part)) and known.issuperset(names)

    if is_ready(tree) and not (is_last and isinstance(tree, Call) and sum(map(is_ready, tree.args)) == 1):
        return slots.setdefault(tree, Sym(f"\0{len(slots)}"))
    if not isinstance(tree, Call):
        return tree
    args = list(tree.args)
    if tree.name in ASSOCIATIVE and len(ready := [arg for arg in args if is_ready(arg)]) > 1:
        args = [tree.operator(*ready), *(arg for arg in args if not is_ready(arg))]
    return tree.operator(*(_set_aside(arg, known, slots, is_last) for arg in args))


def joint_law(
    trees: Sequence[Expr], tables: Sequence[FiniteLaw], clock: Clock | None = None, most: int = OUTCOMES.most
) -> FiniteLaw:
    """The law of the trees' values, in a table whose variables have no names."""
    paced = (clock or Clock()).paced
    states: dict[Row, Number] = {(): 1}
    names: list[str] = []
    steps = bits = 0
    for index, table in enumerate(tables):
        length = table.denominator.bit_length()
        steps += len(states) * len(table.rows) * (1 + bits * length // _BITS_OF_AN_OUTCOME)
        bits += length
        ahead = len(tables[index + 1].rows) if index + 1 < len(tables) else 0
        names += table.names
        slots: dict[Expr, Sym] = {}
        trees = [_set_aside(tree, set(names), slots, not ahead) for tree in trees]
        parts = [compiled(part, names) for part in slots]
        merged: dict[Row, Number] = {}
        for state, weight in paced(states.items()):
            if steps + len(merged) * ahead > most:
                raise NoMethod(str(OUTCOMES.error()))
            for row, share in table.rows.items() if index else paced(table.rows.items()):
                values = state + row
                key = tuple([part(values) for part in parts])
                merged[key] = merged.get(key, 0) + weight * share
        states, names = merged, [slot.name for slot in slots.values()]
    finals = [compiled(tree, names) for tree in trees]
    rows: dict[Row, Number] = {}
    for state, weight in paced(states.items()):
        key = tuple([final(state) for final in finals])
        rows[key] = rows.get(key, 0) + weight
    return FiniteLaw((), rows, math.prod(table.denominator for table in tables), all(table.counted for table in tables))


def tables_of(laws: Sequence[Law], *trees: Expr) -> list[FiniteLaw] | None:
    """The laws as tables of just the variables in the trees, if they are all finite."""
    names = variables(*trees)
    tables = [law.table.margin(names) for law in laws if law.table]
    return tables if len(tables) == len(laws) else None


def enumeration(scope: Scope, goal: Goal) -> Sym | None:
    tables = None if is_pair_of_wide_counts(goal.laws) else tables_of(goal.laws, goal.g, goal.event)
    if tables is None:
        return None
    law = joint_law([goal.tree], tables, scope.context.clock)
    weights = {require_value(value): weight for (value,), weight in law.rows.items()}
    convolved = any(isinstance(part, Copies) and part.kind in ("sum", "mean") for part in goal.laws)
    scope.use("convolution" if convolved else "enumeration")
    if goal.g == ONE:
        return _chance(scope, goal, tables, weights.get(1, 0), law)
    if goal.event != ALWAYS:
        weights.pop(0, None)
    title = "Each value times its probability" + ", within the event" * (goal.event != ALWAYS)
    if not scope.shown or len(weights) > _MOST_TERMS:
        value = divide(
            weight_of(x * weight for x, weight in scope.context.clock.paced(weights.items())), law.denominator
        )
        return scope.record(goal.name, title, value, remark=say("A sum over {} values.", len(weights)))
    # The values of a function of one variable read best in that variable's order.
    if len(tables) == 1 and len(tables[0].rows) <= _MOST_LISTED:
        (table,) = tables
        g, holds = (compiled(tree, table.names) for tree in (goal.g, goal.event))
        terms = [(g(row), outcome(table.names, row), table.probability(row)) for row in table.rows if holds(row)]
    else:
        terms = [
            (x, all_of([relation(goal.g, "=", x), goal.event]), divide(weights[x], law.denominator))
            for x in sorted(weights)
        ]
    return scope.work.let(goal.name, sum_of(Num(x) * Sym(written(P(event)), p) for x, event, p in terms), title)


def _chance(scope: Scope, goal: Goal, tables: list[FiniteLaw], weight: Number, law: FiniteLaw) -> Sym:
    whole = goal.laws[0].table if len(goal.laws) == 1 else None
    if whole and len(whole.rows) <= _MOST_LISTED and not whole.counted:
        tables = [whole]  # A marginal is shown as the sum of its cells.
    names = [name for table in tables for name in table.names]
    size = math.prod(len(table.rows) for table in tables)
    favourable: dict[Row, list[Number]] | None = None
    if scope.shown and size <= _MOST_SEARCHED:
        holds = compiled(goal.event, names)
        favourable = {
            sum(rows, ()): [table.probability(row) for table, row in zip(tables, rows, strict=True)]
            for rows in product(*(table.rows for table in tables))
            if holds(sum(rows, ()))
        }
    if law.counted:
        remark: Cell = None
        if favourable and len(favourable) <= _MOST_LISTED and size == law.denominator:
            shown = [vector(*map(literal, row)) if len(row) > 1 else literal(row[0]) for row in favourable]
            subject = vector(*map(Sym, names)) if len(names) > 1 else Sym(names[0])
            remark = say("{} is one of {}.", subject, listed(shown, _MOST_LISTED))
        if favourable and size == law.denominator and len(names) == 2:
            scope.work.show(partial(_sample_space, tables, goal))
        formula = Sym("favourable", weight) / Sym("possible", law.denominator)
        return scope.work.let(goal.name, formula, "Count the equally likely outcomes", remark=remark)
    title = "Add up the outcomes in the event"
    if favourable and len(favourable) == len(tables) == 1:
        title = "The one outcome in the event"
        if set(operands(outcome(names, *favourable), "and")) == set(operands(goal.event, "and")):
            title, favourable = "Read from the distribution", None
    if not favourable or len(favourable) > _MOST_TERMS:
        return scope.record(goal.name, title, divide(weight, law.denominator))
    terms = [Sym(written(P(outcome(names, row))), math.prod(shares)) for row, shares in favourable.items()]
    return scope.work.let(goal.name, sum_of(terms), title)


def _sample_space(tables: Sequence[FiniteLaw], goal: Goal) -> Block | None:
    """The equally likely outcomes of two variables as a grid, where that is small."""
    (first, down), (second, across) = ((name, table.levels(name)) for table in tables for name in table.names)
    if max(len(down), len(across)) > _MOST_ACROSS:
        return None
    holds = compiled(goal.event, (first, second))

    def mark(*row: Value) -> str:
        return "" if len(tables) == 1 and row not in tables[0].rows else "*" if holds(row) else "."

    title = say("The sample space, with * on the outcomes of {}", Sym(goal.name))
    header: list[Cell] = [f"{first} \\ {second}", *map(literal, across)]
    return folded_table(title, header, down, lambda a: [literal(a), *(mark(a, b) for b in across)])
