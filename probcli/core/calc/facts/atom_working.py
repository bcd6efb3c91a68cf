"""The working where no chain of rules reaches a question: the atoms as unknowns, the equations, and the solution."""

from functools import cached_property

from probcli.core.calc.facts.atoms import Knowledge
from probcli.core.calc.facts.simplex import Row, combined, multipliers
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import combination
from probcli.core.formula.expr import Expr, Num, Sym, product_of
from probcli.core.formula.notation import subscript
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work


class AtomWorking:
    """The atoms' probabilities are called p₁, p₂, …. The tables that say so are shown once, when first needed."""

    def __init__(self, knowledge: Knowledge, work: Work) -> None:
        self.knowledge, self.work = knowledge, work
        atoms = list(knowledge.space.atoms(knowledge.possible))[::-1]
        self.unknowns = {atom: Sym("p" + subscript(number)) for number, atom in enumerate(atoms, 1)}
        self._is_introduced = False

    def sum_of(self, row: Row) -> Expr:
        """A combination of the atoms' probabilities, in their symbols."""
        return combination((row[atom], unknown) for atom, unknown in self.unknowns.items() if atom in row)

    def show_sum(self, name: str, row: Row, constant: Number, value: Number) -> Sym:
        """Show that a combination of the atoms' probabilities, plus a constant, has a value that the facts settle."""
        self._introduce()
        if self.knowledge.chances or self.solution.keys() >= row.keys():
            title, remark = "Add up the ways", None
            chain = [self.sum_of(row), combination((row[a], self._number(a)) for a in self.unknowns if a in row)]
        else:
            title, remark = "Combine the equations", self._how_combined(row)
            chain = [self.sum_of(row)]
        self.work.state(title, name, *(x + constant if constant else x for x in chain), value=value, remark=remark)
        return Sym(name, value)

    def show_ratio(self, name: str, top: Row, bottom: Row, value: Number) -> Sym:
        """Show that a ratio is settled, though its two parts are not."""
        self._introduce()
        proportion = ops.equals(self.sum_of(top), value * self.sum_of(bottom))
        self.work.state("Combine the equations", proportion, remark=self._how_combined(combined(top, -value, bottom)))
        self.work.state("Conditional probability", name, self.sum_of(top) / self.sum_of(bottom), value=value)
        return Sym(name, value)

    def show_range(self, name: str, low: Number, high: Number) -> None:
        """Show how far a probability that the facts leave open can move."""
        self._introduce()
        self.work.explain("With no probability below 0, these allow {} from {} to {}.", Sym(name), Num(low), Num(high))

    @cached_property
    def solution(self) -> dict[int, Number]:
        """The probability of each atom that the facts settle."""
        values = {atom: self.knowledge.value(1 << atom, self.knowledge.space.everything) for atom in self.unknowns}
        return {atom: value for atom, value in values.items() if value is not None}

    def _number(self, atom: int) -> Expr:
        return product_of(self.knowledge.factors(atom)) if self.knowledge.chances else Num(self.solution[atom])

    def _how_combined(self, row: Row) -> Cell:
        counts = multipliers([equation.row for equation in self.knowledge.equations], row)
        if not counts:
            return "The equations allow nothing else, since no probability is below 0."
        return say("This is {}.", combination((count, Sym(f"({index + 1})")) for index, count in counts.items()))

    def _introduce(self) -> None:
        if self._is_introduced:
            return
        self._is_introduced = True
        self.work.show(self._atoms)
        if self.knowledge.chances:
            self.work.explain("The events are independent, so the probability of each way is a product.")
            return
        self.work.show(self._equations)
        if self.solution:
            solved = [ops.equals(self.unknowns[atom], value) for atom, value in self.solution.items()]
            self.work.state("Solve the equations", ops.list_of(*solved))

    def _atoms(self) -> Table:
        names = self.knowledge.space.names

        def row(atom: int) -> list[Cell]:
            return [*(bool(atom >> index & 1) for index in range(len(names))), self.unknowns[atom]]

        return table("The ways things can turn out", [*names, "Probability"], list(self.unknowns), row)

    def _equations(self) -> Table:
        def row(index: int) -> list[Cell]:
            source, left, right = self.knowledge.equations[index]
            return [f"({index + 1})", source, ops.equals(self.sum_of(left), right)]

        return table("The facts as equations", ["", "Fact", "Equation"], range(len(self.knowledge.equations)), row)
