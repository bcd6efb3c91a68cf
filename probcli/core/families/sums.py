"""The tails of the hypergeometric and beta-binomial distributions, which have no continued fraction and are summed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from probcli.core.errors import Limit
from probcli.core.numeric.incomplete import SHAPE
from probcli.core.numeric.numbers import divide, floor
from probcli.core.numeric.real import Number, Real, inexact, precision, real
from probcli.core.numeric.special import choose

TERMS = Limit(
    1_000_000,
    "terms in the sum for a hypergeometric or beta-binomial tail",
    "At this size a normal distribution is very close.",
)

_EXACT_TERMS = 1_000
# The digits that 1 − (the other tail) may lose before the tail is summed itself.
_LOSS = Fraction(1, 10**6)

Exact = int | Fraction


@dataclass(frozen=True)
class _Series:
    """One of the two tails. Term j + 1 is term j times (a + j)(b + j)/((c + j)(d + j)), for these `factors`."""

    upper: bool
    first: Callable[[], Number]
    factors: Sequence[Exact]
    terms: float = math.inf

    def length(self, digits: int) -> float:
        """About how many terms it takes for them to fall `digits` below the greatest, from strides in floats."""
        a, b, c, d = self.factors
        j, height, peak = 0, 0.0, 0.0
        while j < 2 * TERMS.most and height > peak - digits:
            stride = 1 + j // 8
            if j + stride >= self.terms:
                return self.terms
            middle = j + stride // 2
            height += stride * math.log10(Fraction((a + middle) * (b + middle), (c + middle) * (d + middle)))
            j, peak = j + stride, max(peak, height)
        return j

    def total(self, digits: int) -> Number:
        """The sum: a fraction if it is short and exact, and otherwise to so many digits."""
        first = self.first()
        unit = math.lcm(*(factor.denominator for factor in self.factors))
        a, b, c, d = (int(factor * unit) for factor in self.factors)
        if not isinstance(first, Real) and self.terms <= _EXACT_TERMS:
            top = bottom = 1
            for j in reversed(range(0, (int(self.terms) - 1) * unit, unit)):
                bottom *= (c + j) * (d + j)
                top = bottom + top * (a + j) * (b + j)
            return first * divide(top, bottom)
        # Whole numbers with a fixed point are three times as fast as decimals. A finite sum ends at a factor of 0.
        total = term = start = 10**digits
        while term > total // start and a:
            for _ in range(min(64, -a // unit) if a < 0 else 64):
                term = term * (a * b) // (c * d)
                total += term
                a, b, c, d = a + unit, b + unit, c + unit, d + unit
        return first * inexact(Decimal(total).scaleb(-digits))


def _tail(candidates: Sequence[_Series], upper: bool, sizes: Sequence[Exact]) -> Number:
    """The tail from the shortest series, or as 1 minus the other tail where that is shorter and loses little."""
    largest = max(abs(real(size).mid.adjusted()) for size in sizes)
    SHAPE.check(largest)
    # Terms that are left out are many, and can rise again at the far end by about the size of a parameter.
    digits = precision() + 8 + 2 * largest
    ranked = sorted(
        ((series.length(digits), series) for series in candidates), key=lambda pair: (pair[0], pair[1].upper != upper)
    )
    TERMS.check(int(ranked[0][0]))
    total = ranked[0][1].total(digits)
    if ranked[0][1].upper == upper:
        return total
    length, direct = next(pair for pair in ranked if pair[1].upper == upper)
    lossy = isinstance(total, Real) and 1 - total < _LOSS
    return direct.total(digits) if lossy and length <= TERMS.most else 1 - total


def hypergeometric_tail(k: Number, population: Number, successes: Number, draws: Number, upper: bool = False) -> Number:
    """P(X ≤ k), or P(X > k), for k in the support and below its end."""
    k, size = floor(k), floor(population)
    # Successes and draws can change places; this way round the binomial coefficients are smallest.
    n, good = sorted((floor(successes), floor(draws)), key=lambda count: min(count, size - count))
    bad = size - good
    low, high = max(0, n - bad), min(n, good)
    if size in (2 * good, 2 * n) and 2 * k + 1 == low + high:
        return Fraction(1, 2)

    def mass(j: int) -> Number:
        return divide(choose(good, j) * choose(bad, n - j), choose(size, n))

    below = [*sorted((-k, n - bad - k), reverse=True), good - k + 1, n - k + 1]
    above = [*sorted((k + 1 - n, k + 1 - good), reverse=True), k + 2, bad - n + k + 2]
    candidates = [
        _Series(False, lambda: mass(k), below, k - low + 1),
        _Series(True, lambda: mass(k + 1), above, high - k),
    ]
    return _tail(candidates, upper, [size])


def betabinomial_tail(k: Number, n: Number, alpha: Number, beta: Number, upper: bool = False) -> Number:
    """P(X ≤ k), or P(X > k), for 0 ≤ k < n."""
    k, n = floor(k), floor(n)
    if isinstance(alpha, Real) or isinstance(beta, Real):
        shapes = real(alpha), real(beta)
        SHAPE.check(max(abs(shape.mid.adjusted()) for shape in shapes))
        # No term changes, relatively, by more than n times as much as a shape does.
        doubt = Real(Decimal(1), 2 * n * max(shape.error / shape.mid for shape in shapes), any(s.rough for s in shapes))
        return betabinomial_tail(k, n, Fraction(shapes[0].mid), Fraction(shapes[1].mid), upper) * doubt
    if alpha == beta and 2 * k + 1 == n:
        return Fraction(1, 2)
    if alpha.denominator == beta.denominator == 1:
        # p is the α-th smallest of α + β − 1 uniform draws, so X ≤ k says how those mix with the n trials.
        marks = alpha + beta - 1
        return hypergeometric_tail(alpha - 1, n + marks, marks, k + alpha, not upper)
    candidates = [
        *_betabinomial_series(False, k, n, alpha, beta),
        *_betabinomial_series(True, n - k - 1, n, beta, alpha),
    ]
    return _tail(candidates, upper, [n, alpha, beta])


def _betabinomial_series(upper: bool, k: int, n: int, a: Exact, b: Exact) -> list[_Series]:
    """Two series for P(X ≤ k): the pmf downwards from k, and the power series of I(x; a, b) averaged over x."""
    rest = n - k

    def mass() -> Number:
        return divide(choose(k + a - 1, k) * choose(rest + b - 1, rest), choose(n + a + b - 1, n))

    def leading() -> Number:
        return mass() * divide(rest * (k + a), a * (n + a + b))

    return [
        _Series(upper, mass, [-k, rest + b, 1 - k - a, rest + 1], k + 1),
        _Series(upper, leading, [a + b, k + 1 + a, a + 1, n + 1 + a + b]),
    ]
