"""The functions and notation that formulas share. A module that needs another makes its own `Operator`."""

import math
from fractions import Fraction
from functools import cache

from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Level, Num, Operand, Operator
from probcli.core.numeric import numbers, special
from probcli.core.numeric.real import Number, real

_GREATEST_HALF = 20


def _gamma_at_half(x: Expr) -> Expr | None:
    """Γ(k + ½) = (2k)!/(4ᵏ·k!)·√π."""
    if not (isinstance(x, Num) and isinstance(x.number, Fraction) and x.number.denominator == 2):
        return None
    k = math.floor(x.number)
    return Fraction(math.factorial(2 * k), 4**k * math.factorial(k)) * sqrt(PI) if 0 <= k < _GREATEST_HALF else None


def _in_degrees(angle: Expr) -> Fraction | None:
    """An angle that is a fraction of π."""
    match angle:
        case Call("pi"):
            return Fraction(180)
        case Call("neg", (positive,)) if degrees := _in_degrees(positive):
            return -degrees
        case Call("*", (Num(int() | Fraction() as factor), rest)) if degrees := _in_degrees(rest):
            return degrees * factor
        case Call("/", (top, Num(int() | Fraction() as divisor))) if degrees := _in_degrees(top):
            return degrees / divisor
    return None


def _sine(angle: Expr, plus_degrees: int = 0) -> Expr | None:
    """At the multiples of 30° and 45°, where it is ±√k/2."""
    if (degrees := _in_degrees(angle)) is None:
        return None
    half_turns, rest = divmod(degrees + plus_degrees, 180)
    acute = (0, 30, 45, 60, 90)
    if min(rest, 180 - rest) not in acute:
        return None
    size = sqrt(acute.index(min(rest, 180 - rest))) / 2
    return -size if half_turns % 2 else size


def _tangent(angle: Expr) -> Expr | None:
    sine, cosine = _sine(angle), _sine(angle, plus_degrees=90)
    return None if sine is None or cosine is None else sine / cosine


def _arctangent(x: Expr) -> Expr | None:
    """At ±1/√3, ±1 and ±√3."""
    match x:
        case Call("neg", (positive,)):
            return -atan(positive)
        case Num(-1):
            return -atan(1)
    parts_of_pi = {sqrt(3) / 3: 6, 1 / sqrt(3): 6, Num(1): 4, sqrt(3): 3}
    return PI / parts_of_pi[x] if x in parts_of_pi else None


sqrt = Operator("sqrt", numbers.sqrt, "√#1", r"\sqrt{#1}", Level.POWER, (Level.ATOM,), "sqrt(#1)")
exp = Operator("exp", numbers.exp, latex=r"\exp\left(#1\right)", sympy="exp(#1)")
ln = Operator("ln", numbers.ln, latex=r"\ln\left(#1\right)", sympy="log(#1)")
absolute = Operator("abs", abs, "|#1|", r"\left|#1\right|", sympy="Abs(#1)")
minimum = Operator("min", lambda *values: min(values), sympy="Min(#*)")
maximum = Operator("max", lambda *values: max(values), sympy="Max(#*)")
modulo = Operator("mod", numbers.modulo, sympy="Mod(#1, #2)")
floor = Operator("floor", numbers.whole_part, "⌊#1⌋", r"\left\lfloor #1 \right\rfloor", sympy="floor(#1)")
ceil = Operator("ceil", lambda x: -numbers.whole_part(-x), "⌈#1⌉", r"\left\lceil #1 \right\rceil", sympy="ceiling(#1)")
choose = Operator("choose", special.choose, "C(#1, #2)", r"\binom{#1}{#2}", sympy="binomial(#1, #2)")
factorial = Operator(
    "factorial", special.factorial, "#1!", "#1!", Level.POWER, (Level.ATOM,), "factorial(#1)", lambda x: gamma(x + 1)
)
gamma: Operator = Operator("Γ", special.gamma, sympy="gamma(#1)", definition=_gamma_at_half)
log_gamma = Operator(
    "ln Γ",
    special.log_gamma,
    latex=r"\ln\Gamma\left(#1\right)",
    sympy="loggamma(#1)",
    definition=lambda x: ln(gamma(x)),
)
digamma = Operator("ψ", special.digamma, sympy="digamma(#1)")
PI = Operator("pi", special.pi, "π", r"\pi", sympy="pi")()
sin = Operator("sin", special.sin, latex=r"\sin\left(#1\right)", sympy="sin(#1)", definition=_sine)
cos = Operator(
    "cos",
    special.cos,
    latex=r"\cos\left(#1\right)",
    sympy="cos(#1)",
    definition=lambda angle: _sine(angle, plus_degrees=90),
)
tan = Operator("tan", special.tan, latex=r"\tan\left(#1\right)", sympy="tan(#1)", definition=_tangent)
atan = Operator("atan", special.atan, latex=r"\arctan\left(#1\right)", sympy="atan(#1)", definition=_arctangent)


def _arcsine(x: Number) -> Number:
    return 2 * special.atan(numbers.divide(x, 1 + numbers.sqrt(1 - x * x)))


def _special_arcsine(x: Expr) -> Expr | None:
    square = (x**2).value
    for twelfths, exact in ((0, 0), (2, Fraction(1, 4)), (3, Fraction(1, 2)), (4, Fraction(3, 4)), (6, 1)):
        if real(square - exact).may_be_zero:
            return Fraction(twelfths if x.value > 0 else -twelfths, 12) * PI
    return None


