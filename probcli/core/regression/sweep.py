"""The sweep operator, on numpy arrays of floats or Decimals."""

from typing import Any

import numpy as np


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
