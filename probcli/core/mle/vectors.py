"""The multivariate normal fit: the mean of the rows, and their covariance with divisor n."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from probcli.core.data import Sample
from probcli.core.errors import Limit, listing
from probcli.core.families.family import Family
from probcli.core.families.parameters import POSITIVE, REAL
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Operator, Sym
from probcli.core.mle import intervals
from probcli.core.mle.fit import NoEstimate
from probcli.core.mle.intervals import Bounds, Confidence
from probcli.core.mle.question import FitQuestion
from probcli.core.mle.report import (
    INTERVALS,
    MEASURES,
    Estimate,
    from_log,
    measures,
    report_errors,
    report_estimates,
    report_intervals,
)
from probcli.core.mle.verify import TOLERANCE, search, tabulate
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, Vector, factorise
from probcli.core.numeric.numbers import divide, sqrt, to_float
from probcli.core.numeric.real import Number, real, rough
from probcli.core.solution.blocks import Chart, Series, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

COLUMNS = Limit(40, "columns for mvnormal")

_N, _D, _COV = Sym("n"), Sym("d"), Sym("C")
_SCATTER = ops.big_sum(Sym("(xᵢ − μ)(xᵢ − μ)ᵀ"))
_DISTANCE = Sym("(xᵢ − μ)ᵀC⁻¹(xᵢ − μ)")
_det = Operator("det")


class Vectors(NamedTuple):
    """The likelihood of rows of several numbers."""

    family: Family
    sample: Sample

    @property
    def n(self) -> int:
        return self.sample.n


def _derive(work: Work) -> None:
    """The steps from the likelihood to the two estimates, in matrix notation."""
    mu = Sym("μ")
    density = ops.exp(-_DISTANCE / 2) / ops.sqrt((2 * ops.PI) ** _D * _det(_COV))
    remark = "Each row xᵢ is a vector of d numbers, and C is the covariance matrix."
    work.state("Likelihood", Operator("L")(mu, _COV), ops.big_product(density), remark=remark)
    loglik = -(_N * _D * ops.ln(2 * ops.PI) / 2) - _N * ops.ln(_det(_COV)) / 2 - ops.big_sum(_DISTANCE) / 2
    work.state("Log-likelihood", Operator("ℓ")(mu, _COV), loglik)
    slope = Sym("C⁻¹") * ops.big_sum(Sym("xᵢ") - mu)
    work.state("Derivative in the mean, set to zero", ops.partial(Sym("ℓ"), mu), slope, 0)
    work.state("Estimate of the mean", "μ̂", ops.big_sum(Sym("xᵢ")) / _N)
    slope = _N * _COV / 2 - _SCATTER / 2
    work.state("Derivative in the inverse covariance, set to zero", ops.partial(Sym("ℓ"), Sym("C⁻¹")), slope, 0)
    remark = "As for one variable, this is too small on average by the factor (n − 1)/n."
    work.state("Estimate of the covariance", "Ĉ", ops.big_sum(Sym("(xᵢ − μ̂)(xᵢ − μ̂)ᵀ")) / _N, remark=remark)


def _determinant(cov: Matrix, columns: Sequence[str], n: int) -> Number:
    """That of the covariance. If it is singular, the refusal names the column at fault."""
    try:
        return factorise(cov).determinant
    except NotPositiveDefinite as fault:
        column = columns[fault.index]
        others = [name for name, weight in zip(columns, fault.weights, strict=False) if not real(weight).may_be_zero]
        if n <= len(columns):
            cause = f"{len(columns)} columns need at least {len(columns) + 1} rows, and there are {n}. Give more rows"
        elif others:
            cause = f"{column} is collinear with {listing(others)}. Leave one of them out with -c"
        else:
            cause = f"the values of {column} are all equal. Leave it out with -c"
        raise NoEstimate(f"The covariance is singular, so the likelihood has no finite maximum: {cause}.") from None


def fit_vectors(work: Work, likelihood: Vectors, question: FitQuestion) -> None:
    """The whole solution for a multivariate normal: its mean vector and covariance matrix."""
    sample, n, columns = likelihood.sample, likelihood.n, likelihood.sample.columns
    size = range(len(columns))
    question.pose(work)
    work.read("family", likelihood.family.name)
    rows, width = work.given("observations", "n", n), work.given("dimensions", "d", len(columns))
    _derive(work)
    means = [sample.mean(column) for column in columns]
    upper = {(i, j): divide(sample.comoment(columns[i], columns[j]), n) for i in size for j in size[i:]}
    cov = [[upper[min(i, j), max(i, j)] for j in size] for i in size]
    determinant = Sym("det(Ĉ)", _determinant(cov, columns, n))
    header = ["", "mean", *columns]
    work.show(table("The mean, and the covariance matrix", header, size, lambda i: [columns[i], means[i], *cov[i]]))
    found, errors = _estimates(columns, means, cov), _errors(cov, n)
    report_estimates(work, found)

    def measure() -> None:
        height = -(rows * (width * ops.ln(2 * ops.PI) + ops.ln(determinant) + width) / 2)
        loglik = work.let("ℓ̂", height, "Log-likelihood at the maximum").value
        measures(work, loglik, from_log(loglik), len(columns) + len(upper), n)

    work.part(["se"], lambda: report_errors(work, found, errors))
    work.part(INTERVALS, lambda: _intervals(work, found, errors, n, question.confidence))
    work.part(MEASURES, measure)
    question.if_asked(work, "numeric", lambda: _verify(work, means, cov, n, found))
    if len(columns) > 1 and sample.exact:
        work.extra(lambda: _scatter(sample))


def _estimates(columns: Sequence[str], means: Vector, cov: Matrix) -> list[Estimate]:
    """The means, and then the covariances row by row."""
    found = [Estimate(("mean", a), say("{}({})", Sym("μ̂"), a), means[i]) for i, a in enumerate(columns)]
    for (i, a), (j, b) in product(enumerate(columns), repeat=2):
        found.append(Estimate(("cov", a, b), say("{}({}, {})", Sym("Ĉ"), a, b), cov[i][j]))
    return found


def _errors(cov: Matrix, n: int) -> list[Number]:
    """The standard errors, in the order of the estimates."""
    size = range(len(cov))
    variances = [cov[i][i] for i in size]
    variances += [cov[i][i] * cov[j][j] + cov[i][j] * cov[i][j] for i, j in product(size, repeat=2)]
    return [sqrt(divide(variance, n)) for variance in variances]


def _intervals(work: Work, found: Sequence[Estimate], errors: Sequence[Number], n: int, confidence: Confidence) -> None:
    def bounds(estimate: Estimate, error: Number) -> Bounds:
        value = Num(estimate.value)
        if estimate.name[0] == "mean":
            unbiased = error * ops.sqrt(Num(n) / (n - 1))
            return intervals.student(confidence, value, unbiased, n - 1).bounds(confidence, REAL)
        if estimate.name[1] == estimate.name[2]:
            return intervals.variance(confidence, n * value, n - 1).bounds(confidence, POSITIVE)
        return intervals.wald(confidence, value, Num(error)).bounds(confidence, REAL)

    method = "t for a mean, chi-squared for a variance, Wald for a covariance"
    report_intervals(work, found, list(map(bounds, found, errors)), confidence, method)


def _scatter(sample: Sample) -> Chart | None:
    first, second = sample.columns[:2]
    x, y = ([value for value, _ in sample.sketch(column)][:2_000] for column in (first, second))
    centre = Series("mean", "points", [to_float(sample.mean(first))], [to_float(sample.mean(second))], [True])
    drawable = all(1e-150 < max(values) - min(values) < 1e150 for values in (x, y))
    return (
        Chart("The data and their mean", first, second, (Series("data", "points", x, y), centre)) if drawable else None
    )


def _verify(work: Work, means: Vector, cov: Matrix, n: int, estimates: Sequence[Estimate]) -> None:
    """Search over the mean and a triangular root of the covariance, in units in which the estimate is (0, I)."""
    import numpy as np

    d, scale = len(means), to_float(n) ** -0.5
    sds = [sqrt(cov[i][i]) for i in range(d)]
    root = np.linalg.cholesky([[to_float(divide(cov[i][j], sds[i] * sds[j])) for j in range(d)] for i in range(d)])

    def unpack(steps: Any) -> tuple[Any, Any]:
        change = np.zeros((d, d))
        change[np.tril_indices(d)] = steps[d:]
        return np.array(steps[:d]) * scale, change * scale

    def loss(steps: Any) -> float:
        shift, change = unpack(steps)
        inverse_root = np.eye(d) + change
        squares = np.trace(change) + ((change**2).sum() + ((inverse_root @ shift) ** 2).sum()) / 2
        return float((squares - np.log(np.abs(np.diag(inverse_root))).sum()) / scale**2)

    shift, change = unpack(search(loss, [0.3] * (d + d * (d + 1) // 2)))
    found = root @ np.linalg.inv(np.eye(d) + change)
    values = [means[i] + sds[i] * rough(move) for i, move in enumerate(root @ shift)]
    values += [sds[i] * sds[j] * rough((found @ found.T)[i, j]) for i in range(d) for j in range(d)]
    doubt = rough(0, max(TOLERANCE * d, 1e-7 / scale))
    tabulate(work, estimates, [value + doubt * error for value, error in zip(values, _errors(cov, n), strict=True)])
