from fractions import Fraction

from probcli.core.families.estimator import Estimator, X, log_of, median, spread
from probcli.core.families.family import Family
from probcli.core.families.functions import HALF, beta, inverses, symmetric_inverse, symmetric_tail, tails
from probcli.core.families.parameters import LOCATION, POSITIVE, SCALE, Parameter, z_score
from probcli.core.families.relations import Member
from probcli.core.formula.expr import Expr
from probcli.core.formula.operators import PI, digamma, gamma, ln, sqrt
from probcli.core.numeric import numbers
from probcli.core.numeric.incomplete import odds_inverse, odds_tail
from probcli.core.numeric.real import INF

_cdf, _sf = tails(
    "T",
    symmetric_tail(lambda z, df: odds_tail(numbers.divide(z * z, df), HALF, df * HALF, upper=True)),
    "; #2",
    "T(z; ν) is the cdf of Student's t, the function in a t-table.",
)
_quantile, _upper_quantile = inverses(
    "T", symmetric_inverse(lambda q, df: numbers.sqrt(df * odds_inverse(q, HALF, df * HALF, upper=True))), "; #2"
)


def _density(x: Expr, df: Expr, mu: Expr, s: Expr) -> Expr:
    constant = gamma((df + 1) / 2) / (gamma(df / 2) * s * sqrt(df * PI))
    return constant * (1 + z_score(x, mu, s) ** 2 / df) ** (-(df + 1) / 2)


def _entropy(df: Expr, mu: Expr, s: Expr) -> Expr:
    return (df + 1) / 2 * (digamma((df + 1) / 2) - digamma(df / 2)) + ln(s * sqrt(df) * beta(df / 2, HALF))


FAMILY = Family(
    name="t",
    title="t",
    about="Student's t with ν degrees of freedom, shifted by μ and stretched by s, which is not its sd.",
    example="--df 9 --quantile 0.975",
    parameters=(Parameter("df", "ν", "the degrees of freedom", POSITIVE, aliases=("nu",)), LOCATION, SCALE),
    support=lambda df, mu, s: (-INF, INF),
    density=_density,
    standard=lambda x, df, mu, s: z_score(x, mu, s),
    cdf=lambda x, df, mu, s: _cdf(z_score(x, mu, s), df),
    sf=lambda x, df, mu, s: _sf(z_score(x, mu, s), df),
    quantile=lambda q, df, mu, s: mu + s * _quantile(q, df),
    upper_quantile=lambda q, df, mu, s: mu + s * _upper_quantile(q, df),
    mean=lambda df, mu, s: mu,
    variance=lambda df, mu, s: s**2 * df / (df - 2),
    mode=lambda df, mu, s: mu,
    skewness=lambda df, mu, s: 0,
    kurtosis=lambda df, mu, s: 6 / (df - 4),
    entropy=_entropy,
    moments_below=lambda df, mu, s: df,
    centre=lambda df, mu, s: mu,
    scaled=lambda c, df, mu, s: Member("t", {"df": df, "loc": c * mu, "scale": c * s}),
    shifted=lambda d, df, mu, s: Member("t", {"df": df, "loc": mu + d, "scale": s}),
    jeffreys=lambda df, mu, s: {mu: 1, s: 1 / s},
    sample=lambda rng, size, df, mu, s: mu + s * rng.standard_t(df, size),
    scipy="t({df}, loc={loc}, scale={scale})",
    r="extraDistr::#lst(df={df}, mu={loc}, sigma={scale})",
    r_at_defaults="#t(df={df})",
    estimator=Estimator(
        start=lambda df, mu, s: {df: 4, mu: median(X), s: spread(X) * Fraction(4, 3)},
        restarts={"df": (1, 30)},
        several_peaks=lambda fixed: "scale" in fixed or fixed.get("df", 1) < 1,
        limit="The tails of the data are no heavier than a normal distribution's, so the likelihood rises for ever "
        "as df grows. The limit is a normal distribution: fit normal, or hold df with --fix.",
        log_sf=lambda special, x, df, mu, s: log_of(special.stdtr(df, (mu - x) / s)),
    ),
)
