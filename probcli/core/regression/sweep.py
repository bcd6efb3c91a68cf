"""The sweep operator, on numpy arrays of floats or Decimals, and an inverse with a bound on its error.

Carrying an error bound through each step of an elimination makes it grow exponentially with the size. Here the
bound comes afterwards, from perturbation theory: if |δAᵢⱼ| ≤ ε·sᵢ·sⱼ, then |δx| ≤ 2·|A⁻¹|·(ε·s·(sᵀ|x|) + |δb|).
"""

from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, Vector, dot
from probcli.core.numeric.real import Imprecise, Number, Real, precision, real, working_digits
from probcli.core.regression.degenerate import CONVINCING_DIGITS, NEARLY_COLLINEAR, NoFit, settled

_SIMPLE_DENOMINATOR = 10**9


def sweep(table: Any, index: int) -> None:
    """Solve for one more unknown, in place; doing it again undoes it.

    With the set K swept, `table[K, K]` is the inverse of that block. For another j, `table[K, j]` holds the
    coefficients of j regressed on K, and `table[j, j]` what is left of its sum of squares.
    """
    pivot, column = table[index, index], table[:, index].copy()
    row = table[index] / pivot
    table -= np.outer(column, row)
    table[index], table[:, index] = row, -column / pivot
    table[index, index] = 1 / pivot


def _split(values: Vector) -> tuple[Any, Any]:
    reals = [real(value) for value in values]
    return np.array([x.mid for x in reals], object), np.array([x.error for x in reals], object)


class Inverse:
    """`Equations` for a matrix that is wide or not exact."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix, digits = matrix, precision()
        self._rough = any(map(_any_rough, matrix))
        # Twice the digits leave the rounding of the sweeps far below ε, whatever the condition number.
        self._digits = 2 * digits + 10
        with working_digits(self._digits):
            table, errors = (np.array(part) for part in zip(*map(_split, matrix), strict=True))
            self._sizes = np.sqrt(np.maximum(abs(table.diagonal()), errors.diagonal()))
            scales = np.outer(self._sizes, self._sizes)
            self._epsilon = max([Decimal(1).scaleb(-digits), *(errors[scales > 0] / scales[scales > 0])])
            for index in range(len(table)):
                weights, sizes = table[:index, index], self._sizes[:index]
                reach = self._sizes[index] + abs(weights) @ sizes
                if table[index, index] <= 4 * self._epsilon * reach**2:
                    if not self._rough and digits < CONVINCING_DIGITS:
                        raise Imprecise
                    doubts = 4 * self._epsilon * reach * (abs(table[:index, :index]) @ sizes)
                    raise NotPositiveDefinite(index, True, self._numbers(weights, doubts))
                sweep(table, index)
            self._inverse, self._magnitudes = table, abs(table)
            self._reach = self._magnitudes @ self._sizes
            if 2 * self._epsilon * (self._sizes @ self._reach) > 1:
                raise NoFit(NEARLY_COLLINEAR) if self._rough else Imprecise()

    def _numbers(self, values: Any, errors: Any, rough: bool = False) -> list[Number]:
        return [Real(Decimal(x), Decimal(e), rough or self._rough) for x, e in zip(values, errors, strict=True)]

    def solve(self, target: Vector) -> list[Number]:
        """A⁻¹·target."""
        with working_digits(self._digits):
            right, doubts = _split(target)
            x = self._inverse @ right
            errors = 2 * (self._epsilon * (self._sizes @ abs(x)) * self._reach + self._magnitudes @ doubts)
        return self._simple(x, target) or [*map(settled, self._numbers(x, errors, _any_rough(target)))]

    def _simple(self, x: Any, target: Vector) -> list[Number] | None:
        """The solution as short fractions, if they solve the equations exactly, as in data made up for a test."""
        if any(isinstance(value, Real) for value in target) or self._rough:
            return None
        guess: list[Number] = [Fraction(value).limit_denominator(_SIMPLE_DENOMINATOR) for value in x]
        gaps = (dot(row, guess) - value for row, value in zip(self._matrix, target, strict=True))
        return guess if all(not isinstance(gap, Real) and gap == 0 for gap in gaps) else None

    def form(self, vector: Vector) -> Number:
        """vᵀ·A⁻¹·v."""
        used = [index for index, value in enumerate(vector) if isinstance(value, Real) or value]
        if not used:
            return Fraction(0)
        with working_digits(self._digits):
            entries, doubts = _split([vector[index] for index in used])
            x = self._inverse[:, used] @ entries
            error = self._epsilon * (self._sizes @ abs(x)) ** 2 + 2 * abs(x[used]) @ doubts
            error += doubts @ self._magnitudes[np.ix_(used, used)] @ doubts
            return self._numbers([entries @ x[used]], [2 * error], _any_rough(vector))[0]


def _any_rough(values: Vector) -> bool:
    return any(isinstance(value, Real) and value.rough for value in values)
