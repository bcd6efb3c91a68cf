"""The shortest chain of textbook rules from the facts about events to a question."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

from probcli.core.calc.facts.atoms import INDEPENDENT, PARTITION, Knowledge, stated
from probcli.core.calc.language.trees import (
    ALWAYS,
    EVENT,
    ZERO,
    P,
    all_of,
    any_of,
    ask,
    operands,
    parts_of,
    questions_in,
    variables,
    written,
)
from probcli.core.calc.regions.polynomials import combination
from probcli.core.errors import Undefined
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Sym, product_of, rewrite, sum_of
from probcli.core.solution.work import Work

Key: TypeAlias = tuple[int, int]

_MOST_LEVELS, _MOST_QUESTIONS = 5, 250


class Rule(NamedTuple):
    title: str
    formula: Expr


class Derived(NamedTuple):
    """A probability, the rule that gives it (None for a fact), and all the steps that it takes, in order."""

    symbol: Sym
    rule: Rule | None
    steps: tuple[Key, ...]


def opposite(event: Expr) -> Expr:
    match event:
        case Call("not", (inner,)):
            return inner
        case Call("and" | "or" as name, parts) if all(isinstance(p, Call) and p.name == "not" for p in parts):
            return (any_of if name == "and" else all_of)(map(opposite, parts))
    return ops.negation(event)


class Deriver:
    def __init__(self, knowledge: Knowledge, facts: Sequence[Call]) -> None:
        self.knowledge, self.space, self.facts = knowledge, knowledge.space, facts
        self.known = {
            self.space.key(q): Derived(Sym(written(q), value), None, ()) for q, value in stated(facts).items()
        }
        self.events = [EVENT(Sym(name)) for name in self.space.names]

    def derive(self, work: Work, question: Call) -> Sym | None:
        """Search outwards from the question, a level of rules at a time, and show the steps if they reach the facts."""
        goal, found = self.space.key(question), dict(self.known)
        rules: dict[Key, tuple[Call, list[tuple[Rule, list[Key]]]]] = {}
        level = [question]
        for _ in range(_MOST_LEVELS):
            fresh = {}
            for asked in level:
                if (
                    (key := self.space.key(asked)) not in rules
                    and key not in self.known
                    and len(rules) < _MOST_QUESTIONS
                ):
                    fresh[key] = list(self._rules(asked))
                    rules[key] = asked, [(r, [*map(self.space.key, questions_in(r.formula))]) for r in fresh[key]]
            while sum([self._improve(found, key, *entry) for key, entry in rules.items()]):
                pass
            if goal in found:
                return self._show(work, found, goal)
            level = [asked for listed in fresh.values() for rule in listed for asked in questions_in(rule.formula)]
        return None

    def _improve(
        self, found: dict[Key, Derived], key: Key, question: Call, rules: list[tuple[Rule, list[Key]]]
    ) -> bool:
        before = found.get(key)
        for rule, needs in rules:
            if all(need in found and need != key and key not in found[need].steps for need in needs):
                steps = (*dict.fromkeys(step for need in needs for step in found[need].steps), key)
                if key not in found or len(steps) < len(found[key].steps):
                    try:
                        found[key] = Derived(Sym(written(question), self._bound(found, rule).value), rule, steps)
                    except Undefined:
                        continue
        return found.get(key) is not before

    def _bound(self, found: dict[Key, Derived], rule: Rule) -> Expr:
        return rewrite(
            rule.formula, lambda n: found[self.space.key(n)].symbol if isinstance(n, Call) and n.name == "P" else None
        )

    def _show(self, work: Work, found: dict[Key, Derived], key: Key) -> Sym:
        symbol, rule, _ = found[key]
        if key not in self.known and rule:
            for question in questions_in(rule.formula):
                self._show(work, found, self.space.key(question))
            self.known[key] = Derived(work.let(symbol.name, self._bound(found, rule), rule.title), None, ())
        return symbol

    def _are_independent(self, events: Sequence[Expr], condition: Expr) -> bool:
        """Whether they are made of different members of one group that is declared independent, given the condition."""
        names = [name for event in events for name in variables(event)]
        for members, after in (parts_of(fact) for fact in self.facts if fact.name == INDEPENDENT):
            singles = {name for member in members if len(found := variables(member)) == 1 for name in found}
            same_condition = self.space.mask(all_of(after)) == self.space.mask(condition)
            if same_condition and len(set(names)) == len(names) and singles.issuperset(names):
                return True
        return False

    def _are_exclusive(self, events: Sequence[Expr]) -> bool:
        return not any(
            self.space.mask(a) & self.space.mask(b) & self.knowledge.possible for a, b in combinations(events, 2)
        )

    def _rules(self, question: Call) -> Iterator[Rule]:
        (event,), conditions = parts_of(question)
        condition = all_of(conditions)

        def p(subject: Expr, *after: Expr) -> Expr:
            return ask(P, subject, given=all_of([*after, condition]))

        if not self.space.key(question)[0] & self.knowledge.possible:
            yield Rule("Events that exclude each other", ZERO)
            return
        if len(parts := operands(event, "or")) > 1:
            if self._are_exclusive(parts):
                yield Rule("Addition rule for exclusive events", sum_of(map(p, parts)))
            if len(parts) > 2 and self._are_independent(parts, condition):
                yield Rule("At least one of independent events", 1 - product_of(1 - p(part) for part in parts))
            if len(parts) <= 4:
                groups = [group for size in range(len(parts)) for group in combinations(parts, size + 1)]
                title = "Addition rule" if len(parts) == 2 else "Inclusion and exclusion"
                yield Rule(title, combination((1 if len(group) % 2 else -1, p(all_of(group))) for group in groups))
        if len(parts := operands(event, "and")) > 1:
            if self._are_independent(parts, condition):
                yield Rule("Multiplication rule for independent events", product_of(map(p, parts)))
            splits = [(part, all_of(other for other in parts if other is not part)) for part in reversed(parts)]
            for one, rest in splits:
                yield Rule("Multiplication rule", p(rest) * p(one, rest))
            for one, rest in splits:
                yield Rule("Subtract the other part", p(rest) - p(all_of([rest, opposite(one)])))
            yield Rule("Addition rule, rearranged", p(rest) + p(one) - p(any_of([one, rest])))
        yield Rule("Complement", 1 - p(opposite(event)))
        if conditions:
            if self._are_independent([event, condition], ALWAYS):
                yield Rule("Independence", P(event))
            yield Rule("Bayes' theorem", ask(P, condition, given=event) * P(event) / P(condition))
            top = self.space.key(question)[0]
            joint = next((e for e in (event, condition) if self.space.mask(e) == top), all_of([event, condition]))
            yield Rule("Conditional probability", P(joint) / P(condition))
        others = [other for other in self.events if not set(variables(other)) & set(variables(event, condition))]
        partitions = [fact.args for fact in self.facts if fact.name == PARTITION]
        for cases in [*partitions, *((other, opposite(other)) for other in others)]:
            if event in cases:
                yield Rule("The rest of the partition", 1 - sum_of(p(case) for case in cases if case != event))
            elif not set(variables(*cases)) & set(variables(condition)):
                yield Rule("Total probability", sum_of(p(event, case) * p(case) for case in cases))
                yield Rule("Total probability", sum_of(p(all_of([event, case])) for case in cases))
        for other in others if event in self.events and not conditions else ():
            union = p(any_of([event, other])) - p(other)
            if self._are_exclusive([event, other]):
                yield Rule("Addition rule for exclusive events, rearranged", union)
            if self._are_independent([event, other], ALWAYS):
                yield Rule(
                    "Multiplication rule for independent events, rearranged", p(all_of([event, other])) / p(other)
                )
                yield Rule("Addition rule for independent events, rearranged", union / (1 - p(other)))
            yield Rule("Addition rule, rearranged", union + p(all_of([event, other])))
            yield Rule("Multiplication rule, rearranged", p(all_of([event, other])) / p(other, event))
