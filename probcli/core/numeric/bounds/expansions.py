"""A function of s, for all s from some start to ∞, as a sum of terms such as [2.9, 3]·s²·ln s·exp(−s).

At each s the function equals the sum for some choice of the coefficients from their intervals. So this is an
asymptotic expansion whose remainder is in the coefficients, and it bounds a tail, where plain intervals give ∞ − ∞.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from probcli.core.numeric.balls import Ball, arb, to_ball
from probcli.core.numeric.bounds import intervals
from probcli.core.numeric.bounds.intervals import EVERYTHING, ONE, UNIT, ZERO, Interval

# From here on, ln s / s and ln ln s / ln s both fall.
LEAST_START = 16
_MOST_GROUPS = 8


class Order(NamedTuple):
    """s^power·(ln s)^logs. The greater of two grows faster."""

    power: int | Fraction
    logs: int | Fraction = 0

    def times(self, other: Order) -> Order:
        return Order(self.power + other.power, self.logs + other.logs)

    def to_the(self, exponent: int | Fraction) -> Order:
        return Order(self.power * exponent, self.logs * exponent)


CONSTANT, LOG = Order(0), Order(0, 1)
Terms: TypeAlias = dict[Order, Interval]


class LikeTerms(NamedTuple):
    """The sum of `terms`, times exp of the sum of `exponent`."""

    terms: Terms
    exponent: Terms


def added(terms: Iterable[tuple[Order, Interval]]) -> Terms:
    """The terms with those of one order gathered, and any that cancel gone."""
    found: Terms = {}
    for scale, coefficient in terms:
        found[scale] = found[scale] + coefficient if scale in found else coefficient
    return {scale: coefficient for scale, coefficient in found.items() if not coefficient.is_zero}


def multiplied(left: Terms, right: Terms) -> Terms:
    """Two sums of terms, multiplied out."""
    return added((a.times(b), c * d) for a, c in left.items() for b, d in right.items())


class Zone:
    """All s from `start` on. Expansions there keep about `order` terms past their largest."""

    def __init__(self, start: Ball, order: int) -> None:
        self.start, self.order, self.log_start = start, order, start.log()
        self._ranges = {CONSTANT: ONE}

    def term(self, coefficient: Interval, scale: Order = CONSTANT, exponent: Terms | None = None) -> Expansion:
        return self.sum_of([LikeTerms({scale: coefficient}, exponent or {})])

    def sum_of(self, groups: list[LikeTerms]) -> Expansion:
        """Groups with an exponent stay apart, as equal intervals in two exponents need not be equal numbers."""
        plain = added(term for group in groups if not group.exponent for term in group.terms.items())
        merged = [LikeTerms(plain, {}), *(group for group in groups if group.exponent)]
        return Expansion(self, [LikeTerms(self._shortened(terms), exponent) for terms, exponent in merged if terms])

    def _shortened(self, terms: Terms) -> Terms:
        """The smallest terms go into the coefficient of the last one that is kept."""
        scales = sorted(terms, reverse=True)
        kept, rest = scales[: self.order + 2], scales[self.order + 2 :]
        if not rest:
            return terms
        return {scale: terms[scale] for scale in kept} | {rest[0]: self.relative({s: terms[s] for s in rest})}

    def scale_range(self, scale: Order) -> Interval:
        if scale > CONSTANT:
            return intervals.reciprocal(self.scale_range(scale.to_the(-1)))
        if scale not in self._ranges:
            power, logs = map(to_ball, scale)
            log_peak = self.log_start.max(-logs / power) if scale.power else self.log_start
            self._ranges[scale] = Interval.covering(arb(0), (power * log_peak).exp() * log_peak**logs).clipped(arb(0))
        return self._ranges[scale]

    def relative(self, terms: Terms) -> Interval:
        """The range of a sum over its largest scale."""
        inverse = max(terms).to_the(-1)
        return sum((c * self.scale_range(scale.times(inverse)) for scale, c in terms.items()), ZERO)

    def terms_range(self, terms: Terms) -> Interval:
        return self.scale_range(max(terms)) * self.relative(terms) if terms else ZERO

    def group_range(self, group: LikeTerms) -> Interval:
        if not group.exponent:
            return self.terms_range(group.terms)
        logarithm = self.logarithm(max(group.terms), group.exponent)
        return intervals.exp(self.terms_range(logarithm)) * self.relative(group.terms)

    def logarithm(self, scale: Order, exponent: Terms) -> Terms:
        """ln of scale·exp(exponent), with ln ln s as a small share of ln s."""
        share = UNIT * Interval.covering(to_ball(scale.logs) * self.log_start.log() / self.log_start)
        return added([*exponent.items(), (LOG, intervals.constant(scale.power) + share)])


@dataclass
class Expansion:
    """The sum of `groups`, which holds throughout a `zone`."""

    zone: Zone
    groups: list[LikeTerms]

    def __add__(self, other: Expansion | int) -> Expansion:
        return self.zone.sum_of(self.groups + self._lifted(other).groups)

    def __sub__(self, other: Expansion | int) -> Expansion:
        return self + -self._lifted(other)

    def __neg__(self) -> Expansion:
        return self * -1

    def __mul__(self, other: Expansion | Interval | int) -> Expansion:
        left, right = self, self._lifted(other)
        if len(left.groups) * len(right.groups) > _MOST_GROUPS:
            left, right = left._as_one_term(), right._as_one_term()
        return self.zone.sum_of([_product(a, b) for a in left.groups for b in right.groups])

    def _lifted(self, other: Expansion | Interval | int) -> Expansion:
        if isinstance(other, Expansion):
            return other
        return self.zone.term(other if isinstance(other, Interval) else intervals.constant(other))

    def _as_one_term(self) -> Expansion:
        scale, exponent, factor = self.factored()
        return self.zone.term(factor.summed_range(), scale, exponent)

    def parted(self, picks: Callable[[Order], bool]) -> tuple[Terms, Expansion]:
        """The terms with no exponent whose scale it `picks`, and the rest of the expansion."""
        plain = next((group.terms for group in self.groups if not group.exponent), {})
        picked = {scale: c for scale, c in plain.items() if picks(scale)}
        left = {scale: c for scale, c in plain.items() if scale not in picked}
        return picked, self.zone.sum_of([LikeTerms(left, {}), *(group for group in self.groups if group.exponent)])

    def factored(self) -> tuple[Order, Terms, Expansion]:
        """The scale and exponent of the term that grows fastest, and the factor that is left without them."""
        if not self.groups:
            return CONSTANT, {}, self
        lead = max(self.groups, key=_speed)
        scale = max(lead.terms)
        inverse = LikeTerms({scale.to_the(-1): ONE}, {s: -c for s, c in lead.exponent.items()})
        others = [_product(group, inverse) for group in self.groups if group is not lead]
        return scale, lead.exponent, self.zone.sum_of([LikeTerms(multiplied(lead.terms, inverse.terms), {}), *others])

    def summed_range(self) -> Interval:
        """Bounds from each group on its own, which are good if no two of them grow."""
        return sum(map(self.zone.group_range, self.groups), ZERO)

    def range(self) -> Interval:
        return (self._as_one_term() if len(self.groups) > 1 else self).summed_range()

    def signed(self) -> Interval:
        """An interval with the function's signs. It can leave out 0, though the function tends to 0."""
        return self.factored()[2].summed_range()

    def diverges(self) -> bool:
        """Whether the function is at least a multiple of 1/(s·ln s), so that its integral and its sum are infinite."""
        return bool((self * self.zone.term(ONE, Order(1, 1))).range().sign)

    def integral(self) -> Interval:
        """Bounds on the integral over the zone."""
        return sum((_tail(self.zone, group, whole=False) for group in self.groups), ZERO)

    def series(self) -> Interval:
        """Bounds on the sum over the whole numbers of the zone."""
        return sum((_tail(self.zone, group, whole=True) for group in self.groups), ZERO)


