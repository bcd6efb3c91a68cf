"""Finite variables: exact fractions, by going through the outcomes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from typing import TypeVar

from probcli.core.calc.language.trees import (
    ALWAYS,
    P,
    all_of,
    compiled,
    fold,
    literal,
    outcome,
    relation,
    require_value,
    written,
)
from probcli.core.calc.laws.copies import Copies
from probcli.core.calc.laws.kinds import FiniteLaw, Row, is_pair_of_wide_counts, weight_of
from probcli.core.calc.laws.outcomes import joint_law, tables_of
from probcli.core.calc.methods.scope import Goal, Scope, symbol_inside
from probcli.core.calc.methods.writing import dummy, mass_symbol, state_pmf, with_dummy_variables
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, operands, product_of, sum_of, swapped
from probcli.core.numeric.clock import paced
from probcli.core.numeric.numbers import divide, is_lettered
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed, table

_MOST_SEARCHED, _MOST_LISTED, _MOST_TERMS, _MOST_ACROSS, _MOST_IN_A_LINE = 1_500, 24, 200, 12, 8
# In a longer sum, the terms whose value is 0 are left out.
_MOST_WITH_ZEROS = 4
_ADD_UP = "Add up the outcomes in the event"

Item = TypeVar("Item")
# A row of each table.
Outcome = tuple[Row, ...]


def enumeration(scope: Scope, goal: Goal) -> Sym:
    """Every variable is finite."""
    tables = None if is_pair_of_wide_counts(goal.laws) else tables_of(goal.laws, goal.integrand, goal.event)
    if tables is None:
        raise NoMethod
    law = joint_law([goal.tree], tables)
    weights = {require_value(value): weight for (value,), weight in law.rows.items()}
    value = divide(weight_of(x * weight for x, weight in paced(weights.items())), law.denominator)
    is_sum = any(isinstance(part, Copies) and not part.is_extreme for part in goal.laws)
    scope.use("convolution" if is_sum else "enumeration")
    return _Working(scope, goal, tables, law, value).written() if scope.shown else Sym("", value)


@dataclass
class _Working:
    """The steps that show a goal's `value`. `law` is that of its tree."""

    scope: Scope
    goal: Goal
    tables: list[FiniteLaw]
    law: FiniteLaw
    value: Number

    def written(self) -> Sym:
        for law in self.goal.laws:
            state_pmf(self.scope, law)
            if isinstance(law, Copies) and self.scope.is_new(law, "table"):
                _explain_copies(self.scope, law)
        if not self.goal.is_probability:
            return self.weighted_sum()
        return self.count() if self.law.counted else self.add_outcomes()

    def step(self, title: str, *chain: Expr, remark: Cell = None) -> Sym:
        return self.scope.record(self.goal.name, title, self.value, *chain, remark=remark)

    @property
    def names(self) -> list[str]:
        return [name for part in self.tables for name in part.names]

    @cached_property
    def favourable(self) -> list[Outcome]:
        """The outcomes in the event; none where there are too many to search."""
        if math.prod(len(part.rows) for part in self.tables) > _MOST_SEARCHED:
            return []
        holds = compiled(self.goal.event, self.names)
        return [rows for rows in product(*(part.rows for part in self.tables)) if holds(sum(rows, ()))]

    def ways(self, rows: Outcome) -> list[Number]:
        return [part.rows[row] for part, row in zip(self.tables, rows, strict=True)]

    def weighted_sum(self) -> Sym:
        """A function of one table reads best in that table's order, and anything else by its own values."""
        is_short = len(self.tables) == 1 and len(self.tables[0].rows) <= _MOST_LISTED
        general, terms = self.terms_by_row() if is_short else self.terms_by_value()
        title = "Each value times its probability" + ("" if self.goal.event == ALWAYS else ", within the event")
        if len(terms) > _MOST_TERMS:
            return self.step(title, general, remark=say("The sum is over its {} values v.", len(terms)))
        if len(terms) > _MOST_WITH_ZEROS:
            terms = [term for term in terms if term.value]
        return self.step(title, general, sum_of(terms))

    def terms_by_row(self) -> tuple[Expr, list[Expr]]:
        (only,), integrand = self.tables, self.goal.integrand

        def height(row: Row) -> Expr:
            known = dict(zip(self.names, map(literal, row), strict=True))
            is_power = isinstance(integrand, Call) and integrand.name == "^" and type(integrand.args[0]) is Sym
            return (
                swapped(integrand, {Sym(name): x for name, x in known.items()}) if is_power else fold(integrand, known)
            )

        general = ops.big_sum(with_dummy_variables(symbol_inside(integrand, self.goal.event)) * mass_symbol(self.names))
        return general, [height(row) * only.probability(row) for (row,) in self.favourable]

    def terms_by_value(self) -> tuple[Expr, list[Expr]]:
        goal, values = self.goal, [x for (x,) in self.law.rows if x or self.goal.event == ALWAYS]
        values = values if any(map(is_lettered, values)) else sorted(values)
        chance = P(all_of([relation(goal.integrand, "=", Sym("v")), goal.event]))
        if len(values) <= _MOST_TERMS:
            self.show_where_values_come_from(values, Sym(written(chance)))
        return ops.big_sum(Sym("v") * chance), [Num(x) * self.law.probability((x,)) for x in values]

    def show_where_values_come_from(self, values: list[Number], chance: Expr) -> None:
        goal, value = self.goal, compiled(self.goal.tree, self.names)
        match goal.tree:
            case Call("max" | "min", members) if list(members) == [Sym(part.names[0]) for part in self.tables]:
                self.show_extreme(goal.tree.name == "max", values, chance)
            case _ if self.has_grid:
                self.show_grid(
                    say("The value of {} in each equally likely outcome", goal.tree), lambda row: literal(value(row))
                )

    def show_extreme(self, is_max: bool, values: list[Number], chance: Expr) -> None:
        """The max is at most v just if all are, and the min at least v just if all are."""

        def row(v: Number) -> list[Cell]:
            inside = [
                weight_of(w for (x,), w in part.rows.items() if (x <= v if is_max else x >= v)) for part in self.tables
            ]
            all_inside = product_of(divide(w, part.denominator) for w, part in zip(inside, self.tables, strict=True))
            return [v, ops.equals(all_inside, all_inside.value), self.law.probability((v,))]

        reached = Sym(written(P(relation(self.goal.tree, "<=" if is_max else ">=", Sym("v")))))
        title = "The second column is a product, by independence. The third has its differences"
        self.scope.work.show(lambda: table(title, [Sym("v"), reached, chance], values, row))

    def count(self) -> Sym:
        """Equally likely outcomes: those in the event are marked, listed, or counted in groups."""
        weight, remark = self.law.rows.get((1,), 0), None
        in_the_event: Expr = Num(weight)
        if self.has_grid and weight:
            holds = compiled(self.goal.event, self.names)
            title = say("The sample space, with * on the outcomes of {}", Sym(self.goal.name))
            self.show_grid(title, lambda row: "*" if holds(row) else ".")
        elif 0 < len(self.favourable) == weight <= _MOST_LISTED:
            outcomes = listed([_tuple(sum(rows, ()), literal) for rows in self.favourable], _MOST_LISTED)
            remark = say("{} is one of {}.", _tuple(self.names, Sym), outcomes)
        elif 0 < len(self.favourable) <= _MOST_TERMS:
            in_the_event = self.count_by_value() if len(self.favourable) < weight else self.count_by_first()
        in_all = product_of(part.denominator for part in self.tables)
        chain = Sym("outcomes in the event") / Sym("all outcomes"), in_the_event / in_all, Num(weight) / in_all.value
        return self.step("Count the equally likely outcomes", *chain, remark=remark)

    def count_by_value(self) -> Expr:
        """Where a value stands for several outcomes, as that of a sum does."""

        def row(rows: Outcome) -> list[Cell]:
            return [_tuple(sum(rows, ()), literal), product_of(self.ways(rows))]

        self.scope.work.show(
            lambda: table(None, [_tuple(self.names, Sym), "Outcomes that give it"], self.favourable, row)
        )
        return sum_of(math.prod(self.ways(rows)) for rows in self.favourable)

    def count_by_first(self) -> Expr:
        """For each value of the first variable, the values of the others that go with it."""
        if len(self.tables) == 1:
            return Num(len(self.favourable))
        first, width = self.tables[0].names, len(self.tables[0].names)
        groups = [
            (key, [sum(rows[1:], ()) for rows in group])
            for key, group in groupby(self.favourable, lambda rows: rows[0])
        ]

        def row(group: tuple[Row, list[Row]]) -> list[Cell]:
            key, others = group
            return [
                _tuple(key, literal),
                listed([_tuple(each, literal) for each in others], _MOST_IN_A_LINE),
                len(others),
            ]

        header: list[Cell] = [_tuple(first, Sym), _tuple(self.names[width:], Sym), "Outcomes"]
        self.scope.work.show(lambda: table(None, header, groups, row))
        return sum_of(len(others) for _, others in groups)

    @property
    def has_grid(self) -> bool:
        """Whether two variables have a few outcomes, all equally likely."""
        sizes = [len(part.levels(name)) for part in self.tables for name in part.names]
        is_flat = all(part.counted and len(part.rows) == part.denominator for part in self.tables)
        return is_flat and len(sizes) == 2 and max(sizes) <= _MOST_ACROSS

    def show_grid(self, title: Cell, entry: Callable[[Row], Cell]) -> None:
        down, across = (part.levels(name) for part in self.tables for name in part.names)

        def cell(*row: object) -> Cell:
            return entry(row) if len(self.tables) > 1 or row in self.tables[0].rows else ""

        header: list[Cell] = [" \\ ".join(self.names), *map(literal, across)]
        self.scope.work.show(lambda: table(title, header, down, lambda a: [literal(a), *(cell(a, b) for b in across)]))

    def add_outcomes(self) -> Sym:
        whole = self.goal.laws[0].table if len(self.goal.laws) == 1 else None
        if whole and len(whole.rows) <= _MOST_LISTED:
            self.tables = [whole]  # A marginal is shown as the sum of its cells.
        if 0 < len(self.favourable) <= _MOST_TERMS:
            return self.term_by_term()
        each = product_of(mass_symbol(part.names) for part in self.tables)
        return self.step(_ADD_UP, *([ops.big_sum(each)] if self.value else []))

    def term_by_term(self) -> Sym:
        events = [outcome(self.names, sum(rows, ())) for rows in self.favourable]
        if len(events) == len(self.tables) == 1 and set(operands(events[0], "and")) == set(
            operands(self.goal.event, "and")
        ):
            return self.step("Read from the distribution")
        shares = [product_of(map(FiniteLaw.probability, self.tables, rows)) for rows in self.favourable]
        title = _ADD_UP if len(events) > 1 else "The one outcome in the event"
        return self.step(title, sum_of(Sym(written(P(event))) for event in events), sum_of(shares))


def _tuple(items: Sequence[Item], write: Callable[[Item], Expr]) -> Expr:
    return ops.vector(*map(write, items)) if len(items) > 1 else write(items[0])


def _explain_copies(scope: Scope, law: Copies) -> None:
    """Where their table comes from."""
    if law.is_extreme:
        t, sign = dummy(law.names[0]), "<=" if law.kind == "max" else ">="
        whole, one = (P(relation(Sym(name), sign, t)) for name in (law.names[0], law.base.names[0]))
        remark = say("The probability of each value is the size of the jump there.")
        scope.work.state(f"Distribution of the {law.kind}", whole, one**law.count, remark=remark)
    else:
        rule = ops.equals(Sym("P(Sⱼ = s)"), ops.big_sum(Sym("P(Sⱼ₋₁ = s − x)") * Sym("P(Xⱼ = x)")))
        remark = say("Sⱼ is the sum of the first j copies. Applied up to j = {}, this gives its table.", law.count)
        scope.work.state("Convolution, one copy at a time", rule, remark=remark)
