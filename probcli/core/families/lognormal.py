from probcli.core.families.estimator import Estimator, X, log_of, mean
from probcli.core.families.family import Family
from probcli.core.families.functions import normal_cdf, normal_quantile, normal_sf, normal_upper_quantile
from probcli.core.families.parameters import POSITIVE, REAL, Form, Parameter
from probcli.core.families.relations import Member
from probcli.core.formula.expr import Expr
from probcli.core.formula.operators import PI, exp, ln, sqrt
from probcli.core.numeric.real import INF


def _z(x: Expr, mu: Expr, sigma: Expr) -> Expr:
    return (ln(x) - mu) / sigma


_VARIANCE = Form("varlog", "σ²", "the variance of ln X", sqrt, lambda sigma: sigma**2)

FAMILY = Family(
    name="lognormal",
    title="LogNormal",
    about="A positive number whose logarithm is normal. μ and σ are the mean and sd of ln X, not of X.",
    example="--meanlog 3 --sdlog 0.5 --gt 40",
    parameters=(
        Parameter("meanlog", "μ", "the mean of ln X", REAL, default=0, aliases=("mu",)),
        Parameter("sdlog", "σ", "the standard deviation of ln X", POSITIVE, 1, ("sigma",), (_VARIANCE,), named=True),
    ),
    support=lambda mu, sigma: (0, INF),
    low_open=True,
    density=lambda x, mu, sigma: exp(-((ln(x) - mu) ** 2) / (2 * sigma**2)) / (x * sigma * sqrt(2 * PI)),
    standard=_z,
    cdf=lambda x, mu, sigma: normal_cdf(_z(x, mu, sigma)),
    sf=lambda x, mu, sigma: normal_sf(_z(x, mu, sigma)),
    quantile=lambda q, mu, sigma: exp(mu + sigma * normal_quantile(q)),
    upper_quantile=lambda q, mu, sigma: exp(mu + sigma * normal_upper_quantile(q)),
    mean=lambda mu, sigma: exp(mu + sigma**2 / 2),
    variance=lambda mu, sigma: (exp(sigma**2) - 1) * exp(2 * mu + sigma**2),
    mode=lambda mu, sigma: exp(mu - sigma**2),
    skewness=lambda mu, sigma: (exp(sigma**2) + 2) * sqrt(exp(sigma**2) - 1),
    kurtosis=lambda mu, sigma: exp(4 * sigma**2) + 2 * exp(3 * sigma**2) + 3 * exp(2 * sigma**2) - 6,
    entropy=lambda mu, sigma: mu + (1 + ln(2 * PI * sigma**2)) / 2,
    raw_moment=lambda k, mu, sigma: exp(k * mu + k**2 * sigma**2 / 2),
    moments_above=lambda mu, sigma: -INF,
    scaled=lambda c, mu, sigma: Member("lognormal", {"meanlog": mu + ln(c), "varlog": sigma**2}),
    size_biased=lambda mu, sigma: Member("lognormal", {"meanlog": mu + sigma**2, "sdlog": sigma}),
    jeffreys=lambda mu, sigma: {mu: 1, sigma: 1 / sigma},
    sample=lambda rng, size, mu, sigma: rng.lognormal(mu, sigma, size),
    scipy="lognorm({sdlog}, scale=np.exp({meanlog}))",
    r="#lnorm(meanlog={meanlog}, sdlog={sdlog})",
    estimator=Estimator(
        solved=lambda mu, sigma: {mu: mean(ln(X)), sigma: sqrt(mean((ln(X) - mu) ** 2))},
        intervals="normal",
        log_sf=lambda special, x, mu, sigma: special.log_ndtr((mu - log_of(x)) / sigma),
    ),
)
