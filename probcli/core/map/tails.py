"""A quantile of a distribution whose tails are costly integrals, found in few steps."""

from collections.abc import Callable

from probcli.core.map.axis import LogAxis
from probcli.core.map.curve import FLOAT_REACH
from probcli.core.numeric.numbers import ln, to_float
from probcli.core.numeric.real import Number, real

# The probability below a point, or if told so above it, to within an error that is allowed.
Tail = Callable[[Number, bool, float], Number]

# The errors allowed in a tail, as shares of the one that is sought: far from the answer, and at it.
COARSE, FINE = 1e-4, 3e-12
_SECANT_STEPS = 40


def where_tail_is(axis: LogAxis, tail: Tail, target: Number, upper: bool, slope: float) -> Number | None:
    """Where a tail equals `target`, by secants on its logarithm, which is nearly straight along the axis.

    The search starts at the axis's centre, with a guess at the `slope` there. None if it does not settle.
    """
    way = -1 if upper else 1

    def miss(u: float, slack: float) -> tuple[float, float]:
        """How far the logarithm is from its target, signed so as to rise with u, and the error in that."""
        found = real(tail(axis.point(u), upper, slack * to_float(target)))
        if found.may_be_zero or found < 0:
            return -40.0 * way, 0.0
        gap = real(ln(found / target))
        return way * to_float(gap), float(gap.error)

    u, slack, bracket = 0.0, COARSE, [-FLOAT_REACH, FLOAT_REACH]
    value, error = miss(u, slack)
    for _ in range(_SECANT_STEPS if slope > 0 else 0):
        if slack == FINE and abs(value) <= max(error, FINE):
            return axis.near(u, min(2 * (abs(value) + error) / slope + abs(u) * 1e-15, FLOAT_REACH))
        if abs(value) > error:
            bracket[value > 0] = u
            slack = min(max(COARSE * abs(value) ** 3, FINE), slack)
        else:
            slack = FINE
        moved = _stepped(u, -value / slope, *bracket)
        before, blur = value, error
        value, error = miss(moved, slack)
        if (value - before) * (moved - u) > 0 and abs(value - before) > 10 * (error + blur):
            slope = (value - before) / (moved - u)
        u = moved
    return None


def _stepped(u: float, step: float, below: float, above: float) -> float:
    """The secant's step, cut to a safe length; or the middle of the bracket, if it would leave that."""
    longest = 4 + 2 * abs(u)
    moved = u + max(-longest, min(step, longest))
    return moved if below < moved < above else (below + above) / 2
