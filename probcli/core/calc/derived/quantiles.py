"""The least x with P(X ≤ x) ≥ q, for any expression X."""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import accumulate

from probcli.core.calc.derived.densities import cdf_at
from probcli.core.calc.derived.families import known_family
from probcli.core.calc.derived.tables import finite_law
from probcli.core.calc.language.trees import P, ask, compiled, relation, tidy
from probcli.core.calc.laws.values import holds_letters, is_count, is_discrete
from probcli.core.calc.methods.functions_of import formula_along
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.regions.cells import Cell, inner_point
from probcli.core.errors import InputError, NoMethod
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import compare, is_zero, numbers_only
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.numeric.numbers import floor, is_finite, magnitude
from probcli.core.numeric.real import INF, Number, real
from probcli.core.numeric.roots import find_root
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

_MOST_DOUBLINGS = 200
# How far before a root the cdf must be seen to be lower, as a share of the root.
_JUST_BEFORE = Fraction(1, 10**6)


def quantile(scope: Scope, subject: Expr, given: Expr, name: str, q: Number) -> Sym:
    """From a family's formula, a table or the cdf's formula, and failing those by a search."""
    if not 0 <= q <= 1:
        raise InputError("A quantile's probability is from 0 to 1. For a percentage add %.")
    member = known_family(scope, subject, given)
    if member and q in (0, 1):
        return scope.record(name, "An end of the support", member.quantile(q))
    if member and not member.family.discrete:
        return _from_record(scope, name, member, q)
    if is_discrete(subject, scope.laws):
        value = member.quantile(q) if member else _of_discrete(scope.quiet, subject, q, given)
        return _where_it_jumps(scope, name, subject, value, q, given)
    if q in (0, 1):
        raise InputError("Here a quantile's probability must be above 0 and below 1.")
    with scope.attempt():
        return _from_formula(scope, name, subject, q, given)
    with scope.context.for_digits_alone():
        root = _searched(lambda x: cdf_at(scope.quiet, subject, x, given).value - q, -INF, INF)
    scope.use("a numerical search")
    remark = say("It is where the cdf of {} reaches {}.", subject, Num(q))
    return scope.record(name, "Solve numerically", root, remark=remark)


def _from_record(scope: Scope, name: str, member: Distribution, q: Number) -> Sym:
    remark = say("It solves F(x) = q for {}.", member.written)
    return scope.work.let(name, member.formula(member.family.quantile, Sym("q", q)), "Quantile", remark=remark)


def _of_discrete(scope: Scope, subject: Expr, q: Number, given: Expr) -> Number:
    if chances := finite_law(scope, subject, given):
        reached = zip(chances, accumulate(chances.values()), strict=True)
        return next(value for value, below in reached if compare(below, q) >= 0)  # type: ignore[return-value]
    if not is_count(subject, scope.laws) or q in (0, 1):
        raise NoMethod("There is no method here for this quantile of a variable with endless values.")

    @cache
    def excess(k: Number) -> int:
        return compare(cdf_at(scope, subject, k, given).value, q)

    low, high = map(floor, _bracket(excess, -INF, INF))
    return low + bisect_left(range(low, high), 0, key=excess)


def _where_it_jumps(scope: Scope, name: str, subject: Expr, value: Number, q: Number, given: Expr) -> Sym:
    for sign in ("<", "<="):
        chance = cdf_at(scope.quiet, subject, value, given, sign)
        scope.work.state(
            "Just below it" if sign == "<" else "Up to it",
            tidy(ask(P, relation(subject, sign, value), given=given)),
            value=chance.value,
        )
    remark = say("It is the least value at which the cdf is at least {}.", Num(q))
    return scope.record(name, "Quantile", value, remark=remark)


def _from_formula(scope: Scope, name: str, subject: Expr, q: Number, given: Expr) -> Sym:
    """Find the piece of the cdf that reaches q, and solve its formula."""

    def cdf(x: Number, page: Work) -> Number:
        return cdf_at(Scope(scope.laws, scope.context, page), subject, x, given).value

    def excess(x: Number, sign: str) -> int:
        return compare(cdf_at(scope.quiet, subject, x, given, sign).value, q) if is_finite(x) else 1

    pieces = formula_along(scope, "t", -INF, INF, False, cdf)
    cell, page = next((cell, page) for cell, page in pieces if excess(cell.high, "<=") >= 0)
    if excess(cell.high, "<") <= 0:
        return _where_it_jumps(scope, name, subject, cell.high, q, given)
    scope.work.include(page)
    root = _root(cell, q)
    scope.use("solving F(t) = q")
    return scope.record(name, "Solve for t", root, remark=say("It solves {}.", ops.equals(cell.tree, q)))


def _root(cell: Cell, q: Number) -> Number:
    """Where a formula that rises over its cell is q."""
    from probcli.core.symbolic.laws import inverses

    for root in inverses(cell.tree, "t", q):
        with suppress(NoMethod):
            height = compiled(cell.tree, ["t"])([root]) if cell.low < root < cell.high else None
            if height is not None and is_zero(height - q):
                return root
    if holds_letters([], cell.tree, Num(q)):
        raise NoMethod("The cdf has no inverse in closed form. Give the letters values.")
    with numbers_only():
        formula = compiled(cell.tree, ["t"])
        return _searched(lambda x: formula([x]) - q, cell.low, cell.high)


def _searched(excess: Callable[[Number], Number], low: Number, high: Number) -> Number:
    root = find_root(excess, *_bracket(excess, low, high))
    before = Fraction(real(root - _JUST_BEFORE * (magnitude(root) or 1)).mid)
    if before > low and compare(excess(before), 0) >= 0:
        raise NoMethod("The cdf is flat where it reaches this probability, and the start of that was not found.")
    return root


def _bracket(excess: Callable[[Number], Number], low: Number, high: Number) -> tuple[Number, Number]:
    """Two points inside the range: one at which a rising function is below 0, and one at which it is not."""
    start = Fraction(real(inner_point(low, high)).mid)
    is_past = excess(start) >= 0
    end, side = (low, -1) if is_past else (high, 1)
    for step in range(_MOST_DOUBLINGS):
        point = Fraction(real(end + (start - end) / 2 ** (step + 1)).mid) if is_finite(end) else start + side * 2**step
        if (excess(point) >= 0) != is_past:
            return min(start, point), max(start, point)
    raise NoMethod("No value was found at which the cdf reaches this probability.")
