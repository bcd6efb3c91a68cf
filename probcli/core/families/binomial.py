from probcli.core.families import counts
from probcli.core.families.estimator import SIZE, Estimator, X, total
from probcli.core.families.family import Family
from probcli.core.families.functions import beta_cdf, beta_sf
from probcli.core.families.moments import falling, from_factorial_moments, raised
from probcli.core.families.parameters import COUNT, PROBABILITY, Parameter
from probcli.core.families.relations import Addend, Member
from probcli.core.formula.operators import choose, exp, floor, sqrt

FAMILY = Family(
    name="binomial",
    title="Binomial",
    about="The number of successes in n independent trials, each a success with probability p.",
    example="--n 10 --p 0.5 --le 3",
    parameters=(
        Parameter("n", "n", "the number of trials", COUNT, aliases=("trials",)),
        Parameter("p", "p", "the probability of a success", PROBABILITY),
    ),
    discrete=True,
    support=lambda n, p: (0, n),
    density=lambda k, n, p: choose(n, k) * p**k * (1 - p) ** (n - k),
    cdf=lambda k, n, p: beta_sf(p, k + 1, n - k),
    sf=lambda k, n, p: beta_cdf(p, k + 1, n - k),
    mean=lambda n, p: n * p,
    variance=lambda n, p: n * p * (1 - p),
    mode=lambda n, p: n if p.value == 1 else floor((n + 1) * p),
    skewness=lambda n, p: (1 - 2 * p) / sqrt(n * p * (1 - p)),
    kurtosis=lambda n, p: (1 - 6 * p * (1 - p)) / (n * p * (1 - p)),
    raw_moment=lambda k, n, p: from_factorial_moments(k, lambda j: falling(n, j) * raised(p, j)),
    mgf=lambda t, n, p: (1 - p + p * exp(t)) ** n,
    addend=lambda n, p: Addend("binomial", summed={"n": n}, shared={"p": p}),
    size_biased=lambda n, p: Member("binomial", {"n": n - 1, "p": p}),
    jeffreys=lambda n, p: {p: 1 / sqrt(p * (1 - p))},
    sample=lambda rng, size, n, p: counts.binomial(rng, n, p, size),
    scipy="binom({n}, {p})",
    r="#binom(size={n}, prob={p})",
    estimator=Estimator(solved=lambda n, p: {p: total(X) / (SIZE * n)}, intervals="proportion"),
)
