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
    span, whole = max(values) - min(values), all(x.is_integer() for x in values) and not density
    count = min(MOST_BARS, 2 * len(values) ** (1 / 3 if density else 1 / 2))
    width = _width(span, count, whole)
    offset = 0.0 if (whole and width == 1) or not span else width / 2
    heights: dict[int, float] = defaultdict(float)
    for x, weight in points:
        heights[math.floor((x - values[0] + values[0] % width) / width + 1e-9)] += weight / (width if density else 1)
    start = values[0] - values[0] % width + offset if span else values[0]
    bins = range(min(heights, default=0), max(heights, default=0) + 1)
    return Series(name, "bars", [start + index * width for index in bins], [heights[index] for index in bins])


def _width(span: float, count: float, whole: bool) -> float:
    """The least round width at which `count` bars cover the span. A few whole values get a bar each."""
    wanted = span / (MOST_BARS if whole and span <= MOST_BARS else count)
    unit = 10.0 ** math.floor(math.log10(wanted)) if wanted > 1e-300 else 1.0
    return max(next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= wanted), float(whole))
