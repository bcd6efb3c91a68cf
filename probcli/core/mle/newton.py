"""Newton's method on a log-likelihood, with each parameter on the scale where it has no bounds."""

import decimal
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

from probcli.core.errors import Limit, Undefined
from probcli.core.families.parameters import Parameter
from probcli.core.matrices import Matrix, NotPositiveDefinite, dot, factorise
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.scales import PLAIN, scale_of
from probcli.core.numbers import divide, magnitude, sqrt, total
from probcli.core.real import INF, Imprecise, Number, Real, precision, real

ITERATIONS = Limit(150, "iterations of Newton's method")

# On the log scale: the longest step, and how many of those a parameter may take in all before it counts as lost.
_LONGEST_STEP, _FARTHEST = 3, 10**30
# A number of degrees of freedom or a shape this large cannot be told from infinity.
_ENDLESS = 10**8
_HALVINGS = 50
_LOOSEST = Fraction(1, 10**4)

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


def middle(value: Number) -> Real:
    """A point to go on from: whatever it is, it has no error."""
    return Real(+real(value).mid)


def climb(likelihood: Likelihood, start: Point, parameters: Sequence[Parameter], fast: bool) -> Climb:
    """Climb in `parameters` from `start`, which holds the other free parameters too."""
    point = {**start, **{parameter.name: middle(start[parameter.name]) for parameter in parameters}}
    scales = [scale_of(parameter) for parameter in parameters]
    found = Climb()
    slopes = _slopes(likelihood, point, parameters, fast)
    while slopes and len(found.path) < ITERATIONS.most:
        found.height, score, information = slopes
        found.path.append((point, found.height))
        found.lost = _lost(likelihood, start, point, parameters)
        if found.lost:
            break
        units, bends = zip(
            *(s.derivatives(point[p.name]) for s, p in zip(scales, parameters, strict=True)), strict=True
        )
        size = range(len(parameters))
        matrix = [
            [middle(information[i][j] * units[i] * units[j] - (i == j) * score[i] * bends[i]) for j in size]
            for i in size
        ]
        inverse, concave = _inverse(matrix)
        steps = [real(dot(row, [slope * unit for slope, unit in zip(score, units, strict=True)])) for row in inverse]
        # A location has no natural size, so its standard error serves as one.
        sizes = [magnitude(point[parameters[i].name]) + sqrt(inverse[i][i]) if scales[i] is PLAIN else 1 for i in size]
        grain = Fraction(1, 10 ** (precision() - 3))
        if all(abs(step.mid) <= 2 * step.error or abs(step) < sizes[i] * grain for i, step in enumerate(steps)):
            doubts = [Real(Decimal(0), 2 * (abs(step.mid) + step.error), step.rough) for step in steps]
            if concave and all(Real(doubt.error) < sizes[i] * _LOOSEST for i, doubt in enumerate(doubts)):
                errors = [doubt * unit for doubt, unit in zip(doubts, units, strict=True)]
                found.summit = point | {
                    p.name: point[p.name] + error for p, error in zip(parameters, errors, strict=True)
                }
                found.height += total(slope * error for slope, error in zip(score, errors, strict=True))
            break
        longest = max((abs(step) for step, scale in zip(steps, scales, strict=True) if scale is not PLAIN), default=0)
        share = min(1, divide(_LONGEST_STEP, middle(longest))) if longest else 1
        for halving in range(_HALVINGS):
            moves = zip(parameters, scales, steps, strict=True)
            trial = point | {
                p.name: middle(scale.move(point[p.name], middle(step * divide(share, 2**halving))))
                for p, scale, step in moves
            }
            slopes = _slopes(likelihood, trial, parameters, fast)
            if slopes and ((gain := real(slopes[0] - found.height)) > 0 or gain.may_be_zero):
                point = trial
                break
            slopes = None
    return found


def _slopes(likelihood: Likelihood, point: Point, parameters: Sequence[Parameter], fast: bool) -> Slopes | None:
    """None where a step has gone too far for the likelihood to have a value."""
    try:
        return likelihood.slopes(point, parameters, fast) if likelihood.allows(point) else None
    except (Undefined, Imprecise, decimal.Overflow):
        return None


def _inverse(matrix: Matrix) -> tuple[list[list[Real]], bool]:
    """The inverse, and whether the surface is concave. If not, the diagonal is raised until the step leads uphill."""
    size = range(len(matrix))
    for damping in (0, *(Fraction(4**power, 30) for power in range(60))):
        raised = [[matrix[i][j] + (i == j) * damping * (magnitude(matrix[i][i]) or 1) for j in size] for i in size]
        try:
            return [[middle(entry) for entry in row] for row in factorise(raised).inverse()], not damping
        except NotPositiveDefinite:
            continue
    raise Imprecise


def _lost(
    likelihood: Likelihood, start: Point, point: Point, parameters: Sequence[Parameter]
) -> tuple[Parameter, bool] | None:
    estimator = likelihood.model.estimator
    for parameter in parameters:
        value, first = point[parameter.name], start[parameter.name]
        if scale_of(parameter) is not PLAIN:
            endless = estimator.limit and not estimator.limit_unless and parameter.name != "scale" and value > _ENDLESS
            if endless or value > first * _FARTHEST or value * _FARTHEST < first:
                return parameter, value > first
    return None
