import math
from dataclasses import replace

from probcli.core.families import counts
from probcli.core.families.estimator import SIZE, Estimator, X, total, until_successes
from probcli.core.families.family import Family
from probcli.core.families.functions import ln_complement
from probcli.core.families.moments import from_factorial_moments, raised, times
from probcli.core.families.parameters import POSITIVE_PROBABILITY, Parameter
from probcli.core.families.relations import Addend, Member, Minimum
from probcli.core.formula.expr import Expr, product_of
from probcli.core.formula.operators import exp, ln, sqrt
from probcli.core.numeric.real import INF


def _factorial_moment(j: int, p: Expr) -> Expr:
    """E[X·(X − 1)…(X − j + 1)], where X counts trials."""
    return 1 / p if j == 1 else math.factorial(j) * raised(1 - p, j - 1) / p**j


def _minimum(counting: str) -> Minimum:
    """A round of trials ends the wait unless every one of them fails."""
    return Minimum(lambda rows: Member("geometric", {"p": 1 - product_of(raised(1 - p, n) for n, p in rows)}, counting))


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
        raw_moment=lambda k, p: from_factorial_moments(k, lambda j: times(math.factorial(j), raised((1 - p) / p, j))),
        mgf=lambda t, p: p / (1 - (1 - p) * exp(t)),
        addend=lambda p: Addend("negbinomial", summed={"r": 1}, shared={"p": p}, counting="failures"),
        minimum=_minimum("failures"),
        sample=lambda rng, size, p: counts.negative_binomial(rng, 1, p, size),
        scipy="geom({p}, loc=-1)",
        r_shift="",
        estimator=Estimator(
            solved=lambda p: {p: SIZE / (SIZE + total(X))}, unbiased=lambda p: until_successes(p, SIZE, SIZE + total(X))
        ),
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
    raw_moment=lambda k, p: from_factorial_moments(k, lambda j: _factorial_moment(j, p)),
    mgf=lambda t, p: p * exp(t) / (1 - (1 - p) * exp(t)),
    mgf_range=lambda p: (-INF, -ln(1 - p)),
    addend=lambda p: Addend("negbinomial", summed={"r": 1}, shared={"p": p}, counting="trials"),
    minimum=_minimum("trials"),
    jeffreys=lambda p: {p: 1 / (p * sqrt(1 - p))},
    sample=lambda rng, size, p: rng.geometric(p, size),
    scipy="geom({p})",
    r="#geom(prob={p})",
    r_shift="1",
    counting="trials",
    recounted=_failures,
    estimator=Estimator(solved=lambda p: {p: SIZE / total(X)}, unbiased=lambda p: until_successes(p, SIZE, total(X))),
)
