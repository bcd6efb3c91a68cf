"""The charts of `moments`."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from probcli.core.data import Sample
from probcli.core.expr import Expr, Sym
from probcli.core.matrices import Vector
from probcli.core.numbers import to_float
from probcli.core.real import Number
from probcli.core.solution import Chart, Series

_MOST_BARS, _MOST_POINTS = 30, 400
_FEWEST_ROWS = 8


def histogram(name: str, points: Sequence[tuple[float, float]]) -> Series:
    """Bars for (value, weight) pairs: one for each of a few whole values, and otherwise bins of a round width."""
    points = [(x, weight) for x, weight in points if abs(x) < 1e300]
    values = [x for x, _ in points] or [0.0]
    span, whole = max(values) - min(values), all(x.is_integer() for x in values)
    wanted = span / (_MOST_BARS if whole and span <= _MOST_BARS else min(_MOST_BARS, 2 * len(values) ** 0.5))
    unit = 10.0 ** math.floor(math.log10(wanted)) if wanted > 1e-300 else 1.0
    width = max(next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= wanted), float(whole))
    offset = 0.0 if (whole and width == 1) or not span else width / 2
    heights: dict[int, float] = defaultdict(float)
    for x, weight in points:
        heights[math.floor((x - values[0] + values[0] % width) / width + 1e-9)] += weight
    start = values[0] - values[0] % width + offset if span else values[0]
    bins = range(min(heights, default=0), max(heights, default=0) + 1)
    return Series(name, "bars", [start + index * width for index in bins], [heights[index] for index in bins])


def mass(name: str, distribution: Sequence[tuple[Number, Number]]) -> Chart:
    points = [(to_float(x), to_float(p)) for x, p in distribution]
    bars = Series(name, "bars", *map(list, zip(*points, strict=True)))
    return Chart(
        "The distribution", name, "probability", (bars if len(points) <= _MOST_BARS else histogram(name, points),)
    )


def _sketch(sample: Sample, term: Expr) -> list[tuple[float, float]]:
    if isinstance(term, Sym):
        return sample.sketch(term.name)
    import numpy as np

    from probcli.core.arrays import evaluate_arrays

    sketches = {name: np.array(sample.sketch(name)).T for name in sample.columns}
    weights = sketches[sample.columns[0]][1]
    values = evaluate_arrays(term, {name: sketch[0] for name, sketch in sketches.items()})
    return list(zip(np.broadcast_to(values, weights.shape).tolist(), weights.tolist(), strict=True))


def of_data(sample: Sample, terms: Mapping[str, Expr]) -> Chart | None:
    """A histogram of one term, or a scatter plot of two."""
    if sample.n < _FEWEST_ROWS:
        return None
    names, sketches = list(terms), [_sketch(sample, term) for term in terms.values()]
    if len(names) == 1:
        title = "Histogram" + ", estimated from a sample of the rows" * (len(sketches[0]) < sample.rows)
        return Chart(title, names[0], "count", (histogram(names[0], sketches[0]),))
    across, up = ([x for x, _ in sketch[:: -(-len(sketch) // _MOST_POINTS)]] for sketch in sketches)
    title = "Scatter plot" + f", with {len(up):,} of the rows" * (len(up) < sample.rows)
    return Chart(title, names[0], names[1], (Series("data", "points", across, up),))


def group_means(by: str, name: str, means: Mapping[str, Number]) -> Chart:
    bars = Series("mean", "bars", list(means), [to_float(mean) for mean in means.values()])
    return Chart(f"Mean of {name} by {by}", by, "mean", (bars,))


def scree(shares: Vector) -> Chart:
    labels = [f"PC{position}" for position in range(1, len(shares) + 1)]
    bars = Series("share", "bars", labels[:12], [to_float(share) for share in shares[:12]])
    return Chart("Share of the variance", "component", "share", (bars,))
