"""A formula evaluated over float arrays, for data too large for exact arithmetic."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Sym, symbols
from probcli.core.numeric.numbers import to_float


def _special(name: str) -> Callable[..., Any]:
    def function(*arrays: Any) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*arrays)

    return function


def _folding(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *arrays: reduce(function, arrays)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": _folding(np.add),
    "*": _folding(np.multiply),
    "min": _folding(np.minimum),
    "max": _folding(np.maximum),
    "-": np.subtract,
    "/": np.divide,
    "^": np.power,
    "neg": np.negative,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "abs": np.abs,
    "mod": np.mod,
    "floor": np.floor,
    "ceil": np.ceil,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "Φ cdf": _special("ndtr"),
    "log1p": np.log1p,
    "1-exp": lambda x: -np.expm1(x),
    "factorial": lambda x: _special("gamma")(x + 1),
    "choose": _special("binom"),
    "Γ": _special("gamma"),
    "ln Γ": _special("gammaln"),
    "ψ": _special("digamma"),
}


def evaluate_arrays(expr: Expr, arrays: Mapping[str, Any]) -> Any:
    """`expr` with the named symbols as arrays or floats. Where it has no value the result is nan, for the caller."""
    if isinstance(expr, Sym) and expr.name in arrays:
        return arrays[expr.name]
    if not isinstance(expr, Call) or arrays.keys().isdisjoint(symbols(expr)):
        return to_float(expr.value)
    if expr.name not in _FUNCTIONS:
        raise InputError(f"'{expr.name}' cannot be used as a number here.")
    with np.errstate(all="ignore"):
        return _FUNCTIONS[expr.name](*(evaluate_arrays(arg, arrays) for arg in expr.args))
