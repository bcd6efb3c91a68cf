from fractions import Fraction

from probcli.core.families.estimator import Estimator, X, log_of, mean
from probcli.core.families.family import Family
from probcli.core.families.functions import gamma_cdf, gamma_quantile, gamma_sf, gamma_upper_quantile
from probcli.core.families.moments import rising
from probcli.core.families.parameters import POSITIVE, Parameter
from probcli.core.families.relations import Addend, Member
from probcli.core.formula.calculus import trigamma
from probcli.core.formula.operators import digamma, exp, gamma, ln, log_gamma, sqrt
from probcli.core.numeric.real import INF

FAMILY = Family(
    name="chi2",
    title="ChiSquared",
    about="The sum of the squares of ν independent standard normal variables.",
    example="--df 4 --gt 9.49",
    parameters=(Parameter("df", "ν", "the degrees of freedom", POSITIVE, aliases=("nu",)),),
    called_k="df",
    support=lambda df: (0, INF),
    density=lambda x, df: x ** (df / 2 - 1) * exp(-x / 2) / (2 ** (df / 2) * gamma(df / 2)),
    cdf=lambda x, df: gamma_cdf(x / 2, df / 2),
    sf=lambda x, df: gamma_sf(x / 2, df / 2),
    quantile=lambda q, df: 2 * gamma_quantile(q, df / 2),
    upper_quantile=lambda q, df: 2 * gamma_upper_quantile(q, df / 2),
    mean=lambda df: df,
    variance=lambda df: 2 * df,
    mode=lambda df: df - 2 if df.value >= 2 else 0,
    skewness=lambda df: sqrt(8 / df),
    kurtosis=lambda df: 12 / df,
    entropy=lambda df: df / 2 + ln(2) + log_gamma(df / 2) + (1 - df / 2) * digamma(df / 2),
    raw_moment=lambda k, df: rising(df, k, step=2),
    moments_above=lambda df: -df / 2,
    mgf=lambda t, df: (1 - 2 * t) ** (-df / 2),
    mgf_range=lambda df: (-INF, Fraction(1, 2)),
    addend=lambda df: Addend("gamma", summed={"shape": df / 2}, shared={"rate": Fraction(1, 2)}),
    scaled=lambda c, df: Member("gamma", {"shape": df / 2, "scale": 2 * c}),
    size_biased=lambda df: Member("chi2", {"df": df + 2}),
    jeffreys=lambda df: {df: sqrt(trigamma(df / 2))},
    sample=lambda rng, size, df: rng.chisquare(df, size),
    scipy="chi2({df})",
    r="#chisq(df={df})",
    estimator=Estimator(
        start=lambda df: {df: exp(mean(ln(X))) + Fraction(1, 2)},
        log_sf=lambda special, x, df: log_of(special.chdtrc(df, x)),
    ),
)
