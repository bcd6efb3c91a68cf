"""Eigenvalues and eigenvectors of a covariance matrix, each with a bound on its error."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations
from operator import mul

from probcli.core.numeric.matrices import Matrix
from probcli.core.numeric.real import Imprecise, Number, Real, precision, real, working_digits

# Past this size Jacobi's method in Decimals is too slow, and LAPACK's floats take over.
_MOST_PRECISE = 30
# What cannot be told from zero at so many digits is zero by the structure of the data.
_CONVINCING_DIGITS = 60
_FLOAT_ROUNDING = Decimal(2) ** -53

_Decimals = list[list[Decimal]]


@dataclass(frozen=True)
class Eigenpair:
    """`vector` has length 1 and its largest entry positive. It is None if another eigenvalue is the same."""

    value: Number
    vector: list[Number] | None


def _jacobi(matrix: _Decimals, negligible: Decimal) -> tuple[list[Decimal], _Decimals]:
    """Rotate each pair of axes in turn until nothing is left off the diagonal. Small eigenvalues keep their digits."""
    size = range(len(matrix))
    a, vectors = [list(row) for row in matrix], [[Decimal(i == j) for j in size] for i in size]
    while pairs := [(i, j) for i, j in combinations(size, 2) if abs(a[i][j]) > negligible]:
        for i, j in pairs:
            if not (entry := a[i][j]):
                continue
            ratio = (a[j][j] - a[i][i]) / (2 * entry)
            tangent = Decimal(1).copy_sign(ratio) / (abs(ratio) + (ratio * ratio + 1).sqrt())
            cosine = 1 / (tangent * tangent + 1).sqrt()
            sine, first, second = tangent * cosine, a[i][i] - tangent * entry, a[j][j] + tangent * entry
            for rows in (a, vectors):
                both = list(zip(rows[i], rows[j], strict=True))
                rows[i], rows[j] = [cosine * x - sine * y for x, y in both], [sine * x + cosine * y for x, y in both]
            a[i][i], a[j][j], a[i][j], a[j][i] = first, second, Decimal(0), Decimal(0)
            for k in size:
                a[k][i], a[k][j] = a[i][k], a[j][k]
    return [a[i][i] for i in size], vectors


def _lapack(matrix: _Decimals, errors: _Decimals, scale: Decimal) -> tuple[list[Decimal], _Decimals, _Decimals]:
    """Values, vectors and couplings. LAPACK's own bound would drown small values, so its residuals are measured."""
    import numpy as np

    a, doubts = (np.array([[float(x / scale) for x in row] for row in table]) for table in (matrix, errors))
    vectors = np.linalg.eigh(a)[1].T
    wide = vectors.astype(np.longdouble)
    images = wide @ a
    values = ((images * wide).sum(axis=1) / (wide * wide).sum(axis=1)).astype(float)
    residuals = (images - values[:, None] * wide).astype(float)
    doubts += abs(a) * (np.finfo(float).eps + len(a) * float(np.finfo(np.longdouble).eps)) + np.finfo(float).tiny
    couplings = 2 * abs(residuals @ vectors.T) + abs(vectors) @ doubts @ abs(vectors.T)
    scaled = [[Decimal(x) * scale for x in row] for row in (values.tolist(), *couplings.tolist())]
    return scaled[0], [list(map(Decimal, row)) for row in vectors.tolist()], scaled[1:]


def _products(left: _Decimals, right: _Decimals) -> _Decimals:
    """left·rightᵀ."""
    return [[sum(map(mul, a, b), Decimal(0)) for b in right] for a in left]


def eigenpairs(matrix: Matrix) -> list[Eigenpair]:
    """In falling order of value, for a matrix that is not all zeros.

    An error E in the matrix couples vectors j and k by vⱼᵀ·E·vₖ. That moves an eigenvalue by its own coupling, and
    turns a vector by its couplings over the gaps to the other eigenvalues.
    """
    digits, size = precision(), len(matrix)
    with working_digits(digits + 20):
        entries = [[real(x) for x in row] for row in matrix]
        middle = [[x.mid for x in row] for row in entries]
        sizes = [abs(row[i]).sqrt() for i, row in enumerate(middle)]
        rounding = Decimal(1).scaleb(-digits)
        errors = [
            [2 * (x.error + rounding * sizes[i] * sizes[j]) for j, x in enumerate(row)] for i, row in enumerate(entries)
        ]
        rough = size > _MOST_PRECISE or any(x.rough for row in entries for x in row)
        if size > _MOST_PRECISE:
            values, vectors, couplings = _lapack(middle, errors, max(sizes) ** 2)
            rounding = size * _FLOAT_ROUNDING
        else:
            values, vectors = _jacobi(middle, rounding * min(filter(None, sizes)) ** 2 / 10**5)
            magnitudes = [list(map(abs, vector)) for vector in vectors]
            couplings = _products(_products(magnitudes, errors), magnitudes)

        def settled(value: Decimal, error: Decimal) -> Number:
            if abs(value) <= error and not rough and digits >= _CONVINCING_DIGITS:
                return Real(Decimal(0))
            return Real(value, error, rough)

        found = []
        for k in sorted(range(size), key=lambda k: -values[k]):
            others = [(couplings[k][j], abs(values[j] - values[k])) for j in range(size) if j != k]
            shift = couplings[k][k] + sum(c if gap <= c else c * c / gap for c, gap in others)
            tied = any(gap <= 4 * size * c for c, gap in others)
            if tied and not rough and digits < _CONVINCING_DIGITS:
                raise Imprecise
            vector = None
            if not tied:
                turn = sum((c / gap for c, gap in others), rounding)
                largest = max(map(abs, vectors[k]))
                sign = 1 if next(x for x in vectors[k] if abs(x) >= largest - 2 * turn) > 0 else -1
                vector = [settled(sign * x, turn) for x in vectors[k]]
            found.append(Eigenpair(settled(values[k], shift), vector))
    return found
