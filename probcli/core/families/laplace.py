import math

from probcli.core.families.estimator import EVENTS, Estimator, X, mean, median
from probcli.core.families.family import Family
from probcli.core.families.moments import from_even_moments
from probcli.core.families.parameters import LOCATION, SCALE, z_score
from probcli.core.families.relations import Member
from probcli.core.formula.expr import Expr
from probcli.core.formula.operators import absolute, exp, ln, maximum, minimum
from probcli.core.numeric.real import INF


def _offset(q: Expr) -> Expr:
    """The quantile at location 0 and scale 1."""
    return ln(2 * q) if 2 * q.value <= 1 else -ln(2 * (1 - q))


FAMILY = Family(
    name="laplace",
    title="Laplace",
    about="The double exponential: a peak at μ, falling away on both sides with scale b.",
    example="--loc 0 --scale 2 --gt 3",
    parameters=(LOCATION, SCALE._replace(symbol="b", aliases=("b",))),
    support=lambda mu, b: (-INF, INF),
    density=lambda x, mu, b: exp(-absolute(x - mu) / b) / (2 * b),
    standard=z_score,
    cdf=lambda x, mu, b: exp(z_score(x, mu, b)) / 2 if x.value <= mu.value else 1 - exp(-z_score(x, mu, b)) / 2,
    sf=lambda x, mu, b: 1 - exp(z_score(x, mu, b)) / 2 if x.value < mu.value else exp(-z_score(x, mu, b)) / 2,
    quantile=lambda q, mu, b: mu + b * _offset(q),
    upper_quantile=lambda q, mu, b: mu - b * _offset(q),
    mean=lambda mu, b: mu,
    variance=lambda mu, b: 2 * b**2,
    mode=lambda mu, b: mu,
    skewness=lambda mu, b: 0,
    kurtosis=lambda mu, b: 3,
    entropy=lambda mu, b: 1 + ln(2 * b),
    raw_moment=lambda k, mu, b: from_even_moments(k, mu, b, math.factorial),
    mgf=lambda t, mu, b: exp(mu * t) / (1 - b**2 * t**2),
    mgf_range=lambda mu, b: (-1 / b, 1 / b),
    centre=lambda mu, b: mu,
    kinks=lambda mu, b: (mu,),
    scaled=lambda c, mu, b: Member("laplace", {"loc": c * mu, "scale": c * b}),
    shifted=lambda d, mu, b: Member("laplace", {"loc": mu + d, "scale": b}),
    jeffreys=lambda mu, b: {mu: 1, b: 1 / b},
    penalty="lasso",
    sample=lambda rng, size, mu, b: rng.laplace(mu, b, size),
    scipy="laplace(loc={loc}, scale={scale})",
    r="extraDistr::#laplace(mu={loc}, sigma={scale})",
    estimator=Estimator(
        solved=lambda mu, b: {mu: median(X), b: mean(absolute(X - mu))},
        information=lambda mu, b: {mu: EVENTS / b**2},
        log_tail=lambda x, mu, b: ln(1 - exp(minimum(x - mu, 0) / b) / 2) - maximum(x - mu, 0) / b,
    ),
)
