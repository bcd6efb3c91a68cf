"""A density that is given as a formula, up to a constant: `pdf(x^2, 0, 1)`, or `pdf(x + y, 0 < x < y < 1)` for two."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from probcli.core.calc.definitions.formulas import read_formula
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
from probcli.core.calc.laws.kinds import Density, Law
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import with_dummy_variables
from probcli.core.calc.regions.cases import inner_point
from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import INF
from probcli.core.solution.blocks import say

_USAGE = "Write pdf(FORMULA, LOW, HIGH), as in pdf(x^2, 0, 1); or for two variables pdf(x + y, 0 < x < y < 1)."
_PROBES = 256


def read_density(vocabulary: Vocabulary, scope: Scope, names: Sequence[str], call: Call) -> list[Law]:
    """One joint law if the formula has several of the variables, and otherwise an independent copy for each."""
    if len(call.args) < 2:
        raise InputError(_USAGE)
    formula, limits, constant = read_formula(vocabulary, names, call)
    used = variables(formula, *limits)
    if len(used) > 1:
        return [_normalised(scope, Density(tuple(names), formula, _region(names, limits), normalised=False), constant)]
    if used and len(names) > 1:
        ranges = ", ".join(f"… < {name.lower()} < …" for name in names)
        vocabulary.doubts.append(
            f"{' and '.join(names)} are independent, each with this density. For a joint one write pdf(…, {ranges})."
        )
    own = tuple(used or names[:1])
    law = _normalised(scope, Density(own, formula, _region(own, limits), normalised=False), constant)
    return [law.renamed(name) for name in names]


def _region(names: Sequence[str], limits: Sequence[Expr]) -> Expr:
    """Where the density holds: between two ends for every variable, or where the events hold."""
    match limits:
        case [Num(low), Num(high)] if low < high:
            sides = [side for x in map(Sym, names) for side in ((Num(low), x), (x, Num(high)))]
            return all_of(relation(a, "<", b) for a, b in sides if a != Num(-INF) and b != Num(INF))
    if not all(map(is_event, limits)):
        raise InputError(f"{_USAGE} LOW must be below HIGH.")
    return all_of(limits)


def _normalised(scope: Scope, measure: Density, constant: str) -> Density:
    """The density that is a constant times the measure's formula, with the steps that find the constant."""
    try:
        area = scope.area(measure, "area" if len(measure.names) == 1 else "volume")
    except Diverges:
        raise Diverges("The formula's integral diverges, so no constant makes it a density.") from None
    if _is_negative_somewhere(Scope(dict.fromkeys(measure.names, measure), scope.context), measure):
        raise InputError("The formula is below 0 on part of its range, and a density cannot be.")
    if equal_within_error(area.value, 0):
        raise InputError("The formula's integral is 0, so no constant makes it a density.")
    density = fold(Num((1 / area).value) * measure.formula)
    remark = say("So the density is {}.", with_dummy_variables(density))
    scope.work.let(constant, 1 / area, "The constant that makes it 1", remark=remark)
    return Density(measure.names, density, measure.region)


def _is_negative_somewhere(scope: Scope, measure: Density) -> bool:
    """By the integral over where it is negative; where that cannot be solved for, by looking along the range."""
    with suppress(NoMethod):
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
