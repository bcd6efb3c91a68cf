"""Small data, held whole and summed exactly."""

import math
import operator
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from typing import Any

from probcli.core.data.sample import Quantity, Sample, no_value, tree
from probcli.core.data.scaled import Datum, Scaled, as_number, row_bits, scale, within
from probcli.core.errors import Undefined
from probcli.core.formula.expr import Call, Expr, Sym, evaluate, symbols
from probcli.core.numeric.numbers import divide, is_finite, to_float
from probcli.core.numeric.real import Number, precision

# Past so many distinct rows, a term such as ln x is computed in floats.
_MOST_PRECISE_ROWS = 2_500
_FLOAT_BITS = 62


class ExactSample(Sample):
    """`ExactSample({"x": [1, 2, 3]})`, with a whole weight above 0 for each row if wanted."""

    exact = True

    def __init__(self, data: Mapping[str, Sequence[Datum]], weights: Sequence[int] | None = None) -> None:
        self.columns, self._data, self._weights = tuple(data), data, weights
        self.rows = len(data[self.columns[0]])
        self.weighted = weights is not None
        self.n = self.rows if weights is None else sum(weights)
        self._scaled: dict[Expr, tuple[Scaled, int]] = {}
        self._totals: dict[Scaled, int] = {}

    def total(self, term: Quantity) -> Number:
        x = self._column(term)
        return within(self._total(x) * x.unit, self.n * x.slack * x.unit, x.rough)

    def comoment(self, first: Quantity, second: Quantity) -> Number:
        x, y = self._column(first), self._column(second)
        error = 0
        if x.slack or y.slack:
            if self._is_constant(first) or self._is_constant(second):
                return Fraction(0)
            spread_x, spread_y = (math.isqrt(self._cross(z, z)) + 1 for z in (x, y))
            error = x.slack * spread_y + y.slack * spread_x + self.n * x.slack * y.slack  # By Cauchy-Schwarz.
        unit = x.unit * y.unit
        return within(Fraction(self._cross(x, y), self.n) * unit, error * unit, x.rough or y.rough)

    def central(self, term: Quantity, power: int) -> Number:
        if power == 2 or self._is_constant(term):
            return self.comoment(term, term)
        x, n = self._column(term), self.n
        total = self._total(x)
        deviations = [n * count - total for count in x.counts]
        shift, error = 2 * n * x.slack, 0
        if shift:
            error = power * shift * self._sum((abs(deviation) + shift) ** (power - 1) for deviation in deviations)
        unit = (x.unit / n) ** power
        return within(self._sum(deviation**power for deviation in deviations) * unit, error * unit, x.rough)

    def least(self, term: Quantity) -> Number:
        counts = self._column(term).counts
        return self._value(term, counts.index(min(counts)))

    def greatest(self, term: Quantity) -> Number:
        counts = self._column(term).counts
        return self._value(term, counts.index(max(counts)))

    def tally(self, column: str) -> Mapping[Number, int]:
        counts = self._column(column).counts
        found: Counter[int] = Counter()
        for count, weight in zip(counts, self.weights(), strict=True):
            found[count] += weight
        data = dict(zip(counts, self._data[column], strict=True))
        return {as_number(data[count]): found[count] for count in sorted(found)}

    def ranked(self, term: Quantity, ranks: Sequence[int]) -> list[Number]:
        order = sorted(range(self.rows), key=self._column(term).counts.__getitem__)
        passed = list(accumulate(map(self.weights().__getitem__, order)))
        return [self._value(term, order[bisect_right(passed, rank)]) for rank in ranks]

    def values(self, term: Quantity) -> Sequence[Number]:
        return _Values(self, term)

    def weights(self) -> Sequence[int]:
        return self._weights or [1] * self.rows

    def floats(self, term: Quantity) -> Any:
        import numpy as np

        return np.array(self._floats(term))

    def float_weights(self) -> Any:
        import numpy as np

        return np.array([to_float(weight) for weight in self.weights()])

    def sketch(self, column: str) -> list[tuple[float, float]]:
        return list(zip(self._floats(column), map(to_float, self.weights()), strict=True))

    def _floats(self, term: Quantity) -> list[float]:
        if isinstance(name := tree(term), Sym) and name.name in self._data:
            return list(map(float, self._data[name.name]))
        x = self._column(term)
        return [to_float(count * x.unit) for count in x.counts]

    def _value(self, term: Quantity, row: int) -> Number:
        return evaluate(tree(term), {name: as_number(self._data[name][row]) for name in self._inputs(term)})

    def _inputs(self, term: Quantity) -> list[str]:
        return [name for name in symbols(tree(term)) if name in self._data]

    def _is_constant(self, term: Quantity) -> bool:
        return all(len(set(self._data[name])) == 1 for name in self._inputs(term))

    def _sum(self, terms: Iterable[int]) -> int:
        return sum(terms if self._weights is None else map(operator.mul, terms, self._weights))

    def _total(self, x: Scaled) -> int:
        if x not in self._totals:
            self._totals[x] = self._sum(x.counts)
        return self._totals[x]

    def _cross(self, x: Scaled, y: Scaled) -> int:
        """n·Σ (x − x̄)(y − ȳ), in units."""
        return self.n * self._sum(map(operator.mul, x.counts, y.counts)) - self._total(x) * self._total(y)

    def _column(self, term: Quantity) -> Scaled:
        """A term's value in every row. One that is not exact is computed again if the precision has risen."""
        expr = tree(term)
        known, digits = self._scaled.get(expr, (None, 0))
        if known is None or (known.slack and not known.rough and digits < precision()):
            known = self._polynomial(expr) or self._row_by_row(expr)
            self._scaled[expr] = known, precision()
        return known

    def _polynomial(self, expr: Expr) -> Scaled | None:
        """`expr` in whole-number arithmetic, if it is a column, a constant or an affordable polynomial of them."""
        if isinstance(expr, Sym) and expr.name in self._data:
            return scale(self._data[expr.name])
        if not self._inputs(expr):
            one = scale([expr.value])
            return Scaled(one.counts * self.rows, one.unit, one.slack, one.rough)
        match expr:
            case Call("/", (top, bottom)) if not self._inputs(bottom):
                return self._polynomial(top * divide(1, bottom.value))
            case Call("-", (left, right)):
                return self._polynomial(left + -right)
            case Call("^", (base, exponent)) if not self._inputs(exponent):
                return _power(self._column(base), exponent.value)
            case Call("+" | "*" | "neg" as name, args):
                return _combined(name, list(map(self._column, args)))
        return None

    def _row_by_row(self, expr: Expr) -> Scaled:
        """Any term, evaluated once for each distinct row."""
        names = self._inputs(expr)
        rows = list(zip(*(self._data[name] for name in names), strict=True))
        distinct = list(dict.fromkeys(rows))
        if len(distinct) > _MOST_PRECISE_ROWS:
            return self._in_floats(expr, names)
        x = scale([_finite(expr, dict(zip(names, map(as_number, row), strict=True))) for row in distinct])
        counts = dict(zip(distinct, x.counts, strict=True))
        return Scaled([counts[row] for row in rows], x.unit, x.slack, x.rough)

    def _in_floats(self, expr: Expr, names: Sequence[str]) -> Scaled:
        """The same, for rows too many to evaluate precisely."""
        import numpy as np

        from probcli.core.data.bounds import evaluate_bounded

        values, errors = evaluate_bounded(expr, {name: self.floats(name) for name in names})
        places = _FLOAT_BITS - math.frexp(np.abs(values).max())[1]
        unit = Fraction(2) ** -places
        counts = np.ldexp(values, places).astype(np.int64).tolist()
        return Scaled(counts, unit, math.ceil(Fraction(errors.max()) / unit) + 1, rough=True)


