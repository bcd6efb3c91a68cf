"""The regularised incomplete gamma and beta functions, both tails of each, and their inverses.

Here are the edges, and the values that are fractions. `incomplete_balls`, which loads python-flint, has the rest.
"""

from fractions import Fraction
from functools import partial

from probcli.core.errors import Limit, Undefined
from probcli.core.numeric.numbers import EXACT_BITS, bits, divide, power, sign
from probcli.core.numeric.real import INF, Number, Real, real

SHAPE = Limit(100, "for the power of ten of a count, a shape or degrees of freedom, large or small")

_HALF = Fraction(1, 2)


def gamma_tail(x: Number, shape: Number, upper: bool = False) -> Number:
    """γ(shape, x)/Γ(shape), or 1 minus it."""
    if sign(x) <= 0 or x == INF:
        return Fraction((x > 0) != upper)
    from probcli.core.numeric.incomplete_balls import gamma_tails, with_error_bound

    return with_error_bound(lambda *values: gamma_tails(*values)[upper], x, *_checked(shape))


def beta_tail(x: Number, a: Number, b: Number, upper: bool = False) -> Number:
    """Iₓ(a, b), or 1 minus it."""
    return odds_tail(INF if sign(1 - x) <= 0 else divide(x, 1 - x), a, b, upper)


def odds_tail(odds: Number, a: Number, b: Number, upper: bool = False) -> Number:
    """`beta_tail` at x = odds/(1 + odds), which keeps the digits of both x and 1 − x."""
    if sign(odds) <= 0 or odds == INF:
        return Fraction((odds > 0) != upper)
    if min(sign(a), sign(b)) <= 0:
        raise Undefined("The incomplete beta function has a value only for shapes above 0.")
    if (lower := _as_fraction(odds, a, b)) is not None:
        return 1 - lower if upper else lower
    from probcli.core.numeric.incomplete_balls import beta_tails, with_error_bound

    return with_error_bound(lambda *values: beta_tails(*values)[upper], odds, *_checked(a, b))


def gamma_inverse(q: Number, shape: Number, upper: bool = False) -> Number:
    """The x at which `gamma_tail` is q."""
    if q > _HALF:
        q, upper = 1 - q, not upper
    if not sign(q):
        return INF if upper else Fraction(0)
    from probcli.core.numeric.incomplete_balls import gamma_point, with_error_bound

    return with_error_bound(partial(gamma_point, upper=upper), q, *_checked(shape))


def odds_inverse(q: Number, a: Number, b: Number, upper: bool = False) -> Number:
    """The odds at which `odds_tail` is q."""
    if q > _HALF:
        q, upper = 1 - q, not upper
    if not sign(q):
        return INF if upper else Fraction(0)
    if not any(isinstance(value, Real) for value in (q, a, b)) and q == _HALF and a == b:
        return Fraction(1)
    from probcli.core.numeric.incomplete_balls import odds_point, with_error_bound

    if upper:
        return divide(1, with_error_bound(odds_point, q, *_checked(b, a)))
    return with_error_bound(odds_point, q, *_checked(a, b))


def _checked(*shapes: Number) -> tuple[Number, ...]:
    for shape in shapes:
        SHAPE.check(abs(real(shape).mid.adjusted()))
    return shapes


def _as_fraction(odds: Number, a: Number, b: Number) -> Number | None:
    """The lower tail of the beta function, if it is a fraction that is cheap to find."""
    if isinstance(odds, Real) or isinstance(a, Real) or isinstance(b, Real):
        return None
    if odds == 1 and a == b:
        return _HALF
    x = Fraction(odds, 1 + odds)
    if a.denominator == b.denominator == 1 and (a + b) * bits(x) <= EXACT_BITS:
        return _polynomial(x, int(a), int(b)) if b <= a else 1 - _polynomial(1 - x, int(b), int(a))
    return None


def _polynomial(x: Fraction, a: int, b: int) -> Number:
    """Iₓ(a, b) = xᵃ·Σ C(a + j − 1, j)·(1 − x)ʲ over j < b, in whole numbers."""
    rest, term, top = x.denominator - x.numerator, 1, 1
    for j in range(1, b):
        term = term * (a + j - 1) * rest // j
        top = top * x.denominator + term
    return power(x, a) * Fraction(top, x.denominator ** (b - 1))
