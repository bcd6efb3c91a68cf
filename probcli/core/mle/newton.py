"""Newton's method on a log-likelihood, with each parameter on the scale where it has no bounds."""

import decimal
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from probcli.core.errors import Limit, Undefined
from probcli.core.families.parameters import Parameter
from probcli.core.formula.closed import compare
from probcli.core.mle.fit import Fit, is_level
from probcli.core.mle.likelihood import Likelihood, Point, Slopes
from probcli.core.mle.scales import PLAIN, scale_of
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, dot, factorise
from probcli.core.numeric.numbers import divide, magnitude, midpoint, sqrt
from probcli.core.numeric.real import INF, Imprecise, Number, Real, precision, real

ITERATIONS = Limit(150, "iterations of Newton's method")

# The longest step on the log scale, and the factor by which a parameter may move in all before it counts as lost.
_LONGEST_STEP, _FARTHEST = 3, 10**15
# A number of degrees of freedom or a shape this large cannot be told from infinity.
_ENDLESS = 10**8
_HALVINGS, _DOUBLINGS, _PATIENCE, _POLISHING_STEPS = 50, 16, 10, 4
_LOOSEST = Fraction(1, 10**4)

# A step is negligible once it is within so many digits of the working precision.
_SPARE_DIGITS = 7

# The slopes at a point, or None where a step has gone too far for the likelihood to have a value.
Surface = Callable[[Point], Slopes | None]


class Runaway(NamedTuple):
    """A parameter that has run off towards an end of its range."""

    parameter: Parameter
    upwards: bool


@dataclass
class Climb:
    """Every point visited, with its log-likelihood. A climb that reached a peak has `summit`, with error bounds.

    One that did not may have `lost` a parameter.
    """

    parameters: Sequence[Parameter]
    in_floats: bool
    path: list[tuple[Point, Number]] = field(default_factory=list)
    summit: Point | None = None
    height: Number = -INF
    information: Matrix = ()
    lost: Runaway | None = None


def is_same(first: Point, second: Point | None) -> bool:
    """Whether two points agree to within their errors."""
    return second is not None and all(is_level(value, second[name]) for name, value in first.items())


def climb(likelihood: Likelihood, start: Point, parameters: Sequence[Parameter], fast: bool) -> Climb:
    """Climb in `parameters` from `start`, which holds the other free parameters too. `fast` allows floats."""
    return _climb(likelihood, start, Climb(parameters, fast), lambda point: likelihood.slopes(point, parameters, fast))


def polished(likelihood: Likelihood, found: Climb) -> Fit | None:
    """The fit at a climb's summit, taken on from floats to the working precision. None if there is no peak."""
    if found.summit is None:
        return None
    if not (found.in_floats and likelihood.precise):
        return Fit(likelihood, found.summit, found.height, path=found.path)
    scores = [likelihood.model.partial(parameter) for parameter in found.parameters]

    def nearby(point: Point) -> Slopes:
        """So near the peak only the score needs more digits. Each step then gains as many as floats hold."""
        return Slopes(found.height, likelihood.values(scores, point), found.information)

    if not likelihood.model.numerical_part:
        last = _climb(likelihood, found.summit, Climb(found.parameters, False), nearby, _POLISHING_STEPS)
        if last.summit:
            return Fit(likelihood, last.summit, path=found.path)
    last = climb(likelihood, found.summit, found.parameters, fast=False)
    return Fit(likelihood, last.summit, last.height, path=found.path) if last.summit else None


def _climb(
    likelihood: Likelihood,
    start: Point,
    found: Climb,
    slopes_at: Callable[[Point], Slopes],
    most: int = ITERATIONS.most,
) -> Climb:
    """Fill in the climb that is `found`, in at `most` so many steps."""

    def surface(point: Point) -> Slopes | None:
        with suppress(Undefined, Imprecise, decimal.Overflow):
            return slopes_at(point) if likelihood.allows(point) else None
        return None

    parameters = found.parameters
    point = {**start, **{parameter.name: midpoint(start[parameter.name]) for parameter in parameters}}
    slopes = surface(point)
    while slopes and len(found.path) < most:
        found.height, found.information = slopes.height, slopes.information
        found.path.append((point, found.height))
        found.lost = _lost(likelihood, start, point, parameters)
        if found.lost:
            break
        steps, sizes, concave = _newton_step(point, parameters, slopes)
        if all(map(_is_negligible, steps.values(), sizes)):
            if concave:
                _settle(found, steps, sizes, slopes.score)
            break
        point, slopes = _uphill(surface, found, steps, _overreach(likelihood, steps))
    return found


def _is_negligible(step: Real, size: Number) -> bool:
    return abs(step.mid) <= 2 * step.error or abs(step) * 10 ** (precision() - _SPARE_DIGITS) < size


