"""The charts of `moments`."""

from collections.abc import Mapping, Sequence

from probcli.core.data import Sample
from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.numbers import to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart, Series
from probcli.core.solution.histogram import MOST_BARS, histogram

_MOST_POINTS, _FEWEST_ROWS = 400, 8


def mass(name: str, distribution: Sequence[tuple[Number, Number]]) -> Chart:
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
