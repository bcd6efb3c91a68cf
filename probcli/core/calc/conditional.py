"""E[X | Y] and the like: a question whose answer is a random variable, as a function of what stands after its bar."""

from collections.abc import Callable
from functools import cache

from probcli.core.calc.language.trees import Value, all_of, ask, is_event, literal, parts_of, variables, written
from probcli.core.calc.laws.kinds import FiniteLaw, Row
from probcli.core.calc.laws.outcomes import law_if_finite
from probcli.core.calc.methods.functions_of import function_of
from probcli.core.calc.methods.scope import Scope
from probcli.core.errors import InputError, PastLimit
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym
from probcli.core.numeric.numbers import as_exact
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.blocks import Cell
from probcli.core.solution.tables import table

# Gives the value of a question that is a number, in a scope.
Answerer = Callable[[Scope, Call], Sym]


def _keys_and_event(question: Call) -> tuple[list[Expr], Expr]:
    """What stands after the bar: the variables, and the events as one."""
    conditions = parts_of(question)[1]
    return [part for part in conditions if not is_event(part)], all_of(filter(is_event, conditions))


def levels_of(scope: Scope, question: Call) -> dict[Row, Number]:
    """The values that the variables after the bar can take, with their probabilities; none unless finite."""
    keys, event = _keys_and_event(question)
    if (law := law_if_finite([*keys, event], scope.laws)) is None:
        return {}
    rows = [row for row in law.rows if row[-1] and None not in row]
    ordered = rows if any(isinstance(value, str) for row in rows for value in row) else sorted(rows)
    return {row[:-1]: law.probability(row) for row in ordered}


def as_function(scope: Scope, question: Call, answer: Answerer) -> Expr:
    """A formula in the variable after the bar if there is one, and otherwise a function that answers value by value."""
    levels = levels_of(scope, question)
    formula = None if levels else _as_formula(scope, question, answer)
    if formula is not None:
        scope.work.state("As a function of what is given", written(question), formula)
        return formula
    keys, event = _keys_and_event(question)
    at = _at_values(scope, question, answer, is_finite=bool(levels))
    if levels and scope.shown:
        header: list[Cell] = [*keys, "Probability", Sym(written(question))]
        scope.work.show(
            table(None, header, list(levels), lambda row: [*map(literal, row), Num(levels[row]), Num(at(*row))])
        )
    slots = ask(question.operator, *parts_of(question)[0], given=ops.list_of(Sym("\0"), *filter(is_event, [event])))
    return Operator(written(question), at, written(slots).replace("#", "＃").replace("\0", "#*"))(*keys)


def _given(question: Call, values: tuple[Value, ...]) -> Call:
    keys, event = _keys_and_event(question)
    case = all_of([*(ops.equals(key, literal(value)) for key, value in zip(keys, values, strict=True)), event])
    return ask(question.operator, *parts_of(question)[0], given=case)


def _as_formula(scope: Scope, question: Call, answer: Answerer) -> Expr | None:
    (key, *others), _ = _keys_and_event(question)
    law = scope.laws[key.name] if type(key) is Sym and not others else None
    if law is None or not (law.is_whole or law.is_continuous):
        return None

    def at(value: Number) -> Number:
        return answer(Scope(scope.laws, scope.context, inner=True), _given(question, (value,))).value

    try:
        return function_of(scope, variables(key)[0], *law.span(variables(key)[0]), law.is_whole, at)
    except PastLimit:
        raise
    except InputError:  # The span may hold values that the variable never takes.
        return None


def _at_values(scope: Scope, question: Call, answer: Answerer, is_finite: bool) -> Callable[..., Number]:
    keys, event = _keys_and_event(question)
    source = scope.laws[keys[0].name] if type(keys[0]) is Sym else None
    are_columns = isinstance(source, FiniteLaw) and set(keys) <= set(map(Sym, source.names))
    slices = source.slices(variables(*keys)) if isinstance(source, FiniteLaw) and are_columns else {}
    inside = Scope(scope.laws, scope.context, inner=True)

    @cache
    def at(*values: Value) -> Number:
        if part := slices.get(values):
            within = Scope({**scope.laws, **dict.fromkeys(part.names, part)}, scope.context)
            return answer(within, ask(question.operator, *parts_of(question)[0], given=event)).value
        if is_finite:
            return answer(inside, _given(question, values)).value
        # The exact methods need a fraction, and a node of an integral is one.
        with scope.context.for_digits_alone():
            return answer(
                inside, _given(question, tuple(as_exact(v) if isinstance(v, Real) else v for v in values))
            ).value

    return at
