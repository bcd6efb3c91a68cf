"""Sums over many rows in floats, each with a bound on its error."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from probcli.core.data.bounds import ROUNDING
from probcli.core.errors import Undefined
from probcli.core.formula.arrays import array_function
from probcli.core.formula.expr import Operator, apply_plainly
from probcli.core.mle.program import RowProgram
from probcli.core.numeric.numbers import to_float
from probcli.core.numeric.real import Number, real, rough

# So many roundings cover a row's few operations and the pairwise sum; so many more, SciPy's incomplete functions.
_ROUNDINGS, _SPECIAL_ROUNDINGS = 16, 64
# An input is moved by this many times its error, so that the effect stands clear of rounding.
_NUDGE = 64
# A block stays in the processor's cache. The rows' sensitivity to their inputs is measured on a few of them.
_BLOCK, _PROBED = 32_768, 1_024


class OutOfRange(Undefined):
    """A sum over the rows that has overflowed."""

    def __init__(self) -> None:
        super().__init__("The likelihood of these data is past the limit of floating point, about 1e308. Rescale them.")


class FloatRows:
    """Values, their weights unless all are 1, and unless all were observed a 1 for each that was."""

    def __init__(self, x: Any, weights: Any, observed: Any = None) -> None:
        self.x, self.weights, self.observed = x, weights, observed
        self._kinds: dict[bool, FloatRows] = {}
        self._ends = [x.argmin(), x.argmax()] if len(x) > _PROBED else []
        self._last: tuple[object, Any] = None, None

    @classmethod
    def counted(cls, tally: Mapping[Number, int]) -> FloatRows:
        """The rows of a tally: each value once, with its count as its weight."""
        return cls(np.array([to_float(x) for x in tally]), np.array([to_float(count) for count in tally.values()]))

    def only(self, observed: bool | None) -> FloatRows:
        """The rows that were observed, or those that were censored; for None, all."""
        if observed is None:
            return self
        if observed not in self._kinds:
            kept = self.observed == observed
            self._kinds[observed] = FloatRows(self.x[kept], None if self.weights is None else self.weights[kept])
        return self._kinds[observed]

    def sums(
        self, program: RowProgram, constants: Mapping[int, Number], own: Mapping[str, Callable[..., Any]]
    ) -> list[Number]:
        """Σ of each of the program's formulas. `own` has the functions that are one model's own, by name."""
        floats = {slot: to_float(value) for slot, value in constants.items()}

        def apply(operator: Operator, arrays: list[Any]) -> Any:
            if operator.name in ("I", "within"):  # A piece's indicator and its stand-in for x take arrays as they are.
                return apply_plainly(operator, arrays)
            return (own.get(operator.name) or array_function(operator.name))(*arrays)

        def run(x: Any, moved: Mapping[int, float]) -> Any:
            return np.broadcast_arrays(x, *program.run({**floats, **moved, program.x: x}, apply))[1:]

        with np.errstate(all="ignore"):
            # A fit asks again at its last point, once it knows how far that may be from the maximum.
            if self._last[0] != (key := (program, floats)):
                self._last = key, self._totals(run, len(program.outputs))
            sums, sizes = self._last[1]
            errors = self._inherited(constants, run) + _ROUNDINGS * ROUNDING * sizes
            if any(operator.name in own for _, operator, _ in program.operations):
                errors += ROUNDING * (_SPECIAL_ROUNDINGS * sizes + 4 * self._weights(np.arange(len(self.x))).sum())
        if not np.isfinite(errors).all():
            raise OutOfRange
        return [rough(value, error) for value, error in zip(sums, errors, strict=True)]

    def plain_sum(self, function: Callable[[Any], Any]) -> float:
        """Σ `function`(xᵢ), with no bound on its error."""
        with np.errstate(all="ignore"):
            found = float((function(self.x) * (1 if self.weights is None else self.weights)).sum())
        if not math.isfinite(found):
            raise OutOfRange
        return found

    def _weights(self, rows: Any) -> Any:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def _totals(self, run: Callable[..., Any], count: int) -> tuple[list[float], Any]:
        """The sums, and the sums of the sizes of their terms."""
        sums: list[list[float]] = [[] for _ in range(count)]
        sizes = np.zeros(count)
        for start in range(0, len(self.x), _BLOCK):
            block = slice(start, start + _BLOCK)
            for index, values in enumerate(run(self.x[block], {})):
                weighted = values if self.weights is None else values * self.weights[block]
                sums[index].append(weighted.sum())
                sizes[index] += np.abs(weighted).sum()
        if not np.isfinite(sizes).all():
            raise OutOfRange
        return [math.fsum(parts) for parts in sums], sizes

    def _inherited(self, constants: Mapping[int, Number], run: Callable[..., Any]) -> Any:
        """How far the sums move when the data and each constant are off by their errors, every row the same way."""
        stride = max(1, len(self.x) // _PROBED)
        rows = np.concatenate([np.arange(0, len(self.x), stride), self._ends]).astype(int)
        weights = self._weights(rows)
        weights[: len(rows) - len(self._ends)] *= stride
        x = self.x[rows]
        plain = np.array(run(x, {}))
        moved = [run(x * (1 - 2 * _NUDGE * ROUNDING), {})]
        for slot, constant in constants.items():
            value, error = to_float(constant), float(real(constant).error)
            if error or value != constant:
                moved.append(run(x, {slot: value + _NUDGE * (error + abs(value) * ROUNDING)}))
        change = np.nan_to_num(np.abs(np.array(moved) - plain), nan=0.0, posinf=np.inf)
        return 2 * (change.sum(axis=0) * weights).sum(axis=1) / _NUDGE
