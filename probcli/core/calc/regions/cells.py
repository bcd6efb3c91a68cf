"""An expression of one variable, split into the ranges on each of which it has one formula."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from probcli.core.calc.language.trees import ZERO, compiled, equal_within_error, require_value, variables
from probcli.core.calc.regions.crossings import Range, crossings, distinct
from probcli.core.calc.regions.switches import with_choice
from probcli.core.errors import NoMethod
from probcli.core.formula.closed import is_zero, require_whole
from probcli.core.formula.conditions import COMPARISONS, gaps, switches, without_sets
from probcli.core.formula.expr import Call, Expr, Num
from probcli.core.formula.polynomials import is_linear
from probcli.core.numeric.numbers import divide, floor, is_finite, is_lettered, is_whole, magnitude
from probcli.core.numeric.real import Number

# How far to step aside from a tie: by shares that no typed number is likely to meet.
_OTHER_POINTS = (Fraction(37, 101), Fraction(59, 211))


class Cell(NamedTuple):
    """A range of one variable, ends included, and the expression there."""

    low: Number
    high: Number
    tree: Expr


def cells(tree: Expr, name: str, low: Number, high: Number, whole: bool) -> list[Cell]:
    """The ranges on which the tree is not 0, with the switches in this variable alone settled where they can be.

    Unless the variable is `whole`, single points are taken to have no weight.
    """
    found: list[Cell] = []
    waiting = [Cell(low, high, without_sets(tree))]
    while waiting:
        cell = waiting.pop()
        if (parts := _split(cell, name, whole)) is not None:
            waiting += reversed(parts)
        elif found and found[-1].tree == cell.tree and is_zero(found[-1].high + whole - cell.low):
            found[-1] = found[-1]._replace(high=cell.high)
        elif cell.tree != ZERO:
            found.append(cell)
    return found


def ranges(low: Number, high: Number, points: Iterable[Number], whole: bool) -> list[Range]:
    """The range cut at the points. Among whole numbers, the one nearest to each point stands alone."""
    if whole:
        return _whole_ranges(low, high, points)
    inside = [x for x in points if low < x < high and not (equal_within_error(x, low) or equal_within_error(x, high))]
    return list(pairwise([low, *distinct(inside), high]))


def _whole_ranges(low: Number, high: Number, points: Iterable[Number]) -> list[Range]:
    found: list[Range] = []
    for k, _ in _single_values(low, high, points):
        found += [(low, k - 1), (k, k)]
        low = k + 1
    return [(a, b) for a, b in [*found, (low, high)] if a <= b]


def _single_values(low: Number, high: Number, points: Iterable[Number]) -> list[Range]:
    """The whole numbers in the range that are nearest to the points."""
    nearest = sorted({_nearest_whole(x) for x in points if is_lettered(x) or low - 1 < x < high + 1})
    return [(k, k) for k in nearest if low <= k <= high]


def _nearest_whole(point: Number) -> Number:
    """A letter that a count is compared with is a count too."""
    require_whole(point)
    return point if is_lettered(point) and is_whole(point) else floor(point + divide(1, 2))


def inner_point(low: Number, high: Number) -> Number:
    """A point well inside a range, which may be endless."""
    if is_finite(low) and is_finite(high):
        return divide(low + high, 2)
    end, side = (low, 1) if is_finite(low) else (high, -1)
    if not is_finite(end):
        return 0
    return end + side * (1 if is_lettered(end) else magnitude(end) + 1)


def _split(cell: Cell, name: str, whole: bool) -> list[Cell] | None:
    """The cell cut where its first switch that can be solved for changes; None if there is no such switch."""
    for switch in switches(cell.tree):
        if variables(switch) != [name]:
            continue
        span = (cell.low - whole, cell.high + whole)
        try:
            points = [point for gap in gaps(switch) for point in crossings(gap, span, with_touches=whole)]
        except NoMethod:
            continue
        cut = (
            _single_values if whole and points and _needs_one_value(cell.tree, switch) else partial(ranges, whole=whole)
        )
        found = cut(cell.low, cell.high, points)
        return [
            Cell(low, high, with_choice(cell.tree, switch, _choice(switch, name, low, high))) for low, high in found
        ]
    return None


def _needs_one_value(tree: Expr, switch: Call) -> bool:
    """Whether the tree is 0 unless a linear equation holds. What lies beside its root then need not cut a letter."""
    return switch.name == "=" and is_linear(gaps(switch)[0]) and with_choice(tree, switch, ZERO) == ZERO


def _choice(switch: Call, name: str, low: Number, high: Number) -> Expr:
    """What a switch comes to all over a range, from one point. A tie may be at that point alone, as in cos x < 1."""

    def at(tree: Expr) -> Number:
        value: Number = require_value(compiled(tree, [name])([point]))
        return value

    point = inner_point(low, high)
    for share in _OTHER_POINTS:
        if any(is_zero(at(gap)) for gap in gaps(switch)):
            point += share * (inner_point(point, high) - point)
    if switch.name in COMPARISONS:
        return Num(at(switch))
    if switch.name == "abs":
        return switch.args[0] if at(switch.args[0]) >= 0 else -switch.args[0]
    return (max if switch.name == "max" else min)(switch.args, key=at)
