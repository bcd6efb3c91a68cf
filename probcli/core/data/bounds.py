"""A derived column in floats, with a bound on each value's error."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from probcli.core.data.sample import no_value
from probcli.core.formula.arrays import array_function, evaluate_arrays
from probcli.core.formula.expr import Call, Expr, symbols
from probcli.core.numeric.real import rough

ROUNDING = 2.0**-53
LARGEST_WHOLE = 2.0**53

# An operand is moved by this many times its error, so that the effect stands clear of rounding.
_NUDGE = 64
# How many roundings an operation costs. A library's function may cost several.
_ROUNDINGS = dict.fromkeys(("neg", "abs", "min", "max", "floor", "ceil"), 0) | dict.fromkeys((*"+-*/", "sqrt"), 1)
_MOST_ROUNDINGS = 8


def evaluate_bounded(expr: Expr, columns: Mapping[str, Any]) -> tuple[Any, Any]:
    """The values of `expr` over columns that were rounded from decimals, and how far each may be from the truth."""
    with np.errstate(all="ignore"):
        values, errors = np.broadcast_arrays(*_bounded(expr, columns), next(iter(columns.values())))[:2]
    finite = np.isfinite(values) & np.isfinite(errors)
    if not finite.all():
        row = finite.argmin()
        raise no_value({name: rough(columns[name][row]) for name in symbols(expr) if name in columns})
    return values, errors


def _bounded(expr: Expr, columns: Mapping[str, Any]) -> tuple[Any, Any]:
    """The value and its error: that of the operation itself, and what those of its operands cause."""
    if not isinstance(expr, Call) or columns.keys().isdisjoint(symbols(expr)):
        value = evaluate_arrays(expr, columns)
        size = np.abs(value)
        return value, size * ROUNDING * ((value != np.rint(value)) | (size >= LARGEST_WHOLE))
    if expr.name in ("+", "*") and len(expr.args) > 2:
        return _bounded(expr.operator(expr.operator(*expr.args[:-1]), expr.args[-1]), columns)
    operands, doubts = zip(*(_bounded(arg, columns) for arg in expr.args), strict=True)
    function = array_function(expr.name)
    value = function(*operands)
    error = np.abs(value) * ROUNDING * _ROUNDINGS.get(expr.name, _MOST_ROUNDINGS)
    for place, doubt in enumerate(doubts):
        if expr.name == "ln":  # The commonest by far, and its slope is known.
            error = error + doubt / np.fmax(operands[0] - doubt, 0)
        elif np.any(doubt):
            error = error + _effect(function, operands, value, place, doubt)
    return value, error


def _effect(function: Callable[..., Any], operands: Sequence[Any], value: Any, place: int, doubt: Any) -> Any:
    """How far the `value` of one operation may move, when the operand in this place is off by `doubt`."""
    before, operand, after = operands[:place], operands[place], operands[place + 1 :]
    up, down = (function(*before, operand + way * doubt, *after) for way in (_NUDGE, -_NUDGE))
    change = np.fmax(np.abs(up - value), np.abs(down - value))
    # At a jump, as of floor, or at the edge of a domain, the change does not shrink with the nudge.
    jumps = np.isnan(up + down) | (np.abs(up + down - 2 * value) > change / 2)
    return np.where(jumps, change, change * (1.1 / _NUDGE))
