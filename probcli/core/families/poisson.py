from probcli.core.families import counts
from probcli.core.families.estimator import Estimator, X, mean
from probcli.core.families.family import Family
from probcli.core.families.functions import gamma_cdf, gamma_sf
from probcli.core.families.moments import from_factorial_moments, raised
from probcli.core.families.parameters import NOT_NEGATIVE, Parameter
from probcli.core.families.relations import Addend, Member
from probcli.core.formula.operators import exp, factorial, floor, sqrt
from probcli.core.numeric.real import INF

FAMILY = Family(
    name="poisson",
    title="Poisson",
    about="The number of events in a period, when they come independently and λ are expected.",
    example="--rate 3 --ge 5",
    parameters=(Parameter("rate", "λ", "the expected number of events", NOT_NEGATIVE, aliases=("lambda", "mean")),),
    discrete=True,
    support=lambda rate: (0, INF),
    density=lambda k, rate: rate**k * exp(-rate) / factorial(k),
    cdf=lambda k, rate: gamma_sf(rate, k + 1),
    sf=lambda k, rate: gamma_cdf(rate, k + 1),
    mean=lambda rate: rate,
    variance=lambda rate: rate,
    mode=lambda rate: floor(rate),
    skewness=lambda rate: 1 / sqrt(rate),
    kurtosis=lambda rate: 1 / rate,
    raw_moment=lambda k, rate: from_factorial_moments(k, lambda j: raised(rate, j)),
    mgf=lambda t, rate: exp(rate * (exp(t) - 1)),
    addend=lambda rate: Addend("poisson", summed={"rate": rate}),
    size_biased=lambda rate: Member("poisson", {"rate": rate}),
    jeffreys=lambda rate: {rate: 1 / sqrt(rate)},
    sample=lambda rng, size, rate: counts.poisson(rng, rate, size),
    scipy="poisson({rate})",
    r="#pois(lambda={rate})",
    estimator=Estimator(solved=lambda rate: {rate: mean(X)}, intervals="poisson"),
)
