from fractions import Fraction

from probcli.core.families.estimator import SIZE, Estimator, X, greatest, least
from probcli.core.families.family import Family
from probcli.core.families.parameters import REAL, Parameter, out_of_order
from probcli.core.families.relations import Member
from probcli.core.formula.expr import Expr
from probcli.core.formula.operators import exp, ln
from probcli.core.numeric.real import Number


def _check(low: Number, high: Number) -> None:
    if low >= high:
        raise out_of_order("high must be above low", low, high)


def _reach(miss: Expr, all_free: bool, a: Expr, b: Expr) -> dict[Expr, Expr]:
    gap = (b - a) * (miss ** (-1 / (SIZE - 1 if all_free else SIZE)) - 1)
    return {a: a - gap, b: b + gap}


FAMILY = Family(
    name="uniform",
    title="Uniform",
    about="Any real number from a to b, with the same density everywhere between them.",
    example="--low 0 --high 10 --between 2,5",
    parameters=(
        Parameter("low", "a", "the lower end", REAL, default=0, aliases=("a", "min")),
        Parameter("high", "b", "the upper end", REAL, default=1, aliases=("b", "max")),
    ),
    check=_check,
    support=lambda a, b: (a, b),
    density=lambda x, a, b: 1 / (b - a),
    cdf=lambda x, a, b: (x - a) / (b - a),
    sf=lambda x, a, b: (b - x) / (b - a),
    elementary=True,
    quantile=lambda q, a, b: a + q * (b - a),
    upper_quantile=lambda q, a, b: b - q * (b - a),
    mean=lambda a, b: (a + b) / 2,
    variance=lambda a, b: (b - a) ** 2 / 12,
    skewness=lambda a, b: 0,
    kurtosis=lambda a, b: Fraction(-6, 5),
    entropy=lambda a, b: ln(b - a),
    raw_moment=lambda k, a, b: (b ** (k + 1) - a ** (k + 1)) / ((k + 1) * (b - a)),
    mgf=lambda t, a, b: (exp(b * t) - exp(a * t)) / ((b - a) * t),
    flat=True,
    centre=lambda a, b: (a + b) / 2,
    scaled=lambda c, a, b: Member("uniform", {"low": c * a, "high": c * b}),
    shifted=lambda d, a, b: Member("uniform", {"low": a + d, "high": b + d}),
    jeffreys=lambda a, b: {a: 1 / (b - a), b: 1 / (b - a)},
    sample=lambda rng, size, a, b: rng.uniform(a, b, size),
    scipy="uniform(loc={low}, scale={high} - {low})",
    r="#unif(min={low}, max={high})",
    estimator=Estimator(solved=lambda a, b: {a: least(X), b: greatest(X)}, reach=_reach),
)
