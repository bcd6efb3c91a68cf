from functools import partial

from probcli.core.families.estimator import Estimator, X, log_of, median, spread
from probcli.core.families.family import Family
from probcli.core.families.functions import HALF, symmetric_inverse, symmetric_tail
from probcli.core.families.parameters import LOCATION, SCALE, z_score
from probcli.core.families.relations import Addend, Member
from probcli.core.formula.expr import Level, Operator
from probcli.core.formula.operators import PI, ln
from probcli.core.numeric import numbers, special
from probcli.core.numeric.real import INF, Number, Real


def _beyond(z: Number) -> Number:
    """P(|Z| > z), which is a fraction only at 0 and 1."""
    if not isinstance(z, Real) and z in (0, 1):
        return numbers.divide(1, 1 + z)
    return numbers.divide(2 * special.atan(numbers.divide(1, z)), special.pi())


def _reach(q: Number) -> Number:
    if not isinstance(q, Real) and q in (1, HALF):
        return 2 - 2 * q
    return numbers.divide(1, special.tan(special.pi() * q * HALF))


# These read as the textbook has them, and are computed without the cancellation.
_tail = symmetric_tail(_beyond)
_cdf = Operator("cauchy", _tail, "1/2 + arctan(#1)/π", r"\frac{1}{2} + \frac{\arctan\left(#1\right)}{\pi}", Level.SUM)
_sf = Operator(
    "1-cauchy", partial(_tail, upper=True), _cdf.text.replace("+", "−"), _cdf.latex.replace("+", "-"), Level.SUM
)
_offset = Operator(
    "cauchy⁻¹", symmetric_inverse(_reach), "tan(π·(#1 − 1/2))", r"\tan\left(\pi\left(#1 - \frac{1}{2}\right)\right)"
)


FAMILY = Family(
    name="cauchy",
    title="Cauchy",
    about="A bell around μ with tails so heavy that it has no mean. Half of it lies within s of μ.",
    example="--loc 0 --scale 1 --gt 10",
    parameters=(LOCATION, SCALE),
    support=lambda mu, s: (-INF, INF),
    density=lambda x, mu, s: 1 / (PI * s * (1 + z_score(x, mu, s) ** 2)),
    standard=z_score,
    cdf=lambda x, mu, s: _cdf(z_score(x, mu, s)),
    sf=lambda x, mu, s: _sf(z_score(x, mu, s)),
    quantile=lambda q, mu, s: mu + s * _offset(q),
    upper_quantile=lambda q, mu, s: mu - s * _offset(q),
    mean=lambda mu, s: None,
    variance=lambda mu, s: None,
    mode=lambda mu, s: mu,
    entropy=lambda mu, s: ln(4 * PI * s),
    moments_below=lambda mu, s: 1,
    centre=lambda mu, s: mu,
    addend=lambda mu, s: Addend("cauchy", summed={"loc": mu, "scale": s}),
    scaled=lambda c, mu, s: Member("cauchy", {"loc": c * mu, "scale": c * s}),
    shifted=lambda d, mu, s: Member("cauchy", {"loc": mu + d, "scale": s}),
    jeffreys=lambda mu, s: {mu: 1, s: 1 / s},
    sample=lambda rng, size, mu, s: mu + s * rng.standard_cauchy(size),
    scipy="cauchy(loc={loc}, scale={scale})",
    r="#cauchy(location={loc}, scale={scale})",
    estimator=Estimator(
        start=lambda mu, s: {mu: median(X), s: spread(X)},
        several_peaks=lambda fixed: "scale" in fixed,
        log_sf=lambda special, x, mu, s: log_of(special.stdtr(1, (mu - x) / s)),
    ),
)
