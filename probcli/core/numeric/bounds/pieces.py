"""An integral or a series with a certain bound on its error, found by splitting the piece that is most in doubt.

Every piece starts with crude bounds: its width times the function's range there, or the sum of its expansion if it
reaches a singular end or ∞. So nothing between the nodes is missed. A piece whose crude bounds are too far apart is
done by Gauss's rule, if the function is analytic around it, or term by term, if it is short. Otherwise it is split.

Arb has such a rule too, but python-flint turns an exception inside it, as from a time limit, into a `SystemError`.
"""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count
from typing import NamedTuple, Protocol

from probcli.core.numeric.balls import Ball, acb, arb, bits_for, context
from probcli.core.numeric.bounds import intervals
from probcli.core.numeric.bounds.expansions import LEAST_START, Expansion, Order, Zone
from probcli.core.numeric.bounds.intervals import INFINITY, ONE, Interval
from probcli.core.numeric.quadrature import Diverges, aimed_digits

_MOST_STEPS = 3_000
_FARTHEST = arb(2) ** 4096
_ORDER, _SHORT = 4, 32
_NODE_COUNTS = (2, 4, 6, 8, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128)
# Each is the sum of the half-axes of an ellipse whose foci are the ends of a piece, in half-widths of the piece.
_ELLIPSES = (2, 4, 8, 32)


class Function(Protocol):
    """A function of one number t, in each of the three arithmetics."""

    def over(self, t: Interval) -> Interval: ...

    def at(self, t: Ball) -> Ball:
        """Its values on a complex box. They are not finite unless it is analytic there."""

    def along(self, t: Expansion) -> Expansion: ...


def towards_end(function: Function, low: Ball, high: Ball) -> Expansion | None:
    """The function's expansion on a piece that reaches ∞, in s = t, or on one that reaches 0, in s = 1/t."""
    if high == INFINITY and low >= LEAST_START:
        return function.along(Zone(low, _ORDER).term(ONE, Order(1)))
    if low == 0 and high * LEAST_START <= 1:
        return function.along(Zone(1 / high, _ORDER).term(ONE, Order(-1)))
    return None


def split_point(low: Ball, high: Ball) -> Ball | None:
    """Where to split a piece of t ≥ 0, so as to reach any power of ten quickly. None if it is too small to split."""
    if high == INFINITY:
        middle = max(low * low, LEAST_START * low, arb(1))
    elif low == 0:
        middle = min(high * high, high / LEAST_START)
    else:
        middle = ((low * high).sqrt() if high > 3 * low else (low + high) / 2).mid()
    return middle if low < middle < high and 1 / _FARTHEST < middle < _FARTHEST else None


@dataclass
class Segment:
    """The integral of a function from `low` to `high`, where 0 ≤ low, times a `weight`."""

    function: Function
    low: Ball
    high: Ball
    weight: Ball
    bounds: Interval = field(init=False)

    def __post_init__(self) -> None:
        self.bounds = self.function.over(Interval(self.low, self.high)) * Interval.covering(self.high - self.low)
        expansion = None if self.bounds.is_zero else towards_end(self.function, self.low, self.high)
        if expansion is not None:
            if self.low == 0:
                expansion *= expansion.zone.term(ONE, Order(-2))  # |dt| = ds/s².
            if expansion.diverges():
                raise Diverges("The integral diverges.")
            self.bounds = min(self.bounds, expansion.integral(), key=_width)
        self.bounds *= Interval.covering(self.weight)

    def parts(self) -> list["Segment"]:
        middle = split_point(self.low, self.high)
        return [] if middle is None else [replace(self, high=middle), replace(self, low=middle)]

    def accurately(self, tolerance: Ball, mass: Ball) -> tuple[Ball, Ball] | None:
        """The integral, and about that of |f|, to within `tolerance` times the `mass` of the whole problem."""
        if self.high == INFINITY:
            return None
        centre, half = (self.low + self.high) / 2, (self.high - self.low) / 2
        height = self.function.at(acb(centre)).abs_lower()
        size = half * self.weight
        rule = _cheapest_rule(self.function, centre, half, (tolerance * height.max(mass / size)).mid())
        if rule is None:
            return None
        nodes = _gauss_nodes(rule.nodes, context.prec)
        terms = [weight * self.function.at(acb(centre + half * node)).real for node, weight in nodes]
        return size * (sum(terms) + arb(0, rule.error)), size * sum(map(abs, terms))


class _Rule(NamedTuple):
    """Gauss's rule on [−1, 1] with so many nodes, and the most that it can be off."""

    nodes: int
    error: Ball


