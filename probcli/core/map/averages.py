"""The posterior mean of a function of the unknown, over a `Curve`."""

import decimal
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import TypeGuard

import numpy as np

from probcli.core.errors import PastLimit
from probcli.core.map.curve import FLOAT_REACH, SLACK, SPLITS, Curve, TooHeavy, Unbounded
from probcli.core.map.panels import gauss, interpolate, values_at
from probcli.core.numeric.numbers import divide, is_finite, ln, magnitude, midpoint, to_float
from probcli.core.numeric.real import INF, Number, Real, real, rough

Function = Callable[[Number], Number | None]


def _is_number(value: Number | None) -> TypeGuard[Number]:
    return value is not None and is_finite(value)


class _Scaled:
    """A function's distance from its value at the centre, in a unit that suits floats."""

    def __init__(self, curve: Curve, function: Function, unit: Number = 0) -> None:
        self._function, self._axis = function, curve.axis
        self._value = cache(self._compute)
        middle = self._value(0.0)
        self.centre: Number = midpoint(middle) if _is_number(middle) else 0
        near = None if unit else self._value(curve.spread())
        gap = magnitude(near - self.centre) if _is_number(near) else 0
        self.constant = middle if near is not None and near == middle else None
        self.unit: Number = unit or midpoint(gap or magnitude(self.centre) or 1)

    def _compute(self, u: float) -> Number | None:
        try:
            return self._function(self._axis.point(u))
        except (decimal.Overflow, PastLimit):
            return INF

    def at(self, u: float) -> tuple[float, float]:
        value = self._value(u)
        assert value is not None
        scaled = real(divide(value - self.centre, self.unit))
        return to_float(scaled), float(scaled.error)

    def log_size(self, u: float) -> float:
        value = self._value(u)
        if not _is_number(value):
            return math.inf
        return to_float(ln(1 + Real(abs(real(divide(value - self.centre, self.unit)).mid))))

    def beyond(self, u: float) -> Number | None:
        """The infinity towards which the function runs."""
        value = self._value(u)
        return None if value is None else INF if value > 0 else -INF


def _follow_tails(curve: Curve, values: _Scaled) -> list[Number | None]:
    """Extend the curve as far as the mean needs. Returns what each tail that diverges runs towards."""
    endless = []
    for side in (-1, 1):
        try:
            curve.extend(side, values.log_size)
        except Unbounded:
            endless.append(values.beyond(curve.end(side) + side * 12.0))
    return endless


def cover_mean(curve: Curve) -> None:
    """Extend the curve over all that counts towards the unknown's own mean."""
    with suppress(TooHeavy):
        _follow_tails(curve, _Scaled(curve, lambda x: x))


def mean_of(curve: Curve, function: Function) -> Number | None:
    """Of a function that may grow towards the ends: ±∞ or None where the integral diverges. Raises `TooHeavy`."""
    values = _Scaled(curve, function)
    if endless := _follow_tails(curve, values):
        return endless[0] if len(set(endless)) == 1 else None
    # The function may grow as exp(u), of which one series can follow only a short stretch.
    strides = np.arange(-FLOAT_REACH, FLOAT_REACH, 10.0).tolist()
    return values.constant if values.constant is not None else _integrated(curve, values, strides, SLACK)


def average(curve: Curve, function: Function, corners: Sequence[Number], slack: float) -> Number:
    """The posterior mean of a bounded function, which is smooth but at its `corners`, to about `slack`."""
    return _integrated(curve, _Scaled(curve, function, 1), [*map(curve.axis.place, corners)], slack)


def _integrated(curve: Curve, values: _Scaled, places: Sequence[float], slack: float) -> Number:
    first, last = curve.end(-1), curve.end(1)
    breaks = [u for u in places if first < u < last]
    body = curve.cells[np.cumsum(curve.masses).searchsorted([1e-9, 1e-3, 1 - 1e-3, 1 - 1e-9])]
    edges = sorted({first, last, *body.tolist(), *breaks})
    panels = interpolate(values.at, edges, 2 * SPLITS, lambda a, b: slack / max(curve.mass(a, b)[0], 1e-300))
    nodes, weights = gauss(np.union1d(curve.cells, [np.linspace(panel.low, panel.high, 5) for panel in panels]))
    (density, relative), (heights, errors) = curve.density(nodes), values_at(panels, nodes, 0.0)
    error = (density * weights * (errors + np.abs(heights) * (relative + curve.error))).sum()
    error += sum(curve.cut_at(side) * 4 * abs(values.at(curve.end(side))[0]) for side in (-1, 1))
    return values.centre + values.unit * rough((density * weights * heights).sum(), error)
