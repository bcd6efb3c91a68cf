from probcli.core.families.estimator import SIZE, Estimator, X, greatest, least
from probcli.core.families.family import Family
from probcli.core.families.parameters import WHOLE, Parameter, out_of_order
from probcli.core.formula.expr import Expr
from probcli.core.formula.operators import exp, floor, ln
from probcli.core.numeric.real import Number


def _check(low: Number, high: Number) -> None:
    if low > high:
        raise out_of_order("high must be at least low", low, high)


def _reach(miss: Expr, all_free: bool, a: Expr, b: Expr) -> dict[Expr, Expr]:
    gap = floor((b - a + 1) * (miss ** (-1 / (SIZE - 1 if all_free else SIZE)) - 1))
    return {a: a - gap, b: b + gap}


FAMILY = Family(
    name="discrete-uniform",
    title="DiscreteUniform",
    about="Each whole number from a to b, both included, is as likely as any other. A die is die(6).",
    example="--low 1 --high 6 --ge 5",
    parameters=(
        Parameter("low", "a", "the least value", WHOLE, aliases=("a", "min")),
        Parameter("high", "b", "the greatest value", WHOLE, aliases=("b", "max")),
    ),
    check=_check,
    discrete=True,
    support=lambda a, b: (a, b),
    density=lambda k, a, b: 1 / (b - a + 1),
    cdf=lambda k, a, b: (k - a + 1) / (b - a + 1),
    sf=lambda k, a, b: (b - k) / (b - a + 1),
    elementary=True,
    mean=lambda a, b: (a + b) / 2,
    variance=lambda a, b: ((b - a + 1) ** 2 - 1) / 12,
    mode=lambda a, b: a if a.value == b.value else None,
    skewness=lambda a, b: 0,
    kurtosis=lambda a, b: -(6 * ((b - a + 1) ** 2 + 1)) / (5 * ((b - a + 1) ** 2 - 1)),
    entropy=lambda a, b: ln(b - a + 1),
    mgf=lambda t, a, b: (exp((b + 1) * t) - exp(a * t)) / ((b - a + 1) * (exp(t) - 1)),
    flat=True,
    centre=lambda a, b: (a + b) / 2,
    sample=lambda rng, size, a, b: rng.integers(a, b, size, endpoint=True),
    scipy="randint({low}, {high} + 1)",
    r="extraDistr::#dunif(min={low}, max={high})",
    estimator=Estimator(solved=lambda a, b: {a: least(X), b: greatest(X)}, reach=_reach),
)
