"""An event about one statistic, where the sizes have letters. Its values cannot be listed, so they go in stretches."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations, groupby
from operator import attrgetter
from typing import Any

from probcli.core.counting.experiment import Experiment, Group, Span, needs_numbers
from probcli.core.counting.factors import (
    Choice,
    Count,
    CountedCase,
    Event,
    Space,
    Ways,
    choose,
    factorial,
    falling,
    multiplied,
    number,
    signed_sum,
)
from probcli.core.counting.kinds import hands_after
from probcli.core.counting.ladders import Ladder, Levels, ladder_of
from probcli.core.counting.orders import in_runs
from probcli.core.counting.statistics import Distinct, HowMany, Matches, Runs, Statistic
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, has_letters, sum_of
from probcli.core.numeric.numbers import is_lettered
from probcli.core.symbolic.cases import along, fresh_name
from probcli.core.symbolic.sums import sum_between

_MOST_LISTED, _FEW_VALUES = 8, 4


def sides_of(span: Span, holds: Callable[[Any], object]) -> tuple[list[Span], list[Span]]:
    """The stretches of a span in which something is false, and those in which it is true."""
    stretches = along(fresh_name("x"), span.low, span.high, True, lambda value: bool(holds(value)))
    sides: tuple[list[Span], list[Span]] = [], []
    for truth, (first, *others) in groupby(stretches, attrgetter("outcome")):
        sides[truth].append(Span(first.low, [first, *others][-1].high))
    return sides


def by_stretches(
    experiment: Experiment, statistics: Sequence[Statistic], holds: Event, fixed: Mapping[Statistic, Any]
) -> Count | None:
    """The event or its complement, whichever is shorter: one stretch of a ladder, or a few single values."""
    if ladder := ladder_of(experiment, statistics):
        return _shorter(ladder.space, *(_of_ladder(ladder, side) for side in _sides_of_ladder(ladder, holds)))
    return _by_values(experiment, statistics[0], holds, fixed.get(statistics[0])) if len(statistics) == 1 else None


def _by_values(experiment: Experiment, statistic: Statistic, holds: Event, fixed: Ways | None) -> Count | None:
    if (law := _law(experiment, statistic)) is None:
        return None
    space, values, exactly = law
    if fixed is not None:
        is_possible = Span(fixed, fixed).lies_in(values) and holds((fixed,))
        return Count("counting", space, [CountedCase("", exactly(fixed))] if is_possible else [])
    outside, inside = sides_of(values, lambda value: holds((value,)))
    found = _shorter(space, _one_by_one(outside, exactly), _one_by_one(inside, exactly))
    if found is None and isinstance(statistic, HowMany) and len(inside) == 1:
        return Count("counting", space, [CountedCase("", [_any_count_in(experiment, statistic.group, inside[0])])])
    return found


def _shorter(space: Space, outside: list[CountedCase] | None, inside: list[CountedCase] | None) -> Count | None:
    counts = [Count("counting", space, c, is_complement=c is outside) for c in (inside, outside) if c is not None]
    return min(counts, key=lambda count: len(count.cases), default=None)


def _sides_of_ladder(ladder: Ladder, holds: Event) -> tuple[list[Span], list[Span]]:
    levels = ladder.levels
    if isinstance(levels, Levels):
        return sides_of(Span(0, levels.top), lambda index: holds((levels[index],)))
    sides: tuple[list[Span], list[Span]] = [], []
    for truth, (first, *others) in groupby(range(len(levels)), lambda index: holds((levels[index],))):
        sides[truth].append(Span(first, first + len(others)))
    return sides


def _of_ladder(ladder: Ladder, stretches: Sequence[Span]) -> list[CountedCase] | None:
    if len(stretches) > 1:
        return None
    return [case for stretch in stretches for case in ladder.between(*stretch)]


def _one_by_one(stretches: Sequence[Span], exactly: Callable[[Ways], Sequence[Choice]]) -> list[CountedCase] | None:
    if not all(stretch.length in range(_MOST_LISTED + 1) for stretch in stretches):
        return None
    values = [stretch.low + step for stretch in stretches for step in range(stretch.length)]
    return [CountedCase("", exactly(value), (value,)) for value in values]


def _law(experiment: Experiment, statistic: Statistic) -> tuple[Space, Span, Callable[[Ways], Sequence[Choice]]] | None:
    """The outcomes, the values of the statistic, and the choices that give any one of those."""
    size, is_shuffle = experiment.size, experiment.mode == "shuffle"
    match statistic:
        case HowMany():
            return experiment.hands, Span(0, size), partial(_so_many, experiment, statistic)
        case Distinct() if experiment.replaces and set(experiment.values_by_weight(statistic.key)) == {1}:
            return experiment.sequences, Span(1, min(experiment.stock, size)), partial(_different, experiment)
        case Distinct() if not experiment.has_spans and len(experiment.weights) <= _FEW_VALUES:
            return experiment.hands, Span(1, len(experiment.weights)), partial(_of_few_values, experiment)
        case Matches() if is_shuffle and experiment.has_spans:
            return experiment.sequences, Span(0, size), partial(_matching, size)
        case Runs(groups=[group]) if is_shuffle:
            hits = experiment.weight_of(group.items)
            return experiment.places_of(group), Span(1, hits), partial(in_runs, experiment, group)
    return None


def _so_many(experiment: Experiment, statistic: Statistic, count: Ways) -> Sequence[Choice]:
    hands = hands_after(experiment, [statistic.fixed_at(count)], ())
    return (
        hands[0].factors if hands else [number(0).to(f"take {count} of {statistic.group.name}, which cannot be done")]
    )


def _any_count_in(experiment: Experiment, group: Group, counts: Span) -> Choice:
    size, hits = experiment.size, experiment.weight_of(group.items)
    others = Num(experiment.stock - hits)

    def ways(i: Expr) -> Expr:
        if experiment.replaces:
            return ops.choose(size, i) * Num(hits) ** i * others ** (Num(size) - i)
        return ops.choose(hits, i) * ops.choose(others, size - i)

    return number(sum_between(*counts, ways)).to(f"add the ways for each number of {group.name} in {counts}")


def _different(experiment: Experiment, count: Ways) -> list[Choice]:
    size, values = experiment.size, experiment.stock
    if count == size:
        return [falling(values, size).to(f"fill the {size} places from the {values} values with no repeat")]
    if count == size - 1:
        rest = falling(values, count).to(f"fill that pair and the others from the {values} values with no repeat")
        return [choose(size, 2).to("choose the two places that are alike"), rest]
    chosen = [choose(values, count).to(f"choose {count} of the {values} values")] if count != values else []
    each = _alternating(count - 1, lambda i: ops.choose(count, i) * (count - i) ** size)
    return [*chosen, each.to(f"use each of {count} values at least once, by inclusion and exclusion")]


def _of_few_values(experiment: Experiment, count: Ways) -> list[Choice]:
    if is_lettered(count):
        raise needs_numbers()
    count, weights, terms = int(count), experiment.weights.values(), list[tuple[int, Choice]]()
    for used in range(count, 0, -1):
        times = [] if used == count else [choose(len(weights) - used, count - used)]
        within = [experiment.take(sum(some), experiment.size) for some in combinations(weights, used)]
        terms += [((-1) ** (count - used), multiplied([*times, ways])) for ways in within]
    return [signed_sum(terms).to(f"take all from {count} of the values" + ", less those that miss one" * (count > 1))]


def _matching(size: Ways, count: Ways) -> list[Choice]:
    share = _alternating(size - count, lambda i: 1 / ops.factorial(i))
    share = share.to("keep the share of those orders in which none is in its place, by inclusion and exclusion")
    if not count:
        return [factorial(size).to(f"order all {size}"), share]
    ways = factorial(size).formula / factorial(count).formula
    return [Choice(ways, ways.value, f"choose the {count} that match and order the other {size - count}"), share]


def _alternating(last: Ways, term: Callable[[Expr], Expr]) -> Choice:
    """Σ (−1)ⁱ·term(i) from 0 to `last`, written out where it can be and is short."""
    if is_lettered(last) or (last >= _MOST_LISTED and has_letters(term(Num(0)))):
        return number(sum_between(0, last, lambda i: Num(-1) ** i * term(i)))
    formula = sum_of(-term(Num(i)) if i % 2 else term(Num(i)) for i in range(int(last) + 1))
    return Choice(formula, formula.value)
