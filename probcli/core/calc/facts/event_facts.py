"""Questions about events that are known only through facts."""

from collections.abc import Sequence
from functools import partial

from probcli.core.calc.facts.atoms import Contradiction, Knowledge, Space, fewest
from probcli.core.calc.facts.event_rules import Deriver
from probcli.core.calc.language.trees import ALWAYS, P, all_of, parts_of, written
from probcli.core.calc.methods.observing import impossible
from probcli.core.calc.methods.scope import Scope
from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.digits import typed
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table


class EventFacts:
    def __init__(self, scope: Scope, names: Sequence[str], facts: Sequence[Call]) -> None:
        self.scope, self.space = scope, Space(names)
        know = partial(Knowledge, self.space, tick=scope.context.clock.check)
        try:
            self.knowledge = know(facts)
        except Contradiction:
            raise fewest(facts, know) from None
        if self.knowledge.unused:
            raise InputError(
                f"{written(self.knowledge.unused[0])} cannot be used: the facts must settle the probabilities of all "
                "of its events but one, or else the equations are not linear. Give one more of them."
            )
        self.deriver = Deriver(self.knowledge, facts)

    def answer(self, question: Call) -> Sym:
        name, ((event,), conditions) = written(question), parts_of(question)
        top, bottom = self.space.key(question)
        found = self.knowledge.range(top, bottom)
        if found is None:
            raise impossible(all_of(conditions))
        low, high = found
        if low != high:
            raise InputError(
                f"The facts leave {name} open: it can be anything from {typed(low)} to {typed(high)}. "
                "Give another fact, such as independent(A, B) if that holds."
            )
        derived = self.deriver.derive(self.scope.work, question)
        if derived is not None:
            assert derived.value == low
            self.scope.use("the rules of probability")
            return Sym(name, low)
        self.scope.use("solving the facts as equations")
        self.scope.work.show(lambda: self._atoms(event, all_of(conditions)))
        least, most = self.knowledge.range(bottom, self.space.everything) or (0, 1)
        if conditions and least == most:
            formula = Sym(written(P(all_of([event, *conditions]))), low * least) / Sym(
                written(P(all_of(conditions))), least
            )
            return self.scope.work.let(name, formula, "Conditional probability, from the marked rows")
        remark = "Each fact is a linear equation in the rows' probabilities, and every solution gives this value."
        return self.scope.record(name, "Solve the facts together", low, remark=remark)

    def _atoms(self, event: Expr, condition: Expr) -> Table:
        marked = [event] + [condition] * (condition != ALWAYS)

        def row(atom: int) -> list[Cell]:
            low, high = self.knowledge.range(1 << atom, self.space.everything) or (0, 0)
            holds = [bool(atom >> index & 1) for index in range(len(self.space.names))]
            marks = ["*" * (self.space.mask(each) >> atom & 1) for each in marked]
            return [*holds, Num(low) if low == high else say("{} to {}", Num(low), Num(high)), *marks]

        header: list[Cell] = [*self.space.names, "Probability", *["In the event", "In the condition"][: len(marked)]]
        return table("The ways things can turn out", header, list(self.space.atoms(self.knowledge.possible))[::-1], row)
