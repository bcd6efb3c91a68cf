"""The shortest chain of textbook rules from the facts about events to a question."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from probcli.core.calc.facts.atoms import Knowledge, stated
from probcli.core.calc.facts.event_rules import Rule, Rules
from probcli.core.calc.language.trees import questions_in, written
from probcli.core.errors import Undefined
from probcli.core.formula.expr import Call, Expr, Sym, rewrite
from probcli.core.solution.work import Work

# A probability, as the atoms above and below its bar. Two ways to write one question have the same key.
Key: TypeAlias = tuple[int, int]

_MOST_LEVELS, _MOST_QUESTIONS = 5, 250


class Derived(NamedTuple):
    """A probability, the rule that gives it (None for a fact), and all the steps that it takes, in order."""

    symbol: Sym
    rule: Rule | None = None
    steps: tuple[Key, ...] = ()


class Options(NamedTuple):
    """A question, and each of its rules with the probabilities that the rule needs."""

    question: Call
    rules: list[tuple[Rule, list[Key]]]


class Deriver:
    """`known` holds the facts, and what earlier steps have shown."""

    def __init__(self, knowledge: Knowledge, facts: Sequence[Call]) -> None:
        self.knowledge, self.key, self.facts = knowledge, knowledge.space.key, facts
        self.known = {self.key(q): Derived(Sym(written(q), value)) for q, value in stated(facts).items()}

    def derive(self, work: Work, question: Call) -> Sym | None:
        """Search outwards from the question, a level of rules at a time, and show the steps if they reach the facts."""
        goal, found = self.key(question), dict(self.known)
        explored: dict[Key, Options] = {}
        level = [question]
        for _ in range(_MOST_LEVELS):
            level = self._explore(level, explored)
            improved = True
            while improved:
                improved = False
                for key, options in explored.items():
                    improved |= self._improve(found, key, options)
            if goal in found:
                return self._show(work, found, goal)
        return None

    def remember(self, question: Call, symbol: Sym) -> Sym:
        """Let later steps use a probability that was found in another way."""
        self.known[self.key(question)] = Derived(symbol)
        return symbol

    def _explore(self, questions: Sequence[Call], explored: dict[Key, Options]) -> list[Call]:
        """List the rules for the questions that are new, and return the questions that those rules ask in turn."""
        further = []
        for question in questions:
            key = self.key(question)
            if key in explored or key in self.known or len(explored) >= _MOST_QUESTIONS:
                continue
            explored[key] = Options(question, [])
            for rule in Rules(self.knowledge, self.facts, question):
                needs = questions_in(rule.formula)
                explored[key].rules.append((rule, [*map(self.key, needs)]))
                further += needs
        return further

    def _improve(self, found: dict[Key, Derived], key: Key, options: Options) -> bool:
        """Take any rule that gives the question in fewer steps than before, without resting on the question itself."""
        before = found.get(key)
        for rule, needs in options.rules:
            if not all(need in found for need in needs):
                continue
            earlier = dict.fromkeys(step for need in needs for step in found[need].steps)
            if key in earlier or (key in found and len(earlier) + 1 >= len(found[key].steps)):
                continue
            try:
                value = self._with_values(found, rule).value
            except Undefined:  # The rule divides by a probability of 0.
                continue
            found[key] = Derived(Sym(written(options.question), value), rule, (*earlier, key))
        return found.get(key) is not before

    def _with_values(self, found: dict[Key, Derived], rule: Rule) -> Expr:
        def symbol(node: Expr) -> Expr | None:
            return found[self.key(node)].symbol if isinstance(node, Call) and node.name == "P" else None

        return rewrite(rule.formula, symbol)

    def _show(self, work: Work, found: dict[Key, Derived], key: Key) -> Sym:
        symbol, rule, _ = found[key]
        if key not in self.known and rule:
            for question in questions_in(rule.formula):
                self._show(work, found, self.key(question))
            self.known[key] = Derived(work.let(symbol.name, self._with_values(found, rule), rule.title))
        return symbol
