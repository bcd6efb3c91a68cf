"""Questions about a few places, such as the first and the last: the multiplication rule."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations, filterfalse, pairwise, permutations, product
from operator import attrgetter

from probcli.core.counting.experiment import Aspect, Experiment, Group, Item
from probcli.core.counting.factors import (
    Choice,
    Count,
    CountedCase,
    Event,
    Space,
    Ways,
    choose,
    divided,
    factorial,
    falling,
    multiplied,
    number,
)
from probcli.core.counting.kinds import MOST_CASES, Kind, as_case, deal, hands_after, kinds_for, left_of
from probcli.core.counting.statistics import At, First, Last, Statistic, Within

_MOST_COMPARED = 6


def by_places(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """A case for each way to give a kind of item to the places that are named, and then to share out the others."""
    asked = [statistic for statistic in statistics if isinstance(statistic, At)]
    others = list(filterfalse(asked.__contains__, statistics))
    choices = _choices_by_place(experiment, asked, others)
    if not asked or math.prod(map(len, choices.values())) > MOST_CASES:
        return None
    cases: list[CountedCase] = []
    for kinds in product(*choices.values()):
        found = _filled(experiment, statistics, dict(zip(choices, kinds, strict=True)), others)
        if found is None or len(cases) > MOST_CASES:
            return None
        cases += found
    return Count("the multiplication rule", experiment.sequences if others else _space(experiment, choices), cases)


def _space(experiment: Experiment, places: Collection[int]) -> Space:
    total, rest = experiment.first_places(len(places))
    is_out_of_turn = not experiment.replaces and max(places) > len(places)
    return Space(total.to(f"{total.reason}, as by symmetry any can be filled first") if is_out_of_turn else total, rest)


def _choices_by_place(experiment: Experiment, asked: Sequence[At], others: list[Statistic]) -> dict[int, list[Kind]]:
    """The places in the order in which they are filled, each with the kinds that matter there."""
    places, choices = _in_turn(asked), {}
    for index, place in enumerate(places):
        # Without replacement, what a place takes also bears on those that are filled after it.
        affected = [place] if experiment.replaces else places[index:]
        choices[place] = kinds_for(experiment, [*(at for at in asked if at.place in affected), *others])
    return choices


def _in_turn(asked: Sequence[At]) -> list[int]:
    """From left to right, unless the places compete for some items. Then the one with least choice is filled first."""
    groups = {at.place: at.group.items for at in asked if at.groups}
    places = sorted({at.place for at in asked})
    if any(a & b and a != b for a, b in combinations(groups.values(), 2)):
        places.sort(key=lambda place: len(groups.get(place, ())))
    return places


def _filled(
    experiment: Experiment, statistics: Sequence[Statistic], kinds: dict[int, Kind], others: Sequence[Statistic]
) -> list[CountedCase] | None:
    """The cases in which the named places have these kinds."""
    factors, placed = list[Choice](), list[Item]()
    for place, kind in kinds.items():
        left = left_of(experiment, kind, placed)
        note = "" if left is kind else f" ({kind.weight - left.weight} gone)"
        factors.append(number(left.weight).to(f"fill place {place} with {kind.name}{note}"))
        placed.append(kind.item)
    if not all(factor.ways for factor in factors):
        return []
    named = CountedCase(", ".join(kinds[place].name for place in sorted(kinds)), factors)
    rests = hands_after(experiment, others, placed) if others else [CountedCase("", [])]
    return rests and [_joined(experiment, statistics, kinds, named, rest) for rest in rests]


def _joined(
    experiment: Experiment,
    statistics: Sequence[Statistic],
    kinds: dict[int, Kind],
    named: CountedCase,
    rest: CountedCase,
) -> CountedCase:
    """A way to fill the named places, and then a hand for the `rest`."""
    later, left = iter(rest.values), experiment.size - len(kinds)
    values = tuple(each.key(kinds[each.place].item) if isinstance(each, At) else next(later) for each in statistics)
    if not rest.label:
        return named._replace(values=values)
    order = (
        [] if experiment.replaces or left in (0, 1) else [factorial(left).to(f"order those in the other {left} places")]
    )
    return CountedCase(f"{named.label}; then {rest.label}", [*named.factors, *rest.factors, *order], values)


def by_deals(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """Separate stretches of places, such as the players' hands: each is dealt in turn from what is left."""
    asked = [statistic for statistic in statistics if isinstance(statistic, Within)]
    hands = sorted({statistic.places for statistic in asked}, key=min)
    if not asked or len(asked) < len(statistics) or any(a[-1] >= b[0] for a, b in pairwise(hands)):
        return None
    deals = _deals(experiment, [statistic.inner for statistic in asked], list(map(len, hands)))

    def joined(dealt: Sequence[CountedCase]) -> CountedCase:
        values = tuple(dealt[hands.index(each.places)].values[index] for index, each in enumerate(asked))
        factors = [factor for hand in dealt for factor in hand.factors]
        return CountedCase("; then ".join(hand.label for hand in dealt), factors, values)

    return Count("counting", _all_deals(experiment, hands), list(map(joined, deals))) if deals else None


