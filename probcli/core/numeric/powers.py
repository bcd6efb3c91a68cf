"""High powers of a matrix of probabilities. Importing this module loads python-flint."""

import math
from typing import Any

import flint

from probcli.core.numeric import balls
from probcli.core.numeric.matrices import Matrix
from probcli.core.numeric.numbers import EXACT_BITS, affordable
from probcli.core.numeric.real import Number, Real, precision

# The most bits that an exact power may take in all its entries together.
_MATRIX_BITS = 40_000_000


def times_power(rows: Matrix, matrix: Matrix, exponent: int) -> list[list[Number]]:
    """rows·matrixⁿ, by repeated squaring: in fractions if they stay short, and otherwise in Arb's balls."""
    if _stays_exact(rows, matrix, exponent):
        exact = _multiplied(flint.fmpq_mat, balls.to_fmpq, rows, matrix, exponent)
        return [[affordable(balls.from_fmpq(value)) for value in row] for row in exact]
    # Each squaring doubles the error.
    with balls.context.workprec(balls.bits_for(precision()) + exponent.bit_length() + 30):
        enclosed = _multiplied(flint.arb_mat, balls.to_ball, rows, matrix, exponent)
        return [[0 if ball.is_zero() else balls.from_ball(ball) for ball in row] for row in enclosed]


def _stays_exact(rows: Matrix, matrix: Matrix, exponent: int) -> bool:
    """The denominators of the power divide that of the matrix to the same power."""
    if any(isinstance(value, Real) for row in [*rows, *matrix] for value in row):
        return False
    denominator = math.lcm(*{value.denominator for row in matrix for value in row if not isinstance(value, Real)})
    return exponent * math.log2(denominator) <= min(EXACT_BITS, _MATRIX_BITS / len(matrix) ** 2)


def _multiplied(kind: Any, convert: Any, rows: Matrix, matrix: Matrix, exponent: int) -> Any:
    result, square = (kind([[convert(value) for value in row] for row in each]) for each in (rows, matrix))
    while exponent:
        exponent, is_odd = divmod(exponent, 2)
        if is_odd:
            result = result * square
        if exponent:
            square = square * square
    return result.tolist()
