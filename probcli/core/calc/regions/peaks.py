"""Where a formula in two variables has a peak, a dip or an island that could fall between the nodes of an integral.

A narrow peak is a sharp function of something broad: exp(−10⁸·r²) peaks where r² is least. So it is looked for where
a part of the formula is least or greatest, and where two parts are 0 together. This is a search in floats, not a proof.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from probcli.core.calc.language.trees import variables
from probcli.core.calc.regions.branches import boundaries
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula.arrays import evaluate_arrays
from probcli.core.formula.calculus import sign
from probcli.core.formula.expr import Call, Expr, nodes
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.numbers import is_finite, to_float
from probcli.core.numeric.real import Number

Array: TypeAlias = Any

_POINTS, _NEIGHBOURS, _ZOOMS = 257, 4, 11
_NEAR_END, _CLOSE_UP = np.geomspace(1e-10, 1e-3, 8), np.linspace(0, 1, 33)
# As shares: how well floats place the bottom of a bowl, and what is only their rounding.
_BLUR, _NOISE = 1e-7, 1e-12


@dataclass(frozen=True)
class Axis:
    """A variable and its range."""

    name: str
    low: Number = 0
    high: Number = 0
    whole: bool = True

    def grid(self, reach: float) -> Array:
        """Points across the range, which crowd at a finite end, and towards an infinite one thin out to `reach`."""
        low, high = to_float(self.low), to_float(self.high)
        if is_finite(self.high - self.low):
            points = low + (high - low) * np.concatenate([_NEAR_END, np.linspace(0, 1, _POINTS), 1 - _NEAR_END])
        else:
            steps = np.sinh(np.arcsinh(100 * reach) * np.linspace(-1, 1, 2 * _POINTS)) / 100
            points = np.clip(np.clip(0, low, high) + steps, low, high)
        return np.unique(np.round(points) if self.whole else points)


def narrow_peaks(factors: Sequence[Expr], x: Axis, y: Axis, breaks: Sequence[Number]) -> list[Number]:
    """The values of x at which to cut the double integral of these factors, besides `breaks`. Raises `NoMethod`."""
    curves = [curve for factor in factors for curve in boundaries(factor)]
    parts = list(dict.fromkeys(part for each in (*factors, *curves) for part in nodes(each) if isinstance(part, Call)))
    # A wave has crests without end, and they are broad however far they are from a cut.
    has_wave = any(part.name in ("sin", "cos", "tan") for part in parts)
    plane, most_room = (_Plane(x, y, reach=40), 1) if has_wave else (_Plane(x, y, reach=1e9), 1e9)
    known, found = [to_float(point) for point in (x.low, x.high, *breaks)], list[float]()

    def room_at(point: float) -> float:
        """The distance to the nearest cut, or 0 if there is a cut as good as there."""
        room = min(most_room, abs(point) + 1, *(abs(point - cut) for cut in (*known, *found)))
        return room if room > _BLUR * abs(point) + _NOISE else 0

    for bowl in _bowls(plane, parts):
        for at, height in plane.bottoms(bowl):
            _require_wide_enough(plane, parts, bowl, at, height)
            is_narrow = partial(plane.is_narrow, x=at, y=height, room=room_at(at))
            is_corner = sum(is_narrow(sign(curve)) for curve in curves) > 1
            found += [at] if is_corner or any(map(is_narrow, parts)) else []
    for side in (*curves, *(-curve for curve in curves)):
        for at, _ in plane.bottoms(side):
            found += filter(room_at, plane.shores(side, at))
    return [Fraction(f"{point:.15g}") for point in found]


def _bowls(plane: "_Plane", parts: Sequence[Call]) -> list[Expr]:
    """Formulas that are least where a part is least or greatest, or where two parts are 0."""
    turning = [part for part in parts if plane.x.name in variables(part) and _may_turn(part)]
    crossing = [part for part in parts if part.name in ("+", "-") and plane.changes_sign(part)]
    return [*turning, *(-part for part in turning), *(a**2 + b**2 for a, b in combinations(crossing, 2))]


def _may_turn(part: Call) -> bool:
    """Whether it can be least or greatest where its operands are not."""
    return part.name in ("^", "abs", "sin", "cos") or sum(bool(variables(arg)) for arg in part.args) > 1


def _require_wide_enough(plane: "_Plane", parts: Sequence[Call], bowl: Expr, x: float, y: float) -> None:
    """An exponent that changes much within the blur of its own turning point makes a peak that may still be missed."""
    for exponent in (part.args[0] for part in parts if part.name in ("exp", "Φ cdf")):
        is_its_own = Polynomial.of(exponent, expand=False).atoms == Polynomial.of(bowl, expand=False).atoms
        if is_its_own and plane.change(exponent, x, y, _BLUR * x) > 1:
            raise NoMethod(f"The peak at {plane.x.name} = {x:.7g} is too narrow for numerical integration.")


class _Plane:
    """Formulas as functions of two floats. Where one has no value, or no rule for floats, it is nan."""

    def __init__(self, x: Axis, y: Axis, reach: float) -> None:
        self.x, self.y, self.xs, self.ys = x, y, x.grid(reach), y.grid(reach)

    def at(self, tree: Expr, x: Array, y: Array) -> Array:
        try:
            values = evaluate_arrays(tree, {self.x.name: x, self.y.name: y})
        except InputError:
            values = np.nan
        return np.broadcast_to(np.where(np.isfinite(values), values, np.nan), np.broadcast(x, y).shape)

    def changes_sign(self, tree: Expr) -> bool:
        values = self.at(tree, self.xs[:, None], self.ys)
        return bool((values > 0).any() and (values < 0).any())

    def change(self, tree: Expr, x: float, y: float, step: float) -> float:
        """How much a formula changes in a step of x to each side."""
        left, middle, right = map(float, self.at(tree, x + step * np.arange(-1, 2), y))
        change = abs(left - middle) + abs(right - middle)
        return 0 if change <= _NOISE * abs(middle) else change

    def is_narrow(self, tree: Expr, x: float, y: float, room: float) -> bool:
        """Whether it changes nearly as much in a step as in two. The nodes may be a quarter of the `room` apart."""
        return self.change(tree, x, y, room / 4) > 0.8 * self.change(tree, x, y, room / 2) > 0

    def bottoms(self, tree: Expr) -> Iterator[tuple[float, float]]:
        """The points at which a formula is least nearby. The level floor of a valley has none, but at its ends."""
        xs, (least, ys) = self.xs, self._least_over_y(tree, self.xs)
        windows = sliding_window_view(np.pad(least, _NEIGHBOURS, mode="edge"), 2 * _NEIGHBOURS + 1)
        for index in np.flatnonzero((windows.argmin(axis=1) == _NEIGHBOURS) & np.isfinite(least)):
            near = xs[index - 1 : index + 2]
            rounding = _NOISE * abs(least[index]) + _BLUR * self.change(tree, xs[index], ys[index], np.ptp(near))
            if windows[index, [0, -1]].min() > least[index] + rounding:
                yield self._bottom_between(tree, near[0], near[-1])

    def shores(self, tree: Expr, x: float) -> Iterator[float]:
        """The least and the greatest x of an island in which a formula is below 0, if there is one at this x."""
        is_below = self._least_over_y(tree, np.append(self.xs, x))[0] < 0
        beyond = self.xs[~is_below[:-1]] if is_below[-1] else self.xs[:0]
        for outside in (*beyond[beyond < x][-1:], *beyond[beyond > x][:1]):
            yield self._shore_between(tree, x, outside)

    def _shore_between(self, tree: Expr, inside: float, outside: float) -> float:
        for _ in range(_ZOOMS):
            xs = inside + (outside - inside) * _CLOSE_UP
            first = (self._least_over_y(tree, xs)[0] < 0).argmin()
            inside, outside = xs[first - 1], xs[first]
        return float(inside)

    def _bottom_between(self, tree: Expr, low: float, high: float) -> tuple[float, float]:
        for _ in range(_ZOOMS):
            xs = low + (high - low) * _CLOSE_UP
            least, ys = self._least_over_y(tree, xs)
            best = least.argmin()
            low, high = xs[max(best - 1, 0)], xs[min(best + 1, len(xs) - 1)]
        return float(xs[best]), float(ys[best])

    def _least_over_y(self, tree: Expr, xs: Array) -> tuple[Array, Array]:
        """For each x, the formula's least value and the y that gives it, by zooming in on the best of a grid."""
        rows, ys = np.arange(len(xs)), np.tile(self.ys, (len(xs), 1))
        for _ in range(1 if self.y.whole or self.y.name not in variables(tree) else _ZOOMS):
            values = np.nan_to_num(self.at(tree, xs[:, None], ys), nan=np.inf)
            best = values.argmin(axis=1)
            found = values[rows, best], ys[rows, best]
            low, high = (ys[rows, np.clip(best + side, 0, ys.shape[1] - 1)] for side in (-1, 1))
            ys = low[:, None] + (high - low)[:, None] * _CLOSE_UP
        return found
