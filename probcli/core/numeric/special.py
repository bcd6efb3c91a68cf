"""Special functions of a `Number`: exact where the result is a fraction, and otherwise from Arb."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from probcli.core.errors import Undefined
from probcli.core.numeric.numbers import EXACT_BITS, exp, floor, is_finite, is_whole, ln
from probcli.core.numeric.real import Number, Real


def _by_arb(function: Callable[..., Any], *values: Number) -> Number:
    from probcli.core.numeric.balls import evaluated

    return evaluated(function, *values)


def pi() -> Number:
    """π, to the working precision."""
    return _by_arb(lambda zero: zero.pi(), 0)


def euler() -> Number:
    """The Euler-Mascheroni constant γ."""
    return _by_arb(lambda zero: zero.const_euler(), 0)


def zeta(value: Number) -> Number:
    """Riemann's ζ."""
    return _by_arb(lambda x: x.zeta(), value)


def sin(angle: Number) -> Number:
    """The sine of an angle in radians."""
    return Fraction(0) if _is_zero(angle) else _by_arb(lambda x: x.sin(), _finite(angle))


def cos(angle: Number) -> Number:
    """The cosine of an angle in radians."""
    return Fraction(1) if _is_zero(angle) else _by_arb(lambda x: x.cos(), _finite(angle))


def tan(angle: Number) -> Number:
    """The tangent of an angle in radians."""
    return Fraction(0) if _is_zero(angle) else _by_arb(lambda x: x.tan(), _finite(angle))


def atan(value: Number) -> Number:
    """The arctangent, between −π/2 and π/2."""
    return Fraction(0) if _is_zero(value) else _by_arb(lambda x: x.atan(), value)


def _is_zero(value: Number) -> bool:
    return not value and is_whole(value)


def _finite(angle: Number) -> Number:
    if not is_finite(angle):
        raise Undefined("∞ has no sine, cosine or tangent.")
    return angle


def digamma(value: Number) -> Number:
    """ψ, the derivative of ln Γ."""
    return _by_arb(lambda x: x.digamma(), value)


def trigamma(value: Number) -> Number:
    """ψ′, which is Hurwitz's ζ(2, x)."""
    return _by_arb(lambda order, x: order.zeta(x), 2, value)


def tetragamma(value: Number) -> Number:
    """ψ″, which is −2·ζ(3, x)."""
    return _by_arb(lambda order, x: -2 * order.zeta(x), 3, value)


def _small_whole(value: Number, most: int) -> bool:
    return not isinstance(value, Real) and is_whole(value) and 0 <= value <= most


def log_gamma(value: Number) -> Number:
    """ln Γ, for a positive number."""
    if value <= 0:
        raise Undefined("Γ(x) is only used for x > 0, and x! for x > −1.")
    if _small_whole(value, 100):
        return ln(math.factorial(floor(value) - 1))
    return _by_arb(lambda x: x.lgamma(), value) if is_finite(value) else value


def gamma(value: Number) -> Number:
    """Γ(x), which is (x − 1)! at a whole number."""
    if value > 0 and _small_whole(value, 1_500):
        return Fraction(math.factorial(floor(value) - 1))
    return exp(log_gamma(value))


def factorial(value: Number) -> Number:
    """n!, which is exact while it is affordable."""
    return gamma(value + 1)


def choose(n: Number, k: Number) -> Number:
    """The binomial coefficient. Where k is whole, n need not be."""
    if is_whole(k) and (k < 0 or (is_whole(n) and 0 <= n < k)):
        return Fraction(0)
    if not isinstance(n, Real) and not isinstance(k, Real) and is_whole(k):
        exact = _exact_choose(Fraction(n), floor(k))
        if exact is not None:
            return exact
    return exp(log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1))


def _exact_choose(n: Fraction, k: int) -> Fraction | None:
    """None if the fraction would be too long."""
    top, bottom = n.numerator, n.denominator
    if bottom == 1 and top >= 0:
        k = min(k, top - k)
        return Fraction(math.comb(top, k)) if min(top, k * top.bit_length()) <= EXACT_BITS else None
    if k * (top.bit_length() + k.bit_length() + bottom.bit_length()) > EXACT_BITS:
        return None
    return Fraction(math.prod(top - i * bottom for i in range(k)), bottom**k * math.factorial(k))
