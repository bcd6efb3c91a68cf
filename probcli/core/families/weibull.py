from collections.abc import Sequence

from probcli.core.families.estimator import EVENTS, SIZE, Estimator, X, greatest, mean, total, variance
from probcli.core.families.family import Family
from probcli.core.families.functions import EULER, ln_complement
from probcli.core.families.parameters import POSITIVE, Parameter
from probcli.core.families.relations import Member, Minimum
from probcli.core.formula.expr import Expr, sum_of
from probcli.core.formula.operators import PI, exp, gamma, ln, minimum, one_minus_exp, sqrt
from probcli.core.numeric.incomplete import SHAPE
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import INF, real


def _moment(order: int, k: Expr) -> Expr:
    """E[Xᵒʳᵈᵉʳ] at scale 1."""
    return gamma(1 + order / k)


def _spread(k: Expr) -> Expr:
    return _moment(2, k) - _moment(1, k) ** 2


def _skewness(k: Expr, scale: Expr) -> Expr:
    first, second, third = (_moment(order, k) for order in (1, 2, 3))
    return (third - 3 * first * second + 2 * first**3) / sqrt(_spread(k)) ** 3


def _kurtosis(k: Expr, scale: Expr) -> Expr:
    first, second, third, fourth = (_moment(order, k) for order in (1, 2, 3, 4))
    return (fourth - 4 * first * third + 6 * first**2 * second - 3 * first**4) / _spread(k) ** 2 - 3


def _least(rows: Sequence[tuple[Expr, ...]]) -> Member:
    """The cumulative hazards (x/λ)ᵏ add."""
    shape = rows[0][1]
    return Member("weibull", {"shape": shape, "scale": sum_of(n / scale**k for n, k, scale in rows) ** (-1 / shape)})


FAMILY = Family(
    name="weibull",
    title="Weibull",
    about="A lifetime whose failure rate rises with age if k > 1 and falls if k < 1. 63% end before λ.",
    example="--shape 1.5 --scale 1000 --gt 500",
    parameters=(
        Parameter("shape", "k", "the shape", POSITIVE, named=True),
        Parameter("scale", "λ", "the scale", POSITIVE, named=True),
    ),
    called_k="shape",
    # The variance cancels two digits for each power of ten in k.
    check=lambda k, scale: None if is_lettered(k) else SHAPE.check(real(k).mid.adjusted()),
    support=lambda k, scale: (0, INF),
    density=lambda x, k, scale: k / scale * (x / scale) ** (k - 1) * exp(-((x / scale) ** k)),
    cdf=lambda x, k, scale: one_minus_exp(-((x / scale) ** k)),
    sf=lambda x, k, scale: exp(-((x / scale) ** k)),
    elementary=True,
    quantile=lambda q, k, scale: scale * (-ln_complement(q)) ** (1 / k),
    upper_quantile=lambda q, k, scale: scale * (-ln(q)) ** (1 / k),
    mean=lambda k, scale: scale * _moment(1, k),
    variance=lambda k, scale: scale**2 * _spread(k),
    mode=lambda k, scale: scale * ((k - 1) / k) ** (1 / k) if k.value > 1 else 0,
    skewness=_skewness,
    kurtosis=_kurtosis,
    entropy=lambda k, scale: EULER * (1 - 1 / k) + ln(scale / k) + 1,
    raw_moment=lambda order, k, scale: scale**order * gamma(1 + order / k),
    moments_above=lambda k, scale: -k,
    minimum=Minimum(_least, shared=("shape",)),
    scaled=lambda c, k, scale: Member("weibull", {"shape": k, "scale": c * scale}),
    jeffreys=lambda k, scale: {k: 1 / k, scale: 1 / scale},
    sample=lambda rng, size, k, scale: scale * rng.weibull(k, size),
    scipy="weibull_min({shape}, scale={scale})",
    r="#weibull(shape={shape}, scale={scale})",
    estimator=Estimator(
        solved=lambda k, scale: {scale: (total(X**k) / EVENTS) ** (1 / k)},
        censored=True,
        # ln X has a Gumbel distribution. The cap keeps an outlier's term from swamping the others.
        start=lambda k, scale: {
            k: minimum(PI / sqrt(6 * variance(ln(X))), (4 + ln(SIZE)) / (ln(greatest(X)) - mean(ln(X)))),
            scale: exp(mean(ln(X)) + EULER / k),
        },
    ),
)
