"""Questions about hands, sequences and arrangements: probabilities, means and `ways`."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from probcli.core.calc.language.trees import (
    ALWAYS,
    ONE,
    all_of,
    fold,
    is_event,
    operands,
    parts_of,
    variables,
)
from probcli.core.calc.laws.counted import Counted
from probcli.core.calc.laws.kinds import Law, by_name, involved, parents_of
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.tallies import Tally, explained, in_all, sentence, show_cases, tally_of, title_of
from probcli.core.counting.count import all_cases
from probcli.core.counting.experiment import Experiment
from probcli.core.counting.factors import Choice, CountedCase, divided, multiplied, number, signed_sum
from probcli.core.counting.indicators import Mean, mean_of, mean_square_of
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula.expr import Call, Expr, Num, Sym, sum_of
from probcli.core.numeric.numbers import divide
from probcli.core.solution.blocks import say

_MOST_JOINED, _FEW_CASES = 3, 6


def counting(scope: Scope, goal: Goal) -> Sym:
    """A probability is counted, and a mean found by indicators. Anything else goes on with the counted law."""
    counted = [law for law in goal.laws if isinstance(law, Counted)]
    if not counted:
        raise NoMethod
    if len(goal.laws) == 1 and goal.is_probability:
        return _chance(scope, goal, counted[0])
    if len(goal.laws) == 1 and goal.event == ALWAYS and (mean := _short_way(counted[0], goal.integrand)):
        scope.use(mean.method)
        return scope.work.let(goal.name, mean.formula, mean.method.capitalize(), remark=mean.reason)
    return _with_tables(scope, goal, counted)


def _chance(scope: Scope, goal: Goal, law: Counted) -> Sym:
    tally, parts = tally_of(law, goal.event), operands(goal.event, "or")
    if scope.shown and 1 < len(parts) <= _MOST_JOINED and _is_long(tally):
        return _union(scope, goal.name, parts)
    return _probability(scope, goal.name, law.experiment, tally)


def _with_tables(scope: Scope, goal: Goal, counted: Sequence[Counted]) -> Sym:
    names = list(dict.fromkeys([*variables(goal.integrand, goal.event), *sorted(parents_of(goal.laws))]))
    show_laws(scope, counted, names)
    laws = {name: law for name, law in scope.laws.items() if law not in counted}
    return scope.with_laws(laws | by_name(law.margin(names) for law in counted)).mean(goal.integrand, goal.event)


def _is_long(tally: Tally) -> bool:
    """Whether the count of an event about several statistics takes many cases, or the recurrence."""
    return len(tally.names) > 1 and (len(tally.found.cases) > _FEW_CASES or bool(tally.found.remark))


def _union(scope: Scope, name: str, events: Sequence[Expr]) -> Sym:
    terms = [
        scope.chance(all_of(some)) if size % 2 else -scope.chance(all_of(some))
        for size in range(1, len(events) + 1)
        for some in combinations(events, size)
    ]
    scope.use("inclusion and exclusion")
    return scope.work.let(name, sum_of(terms), "Inclusion and exclusion")


def _short_way(law: Counted, integrand: Expr) -> Mean | None:
    match integrand:
        case Sym(name):
            return mean_of(law.experiment, law.statistics[name])
        case Call("^", (Sym(name), Num(2))):
            return mean_square_of(law.experiment, law.statistics[name])
    return None


def show_laws(scope: Scope, laws: Iterable[Law], names: Sequence[str]) -> None:
    """Show how the law of these variables is counted, once, for each of the laws that is counted."""
    for law in laws:
        kept = [name for name in names if name in law.names]
        if isinstance(law, Counted) and scope.shown and ("counted", *kept) not in scope.found:
            scope.found["counted", *kept] = Sym("")
            count = all_cases(law.experiment, tuple(law.statistics[name] for name in kept))
            scope.use(count.method)
            reasons = show_cases(scope, law.experiment, Tally(count, kept), with_values=True)
            shares = say("{} A probability is a share of those.", in_all(count)) if law.experiment.is_fair else ""
            scope.work.explain("{} {}", reasons, shares)


def _probability(scope: Scope, name: str, experiment: Experiment, tally: Tally) -> Sym:
    count, total = tally.found, tally.found.space.total
    value = divide(count.ways, total.ways)
    scope.use(count.method)
    if not scope.shown:
        return Sym(name, value)
    counted, reasons = explained(scope, experiment, tally)
    if experiment.is_fair:
        chain = [counted.formula / total.formula, Num(counted.ways) / total.ways]
        reasons = say("{} {}", reasons, in_all(count))
    else:
        chain = [counted.formula]
    chain = [1 - link for link in chain] if count.is_complement else chain
    return scope.record(name, title_of(count), value, *chain, remark=reasons)


def ways(scope: Scope, question: Call) -> Sym:
    """The answer to a question of `ways`. An outcome gives a value to each law that the question involves."""
    name, ((subject,), conditions) = scope.name(question), parts_of(question)
    names = variables(subject)
    laws = involved(scope.laws, names)
    if conditions or not laws or not (is_event(subject) or _is_outcome(subject, laws[0])):
        raise InputError("Write ways(EVENT), or ways(V) for all the outcomes of a variable. For a condition use 'and'.")
    totals = CountedCase("", [_outcomes(law, names) for law in laws])
    if not is_event(subject):
        scope.use("counting")
        return scope.record(
            name, "Count all the outcomes", totals.ways, totals.product.formula, remark=sentence(totals)
        )
    event = fold(subject, {each: ONE for each in names if each not in scope.laws[each].names})
    if len(laws) == 1 and isinstance(laws[0], Counted):
        return _of_event(scope, name, laws[0], event, _is_sequence(laws[0], names))
    formula = scope.chance(event) * totals.product.formula
    return scope.work.let(name, formula, "Its share of all the outcomes", remark=sentence(totals, "For an outcome, "))


def _is_outcome(subject: Expr, law: Law) -> bool:
    """Whether it is a variable, and not just a statistic of one."""
    return isinstance(subject, Sym) and (subject.name not in law.names or subject.name.isidentifier())


def _is_sequence(law: Counted, names: Sequence[str]) -> bool:
    """A draw is a set, unless the question uses its positions."""
    return law.experiment.mode != "draw" or any(map(law.uses_order, names))


def _outcomes(law: Law, names: Sequence[str]) -> Choice:
    if isinstance(law, Counted):
        experiment, alike = law.experiment, law.experiment.overcount()
        total = (experiment.sequences if _is_sequence(law, names) else experiment.hands).total
        reason = total.reason + (", and divide by the exchanges of like items" if alike.ways > 1 else "")
        return divided(total, alike).to(reason)
    if law.table is None or not law.table.counted:
        raise InputError(f"The outcomes of {law.names[0]} are not equally likely, so ways does not count them.")
    return number(law.table.denominator).to(f"give {', '.join(law.names)} a value")


def _of_event(scope: Scope, name: str, law: Counted, event: Expr, is_sequence: bool) -> Sym:
    alike, tally = law.experiment.overcount(), tally_of(law, event)
    count, (total, rest) = tally.found, tally.found.space
    counted, reasons = explained(scope, law.experiment, tally)
    if count.is_complement:
        counted, reasons = signed_sum([(1, total), (-1, counted)]), say("{} {}", reasons, in_all(count))
    if rest and rest.ways > 1 and is_sequence:
        counted, reasons = multiplied([counted, rest]), say("{} Then {}, {}.", reasons, rest.reason, rest.formula)
    if alike.ways > 1:
        counted = divided(counted, alike)
        reasons = say("{} Exchanging like items changes nothing, so divide by {}.", reasons, alike.formula)
    scope.use(count.method)
    return scope.record(name, title_of(count), counted.ways, counted.formula, remark=reasons)
