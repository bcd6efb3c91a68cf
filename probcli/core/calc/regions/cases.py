"""An expression with events, `abs`, `min` or `max` in it, split into the cases in each of which it is smooth."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, pairwise, permutations, product
from typing import NamedTuple, TypeAlias

from probcli.core.calc.language.trees import (
    COMPARISONS,
    ZERO,
    NoMethod,
    any_of,
    compiled,
    equal_within_error,
    fold,
    require_value,
    variables,
)
from probcli.core.calc.regions.crossings import cleared, crossings, distinct, edges
from probcli.core.calc.regions.polynomials import Polynomial
from probcli.core.errors import Undefined
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, rewrite
from probcli.core.numeric.numbers import divide, floor, is_finite, magnitude, total
from probcli.core.numeric.real import Number

Range: TypeAlias = tuple[Number, Number]
# Expressions that are above 0, and what a tree is where they are.
Branch: TypeAlias = tuple[list[Expr], Expr]

_MOST_CASES = 600


class Cell(NamedTuple):
    """A range of one variable, ends included, and the expression there."""

    low: Number
    high: Number
    tree: Expr


def switches(tree: Expr) -> Iterator[Call]:
    """The nodes that choose between cases, inner ones first."""
    if isinstance(tree, Call):
        for arg in tree.args:
            yield from switches(arg)
        if tree.name in COMPARISONS or tree.name in ("abs", "min", "max"):
            yield tree


def without_sets(tree: Expr) -> Expr:
    def equalities(node: Expr) -> Expr | None:
        match node:
            case Call("in", (value, Call("set", members))):
                return any_of(ops.equals(without_sets(value), without_sets(member)) for member in members)
        return None

    return rewrite(tree, equalities)


def _gaps(switch: Call) -> list[Expr]:
    """The expressions on whose signs a switch depends."""
    return list(switch.args) if switch.name == "abs" else [a - b for a, b in combinations(switch.args, 2)]


def _settled(tree: Expr, switch: Expr, choice: Expr) -> Expr:
    return fold(rewrite(tree, lambda node: choice if node == switch else None))


def ranges(low: Number, high: Number, points: Iterable[Number], whole: bool) -> list[Range]:
    """The range cut at the points. Among whole numbers, the one nearest to each point stands alone."""
    if not whole:
        inside = [
            x for x in points if low < x < high and not equal_within_error(x, low) and not equal_within_error(x, high)
        ]
        return list(pairwise([low, *distinct(inside), high]))
    found: list[Range] = []
    for k in sorted({floor(x + divide(1, 2)) for x in points if low - 1 < x < high + 1}):
        if low <= k <= high:
            found += [(low, k - 1), (k, k)]
            low = k + 1
    return [(a, b) for a, b in [*found, (low, high)] if a <= b]


def inner_point(low: Number, high: Number) -> Number:
    if is_finite(low) and is_finite(high):
        return divide(low + high, 2)
    return low + magnitude(low) + 1 if is_finite(low) else high - magnitude(high) - 1 if is_finite(high) else 0


def cells(tree: Expr, name: str, low: Number, high: Number, whole: bool) -> list[Cell]:
    """The ranges on which the tree is not 0, with the switches in this variable alone settled where they can be."""
    found: list[Cell] = []
    waiting = [Cell(low, high, without_sets(tree))]
    while waiting:
        cell = waiting.pop()
        if (parts := _split(cell, name, whole)) is not None:
            waiting += reversed(parts)
        elif found and found[-1].tree == cell.tree and found[-1].high + whole == cell.low:
            found[-1] = found[-1]._replace(high=cell.high)
        elif cell.tree != ZERO:
            found.append(cell)
    return found


def _split(cell: Cell, name: str, whole: bool) -> list[Cell] | None:
    for switch in switches(cell.tree):
        if variables(switch) != [name]:
            continue
        try:
            points = [point for gap in _gaps(switch) for point in crossings(gap)]
        except NoMethod:
            continue
        return [
            Cell(low, high, _settled(cell.tree, switch, _choice(switch, name, low, high)))
            for low, high in ranges(cell.low, cell.high, points, whole)
        ]
    return None


def _choice(switch: Call, name: str, low: Number, high: Number) -> Expr:
    def at(tree: Expr) -> Number:
        value: Number = require_value(compiled(tree, [name])([inner_point(low, high)]))
        return value

    if switch.name in COMPARISONS:
        return Num(at(switch))
    if switch.name == "abs":
        return switch.args[0] if at(switch.args[0]) >= 0 else -switch.args[0]
    return (max if switch.name == "max" else min)(switch.args, key=at)


def _alternatives(switch: Call) -> list[Branch]:
    """For continuous variables, where a tie has probability 0."""
    if switch.name == "abs":
        return [([side], side) for side in (switch.args[0], -switch.args[0])]
    if switch.name in COMPARISONS:
        test, gap = COMPARISONS[switch.name], _gaps(switch)[0]
        if not Polynomial.of(gap).terms:
            return [([], Num(int(test(0, 0))))]
        return [([gap], Num(int(test(1, 0)))), ([-gap], Num(int(test(0, 1))))]
    rivals = list({frozenset(Polynomial.of(arg).terms.items()): arg for arg in switch.args}.values())
    return [
        ([best - other if switch.name == "max" else other - best for other in rivals if other is not best], best)
        for best in rivals
    ]


def branches(tree: Expr) -> list[Branch]:
    """The regions of several continuous variables in which the tree is smooth and not 0."""
    found: list[Branch] = []
    waiting: list[Branch] = [([], without_sets(tree))]
    for _ in range(_MOST_CASES):
        if not waiting:
            return found
        region, case = waiting.pop()
        if switch := next(switches(case), None):
            waiting += [(region + more, _settled(case, switch, choice)) for more, choice in _alternatives(switch)]
        elif case != ZERO:
            found.append((region, case))
    raise NoMethod(f"The expression splits into more than the limit of {_MOST_CASES} cases.")


def boundaries(tree: Expr) -> list[Expr]:
    """Smooth expressions, at whose zeros lie all the jumps, kinks and poles of the tree."""
    gaps = [gap for switch in switches(without_sets(tree)) for gap in _gaps(switch)]
    return list(dict.fromkeys(smooth for gap in (*gaps, *edges(tree)) for _, smooth in branches(gap)))


def projected_breakpoints(curves: Sequence[Expr], name: str, marks: Mapping[str, Sequence[Expr]]) -> list[Number]:
    """The values of one variable at which the curves meet, turn back, or pass the `marks` of the other variables."""
    candidates = [
        fold(curve, dict(zip(marks, corner, strict=True)))
        for curve in curves
        for corner in product(*(points or [ZERO] for points in marks.values()))
    ]
    if len(marks) == 1:
        (other,) = marks
        solved = [(curve, cleared(curve).in_powers_of(Sym(other))) for curve in curves]
        candidates += [terms[-1].tree() for _, terms in solved]
        candidates += [(t[1] * t[1] - t[0] * t[2].scaled(4)).tree() for _, t in solved if len(t) == 3]
        for (_, terms), (curve, _) in permutations(solved, 2):
            if len(terms) == 2:
                candidates.append(fold(curve, {other: fold(-terms[0].tree() / terms[1].tree())}))
    points: list[Number] = []
    for candidate in dict.fromkeys(candidates):
        if variables(candidate) == [name]:
            with suppress(NoMethod, Undefined):
                points += crossings(candidate)
    return points


def narrowed(tree: Expr, box: Mapping[str, Range]) -> Expr:
    """The tree with each linear comparison settled that comes out the same all over the box."""
    for switch in list(switches(tree)):
        gap = Polynomial.of(_gaps(switch)[0], expand=False)
        if switch.name in COMPARISONS and all(type(atom) is Sym for atom in gap.atoms):
            spans = [sorted(end * slope for end in box[variables(atom)[0]]) for atom, slope in gap.slopes.items()]
            least, most = (total([gap.constant, *(span[side] for span in spans)]) for side in (0, 1))
            if not (equal_within_error(least, 0) or equal_within_error(most, 0)) and (least > 0 or most < 0):
                tree = _settled(tree, switch, Num(int(COMPARISONS[switch.name](least, 0))))
    return tree
