"""The geometry that every drawing of a chart shares."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise, zip_longest
from typing import NamedTuple

from probcli.core.solution.blocks import Chart, Series


class Point(NamedTuple):
    x: float
    y: float
    marked: bool


def is_labelled(chart: Chart) -> bool:
    return any(isinstance(x, str) for series in chart.series for x in series.x[:1])


def points(series: Series) -> Iterator[Point]:
    """Each finite point, and whether it is marked. A label stands at its position in the list."""
    for index, (x, y, marked) in enumerate(zip_longest(series.x, series.y, series.marked, fillvalue=False)):
        position = float(x if isinstance(x, int | float) else index)
        if abs(position) < 1e300 and abs(y) < 1e300:
            yield Point(position, float(y), bool(marked))


def spacing(series: Series) -> float:
    """The room that each bar has."""
    positions = sorted({x for x, _, _ in points(series)})
    return min((right - left for left, right in pairwise(positions)), default=1.0)


def bar_place(chart: Chart, series: Series) -> tuple[float, float]:
    """How far the middle of a series' bar is from its x, as bars stand side by side, and how wide it is."""
    bars = [id(other) for other in chart.series if other.kind == "bars"]
    width = 0.88 * spacing(series) / len(bars)
    return (bars.index(id(series)) - (len(bars) - 1) / 2) * width, width


class Axis(NamedTuple):
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float]) -> "Axis":
        found = list(values) or [0.0]
        low, high = min(found), max(found)
        pad = 0.0 if high - low > 1e-300 else abs(low) / 2 or 0.5
        return cls(low - pad, high + pad)

    @property
    def span(self) -> float:
        return self.high - self.low

    def share(self, value: float) -> float:
        return (value - self.low) / self.span

    def ticks(self, most: int, whole: bool = False) -> list[tuple[float, str]]:
        """Round values, with labels just long enough to tell them apart."""
        rough = max(self.span / most, float(whole))
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        values = [index * step for index in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        digits = max(6, math.ceil(math.log10(max(abs(self.low), abs(self.high), step) / step)) + 1)
        return [(value, numeral(value, min(digits, 15))) for value in values]


def numeral(value: float, digits: int) -> str:
    return ("−" if value < 0 else "") + f"{abs(value):.{digits}g}"


def axes(chart: Chart) -> tuple[Axis, Axis, bool]:
    """The two axes, and whether x takes whole values only."""
    xs, ys, whole = [], [], True
    for series in chart.series:
        half = spacing(series) / 2 if series.kind == "bars" else 0.0
        for x, y, _ in points(series):
            xs += [x - half, x + half]
            ys.append(y)
            whole = whole and x.is_integer()
    # Bars and areas stand on zero. So does a curve that comes near it.
    grounded = any(series.kind == "bars" or series.marked for series in chart.series)
    if grounded or 0 <= min(ys, default=0) < max(ys, default=0) / 3:
        ys.append(0.0)
    return Axis.around(xs), Axis.around(ys), whole
