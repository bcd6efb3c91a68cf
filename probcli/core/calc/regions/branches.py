"""An expression of several variables, split into the regions in each of which it has one formula."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import permutations, product
from typing import TypeAlias

from probcli.core.calc.language.trees import ZERO, equal_within_error, fold, variables
from probcli.core.calc.regions.crossings import Range, cleared, crossings, edges, extent
from probcli.core.calc.regions.switches import one_by_one, with_choice, without_abs
from probcli.core.errors import NoMethod, Undefined
from probcli.core.formula.conditions import COMPARISONS, gaps, switches, without_sets
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.formula.polynomials import Polynomial, is_linear, is_polynomial
from probcli.core.numeric.real import Number, Real

# Expressions that are above 0, and what a tree is where they are.
Branch: TypeAlias = tuple[list[Expr], Expr]

_MOST_CASES = 600


def branches(tree: Expr) -> list[Branch]:
    """The regions of continuous variables in which the tree is smooth and not 0, but for their edges.

    That the edges have probability 0 is certain only where every switch is between polynomials: ask `has_thin_edges`.
    """
    found: list[Branch] = []
    waiting: list[Branch] = [([], fold(one_by_one(without_abs(without_sets(tree)))))]
    for _ in range(_MOST_CASES):
        if not waiting:
            return found
        region, case = waiting.pop()
        if switch := next(switches(case), None):
            waiting += [(region + more, with_choice(case, switch, choice)) for more, choice in _alternatives(switch)]
        elif case != ZERO:
            found.append((region, case))
    raise NoMethod(f"The expression splits into more than the limit of {_MOST_CASES} cases.")


def has_thin_edges(tree: Expr) -> bool:
    """Whether the two sides of every switch are equal either always, or with probability 0.

    So it is with polynomials. Other functions can be equal on a whole region, as ⌊x + y⌋ and 1 are.
    """
    return all(map(is_polynomial, _smooth_gaps(tree)))


def _smooth_gaps(tree: Expr) -> list[Expr]:
    return [smooth for switch in switches(without_sets(tree)) for gap in gaps(switch) for _, smooth in branches(gap)]


def _alternatives(switch: Call) -> list[Branch]:
    if switch.name in COMPARISONS:
        test, gap = COMPARISONS[switch.name], gaps(switch)[0]
        if not Polynomial.of(gap).terms:
            return [([], Num(int(test(0, 0))))]
        return [([gap], Num(int(test(1, 0)))), ([-gap], Num(int(test(0, 1))))]
    rivals = list({frozenset(Polynomial.of(arg).terms.items()): arg for arg in switch.args}.values())
    return [
        ([best - other if switch.name == "max" else other - best for other in rivals if other is not best], best)
        for best in rivals
    ]


def boundaries(tree: Expr) -> list[Expr]:
    """Smooth expressions, at whose zeros lie all the jumps, kinks and poles of the tree."""
    poles = [smooth for edge in edges(tree) for _, smooth in branches(edge)]
    return list(dict.fromkeys([*_smooth_gaps(tree), *poles]))


def projected_breakpoints(curves: Sequence[Expr], name: str, marks: Mapping[str, Sequence[Expr]]) -> list[Number]:
    """The values of one variable at which the curves meet, turn back, or pass the `marks` of the other variables."""
    corners = [dict(zip(marks, corner, strict=True)) for corner in product(*(m or [ZERO] for m in marks.values()))]
    candidates = [fold(curve, corner) for curve in curves for corner in corners]
    points: list[Number] = []
    if len(marks) == 1:
        candidates += _eliminated(curves, *marks)
        points += _of_polynomial_curves(curves, name, *marks)
    for candidate in dict.fromkeys(candidates):
        if variables(candidate) == [name]:
            with suppress(NoMethod, Undefined):
                points += crossings(candidate)
    return points


def _eliminated(curves: Sequence[Expr], other: str) -> list[Expr]:
    """What is 0 where a curve that is linear or quadratic in the `other` variable has a pole, turns, or meets one."""
    solved = [(curve, cleared(curve).in_powers_of(Sym(other))) for curve in curves]
    leading = [terms[-1].tree() for _, terms in solved]
    discriminants = [(t[1] * t[1] - t[0] * t[2].scaled(4)).tree() for _, t in solved if len(t) == 3]
    meetings = [
        fold(curve, {other: fold(-terms[0].tree() / terms[1].tree())})
        for (_, terms), (curve, _) in permutations(solved, 2)
        if len(terms) == 2
    ]
    return [*leading, *discriminants, *meetings]


def _of_polynomial_curves(curves: Sequence[Expr], name: str, other: str) -> list[Number]:
    """The same for curves of any degree, if they are polynomials with exact coefficients."""
    x, y = Sym(name), Sym(other)
    forms = [form for form in map(cleared, curves) if set(form.atoms) == {x, y}]
    exact = [
        {(dict(powers).get(x, 0), dict(powers).get(y, 0)): Fraction(c) for powers, c in form.terms.items()}  # type: ignore[arg-type]
        for form in forms
        if not any(isinstance(coefficient, Real) for coefficient in form.terms.values())
    ]
    from probcli.core.numeric.polynomials import turns_and_meetings

    return turns_and_meetings(exact) if exact else []


def narrowed(tree: Expr, box: Mapping[str, Range]) -> Expr:
    """The tree with each linear comparison settled that comes out the same all over the box."""
    for switch in list(switches(tree)):
        if switch.name in COMPARISONS and is_linear(gap := gaps(switch)[0]):
            least, most = extent(gap, box)
            if not (equal_within_error(least, 0) or equal_within_error(most, 0)) and (least > 0 or most < 0):
                tree = with_choice(tree, switch, Num(int(COMPARISONS[switch.name](least, 0))))
    return tree