def _deals(experiment: Experiment, statistics: Sequence[Statistic], sizes: Sequence[int]) -> list[list[CountedCase]]:
    """Each way to deal hands of these sizes; none if they cannot be listed."""
    deals: list[tuple[list[Item], list[CountedCase]]] = [([], [])]
    for size in sizes:
        deals, earlier = [], deals
        for gone, dealt in earlier:
            hands = deal(experiment, statistics, size, gone)
            if hands is None or len(deals) > MOST_CASES:
                return []
            for hand in hands:
                taken = [kind.item for kind, share in hand for _ in range(sum(share.places))]
                deals.append(([*gone, *taken], [*dealt, as_case(experiment, statistics, hand, ())]))
    return [dealt for _, dealt in deals]


def _all_deals(experiment: Experiment, hands: Sequence[Sequence[int]]) -> Space:
    left, choices, orders = experiment.stock, list[Choice](), list[Choice]()
    for size in map(len, hands):
        choices.append(experiment.take(left, size))
        if not experiment.replaces:
            left, orders = left - size, [*orders, factorial(size)]
    others = experiment.line_up(left, experiment.size - sum(map(len, hands)))
    which = ", then ".join(f"{places[0]}..{places[-1]}" for places in hands)
    rest = multiplied([*orders, others]).to("order those, and fill the other places")
    return Space(multiplied(choices).to(f"choose what is in places {which}"), rest)


def by_seats(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """Where a few single items stand in a shuffle: a case for each way to place them."""
    groups, size, count = _racing(experiment, statistics), experiment.size, len(statistics)
    if {experiment.weight_of(group.items) for group in groups} != {1} or math.perm(size, count) > MOST_CASES:
        return None
    total = falling(size, count).to(f"give places to {' and '.join(group.name for group in groups)}")
    cases = [CountedCase(", ".join(map(str, places)), [], places) for places in permutations(range(1, size + 1), count)]
    return Count("counting", Space(total, factorial(size - count).to("order the others")), cases)


def by_symmetry(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """For an event that only compares places with one another: which values occur matters no more than their order."""
    places = {each.place for each in statistics if isinstance(each, At) and not each.groups}
    if not len(places) == len(statistics) <= _MOST_COMPARED or len({each.view for each in statistics}) != 1:
        return None
    (weight, values), *unlike = experiment.values_by_weight(statistics[0].key).items()
    if unlike:
        return None
    cases = [
        CountedCase(f"{len(shape)} different", _choices(experiment, statistics[0].view, values, weight, shape, orders))
        for shape, orders in _patterns(len(places), holds).items()
    ]
    return Count("symmetry", experiment.first_places(len(places)), list(filter(attrgetter("ways"), cases)))


def _racing(experiment: Experiment, statistics: Sequence[Statistic]) -> list[Group]:
    """The groups, if all that is asked of a shuffle is where each of some separate groups first comes, or last."""
    end = Last if statistics and isinstance(statistics[0], Last) else First
    groups = [each.group for each in statistics if isinstance(each, end) and each.group.items]
    are_separate = not any(a.items & b.items for a, b in combinations(groups, 2))
    return groups if experiment.uses_all and are_separate and len(groups) == len(statistics) else []


def by_ranking(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """For an event about the order in which groups of one size first come: each of those orders is as likely."""
    groups = _racing(experiment, statistics)
    if len({experiment.weight_of(group.items) for group in groups}) != 1 or len(groups) > _MOST_COMPARED:
        return None
    total = factorial(len(groups)).to(f"order {', '.join(group.name for group in groups)}, all equally likely")
    rest = divided(factorial(experiment.size), total).to("take any order of them all in which they come so")
    allowed = number(sum(map(holds, permutations(range(len(groups)))))).to("take an order that the event allows")
    return Count("symmetry", Space(total, rest), [CountedCase("", [allowed])])


def by_race(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """For an event that only says which of two groups comes first in a shuffle: each of their items is as likely to."""
    groups = _racing(experiment, statistics)
    if len(groups) != 2 or holds((1, 2)) == holds((2, 1)):
        return None
    a, b = groups
    both = experiment.weight_of(a.items | b.items)
    end, a_wins = ("latest", (2, 1)) if isinstance(statistics[0], Last) else ("earliest", (1, 2))
    winner = a if holds(a_wins) else b
    total = number(both).to(f"pick the {end} of the {a.plural} and the {b.plural}, all equally likely")
    rest = divided(factorial(experiment.size), total).to(f"take any order in which that one is the {end}")
    wins = number(experiment.weight_of(winner.items)).to(f"let one of the {winner.plural} be the {end}")
    return Count("symmetry", Space(total, rest), [CountedCase("", [wins])])


def _patterns(places: int, holds: Event) -> Counter[tuple[int, ...]]:
    """The rankings of the places, ties allowed, that are in the event: how many there are with each shape of ties."""
    rankings = (ranks for ranks in product(range(places), repeat=places) if max(ranks) < len(set(ranks)))
    return Counter(tuple(sorted(Counter(ranks).values())) for ranks in rankings if holds(ranks))


def _choices(
    experiment: Experiment, view: Aspect, values: Ways, weight: Ways, shape: Sequence[int], orders: int
) -> list[Choice]:
    factors = [choose(values, len(shape)).to(f"choose {len(shape)} of the {values} {view.noun}s")]
    if len(shape) > 1:
        factors.append(number(orders).to("give them to the places in an order that the event allows"))
    fills = [experiment.line_up(weight, size).to(f"fill {size} of the places from one of them") for size in shape]
    return [*factors, *(fill for fill in fills if fill.ways != 1)]
