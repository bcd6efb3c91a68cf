"""Integrals and series of a formula, backed by bounds on it wherever those can be had.

Importing this module loads python-flint.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from probcli.core.errors import Limit
from probcli.core.formula.enclosure import Ray, rays
from probcli.core.formula.expr import Expr, Num, Sym, nodes
from probcli.core.formula.primitives import NoRule, program
from probcli.core.numeric.balls import arb, enough_bits, from_ball, to_ball
from probcli.core.numeric.bounds.intervals import INFINITY
from probcli.core.numeric.bounds.pieces import Segment, SeriesSegment, summed
from probcli.core.numeric.numbers import ceil, floor, is_finite, is_rough, magnitude, total
from probcli.core.numeric.quadrature import Diverges, Unsettled, aimed_digits, integrate, is_final
from probcli.core.numeric.real import Number, Real, real

TERMS = Limit(30_000, "terms of a sum that has to be added term by term")

# Bounds that give fewer digits than this are of less use than sampled points.
_FEWEST_DIGITS = 7
_SUMMED_IN_FULL = 2_000
_BLOCK_ENDS = (0, *(2**power for power in range(8, 15)))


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
    breaks, bounded = list(breaks), None
    with enough_bits(), suppress(NoRule):
        pieces = [
            Segment(ray, arb(0), ray.reach, abs(to_ball(ray.step))) for ray in rays(tree, name, low, high, breaks)
        ]
        bounded = _bounded(pieces, digits, _has_rough_numbers(tree, low, high))
    function = program(tree, [name])
    return _better(bounded, lambda: integrate(lambda x: function({name: x}), low, high, breaks, digits))


def series_of(tree: Expr, name: str, low: Number, high: Number) -> tuple[Number, bool]:
    """The sum of `tree` over the whole numbers from `low` to `high`, and whether its error bound is backed.

    A short sum is exact if its terms are. If an endless one is not backed, its terms were seen to die away, but
    nothing is known of those that come later. Raises `Diverges`.
    """
    function = program(tree, [name])

    def term(k: int) -> Number:
        value: Number = function({name: k})
        return value

    first = ceil(low) if is_finite(low) else low
    last = floor(high) if is_finite(high) else high
    bounded = None
    if last - first >= _SUMMED_IN_FULL:
        with enough_bits(), suppress(NoRule):
            pieces = [_stretch(tree, name, term, run) for run in _runs(first, last)]
            bounded = _bounded(pieces, None, _has_rough_numbers(tree))
    if is_finite(last - first) and not (bounded and bounded.is_tight):
        TERMS.check(floor(last - first))
        return total(map(term, range(floor(first), floor(last) + 1))), True
    return _better(bounded, lambda: total(_until_negligible(term, run) for run in _runs(first, last)))


class _Run(NamedTuple):
    """The whole numbers side·t, for t from `start` to `end`."""

    side: int
    start: int
    end: Number


def _runs(first: Number, last: Number) -> list[_Run]:
    """The whole numbers from `first` to `last`, counted away from 0."""
    runs = [_Run(1, floor(max(first, 0)), last), _Run(-1, floor(max(-last, 1)), -first)]
    return [run for run in runs if run.start <= run.end]


def _stretch(tree: Expr, name: str, term: Callable[[int], Number], run: _Run) -> SeriesSegment:
    ray = Ray(tree, name, 0, run.side, INFINITY)
    return SeriesSegment(ray, arb(run.start), to_ball(run.end + 1), arb(1), lambda t: to_ball(term(run.side * t)))


def _has_rough_numbers(tree: Expr, *ends: Number) -> bool:
    values = [node.value for node in nodes(tree) if isinstance(node, Num)]
    values += [node.bound for node in nodes(tree) if isinstance(node, Sym) and node.bound is not None]
    return is_rough(*values, *ends)


class _Bounded(NamedTuple):
    """A value whose error bound is certain."""

    value: Real
    is_tight: bool


def _bounded(pieces: Sequence[Segment], digits: int | None, rough: bool) -> _Bounded | None:
    wanted = aimed_digits(digits)
    ball, mass, settled = summed(pieces, wanted)
    if not ball.is_finite():
        return None
    value = from_ball(ball, rough or not settled or is_final(wanted) or ball.contains(0))
    return _Bounded(value, settled or ball.rad() * 10**_FEWEST_DIGITS <= mass)


def _better(bounded: _Bounded | None, sample: Callable[[], Number]) -> tuple[Number, bool]:
    """Loose bounds give way to a value from sampled points, but only to one that has more digits and agrees."""
    if bounded is None:
        return sample(), False
    if not bounded.is_tight:
        with suppress(Diverges):
            sampled = real(sample())
            if sampled.error < bounded.value.error and real(sampled - bounded.value).may_be_zero:
                return sampled, False
        if bounded.value.may_be_zero:
            raise Unsettled("The integral or series converges too slowly to be computed.")
    return bounded.value, True


def _until_negligible(term: Callable[[int], Number], run: _Run) -> Number:
    """Sum blocks of terms, each as long as all before it, until one adds nothing to the digits that are wanted."""
    value: Number = 0
    mass: Number = 0
    for start, stop in pairwise(_BLOCK_ENDS):
        block = [real(term(run.side * t)) for t in range(run.start + start, run.start + stop) if t <= run.end]
        size = total(map(magnitude, block))
        value, mass = value + total(block), mass + size
        if not block or (mass and size * 10 ** aimed_digits() <= mass):
            return value + Real(Decimal(0), real(size).mid)
    raise Unsettled("The series diverges, or converges too slowly to be computed.")
