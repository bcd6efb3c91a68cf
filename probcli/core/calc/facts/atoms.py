"""Facts about events as linear equations in the probabilities of the atoms: the ways each event can hold or fail."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations
from operator import and_, or_

from probcli.core.calc.facts.simplex import Polytope, Row, combined
from probcli.core.calc.language.trees import ALWAYS, EVENT, QUESTIONS, all_of, parts_of, written
from probcli.core.calc.regions.polynomials import Polynomial
from probcli.core.errors import InputError, Limit
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.real import Number, Real

EVENTS = Limit(12, "events in the facts of a calc problem")
ATOMS = Limit(256, "possible combinations of events, unless all are independent with known probabilities")

EXCLUSIVE, PARTITION, INDEPENDENT = "exclusive", "partition", "independent"


class Contradiction(InputError):
    """No probabilities fit all the facts."""


def _fraction(value: Number) -> Fraction:
    if isinstance(value, Real):
        raise InputError("Facts about events are solved exactly, so their numbers must be fractions or decimals.")
    return Fraction(value)


class Space:
    """A set of atoms is the bits of an int. In atom number k, event number i holds if bit i of k is set."""

    def __init__(self, names: Sequence[str]) -> None:
        EVENTS.check(len(names))
        self.names, self.size = names, 1 << len(names)
        self.everything = (1 << self.size) - 1
        self.mask = cache(self._mask)

    def _mask(self, event: Expr) -> int:
        match event:
            case Call("event", (Sym(name),)):
                index = self.names.index(name)
                return sum(1 << atom for atom in range(self.size) if atom >> index & 1)
            case Call("not", (inner,)):
                return self.everything ^ self.mask(inner)
            case Call("and" | "or" as name, parts):
                return reduce(and_ if name == "and" else or_, map(self.mask, parts))
        if event != ALWAYS:
            raise InputError(f"{written(event)} is about a variable with no distribution. Define that with ~.")
        return self.everything

    def key(self, question: Expr) -> tuple[int, int]:
        """The atoms above and below the bar of P(event and condition) / P(condition)."""
        assert isinstance(question, Call)
        (event,), conditions = parts_of(question)
        condition = self.mask(all_of(conditions))
        return self.mask(event) & condition, condition

    def atoms(self, mask: int) -> Iterator[int]:
        return (atom for atom, bit in enumerate(reversed(f"{mask:b}")) if bit == "1")


class Knowledge:
    """What the facts say. A fact is `question = number`, any linear equation of P's, or a declaration."""

    def __init__(self, space: Space, facts: Sequence[Call], tick: Callable[[], None]) -> None:
        self.space, self.possible = space, space.everything
        for fact in facts:
            if fact.name in (EXCLUSIVE, PARTITION):
                events = [space.mask(event) for event in fact.args]
                self.possible &= ~reduce(or_, (a & b for a, b in combinations(events, 2)))
                self.possible &= reduce(or_, events) if fact.name == PARTITION else self.possible
        self.polytope = Polytope(tick)
        self._settled: dict[tuple[int, int], tuple[Fraction, Fraction]] = {}
        independent = [fact for fact in facts if fact.name == INDEPENDENT]
        if not self._multiply_out(facts):
            ATOMS.check(self.possible.bit_count())
            self._add(self.form(space.everything), Fraction(1))
        elif len(independent) == 1:
            independent = []
        self.conditions = [condition for fact in facts if fact.name == "=" for condition in self._equation(fact)]
        self.unused = self._use_independence(independent)
        if not all(self.polytope.greatest(self.form(condition)) for condition in self.conditions):
            raise Contradiction

    def form(self, mask: int) -> Row:
        return dict.fromkeys(self.space.atoms(mask & self.possible), Fraction(1))

    def range(self, top: int, bottom: int) -> tuple[Fraction, Fraction] | None:
        return self.polytope.ratio_range(self.form(top & bottom), self.form(bottom))

    def _add(self, row: Row, right: Fraction = Fraction(0)) -> None:
        if not self.polytope.add(row, right):
            raise Contradiction

    def _add_ratio(self, top: int, bottom: int, ratio: Fraction) -> None:
        self._add(combined(self.form(top & bottom), -ratio, self.form(bottom)))

    def _multiply_out(self, facts: Sequence[Call]) -> bool:
        """If all the events are independent and have their probabilities given, every atom is known at once."""
        space = self.space
        singles = [space.mask(EVENT(Sym(name))) for name in space.names]
        given = {space.key(question): value for question, value in stated(facts).items()}
        groups = [parts_of(fact) for fact in facts if fact.name == INDEPENDENT]
        if not any(not after and sorted(map(space.mask, events)) == sorted(singles) for events, after in groups):
            return False
        chances = [given.get((single, space.everything)) for single in singles]
        if self.possible != space.everything or not all(p is not None and 0 <= p <= 1 for p in chances):
            return False
        shares = [(1 - _fraction(p), _fraction(p)) for p in chances if p is not None]
        self.polytope.fix(
            {
                k: math.prod((pair[k >> i & 1] for i, pair in enumerate(shares)), start=Fraction(1))
                for k in range(space.size)
            }
        )
        return True

    def _equation(self, fact: Call) -> list[int]:
        """Add it, and return the conditions that it needs to be possible."""
        gap = Polynomial.of(fact.args[0] - fact.args[1])
        if not gap.is_linear or not all(isinstance(atom, Call) and atom.name == "P" for atom in gap.atoms):
            raise InputError(
                f"{written(fact)} is not linear in the probabilities. For a product, say independent(A, B)."
            )
        keys = {atom: self.space.key(atom) for atom in gap.atoms}
        conditions = {condition for _, condition in keys.values()} or {self.space.everything}
        if len(conditions) > 1:
            raise InputError(f"{written(fact)} is not linear: its probabilities must all have the same condition.")
        row = combined({}, _fraction(gap.constant), self.form(*conditions))
        for atom, slope in gap.slopes.items():
            row = combined(row, _fraction(slope), self.form(keys[atom][0]))
        self._add(row)
        return list(conditions)

    def _use_independence(self, facts: Sequence[Call]) -> list[Call]:
        """P(A and B) = P(A)·P(B) is linear once P(A), or P(A | B), is known. Returns the facts that never became so."""
        waiting = [
            (fact, group, self.space.mask(all_of(parts_of(fact)[1])))
            for fact in facts
            for size in range(2, len(parts_of(fact)[0]) + 1)
            for group in combinations(map(self.space.mask, parts_of(fact)[0]), size)
        ]
        while len(left := [entry for entry in waiting if not self._factorise(*entry[1:])]) < len(waiting):
            waiting = left
        return list(dict.fromkeys(fact for fact, _, _ in waiting))

    def _factorise(self, group: Sequence[int], condition: int) -> bool:
        for within_rest in (False, True):
            for index, event in enumerate(group):
                rest = reduce(and_, (*group[:index], *group[index + 1 :]), condition)
                key = event, rest if within_rest else condition
                found = self._settled.get(key) or self.range(*key)
                if found is None:
                    return True  # Both sides are 0.
                if found[0] == found[1] and not (within_rest and not self._is_positive(rest)):
                    self._settled[key] = found
                    self._add_ratio(event, condition if within_rest else rest, found[0])
                    return True
        return False

    def _is_positive(self, event: int) -> bool:
        """Whether the facts rule out a probability of 0, as one that is conditioned on the event does."""
        return event in self.conditions or self.polytope.greatest(combined({}, Fraction(-1), self.form(event))) < 0


def stated(facts: Sequence[Call]) -> dict[Call, Number]:
    """The facts that give one question its value."""
    sides = [fact.args for fact in facts if fact.name == "="]
    return {q: v.number for q, v in sides if isinstance(q, Call) and q.name in QUESTIONS and isinstance(v, Num)}


def fewest(facts: Sequence[Call], hold: Callable[[Sequence[Call]], object]) -> Contradiction:
    """The error that names facts which contradict each other, none of which can be spared."""
    needed = list(facts)
    for fact in facts:
        try:
            hold([other for other in needed if other is not fact])
        except Contradiction:
            needed = [other for other in needed if other is not fact]
        except InputError:
            continue
    if len(needed) == 1:
        return Contradiction(f"The fact {written(needed[0])} is impossible.")
    return Contradiction(
        f"These facts contradict each other: {'; '.join(map(written, needed))}. Check them for a slip."
    )
