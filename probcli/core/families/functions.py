"""The special functions in the families' formulas. An upper tail reads as 1 − F, and is computed directly."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from probcli.core.formula.expr import Expr, Level, Operator, has_letters, sum_of
from probcli.core.formula.operators import exp, factorial, gamma, ln, sqrt
from probcli.core.numeric import numbers, special
from probcli.core.numeric.incomplete import beta_tail, gamma_inverse, gamma_tail, odds_inverse
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import INF, Number, Real

HALF = Fraction(1, 2)
_MOST_TERMS = 12

Definition: TypeAlias = Callable[..., Expr | None] | None

# What the working says of a function, by its operator's name, the first time that it is used.
LEGENDS = {
    "B": "B(a, b) = Γ(a)·Γ(b)/Γ(a + b) is the beta function.",
    "ψ": "ψ is the digamma function, the derivative of ln Γ.",
    "expit": "expit(u) is 1/(1 + exp(−u)).",
    "ζ": "ζ is Riemann's zeta function.",
    "euler": "γ is the Euler-Mascheroni constant, about 0.5772.",
}


def tails(
    letter: str,
    function: Callable[..., Number],
    shapes: str,
    legend: str,
    sympy: tuple[str, str] = ("", ""),
    definitions: tuple[Definition, Definition] = (None, None),
) -> tuple[Operator, Operator]:
    """The operators for a cdf and for 1 minus it, named such as `Φ cdf` and `Φ sf`.

    `function` takes `upper`. `shapes` is how the other arguments are written, such as `; #2`.
    `sympy` and `definitions` have an entry for each of the two operators.
    """
    for role in ("cdf", "sf", "quantile", "upper quantile"):
        LEGENDS[f"{letter} {role}"] = legend
    text, latex = f"{letter}(#1{shapes})", rf"{_latex(letter)}\left(#1{shapes}\right)"
    upper = partial(function, upper=True)
    return (
        Operator(f"{letter} cdf", function, text, latex, sympy=sympy[0], definition=definitions[0]),
        Operator(
            f"{letter} sf", upper, f"1 − {text}", f"1 - {latex}", Level.SUM, sympy=sympy[1], definition=definitions[1]
        ),
    )


def inverses(
    letter: str,
    function: Callable[..., Number],
    shapes: str,
    sympy: tuple[str, str] = ("", ""),
    upper_definition: Definition = None,
) -> tuple[Operator, Operator]:
    """The operators for the inverse of the cdf with that letter, at q and at 1 − q."""
    text, latex = f"{letter}⁻¹(#1{shapes})", rf"{_latex(letter)}^{{-1}}\left(#1{shapes}\right)"
    upper = Operator(
        f"{letter} upper quantile",
        partial(function, upper=True),
        text.replace("#1", "1 − #1"),
        latex.replace("#1", "1 - #1"),
        needs=(Level.PRODUCT, Level.ANY),
        sympy=sympy[1],
        definition=upper_definition,
    )
    return Operator(f"{letter} quantile", function, text, latex, sympy=sympy[0]), upper


def summed_tails(function: Callable[..., Number]) -> tuple[Operator, Operator]:
    """The operators for tails that are plain sums of the pmf. `function` takes k, the parameters and `upper`."""
    lower = Operator("Σ≤", function, "Σ P(X = j) over j ≤ #1", r"\sum_{j \le #1} P(X = j)", Level.NOT)
    upper = partial(function, upper=True)
    return lower, Operator("Σ>", upper, "Σ P(X = j) over j > #1", r"\sum_{j > #1} P(X = j)", Level.NOT)


def _latex(letter: str) -> str:
    return letter.replace("Φ", r"\Phi")


def symmetric_tail(beyond: Callable[..., Number]) -> Callable[..., Number]:
    """The tails of a distribution that is symmetric about 0, from `beyond`, which gives P(|Z| > z) for z > 0."""

    def tail(z: Number, *shapes: Number, upper: bool = False) -> Number:
        if isinstance(z, Real) and z.may_be_zero:  # No standard density here is above 1.
            return HALF + Real(z.mid * 0, z.error + abs(z.mid), z.rough)
        outer = divide(beyond(numbers.magnitude(z), *shapes), 2)
        return outer if (z > 0) == upper else 1 - outer

    return tail


def symmetric_inverse(reach: Callable[..., Number]) -> Callable[..., Number]:
    """The quantiles of such a distribution, from `reach`, which gives the z at which P(|Z| > z) is its argument."""

    def inverse(q: Number, *shapes: Number, upper: bool = False) -> Number:
        z = reach(2 * min(q, 1 - q), *shapes)
        return z if (q > HALF) != upper else -z

    return inverse


def _beta_inverse(q: Number, a: Number, b: Number, upper: bool = False) -> Number:
    odds = odds_inverse(q, a, b, upper)
    return Fraction(1) if odds == INF else divide(odds, 1 + odds)


def _beta_function(a: Number, b: Number) -> Number:
    small, large = min(a, b), max(a, b)
    if numbers.is_whole(small) or numbers.is_whole(large):  # Then it is a fraction, if the other is one.
        whole, other = (small, large) if numbers.is_whole(small) else (large, small)
        return divide(1, whole * special.choose(whole + other - 1, whole))
    return numbers.exp(special.log_gamma(a) + special.log_gamma(b) - special.log_gamma(a + b))


beta = Operator("B", _beta_function, sympy="beta(#1, #2)", definition=lambda a, b: 1 / beta_constant(a, b))
ln_complement = Operator(
    "ln(1-)",
    lambda q: numbers.log1p(-q),
    "ln(1 − #1)",
    r"\ln\left(1 - #1\right)",
    needs=(Level.PRODUCT,),
    sympy="log(1 - #1)",
    definition=lambda q: ln(1 - q),
)
EULER = Operator("euler", special.euler, "γ", r"\gamma", sympy="EulerGamma")()


def beta_constant(a: Expr, b: Expr) -> Expr:
    """1/B(a, b) in the shared operators."""
    return gamma(a + b) / (gamma(a) * gamma(b))


def _as_in_a_z_table(z: Expr) -> Expr | None:
    return 1 - normal_cdf(-z) if _is_number(z) and z.value < 0 else None


def _one_minus_normal_cdf(z: Expr) -> Expr:
    return 1 - normal_cdf(z)


def _mirrored_normal_quantile(q: Expr) -> Expr:
    return -normal_quantile(q)


def _elementary_gamma_sf(x: Expr, shape: Expr) -> Expr | None:
    """A sum of Poisson probabilities for a small whole shape, and a normal tail for a shape of 1/2."""
    if not _is_number(shape) or isinstance(a := shape.value, Real) or (_is_number(x) and x.value <= 0):
        return None
    if a == HALF:
        return 2 * (1 - normal_cdf(sqrt(2 * x)))
    if a in range(1, _MOST_TERMS + 1):
        return exp(-x) * sum_of([1, *(x**k / factorial(k) for k in range(1, int(a)))])
    return None


def _elementary_gamma_cdf(x: Expr, shape: Expr) -> Expr | None:
    upper = _elementary_gamma_sf(x, shape)
    return None if upper is None else 1 - upper


def _is_number(tree: Expr) -> bool:
    return not has_letters(tree) and not numbers.is_lettered(tree.value)


normal_cdf, normal_sf = tails(
    "Φ",
    symmetric_tail(lambda z: gamma_tail(divide(z * z, 2), HALF, upper=True)),
    "",
    "Φ is the cdf of the standard normal distribution, the function in a z-table.",
    ("(1 + erf(#1/sqrt(2)))/2", "erfc(#1/sqrt(2))/2"),
    (_as_in_a_z_table, _one_minus_normal_cdf),
)
normal_quantile, normal_upper_quantile = inverses(
    "Φ",
    symmetric_inverse(lambda q: numbers.sqrt(2 * gamma_inverse(q, HALF, upper=True))),
    "",
    ("sqrt(2)*erfinv(2*#1 - 1)", "sqrt(2)*erfinv(1 - 2*#1)"),
    _mirrored_normal_quantile,
)
gamma_cdf, gamma_sf = tails(
    "G",
    gamma_tail,
    "; #2",
    "G(x; a) = γ(a, x)/Γ(a) is the regularised incomplete gamma function.",
    ("lowergamma(#2, #1)/gamma(#2)", "uppergamma(#2, #1)/gamma(#2)"),
    (_elementary_gamma_cdf, _elementary_gamma_sf),
)
gamma_quantile, gamma_upper_quantile = inverses("G", gamma_inverse, "; #2")
beta_cdf, beta_sf = tails(
    "I",
    beta_tail,
    "; #2, #3",
    "I(x; a, b) is the regularised incomplete beta function.",
    ("betainc_regularized(#2, #3, 0, #1)", "betainc_regularized(#2, #3, #1, 1)"),
)
beta_quantile, beta_upper_quantile = inverses("I", _beta_inverse, "; #2, #3")
