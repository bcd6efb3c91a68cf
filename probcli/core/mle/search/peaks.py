"""The maximum of a typed model's likelihood, of whose shape nothing is known in advance.

Each letter is either at one of its stops, or in a stretch between two. For every such choice the peaks are found,
in closed form if the score equations have one and otherwise by Newton's method. The highest must also be above every
point that was sampled along the stretches, or the likelihood has no maximum.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Overflow
from fractions import Fraction
from itertools import pairwise, product
from typing import NamedTuple

from probcli.core.errors import InputError, listing
from probcli.core.families.parameters import Parameter
from probcli.core.formula.closed import compare
from probcli.core.formula.expr import Expr
from probcli.core.mle.fit import Fit, NoEstimate, is_level
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.newton import climb, is_same, polished
from probcli.core.mle.search import stops
from probcli.core.mle.search.scores import closed_forms
from probcli.core.mle.search.stops import Stop
from probcli.core.mle.typed.totals import check_not_negative
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_finite, magnitude, power
from probcli.core.numeric.real import INF, Number, real

_NEAR_END = [Fraction(1, 10**12), Fraction(1, 10**9)]
_SHARES = [*_NEAR_END, Fraction(1, 10**5), Fraction(1, 1000), Fraction(1, 50), *(Fraction(k, 14) for k in range(1, 7))]
_DISTANCES: list[Number] = [*_NEAR_END, *(Fraction(3) ** k for k in range(-12, 14)), 10**9, 10**12]


class OpenRange(NamedTuple):
    """Points in rising order, which crowd towards the ends of an open interval."""

    points: Sequence[Number]


class Probe(NamedTuple):
    """A point that was tried, and the log-likelihood there."""

    height: Number
    point: Point


def search(likelihood: Likelihood) -> Fit:
    """Raises `NoEstimate` where the likelihood has no maximum."""
    free, together = likelihood.free, stops.tightest_support(likelihood)
    options = [[together[parameter]] if together else _options(likelihood, parameter) for parameter in free]
    fits: list[Fit] = []
    ceiling = Probe(-INF, {})
    for choice in product(*options):
        peaks, highest = _explore(likelihood, dict(zip(free, choice, strict=True)))
        fits += peaks
        ceiling = max(ceiling, highest, key=lambda sample: sample.height)
    _check_reached(likelihood, fits, ceiling)
    best = _highest(fits)
    known = likelihood.known(best.values)
    check_not_negative(likelihood.model.law, {p.symbol: known[p.symbol] for p in likelihood.model.parameters})
    return best


def _explore(likelihood: Likelihood, choice: Mapping[Parameter, Stop | OpenRange]) -> tuple[list[Fit], Probe]:
    """The peaks with each letter at its stop or in its stretch, and the highest point that was sampled."""
    held = {parameter: option for parameter, option in choice.items() if isinstance(option, Stop)}
    stretches = {parameter: option for parameter, option in choice.items() if isinstance(option, OpenRange)}
    starts, highest = _sampled(likelihood, {p.name: stop.value for p, stop in held.items()}, stretches)
    peaks = _peaks(likelihood, highest.point, list(stretches), starts) if is_finite(highest.height) else ()
    return [_with_stops(fit, held) for fit in peaks], highest


def _options(likelihood: Likelihood, parameter: Parameter) -> list[Stop | OpenRange]:
    """Where the letter may be: at each of its stops, and in each stretch between two."""
    low, high = stops.ends(likelihood, parameter)
    if low.value > high.value:
        return []
    if only := stops.settled(likelihood, parameter, low, high):
        return [only]
    corners = [stop for stop in stops.corners(likelihood, parameter) if low.value < stop.value < high.value]
    places = [low, *sorted(corners, key=lambda stop: stop.value), high]
    shares = [*_NEAR_END] if corners else _SHARES
    stretches = [_stretch(likelihood, a.value, b.value, shares) for a, b in pairwise(places) if a.value < b.value]
    return [*stretches, *(stop for stop in places if stop.value in parameter.domain)]


def _stretch(likelihood: Likelihood, low: Number, high: Number, shares: Sequence[Fraction]) -> OpenRange:
    """Points between two stops: these `shares` of the way from each, or towards ∞ at all distances."""
    if is_finite(low) and is_finite(high):
        both_ways = [*shares, Fraction(1, 2), *(1 - share for share in reversed(shares))]
        return OpenRange([low + share * (high - low) for share in both_ways])
    least, greatest = likelihood.sums.extremes
    start = next(filter(is_finite, (low, high)), Fraction(1, 2) * (least + greatest))
    points = {
        start + side * distance for distance in _distances(magnitude(least) + magnitude(greatest)) for side in (-1, 1)
    }
    return OpenRange(sorted(point for point in points if low < point < high))


def _distances(size: Number) -> list[Number]:
    """Steps of all sizes. The letter may be in the units of the data, which are of this `size`, or a power of them."""
    if not size or Fraction(1, 100) < size < 100:
        return [*_DISTANCES]
    return [*_DISTANCES, *(step * power(size, k) for step in _DISTANCES[::3] for k in (-2, -1, 1, 2))]


def _height(likelihood: Likelihood, point: Point) -> Number:
    """The log-likelihood, and −∞ where it has no value."""
    try:
        return likelihood.loglik(point, likelihood.is_costly)
    except (InputError, Overflow):
        return -INF


def _sampled(
    likelihood: Likelihood, held: Point, stretches: Mapping[Parameter, OpenRange]
) -> tuple[list[Point], Probe]:
    """The sampled points that stand above their neighbours, and the highest of all. Letters are moved in turn."""
    anchor = likelihood.model.law.anchor
    point = {p.name: min(one.points, key=lambda x: magnitude(x - anchor[p.symbol])) for p, one in stretches.items()}
    best = Probe(_height(likelihood, {**held, **point}), {**held, **point})
    peaks: list[Point] = []
    for parameter, stretch in list(stretches.items()) * len(stretches):
        points = [{**best.point, parameter.name: value} for value in stretch.points]
        line = [Probe(_height(likelihood, point), point) for point in points]
        best = max(best, *line, key=lambda sample: sample.height)
        threes = zip(line, line[1:], line[2:], strict=False)
        peaks = [here.point for before, here, after in threes if before.height < here.height >= after.height]
    is_inside = all(best.point[p.name] not in (one.points[0], one.points[-1]) for p, one in stretches.items())
    return peaks if len(stretches) == 1 else [best.point] if is_inside else [], best


def _peaks(likelihood: Likelihood, point: Point, moving: list[Parameter], starts: Sequence[Point]) -> list[Fit]:
    """The places where the score is 0 in every `moving` letter, with the others as they are at `point`."""
    if not moving:
        return [Fit(likelihood, point)]
    if forms := closed_forms(likelihood.model, tuple(moving)):
        fits = [_evaluated(likelihood, point, solved) for solved in forms]
    else:
        fits = [polished(likelihood, climb(likelihood, start, moving, likelihood.is_costly)) for start in starts]
    return list(filter(None, fits))


def _evaluated(likelihood: Likelihood, point: Point, solved: dict[Parameter, Expr]) -> Fit | None:
    """The fit that a solution gives, if the data are possible there and the score is indeed 0."""
    try:
        values = likelihood.solved(solved, point)
    except InputError:
        return None
    if not is_finite(_height(likelihood, values)):
        return None
    try:
        scores = likelihood.values([likelihood.model.partial(parameter) for parameter in solved], values)
    except InputError:
        return _on_boundary(Fit(likelihood, values, None, solved))
    return Fit(likelihood, values, None, solved) if all(real(score).may_be_zero for score in scores) else None


def _on_boundary(fit: Fit) -> Fit:
    """A solution at which the score is 0/0: at an end of one letter's range, or of the region of several."""
    if any(map(fit.is_on_boundary, fit.solved)):
        return fit
    why = "A value that was never seen gets probability 0 here."
    return replace(fit, edges=dict.fromkeys(fit.solved, 0), reasons=dict.fromkeys(fit.solved, why))


