"""A density that is given as a formula, up to a constant: `pdf(x^2, 0, 1)`, or `pdf(x + y, 0 < x < y < 1)` for two."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from probcli.core.calc.definitions.formulas import read_formula
from probcli.core.calc.facts.equations import total_fixes_letters
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import (
    IF,
    NoMethod,
    all_of,
    compiled,
    equal_within_error,
    fold,
    is_event,
    relation,
    variables,
)
from probcli.core.calc.laws.kinds import Density, Law, between
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import with_dummy_variables
from probcli.core.calc.regions.cells import inner_point
from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.numbers import is_finite, is_whole
from probcli.core.numeric.quadrature import Diverges
from probcli.core.solution.blocks import say
from probcli.core.solution.graph import Part

_USAGE = "Write pdf(FORMULA, LOW, HIGH), as in pdf(x^2, 0, 1); or for two variables pdf(x + y, 0 < x < y < 1)."
_PROBES = 256


def read_density(vocabulary: Vocabulary, scope: Scope, names: Sequence[str], call: Call) -> list[Law]:
    """One joint law if the formula has several of the variables, and otherwise an independent copy for each."""
    if len(call.args) < 2:
        raise InputError(_USAGE)
    formula, limits, constant = read_formula(vocabulary, names, call)
    used = variables(formula, *limits)
    if len(used) > 1:
        return [
            normalised(
                vocabulary, scope, Density(tuple(names), formula, _region(names, limits), normalised=False), constant
            )
        ]
    if used and len(names) > 1:
        ranges = ", ".join(f"… < {name.lower()} < …" for name in names)
        vocabulary.doubts.append(
            f"{' and '.join(names)} are independent, each with this density. For a joint one write pdf(…, {ranges})."
        )
    own = tuple(used or names[:1])
    law = normalised(vocabulary, scope, Density(own, formula, _region(own, limits), normalised=False), constant)
    return [law.renamed(name) for name in names]


def _region(names: Sequence[str], limits: Sequence[Expr]) -> Expr:
    """Where the density holds: between two ends for every variable, or where the events hold."""
    match limits:
        case [Num(low), Num(high)] if low < high:
            return all_of(between(Sym(name), low, high) for name in names)
    if not all(map(is_event, limits)):
        raise InputError(f"{_USAGE} LOW must be below HIGH.")
    return all_of(limits)


def normalised(vocabulary: Vocabulary, scope: Scope, measure: Density, constant: str) -> Density:
    """The density that is a constant times the measure's formula, with the steps that find the constant."""
    start = len(scope.work.entries)
    try:
        area = scope.area(measure, "total" if measure.whole else "area" if len(measure.names) == 1 else "volume")
    except Diverges:
        what = (
            "sum diverges, so no constant makes it a pmf"
            if measure.whole
            else "integral diverges, so no constant makes it a density"
        )
        raise Diverges(f"The formula's {what}.") from None
    if not constant and total_fixes_letters(area.value, measure.formula, measure.region):
        return replace(measure, normalised=True)
    if is_negative_somewhere(Scope(dict.fromkeys(measure.names, measure), scope.context), measure):
        raise InputError("The formula is below 0 on part of its range, and a density cannot be.")
    if equal_within_error(area.value, 0):
        raise InputError("The formula's integral is 0, so no constant makes it a density.")
    density = fold(Num((1 / area).value) * measure.formula)
    if constant or area.value != 1:
        remark = say("So the {} is {}.", "pmf" if measure.whole else "density", with_dummy_variables(density))
        remember(
            vocabulary,
            constant,
            scope.work.let(constant or "c", 1 / area, "The constant that makes it 1", remark=remark),
        )
    else:  # Nobody asked for proof that it is a density, so only the full working has it.
        aside = Part()
        scope.work.entries[start:] = [entry._replace(part=aside) for entry in scope.work.entries[start:]]
    return replace(measure, formula=density, normalised=True)


def remember(vocabulary: Vocabulary, constant: str, value: Sym) -> None:
    """A constant that has been found can be asked for by its name."""
    if constant:
        vocabulary.found[constant] = value.value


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
    with suppress(NoMethod), scope.context.seeking_formulas(False):
        if _is_never_negative(measure.formula) or _is_enclosed_above_zero(measure):
            return False
        return not equal_within_error(scope.chance(relation(measure.formula, "<", 0)).value, 0)
    if len(measure.names) > 1:
        raise NoMethod("There is no method here to tell whether this formula stays above 0.")
    low, high = measure.span(measure.names[0])
    shares = [Fraction(k, _PROBES) for k in range(1, _PROBES)]
    if is_finite(low) and is_finite(high):
        points = [low + (high - low) * share for share in shares]
    else:
        start = low if is_finite(low) else high if is_finite(high) else inner_point(low, high)
        points = [start + side * (share / (1 - share)) ** 2 for share in shares for side in (-1, 1)]
    height = compiled(IF(measure.region, measure.formula, 0), measure.names)
    return any((value := height([x])) is not None and value < 0 for x in points)
