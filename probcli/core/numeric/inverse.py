"""The input at which an answer meets a target: scan the whole range for crossings, then narrow the only one."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from decimal import Overflow
from fractions import Fraction
from functools import cache
from itertools import islice, pairwise, product
from typing import NamedTuple

from probcli.core.errors import InputError, listing
from probcli.core.numeric.digits import plain, rounded
from probcli.core.numeric.numbers import floor, is_finite, magnitude, sign
from probcli.core.numeric.real import INF, Number, Real, real
from probcli.core.numeric.roots import find_root

_POWERS = (-300, -100, -30, -15, -12, -9, -7, *range(-5, 10), 12, 15, 30, 100, 300)
_SIZES = sorted(
    {Fraction(10) ** power for power in _POWERS}
    | {Fraction(digit) * Fraction(10) ** power for power in range(-2, 3) for digit in (2, 3, 5, 7)}
)
_STEPS = [0, *_SIZES, *(-size for size in _SIZES)]
_EDGE_STEPS = 40

# The answer minus the target, at an input; and the inputs scanned, each with the sign of that.
Gap = Callable[[Fraction], Number]
Sides = list[tuple[Fraction, int]]


class Range(NamedTuple):
    """Where a number may lie. An end that the problem refuses is simply passed over."""

    low: Number = -INF
    high: Number = INF
    whole: bool = False


def invert(
    function: Callable[[Number], Number | None], name: str, allowed: Range, target: Number, landmarks: Iterable[Number]
) -> Number:
    """The only x with function(x) = target; for whole numbers, the least x at which the target is reached."""
    solutions, seen = crossings(function, name, allowed, target, landmarks)
    if len(solutions) != 1:
        raise _no_single_solution(name, target, solutions, seen)
    return solutions[0]


def crossings(
    function: Callable[[Number], Number | None], name: str, allowed: Range, target: Number, landmarks: Iterable[Number]
) -> tuple[list[Number], list[Number]]:
    """Every solution that a scan of the range finds, and the answers at the points of the scan."""
    refusals: list[InputError] = []

    @cache
    def answer(x: Fraction) -> Number | None:
        try:
            return function(x)
        except InputError as refusal:
            refusals.append(refusal)
        except Overflow:
            pass
        return None

    def gap(x: Fraction) -> Number:
        if (value := answer(x)) is None:
            raise InputError(f"--solve: The problem has no answer at {name} = {plain(x, 6)}, inside the search.")
        return value - target

    points = _with_edges(_grid(allowed, landmarks), lambda x: answer(x) is not None, allowed.whole)
    if not points:
        raise refusals[len(refusals) // 2] if refusals else InputError("--solve: The answer is never a number.")
    # An answer that only nears the target, as a probability nears 1, is on neither side of it.
    sides = [(x, sign(gap(x))) for x in points if not _is_in_doubt(gap(x))]
    solutions = _least_whole(sides, gap, target) if allowed.whole else _roots(sides, gap)
    return solutions, [gap(x) + target for x in points]


def _is_in_doubt(gap: Number) -> bool:
    return bool(real(gap).error) and real(gap).may_be_zero


def _no_single_solution(name: str, target: Number, solutions: list[Number], seen: list[Number]) -> InputError:
    if solutions:
        examples = listing((plain(x, 6) for x in solutions), 4)
        return InputError(f"--solve: There are several solutions: {name} = {examples}. Use --sweep to see them.")
    why = f"The answers found lie from {plain(min(seen), 6)} to {plain(max(seen), 6)}."
    if min(seen) <= target <= max(seen):
        why = "The answer only comes near it, or jumps over it."
    return InputError(f"--solve: There is no solution: no {name} gives {plain(target)}. {why}")


def _grid(allowed: Range, landmarks: Iterable[Number]) -> list[Fraction]:
    """The points to scan: at every scale from each end, and where the problem's own numbers suggest."""
    found = _combinations(landmarks)
    for end in [end for end in (allowed.low, allowed.high) if is_finite(end)] or [0]:
        found |= {_near(end) + step for step in _STEPS}
    if allowed.whole:
        found = {Fraction(floor(x)) for x in found if abs(x) <= 10**15}
    return sorted(x for x in found if allowed.low <= x <= allowed.high)


