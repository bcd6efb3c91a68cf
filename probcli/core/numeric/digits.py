"""Numbers as text, with no digit that the error bound leaves in doubt."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from probcli.core.numeric.real import Number, Real, working_digits

Style = Literal["decimals", "fractions", "mixed"]

_READABLE_DIGITS = 60
_WHOLE_IN_FULL = 10**21


def _round(value: Decimal, digits: int) -> Decimal:
    with working_digits(digits):
        return +value


def held_digits(value: Number, wanted: int) -> int:
    """How many of the `wanted` significant digits are right."""
    if not isinstance(value, Real) or not value.error:
        return wanted
    if value.may_be_zero:
        return 0
    known = value.mid.adjusted() - value.error.adjusted()
    if known >= wanted + 5:  # Only a true tie could round either way, and then both ways are right.
        return wanted
    with working_digits(wanted + 10):
        low, high = value.mid - value.error, value.mid + value.error
    return next((n for n in range(min(wanted, known + 1), 0, -1) if _round(low, n) == _round(high, n)), 1)


def rounded(value: Number, digits: int) -> Decimal:
    """`value` to `digits` significant digits, or to as many as hold."""
    if isinstance(value, Real):
        held = held_digits(value, digits)
        return _round(value.mid, held) if held and value.mid else Decimal(0)
    with working_digits(digits):
        return Decimal(value.numerator) / value.denominator


def _numeral(value: Decimal, digits: int, zeros: bool = False) -> str:
    if value.is_infinite():
        return "inf" if value > 0 else "-inf"
    if not value:
        return "0"
    mantissa, mark, exponent = format(value, "f" if -5 < value.adjusted() < digits else "e").partition("e")
    if "." in mantissa and not zeros:
        mantissa = mantissa.rstrip("0").rstrip(".")
    return mantissa + mark + exponent


def plain(value: Number, digits: int = 15) -> str:
    """For scripts and messages: no trailing zeros, and a whole number in full."""
    if not isinstance(value, Real) and value.denominator == 1 and abs(value.numerator) < _WHOLE_IN_FULL:
        return str(value.numerator)
    return _numeral(rounded(value, digits), digits)


def is_exact_at(value: Number, digits: int) -> bool:
    """Whether `plain` gives the very value."""
    if isinstance(value, Real):
        return not value.error and rounded(value, digits) == value.mid
    return (value.denominator == 1 and abs(value.numerator) < _WHOLE_IN_FULL) or rounded(value, digits) == value


def shown(value: Number, digits: int) -> str:
    """For readers: zeros that came from rounding stay, so that 0.99999999 is 1.00000 and never 1."""
    if isinstance(value, Real) and value.mid.is_infinite():
        return "∞" if value > 0 else "-∞"
    if is_exact_at(value, digits):
        return plain(value, digits)
    nearest = rounded(value, digits)
    # A square root squared is 4, not 4.00000.
    settled = isinstance(value, Real) and held_digits(value, digits + 12) == digits + 12
    return _numeral(nearest, digits, zeros=not (settled and rounded(value, digits + 12) == nearest))


def typed(value: Number, digits: int = 6, style: Style = "mixed") -> str:
    """As a person would put it into a formula: a short decimal in full, and a short fraction as `style` says."""
    full = max(digits, 15)
    if not isinstance(value, Real):
        short = value.denominator < 1_000 and abs(value.numerator) < 10_000
        if short and style == "fractions" and value.denominator in (2, 4, 8, 16, 32, 64):
            return str(value)
        if is_exact_at(value, digits):
            return plain(value, full)
        if short and style != "decimals":
            return str(value)
        if is_exact_at(value, full):
            return plain(value, full)
    return shown(value, digits)


def style_of(inputs: Iterable[object]) -> Style:
    """The working follows the problem: in fractions if one was needed to state it, else in its decimals."""
    parts = [value for value in inputs if isinstance(value, Fraction) and value.denominator > 1]
    if any(not is_exact_at(value, 50) for value in parts):
        return "fractions"
    return "decimals" if parts else "mixed"


def fraction(value: object, most: int = _READABLE_DIGITS) -> str | None:
    """`value` as a fraction, if it is one with at most so many digits above and below."""
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        return str(value) if max(abs(value.numerator), value.denominator) < 10**most else None
    return None
