"""A typed model, read into a family: `pdf(…)`, `pmf(…)`, `cdf(…)`, `discrete(…)`, or a family with formulas in it.

Conditions on the letters may follow it, as in `pdf(theta/x^(theta+1), 1, inf), theta > 1`.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Overflow
from itertools import islice
from typing import Any

from probcli.core.calc.definitions.definer import CallReader
from probcli.core.calc.definitions.formulas import formula_and_limits
from probcli.core.calc.language.letters import GREEK
from probcli.core.calc.language.trees import IF
from probcli.core.errors import InputError, Limit, Undefined, listing
from probcli.core.families.distribution import check_domain
from probcli.core.families.estimator import X
from probcli.core.families.family import Family
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import tidied
from probcli.core.formula.calculus import derivative
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import (
    Call,
    Expr,
    Num,
    Operator,
    Sym,
    as_expr,
    evaluate,
    operands,
    rewrite,
    sum_of,
    symbols,
)
from probcli.core.formula.notation import text_of
from probcli.core.mle.typed import letters
from probcli.core.mle.typed.family import LETTER, TypedFamily, TypedLaw, family_of, law_of
from probcli.core.mle.typed.pieces import DensityPiece, Values, at, cut, with_positive_factors
from probcli.core.mle.typed.ranges import conditions_of, domain_of, holds, range_of, trial_points
from probcli.core.mle.typed.totals import check_total, is_member, with_total_of_one
from probcli.core.numeric.clock import time_limit
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Imprecise, Real, working_digits

SECONDS = Limit(20, "seconds to read a typed model")

_DIGITS = 60
_MOST_ANCHORS = 8


@working_digits(_DIGITS)
def read_typed(text: str, read_call: CallReader) -> TypedFamily:
    """The family whose parameters are the law's letters, in the order typed. There may be none."""
    call, stated = letters.parse_model(text)
    narrowing = [_as_condition(part) for one in stated for part in operands(letters.resolved(one), "and")]
    with time_limit(SECONDS.most, SECONDS.error()):
        names, law = _of_call(call, read_call, narrowing)
        if strangers := set(symbols(sum_of(narrowing))) - set(law.anchor):
            raise InputError(f"There is a condition on {listing(strangers)}, which is not among the law's letters.")
        law = law._replace(conditions=[*law.conditions, *conditions_of(law.pieces, law.anchor), *narrowing])
        parameters = [_parameter(names[symbol], symbol, law) for symbol in law.anchor]
        check_total(law, parameters)
    title = text[: stated[0].column].rstrip(" ,，") if stated else text
    return family_of(text.strip(), title.rpartition("~")[2].strip(), letters.typeset(call, stated), law, parameters)


def _of_call(call: Call, read_call: CallReader, narrowing: Sequence[Expr]) -> tuple[dict[str, str], TypedLaw]:
    """The letters as they were typed, by their symbols, and the law."""
    match call.name.lower(), call.args:
        case ("pdf" | "pmf" | "cdf") as kind, arguments:
            formula, *limits = map(letters.resolved, formula_and_limits(Operator(kind)(*arguments)))
            if kind == "pmf" and (entries := _listed(formula, limits)):
                return _of_table(entries, narrowing, kind)
            return _of_formula(kind, formula, limits, narrowing)
        case "discrete" | "categorical", table:
            return _of_table(table, narrowing)
        case "coin", (heads,):
            return _of_table([ops.equals(Sym("H"), heads), ops.equals(Sym("T"), 1 - heads)], narrowing)
        case "die", (sides,):
            call = Operator("discrete-uniform")(1, sides)
        case ("sum" | "mean" | "max" | "min") as kind, _:
            raise InputError(f"The {kind} of copies is not read as a model. Write its own pdf, pmf, cdf or family.")
    return _of_family(*read_call(call, letters.resolved), narrowing)


def _listed(formula: Expr, limits: Sequence[Expr]) -> list[Expr]:
    """A pmf on a set of numbers as the entries of a table. Empty for any other limits."""

    def worked_out(node: Expr) -> Expr | None:
        return None if symbols(node) or isinstance(node.value, Real) else Num(node.value)

    match letters.with_variable(ops.list_of(formula, *limits)):
        case Call(_, (in_x, Call("set", values) | Call("in", (Sym(X.name), Call("set", values))))):
            if not any(map(symbols, values)):
                return [ops.equals(x, tidied(rewrite(at(in_x, x), worked_out))) for x in values]
    return []


def _as_condition(stated: Expr) -> Expr:
    """A statement such as t < 1/2, as a formula that must be 0 or more."""
    match stated:
        case Call("<" | "<=", (low, high)) | Call(">" | ">=", (high, low)):
            return letters.with_symbols(high - low)
    raise InputError("After the law may come only the ranges of its letters, such as theta > 1.")


def _parameter(name: str, symbol: str, law: TypedLaw) -> Parameter:
    """A letter as a parameter, with the range in which the law's conditions hold."""
    low, high = ends = range_of(symbol, law.conditions, law.anchor)
    is_open = [not (is_finite(end) and is_member(law, {**law.anchor, symbol: end})) for end in (low, high)]
    domain = domain_of(ends, (is_open[0], is_open[1]), whole=isinstance(law.anchor[symbol], int))
    aliases = {symbol, name.lower(), *(spelled for spelled in GREEK if letters.symbol_of(spelled) == symbol)}
    return Parameter(name, symbol, LETTER, domain, aliases=tuple(sorted(aliases - {name})))


