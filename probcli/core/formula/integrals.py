"""Integrals and series of a formula, backed by bounds on it wherever those can be had.

Importing this module loads python-flint.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from probcli.core.errors import Limit
from probcli.core.formula.enclosure import Ray, rays
from probcli.core.formula.expr import Expr, Num, Sym, nodes
from probcli.core.formula.primitives import NoRule, program
from probcli.core.numeric.balls import Ball, arb, enough_bits, from_ball, to_ball
from probcli.core.numeric.bounds.intervals import INFINITY
from probcli.core.numeric.bounds.pieces import Piece, Stretch, summed
from probcli.core.numeric.numbers import ceil, floor, is_finite, magnitude, total
from probcli.core.numeric.quadrature import Diverges, aimed_digits, integrate, is_final
from probcli.core.numeric.real import Number, Real, real

TERMS = Limit(30_000, "terms of a sum that has no bound on its rest")

# Bounds that give fewer digits than this are of less use than sampled points.
_FEWEST_DIGITS = 7
_SUMMED_IN_FULL = 2_000


def integral_of(
    tree: Expr, name: str, low: Number, high: Number, breaks: Iterable[Number] = (), digits: int | None = None
) -> tuple[Number, bool]:
    """∫ `tree` d`name` from `low` to `high`, and whether its error bound is backed. Raises `Diverges`.

    If it is backed the bound is certain, and `breaks` only save time, unless they are poles. If not, the value comes
    from `quadrature.integrate`, which sees the tree only at its nodes. The arguments mean what they do there.
    """
    if low >= high:
        value, backed = integral_of(tree, name, high, low, breaks, digits) if low > high else (Fraction(0), True)
        return -value, backed
    breaks = list(breaks)
    with enough_bits(), suppress(NoRule):
        halves = rays(tree, name, low, high, breaks)
        pieces = [Piece(ray, arb(0), ray.reach, abs(to_ball(ray.step))) for ray in halves]
        if (found := _backed(pieces, digits, _is_rough(tree, low, high))) is not None:
            return found, True
    function = program(tree, [name])
    return integrate(lambda x: function({name: x}), low, high, breaks, digits), False


def series_of(tree: Expr, name: str, low: Number, high: Number) -> tuple[Number, bool]:
    """The sum of `tree` over the whole numbers from `low` to `high`, and whether its error bound is backed.

    A short sum is exact if its terms are. If an endless one is not backed, its terms were seen to die away, but
    nothing is known of those that come later. Raises `Diverges`.
    """
    function = program(tree, [name])

    def term(k: int) -> Number:
        value: Number = function({name: k})
        return value

    first, last = (ceil(low) if is_finite(low) else low), (floor(high) if is_finite(high) else high)
    if last - first < _SUMMED_IN_FULL:
        return total(map(term, range(floor(first), floor(last) + 1))), True
    # The terms at k = side·t, for t from a start to an end.
    sides = [(1, max(first, 0), last), (-1, max(-last, 1), -first)]
    sides = [(side, start, end) for side, start, end in sides if start <= end]
    with enough_bits(), suppress(NoRule):
        pieces = [
            Stretch(Ray(tree, name, 0, side, INFINITY), to_ball(start), to_ball(end + 1), arb(1), _on_side(term, side))
            for side, start, end in sides
        ]
        if (found := _backed(pieces, None, _is_rough(tree))) is not None:
            return found, True
    if is_finite(last - first):
        TERMS.check(floor(last - first))
        return total(map(term, range(floor(first), floor(last) + 1))), True
    return total(_until_negligible(term, side, floor(start), end) for side, start, end in sides), False


def _on_side(term: Callable[[int], Number], side: int) -> Callable[[int], Ball]:
    return lambda t: to_ball(term(side * t))


def _is_rough(tree: Expr, *ends: Number) -> bool:
    values = [node.value for node in nodes(tree) if isinstance(node, Num)]
    values += [node.bound for node in nodes(tree) if isinstance(node, Sym) and node.bound is not None]
    return any(isinstance(value, Real) and value.rough for value in (*values, *ends))


def _backed(pieces: Iterable[Piece], digits: int | None, rough: bool) -> Real | None:
    wanted = aimed_digits(digits)
    ball, mass, settled = summed(list(pieces), wanted)
    if not (ball.is_finite() and (settled or ball.rad() * 10**_FEWEST_DIGITS <= mass)):
        return None
    return from_ball(ball, rough or not settled or is_final(wanted) or ball.contains(0))


def _until_negligible(term: Callable[[int], Number], side: int, start: int, end: Number) -> Number:
    """Sum runs of terms, each as long as all before it, until one adds nothing to the digits that are wanted."""
    value: Number = 0
    mass: Number = 0
    count = 0
    while count < TERMS.most / 2:
        stop = max(2 * count, 256)
        run = [real(term(side * t)) for t in range(start + count, start + stop) if t <= end]
        size, count = total(map(magnitude, run)), stop
        value, mass = value + total(run), mass + size
        if not run or (mass and size * 10 ** aimed_digits() <= mass):
            return value + Real(Decimal(0), real(size).mid)
    raise Diverges("The series diverges, or converges too slowly to be computed.")
