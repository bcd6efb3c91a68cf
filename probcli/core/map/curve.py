"""A density known only through its logarithm, tabulated once so that every integral of it is cheap.

A million rows make each value costly, so the logarithm, which is nearly a parabola, is interpolated from a hundred or
two of them. Each result carries the errors of those values, of the series and of the tails that are cut off.
"""

import decimal
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from probcli.core.errors import InputError
from probcli.core.families.event import Event
from probcli.core.map.axis import LogAxis
from probcli.core.map.panels import ROUNDING, Panel, gauss, interpolate, values_at
from probcli.core.map.posterior import PosteriorShape
from probcli.core.numeric.numbers import exp, inside, is_finite, ln, magnitude, midpoint, to_float
from probcli.core.numeric.real import Imprecise, Number, real, rough
from probcli.core.numeric.roots import find_root

# How far the logarithm must fall for the rest to be negligible, and how far along the axis that may take.
DEPTH, _FARTHEST, _STRAIGHT = 40.0, 1e7, 700.0
# Past this place on the axis, a parameter is too large for a float.
FLOAT_REACH = 650.0
# How many panels may be halved, and the error that is good enough in one.
SPLITS, SLACK = 24, 1e-14
_MOST_CORNERS, _STEEPEST_CELL = 250, 2.0


class Unbounded(InputError):
    """The mass does not fall away towards the lower end (`side` −1) or the upper (1)."""

    def __init__(self, side: int) -> None:
        super().__init__("The posterior does not fall away fast enough to be integrated.")
        self.side = side


class TooHeavy(InputError):
    """A tail that does fall away, but not until its values are past the range of floats."""

    def __init__(self) -> None:
        super().__init__("A posterior mean is finite, but its tail runs past the limit of floating point, about 1e308.")


def _centred(shape: PosteriorShape) -> LogAxis:
    """An axis whose centre is near the top of the density in u."""
    centre = max(shape.summits or [inside(shape.low, shape.high)], key=shape.log_density)
    axis, travelled = LogAxis(shape.low, shape.high, centre, magnitude(centre) or 1), 0.0
    while True:
        height = cache(lambda u, axis=axis: shape.log_density(axis.point(u)) + Fraction(axis.log_stretch(u)))
        side = 1 if height(1.0) > height(-1.0) else -1
        if not height(float(side)) > height(0.0) + Fraction(1, 4):
            return axis
        step = float(side)
        while abs(step) < 64 and height(2 * step) > height(step):
            step *= 2
        if (travelled := travelled + abs(step)) > 2 * FLOAT_REACH or real(height(step)).error > 1:
            raise Unbounded(side)
        moved = axis.point(step)
        axis = replace(axis, centre=moved, unit=axis.unit + magnitude(moved - axis.centre))


def _drawn_back(height: Callable[[float], float], inner: float, outer: float, depth: float) -> float:
    """A place between the two at which `height` has fallen by `depth`, but not by three times that."""
    for _ in range(50):
        if height(outer) > -3 * depth:
            return outer
        middle = (inner + outer) / 2
        inner, outer = (inner, middle) if height(middle) < -depth else (middle, outer)
    return inner


