"""Elementary functions of a `Number`: exact where the result is a fraction, and otherwise a `Real`."""

import math
from collections.abc import Iterable
from decimal import MIN_EMIN, Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from typing import cast

from probcli.core.errors import Limit, Undefined
from probcli.core.numeric.real import EXPONENT, INF, Imprecise, Number, Real, inexact, precision, real, working_digits

# Past this size a fraction costs more than it is worth, and becomes a Real.
EXACT_BITS = 20_000
_EXACT_EXPONENT = 2_000
# What cannot be told from zero at so many digits is zero by the structure of the problem.
CONVINCING_DIGITS = 100
_WIDEST_TIE = Decimal("1e-9")

WHOLE_DIGITS = Limit(4_000, "digits in a number as typed, or in one that must be whole")
SMALLEST = Decimal((0, (1,), MIN_EMIN))


def from_decimal(text: str | Decimal) -> Number:
    """The exact value of a decimal numeral, which the caller has found to be well formed."""
    try:
        value = Decimal(text)
    except InvalidOperation:
        raise EXPONENT.error() from None
    WHOLE_DIGITS.check(len(value.as_tuple().digits))
    return Fraction(value) if not value or abs(value.adjusted()) <= _EXACT_EXPONENT else Real(value)


def as_exact(node: Number) -> Number:
    """A node of an integral as the fraction that it is, unless that would be too long to write."""
    return Fraction(node.mid) if isinstance(node, Real) and abs(node.mid.adjusted()) <= 3 * _EXACT_EXPONENT else node


def midpoint(value: Number) -> Real:
    """A point to go on from: the value's digits, with no error bound and no formula."""
    return Real(real(value).mid)


def bits(value: int | Fraction) -> int:
    """The length of a fraction's longer part, which is what arithmetic on it costs."""
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def affordable(value: Number) -> Number:
    """`value`, as a Real if it is a fraction that has outgrown the budget."""
    return value if isinstance(value, Real) or bits(value) <= EXACT_BITS else real(value) * 1


def is_lettered(value: object) -> bool:
    """Whether `value` is a formula in unknown numbers, which can be computed with but has no digits."""
    return isinstance(value, Real) and value.has_letters


def is_finite(value: Number) -> bool:
    """Whether a number is neither ∞ nor −∞."""
    return not isinstance(value, Real) or value.has_letters or value.mid.is_finite()


def is_whole(value: Number) -> bool:
    """Whether `value` is certain to be a whole number."""
    return value.is_whole if isinstance(value, Real) else value.denominator == 1


def is_rough(*values: Number) -> bool:
    """Whether any of them has an error from floats, which more precision will not shrink."""
    return any(isinstance(value, Real) and value.rough for value in values)


def zero_if_vanishing(value: Number) -> Number:
    """Zero for a value that still cannot be told from it at `CONVINCING_DIGITS`."""
    vanishes = isinstance(value, Real) and not value.rough and value.may_be_zero and precision() >= CONVINCING_DIGITS
    return Real(Decimal(0)) if vanishes else value


def is_written_negative(value: Number) -> bool:
    """Whether a value is printed with a minus sign in front, which for one with letters is not its sign."""
    return value.is_written_negative if isinstance(value, Real) else value < 0


def magnitude(value: Number) -> Number:
    """`abs`, with a type that mypy can follow."""
    return -value if value < 0 else value


def sign(value: Number) -> int:
    """−1, 0 or 1 for certain; raises `Imprecise` if the error bound leaves it open."""
    if isinstance(value, Real) and not value.has_letters and value.error and value.may_be_zero:
        raise Imprecise(value.rough)
    return (value > 0) - (value < 0)


def floor(value: Number) -> int:
    """The greatest whole number that is at most the value. One within its error counts as equal: ⌊ln 8/ln 2⌋ is 3."""
    if not isinstance(value, Real):
        return math.floor(value)
    if not value.mid.is_finite():
        raise Undefined("∞ is not a whole number.")
    WHOLE_DIGITS.check(value.mid.adjusted())
    nearest = round(value.mid)
    return nearest if abs(value.mid - nearest) <= value.error else math.floor(value.mid)


def ceil(value: Number) -> int:
    """The least whole number that is at least the value."""
    return -floor(-value)


def whole_part(value: Number) -> Number:
    """`floor` in a formula. Where the value's error leaves it in doubt, as for ⌊e¹⁰⁰⌋, it has an error too."""
    whole = floor(value)
    is_in_doubt = isinstance(value, Real) and value.error > _WIDEST_TIE and abs(value.mid - whole) <= value.error
    return real(value) + Real(Decimal(0), Decimal(1)) if is_in_doubt else whole


