from probcli.core.families.estimator import SIZE, Estimator, X, log_of, mean, total
from probcli.core.families.family import Family
from probcli.core.families.functions import gamma_cdf, gamma_quantile, gamma_sf, gamma_upper_quantile
from probcli.core.families.moments import rising
from probcli.core.families.parameters import POSITIVE, Parameter
from probcli.core.families.relations import Member
from probcli.core.formula.calculus import trigamma
from probcli.core.formula.operators import digamma, exp, gamma, ln, log_gamma, sqrt
from probcli.core.numeric.real import INF

FAMILY = Family(
    name="invgamma",
    title="InvGamma",
    about="The reciprocal of a gamma variable with shape α and rate β: the usual prior for a variance.",
    example="--shape 3 --scale 2 --le 1",
    parameters=(
        Parameter("shape", "α", "the shape", POSITIVE, aliases=("alpha",)),
        Parameter("scale", "β", "the scale", POSITIVE, aliases=("beta",)),
    ),
    called_k="shape",
    support=lambda a, b: (0, INF),
    low_open=True,
    density=lambda x, a, b: b**a * x ** (-a - 1) * exp(-b / x) / gamma(a),
    cdf=lambda x, a, b: gamma_sf(b / x, a),
    sf=lambda x, a, b: gamma_cdf(b / x, a),
    quantile=lambda q, a, b: b / gamma_upper_quantile(q, a),
    upper_quantile=lambda q, a, b: b / gamma_quantile(q, a),
    mean=lambda a, b: b / (a - 1),
    variance=lambda a, b: b**2 / ((a - 1) ** 2 * (a - 2)),
    mode=lambda a, b: b / (a + 1),
    skewness=lambda a, b: 4 * sqrt(a - 2) / (a - 3),
    kurtosis=lambda a, b: 6 * (5 * a - 11) / ((a - 3) * (a - 4)),
    entropy=lambda a, b: a + ln(b) + log_gamma(a) - (1 + a) * digamma(a),
    raw_moment=lambda k, a, b: b**k / rising(a - k, k),
    moments_above=lambda a, b: -INF,
    moments_below=lambda a, b: a,
    scaled=lambda c, a, b: Member("invgamma", {"shape": a, "scale": c * b}),
    jeffreys=lambda a, b: {a: sqrt(trigamma(a)), b: 1 / b},
    sample=lambda rng, size, a, b: b / rng.standard_gamma(a, size),
    scipy="invgamma({shape}, scale={scale})",
    r="extraDistr::#invgamma(alpha={shape}, beta={scale})",
    estimator=Estimator(
        solved=lambda a, b: {b: SIZE * a / total(1 / X)},
        start=lambda a, b: {a: 1 / (2 * (ln(mean(1 / X)) + mean(ln(X))))},
        log_sf=lambda special, x, a, b: log_of(special.gammainc(a, b / x)),
    ),
)
