"""The scale on which a parameter has no bounds: its logarithm if it is positive, its log-odds if a probability."""

from collections.abc import Callable
from typing import NamedTuple

from probcli.core.families.parameters import Parameter
from probcli.core.formula.expr import Expr, Num, Operand, as_expr
from probcli.core.formula.operators import exp
from probcli.core.numeric.real import Number, Real, real


class Scale(NamedTuple):
    """`moved` is θ after a step on this scale; `first` and `second` are the derivatives of that, at a step of 0."""

    name: str
    moved: Callable[[Expr, Expr], Expr]
    first: Callable[[Expr], Operand]
    second: Callable[[Expr], Operand]

    def move(self, theta: Number, step: Number) -> Number:
        return self.moved(Num(theta), Num(step)).value

    def derivatives(self, theta: Number) -> tuple[Number, Number]:
        return as_expr(self.first(Num(theta))).value, as_expr(self.second(Num(theta))).value


PLAIN = Scale("plain", lambda theta, step: theta + step, lambda theta: 1, lambda theta: 0)
LOG = Scale("log", lambda theta, step: theta * exp(step), lambda theta: theta, lambda theta: theta)
LOG_ODDS = Scale(
    "log-odds",
    lambda p, step: p * exp(step) / (1 - p + p * exp(step)),
    lambda p: p * (1 - p),
    lambda p: p * (1 - p) * (1 - 2 * p),
)


def scale_of(parameter: Parameter) -> Scale:
    """The scale on which this parameter runs over all numbers."""
    domain = parameter.domain
    if domain.low != 0:
        return PLAIN
    return LOG_ODDS if domain.high == 1 else LOG


def middle(value: Number) -> Real:
    """A point to go on from: whatever it is, it has no error."""
    return Real(+real(value).mid)
