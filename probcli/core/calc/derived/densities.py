"""The density or pmf of an expression at a value: from its family, by solving for one variable, or from its cdf."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import starmap

from probcli.core.calc.derived.families import known_family
from probcli.core.calc.language.trees import (
    ALWAYS,
    IF,
    ONE,
    ZERO,
    Label,
    P,
    all_of,
    ask,
    fold,
    relation,
    tidy,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import Density, Dependent, Law, Named, by_name, involved, parents_of
from probcli.core.calc.laws.values import bounds_of, is_count, may_have_atom
from probcli.core.calc.methods.densities import first_solved, has_density, joint_density
from probcli.core.calc.methods.functions_of import formula_along, function_of
from probcli.core.calc.methods.observing import impossible
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import density_name, dummy, with_dummy_variables
from probcli.core.calc.questions import Questions
from probcli.core.errors import NoMethod
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import tidied
from probcli.core.formula.closed import is_zero, numbers_only
from probcli.core.formula.expr import Call, Expr, Level, Num, Operator, Sym, product_of, swapped
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.real import INF, Number, Real, real
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

# The comparisons that hold for a max or a min if they hold for each variable: with the value, and without it.
_NEAR_SIDE = {"max": ("<=", "<"), "min": (">=", ">")}
_DERIVATIVE = Operator("d/d", None, "d/d#2 (#1)", r"\frac{d}{d#2}\left(#1\right)", Level.PRODUCT)
# The step of a difference quotient, as a share of the point, and how far that quotient is trusted.
_STEP, _TRUST = Fraction(1, 10**8), Fraction(1, 10**7)


def _from_record(scope: Scope, name: str, member: Distribution, at: Number) -> Sym:
    """The density or pmf of a member of a family."""
    if not member.takes(at):
        return scope.work.let(name, 0, "Outside the support")
    title = say("That is the {} of {}.", "pmf" if member.family.discrete else "density", member.written)
    if at in member.support and member.density(at) == INF:
        return scope.record(name, "A pole of the density", INF)
    return scope.work.let(
        name, member.formula(member.family.density, Sym("x", at)), "The family's formula", remark=title
    )


def mass(scope: Scope, subject: Expr, given: Expr, name: str, at: Number) -> Sym:
    """P(subject = at | given)."""
    if _is_outside(scope, subject, at) and given == ALWAYS:
        return scope.work.let(name, 0, "Outside the support")
    if member := known_family(scope, subject, given):
        return _from_record(scope, name, member, at)
    if isinstance(subject, Call) and subject.name in _NEAR_SIDE and is_count(subject, scope.laws):
        with_it, without_it = (cdf_at(scope, subject, at, given, sign) for sign in _NEAR_SIDE[subject.name])
        return scope.work.let(name, with_it - without_it, "The jump of the cdf")
    return cdf_at(scope, subject, at, given, "=")


def _is_outside(scope: Scope, subject: Expr, at: Number) -> bool:
    low, high = bounds_of(subject, scope.laws) if type(subject) is Sym else (-INF, INF)
    return not low <= at <= high


def density(scope: Scope, subject: Expr, given: Expr, name: str, at: Number, is_check: bool) -> Sym:
    """`is_check` says that a rough number will do, as it is only to be compared with a formula."""
    if _is_outside(scope, subject, at):
        return scope.work.let(name, 0, "Outside the support")
    is_square = isinstance(subject, Call) and subject.name == "^" and len(variables(subject)) == 1
    # A course finds the density of one square by the cdf method.
    if not is_square and (member := known_family(scope, subject, given)):
        return _from_record(scope, name, member, at)
    for method in (_of_random_sum,) if may_have_atom(subject, scope.laws) else (_by_solving, _of_quotient):
        with scope.attempt():
            return method(scope, name, subject, at, given)
    if is_check:
        return Sym(name, _difference_quotient(scope, subject, at, given))
    return _by_cdf(scope, name, subject, at, given)


def _of_random_sum(scope: Scope, name: str, subject: Expr, at: Number, given: Expr) -> Sym:
    """The sum of N copies has the mean over N of its density given N, where that is a family's."""
    law = scope.laws[subject.name] if type(subject) is Sym and given == ALWAYS else None
    if not isinstance(law, Dependent) or law.weight() or len(law.parents) > 1:
        raise NoMethod
    (parent,), count = law.parents, scope.laws[law.parents[0]]

    def given_count(n: Number) -> Number:
        inner = Scope({law.names[0]: law.given({parent: Num(n)})}, scope.context, inner=True)
        if (member := known_family(inner, subject, ALWAYS)) is None or member.family.discrete:
            raise NoMethod
        return _from_record(inner, name, member, at).value

    tree = function_of(scope, parent, *count.span(parent), count.is_whole, given_count)
    symbol = density_name(ops.equals(subject, at), ops.equals(Sym(parent), dummy(parent)))
    scope.work.state(f"The density given {parent}", symbol, with_dummy_variables(tree))
    return scope.mean(tree, name=name)


