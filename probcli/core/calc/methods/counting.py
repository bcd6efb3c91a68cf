"""Hands, sequences and arrangements: the count of `probcli.core.counting`, written out with its reasons."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from probcli.core.calc.language.trees import (
    ALWAYS,
    compiled,
    fold,
    is_event,
    literal,
    parts_of,
    require_value,
    variables,
)
from probcli.core.calc.laws.counted import Counted
from probcli.core.calc.laws.kinds import Law, by_name, involved, parents_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.counting.count import all_cases, count_event, merged
from probcli.core.counting.experiment import Experiment, Group, View
from probcli.core.counting.factors import Case, Count, Factor, Values, divided, multiplied, number, signed_sum
from probcli.core.counting.indicators import mean_of
from probcli.core.counting.kinds import item_name
from probcli.core.counting.statistics import At, Statistic
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.numeric.numbers import divide
from probcli.core.solution.blocks import Block, Cell, say
from probcli.core.solution.tables import table

_MOST_NAMED, _MOST_IN_LINE = 5, 3


class _Tally(NamedTuple):
    """The count of an event, and the names of the statistics whose values its cases have."""

    count: Count
    names: list[str]


def counting(scope: Scope, goal: Goal) -> Sym:
    """A probability is counted, and a mean found by indicators. Anything else goes on with the counted law."""
    counted = [law for law in goal.laws if isinstance(law, Counted)]
    if not counted:
        raise NoMethod
    if len(goal.laws) == 1 and goal.is_probability:
        return _probability(scope, goal.name, counted[0].experiment, _tally(counted[0], goal.event))
    is_plain = isinstance(goal.integrand, Sym) and goal.event == ALWAYS and len(goal.laws) == 1
    if is_plain and (mean := mean_of(counted[0].experiment, counted[0].statistics[variables(goal.integrand)[0]])):
        scope.use(mean.method)
        return scope.work.let(goal.name, mean.formula, mean.method.capitalize(), remark=mean.reason)
    names = list(dict.fromkeys([*variables(goal.integrand, goal.event), *sorted(parents_of(goal.laws))]))
    show_laws(scope, counted, names)
    laws = {name: law for name, law in scope.laws.items() if law not in counted}
    return scope.with_laws(laws | by_name(law.margin(names) for law in counted)).mean(goal.integrand, goal.event)


def show_laws(scope: Scope, laws: Iterable[Law], names: Sequence[str]) -> None:
    """Show how the law of these variables is counted, once, for each of the laws that is counted."""
    for law in laws:
        kept = [name for name in names if name in law.names]
        if isinstance(law, Counted) and scope.shown and ("counted", *kept) not in scope.found:
            scope.found["counted", *kept] = Sym("")
            count = all_cases(law.experiment, tuple(law.statistics[name] for name in kept))
            scope.use(count.method)
            _show_cases(scope, law.experiment, _Tally(count, kept), with_values=True)
            if law.experiment.is_fair:
                scope.work.explain("Each probability is its ways over those in all. {}", _in_all(count))


def _tally(law: Counted, event: Expr) -> _Tally:
    statistics = dict(law.statistics)
    event = rewrite(event, lambda node: _as_indicator(law.experiment, statistics, node))
    names = variables(event)
    truth = compiled(event, names)
    asked = tuple(statistics[name] for name in names)
    return _Tally(count_event(law.experiment, asked, lambda values: bool(require_value(truth(values)))), names)


def _as_indicator(experiment: Experiment, statistics: dict[str, Statistic], node: Expr) -> Expr | None:
    """An event about one place alone, such as V[1] > 5, needs only two kinds of item. `statistics` gains that."""
    if not is_event(node) or len(names := variables(node)) != 1:
        return None
    at = statistics[names[0]]
    if not (isinstance(at, At) and isinstance(at.seen, View)):
        return None
    truth, kinds = compiled(node, names), experiment.sorted_by(at.key)
    if any(truth([key]) is None for key in kinds):
        return None
    inside = [key for key in kinds if truth([key])]
    name = _name_of(inside, [key for key in kinds if not truth([key])]) or text_of(node)
    group = Group(name, f"that are {name}", frozenset(item for key in inside for item in kinds[key]))
    statistics[text_of(node)] = replace(at, seen=group)
    return ops.equals(Sym(text_of(node)), 1)


def _name_of(inside: Sequence[object], outside: Sequence[object]) -> str:
    """Some values, by listing them or the others; empty if both are many."""
    if 0 < len(inside) <= _MOST_NAMED:
        return " or ".join(map(item_name, inside))
    return "not " + " or ".join(map(item_name, outside)) if 0 < len(outside) <= _MOST_NAMED else ""


def _probability(scope: Scope, name: str, experiment: Experiment, tally: _Tally) -> Sym:
    count, total = tally.count, tally.count.space.total
    value = divide(count.ways, total.ways)
    scope.use(count.method)
    if not scope.shown:
        return Sym(name, value)
    counted, reasons = _explained(scope, experiment, tally)
    if experiment.is_fair:
        chain = [counted.formula / total.formula, Num(counted.ways) / total.ways]
        reasons = say("{} {}", reasons, _in_all(count))
    else:
        chain = [counted.formula]
    chain = [1 - link for link in chain] if count.is_complement else chain
    return scope.record(name, _title(count), value, *chain, remark=reasons)


def _title(count: Count) -> str:
    subject = "the complement" if count.is_complement else "the outcomes"
    return f"Count {subject}" if count.method == "counting" else f"Count {subject} by {count.method}"


def _in_all(count: Count) -> Cell:
    total = count.space.total
    return say("In all there are {} ways to {}.", total.formula, total.reason)


def _explained(scope: Scope, experiment: Experiment, tally: _Tally) -> tuple[Factor, Cell]:
    """The sum of the cases, and the reasons for it. Several cases go in a table."""
    cases = merged(tally.count.cases)
    if not cases:
        return number(0), "Every outcome is in the event." if tally.count.is_complement else "No outcome is in it."
    if len(cases) == 1 and cases[0].sign > 0 and not tally.count.remark:
        return cases[0].product, _reasons(cases[0], "To be outside the event, " if tally.count.is_complement else "")
    if not any(case.label or case.values for case in cases):
        first, less = cases
        reasons = say("{} Take away the ways to {}", _reasons(first), _reasons(less, capital=False))
        return signed_sum([(case.sign, case.product) for case in cases]), reasons
    _show_cases(scope, experiment, tally._replace(count=tally.count._replace(cases=cases)))
    terms = [(case.sign, number(case.sign * case.ways)) for case in cases]
    where = "outside" if tally.count.is_complement else "in"
    return signed_sum(terms), f"These are the {'terms' if any(s < 0 for s, _ in terms) else 'cases'} {where} the event."


def _reasons(case: Case, opening: str = "", capital: bool = True) -> Cell:
    """A sentence such as "Choose 2 of the 4 aces, C(4, 2); choose 3 of the other 48, C(48, 3)."."""
    if not case.factors:
        return "There is just one way."
    reasons = [factor.reason for factor in case.factors]
    reasons[0] = opening + reasons[0] if opening or not capital else reasons[0][:1].upper() + reasons[0][1:]
    parts = [cell for reason, factor in zip(reasons, case.factors, strict=True) for cell in (reason, factor.formula)]
    return say("; ".join(["{}, {}"] * len(reasons)) + ".", *parts)


def _show_cases(scope: Scope, experiment: Experiment, tally: _Tally, with_values: bool = False) -> None:
    """A table of the cases, after the reasons for the one that has the most factors."""
    count = tally.count
    cases = count.cases if count.cases[0].label and not with_values else sorted(count.cases, key=_order_of)
    fullest = max(cases, key=lambda case: len(case.factors))

    def values(case: Case) -> Cell:
        return literal(case.values[0]) if len(case.values) == 1 else ops.vector(*map(literal, case.values))

    subject = Sym(tally.names[0]) if len(tally.names) == 1 else ops.vector(*map(Sym, tally.names))
    columns: list[tuple[Cell, Callable[[Case], Cell]]] = []
    if with_values or not fullest.label:
        columns.append((subject, values))
    if fullest.label and not (with_values and fullest.label == fullest.values[0]):
        columns.append(("Case", lambda case: case.label))
    if count.remark:
        scope.work.explain("{}", count.remark)
    else:
        columns.append(("Count" if experiment.is_fair else "Product", lambda case: case.product.formula))
        which = fullest.label or ops.equals(subject, values(fullest))  # type: ignore[arg-type]
        scope.work.explain("Each case is counted like this one, {}: {}", which, _reasons(fullest, capital=False))
    columns.append(("Ways" if experiment.is_fair else "Probability", lambda case: Num(case.ways)))

    def block() -> Block:
        return table(None, [head for head, _ in columns], cases, lambda case: [cell(case) for _, cell in columns])

    scope.work.show(block)


def _order_of(case: Case) -> Values:
    return case.values


def ways(scope: Scope, question: Call) -> Sym:
    """ways(EVENT) or ways(V): a number of equally likely outcomes."""
    name, ((subject,), conditions) = scope.name(question), parts_of(question)
    laws = involved(scope.laws, variables(subject))
    is_whole = isinstance(subject, Sym) and subject.name not in laws[0].names
    if conditions or not laws or not (is_whole or is_event(subject) or isinstance(subject, Sym)):
        raise InputError("Write ways(EVENT), or ways(V) for all the outcomes of a variable. For a condition use 'and'.")
    scope.use("counting")
    law = laws[0]
    if isinstance(subject, Sym):
        total = _outcomes(law, [])
        return scope.record(
            name, "Count all the outcomes", total.ways, total.formula, remark=_reasons(Case("", [total]))
        )
    if len(laws) == 1 and isinstance(law, Counted):
        return _ways_of_event(scope, name, law, fold(subject))
    totals = [_outcomes(each, variables(subject)) for each in laws]
    remark = say("An outcome is one of each of these: {}", _reasons(Case("", totals), capital=False))
    formula = scope.chance(subject) * multiplied(totals).formula
    return scope.work.let(name, formula, "The event's share of all the outcomes", remark=remark)


def _is_sequence(law: Counted, names: Sequence[str]) -> bool:
    """A draw is a set, unless its positions are asked about."""
    return law.experiment.mode != "draw" or any(law.statistics[n].uses_order for n in names if n in law.statistics)


def _outcomes(law: Law, names: Sequence[str]) -> Factor:
    """All the outcomes of a law, for a question about those variables."""
    if isinstance(law, Counted):
        experiment, alike = law.experiment, law.experiment.overcount()
        total = (experiment.sequences if _is_sequence(law, names) else experiment.hands).total
        reason = total.reason + (", and divide by the exchanges of like items" if alike.ways > 1 else "")
        return divided(total, alike).to(reason)
    if law.table is None or not law.table.counted:
        raise InputError(f"The outcomes of {law.names[0]} are not equally likely, so ways does not count them.")
    return number(law.table.denominator).to(f"give {', '.join(law.names)} a value")


def _ways_of_event(scope: Scope, name: str, law: Counted, event: Expr) -> Sym:
    alike, tally = law.experiment.overcount(), _tally(law, event)
    count, (total, rest) = tally.count, tally.count.space
    counted, reasons = _explained(scope, law.experiment, tally)
    if count.is_complement:
        counted, reasons = signed_sum([(1, total), (-1, counted)]), say("{} {}", reasons, _in_all(count))
    if rest and rest.ways > 1 and _is_sequence(law, variables(event)):
        counted, reasons = multiplied([counted, rest]), say("{} Then {}, {}.", reasons, rest.reason, rest.formula)
    if alike.ways > 1:
        counted = divided(counted, alike)
        reasons = say("{} Exchanging like items changes nothing, so divide by {}.", reasons, alike.formula)
    scope.use(count.method)
    return scope.record(name, _title(count), counted.ways, counted.formula, remark=reasons)
