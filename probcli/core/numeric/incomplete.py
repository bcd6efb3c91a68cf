"""The regularised incomplete gamma and beta functions, both tails of each, and their inverses.

mpmath's own stop converging at shapes near 10,000. These are continued fractions on `Decimal`, which are quick in
a tail, and always give the smaller tail directly. At the centre they need about shape^(1/3) terms, so for a large
shape they are taken a few standard deviations out, and a Taylor series of the density covers the way back.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from probcli.core.errors import Limit
from probcli.core.numeric.numbers import EXACT_BITS, SMALLEST, bits, divide, power, sign
from probcli.core.numeric.real import EXPONENT, INF, Number, Real, inexact, precision, real, working_digits
from probcli.core.numeric.special import log_gamma

TERMS = Limit(200_000, "terms of a continued fraction")
SHAPE = Limit(100, "for the power of ten of a count, a shape or degrees of freedom, large or small")

_GUARD = 14
_HALF = Fraction(1, 2)
_NEWTON_STEPS = 200
# With shapes above this, the centre is the part within so many standard deviations of the mean.
_LARGE, _CENTRE = 10_000, 5


class _Point(NamedTuple):
    """Both tails at x, and the slope of the lower one against ln x."""

    lower: Decimal
    upper: Decimal
    slope: Decimal


def gamma_tail(x: Number, shape: Number, upper: bool = False) -> Number:
    """γ(shape, x)/Γ(shape), or 1 minus it."""
    if sign(x) <= 0 or x == INF:
        return Fraction((x > 0) != upper)
    return _carried(lambda *values: _gamma_at(*values)[upper], x, shape)


def beta_tail(x: Number, a: Number, b: Number, upper: bool = False) -> Number:
    """Iₓ(a, b), or 1 minus it."""
    return odds_tail(INF if sign(1 - x) <= 0 else divide(x, 1 - x), a, b, upper)


def odds_tail(odds: Number, a: Number, b: Number, upper: bool = False) -> Number:
    """`beta_tail` at x = odds/(1 + odds), which keeps the digits of both x and 1 − x."""
    if sign(odds) <= 0 or odds == INF:
        return Fraction((odds > 0) != upper)
    if not (isinstance(odds, Real) or isinstance(a, Real) or isinstance(b, Real)):
        if odds == 1 and a == b:
            return _HALF
        x = Fraction(odds, 1 + odds)
        if a.denominator == b.denominator == 1 and (a + b) * bits(x) <= EXACT_BITS:
            lower = _polynomial(x, int(a), int(b)) if b <= a else 1 - _polynomial(1 - x, int(b), int(a))
            return 1 - lower if upper else lower
    return _carried(lambda *values: _beta_at(*values)[upper], odds, a, b)


def gamma_inverse(q: Number, shape: Number, upper: bool = False) -> Number:
    """The x at which `gamma_tail` is q."""
    if q > _HALF:
        q, upper = 1 - q, not upper
    if not sign(q):
        return INF if upper else Fraction(0)

    def invert(target: Decimal, a: Decimal) -> Decimal:
        # Tail bounds give a start beyond the root.
        depth = -target.ln()
        reach = (2 * a * depth).sqrt()
        start = a + reach + depth if upper else max(a - reach, ((_log_gamma(a + 1, precision()) - depth) / a).exp())
        return _newton(lambda x: _gamma_at(x, a), start, target, upper)

    return _carried(invert, q, shape)


def odds_inverse(q: Number, a: Number, b: Number, upper: bool = False) -> Number:
    """The odds at which `odds_tail` is q."""
    if q > _HALF:
        q, upper = 1 - q, not upper
    if not sign(q):
        return INF if upper else Fraction(0)
    if not any(isinstance(value, Real) for value in (q, a, b)) and q == _HALF and a == b:
        return Fraction(1)

    def invert(target: Decimal, a: Decimal, b: Decimal) -> Decimal:
        # A start about one standard deviation of the log-odds below their mode.
        start = a / b * (-min(1 / a + 1 / b, Decimal(1)).sqrt()).exp()
        return _newton(lambda odds: _beta_at(odds, a, b), start, target, upper=False)

    return divide(1, _carried(invert, q, b, a)) if upper else _carried(invert, q, a, b)


def _polynomial(x: Fraction, a: int, b: int) -> Number:
    """Iₓ(a, b) = xᵃ·Σ C(a + j − 1, j)·(1 − x)ʲ over j < b, in whole numbers."""
    rest, term, top = x.denominator - x.numerator, 1, 1
    for j in range(1, b):
        term = term * (a + j - 1) * rest // j
        top = top * x.denominator + term
    return power(x, a) * Fraction(top, x.denominator ** (b - 1))


def _carried(function: Callable[..., Decimal], x: Number, *shapes: Number) -> Real:
    """`function` with enough guard digits for the size of its arguments, whose errors are carried by nudging each."""
    sizes = [abs(real(shape).mid.adjusted()) for shape in shapes]
    SHAPE.check(max(sizes))
    exponent = real(x).mid.adjusted()
    guard = _GUARD + precision() // 4 + 2 * max(sizes) + len(str(exponent)) + min(max(exponent, 0), 20)
    values = (x, *shapes)
    with working_digits(precision() + guard):
        middle = [real(value).mid for value in values]
        result, error = function(*middle), SMALLEST
        for index, value in enumerate(values):
            if isinstance(value, Real) and value.error > value.mid.scaleb(-precision()):
                error += 2 * abs(function(*middle[:index], value.mid + value.error, *middle[index + 1 :]) - result)
    return inexact(+result, error, any(isinstance(value, Real) and value.rough for value in values))


@lru_cache(maxsize=64)
def _log_gamma(a: Decimal, digits: int) -> Decimal:
    with working_digits(digits):
        return real(log_gamma(Real(a))).mid


def _gamma_at(x: Decimal, a: Decimal) -> _Point:
    slope = (a * x.ln() - x - _log_gamma(a, precision())).exp()
    if x < precision() // 3:  # The fraction is slow here, and the guard digits cover what 1 − lower cancels.
        lower = slope * _gamma_series(x, a)
    elif a > _LARGE and abs(x - a) < _CENTRE * a.sqrt():
        step = a - x + (_CENTRE + 1) * a.sqrt().copy_sign(x - a)
        lower = _gamma_at(x + step, a).lower - slope * _area(step, (x, 1, 0), (a - 1 - x, -1))
    elif x < a:
        lower = slope / _continued(a, _lower_gamma_terms(x, a))
    else:
        upper = slope and slope / _continued(x + 1 - a, ((n * (a - n), x + (2 * n + 1) - a) for n in count(1)))
        return _Point(1 - upper, upper, slope)
    return _Point(lower, 1 - lower, slope)


def _gamma_series(x: Decimal, a: Decimal) -> Decimal:
    total, term = Decimal(0), 1 / a
    while total + term != total:
        a += 1
        total, term = total + term, term * x / a
    return total


def _lower_gamma_terms(x: Decimal, a: Decimal) -> Iterator[Sequence[Decimal]]:
    for n in count(1):
        yield (1 - n - a) * x, a + (2 * n - 1)
        yield n * x, a + 2 * n


def _beta_at(odds: Decimal, a: Decimal, b: Decimal) -> _Point:
    if odds * (b + 1) > a + 1:
        upper, lower, slope = _beta_below_centre(1 / odds, b, a)
        return _Point(lower, upper, slope)
    return _beta_below_centre(odds, a, b)


def _beta_below_centre(odds: Decimal, a: Decimal, b: Decimal) -> _Point:
    digits = precision()
    log_beta = _log_gamma(a, digits) + _log_gamma(b, digits) - _log_gamma(a + b, digits)
    slope = (a * odds.ln() - (a + b) * (1 + odds).ln() - log_beta).exp()
    x, y = odds / (1 + odds), 1 / (1 + odds)
    mean, sd = a / (a + b), (a * b / (a + b) ** 3).sqrt()
    if min(a, b) > _LARGE and mean - x < _CENTRE * sd:
        step = mean - x - (_CENTRE + 1) * sd
        way_back = _area(step, (x * y, y - x, -1), ((a - 1) * y - (b - 1) * x, 2 - a - b))
        lower = _beta_below_centre((x + step) / (y - step), a, b).lower - slope * way_back
    else:
        lower = slope / _continued(a, _beta_terms(x, a, b))
    return _Point(lower, 1 - lower, slope)


def _beta_terms(x: Decimal, a: Decimal, b: Decimal) -> Iterator[Sequence[Decimal]]:
    both = a + b
    for n in count(1):
        yield (1 - n - a) * (both + (n - 1)) * x, a + (2 * n - 1)
        yield n * (b - n) * x, a + 2 * n


def _area(step: Decimal, p: Sequence[Decimal | int], q: Sequence[Decimal | int]) -> Decimal:
    """∫ g(h)/p₀ from 0 to `step`, by Taylor series, where g(0) = 1 and g′/g = (q₀ + q₁h)/(p₀ + p₁h + p₂h²)."""
    total, term, before, n = Decimal(1), Decimal(1), Decimal(0), 0
    while total + abs(term) + abs(before) != total:
        term, before = (
            step * ((q[0] - p[1] * n) * term + step * (q[1] - p[2] * (n - 1)) * before) / p[0] / (n + 1),
            term,
        )
        n += 1
        total += term / (n + 1)
    return total * step / p[0]


def _continued(first: Decimal, terms: Iterator[Sequence[Decimal]]) -> Decimal:
    """first + a₁/(b₁ + a₂/(b₂ + …)). The exponent is unbounded, so the plain recurrence needs no rescaling."""
    top, bottom, last_top, last_bottom = first, Decimal(1), Decimal(1), Decimal(0)
    # Rounding errors grow with the size of the terms, which the guard digits allow for.
    value, tolerance = first, max(first, Decimal(1)).scaleb(6 - precision())
    for index, (a, b) in zip(range(1, TERMS.most), terms, strict=False):
        top, last_top = b * top + a * last_top, top
        bottom, last_bottom = b * bottom + a * last_bottom, bottom
        if index % 8 == 0:
            value, earlier = top / bottom, value
            if abs(value - earlier) <= tolerance * abs(value):
                return value
    raise TERMS.error()


def _newton(at: Callable[[Decimal], _Point], x: Decimal, target: Decimal, upper: bool) -> Decimal:
    """Solve tail(x) = target. ln tail is concave in ln x, so Newton's method on those scales needs no bracket."""
    # The error left is about the square of the last step, and the guard digits are not needed of it.
    tolerance = Decimal(1).scaleb(-precision() // 2 + 2)
    for _ in range(_NEWTON_STEPS):
        point = at(x) if x.is_normal() else None
        if point is None or not point[upper].is_normal():
            break
        miss = (point[upper] / target).ln()
        step = miss * point[upper] / point.slope
        x *= (step if upper else -step).exp()
        if max(abs(step), abs(miss)) < tolerance:
            return x
    raise EXPONENT.error()