def _of_quotient(scope: Scope, name: str, subject: Expr, at: Number, given: Expr) -> Sym:
    """T/B = z is the linear equation T − zB = 0, and a small change in z moves that |B| times as far."""
    if not (isinstance(subject, Call) and subject.name == "/" and given == ALWAYS and len(variables(subject)) > 1):
        raise NoMethod
    top, bottom = subject.args
    equation, stretch = ops.equals(Polynomial.of(top - at * bottom).tree(), 0), ops.absolute(bottom)
    if not has_density(scope, equation):
        raise NoMethod
    scope.work.explain("{} is where {}, and the Jacobian of that is {}.", ops.equals(subject, at), equation, stretch)
    scope.use("change of variable")
    return joint_density(scope, stretch, equation, name)


def _by_solving(scope: Scope, name: str, subject: Expr, at: Number, given: Expr) -> Sym:
    """A marginal density, a convolution or a change of variable; with a condition, a ratio of two densities."""
    equation, is_observed = ops.equals(subject, at), has_density(scope, given)
    # The condition must still be one that can be solved for once the subject has its value.
    is_solvable = not is_observed or (type(subject) is Sym and has_density(scope, fold(given, {subject.name: Num(at)})))
    if not (is_solvable and has_density(scope, equation)):
        raise NoMethod
    if given == ALWAYS:
        return _without_condition(scope, name, subject, at)
    whole = joint_density(scope, ONE, given, density_name(given)) if is_observed else scope.chance(given)
    if is_zero(whole.value):
        raise impossible(given)
    both = all_of([equation, given])
    return scope.work.let(name, joint_density(scope, ONE, both, density_name(both)) / whole, "Conditional density")


def _without_condition(scope: Scope, name: str, subject: Expr, at: Number) -> Sym:
    equation, laws = ops.equals(subject, at), involved(scope.laws, variables(subject))
    count = len(by_name(laws))
    if type(subject) is Sym and count == 1:
        return own_density(scope, name, laws[0], {subject.name: Num(at)})
    if count == 2 and all(law.is_continuous for law in laws):
        _state_integral(scope, name, subject, at, laws)
        # As plain formulas they are integrated between their limits, as a course does, and not looked up in a cdf.
        if all(isinstance(law, Named) and law.family.elementary for law in laws):
            scope = scope.with_laws(by_name(Density(law.names, *law.weight()) for law in laws))  # type: ignore[misc]
        scope.found[equation, "explained"] = Sym("")
    return joint_density(scope, ONE, equation, name)


def own_density(scope: Scope, name: str, law: Law, point: Mapping[str, Expr]) -> Sym:
    """The density of a law that has a formula, where each of its variables has a value."""
    formula, region = law.weight() or (ZERO, ZERO)
    return scope.work.let(name, fold(IF(region, formula, 0), point), "The density")


