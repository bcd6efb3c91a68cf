"""Statistics for which "at most" or "at least" is easier to count than "exactly", such as max, first and run."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, combinations_with_replacement
from operator import attrgetter
from typing import Any, NamedTuple

from probcli.core.counting.experiment import ITSELF, Experiment, Group
from probcli.core.counting.factors import (
    Choice,
    Count,
    CountedCase,
    Event,
    Space,
    Ways,
    choose,
    multiplied,
    number,
    raised,
    signed_sum,
)
from probcli.core.counting.statistics import Apart, Commonest, First, Largest, Last, Run, Smallest, Statistic, Total
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Sym
from probcli.core.formula.notation import superscript, text_of
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import INF

_MOST_LISTED, _FEW_DICE, _MOST_LEVELS, _FEW_FOR_SHAPES = 16, 3, 100, 8


@dataclass(frozen=True)
class Levels:
    """Levels that letters may leave with no list: that `at` each index from 0 to `top`."""

    top: Ways
    at: Callable[[Ways], Any]

    def __getitem__(self, index: Ways) -> Any:
        return self.at(index)

    def __iter__(self) -> Iterator[Any]:
        return map(self.at, range(int(self.top) + 1))


def _levels(experiment: Experiment, top: Ways, at: Callable[[Ways], Any]) -> Levels | list[Any]:
    return Levels(top, at) if experiment.has_letters else list(map(at, range(top + 1)))


class Ladder(NamedTuple):
    """`up_to(i)` counts the outcomes whose value is among the first i + 1 `levels`, which are a sequence or `Levels`.

    `exactly(i)` has the choices that give just that level, or none where a difference is the way.
    """

    space: Space
    levels: Any
    up_to: Callable[[int], Choice]
    exactly: Callable[[int], list[Choice]] = lambda _: []

    def between(self, low: int, high: int) -> list[CountedCase]:
        """The outcomes whose level is from the one to the other."""
        if low == high and (choices := self.exactly(low)):
            return [CountedCase("", choices)]
        below = [CountedCase("", [self.up_to(low - 1)], sign=-1)] if low else []
        return [CountedCase("", [self.up_to(high)]), *(case for case in below if case.ways)]


def by_range(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """An event that is one stretch of a ladder."""
    ladder = ladder_of(experiment, statistics)
    if ladder is None:
        return None
    inside = [index for index, level in enumerate(ladder.levels) if holds((level,))]
    if len(inside) in (0, len(ladder.levels)):
        return Count("counting", ladder.space, [], is_complement=bool(inside))
    if inside[-1] - inside[0] >= len(inside):
        return None
    low, high = inside[0], inside[-1]
    if 0 < low <= high == len(ladder.levels) - 1 and (low < high or not ladder.exactly(low)):
        return Count("counting", ladder.space, ladder.between(0, low - 1), is_complement=True)
    return Count("counting", ladder.space, ladder.between(low, high))


def by_levels(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """A case for each level of a ladder."""
    ladder = ladder_of(experiment, statistics)
    if ladder is None or (isinstance(ladder.levels, Levels) and is_lettered(ladder.levels.top)):
        return None
    ladder, cases = ladder._replace(up_to=cache(ladder.up_to)), []
    for index, level in enumerate(ladder.levels):
        first, *less = ladder.between(index, index)
        difference = signed_sum([(case.sign, case.product) for case in (first, *less)])
        reason = ", less the ways to ".join(case.factors[0].reason for case in (first, *less))
        cases.append(CountedCase("", [difference.to(reason)] if less else first.factors, (level,)))
    return Count("counting", ladder.space, [case for case in cases if case.ways])


def ladder_of(experiment: Experiment, statistics: Sequence[Statistic]) -> Ladder | None:
    """That of one statistic, if it has one."""
    match statistics:
        case [Largest() | Smallest() as extreme]:
            return _extreme(experiment, extreme)
        case [First(group=group) | Last(group=group) as end] if group.items and experiment.uses_all:
            return _end_of_group(experiment, group, isinstance(end, Last))
        case [First(group=group)] if group.items:
            return _first_hit(experiment, group)
        case _ if experiment.has_letters:
            return None
        case [Commonest() as commonest] if experiment.is_fair and experiment.size > _FEW_FOR_SHAPES:
            return _commonest(experiment, commonest)
        case [statistic] if experiment.replaces:
            return _of_trials(experiment, statistic)
    return None


def _of_trials(experiment: Experiment, statistic: Statistic) -> Ladder | None:
    are_alike = set(experiment.weights.values()) == {1}
    match statistic:
        case Total() if experiment.span and experiment.size > _FEW_DICE:
            return _sum_of_dice(experiment)
        case Run(groups=[group]):
            return _runs(experiment, group)
        case Run() if are_alike and statistic.view == ITSELF:
            return _runs_of_any(experiment)
        case Apart(group=group):
            runs = _runs(experiment, group)
            return Ladder(runs.space, [1, 0], lambda index: runs.up_to(experiment.size if index else 1))
    return None


def _extreme(experiment: Experiment, extreme: Statistic) -> Ladder:
    size, is_largest = experiment.size, isinstance(extreme, Largest)
    levels, names, weights = _in_order(experiment, extreme)

    def up_to(index: int) -> Choice:
        bound = f"{'at most' if is_largest else 'at least'} {names[index]}"
        return experiment.take(weights[index], size).to(f"take all {size} from those that are {bound}")

    def exactly(index: int) -> list[Choice]:
        if experiment.replaces or weights[index] - (weights[index - 1] if index else 0) != 1:
            return []
        others = f"{size - 1} of the {weights[index] - 1} {'below' if is_largest else 'above'} it"
        return [choose(weights[index] - 1, size - 1).to(f"take {names[index]}, and {others}")]

    return Ladder(experiment.hands, levels, up_to, exactly)


def _in_order(experiment: Experiment, extreme: Statistic) -> tuple[Any, Any, Any]:
    """The values that a max or min can have, their names, and the weight of the items that reach no further."""
    is_largest = isinstance(extreme, Largest)
    if experiment.has_letters and (span := experiment.span):
        values = Levels(span.length - 1, lambda index: span.low + index if is_largest else span.high - index)
        return values, values, Levels(values.top, lambda index: index + 1)
    by_level = experiment.sorted_by(extreme.key)
    levels = sorted(by_level, reverse=not is_largest)
    weights = list(accumulate(experiment.weight_of(by_level[level]) for level in levels))
    return levels, [extreme.view.word(by_level[level][0]) for level in levels], weights


def law_of_extreme(experiment: Experiment, extreme: Statistic, x: Expr) -> tuple[Expr, Ways, Ways]:
    """The pmf at x of the max or min of consecutive numbers, and its least and greatest value."""
    assert experiment.span
    (low, high), size, is_largest = experiment.span, experiment.size, isinstance(extreme, Largest)
    within, beyond = (x - (low - 1), x - low) if is_largest else (high + 1 - x, high - x)
    ways = within**size - beyond**size if experiment.replaces else ops.choose(beyond, size - 1)
    room = 0 if experiment.replaces else size - 1
    return ways / experiment.hands.total.formula, low + room * is_largest, high - room * (not is_largest)


def by_ends(experiment: Experiment, statistics: Sequence[Statistic]) -> Count | None:
    """A case for each smallest and largest value, where both are asked about."""
    if len(statistics) != 2 or set(map(type, statistics)) != {Smallest, Largest}:
        return None
    by_level, view = experiment.sorted_by(statistics[0].key), statistics[0].view
    levels = sorted(by_level)
    if len(levels) > _MOST_LEVELS:
        return None
    weights = [experiment.weight_of(by_level[level]) for level in levels]
    cases = []
    for i, j in combinations_with_replacement(range(len(levels)), 2):
        low, high = (view.word(by_level[levels[end]][0]) for end in (i, j))
        values = tuple(levels[j if isinstance(statistic, Largest) else i] for statistic in statistics)
        cases.append(CountedCase(f"{low} to {high}", [_with_both_ends(experiment, weights[i : j + 1])], values))
    return Count("counting", experiment.hands, list(filter(attrgetter("ways"), cases)))


def _with_both_ends(experiment: Experiment, weights: Sequence[Ways]) -> Choice:
    """The ways to take all from a range of values with these weights, and some from each of its ends."""
    size, inner = experiment.size, sum(weights[1:-1])
    if len(weights) == 1:
        return experiment.take(weights[0], size).to(f"take all {size} of that value")
    if not experiment.replaces and weights[0] == weights[-1] == 1 < size:
        return choose(inner, size - 2).to(f"take the two ends, and {size - 2} of the {inner} between them")
    within = [(1, sum(weights)), (-1, inner + weights[0]), (-1, inner + weights[-1]), (1, inner)]
    ways = signed_sum([(sign, experiment.take(weight, size)) for sign, weight in within if weight])
    return ways.to("stay within the ends, less the ways that miss each, plus those that miss both")


def _commonest(experiment: Experiment, commonest: Commonest) -> Ladder | None:
    """For values that are all as likely. No value occurs more than k times by a generating function."""
    weight, *others = experiment.weights_by(commonest.key).values()
    size, values, noun = experiment.size, len(others) + 1, commonest.view.noun
    if set(others) != {weight}:
        return None
    levels = range(-(-size // values), (size if experiment.replaces else min(size, weight)) + 1)

    def up_to(index: int) -> Choice:
        own = [experiment.take(weight, times).ways for times in range(levels[index] + 1)]
        return _coefficient(experiment, own, values).to(
            f"have no {noun} more than {levels[index]} times. Each {noun} gives a factor, with a term for each number "
            f"of times that it may occur, and [x{superscript(size)}] takes that coefficient of the product"
        )

    def exactly(index: int) -> list[Choice]:
        if experiment.replaces or levels[index] < weight:
            return []
        taken = enumerate(range(weight, size + 1, weight), 1)
        terms = [((-1) ** (i + 1), [choose(values, i), choose(experiment.stock - n, size - n)]) for i, n in taken]
        reason = f"take all {weight} of some {noun}, by inclusion and exclusion of the {noun}s that are complete"
        return [signed_sum([(sign, multiplied(factors)) for sign, factors in terms]).to(reason)]

    return Ladder(experiment.hands, levels, up_to, exactly)


def _coefficient(experiment: Experiment, own: Sequence[int], values: int) -> Choice:
    """The ways to fill the places from so many values, where one value can occur j times in `own[j]` ways."""
    size, is_ordered, ways = experiment.size, experiment.replaces, [1]
    for n in range(1, size + 1):  # Miller's recurrence for a power of a polynomial.
        weights = (own[j] * math.comb(n, j) ** is_ordered * ways[n - j] for j in range(1, min(n + 1, len(own))))
        ways.append(sum(((values + 1) * j - n) * weight for j, weight in enumerate(weights, 1)) // n)

    def term(j: int) -> str:
        power = "x" if j == 1 else f"x{superscript(j)}{f'/{j}!' * is_ordered}"
        return power if own[j] == 1 else f"{own[j]}{power}"

    terms = map(term, range(1, len(own))) if len(own) <= 4 else [term(1), term(2), "…", term(len(own) - 1)]
    text = f"{f'{size}!·' * is_ordered}[x{superscript(size)}](1 + {' + '.join(terms)}){superscript(values)}"
    return Choice(Sym(text, ways[-1]), ways[-1])


def _first_hit(experiment: Experiment, group: Group) -> Ladder:
    size, hits = experiment.size, experiment.weight_of(group.items)

    def around(misses: int, filled: int) -> list[Choice]:
        left = experiment.stock if experiment.replaces else experiment.stock - filled
        before = experiment.line_up(experiment.stock - hits, misses).to(f"miss {group.name} {misses} times")
        after = experiment.line_up(left, size - filled).to(f"fill the last {size - filled} places freely")
        hit = number(hits).to(f"get {group.name} in place {filled}")
        parts = [(before, misses), (hit, filled != misses), (after, size != filled and experiment.is_fair)]
        return [factor for factor, is_needed in parts if is_needed]

    def up_to(index: int) -> Choice:
        return multiplied(around(size - index, size - index)).to(
            f"miss {group.name} in the first {size - index} places"
        )

    def exactly(index: int) -> list[Choice]:
        return around(size - index, size - index + 1) if index else []

    levels = _levels(experiment, size, lambda index: size + 1 - index if index > 0 else INF)
    return Ladder(experiment.sequences, levels, up_to, exactly)


def _end_of_group(experiment: Experiment, group: Group, is_last: bool) -> Ladder:
    """The first or the last of a group in a shuffle, where only the places of its items matter."""
    size, hits = experiment.size, experiment.weight_of(group.items)
    levels = _levels(experiment, size - hits, lambda index: hits + index if is_last else size - hits + 1 - index)
    end, side = ("first", "earlier") if is_last else ("last", "later")

    def up_to(index: int) -> Choice:
        return choose(hits + index, hits).to(f"put all {hits} {group.plural} in the {end} {hits + index} places")

    def exactly(index: int) -> list[Choice]:
        reason = f"put one of the {hits} {group.plural} in place {levels[index]}, and the others in {side} places"
        return [choose(hits + index - 1, hits - 1).to(reason)]

    return Ladder(experiment.places_of(group), levels, up_to, exactly)


def _sum_of_dice(experiment: Experiment) -> Ladder:
    size, faces, low = experiment.size, len(experiment.weights), min(experiment.weights)

    def share_out(excess: int, bars: int, how: str) -> Choice:
        def term(over: int) -> Choice:
            stars_and_bars = choose(excess - over * faces + bars, bars)
            return multiplied([choose(size, over), stars_and_bars]) if over else stars_and_bars

        return signed_sum([((-1) ** over, term(over)) for over in range(excess // faces + 1)]).to(
            f"start each of the {size} at {low} and share {how}{excess} more among them by stars and bars, "
            f"with inclusion and exclusion of those that pass {low + faces - 1}"
        )

    levels = range(size * low, size * (low + faces - 1) + 1)
    return Ladder(
        experiment.sequences, levels, lambda i: share_out(i, size, "at most "), lambda i: [share_out(i, size - 1, "")]
    )


def _runs(experiment: Experiment, group: Group) -> Ladder:
    hit = experiment.weight_of(group.items)
    miss = experiment.stock - hit

    def up_to(longest: int) -> Choice:
        # This is the recurrence that is shown less its own previous step, which leaves two terms.
        counts: list[Ways] = [experiment.stock**n for n in range(longest + 1)]
        too_long = raised(hit, longest + 1)
        for n in range(longest + 1, experiment.size + 1):
            before = miss * counts[n - longest - 2] if n > longest + 1 else 1
            counts.append(experiment.stock * counts[-1] - too_long * before)
        reason = f"have at most {longest} of {group.name} in a row"
        if longest < experiment.size:
            reason += f". {_recurrence(hit, miss, longest, counts)}"
        return number(counts[-1]).to(reason)

    return Ladder(experiment.sequences, range(experiment.size + 1), up_to)


def _runs_of_any(experiment: Experiment) -> Ladder:
    """A run of k is k − 1 repeats in a row, where a repeat is a trial that equals the one before."""
    steps = Experiment("repeat", experiment.size - 1, {"repeat": 1, "change": experiment.stock - 1})
    repeats = _runs(steps, Group("the repeats", "repeats", frozenset(["repeat"])))

    def up_to(index: int) -> Choice:
        later = repeats.up_to(index)
        reason = f"fill place 1, then in the other {steps.size} repeat the last value or change it, and {later.reason}"
        return multiplied([number(experiment.stock), later]).to(reason)

    return Ladder(experiment.sequences, range(1, experiment.size + 1), up_to)


def _recurrence(hit: Ways, miss: Ways, longest: int, counts: Sequence[Ways]) -> str:
    def term(run: int) -> str:
        weight = miss * raised(hit, run)
        return f"a(n − {run + 1})" if weight == 1 else f"{text_of(weight)}·a(n − {run + 1})"

    terms = map(term, range(longest + 1)) if longest < 4 else [term(0), term(1), "…", term(longest)]
    listed = [*map(text_of, counts[:_MOST_LISTED]), *(["…"] if len(counts) > _MOST_LISTED else [])]
    return (
        f"Call that a(n) for n places. By the length of the opening run, a(n) = {' + '.join(terms)} for n > {longest}, "
        f"and from a(0) it goes {', '.join(listed)}"
    )
