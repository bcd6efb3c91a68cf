"""Normal equations A·x = b: in fractions where that is cheap, and otherwise with a bound on the error."""

from dataclasses import dataclass
from typing import Protocol

from probcli.core.numeric.matrices import Factors, Matrix, Vector, dot, factorise
from probcli.core.numeric.numbers import EXACT_BITS, bits
from probcli.core.numeric.real import Number, Real

# Elimination takes size³ operations, on fractions that grow to size times the bits of an entry.
_EXACT_COST = 40_000_000


class Equations(Protocol):
    """A symmetric matrix A, ready for any number of right-hand sides."""

    def solve(self, target: Vector) -> list[Number]:
        """A⁻¹·target."""

    def form(self, vector: Vector) -> Number:
        """vᵀ·A⁻¹·v, from which variances and the explained sum of squares come."""


@dataclass(frozen=True)
class _Exact:
    factors: Factors

    def solve(self, target: Vector) -> list[Number]:
        return self.factors.solve(target)

    def form(self, vector: Vector) -> Number:
        return dot(vector, self.solve(vector))


def prepare(matrix: Matrix) -> Equations:
    """The equations of a symmetric matrix; raises `NotPositiveDefinite` if it is singular."""
    size = len(matrix)
    grown = size * max((EXACT_BITS if isinstance(x, Real) else bits(x) for row in matrix for x in row), default=0)
    if 2 * grown <= EXACT_BITS and size**3 * grown <= _EXACT_COST:
        return _Exact(factorise(matrix))
    from probcli.core.regression.sweep import Inverse

    return Inverse(matrix)


def unit_vector(size: int, index: int) -> list[Number]:
    """Zeros, with a 1 at `index`."""
    return [int(place == index) for place in range(size)]
