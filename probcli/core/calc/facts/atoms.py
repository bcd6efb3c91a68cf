"""Facts about events as linear equations in the probabilities of the atoms: the ways each event can hold or fail."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations, product
from operator import and_, or_
from typing import NamedTuple

from probcli.core.calc.facts.equations import fixes_letters, is_gathering
from probcli.core.calc.facts.refusals import Contradiction
from probcli.core.calc.facts.simplex import Polytope, Row, combined
from probcli.core.calc.language.statements import EXCLUSIVE, INDEPENDENT, PARTITION, of_kind
from probcli.core.calc.language.trees import (
    EVENT,
    QUESTIONS,
    all_of,
    compiled,
    equal_within_error,
    parts_of,
    require_value,
    subgroups,
    variables,
    written,
)
from probcli.core.errors import InputError, Limit
from probcli.core.formula.closed import is_zero
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.real import Number

EVENTS = Limit(12, "events in the facts of a calc problem")
ATOMS = Limit(256, "possible combinations of events, unless all are independent with known probabilities")


class NotLinear(InputError):
    """A formula in probabilities that is not linear in those of the atoms. The message goes on from the formula."""


class Equation(NamedTuple):
    """What a fact says of the atoms: the row's combination of their probabilities is `right`."""

    source: str
    row: Row
    right: Number


def _exact(value: Number) -> Number:
    """An int as a fraction, so that a quotient of two is exact."""
    return Fraction(value) if isinstance(value, int) else value


class AtomSpace:
    """A set of atoms is the bits of an int. In atom number k, event number i holds if bit i of k is set."""

    def __init__(self, names: Sequence[str]) -> None:
        EVENTS.check(len(names))
        self.names, self.size = names, 1 << len(names)
        self.everything = (1 << self.size) - 1
        self.mask = cache(self._mask)

    def _mask(self, event: Expr) -> int:
        """The atoms in which the event holds."""
        match event:
            case Call("not", (inner,)):
                return self.everything ^ self.mask(inner)
            case Call("and" | "or" as name, parts):
                return reduce(and_ if name == "and" else or_, map(self.mask, parts))
        if not set(variables(event)) <= set(self.names):
            raise InputError(f"{written(event)} is about a variable with no distribution. Define that with ~.")
        holds, truths = compiled(event, self.names[::-1]), product((0, 1), repeat=len(self.names))
        return sum(1 << atom for atom, row in enumerate(truths) if require_value(holds(row)))

    def key(self, question: Expr) -> tuple[int, int]:
        """The atoms above and below the bar of P(event and condition) / P(condition)."""
        assert isinstance(question, Call)
        (event,), conditions = parts_of(question)
        condition = self.mask(all_of(conditions))
        return self.mask(event) & condition, condition

    def atoms(self, mask: int) -> Iterator[int]:
        """The numbers of the atoms in a set."""
        return (atom for atom, bit in enumerate(reversed(f"{mask:b}")) if bit == "1")


