"""The probability of an event about a hand, a sequence or an order, and `ways`: the number of its outcomes."""

from collections.abc import Callable, Sequence
from functools import partial

from probcli.core.calc.language.trees import ONE, WAYS, P, fold, is_event, variables
from probcli.core.calc.laws.counted import Counted
from probcli.core.calc.laws.kinds import Law, involved
from probcli.core.calc.methods.count_working import explained, in_all, sentence, title_of
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.tallies import Tally, Term, terms_of
from probcli.core.counting.experiment import Experiment
from probcli.core.counting.factors import Choice, CountedCase, divided, multiplied, number, signed_sum
from probcli.core.errors import InputError
from probcli.core.formula.algebra import combination
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym
from probcli.core.numeric.numbers import divide
from probcli.core.solution.blocks import say

_TOO_LONG_TO_SHOW = 10**18


def chance(scope: Scope, name: str, law: Counted, event: Expr) -> Sym:
    """The probability of an event, under this name, with its count."""
    return _added(scope, name, terms_of(law, event), P, partial(_probability, scope, law.experiment), ONE)


def _added(
    scope: Scope,
    name: str,
    terms: Sequence[Term],
    question: Operator,
    measure: Callable[[str, Tally], Sym],
    of_all: Expr,
) -> Sym:
    """The sum of the terms. `measure` answers the question for one, under a name, and `of_all` is for certainty."""
    if len(terms) == terms[0].times == 1 and terms[0].tally:
        return measure(name, terms[0].tally)
    parts = [(times, measure(scope.name(question(event)), tally) if tally else of_all) for times, event, tally in terms]
    remark = "Terms with the same count are taken together." if any(abs(times) > 1 for times, _ in parts) else None
    scope.use("inclusion and exclusion")
    return scope.work.let(name, combination(parts), "Inclusion and exclusion", remark=remark)


def _probability(scope: Scope, experiment: Experiment, name: str, tally: Tally) -> Sym:
    count, total = tally.found, tally.found.space.total
    value = divide(count.ways, total.ways)
    if experiment.has_letters and count.is_complement:  # As 1 − a/b, so that what a and b share cancels.
        value = 1 - divide(total.ways - count.ways, total.ways)
    scope.use(count.method)
    if not scope.shown:
        return Sym(name, value)
    counted, reasons = explained(scope, experiment, tally)
    chain = [counted.formula]
    if experiment.is_fair:
        chain = [counted.formula / total.formula]
        chain += (
            [Num(counted.ways) / total.ways] if not experiment.has_letters and total.ways < _TOO_LONG_TO_SHOW else []
        )
        reasons = say("{} {}", reasons, in_all(count))
    chain = [1 - link for link in chain] if count.is_complement else chain
    return scope.record(name, title_of(count), value, *chain, remark=reasons)


def ways(scope: Scope, question: Call) -> Sym:
    """The answer to a question of `ways`. An outcome gives a value to each law that the question involves."""
    name, subject = scope.name(question), question.args[0]
    names = variables(subject)
    laws = involved(scope.laws, names)
    if not laws or not (is_event(subject) or _is_outcome(subject, laws[0])):
        raise InputError("Write ways(EVENT), or ways(V) for all the outcomes of a variable. For a condition use 'and'.")
    totals = CountedCase("", [_outcomes(law, names) for law in laws])
    if not is_event(subject):
        scope.use("counting")
        return scope.record(
            name, "Count all the outcomes", totals.ways, totals.product.formula, remark=sentence(totals)
        )
    event = fold(subject, {each: ONE for each in names if each not in scope.laws[each].names})
    match laws:
        case [Counted() as law]:
            measure = partial(_ways_of_event, scope, law.experiment, _is_sequence(law, names))
            return _added(scope, name, terms_of(law, event), WAYS, measure, totals.product.formula)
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
        reason = total.reason + (", and divide by the exchanges of like items" if alike.ways != 1 else "")
        return divided(total, alike).to(reason)
    if law.table is None or not law.table.counted:
        raise InputError(f"The outcomes of {law.names[0]} are not equally likely, so ways does not count them.")
    return number(law.table.denominator).to(f"give {', '.join(law.names)} a value")


def _ways_of_event(scope: Scope, experiment: Experiment, is_sequence: bool, name: str, tally: Tally) -> Sym:
    alike, count, (total, rest) = experiment.overcount(), tally.found, tally.found.space
    counted, reasons = explained(scope, experiment, tally)
    if count.is_complement:
        counted, reasons = signed_sum([(1, total), (-1, counted)]), say("{} {}", reasons, in_all(count))
    if rest and rest.ways != 1 and is_sequence:
        counted, reasons = multiplied([counted, rest]), say("{} Then {}, {}.", reasons, rest.reason, rest.formula)
    if alike.ways != 1:
        counted = divided(counted, alike)
        reasons = say("{} Exchanging like items changes nothing, so divide by {}.", reasons, alike.formula)
    scope.use(count.method)
    return scope.record(name, title_of(count), counted.ways, counted.formula, remark=reasons)
