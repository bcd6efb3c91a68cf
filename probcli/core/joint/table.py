"""A joint table: its margins, conditionals, independence, and for numbers its covariance."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TypeAlias

from probcli.core.calc.language.trees import (
    CORR,
    COV,
    VAR,
    E,
    Value,
    ask,
    compiled,
    equal_within_error,
    int_if_whole,
    literal,
)
from probcli.core.calc.laws import kinds as laws
from probcli.core.calc.methods.scope import NoValue
from probcli.core.calc.problem import Problem
from probcli.core.calc.questions import Questions
from probcli.core.errors import Limit
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Sym, product_of, sum_of
from probcli.core.numeric.numbers import divide, magnitude, to_float, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Chart, Series, Table, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

CELLS = Limit(20_000, "cells in the table of two variables", "Choose columns with few different values, with -c.")

Outcome: TypeAlias = tuple[str, ...]
Edge: TypeAlias = Callable[[str], Cell] | None

_MOST_COLUMNS, _MOST_BARS = 12, 20


@dataclass(frozen=True)
class Joint:
    """`levels` has each variable's labels in order, and `values` their numbers, where the variable is numeric."""

    levels: Mapping[str, Sequence[str]]
    values: Mapping[str, Mapping[str, Number]]
    weights: Mapping[Outcome, Number]
    counts: bool

    @property
    def names(self) -> list[str]:
        return list(self.levels)

    @cached_property
    def size(self) -> Number:
        return total(self.weights.values())

    def chance(self, outcome: Outcome) -> Number:
        return divide(self.weights.get(outcome, 0), self.size)

    @cached_property
    def marginals(self) -> dict[str, dict[str, Number]]:
        sums = {name: dict[str, Number](dict.fromkeys(levels, 0)) for name, levels in self.levels.items()}
        for outcome, weight in self.weights.items():
            for margin, level in zip(sums.values(), outcome, strict=True):
                margin[level] += weight
        return {name: {level: divide(w, self.size) for level, w in margin.items()} for name, margin in sums.items()}

    def value(self, name: str, level: str) -> Value:
        value: Value = int_if_whole(self.values[name][level]) if name in self.values else level
        return value

    @cached_property
    def law(self) -> laws.FiniteLaw:
        rows = {tuple(map(self.value, self.levels, outcome)): w for outcome, w in self.weights.items() if w}
        if not self.counts:
            return laws.FiniteLaw.of(self.levels, rows)
        return laws.FiniteLaw(
            tuple(self.levels), {row: int_if_whole(w) for row, w in rows.items()}, int_if_whole(self.size), True
        )

    def problem(self, work: Work) -> Problem:
        """A calc problem that has these variables."""
        problem = Problem(work)
        problem.add(self.law, {name: levels for name, levels in self.levels.items() if name not in self.values})
        return problem


def _p(*pairs: tuple[str, str]) -> str:
    return f"P({', '.join(f'{name} = {level}' for name, level in pairs)})"


def describe(work: Work, joint: Joint) -> None:
    names = joint.names
    if len(names) == 2:
        CELLS.check(math.prod(map(len, joint.levels.values())))
    for name, levels in joint.levels.items():
        work.read(name, list(levels), "variable", name)
    if joint.counts:
        work.read("n", joint.size, "total count", "n")
    work.main = "marginal"
    work.answer("marginal", joint.marginals)
    if len(names) != 2:
        _list_outcomes(work, joint)
    else:
        _show_grid(work, joint)
        for subject in (0, 1):
            _condition(work, joint, subject)
    if len(names) > 1:
        _test_independence(work, joint)
    if len(names) == 2:
        _measure_information(work, joint)
        if len(joint.values) == 2:
            _relate_numbers(work, joint)
    if len(names) == 1:
        for level, p in list(joint.marginals[names[0]].items())[:_MOST_COLUMNS]:
            work.conclude(Sym(_p((names[0], level))), p)


def _list_outcomes(work: Work, joint: Joint) -> None:
    def row(outcome: Outcome) -> list[Cell]:
        return [*outcome, *[joint.weights[outcome]] * joint.counts, joint.chance(outcome)]

    header = [*joint.names, *["Count"] * joint.counts, "Probability"]
    footer: list[Cell] = ["Total", *[""] * (len(joint.names) - 1), *[joint.size] * joint.counts, 1]
    work.show(lambda: table("Joint distribution", header, list(joint.weights), row, footer))
    margins = [(name, level, p) for name, margin in joint.marginals.items() for level, p in margin.items()]
    if len(joint.names) > 1:
        title = "Marginals: each adds up the rows that have its level"
        work.show(lambda: table(title, ("Variable", "Level", "Probability"), margins, lambda cells: cells))


def _grid(
    joint: Joint, title: Cell, cell: Callable[[str, str], Cell], right: Edge = None, bottom: Edge = None
) -> Table:
    """A row for each level of the first variable. `right` and `bottom` give the totals, and "" is their corner."""
    (first, rows), (second, every) = joint.levels.items()
    columns, more = every[:_MOST_COLUMNS], ["…"] * (len(every) > _MOST_COLUMNS)

    def row(level: str) -> list[Cell]:
        return [level, *(cell(level, column) for column in columns), *more, *([right(level)] if right else [])]

    header: list[Cell] = [f"{first} \\ {second}", *columns, *more, *["Total"] * bool(right)]
    footer: list[Cell] = ["Total", *map(bottom, columns), *more, *([bottom("")] if right else [])] if bottom else []
    return table(
        say("{}, for {} of {} columns", title, len(columns), len(every)) if more else title, header, rows, row, footer
    )