def _product(a: LikeTerms, b: LikeTerms) -> LikeTerms:
    return LikeTerms(multiplied(a.terms, b.terms), added([*a.exponent.items(), *b.exponent.items()]))


def _speed(group: LikeTerms) -> tuple[int, Order, float, Order]:
    """A key that is greater for a group that grows faster. A wrong order gives loose bounds, but true ones."""
    scale, top = max(group.terms), max(group.exponent, default=CONSTANT)
    rate = group.exponent.get(top, ZERO)
    if top <= LOG:
        return 0, LOG, float(to_ball(scale.power) + group.exponent.get(LOG, ZERO).high), scale
    side = 1 if rate.high > 0 else -1
    return side, top.to_the(side), float(rate.high), scale


def _tail(zone: Zone, group: LikeTerms, whole: bool) -> Interval:
    """The integral of a group over the zone, or its sum over the `whole` numbers."""
    if set(group.exponent) <= {LOG}:
        extra = group.exponent.get(LOG, ZERO).ball
        return sum((c * _power_tail(zone, to_ball(p) + extra, q, whole) for (p, q), c in group.terms.items()), ZERO)
    # It falls faster than a power, if at all, so it is a bounded multiple of one.
    multiple = zone.group_range(_product(group, LikeTerms({Order(2): ONE}, {})))
    return multiple * _power_tail(zone, arb(-2), 0, whole)


def _power_tail(zone: Zone, power: Ball, logs: int | Fraction, whole: bool) -> Interval:
    """The integral or sum of s^power·(ln s)^logs over the zone."""
    rate, order = -power - 1, to_ball(logs + 1)
    if rate > 0 and not logs:
        return Interval.covering((-power).zeta(zone.start) if whole else zone.start**-rate / rate)
    if rate > 0:
        area = (rate * zone.log_start).gamma_upper(order) / rate**order
    elif rate.is_zero() and order < 0:
        area = zone.log_start**order / -order
    else:
        return EVERYTHING
    if not whole:
        return Interval.covering(area)
    # The terms rise and then fall, so their sum is within the largest of them of the integral.
    largest = zone.scale_range(Order(-1, logs)) * Interval.covering(zone.start**-rate)
    return Interval.covering(area) + (largest | -largest)
