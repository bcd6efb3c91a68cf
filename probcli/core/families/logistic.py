from fractions import Fraction

from probcli.core.families.estimator import Estimator, X, mean, variance
from probcli.core.families.family import Family
from probcli.core.families.parameters import LOCATION, SCALE, z_score
from probcli.core.families.relations import Member
from probcli.core.formula.operators import PI, exp, gamma, ln, sqrt
from probcli.core.numeric.real import INF

FAMILY = Family(
    name="logistic",
    title="Logistic",
    about="A bell around μ whose cdf is the sigmoid. Its sd is s·π/√3, not s.",
    example="--loc 0 --scale 1 --le 2",
    parameters=(LOCATION, SCALE),
    support=lambda mu, s: (-INF, INF),
    density=lambda x, mu, s: exp(-z_score(x, mu, s)) / (s * (1 + exp(-z_score(x, mu, s))) ** 2),
    standard=z_score,
    cdf=lambda x, mu, s: 1 / (1 + exp(-z_score(x, mu, s))),
    sf=lambda x, mu, s: 1 / (1 + exp(z_score(x, mu, s))),
    elementary=True,
    quantile=lambda q, mu, s: mu + s * ln(q / (1 - q)),
    upper_quantile=lambda q, mu, s: mu + s * ln((1 - q) / q),
    mean=lambda mu, s: mu,
    variance=lambda mu, s: s**2 * PI**2 / 3,
    mode=lambda mu, s: mu,
    skewness=lambda mu, s: 0,
    kurtosis=lambda mu, s: Fraction(6, 5),
    entropy=lambda mu, s: ln(s) + 2,
    mgf=lambda t, mu, s: exp(mu * t) * gamma(1 - s * t) * gamma(1 + s * t),
    mgf_range=lambda mu, s: (-1 / s, 1 / s),
    centre=lambda mu, s: mu,
    scaled=lambda c, mu, s: Member("logistic", {"loc": c * mu, "scale": c * s}),
    shifted=lambda d, mu, s: Member("logistic", {"loc": mu + d, "scale": s}),
    jeffreys=lambda mu, s: {mu: 1, s: 1 / s},
    sample=lambda rng, size, mu, s: rng.logistic(mu, s, size),
    scipy="logistic(loc={loc}, scale={scale})",
    r="#logis(location={loc}, scale={scale})",
    estimator=Estimator(start=lambda mu, s: {mu: mean(X), s: sqrt(3 * variance(X)) / PI}),
)