class Knowledge:
    """What the facts say. A fact is `question = number`, any linear equation of P's, or a declaration."""

    def __init__(self, space: AtomSpace, facts: Sequence[Call]) -> None:
        self.space = space
        self.possible = _possible_atoms(space, facts)
        self.polytope = Polytope()
        self.equations: list[Equation] = []
        # The events that a fact is conditioned on, which therefore have a probability above 0.
        self.conditions: list[int] = []
        self._settled: dict[tuple[int, int], tuple[Number, Number]] = {}

        independent = of_kind(INDEPENDENT, facts)
        # The probability of each event, if all are independent and so every atom is known at once.
        self.chances = _independent_chances(space, independent, facts) if self.possible == space.everything else []
        self._start()
        for fact in of_kind("=", facts):
            self._add_equation(fact)
        self.unused = [] if self.chances and len(independent) == 1 else self._use_independence(independent)
        if not is_gathering():
            self._check()

    def _start(self) -> None:
        if self.chances:
            atoms = range(self.space.size)
            self.polytope.fix({atom: math.prod(self.factors(atom), start=Fraction(1)) for atom in atoms})
        else:
            ATOMS.check(self.possible.bit_count())
            self._add("The total is 1", self.form(self.space.everything), Fraction(1))

    def _check(self) -> None:
        self.polytope.find_corner()
        if not all(self.polytope.greatest(self.form(condition)) for condition in self.conditions):
            raise Contradiction

    def factors(self, atom: int) -> list[Number]:
        """The probability of each independent event's part in an atom."""
        return [p if atom >> index & 1 else 1 - p for index, p in enumerate(self.chances)]

    def form(self, mask: int) -> Row:
        """The probability of a set of atoms, as a sum of theirs."""
        return dict.fromkeys(self.space.atoms(mask & self.possible), Fraction(1))

    def range(self, top: int, bottom: int) -> tuple[Number, Number] | None:
        """The least and greatest P(top | bottom) that the facts allow; None if they make P(bottom) 0."""
        return self.polytope.ratio_range(self.form(top & bottom), self.form(bottom))

    def value(self, top: int, bottom: int) -> Number | None:
        """P(top | bottom), if the facts settle it."""
        found = self.range(top, bottom)
        return found[0] if found and equal_within_error(*found) else None

    def are_equal(self, first: Call, second: Call) -> bool:
        """Whether the equations make two probabilities with one condition equal."""
        gap = self.linear_form(first - second)[0]
        return self.polytope.is_constant(gap) and is_zero(self.polytope.value(gap))

    def linear_form(self, tree: Expr) -> tuple[Row, Number, int]:
        """The row, constant and condition with which a linear formula in P's is constant + row / P(condition)."""
        formula = Polynomial.of(tree)
        if not formula.is_linear or not all(isinstance(atom, Call) and atom.name == "P" for atom in formula.atoms):
            raise NotLinear("is not linear in the probabilities. For a product, say independent(A, B).")
        row: Row = {}
        conditions = set()
        for question, slope in formula.slopes.items():
            top, condition = self.space.key(question)
            row = combined(row, _exact(slope), self.form(top))
            conditions.add(condition)
        if len(conditions) > 1:
            raise NotLinear("is not linear: its probabilities must all have the same condition.")
        return row, _exact(formula.constant), conditions.pop() if conditions else self.space.everything

    def _add(self, source: str, row: Row, right: Number = Fraction(0)) -> None:
        self.equations.append(Equation(source, row, right))
        if self.polytope.is_constant(row) and fixes_letters(f"From {source}", self.polytope.value(row), right):
            return
        self.polytope.add(row, right)

    def _add_equation(self, fact: Call) -> None:
        try:
            row, constant, condition = self.linear_form(fact.args[0] - fact.args[1])
        except NotLinear as reason:
            raise InputError(f"{written(fact)} {reason}") from None
        if condition == self.space.everything:
            self._add(written(fact), row, -constant)
        else:
            self._add(written(fact), combined(row, constant, self.form(condition)))
        self.conditions.append(condition)

    def _use_independence(self, facts: Sequence[Call]) -> list[Call]:
        """P(A and B) = P(A)·P(B) is linear once P(A), or P(A | B), is known. Returns the facts that never became so."""
        waiting = []
        for fact in facts:
            members, conditions = parts_of(fact)
            condition = self.space.mask(all_of(conditions))
            waiting += [(fact, [*map(self.space.mask, group)], condition) for group in subgroups(members)]
        while True:
            left = [entry for entry in waiting if not self._factorise(*entry)]
            if len(left) == len(waiting):
                return list(dict.fromkeys(fact for fact, _, _ in left))
            waiting = left

    def _factorise(self, fact: Call, group: Sequence[int], condition: int) -> bool:
        """Add that one event is as likely given the rest as without them, if either probability is settled."""
        splits = [(event, reduce(and_, [*group[:i], *group[i + 1 :]], condition)) for i, event in enumerate(group)]
        attempts = [(event, condition, rest) for event, rest in splits]
        attempts += [(event, rest, condition) for event, rest in splits]
        for event, known_within, also_within in attempts:
            found = self._settled.get((event, known_within)) or self.range(event, known_within)
            if found is None:
                return True  # Both sides are 0.
            if equal_within_error(*found) and (known_within == condition or self.is_positive(known_within)):
                self._settled[event, known_within] = found
                self._add(written(fact), combined(self.form(event & also_within), -found[0], self.form(also_within)))
                return True
        return False

    def is_positive(self, event: int) -> bool:
        """Whether the facts rule out a probability of 0, as one that is conditioned on the event does."""
        if any(condition & self.possible & ~event == 0 for condition in self.conditions):
            return True
        return self.polytope.least(self.form(event)) > 0


def _possible_atoms(space: AtomSpace, facts: Sequence[Call]) -> int:
    possible = space.everything
    for fact in facts:
        if fact.name in (EXCLUSIVE, PARTITION):
            events = [space.mask(event) for event in fact.args]
            for first, second in combinations(events, 2):
                possible &= ~(first & second)
            if fact.name == PARTITION:
                possible &= reduce(or_, events)
    return possible


def _independent_chances(space: AtomSpace, independent: Sequence[Call], facts: Sequence[Call]) -> list[Number]:
    """The probability of each event, if all are given and one fact makes all independent."""
    singles = [space.mask(EVENT(Sym(name))) for name in space.names]
    groups = map(parts_of, independent)
    if not any(not after and sorted(map(space.mask, events)) == sorted(singles) for events, after in groups):
        return []
    given = {space.key(question): value for question, value in stated(facts).items()}
    keys = [(single, space.everything) for single in singles]
    return [_exact(given[key]) for key in keys] if given.keys() >= set(keys) else []


def stated(facts: Sequence[Call]) -> dict[Call, Number]:
    """The facts that give one question its value."""
    sides = [fact.args for fact in of_kind("=", facts)]
    return {q: v.number for q, v in sides if isinstance(q, Call) and q.name in QUESTIONS and isinstance(v, Num)}
