"""Derivatives of Σ ln S(xᵢ) by central differences, for the families whose tail has none in closed form."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import factorial
from typing import TYPE_CHECKING

from probcli.core.families.estimator import X
from probcli.core.families.parameters import Parameter
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import evaluate
from probcli.core.mle.scales import PLAIN, middle, scale_of
from probcli.core.numeric.numbers import divide, magnitude, sqrt, to_float, total
from probcli.core.numeric.real import Number, Real, real, rough

if TYPE_CHECKING:
    from probcli.core.mle.likelihood import Likelihood, Point

# Points on each side, and their spacing as a share of the distance over which one row's term bends.
# Floats need wide steps and a high order; at the working precision, a tiny step does.
_IN_FLOATS, _PRECISELY = (9, Fraction(1, 13)), (2, Fraction(1, 10**8))


def _weight(reach: int, k: int) -> Fraction:
    """The weight of f(k) − f(−k) in the first derivative, with `reach` points on each side."""
    return Fraction((-1) ** (k + 1) * factorial(reach) ** 2, k * factorial(reach - k) * factorial(reach + k))


def _extrapolated(changes: Sequence[Number]) -> Number:
    """The weighted sum, with its distance from that of the next lower order as a further error."""
    orders = len(changes), len(changes) - 1
    best, lesser = (total(_weight(m, k) * changes[k - 1] for k in range(1, m + 1)) for m in orders)
    return best + Real(Decimal(0), abs(real(best - lesser).mid), rough=True)


def differences(
    likelihood: Likelihood, point: Point, parameters: Sequence[Parameter], curvatures: Sequence[Number], fast: bool
) -> tuple[list[Number], dict[tuple[int, int], Number]]:
    """The first derivatives, and the second by pair i ≥ j. The `curvatures` of the other terms set the steps."""
    model, part = likelihood.model, likelihood.model.numerical_part
    assert part
    reach, share = _IN_FLOATS if fast else _PRECISELY
    centre = {**likelihood.fixed, **{name: middle(value) for name, value in point.items()}}
    scales = [scale_of(parameter) for parameter in parameters]
    slopes, bends = zip(*(s.derivatives(centre[p.name]) for s, p in zip(scales, parameters, strict=True)), strict=True)

    def spacing(i: int) -> Number:
        if scales[i] is PLAIN and model.family.standard:
            steepness = derivative(model.family.standard(X, *model.arguments), parameters[i].symbol)
            return divide(share, magnitude(evaluate(steepness, likelihood.known(centre))))
        bending = divide(magnitude(curvatures[i]) * slopes[i] * slopes[i], likelihood.sums.events)
        return divide(share, sqrt(middle(bending)) if bending > 1 else 1)

    steps = [middle(spacing(i)) for i in range(len(parameters))]
    units = [step * slope for step, slope in zip(steps, slopes, strict=True)]
    here = real(likelihood.values([part], centre, fast)[0])

    def at(direction: Sequence[int], k: int) -> Number:
        moved = {parameters[i].name: scales[i].move(centre[parameters[i].name], k * steps[i]) for i in direction}
        if not fast:
            return likelihood.values([part], centre | moved)[0]
        # Points so near one another share one bound on their error.
        rows, log_sf = likelihood.sums.floats.only(observed=False), model.array_functions()["ln S"]
        values = [to_float({**centre, **moved}[parameter.name]) for parameter in model.parameters]
        return rough(rows.plain_sum(lambda x: log_sf(x, *values)), float(here.error))

    def along(*direction: int) -> tuple[Number, Number]:
        sides = [(k, at(direction, k), at(direction, -k)) for k in range(1, reach + 1)]
        first = _extrapolated([ahead - behind for _, ahead, behind in sides])
        return first, _extrapolated([(ahead + behind - 2 * here) * Fraction(2, k) for k, ahead, behind in sides])

    axes = [along(i) for i in range(len(parameters))]
    # The point has an error of its own. Over a tenth of the bending distance, no curvature changes by its own size.
    doubt = total(divide(Real(real(point[p.name]).error), unit) for p, unit in zip(parameters, units, strict=True))
    drift = Real(Decimal(1), real(10 * share * doubt).mid, rough=True)
    score = [divide(first, unit) for (first, _), unit in zip(axes, units, strict=True)]
    second: dict[tuple[int, int], Number] = {}
    for i, unit in enumerate(units):
        second[i, i] = drift * divide(axes[i][1] - score[i] * bends[i] * steps[i] * steps[i], unit * unit)
        for j in range(i):
            second[i, j] = drift * divide(along(i, j)[1] - axes[i][1] - axes[j][1], 2 * unit * units[j])
    return score, second
