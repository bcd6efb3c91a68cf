from probcli.core.families.estimator import Estimator, X, log_of, variance
from probcli.core.families.family import Family
from probcli.core.families.functions import HALF, beta, beta_constant, inverses, tails
from probcli.core.families.moments import rising
from probcli.core.families.parameters import POSITIVE, Parameter
from probcli.core.formula.expr import Expr
from probcli.core.formula.operators import digamma, ln, sqrt
from probcli.core.numeric import numbers
from probcli.core.numeric.incomplete import odds_inverse, odds_tail
from probcli.core.numeric.real import INF, Number


def _tail(x: Number, m: Number, n: Number, upper: bool = False) -> Number:
    return odds_tail(numbers.divide(m * x, n), m * HALF, n * HALF, upper)


def _inverse(q: Number, m: Number, n: Number, upper: bool = False) -> Number:
    return numbers.divide(n, m) * odds_inverse(q, m * HALF, n * HALF, upper)


_cdf, _sf = tails(
    "F",
    _tail,
    "; #2, #3",
    "F(x; m, n) is the cdf of the F distribution, the function in an F-table.",
)
_quantile, _upper_quantile = inverses("F", _inverse, "; #2, #3")


def _density(x: Expr, m: Expr, n: Expr) -> Expr:
    return beta_constant(m / 2, n / 2) * (m / n) ** (m / 2) * x ** (m / 2 - 1) * (1 + m * x / n) ** (-(m + n) / 2)


def _kurtosis(m: Expr, n: Expr) -> Expr:
    top = m * (5 * n - 22) * (m + n - 2) + (n - 4) * (n - 2) ** 2
    return 12 * top / (m * (n - 6) * (n - 8) * (m + n - 2))


def _entropy(m: Expr, n: Expr) -> Expr:
    a, b = m / 2, n / 2
    return ln(n / m * beta(a, b)) + (1 - a) * digamma(a) - (1 + b) * digamma(b) + (a + b) * digamma(a + b)


FAMILY = Family(
    name="f",
    title="F",
    about="The ratio of two independent χ² variables, each divided by its degrees of freedom, m and n.",
    example="--df1 3 --df2 12 --upper-quantile 0.05",
    parameters=(
        Parameter("df1", "m", "the numerator's degrees of freedom", POSITIVE),
        Parameter("df2", "n", "the denominator's degrees of freedom", POSITIVE),
    ),
    support=lambda m, n: (0, INF),
    density=_density,
    cdf=_cdf,
    sf=_sf,
    quantile=_quantile,
    upper_quantile=_upper_quantile,
    mean=lambda m, n: n / (n - 2),
    variance=lambda m, n: 2 * n**2 * (m + n - 2) / (m * (n - 2) ** 2 * (n - 4)),
    mode=lambda m, n: (m - 2) * n / (m * (n + 2)) if m.value > 2 else 0,
    skewness=lambda m, n: (2 * m + n - 2) * sqrt(8 * (n - 4)) / ((n - 6) * sqrt(m * (m + n - 2))),
    kurtosis=_kurtosis,
    entropy=_entropy,
    raw_moment=lambda k, m, n: (n / m) ** k * rising(m / 2, k) / rising(n / 2 - k, k),
    moments_above=lambda m, n: -m / 2,
    moments_below=lambda m, n: n / 2,
    sample=lambda rng, size, m, n: rng.f(m, n, size),
    scipy="f({df1}, {df2})",
    r="#f(df1={df1}, df2={df2})",
    estimator=Estimator(
        start=lambda m, n: {m: 4 / variance(ln(X)) + 1, n: 4 / variance(ln(X)) + 1},
        limit="The likelihood rises for ever as a number of degrees of freedom grows. The limit is a gamma or an "
        "inverse gamma distribution: fit gamma or invgamma, or hold df1 or df2 with --fix.",
        log_sf=lambda special, x, m, n: log_of(special.fdtrc(m, n, x)),
    ),
)
