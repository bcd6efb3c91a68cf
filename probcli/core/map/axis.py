"""A coordinate u that runs over all numbers while a parameter runs over its range.

It is a logarithm towards each end, so that a pole or a heavy tail becomes a straight line in the log-density. It is 0
at a chosen centre, so that floats keep their full precision on a peak however narrow.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from probcli.core.numeric.numbers import divide, is_finite, ln, midpoint, sqrt, to_float
from probcli.core.numeric.real import Number, Real, inexact, precision, real, working_digits


def _added(base: Number, step: Decimal) -> Real:
    """With every digit of the step kept, so that 1 − p is right next to 1."""
    size = real(base).mid
    with working_digits(precision() + (max(0, size.adjusted() - step.adjusted()) if size else 0)):
        return Real(real(base).mid + step)


@dataclass(frozen=True)
class LogAxis:
    """`unit` is how far from the centre a range with no ends is taken as linear."""

    low: Number
    high: Number
    centre: Number
    unit: Number = 1

    @property
    def _ends(self) -> tuple[bool, bool]:
        return is_finite(self.low), is_finite(self.high)

    @property
    def stretch(self) -> Number:
        """dθ/du at the centre."""
        below, above = self._gaps()
        if all(self._ends):
            return divide(below * above, below + above)
        return min(below, above) if any(self._ends) else self.unit

    def log_stretch(self, u: Any) -> Any:
        """ln of dθ/du over its value at the centre."""
        if all(self._ends):
            below, above = self._log_shares
            return u - 2 * np.logaddexp(above, below + u)
        return u if self._ends[0] else -u if self._ends[1] else np.logaddexp(u, -u) - math.log(2)

    @cached_property
    def _log_shares(self) -> list[float]:
        return [to_float(ln(divide(gap, self.high - self.low))) for gap in self._gaps()]

    def _gaps(self) -> tuple[Number, Number]:
        return self.centre - self.low, self.high - self.centre

    def point(self, u: float) -> Real:
        """The value of the parameter at the place u."""
        step = Decimal(u)
        with working_digits(precision() + max(0, -step.adjusted())):
            growth = step.exp()
            below, above = (real(gap).mid for gap in self._gaps())
            if all(self._ends):
                share = (below + above) / (above + below * growth)
                return _added(self.low, share * below * growth) if u <= 0 else _added(self.high, -share * above)
            if any(self._ends):
                return _added(self.low, below * growth) if self._ends[0] else _added(self.high, -above / growth)
            return _added(self.centre, real(self.unit).mid * (growth - 1 / growth) / 2)

    def offsets(self, u: Any, unit: Number) -> Any:
        """θ less the centre, as floats in this unit, for an array of places."""
        if not any(self._ends):
            return to_float(divide(self.unit, unit)) * np.sinh(u)
        below, above = (to_float(divide(gap, unit)) for gap in self._gaps())
        return np.expm1(u) / (1 / below + np.exp(u) / above)

    def places(self, offsets: Any, unit: Number) -> Any:
        """The inverse of `offsets`: ±∞ past the ends."""
        if not any(self._ends):
            return np.arcsinh(offsets / to_float(divide(self.unit, unit)))
        below, above = (to_float(divide(gap, unit)) for gap in self._gaps())
        offsets = np.clip(offsets, -min(below, 1e300), min(above, 1e300))
        with np.errstate(divide="ignore"):
            return np.log1p(offsets / below) - np.log1p(-offsets / above)

    def near(self, place: Number) -> Real:
        """The point at a place that floats have found, with the error that follows from that of the place."""
        u = to_float(place)
        doubt = min(float(real(place).error) + abs(u) * 1e-15, 50)
        return inexact(+self.point(u).mid, self.point(u + doubt).mid - self.point(u - doubt).mid, rough=True)

    def place(self, x: Number) -> float:
        """The inverse of `point`."""
        if not self.low < x < self.high:
            return math.inf if x >= self.high else -math.inf
        if not any(self._ends):
            z = midpoint(divide(x - self.centre, self.unit))
            size = to_float(ln(abs(z) + sqrt(1 + z * z))) if abs(z) > 1 else math.asinh(to_float(abs(z)))
            return size if z > 0 else -size
        ratio: Number = divide(x - self.low, self.centre - self.low) if self._ends[0] else 1
        return to_float(ln(ratio * (divide(self.high - self.centre, self.high - x) if self._ends[1] else 1)))