def _power(x: Scaled, power: Number) -> Scaled | None:
    """None unless it is exact and affordable."""
    if x.slack or not isinstance(power, int | Fraction) or power.denominator != 1:
        return None
    return x**power.numerator if 0 <= power * x.bits <= row_bits(len(x.counts)) else None


def _combined(name: str, parts: Sequence[Scaled]) -> Scaled | None:
    """Their sum, product or negation. None unless it is exact and affordable."""
    if any(part.slack for part in parts) or sum(part.bits for part in parts) > row_bits(len(parts[0].counts)):
        return None
    return -parts[0] if name == "neg" else reduce(operator.add if name == "+" else operator.mul, parts)


def _finite(expr: Expr, row: Mapping[str, Number]) -> Number:
    """The value of `expr` in a row, which is refused if it has none."""
    try:
        value = evaluate(expr, row)
    except Undefined:
        raise no_value(row) from None
    if not is_finite(value):
        raise no_value(row)
    return value


class _Values(Sequence[Number]):
    """Makes each fraction when it is asked for, as a folded table shows only a few."""

    def __init__(self, sample: ExactSample, term: Quantity) -> None:
        self._sample, self._term = sample, term

    def __len__(self) -> int:
        return self._sample.rows

    def __getitem__(self, index: Any) -> Any:
        rows = range(len(self))[index]
        return [self[row] for row in rows] if isinstance(rows, range) else self._sample._value(self._term, rows)
