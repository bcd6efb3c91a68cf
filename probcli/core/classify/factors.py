"""Naive Bayes' smoothed factors: one worked in full, and what becomes of a zero."""

from collections.abc import Sequence
from dataclasses import dataclass

from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.real import Number
from probcli.core.smooth.additive import add_epsilon
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.work import Work


@dataclass(frozen=True)
class Factor:
    """`what` was seen `count` times out of `total` in a class, and is one of `k` things that could be."""

    what: str
    label: str
    count: int
    total: Sym
    k: Expr
    epsilon: Number

    @property
    def formula(self) -> Expr:
        return add_epsilon(Sym("count", self.count), self.total, self.k, Sym("ε", self.epsilon))

    @property
    def name(self) -> str:
        return f"P({self.what} | {self.label})"


def work_one(work: Work, factors: Sequence[Factor], remark: Cell) -> None:
    """Show the first factor whose count is 0, as it tells the most, or else the first of all."""
    if not factors:
        return
    factor = next((factor for factor in factors if not factor.count), factors[0])
    value = work.let(factor.name, factor.formula, "Smoothed factor", remark=remark).value
    if factor.count:
        return
    if value:
        outcome = say("Unsmoothed, that 0 would wipe out the class; ε lifts it to {}.", value)
    else:
        outcome = say("With ε = 0, that factor of 0 wipes out the class, whatever else the evidence says.")
    work.explain("Training never saw '{}' in class {}. {}", factor.what, factor.label, outcome)
