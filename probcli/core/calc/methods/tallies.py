"""The count of an event, and its words: a sentence for a product of choices, a table for several cases."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from probcli.core.calc.language.trees import (
    compiled,
    is_event,
    literal,
    require_value,
    variables,
)
from probcli.core.calc.laws.counted import Counted
from probcli.core.calc.methods.scope import Scope
from probcli.core.counting.count import count_event, merged
from probcli.core.counting.experiment import Aspect, Experiment, Group
from probcli.core.counting.factors import Choice, Count, CountedCase, Values, number, signed_sum
from probcli.core.counting.kinds import MOST_NAMED, set_name
from probcli.core.counting.statistics import At, Statistic
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, nodes, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import MOST_ROWS, listed, table


class Tally(NamedTuple):
    """The count of an event, and the names of the statistics whose values its cases have."""

    found: Count
    names: list[str]


def tally_of(law: Counted, event: Expr) -> Tally:
    """Count an event about the variables of the law."""
    statistics = dict(law.statistics)
    event = rewrite(event, lambda node: _as_indicator(law.experiment, statistics, node))
    names = variables(event)
    truth = compiled(event, names)
    asked = tuple(statistics[name] for name in names)
    is_relative = all(type(node) is Sym or is_event(node) for node in nodes(event))
    count = count_event(law.experiment, asked, lambda values: bool(require_value(truth(values))), is_relative)
    return Tally(count, names)


def _as_indicator(experiment: Experiment, statistics: dict[str, Statistic], node: Expr) -> Expr | None:
    """An event about one place alone, such as V[1] > 5, needs only two kinds of item. `statistics` gains that."""
    if not is_event(node) or len(names := variables(node)) != 1:
        return None
    at = statistics[names[0]]
    if not (isinstance(at, At) and isinstance(at.seen, Aspect)):
        return None
    truth, kinds = compiled(node, names), experiment.sorted_by(at.key)
    sides: dict[int | None, list[object]] = {0: [], 1: [], None: []}
    for key in kinds:
        sides[truth([key])].append(key)
    if sides[None]:
        return None
    name = _name_of(sides[1], sides[0]) or text_of(node)
    group = Group(name, f"that are {name}", frozenset(chain.from_iterable(map(kinds.__getitem__, sides[1]))))
    statistics[text_of(node)] = replace(at, seen=group)
    return ops.equals(Sym(text_of(node)), 1)


def _name_of(inside: Sequence[object], outside: Sequence[object]) -> str:
    """Some values, by listing them or the others; empty if both are many."""
    if 0 < len(inside) <= MOST_NAMED:
        return set_name(inside)
    return f"not {set_name(outside)}" if 0 < len(outside) <= MOST_NAMED else ""


def title_of(count: Count) -> str:
    """The heading of a count's step."""
    subject = "the complement" if count.is_complement else "the outcomes"
    return f"Count {subject}" if count.method == "counting" else f"Count {subject} by {count.method}"


def in_all(count: Count) -> Cell:
    """A sentence on all the outcomes."""
    total = count.space.total
    return say("In all there are {} ways to {}.", total.formula, total.reason)


def explained(scope: Scope, experiment: Experiment, tally: Tally) -> tuple[Choice, Cell]:
    """The sum of the cases, and the reasons for it. Several cases go in a table."""
    count, where = tally.found, "outside" if tally.found.is_complement else "in"
    match count.cases:
        case []:
            return number(0), say("No outcome is {} the event.", where)
        case [only] if not count.remark:
            return only.product, sentence(only, "For the complement, " if count.is_complement else "")
        case [CountedCase("", _, ()) as first, less]:
            reasons = say("{} {}", sentence(first), sentence(less, "Less the ways to "))
            return signed_sum([(1, first.product), (-1, less.product)]), reasons
        case cases if all(map(_is_one_outcome, cases)):
            outcomes: list[Cell] = [f"({case.label})" for case in sorted(cases, key=_order_of)]
            return number(len(cases)), say("The outcomes {} the event are {}.", where, listed(outcomes, MOST_ROWS))
    return _in_table(scope, experiment, tally._replace(found=count._replace(cases=merged(count.cases))), where)


def _is_one_outcome(case: CountedCase) -> bool:
    return bool(case.label) and case.ways == 1


def _in_table(scope: Scope, experiment: Experiment, tally: Tally, where: str) -> tuple[Choice, Cell]:
    cases = sorted(tally.found.cases, key=_order_of)
    opening = say("The table has the cases {} the event.", where)
    if any(case.sign < 0 for case in cases):
        opening = say("A term also counts outcomes with more blocks, hence the signs.")
    total = signed_sum([(case.sign, number(case.sign * case.ways)) for case in cases])
    return total, say("{} {}", opening, show_cases(scope, experiment, tally))


def sentence(case: CountedCase, opening: str = "") -> Cell:
    """A sentence such as "Choose 2 of the 4 aces, C(4, 2); choose 3 of the other 48, C(48, 3)."."""
    first, *others = [factor.reason for factor in case.factors] or ["there is just one way"]
    first = opening + first if opening else first[:1].upper() + first[1:]
    if not others:
        return say("{}.", first)
    parts = [_with_number(reason, factor) for reason, factor in zip([first, *others], case.factors, strict=True)]
    return say("; ".join(["{}"] * len(parts)) + ".", *parts)


def _with_number(reason: str, factor: Choice) -> Cell:
    if isinstance(factor.formula, Num) and type(factor.ways) is int:
        return say("{}, {} way" + ("" if factor.ways == 1 else "s"), reason, factor.formula)
    return say("{}, {}", reason, factor.formula)


def show_cases(scope: Scope, experiment: Experiment, tally: Tally, with_values: bool = False) -> Cell:
    """Show a table of the cases, and give the reasons for one that has the most factors."""
    count = tally.found
    cases = sorted(count.cases, key=_order_of)
    example = max(cases[len(cases) // 2 :] + cases, key=lambda case: len(case.factors))
    subject = _tuple(list(map(Sym, tally.names)))
    columns: list[tuple[Cell, Callable[[CountedCase], Cell]]] = []
    if with_values or not example.label:
        columns.append((subject, _values))
    if example.label and (example.label,) != example.values:
        columns.append(("Case", lambda case: case.label))
    if not count.remark:
        columns.append(("Count" if experiment.is_fair else "Product", lambda case: case.product.formula))
    columns.append(("Ways" if experiment.is_fair else "Probability", lambda case: Num(case.ways)))
    header = [head for head, _ in columns]
    scope.work.show(lambda: table(None, header, cases, lambda case: [cell(case) for _, cell in columns]))
    return count.remark or say(
        "For {}{}", example.label or ops.equals(subject, _values(example)), sentence(example, ": ")
    )


def _tuple(parts: Sequence[Expr]) -> Expr:
    return parts[0] if len(parts) == 1 else ops.vector(*parts)


def _values(case: CountedCase) -> Expr:
    return _tuple(list(map(literal, case.values)))


def _order_of(case: CountedCase) -> Values:
    return case.values
