"""Every peak of a posterior in one unknown, from the sign of its slope over the whole range."""

import decimal
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Literal

from probcli.core.errors import InputError
from probcli.core.families.parameters import LOCATION
from probcli.core.formula.expr import Num
from probcli.core.map.axis import LogAxis
from probcli.core.map.curve import Unbounded
from probcli.core.map.posterior import Posterior, check_magnitude
from probcli.core.map.prior import TYPED
from probcli.core.mle.estimate import possible_peaks
from probcli.core.numeric.numbers import divide, inside, is_finite, magnitude, midpoint
from probcli.core.numeric.real import Number, Real, real
from probcli.core.numeric.roots import find_root

_STEPS, _FAR_STEPS = (0.3, 1.5, 6.0), (20.0, 60.0, 200.0)
_BETWEEN, _PLACES = 8, 200
_SIMPLE = 10**9


@dataclass(frozen=True)
class Peak:
    """A `ledge` is one point of a stretch over which the posterior is level."""

    at: Number
    height: Number
    kind: Literal["smooth", "corner", "ledge", "end", "pole"]


def peaks_of(posterior: Posterior) -> list[Peak]:
    """The highest first."""
    (low, high), mle = posterior.range, posterior.mle
    seeds = _seeds(posterior)
    if posterior.prior_slope == Num(0) and mle is not None and low < mle < high and not _is_ragged(posterior):
        return [Peak(mle, posterior.height(mle), "corner" if posterior.model.corners else "smooth")]
    axes = [LogAxis(low, high, seed, _unit(posterior, seed)) for seed in seeds]
    signs = _signs_at(posterior, _places(posterior, axes))
    if not signs:
        return [Peak(axes[0].centre, posterior.height(axes[0].centre), "ledge")]
    found = [*_towards_an_end(posterior, axes, signs, -1), *_towards_an_end(posterior, axes, signs, 1)]
    found += [_summit(posterior, a, b) for a, b in pairwise(sorted(signs)) if signs[a] > 0 > signs[b]]
    return sorted(found, key=lambda peak: (peak.kind == "pole", peak.height), reverse=True)


def _signs_at(posterior: Posterior, places: Iterable[Number]) -> dict[Number, int]:
    """The sign of the slope at each place that is in the range, where it is certain."""
    low, high = posterior.range
    signs = {x: _sign(posterior, x) for x in places if low < x < high}
    return {x: sign for x, sign in signs.items() if sign}


def _towards_an_end(posterior: Posterior, axes: list[LogAxis], signs: dict[Number, int], side: int) -> list[Peak]:
    """Add to `signs` while the posterior rises towards an end. That end is a peak if it never turns."""
    end, outermost = (posterior.range[1], max) if side > 0 else (posterior.range[0], min)
    for step in _FAR_STEPS:
        if signs[outermost(signs)] == side:
            signs |= _signs_at(posterior, [outermost(axis.point(side * step) for axis in axes)])
    if signs[outermost(signs)] != side:
        return []
    if not is_finite(end):
        raise Unbounded(side)
    near, nearer = (posterior.height(axes[0].point(side * step)) for step in _FAR_STEPS[1:])
    pole = is_finite(nearer) and nearer - near > Fraction(1, _SIMPLE) + 2 * Real(real(nearer).error)
    return [Peak(end, nearer, "pole" if pole else "end")]


def _is_ragged(posterior: Posterior) -> bool:
    """Whether the likelihood may have a peak near every observation."""
    return posterior.unknown.parameter == LOCATION and posterior.model.estimator.several_peaks(posterior.model.fixed)


def _seeds(posterior: Posterior) -> list[Number]:
    """Where the search starts: at the MLE, and in the middle of the prior."""
    low, high = posterior.range
    candidates = [posterior.mle, *posterior.prior.quantiles(Fraction(1, 2))]
    seeds = [midpoint(x) for x in candidates if x is not None and low < x < high]
    for seed in seeds:
        check_magnitude(seed)
    return [*seeds] or [inside(low, high)]


def _unit(posterior: Posterior, seed: Number) -> Number:
    first, last = posterior.likelihood.sums.extremes
    return midpoint(last - first + magnitude(seed - first) or 1)


def _places(posterior: Posterior, axes: list[LogAxis]) -> Iterator[Number]:
    """Where to take the sign of the slope: around each seed, between the two, and where a peak may hide."""
    for axis in axes:
        yield axis.centre
        yield from (axis.point(side * step) for step in _STEPS for side in (-1, 1))
    first, last = axes[0].centre, axes[-1].centre
    if first != last:
        yield from (first + (last - first) * Fraction(k, _BETWEEN) for k in range(1, _BETWEEN))
    yield from _across_the_prior(posterior)
    if _is_ragged(posterior):
        scale = posterior.model.fixed["scale"]
        for x in possible_peaks(posterior.likelihood):
            yield from (x - divide(scale, 2), x + divide(scale, 2))


def _across_the_prior(posterior: Posterior) -> list[Number]:
    """A narrow prior can make a peak of its own, which ends just beside it. A typed one can have peaks anywhere."""
    if posterior.prior.kind == TYPED:
        axis = LogAxis(*posterior.range, inside(*posterior.range))
        return [axis.point(k / 32) for k in range(-_PLACES, _PLACES + 1)]
    if not (quartiles := posterior.prior.quantiles(Fraction(1, 4), Fraction(3, 4))):
        return []
    lower, upper = quartiles
    return [x for k in (0, 1, 8) for x in (lower - k * (upper - lower), upper + k * (upper - lower))]


def _sign(posterior: Posterior, x: Number, fast: bool = True) -> int:
    """Of the slope; 0 where that is in doubt."""
    try:
        slope = real(posterior.slope(x, fast))
    except (InputError, decimal.Overflow):
        return 0
    return 0 if slope.may_be_zero else 1 if slope > 0 else -1


def _summit(posterior: Posterior, low: Number, high: Number) -> Peak:
    """Between a place where the posterior rises and one where it falls."""
    corners = [x for x in posterior.corners if low <= x <= high]
    nudge = _nudge(posterior, high - low)
    index = bisect_left(corners, True, key=lambda x: _sign(posterior, x + nudge, fast=False) <= 0)
    if index < len(corners):
        corner = corners[index]
        before, after = (_sign(posterior, corner + side * nudge, fast=False) for side in (-1, 1))
        if before >= 0:
            return Peak(corner, posterior.height(corner), "corner" if before and after else "ledge")
        high = corner - nudge
    return _smooth_summit(posterior, corners[index - 1] + nudge if index else low, high)


def _nudge(posterior: Posterior, width: Number) -> Fraction:
    """A step to one side of a corner: tiny beside the `width`, but not lost in the floats of large data."""
    is_coarse = posterior.model.corners and not posterior.likelihood.precise
    return Fraction(real(width).mid) / (10**11 if is_coarse else 10**24)


def _smooth_summit(posterior: Posterior, low: Number, high: Number) -> Peak:
    root = find_root(lambda x: posterior.slope(x if x.denominator <= _SIMPLE else midpoint(x)), low, high)
    if isinstance(root, Real) and root.may_be_zero:  # No precision would give it a digit.
        root = Real(root.mid, root.error, rough=True)
    return Peak(root, posterior.height(midpoint(root)), "smooth")
