"""Averages over a `Curve`: the posterior mean of a function of the unknown, and the quantiles of a mixture."""

import decimal
import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from probcli.core.errors import PastLimit
from probcli.core.map.axis import LogAxis
from probcli.core.map.curve import FLOAT_REACH, SLACK, SPLITS, Curve, TooHeavy, Unbounded
from probcli.core.map.panels import gauss, interpolate, values_at
from probcli.core.numeric.numbers import divide, is_finite, ln, magnitude, midpoint, to_float
from probcli.core.numeric.real import INF, Number, real, rough
from probcli.core.numeric.roots import find_root
from probcli.core.solution.work import Work


def average(curve: Curve, function: Callable[[float], Number], breaks: Sequence[float], slack: float) -> Number:
    """The mean of a function of the place on the curve's axis, to about `slack`. It is smooth but at `breaks`."""

    def sampled(u: float) -> tuple[float, float]:
        value = real(function(u))
        return to_float(value), float(value.error)

    first, last = curve.end(-1), curve.end(1)
    body = curve.cells[np.cumsum(curve.masses).searchsorted([1e-9, 1e-3, 1 - 1e-3, 1 - 1e-9])]
    edges = sorted({first, last, *body.tolist(), *(u for u in breaks if first < u < last)})
    panels = interpolate(sampled, edges, 2 * SPLITS, lambda a, b: slack / max(curve.mass(a, b)[0], 1e-300))
    nodes, weights = gauss(np.union1d(curve.cells, [np.linspace(panel.low, panel.high, 5) for panel in panels]))
    (density, relative), (heights, errors) = curve.density(nodes), values_at(panels, nodes, 0.0)
    error = (density * weights * (errors + np.abs(heights) * (relative + curve.error))).sum()
    error += sum(curve.cut_at(side) * 4 * abs(sampled(curve.end(side))[0]) for side in (-1, 1))
    return rough((density * weights * heights).sum(), error)


def mean_of(work: Work, curve: Curve, function: Callable[[Number], Number | None]) -> Number | None:
    """The mean of a function of the unknown, which may grow towards the ends. The curve is extended as it needs.

    It is ±∞ or None where the integral diverges, and None with a note where a tail is too long to follow.
    """

    @cache
    def value(u: float) -> Number | None:
        try:
            return function(curve.axis.point(u))
        except (decimal.Overflow, PastLimit):
            return INF

    middle, near = value(0.0), value(curve.spread())
    if middle is None or near is None:
        return None
    if not (is_finite(middle) and is_finite(near)):
        return max(middle, near, key=magnitude)
    centre, unit = midpoint(middle), midpoint(magnitude(near - middle) or 1)

    def scaled(u: float) -> Number:
        """The distance from the value at the centre, in a unit that suits floats."""
        return INF if (found := value(u)) is None else divide(found - centre, unit)

    try:
        endless = {_far_out(curve, side, value) for side in (-1, 1) if not _follow_tail(curve, side, scaled)}
    except TooHeavy as reason:
        work.note("{} It is left out.", str(reason))
        return None
    if endless:
        return endless.pop() if len(endless) == 1 else None
    # The function may grow as exp(u), of which one series can follow only a short stretch.
    breaks = np.arange(-FLOAT_REACH, FLOAT_REACH, 10.0).tolist()
    return middle if near == middle else centre + unit * average(curve, scaled, breaks, SLACK)


def _follow_tail(curve: Curve, side: int, function: Callable[[float], Number]) -> bool:
    """Extend the curve until the function's share of that tail is negligible. False if it never is."""
    try:
        curve.extend(side, lambda u: to_float(ln(1 + abs(midpoint(function(u))))))
    except Unbounded:
        return False
    return True


def _far_out(curve: Curve, side: int, function: Callable[[float], Number | None]) -> Number | None:
    """±∞, with the sign that the function has far beyond the curve's end."""
    far = function(curve.end(side) + side * 12.0)
    return None if far is None else far * INF


def where_tail_is(axis: LogAxis, tail: Callable[[Number], Number], target: Number, upper: bool) -> Number | None:
    """Where the probability below a point, or the `upper` one above it, is `target`. None if floats cannot reach it.

    The search starts at the axis's centre, and follows the tail's logarithm, which is nearly straight along the axis.
    """

    @cache
    def excess(u: float) -> Number:
        found = real(tail(axis.point(u)))
        return rough(math.log(1e-300)) if found.may_be_zero or found < 0 else ln(found / target)

    near, far = 0.0, 0.25 if (excess(0.0) > 0) == upper else -0.25
    while (excess(far) > 0) == (excess(near) > 0):
        if abs(far) > FLOAT_REACH:
            return None
        near, far = far, 4 * far
    return axis.near(find_root(lambda u: excess(float(u)), rough(near), rough(far)))
