"""A joint table: the weight of each outcome, and the marginals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from probcli.core.calc.language.trees import Value, int_if_whole
from probcli.core.calc.laws.kinds import FiniteLaw
from probcli.core.calc.problem import Problem
from probcli.core.numeric.numbers import divide, product, total
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work

# A level of each variable, in order.
Outcome: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Joint:
    """`levels` has each variable's labels in order, and `values` their numbers, where the variable is numeric.

    `weights` are `counts`, or else probabilities. An outcome that is not among them has weight 0.
    """

    levels: Mapping[str, Sequence[str]]
    values: Mapping[str, Mapping[str, Number]]
    weights: Mapping[Outcome, Number]
    counts: bool

    @property
    def names(self) -> list[str]:
        return list(self.levels)

    @cached_property
    def size(self) -> Number:
        """The total count, or 1."""
        return total(self.weights.values())

    def chance(self, outcome: Outcome) -> Number:
        """The probability of one outcome."""
        return divide(self.weights.get(outcome, 0), self.size)

    @cached_property
    def marginals(self) -> dict[str, dict[str, Number]]:
        """The probability of each level, by variable."""
        sums = {name: dict[str, Number](dict.fromkeys(levels, 0)) for name, levels in self.levels.items()}
        for outcome, weight in self.weights.items():
            for margin, level in zip(sums.values(), outcome, strict=True):
                margin[level] += weight
        return {name: {level: divide(w, self.size) for level, w in margin.items()} for name, margin in sums.items()}

    def product_of_marginals(self, outcome: Outcome) -> Number:
        """The probability that the outcome would have if the variables were independent."""
        return product(margin[level] for margin, level in zip(self.marginals.values(), outcome, strict=True))

    def value(self, name: str, level: str) -> Value:
        """A level as calc knows it: a number, or a label."""
        value: Value = int_if_whole(self.values[name][level]) if name in self.values else level
        return value

    @cached_property
    def law(self) -> FiniteLaw:
        """The table as a law of calc."""
        rows = {tuple(map(self.value, self.levels, outcome)): w for outcome, w in self.weights.items() if w}
        if not self.counts:
            return FiniteLaw.of(self.levels, rows)
        counts = {row: int_if_whole(weight) for row, weight in rows.items()}
        return FiniteLaw(tuple(self.levels), counts, int_if_whole(self.size), True)

    def problem(self, work: Work) -> Problem:
        """A calc problem that has these variables."""
        problem = Problem(work)
        problem.add(self.law, {name: levels for name, levels in self.levels.items() if name not in self.values})
        return problem


def probability_name(*pairs: tuple[str, str]) -> str:
    """`P(T = Hot, C = Green)`, from variables and their levels."""
    return f"P({', '.join(f'{name} = {level}' for name, level in pairs)})"
