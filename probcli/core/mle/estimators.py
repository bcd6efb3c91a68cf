"""Each family's estimator."""

from fractions import Fraction

from probcli.core.expr import Expr
from probcli.core.families.estimator import (
    EVENTS,
    SIZE,
    Estimator,
    X,
    greatest,
    least,
    log_of,
    mean,
    median,
    spread,
    total,
    variance,
)
from probcli.core.operators import PI, absolute, exp, floor, ln, maximum, minimum, sqrt

EULER = Fraction(5772, 10_000)


def _betabinomial(n: Expr, a: Expr, b: Expr) -> dict[Expr, Expr]:
    inflation = variance(X) / (mean(X) * (1 - mean(X) / n))
    return {a: mean(X) / n * maximum((n - inflation) / (inflation - 1), Fraction(1, 10)), b: a * (n / mean(X) - 1)}


def _beta(a: Expr, b: Expr) -> dict[Expr, Expr]:
    return {a: mean(X) * (mean(X) * (1 - mean(X)) / variance(X) - 1), b: a * (1 / mean(X) - 1)}


def _uniform_reach(miss: Expr, all_free: bool, a: Expr, b: Expr) -> dict[Expr, Expr]:
    gap = (b - a) * (miss ** (-1 / (SIZE - 1 if all_free else SIZE)) - 1)
    return {a: a - gap, b: b + gap}


def _discrete_reach(miss: Expr, all_free: bool, a: Expr, b: Expr) -> dict[Expr, Expr]:
    gap = floor((b - a + 1) * (miss ** (-1 / (SIZE - 1 if all_free else SIZE)) - 1))
    return {a: a - gap, b: b + gap}


def _pareto_reach(miss: Expr, all_free: bool, a: Expr, m: Expr) -> dict[Expr, Expr]:
    return {m: m * (exp((1 - miss ** (-1 / (SIZE - 1))) / a) if all_free else miss ** (1 / (SIZE * a)))}