def _cheapest_rule(function: Function, centre: Ball, half: Ball, allowed: Ball) -> _Rule | None:
    """A wider ellipse needs fewer nodes, until the function grows too fast in it or meets a singularity."""
    best = None
    for rho in _ELLIPSES:
        box = acb(arb(0, (rho + 1 / rho) / 2), arb(0, (rho - 1 / rho) / 2))
        bound = function.at(centre + half * box).abs_upper()
        if not bound.is_finite():
            break
        rule = _shortest_rule(rho, bound, allowed)
        if best and not (rule and rule.nodes < best.nodes):
            break
        best = rule
    return best


def _shortest_rule(rho: int, bound: Ball, allowed: Ball) -> _Rule | None:
    """With n nodes the error is at most (64/15)·M/((ρ − 1)·ρ²ⁿ⁻¹), if M is a `bound` on |f| in the ellipse ρ."""
    for n in _NODE_COUNTS:
        error = 64 * bound / (15 * (rho - 1) * rho ** (2 * n - 1))
        if error <= allowed and 4 * n <= context.prec:
            return _Rule(n, error)
    return None


@lru_cache(maxsize=64)
def _gauss_nodes(n: int, bits: int) -> list[tuple[Ball, Ball]]:
    """The nodes of the rule, each with its weight. `bits`, which is Arb's precision, is a key for the cache."""
    positive = [arb.legendre_p_root(n, k, weight=True) for k in range(n // 2)]
    return positive + [(-node, weight) for node, weight in positive]


@dataclass
class SeriesSegment(Segment):
    """The sum of a function over the whole numbers from `low` up to, but not including, `high`, where 0 ≤ low."""

    # The function at a whole number, where a box cannot tell on which side of a jump that is.
    exactly: Callable[[int], Ball]

    def __post_init__(self) -> None:
        places = Interval.covering(self.low, self.high - 1)
        self.bounds = self.function.over(places) * Interval.covering(self.high - self.low)
        expansion = towards_end(self.function, self.low, self.high)
        if expansion is not None:
            if expansion.diverges():
                raise Diverges("The series diverges.")
            if expansion.series().sign and 2**8 <= self.low <= 2**16:
                # Terms that fall like a power are never negligible, so the expansion has to supply the digits.
                order = bits_for(aimed_digits()) // int(float(self.low.log_base(2))) + 2
                expansion = self.function.along(Zone(self.low, order).term(ONE, Order(1)))
            self.bounds = min(self.bounds, expansion.series(), key=_width)

    def parts(self) -> list[Segment]:
        is_near = self.high == INFINITY and self.bounds.is_bounded and LEAST_START <= self.low < 2**16
        middle = 4 * self.low if is_near else split_point(max(self.low, arb(1)), self.high)
        if middle is None or not self.low < middle.floor():
            return []
        return [replace(self, high=middle.floor()), replace(self, low=middle.floor())]

    def accurately(self, tolerance: Ball, mass: Ball) -> tuple[Ball, Ball] | None:
        if self.high - self.low > _SHORT:
            return None
        terms = [self._term(k) for k in range(int(self.low.unique_fmpz()), int(self.high.unique_fmpz()))]
        return sum(terms), sum(map(abs, terms))

    def _term(self, k: int) -> Ball:
        found = self.function.at(acb(k))
        return found.real if found.is_finite() else self.exactly(k)


def _width(bounds: Interval) -> Ball:
    return (bounds.high - bounds.low).mid() if bounds.is_bounded else INFINITY


def _least_mass(piece: Segment) -> Ball:
    return intervals.absolute(piece.bounds).low


def summed(pieces: Sequence[Segment], digits: int) -> tuple[Ball, Ball, bool]:
    """A ball around the sum of the pieces, their mass, and whether the splitting reached so many `digits` of that.

    The mass is about the sum with all signs positive. Raises `Diverges`.
    """
    tolerance, mass = arb(10) ** -digits, sum(map(_least_mass, pieces), arb(0))
    total, unsplit = arb(0), arb(0)
    # Of pieces with no bounds the newest comes first, which soon ends the search if one never gets any.
    newest = count(step=-1)
    waiting = sorted((-_width(piece.bounds), next(newest), piece) for piece in pieces)
    for _ in range(_MOST_STEPS):
        if not waiting or not unsplit.is_finite() or -waiting[0][0] * len(waiting) <= tolerance * mass / 2:
            break
        worst = heapq.heappop(waiting)[-1]
        if found := worst.accurately(tolerance / 1000, mass):
            total += found[0]
            mass += found[1] - _least_mass(worst)
        elif parts := worst.parts():
            mass += sum(map(_least_mass, parts)) - _least_mass(worst)
            for part in parts:
                heapq.heappush(waiting, (-_width(part.bounds), next(newest), part))
        else:
            unsplit += worst.bounds.ball
        mass = mass.mid()
    crude = sum((piece.bounds.ball for *_, piece in waiting), unsplit)
    return total + crude, mass, bool(crude.rad() <= tolerance * mass)
