"""The chart of a distribution, with an event marked."""

import math
from collections.abc import Sequence
from decimal import Overflow
from fractions import Fraction

from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.numeric.numbers import ceil, floor, is_finite, magnitude, to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart, Series

_MOST_BARS, _WHOLE_SUPPORT, _CURVE_POINTS = 64, 24, 80
_SDS = Fraction(9, 2)


def chart(
    distribution: Distribution, event: Event | None = None, variable: str = "x", marked_name: str = ""
) -> Chart | None:
    """The pmf or density of a distribution of numbers. None where floats cannot draw it."""
    try:
        drawn = series(distribution, points(distribution, event), event)
    except (InputError, Overflow):
        return None
    if len(set(drawn.x)) < len(drawn.x) or not any(drawn.y):
        return None
    y_label = "probability" if distribution.family.discrete else "density"
    return Chart(str(distribution), variable, y_label, (drawn,), marked_name or (event.text() if event else ""))


def compared(distribution: Distribution, other: Distribution, event: Event) -> Chart | None:
    """The chart of a distribution, with another drawn over it: as a curve, or as points if it is one of counts."""
    own = chart(distribution, event)
    if own is None:
        return None
    xs = points(distribution, event)
    if not other.family.discrete:
        xs = [xs[0] + (xs[-1] - xs[0]) * Fraction(step, _CURVE_POINTS) for step in range(_CURVE_POINTS + 1)]
    over = series(other, xs)._replace(kind="points" if other.family.discrete else "curve")
    return own._replace(series=(*own.series, over))


def series(distribution: Distribution, xs: Sequence[Number], event: Event | None = None) -> Series:
    """The pmf or density at these points, less those at which it is infinite."""
    inner, (low, high) = distribution.density_function(), distribution.support
    heights = ((x, to_float(inner(x) if low < x < high else distribution.density(x))) for x in xs)
    kept = [(x, y) for x, y in heights if math.isfinite(y) and math.isfinite(to_float(x))]
    bars = distribution.family.discrete and (distribution.family.outcomes or (xs and xs[-1] - xs[0] < _MOST_BARS))

    def marked(x: Number, event: Event) -> bool:
        # Under a curve the shading reaches the ends, open or not, and as floats have them.
        return x in event if bars else to_float(event.low) <= to_float(x) <= to_float(event.high)

    return Series(
        str(distribution),
        "bars" if bars else "curve",
        [to_float(x) for x, _ in kept],
        [y for _, y in kept],
        [marked(x, event) for x, _ in kept] if event else (),
    )


def points(distribution: Distribution, event: Event | None = None) -> Sequence[Number]:
    """Where to draw: over the bulk of the distribution, and out to the event's ends if they are near."""
    if distribution.family.outcomes:
        return sorted(distribution.family.outcomes)
    least, greatest = distribution.support
    low, high = bulk(distribution)
    width = high - low
    ends = [end for end in ((event.low, event.high) if event else ()) if low - width <= end <= high + width]
    margin = width * Fraction(1, 20)
    low = max(least, min([low, *(end - margin for end in ends)]))
    high = min(greatest, max([high, *(end + margin for end in ends)]))
    if distribution.family.discrete and high - low < _CURVE_POINTS:
        return range(floor(low), ceil(high) + 1)
    marks = [to_float(x) for x in (low, high, *(end for end in ends if low <= end <= high))]
    if not 0 < marks[1] - marks[0] < math.inf:
        return []
    step = (marks[1] - marks[0]) / _CURVE_POINTS
    evenly = (marks[0] + step * i for i in range(1, _CURVE_POINTS))
    grid = [x for x in evenly if all(abs(x - mark) > step / 2 for mark in marks)]
    if distribution.family.discrete:
        return sorted({math.floor(x) for x in grid + marks})
    return sorted({Fraction(repr(x)) for x in grid + marks})


def bulk(distribution: Distribution) -> tuple[Number, Number]:
    """A range that holds nearly all of the probability; of a heavy tail, as much as leaves the peak visible."""
    least, greatest = distribution.support
    if distribution.family.discrete and greatest - least < _WHOLE_SUPPORT:
        return least, greatest
    mean, sd = distribution.mean(), distribution.sd()
    if mean is not None and sd is not None and (distribution.family.discrete or _is_bell(distribution)):
        reach = _SDS * sd + 1 if distribution.family.discrete else 4 * sd
        return max(least, mean - reach), min(greatest, mean + reach)
    first, lower, upper, last = (distribution.quantile(Fraction(q, 1000)) for q in (2, 250, 750, 998))
    low, high = max(first, lower - 4 * (upper - lower)), min(last, upper + 4 * (upper - lower))
    near = (high - low) * Fraction(1, 4)
    return least if low - least < near else low, greatest if is_finite(greatest) and greatest - high < near else high


def _is_bell(distribution: Distribution) -> bool:
    kurtosis = distribution.kurtosis()
    return kurtosis is not None and magnitude(kurtosis) < 1
