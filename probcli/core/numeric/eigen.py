"""Eigenvalues and eigenvectors of a covariance matrix, each with a bound on its error.

A library proposes the vectors, and Arb measures how far off they are. Vectors j and k are coupled by vⱼᵀ·(A − λₖI)·vₖ,
which would be 0 if they and A were exact. That moves an eigenvalue by its own coupling, and turns a vector by its
couplings over the gaps to the other eigenvalues. Importing this module loads python-flint.
"""

from typing import Any

from probcli.core.errors import Limit
from probcli.core.numeric.ball_matrices import in_balls
from probcli.core.numeric.balls import Ball, arb, arb_mat, bits_for, context, from_ball
from probcli.core.numeric.matrices import Eigenpair, Matrix
from probcli.core.numeric.numbers import CONVINCING_DIGITS, is_rough, zero_if_vanishing
from probcli.core.numeric.real import Imprecise, Number, precision, real

SPREAD = Limit(20_000, "powers of ten between the variances of principal components")

# Past this size Arb's own search is too slow, and LAPACK's floats take over.
_MOST_PRECISE = 30
# Enough to measure the errors of floats.
_FLOAT_BITS = 100


def eigenpairs(matrix: Matrix) -> list[Eigenpair]:
    """In falling order of value, for a matrix that is not all zeros."""
    in_floats = len(matrix) > _MOST_PRECISE
    rough = in_floats or any(is_rough(*row) for row in matrix)
    with context.workprec(_FLOAT_BITS if in_floats else bits_for(precision() + 10 + _spread(matrix))):
        balls = in_balls(matrix)
        vectors = [_of_length_one(vector) for vector in (_by_lapack if in_floats else _by_arb)(balls.mid())]
        centres, couplings = _measured(balls, arb_mat(vectors))
        values = [arb(centre, _shift(k, centres, couplings[k])) for k, centre in enumerate(centres)]
        return [
            Eigenpair(_number(values[k], rough), _direction(vectors[k], _others(k, values, couplings[k]), rough))
            for k in sorted(range(len(matrix)), key=centres.__getitem__, reverse=True)
        ]


def _spread(matrix: Matrix) -> int:
    """The powers of ten from the least variance to the greatest. With so many more digits, the least keeps its own."""
    powers = [real(row[i]).mid.adjusted() for i, row in enumerate(matrix) if row[i]]
    SPREAD.check(max(powers) - min(powers))
    return max(powers) - min(powers)


def _by_arb(matrix: Any) -> list[list[Ball]]:
    """The eigenvectors, each divided by its largest entry, as Arb gives any complex multiple."""
    vectors = matrix.eig(right=True, algorithm="approx")[1].transpose().tolist()
    return [[(x / max(vector, key=lambda x: abs(x).mid())).real for x in vector] for vector in vectors]


def _by_lapack(matrix: Any) -> list[list[Ball]]:
    import numpy as np

    scaled = np.array((matrix / matrix.trace()).tolist(), float)
    return [[*map(arb, vector)] for vector in np.linalg.eigh(scaled)[1].T.tolist()]


def _of_length_one(vector: list[Ball]) -> list[Ball]:
    length = arb.sqrt(sum(x * x for x in vector))
    return [(x / length).mid() for x in vector]


def _measured(matrix: Any, vectors: Any) -> tuple[list[Ball], list[list[Ball]]]:
    """Each vector's eigenvalue, by Rayleigh's quotient, and twice the most that its couplings can be."""
    turned, overlaps = vectors * matrix * vectors.transpose(), vectors * vectors.transpose()
    size = range(matrix.nrows())
    values = [(turned[k, k] / overlaps[k, k]).mid() for k in size]
    return values, [[2 * (turned[k, j] - values[k] * overlaps[k, j]).abs_upper() for j in size] for k in size]


def _others(k: int, values: list[Ball], couplings: list[Ball]) -> list[tuple[Ball, Ball]]:
    """The coupling to each other vector, with the gap to its eigenvalue."""
    return [(couplings[j], abs(value - values[k])) for j, value in enumerate(values) if j != k]


def _shift(k: int, values: list[Ball], couplings: list[Ball]) -> Ball:
    """How far the k-th value may be from the truth."""
    return couplings[k] + sum(c * c / gap if gap > c else c for c, gap in _others(k, values, couplings))


def _direction(vector: list[Ball], others: list[tuple[Ball, Ball]], rough: bool) -> list[Number] | None:
    """With the first of its largest entries positive. None if its eigenvalue ties with another."""
    if not all(gap > 4 * len(vector) * c for c, gap in others):
        if rough or precision() >= CONVINCING_DIGITS:
            return None
        raise Imprecise
    turn, largest = sum((c / gap for c, gap in others), arb(2) ** (2 - context.prec)), max(map(abs, vector))
    leading = next(x for x in vector if not abs(x) < largest - 2 * turn)
    return [_number(arb(x if leading > 0 else -x, turn), rough) for x in vector]


def _number(ball: Ball, rough: bool) -> Number:
    return zero_if_vanishing(from_ball(ball, rough))
