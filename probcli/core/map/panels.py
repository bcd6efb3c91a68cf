"""A costly function replaced by Chebyshev series on adjoining panels, and the Gauss rule that then integrates it."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, legendre

# Gives a value and a bound on its error.
Sampled = Callable[[float], tuple[float, float]]

ROUNDING = 2.0**-52
_DEGREES = (8, 16, 32)
_NODES, _WEIGHTS = legendre.leggauss(16)


@dataclass(frozen=True)
class Panel:
    """A Chebyshev `series` that is within `error` of a function from `low` to `high`."""

    low: float
    high: float
    series: Any
    error: float


@cache
def _lobatto(degree: int) -> tuple[Any, Any]:
    """The nodes on 0 to 1, each degree's being among the next one's, and the matrix from values to a series."""
    nodes = -np.cos(np.pi * (np.arange(degree + 1) / degree))
    return (nodes + 1) / 2, np.linalg.inv(chebyshev.chebvander(nodes, degree))


def _panel(function: Sampled, low: float, high: float, slack: float) -> tuple[Panel, bool]:
    """The series of the least degree that serves, and whether one did."""
    for degree in _DEGREES:
        shares, matrix = _lobatto(degree)
        places = [low, *(low + (high - low) * shares[1:-1]).tolist(), high]
        values, errors = np.array([function(u) for u in places]).T
        series = matrix @ values
        noise = errors.max() + 4 * ROUNDING * np.abs(values).max()
        if (tail := np.abs(series[-3:]).sum()) <= noise + slack:
            return Panel(low, high, series, 2 * (noise + tail)), True
    return Panel(low, high, series, 2 * (noise + np.abs(series[degree // 2 :]).sum())), False


def interpolate(
    function: Sampled, edges: Sequence[float], splits: int, slack: Callable[[float, float], float]
) -> list[Panel]:
    """A panel is halved until its error is down to the function's own plus its `slack`, or the `splits` run out."""
    waiting, panels, remembered = deque(pairwise(edges)), [], cache(function)
    while waiting:
        low, high = waiting.popleft()
        panel, settled = _panel(remembered, low, high, slack(low, high))
        if settled or splits <= 0 or not low < (middle := (low + high) / 2) < high:
            panels.append(panel)
        else:
            splits -= 1
            waiting += [(low, middle), (middle, high)]
    return sorted(panels, key=lambda panel: panel.low)


def values_at(panels: Sequence[Panel], u: Any, outside: float) -> tuple[Any, Any]:
    """The values and their errors at an array of places in rising order."""
    flat = np.ravel(u)
    values, errors = np.full(flat.shape, outside), np.zeros(flat.shape)
    for panel in panels:
        part = slice(flat.searchsorted(panel.low), flat.searchsorted(panel.high, "right"))
        if part.start < part.stop:
            shares = (flat[part] - panel.low) / (panel.high - panel.low)
            values[part], errors[part] = chebyshev.chebval(2 * shares - 1, panel.series), panel.error
    return values.reshape(np.shape(u)), errors.reshape(np.shape(u))


def gauss(edges: Any) -> tuple[Any, Any]:
    """The nodes and weights, with a row for each cell."""
    halves = np.diff(edges)[:, None] / 2
    return np.asarray(edges)[:-1, None] + halves * (1 + _NODES), halves * _WEIGHTS


@cache
def _running() -> Any:
    """From a cell's weighted values to their integral up to each of its nodes."""
    series = np.linalg.inv(legendre.legvander(_NODES, len(_NODES) - 1))
    return legendre.legval(_NODES, legendre.legint(series, lbnd=-1)) / _WEIGHTS[:, None]


def integral_up_to(weighted: Any) -> Any:
    """The integral from the first edge to each node, given the values there times their weights."""
    before = np.concatenate([[0], np.cumsum(weighted.sum(axis=1))[:-1]])
    return np.maximum(before[:, None] + weighted @ _running(), 0)
