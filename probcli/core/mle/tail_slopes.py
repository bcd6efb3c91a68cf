"""Derivatives of Σ ln S(xᵢ) by central differences, for the families whose tail has none in closed form."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from math import factorial

from probcli.core.families.estimator import X
from probcli.core.families.parameters import Parameter
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Expr
from probcli.core.mle.model import Model
from probcli.core.mle.scales import PLAIN, scale_of
from probcli.core.mle.sums import Sums, Values
from probcli.core.numeric.numbers import divide, magnitude, midpoint, sqrt, to_float, total
from probcli.core.numeric.real import Number, Real, real, rough

ValueOf = Callable[[Expr, Values], Number]
Steps = Sequence[tuple[Parameter, Number]]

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


class Tail:
    """The sum near one point, moved along each parameter's own scale. `value_of` computes a formula at a point."""

    def __init__(self, model: Model, sums: Sums, value_of: ValueOf, point: Values, fast: bool) -> None:
        assert model.numerical_part
        self.model, self.sums, self.value_of, self.fast, self.sum = model, sums, value_of, fast, model.numerical_part
        self.reach, self.share = _IN_FLOATS if fast else _PRECISELY
        self.point, self.centre = point, {**model.fixed, **{name: midpoint(value) for name, value in point.items()}}
        self.here = real(value_of(self.sum, self.centre))

    def derivatives(self, curvatures: Mapping[Parameter, Number]) -> tuple[list[Number], dict[tuple[int, int], Number]]:
        """The first derivatives, and the second by pair i ≥ j. The `curvatures` of the other terms set the steps."""
        steps = [(p, midpoint(self._spacing(p, curvature))) for p, curvature in curvatures.items()]
        # How far one step moves each parameter.
        units = [step * scale_of(p).first(self.centre[p.name]) for p, step in steps]
        axes = [self._along([step]) for step in steps]
        drift = self._drift(list(curvatures), units)
        score, second = list[Number](), dict[tuple[int, int], Number]()
        for i, (p, step) in enumerate(steps):
            bend = scale_of(p).second(self.centre[p.name]) * step * step
            score.append(divide(axes[i][0], units[i]))
            second[i, i] = drift * divide(axes[i][1] - score[i] * bend, units[i] * units[i])
            for j in range(i):
                mixed = self._along([steps[i], steps[j]])[1] - axes[i][1] - axes[j][1]
                second[i, j] = drift * divide(mixed, 2 * units[i] * units[j])
        return score, second

    def _spacing(self, parameter: Parameter, curvature: Number) -> Number:
        """The step on the parameter's scale: a share of the distance over which one row's term bends."""
        model, scale = self.model, scale_of(parameter)
        if scale is PLAIN and model.family.standard:
            steepness = derivative(model.family.standard(X, *model.arguments), parameter.symbol)
            return divide(self.share, magnitude(self.value_of(steepness, self.centre)))
        slope = scale.first(self.centre[parameter.name])
        bending = divide(magnitude(curvature) * slope * slope, self.sums.events)
        return divide(self.share, sqrt(midpoint(bending)) if bending > 1 else 1)

    def _drift(self, parameters: Sequence[Parameter], units: Sequence[Number]) -> Real:
        """1, give or take the point's own error. Over a tenth of the bending distance, no curvature doubles."""
        errors = (Real(real(self.point[parameter.name]).error) for parameter in parameters)
        return Real(Decimal(1), real(10 * self.share * total(map(divide, errors, units))).mid, rough=True)

    def _along(self, steps: Steps) -> tuple[Number, Number]:
        """The first and second derivative in the number of these steps taken."""
        sides = [(k, self._at(steps, k), self._at(steps, -k)) for k in range(1, self.reach + 1)]
        first = _extrapolated([ahead - behind for _, ahead, behind in sides])
        return first, _extrapolated([(ahead + behind - 2 * self.here) * Fraction(2, k) for k, ahead, behind in sides])

    def _at(self, steps: Steps, k: int) -> Number:
        """The sum after k of each of these steps."""
        moved = self.centre | {p.name: scale_of(p).move(self.centre[p.name], k * step) for p, step in steps}
        if not self.fast:
            return self.value_of(self.sum, moved)
        # Points so near one another share one bound on their error.
        rows, log_sf = self.sums.floats.only(False), self.model.array_functions()["ln S"]
        values = [to_float(moved[parameter.name]) for parameter in self.model.parameters]
        return rough(rows.plain_sum(lambda x: log_sf(x, *values)), float(self.here.error))
