"""Matrices that are large or not exact, by python-flint. Importing this module loads it."""

import math
from bisect import bisect_left
from fractions import Fraction
from typing import Any

import flint

from probcli.core.numeric.balls import arb_mat, bits_for, context, from_ball, from_fmpq, to_ball, to_fmpq
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, Vector, dot
from probcli.core.numeric.numbers import CONVINCING_DIGITS, EXACT_BITS, affordable, is_rough, zero_if_vanishing
from probcli.core.numeric.real import Imprecise, Number, Real, precision

# The most bits that an exact power may take in all its entries together.
_MATRIX_BITS = 40_000_000
_SIMPLE_DENOMINATOR = 10**9


def in_balls(matrix: Matrix) -> Any:
    """Arb's matrix of balls that cover the entries, at its current precision."""
    return arb_mat([[to_ball(value) for value in row] for row in matrix])


def _in_fractions(matrix: Any) -> Any:
    return flint.fmpq_mat([[to_fmpq(value) for value in row] for row in matrix])


def _from_fractions(matrix: Any) -> list[list[Number]]:
    return [[affordable(from_fmpq(value)) for value in row] for row in matrix.tolist()]


def solve_exactly(matrix: Matrix, targets: Matrix) -> list[list[Number]]:
    """The X with matrix·X = targets, for fractions. The matrix must have an inverse."""
    return _from_fractions(_in_fractions(matrix).solve(_in_fractions(targets)))


def times_power(rows: Matrix, matrix: Matrix, exponent: int) -> list[list[Number]]:
    """rows·matrixⁿ, for probabilities: in fractions if they stay short, and otherwise in balls."""
    if _stays_exact(rows, matrix, exponent):
        return _from_fractions(_by_squaring(_in_fractions(rows), _in_fractions(matrix), exponent))
    # Each squaring doubles the error.
    with context.workprec(bits_for(precision()) + exponent.bit_length() + 30):
        enclosed = _by_squaring(in_balls(rows), in_balls(matrix), exponent)
        return [[0 if ball.is_zero() else from_ball(ball) for ball in row] for row in enclosed.tolist()]


def _by_squaring(rows: Any, square: Any, exponent: int) -> Any:
    """flint's own power is one call, which no time limit could interrupt."""
    while exponent:
        exponent, is_odd = divmod(exponent, 2)
        if is_odd:
            rows = rows * square
        if exponent:
            square = square * square
    return rows


def _stays_exact(rows: Matrix, matrix: Matrix, exponent: int) -> bool:
    """The denominators of the power divide that of the matrix to the same power."""
    if any(isinstance(value, Real) for row in [*rows, *matrix] for value in row):
        return False
    denominator = math.lcm(*{value.denominator for row in matrix for value in row if not isinstance(value, Real)})
    return exponent * math.log2(denominator) <= min(EXACT_BITS, _MATRIX_BITS / len(matrix) ** 2)


class Inverse:
    """That of a matrix of sums of products, A, with a certain bound on all that comes of it.

    A bound that is carried through each step of an elimination grows exponentially with the size. Here it comes
    afterwards: any guess x at A⁻¹·b is off by just A⁻¹·r, where r is the residual b − A·x.
    """

    def __init__(self, matrix: Matrix) -> None:
        self._matrix, self._rough = matrix, any(is_rough(*row) for row in matrix)
        # Twice the digits leave the rounding far below the errors of the entries.
        self._bits = 2 * bits_for(precision())
        with context.workprec(self._bits):
            self._balls = in_balls(matrix)
            self._inverse = _inverted(self._balls)
            if self._inverse is None:
                raise self._fault()

    def _fault(self) -> Exception:
        """Which row is the first that may depend on those before it, once more digits will not tell them apart."""
        if not self._rough and precision() < CONVINCING_DIGITS:
            return Imprecise()

        def corner(size: int) -> Matrix:
            return [row[:size] for row in self._matrix[:size]]

        index = bisect_left(range(len(self._matrix)), True, key=lambda k: _inverted(in_balls(corner(k + 1))) is None)
        return NotPositiveDefinite(index, True, Inverse(corner(index)).solve(self._matrix[index][:index]))

    def _guess(self, vector: Vector) -> tuple[Any, Any, Any]:
        """The vector b as a column, a guess x at A⁻¹·b, and its residual."""
        b = arb_mat(len(vector), 1, map(to_ball, vector))
        x = (self._inverse * b).mid()
        return b, x, b - self._balls * x

    def solve(self, target: Vector) -> list[Number]:
        """A⁻¹·target."""
        with context.workprec(self._bits):
            _, x, r = self._guess(target)
            found = [from_ball(ball, self._rough or is_rough(*target)) for ball in (x + self._inverse * r).entries()]
        return self._as_fractions(found, target) or [*map(zero_if_vanishing, found)]

    def _as_fractions(self, found: list[Real], target: Vector) -> list[Number] | None:
        """The solution as short fractions, if they solve the equations exactly, as in data made up for a test."""
        guess: list[Number] = [Fraction(x.mid).limit_denominator(_SIMPLE_DENOMINATOR) for x in found]
        gaps = (dot(row, guess) - value for row, value in zip(self._matrix, target, strict=True))
        return guess if all(not isinstance(gap, Real) and gap == 0 for gap in gaps) else None

    def form(self, vector: Vector) -> Number:
        """vᵀ·A⁻¹·v."""
        with context.workprec(self._bits):
            v, x, r = self._guess(vector)
            found = (x.transpose() * (v + r) + r.transpose() * self._inverse * r)[0, 0]
            return from_ball(found, self._rough or is_rough(*vector))

    @property
    def determinant(self) -> Number:
        with context.workprec(self._bits):
            return from_ball(self._balls.det(), self._rough)


def _inverted(balls: Any) -> Any:
    """None if the matrix may be singular. Arb's test of that needs the diagonal scaled to 1."""
    scales = arb_mat(balls.nrows(), balls.nrows())
    for i in range(balls.nrows()):
        scales[i, i] = balls[i, i].rsqrt().mid()
    try:
        loose, near = (scales * (scales * balls * scales).solve(scales, algorithm=way) for way in ("precond", "approx"))
    except ZeroDivisionError:
        return None
    # Arb gives every entry the bound of the worst. A⁻¹ = C + (I − C·A)·A⁻¹, for any C, gives each its own.
    return near.mid() + (1 - near.mid() * balls) * loose
