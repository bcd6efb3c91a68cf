"""Questions about events that are known only through facts."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations, filterfalse

from probcli.core.calc.facts.atom_working import AtomWorking
from probcli.core.calc.facts.atoms import AtomSpace, Knowledge, NotLinear
from probcli.core.calc.facts.derivation import Deriver
from probcli.core.calc.facts.event_rules import opposite
from probcli.core.calc.facts.refusals import LeftOpen, as_text, consistent
from probcli.core.calc.language.statements import INDEPENDENT, PARTITION
from probcli.core.calc.language.trees import (
    INDICATOR,
    P,
    all_of,
    any_of,
    ask,
    equal_within_error,
    is_event,
    parts_of,
    relation,
    subgroups,
    tidy,
    written,
)
from probcli.core.calc.methods.observing import impossible
from probcli.core.calc.methods.scope import Scope
from probcli.core.errors import InputError
from probcli.core.formula.algebra import combination
from probcli.core.formula.expr import Call, Expr, Num, Sym, product_of, rewrite, substituted
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, say


class EventFacts:
    """The value of a question comes from the linear equations. Its working is by the rules, where they reach it."""

    def __init__(self, scope: Scope, names: Sequence[str], facts: Sequence[Call]) -> None:
        self.scope, self.space, self.facts = scope, AtomSpace(names), facts
        self.knowledge = consistent(facts, partial(Knowledge, self.space))
        self.deriver = Deriver(self.knowledge, facts)
        self.working = AtomWorking(self.knowledge, scope.work)

    def needed_for_independence(self) -> list[list[Call]]:
        """The open probabilities in a fact of independence that could not be used, with equal ones together."""
        members, conditions = parts_of(self.knowledge.unused[0])
        chances = [ask(P, member, given=all_of(conditions)) for member in members]
        groups: dict[Call, list[Call]] = {}
        for chance in filterfalse(self._are_settled, chances):
            equal = next((first for first in groups if self.knowledge.are_equal(first, chance)), chance)
            groups.setdefault(equal, []).append(chance)
        return list(groups.values())

    def answer(self, question: Call) -> Sym:
        """A probability, with its working."""
        name = written(question)
        if question.name != "P":
            return self._by_indicators(question)
        found = self.knowledge.range(*self.space.key(question))
        if found is None:
            raise impossible(all_of(parts_of(question)[1]))
        value = _settled(name, *found)
        if (derived := self.deriver.derive(self.scope.work, question)) is not None:
            assert equal_within_error(derived.value, value)
            self.scope.use("the rules of probability")
            return Sym(name, value)
        self.scope.use("solving the facts as equations")
        return self.deriver.remember(question, self._from_equations(question, value))

    def _by_indicators(self, question: Call) -> Sym:
        """The mean of a sum of events, such as the number that happen."""
        (subject, *_), conditions = parts_of(question)
        terms = Polynomial.of(rewrite(subject, _without_indicator))
        if question.name != "E" or not terms.is_linear or not all(map(is_event, terms.atoms)):
            raise InputError("Of events that are known through facts, ask P(…), or the mean of a sum: E[A + B].")
        chances = [(slope, self.answer(ask(P, e, given=all_of(conditions)))) for e, slope in terms.slopes.items()]
        formula = combination([*chances, (terms.constant,)] if terms.constant else chances)
        return self.scope.work.let(written(question), formula, "Linearity of expectation")

    def _from_equations(self, question: Call, value: Number) -> Sym:
        name, ((event,), conditions) = written(question), parts_of(question)
        top, bottom = map(self.knowledge.form, self.space.key(question))
        if not conditions:
            return self.working.show_sum(name, top, Fraction(0), value)
        condition = all_of(conditions)
        if self._value(P(condition)) is None:
            return self.working.show_ratio(name, top, bottom, value)
        formula = self.answer(P(all_of([event, condition]))) / self.answer(P(condition))
        return self.scope.work.let(name, formula, "Conditional probability")

    def as_a_whole(self, name: str, tree: Expr) -> Sym | None:
        """A sum of probabilities, which the facts may settle though not its terms. None if it is no such sum."""
        try:
            row, constant, condition = self.knowledge.linear_form(tree)
        except NotLinear:
            return None
        if condition != self.space.everything:
            return None
        polytope = self.knowledge.polytope
        value = _settled(name, constant + polytope.least(row), constant + polytope.greatest(row))
        self.scope.use("solving the facts as equations")
        return self.working.show_sum(name, row, constant, value)

    def whether(self, claim: Call) -> tuple[bool, Cell]:
        """Whether events are independent, exclusive or a partition, and why."""
        if any(_implies(fact, claim) for fact in self.facts):
            return True, "This is given."
        tests = self._tests(claim)
        for left, right in tests:
            if (reason := self._refutation(left, right)) is not None:
                return False, reason
        for left, right in tests:
            if not self._are_settled(left, right):
                equation = written(relation(left, "=", right))
                raise LeftOpen(f"The facts leave it open whether {equation}. Give another fact.")
        equations = [self._compare(left, right) for left, right in tests]
        return True, say("{}.", all_of(equations)) if len(equations) < 3 else "Every equation above holds."

    def _are_settled(self, *sides: Expr) -> bool:
        return None not in map(self._value, sides)

    def _refutation(self, question: Expr, other: Expr) -> Cell:
        """Why a probability cannot equal the other side, even if it is left open; None if it can."""
        found, value = self.knowledge.range(*self.space.key(question)), self._value(other)
        if found is None or value is None or found[0] <= value <= found[1]:
            return None
        if self._are_settled(question):
            return say("{}.", self._compare(question, other))
        self.working.show_range(written(question), *found)
        return say("{} cannot be {}.", tidy(question), Num(value))

    def _tests(self, claim: Call) -> list[tuple[Expr, Expr]]:
        """The equations that all hold just if the claim does."""
        members, conditions = parts_of(claim)
        if claim.name == INDEPENDENT:
            return [self._product_rule(group, all_of(conditions)) for group in subgroups(members)]
        tests: list[tuple[Expr, Expr]] = [(P(all_of(pair)), Num(0)) for pair in combinations(members, 2)]
        return [*tests, (P(any_of(members)), Num(1))] if claim.name == PARTITION else tests

    def _product_rule(self, group: Sequence[Expr], condition: Expr) -> tuple[Expr, Expr]:
        """P(A and B) and P(A)·P(B); or two sides that say the same, if the facts settle only those."""

        def p(event: Expr, *also_given: Expr) -> Expr:
            return ask(P, event, given=all_of([*also_given, condition]))

        forms = [(p(all_of(group)), product_of(map(p, group)))]
        for one, other in (group, group[::-1]) if len(group) == 2 else ():
            if self.knowledge.is_positive(self.space.mask(all_of([other, condition]))):
                forms.append((p(one, other), p(one)))
                if self.knowledge.is_positive(self.space.mask(all_of([opposite(other), condition]))):
                    forms.append((p(one, other), p(one, opposite(other))))
        return next((form for form in forms if self._are_settled(*form)), forms[0])

    def _value(self, tree: Expr) -> Number | None:
        """0, 1, a probability or a product of those, if the facts settle it."""
        if isinstance(tree, Num):
            return tree.number
        assert isinstance(tree, Call)
        if tree.name == "P":
            return self.knowledge.value(*self.space.key(tree))
        factors = [value for value in map(self._value, tree.args) if value is not None]
        return math.prod(factors, start=Fraction(1)) if len(factors) == len(tree.args) else None

    def _compare(self, left: Expr, right: Expr) -> Expr:
        """Work out both sides of a test, and return the equation or inequality that holds."""

        def answered(node: Expr) -> Expr | None:
            return self.answer(node) if isinstance(node, Call) and node.name == "P" else None

        sides = [rewrite(left, answered), rewrite(right, answered)]
        sign = "=" if equal_within_error(sides[0].value, sides[1].value) else "!="
        if isinstance(sides[1], Call):
            sides[1] = self.scope.work.let(written(right), sides[1], "The product of the probabilities")
        found = relation(sides[0], sign, sides[1])
        self.scope.work.state("Compare", found, remark=say("{}.", substituted(found)))
        return found


def _without_indicator(node: Expr) -> Expr | None:
    return node.args[0] if isinstance(node, Call) and node.operator == INDICATOR else None


def _implies(fact: Call, claim: Call) -> bool:
    """Whether the claim repeats a declaration, for all of its events or for some."""
    if fact.name != claim.name:
        return False
    (members, conditions), (claimed, after) = parts_of(fact), parts_of(claim)
    if claim.name == PARTITION:
        return Counter(claimed) == Counter(members)
    return Counter(claimed) <= Counter(members) and conditions == after


def _settled(name: str, low: Number, high: Number) -> Number:
    if not equal_within_error(low, high):
        raise LeftOpen(
            f"The facts leave {name} open: it can be anything from {as_text(low)} to {as_text(high)}. "
            "Give another fact, such as independent(A, B) if that holds."
        )
    return low
