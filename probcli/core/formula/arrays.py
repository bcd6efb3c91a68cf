"""A formula evaluated over float arrays, for data too large for exact arithmetic."""

from collections.abc import Callable, Mapping
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np

from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Sym, symbols
from probcli.core.numeric.numbers import to_float


def _special(name: str) -> Callable[..., Any]:
    """A function of SciPy's, which is loaded only once it is called."""
    return lambda *arrays: getattr(import_module("scipy.special"), name)(*arrays)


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
    "Φ sf": lambda z: _special("ndtr")(-z),
    "sign": np.sign,
    "softplus": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "log1p": np.log1p,
    "1-exp": lambda x: -np.expm1(x),
    "factorial": lambda x: _special("gamma")(x + 1),
    "choose": _special("binom"),
    "Γ": _special("gamma"),
    "ln Γ": _special("gammaln"),
    "ln !": lambda k: _special("gammaln")(k + 1),
    "ln C": lambda n, k: -np.log1p(n) - _special("betaln")(n - k + 1, k + 1),
    "ψ": _special("digamma"),
    "ψ′": lambda x: _special("polygamma")(1, x),
}


def array_function(name: str) -> Callable[..., Any]:
    """The operator of this name as a function of float arrays."""
    if name not in _FUNCTIONS:
        raise InputError(f"'{name}' cannot be used as a number here.")
    return _FUNCTIONS[name]


def evaluate_arrays(expr: Expr, arrays: Mapping[str, Any]) -> Any:
    """`expr` with the named symbols as arrays or floats. Where it has no value the result is nan, for the caller."""
    if isinstance(expr, Sym) and expr.name in arrays:
        return arrays[expr.name]
    if not isinstance(expr, Call) or arrays.keys().isdisjoint(symbols(expr)):
        return to_float(expr.value)
    with np.errstate(all="ignore"):
        return array_function(expr.name)(*(evaluate_arrays(arg, arrays) for arg in expr.args))