def _with_stops(fit: Fit, held: Mapping[Parameter, Stop]) -> Fit:
    """The fit with the formula and the reason for each letter that is at a stop."""
    likelihood, reasons, edges = fit.likelihood, dict(fit.reasons), dict(fit.edges)
    for parameter, stop in held.items():
        if stop.side or not fit.is_on_boundary(parameter):
            edges[parameter] = stop.side
        if not (stop.side and stops.is_monotone(likelihood, parameter, fit.values)):
            reasons[parameter] = stop.why or "Of all the values that the data allow, ℓ is greatest at this end."
    solved = {parameter: stop.formula for parameter, stop in held.items()} | fit.solved
    ties = {parameter: stop.ties for parameter, stop in held.items() if stop.ties}
    values = {parameter.name: fit.values[parameter.name] for parameter in likelihood.free}
    return replace(fit, values=values, solved=solved, edges=edges, reasons=reasons, ties=ties)


def _check_reached(likelihood: Likelihood, fits: Sequence[Fit], ceiling: Probe) -> None:
    """Refuse a likelihood that is 0 everywhere, or was sampled somewhere above all its peaks."""
    if ceiling.height == -INF:
        low, high = map(plain, likelihood.sums.extremes)
        raise NoEstimate(
            f"These data, from {low} to {high}, are outside the support of the model, or have density 0 in it, "
            f"for every value of {listing(parameter.name for parameter in likelihood.free)}."
        )
    if is_finite(ceiling.height) and any(compare(fit.loglik, ceiling.height) >= 0 for fit in fits):
        return
    place = listing(f"{letter} = {plain(value, 4)}" for letter, value in ceiling.point.items())
    raise NoEstimate(
        f"The likelihood has no single maximum. The search ended near {place}: it rises towards a value that it "
        "never takes, or the data cannot tell the letters apart. Try --method moments, or hold a letter with --fix."
    )


def _highest(fits: Sequence[Fit]) -> Fit:
    """The first of the highest. Its rivals are any others as high, and the lower peaks that were climbed."""
    top = max(fit.loglik for fit in fits)
    best = next(fit for fit in fits if is_level(fit.loglik, top))
    rivals = [fit for fit in fits if (fit.path or is_level(fit.loglik, top)) and not is_same(fit.values, best.values)]
    return replace(best, rivals=[(fit.values, fit.loglik) for fit in rivals])
