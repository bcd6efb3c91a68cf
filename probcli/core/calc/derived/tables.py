"""A law with finitely many values, as a table."""

from collections.abc import Sequence
from numbers import Rational

from probcli.core.calc.language.trees import (
    ALWAYS,
    Label,
    P,
    Value,
    all_of,
    ask,
    literal,
    parts_of,
    relation,
    require_value,
    tidy,
    variables,
    written,
)
from probcli.core.calc.language.words import label_text
from probcli.core.calc.laws.kinds import Row, involved
from probcli.core.calc.laws.outcomes import law_if_finite
from probcli.core.calc.laws.values import bounds_of, holds_letters, is_count, listed
from probcli.core.calc.methods.counting import show_laws
from probcli.core.calc.methods.observing import impossible
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.questions import Questions
from probcli.core.formula.closed import is_zero, settled
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.numbers import ceil, divide, is_finite, is_lettered, to_float, total
from probcli.core.numeric.real import Number
from probcli.core.solution.answers import Answers
from probcli.core.solution.blocks import Chart, Series
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

# A condition may leave an endless count with few values. So many are looked for.
_MOST_LEFT = 40
# With more values than this, each probability is found without its own steps.
_MOST_SHOWN = 4
# A longer table is not repeated in the answer.
_MOST_CONCLUSIONS = 12


def joint_table(scope: Scope, subjects: Sequence[Expr], given: Expr) -> dict[Row, Number] | None:
    """The probability of each row of values given an event, if every variable is finite."""
    if (law := law_if_finite([*subjects, given], scope.laws)) is None:
        return None
    rows = {row[:-1]: weight for row, weight in law.rows.items() if row[-1]}
    if not rows:
        raise impossible(given)
    whole = total(rows.values())
    return {tuple(map(require_value, row)): divide(weight, whole) for row, weight in rows.items()}


def finite_law(scope: Scope, subject: Expr, given: Expr) -> dict[Value, Number] | None:
    """The values in order, each with its probability, if they are finitely many."""
    if rows := joint_table(scope, [subject], given):
        chances = {value: rows[value,] for value in _ordered([value for (value,) in rows])}
        show_laws(scope, involved(scope.laws, variables(subject, given)), variables(subject, given))
        return chances
    values = listed(subject, scope.laws) or _left_by(scope.quiet, subject, given)
    if not values:
        return None
    questions = Questions(scope if len(values) <= _MOST_SHOWN else scope.quiet)
    found = {x: questions.find(P, relation(subject, "=", literal(x)), given=given).value for x in _ordered(values)}
    return {value: settled(chance) for value, chance in found.items() if not is_zero(chance)}


def show_pmf(work: Work, question: Call, chances: dict[Value, Number]) -> Answers:
    """The table, its chart and the conclusions. Gives the probabilities by the names of their values."""
    (shown,), conditions = parts_of(question)

    def chance_of(value: Expr) -> Expr:
        return ask(P, relation(shown, "=", value), given=all_of(conditions))

    name, texts = written(shown), [label_text(literal(value)) for value in chances]
    work.state("The pmf", written(chance_of(Label("x"))), Label("the total probability of the outcomes that give x"))
    work.show(table(None, [shown, "Probability"], list(chances), lambda x: [literal(x), Num(chances[x])]))
    bars = Series(name, "bars", texts, list(map(to_float, chances.values())))
    work.extra(Chart(f"Distribution of {name}", name, "probability", (bars,)))
    if len(chances) > _MOST_CONCLUSIONS:
        work.conclude(Sym(written(question)), "the table above")
    else:
        for value, chance in chances.items():
            work.conclude(tidy(chance_of(literal(value))), chance)
    return dict(zip(texts, chances.values(), strict=True))


def _ordered(values: list[Value]) -> list[Value]:
    return values if any(isinstance(value, str) for value in values) else sorted(values)


def _left_by(scope: Scope, subject: Expr, given: Expr) -> list[Value]:
    low, _ = bounds_of(subject, scope.laws)
    if given == ALWAYS or not is_count(subject, scope.laws) or is_lettered(low) or not is_finite(low):
        return []
    if holds_letters([], given):
        return []
    values = range(ceil(low), ceil(low) + _MOST_LEFT)
    beyond = Questions(scope).answer(ask(P, relation(subject, ">", values[-1]), given=given)).value
    return list(values) if isinstance(beyond, Rational) and beyond == 0 else []
