"""Counts in two stages, as of a straight or a flush: one choice about the suits, and one about the ranks."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from probcli.core.counting.experiment import RANK, RANKS, SUIT, Experiment, Item
from probcli.core.counting.factors import (
    Choice,
    Count,
    CountedCase,
    Event,
    Values,
    Ways,
    choose,
    factorial,
    number,
    power,
)
from probcli.core.counting.statistics import Distinct, Statistic, Straight


class Stage(NamedTuple):
    """An outcome of the `whole` experiment is one of the `rest`, with a choice `before` it or `after` it."""

    whole: Experiment
    rest: Experiment
    before: Sequence[Choice] = ()
    after: Sequence[Choice] = ()

    def followed_by(self, count: Count, with_fixed: Callable[[Values], Values]) -> Count:
        """A count of the rest, as one of the whole experiment."""
        are_hands = count.space == self.rest.hands and not self.whole.replaces
        rest = count.space.rest or number(1)
        order = [] if are_hands or rest.ways == 1 else [rest]

        def whole(case: CountedCase) -> CountedCase:
            factors = [*self.before, *case.factors, *order, *self.after]
            return case._replace(factors=factors, values=case.values and with_fixed(case.values))

        cases = count.cases
        if count.is_complement:
            cases = [CountedCase("all", [count.space.total]), *(case._replace(sign=-case.sign) for case in cases)]
        return Count(count.method, self.whole.hands if are_hands else self.whole.sequences, list(map(whole, cases)))


def first_stage(experiment: Experiment, statistic: Statistic, value: Any, others: Sequence[Statistic]) -> Stage | None:
    """The choice that makes the values all alike or all different, if the `others` cannot see which was made."""
    if not isinstance(statistic, Distinct) or experiment.uses_all or not experiment.is_fair:
        return None
    by_value = list(experiment.sorted_by(statistic.key).values())
    looks = [_looks(experiment, items, others) for items in by_value]
    if value == experiment.size <= len(by_value) and set(map(len, looks)) == {1}:
        return _all_different(experiment, statistic, by_value)
    if value == 1 and statistic.view == SUIT and looks.count(looks[0]) == len(looks) > 1:
        return _one_suit(experiment, by_value)
    return None


def _looks(experiment: Experiment, items: Sequence[Item], statistics: Sequence[Statistic]) -> Counter[Values]:
    """How many of the items look each way to the statistics."""
    looks = Counter[Values]()
    for item in items:
        looks[tuple(statistic.key(item) for statistic in statistics)] += experiment.weights[item]
    return looks


def _all_different(experiment: Experiment, statistic: Statistic, by_value: Sequence[Sequence[Item]]) -> Stage | None:
    weight, *unlike = set(map(experiment.weight_of, by_value))
    if unlike:
        return None
    values = Experiment("draw", experiment.size, {items[0]: 1 for items in by_value}, view=statistic.view)
    return Stage(experiment, values, after=_one_of_each(experiment, weight))


def _one_suit(experiment: Experiment, suits: Sequence[Sequence[Item]]) -> Stage | None:
    if experiment.size > len(suits[0]) and not experiment.replaces:
        return None
    ranks = Experiment(experiment.mode, experiment.size, dict.fromkeys(suits[0], 1), view=RANK)
    return Stage(experiment, ranks, before=[choose(len(suits), 1).to("choose the suit")])


def by_straights(experiment: Experiment, statistics: Sequence[Statistic], holds: Event) -> Count | None:
    """Consecutive values that are all as likely: choose the lowest, and then an item of each value."""
    if len(statistics) != 1 or not isinstance(statistics[0], Straight) or holds((0,)) == holds((1,)):
        return None
    size, view, weights = experiment.size, statistics[0].view, experiment.weights_by(statistics[0].key)
    values, (weight, *unlike) = sorted(weights), set(weights.values())
    if unlike:
        return None
    starts = sum(high - low == size - 1 for low, high in zip(values, values[size - 1 :], strict=False))
    has_low_ace = view == RANK and 1 < size < len(RANKS)
    factors = [number(starts + has_low_ace).to(f"choose the lowest of {size} consecutive {view.noun}s")]
    factors += _one_of_each(experiment, weight)
    if experiment.replaces:
        factors.append(factorial(size).to("put them in order"))
    return Count("counting", experiment.hands, [CountedCase("", factors)], is_complement=holds((0,)))


def _one_of_each(experiment: Experiment, weight: Ways) -> list[Choice]:
    each = power(number(weight), experiment.size).to(f"for each take one of its {weight} {experiment.noun}")
    return [each] if weight != 1 else []
