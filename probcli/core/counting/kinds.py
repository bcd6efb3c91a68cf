"""Questions that are not about order, counted by kinds of item: so many of this kind and so many of that."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from typing import Any, NamedTuple

from probcli.core.counting.experiment import ITSELF, Aspect, Card, Experiment, Group, Item
from probcli.core.counting.factors import (
    Choice,
    Count,
    CountedCase,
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
from probcli.core.counting.statistics import OfGroup, Shape, Spread, Statistic, shape_label
from probcli.core.formula.expr import Sym
from probcli.core.formula.notation import superscript, text_of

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


def item_name(item: Item) -> str:
    return str(item) if isinstance(item, str | tuple) else text_of(item)


def kind_of(experiment: Experiment, items: Sequence[Item], groups: Sequence[Group], view: Aspect = ITSELF) -> Kind:
    """The items as one kind, named by their values or by the groups that they are in."""
    names = _names(experiment, items, groups, view)
    return Kind(*names, items[0], frozenset(items), experiment.weight_of(items))


def _names(experiment: Experiment, items: Sequence[Item], groups: Sequence[Group], view: Aspect) -> tuple[str, str]:
    inside = [group for group in groups if items[0] in group.items]
    for group in inside:
        if len(group.items) == len(items):
            return group.name, group.plural
    if len({view.of(item) for item in items}) == 1:
        name = item_name(view.of(items[0]))
        return name, f"labelled {name}"
    if not inside:
        return "other", "others" if groups else experiment.noun
    if len(items) <= MOST_NAMED and not isinstance(items[0], Card):
        return set_name(items), f"in {set_name(items)}"
    return _by_groups(inside, groups, are_nouns=isinstance(items[0], Card))


def _by_groups(inside: Sequence[Group], groups: Sequence[Group], are_nouns: bool) -> tuple[str, str]:
    """Such as "non-ace heart": the groups that a kind is in, and those that take the rest of these."""
    common = frozenset.intersection(*(group.items for group in inside))
    outside = [f"non-{group.name}" for group in groups if group not in inside and group.items & common]
    name = " ".join([*outside, " and ".join(group.name for group in inside)])
    return name, " ".join([*outside, inside[0].plural]) if are_nouns and len(inside) == 1 else f"that are {name}"


def set_name(items: Sequence[Item]) -> str:
    """Such as {2, 4, 6}, with no braces for one item."""
    return item_name(items[0]) if len(items) == 1 else "{" + ", ".join(map(item_name, items)) + "}"


def by_kinds(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """A case for each way to share the places among the kinds, where the question is not about order."""
    if any(statistic.uses_order for statistic in statistics):
        return None
    spreads = [statistic for statistic in statistics if isinstance(statistic, Spread)]
    kinds = _kinds(experiment, [statistic for statistic in statistics if statistic not in spreads], spreads)
    if kinds is None or len(kinds) > _MOST_KINDS:
        return None
    hands = _Hands(experiment, kinds, spreads).all()
    if hands is None:
        return None
    return Count("counting", experiment.hands, [_case(experiment, statistics, hand) for hand in hands])


def _kinds(experiment: Experiment, others: Sequence[Statistic], spreads: Sequence[Spread]) -> list[Kind] | None:
    """None where two ways of sorting the items cross, as ranks and suits do."""
    groups = [statistic.group for statistic in others if isinstance(statistic, OfGroup)]
    alike = experiment.sorted_by(lambda item: tuple(statistic.key(item) for statistic in others))
    if not spreads:
        return sorted((kind_of(experiment, items, groups) for items in alike.values()), key=lambda k: k.name == "other")
    view = spreads[0].view
    by_value = experiment.sorted_by(view.of)
    if len({each.view for each in spreads}) > 1 or sum(len(set(map(view.of, i))) for i in alike.values()) > len(
        by_value
    ):
        return None
    weights = {value: experiment.weight_of(items) for value, items in by_value.items()}
    alike = experiment.sorted_by(lambda item: (weights[view.of(item)], *(statistic.key(item) for statistic in others)))
    return [
        kind_of(experiment, items, groups, view)._replace(weight=weight, values=len(set(map(view.of, items))))
        for (weight, *_), items in alike.items()
    ]


class _Hands:
    """The ways to give each kind its share."""

    def __init__(self, experiment: Experiment, kinds: Sequence[Kind], spreads: Sequence[Spread]) -> None:
        self.experiment, self.kinds, self.spreads = experiment, kinds, spreads
        self.most = _MOST_SHAPES if spreads and len(kinds) == 1 else MOST_CASES

    def all(self) -> list[list[tuple[Kind, _Share]]] | None:
        """None if they are too many."""
        size, shares = self.experiment.size, cache(self._shares)
        room = [size if self.experiment.replaces else kind.weight * kind.values for kind in self.kinds]
        hands: list[tuple[int, list[tuple[Kind, _Share]]]] = [(size, [])]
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

    def _shares(self, kind: Kind, count: int) -> list[_Share]:
        if kind.values == 1 or not count:
            return [_Share(_so_many(count, kind.name), (count,), (count,), self._any(kind, count))]
        most_each = count if self.experiment.replaces else kind.weight
        is_small = not self.experiment.replaces and (count <= min(kind.values, _SMALL_HAND) or most_each == 1)
        if is_small or any(isinstance(spread, Shape) for spread in self.spreads):
            shapes = islice(_partitions(count, kind.values, most_each), self.most + 1)
            return [self._of_shape(kind, shape) for shape in shapes]
        return list(self._by_number_of_values(kind, count))

    def _any(self, kind: Kind, count: int) -> list[Choice]:
        ways = self.experiment.take(kind.weight, count)
        if not self.experiment.is_fair:
            return [ways.to(f"get {kind.name} in {count} of them")]
        if self.experiment.replaces:
            return (
                [ways.to(f"fill {count} of the places with any of the {kind.weight} {kind.plural}")]
                if kind.weight > 1
                else []
            )
        if kind.weight == 1:
            return [ways.to(f"take {kind.name}")]
        which = f"other {kind.weight}" if kind.plural == "others" else f"{kind.weight} {kind.plural}"
        return [ways.to(f"choose {count} of the {which}")]

    def _values(self, kind: Kind, number: int, is_rest: bool = False) -> str:
        """Such as "the 13 ranks"."""
        text = f"the {'other ' if is_rest else ''}{number} {self.spreads[0].view.noun}{'' if number == 1 else 's'}"
        return text if len(self.kinds) == 1 else f"{text} like {item_name(self.spreads[0].key(kind.item))}"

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
            if differences[0]:
                factors = self._using_each(kind, count, within[: d + 1], differences[0])
                yield _Share(self._label(kind, f"{d} different"), (1,) * d, (count,), factors)

    def _using_each(self, kind: Kind, count: int, within: Sequence[Choice], ways: Ways) -> list[Choice]:
        d, values = len(within) - 1, self._values(kind, kind.values)
        if d == count and self.experiment.replaces and kind.weight == 1:
            return [falling(kind.values, d).to(f"fill the {d} places from {values} with no repeat")]
        chosen = [choose(kind.values, d).to(f"choose {d} of {values}")] if d < kind.values else []
        if d == 1:
            return [*chosen, within[1].to(f"take all {count} from it")]
        reason = f"use each of the {d} at least once, by inclusion and exclusion of those left out"
        if d > _MOST_TERMS:
            left = f"({d} − i)" if kind.weight == 1 else f"({text_of(kind.weight)}·({d} − i))"
            term = left + superscript(count) if self.experiment.replaces else f"C({left}, {count})"
            return [*chosen, Choice(Sym(f"Σᵢ (−1)ⁱ·C({d}, i)·{term}", ways), ways, reason)]
        terms = [((-1) ** i, multiplied([choose(d, i), within[d - i]])) for i in range(1, d) if within[d - i].ways]
        return [*chosen, signed_sum([(1, within[d]), *terms]).to(reason)]


def _so_many(count: int, name: str) -> str:
    """2 red, but for a value that is a number 3, 3 or 12 × 3."""
    if name[0].isalpha():
        return f"{count} {name}"
    return ", ".join([name] * count) if count <= MOST_NAMED else f"{count} × {name}"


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


def _case(experiment: Experiment, statistics: Sequence[Statistic], hand: Sequence[tuple[Kind, _Share]]) -> CountedCase:
    factors = [factor for _, share in hand for factor in share.factors]
    places = [size for _, share in hand for size in share.places]
    if experiment.replaces and len(places) == len(hand) == 2:
        factors.insert(
            0, choose(experiment.size, places[0]).to(f"choose {places[0]} of the places for {hand[0][0].name}")
        )
    elif experiment.replaces and len(places) > 1:
        factors.append(divided(factorial(experiment.size), swaps(places)).to("put them in order"))
    label = ", ".join(share.label for _, share in hand)
    return CountedCase(label, factors, tuple(_value(statistic, hand) for statistic in statistics))


def _value(statistic: Statistic, hand: Sequence[tuple[Kind, _Share]]) -> Any:
    if isinstance(statistic, Spread):
        return statistic.of_counts(count for _, share in hand for count in share.counts)
    state = statistic.start
    for kind, share in hand:
        state = statistic.add(state, statistic.key(kind.item), sum(share.places))
    return statistic.value(state)
