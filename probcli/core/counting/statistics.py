"""What can be asked of an outcome. Each statistic reads the items one by one, and keeps a small state.

Items with the same `key` look alike to it, so that counting can go by kinds of item and not by outcomes.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Any

from probcli.core.counting.experiment import ITSELF, RANK, RANK_NUMBERS, Aspect, Experiment, Group, Item, item_name
from probcli.core.numeric.real import INF


class Statistic:
    """One that ignores order has `add`, and one that `uses_order` has `step`. `keeps` says what its state is.

    It sees an item by its `key`: its value in a `view`, or whether it is in a group. The `groups` are for names.
    """

    uses_order = False
    start: Any = 0
    keeps = ""
    # The only places that it looks at, if there are such.
    places: Sequence[Any] = ()
    # The value that an event needs it to have, where its values are too many to list.
    fixed: Any = None

    def __init__(self, seen: Aspect | Group = ITSELF, is_circle: bool = False) -> None:
        self.key, self.is_circle = seen.of, is_circle
        self.view, self.groups = (ITSELF, [seen]) if isinstance(seen, Group) else (seen, [])

    @property
    def group(self) -> Group:
        """That of a statistic which sees only whether an item is in it."""
        return self.groups[0]

    def fixed_at(self, value: Any) -> "Statistic":
        """The same statistic, of which only this value is wanted."""
        twin = copy(self)
        twin.fixed = value
        return twin

    def on_pieces(self, pieces: Collection[Item]) -> "Statistic":
        """The same statistic, once the spans in its group have been cut into these."""
        twin = copy(self)
        for group in self.groups:
            items = frozenset(piece for piece in pieces if any(map(piece.lies_in, group.items)))
            twin.groups = [group._replace(items=items)]
            twin.key = twin.group.of
        return twin

    def add(self, state: Any, key: Any, times: int) -> Any:
        """The state after one or more such items."""
        raise NotImplementedError

    def step(self, state: Any, key: Any, place: int) -> Any:
        """The state after such an item in the next place."""
        return self.add(state, key, 1)

    def close(self, state: Any, key: Any) -> Any:
        """The state once no more such items can come."""
        return state

    def is_settled(self, state: Any) -> bool:
        """Whether no later item can change the value."""
        return False

    def value(self, state: Any) -> Any:
        return state

    def words(self, state: Any) -> str:
        """A state as it is shown."""
        return "–" if state is None else item_name(state)

    def word(self, key: Any) -> str:
        """What is seen of an item, as it is shown."""
        return (self.group.name if key else "other") if self.groups else item_name(key)


def is_fixed(statistic: Statistic) -> bool:
    return statistic.fixed is not None


def aligned(experiment: Experiment, statistics: dict[str, Statistic]) -> tuple[Experiment, dict[str, Statistic]]:
    """With an experiment's spans cut where the groups begin and end, so that they can be counted as any items are."""
    if not experiment.has_spans:
        return experiment, statistics
    cut = experiment.cut_at(part for each in statistics.values() for group in each.groups for part in group.items)
    return cut, {name: statistic.on_pieces(cut.weights) for name, statistic in statistics.items()}


class HowMany(Statistic):
    keeps = "the count so far"

    def add(self, state: int, key: int, times: int) -> int:
        return state + key * times


class Total(Statistic):
    keeps = "the sum so far"

    def add(self, state: Any, key: Any, times: int) -> Any:
        return state + key * times


class Remainder(Statistic):
    """The sum modulo a whole number. The `groups` have the items that leave each remainder."""

    keeps = "the remainder so far"

    def __init__(self, modulus: int, items: Collection[int]) -> None:
        super().__init__(Aspect("remainder", lambda item: item % modulus, str))
        self.modulus = modulus
        for rest in range(modulus):
            name = ("even", "odd")[rest] if modulus == 2 else f"with remainder {rest}"
            plural = f"{name} ones" if modulus == 2 else name
            self.groups.append(Group(name, plural, frozenset(item for item in items if self.key(item) == rest)))

    def add(self, state: Any, key: Any, times: int) -> Any:
        return (state + key * times) % self.modulus


