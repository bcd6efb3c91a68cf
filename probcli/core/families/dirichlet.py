from collections.abc import Sequence

from probcli.core.errors import InputError
from probcli.core.families.family import Family
from probcli.core.families.parameters import POSITIVE, Parameter
from probcli.core.formula.expr import Expr, Sym, product_of, sum_of
from probcli.core.formula.operators import digamma, gamma, log_gamma
from probcli.core.numeric.matrices import Vector


def _check(alpha: Vector) -> None:
    if len(alpha) < 2:
        raise InputError("dirichlet needs an alpha for each of two or more components, as in 2,3,4.")


def _total(alpha: Sequence[Expr]) -> Expr:
    return Sym("Σα", sum_of(alpha).value)


def _density(x: Sequence[Expr], alpha: Sequence[Expr]) -> Expr:
    constant = gamma(sum_of(alpha)) / product_of(gamma(a) for a in alpha)
    return product_of([constant, *(share ** (a - 1) for share, a in zip(x, alpha, strict=True))])


def _variance(i: int, alpha: Sequence[Expr]) -> Expr:
    total = _total(alpha)
    return alpha[i] * (total - alpha[i]) / (total**2 * (total + 1))


def _covariance(i: int, j: int, alpha: Sequence[Expr]) -> Expr:
    total = _total(alpha)
    return -alpha[i] * alpha[j] / (total**2 * (total + 1))


def _mode(i: int, alpha: Sequence[Expr]) -> Expr | None:
    total = _total(alpha)
    peaked = all(a.value >= 1 for a in alpha) and total.value > len(alpha)
    return (alpha[i] - 1) / (total - len(alpha)) if peaked else None


def _entropy(alpha: Sequence[Expr]) -> Expr:
    total = _total(alpha)
    parts = sum_of(log_gamma(a) - (a - 1) * digamma(a) for a in alpha)
    return (total - len(alpha)) * digamma(total) - log_gamma(total) + parts


FAMILY = Family(
    name="dirichlet",
    title="Dirichlet",
    about="Proportions that sum to 1, the i-th with mean αᵢ/Σα.",
    example="--alpha 2,3,4 --at 0.2,0.3,0.5",
    parameters=(Parameter("alpha", "α", "the concentration of each component", POSITIVE, shape="vector"),),
    check=_check,
    support=lambda alpha: (0, 1),
    total=lambda alpha: 1,
    density=_density,
    mean=lambda i, alpha: alpha[i] / _total(alpha),
    variance=_variance,
    covariance=_covariance,
    mode=_mode,
    entropy=_entropy,
    sample=lambda rng, size, alpha: rng.dirichlet(alpha, size),
    scipy="dirichlet({alpha})",
    r="extraDistr::#dirichlet(alpha={alpha})",
)
