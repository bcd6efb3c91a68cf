from probcli.core.families.estimator import SIZE, Estimator, X, log_of, mean, total
from probcli.core.families.family import Family
from probcli.core.families.functions import gamma_cdf, gamma_quantile, gamma_sf, gamma_upper_quantile
from probcli.core.families.moments import rising
from probcli.core.families.parameters import POSITIVE, Parameter, reciprocal
from probcli.core.families.relations import Addend, Member
from probcli.core.formula.calculus import trigamma
from probcli.core.formula.operators import digamma, exp, gamma, ln, log_gamma, sqrt
from probcli.core.numeric.real import INF

_SCALE = reciprocal("scale", "θ", "the scale", "theta")

FAMILY = Family(
    name="gamma",
    title="Gamma",
    about="The wait for α events that come at rate β. The mean is α/β, and the scale is 1/β.",
    example="--shape 3 --rate 2 --gt 2",
    parameters=(
        Parameter("shape", "α", "the shape", POSITIVE, aliases=("alpha",)),
        Parameter("rate", "β", "the rate", POSITIVE, aliases=("lambda",), forms=(_SCALE,), named=True),
    ),
    called_k="shape",
    support=lambda a, b: (0, INF),
    density=lambda x, a, b: b**a * x ** (a - 1) * exp(-b * x) / gamma(a),
    cdf=lambda x, a, b: gamma_cdf(b * x, a),
    sf=lambda x, a, b: gamma_sf(b * x, a),
    quantile=lambda q, a, b: gamma_quantile(q, a) / b,
    upper_quantile=lambda q, a, b: gamma_upper_quantile(q, a) / b,
    mean=lambda a, b: a / b,
    variance=lambda a, b: a / b**2,
    mode=lambda a, b: (a - 1) / b if a.value >= 1 else 0,
    skewness=lambda a, b: 2 / sqrt(a),
    kurtosis=lambda a, b: 6 / a,
    entropy=lambda a, b: a - ln(b) + log_gamma(a) + (1 - a) * digamma(a),
    raw_moment=lambda k, a, b: rising(a, k) / b**k,
    moments_above=lambda a, b: -a,
    mgf=lambda t, a, b: (b / (b - t)) ** a,
    mgf_range=lambda a, b: (-INF, b),
    addend=lambda a, b: Addend("gamma", summed={"shape": a}, shared={"rate": b}),
    scaled=lambda c, a, b: Member("gamma", {"shape": a, "rate": b / c}),
    size_biased=lambda a, b: Member("gamma", {"shape": a + 1, "rate": b}),
    jeffreys=lambda a, b: {a: sqrt(trigamma(a)), b: 1 / b},
    sample=lambda rng, size, a, b: rng.gamma(a, 1 / b, size),
    scipy="gamma({shape}, scale=1/{rate})",
    r="#gamma(shape={shape}, rate={rate})",
    estimator=Estimator(
        solved=lambda a, b: {b: SIZE * a / total(X)},
        start=lambda a, b: {a: 1 / (2 * (ln(mean(X)) - mean(ln(X))))},
        log_sf=lambda special, x, a, b: log_of(special.gammaincc(a, b * x)),
    ),
)