asin = Operator(
    "asin", _arcsine, "arcsin(#1)", r"\arcsin\left(#1\right)", sympy="asin(#1)", definition=_special_arcsine
)
acos = Operator(
    "acos",
    lambda x: numbers.divide(special.pi(), 2) - _arcsine(x),
    "arccos(#1)",
    r"\arccos\left(#1\right)",
    sympy="acos(#1)",
    definition=lambda x: _special_arcsine(x) and PI / 2 - asin(x),
)


def _ordered_choices(n: Number, k: Number) -> Number:
    ways = special.choose(n, k)
    return numbers.product([ways, special.factorial(k)]) if ways else 0


perm = Operator("perm", _ordered_choices, sympy="(binomial(#1, #2)*factorial(#2))")


def _ways_to_group(n: Number, *sizes: Number) -> Number:
    if numbers.total(sizes) != n:
        raise InputError("In choose(n, a, b, …) the sizes of the groups must add up to n. List every group.")
    return numbers.divide(special.factorial(n), numbers.product([special.factorial(size) for size in sizes]))


@cache
def multinomial_coefficient(groups: int) -> Operator:
    """n!/(a!·b!·…), of n and the sizes of up to eight groups."""
    sizes = [f"#{place}" for place in range(2, groups + 2)]
    latex = rf"\binom{{#1}}{{{', '.join(sizes)}}}"
    sympy = f"(factorial(#1)/({'*'.join(f'factorial({size})' for size in sizes)}))"
    return Operator("multinomial coefficient", _ways_to_group, "C(#*)", latex, sympy=sympy)


# These read as the textbook has them, and are computed without the cancellation.
one_minus_exp = Operator(
    "1-exp",
    lambda x: -numbers.expm1(x),
    "1 − exp(#1)",
    r"1 - \exp\left(#1\right)",
    Level.SUM,
    sympy="1 - exp(#1)",
    definition=lambda x: 1 - exp(x),
)
log1p = Operator(
    "log1p",
    numbers.log1p,
    "ln(1 + #1)",
    r"\ln\left(1 + #1\right)",
    needs=(Level.PRODUCT,),
    sympy="log(1 + #1)",
    definition=lambda x: ln(1 + x),
)

# What users may call, with the least and greatest number of arguments.
FUNCTIONS: dict[str, tuple[Operator, int, int]] = {
    **{function.name: (function, 1, 1) for function in (sqrt, exp, ln, absolute, floor, ceil, factorial)},
    **{function.name: (function, 1, 1) for function in (sin, cos, tan, asin, acos, atan)},
    **{function.name: (function, 2, 2) for function in (modulo, perm)},
    **{function.name: (function, 1, 100) for function in (minimum, maximum)},
    "choose": (choose, 2, 9),
    "log": (ln, 1, 1),
    "arctan": (atan, 1, 1),
}


def infix(name: str, sign: str, latex: str, level: Level) -> Operator:
    """An operator that is written between its operands, and is only shown."""
    return Operator(name, None, f" {sign} ", f" {latex} ", level, (Level(level + 1),))


RELATIONS = {
    name: infix(name, sign, latex, Level.RELATION)
    for name, sign, latex in [
        ("=", "=", "="),
        ("!=", "≠", r"\ne"),
        ("<", "<", "<"),
        ("<=", "≤", r"\le"),
        (">", ">", ">"),
        (">=", "≥", r"\ge"),
        ("in", "∈", r"\in"),
        ("~", "~", r"\sim"),
        ("∝", "∝", r"\propto"),
        ("≈", "≈", r"\approx"),
    ]
}
equals = RELATIONS["="]
both = infix("and", "and", r"\text{ and }", Level.AND)
either = infix("or", "or", r"\text{ or }", Level.OR)
negation = Operator("not", None, "not #1", r"\text{not } #1", Level.NOT, (Level.SUM,))
given = Operator("|", None, " | ", r" \mid ", Level.GIVEN, (Level.GIVEN,))
implies = Operator("⇒", None, "  ⇒  ", r" \quad\Rightarrow\quad ", Level.ANY, (Level.GIVEN,))
set_of = Operator("set", None, "{#*}", r"\left\{#*\right\}")
list_of = Operator("list", None, "#*", "#*", Level.GIVEN, (Level.OR,))
range_of = Operator("..", None, "#1..#2", r"#1, \ldots, #2", Level.RELATION, (Level.SUM,))
item_at = Operator("[]", None, "#1[#2]", r"#1\left[#2\right]", needs=(Level.ATOM, Level.ANY))
vector = Operator("vector", None, "(#*)", r"\left(#*\right)")

# For statements, which are shown and not computed.
big_sum = Operator("Σ", None, "Σ #1", r"\sum #1", Level.PRODUCT, (Level.NEGATION,))
big_product = Operator("Π", None, "Π #1", r"\prod #1", Level.PRODUCT, (Level.NEGATION,))
partial = Operator("∂", None, "∂#1/∂#2", r"\frac{\partial #1}{\partial #2}", Level.PRODUCT, (Level.POWER,))
_integral = Operator(
    "∫", None, "∫ #1 d#2 from #3 to #4", r"\int_{#3}^{#4} #1 \, d#2", Level.SUM, (Level.NEGATION, Level.ANY)
)


sum_over = Operator(
    "Σ", None, "Σ #1 for #2 from #3 to #4", r"\sum_{#2 = #3}^{#4} #1", Level.SUM, (Level.NEGATION, Level.ANY)
)


def integral(integrand: Operand, variable: Operand, low: Operand, high: Operand) -> Expr:
    """∫ `integrand` d`variable` from `low` to `high`, for a statement."""
    return _integral(integrand, variable, low, high)
