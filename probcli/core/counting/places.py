"""Questions about a few places, such as the first and the last: the multiplication rule."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, permutations, product

from probcli.core.counting.experiment import ITSELF, Aspect, Experiment, Group
from probcli.core.counting.factors import (
    Choice,
    Count,
    CountedCase,
    Event,
    Space,
    choose,
    divided,
    factorial,
    falling,
    number,
)
from probcli.core.counting.kinds import MOST_CASES, Kind, kind_of
from probcli.core.counting.statistics import At, First, Statistic

_MOST_COMPARED = 6


def by_places(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """A case for each way to give a kind of item to the places that are named."""
    asked = [statistic for statistic in statistics if isinstance(statistic, At)]
    if len(asked) < len(statistics):
        return None
    places = _in_turn(asked)
    choices = []
    for index, place in enumerate(places):
        # Without replacement, what a place takes also bears on those that are filled after it.
        affected = [place] if experiment.replaces else places[index:]
        choices.append(_seen_by(experiment, [at for at in asked if at.place in affected]))
    if math.prod(map(len, choices)) > MOST_CASES:
        return None
    cases = [_case(experiment, asked, dict(zip(places, kinds, strict=True))) for kinds in product(*choices)]
    possible = [case for case in cases if all(factor.ways for factor in case.factors)]
    space = experiment.first_places(len(places))
    if not experiment.replaces and max(places) > len(places):
        space = space._replace(total=space.total.to(f"{space.total.reason}, as by symmetry any can be filled first"))
    return Count("the multiplication rule", space, possible)


def by_seats(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """Where a few single items stand in a shuffle: a case for each way to place them."""
    groups = {each.group.items: each.group.name for each in statistics if isinstance(each, First)}
    size, count = experiment.size, len(statistics)
    are_single = len(groups) == count and all(experiment.weight_of(items) == 1 for items in groups)
    if not (experiment.uses_all and are_single and math.perm(size, count) <= MOST_CASES):
        return None
    total = falling(size, count).to(f"give places to {' and '.join(groups.values())}")
    cases = [CountedCase(", ".join(map(str, places)), [], places) for places in permutations(range(1, size + 1), count)]
    return Count("counting", Space(total, factorial(size - count).to("order the others")), cases)


def _in_turn(asked: Sequence[At]) -> list[int]:
    """From left to right, unless the places compete for some items. Then the one with least choice is filled first."""
    groups = {at.place: at.seen.items for at in asked if isinstance(at.seen, Group)}
    places = sorted({at.place for at in asked})
    if any(a & b and a != b for a, b in combinations(groups.values(), 2)):
        places.sort(key=lambda place: len(groups.get(place, ())))
    return places


def _seen_by(experiment: Experiment, asked: Sequence[At]) -> list[Kind]:
    groups = list(dict.fromkeys(at.seen for at in asked if isinstance(at.seen, Group)))
    views = {at.seen for at in asked if isinstance(at.seen, Aspect)}
    view = views.pop() if len(views) == 1 and not groups else ITSELF
    kinds = experiment.sorted_by(lambda item: tuple(at.key(item) for at in asked))
    return [kind_of(experiment, items, groups, view) for items in kinds.values()]


def _case(experiment: Experiment, asked: Sequence[At], kinds: dict[int, Kind]) -> CountedCase:
    factors, taken = [], list[Kind]()
    for place, kind in kinds.items():
        gone = 0 if experiment.replaces else sum(earlier.item in kind.items for earlier in taken)
        note = f" ({gone} gone)" if gone else ""
        factors.append(number(kind.weight - gone).to(f"fill place {place} with {kind.name}{note}"))
        taken.append(kind)
    label = ", ".join(kinds[place].name for place in sorted(kinds))
    return CountedCase(label, factors, tuple(at.key(kinds[at.place].item) for at in asked))


def by_symmetry(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """For an event that only compares places with one another: which values occur matters no more than their order."""
    asked = [statistic for statistic in statistics if isinstance(statistic, At)]
    if not len({at.place for at in asked}) == len(statistics) <= _MOST_COMPARED or len({at.seen for at in asked}) > 1:
        return None
    weights = [experiment.weight_of(items) for items in experiment.sorted_by(asked[0].key).values()]
    if not isinstance(view := asked[0].seen, Aspect) or len(set(weights)) > 1:
        return None
    cases = [
        CountedCase(f"{len(shape)} different", _choices(experiment, view, weights, shape, orders))
        for shape, orders in _patterns(len(asked), holds).items()
    ]
    return Count("symmetry", experiment.first_places(len(asked)), [case for case in cases if case.ways])


def by_race(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """For an event that only says which of two groups comes first in a shuffle: each of their items is as likely to."""
    match statistics:
        case [First(a), First(b)] if experiment.uses_all and a.items and b.items and not a.items & b.items:
            both = experiment.weight_of(a.items | b.items)
        case _:
            return None
    if holds((1, 2)) == holds((2, 1)):
        return None
    winner = a if holds((1, 2)) else b
    total = number(both).to(f"pick the earliest of the {a.plural} and the {b.plural}, all equally likely")
    rest = divided(factorial(experiment.size), total).to("take any order in which that one is the earliest")
    earliest = number(experiment.weight_of(winner.items)).to(f"let one of the {winner.plural} be the earliest")
    return Count("symmetry", Space(total, rest), [CountedCase("", [earliest])])


def _patterns(places: int, holds: Event) -> Counter[tuple[int, ...]]:
    """The rankings of the places, ties allowed, that are in the event: how many there are with each shape of ties."""
    rankings = (ranks for ranks in product(range(places), repeat=places) if max(ranks) < len(set(ranks)))
    return Counter(tuple(sorted(Counter(ranks).values())) for ranks in rankings if holds(ranks))


def _choices(
    experiment: Experiment, view: Aspect, weights: Sequence[int], shape: Sequence[int], orders: int
) -> list[Choice]:
    factors = [choose(len(weights), len(shape)).to(f"choose {len(shape)} of the {len(weights)} {view.noun}s")]
    if len(shape) > 1:
        factors.append(number(orders).to("give them to the places in an order that the event allows"))
    fills = [experiment.line_up(weights[0], size).to(f"fill {size} of the places from one of them") for size in shape]
    return [*factors, *(fill for fill in fills if fill.ways != 1)]
