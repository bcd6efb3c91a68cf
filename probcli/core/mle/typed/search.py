"""The maximum of a typed model's likelihood, of whose shape nothing is known in advance.

Each letter is either at one of its stops, or in a stretch between two. For every such choice the peaks are found,
in closed form if the score equations have one and otherwise by Newton's method. The highest must also be above every
point that was sampled along the stretches, or the likelihood has no maximum.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Overflow
from fractions import Fraction
from itertools import pairwise, permutations, product
from typing import NamedTuple

from probcli.core.errors import InputError, listing
from probcli.core.families.parameters import Parameter
from probcli.core.formula.expr import Expr, nodes, rewrite, sum_of, symbols
from probcli.core.mle.fit import Fit, NoEstimate
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.model import Model
from probcli.core.mle.newton import climb, is_fast, is_same
from probcli.core.mle.solving import roots, simplified, solutions
from probcli.core.mle.typed import stops
from probcli.core.mle.typed.stops import Stop
from probcli.core.mle.typed.totals import check_member
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_finite, magnitude, power
from probcli.core.numeric.real import INF, Number, real

# In nodes. A longer root, such as a quadratic's, is slow to rewrite and stays long.
_LONGEST_REWRITTEN = 40
_NEAR_END = [Fraction(1, 10**12), Fraction(1, 10**9)]
_SHARES = [*_NEAR_END, Fraction(1, 10**5), Fraction(1, 1000), Fraction(1, 50), *(Fraction(k, 14) for k in range(1, 7))]
_DISTANCES = [*_NEAR_END, *(Fraction(3) ** k for k in range(-12, 14)), 10**9, 10**12]


class Stretch(NamedTuple):
    """Points in rising order, which crowd towards the ends of an open interval."""

    points: Sequence[Number]


class Sample(NamedTuple):
    height: Number
    point: Point


def search(likelihood: Likelihood) -> Fit:
    """Raises `NoEstimate` where the likelihood has no maximum."""
    free, together = likelihood.free, stops.tightest_support(likelihood)
    options = [[together[parameter]] if together else _options(likelihood, parameter) for parameter in free]
    fits: list[Fit] = []
    ceiling = Sample(-INF, {})
    for choice in product(*options):
        held = {p: option for p, option in zip(free, choice, strict=True) if isinstance(option, Stop)}
        stretches = {p: option for p, option in zip(free, choice, strict=True) if isinstance(option, Stretch)}
        starts, highest = _sampled(likelihood, {p.name: stop.value for p, stop in held.items()}, stretches)
        ceiling = max(ceiling, highest, key=lambda sample: sample.height)
        if is_finite(highest.height):
            fits += [_with_stops(fit, held) for fit in _peaks(likelihood, highest.point, list(stretches), starts)]
    best = _highest(likelihood, fits, ceiling)
    known = likelihood.known(best.values)
    check_member(likelihood.model.law, {p.symbol: known[p.symbol] for p in likelihood.model.parameters}, strictly=False)
    return best


def _options(likelihood: Likelihood, parameter: Parameter) -> list[Stop | Stretch]:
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


def _stretch(likelihood: Likelihood, low: Number, high: Number, shares: Sequence[Fraction]) -> Stretch:
    if is_finite(low) and is_finite(high):
        both_ways = [*shares, Fraction(1, 2), *(1 - share for share in reversed(shares))]
        return Stretch([low + share * (high - low) for share in both_ways])
    least, greatest = likelihood.sums.extremes
    size = magnitude(least) + magnitude(greatest) or 1
    distances: set[Number] = {*_DISTANCES}
    if not Fraction(1, 100) < size < 100:  # The letter may be in the data's units, or a power of them.
        distances |= {step * power(size, k) for step in _DISTANCES[::3] for k in (-2, -1, 1, 2)}
    start = low if is_finite(low) else high if is_finite(high) else Fraction(1, 2) * (least + greatest)
    points = {start + side * distance for distance in distances for side in (-1, 1)}
    return Stretch(sorted(point for point in points if low < point < high))


def _height(likelihood: Likelihood, point: Point) -> Number:
    try:
        return likelihood.loglik(point, is_fast(likelihood))
    except (InputError, Overflow):
        return -INF


def _sampled(likelihood: Likelihood, held: Point, stretches: Mapping[Parameter, Stretch]) -> tuple[list[Point], Sample]:
    """The sampled points that stand above their neighbours, and the highest of all. Letters are moved in turn."""
    anchor = likelihood.model.law.anchor
    point = {p.name: min(one.points, key=lambda x: magnitude(x - anchor[p.symbol])) for p, one in stretches.items()}
    best = Sample(_height(likelihood, {**held, **point}), {**held, **point})
    peaks: list[Point] = []
    for parameter, stretch in list(stretches.items()) * len(stretches):
        points = [{**best.point, parameter.name: value} for value in stretch.points]
        line = [Sample(_height(likelihood, point), point) for point in points]
        best = max(best, *line, key=lambda sample: sample.height)
        threes = zip(line, line[1:], line[2:], strict=False)
        peaks = [here.point for before, here, after in threes if before.height < here.height >= after.height]
    is_inside = all(best.point[p.name] not in (one.points[0], one.points[-1]) for p, one in stretches.items())
    return peaks if len(stretches) == 1 else [best.point] if is_inside else [], best


def _peaks(likelihood: Likelihood, point: Point, moving: list[Parameter], starts: Sequence[Point]) -> Iterator[Fit]:
    """The places where the score is 0 in every `moving` letter, with the others as they are at `point`."""
    if not moving:
        yield Fit(likelihood, point)
        return
    forms = closed_forms(likelihood.model, tuple(moving))
    for solved in forms:
        if fit := _evaluated(likelihood, point, solved):
            yield fit
    for start in () if forms else starts:
        found = climb(likelihood, start, moving, is_fast(likelihood))
        last = climb(likelihood, found.summit, moving, fast=False) if found.summit and likelihood.precise else found
        if last.summit:
            yield Fit(likelihood, last.summit, last.height, path=found.path)


def _evaluated(likelihood: Likelihood, point: Point, solved: dict[Parameter, Expr]) -> Fit | None:
    """The fit that a solution gives, if the data are possible there and the score is indeed 0."""
    values = dict(point)
    try:
        for parameter, formula in solved.items():
            values[parameter.name] = likelihood.values([formula], values)[0]
    except InputError:
        return None
    if not is_finite(_height(likelihood, values)):
        return None
    try:
        scores = likelihood.values([likelihood.model.partial(parameter) for parameter in solved], values)
    except InputError:  # A value that was never seen has probability 0 here.
        why = "A value that was never seen gets probability 0 here."
        fit = Fit(likelihood, values, None, solved)
        inner = [parameter for parameter in solved if not fit.is_on_boundary(parameter)]
        return (
            fit
            if len(inner) < len(solved)
            else replace(fit, edges=dict.fromkeys(inner, 0), reasons=dict.fromkeys(inner, why))
        )
    return Fit(likelihood, values, None, solved) if all(real(score).may_be_zero for score in scores) else None


def closed_forms(model: Model, moving: tuple[Parameter, ...]) -> list[dict[Parameter, Expr]]:
    """Every solution of the score equations, each letter in terms of those before it if that can be."""
    if moving not in model.closed_forms:
        model.closed_forms[moving] = [
            {parameter: _in_fewest_counts(model, root) for parameter, root in solution.items()}
            for solution in _solve_scores(model, moving)
        ]
    return model.closed_forms[moving]


def _solve_scores(model: Model, moving: tuple[Parameter, ...]) -> list[dict[Parameter, Expr]]:
    scores = {parameter: model.opened(model.partial(parameter), parameter) for parameter in moving}
    if any(_has_steps(score, moving) for score in scores.values()):
        return []
    alone = {parameter: roots(score, parameter.symbol) for parameter, score in scores.items()}
    if len(moving) > 1:
        alone = {parameter: [simplified(root) for root in found] for parameter, found in alone.items()}
    for order in permutations(moving):
        later = {parameter: {other.symbol for other in order[place:]} for place, parameter in enumerate(order)}
        if all(alone[p] and all(later[p].isdisjoint(symbols(root)) for root in alone[p]) for p in order):
            return [dict(zip(order, choice, strict=True)) for choice in product(*(alone[p] for p in order))]
    for parameter in moving:
        scores = {key: model.opened(score, parameter) for key, score in scores.items()}
    found = solutions(tuple(scores.values()), tuple(p.symbol for p in moving)) if len(moving) > 1 else []
    return [{parameter: solution[parameter.symbol] for parameter in moving} for solution in found]


def _has_steps(score: Expr, moving: Sequence[Parameter]) -> bool:
    """Whether the score changes its formula as a letter passes an observation."""
    steps = (node for node in nodes(score) if getattr(node, "name", "") in ("I", "sign"))
    return any(parameter.symbol in symbols(step) for step in steps for parameter in moving)


def _in_fewest_counts(model: Model, root: Expr) -> Expr:
    """The shortest way to write a root, given that the counts of the pieces add up to n."""
    counts = list(model.counts.values()) if len(list(nodes(root))) <= _LONGEST_REWRITTEN else []
    ways = [
        {count: model.size - sum_of(c for c in counts if c != count)} for count in counts if count.name in symbols(root)
    ]
    forms = [simplified(rewrite(root, way.get), thorough=False) for way in [{}, *ways]] if ways else [root]  # type: ignore[arg-type]
    return min(forms, key=lambda form: len(list(nodes(form))))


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


def _highest(likelihood: Likelihood, fits: Sequence[Fit], ceiling: Sample) -> Fit:
    name = listing(parameter.name for parameter in likelihood.free)
    if not is_finite(ceiling.height) and ceiling.height < 0:
        low, high = map(plain, likelihood.sums.extremes)
        raise NoEstimate(
            f"These data, from {low} to {high}, are outside the support of the model, or have density 0 in it, "
            f"for every value of {name}."
        )
    top = max((fit.loglik for fit in fits), default=-INF)
    if not is_finite(ceiling.height) or (
        ceiling.height > top and not (fits and real(ceiling.height - top).may_be_zero)
    ):
        place = listing(f"{letter} = {plain(value, 4)}" for letter, value in ceiling.point.items())
        raise NoEstimate(
            f"The likelihood has no maximum: it is still rising near {place}, towards a value that it never takes. "
            "Try --method moments, or hold a letter with --fix."
        )
    best = next(fit for fit in fits if real(top - fit.loglik).may_be_zero)
    others = [
        fit for fit in fits if not is_same(fit.values, best.values) and (fit.path or real(top - fit.loglik).may_be_zero)
    ]
    return replace(best, rivals=[(fit.values, fit.loglik) for fit in others])
