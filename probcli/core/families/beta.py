from probcli.core.families.estimator import Estimator, X, log_of, mean, variance
from probcli.core.families.family import Family
from probcli.core.families.functions import beta, beta_cdf, beta_constant, beta_quantile, beta_sf, beta_upper_quantile
from probcli.core.families.moments import rising
from probcli.core.families.parameters import POSITIVE, Parameter
from probcli.core.families.relations import Member
from probcli.core.formula.calculus import trigamma
from probcli.core.formula.expr import Expr, Operand
from probcli.core.formula.operators import digamma, ln, sqrt


def _mode(a: Expr, b: Expr) -> Operand | None:
    alpha, beta = a.value, b.value
    if alpha > 1 and beta > 1:
        return (a - 1) / (a + b - 2)
    if (alpha < 1 and beta < 1) or alpha == beta:
        return None
    return int(alpha > beta)


def _entropy(a: Expr, b: Expr) -> Expr:
    return ln(beta(a, b)) - (a - 1) * digamma(a) - (b - 1) * digamma(b) + (a + b - 2) * digamma(a + b)


def _start(a: Expr, b: Expr) -> dict[Expr, Expr]:
    return {a: mean(X) * (mean(X) * (1 - mean(X)) / variance(X) - 1), b: a * (1 / mean(X) - 1)}


FAMILY = Family(
    name="beta",
    title="Beta",
    about="A proportion between 0 and 1, with mean α/(α + β).",
    example="--alpha 2 --beta 5 --le 0.3",
    parameters=(
        Parameter("alpha", "α", "the first shape", POSITIVE, aliases=("a",)),
        Parameter("beta", "β", "the second shape", POSITIVE, aliases=("b",)),
    ),
    support=lambda a, b: (0, 1),
    density=lambda x, a, b: beta_constant(a, b) * x ** (a - 1) * (1 - x) ** (b - 1),
    cdf=beta_cdf,
    sf=beta_sf,
    quantile=beta_quantile,
    upper_quantile=beta_upper_quantile,
    mean=lambda a, b: a / (a + b),
    variance=lambda a, b: a * b / ((a + b) ** 2 * (a + b + 1)),
    mode=_mode,
    skewness=lambda a, b: 2 * (b - a) * sqrt(a + b + 1) / ((a + b + 2) * sqrt(a * b)),
    kurtosis=lambda a, b: 6 * ((a - b) ** 2 * (a + b + 1) - a * b * (a + b + 2)) / (a * b * (a + b + 2) * (a + b + 3)),
    entropy=_entropy,
    raw_moment=lambda k, a, b: rising(a, k) / rising(a + b, k),
    moments_above=lambda a, b: -a,
    size_biased=lambda a, b: Member("beta", {"alpha": a + 1, "beta": b}),
    jeffreys=lambda a, b: {a: sqrt(trigamma(a) - trigamma(a + b)), b: sqrt(trigamma(b) - trigamma(a + b))},
    sample=lambda rng, size, a, b: rng.beta(a, b, size),
    scipy="beta({alpha}, {beta})",
    r="#beta(shape1={alpha}, shape2={beta})",
    estimator=Estimator(start=_start, log_sf=lambda special, x, a, b: log_of(special.betainc(b, a, 1 - x))),
)
