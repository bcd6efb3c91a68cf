"""Newton's method on a log-likelihood, with each parameter on the scale where it has no bounds."""

import decimal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

from probcli.core.errors import Limit, Undefined
from probcli.core.families.parameters import Parameter
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.scales import PLAIN, middle, scale_of
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, dot, factorise
from probcli.core.numeric.numbers import divide, magnitude, sqrt
from probcli.core.numeric.real import INF, Imprecise, Number, Real, precision, real

ITERATIONS = Limit(150, "iterations of Newton's method")

# The longest step on the log scale, and the factor by which a parameter may move in all before it counts as lost.
_LONGEST_STEP, _FARTHEST = 3, 10**15
# A number of degrees of freedom or a shape this large cannot be told from infinity.
_ENDLESS = 10**8
_HALVINGS, _DOUBLINGS, _PATIENCE = 50, 16, 10
_LOOSEST = Fraction(1, 10**4)

# Up to so many distinct rows, floats would not repay the import of numpy.
_FEW_ROWS = 25

Slopes = tuple[Number, list[Number], list[list[Number]]]


@dataclass
class Climb:
    """Every point visited, with its log-likelihood. A climb that reached a peak has `summit`, with error bounds.

    One that did not has `lost` if a parameter ran off: that parameter, and whether it ran upwards.
    """

    path: list[tuple[Point, Number]] = field(default_factory=list)
    summit: Point | None = None
    height: Number = -INF
    lost: tuple[Parameter, bool] | None = None

    @property
    def is_lost_upwards(self) -> bool:
        return self.lost is not None and self.lost[1]


def is_fast(likelihood: Likelihood) -> bool:
    """Whether to search in floats first."""
    costly = likelihood.sums.distinct > _FEW_ROWS or likelihood.model.numerical_part is not None
    return costly and likelihood.suits_floats


def is_same(first: Point, second: Point | None) -> bool:
    """Whether two points agree to within their errors."""
    return second is not None and all(real(value - second[name]).may_be_zero for name, value in first.items())


def climb(likelihood: Likelihood, start: Point, parameters: Sequence[Parameter], fast: bool) -> Climb:
    """Climb in `parameters` from `start`, which holds the other free parameters too."""
    point = {**start, **{parameter.name: middle(start[parameter.name]) for parameter in parameters}}
    found = Climb()
    slopes = _slopes(likelihood, point, parameters, fast)
    while slopes and len(found.path) < ITERATIONS.most:
        found.height, score, _ = slopes
        found.path.append((point, found.height))
        found.lost = _lost(likelihood, start, point, parameters)
        if found.lost:
            break
        steps, sizes, concave = _newton_step(point, parameters, slopes)
        if all(map(_is_negligible, steps, sizes)):
            if concave:
                _settle(found, dict(zip(parameters, steps, strict=True)), sizes, score)
            break
        point, slopes = _uphill(likelihood, found, dict(zip(parameters, steps, strict=True)), fast)
    return found


def _is_negligible(step: Real, size: Number) -> bool:
    return abs(step.mid) <= 2 * step.error or abs(step) * 10 ** (precision() - 3) < size


def _settle(found: Climb, steps: Mapping[Parameter, Real], sizes: Sequence[Number], score: Sequence[Number]) -> None:
    """Make the last point the summit. The step left over, with its own error, bounds the distance to the peak."""
    point = found.path[-1][0]
    doubts = {p: Real(Decimal(0), 2 * (abs(step.mid) + step.error), step.rough) for p, step in steps.items()}
    if all(Real(doubt.error) < size * _LOOSEST for doubt, size in zip(doubts.values(), sizes, strict=True)):
        errors = {p.name: doubt * scale_of(p).derivatives(point[p.name])[0] for p, doubt in doubts.items()}
        found.summit = {**point, **{name: point[name] + error for name, error in errors.items()}}
        found.height += dot(score, list(errors.values()))