class Curve:
    """`axis` is for curves that must share one. The tails are followed until the logarithm has fallen by `depth`."""

    def __init__(self, shape: PosteriorShape, depth: float = DEPTH, axis: LogAxis | None = None) -> None:
        self.shape, self.depth, own = shape, depth, _centred(shape)
        self.axis = axis or own
        self.limits = self.axis.place(shape.low), self.axis.place(shape.high)
        self._level = midpoint(shape.log_density(own.centre))
        self._start = self.axis.place(own.centre)
        self._top = float(self.axis.log_stretch(self._start))
        self._known: dict[float, tuple[float, float]] = {}
        self.panels = self._panels(self._edges([x for x in shape.summits if x != own.centre]))
        self._tabulate()
        for side in (-1, 1):
            if self._rises_again(side, lambda u: 0.0) or self.cut_at(side) > 1e-4:
                raise Unbounded(side)

    def _edges(self, other_summits: Sequence[Number]) -> list[float]:
        """Where panels meet: around each summit that has any mass, and at the nearest corners."""
        starts = {self._start, *map(self.axis.place, other_summits)}
        edges = {u for start in starts if self._log(start)[0] > -self.depth for u in self._edges_around(start)}
        corners = [u for u in map(self.axis.place, self.shape.corners) if min(edges) < u < max(edges)]
        corners.sort(key=lambda u: abs(u - self._start))
        return sorted(edges.union(corners[:_MOST_CORNERS]))

    def _log(self, u: float) -> tuple[float, float]:
        """The log-density in u, less that at the centre, and its error."""
        end = self.axis.high if u > 0 else self.axis.low
        if abs(u) > _STRAIGHT and is_finite(end) and end:
            # So near an end other than 0 every density is a power, and θ would take thousands of digits to write.
            (near, blur), (far, error) = (self._log(math.copysign(_STRAIGHT * share, u)) for share in (0.5, 1))
            steps = 2 * (abs(u) / _STRAIGHT - 1)
            return far + steps * (far - near), error + steps * (blur + error)
        if u not in self._known:
            self._known[u] = self._measured(u)
        return self._known[u]

    def _measured(self, u: float) -> tuple[float, float]:
        """`_log` from the density itself. Near the peak, it must have all the digits of a float."""
        value = real(self.shape.log_density(self.axis.point(u)) - self._level)
        height, error = to_float(value) + float(self.axis.log_stretch(u)) - self._top, float(value.error)
        if error > 1e-14 and not value.rough and abs(u - self._start) < 1 and height > -self.depth:
            raise Imprecise
        return (height, error + ROUNDING * abs(u)) if height > -1e300 else (-1e300, 0.0)

    def _edges_around(self, start: float) -> list[float]:
        edges = [start]
        for side in (-1, 1):
            step = min(1.0, abs(self.limits[side > 0] - start))
            while self._log(start + side * step)[0] < self._log(start)[0] - 12 and start + side * step / 4 != start:
                step /= 4
            edges += self._walk(start, side * step, lambda u: self._log(u)[0])
        return edges

    def _walk(self, start: float, step: float, height: Callable[[float], float]) -> list[float]:
        """Edges ever further apart, up to one at which `height` is negligible but not far more than that."""
        side, last, edges = 1 if step > 0 else -1, start, []
        while True:
            u = min(max(start + step, self.limits[0]), self.limits[1])
            depth = self.depth if abs(u) < FLOAT_REACH / 2 else DEPTH
            if height(u) + self._log(u)[1] < -depth or u == self.limits[side > 0]:
                break
            level = abs(step) > 64 and height(u) > height(last) - 1e-9
            if level or abs(u) > _FARTHEST or self._log(u)[1] > 1:
                raise Unbounded(side)
            edges.append(last := u)
            step *= 3
        return [*edges, _drawn_back(height, last, u, depth)]

    def _panels(self, edges: Sequence[float]) -> list[Panel]:
        return interpolate(self._log, edges, SPLITS, lambda low, high: SLACK)

    def _tabulate(self) -> None:
        """Cells over which the density changes little, and their masses."""
        cells = np.unique([np.linspace(panel.low, panel.high, 5) for panel in self.panels])
        self._peak = float(values_at(self.panels, cells, -math.inf)[0].max())
        for _ in range(30):
            logs = values_at(self.panels, cells, -math.inf)[0] - self._peak
            matters = np.maximum(logs[1:], logs[:-1]) > -max(self.depth + DEPTH, self.depth_reached + 5)
            if not (steep := matters & (np.abs(np.diff(logs)) > _STEEPEST_CELL)).any():
                break
            cells = np.union1d(cells, ((cells[1:] + cells[:-1]) / 2)[steep])
        self.cells, self._area = cells, 1.0
        nodes, weights = gauss(cells)
        self._area = float((self.density(nodes)[0] * weights).sum())
        density, errors = self.density(nodes)
        self.masses = (density * weights).sum(axis=1)
        self.cut = self.cut_at(-1) + self.cut_at(1)
        # The relative error of the whole mass.
        self.error = float((density * weights * errors).sum()) + self.cut + 16 * ROUNDING

    @property
    def depth_reached(self) -> float:
        """How far the logarithm has fallen at the ends of the panels, whichever has fallen further."""
        return min(max(-self._log(self.end(side))[0] for side in (-1, 1)), FLOAT_REACH)

    def density(self, u: Any) -> tuple[Any, Any]:
        """The density in u at places in rising order, and its relative errors."""
        logs, errors = values_at(self.panels, u, -math.inf)
        return np.exp(np.minimum(logs - self._peak, FLOAT_REACH)) / self._area, np.expm1(np.minimum(errors, 50))

    def end(self, side: int) -> float:
        """The place at which the panels stop, on the lower side (−1) or the upper (1)."""
        return self.panels[-1].high if side > 0 else self.panels[0].low

    def cut_at(self, side: int) -> float:
        """A bound on the mass beyond the last panel, which falls at least as fast as it has so far."""
        end = self.end(side)
        if end == self.limits[side > 0]:
            return 0.0
        return math.exp(min(self._log(end)[0] - self._peak, 0)) * abs(end - self._start) / self._area

    def cut_length(self) -> float:
        """What the tails that are cut off could add to a mean, in units of the axis's stretch."""
        stretches = {side: min(float(self.axis.log_stretch(self.end(side))), FLOAT_REACH) for side in (-1, 1)}
        return 10 * sum(self.cut_at(side) * max(1, math.exp(stretch)) for side, stretch in stretches.items())

    def _rises_again(self, side: int, log_weight: Callable[[float], float]) -> bool:
        """Whether the density times a weight, far beyond the last panel, is on a course that never falls."""
        places = [self.end(side) + side * step for step in (6.0, 9.0, 12.0)]
        if not self.limits[0] < places[-1] < self.limits[1]:
            return False
        if any(height < -1e250 or error > max(0.01, -height / 1e6) for height, error in map(self._log, places)):
            return False
        a, b, c = (self._log(u)[0] + log_weight(u) for u in places)
        return c == math.inf or (c - b > -1e-3 and c - b > 0.99 * (b - a) - 0.01)

    def log_mass(self) -> Number:
        """ln of the integral of the shape's own density."""
        logarithm = self._top + self._peak + math.log(self._area)
        return self._level + ln(self.axis.stretch) + rough(logarithm, self.error + 4 * ROUNDING * abs(self._top))

    def mass(self, low: float, high: float) -> tuple[float, float]:
        """The probability between two places on the axis, and its error."""
        edges = np.unique(np.clip([low, *self.cells, high], max(low, self.cells[0]), min(high, self.cells[-1])))
        nodes, weights = gauss(edges)
        density, errors = self.density(nodes)
        mass = float((density * weights).sum())
        return mass, float((density * weights * errors).sum()) + mass * self.error + self.cut

    def tails(self, places: Any, upper: bool) -> Any:
        """The probability below each of an array of places, or above it, to within the curve's own error."""
        places = np.clip(places, self.cells[0], self.cells[-1])
        cell = np.minimum(self.cells.searchsorted(places, "right") - 1, len(self.masses) - 1)
        if upper:
            whole, edges = np.append(np.cumsum(self.masses[::-1])[::-1], 0)[cell + 1], self.cells[cell + 1]
        else:
            whole, edges = np.append(0, np.cumsum(self.masses))[cell], self.cells[cell]
        shares, weights = gauss([0.0, 1.0])
        nodes = (edges[:, None] + (places - edges)[:, None] * shares).ravel()
        order, heights = nodes.argsort(), np.empty(len(nodes))
        heights[order] = self.density(nodes[order])[0]
        return whole + np.abs(places - edges) * (heights.reshape(len(places), -1) @ weights[0])

    def probability(self, event: Event) -> Number:
        """The share of the mass in an interval of the parameter."""
        low, high = max(event.low, self.shape.low), min(event.high, self.shape.high)
        if low >= high or (low, high) == (self.shape.low, self.shape.high):
            return int(low < high)
        mass, error = self.mass(self.axis.place(low), self.axis.place(high))
        if mass > 1e-4:
            return rough(min(mass, 1), error)
        # A small tail is a curve of its own, and so keeps its digits.
        part = replace(self.shape, low=low, high=high, summits=[x for x in self.shape.summits if low < x < high])
        try:
            return exp(Curve(part).log_mass() - self.log_mass())
        except (InputError, decimal.InvalidOperation):
            return rough(mass, error)

    def quantile(self, q: Number) -> Number:
        """Found from the smaller tail, which has all its digits."""
        side, tail = (1, to_float(q)) if 2 * q <= 1 else (-1, to_float(1 - q))
        index, cells = int(np.cumsum(self.masses[::side]).searchsorted(tail)), self.cells[::side]
        ends = rough(cells[max(index - 1, 0)]), rough(cells[min(index + 2, len(cells) - 1)])
        u = float(find_root(lambda u: rough(self.mass(*sorted((cells[0], float(u))))[0] - tail), *ends))
        doubt = self.mass(*sorted((cells[0], u)))[1] / max(self.density(np.array([u]))[0][0], 1e-300)
        return self.axis.near(rough(u, 2 * doubt))

    def extend(self, side: int, log_weight: Callable[[float], float]) -> None:
        """Follow a tail until the density times a weight is negligible too. Raises `Unbounded` if it never is."""

        def height(u: float) -> float:
            weighted = self._log(u)[0] + log_weight(u) if self._log(u)[0] > -1e250 else -math.inf
            if weighted == math.inf:
                raise Unbounded(side)
            return weighted

        if self._rises_again(side, log_weight):
            raise Unbounded(side)
        end = self.end(side)
        if height(end) > 6 - DEPTH and end != self.limits[side > 0]:
            further = self._walk(end, side * abs(end - self._start) / 4, height)
            if log_weight(further[-1]) > FLOAT_REACH:
                raise TooHeavy
            self.panels = sorted([*self.panels, *self._panels(sorted([end, *further]))], key=lambda panel: panel.low)
            self._tabulate()

    def spread(self) -> float:
        """Half the width in u of the middle of the mass."""
        low, high = np.cumsum(self.masses).searchsorted([0.2, 0.8])
        return float(self.cells[high + 1] - self.cells[low]) / 2
