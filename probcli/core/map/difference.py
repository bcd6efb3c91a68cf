"""The posterior of B − A, for two groups whose posteriors are independent."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Operator, Sym
from probcli.core.map.averages import where_tail_is
from probcli.core.map.axis import LogAxis
from probcli.core.map.curve import FLOAT_REACH, Curve, Unbounded
from probcli.core.map.panels import ROUNDING, gauss
from probcli.core.map.posterior import PosteriorShape
from probcli.core.map.report import Findings, Request, conclude_interval
from probcli.core.numeric.numbers import divide, is_finite, magnitude, midpoint, to_float
from probcli.core.numeric.real import INF, Number, rough
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

_MOST_CORNERS = 10


def report_difference(work: Work, groups: Mapping[str, Findings], request: Request) -> None:
    """The parts that answer `difference`, for the second of two groups less the first."""
    work.part(["difference.mean"], lambda: _mean(work, groups))
    work.part(["difference.low", "difference.high"], lambda: _interval(work, groups, request))
    if request.interval:
        work.ask("difference")


def _mean(work: Work, groups: Mapping[str, Findings]) -> None:
    (a, first), (b, second) = groups.items()
    before, after = first.mean()[first.name], second.mean()[second.name]
    if before is None or after is None or not (is_finite(before) or is_finite(after)):
        work.answer(("difference", "mean"), None)
        return
    formula = Sym(f"E[{b}]", after) - Sym(f"E[{a}]", before)
    title = f"Difference of the posterior means of {first.name}"
    work.result(work.let(f"E[{b} − {a}]", formula, title, ("difference", "mean")))


def _interval(work: Work, groups: Mapping[str, Findings], request: Request) -> None:
    (a, first), (b, second) = groups.items()
    name, x = f"{b} − {a}", Sym("x")
    ends = _quantiles(first.shape, second.shape, request.tails[0]) if first.shape and second.shape else [None, None]
    for end, value in zip(("low", "high"), ends, strict=True):
        work.answer(("difference", end), value)
    if first.shape is None or None in ends:
        work.note("No interval was found for {}: that takes two smooth posterior densities.", name)
    else:
        cdf = ops.integral(Operator("f₁")(x) * Operator("F₂")(x + Sym("d")), x, first.shape.low, first.shape.high)
        words = "f₁ is {}'s density, and F₂ is {}'s cdf. From sampled points, d is found where this is {} and {}."
        work.state("The cdf of the difference", f"P({name} ≤ d)", cdf, remark=say(words, a, b, *request.tails))
    conclude_interval(work, request, name, ends)


def _quantiles(first: PosteriorShape, second: PosteriorShape, tail: Number) -> list[Number | None]:
    """The values of second − first that have this much probability below, and this much above."""
    try:
        curves = Curve(first), Curve(second)
    except Unbounded:
        return [None, None]
    spreads = [midpoint(c.quantile(Fraction(5, 6)) - c.quantile(Fraction(1, 6))) for c in curves]
    unit = max(spreads) * Fraction(1, 2)
    if not unit:
        return [None, None]
    # The average is over the narrower posterior, across which the other's cdf is smooth.
    if spreads[0] <= spreads[1]:
        return [_quantile(curves[0], curves[1], tail, upper, unit) for upper in (False, True)]
    opposites = [_quantile(curves[1], curves[0], tail, upper, unit) for upper in (True, False)]
    return [None if end is None else -end for end in opposites]


def _quantile(narrow: Curve, wide: Curve, tail: Number, upper: bool, unit: Number) -> Number | None:
    """The value of wide − narrow with this much probability beyond it."""
    start = wide.quantile(1 - tail if upper else tail) - narrow.quantile(Fraction(1, 2))
    apart = narrow.axis.centre - wide.axis.centre

    def beyond(gap: Number) -> Number:
        shift = to_float(divide(apart + gap, unit))
        cells = _cells(narrow, wide, shift, unit)
        halved = np.union1d(cells, (cells[1:] + cells[:-1]) / 2)
        coarse, fine = (_average_tail(narrow, wide, edges, shift, unit, upper) for edges in (cells, halved))
        return rough(fine, abs(fine - coarse) + 4 * (narrow.error + wide.error))

    found = where_tail_is(LogAxis(-INF, INF, midpoint(start), unit), beyond, tail, upper)
    # The offsets are floats, so the gap is known no better than they are.
    return None if found is None else found + (unit + magnitude(apart + found)) * rough(0, 64 * ROUNDING)


def _cells(narrow: Curve, wide: Curve, shift: float, unit: Number) -> Any:
    """The narrow curve's, made ever shorter towards each place where the wide one's cdf has a corner or its rise."""
    shape, centre = wide.shape, wide.axis.centre
    corners = filter(is_finite, (shape.low, shape.high, centre, *shape.corners[:_MOST_CORNERS]))
    places = narrow.axis.places(np.array([to_float(divide(x - centre, unit)) for x in corners]) - shift, unit)
    steps = narrow.spread() * 4.0 ** -np.arange(20)
    edges = np.add.outer(places[np.isfinite(places)], [0, *steps, *-steps])
    return np.unique(np.clip([*narrow.cells, *edges.ravel()], narrow.cells[0], narrow.cells[-1]))


def _average_tail(narrow: Curve, wide: Curve, edges: Any, shift: float, unit: Number, upper: bool) -> float:
    nodes, weights = gauss(edges)
    offsets = narrow.axis.offsets(np.clip(nodes.ravel(), -FLOAT_REACH, FLOAT_REACH), unit)
    tails = wide.tails(wide.axis.places(offsets + shift, unit), upper)
    return float((narrow.density(nodes)[0] * weights).ravel() @ tails)
