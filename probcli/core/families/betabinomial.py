from fractions import Fraction

from probcli.core.families import counts
from probcli.core.families.estimator import Estimator, X, mean, variance
from probcli.core.families.family import Family
from probcli.core.families.functions import summed_tails
from probcli.core.families.parameters import COUNT, POSITIVE, Parameter
from probcli.core.families.sums import betabinomial_tail
from probcli.core.formula.expr import Expr, Operand
from probcli.core.formula.operators import choose, floor, maximum, sqrt

_cdf, _sf = summed_tails(betabinomial_tail)


def _density(k: Expr, n: Expr, a: Expr, b: Expr) -> Expr:
    # This is C(n, k)·B(k + α, n − k + β)/B(α, β), in a form that stays a fraction.
    return choose(k + a - 1, k) * choose(n - k + b - 1, n - k) / choose(n + a + b - 1, n)


def _mode(n: Expr, a: Expr, b: Expr) -> Operand | None:
    alpha, beta = a.value, b.value
    if alpha > 1 and beta > 1:
        return floor((n + 1) * (a - 1) / (a + b - 2))
    if alpha == beta and n.value > 0:
        return None
    return n if alpha > beta else 0


def _kurtosis(n: Expr, a: Expr, b: Expr) -> Expr:
    s, ab = a + b, a * b
    bracket = s * (s - 1 + 6 * n) + 3 * ab * (n - 2) + 6 * n**2 - 3 * ab * n * (6 - n) / s - 18 * ab * n**2 / s**2
    return s**2 * (1 + s) * bracket / (n * ab * (s + 2) * (s + 3) * (s + n)) - 3


def _start(n: Expr, a: Expr, b: Expr) -> dict[Expr, Expr]:
    inflation = variance(X) / (mean(X) * (1 - mean(X) / n))
    return {a: mean(X) / n * maximum((n - inflation) / (inflation - 1), Fraction(1, 10)), b: a * (n / mean(X) - 1)}


FAMILY = Family(
    name="betabinomial",
    title="BetaBinomial",
    about="The number of successes in n trials that share a probability drawn from Beta(α, β).",
    example="--n 10 --alpha 2 --beta 3 --le 4",
    parameters=(
        Parameter("n", "n", "the number of trials", COUNT, aliases=("trials",)),
        Parameter("alpha", "α", "the first shape", POSITIVE, aliases=("a",)),
        Parameter("beta", "β", "the second shape", POSITIVE, aliases=("b",)),
    ),
    discrete=True,
    support=lambda n, a, b: (0, n),
    density=_density,
    cdf=_cdf,
    sf=_sf,
    mean=lambda n, a, b: n * a / (a + b),
    variance=lambda n, a, b: n * a * b * (a + b + n) / ((a + b) ** 2 * (a + b + 1)),
    mode=_mode,
    skewness=lambda n, a, b: (a + b + 2 * n) * (b - a) / (a + b + 2) * sqrt((1 + a + b) / (n * a * b * (n + a + b))),
    kurtosis=_kurtosis,
    sample=lambda rng, size, n, a, b: counts.binomial(rng, n, rng.beta(a, b, size), size),
    scipy="betabinom({n}, {alpha}, {beta})",
    r="extraDistr::#bbinom(size={n}, alpha={alpha}, beta={beta})",
    estimator=Estimator(
        start=_start,
        limit="The data are not overdispersed: they vary no more than binomial counts do, so the likelihood rises "
        "for ever as alpha and beta grow. The limit is a binomial distribution: fit binomial.",
        limit_unless=lambda n, a, b: variance(X) - mean(X) * (1 - mean(X) / n),
    ),
)
