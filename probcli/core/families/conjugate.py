"""The conjugate pairs: priors whose posterior is of the same family, with its parameters updated by the data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import EVENTS, SIZE, X, greatest, total
from probcli.core.families.functions import HALF
from probcli.core.families.search import least_holding
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.formula.operators import maximum, sqrt
from probcli.core.numeric.numbers import floor, is_whole
from probcli.core.numeric.real import INF, Number

# The parameters of each prior that the formulas below take, in order, with their letters.
HYPERPARAMETERS = {
    "beta": {"alpha": "α", "beta": "β"},
    "gamma": {"shape": "α", "rate": "β"},
    "normal": {"variance": "σ²", "mean": "μ"},
    "invgamma": {"shape": "α", "scale": "β"},
    "pareto": {"shape": "α", "scale": "m"},
    "nig": {"weight": "κ", "mean": "μ", "shape": "α", "scale": "β"},
}


class Predictive(NamedTuple):
    """The next observation: its mean, and the least x whose cdf reaches q. With no `quantile`, that is integrated."""

    mean: Expr | None
    quantile: Callable[[Number], Number] | None
    law: Expr | None = None


@dataclass(frozen=True)
class Pair:
    """`update` takes the prior's parameters and then the family's, and `predictive` the posterior's and the family's.

    `flat` and `jeffreys` are the prior's parameters, or their limits, that give those priors.
    """

    family: str
    unknowns: tuple[str, ...]
    prior: str
    update: Callable[..., tuple[Expr, ...]]
    flat: tuple[Number, ...]
    jeffreys: tuple[Number, ...]
    predictive: Callable[..., Predictive]
    counting: str = ""
    censored: bool = False
    # The values at which other parameters must be held.
    held: tuple[tuple[str, Number], ...] = ()


def _follows(family: str, mean: Expr | None, /, **parameters: Expr) -> Predictive:
    law = Distribution.of(family, **{name: formula.value for name, formula in parameters.items()})
    return Predictive(mean, law.quantile, law.written)


def _student(shape: Expr, centre: Expr, variance: Expr) -> Predictive:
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


def _normal_mean(v0: Expr, m0: Expr, mean: Expr, v: Expr) -> tuple[Expr, ...]:
    return 1 / (1 / v0 + SIZE / v), Sym("σₙ²") * (m0 / v0 + total(X) / v)


def _normal_both(k: Expr, m0: Expr, a: Expr, b: Expr, *_: Expr) -> tuple[Expr, ...]:
    centre, weight = Sym("x̄"), Sym("κₙ")
    spread = b + total((X - centre) ** 2) / 2 + k * SIZE * (centre - m0) ** 2 / (2 * weight)
    return k + SIZE, (k * m0 + SIZE * centre) / weight, a + SIZE / 2, spread


_P, _RATE, _SUM = ("p",), ("rate",), total(X)
_UNIFORM, _ARCSINE, _WAITS = (1, 1), (HALF, HALF), (0, HALF)

# fmt: off
PAIRS = (
    Pair("bernoulli", _P, "beta", lambda a, b, p: (a + _SUM, b + (SIZE - _SUM)), _UNIFORM, _ARCSINE,
         lambda a, b, p: _follows("bernoulli", a / (a + b), p=a / (a + b))),
    Pair("binomial", _P, "beta", lambda a, b, n, p: (a + _SUM, b + (SIZE * n - _SUM)), _UNIFORM, _ARCSINE,
         lambda a, b, n, p: _follows("betabinomial", n * a / (a + b), n=n, alpha=a, beta=b)),
    Pair("geometric", _P, "beta", lambda a, b, p: (a + SIZE, b + (_SUM - SIZE)), _UNIFORM, _WAITS,
         lambda a, b, p: _until(Num(1), a, b, "trials"), "trials"),
    Pair("geometric", _P, "beta", lambda a, b, p: (a + SIZE, b + _SUM), _UNIFORM, _WAITS,
         lambda a, b, p: _until(Num(1), a, b, "failures"), "failures"),
    Pair("negbinomial", _P, "beta", lambda a, b, r, p: (a + SIZE * r, b + (_SUM - SIZE * r)), _UNIFORM, _WAITS,
         lambda a, b, r, p: _until(r, a, b, "trials"), "trials"),
    Pair("negbinomial", _P, "beta", lambda a, b, r, p: (a + SIZE * r, b + _SUM), _UNIFORM, _WAITS,
         lambda a, b, r, p: _until(r, a, b, "failures"), "failures"),
    Pair("poisson", _RATE, "gamma", lambda a, b, rate: (a + _SUM, b + SIZE), (1, 0), (HALF, 0),
         lambda a, b, rate: _follows("negbinomial", a / b, r=a, p=b / (b + 1))),
    Pair("exponential", _RATE, "gamma", lambda a, b, rate: (a + EVENTS, b + _SUM), (1, 0), (0, 0),
         lambda a, b, rate: _waiting(Num(1), a, b), censored=True),
    Pair("gamma", _RATE, "gamma", lambda a, b, shape, rate: (a + SIZE * shape, b + _SUM), (1, 0), (0, 0),
         lambda a, b, shape, rate: _waiting(shape, a, b)),
    Pair("normal", ("mean",), "normal", _normal_mean, (INF, 0), (INF, 0),
         lambda vn, mn, mean, v: _follows("normal", mn, mean=mn, variance=v + vn)),
    Pair("normal", ("variance",), "invgamma", lambda a, b, mean, v: (a + SIZE / 2, b + total((X - mean) ** 2) / 2),
         (-1, 0), (0, 0), lambda a, b, mean, v: _student(a, mean, b / a)),
    Pair("normal", ("mean", "variance"), "nig", _normal_both, (0, 0, -3 * HALF, 0), (0, 0, -HALF, 0),
         lambda k, m, a, b, mean, v: _student(a, m, b * (k + 1) / (a * k))),
    Pair("uniform", ("high",), "pareto", lambda a, m, low, high: (a + SIZE, maximum(m, greatest(X))), (-1, 0), (0, 0),
         _below_pareto, held=(("low", 0),)),
)
# fmt: on


def pair_for(
    family: str, counting: str, unknowns: tuple[str, ...], fixed: Mapping[str, Number], censored: bool
) -> Pair | None:
    """The pair for these unknowns of a family, if it has one. Dirichlet's, for labels, is in `core.map.dirichlet`."""
    for pair in PAIRS:
        holds = all(fixed.get(name) == value for name, value in pair.held) and (pair.censored or not censored)
        if holds and (pair.family, pair.counting, pair.unknowns) == (family, counting, unknowns):
            return pair
    return None
