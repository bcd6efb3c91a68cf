"""The sum of g(k)·P(X = k) over a range of whole numbers, which may be endless."""

from collections.abc import Callable, Sequence
from decimal import Overflow
from fractions import Fraction
from functools import cache
from itertools import count, takewhile

from probcli.core.errors import Limit
from probcli.core.families.distribution import Distribution
from probcli.core.numeric.numbers import divide, floor, is_finite, magnitude, product, total
from probcli.core.numeric.quadrature import Unsettled
from probcli.core.numeric.real import Number, Real, precision, real

TERMS = Limit(30_000, "terms of a series")

# The probability of k, and g(k).
TermOfSeries = Callable[[int], tuple[Number, Number]]

_SUMMED_IN_FULL, _BLOCK, _GUARD = 2_000, 12, 8
_FARTHEST = 14
# Where every term has been zero, the search for one that is not ends here.
_UNSEEN = Fraction(1, 10**330)


def _diverges() -> Unsettled:
    return Unsettled("The series diverges, or converges too slowly to be computed.")


def expectation(
    distribution: Distribution, g: Callable[[int], Number], low: Number, high: Number, bounded: bool, period: int | None
) -> Number:
    """`bounded` promises that |g| ≤ 1. `period` promises that g follows one rule for each remainder of k by it."""
    pmf = distribution.density_function()

    @cache
    def term(k: int) -> tuple[Number, Number]:
        return (weight := pmf(k)), g(k) if weight else 0

    def tail(k: int, side: int) -> Number:
        return distribution.sf(k) if side > 0 else distribution.cdf(k - 1)

    first = floor(low)
    if distribution.family.flat:
        TERMS.check(floor(high - low))
        return divide(total(map(g, range(first, floor(high) + 1))), divide(1, pmf(first)))
    if period and not is_finite(high) and not isinstance(pmf(first), Real):
        closed = _by_recurrence([product(term(first + i)) for i in range(16 * period + 24)])
        if closed is not None and (bounded or is_finite(_beyond(term, first, 1, high))):
            return closed
    return outwards(term, tail, low, high, floor(min(max(distribution.mode() or 0, low), high)), bounded)


def _beyond(term: TermOfSeries, k: int, side: int, end: Number) -> Number:
    """About the most that the terms past k can come to, from a few of them at growing distances."""
    places = [(8 * 8**j, k + side * 8**j) for j in range(_FARTHEST) if side * (end - k) > 8**j]
    try:
        sizes = [gap * total(magnitude(real(product(term(at + i)))) for i in (0, side)) for gap, at in places]
    except Overflow:
        raise _diverges() from None
    if not is_finite(end) and 1000 * sizes[-1] > max(sizes):
        raise _diverges()
    return total(sizes)


def outwards(
    term: TermOfSeries, tail: Callable[[int, int], Number], low: Number, high: Number, start: int, bounded: bool
) -> Number:
    """Sum up from `start` and then down, until the rest is negligible. `tail` is the probability past k on a side."""
    if high - low < (2 * _BLOCK if isinstance(term(start)[0], Real) else _SUMMED_IN_FULL):
        return total(product(term(k)) for k in range(floor(low), floor(high) + 1))
    running = _RunningSum(term, tail, bounded)
    running.add_side(start, 1, high)
    running.add_side(start - 1, -1, low)
    found = real(running.value)
    return Real(found.mid, found.error + real(running.doubt).mid, found.rough or found.may_be_zero)


class _RunningSum:
    """The terms so far: their `value`, the sum of their sizes, the `largest` g, and the `doubt` about the rest."""

    def __init__(self, term: TermOfSeries, tail: Callable[[int, int], Number], bounded: bool) -> None:
        self.term, self.tail, self.bounded = term, tail, bounded
        self.tolerance = Fraction(1, 10 ** (precision() - _GUARD))
        self.value: Number = 0
        self.sizes: Number = 0
        self.doubt: Number = 0
        self.largest: Number = int(bounded)

    def add_side(self, first: int, side: int, end: Number) -> None:
        if not self.bounded:
            _beyond(self.term, first, side, end)  # It raises if the series diverges.
        if side * (end - first) > TERMS.most and self.tail(first + side * TERMS.most, side) > self.tolerance:
            raise TERMS.error()
        for k in takewhile(lambda k: side * (end - k) >= 0, count(first, side)):
            TERMS.check(abs(k - first))
            weight, height = map(real, self.term(k))
            size = real(weight * height)
            self.value, self.sizes = self.value + size, self.sizes + abs(size)
            self.largest = max(self.largest, magnitude(height))
            if k % _BLOCK == 0 and (rest := self._negligible_rest(k, weight, side, end)) is not None:
                self.doubt += 2 * rest
                return

    def _negligible_rest(self, k: int, weight: Number, side: int, end: Number) -> Number | None:
        allowed = self.tolerance * self.sizes or _UNSEEN
        if weight * self.largest > allowed or (rest := (self.largest or 1) * self.tail(k, side)) > allowed:
            return None
        rest += 0 if self.bounded else _beyond(self.term, k, side, end)
        return rest if rest <= 100 * allowed else None


def _by_recurrence(terms: Sequence[Number]) -> Fraction | None:
    """The sum of a convergent series of fractions that obeys a short linear recurrence."""
    exact = [Fraction(term) for term in terms if not isinstance(term, Real)]
    if len(exact) < len(terms):
        return None
    order, rule = _shortest_recurrence(exact)
    if 4 * order > len(exact):
        return None
    if not sum(rule):
        raise _diverges()
    # The generating function is a polynomial of degree below `order` over the rule; this is its value at 1.
    return sum((_applied(rule, exact, n) for n in range(order)), Fraction(0)) / sum(rule)


def _applied(rule: Sequence[Fraction], terms: Sequence[Fraction], n: int) -> Fraction:
    return sum((c * terms[n - i] for i, c in enumerate(rule[: n + 1])), Fraction(0))


def _shortest_recurrence(terms: Sequence[Fraction]) -> tuple[int, list[Fraction]]:
    """Its order and coefficients, by Berlekamp-Massey. It stops once the order is past a quarter of the terms."""
    rule, previous = [Fraction(1)], [Fraction(1)]
    order, shift, last_miss = 0, 1, Fraction(1)
    for n in range(len(terms)):
        if miss := _applied(rule, terms, n):
            mended = rule + [Fraction(0)] * (len(previous) + shift - len(rule))
            for i, c in enumerate(previous):
                mended[i + shift] -= miss / last_miss * c
            if 2 * order <= n:
                order, previous, last_miss, shift = n + 1 - order, rule, miss, 0
            rule = mended
        if 4 * order > len(terms):
            break
        shift += 1
    return order, rule