class Largest(Statistic):
    start, keeps = None, "the largest so far"

    def add(self, state: Any, key: Any, times: int) -> Any:
        return key if state is None else max(state, key)


class Smallest(Statistic):
    start, keeps = None, "the smallest so far"

    def add(self, state: Any, key: Any, times: int) -> Any:
        return key if state is None else min(state, key)


class Straight(Statistic):
    """1 if `size` items are consecutive numbers. An ace may be low. The state is None once they cannot be."""

    start, keeps = frozenset[int](), "the values so far, while they can still be consecutive"

    def __init__(self, size: int, view: Aspect) -> None:
        super().__init__(view)
        self.size = size

    def add(self, state: Any, key: int, times: int) -> Any:
        if state is None or times > 1 or key in state:
            return None
        values = state | {key}
        are_low = self.view == RANK and max(values - {RANK_NUMBERS["ace"]}, default=0) <= self.size
        return values if are_low or max(values) - min(values) < self.size else None

    def value(self, state: Any) -> int:
        return int(state is not None)

    def words(self, state: Any) -> str:
        return "no straight" if state is None else " ".join(map(item_name, sorted(state)))


class Spread(Statistic):
    """A statistic of how often each value occurs. Its state has the counts that are final, and those that are not."""

    start: Any = ((), frozenset())

    def of_counts(self, counts: Iterable[int]) -> Any:
        """The value, from the count of each value that occurs."""
        raise NotImplementedError

    def close(self, state: Any, key: Any) -> Any:
        final, others = state[0], dict(state[1])
        if key not in others:
            return state
        return tuple(sorted([*final, others.pop(key)])), frozenset(others.items())

    def value(self, state: Any) -> Any:
        return self.of_counts([*state[0], *(count for _, count in state[1])])

    def words(self, state: Any) -> str:
        unfinished = sorted(f"{self.word(key)} × {count}" for key, count in state[1])
        return ", ".join([*(f"{count} alike" for count in state[0]), *unfinished]) or "none"


class Distinct(Spread):
    keeps = "how many different values have occurred"

    def add(self, state: Any, key: Any, times: int) -> Any:
        return state[0], state[1] | {(key, 1)}

    def of_counts(self, counts: Iterable[int]) -> int:
        return len(list(counts))

    def words(self, state: Any) -> str:
        unfinished = sorted(self.word(key) for key, _ in state[1])
        return f"{self.value(state)} different" + (f", with {' '.join(unfinished)}" if unfinished else "")


class Shape(Spread):
    keeps = "how often the values have occurred"

    def add(self, state: Any, key: Any, times: int) -> Any:
        counts = Counter(dict(state[1]))
        counts[key] += times
        return state[0], frozenset(counts.items())

    def of_counts(self, counts: Iterable[int]) -> Any:
        return shape_label(counts)


class Commonest(Shape):
    """How often the commonest value occurs."""

    def of_counts(self, counts: Iterable[int]) -> Any:
        return max(counts)


def shape_label(counts: Iterable[int]) -> str:
    """(3, 2) for a full house."""
    return f"({', '.join(str(count) for count in sorted(counts, reverse=True) if count)})"


class At(Statistic):
    """What is seen of the item in one place."""

    uses_order, start, keeps = True, None, "what is in the places that are named"

    def __init__(self, place: Any, seen: Aspect | Group) -> None:
        super().__init__(seen)
        self.place, self.places = place, (place,)

    def step(self, state: Any, key: Any, place: int) -> Any:
        return key if place == self.place else state

    def is_settled(self, state: Any) -> bool:
        return state is not None

    def words(self, state: Any) -> str:
        return "–" if state is None else self.word(state)


class Within(Statistic):
    """Another statistic, of the items in some of the places: one player's hand."""

    uses_order = True

    def __init__(self, places: Sequence[int], inner: Statistic) -> None:
        self.places, self.inner, self.start, self.keeps = places, inner, inner.start, inner.keeps
        self.key, self.view, self.groups = inner.key, inner.view, inner.groups

    def on_pieces(self, pieces: Collection[Item]) -> Statistic:
        return Within(self.places, self.inner.on_pieces(pieces))

    def step(self, state: Any, key: Any, place: int) -> Any:
        return self.inner.step(state, key, self.places.index(place) + 1) if place in self.places else state

    def value(self, state: Any) -> Any:
        return self.inner.value(state)

    def words(self, state: Any) -> str:
        return self.inner.words(state)