def _anchored(
    make: Callable[[Values], TypedLaw], names: Sequence[str], whole: set[str], narrowing: Sequence[Expr]
) -> list[TypedLaw]:
    """The law as it is at the first few trial points where it has a value, and that is nowhere below 0."""

    def candidates() -> Iterator[TypedLaw]:
        for point in trial_points(names, whole):
            try:
                if holds([one for one in narrowing if set(symbols(one)) <= set(point)], point):
                    law = make(point)
                    if holds(law.conditions, point) and is_member(law, point):
                        yield law._replace(pieces=[with_positive_factors(p, point, law.discrete) for p in law.pieces])
            except (Undefined, Imprecise, Overflow):
                continue

    if found := list(islice(candidates(), _MOST_ANCHORS)):
        return found
    tried = f", for any value of {listing(names)} that was tried" if names else ""
    raise InputError(
        f"This is not a distribution{tried}: it is below 0 or has no value somewhere, or its range is empty."
    )


def _of_formula(
    kind: str, formula: Expr, limits: list[Expr], narrowing: Sequence[Expr]
) -> tuple[dict[str, str], TypedLaw]:
    """pdf(…), pmf(…) or cdf(…), with two ends or with conditions on x for its `limits`."""
    if all(isinstance(limit, Call) and limit.name in (*COMPARISONS, "and", "or") for limit in limits):
        formula, limits = letters.with_variable(IF(ops.both(*limits), formula, 0)), [Num(-INF), Num(INF)]
    elif len(limits) == 2:
        formula = letters.with_variable(formula, limits)
    else:
        raise InputError(f"Write {kind}(FORMULA, LOW, HIGH), or {kind}(FORMULA, 0 < x < theta), for one variable.")
    names = letters.letters_in(formula, *limits)
    low, high = map(_as_end, limits)
    whole, discrete = DensityPiece(low, high, letters.with_symbols(formula)), kind == "pmf"

    def make(point: Values) -> TypedLaw:
        pieces = cut(whole, point, discrete) if evaluate(low, point) <= evaluate(high, point) else []
        return TypedLaw(list(map(_slope, pieces)) if kind == "cdf" else pieces, discrete, point)

    counted = {*symbols(low), *symbols(high)} if discrete else set()
    laws = _anchored(make, list(names), counted, narrowing)
    return names, with_total_of_one(laws, kind)


def _as_end(limit: Expr) -> Expr:
    """A limit as one number, unless it holds a letter or would be rounded."""
    if symbols(limit) or (isinstance(limit.value, Real) and is_finite(limit.value)):
        return letters.with_symbols(limit)
    return Num(limit.value)


def _slope(piece: DensityPiece) -> DensityPiece:
    """A piece of a cdf as one of its density."""
    try:
        return piece._replace(formula=derivative(piece.formula, X.name))
    except KeyError as function:
        raise InputError(f"A cdf with {function} in it cannot be differentiated here. Give the pdf or pmf.") from None


def _of_table(
    entries: Sequence[Expr], narrowing: Sequence[Expr], kind: str = "discrete"
) -> tuple[dict[str, str], TypedLaw]:
    """discrete(value=probability, …). Labels stand for the values 0, 1, …, in the order typed."""
    keys, written = letters.table_entries(entries, "discrete(0=1-p, 1=p)", fewest=2)
    chances = list(map(letters.resolved, written))
    labels = tuple(map(text_of, keys)) if any(map(symbols, keys)) else ()
    values = list(range(len(keys))) if labels else [key.value for key in keys]
    if len(set(labels or values)) < len(keys):
        raise InputError("A value is in the table twice.")
    names = letters.letters_in(*chances)
    rows = sorted(zip(values, map(letters.with_symbols, chances), strict=True), key=lambda row: row[0])
    pieces = [DensityPiece(Num(value), Num(value), chance) for value, chance in rows]
    laws = _anchored(lambda point: TypedLaw(pieces, True, point, labels=labels), list(names), set(), narrowing)
    return names, with_total_of_one(laws, kind)


def _of_family(base: Family, settings: dict[str, Any], narrowing: Sequence[Expr]) -> tuple[dict[str, str], TypedLaw]:
    """A named family with formulas for its parameters."""
    if base.vector:
        raise InputError(f"A typed model is the law of one number, and {base.name} is not. Fit it by its name alone.")
    names = letters.letters_in(*map(as_expr, settings.values()))
    given = {base.spelling(key)[0]: (key, letters.with_symbols(as_expr(tree))) for key, tree in settings.items()}
    arguments = [_argument(base, parameter, given.get(parameter)) for parameter in base.parameters]
    counted = {name for parameter, (_, tree) in given.items() if parameter.domain.whole for name in symbols(tree)}
    laws = _anchored(lambda point: law_of(base, arguments, point), list(names), counted, narrowing)
    return names, laws[0]


def _argument(base: Family, parameter: Parameter, given: tuple[str, Expr] | None) -> Expr:
    """A family's own parameter as a formula, from the name under which it was given and what was given for that."""
    if given is None:
        if parameter.default is None:
            raise InputError(f"{base.name} needs {parameter.name}, {parameter.meaning}. Give it a number or a letter.")
        return Num(parameter.default)
    key, tree = given
    if not symbols(tree):
        check_domain(key, parameter, tree.value)
    return base.spelling(key)[1].to_parameter(tree)
