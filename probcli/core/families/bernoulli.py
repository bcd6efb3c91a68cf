from probcli.core.families.estimator import Estimator, X, mean
from probcli.core.families.family import Family
from probcli.core.families.parameters import PROBABILITY, Parameter
from probcli.core.families.relations import Addend
from probcli.core.formula.operators import exp, ln, sqrt

FAMILY = Family(
    name="bernoulli",
    title="Bernoulli",
    about="One trial: 1 for a success, which has probability p, and 0 for a failure.",
    example="--p 0.3 --at 1",
    parameters=(Parameter("p", "p", "the probability of a success", PROBABILITY),),
    discrete=True,
    support=lambda p: (0, 1),
    density=lambda k, p: p**k * (1 - p) ** (1 - k),
    cdf=lambda k, p: 1 - p,
    sf=lambda k, p: p,
    elementary=True,
    mean=lambda p: p,
    variance=lambda p: p * (1 - p),
    mode=lambda p: int(2 * p.value >= 1),
    skewness=lambda p: (1 - 2 * p) / sqrt(p * (1 - p)),
    kurtosis=lambda p: (1 - 6 * p * (1 - p)) / (p * (1 - p)),
    entropy=lambda p: -p * ln(p) - (1 - p) * ln(1 - p),
    raw_moment=lambda k, p: p,
    mgf=lambda t, p: 1 - p + p * exp(t),
    addend=lambda p: Addend("binomial", summed={"n": 1}, shared={"p": p}),
    jeffreys=lambda p: {p: 1 / sqrt(p * (1 - p))},
    sample=lambda rng, size, p: rng.binomial(1, p, size),
    scipy="bernoulli({p})",
    r="#binom(size=1, prob={p})",
    estimator=Estimator(solved=lambda p: {p: mean(X)}, intervals="proportion"),
)
