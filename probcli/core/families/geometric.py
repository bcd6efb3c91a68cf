from dataclasses import replace

from probcli.core.families.estimator import SIZE, Estimator, X, total
from probcli.core.families.family import Family
from probcli.core.families.functions import ln_complement
from probcli.core.families.parameters import POSITIVE_PROBABILITY, Parameter
from probcli.core.formula.operators import ln, sqrt
from probcli.core.numeric.real import INF


def _trials() -> Family:
    return FAMILY


def _failures() -> Family:
    return replace(
        FAMILY,
        about="The number of failures before the first success: 0, 1, 2, ….",
        support=lambda p: (0, INF),
        density=lambda k, p: (1 - p) ** k * p,
        cdf=lambda k, p: 1 - (1 - p) ** (k + 1),
        sf=lambda k, p: (1 - p) ** (k + 1),
        mean=lambda p: (1 - p) / p,
        mode=lambda p: 0,
        sample=lambda rng, size, p: rng.negative_binomial(1, p, size),
        scipy="geom({p}, loc=-1)",
        r_shift="",
        estimator=Estimator(solved=lambda p: {p: SIZE / (SIZE + total(X))}),
        counting="failures",
        recounted=_trials,
    )


FAMILY: Family = Family(
    name="geometric",
    title="Geometric",
    about="The number of trials up to and including the first success: 1, 2, 3, ….",
    example="--p 0.2 --le 3",
    parameters=(Parameter("p", "p", "the probability of a success", POSITIVE_PROBABILITY),),
    discrete=True,
    support=lambda p: (1, INF),
    density=lambda k, p: (1 - p) ** (k - 1) * p,
    cdf=lambda k, p: 1 - (1 - p) ** k,
    sf=lambda k, p: (1 - p) ** k,
    elementary=True,
    mean=lambda p: 1 / p,
    variance=lambda p: (1 - p) / p**2,
    mode=lambda p: 1,
    skewness=lambda p: (2 - p) / sqrt(1 - p),
    kurtosis=lambda p: 6 + p**2 / (1 - p),
    entropy=lambda p: -ln(p) - (1 - p) * ln_complement(p) / p,
    sample=lambda rng, size, p: rng.geometric(p, size),
    scipy="geom({p})",
    r="#geom(prob={p})",
    r_shift="1",
    counting="trials",
    recounted=_failures,
    estimator=Estimator(solved=lambda p: {p: SIZE / total(X)}),
)
