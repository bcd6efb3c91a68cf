"""A density or a pmf that is given as a formula, up to a constant: `pdf(x^2, 0, 1)`, `pmf(c*(x + y), 1, 3)`."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import TypeAlias

from probcli.core.calc.definitions.definer import Definer, value_of
from probcli.core.calc.definitions.formulas import read_formula
from probcli.core.calc.definitions.tables import ROWS, by_value
from probcli.core.calc.facts.equations import total_fixes_letters
from probcli.core.calc.language.trees import (
    ALWAYS,
    all_of,
    compiled,
    equal_within_error,
    fold,
    is_event,
    relation,
    require_value,
    tidy,
    variables,
)
from probcli.core.calc.laws.kinds import Density, FiniteLaw, Law, Row, by_name
from probcli.core.calc.laws.values import bounds_of
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import dummy, over_region, with_dummy_variables
from probcli.core.calc.regions.cells import cells
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, operands, product_of, sum_of
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import floor, is_finite, is_lettered, is_whole, total
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import say
from probcli.core.solution.graph import Part

_PROBES = 256
# The formula's value at each point of a pmf, where those can be listed.
Weights: TypeAlias = Mapping[Row, Number] | None


def read(definer: Definer, names: Sequence[str], call: Call) -> list[Law]:
    """One joint law if the formula has several of the variables, and otherwise an independent copy for each."""
    if parents := sorted(filter(str.isupper, definer.scope.laws.keys() & variables(*call.args))):
        return [_with_parent(definer, names, call, parents)]
    measure, constant = read_formula(definer.vocabulary, names, call)
    definer.vocabulary.doubts += _doubts(names, call, measure)
    weights = _weights(measure) if measure.whole else None
    if constant:
        definer.vocabulary.found[constant] = scale = _named_constant(definer.scope, measure, weights, constant)
    else:
        scale = _implied_constant(definer.scope, measure, weights)
    law: Law = replace(measure, formula=fold(Num(scale) * measure.formula), normalised=True)
    if weights is not None:
        law = FiniteLaw.of(measure.names, {row: weight * scale for row, weight in weights.items()})
    return [law] if len(law.names) > 1 else list(map(law.renamed, names))


def _with_parent(definer: Definer, names: Sequence[str], call: Call, parents: Sequence[str]) -> Density:
    """Y ~ pdf(2y/X², 0, X) is the density of Y given X. Times that of X, it is their joint density."""
    x, earlier = parents[0], definer.scope.laws[parents[0]]
    weight = earlier.weight() if earlier.is_continuous and not earlier.parents else None
    if call.name != "pdf" or weight is None or len({*names, *parents, *earlier.names}) > 2:
        raise NoMethod("A formula may hold one other variable, in a pdf, if that has a density of its own.")
    given, constant = read_formula(definer.vocabulary, [x, *names], _with_events(call, names[0]))
    if constant or not all(_is_density_at(definer.scope, given, x, at) for at in _some_values(weight[1], x)):
        raise InputError(f"Given {x}, this must be a density: never below 0, and of total 1 for each value of {x}.")
    joint = Density((x, *names), fold(weight[0] * given.formula), all_of([weight[1], given.region]))
    symbol = f"f({dummy(x).name}, {dummy(names[0]).name})"
    definer.scope.work.state("The joint density", symbol, tidy(with_dummy_variables(weight[0] * given.formula)))
    return joint


def _with_events(call: Call, name: str) -> Call:
    match call.args:
        case formula, low, high if not (is_event(low) or is_event(high)):
            return call.operator(formula, relation(low, "<", Sym(name)), relation(Sym(name), "<", high))
    return call


def _some_values(region: Expr, name: str) -> list[Number]:
    pieces = cells(region, name, -INF, INF, whole=False)
    return [x for low, high, _ in pieces for x in probes(low, high)[_PROBES // 7 :: _PROBES // 3]]


def _is_density_at(scope: Scope, given: Density, name: str, value: Number) -> bool:
    own = given.section({name: Num(value)})
    return equal_within_error(scope.quiet.area(own, "total").value, 1) and not is_negative_somewhere(scope, own)


def _doubts(names: Sequence[str], call: Call, measure: Density) -> list[str]:
    """A density that has only one of several variables in it may still have been meant as their joint one."""
    is_shaped = variables(measure.formula) or is_event(call.args[-1])
    if len(measure.names) == len(names) or measure.whole or not is_shaped:
        return []
    ranges = ", ".join(f"… < {name.lower()} < …" for name in names)
    return [f"{' and '.join(names)} are independent, each with this density. For a joint one write pdf(…, {ranges})."]


def _weights(measure: Density) -> dict[Row, Number] | None:
    """The formula's value at each point of a pmf, unless those are endless or depend on a letter."""
    values = [_values(measure, name) for name in measure.names]
    listed = [each for each in values if each is not None]
    if len(listed) < len(values):
        return None
    ROWS.check(math.prod(map(len, listed)))
    holds, weight = compiled(measure.region, measure.names), compiled(measure.formula, measure.names)
    rows = list(filter(holds, product(*listed)))
    return by_value(rows, [require_value(weight(row)) for row in rows])


def _values(measure: Density, name: str) -> Sequence[Number] | None:
    """The values that a variable of a pmf may have: those of a set, or the whole numbers of its range."""
    for condition in operands(measure.region, "and"):
        match condition:
            case Call("in", (subject, Call("set", members))) if subject == Sym(name) and not variables(*members):
                return list(dict.fromkeys(map(value_of, members)))
    low, high = measure.span(name)
    if is_lettered(low) or is_lettered(high) or not is_finite(high - low):
        return None
    ROWS.check(floor(high - low) + 1)
    return range(floor(low), floor(high) + 1)