def _state_integral(scope: Scope, name: str, subject: Expr, at: Number, laws: Sequence[Law]) -> None:
    """The general formula, and the conditions from which its limits are then found."""
    solved = first_solved(scope, ops.equals(subject, at))
    assert solved is not None
    (x,) = (dummy(other) for other in by_name(laws) if other != solved.name)
    point: dict[Expr, Expr] = dict.fromkeys(map(Sym, sorted(by_name(laws))), x)
    point[Sym(solved.name)] = with_dummy_variables(solved.value)
    stretch = with_dummy_variables(fold(ops.absolute(tidied(1 / solved.slope))))
    integrand = product_of([*_densities_at(point, laws), *([] if stretch == ONE else [stretch])])
    title = "Marginal density"
    if type(subject) is not Sym:
        title = "Convolution" if isinstance(solved.slope, Num) else "Change of variable"
        scope.use(title.lower())
    support = tidy(swapped(all_of((law.weight() or (ONE, ALWAYS))[1] for law in laws), point))
    remark = None if support == ALWAYS else say("The integrand is 0 unless {}.", support)
    scope.work.state(title, name, ops.integral(integrand, x, -INF, INF), remark=remark)


def _densities_at(point: Mapping[Expr, Expr], laws: Sequence[Law]) -> list[Expr]:
    """f_X(x) and f_Y(y) for independent variables, and otherwise f_{X, Y}(x, y)."""
    places = list(starmap(ops.equals, point.items()))
    are_apart = len(laws) == 2 and not parents_of(laws)
    return [Label(density_name(event)) for event in (places if are_apart else [all_of(places)])]


def cdf_at(scope: Scope, subject: Expr, at: Number, given: Expr, sign: str = "<=") -> Sym:
    """P(subject ≤ at | given), or with another sign."""
    return Questions(scope).answer(ask(P, relation(subject, sign, at), given=given))


def _by_cdf(scope: Scope, name: str, subject: Expr, at: Number, given: Expr) -> Sym:
    from probcli.core.symbolic.laws import is_bare_letter

    if is_bare_letter(at):
        return _differentiated(scope, name, subject, at, given)

    def in_a_letter(letter: Number, page: Work) -> Number:
        inside, symbol = Scope(scope.laws, scope.context, page), density_name(ops.equals(subject, letter), given)
        return _differentiated(inside, symbol, subject, letter, given).value

    pieces = formula_along(scope, "z", -INF, INF, False, in_a_letter)
    cell, page = next((cell, page) for cell, page in pieces if at < cell.high)
    scope.work.include(page)
    return scope.work.let(name, swapped(cell.tree, {Sym("z"): Sym("z", at)}), "At the point")


def _differentiated(scope: Scope, name: str, subject: Expr, letter: Number, given: Expr) -> Sym:
    from probcli.core.symbolic.laws import ends_of, slope

    below = cdf_at(scope, subject, letter, given)
    for end in ends_of(letter) if may_have_atom(subject, scope.laws) else ():
        if not is_zero((atom := cdf_at(scope.quiet, subject, end, given, "=")).value):
            fact = f"the value {written(end)} alone has probability {written(atom.value)}"
            raise NoMethod(f"There is no density, as {fact}. Ask for the cdf.")
    scope.use("differentiating")
    return scope.record(name, "Differentiate the cdf", slope(below.value, letter), _DERIVATIVE(below.value, letter))


def _difference_quotient(scope: Scope, subject: Expr, at: Number, given: Expr) -> Number:
    step = _STEP * (abs(Fraction(real(at).mid)) or 1)
    with numbers_only():
        above, below = (real(cdf_at(scope, subject, at + side * step, given).value) for side in (1, -1))
    quotient = real((above - below) / (2 * step))
    return Real(quotient.mid, quotient.error + abs(real(quotient * _TRUST).mid))
