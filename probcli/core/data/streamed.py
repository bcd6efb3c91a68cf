"""Large data after their one pass: statistics with bounds on what rounding has cost."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from probcli.core.data.bounds import LARGEST_WHOLE, ROUNDING, evaluate_bounded
from probcli.core.data.running import WIDE, RunningMoments
from probcli.core.data.sample import Needs, Quantity, Sample, tree
from probcli.core.errors import Limit
from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number, Real, real, rough

POWERS = Limit(308, "for the power of ten of a sum of squares or higher powers, in data too large to be exact")

# A term of numpy's pairwise sum of a block is rounded at most this often, forming it included.
_ROUNDINGS = 48
_WIDE_ROUNDING = np.finfo(WIDE).eps / 2
_UNDERFLOW = WIDE(np.finfo(float).smallest_subnormal)

# For each column, how often each value occurs.
Tallies = Mapping[str, Mapping[float, int]]
# A group, and a term of it.
_Place = tuple[int, int]


class RowArrays(NamedTuple):
    """Some rows: an array for each column, and their weights unless those are all 1."""

    columns: Mapping[str, Any]
    weights: Any | None

    def weights_or_ones(self) -> Any:
        return np.ones(len(next(iter(self.columns.values())))) if self.weights is None else self.weights


class Pass(NamedTuple):
    """What the pass left, for all groups. `merges` counts the blocks.

    `blurred` are the places of the columns in which different numbers may have become the same float.
    """

    columns: tuple[str, ...]
    terms: Mapping[Expr, int]
    moments: RunningMoments
    merges: int
    weighted: bool
    needs: Needs
    blurred: Sequence[int]


class StreamedSample(Sample):
    """A sample of large data, of which one pass has left sums in floats."""

    exact = False

    def __init__(self, whole: Pass, group: int, sketch: RowArrays, kept: RowArrays | None, tallies: Tallies) -> None:
        self._pass, self._moments, self._group = whole, whole.moments, group
        self._sketch, self._kept, self._tallies = sketch, kept, tallies
        self.columns, self.weighted = whole.columns, whole.weighted
        self.n, self.rows = int(whole.moments.n[group]), int(whole.moments.rows[group])
        self._merging = (_ROUNDINGS + 4 * whole.merges) * _WIDE_ROUNDING
        self._summing = _ROUNDINGS * ROUNDING + self._merging

    def total(self, term: Quantity) -> Number:
        at = self._place(term)
        if self._is_constant(at):
            return self.n * self.least(term)
        total = _bounded(self._moments.mean[at], self._noise(at)) * self.n
        return _snapped(total) if self._is_whole(at) else total

    def comoment(self, first: Quantity, second: Quantity) -> Number:
        x, y = self._place(first), self._place(second)
        if self._is_constant(x) or self._is_constant(y):
            return Fraction(0)
        noise_x, noise_y, sd_x, sd_y = self._noise(x), self._noise(y), self._sd(x), self._sd(y)
        # Centring a block on a rounded mean adds only a term of the second order.
        centring = (noise_x + ROUNDING * self._size(x)) * (noise_y + ROUNDING * self._size(y))
        error = 2 * (noise_x * sd_y + noise_y * sd_x) + 4 * centring + self._summing * sd_x * sd_y + _UNDERFLOW
        found = _bounded(self._products(x, y), self.n * error)
        if not (self._is_whole(x) and self._is_whole(y)):
            return found
        product = divide(self.total(first) * self.total(second), self.n)
        raw = _snapped(found + product)
        return found if isinstance(raw, Real) or isinstance(product, Real) else raw - product

    def central(self, term: Quantity, power: int) -> Number:
        at = self._place(term)
        if power == 2 or self._is_constant(at):
            return self.comoment(term, term)
        if not self._pass.needs.higher:
            raise LookupError("Higher moments of large data need Needs(higher=True).")
        moments = self._moments
        largest = max(-moments.least[at], moments.greatest[at])
        shift = 2 * (moments.worst[at] + (2 * ROUNDING + self._merging) * largest)
        # The root mean fourth power bounds every lower mean of the deviations' sizes.
        reach = (abs(moments.fourth[at]) / self.n) ** 0.25 + shift
        error = power * shift * reach ** (power - 1) + 4 * self._summing * reach**power + _UNDERFLOW
        return _bounded((moments.third if power == 3 else moments.fourth)[at], self.n * error)

    def least(self, term: Quantity) -> Number:
        return self._value(self._moments.least[self._place(term)], self._place(term))

    def greatest(self, term: Quantity) -> Number:
        return self._value(self._moments.greatest[self._place(term)], self._place(term))

    def tally(self, column: str) -> Mapping[Number, int]:
        if column not in self._tallies:
            raise LookupError("A tally of large data needs Needs(tally=True).")
        found = self._tallies[column]
        return {_cell(x): found[x] for x in sorted(found)}

    def ranked(self, term: Quantity, ranks: Sequence[int]) -> list[Number]:
        values = self.floats(term)
        if self.weighted:
            order = np.argsort(values)
            found = values[order[np.searchsorted(np.cumsum(self.float_weights()[order]), ranks, side="right")]]
        else:
            found = np.partition(values, ranks)[list(ranks)]
        if isinstance(tree(term), Sym):
            return list(map(_cell, found))
        worst = evaluate_bounded(tree(term), self._rows().columns)[1].max()
        return [rough(x, worst) for x in found]

    def floats(self, term: Quantity) -> Any:
        expr, columns = tree(term), self._rows().columns
        return columns[expr.name] if isinstance(expr, Sym) else evaluate_bounded(expr, columns)[0]

    def float_weights(self) -> Any:
        return self._rows().weights_or_ones()

    def sketch(self, column: str) -> list[tuple[float, float]]:
        if column in self._tallies and len(self._tallies[column]) <= 10_000:
            return [(value, float(count)) for value, count in self._tallies[column].items()]
        values, weights = self._sketch.columns[column], self._sketch.weights_or_ones()
        if not len(values):
            return [(float(self.mean(column)), float(self.n))]
        return list(zip(values.tolist(), (weights * (self.n / weights.sum())).tolist(), strict=True))

    def _rows(self) -> RowArrays:
        if self._kept is None:
            raise LookupError("The rows of large data need Needs(keep=True).")
        return self._kept

    def _place(self, term: Quantity) -> _Place:
        if tree(term) not in self._pass.terms:
            raise LookupError(f"For large data, {term} must be among the columns or in Needs(derived=…).")
        return self._group, self._pass.terms[tree(term)]

    def _products(self, x: _Place, y: _Place) -> Any:
        if x == y:
            return self._moments.squares[x]
        if not self._pass.needs.cross:
            raise LookupError("The comoment of two terms of large data needs Needs(cross=True).")
        return self._moments.cross[(*min(x, y), max(x, y)[1])]

    def _is_column(self, at: _Place) -> bool:
        return at[1] < len(self.columns)

    def _is_whole(self, at: _Place) -> bool:
        return self._is_column(at) and not self._moments.fractional[at]

    def _is_constant(self, at: _Place) -> bool:
        """A derived term that only rounds to one float is not constant, and nor are numbers too long for one."""
        least, greatest = self._moments.least[at[0]], self._moments.greatest[at[0]]
        places = [at[1]] if self._is_column(at) else range(len(self.columns))
        if self.rows > 1 and not set(places).isdisjoint(self._pass.blurred):
            return False
        return all(least[place] == greatest[place] and abs(least[place]) < LARGEST_WHOLE for place in places)

    def _value(self, value: Any, at: _Place) -> Number:
        if self._is_column(at) and at[1] not in self._pass.blurred and _is_exact(float(value)):
            return Fraction(int(value))
        return rough(value, self._moments.worst[at])

    def _sd(self, at: _Place) -> Any:
        return np.sqrt(self._moments.squares[at] / self.n + _UNDERFLOW)

    def _size(self, at: _Place) -> Any:
        """A bound on the root mean square of the values."""
        widest = max(-self._moments.least[at], self._moments.greatest[at])
        return np.fmin(np.hypot(self._moments.mean[at], self._sd(at)), widest)

    def _noise(self, at: _Place) -> Any:
        """A bound on the root mean square of their errors, with that of merging them put down to the values."""
        rounded = ROUNDING if self._is_column(at) and not self._is_whole(at) else 0
        return (rounded + self._merging) * self._size(at) + np.sqrt(self._moments.noise[at] / self.n)


def _is_exact(value: float) -> bool:
    return value.is_integer() and abs(value) < LARGEST_WHOLE


def _cell(value: float) -> Number:
    return Fraction(int(value)) if _is_exact(value) else rough(value)


def _bounded(value: Any, error: Any) -> Real:
    """A float with a bound on its error, as a number."""
    if not np.isfinite([value, error]).all():
        raise POWERS.error()
    middle = real(Fraction(*value.as_integer_ratio()))
    return Real(middle.mid, middle.error + Decimal(np.format_float_scientific(error * 1.01, 3)), rough=True)


def _snapped(value: Number) -> Number:
    """A value known to be whole is known exactly, once its error is below a half."""
    return Fraction(round(value.mid)) if isinstance(value, Real) and value.error < Decimal("0.5") else value
