"""The charts of `moments`."""

from collections.abc import Mapping, Sequence

from probcli.core.data import Sample
from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.numbers import to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart, Series
from probcli.core.solution.histogram import MOST_BARS, histogram

_MOST_COMPONENTS = 12


def mass(name: str, distribution: Sequence[tuple[Number, Number]]) -> Chart:
    """A bar for each value of a random variable, or a histogram of many."""
    points = [(to_float(x), to_float(p)) for x, p in distribution]
    bars = Series(name, "bars", *map(list, zip(*points, strict=True)))
    return Chart(
        "The distribution", name, "probability", (bars if len(points) <= MOST_BARS else histogram(name, points),)
    )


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


def group_means(by: str, name: str, means: Mapping[str, Number]) -> Chart:
    """A bar for each group."""
    bars = Series("mean", "bars", list(means), [to_float(mean) for mean in means.values()])
    return Chart(f"Mean of {name} by {by}", by, "mean", (bars,))


def scree(shares: Vector) -> Chart:
    """The share of each principal component; of many, the last ones together."""
    heights = {f"PC{position}": to_float(share) for position, share in enumerate(shares[:_MOST_COMPONENTS], 1)}
    if rest := shares[_MOST_COMPONENTS:]:
        heights[f"{len(rest)} more"] = sum(map(to_float, rest))
    bars = Series("share", "bars", list(heights), list(heights.values()))
    return Chart("Share of the variance", "component", "share", (bars,))