def _newton_step(
    point: Point, parameters: Sequence[Parameter], slopes: Slopes
) -> tuple[list[Real], list[Number], bool]:
    """The step on each parameter's scale, the size against which to judge it, and whether the surface is concave."""
    _, score, information = slopes
    size = range(len(parameters))
    units, bends = zip(*(scale_of(p).derivatives(point[p.name]) for p in parameters), strict=True)
    matrix = [[information[i][j] * units[i] * units[j] - (i == j) * score[i] * bends[i] for j in size] for i in size]
    inverse, concave = _inverse([[middle(entry) for entry in row] for row in matrix])
    steps = [real(dot(row, [score[i] * units[i] for i in size])) for row in inverse]
    # A location has no natural size, so its standard error serves as one.
    sizes = [
        magnitude(point[p.name]) + sqrt(inverse[i][i]) if scale_of(p) is PLAIN else 1 for i, p in enumerate(parameters)
    ]
    return steps, sizes, concave


def _uphill(
    likelihood: Likelihood, found: Climb, steps: Mapping[Parameter, Real], fast: bool
) -> tuple[dict[str, Number], Slopes | None]:
    """Take the step, halved as often as it must be for the log-likelihood not to fall."""
    point, height = found.path[-1]
    shrink = _overreach(likelihood, steps)

    def attempt(share: Number) -> tuple[dict[str, Number], Slopes | None]:
        moves = ((p, middle(step * divide(share, shrink))) for p, step in steps.items())
        trial = {**point, **{p.name: middle(scale_of(p).move(point[p.name], length)) for p, length in moves}}
        return trial, _slopes(likelihood, trial, list(steps), fast)

    for halving in range(_HALVINGS):
        trial, slopes = attempt(Fraction(1, 2**halving))
        if slopes and _is_level_or_above(slopes[0], height):
            break
    else:
        return dict(point), None
    # Down an exponential wall Newton's steps are all the same length, so a slow climb doubles them while that pays.
    if halving or len(found.path) <= _PATIENCE:
        return trial, slopes
    for doubling in range(1, _DOUBLINGS):
        further, beyond = attempt(2**doubling)
        if not beyond or _is_level_or_above(slopes[0], beyond[0]):
            break
        trial, slopes = further, beyond
    return trial, slopes


def _is_level_or_above(height: Number, other: Number) -> bool:
    return height > other or real(height - other).may_be_zero


def _overreach(likelihood: Likelihood, steps: Mapping[Parameter, Real]) -> Real:
    """How many times too long the step is, and at least 1. A location may move by the range of the data."""
    low, high = likelihood.sums.extremes
    excess = [divide(abs(step), _LONGEST_STEP) for p, step in steps.items() if scale_of(p) is not PLAIN]
    excess += [divide(abs(step), high - low) for p, step in steps.items() if p.name == "loc" and high > low]
    return max([Real(Decimal(1)), *map(middle, excess)])


def _slopes(likelihood: Likelihood, point: Point, parameters: Sequence[Parameter], fast: bool) -> Slopes | None:
    """None where a step has gone too far for the likelihood to have a value."""
    try:
        return likelihood.slopes(point, parameters, fast) if likelihood.allows(point) else None
    except (Undefined, Imprecise, decimal.Overflow):
        return None


def _inverse(matrix: Matrix) -> tuple[list[list[Real]], bool]:
    """The inverse, and whether the surface is concave. If not, the diagonal is raised until the step leads uphill."""
    size = range(len(matrix))
    for damping in [Fraction(0), *(Fraction(4**power, 30) for power in range(60))]:
        raised = [[matrix[i][j] + (i == j) * damping * (magnitude(matrix[i][i]) or 1) for j in size] for i in size]
        try:
            return [[middle(entry) for entry in row] for row in factorise(raised).inverse()], not damping
        except NotPositiveDefinite:
            continue
    raise Imprecise


def _lost(
    likelihood: Likelihood, start: Point, point: Point, parameters: Sequence[Parameter]
) -> tuple[Parameter, bool] | None:
    # Alone, a parameter may have far to go, as its start takes no account of a value that is held.
    estimator, farthest = likelihood.model.estimator, _FARTHEST if len(parameters) > 1 else _FARTHEST**8
    for parameter in parameters:
        value, first = point[parameter.name], start[parameter.name]
        if scale_of(parameter) is not PLAIN:
            endless = estimator.limit and not estimator.limit_unless and parameter.name != "scale" and value > _ENDLESS
            if endless or value > first * farthest or value * farthest < first:
                return parameter, value > first
    return None
