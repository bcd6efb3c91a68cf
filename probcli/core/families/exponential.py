from probcli.core.families.estimator import EVENTS, Estimator, X, total
from probcli.core.families.family import Family
from probcli.core.families.functions import ln_complement
from probcli.core.families.moments import is_count, times
from probcli.core.families.parameters import POSITIVE, Parameter, reciprocal
from probcli.core.families.relations import Addend, Member, Minimum
from probcli.core.formula.expr import sum_of
from probcli.core.formula.operators import exp, factorial, gamma, ln, one_minus_exp
from probcli.core.numeric.real import INF

_MEAN = reciprocal("mean", "θ", "the mean wait", "scale")

FAMILY = Family(
    name="exponential",
    title="Exponential",
    about="The wait for an event that comes at a steady rate λ. The mean, or scale, is 1/λ.",
    example="--rate 0.002 --gt 1000",
    parameters=(Parameter("rate", "λ", "the rate", POSITIVE, aliases=("lambda",), forms=(_MEAN,)),),
    support=lambda rate: (0, INF),
    density=lambda x, rate: rate * exp(-rate * x),
    cdf=lambda x, rate: one_minus_exp(-rate * x),
    sf=lambda x, rate: exp(-rate * x),
    elementary=True,
    quantile=lambda q, rate: -ln_complement(q) / rate,
    upper_quantile=lambda q, rate: -ln(q) / rate,
    mean=lambda rate: 1 / rate,
    variance=lambda rate: 1 / rate**2,
    mode=lambda rate: 0,
    skewness=lambda rate: 2,
    kurtosis=lambda rate: 6,
    entropy=lambda rate: 1 - ln(rate),
    raw_moment=lambda k, rate: factorial(k) / rate**k if is_count(k) else gamma(k + 1) / rate**k,
    moments_above=lambda rate: -1,
    mgf=lambda t, rate: rate / (rate - t),
    mgf_range=lambda rate: (-INF, rate),
    addend=lambda rate: Addend("gamma", summed={"shape": 1}, shared={"rate": rate}),
    minimum=Minimum(lambda rows: Member("exponential", {"rate": sum_of(times(n, rate) for n, rate in rows)})),
    scaled=lambda c, rate: Member("exponential", {"rate": rate / c}),
    size_biased=lambda rate: Member("gamma", {"shape": 2, "rate": rate}),
    jeffreys=lambda rate: {rate: 1 / rate},
    sample=lambda rng, size, rate: rng.exponential(1 / rate, size),
    scipy="expon(scale=1/{rate})",
    r="#exp(rate={rate})",
    estimator=Estimator(solved=lambda rate: {rate: EVENTS / total(X)}, censored=True, intervals="exponential"),
)
