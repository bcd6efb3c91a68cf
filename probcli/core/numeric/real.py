"""A number that knows how far it may be from the truth.

A value is a `Fraction` (or `int`) while that is exact and cheap, and otherwise a `Real`: a decimal with a
bound on its error, which all arithmetic carries along. Cancellation therefore shows up as a large bound,
never as wrong digits, and `probcli.core.solution.precision` answers it by working to more digits.
"""

from __future__ import annotations

import decimal
import math
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal, getcontext
from fractions import Fraction
from typing import TypeAlias

from probcli.core.errors import InputError, Limit, Undefined

EXPONENT = Limit(decimal.MAX_EMAX, "for the power of ten of a number, large or small")

# For arithmetic outside a solver, such as checking an option.
DEFAULT_DIGITS = 60
_NO_ERROR = Decimal(0)
_LONG_BITS = 1_000
_TRAPS: list[type[decimal.DecimalException]] = [decimal.Overflow, decimal.InvalidOperation, decimal.DivisionByZero]


class Imprecise(InputError):
    """The working precision cannot settle a sign or a quotient. The problem is tried again with more."""

    def __init__(self, rough: bool = False) -> None:
        super().__init__("A value in this problem cannot be told from zero within the limit of precision.")
        self.rough = rough


@contextmanager
def working_digits(digits: int) -> Iterator[None]:
    """Compute to so many significant digits, with an exponent that is all but unbounded. Also a decorator."""
    context = decimal.Context(digits, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX, traps=_TRAPS)
    try:
        with decimal.localcontext(context):
            yield
    except decimal.Overflow:
        raise EXPONENT.error() from None


def precision() -> int:
    """The working precision, in significant digits."""
    return getcontext().prec


class Real:
    """`mid` ± `error`. It is `rough` if the error came from floats, so that more precision won't shrink it.

    Comparisons look at `mid` alone; `probcli.core.numeric.numbers.sign` is the one that is certain.
    """

    __slots__ = ("error", "mid", "rough")
    # A number with letters in it is a subclass with no `mid`: see `probcli.core.symbolic.letters`.
    has_letters = False

    def __init__(self, mid: Decimal, error: Decimal = _NO_ERROR, rough: bool = False) -> None:
        self.mid, self.error, self.rough = mid, error, rough

    @property
    def may_be_zero(self) -> bool:
        return self.error >= self.mid.copy_abs()

    @property
    def is_written_negative(self) -> bool:
        return self < 0

    @property
    def is_whole(self) -> bool:
        return not self.error and self.mid.is_finite() and self.mid == self.mid.to_integral_value()

    def __add__(self, other: Number) -> Number:
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        right = real(other)
        if self.mid.is_infinite() and self.mid == -right.mid:
            raise Undefined("∞ − ∞ has no value.")
        return inexact(self.mid + right.mid, self.error + right.error, self.rough or right.rough)

    def __mul__(self, other: Number) -> Number:
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        right = real(other)
        if not (right.mid or right.error) or not (self.mid or self.error):
            return Fraction(0)  # Even for ∞: likelihoods and entropies take 0·ln 0 to be 0.
        if self.mid.is_infinite() or right.mid.is_infinite():
            return INF if (self.mid > 0) == (right.mid > 0) else -INF
        error = abs(self.mid) * right.error + (abs(right.mid) + right.error) * self.error
        return inexact(self.mid * right.mid, error, self.rough or right.rough)

    def __truediv__(self, other: Number) -> Number:
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        right = real(other)
        if right.may_be_zero:
            raise Imprecise(right.rough) if right.error else Undefined("Division by zero has no value.")
        if self.mid.is_infinite():
            if right.mid.is_infinite():
                raise Undefined("∞ / ∞ has no value.")
            return self * right
        if right.mid.is_infinite() or not (self.mid or self.error):
            return Fraction(0)
        quotient = self.mid / right.mid
        error = (self.error + abs(quotient) * right.error) / (abs(right.mid) - right.error)
        return inexact(quotient, error, self.rough or right.rough)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Number) -> Number:
        return self + -other if isinstance(other, _NUMBERS) else NotImplemented

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __rtruediv__(self, other: Number) -> Number:
        return real(other) / self

    def __neg__(self) -> Real:
        return Real(self.mid.copy_negate(), self.error, self.rough)

    def __abs__(self) -> Real:
        return Real(self.mid.copy_abs(), self.error, self.rough)

    def __eq__(self, other: object) -> bool:
        return self.mid == _middle(other) if isinstance(other, _NUMBERS) else NotImplemented

    def __lt__(self, other: Number) -> bool:
        return self.mid < _middle(other)

    def __le__(self, other: Number) -> bool:
        return self.mid <= _middle(other)

    def __gt__(self, other: Number) -> bool:
        return self.mid > _middle(other)

    def __ge__(self, other: Number) -> bool:
        return self.mid >= _middle(other)

    def __hash__(self) -> int:
        return hash(self.mid)

    def __bool__(self) -> bool:
        return bool(self.mid)

    def __float__(self) -> float:
        return float(self.mid)

    def __repr__(self) -> str:
        return f"Real({self.mid} ± {self.error:.1e})"


Number: TypeAlias = int | Fraction | Real
_NUMBERS = (Real, int, Fraction)

INF = Real(Decimal("Infinity"))


def _middle(value: Number) -> Decimal | Fraction | int:
    return value.mid if isinstance(value, Real) else value


def inexact(mid: Decimal, error: Decimal = _NO_ERROR, rough: bool = False) -> Real:
    """A result just rounded to the working precision: its `error` so far, and a unit in the last place."""
    if mid.is_infinite():
        return Real(mid)
    return Real(mid, error + abs(mid).scaleb(1 - getcontext().prec), rough)


def real(value: Number) -> Real:
    """`value` as a bare decimal with its bound."""
    if isinstance(value, Real):
        return value if type(value) is Real else Real(value.mid, value.error, value.rough)
    top, bottom = value.numerator, value.denominator
    if bottom != 1 and top.bit_length() + bottom.bit_length() > _LONG_BITS:
        # Turning a long whole number into a decimal takes quadratic time, so the division comes first.
        places = precision() + 3 - math.floor((top.bit_length() - bottom.bit_length()) * math.log10(2))
        digits, rest = divmod(top * 10 ** max(places, 0), bottom * 10 ** max(-places, 0))
        if rest:
            return inexact(Decimal(digits).scaleb(-places))
    numerator, denominator = Decimal(top), Decimal(bottom)
    if denominator == 1:
        return Real(numerator)
    quotient = numerator / denominator
    return Real(quotient) if quotient == value else inexact(quotient)


def rough(value: float, error: float = 0.0) -> Real:
    """A result of float arithmetic, with the caller's bound on its absolute error."""
    mid = Decimal(float(value))
    if mid.is_nan():
        raise Undefined("The numbers in this problem are past the limit of floating point, about 1e308.")
    return Real(mid) if mid.is_infinite() else Real(mid, Decimal(float(error)) + abs(mid) / 2**53, True)
