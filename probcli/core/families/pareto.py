from collections.abc import Sequence

from probcli.core.families.estimator import SIZE, Estimator, X, least, total
from probcli.core.families.family import Family
from probcli.core.families.moments import times
from probcli.core.families.parameters import POSITIVE, Parameter
from probcli.core.families.relations import Member, Minimum
from probcli.core.formula.expr import Expr, sum_of
from probcli.core.formula.operators import exp, ln, sqrt
from probcli.core.numeric.real import INF


def _least(rows: Sequence[tuple[Expr, ...]]) -> Member:
    return Member("pareto", {"shape": sum_of(times(n, a) for n, a, _ in rows), "scale": rows[0][2]})


def _reach(miss: Expr, all_free: bool, a: Expr, m: Expr) -> dict[Expr, Expr]:
    return {m: m * (exp((1 - miss ** (-1 / (SIZE - 1))) / a) if all_free else miss ** (1 / (SIZE * a)))}


FAMILY = Family(
    name="pareto",
    title="Pareto",
    about="A power law (type I): values start at the scale m, and a share (m/x)^α of them lies above x.",
    example="--shape 3 --scale 1 --gt 2",
    parameters=(
        Parameter("shape", "α", "the shape, or tail index", POSITIVE, aliases=("alpha",), named=True),
        Parameter("scale", "m", "the scale, which is the least value", POSITIVE, aliases=("xm", "x_m"), named=True),
    ),
    called_k="shape",
    support=lambda a, m: (m, INF),
    density=lambda x, a, m: a * m**a / x ** (a + 1),
    cdf=lambda x, a, m: 1 - (m / x) ** a,
    sf=lambda x, a, m: (m / x) ** a,
    elementary=True,
    quantile=lambda q, a, m: m / (1 - q) ** (1 / a),
    upper_quantile=lambda q, a, m: m / q ** (1 / a),
    mean=lambda a, m: a * m / (a - 1),
    variance=lambda a, m: a * m**2 / ((a - 1) ** 2 * (a - 2)),
    mode=lambda a, m: m,
    skewness=lambda a, m: 2 * (1 + a) / (a - 3) * sqrt((a - 2) / a),
    kurtosis=lambda a, m: 6 * (a**3 + a**2 - 6 * a - 2) / (a * (a - 3) * (a - 4)),
    entropy=lambda a, m: ln(m / a) + 1 + 1 / a,
    raw_moment=lambda k, a, m: a * m**k / (a - k),
    moments_above=lambda a, m: -INF,
    moments_below=lambda a, m: a,
    minimum=Minimum(_least, shared=("scale",)),
    scaled=lambda c, a, m: Member("pareto", {"shape": a, "scale": c * m}),
    jeffreys=lambda a, m: {a: 1 / a, m: 1 / m},
    sample=lambda rng, size, a, m: m * (1 + rng.pareto(a, size)),
    scipy="pareto({shape}, scale={scale})",
    r="extraDistr::#pareto(a={shape}, b={scale})",
    estimator=Estimator(solved=lambda a, m: {m: least(X), a: SIZE / (total(ln(X)) - SIZE * ln(m))}, reach=_reach),
)
