"""Naive Bayes' smoothed factors: one worked in full, and what becomes of a zero."""

from collections.abc import Sequence
from dataclasses import dataclass

from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.real import Number
from probcli.core.smooth.additive import add_epsilon
from probcli.core.solution.blocks import Cell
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
        work.explain(
            "Training never saw '{}' in class {}. Unsmoothed, that factor of 0 would wipe out the class, whatever "
            "else the evidence says. ε lifts it to {}.",
            *(factor.what, factor.label, value),
        )
    else:
        work.explain(
            "Training never saw '{}' in class {}, and with ε = 0 that factor of 0 wipes out the class, whatever else "
            "the evidence says. Any --epsilon above 0 rescues it.",
            *(factor.what, factor.label),
        )
