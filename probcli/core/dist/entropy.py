"""The entropy of a discrete distribution with no closed form for it: −Σ p·ln p, over as many as 1e9 values."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import pairwise

from probcli.core.families.distribution import Distribution
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.numbers import ceil, divide, floor, is_finite, ln, magnitude, total
from probcli.core.numeric.quadrature import integrate
from probcli.core.numeric.real import Number, Real, precision, real, working_digits

TermAt = Callable[[Number], Number]

# The digits of working precision that the sum does not aim at, and the most that it does.
_SPARE, _MOST_DIGITS = 11, 55
# The factorial of 1e9 costs 11 digits, and differences of terms cost more.
_GUARD = 15
_FEWEST_POINTS, _MOST_POINTS = 32, 700


def multinomial_entropy(n: Number, probs: Vector) -> Number:
    """The pmf is Π Poisson(xᵢ; n·pᵢ) over Poisson(n; n), so the entropy splits into a sum for each component."""
    if not n or 1 in probs:
        return Fraction(0)
    parts = (
        summed_entropy(Distribution.of("binomial", n=n, p=p), Distribution.of("poisson", rate=n * p)) for p in probs
    )
    with working_digits(precision() + _GUARD):
        divisor = Distribution.of("poisson", rate=n).density(n)
    return total(parts) + ln(divisor)


def summed_entropy(distribution: Distribution, against: Distribution | None = None) -> Number:
    """−Σ p·ln p; or the cross-entropy −Σ p·ln q, where q is the pmf of `against`."""
    mean, sd = distribution.mean(), distribution.sd()
    if mean is None or not sd:
        return Fraction(0)
    digits = min(precision() - _SPARE, _MOST_DIGITS)
    with working_digits(precision() + _GUARD):
        pmf, other = distribution.density_function(), against and against.density_function()

        @cache
        def term(k: Number) -> Number:
            p = real(pmf(k))
            return -p * ln(other(k) if other else p)

        low, high = distribution.support
        largest = max(term(k) for k in (low, floor(mean), ceil(mean)))
        negligible = Real(real(largest).mid.scaleb(-digits - 4))
        first, last = (
            _reach(term, floor(mean), ceil(sd) * side, end, negligible) for side, end in ((-1, low), (1, high))
        )
        found = real(_strided(term, first, last, negligible, digits) or _gregory(term, first, last, negligible, digits))
        return Real(found.mid, found.error + found.mid.scaleb(-digits), found.rough or digits == _MOST_DIGITS)


def _reach(term: TermAt, centre: int, step: int, end: Number, negligible: Number) -> int:
    """How far from the centre the terms matter. A U-shaped pmf has them at its very end."""
    if is_finite(end) and term(end) > negligible:
        return floor(end)
    distance = 4 * step
    while abs(distance) < magnitude(end - centre):
        if term(centre + distance) <= negligible:
            return centre + distance
        distance += distance // 2
    return floor(end)


def _strided(term: TermAt, first: int, last: int, negligible: Number, digits: int) -> Number | None:
    """Under a smooth bell, every h-th term times h gives the sum to many digits; h is halved until two agree."""
    if last - first >= _MOST_POINTS and max(term(first), term(last)) > negligible:
        return None
    stride = 1 << max(0, ((last - first) // _FEWEST_POINTS).bit_length() - 1)
    earlier: Number = 0
    while (last - first) // stride < _MOST_POINTS:
        estimate = stride * total(map(term, range(first, last + 1, stride)))
        if stride == 1 or magnitude(estimate - earlier) * 10**digits <= estimate:
            return estimate
        stride, earlier = stride // 2, estimate
    return None


def _gregory(term: TermAt, first: int, last: int, negligible: Number, digits: int) -> Number:
    """The terms near each end one by one, and the rest as an integral with Gregory's corrections at its ends."""
    middle = (first + last) // 2
    parts: list[Number] = []
    for end, inwards in ((first, 1), (last, -1)):
        start = end + inwards * 4 * digits
        if max(term(end), term(start)) > negligible:
            parts += map(term, range(end, start, inwards))
            parts.append(_correction([term(start + inwards * j) for j in range(digits + 5)]))

        def stretched(u: Real, end: int = end, inwards: int = inwards) -> Number:
            """Near an end the pmf is like a power of the distance, which is smooth in its logarithm."""
            distance = Fraction(u.mid.exp())
            return term(end + inwards * distance) * distance

        parts.append(integrate(stretched, ln(4 * digits), ln(abs(middle - end)), digits=digits, most_evaluations=1_000))
    return total(parts)


def _correction(values: list[Number]) -> Number:
    """Σ f(j) over j ≥ 0, less ∫ f from 0: the forward differences at 0, weighted by Gregory's coefficients."""
    weights: list[Number] = [1]
    terms: list[Number] = []
    while values:
        order = len(weights)
        weights.append(-total(divide(weight * (-1) ** (order - j), order - j + 1) for j, weight in enumerate(weights)))
        terms.append(weights[-1] * values[0])
        values = [after - before for before, after in pairwise(values)]
    return total(terms) + Real(Decimal(0), 10 * real(magnitude(terms[-1]) + magnitude(terms[-2])).mid)
