"""A chain, and all that follows from which moves are possible: its classes of states and their periods."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from probcli.core.formula.expr import Sym
from probcli.core.formula.notation import subscript
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number

# A number for each of some states, which go by their positions.
ByState = Mapping[int, Number]


@dataclass(frozen=True)
class Chain:
    """`rows[i][j]` is the probability of a move from state i to state j. Moves that cannot happen are left out."""

    states: Sequence[str]
    rows: Sequence[ByState]

    @property
    def positions(self) -> range:
        return range(len(self.states))

    @cached_property
    def has_letters(self) -> bool:
        return any(is_lettered(p) for row in self.rows for p in row.values())

    @cached_property
    def _reach(self) -> list[int]:
        """For each state, those that it leads to, as the bits of a number. This is Warshall's algorithm."""
        reach = [sum(1 << j for j in {i, *row}) for i, row in enumerate(self.rows)]
        for via in self.positions:
            for i in self.positions:
                if reach[i] >> via & 1:
                    reach[i] |= reach[via]
        return reach

    def leading_to(self, targets: Iterable[int]) -> set[int]:
        """The states from which the chain can get to one of the targets. These are among them."""
        wanted = sum(1 << j for j in set(targets))
        return {i for i in self.positions if self._reach[i] & wanted}

    @cached_property
    def classes(self) -> list[list[int]]:
        """The communicating classes. Two states lead to each other just when they lead to the same states."""
        found: dict[int, list[int]] = {}
        for i, reach in enumerate(self._reach):
            found.setdefault(reach, []).append(i)
        return list(found.values())

    @cached_property
    def closed(self) -> list[list[int]]:
        """The classes that cannot be left. Their states are the recurrent ones."""
        return [members for members in self.classes if self._reach[members[0]].bit_count() == len(members)]

    @cached_property
    def transient(self) -> list[int]:
        return sorted(set(self.positions).difference(*self.closed))

    @cached_property
    def absorbing(self) -> list[int]:
        return [members[0] for members in self.closed if len(members) == 1]

    def period(self, members: Sequence[int]) -> int | None:
        """The greatest common divisor of the times in which a class's states can return. None if they cannot."""
        inside, queue, distance, period = set(members), [members[0]], {members[0]: 0}, 0
        for i in queue:
            for j in inside.intersection(self.rows[i]):
                if j not in distance:
                    distance[j] = distance[i] + 1
                    queue.append(j)
                period = math.gcd(period, distance[i] + 1 - distance[j])
        return period or None

    def stopped_at(self, targets: Collection[int]) -> "Chain":
        """The same chain with these states made absorbing."""
        return Chain(self.states, [{i: 1} if i in targets else row for i, row in enumerate(self.rows)])

    def name(self, members: Sequence[int]) -> str:
        """A state's own name, or `{a,b}` for several."""
        names = ",".join(self.states[i] for i in members)
        return names if len(members) == 1 else f"{{{names}}}"

    def symbol(self, letter: str, state: int) -> Sym:
        """π₁ for a state that is a number, and otherwise π(rain)."""
        label = self.states[state]
        return Sym(letter + subscript(label) if label.isdecimal() and label.isascii() else f"{letter}({label})")

    def by_name(self, values: ByState) -> dict[str, Number]:
        return {self.states[i]: values[i] for i in sorted(values)}
