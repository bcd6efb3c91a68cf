"""Matrices of `Number`s: exact where their entries are."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

from probcli.core.errors import Undefined
from probcli.core.numeric.numbers import divide, product, total
from probcli.core.numeric.real import Number, Real

Vector = Sequence[Number]
Matrix = Sequence[Vector]
Entry = TypeVar("Entry")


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


def symmetric(size: int, entry: Callable[[int, int], Entry]) -> list[list[Entry]]:
    """A symmetric matrix. `entry(i, j)` is called once for each i ≤ j."""
    half = [[entry(j, i) for j in range(i + 1)] for i in range(size)]
    return [[half[max(i, j)][min(i, j)] for j in range(size)] for i in range(size)]


def _may_be_zero(value: Number) -> bool:
    if isinstance(value, Real) and not value.has_letters:
        return value.may_be_zero
    return not value


class Factors(NamedTuple):
    """A = L·D·Lᵀ, which needs no square roots. `lower` holds the rows of L left of its unit diagonal."""

    lower: Matrix
    diagonal: Vector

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

    def form(self, vector: Vector) -> Number:
        """vᵀ·A⁻¹·v."""
        return dot(vector, self.solve(vector))

    def inverse(self) -> list[list[Number]]:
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
            raise NotPositiveDefinite(i, singular, Factors(lower, diagonal).solve(entries[:i]))
        lower.append(row)
        diagonal.append(pivot)
    return Factors(lower, diagonal)


class Eigenpair(NamedTuple):
    """`vector` has length 1 and its largest entry positive. It is None if another eigenvalue is the same."""

    value: Number
    vector: list[Number] | None
