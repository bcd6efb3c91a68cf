"""The incomplete gamma and beta functions, and their inverses, at points inside their domains.

Arb computes them where it does that well. These are the places where it was measured to fail (python-flint 0.9):

- The lower gamma function, from shapes of a few hundred, takes a second and then has no digits.
- The upper one can take a second at shapes of 1e12, and has no digits near the centre from 1e19.
- The beta function takes up to 70 ms from shapes of 10,000, and from 1e9 it can take 2 s and have no digits.

There we use continued fractions, which are quick in a tail. At the centre they need about shape^(1/3) terms, so for
a large shape they are taken a few standard deviations out, and a Taylor series of the density covers the way back.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import MIN_EMIN
from itertools import count, islice
from typing import NamedTuple

from probcli.core.errors import Limit
from probcli.core.numeric.balls import Ball, arb, bits_for, context, from_ball, sharpened, to_ball
from probcli.core.numeric.numbers import SMALLEST, is_rough
from probcli.core.numeric.real import EXPONENT, Imprecise, Number, Real, precision, real

TERMS = Limit(200_000, "terms of a continued fraction")

_GUARD = 20
_NEWTON_STEPS = 200
# The greatest shapes that are left to Arb.
_ARB_LOWER_GAMMA, _ARB_BETA = 50, 200
# With shapes above this, the centre is the part within so many standard deviations of the mean.
_LARGE, _CENTRE = 10_000, 5


class Tails(NamedTuple):
    """Both tails at x, and the slope of the lower one against ln x."""

    lower: Ball
    upper: Ball
    slope: Ball


def with_error_bound(function: Callable[..., Ball], x: Number, *shapes: Number) -> Real:
    """`function`, which is monotone in each argument, with guard digits for their size. Each is nudged by its error."""
    values = (x, *shapes)
    size = max(abs(real(shape).mid.adjusted()) for shape in shapes)
    exponent = real(x).mid.adjusted()
    guard = _GUARD + precision() // 4 + 2 * size + len(str(exponent)) + min(max(exponent, 0), 20)
    with context.workprec(bits_for(precision() + guard)):
        middle = [to_ball(value.mid if isinstance(value, Real) else value).mid() for value in values]
        result, error = function(*middle).mid(), arb(0)
        for index, value in enumerate(values):
            if isinstance(value, Real) and value.error:
                nudged = (middle[index] + to_ball(value.error)).mid()
                error += 2 * abs(function(*middle[:index], nudged, *middle[index + 1 :]).mid() - result)
        found = from_ball(arb(result, error), is_rough(*values))
    return Real(found.mid, found.error + SMALLEST, found.rough)


def _by_arb(compute: Callable[[], Ball]) -> Ball:
    wanted = context.prec - _GUARD
    found = sharpened(compute, wanted)
    if not (found.is_finite() and found.rel_accuracy_bits() >= wanted):
        raise Imprecise
    return found


def gamma_tails(x: Ball, a: Ball) -> Tails:
    """Both tails of the gamma law of shape a at x, each by the method that is quick and tight there."""
    log_slope = a * x.log() - x - a.lgamma()
    if log_slope < 3 * MIN_EMIN:  # The smaller tail is past the limit for a power of ten.
        return Tails(arb(int(x > a)), arb(int(x < a)), arb(0))
    slope = log_slope.exp()
    if x < a <= _ARB_LOWER_GAMMA:
        lower = _by_arb(lambda: x.gamma_lower(a, regularized=1))
    elif x < a - _CENTRE * a.sqrt():
        lower = slope / _continued(a, _lower_gamma_terms(x, a))
    elif a > _LARGE and x < a + _CENTRE * a.sqrt():
        step = a - x + (_CENTRE + 1) * a.sqrt() * (1 if x > a else -1)
        lower = gamma_tails(x + step, a).lower - slope * _area(step, (x, 1, 0), (a - 1 - x, -1))
    else:
        upper = _upper_gamma(x, a, slope)
        return Tails(1 - upper, upper, slope)
    return Tails(lower, 1 - lower, slope)


def _upper_gamma(x: Ball, a: Ball, slope: Ball) -> Ball:
    if a <= _LARGE:
        return _by_arb(lambda: x.gamma_upper(a, regularized=1))
    return slope / _continued(x + 1 - a, ((n * (a - n), x + (2 * n + 1) - a) for n in count(1)))


def beta_tails(odds: Ball, a: Ball, b: Ball) -> Tails:
    """The tails at x = odds/(1 + odds). The smaller one is computed directly."""
    if odds * (b + 1) > a + 1:
        upper, lower, slope = _beta_below_centre((1 / odds).mid(), b, a)
        return Tails(lower, upper, slope)
    return _beta_below_centre(odds, a, b)


def _beta_below_centre(odds: Ball, a: Ball, b: Ball) -> Tails:
    slope = (a * odds.log() - (a + b) * odds.log1p() - a.lgamma() - b.lgamma() + (a + b).lgamma()).exp()
    x, y = odds / (1 + odds), 1 / (1 + odds)
    mean, sd = a / (a + b), (a * b / (a + b) ** 3).sqrt()
    if max(a, b) <= _ARB_BETA:
        lower = _by_arb(lambda: (odds / (1 + odds)).beta_lower(a, b, regularized=1))
    elif min(a, b) > _LARGE and mean - x < _CENTRE * sd:
        step = mean - x - (_CENTRE + 1) * sd
        way_back = _area(step, (x * y, y - x, -1), ((a - 1) * y - (b - 1) * x, 2 - a - b))
        lower = _beta_below_centre((x + step) / (y - step), a, b).lower - slope * way_back
    else:
        lower = slope / _continued(a, _beta_terms(x, a, b))
    return Tails(lower, 1 - lower, slope)


def _lower_gamma_terms(x: Ball, a: Ball) -> Iterator[tuple[Ball, Ball]]:
    for n in count(1):
        yield (1 - n - a) * x, a + (2 * n - 1)
        yield n * x, a + 2 * n


def _beta_terms(x: Ball, a: Ball, b: Ball) -> Iterator[tuple[Ball, Ball]]:
    for n in count(1):
        yield (1 - n - a) * (a + b + (n - 1)) * x, a + (2 * n - 1)
        yield n * (b - n) * x, a + 2 * n


def _continued(first: Ball, terms: Iterator[tuple[Ball, Ball]]) -> Ball:
    """first + a₁/(b₁ + a₂/(b₂ + …)). The exponent is unbounded, so the plain recurrence needs no rescaling."""
    top, bottom, last_top, last_bottom = first, arb(1), arb(1), arb(0)
    # Rounding errors grow with the size of the terms, which the guard digits allow for.
    value, tolerance = first, first.max(1) * arb(2) ** (_GUARD - context.prec)
    for index, (a, b) in enumerate(islice(terms, TERMS.most), 1):
        top, last_top = (b * top + a * last_top).mid(), top
        bottom, last_bottom = (b * bottom + a * last_bottom).mid(), bottom
        if index % 8 == 0:
            value, earlier = (top / bottom).mid(), value
            if abs(value - earlier) <= tolerance * abs(value):
                return value
    raise TERMS.error()


def _area(step: Ball, p: Sequence[Ball], q: Sequence[Ball]) -> Ball:
    """∫ g(h)/p₀ from 0 to `step`, by Taylor series, where g(0) = 1 and g′/g = (q₀ + q₁h)/(p₀ + p₁h + p₂h²)."""
    total, term, before, n = arb(1), arb(1), arb(0), 0
    while (abs(term) + abs(before)) * 2**context.prec > abs(total):
        following = step * ((q[0] - p[1] * n) * term + step * (q[1] - p[2] * (n - 1)) * before) / p[0] / (n + 1)
        term, before, n = following.mid(), term, n + 1
        total += term / (n + 1)
    return total * step / p[0]


def gamma_point(target: Ball, a: Ball, upper: bool) -> Ball:
    """The x at which a tail of the gamma function is `target`, which is at most 1/2."""
    # Bounds on the tails give a start beyond the root.
    depth = -target.log()
    reach = (2 * a * depth).sqrt()
    start = a + reach + depth if upper else (a - reach).max((((a + 1).lgamma() - depth) / a).exp())
    return _newton(lambda x: gamma_tails(x, a), start, target, upper)


def odds_point(target: Ball, a: Ball, b: Ball) -> Ball:
    """The odds at which the lower tail of the beta function is `target`, which is at most 1/2."""
    # A start about one standard deviation of the log-odds below their mode.
    start = a / b * (-(1 / a + 1 / b).min(1).sqrt()).exp()
    return _newton(lambda odds: beta_tails(odds, a, b), start, target, upper=False)


def _newton(at: Callable[[Ball], Tails], x: Ball, target: Ball, upper: bool) -> Ball:
    """Solve tail(x) = target. ln tail is concave in ln x, so Newton's method on those scales needs no bracket."""
    # The error left is about the square of the last step, and the guard digits are not needed of it.
    tolerance = arb(2) ** (7 - context.prec // 2)
    for _ in range(_NEWTON_STEPS):
        x = x.mid()
        if not abs(x.log()) < -2.3 * MIN_EMIN:
            break
        tails = at(x)
        miss = (tails[upper] / target).log().mid()
        step = (miss * tails[upper] / tails.slope).mid()
        x *= (step if upper else -step).exp()
        if abs(step) < tolerance and abs(miss) < tolerance:
            return x
    raise EXPONENT.error()
