"""Bars for a chart of data."""

import math
from collections import defaultdict
from collections.abc import Sequence

from probcli.core.solution.blocks import Series

MOST_BARS = 30


def histogram(name: str, points: Sequence[tuple[float, float]], density: bool = False) -> Series:
    """Bars for (value, weight) pairs: one for each of a few whole values, and otherwise bins of a round width.

    A `density` has wider bins, to follow a smooth curve, and heights divided by the width.
    """
    points = [(x, weight) for x, weight in points if abs(x) < 1e300]
    values = [x for x, _ in points] or [0.0]
    width, is_binned = _width(values, density)
    into_first_bin = values[0] % width
    heights: dict[int, float] = defaultdict(float)
    for x, weight in points:
        heights[math.floor((x - values[0] + into_first_bin) / width + 1e-9)] += weight / (width if density else 1)
    start = values[0] - into_first_bin + width / 2 if is_binned else values[0]
    bins = range(min(heights, default=0), max(heights, default=0) + 1)
    return Series(name, "bars", [start + index * width for index in bins], [heights[index] for index in bins])


def _width(values: Sequence[float], density: bool) -> tuple[float, bool]:
    """The width of a bar, and whether a bar stands for a range of values and not for one."""
    span = max(values) - min(values)
    if not span or (not density and span <= MOST_BARS and all(x.is_integer() for x in values)):
        return 1.0, False
    wanted = span / min(MOST_BARS, 2 * len(values) ** (1 / 3 if density else 1 / 2))
    return _round_up(wanted), True


def _round_up(size: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    unit = 10.0 ** math.floor(math.log10(size)) if size > 1e-300 else 1.0
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= size)
