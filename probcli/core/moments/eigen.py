"""Eigenvalues and eigenvectors of a covariance matrix, each with a bound on its error."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, combinations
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
            if a[i][j]:
                _rotate(a, vectors, i, j)
    return [a[i][i] for i in size], vectors


def _rotate(a: _Decimals, vectors: _Decimals, i: int, j: int) -> None:
    """Turn axes i and j, in place, by the angle that makes a[i][j] zero."""
    entry = a[i][j]
    ratio = (a[j][j] - a[i][i]) / (2 * entry)
    tangent = Decimal(1).copy_sign(ratio) / (abs(ratio) + (ratio * ratio + 1).sqrt())
    cosine = 1 / (tangent * tangent + 1).sqrt()
    sine, first, second = tangent * cosine, a[i][i] - tangent * entry, a[j][j] + tangent * entry
    for rows in (a, vectors):
        both = list(zip(rows[i], rows[j], strict=True))
        rows[i], rows[j] = [cosine * x - sine * y for x, y in both], [sine * x + cosine * y for x, y in both]
    a[i][i], a[j][j], a[i][j], a[j][i] = first, second, Decimal(0), Decimal(0)
    for k in range(len(a)):
        a[k][i], a[k][j] = a[i][k], a[j][k]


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


@dataclass(frozen=True)
class _Decomposition:
    """Eigenvalues and vectors as computed at `digits`, and what is known of their errors.

    An error E in the matrix couples vectors j and k by vⱼᵀ·E·vₖ. That moves an eigenvalue by its own coupling, and
    turns a vector by its couplings over the gaps to the other eigenvalues. `rough` errors don't shrink with digits.
    """

    values: list[Decimal]
    vectors: _Decimals
    couplings: _Decimals
    rounding: Decimal
    rough: bool
    digits: int

    def pair(self, k: int) -> Eigenpair:
        """The k-th eigenvalue and its vector, with their bounds."""
        size, couplings = len(self.values), self.couplings[k]
        others = [(couplings[j], abs(self.values[j] - self.values[k])) for j in range(size) if j != k]
        shift = couplings[k] + sum(c if gap <= c else c * c / gap for c, gap in others)
        value = self._bounded(self.values[k], shift)
        if all(gap > 4 * size * c for c, gap in others):
            return Eigenpair(value, self._vector(k, turn=sum((c / gap for c, gap in others), self.rounding)))
        if not self.rough and self.digits < _CONVINCING_DIGITS:
            raise Imprecise
        return Eigenpair(value, None)

    def _vector(self, k: int, turn: Decimal) -> list[Number]:
        largest = max(map(abs, self.vectors[k]))
        leading = next(x for x in self.vectors[k] if abs(x) >= largest - 2 * turn)
        return [self._bounded(x if leading > 0 else -x, turn) for x in self.vectors[k]]

    def _bounded(self, value: Decimal, error: Decimal) -> Number:
        if abs(value) <= error and not self.rough and self.digits >= _CONVINCING_DIGITS:
            return Real(Decimal(0))
        return Real(value, error, self.rough)


def _decompose(entries: list[list[Real]], digits: int) -> _Decomposition:
    middle = [[x.mid for x in row] for row in entries]
    sizes = [abs(row[i]).sqrt() for i, row in enumerate(middle)]
    rounding = Decimal(1).scaleb(-digits)
    errors = [
        [2 * (x.error + rounding * sizes[i] * sizes[j]) for j, x in enumerate(row)] for i, row in enumerate(entries)
    ]
    if len(entries) > _MOST_PRECISE:
        return _Decomposition(*_lapack(middle, errors, max(sizes) ** 2), len(entries) * _FLOAT_ROUNDING, True, digits)
    values, vectors = _jacobi(middle, rounding * min(filter(None, sizes)) ** 2 / 10**5)
    magnitudes = [list(map(abs, vector)) for vector in vectors]
    couplings = _products(_products(magnitudes, errors), magnitudes)
    return _Decomposition(values, vectors, couplings, rounding, any(x.rough for x in chain(*entries)), digits)


def eigenpairs(matrix: Matrix) -> list[Eigenpair]:
    """In falling order of value, for a matrix that is not all zeros."""
    digits = precision()
    with working_digits(digits + 20):
        found = _decompose([list(map(real, row)) for row in matrix], digits)
        return [found.pair(k) for k in sorted(range(len(matrix)), key=lambda k: -found.values[k])]
