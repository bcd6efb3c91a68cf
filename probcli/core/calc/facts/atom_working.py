"""The working where no chain of rules reaches a question: the atoms as unknowns, the equations, and the solution."""

from fractions import Fraction

from probcli.core.calc.facts.atoms import Knowledge
from probcli.core.calc.facts.simplex import Row, multipliers
from probcli.core.calc.regions.polynomials import combination
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, product_of
from probcli.core.formula.notation import subscript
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

    def show_sum(self, name: str, row: Row, constant: Fraction, value: Fraction) -> Sym:
        """Show that a combination of the atoms' probabilities, plus a constant, has a value that the facts settle."""
        self._introduce()
        formula = self.sum_of(row) + constant if constant else self.sum_of(row)
        numbers, remark = self._evaluated(row)
        chain = [] if numbers is None else [numbers + constant if constant else numbers]
        self.work.state("Solve the equations", name, formula, *chain, value=value, remark=remark)
        return Sym(name, value)

    def show_ratio(self, name: str, top: Row, bottom: Row, value: Fraction, difference: Row) -> Sym:
        """Show that a ratio is settled though its two parts are not, as `difference`, top − value·bottom, is 0."""
        self._introduce()
        _, remark = self._evaluated(difference)
        self.work.state("Solve the equations", ops.equals(self.sum_of(top), value * self.sum_of(bottom)), remark=remark)
        self.work.state("Conditional probability", name, self.sum_of(top) / self.sum_of(bottom), value=value)
        return Sym(name, value)

    def _evaluated(self, row: Row) -> tuple[Expr | None, Cell]:
        """The numbers that make up a settled combination, and where they come from."""
        knowledge = self.knowledge
        if knowledge.chances:
            atoms = [atom for atom in self.unknowns if atom in row]
            return combination((row[atom], product_of(knowledge.factors(atom))) for atom in atoms), None
        counts = multipliers([equation.row for equation in knowledge.equations], row)
        if counts is None:
            return None, "The equations allow no other value, since no probability is below 0."
        used = combination((count, Sym(f"({index + 1})")) for index, count in counts.items())
        numbers = combination((count, Num(knowledge.equations[index].right)) for index, count in counts.items())
        return numbers, say("From the equations, take {}.", used) if counts else None

    def _introduce(self) -> None:
        if not self._is_introduced:
            self._is_introduced = True
            self.work.show(self._atoms)
            if not self.knowledge.chances:
                self.work.show(self._equations)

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
