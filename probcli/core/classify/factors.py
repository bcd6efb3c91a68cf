"""Naive Bayes' smoothed factors: one worked in full, and a table of them all."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.real import Number
from probcli.core.smooth.additive import add_epsilon
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work


class Factor(NamedTuple):
    """`what` occurred `seen` times out of `total` in a class, and is one of `k` things that could be."""

    what: str
    label: str
    seen: int
    total: Sym
    k: Expr
    epsilon: Number

    @property
    def formula(self) -> Expr:
        """(count + ε)/(total + kε)."""
        return add_epsilon(Sym("count", self.seen), self.total, self.k, Sym("ε", self.epsilon))

    @property
    def name(self) -> str:
        return f"P({self.what} | {self.label})"


def show_factors(
    work: Work, rows: Sequence[Sequence[Factor]], heading: str, beside: Mapping[Cell, Sequence[Cell]], remark: Cell
) -> None:
    """Work one factor, and tabulate them all. A row has a factor for each class.

    The `heading` ends in a letter for what the rows are of, as "Word w" does. The columns `beside` it follow.
    """
    if not rows:
        return
    _work_one(work, [factor for row in rows for factor in row], remark)

    def cells(at: int) -> list[Cell]:
        by_class = (cell for factor in rows[at] for cell in (factor.seen, factor.formula.value))
        return [rows[at][0].what, *(column[at] for column in beside.values()), *by_class]

    classes = (cell for one in rows[0] for cell in (say("In {}", one.label), Sym(f"P({heading[-1]} | {one.label})")))
    header = [heading, *beside, *classes]
    work.show(lambda: table(None, header, range(len(rows)), cells))


def _work_one(work: Work, factors: Sequence[Factor], remark: Cell) -> None:
    """The first factor whose count is 0, as it tells the most, or else the first of all."""
    factor = next((factor for factor in factors if not factor.seen), factors[0])
    value = work.let(factor.name, factor.formula, "Smoothed factor", remark=remark).value
    if not factor.seen:
        rescue = say("Unsmoothed, that 0 would wipe out the class; ε lifts it to {}.", value)
        outcome = rescue if value else "With ε = 0, that factor of 0 wipes out the class, whatever else is seen."
        work.explain("Training never saw '{}' in class {}. {}", factor.what, factor.label, outcome)
