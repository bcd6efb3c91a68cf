"""Derivatives of Σ ln S(xᵢ) by central differences, for the families whose tail has none in closed form."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import factorial
from typing import TYPE_CHECKING

from probcli.core.calculus import derivative
from probcli.core.expr import evaluate
from probcli.core.families.estimator import X
from probcli.core.families.parameters import Parameter
from probcli.core.mle.scales import PLAIN, scale_of
from probcli.core.numbers import divide, magnitude, sqrt, total
from probcli.core.real import Number, Real, real

if TYPE_CHECKING:
    from probcli.core.mle.likelihood import Likelihood, Point

# Points on each side, and their spacing as a share of the distance over which one row's term bends.
_REACH, _SPACING = 5, Fraction(1, 20)


def _weight(reach: int, k: int) -> Fraction:
    """The weight of f(k) − f(−k) in the first derivative, with `reach` points on each side."""
    return Fraction((-1) ** (k + 1) * factorial(reach) ** 2, k * factorial(reach - k) * factorial(reach + k))


def _extrapolated(changes: Sequence[Number]) -> Number:
    """The weighted sum, with its distance from that of the next lower order as a further error."""
    best, lesser = (total(_weight(m, k) * changes[k - 1] for k in range(1, m + 1)) for m in (_REACH, _REACH - 1))
    return best + Real(Decimal(0), abs(real(best - lesser).mid), rough=True)


def differences(
    likelihood: Likelihood, point: Point, parameters: Sequence[Parameter], curvatures: Sequence[Number]
) -> tuple[list[Number], dict[tuple[int, int], Number]]:
    """The first derivatives, and the second by pair i ≥ j. The `curvatures` of the other terms set the steps."""
    model, part = likelihood.model, likelihood.model.numerical_part
    assert part
    scales = [scale_of(parameter) for parameter in parameters]
    slopes, bends = zip(*(s.derivatives(point[p.name]) for s, p in zip(scales, parameters, strict=True)), strict=True)

    def spacing(i: int) -> Number:
        if scales[i] is PLAIN and model.family.standard:
            steepness = derivative(model.family.standard(X, *model.arguments), parameters[i].symbol)
            return divide(_SPACING, magnitude(evaluate(steepness, likelihood.known(point))))
        bending = divide(magnitude(curvatures[i]) * slopes[i] * slopes[i], likelihood.sums.events)
        return divide(_SPACING, sqrt(max(Real(real(bending).mid), 1)))

    steps = [Real(real(spacing(i)).mid) for i in range(len(parameters))]

    def at(direction: set[int], k: int) -> Number:
        moved = {parameters[i].name: scales[i].move(point[parameters[i].name], k * steps[i]) for i in direction}
        return likelihood.values([part], {**point, **moved}, fast=True)[0]

    middle = at(set(), 0)

    def along(*direction: int) -> tuple[Number, Number]:
        sides = [(k, at(set(direction), k), at(set(direction), -k)) for k in range(1, _REACH + 1)]
        first = _extrapolated([ahead - behind for _, ahead, behind in sides])
        return first, _extrapolated([(ahead + behind - 2 * middle) * Fraction(2, k) for k, ahead, behind in sides])

    axes = [along(i) for i in range(len(parameters))]
    units = [step * slope for step, slope in zip(steps, slopes, strict=True)]
    score = [divide(first, unit) for (first, _), unit in zip(axes, units, strict=True)]
    second: dict[tuple[int, int], Number] = {}
    for i, unit in enumerate(units):
        second[i, i] = divide(axes[i][1] - score[i] * bends[i] * steps[i] * steps[i], unit * unit)
        for j in range(i):
            second[i, j] = divide(along(i, j)[1] - axes[i][1] - axes[j][1], 2 * unit * units[j])
    return score, second
