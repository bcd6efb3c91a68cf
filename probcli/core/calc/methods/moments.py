"""Moments that a formula gives: a family's, from its record, and those of a sum of copies."""

from collections.abc import Callable
from fractions import Fraction

from probcli.core.calc.language.trees import ALWAYS, VAR, E, is_event, written
from probcli.core.calc.laws.copies import Copies
from probcli.core.calc.laws.kinds import Law, Named
from probcli.core.calc.methods.scope import Goal, NoValue, Scope
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, as_expr
from probcli.core.formula.notation import subscript
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.numbers import is_finite, is_lettered
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import say

_MOST_POWER, _SMALL_DIE = 30, 12


def known_moment(scope: Scope, goal: Goal) -> Sym:
    """E[X], E[Xᵏ] or E[exp(tX)]."""
    law = goal.law
    if goal.event != ALWAYS or law is None or not _has_formulas(law) or _is_small_die(law):
        raise NoMethod
    if type(goal.integrand) is Sym:
        return _mean_or_variance(scope, law, variance=False)
    power = _power_of_variable(goal.integrand)
    if power is None:
        return _by_mgf(scope, goal.name, law, _exponent(goal.integrand))
    if power == 2:
        return _second_moment(scope, goal.name, Sym(law.names[0]))
    return _raw_moment(scope, goal.name, law, power)


def _power_of_variable(tree: Expr) -> Number | None:
    match tree:
        case Call("^", (Sym(), Num(power))):
            return power
        case Call("sqrt", (Sym(),)):
            return Fraction(1, 2)
        case Call("/", (Num(1), Sym())):
            return -1
    return None


def _exponent(tree: Expr) -> Polynomial:
    """The tree as a power of e. Raises `NoMethod`."""
    match tree:
        case Call("exp", (exponent,)):
            return Polynomial.of(exponent, expand=False)
        case Call("^", (Num(base), exponent)) if base > 0:
            return Polynomial.of(exponent, expand=False).scaled(ops.ln(base).value)
    raise NoMethod


def _has_formulas(law: Law) -> bool:
    return (isinstance(law, Named) and law.has_moments) or (isinstance(law, Copies) and not law.is_extreme)


def _is_small_die(law: Law) -> bool:
    """The sum over a die's faces says more than a formula."""
    if not (isinstance(law, Named) and law.family.flat and law.family.discrete) or law.has_letters:
        return False
    return law.span()[1] - law.span()[0] < _SMALL_DIE


def _mean_or_variance(scope: Scope, law: Law, variance: bool) -> Sym:
    which = "variance" if variance else "mean"
    name = scope.name((VAR if variance else E)(Sym(law.names[0])))
    if isinstance(law, Named):
        formula = law.distribution.moment(which)
        if formula is None:
            size = Sym(law.names[0]) ** 2 if variance else ops.absolute(Sym(law.names[0]))
            raise NoValue(f"{law.distribution} has no {which}: its tails are too heavy.", E(size))
        scope.use("the family's formula")
        return scope.work.let(name, formula, f"{which.capitalize()} of {law.distribution}")
    assert isinstance(law, Copies)
    one, n = copy_of(scope, law, 1), Sym("n", law.count)
    each = variance_of(scope, one) if variance else scope.mean(one)
    scope.use("the rules for sums")
    formula = n * each if law.kind == "sum" else each / n if variance else each
    return scope.work.let(name, formula, f"{which.capitalize()} of a {law.kind} of independent copies")


def _second_moment(scope: Scope, name: str, variable: Sym) -> Sym:
    try:
        formula = variance_of(scope, variable) + scope.mean(variable) ** 2
    except NoValue:
        raise Diverges("The integral diverges: the tails are too heavy.") from None
    return scope.work.let(name, formula, "Second moment from the variance")


def _raw_moment(scope: Scope, name: str, law: Law, power: Number) -> Sym:
    """A flat density's integral says more than a formula."""
    if not isinstance(law, Named) or law.family.flat or (not is_lettered(power) and power > _MOST_POWER):
        raise NoMethod
    formula = law.distribution.raw_moment(power)
    if formula is None:
        raise NoMethod
    scope.use("the family's formula")
    return scope.work.let(name, formula, f"Moment of {law.distribution}")


def _by_mgf(scope: Scope, name: str, law: Law, exponent: Polynomial) -> Sym:
    """E[exp(tX + c)] = exp(c)·M(t)."""
    variable = Sym(law.names[0])
    if exponent.atoms != [variable] or _has_short_table(law):
        raise NoMethod
    slope, shift = exponent.slopes[variable], exponent.constant
    if isinstance(law, Copies):
        each = Num(slope) if law.kind == "sum" else Num(slope) / law.count
        formula = scope.mean(ops.exp(each * copy_of(scope, law, 1))) ** Sym("n", law.count)
        title = "Product rule for independent copies"
    else:
        assert isinstance(law, Named)
        if law.family.mgf is None or law.family.flat:
            raise NoMethod
        if not _has_mgf_at(law, slope):
            remark = say("The exponential grows at least as fast as the tail of {} falls.", law.distribution.written)
            return scope.work.let(name, INF, "An infinite mean", remark=remark)
        formula = law.distribution.formula(law.family.mgf, Sym("t", slope))
        title = f"Moment generating function of {law.distribution}"
    scope.use("the moment generating function")
    return scope.work.let(name, ops.exp(shift) * formula if shift else formula, title)


def _has_mgf_at(law: Named, t: Number) -> bool:
    low, high = (as_expr(end).value for end in law.family.mgf_range(*law.distribution.symbols))
    return low < t < high


def _has_short_table(law: Law) -> bool:
    return isinstance(law, Named) and law.table is not None and len(law.table.rows) < _SMALL_DIE


def copy_of(scope: Scope, law: Copies, index: int) -> Sym:
    """One of the copies, as a variable of its own."""
    return scope.define((law, index), law.names[0] + subscript(index), law.base.renamed)


def variance_of(scope: Scope, subject: Expr) -> Sym:
    """Of a variable by its formula, and otherwise from two means."""
    name = scope.name(VAR(subject))

    def find() -> Sym:
        if type(subject) is Sym and _has_formulas(scope.laws[subject.name]):
            return _mean_or_variance(scope, scope.laws[subject.name], variance=True)
        return variance_from_means(scope, name, scope.mean, subject)

    return scope.once_for_all_alike(VAR(subject), name, find)


def variance_from_means(scope: Scope, name: str, mean: Callable[[Expr], Sym], subject: Expr) -> Sym:
    """E[X²] − E[X]², where `mean` may be a conditional one."""
    centre = mean(subject)
    if not is_finite(centre.value):
        raise NoValue(f"{written(subject)} has an infinite mean, and so no variance.")
    square = mean(subject if is_event(subject) else subject**2)
    return scope.work.let(name, square - centre**2, "Variance from the first two moments")
