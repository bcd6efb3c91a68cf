"""The points at which a density, pmf or cdf is drawn."""

from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

from probcli.core.calc.language.trees import compiled
from probcli.core.formula.expr import Expr
from probcli.core.numeric.real import Number, real

Height = Callable[[Fraction], Number]

_POINTS, _ZOOMS = 80, 3
_REACH = [side * Fraction(2) ** power for power in range(-12, 21) for side in (-1, 0, 1)]
# A stretch with less than this share of the likeliest stretch's probability is left off the chart.
_FAINT = Fraction(1, 300)


def height_of(tree: Expr, name: str) -> Height:
    """A formula in one name as a function, which is 0 where the formula has no value."""
    formula = compiled(tree, [name])
    return lambda x: formula([x]) or 0


def points_to_draw(
    height: Height, corners: list[Fraction], is_cdf: bool = False, whole: bool = False
) -> list[Fraction]:
    """Points across the bulk of a law, which is found by zooming in from a grid that reaches far out."""
    xs = sorted({centre + step for centre in (Fraction(0), *corners) for step in _REACH if not whole or step % 1 == 0})
    for _ in range(_ZOOMS):
        low, high = _bulk(xs, [real(height(x)) for x in xs], is_cdf)
        grid = (low + (high - low) * Fraction(step, _POINTS) for step in range(-2, _POINTS + 3))
        xs = sorted({Fraction(round(x) if whole else str(float(x))) for x in grid})
    return xs if whole else _with_corners(xs, corners, height)


def _with_corners(xs: list[Fraction], corners: list[Fraction], height: Height) -> list[Fraction]:
    """With a point just on each side of a corner, so that a jump is drawn upright. A pole is left as it was."""
    hair, top = (xs[-1] - xs[0]) / 10**6, max(map(height, xs))
    beside = [corner + side * hair for corner in corners if xs[0] < corner < xs[-1] for side in (-1, 1)]
    return sorted({*xs, *(x for x in beside if height(x) <= 2 * top)}.difference(corners))


def _bulk(xs: list[Fraction], ys: list[Number], is_cdf: bool) -> tuple[Fraction, Fraction]:
    """The first and the last point of the stretches whose probability is not faint."""
    stretches = zip(pairwise(xs), pairwise(ys), strict=True)
    masses = [b - a if is_cdf else (a + b) * (v - u) for (u, v), (a, b) in stretches]
    kept = [index for index, mass in enumerate(masses) if mass >= _FAINT * max(masses)]
    return xs[kept[0]], xs[kept[-1] + 1]
