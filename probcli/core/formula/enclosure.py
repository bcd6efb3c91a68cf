"""Certain bounds on a formula over a range of its variables, and the places where it changes sign.

Importing this module loads python-flint.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import pairwise

from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Expr, Num, Sym, nodes, rewrite
from probcli.core.formula.primitives import NoRule, in_primitives, program
from probcli.core.numeric.balls import Ball, acb, arb, enough_bits, exact_value, to_ball
from probcli.core.numeric.bounds import boxes, growth, intervals
from probcli.core.numeric.bounds.expansions import Expansion
from probcli.core.numeric.bounds.intervals import INFINITY, Interval
from probcli.core.numeric.bounds.pieces import split_point, towards_end
from probcli.core.numeric.numbers import divide, is_finite
from probcli.core.numeric.quadrature import cut_points
from probcli.core.numeric.real import INF, Number, Real
from probcli.core.numeric.roots import find_root

_MOST_PIECES = 2_000
_VAST = arb(2) ** 10**15


def enclose(tree: Expr, box: Mapping[str, tuple[Number, Number]]) -> tuple[Number, Number] | None:
    """Bounds on the values of `tree` while each variable is between its two ends in `box`, which may be infinite.

    They are certain, but loose where a variable occurs twice. None if an operator has no rule.
    """
    with enough_bits():
        ranges = {name: Interval.covering(*map(to_ball, ends)) for name, ends in box.items()}
        try:
            found = program(_finite(in_primitives(tree, box)), box, intervals.RULES)(ranges)
        except NoRule:
            return None
        return _rounded_down(found.low), -_rounded_down(-found.high)


def _rounded_down(end: Ball) -> Number:
    """A number that is at most `end`, and equal to it unless that is too large or small for a fraction."""
    if end < -_VAST:
        return -INF
    value = exact_value(min(end, _VAST))
    return Real(value.mid - 2 * value.error) if isinstance(value, Real) else value


def _finite(tree: Expr) -> Expr:
    if any(isinstance(node, Num) and not is_finite(node.number) for node in nodes(tree)):
        raise NoRule("∞")
    return tree


class Ray:
    """A formula at x = origin + step·t, as a function of t from 0 to `reach`. Raises `NoRule`.

    With t = 0 at an end of a range, 1 − x keeps all its digits next to x = 1.
    """

    def __init__(self, tree: Expr, name: str, origin: Number, step: Number, reach: Ball) -> None:
        self.name, self.origin, self.step, self.reach = name, origin, step, reach
        place = Num(origin) + Num(step) * Sym(name)
        moved = rewrite(tree, lambda node: place if isinstance(node, Sym) and node.name == name else None)
        self._tree = _finite(in_primitives(moved, [name]))
        self._over = program(self._tree, [name], intervals.RULES)
        self._at = program(self._tree, [name], boxes.RULES)

    def place(self, t: Ball) -> Number:
        return self.origin + self.step * exact_value(t)

    def over(self, t: Interval) -> Interval:
        found: Interval = self._over({self.name: t})
        return found

    def at(self, t: Ball) -> Ball:
        try:
            return self._at({self.name: t})
        except boxes.NotAnalytic:
            return acb(arb.nan())

    def along(self, t: Expansion) -> Expansion:
        found: Expansion = program(self._tree, [self.name], growth.rules(t.zone))({self.name: t})
        return found


def rays(tree: Expr, name: str, low: Number, high: Number, breaks: Iterable[Number] = ()) -> list[Ray]:
    """Rays that cover the range from left to right, starting at its finite ends, at the `breaks` and at 0."""
    found = []
    for start, end in pairwise(cut_points(low, high, [*breaks, 0])):
        if is_finite(start) and is_finite(end):
            half = divide(end - start, 2)
            found += [Ray(tree, name, start, half, arb(1)), Ray(tree, name, end, -half, arb(1))]
        else:
            found.append(Ray(tree, name, start, 1, INFINITY) if end == INF else Ray(tree, name, end, -1, INFINITY))
    return found


def sign_changes(tree: Expr, name: str, low: Number, high: Number) -> list[Number] | None:
    """All the points strictly between `low` and `high` at which a smooth `tree` changes sign, in order.

    None if that cannot be made certain, as where the tree jumps, only touches zero, or crosses it without end.
    """
    function = program(tree, [name])
    signs: list[tuple[Number, int]] = []
    with enough_bits():
        try:
            pairs = zip(rays(tree, name, low, high), rays(derivative(tree, name), name, low, high), strict=True)
        except (KeyError, ZeroDivisionError, NoRule):
            return None
        for ray, slope in pairs:
            found = _signs_along(ray, slope)
            if found is None:
                return None
            signs += [(ray.place(t), sign) for t, sign in (found if ray.step > 0 else reversed(found))]
    return list(_crossings(signs, lambda x: function({name: x})))


def _crossings(signs: list[tuple[Number, int]], function: Callable[[Fraction], Number]) -> Iterator[Number]:
    """The point between each two opposite signs. It may be where two pieces meet, or one whose sign is 0."""
    certain = [index for index, (_, sign) in enumerate(signs) if sign]
    for before, after in pairwise(certain):
        (left, left_sign), (right, right_sign) = signs[before], signs[after]
        if left_sign != right_sign:
            is_at_point = left == right or after > before + 1
            yield signs[before + 1][0] if is_at_point else find_root(function, left, right)


def _signs_along(ray: Ray, slope: Ray) -> list[tuple[Ball, int]] | None:
    """The ends of pieces of a ray, with the sign next to each. On each piece it keeps its sign, or is monotone."""
    signs: list[tuple[Ball, int]] = []
    waiting = [(arb(0), ray.reach)]
    for _ in range(_MOST_PIECES):
        if not waiting:
            return signs
        low, high = waiting.pop()
        piece = Interval(low, high)
        if sign := _only_sign(ray, piece):
            signs += [(low, sign), (high, sign)]
        elif piece.is_bounded and ray.over(piece).is_bounded and slope.over(piece).sign:
            signs += [(end, ray.over(Interval(end, end)).sign) for end in (low, high)]
        elif (middle := split_point(low, high)) is None:
            return None
        else:
            waiting += [(middle, high), (low, middle)]
    return None


def _only_sign(ray: Ray, piece: Interval) -> int:
    """1 if the function is never negative on the piece, −1 if it is never positive, and 0 if that is not known."""
    values = ray.over(piece)
    if sign := int(values.low >= 0) - int(values.high <= 0):
        return sign
    expansion = towards_end(ray, piece.low, piece.high)
    return expansion.signed().sign if expansion else 0