ESTIMATORS = {
    "bernoulli": Estimator(solved=lambda p: {p: mean(X)}, intervals="proportion"),
    "binomial": Estimator(solved=lambda n, p: {p: total(X) / (SIZE * n)}, intervals="proportion"),
    "poisson": Estimator(solved=lambda rate: {rate: mean(X)}, intervals="poisson"),
    "geometric": Estimator(solved=lambda p: {p: SIZE / total(X)}),
    "geometric failures": Estimator(solved=lambda p: {p: SIZE / (SIZE + total(X))}),
    "negbinomial trials": Estimator(solved=lambda r, p: {p: SIZE * r / total(X)}),
    "negbinomial": Estimator(
        solved=lambda r, p: {p: SIZE * r / (SIZE * r + total(X))},
        start=lambda r, p: {r: mean(X) ** 2 / (variance(X) - mean(X))},
        limit="The data are not overdispersed: their variance is no more than their mean, so the likelihood rises "
        "for ever as r grows. The limit is a Poisson distribution: fit poisson, or hold r with --fix.",
        limit_unless=lambda r, p: variance(X) - mean(X),
    ),
    "betabinomial": Estimator(
        start=_betabinomial,
        limit="The data are not overdispersed: they vary no more than binomial counts do, so the likelihood rises "
        "for ever as alpha and beta grow. The limit is a binomial distribution: fit binomial.",
        limit_unless=lambda n, a, b: variance(X) - mean(X) * (1 - mean(X) / n),
    ),
    "discrete-uniform": Estimator(solved=lambda a, b: {a: least(X), b: greatest(X)}, reach=_discrete_reach),
    "normal": Estimator(
        solved=lambda mu, v: {mu: mean(X), v: mean((X - mu) ** 2)},
        form="variance",
        intervals="normal",
        log_sf=lambda special, x, mu, v: special.log_ndtr((mu - x) / v**0.5),
    ),
    "lognormal": Estimator(
        solved=lambda mu, sigma: {mu: mean(ln(X)), sigma: sqrt(mean((ln(X) - mu) ** 2))},
        intervals="normal",
        log_sf=lambda special, x, mu, sigma: special.log_ndtr((mu - log_of(x)) / sigma),
    ),
    "exponential": Estimator(solved=lambda rate: {rate: EVENTS / total(X)}, censored=True, intervals="exponential"),
    "gamma": Estimator(
        solved=lambda a, b: {b: SIZE * a / total(X)},
        start=lambda a, b: {a: 1 / (2 * (ln(mean(X)) - mean(ln(X))))},
        log_sf=lambda special, x, a, b: log_of(special.gammaincc(a, b * x)),
    ),
    "invgamma": Estimator(
        solved=lambda a, b: {b: SIZE * a / total(1 / X)},
        start=lambda a, b: {a: 1 / (2 * (ln(mean(1 / X)) + mean(ln(X))))},
        log_sf=lambda special, x, a, b: log_of(special.gammainc(a, b / x)),
    ),
    "weibull": Estimator(
        solved=lambda k, scale: {scale: (total(X**k) / EVENTS) ** (1 / k)},
        censored=True,
        # ln X has a Gumbel distribution. The cap keeps an outlier's term from swamping the others.
        start=lambda k, scale: {
            k: minimum(PI / sqrt(6 * variance(ln(X))), (4 + ln(SIZE)) / (ln(greatest(X)) - mean(ln(X)))),
            scale: exp(mean(ln(X)) + EULER / k),
        },
    ),
    "pareto": Estimator(
        solved=lambda a, m: {m: least(X), a: SIZE / (total(ln(X)) - SIZE * ln(m))}, reach=_pareto_reach
    ),
    "beta": Estimator(start=_beta, log_sf=lambda special, x, a, b: log_of(special.betainc(b, a, 1 - x))),
    "uniform": Estimator(solved=lambda a, b: {a: least(X), b: greatest(X)}, reach=_uniform_reach),
    "t": Estimator(
        start=lambda df, mu, s: {df: 4, mu: median(X), s: spread(X) * Fraction(4, 3)},
        restarts={"df": (1, 30)},
        several_peaks=lambda fixed: "scale" in fixed or fixed.get("df", 1) < 1,
        limit="The tails of the data are no heavier than a normal distribution's, so the likelihood rises for ever "
        "as df grows. The limit is a normal distribution: fit normal, or hold df with --fix.",
        log_sf=lambda special, x, df, mu, s: log_of(special.stdtr(df, (mu - x) / s)),
    ),
    "chi2": Estimator(
        start=lambda df: {df: exp(mean(ln(X))) + Fraction(1, 2)},
        log_sf=lambda special, x, df: log_of(special.chdtrc(df, x)),
    ),
    "f": Estimator(
        start=lambda m, n: {m: 4 / variance(ln(X)) + 1, n: 4 / variance(ln(X)) + 1},
        limit="The likelihood rises for ever as a number of degrees of freedom grows. The limit is a gamma or an "
        "inverse gamma distribution: fit gamma or invgamma, or hold df1 or df2 with --fix.",
        log_sf=lambda special, x, m, n: log_of(special.fdtrc(m, n, x)),
    ),
    "laplace": Estimator(
        solved=lambda mu, b: {mu: median(X), b: mean(absolute(X - mu))},
        information=lambda mu, b: {mu: EVENTS / b**2},
        log_tail=lambda x, mu, b: ln(1 - exp(minimum(x - mu, 0) / b) / 2) - maximum(x - mu, 0) / b,
    ),
    "logistic": Estimator(start=lambda mu, s: {mu: mean(X), s: sqrt(3 * variance(X)) / PI}),
    "cauchy": Estimator(
        start=lambda mu, s: {mu: median(X), s: spread(X)},
        several_peaks=lambda fixed: "scale" in fixed,
        log_sf=lambda special, x, mu, s: log_of(special.stdtr(1, (mu - x) / s)),
    ),
    "gumbel": Estimator(
        # The floor keeps an outlier's term from swamping the others.
        start=lambda mu, s: {
            s: maximum(sqrt(6 * variance(X)) / PI, (mean(X) - least(X)) / (4 + ln(SIZE))),
            mu: mean(X) - EULER * s,
        },
    ),
}
