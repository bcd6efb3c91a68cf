"""Whether a mean may be taken one variable at a time.

That is so if the integrand has one sign (Tonelli), or if its absolute value has a finite mean (Fubini). Otherwise an
inner mean can be 0 by symmetry where the whole has no mean at all.
"""

from collections.abc import Mapping
from contextlib import suppress

from probcli.core.calc.language.trees import ALWAYS, is_event, variables, written
from probcli.core.calc.laws.copies import Copies
from probcli.core.calc.laws.kinds import Dependent, Law, Named, by_name, is_measure
from probcli.core.calc.laws.values import bounds_of
from probcli.core.calc.methods.scope import Goal, NoValue, Scope, symbol_for
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.numbers import is_finite, is_lettered
from probcli.core.numeric.quadrature import Diverges, Unsettled

# Functions that grow no faster than a polynomial in their operands.
_MODEST = ("+", "-", "*", "neg", "abs", "min", "max", "sqrt", "floor", "ceil", "mod", "if", "I", "sin", "cos", "atan")


def require_integrable(scope: Scope, goal: Goal, *bounds: Expr) -> None:
    """Raise `NoValue` if the mean does not exist, and `NoMethod` if that cannot be ruled out.

    `bounds` are simpler trees, whose means are at least that of |integrand|.
    """
    integrand, laws = goal.integrand, by_name(goal.laws)
    if len(laws) < 2 or _has_all_moments(integrand, laws) or _has_one_sign(integrand, laws):
        return
    for bound in () if goal.has_measure else (*bounds, integrand**2):
        with suppress(NoMethod):
            if _has_finite_mean(scope, bound, goal.event):
                return
    if _has_finite_mean(scope, ops.absolute(integrand), goal.event):
        return
    where = "" if goal.event == ALWAYS else " within the event"
    raise NoValue(
        f"The mean of |{written(integrand)}|{where} is infinite.", symbol_for(ops.absolute(integrand), goal.event)
    )


def is_known_to_exist(goal: Goal) -> bool:
    """Whether the mean is finite on the face of it, so that a sum which fails to settle has only been too hard."""
    return not goal.has_measure and _has_all_moments(goal.integrand, by_name(goal.laws))


def _has_finite_mean(scope: Scope, size: Expr, event: Expr) -> bool:
    """Raises `NoMethod` if it cannot be told."""
    try:
        with scope.context.for_digits_alone(), scope.undone_if_declined(Unsettled):
            return is_finite(scope.quiet.mean(size, event).value)
    except (Diverges, NoValue):
        return False


def _has_one_sign(tree: Expr, laws: Mapping[str, Law]) -> bool:
    match tree:
        case Num() | Call("exp" | "abs" | "sqrt" | "I" | "Φ cdf" | "Φ sf" | "factorial" | "choose" | "Γ"):
            return True
        case Call("^", (base, Num(power))) if power in (2, 4, 6, 8) or _has_one_sign(base, laws):
            return True
        case Call("*" | "/" | "neg", parts) if all(_has_one_sign(part, laws) for part in parts):
            return True
    low, high = bounds_of(tree, laws)
    return not (is_lettered(low) or is_lettered(high)) and (low >= 0 or high <= 0)


def _has_all_moments(tree: Expr, laws: Mapping[str, Law]) -> bool:
    """Whether every power of the tree is certain to have a finite mean."""
    match tree:
        case _ if is_event(tree) or not variables(tree):
            return True
        case Sym(name):
            return _is_light_tailed(laws[name], name, laws)
        case Call("/", (top, Num())):
            return _has_all_moments(top, laws)
        case Call("^", (base, Num(power))) if not is_lettered(power) and power >= 0:
            return _has_all_moments(base, laws)
        case Call(name, parts) if name in _MODEST and all(_has_all_moments(part, laws) for part in parts):
            return True
    return all(map(is_finite, bounds_of(tree, laws)))


def _is_light_tailed(law: Law, name: str, laws: Mapping[str, Law]) -> bool:
    if is_measure(law):
        return False
    if all(map(is_finite, law.span(name))):
        return True
    if isinstance(law, Copies):
        return _is_light_tailed(law.base, law.base.names[0], laws)
    if isinstance(law, Named):
        return law.has_moments and law.family.moments_below is None
    return isinstance(law, Dependent) and _is_light_tailed_child(law, laws)


def _is_light_tailed_child(law: Dependent, laws: Mapping[str, Law]) -> bool:
    """The moments of a family with an mgf are bounded by powers of its mean and its sd."""
    if law.family is None or law.family.mgf is None:
        return False
    return all(key in law.formulas and _has_all_moments(law.formulas[key], laws) for key in ("mean", "variance"))
