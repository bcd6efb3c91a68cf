"""The charts of `moments`."""

from collections.abc import Mapping, Sequence

from probcli.core.data import Sample
from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.numbers import to_float, total
from probcli.core.numeric.real import Number
from probcli.core.solution.bars import bar_chart
from probcli.core.solution.blocks import Chart, Series
from probcli.core.solution.histogram import MOST_BARS, histogram

_MOST_COMPONENTS = 12


def mass(name: str, distribution: Sequence[tuple[Number, Number]]) -> Chart:
    """A bar for each value of a random variable, or a histogram of many."""
    points = [(to_float(x), to_float(p)) for x, p in distribution]
    is_short = len(points) <= MOST_BARS
    bars = Series(name, "bars", [x for x, _ in points], [p for _, p in points]) if is_short else histogram(name, points)
    return Chart("The distribution", name, "probability", (bars,))


def _sketch(sample: Sample, term: Expr) -> list[tuple[float, float]]:
    if isinstance(term, Sym):
        return sample.sketch(term.name)
    import numpy as np

    from probcli.core.formula.arrays import evaluate_arrays

    sketches = {name: np.array(sample.sketch(name)).T for name in sample.columns}
    weights = sketches[sample.columns[0]][1]
    values = evaluate_arrays(term, {name: sketch[0] for name, sketch in sketches.items()})
    return list(zip(np.broadcast_to(values, weights.shape).tolist(), weights.tolist(), strict=True))


def of_data(sample: Sample, terms: Mapping[str, Expr]) -> Chart | None:
    """A histogram of one term, or a scatter plot of two. Only streamed data are sampled, and the title says so."""
    if len(terms) > 2:
        return None
    names, sketches = list(terms), [_sketch(sample, term) for term in terms.values()]
    sampled = f", from a sample of {len(sketches[0]):,} rows" if len(sketches[0]) < sample.rows else ""
    if len(names) == 1:
        return Chart("Histogram" + sampled, names[0], "count", (histogram(names[0], sketches[0]),))
    across, up = ([x for x, _ in sketch] for sketch in sketches)
    return Chart("Scatter plot" + sampled, names[0], names[1], (Series("data", "points", across, up),))


def scree(shares: Vector) -> Chart:
    """The share of each principal component; of many, the last ones together."""
    heights = {f"PC{position}": share for position, share in enumerate(shares[:_MOST_COMPONENTS], 1)}
    if rest := shares[_MOST_COMPONENTS:]:
        heights[f"{len(rest)} more"] = total(rest)
    return bar_chart("Share of the variance", {"share": heights}, "component", "share")
