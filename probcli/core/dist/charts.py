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
_SDS, _MARGIN = Fraction(9, 2), Fraction(1, 20)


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
    return own._replace(series=(own.series[0]._replace(name="exact"), over))


def series(distribution: Distribution, xs: Sequence[Number], event: Event | None = None) -> Series:
    """The pmf or density at these points, less those at which it is infinite."""
    inner, (low, high) = distribution.density_function(), distribution.support
    heights = {x: to_float(inner(x) if low < x < high else distribution.density(x)) for x in xs}
    kept = [x for x in xs if math.isfinite(heights[x]) and math.isfinite(to_float(x))]
    as_bars = _has_bars(distribution, xs)
    return Series(
        str(distribution),
        "bars" if as_bars else "curve",
        list(map(to_float, kept)),
        [heights[x] for x in kept],
        _marks(kept, event, as_bars) if event else (),
    )


def _has_bars(distribution: Distribution, xs: Sequence[Number]) -> bool:
    family = distribution.family
    return bool(family.outcomes or (family.discrete and xs and xs[-1] - xs[0] < _MOST_BARS))


def _marks(xs: Sequence[Number], event: Event, as_bars: bool) -> list[bool]:
    if as_bars:
        return [x in event for x in xs]
    # Under a curve the shading reaches the ends, open or not, and as floats have them.
    return [to_float(event.low) <= to_float(x) <= to_float(event.high) for x in xs]


def points(distribution: Distribution, event: Event | None = None) -> Sequence[Number]:
    """Where to draw: over the bulk of the distribution, and out to the event's ends if they are near."""
    family = distribution.family
    if family.outcomes:
        return sorted(family.outcomes)
    ends = (event.low, event.high) if event else ()
    low, high = _window(distribution, ends)
    if family.discrete and high - low < _CURVE_POINTS:
        return range(floor(low), ceil(high) + 1)
    grid = _grid(to_float(low), to_float(high), [to_float(end) for end in ends if low <= end <= high])
    return sorted({math.floor(x) if family.discrete else Fraction(repr(x)) for x in grid})


def _window(distribution: Distribution, ends: Sequence[Number]) -> tuple[Number, Number]:
    """The bulk, widened to show each end that is no further from it than it is wide."""
    (least, greatest), (first, last) = distribution.support, bulk(distribution)
    low, high, width = first, last, last - first
    for end in ends:
        if first - width <= end <= last + width:
            low, high = min(low, end - width * _MARGIN), max(high, end + width * _MARGIN)
    return max(least, low), min(greatest, high)


def _grid(low: float, high: float, marks: Sequence[float]) -> list[float]:
    """Evenly spaced points, with the marks in place of those nearest to them."""
    if not 0 < high - low < math.inf:
        return []
    step, marks = (high - low) / _CURVE_POINTS, [low, high, *marks]
    evenly = (low + step * i for i in range(1, _CURVE_POINTS))
    return [*marks, *(x for x in evenly if all(abs(x - mark) > step / 2 for mark in marks))]


def bulk(distribution: Distribution) -> tuple[Number, Number]:
    """A range that holds nearly all of the probability; of a heavy tail, as much as leaves the peak visible."""
    (least, greatest), discrete = distribution.support, distribution.family.discrete
    if discrete and greatest - least < _WHOLE_SUPPORT:
        return least, greatest
    mean, sd = distribution.mean(), distribution.sd()
    if mean is None or sd is None or not (discrete or _is_bell(distribution)):
        return _bulk_by_quantiles(distribution)
    reach = _SDS * sd + 1 if discrete else 4 * sd
    return max(least, mean - reach), min(greatest, mean + reach)


def _bulk_by_quantiles(distribution: Distribution) -> tuple[Number, Number]:
    least, greatest = distribution.support
    first, lower, upper, last = (distribution.quantile(Fraction(q, 1000)) for q in (2, 250, 750, 998))
    low, high = max(first, lower - 4 * (upper - lower)), min(last, upper + 4 * (upper - lower))
    near = (high - low) * Fraction(1, 4)
    return least if low - least < near else low, greatest if is_finite(greatest) and greatest - high < near else high


def _is_bell(distribution: Distribution) -> bool:
    kurtosis = distribution.kurtosis()
    return kurtosis is not None and magnitude(kurtosis) < 1
