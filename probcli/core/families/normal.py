import math
from fractions import Fraction

from probcli.core.families.estimator import Estimator, X, mean
from probcli.core.families.family import Family
from probcli.core.families.functions import normal_cdf, normal_quantile, normal_sf, normal_upper_quantile
from probcli.core.families.moments import from_even_moments
from probcli.core.families.parameters import POSITIVE, REAL, Form, Parameter, z_score
from probcli.core.families.relations import Addend, Member
from probcli.core.formula.operators import PI, exp, ln, sqrt
from probcli.core.numeric.real import INF

_VARIANCE = Form("variance", "σ²", "the variance", sqrt, lambda sigma: sigma**2, ("var",))

FAMILY = Family(
    name="normal",
    title="Normal",
    about="The bell curve, with mean μ and standard deviation σ (variance σ²).",
    example="--mean 100 --sd 15 --between 85,130",
    parameters=(
        Parameter("mean", "μ", "the mean", REAL, default=0, aliases=("mu",)),
        Parameter("sd", "σ", "the standard deviation", POSITIVE, 1, ("sigma",), (_VARIANCE,), named=True),
    ),
    support=lambda mu, sigma: (-INF, INF),
    density=lambda x, mu, sigma: exp(-((x - mu) ** 2) / (2 * sigma**2)) / (sigma * sqrt(2 * PI)),
    standard=z_score,
    cdf=lambda x, mu, sigma: normal_cdf(z_score(x, mu, sigma)),
    sf=lambda x, mu, sigma: normal_sf(z_score(x, mu, sigma)),
    quantile=lambda q, mu, sigma: mu + sigma * normal_quantile(q),
    upper_quantile=lambda q, mu, sigma: mu + sigma * normal_upper_quantile(q),
    mean=lambda mu, sigma: mu,
    variance=lambda mu, sigma: sigma**2,
    mode=lambda mu, sigma: mu,
    skewness=lambda mu, sigma: 0,
    kurtosis=lambda mu, sigma: 0,
    entropy=lambda mu, sigma: (1 + ln(2 * PI * sigma**2)) / 2,
    raw_moment=lambda k, mu, sigma: from_even_moments(k, mu, sigma, lambda j: math.prod(range(1, j, 2))),
    mgf=lambda t, mu, sigma: exp(mu * t + sigma**2 * t**2 / 2),
    centre=lambda mu, sigma: mu,
    addend=lambda mu, sigma: Addend("normal", summed={"mean": mu, "variance": sigma**2}),
    scaled=lambda c, mu, sigma: Member("normal", {"mean": c * mu, "variance": c**2 * sigma**2}),
    shifted=lambda d, mu, sigma: Member("normal", {"mean": mu + d, "variance": sigma**2}),
    squared_deviation=lambda mu, sigma: Member("gamma", {"shape": Fraction(1, 2), "scale": 2 * sigma**2}),
    jeffreys=lambda mu, sigma: {mu: 1, sigma: 1 / sigma},
    penalty="ridge",
    sample=lambda rng, size, mu, sigma: rng.normal(mu, sigma, size),
    scipy="norm(loc={mean}, scale={sd})",
    r="#norm(mean={mean}, sd={sd})",
    estimator=Estimator(
        solved=lambda mu, v: {mu: mean(X), v: mean((X - mu) ** 2)},
        form="variance",
        intervals="normal",
        log_sf=lambda special, x, mu, v: special.log_ndtr((mu - x) / v**0.5),
    ),
)
