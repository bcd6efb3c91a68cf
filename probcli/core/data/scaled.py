"""A column as whole multiples of one unit, in which sums are exact and far faster than in fractions."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal, localcontext
from fractions import Fraction
from itertools import repeat
from typing import Any, TypeAlias

from probcli.core.errors import Limit
from probcli.core.numeric.numbers import EXACT_BITS, affordable, bits, from_decimal
from probcli.core.numeric.real import Number, Real, precision, real

Datum: TypeAlias = Number | Decimal

SIZE = Limit(4_000, "for the power of ten of a value computed from a row of data")

# A column stays exact within so many bits in all, but any column may have rows as wide as a float's range.
_COLUMN_BITS, _ROW_BITS = 8_000_000, 2_200
_UNROUNDED = Context(prec=MAX_PREC)


def row_bits(rows: int) -> int:
    """How large each of so many whole numbers may be."""
    return max(_ROW_BITS, min(EXACT_BITS, _COLUMN_BITS // rows))


def as_number(datum: Datum) -> Number:
    """A cell's value as a solver takes it."""
    if isinstance(datum, Decimal):
        return Fraction(*datum.as_integer_ratio()) if abs(datum.adjusted()) < 400 else from_decimal(datum)
    return Fraction(datum) if isinstance(datum, int) else datum


@dataclass(frozen=True, eq=False)
class Scaled:
    """Row i holds `counts[i]`·`unit`, give or take `slack` units. Arithmetic is for those with no slack."""

    counts: list[int]
    unit: Fraction
    slack: int = 0
    rough: bool = False

    @property
    def bits(self) -> int:
        """The size of its largest number."""
        return max(max(map(abs, self.counts)).bit_length(), bits(self.unit))

    def __add__(self, other: Scaled) -> Scaled:
        unit = Fraction(1, math.lcm(self.unit.denominator, other.unit.denominator))
        left, right = int(self.unit / unit), int(other.unit / unit)
        return Scaled([a * left + b * right for a, b in zip(self.counts, other.counts, strict=True)], unit)

    def __neg__(self) -> Scaled:
        return Scaled([-count for count in self.counts], self.unit)

    def __mul__(self, other: Scaled) -> Scaled:
        return Scaled(list(map(operator.mul, self.counts, other.counts)), self.unit * other.unit)

    def __pow__(self, power: int) -> Scaled:
        return Scaled([count**power for count in self.counts], self.unit**power)


def within(value: Fraction, error: Fraction, rough: bool) -> Number:
    """A value that is known to within `error`. With none, it stays exact."""
    if not error:
        return affordable(value)
    near = real(value)
    return Real(near.mid, near.error + real(error).mid, rough)


def scale(data: Sequence[Datum]) -> Scaled:
    """Exactly if the values have an affordable common denominator, and otherwise to the working precision."""
    kinds = set(map(type, data))
    if not any(issubclass(kind, Real) for kind in kinds):
        exact = _of_decimals(data) if kinds <= {int, Decimal} else _of_fractions(data)
        if exact:
            return exact
    return _approximate([Real(datum) if isinstance(datum, Decimal) else real(datum) for datum in data])


def _of_decimals(data: Sequence[Any]) -> Scaled | None:
    """In units of the last decimal place, if that is affordable."""
    with localcontext(_UNROUNDED):
        places = -min(0, int(Decimal(sum(data)).as_tuple().exponent))  # A sum has the places of its longest term.
        if (10**places).bit_length() > row_bits(len(data)):
            return None
        shifted = map(operator.mul, data, repeat(Decimal(10**places))) if places else data
        return Scaled(list(map(int, shifted)), Fraction(1, 10**places))


def _of_fractions(data: Sequence[Any]) -> Scaled | None:
    """Over the common denominator, if that is affordable."""
    ratios = [datum.as_integer_ratio() for datum in data]
    common = 1
    for denominator in {denominator for _, denominator in ratios}:
        common = math.lcm(common, denominator)
        if common.bit_length() > row_bits(len(data)):
            return None
    return Scaled([top * (common // bottom) for top, bottom in ratios], Fraction(1, common))


def _approximate(values: Sequence[Real]) -> Scaled:
    """The values as whole multiples of one power of ten, to the working precision."""
    size = max(abs(value.mid) + value.error for value in values).adjusted()
    SIZE.check(abs(size))
    places = precision() - size
    slack = int(max(value.error for value in values).scaleb(places)) + 11  # Scaling rounds, by up to ten units.
    counts = [int(value.mid.scaleb(places)) for value in values]
    return Scaled(counts, Fraction(10) ** -places, slack, any(value.rough for value in values))