def _named_constant(scope: Scope, measure: Density, weights: Weights, name: str) -> Number:
    """The constant that was typed, from ∫ c·f = 1."""
    scope.work.state("The total probability is 1", _over_all(measure, Sym(name)), 1)
    mass = _total(scope, measure, weights, f"1/{name}").value
    _require_a_density(scope, measure, weights, mass)
    return _solved_for(scope, measure, weights, name, mass)


def _implied_constant(scope: Scope, measure: Density, weights: Weights) -> Number:
    """The constant of a formula that was typed with none: 1 if its total is 1, or if that fixes its letters."""
    work, start = scope.work, len(scope.work.entries)
    mass = _total(scope, measure, weights, "total")
    if total_fixes_letters(mass.value, measure.formula, measure.region):
        return 1
    _require_a_density(scope, measure, weights, mass.value)
    if mass.value == 1:  # Nobody asked for proof of that, so only the full working has it.
        aside = Part()
        work.entries[start:] = [entry._replace(part=aside) for entry in work.entries[start:]]
        return 1
    work.state("The total probability is 1", _over_all(measure, Sym("c")), Sym("c") * mass.value, 1)
    return _solved_for(scope, measure, weights, "c", mass.value)


def _solved_for(scope: Scope, measure: Density, weights: Weights, name: str, mass: Number) -> Number:
    scale = (1 / Num(mass)).value
    formula = with_dummy_variables(fold(Num(scale) * measure.formula))
    remark = say("So the {} is {}.", "pmf" if measure.whole else "density", tidy(formula))
    step_id = "the_constant_that_makes_it_1" if weights is None else "the_constant_that_makes_the_sum_1"
    return scope.work.let(name, scale, f"Solve for {name}", remark=remark, id=step_id).value


def _require_a_density(scope: Scope, measure: Density, weights: Weights, mass: Number) -> None:
    if weights is None and is_negative_somewhere(scope, measure):
        raise InputError("The formula is below 0 on part of its range, and a density cannot be.")
    if equal_within_error(mass, 0) or not is_finite(mass):
        raise InputError(_no_constant(measure, f"is {plain(mass)}"))


def _total(scope: Scope, measure: Density, weights: Weights, name: str) -> Sym:
    """The formula's integral or sum, with its working."""
    if weights is not None:
        terms = _over_all(measure), sum_of(weights.values())
        return scope.record(name, "Add up the formula", total(weights.values()), *terms)
    try:
        # The constant goes into every inner integral, and those need formulas.
        with scope.context.for_formulas() if len(measure.names) > 1 else nullcontext():
            return scope.area(measure, name)
    except Diverges:
        raise Diverges(_no_constant(measure, "diverges")) from None


def _no_constant(measure: Density, fault: str) -> str:
    what, law = ("sum", "pmf") if measure.whole else ("integral", "density")
    return f"The formula's {what} {fault}, so no constant makes it a {law}."


def _over_all(measure: Density, *factors: Expr) -> Expr:
    """For print: the integral or sum of the formula, times any `factors`."""
    if len(measure.names) > 1 and not measure.whole:
        return over_region([measure], product_of(factors), ALWAYS)
    term = product_of([*factors, *operands(tidy(with_dummy_variables(measure.formula)), "*")])
    if measure.whole:
        return ops.big_sum(term)
    return ops.integral(term, dummy(measure.names[0]), *measure.span(measure.names[0]))


def _is_never_negative(formula: Expr) -> bool:
    """Whether a formula is a product of factors that are never below 0 where they have a value."""
    match formula:
        case Num(number):
            return number >= 0
        case Call("*" | "/" | "+", parts):
            return all(map(_is_never_negative, parts))
        case Call("^", (base, exponent)):
            return _is_never_negative(base) or (
                isinstance(exponent, Num) and (exponent.number == 2 or not is_whole(exponent.number))
            )
    return isinstance(formula, Call) and formula.name in ("exp", "sqrt", "abs", "factorial", "choose")


def is_negative_somewhere(scope: Scope, measure: Density) -> bool:
    """By the integral over where it is negative; where that cannot be solved for, by looking along the range."""
    alone = Scope(by_name([measure]), scope.context)
    with suppress(NoMethod), scope.context.for_digits_alone():
        if _is_never_negative(measure.formula) or bounds_of(measure.formula, alone.laws)[0] >= 0:
            return False
        return not equal_within_error(alone.chance(relation(measure.formula, "<", 0)).value, 0)
    if len(measure.names) > 1:
        raise NoMethod("There is no method here to tell whether this formula stays above 0.")
    height = compiled(measure.height, measure.names)
    return any((height([x]) or 0) < 0 for x in probes(*measure.span(measure.names[0])))


def probes(low: Number, high: Number) -> list[Number]:
    """Points along a range, which thin out towards an infinite end."""
    shares = [Fraction(k, _PROBES) for k in range(1, _PROBES)]
    if is_finite(low) and is_finite(high):
        return [low + (high - low) * share for share in shares]
    start = next(filter(is_finite, (low, high)), 0)
    points = (start + side * (share / (1 - share)) ** 2 for share in shares for side in (-1, 1))
    return [x for x in points if low < x < high]
