"""Goals that are simpler in other terms: a value put in, each sign apart, polar coordinates, a max as a distance."""

from fractions import Fraction

from probcli.core.calc.language.trees import ALWAYS, IF, ZERO, all_of, fold, relation, variables
from probcli.core.calc.laws.kinds import Density, Named
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import dummy
from probcli.core.errors import NoMethod
from probcli.core.families import find
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import is_zero, require_whole
from probcli.core.formula.expr import Call, Expr, Num, Sym, operands, rewrite, swapped
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.numbers import is_lettered

_RADIUS = Sym("R")


def fixed_count(scope: Scope, goal: Goal) -> Sym:
    """X = k and X + Y = n is X = k and k + Y = n. Where every variable has a table, that says more."""
    if len(goal.laws) < 2 or all(law.table for law in goal.laws):
        raise NoMethod
    events = operands(goal.event, "and")
    for equation in events:
        rest = all_of(event for event in events if event != equation)
        match equation:
            case Call("=", (Sym(name), Num() as value)) if name in variables(rest) and scope.laws[name].is_whole:
                event = all_of([equation, fold(rest, {name: value})])
                return scope.restate(goal, f"Put in the value of {name}", goal.integrand, event)
    raise NoMethod


def extreme_of_normals(scope: Scope, goal: Goal) -> Sym:
    """The mean of the larger or the smaller of two normal variables, whose difference is normal too."""
    are_normal = all(isinstance(law, Named) and law.family is find("normal") for law in goal.laws)
    match goal.integrand:
        case Call("max" | "min" as kind, (Sym() as x, Sym() as y)) if are_normal and goal.event == ALWAYS:
            twice = x + y + ops.absolute(x - y) if kind == "max" else x + y - ops.absolute(x - y)
            return scope.restate(goal, f"The {kind}, from the midpoint", twice / 2, ALWAYS)
    raise NoMethod


def power_by_sign(scope: Scope, goal: Goal) -> Sym:
    """A negative number has only whole powers, and those are (−1)ⁿ times the powers of its size."""
    match goal.integrand:
        case Call("^", (Sym() as x, Num(n))) if is_lettered(n) and _may_be_negative(scope, goal):
            require_whole(n)
            above, below = (scope.mean(ops.absolute(x) ** n, relation(x, sign, 0)) for sign in "><")
            return scope.work.let(goal.name, above + Num(-1) ** n * below, "Each sign by itself")
    raise NoMethod


def _may_be_negative(scope: Scope, goal: Goal) -> bool:
    """For one continuous variable. Where that turns on a letter, as for uniform(a, b), it is taken to be positive."""
    if goal.law is None or goal.has_measure or goal.event != ALWAYS or not goal.law.is_continuous:
        return False
    ((name, (low, high)),) = goal.box.items()
    if is_lettered(low) and low != -high:
        return False
    with scope.context.for_digits_alone():
        return not is_zero(scope.quiet.chance(relation(Sym(name), "<", 0)).value)


def polar(scope: Scope, goal: Goal) -> Sym:
    """Where all depends on x² + y² alone, in a plane, a half-plane or a quadrant, the angle is integrated out."""
    law = goal.laws[0] if len(goal.laws) == 1 else None
    if not (isinstance(law, Density) and law.is_continuous and len(law.names) == 2):
        raise NoMethod
    x, y = map(Sym, law.names)
    events = operands(all_of([law.region, goal.event]), "and")
    sides = {event: name for event in events for name in law.names if _is_half_plane(event, Sym(name))}
    tree = fold(IF(all_of(event for event in events if event not in sides), goal.integrand * law.formula, 0))
    tree = swapped(_with_radius(tree, x, y), {ops.sqrt(_RADIUS**2): _RADIUS})
    if variables(tree) != [_RADIUS.name] or _RADIUS in (x, y) or len(set(sides.values())) < len(sides):
        raise NoMethod
    angle, r = (Fraction(2, 2 ** len(sides)) * ops.PI).value, dummy(_RADIUS.name)
    circle = ops.equals(dummy(x.name) ** 2 + dummy(y.name) ** 2, r**2)
    sentence = "In polar coordinates {}, and the integral over the angle leaves the factor {}."
    scope.work.explain(sentence, circle, Num(angle) * r)
    scope.use("polar coordinates")
    rings = Density((_RADIUS.name,), Num(angle) * _RADIUS, relation(_RADIUS, ">", 0), normalised=False)
    return scope.with_laws({_RADIUS.name: rings}).mean(tree, name=goal.name)


def _is_half_plane(event: Expr, variable: Expr) -> bool:
    return isinstance(event, Call) and event.name in ("<", "<=", ">", ">=") and set(event.args) == {variable, ZERO}


def _with_radius(tree: Expr, x: Expr, y: Expr) -> Expr:
    """With R² for x² + y²."""

    def replaced(node: Expr) -> Expr | None:
        if not (isinstance(node, Call) and node.name in ("+", "-")):
            return None
        form = Polynomial.of(node)
        rest = form.replaced({x: Polynomial.of(ZERO), y: Polynomial.atom(_RADIUS)})
        squares = Polynomial.of(swapped(rest.tree(), {_RADIUS**2: x**2 + y**2}))
        return rest.tree() if squares.terms == form.terms else None

    return rewrite(tree, replaced)