class First(Statistic):
    """The first place that holds one of the group, and infinite if none does."""

    uses_order, keeps = True, "where the first one came"

    def step(self, state: int, key: int, place: int) -> int:
        return state or key * place

    def is_settled(self, state: int) -> bool:
        return state > 0

    def value(self, state: int) -> Any:
        return state or INF


class Last(Statistic):
    """The last place that holds one of the group, and 0 if none does."""

    uses_order, keeps = True, "where the last one came"

    def step(self, state: int, key: int, place: int) -> int:
        return place if key else state


class Matches(Statistic):
    """How many places hold what was listed there."""

    uses_order, keeps = True, "the matches so far"

    def __init__(self, view: Aspect, listed: Sequence[Item]) -> None:
        super().__init__(view)
        self.listed = listed

    def step(self, state: int, key: Any, place: int) -> int:
        return state + (place <= len(self.listed) and key == self.key(self.listed[place - 1]))


class Together(Statistic):
    """1 if those of the group that occur are in one block. The state is the pattern so far, with repeats merged."""

    uses_order, start, keeps = True, (), "whether the block has begun or ended"

    def step(self, state: tuple[int, ...], key: int, place: int) -> tuple[int, ...]:
        return state if state[-1:] == (key,) or len(state) > 3 else (*state, key)

    def value(self, state: tuple[int, ...]) -> int:
        return int(len(state) <= 3 if self.is_circle else sum(state) <= 1)

    def words(self, state: tuple[int, ...]) -> str:
        return " then ".join(map(self.word, state))


class Apart(Statistic):
    """1 if no two of the group are neighbours. The state says if the first and last are in it, until two have met."""

    uses_order, start, keeps = True, (False, False), "whether the last one may have a neighbour"

    def step(self, state: Any, key: int, place: int) -> Any:
        if state is None or (key and state[1]):
            return None
        return state[0] or (key and place == 1 and self.is_circle), key

    def value(self, state: Any) -> int:
        return int(state not in (None, (True, True)))

    def words(self, state: Any) -> str:
        return "two have met" if state is None else f"first {self.word(1)}, " * state[0] + f"last {self.word(state[1])}"


class Run(Statistic):
    """The longest run of items of a group, or of any one value. Round a table the last run joins the first."""

    uses_order, start, keeps = True, (None, None, 0, 0), "the present run and the longest"

    def step(self, state: Any, key: Any, place: int) -> Any:
        opening, last, length, longest = state
        if self.is_circle and opening is None and place > 1 and key != last:
            opening = last, length
        length = 0 if self.groups and not key else length + 1 if key == last else 1
        return opening, key, length, max(longest, length)

    def value(self, state: Any) -> Any:
        opening, last, length, longest = state
        return max(longest, length + opening[1]) if opening and opening[0] == last else longest

    def words(self, state: Any) -> str:
        opening, last, length, longest = state
        first = f"first {self.word(opening[0])} × {opening[1]}, " if opening else ""
        return f"{first}last {self.word(last)}{f' × {length}' * bool(length)}, longest {longest}"


class Runs(Statistic):
    """How many runs there are, of items of a group or of any one value. Round a table the last may join the first."""

    uses_order, start, keeps = True, (None, None, 0), "the last item and the runs so far"

    def step(self, state: Any, key: Any, place: int) -> Any:
        opening, last, count = state
        is_counted = bool(key) or not self.groups
        if self.is_circle and place == 1 and is_counted:
            opening = key
        return opening, key, count + (is_counted and key != last)

    def value(self, state: Any) -> Any:
        opening, last, count = state
        return count - (opening == last and count > 1)

    def words(self, state: Any) -> str:
        opening, last, count = state
        return ("" if opening is None else f"first {self.word(opening)}, ") + f"last {self.word(last)}, runs {count}"
