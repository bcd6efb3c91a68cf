"""The count of an event: at once where that is short, and otherwise as a sum of short ones with their signs."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple

from probcli.core.calc.language.trees import (
    ALWAYS,
    Compiled,
    Value,
    all_of,
    any_of,
    compiled,
    int_if_whole,
    is_event,
    literal,
    require_value,
    variables,
)
from probcli.core.calc.laws.counted import Counted
from probcli.core.counting.count import all_cases, cases_in, count_by_hand, merged
from probcli.core.counting.experiment import Experiment, Group, Item
from probcli.core.counting.factors import Count, Values
from probcli.core.counting.kinds import MOST_NAMED, set_name
from probcli.core.counting.statistics import At, HowMany, Statistic, aligned
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import require_whole
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, operands, rewrite
from probcli.core.formula.notation import text_of

_FEW_CASES, _MOST_SPLITS = 6, 4


class Tally(NamedTuple):
    """The count of an event, and the names of the statistics whose values its cases have."""

    found: Count
    names: list[str]

    @property
    def is_short(self) -> bool:
        return len(self.names) == 1 or len(merged(self.found.cases)) <= _FEW_CASES


class Term(NamedTuple):
    """An event that is counted so many `times` in a sum. It has no tally if it is certain."""

    times: int
    event: Expr
    tally: Tally | None


def terms_of(law: Counted, event: Expr) -> list[Term]:
    """The event alone, or the terms of its inclusion and exclusion, with those that have the same count as one."""
    if law.experiment.has_letters:
        _require_whole_bounds(event)
    terms = _short_terms(law, event, _MOST_SPLITS)
    if terms is None:
        return [Term(1, event, _tally(law, event, by_hand=False))]
    return _gathered(terms) or terms[:1]


def _require_whole_bounds(event: Expr) -> None:
    """A letter that a statistic is compared with is a count too."""
    for node in nodes(event):
        match node:
            case Call(name, (Sym(), Num(bound)) | (Num(bound), Sym())) if name in COMPARISONS:
                require_whole(bound)


def _gathered(terms: Sequence[Term]) -> list[Term]:
    alike: dict[object, list[Term]] = {}
    for term in sorted(terms, key=lambda term: len(operands(term.event, "and")) if term.tally else 0):
        alike.setdefault(_count_as_written(term.tally), []).append(term)
    gathered = [group[0]._replace(times=sum(term.times for term in group)) for group in alike.values()]
    return [term for term in gathered if term.times and (term.tally is None or term.tally.found.ways)]


def _count_as_written(tally: Tally | None) -> object:
    if tally is None:
        return None
    count = tally.found
    return count.space.total.formula, count.is_complement, *((case.sign, case.product.formula) for case in count.cases)


def _short_terms(law: Counted, event: Expr, splits: int) -> list[Term] | None:
    """None if so many splits do not lead to short counts."""
    if event == ALWAYS:
        return [Term(1, event, None)]
    tally = _tally(law, event, by_hand=True)
    if tally and tally.is_short:
        return [Term(1, event, tally)]
    terms = []
    for sign, part in _split(law, event) if splits else ():
        if (found := _short_terms(law, part, splits - 1)) is None:
            return None
        terms += [term._replace(times=sign * term.times) for term in found]
    return terms or None


def _split(law: Counted, event: Expr) -> list[tuple[int, Expr]]:
    """A and not B and not C is A, less A and B, less A and C, plus all three. Failing that, likewise for A or B."""
    parts = operands(event, "and")
    ruled_out = {part: other for part in parts if (other := _excluded(law, part)) is not None}
    if 0 < len(ruled_out) <= _MOST_SPLITS:
        kept = [part for part in parts if part not in ruled_out]
        subsets = (some for size in range(len(ruled_out) + 1) for some in combinations(ruled_out.values(), size))
        return [((-1) ** len(some), all_of([*kept, *some])) for some in subsets]
    return _split_union(parts)


def _split_union(parts: Sequence[Expr]) -> list[tuple[int, Expr]]:
    for part in parts:
        first, *others = operands(part, "or")
        if others:
            second, rest = any_of(others), all_of(other for other in parts if other is not part)
            return [(1, all_of([rest, first])), (1, all_of([rest, second])), (-1, all_of([rest, first, second]))]
    return []


def _excluded(law: Counted, event: Expr) -> Expr | None:
    """The complement, where that is simpler: what follows `not`, or the one value that an event rules out."""
    if isinstance(event, Call) and event.name == "not":
        return event.args[0]
    names = variables(event)
    if len(names) != 1 or law.statistics[names[0]].uses_order:
        return None
    outside = _values_outside(law, event, names[0])
    return ops.equals(Sym(names[0]), literal(outside[0])) if len(outside) == 1 else None


def _values_outside(law: Counted, event: Expr, name: str) -> list[Value]:
    """Those that an event about one statistic rules out. There are none if its complement is no simpler."""
    if law.experiment.has_letters:
        tally = _tally(law, event, by_hand=True) if isinstance(law.statistics[name], HowMany) else None
        return [case.values[0] for case in tally.found.cases] if tally and tally.found.is_complement else []
    truth = compiled(event, [name])
    values = {case.values for case in all_cases(law.experiment, (law.statistics[name],)).cases}
    return [value for (value,) in values if len(values) > 2 and truth([value]) != 1]


def _tally(law: Counted, event: Expr, by_hand: bool) -> Tally | None:
    """None if it is to be `by_hand`, and a course has no count for it."""
    statistics = dict(law.statistics)
    event = rewrite(event, lambda node: _as_indicator(law.experiment, statistics, node))
    names = variables(event)
    experiment, statistics = aligned(law.experiment, statistics)
    truth, asked = compiled(event, names), tuple(statistics[name] for name in names)

    def holds(values: Values) -> bool:
        return bool(require_value(truth(values)))

    is_relative = all(type(node) is Sym or is_event(node) for node in nodes(event))
    fixed = {statistics[name]: value for name, value in _equalities(event)}
    count = count_by_hand(experiment, asked, holds, is_relative, fixed)
    if count is None and not by_hand:
        count = cases_in(all_cases(experiment, asked), holds)
    return count and Tally(count, names)


def _equalities(event: Expr) -> Iterator[tuple[str, object]]:
    """The variables that the event needs to have one value, with that."""
    for part in operands(event, "and"):
        match part:
            case Call("=", (Sym(name), Num(value))):
                yield name, int_if_whole(value)


def _as_indicator(experiment: Experiment, statistics: dict[str, Statistic], node: Expr) -> Expr | None:
    """An event about one place alone, such as V[1] > 5, needs only two kinds of item. `statistics` gains that."""
    names = variables(node) if is_event(node) else []
    at = statistics[names[0]] if len(names) == 1 else None
    if not isinstance(at, At) or at.groups:
        return None
    sides = _items_by_truth(experiment, at, compiled(node, names))
    if sides[None]:
        return None
    name = _name_of(at, sides[1], sides[0]) or text_of(node)
    statistics[text_of(node)] = At(at.place, Group(name, f"that are {name}", frozenset(chain(*sides[1]))))
    return ops.equals(Sym(text_of(node)), 1)


def _items_by_truth(experiment: Experiment, at: At, truth: Compiled) -> dict[int | None, list[list[Item]]]:
    """The items of each value, by whether an event about one place holds with them, or has no truth."""
    sides: dict[int | None, list[list[Item]]] = {0: [], 1: [], None: []}
    if experiment.has_spans and experiment.span:
        from probcli.core.counting.stretches import sides_of

        stretches = sides_of(experiment.span, lambda value: require_value(truth([value])))
        return sides | {holds: [[span] for span in side] for holds, side in enumerate(stretches)}
    for key, items in experiment.sorted_by(at.key).items():
        sides[truth([key])].append(items)
    return sides


def _name_of(at: At, inside: list[list[Item]], outside: list[list[Item]]) -> str:
    """Some values, each given by its items: by listing them or the others, and empty if both are many."""
    for opening, values in (("", inside), ("not ", outside)):
        if 0 < len(values) <= MOST_NAMED:
            return opening + set_name([at.view.word(items[0]) for items in values])
    return ""
