"""The textbook rules that give one probability in terms of others, each under its condition."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from probcli.core.calc.facts.atoms import Knowledge, stated
from probcli.core.calc.language.statements import INDEPENDENT, PARTITION, of_kind
from probcli.core.calc.language.trees import ALWAYS, EVENT, ZERO, P, all_of, any_of, ask, parts_of, variables
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import combination
from probcli.core.formula.expr import Call, Expr, Sym, operands, product_of, sum_of

_MOST_INCLUDED = 4


class Rule(NamedTuple):
    title: str
    formula: Expr


def opposite(event: Expr) -> Expr:
    """The complement, by De Morgan's laws where they make it simpler."""
    match event:
        case Call("not", (inner,)):
            return inner
        case Call("and" | "or" as name, parts) if all(isinstance(p, Call) and p.name == "not" for p in parts):
            return (any_of if name == "and" else all_of)(map(opposite, parts))
    return ops.negation(event)


class Rules:
    """The rules for one question, P(event | condition). Of two that take as many steps, the earlier is shown."""

    def __init__(self, knowledge: Knowledge, facts: Sequence[Call], question: Call) -> None:
        self.space, self.possible, self.facts = knowledge.space, knowledge.possible, facts
        self.null = [null.args[0] for null, value in stated(facts).items() if value == 0 and not parts_of(null)[1]]
        (self.event,), conditions = parts_of(question)
        self.condition = all_of(conditions)
        self.others = [EVENT(Sym(name)) for name in self.space.names if name not in variables(question)]

    def __iter__(self) -> Iterator[Rule]:
        if self._are_exclusive([self.event, self.condition]):
            yield Rule("Events that exclude each other", ZERO)
            return
        yield from self._within_null_event()
        if len(parts := operands(self.event, "or")) > 1:
            yield from self._for_union(parts)
        if len(parts := operands(self.event, "and")) > 1:
            yield from self._for_intersection(parts)
        yield Rule("Complement", 1 - self.p(opposite(self.event)))
        if self.condition != ALWAYS:
            yield from self._for_condition()
        yield from self._by_cases()
        if self.condition == ALWAYS and isinstance(self.event, Call) and self.event.name == "event":
            for other in self.others:
                yield from self._rearranged(other)

    def p(self, event: Expr, *also_given: Expr) -> Expr:
        """A probability under the question's condition."""
        return ask(P, event, given=all_of([*also_given, self.condition]))

    def _are_independent(self, events: Sequence[Expr], condition: Expr) -> bool:
        """Whether they are made of different members of one group that is declared independent, given the condition."""
        names = [name for event in events for name in variables(event)]
        if len(set(names)) < len(names):
            return False
        for members, after in map(parts_of, of_kind(INDEPENDENT, self.facts)):
            singles = variables(*(member for member in members if len(variables(member)) == 1))
            if set(names) <= set(singles) and self.space.mask(all_of(after)) == self.space.mask(condition):
                return True
        return False

    def _are_exclusive(self, events: Sequence[Expr]) -> bool:
        return not any(a & b & self.possible for a, b in combinations(map(self.space.mask, events), 2))

    def _within_null_event(self) -> Iterator[Rule]:
        for null in self.null:
            if self.condition == ALWAYS and self._are_exclusive([self.event, opposite(null)]):
                yield Rule("Part of an event of probability 0", P(null))

    def _for_union(self, parts: Sequence[Expr]) -> Iterator[Rule]:
        p = self.p
        if self._are_exclusive(parts):
            yield Rule("Addition rule for exclusive events", sum_of(map(p, parts)))
        if len(parts) > 2 and self._are_independent(parts, self.condition):
            yield Rule("At least one of independent events", 1 - product_of(1 - p(part) for part in parts))
        if len(parts) <= _MOST_INCLUDED:
            groups = [group for size in range(len(parts)) for group in combinations(parts, size + 1)]
            title = "Addition rule" if len(parts) == 2 else "Inclusion and exclusion"
            yield Rule(title, combination(((-1) ** (len(group) + 1), p(all_of(group))) for group in groups))

    def _for_intersection(self, parts: Sequence[Expr]) -> Iterator[Rule]:
        p = self.p
        if self._are_independent(parts, self.condition):
            yield Rule("Multiplication rule for independent events", product_of(map(p, parts)))
        splits = [(part, all_of(other for other in parts if other is not part)) for part in reversed(parts)]
        for one, rest in splits:
            yield Rule("Multiplication rule", p(rest) * p(one, rest))
        for one, rest in splits:
            yield Rule("Subtract the other part", p(rest) - p(all_of([rest, opposite(one)])))
            if isinstance(one, Call) and one.name == "not":
                yield Rule("Subtract from the union", p(any_of([rest, opposite(one)])) - p(opposite(one)))
        first, rest = splits[-1]
        yield Rule("Addition rule, rearranged", p(first) + p(rest) - p(any_of([first, rest])))

    def _for_condition(self) -> Iterator[Rule]:
        event, condition = self.event, self.condition
        if self._are_independent([event, condition], ALWAYS):
            yield Rule("Independence", P(event))
        yield Rule("Bayes' theorem", ask(P, condition, given=event) * P(event) / P(condition))
        both = all_of([event, condition])
        # Where one of the two implies the other, it is their intersection.
        joint = next(each for each in (event, condition, both) if self.space.mask(each) == self.space.mask(both))
        yield Rule("Conditional probability", P(joint) / P(condition))

    def _by_cases(self) -> Iterator[Rule]:
        p, event = self.p, self.event
        partitions = [fact.args for fact in of_kind(PARTITION, self.facts)]
        for cases in [*partitions, *((other, opposite(other)) for other in self.others)]:
            if event in cases:
                yield Rule("The rest of the partition", 1 - sum_of(p(case) for case in cases if case != event))
            elif set(variables(*cases)).isdisjoint(variables(self.condition)):
                yield Rule("Total probability", sum_of(p(event, case) * p(case) for case in cases))
                yield Rule("Total probability", sum_of(p(all_of([event, case])) for case in cases))

    def _rearranged(self, other: Expr) -> Iterator[Rule]:
        """The rules for two events, solved for the first."""
        p, pair = self.p, [self.event, other]
        both, outside_other = p(all_of(pair)), p(any_of(pair)) - p(other)
        if self._are_exclusive(pair):
            yield Rule("Addition rule for exclusive events, rearranged", outside_other)
        if self._are_independent(pair, ALWAYS):
            yield Rule("Multiplication rule for independent events, rearranged", both / p(other))
            yield Rule("Addition rule for independent events, rearranged", outside_other / (1 - p(other)))
        yield Rule("Addition rule, rearranged", outside_other + both)
        yield Rule("Multiplication rule, rearranged", both / p(other, self.event))