def to_float(value: Number) -> float:
    """The nearest float, or an infinity where there is none."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def total(terms: Iterable[Number]) -> Number:
    """The sum. It is exact while the fraction stays affordable."""
    result: Number = Fraction(0)
    for term in terms:
        result = affordable(result + term)
    return result


def product(factors: Iterable[Number]) -> Number:
    """The product. It is exact while the fraction stays affordable."""
    result: Number = Fraction(1)
    for factor in factors:
        result = affordable(result * factor)
    return result


def divide(numerator: Number, denominator: Number) -> Number:
    """Division that keeps two ints exact."""
    if isinstance(numerator, Real) or isinstance(denominator, Real):
        return cast(Number, numerator / denominator)
    if not denominator:
        raise Undefined("Division by zero has no value.")
    return affordable(Fraction(numerator, denominator))


def exp(value: Number) -> Number:
    """e to this power."""
    x = real(value)
    if not (x.mid or x.error) or x == -INF:
        return Fraction(x == 0)
    if x.mid < 3 * MIN_EMIN:
        return Real(Decimal(0), SMALLEST)
    if x.error > 1:
        raise Imprecise(x.rough)
    result = x.mid.exp()
    return inexact(result, 2 * result * x.error + SMALLEST if x.mid.is_finite() else x.error, x.rough)


def expm1(value: Number) -> Number:
    """exp(x) − 1, right for small x too."""
    x = real(value)
    if not x.mid or x.mid.adjusted() < -precision():
        return x + divide(x * x, 2)
    with working_digits(precision() + max(0, -x.mid.adjusted())):
        return exp(value) - 1


def ln(value: Number) -> Number:
    """The natural logarithm."""
    if sign(value) < 0:
        raise Undefined("A negative number has no logarithm.")
    if not isinstance(value, Real) and Fraction(1, 2) < value < 2:
        return log1p(value - 1)
    return _logarithm(real(value))


def log1p(value: Number) -> Number:
    """ln(1 + x), right for small x too."""
    x = real(value)
    if not x.mid or x.mid.adjusted() < -precision():
        return x - divide(x * x, 2) if x.mid or x.error else Fraction(0)
    with working_digits(precision() + max(0, -x.mid.adjusted())):
        return ln(value + 1) if value <= Fraction(-1, 2) else _logarithm(real(value + 1))


def _logarithm(x: Real) -> Real:
    return inexact(_decimal_ln(x.mid, precision()), x.error / (x.mid - x.error) if x.error else x.error, x.rough)


@lru_cache(maxsize=32)
def _decimal_ln(x: Decimal, digits: int) -> Decimal:
    """A series asks for the logarithm of the same base in every term."""
    return x.ln()


def sqrt(value: Number) -> Number:
    """The square root, which is a fraction if it can be."""
    return power(value, Fraction(1, 2))


def power(base: Number, exponent: Number) -> Number:
    """The base to any exponent: exact where that is an affordable fraction."""
    if not isinstance(exponent, Real) and exponent.denominator == 1:
        return _whole_power(base, exponent.numerator)
    if isinstance(base, Real) and base.rough and base.may_be_zero and exponent > 0:
        return Real(Decimal(0), real(power(Real(abs(base.mid) + base.error), exponent)).mid, True)
    if sign(base) < 0:
        raise Undefined("A negative number has no fractional power or square root.")
    if (exact := _fractional_power(base, exponent)) is not None:
        return exact
    if exponent == Fraction(1, 2) and base:
        x = real(base)
        root = x.mid.sqrt()
        return inexact(root, x.error / root, x.rough)
    return exp(exponent * ln(base))


def _fractional_power(base: Number, exponent: Number) -> Number | None:
    """Such as (4/9)^(3/2), where the root is a fraction. None for any other."""
    if isinstance(base, Real) or isinstance(exponent, Real):
        return None
    top, bottom = _root(base.numerator, exponent.denominator), _root(base.denominator, exponent.denominator)
    return None if top is None or bottom is None else _whole_power(Fraction(top, bottom), exponent.numerator)


def _whole_power(base: Number, exponent: int) -> Number:
    if exponent < 0:
        return _whole_power(divide(1, base), -exponent)
    if not exponent:
        return Fraction(1)
    if not isinstance(base, Real) and (base in (-1, 0, 1) or bits(base) * exponent <= EXACT_BITS):
        return Fraction(base) ** exponent
    if exponent > 1_000 or not is_finite(base):
        size = exp(exponent * ln(magnitude(base)))
        return -size if base < 0 and exponent % 2 else size
    if exponent == 1 or (not base and is_whole(base)):
        return base
    x = real(base)
    slope = exponent * (abs(x.mid) + x.error) ** (exponent - 1)
    return inexact(x.mid**exponent, slope * x.error + SMALLEST, x.rough)


def _root(value: int, degree: int) -> int | None:
    """The whole `degree`-th root of `value`, if it has one."""
    if value < 2:
        return value
    if degree >= value.bit_length():
        return None
    root = 1 << -(-value.bit_length() // degree)
    while (better := ((degree - 1) * root + value // root ** (degree - 1)) // degree) < root:
        root = better
    return root if root**degree == value else None


def modulo(value: Number, modulus: Number) -> Number:
    """The remainder, which has the sign of the modulus."""
    return value - modulus * whole_part(divide(value, modulus))


def inside(low: Number, high: Number) -> Number:
    """Some point strictly between."""
    if is_finite(low) == is_finite(high):
        return divide(low + high, 2) if is_finite(low) else 0
    return low + (magnitude(low) or 1) if is_finite(low) else high - (magnitude(high) or 1)