def _settle(found: Climb, steps: Mapping[Parameter, Real], sizes: Sequence[Number], score: Sequence[Number]) -> None:
    """Make the last point the summit. The step left over, with its own error, bounds the distance to the peak."""
    point = found.path[-1][0]
    doubts = {p: Real(Decimal(0), 2 * (abs(step.mid) + step.error), step.rough) for p, step in steps.items()}
    if all(Real(doubt.error) < size * _LOOSEST for doubt, size in zip(doubts.values(), sizes, strict=True)):
        errors = {p.name: doubt * scale_of(p).first(point[p.name]) for p, doubt in doubts.items()}
        found.summit = {**point, **{name: point[name] + error for name, error in errors.items()}}
        found.height += dot(score, list(errors.values()))


def _newton_step(
    point: Point, parameters: Sequence[Parameter], slopes: Slopes
) -> tuple[dict[Parameter, Real], list[Number], bool]:
    """The step on each parameter's scale, the size against which to judge it, and whether the surface is concave."""
    _, score, information = slopes
    size = range(len(parameters))
    # The chain rule takes the derivatives from each parameter to its scale.
    units = [scale_of(p).first(point[p.name]) for p in parameters]
    bends = [scale_of(p).second(point[p.name]) for p in parameters]
    matrix = [[information[i][j] * units[i] * units[j] - (i == j) * score[i] * bends[i] for j in size] for i in size]
    inverse, concave = _inverse([[midpoint(entry) for entry in row] for row in matrix])
    gradient = [score[i] * units[i] for i in size]
    steps = {p: real(dot(inverse[i], gradient)) for i, p in enumerate(parameters)}
    # A location has no natural size, so its standard error serves as one.
    sizes = [
        magnitude(point[p.name]) + sqrt(inverse[i][i]) if scale_of(p) is PLAIN else 1 for i, p in enumerate(parameters)
    ]
    return steps, sizes, concave


def _uphill(
    surface: Surface, found: Climb, steps: Mapping[Parameter, Real], shrink: Real
) -> tuple[dict[str, Number], Slopes | None]:
    """Take the step over `shrink`, halved as often as it must be for the log-likelihood not to fall."""
    point, height = found.path[-1]

    def attempt(share: Number) -> tuple[dict[str, Number], Slopes | None]:
        moves = ((p, midpoint(step * divide(share, shrink))) for p, step in steps.items())
        trial = {**point, **{p.name: midpoint(scale_of(p).move(point[p.name], length)) for p, length in moves}}
        return trial, surface(trial)

    for halving in range(_HALVINGS):
        trial, slopes = attempt(Fraction(1, 2**halving))
        if slopes and compare(slopes.height, height) >= 0:
            break
    else:
        return dict(point), None
    # Down an exponential wall Newton's steps are all the same length, so a slow climb doubles them while that pays.
    if halving or len(found.path) <= _PATIENCE:
        return trial, slopes
    for doubling in range(1, _DOUBLINGS):
        further, beyond = attempt(2**doubling)
        if not beyond or compare(slopes.height, beyond.height) >= 0:
            break
        trial, slopes = further, beyond
    return trial, slopes


def _overreach(likelihood: Likelihood, steps: Mapping[Parameter, Real]) -> Real:
    """How many times too long the step is, and at least 1. A location may move by the range of the data."""
    low, high = likelihood.sums.extremes
    excess = [divide(abs(step), _LONGEST_STEP) for p, step in steps.items() if scale_of(p) is not PLAIN]
    excess += [divide(abs(step), high - low) for p, step in steps.items() if p.name == "loc" and high > low]
    return max([Real(Decimal(1)), *map(midpoint, excess)])


def _inverse(matrix: Matrix) -> tuple[list[list[Real]], bool]:
    """The inverse, and whether the surface is concave. If not, the diagonal is raised until the step leads uphill."""
    size = range(len(matrix))
    for damping in [Fraction(0), *(Fraction(4**power, 30) for power in range(60))]:
        raised = [[matrix[i][j] + (i == j) * damping * (magnitude(matrix[i][i]) or 1) for j in size] for i in size]
        try:
            return [[midpoint(entry) for entry in row] for row in factorise(raised).inverse()], not damping
        except NotPositiveDefinite:
            continue
    raise Imprecise


def _lost(likelihood: Likelihood, start: Point, point: Point, parameters: Sequence[Parameter]) -> Runaway | None:
    """The first parameter, if any, that has gone too far from its start to come back."""
    # Alone, a parameter may have far to go, as its start takes no account of a value that is held.
    estimator, farthest = likelihood.model.estimator, _FARTHEST if len(parameters) > 1 else _FARTHEST**8
    for parameter in parameters:
        value, first = point[parameter.name], start[parameter.name]
        if scale_of(parameter) is not PLAIN:
            endless = estimator.limit and not estimator.limit_unless and parameter.name != "scale" and value > _ENDLESS
            if endless or value > first * farthest or value * farthest < first:
                return Runaway(parameter, value > first)
    return None
