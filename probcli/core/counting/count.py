"""The way in: count an event, or find the joint law of some statistics, by the first way that a course would take."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

from probcli.core.counting.experiment import Experiment, needs_numbers
from probcli.core.counting.factors import Count, CountedCase, Event, Values, Ways, number
from probcli.core.counting.kinds import by_kinds
from probcli.core.counting.ladders import by_ends, by_levels, by_range
from probcli.core.counting.orders import by_alternating, by_blocks, by_gaps, by_matches, by_runs, by_yes_or_no
from probcli.core.counting.places import by_deals, by_places, by_race, by_ranking, by_seats, by_symmetry
from probcli.core.counting.recurrence import by_recurrence
from probcli.core.counting.stages import by_straights, first_stage
from probcli.core.counting.statistics import HowMany, Statistic, is_fixed
from probcli.core.errors import Undefined
from probcli.core.numeric.numbers import is_lettered, is_whole

# Each gives None where it does not apply. These count an event that only compares its statistics with one another.
SYMMETRIES = (by_symmetry, by_race, by_ranking)
# These count one event at once.
SHORTCUTS = (by_blocks, by_gaps, by_alternating, by_straights, by_range)
# These divide all the outcomes into cases, in each of which the statistics have one value.
DIVISIONS = (by_levels, by_ends, by_seats, by_matches, by_runs, by_kinds, by_places, by_deals, by_yes_or_no)
# These go through the values or the places one by one, which letters rule out.
_NEED_NUMBERS = (by_straights, by_range, by_seats, by_matches, by_runs)

_MOST_LISTED, _MOST_NAMED = 8, 12

_Method: TypeAlias = Callable[..., Count | None]


def _open_to(experiment: Experiment, methods: Sequence[_Method]) -> Sequence[_Method]:
    return [method for method in methods if method not in _NEED_NUMBERS] if experiment.has_letters else methods


@lru_cache(maxsize=32)
def _cases_by_hand(experiment: Experiment, statistics: tuple[Statistic, ...]) -> Count | None:
    if experiment.has_spans and not all(statistic.groups for statistic in statistics):
        return None
    divisions = _open_to(experiment, DIVISIONS)
    return next(filter(None, (division(experiment, statistics) for division in divisions)), None)


@lru_cache(maxsize=8)
def all_cases(experiment: Experiment, statistics: tuple[Statistic, ...]) -> Count:
    """All the outcomes, in cases that settle the statistics. The recurrence is the last resort."""
    if found := _cases_by_hand(experiment, statistics):
        return found
    if experiment.has_letters or any(is_lettered(place) for each in statistics for place in each.places):
        raise needs_numbers()
    return by_recurrence(experiment, statistics)


def law_of(experiment: Experiment, statistics: tuple[Statistic, ...]) -> tuple[dict[Values, Ways], Ways]:
    """The ways to get each value of the statistics, and the ways in all."""
    found, law = all_cases(experiment, statistics), dict[Values, Ways]()
    for case in found.cases:
        law[case.values] = law.get(case.values, 0) + case.ways
    return law, found.space.total.ways


def cases_in(found: Count, holds: Event) -> Count:
    """Of all the cases, those in an event, or those outside it where they are fewer."""
    inside, outside = list[CountedCase](), list[CountedCase]()
    for case in found.cases:
        (inside if holds(case.values) else outside).append(case)
    is_complement = len(outside) < len(inside) and (
        len(inside) > 2 or (len(outside) == 1 and not is_lettered(found.space.total.ways))
    )
    return found._replace(cases=outside if is_complement else inside, is_complement=is_complement)


def count_by_hand(
    experiment: Experiment,
    statistics: tuple[Statistic, ...],
    holds: Event,
    is_relative: bool,
    fixed: Mapping[Statistic, Any],
) -> Count | None:
    """The outcomes in an event as a course counts them; None if that would take the recurrence.

    An event `is_relative` if it only compares the statistics with one another. It needs the `fixed` ones to have
    those values.
    """
    for shortcut in _open_to(experiment, (*SYMMETRIES, *SHORTCUTS) if is_relative else SHORTCUTS):
        with suppress(Undefined):  # A shortcut also asks about values that cannot occur.
            if found := shortcut(experiment, statistics, holds):
                return found
    if experiment.has_letters:
        return _with_letters(experiment, statistics, holds, fixed)
    if found := _in_two_stages(experiment, statistics, holds, fixed):
        return found
    found = _cases_by_hand(experiment, statistics)
    return found and cases_in(found, holds)


def _with_letters(
    experiment: Experiment, statistics: tuple[Statistic, ...], holds: Event, fixed: Mapping[Statistic, Any]
) -> Count | None:
    """Where the cases cannot all be listed, only those in which the counts have their fixed values are."""
    from probcli.core.counting.stretches import by_stretches

    fixed = {each: value for each, value in fixed.items() if is_whole(value)}
    narrowed = tuple(each.fixed_at(fixed.get(each)) if isinstance(each, HowMany) else each for each in statistics)
    if any(map(is_fixed, narrowed)) and (found := _cases_by_hand(experiment, narrowed)):
        return found._replace(cases=[case for case in found.cases if holds(case.values)])
    if found := by_stretches(experiment, statistics, holds, fixed):
        return found
    found = _cases_by_hand(experiment, statistics)
    return found and cases_in(found, holds)


def _in_two_stages(
    experiment: Experiment, statistics: tuple[Statistic, ...], holds: Event, fixed: Mapping[Statistic, Any]
) -> Count | None:
    """One choice gives a fixed statistic its value, and leaves a smaller experiment for the others."""
    for index, statistic in enumerate(statistics):
        others = statistics[:index] + statistics[index + 1 :]
        if others and (stage := first_stage(experiment, statistic, fixed.get(statistic), others)):
            break
    else:
        return None

    def with_fixed(values: Values) -> Values:
        return (*values[:index], fixed[statistic], *values[index:])

    found = count_by_hand(stage.rest, others, lambda values: holds(with_fixed(values)), False, fixed)
    return found and stage.followed_by(found, with_fixed)


def merged(cases: Sequence[CountedCase]) -> list[CountedCase]:
    """Where cases are many, those with the same factors go together, under the label of the first."""
    if len(cases) <= _MOST_LISTED or not all(case.label for case in cases):
        return list(cases)
    alike: dict[object, list[CountedCase]] = {}
    for case in cases:
        alike.setdefault((case.sign, case.product.formula), []).append(case)
    return list(cases) if len(alike) > min(_MOST_LISTED, len(cases) // 2) else list(map(_as_one, alike.values()))


def _as_one(cases: Sequence[CountedCase]) -> CountedCase:
    first, labels = cases[0], [f"({case.label})" for case in cases]
    if len(cases) == 1:
        return first
    named = labels if len(cases) <= _MOST_NAMED else [*labels[:3], "…", labels[-1]]
    choice = number(len(cases)).to(f"take one of {', '.join(named)}")
    return first._replace(
        label=f"{len(cases)} like {labels[0]}", factors=[choice, *(f for f in first.factors if f.ways != 1)]
    )
