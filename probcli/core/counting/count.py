"""The way in: count an event, or find the joint law of some statistics, by the first way that a course would take."""

from collections.abc import Sequence
from functools import lru_cache

from probcli.core.counting.experiment import Experiment
from probcli.core.counting.factors import Count, CountedCase, Event, Values, Ways, number, signed_sum
from probcli.core.counting.kinds import by_kinds
from probcli.core.counting.ladders import by_levels, by_range
from probcli.core.counting.orders import by_alternating, by_blocks, by_gaps, by_matches
from probcli.core.counting.places import by_places, by_race, by_seats, by_symmetry
from probcli.core.counting.recurrence import by_recurrence
from probcli.core.counting.statistics import Apart, Statistic, Together

# Each gives None where it does not apply. These count one event at once.
SHORTCUTS = (by_blocks, by_gaps, by_alternating, by_range)
# These divide all the outcomes into cases, in each of which the statistics have one value.
DIVISIONS = (by_places, by_levels, by_seats, by_matches, by_kinds)

_MOST_LISTED = 8


@lru_cache(maxsize=8)
def all_cases(experiment: Experiment, statistics: tuple[Statistic, ...]) -> Count:
    """All the outcomes, in cases that settle the statistics."""
    for division in DIVISIONS:
        if found := division(experiment, statistics):
            return found
    return _yes_or_no(experiment, statistics) or by_recurrence(experiment, statistics)


def _yes_or_no(experiment: Experiment, statistics: tuple[Statistic, ...]) -> Count | None:
    """The two cases of one group's being together, or apart."""
    if len(statistics) != 1 or not isinstance(statistics[0], Together | Apart):
        return None
    found = (by_blocks if isinstance(statistics[0], Together) else by_gaps)(experiment, statistics, lambda v: v[0] == 1)
    if found is None:
        return None
    (yes,) = found.cases
    no = signed_sum([(1, found.space.total), (-1, yes.product)]).to("take the rest")
    return found._replace(
        cases=[case for case in (CountedCase("", yes.factors, (1,)), CountedCase("", [no], (0,))) if case.ways]
    )


def law_of(experiment: Experiment, statistics: tuple[Statistic, ...]) -> tuple[dict[Values, Ways], Ways]:
    """The ways to get each value of the statistics, and the ways in all."""
    found, law = all_cases(experiment, statistics), dict[Values, Ways]()
    for case in found.cases:
        law[case.values] = law.get(case.values, 0) + case.ways
    return law, found.space.total.ways


def count_event(experiment: Experiment, statistics: tuple[Statistic, ...], holds: Event, is_relative: bool) -> Count:
    """The outcomes in an event, or those outside it where they make fewer cases.

    An event `is_relative` if it does nothing but compare the statistics with one another.
    """
    for shortcut in (by_symmetry, by_race, *SHORTCUTS) if is_relative else SHORTCUTS:
        if found := shortcut(experiment, statistics, holds):
            return found
    found = all_cases(experiment, statistics)
    inside, outside = list[CountedCase](), list[CountedCase]()
    for case in found.cases:
        (inside if holds(case.values) else outside).append(case)
    is_complement = len(outside) < len(inside) and (len(inside) > 2 or len(outside) == 1)
    return found._replace(cases=outside if is_complement else inside, is_complement=is_complement)


def merged(cases: Sequence[CountedCase]) -> list[CountedCase]:
    """Where cases are many, those with the same factors go together, under the label of the first."""
    if len(cases) <= _MOST_LISTED or not all(case.label for case in cases):
        return list(cases)
    alike: dict[object, list[CountedCase]] = {}
    for case in cases:
        alike.setdefault((case.sign, case.product.formula), []).append(case)
    if 2 * len(alike) > len(cases):
        return list(cases)
    return [first if not others else _times(first, len(others) + 1) for first, *others in alike.values()]


def _times(case: CountedCase, times: int) -> CountedCase:
    choice = number(times).to(f"choose one of the {times} cases like ({case.label})")
    return case._replace(
        label=f"{times} like ({case.label})", factors=[choice, *(f for f in case.factors if f.ways != 1)]
    )
