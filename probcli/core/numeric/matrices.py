"""Matrices of `Number`s: exact where their entries are. Large ones of fractions go to python-flint."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from probcli.core.errors import Undefined
from probcli.core.numeric.numbers import affordable, divide, product, total
from probcli.core.numeric.real import Number, Real

Vector = Sequence[Number]
Matrix = Sequence[Vector]

# Below this size, loading python-flint takes longer than it saves.
_LEAST_FOR_FLINT = 9


class Singular(Undefined):
    """A matrix with no inverse."""

    def __init__(self) -> None:
        super().__init__("The matrix is singular.")


class NotPositiveDefinite(Undefined):
    """Row `index` is the first at fault. Where `singular`, it is the sum of the earlier rows times `weights`."""

    def __init__(self, index: int, singular: bool, weights: Vector) -> None:
        super().__init__("The matrix is not positive definite.")
        self.index, self.singular, self.weights = index, singular, weights


def dot(left: Vector, right: Vector) -> Number:
    """Σ leftᵢ·rightᵢ."""
    return total(a * b for a, b in zip(left, right, strict=True))


def identity(size: int) -> list[list[Number]]:
    """The identity matrix, in fractions."""
    return [[Fraction(i == j) for j in range(size)] for i in range(size)]


def solve(matrix: Matrix, targets: Matrix) -> list[list[Number]]:
    """The X with matrix·X = targets, which has a row for each of the square matrix's. Raises `Singular`."""
    if not _suits_flint(matrix, targets):
        return _eliminate([[*row, *target] for row, target in zip(matrix, targets, strict=True)])
    try:
        return _from_flint(_to_flint(matrix).solve(_to_flint(targets)))
    except ZeroDivisionError:
        raise Singular from None


def inverse(matrix: Matrix) -> list[list[Number]]:
    """The inverse of a square matrix. Raises `Singular`."""
    return solve(matrix, identity(len(matrix)))


def _eliminate(rows: list[list[Number]]) -> list[list[Number]]:
    """Gauss-Jordan elimination, which turns the rows of (A | B) into (I | A⁻¹·B). Gives the right-hand part."""
    size = len(rows)
    for i in range(size):
        chosen = next((j for j in range(i, size) if not _may_be_zero(rows[j][i])), None)
        if chosen is None:
            raise Singular
        rows[i], rows[chosen] = rows[chosen], rows[i]
        rows[i] = [divide(value, rows[i][i]) for value in rows[i]]
        for j, row in enumerate(rows):
            if j != i:
                rows[j][i:] = [affordable(a - row[i] * b) for a, b in zip(row[i:], rows[i][i:], strict=True)]
    return [row[size:] for row in rows]


def _may_be_zero(value: Number) -> bool:
    if isinstance(value, Real) and not value.has_letters:
        return value.may_be_zero
    return not value


def _suits_flint(*matrices: Matrix) -> bool:
    if len(matrices[0]) < _LEAST_FOR_FLINT:
        return False
    return not any(isinstance(value, Real) for matrix in matrices for row in matrix for value in row)


def _to_flint(matrix: Sequence[Sequence[Any]]) -> Any:
    import flint

    return flint.fmpq_mat([[flint.fmpq(value.numerator, value.denominator) for value in row] for row in matrix])


def _from_flint(matrix: Any) -> list[list[Number]]:
    return [[affordable(Fraction(int(value.p), int(value.q))) for value in row] for row in matrix.tolist()]


class Factors(NamedTuple):
    """A = L·D·Lᵀ, which needs no square roots. `lower` holds the rows of L left of its unit diagonal."""

    lower: Matrix
    diagonal: Vector
    matrix: Matrix

    @property
    def determinant(self) -> Number:
        return product(self.diagonal)

    def solve(self, target: Vector) -> list[Number]:
        """The x with A·x = target."""
        forward: list[Number] = []
        for row, value in zip(self.lower, target, strict=True):
            forward.append(value - dot(row, forward))
        result = [divide(value, pivot) for value, pivot in zip(forward, self.diagonal, strict=True)]
        for i in reversed(range(len(result))):
            result[i] -= dot([row[i] for row in self.lower[i + 1 :]], result[i + 1 :])
        return result

    def inverse(self) -> list[list[Number]]:
        if _suits_flint(self.matrix):
            return inverse(self.matrix)
        return [self.solve(row) for row in identity(len(self.diagonal))]


def factorise(matrix: Matrix) -> Factors:
    """Factor a symmetric matrix, or raise `NotPositiveDefinite`."""
    lower: list[Vector] = []
    diagonal: list[Number] = []
    for i, entries in enumerate(matrix):
        scaled: list[Number] = []
        for j in range(i):
            scaled.append(entries[j] - dot(lower[j], scaled))
        row = [divide(value, pivot) for value, pivot in zip(scaled, diagonal, strict=True)]
        pivot = entries[i] - dot(row, scaled)
        singular = _may_be_zero(pivot)
        if singular or pivot < 0:
            earlier = [each[:i] for each in matrix[:i]]
            raise NotPositiveDefinite(i, singular, Factors(lower, diagonal, earlier).solve(entries[:i]))
        lower.append(row)
        diagonal.append(pivot)
    return Factors(lower, diagonal, matrix)
