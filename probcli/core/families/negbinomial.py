from dataclasses import replace

from probcli.core.families import counts
from probcli.core.families.estimator import SIZE, Estimator, X, mean, total, until_successes, variance
from probcli.core.families.family import Family
from probcli.core.families.functions import beta_cdf, beta_sf
from probcli.core.families.moments import from_factorial_moments, raised, rising
from probcli.core.families.parameters import POSITIVE, POSITIVE_COUNT, POSITIVE_PROBABILITY, Parameter
from probcli.core.families.relations import Addend
from probcli.core.formula.expr import Expr, Num, Operand
from probcli.core.formula.operators import choose, exp, floor, ln, sqrt
from probcli.core.numeric.real import INF

_P = Parameter("p", "p", "the probability of a success", POSITIVE_PROBABILITY)


def _mode(r: Expr, p: Expr) -> Operand:
    return floor((r - 1) * (1 - p) / p) if r.value > 1 else 0


def _failures() -> Family:
    return FAMILY


def _trials() -> Family:
    return replace(
        FAMILY,
        about="The number of trials up to and including the r-th success: r, r + 1, ….",
        parameters=(Parameter("r", "r", "the number of successes", POSITIVE_COUNT), _P),
        support=lambda r, p: (r, INF),
        density=lambda k, r, p: choose(k - 1, r - 1) * p**r * (1 - p) ** (k - r),
        cdf=lambda k, r, p: beta_cdf(p, r, k - r + 1),
        sf=lambda k, r, p: beta_sf(p, r, k - r + 1),
        mean=lambda r, p: r / p,
        mode=lambda r, p: r + _mode(r, p),
        raw_moment=None,
        mgf=lambda t, r, p: (p * exp(t) / (1 - (1 - p) * exp(t))) ** r,
        addend=lambda r, p: Addend("negbinomial", summed={"r": r}, shared={"p": p}, counting="trials"),
        sample=lambda rng, size, r, p: r + counts.negative_binomial(rng, r, p, size),
        scipy="nbinom({r}, {p}, loc={r})",
        r_shift="{r}",
        estimator=Estimator(
            solved=lambda r, p: {p: SIZE * r / total(X)}, unbiased=lambda r, p: until_successes(p, SIZE * r, total(X))
        ),
        counting="trials",
        recounted=_failures,
    )


FAMILY: Family = Family(
    name="negbinomial",
    title="NegBinomial",
    about="The number of failures before the r-th success: 0, 1, 2, ….",
    example="--r 3 --p 0.4 --le 5",
    parameters=(Parameter("r", "r", "the number of successes", POSITIVE), _P),
    called_k="r",
    discrete=True,
    support=lambda r, p: (0, INF),
    density=lambda k, r, p: choose(k + r - 1, k) * p**r * (1 - p) ** k,
    cdf=lambda k, r, p: beta_cdf(p, r, k + 1),
    sf=lambda k, r, p: beta_sf(p, r, k + 1),
    mean=lambda r, p: r * (1 - p) / p,
    variance=lambda r, p: r * (1 - p) / p**2,
    mode=_mode,
    skewness=lambda r, p: (2 - p) / sqrt(r * (1 - p)),
    kurtosis=lambda r, p: 6 / r + p**2 / (r * (1 - p)),
    raw_moment=lambda k, r, p: from_factorial_moments(k, lambda j: rising(r, Num(j)) * raised((1 - p) / p, j)),
    mgf=lambda t, r, p: (p / (1 - (1 - p) * exp(t))) ** r,
    mgf_range=lambda r, p: (-INF, -ln(1 - p)),
    addend=lambda r, p: Addend("negbinomial", summed={"r": r}, shared={"p": p}, counting="failures"),
    jeffreys=lambda r, p: {p: 1 / (p * sqrt(1 - p))},
    sample=lambda rng, size, r, p: counts.negative_binomial(rng, r, p, size),
    scipy="nbinom({r}, {p})",
    r="#nbinom(size={r}, prob={p})",
    counting="failures",
    recounted=_trials,
    estimator=Estimator(
        solved=lambda r, p: {p: SIZE * r / (SIZE * r + total(X))},
        unbiased=lambda r, p: until_successes(p, SIZE * r, SIZE * r + total(X)),
        start=lambda r, p: {r: mean(X) ** 2 / (variance(X) - mean(X))},
        limit="The data are not overdispersed: their variance is no more than their mean, so the likelihood rises "
        "for ever as r grows. The limit is a Poisson distribution: fit poisson, or hold r with --fix.",
        limit_unless=lambda r, p: variance(X) - mean(X),
    ),
)
