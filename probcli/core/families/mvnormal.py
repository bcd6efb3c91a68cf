from collections.abc import Sequence

from probcli.core.errors import InputError
from probcli.core.families.distribution import indexed
from probcli.core.families.family import Family
from probcli.core.families.parameters import REAL, Parameter
from probcli.core.formula.expr import Expr, Sym, sum_of
from probcli.core.formula.operators import PI, exp, ln, sqrt
from probcli.core.numeric.digits import plain
from probcli.core.numeric.matrices import Factors, Matrix, NotPositiveDefinite, Vector, factorise
from probcli.core.numeric.real import INF

Symbols = Sequence[Expr]


def _check(mean: Vector, cov: Matrix) -> None:
    size = len(mean)
    if len(cov) != size or any(len(row) != size for row in cov):
        raise InputError(f"cov must be {size} by {size}, to match mean. Part its rows with semicolons: '2,1;1,2'.")
    if uneven := [(i, j) for i in range(size) for j in range(i) if cov[i][j] != cov[j][i]]:
        i, j = uneven[0]
        raise InputError(
            f"cov must be symmetric, but row {j + 1}, column {i + 1} is {plain(cov[j][i])} "
            f"and row {i + 1}, column {j + 1} is {plain(cov[i][j])}."
        )
    try:
        factorise(cov)
    except NotPositiveDefinite as fault:
        raise InputError(
            f"cov must be positive definite, but it leaves component {fault.index + 1} "
            f"{'no' if fault.singular else 'a negative'} variance of its own. "
            "Each variance must be above 0, and each covariance smaller than the product of the two sds."
        ) from None


def _factors(cov: Sequence[Symbols]) -> Factors:
    return factorise([[entry.value for entry in row] for row in cov])


def _distance(x: Symbols, mean: Symbols, cov: Sequence[Symbols]) -> Expr:
    """(x − μ)ᵀΣ⁻¹(x − μ), as the product of x − μ with the w that solves Σw = x − μ."""
    gaps = [value - centre for value, centre in zip(x, mean, strict=True)]
    weights = indexed("w", _factors(cov).solve([gap.value for gap in gaps]))
    return sum_of(gap * weight for gap, weight in zip(gaps, weights, strict=True))


def _volume(cov: Sequence[Symbols]) -> Expr:
    return (2 * PI) ** len(cov) * Sym("|Σ|", _factors(cov).determinant)


FAMILY = Family(
    name="mvnormal",
    title="MvNormal",
    about="Jointly normal components, with mean vector μ and covariance matrix Σ.",
    example="--mean 0,0 --cov '2,1;1,2' --at 1,0",
    parameters=(
        Parameter("mean", "μ", "the mean of each component", REAL, aliases=("mu",), shape="vector"),
        Parameter("cov", "Σ", "the covariance matrix, with semicolons between rows", REAL, shape="matrix"),
    ),
    check=_check,
    support=lambda mean, cov: (-INF, INF),
    # Unlike the other densities, this one solves a system and so needs its symbols bound.
    density=lambda x, mean, cov: exp(-(_distance(x, mean, cov) / 2)) / sqrt(_volume(cov)),
    standard=_distance,
    mean=lambda i, mean, cov: mean[i],
    variance=lambda i, mean, cov: cov[i][i],
    covariance=lambda i, j, mean, cov: cov[i][j],
    mode=lambda i, mean, cov: mean[i],
    entropy=lambda mean, cov: (len(mean) + ln(_volume(cov))) / 2,
    sample=lambda rng, size, mean, cov: rng.multivariate_normal(mean, cov, size, method="cholesky"),
    scipy="multivariate_normal({mean}, {cov})",
    r="mvtnorm::#mvnorm(mean={mean}, sigma={cov})",
)
