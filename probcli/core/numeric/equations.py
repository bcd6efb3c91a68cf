"""Normal equations A·x = b: in fractions where that is cheap, and otherwise with a bound on the error."""

from typing import Protocol

from probcli.core.numeric.matrices import Matrix, Vector, factorise
from probcli.core.numeric.numbers import EXACT_BITS, bits
from probcli.core.numeric.real import Number, Real

# Elimination takes size³ operations, on fractions that grow to size times the bits of an entry.
_EXACT_COST = 40_000_000


class Equations(Protocol):
    """A matrix A of sums of products, ready for any number of right-hand sides."""

    @property
    def determinant(self) -> Number: ...

    def solve(self, target: Vector) -> list[Number]:
        """A⁻¹·target."""

    def form(self, vector: Vector) -> Number:
        """vᵀ·A⁻¹·v, from which variances and distances come."""


def prepare(matrix: Matrix) -> Equations:
    """In fractions where that is cheap, and otherwise with a bound. Raises `NotPositiveDefinite` if it is singular."""
    size = len(matrix)
    grown = size * max((EXACT_BITS if isinstance(x, Real) else bits(x) for row in matrix for x in row), default=0)
    if 2 * grown <= EXACT_BITS and size**3 * grown <= _EXACT_COST:
        return factorise(matrix)
    from probcli.core.numeric.ball_matrices import Inverse

    return Inverse(matrix)
