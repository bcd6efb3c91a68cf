"""Numbers as text, with no digit that the error bound leaves in doubt."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from functools import cache
from typing import Literal

from probcli.core.numeric.real import Number, Real, working_digits

# How the working writes numbers that are not whole. It follows the problem.
Style = Literal["decimals", "fractions", "mixed"]

_READABLE_DIGITS = 60
_TYPED_DIGITS = 15
_WORKING_FRACTION = 6
_WHOLE_IN_FULL = 10**21


@cache
def _context(digits: int) -> Context:
    """Kept, as making one costs more than a rounding does."""
    return Context(digits, ROUND_HALF_EVEN, MIN_EMIN, MAX_EMAX, traps=[])


def _round(value: Decimal, digits: int) -> Decimal:
    return _context(digits).plus(value)


def held_digits(value: Number, wanted: int) -> int:
    """How many of the `wanted` significant digits are right."""
    if not isinstance(value, Real) or not value.error:
        return wanted
    if value.may_be_zero:
        return 0
    known = value.mid.adjusted() - value.error.adjusted()
    if known >= wanted + 5:  # Only a true tie could round either way, and then both ways are right.
        return wanted
    wide = _context(wanted + 10)
    low, high = wide.subtract(value.mid, value.error), wide.add(value.mid, value.error)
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
    if isinstance(value, Real) and value.has_letters:
        return str(value)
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
    return _numeral(nearest, digits, zeros=not _may_be_exactly(value, nearest, digits))


def _may_be_exactly(value: Number, nearest: Decimal, digits: int) -> bool:
    """Whether `value` is `nearest` for all that its error bound can tell: √4 computed is 2, and not 2.00000."""
    if not isinstance(value, Real):
        return False
    held = held_digits(value, digits + 12)
    return held >= digits + 2 and rounded(value, held) == nearest


def typed(value: Number, digits: int = 6, style: Style = "mixed") -> str:
    """As a person would put it into a formula: a short decimal in full, and a short fraction as `style` says."""
    full = max(digits, _TYPED_DIGITS)
    if is_written_as_fraction(value, digits, style):
        return str(value)
    if not isinstance(value, Real) and is_exact_at(value, full):
        return plain(value, full)
    return shown(value, digits)


def is_written_as_fraction(value: Number, digits: int, style: Style) -> bool:
    """In the mixed style, a fraction is written only where it is short and its decimals would be rounded."""
    if isinstance(value, Real) or value.denominator == 1 or style == "decimals":
        return False
    if style == "fractions":
        return fraction(value, _WORKING_FRACTION) is not None
    return value.denominator < 1_000 and abs(value.numerator) < 10_000 and not is_exact_at(value, digits)


def fraction(value: object, most: int = _READABLE_DIGITS) -> str | None:
    """`value` as a fraction, if it is one with at most so many digits above and below."""
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        return str(value) if max(abs(value.numerator), value.denominator) < 10**most else None
    return None
