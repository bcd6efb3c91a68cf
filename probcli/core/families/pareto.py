from probcli.core.families.estimator import SIZE, Estimator, X, least, total
from probcli.core.families.family import Family
from probcli.core.families.parameters import (
    POSITIVE,
    Parameter,
)
from probcli.core.formula.expr import Expr, Operand
from probcli.core.formula.operators import exp, ln, sqrt
from probcli.core.numeric.real import INF


def _skewness(a: Expr, m: Expr) -> Operand | None:
    if a.value > 3:
        return 2 * (1 + a) / (a - 3) * sqrt((a - 2) / a)
    return INF if a.value > 2 else None


def _kurtosis(a: Expr, m: Expr) -> Operand | None:
    if a.value > 4:
        return 6 * (a**3 + a**2 - 6 * a - 2) / (a * (a - 3) * (a - 4))
    return INF if a.value > 2 else None


def _reach(miss: Expr, all_free: bool, a: Expr, m: Expr) -> dict[Expr, Expr]:
    return {m: m * (exp((1 - miss ** (-1 / (SIZE - 1))) / a) if all_free else miss ** (1 / (SIZE * a)))}


FAMILY = Family(
    name="pareto",
    title="Pareto",
    about="A power law (type I): values start at the scale m, and a share (m/x)^α of them lies above x.",
    example="--shape 3 --scale 1 --gt 2",
    parameters=(
        Parameter("shape", "α", "the shape, or tail index", POSITIVE, aliases=("alpha",), named=True),
        Parameter("scale", "m", "the scale, which is the least value", POSITIVE, named=True),
    ),
    called_k="shape",
    support=lambda a, m: (m, INF),
    density=lambda x, a, m: a * m**a / x ** (a + 1),
    cdf=lambda x, a, m: 1 - (m / x) ** a,
    sf=lambda x, a, m: (m / x) ** a,
    elementary=True,
    quantile=lambda q, a, m: m / (1 - q) ** (1 / a),
    upper_quantile=lambda q, a, m: m / q ** (1 / a),
    mean=lambda a, m: a * m / (a - 1) if a.value > 1 else INF,
    variance=lambda a, m: a * m**2 / ((a - 1) ** 2 * (a - 2)) if a.value > 2 else INF if a.value > 1 else None,
    mode=lambda a, m: m,
    skewness=_skewness,
    kurtosis=_kurtosis,
    entropy=lambda a, m: ln(m / a) + 1 + 1 / a,
    sample=lambda rng, size, a, m: m * (1 + rng.pareto(a, size)),
    scipy="pareto({shape}, scale={scale})",
    r="extraDistr::#pareto(a={shape}, b={scale})",
    estimator=Estimator(solved=lambda a, m: {m: least(X), a: SIZE / (total(ln(X)) - SIZE * ln(m))}, reach=_reach),
)
