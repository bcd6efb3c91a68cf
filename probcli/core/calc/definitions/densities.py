"""A density or a pmf that is given as a formula, up to a constant: `pdf(x^2, 0, 1)`, `pmf(c*(x + y), 1, 3)`."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product

from probcli.core.calc.definitions.definer import Definer, value_of
from probcli.core.calc.definitions.formulas import read_formula
from probcli.core.calc.definitions.tables import ROWS, by_value
from probcli.core.calc.facts.equations import total_fixes_letters
from probcli.core.calc.language.trees import (
    ALWAYS,
    IF,
    compiled,
    equal_within_error,
    fold,
    is_event,
    operands,
    relation,
    require_value,
    tidy,
    variables,
)
from probcli.core.calc.laws.kinds import Density, FiniteLaw, Law, Row, by_name
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import dummy, over_region, with_dummy_variables
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, product_of, sum_of
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import floor, is_finite, is_lettered, is_whole, total
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.graph import Part

_PROBES = 256


def read(definer: Definer, names: Sequence[str], call: Call) -> list[Law]:
    """One joint law if the formula has several of the variables, and otherwise an independent copy for each."""
    measure, constant = read_formula(definer.vocabulary, names, call)
    if (
        len(measure.names) < len(names)
        and not measure.whole
        and (variables(measure.formula) or is_event(call.args[-1]))
    ):
        ranges = ", ".join(f"… < {name.lower()} < …" for name in names)
        definer.vocabulary.doubts.append(
            f"{' and '.join(names)} are independent, each with this density. For a joint one write pdf(…, {ranges})."
        )
    weights = _weights(measure) if measure.whole else None
    scale = _scale(definer, measure, weights, constant)
    law: Law = replace(measure, formula=fold(Num(scale) * measure.formula), normalised=True)
    if weights is not None:
        law = FiniteLaw.of(measure.names, {row: weight * scale for row, weight in weights.items()})
    return [law] if len(law.names) > 1 else list(map(law.renamed, names))


def _weights(measure: Density) -> dict[Row, Number] | None:
    """The formula's value at each point of a pmf, unless those are endless or depend on a letter."""
    values = [_values(measure, name) for name in measure.names]
    listed = [each for each in values if each is not None]
    if len(listed) < len(values):
        if len(values) > 1:
            raise InputError("A joint pmf needs a finite range for each variable, as in 0 <= x <= 2, y in {1, 2}.")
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


def _scale(definer: Definer, measure: Density, weights: Mapping[Row, Number] | None, constant: str) -> Number:
    """The constant that makes the total 1, with the steps that find it."""
    work, start = definer.scope.work, len(definer.scope.work.entries)
    mass = _total(definer.scope, measure, weights)
    if not constant and total_fixes_letters(mass.value, measure.formula, measure.region):
        return 1
    if weights is None and is_negative_somewhere(definer.scope, measure):
        raise InputError("The formula is below 0 on part of its range, and a density cannot be.")
    if equal_within_error(mass.value, 0) or not is_finite(mass.value):
        raise InputError(_no_constant(measure, f"is {plain(mass.value)}"))
    if not constant and mass.value == 1:  # Nobody asked for proof of that, so only the full working has it.
        aside = Part()
        work.entries[start:] = [entry._replace(part=aside) for entry in work.entries[start:]]
        return 1
    c = Sym(constant or "c")
    work.state("The total probability is 1", _over_all(measure, c), c * mass, c * mass.value, 1)
    formula = with_dummy_variables(fold(Num((1 / mass).value) * measure.formula))
    remark = say("So the {} is {}.", "pmf" if measure.whole else "density", tidy(formula))
    step_id = "the_constant_that_makes_it_1" if weights is None else "the_constant_that_makes_the_sum_1"
    scale = work.let(c.name, 1 / Num(mass.value), f"Solve for {c.name}", remark=remark, id=step_id).value
    if constant:
        definer.vocabulary.found[constant] = scale
    return scale


def _total(scope: Scope, measure: Density, weights: Mapping[Row, Number] | None) -> Sym:
    """The formula's integral or sum, with its working."""
    if weights is not None:
        terms = _over_all(measure), sum_of(weights.values())
        return scope.record("total", "Add up the formula", total(weights.values()), *terms)
    try:
        return scope.area(measure, "total" if measure.whole else "area" if len(measure.names) == 1 else "volume")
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


def _is_enclosed_above_zero(measure: Density) -> bool:
    from probcli.core.formula.enclosure import enclose

    with suppress(NoMethod):  # It holds letters.
        bounds = enclose(measure.formula, {name: measure.span(name) for name in measure.names})
        return bounds is not None and bounds[0] >= 0
    return False


def is_negative_somewhere(scope: Scope, measure: Density) -> bool:
    """By the integral over where it is negative; where that cannot be solved for, by looking along the range."""
    alone = Scope(by_name([measure]), scope.context)
    with suppress(NoMethod), scope.context.seeking_formulas(False):
        if _is_never_negative(measure.formula) or _is_enclosed_above_zero(measure):
            return False
        return not equal_within_error(alone.chance(relation(measure.formula, "<", 0)).value, 0)
    if len(measure.names) > 1:
        raise NoMethod("There is no method here to tell whether this formula stays above 0.")
    height = compiled(IF(measure.region, measure.formula, 0), measure.names)
    return any((height([x]) or 0) < 0 for x in _probes(*measure.span(measure.names[0])))


def _probes(low: Number, high: Number) -> list[Number]:
    """Points along a range, which thin out towards an infinite end."""
    shares = [Fraction(k, _PROBES) for k in range(1, _PROBES)]
    if is_finite(low) and is_finite(high):
        return [low + (high - low) * share for share in shares]
    start = next(filter(is_finite, (low, high)), 0)
    return [start + side * (share / (1 - share)) ** 2 for share in shares for side in (-1, 1)]
