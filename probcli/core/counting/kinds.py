"""Questions that are not about order, counted by kinds of item: so many of this kind and so many of that."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import filterfalse, islice, pairwise
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from probcli.core.counting.experiment import ITSELF, Aspect, Experiment, Group, Item, plural_of
from probcli.core.counting.factors import (
    Choice,
    Count,
    CountedCase,
    Values,
    Ways,
    choose,
    divided,
    factorial,
    falling,
    multiplied,
    power,
    signed_sum,
    swaps,
)
from probcli.core.counting.statistics import HowMany, Shape, Spread, Statistic, is_fixed, shape_label
from probcli.core.formula.closed import compare
from probcli.core.formula.expr import Sym
from probcli.core.formula.notation import superscript, text_of
from probcli.core.numeric.numbers import is_lettered

# Past these sizes a list of cases explains nothing, and the recurrence is quicker.
MOST_CASES, _MOST_SHAPES, _MOST_KINDS = 3_000, 6_000, 60
MOST_NAMED, _MOST_TERMS, _SMALL_HAND = 5, 8, 8


class Kind(NamedTuple):
    """Items that the question does not tell apart, such as `item`: `values` different ones, each of that weight."""

    name: str
    plural: str
    item: Item
    items: frozenset[Item]
    weight: Ways
    values: int = 1


class _Share(NamedTuple):
    """What one kind gives to an outcome: how often its values occur, and the groups of places that they fill."""

    label: str
    counts: tuple[int, ...]
    places: tuple[int, ...]
    factors: list[Choice]


Hand: TypeAlias = list[tuple[Kind, _Share]]


def kinds_for(experiment: Experiment, statistics: Sequence[Statistic], spread: Aspect | None = None) -> list[Kind]:
    """The items sorted by how they look to the statistics, and by the weight of their value in the view `spread`."""
    groups = list(dict.fromkeys(group for statistic in statistics for group in statistic.groups))
    views = {statistic.view for statistic in statistics if not statistic.groups}
    view = spread or (views.pop() if len(views) == 1 else ITSELF)
    weights = experiment.weights_by(view.of)
    # A few values of different weights are easier to follow by their names.
    by_name = len(weights) <= MOST_NAMED and len(set(weights.values())) > 1

    def look(item: Item) -> Values:
        value = view.of(item)
        return (*(statistic.key(item) for statistic in statistics), spread and (value if by_name else weights[value]))

    def kind(items: Sequence[Item]) -> Kind:
        names, values = _names(experiment, items, groups, view), len(set(map(view.of, items))) if spread else 1
        weight = weights[view.of(items[0])] if spread else experiment.weight_of(items)
        return Kind(*names, items[0], frozenset(items), weight, values)

    return sorted(map(kind, experiment.sorted_by(look).values()), key=lambda kind: kind.name == "other")


def _names(experiment: Experiment, items: Sequence[Item], groups: Sequence[Group], view: Aspect) -> tuple[str, str]:
    """What a kind is called, and what follows a number of them: by its group, its value, or the groups it is in."""
    inside = [group for group in groups if items[0] in group.items]
    for group in inside:
        if len(group.items) == len(items):
            return group.name, group.plural
    if len(set(map(view.of, items))) == 1 and (inside or not experiment.has_spans):
        name = (experiment.view or view).word(items[0])
        return name, plural_of(name)
    if not inside:
        return "other", "that are not " + " or ".join(map(attrgetter("name"), groups))
    if len(items) <= MOST_NAMED and experiment.noun != "cards":
        name = set_name(list(map(experiment.name, items)))
        return name, f"in {name}"
    return _by_groups(inside, groups)


def _by_groups(inside: Sequence[Group], groups: Sequence[Group]) -> tuple[str, str]:
    """Such as "heart but not ace": the groups that a kind is in, and those that take the rest of these."""
    common = frozenset.intersection(*(group.items for group in inside))
    outside = " or ".join(group.name for group in groups if group not in inside and group.items & common)
    name = " and ".join(group.name for group in inside) + (outside and f" but not {outside}")
    return name, f"that are {name}"


def set_name(words: Sequence[str]) -> str:
    """Such as {2, 4, 6}, with no braces for one word."""
    return words[0] if len(words) == 1 else "{" + ", ".join(words) + "}"


def by_kinds(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """A case for each way to share the places among the kinds, where the question is not about order."""
    cases = hands_after(experiment, statistics, ())
    return None if cases is None else Count("counting", experiment.hands, cases)


def hands_after(
    experiment: Experiment, statistics: Sequence[Statistic], placed: Sequence[Item]
) -> list[CountedCase] | None:
    """The ways to add to some items that are `placed`, with the values of the statistics for them all."""
    hands = deal(experiment, statistics, experiment.size - len(placed), placed)
    return None if hands is None else [as_case(experiment, statistics, hand, placed) for hand in hands]


def deal(experiment: Experiment, statistics: Sequence[Statistic], size: int, gone: Sequence[Item]) -> list[Hand] | None:
    """The hands of this size that the statistics can tell apart, once some items are `gone`.

    None if order matters, if they are too many, or if two ways of sorting the items cross, as ranks and suits do.
    """
    spreads = [statistic for statistic in statistics if isinstance(statistic, Spread)]
    if any(statistic.uses_order for statistic in statistics) or (spreads and gone):
        return None
    kinds = [left_of(experiment, kind, gone) for kind in _uncrossed_kinds(experiment, tuple(statistics))]
    if not kinds:
        return None
    hands = _Hands(experiment, kinds, spreads, size)
    if is_lettered(size) or any(map(is_fixed, statistics)):
        return hands.fixed_by(statistics, gone)
    return hands.all()


@lru_cache(maxsize=8)
def _uncrossed_kinds(experiment: Experiment, statistics: tuple[Statistic, ...]) -> list[Kind]:
    """There are none if they would be too many, or would cut across the values whose spread is asked about."""
    spreads = [statistic for statistic in statistics if isinstance(statistic, Spread)]
    view, *crossing = set(map(attrgetter("view"), spreads)) or [None]
    kinds = kinds_for(experiment, list(filterfalse(spreads.__contains__, statistics)), view)
    is_cut = view and sum(kind.values for kind in kinds) > len(experiment.sorted_by(view.of))
    return [] if crossing or is_cut or len(kinds) > _MOST_KINDS else kinds


def left_of(experiment: Experiment, kind: Kind, placed: Sequence[Item]) -> Kind:
    """The kind without the items that have been placed, unless they are replaced."""
    gone = 0 if experiment.replaces else sum(item in kind.items for item in placed)
    return kind._replace(weight=kind.weight - gone) if gone else kind


class _Hands:
    """The ways to give each kind its share."""

    def __init__(self, experiment: Experiment, kinds: Sequence[Kind], spreads: Sequence[Spread], size: int) -> None:
        self.experiment, self.kinds, self.spreads, self.size = experiment, kinds, spreads, size
        self.most = _MOST_SHAPES if spreads and len(kinds) == 1 else MOST_CASES

    def all(self) -> list[Hand] | None:
        """None if they are too many."""
        size, shares = self.size, cache(self._shares)
        room = [self._room(kind, size) * kind.values for kind in self.kinds]
        hands: list[tuple[int, Hand]] = [(size, [])]
        for index, kind in enumerate(self.kinds):
            later = sum(room[index + 1 :])
            longer = (
                (left - count, [*hand, (kind, share)] if count else hand)
                for left, hand in hands
                for count in range(max(0, left - later), min(left, room[index]) + 1)
                for share in shares(kind, count)
            )
            hands = list(islice(longer, self.most + 1))
            if len(hands) > self.most:
                return None
        return [hand for _, hand in hands]

    def _room(self, kind: Kind, count: int) -> int:
        """How often one value of the kind can occur. With letters, a choice of too many comes to 0 by itself."""
        return count if self.experiment.replaces or is_lettered(kind.weight) else int(kind.weight)

    def fixed_by(self, statistics: Sequence[Statistic], gone: Sequence[Item]) -> list[Hand] | None:
        """The one hand, if any, in which the counts have their fixed values. None if those leave it open."""
        counts = _fixed_counts(self.kinds, statistics, gone)
        others = list(filterfalse(counts.__contains__, self.kinds))
        if len(others) > 1 or not set(map(type, statistics)) <= {HowMany}:
            return None
        counts |= dict.fromkeys(others, self.size - sum(counts.values()))
        if any(count < 0 for count in counts.values()) or compare(sum(counts.values()), self.size):
            return []
        return [[(kind, self._shares(kind, count)[0]) for kind, count in counts.items() if count]]

    def _shares(self, kind: Kind, count: int) -> list[_Share]:
        if kind.values == 1 or not count:
            return [_Share(self._so_many(kind, count), (count,), (count,), self._any(kind, count))]
        most_each = self._room(kind, count)
        is_small = not self.experiment.replaces and (count <= min(kind.values, _SMALL_HAND) or most_each == 1)
        if is_small or any(isinstance(spread, Shape) for spread in self.spreads):
            shapes = islice(_partitions(count, kind.values, most_each), self.most + 1)
            return [self._of_shape(kind, shape) for shape in shapes]
        return list(self._by_number_of_values(kind, count))

    def _so_many(self, kind: Kind, count: int) -> str:
        """2 red, or 2 in 1..6. An item that has no copies is just named, and a number is repeated: 3, 3 or 12 × 3."""
        if kind.weight == 1 and not self.experiment.replaces:
            return kind.name
        if kind.name[0].isalpha() or kind.plural != f"labelled {kind.name}":
            return f"{count} {kind.name if kind.name[0].isalpha() else kind.plural}"
        return ", ".join([kind.name] * int(count)) if count in range(MOST_NAMED + 1) else f"{count} × {kind.name}"

    def _any(self, kind: Kind, count: int) -> list[Choice]:
        """The ways to get so many of a kind, whichever they are."""
        ways = self.experiment.take(kind.weight, count)
        which = (
            f"other {kind.weight}" if kind.name == "other" and count != self.size else f"{kind.weight} {kind.plural}"
        )
        if not self.experiment.is_fair:
            return [ways.to(f"get {kind.name} in {count} of them")]
        if self.experiment.replaces:
            reason = f"take one of the {which}" if count == 1 else f"take any of the {which} in each of {count} places"
            return [ways.to(reason)] if kind.weight != 1 else []
        return [ways.to(f"take {kind.name}" if kind.weight == 1 else f"choose {count} of the {which}")]

    def _values(self, kind: Kind, number: int, is_rest: bool = False) -> str:
        """Such as "the 13 ranks"."""
        view = self.spreads[0].view
        text = f"the {'other ' if is_rest else ''}{number} {view.noun}{'' if number == 1 else 's'}"
        return text if len(self.kinds) == 1 else f"{text} like {view.word(kind.item)}"

    def _label(self, kind: Kind, text: str) -> str:
        return text if len(self.kinds) == 1 else f"{text} of {self._values(kind, kind.values)}"

    def _of_shape(self, kind: Kind, shape: tuple[int, ...]) -> _Share:
        factors, left = [], kind.values
        for times, values in Counter(shape).items():
            often = {1: "once", 2: "twice"}.get(times, f"{times} times")
            among = self._values(kind, left, is_rest=left < kind.values)
            factors.append(choose(left, values).to(f"choose {values} of {among} to occur {often}"))
            if kind.weight != 1:
                reason = (
                    f"for {'it' if values == 1 else 'each'} choose {times} of its {kind.weight} {self.experiment.noun}"
                )
                ways = power(self.experiment.take(kind.weight, times), values)
                factors.append(ways.to(reason if self.experiment.is_fair else "get those"))
            left -= values
        return _Share(self._label(kind, shape_label(shape)), shape, shape, factors)

    def _by_number_of_values(self, kind: Kind, count: int) -> Iterator[_Share]:
        """The ways to use each of d values are the d-th difference of the ways to use at most so many."""
        within = [self.experiment.take(kind.weight * d, count) for d in range(min(count, kind.values) + 1)]
        differences = [factor.ways for factor in within]
        for d in range(1, len(within)):
            differences = [after - before for before, after in pairwise(differences)]
            if differences[0] and d in (1, count - 1):  # Then there is just one shape.
                yield self._of_shape(kind, (count - d + 1, *[1] * (d - 1)))
            elif differences[0]:
                factors = self._using_each(kind, count, within[: d + 1], differences[0])
                yield _Share(self._label(kind, f"{d} different"), (1,) * d, (count,), factors)

    def _using_each(self, kind: Kind, count: int, within: Sequence[Choice], ways: Ways) -> list[Choice]:
        d, values = len(within) - 1, self._values(kind, kind.values)
        if d == count and self.experiment.replaces and kind.weight == 1:
            return [falling(kind.values, d).to(f"fill the {d} places from {values} with no repeat")]
        chosen = [choose(kind.values, d).to(f"choose {d} of {values}")] if d < kind.values else []
        reason = f"use each of {'those' if chosen else values} at least once, by inclusion and exclusion"
        return [*chosen, self._inclusion_and_exclusion(kind, count, within, ways).to(reason)]

    def _inclusion_and_exclusion(self, kind: Kind, count: int, within: Sequence[Choice], ways: Ways) -> Choice:
        d = len(within) - 1
        if d > _MOST_TERMS:
            left = f"({d} − i)" if kind.weight == 1 else f"({text_of(kind.weight)}·({d} − i))"
            term = left + superscript(count) if self.experiment.replaces else f"C({left}, {count})"
            return Choice(Sym(f"Σᵢ (−1)ⁱ·C({d}, i)·{term}", ways), ways)
        terms = [((-1) ** i, multiplied([choose(d, i), within[d - i]])) for i in range(1, d) if within[d - i].ways]
        return signed_sum([(1, within[d]), *terms])


def _fixed_counts(kinds: Sequence[Kind], statistics: Sequence[Statistic], gone: Sequence[Item]) -> dict[Kind, Ways]:
    """How many are still to be taken of each kind whose count is fixed."""
    fixed = {each.group.items: each.fixed - sum(map(each.key, gone)) for each in filter(is_fixed, statistics)}
    return {kind: fixed[kind.items] for kind in kinds if kind.items in fixed}


def _partitions(total: int, most_parts: int, largest: int) -> Iterator[tuple[int, ...]]:
    """The ways to write `total` as a sum, largest part first."""
    if not total:
        yield ()
    for part in range(min(total, largest), 0, -1):
        for times in range(min(total // part, most_parts), 0, -1):
            rest = total - part * times
            if rest <= (most_parts - times) * (part - 1):
                for others in _partitions(rest, most_parts - times, part - 1):
                    yield (part,) * times + others


def as_case(experiment: Experiment, statistics: Sequence[Statistic], hand: Hand, placed: Sequence[Item]) -> CountedCase:
    """The choices that give a hand, and the statistics' values for it together with the items that are `placed`."""
    label = ", ".join(share.label for _, share in hand)
    factors = [factor for _, share in hand for factor in share.factors]
    if experiment.replaces:
        factors = _with_places(hand, factors, label)
    return CountedCase(label, factors, tuple(_value(statistic, hand, placed) for statistic in statistics))


def _with_places(hand: Hand, factors: list[Choice], label: str) -> list[Choice]:
    """Trials are a sequence, so it also matters which places each kind has."""
    places = [size for _, share in hand for size in share.places]
    if len(places) < 2:
        return factors
    if len(places) == len(hand) == 2:
        return [choose(sum(places), places[0]).to(f"choose {places[0]} of the places for {hand[0][0].name}"), *factors]
    order = divided(factorial(sum(places)), swaps(places)).to(f"put {'them' if factors else label} in order")
    return [*factors, order]


def _value(statistic: Statistic, hand: Hand, placed: Sequence[Item]) -> Any:
    if isinstance(statistic, Spread):
        return statistic.of_counts(count for _, share in hand for count in share.counts)
    state = statistic.start
    for item, times in [*((kind.item, sum(share.places)) for kind, share in hand), *((item, 1) for item in placed)]:
        state = statistic.add(state, statistic.key(item), times)
    return statistic.value(state)
