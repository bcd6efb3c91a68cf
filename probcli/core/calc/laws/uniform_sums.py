"""The law of a sum of uniform variables, named after Irwin and Hall."""

import math
from collections.abc import Callable
from functools import partial

from probcli.core.calc.laws.kinds import Named
from probcli.core.families import find
from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.families.functions import LEGENDS
from probcli.core.families.parameters import POSITIVE_COUNT, Parameter
from probcli.core.formula.expr import Expr, Level, Operator
from probcli.core.numeric.numbers import divide, floor, power, total
from probcli.core.numeric.real import Number

MOST_TERMS = 1_000

LEGENDS["H"] = LEGENDS["1-H"] = (
    "H(u; n) = Σ (−1)ᵏ·C(n, k)·(nu − k)ⁿ/n!, over k from 0 to nu, is the chance that the mean of n variables, "
    "each uniform on (0, 1), is below u."
)


def uniform_sum(name: str, count: int, low: Number, high: Number) -> Named:
    """The sum of `count` independent uniform variables that together range from low to high."""
    knots = tuple(low + divide((high - low) * k, count) for k in range(1, count))
    return Named((name,), Distribution(_IRWIN_HALL, {"n": count, "low": low, "high": high}), knots)


def _alternating_sum(u: Number, n: Number, derivatives: int, mirrored: bool) -> Number:
    """The cdf, or with one derivative the density, of the sum of n uniforms on (0, 1), at n·u."""
    count = floor(n)
    z, degree = count * (1 - u if mirrored else u), count - derivatives
    terms = ((-1) ** k * math.comb(count, k) * power(z - k, degree) for k in range(min(floor(z), count) + 1))
    return divide(total(terms), math.factorial(degree))


def _formula(name: str, text: str, derivatives: int = 0, mirrored: bool = False) -> Callable[..., Expr]:
    apply = partial(_alternating_sum, derivatives=derivatives, mirrored=mirrored)
    function = Operator(name, apply, text, level=Level.SUM if mirrored else Level.ATOM)
    return lambda x, n, a, b: function((x - a) / (b - a), n)


_UNIFORM = find("uniform")
_IRWIN_HALL = Family(
    name="irwin-hall",
    title="IrwinHall",
    about="The sum of n independent uniform variables.",
    example="",
    parameters=(Parameter("n", "n", "the number of uniform terms", POSITIVE_COUNT), *_UNIFORM.parameters),
    support=lambda n, a, b: (a, b),
    density=lambda x, n, a, b: n * _formula("h", "h(#1; #2)", derivatives=1)(x, n, a, b) / (b - a),
    cdf=_formula("H", "H(#1; #2)"),
    sf=_formula("1-H", "1 − H(#1; #2)", mirrored=True),
    elementary=True,
    centre=lambda n, a, b: (a + b) / 2,
    mean=lambda n, a, b: (a + b) / 2,
    variance=lambda n, a, b: (b - a) ** 2 / (12 * n),
    sample=_UNIFORM.sample,
    scipy="",
    r="",
)
