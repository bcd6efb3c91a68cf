"""A formula put in the order that a textbook has, with its value unchanged: 140 ln p, 3x²/8, 0 < z < 1."""

import re
from fractions import Fraction

from probcli.core.formula.closed import spelled_out
from probcli.core.formula.expr import Call, Expr, Level, Num, Operator, Sym, nodes, product_of
from probcli.core.formula.notation import folded, superscript
from probcli.core.formula.operators import RELATIONS, exp
from probcli.core.numeric.digits import Style, is_exact_at, is_written_as_fraction, plain
from probcli.core.numeric.numbers import is_lettered

# One letter, with its hat or bar, its index and its square. An e would be read as part of a number.
_LETTER = re.compile(r"(?![eE])[A-Za-zα-ωℓŷȳŵẑ][\u0302-\u0304]?[₀-₉ᵢⱼₖₙ]*[²³⁴⁶]?")
_MIRRORED = {">": "<", ">=": "<="}


class InDecimals(Num):
    """A number that is written in decimals whatever the style, as a z-table has it."""


def arranged(expr: Expr, style: Style) -> Expr:
    """`expr` ready to be written, with its numbers' closed forms in place and a long sum cut short."""
    if isinstance(expr, Num):
        expr = spelled_out(expr)
    if not isinstance(expr, Call):
        return expr
    operands = expr.args if expr.name in ("piecewise", "matrix", "row") else folded(expr).args
    if expr.name == "*":
        operands = tuple(factor for factor in operands if not _cancels_to_one(factor)) or operands
    return _in_book_order(expr.operator(*(arranged(operand, style) for operand in operands)), style)


def _cancels_to_one(factor: Expr) -> bool:
    """Whether it is a number with letters, such as z/z, that would be written as a needless 1."""
    return isinstance(factor, Num) and is_lettered(factor.number) and spelled_out(factor) == Num(1)


def _in_book_order(call: Call, style: Style) -> Expr:
    match call:
        case Call("*", _):
            return _product(call, style)
        case Call("^", (Sym(name), Num(2 | 3 as power))) if is_letter(call) and name.endswith("²"):
            return Sym(name[:-1] + superscript(2 * power))
        case Call("1-exp", (exponent,)):
            return 1 - exp(exponent)
        case Call("Φ" | "Phi", (Num(Fraction() as z),)) if is_exact_at(z, 4):
            return call.operator(InDecimals(z))
        case Call("and", (Call() as first, Call() as second)):
            return _between(first, second) or call
    return call


def is_letter(expr: Expr) -> bool:
    """Whether `expr` is a letter, π or e, or a power of one."""
    match expr:
        case Call("^", (base, _)):
            return is_letter(base)
        case Call("pi" | "exp", _):
            return True
    return isinstance(expr, Sym) and _LETTER.fullmatch(expr.name) is not None


def letter_of(expr: Expr) -> str:
    """The name of a letter, also in a whole power of it; empty for anything else."""
    match expr:
        case Call("^", (base, Num())):
            return letter_of(base)
        case Sym(name) if is_letter(expr):
            return name
    return ""


def has_symbols(expr: Expr) -> bool:
    return any(isinstance(node, Sym) for node in nodes(expr))


def is_logarithm(expr: Expr) -> bool:
    return isinstance(expr, Call) and (expr.operator.text or expr.name).startswith("ln")


def _product(call: Call, style: Style) -> Expr:
    """The sign comes first, then a coefficient, and a logarithm last."""
    factors = [inner for factor in call.args for inner in _factors(factor)]
    if _repeats_a_letter(factors):  # x·8xy is not 8xxy.
        return call
    if (first := factors[0]) == Num(-1) and len(factors) > 1 and has_symbols(call):
        return -_product(call.operator(*factors[1:]), style)
    if isinstance(first, Call) and first.name == "neg":
        return -_product(call.operator(first.args[0], *factors[1:]), style)
    factors.sort(key=is_logarithm)
    match sorted(factors, key=_takes_coefficient):
        case [Num() as coefficient, second, *others] if _takes_coefficient(second):
            return _with_coefficient(coefficient, [second, *others], style)
    return product_of(factors)


def _repeats_a_letter(factors: list[Expr]) -> bool:
    letters = [letter for factor in factors if (letter := letter_of(factor))]
    return len(set(letters)) < len(letters)


def _factors(expr: Expr) -> tuple[Expr, ...]:
    """An inner product is opened, unless a sign in front of it needs its brackets."""
    match expr:
        case Call("*", (Num(number), *_)) if number < 0:
            return (expr,)
        case Call("*", factors):
            return factors
    return (expr,)


def _takes_coefficient(factor: Expr) -> bool:
    is_bracket = isinstance(factor, Call) and factor.name in ("+", "-", "^", "ln") and has_symbols(factor)
    return is_letter(factor) or is_bracket


def _with_coefficient(coefficient: Num, factors: list[Expr], style: Style) -> Expr:
    """A coefficient that is a fraction is split around the factors, as in 3x²/8."""
    value = coefficient.number
    if value == -1:
        return -product_of(factors)
    if not isinstance(value, Fraction) or not _is_better_as_fraction(value, style):
        return product_of([coefficient, *factors])
    top = factors if abs(value.numerator) == 1 else [Num(abs(value.numerator)), *factors]
    quotient = product_of(top) / value.denominator
    return -quotient if value < 0 else quotient


def _is_better_as_fraction(value: Fraction, style: Style) -> bool:
    """Beside a letter, 3/8 is a fraction in any style, because it is shorter than 0.375; 4.6 is not."""
    if is_written_as_fraction(value, 6, "mixed" if style == "decimals" else style):
        return True
    return is_exact_at(value, 15) and 1 < value.denominator < 1_000 and len(str(value)) < len(plain(value))


def _between(first: Call, second: Call) -> Expr | None:
    """`0 < z and z < 1` as `0 < z < 1`."""
    match _rising(first), _rising(second):
        case (Call("<" | "<=", (low, middle)) as left, Call("<" | "<=", (again, high)) as right) if middle == again:
            text = f"#1{left.operator.text}#2{right.operator.text}#3"
            latex = f"#1{left.operator.latex}#2{right.operator.latex}#3"
            return Operator("between", None, text, latex, Level.RELATION, (Level.SUM,))(low, middle, high)
    return None


def _rising(relation: Call) -> Call:
    if relation.name in _MIRRORED:
        return RELATIONS[_MIRRORED[relation.name]](*relation.args[::-1])
    return relation
