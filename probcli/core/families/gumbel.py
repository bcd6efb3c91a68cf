from fractions import Fraction

from probcli.core.families.estimator import SIZE, Estimator, X, least, mean, variance
from probcli.core.families.family import Family
from probcli.core.families.functions import EULER, ln_complement
from probcli.core.families.parameters import LOCATION, SCALE, z_score
from probcli.core.families.relations import Member
from probcli.core.formula.expr import Operator
from probcli.core.formula.operators import PI, exp, gamma, ln, maximum, one_minus_exp, sqrt
from probcli.core.numeric import special
from probcli.core.numeric.real import INF

_zeta = Operator("ζ", special.zeta, latex=r"\zeta\left(#1\right)")


FAMILY = Family(
    name="gumbel",
    title="Gumbel",
    about="The largest of many values: the extreme-value distribution for maxima, with its long tail on the right.",
    example="--loc 30 --scale 4.5 --upper-quantile 0.01",
    parameters=(LOCATION, SCALE),
    support=lambda mu, s: (-INF, INF),
    density=lambda x, mu, s: exp(-z_score(x, mu, s) - exp(-z_score(x, mu, s))) / s,
    standard=z_score,
    cdf=lambda x, mu, s: exp(-exp(-z_score(x, mu, s))),
    sf=lambda x, mu, s: one_minus_exp(-exp(-z_score(x, mu, s))),
    elementary=True,
    quantile=lambda q, mu, s: mu - s * ln(-ln(q)),
    upper_quantile=lambda q, mu, s: mu - s * ln(-ln_complement(q)),
    mean=lambda mu, s: mu + s * EULER,
    variance=lambda mu, s: s**2 * PI**2 / 6,
    mode=lambda mu, s: mu,
    skewness=lambda mu, s: 12 * sqrt(6) * _zeta(3) / PI**3,
    kurtosis=lambda mu, s: Fraction(12, 5),
    entropy=lambda mu, s: ln(s) + EULER + 1,
    mgf=lambda t, mu, s: exp(mu * t) * gamma(1 - s * t),
    mgf_range=lambda mu, s: (-INF, 1 / s),
    scaled=lambda c, mu, s: Member("gumbel", {"loc": c * mu, "scale": c * s}),
    shifted=lambda d, mu, s: Member("gumbel", {"loc": mu + d, "scale": s}),
    jeffreys=lambda mu, s: {mu: 1, s: 1 / s},
    sample=lambda rng, size, mu, s: rng.gumbel(mu, s, size),
    scipy="gumbel_r(loc={loc}, scale={scale})",
    r="extraDistr::#gumbel(mu={loc}, sigma={scale})",
    estimator=Estimator(
        # The floor keeps an outlier's term from swamping the others.
        start=lambda mu, s: {
            s: maximum(sqrt(6 * variance(X)) / PI, (mean(X) - least(X)) / (4 + ln(SIZE))),
            mu: mean(X) - EULER * s,
        },
    ),
)
