"""The scale on which a parameter has no bounds: its logarithm if it is positive, its log-odds if a probability."""

from collections.abc import Callable
from typing import Any, NamedTuple

from probcli.core.families.parameters import Parameter
from probcli.core.formula.expr import Expr, Num
from probcli.core.formula.operators import exp
from probcli.core.numeric.real import Number


class Scale(NamedTuple):
    """`moved` is θ after a step on this scale; `first` and `second` are the derivatives of that, at a step of 0.

    Those two take a formula or a number, and give the same kind.
    """

    name: str
    moved: Callable[[Expr, Expr], Expr]
    first: Callable[[Any], Any]
    second: Callable[[Any], Any]

    def move(self, theta: Number, step: Number) -> Number:
        """The same as `moved`, for numbers."""
        return self.moved(Num(theta), Num(step)).value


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