def _combinations(landmarks: Iterable[Number]) -> set[Fraction]:
    """The landmarks of ordinary size, with their sums, differences, products and quotients."""
    marks = [_near(x) for x in landmarks if not x or Fraction(1, 10**300) < magnitude(x) < 10**300]
    found = set(marks)
    for x, y in product(marks, repeat=2):
        found |= {x + y, x - y, x * y}
        if y:
            found.add(x / y)
    return found


def _near(value: Number) -> Fraction:
    return Fraction(rounded(value, 30)) if isinstance(value, Real) else Fraction(value)


def _with_edges(grid: list[Fraction], valid: Callable[[Fraction], bool], whole: bool) -> list[Fraction]:
    """The points that have an answer, and more of them up to where the other numbers forbid one."""
    found = {x for x in grid if valid(x)}
    for left, right in pairwise(grid):
        if (left in found) != (right in found) and 1e-6 < abs(left) + abs(right) < 1e9:
            good, bad = (left, right) if left in found else (right, left)
            for _ in range(_EDGE_STEPS):
                middle = Fraction(floor((good + bad) / 2)) if whole else (good + bad) / 2
                good, bad = (middle, bad) if valid(middle) else (good, middle)
            found.add(good)
    return sorted(found)


def _roots(sides: Sides, gap: Gap) -> list[Number]:
    """The solutions at the points of the scan, and between them."""
    found: list[Number] = [x for x, side in sides if not side]
    for (left, before), (right, after) in pairwise(sides):
        if bool(before) != bool(after):
            found += _beside(right, left, gap) if before else _beside(left, right, gap)
        elif before * after < 0:
            found += _crossing(left, right, gap)
    return sorted(found)


def _crossing(left: Fraction, right: Fraction, gap: Gap) -> list[Number]:
    """The solutions where the gap changes sign: none if it jumps, and several if it stays at zero for a while."""
    root = find_root(gap, left, right)
    x = Fraction(real(root).mid)
    step = (abs(x) or right - left) / 10**12
    below, above = gap(max(left, x - step)), gap(min(right, x + step))
    if not below or not above:
        return [root, *_beside(x, left, gap), *_beside(x, right, gap)]
    is_jump = magnitude(gap(x)) * 1000 >= min(magnitude(below), magnitude(above))
    return [] if is_jump else [root]


def _beside(x: Fraction, towards: Fraction, gap: Gap) -> list[Fraction]:
    """Another solution, if the solution x lies on a flat stretch, as of a quantile."""
    others = (x + (towards - x) / 4**power for power in range(1, 16))
    return list(islice((other for other in others if not gap(other) and not real(gap(other)).error), 1))


def _least_whole(sides: Sides, gap: Gap, target: Number) -> list[Number]:
    """Each whole number at which the target is first reached."""
    if not sides:
        return []
    first, start = sides[0]
    found: list[Number] = [] if start else [first]
    for (left, before), (right, after) in pairwise(sides):
        if before and after != before:
            found.append(_first_to_reach(left, right, gap))
    # Past the target from the start, and moving on: it has been reached, unless no probability can be that.
    if not found and 0 < target < 1 and _moves_away(sides, gap):
        return [first]
    return found


def _first_to_reach(short: Fraction, reached: Fraction, gap: Gap) -> Fraction:
    """By bisection, between a whole number that falls short of the target and a greater one that reaches it."""

    def has_reached(steps: int) -> bool:
        return real(gap(short + steps)).may_be_zero or sign(gap(short + steps)) != sign(gap(short))

    return short + bisect_left(range(int(reached - short)), True, key=has_reached)


def _moves_away(sides: Sides, gap: Gap) -> bool:
    distances = [Fraction(rounded(magnitude(gap(x)), 12)) for x, _ in sides[:12]]
    return distances == sorted(distances) and distances[0] < distances[-1]