def _show_grid(work: Work, joint: Joint) -> None:
    down, across = joint.marginals.values()

    def scaled(title: str, factor: Number) -> Table:
        return _grid(
            joint,
            title,
            lambda a, b: joint.chance((a, b)) * factor,
            lambda a: down[a] * factor,
            lambda b: across.get(b, 1) * factor,
        )

    if joint.counts:
        work.show(lambda: scaled("Counts", joint.size))
    work.show(lambda: scaled("Joint probabilities, with the marginals as totals", 1))


def _condition(work: Work, joint: Joint, subject: int) -> None:
    name, other = joint.names[subject], joint.names[1 - subject]
    margin = joint.marginals[other]

    def conditional(*outcome: str) -> Number | None:
        return divide(joint.chance(outcome), p) if (p := margin[outcome[1 - subject]]) else None

    found = {
        level: {other: {at: conditional(*((at, level) if subject else (level, at))) for at in margin}}
        for level in joint.levels[name]
    }
    work.answer(("conditional", name), found)
    if never := [level for level, p in margin.items() if not p]:
        work.note(
            "Nothing can be conditioned on these levels of {}, which have probability 0: {}.", other, listed(never)
        )

    def one(level: str) -> Cell:
        return 1 if margin[level] else None

    title = say("{}: each cell over its {}'s total", Sym(f"P({name} | {other})"), "row" if subject else "column")
    work.show(lambda: _grid(joint, title, conditional, one if subject else None, None if subject else one))
    if subject and len(margin) * len(found) <= _MOST_BARS:
        seen = [at for at in margin if margin[at]]
        series = [
            Series(f"{other} = {at}", "bars", list(found), [to_float(conditional(at, b) or 0) for b in found])
            for at in seen
        ]
        work.show(Chart(f"{name} given {other}", "", "probability", tuple(series)))


def _test_independence(work: Work, joint: Joint) -> None:
    """If every outcome that occurs is the product of its marginals, those products sum to 1, and the rest are 0."""
    names = joint.names

    def marginals(outcome: Outcome) -> list[Sym]:
        return [Sym(_p(pair), joint.marginals[pair[0]][pair[1]]) for pair in zip(names, outcome, strict=True)]

    def gap(outcome: Outcome) -> Number:
        shares = (margin[level] for margin, level in zip(joint.marginals.values(), outcome, strict=True))
        return magnitude(joint.chance(outcome) - math.prod(shares))

    worst = max(joint.weights, key=lambda outcome: (gap(outcome), joint.weights[outcome]))
    independent = equal_within_error(gap(worst), 0)
    cell = Sym(_p(*zip(names, worst, strict=True)))
    if independent:
        remark = say("This equals {}, and so it is in every cell.", cell)
    else:
        remark = say("But {} = {}, and one such cell is enough to rule independence out.", cell, joint.chance(worst))
    expected = work.let(
        "product",
        product_of(marginals(worst)),
        "Independence: is each cell the product of its marginals?",
        remark=remark,
    )
    work.answer("independent", independent)
    if joint.counts and not independent:
        work.explain("That is about this table as it stands. A sample from independent variables rarely fits exactly.")
    proof = None if independent else say("{} is {}, not {}.", cell, joint.chance(worst), expected.value)
    work.conclude(say("{} and {} independent", listed(names[:-1]), names[-1]), independent, proof)


def _measure_information(work: Work, joint: Joint) -> None:
    (first, down), (second, across) = joint.marginals.items()
    cells = [(Num(joint.chance((a, b))), Num(down[a]), across[b]) for (a, b), w in joint.weights.items() if w]
    formula = sum_of(p * ops.ln(p / (row * column)) for p, row, column in cells)
    remark = say(
        "The sum over the cells of {}, in nats. It is 0 only under independence.", Sym("p·ln(p / product of marginals)")
    )
    found = work.let(f"I({first}; {second})", formula, "Mutual information", "mutual_information", remark)
    work.result(found, "The mutual information, in nats.")


def _relate_numbers(work: Work, joint: Joint) -> None:
    questions = Questions(joint.problem(work).scope)
    x, y = map(Sym, joint.names)
    work.heading("Covariance")
    for variable in (x, y):
        work.answer(("mean", variable.name), questions.answer(E(variable)))
        work.answer(("variance", variable.name), questions.answer(VAR(variable)))
    quiet = Questions(questions.scope.quiet)
    for key, question in (("cov", COV), ("corr", CORR)):
        for a, b in product((x, y), repeat=2):
            try:
                found = (questions if (a, b) == (x, y) else quiet).answer(question(a, b)).value
            except NoValue as reason:
                found = None
                work.note("{}", str(reason))
            work.answer((key, a.name, b.name), found)
        work.conclude(question(x, y), work.answers[key][x.name][y.name])
    if work.answers["cov"][x.name][y.name] == 0 and not work.answers["independent"]:
        work.explain("The covariance is 0 although the variables are dependent: it sees only a linear trend.")
    work.heading("The law of total expectation")
    inner = ask(E, x, given=y)
    function = questions.random_variable(inner).operator
    for level, p in joint.marginals[y.name].items():
        mean = compiled(function(literal(joint.value(y.name, level))))(()) if p else None
        work.answer(("conditional_mean", x.name, y.name, level), mean)
    questions.answer(E(inner))
    work.explain("This is {} again, as it must be.", E(x))
