"""The next observation in closed form, for each likelihood with its conjugate posterior."""

from collections.abc import Callable
from typing import NamedTuple

from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.families.functions import HALF
from probcli.core.families.search import least_holding
from probcli.core.formula.expr import Expr, Num
from probcli.core.formula.operators import sqrt
from probcli.core.numeric.numbers import floor, is_whole
from probcli.core.numeric.real import INF, Number


class Predictive(NamedTuple):
    """The next observation: its mean, and the least x whose cdf reaches q. With no `quantile`, that is integrated."""

    mean: Expr | None
    quantile: Callable[[Number], Number] | None
    law: Expr | None = None


class Pair(NamedTuple):
    """A `family` whose `unknown` has a `posterior` of the conjugate family.

    `predictive` takes the posterior's parameters, in the order of its kernel, and then the family's own.
    """

    family: str
    unknown: str
    posterior: str
    predictive: Callable[..., Predictive]
    counting: str = ""


def _follows(family: str, mean: Expr | None, /, **parameters: Expr) -> Predictive:
    law = Distribution.of(family, **{name: formula.value for name, formula in parameters.items()})
    return Predictive(mean, law.quantile, law.written)


def student(shape: Expr, centre: Expr, variance: Expr) -> Predictive:
    """A normal variable whose variance is inverse gamma, with this shape, is a Student's t."""
    return _follows("t", centre if shape.value > HALF else None, df=2 * shape, loc=centre, scale=sqrt(variance))


def _waiting(shape: Expr, a: Expr, b: Expr) -> Predictive:
    """A gamma variable whose rate is gamma too is a multiple of an F."""
    law, unit = Distribution.of("f", df1=2 * shape.value, df2=2 * a.value), (shape * b / a).value
    mean = (b if shape == Num(1) else shape * b) / (a - 1) if a.value > 1 else Num(INF)
    return Predictive(mean, lambda q: unit * law.quantile(q), unit * law.written)


def _until(r: Expr, a: Expr, b: Expr, counting: str) -> Predictive:
    """The r-th success comes within so many trials just when those trials hold r or more."""
    each = (a + b - 1 if counting == "trials" else b) / (a - 1)
    mean = Num(INF) if a.value <= 1 else each if r == Num(1) else r * each
    if not is_whole(r.value):
        return Predictive(mean, None)
    needed = floor(r.value)

    def cdf(trials: int) -> Number:
        return Distribution.of("betabinomial", n=trials, alpha=a.value, beta=b.value).sf(needed - 1)

    start = floor((r * (a + b) / a).value)
    shift = needed * (counting == "failures")
    return Predictive(mean, lambda q: least_holding(lambda k: k >= needed and cdf(k) >= q, start) - shift)


def _below_pareto(a: Expr, m: Expr, *_: Expr) -> Predictive:
    """The density is level up to m, and falls as a power from there."""

    def quantile(q: Number) -> Number:
        level = q <= (a / (a + 1)).value
        return (q * m * (a + 1) / a if level else m * ((a + 1) * (1 - q)) ** (-1 / a)).value

    return Predictive(a * m / (2 * (a - 1)) if a.value > 1 else Num(INF), quantile)


# fmt: off
PAIRS = (
    Pair("bernoulli", "p", "beta", lambda a, b, p: _follows("bernoulli", a / (a + b), p=a / (a + b))),
    Pair("binomial", "p", "beta", lambda a, b, n, p: _follows("betabinomial", n * a / (a + b), n=n, alpha=a, beta=b)),
    Pair("geometric", "p", "beta", lambda a, b, p: _until(Num(1), a, b, "trials"), "trials"),
    Pair("geometric", "p", "beta", lambda a, b, p: _until(Num(1), a, b, "failures"), "failures"),
    Pair("negbinomial", "p", "beta", lambda a, b, r, p: _until(r, a, b, "trials"), "trials"),
    Pair("negbinomial", "p", "beta", lambda a, b, r, p: _until(r, a, b, "failures"), "failures"),
    Pair("poisson", "rate", "gamma", lambda a, b, rate: _follows("negbinomial", a / b, r=a, p=b / (b + 1))),
    Pair("exponential", "rate", "gamma", lambda a, b, rate: _waiting(Num(1), a, b)),
    Pair("gamma", "rate", "gamma", lambda a, b, shape, rate: _waiting(shape, a, b)),
    Pair("normal", "mean", "normal", lambda vn, mn, mean, v: _follows("normal", mn, mean=mn, variance=v + vn)),
    Pair("normal", "variance", "invgamma", lambda a, b, mean, v: student(a, mean, b / a)),
    Pair("uniform", "high", "pareto", _below_pareto),
)
# fmt: on


def pair_for(family: Family, unknown: str, posterior: str) -> Pair | None:
    """The pair for this unknown of a family, if there is one with a posterior of that name."""
    wanted = family.name, family.counting, unknown, posterior
    return next((pair for pair in PAIRS if (pair.family, pair.counting, pair.unknown, pair.posterior) == wanted), None)
