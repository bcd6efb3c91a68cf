"""The joint law of any statistics, by a recurrence: what no textbook count covers is counted here.

First the places whose order matters are filled, one at a time. Then the others are filled one kind of item at a time.
Partial outcomes that have used the same kinds and left the statistics in the same states are merged.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from probcli.core.counting.experiment import Experiment
from probcli.core.counting.factors import Count, CountedCase, Reached, Space, Values, Ways, number, raised
from probcli.core.counting.kinds import kinds_for
from probcli.core.counting.statistics import Spread, Statistic
from probcli.core.errors import Limit
from probcli.core.formula.expr import Expr, Num, sum_of

STEPS = Limit(
    1_000_000, "steps of a recurrence that counts outcomes", "Ask about fewer items, or fewer things at once."
)

# A step of `distinct` or `shape` takes as long as so many others.
_COST_OF_SPREAD = 2
# Past so many steps, only the first rows of the table are shown.
_STEPS_KEPT, _FIRST_ROWS = 20_000, 12

# The kinds that have been used, each as often as it was, the number of places left, and each statistic's state.
_State: TypeAlias = tuple[tuple[int, ...], int, tuple[Any, ...]]
# From a state s to a state t, with N(s) and w(s, t).
_Move: TypeAlias = tuple[_State, _State, Ways, Ways]


class _Stage(NamedTuple):
    """A place that is filled or a kind that is dealt with."""

    place: int | None
    kind: int | None
    moves: list[_Move]


def by_recurrence(experiment: Experiment, statistics: Sequence[Statistic]) -> Count:
    """A case for each value that the statistics can have together."""
    table = _Table(experiment, statistics)
    ordered = [statistic for statistic in statistics if statistic.uses_order]
    places = _places_that_matter(experiment, ordered)
    for place in places:
        table.fill_place(place)
    space, orders = experiment.first_places(len(places)), 1
    if len(ordered) < len(statistics) and len(places) < experiment.size:
        table.fill_by_kinds()
        space = experiment.sequences if ordered else experiment.hands
        orders = math.factorial(experiment.size - len(places)) if ordered and not experiment.replaces else 1
    return _as_count(table.by_values(), orders, space, statistics, bool(ordered))._replace(table=table.rows)


def _places_that_matter(experiment: Experiment, ordered: Sequence[Statistic]) -> Sequence[int]:
    return sorted({place for statistic in ordered for place in statistic.places or range(1, experiment.size + 1)})


def _as_count(law: dict[Values, Ways], orders: int, space: Space, of: Sequence[Statistic], by_place: bool) -> Count:
    kept = "; ".join(dict.fromkeys(statistic.keeps for statistic in of))
    one, each = ("place", "places filled") if by_place else ("kind of item", "kinds dealt with")
    remark = (
        f"Take one {one} at a time. Let N(k, s) count the ways to be in state s with k {each}, where a state holds "
        f"what has been used and: {kept}. From N(0, start) = 1, the recurrence N(k + 1, t) = Σ N(k, s)·w(s, t), "
        "in which w(s, t) counts the choices that lead from s to t, gives the count once all are done."
    )
    remark += f" The items in the other places then have {orders} orders." if orders > 1 else ""
    return Count(
        "a recurrence", space, [CountedCase("", [number(ways * orders)], row) for row, ways in law.items()], remark
    )


class _Table:
    """The number of ways to reach each state."""

    def __init__(self, experiment: Experiment, statistics: Sequence[Statistic]) -> None:
        self.experiment, self.statistics = experiment, statistics
        self.kinds = list(experiment.weights_by(lambda item: tuple(each.key(item) for each in statistics)).items())
        self.ways: dict[_State, Ways] = {((), experiment.size, tuple(each.start for each in statistics)): 1}
        self.steps = self.filled = 0
        self.stages: list[_Stage] = []
        self.is_all_kept = True

    def _advance(self, moves: Iterable[_Move], place: int | None, kind: int | None) -> None:
        self.is_all_kept = self.steps <= _STEPS_KEPT
        if self.is_all_kept:
            self.stages.append(_Stage(place, kind, moves := list(moves)))
        after: dict[_State, Ways] = defaultdict(int)
        for _, state, ways, choices in moves:
            after[state] += ways * choices
        self.ways = after

    def _spend(self, steps: int) -> None:
        self.steps += steps * (1 + _COST_OF_SPREAD * sum(isinstance(each, Spread) for each in self.statistics))
        STEPS.check(self.steps)

    def _is_settled(self, state: _State) -> bool:
        return all(statistic.is_settled(own) for statistic, own in zip(self.statistics, state[2], strict=True))

    def fill_place(self, place: int) -> None:
        self._advance(self._moves_at(place), place, None)
        self.filled += 1

    def _moves_at(self, place: int) -> Iterator[_Move]:
        kinds, replaces = self.kinds, self.experiment.replaces
        if self.experiment.is_circle and place == 1:  # One item keeps its seat, so that rotations count once.
            kinds = [(kinds[0][0], 1)]
        unused = self.experiment.stock - (0 if replaces else self.filled)
        settled = set(filter(self._is_settled, self.ways))
        self._spend((len(self.ways) - len(settled)) * len(kinds) + len(settled))
        for state, ways in self.ways.items():
            used, left, states = state
            if state in settled:  # Any item will do, and it no longer matters which have been used.
                yield state, ((), left - 1, states), ways, unused
                continue
            for kind, (keys, weight) in enumerate(kinds):
                if choices := weight - used.count(kind):
                    moved = [s.step(x, key, place) for s, x, key in zip(self.statistics, states, keys, strict=True)]
                    now_used = () if replaces else tuple(sorted((*used, kind)))
                    yield state, (now_used, left - 1, tuple(moved)), ways, choices

    def fill_by_kinds(self) -> None:
        """Fill the places that are left, in no order unless items are replaced."""
        last_kind = [{keys[i]: kind for kind, (keys, _) in enumerate(self.kinds)} for i in range(len(self.statistics))]
        later = self.experiment.stock
        for kind, (keys, weight) in enumerate(self.kinds):
            later -= weight
            ends = [last[key] == kind for last, key in zip(last_kind, keys, strict=True)]
            self._advance(self._moves_with(kind, later, ends), None, kind)

    def _moves_with(self, kind: int, later: Ways, ends: Sequence[bool]) -> Iterator[_Move]:
        keys = self.kinds[kind][0]
        for state, ways in self.ways.items():
            used, left, states = state
            choices = self._choices(kind, used, left, later)
            self._spend(len(choices))
            for count, share in choices:
                moved = tuple(map(_after, self.statistics, states, keys, [count] * len(keys), ends))
                yield state, (used[used.count(kind) :], left - count, moved), ways, share

    def _choices(self, kind: int, used: tuple[int, ...], left: int, later: Ways) -> list[tuple[int, Ways]]:
        """How many of a kind can be taken so that the later kinds can fill the rest, each with its ways."""
        weight = self.kinds[kind][1]
        if self.experiment.replaces:
            least = left if kind == len(self.kinds) - 1 else 0
            return [(count, math.comb(left, count) * raised(weight, count)) for count in range(least, left + 1)]
        here = weight - used.count(kind)
        least = max(0, left - (later - len(used) + used.count(kind)))
        return [(count, math.comb(here, count)) for count in range(least, min(left, here) + 1)]

    def by_values(self) -> dict[Values, Ways]:
        law: dict[Values, Ways] = defaultdict(int)
        for state, ways in self.ways.items():
            law[self._values(state)] += ways
        return law

    def _values(self, state: _State) -> Values:
        return tuple(each.value(own) for each, own in zip(self.statistics, state[2], strict=True))

    def rows(self, wanted: set[Values]) -> tuple[str, list[Reached]]:
        """A title, and the states that lead to these values; or of a long recurrence, the first states."""
        if not self.is_all_kept:
            return "How the recurrence begins", list(islice(self._written(self.stages), _FIRST_ROWS))
        stages, ends = list[_Stage](), {state for state in self.ways if self._values(state) in wanted}
        for stage in reversed(self.stages):
            stages.insert(0, stage._replace(moves=[move for move in stage.moves if move[1] in ends]))
            ends = {move[0] for move in stages[0].moves}
        return "The states that lead to what is counted", list(self._written(stages))

    def _written(self, stages: Sequence[_Stage]) -> Iterator[Reached]:
        kinds = kinds_for(self.experiment, self.statistics)
        by_keys = {tuple(each.key(kind.item) for each in self.statistics): kind.name for kind in kinds}
        names = [by_keys[keys] for keys, _ in self.kinds]
        for place, kind, moves in stages:
            terms: dict[_State, list[Expr]] = defaultdict(list)
            for _, state, ways, choices in moves:
                terms[state].append(Num(ways) if choices == 1 else Num(ways) * choices)
            stage = f"place {place}" if kind is None else names[kind]
            for state, own in terms.items():
                yield Reached(stage, self._words(state, names, by_kinds=place is None), sum_of(own))

    def _words(self, state: _State, names: Sequence[str], by_kinds: bool) -> str:
        used, left, states = state
        gone = ", ".join(f"{times} × {names[kind]}" for kind, times in Counter(used).items())
        own = [statistic.words(each) for statistic, each in zip(self.statistics, states, strict=True)]
        return "; ".join([f"used {gone}"] * bool(used) + [f"{left} to fill"] * by_kinds + own)


def _after(statistic: Statistic, state: Any, key: Any, count: int, is_last: bool) -> Any:
    if count and not statistic.uses_order:
        state = statistic.add(state, key, count)
    return statistic.close(state, key) if is_last else state
