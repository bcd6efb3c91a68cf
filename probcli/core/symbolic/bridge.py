"""Our formula trees as SymPy's expressions, and back."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

import sympy

from probcli.core.families import functions
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import signed_sum
from probcli.core.formula.closed import ClosedForm
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, product_of
from probcli.core.formula.sympy_text import NoClosedForm, sympy_text
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Number, Real

Symbolic: TypeAlias = Any

# Stands for the standard normal cdf while a formula is being tidied for print. SymPy itself computes with erf.
PHI = sympy.Function("Phi")
# The incomplete gamma functions, each as a share of Γ.
GAMMA_SHARES = {sympy.lowergamma: sympy.Function("GammaCdf"), sympy.uppergamma: sympy.Function("GammaSf")}

_TO_SYMPY: dict[str, Callable[..., Symbolic]] = {
    "+": sympy.Add,
    "*": sympy.Mul,
    "-": lambda a, b: a - b,
    "/": lambda a, b: a / b,
    "^": sympy.Pow,
    "neg": lambda a: -a,
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "if": lambda condition, yes, no: sympy.Piecewise((yes, condition), (no, True)),
}
_RELATIONS = {"=": sympy.Eq, "!=": sympy.Ne, "<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge}
_TO_SYMPY |= _RELATIONS
# Operators whose cost does not grow with the size of their operands, and the greatest operand of any other.
_PLAIN = {*_TO_SYMPY, "exp", "ln", "sqrt", "abs", "min", "max", "1-exp", "log1p", "ln(1-)", "Φ cdf", "Φ sf"} - {"^"}
_PLAIN |= {"sin", "cos", "tan", "asin", "acos", "atan", "Φ quantile", "Φ upper quantile"}
_GREATEST_ORDER = 1_000

_FUNCTIONS: dict[Any, Callable[..., Expr]] = {
    sympy.exp: ops.exp,
    sympy.log: ops.ln,
    sympy.Abs: ops.absolute,
    sympy.Min: ops.minimum,
    sympy.Max: ops.maximum,
    sympy.Mod: ops.modulo,
    sympy.floor: ops.floor,
    sympy.ceiling: ops.ceil,
    sympy.binomial: ops.choose,
    sympy.factorial: ops.factorial,
    sympy.gamma: ops.gamma,
    sympy.loggamma: ops.log_gamma,
    sympy.beta: functions.beta,
    sympy.sin: ops.sin,
    sympy.cos: ops.cos,
    sympy.tan: ops.tan,
    sympy.asin: ops.asin,
    sympy.acos: ops.acos,
    sympy.atan: ops.atan,
    PHI: functions.normal_cdf,
    GAMMA_SHARES[sympy.lowergamma]: lambda shape, x: functions.gamma_cdf(x, shape),
    GAMMA_SHARES[sympy.uppergamma]: lambda shape, x: functions.gamma_sf(x, shape),
    sympy.lowergamma: lambda shape, x: ops.gamma(shape) * functions.gamma_cdf(x, shape),
    sympy.uppergamma: lambda shape, x: ops.gamma(shape) * functions.gamma_sf(x, shape),
    sympy.And: ops.both,
    sympy.Or: ops.either,
    **{relation: ops.RELATIONS[name] for name, relation in _RELATIONS.items()},
}
_CONSTANTS: dict[Symbolic, Expr] = {
    sympy.pi: ops.PI,
    sympy.E: ops.exp(1),
    sympy.EulerGamma: functions.EULER,
    sympy.oo: Num(INF),
    -sympy.oo: Num(-INF),
}


def from_text(text: str) -> Symbolic:
    """A formula of the JSON's `formulas` as a SymPy expression. In an estimator, `x[i]` is the sample."""
    return sympy.sympify(text, locals={"x": sympy.IndexedBase("x")} if "x[" in text else {})


def to_sympy(tree: Expr, symbols: Mapping[str, Symbolic] | None = None) -> Symbolic:
    """A name is looked up in `symbols`; failing that it is its value, or else a real symbol. Raises `NoClosedForm`."""
    if isinstance(tree, Call):
        return applied(tree.operator, [to_sympy(arg, symbols) for arg in tree.args])
    if isinstance(tree, Num):
        return number_to_sympy(tree.number)
    assert isinstance(tree, Sym)
    if symbols and tree.name in symbols:
        return symbols[tree.name]
    return sympy.Symbol(tree.name, real=True) if tree.bound is None else number_to_sympy(tree.bound)


def number_to_sympy(number: Number) -> Symbolic:
    """An exact number, a closed form, or a number with letters. Raises `NoClosedForm` for a rounded one."""
    if not isinstance(number, Real):
        return sympy.Rational(number.numerator, number.denominator)
    if number.has_letters:
        return number.expression  # type: ignore[attr-defined]
    if isinstance(number, ClosedForm):
        return to_sympy(number.formula or number.tree)
    if is_finite(number):
        raise NoClosedForm
    return sympy.oo if number > 0 else -sympy.oo


def applied(operator: Operator, operands: list[Symbolic]) -> Symbolic:
    """SymPy's version of a call of `operator`, through the operator's template."""
    if operator.name not in _PLAIN:
        _refuse_huge(operator, operands)
    if operator.name in _TO_SYMPY:
        return _TO_SYMPY[operator.name](*operands)
    slots, template = _template(operator, len(operands))
    return template.xreplace(dict(zip(slots, operands, strict=True)))


def _refuse_huge(operator: Operator, operands: list[Symbolic]) -> None:
    """SymPy multiplies out a huge power or factorial in one call of C code, which no time limit can interrupt."""
    for operand in operands[1:] if operator.name == "^" else operands:
        if any(max(abs(number.p), number.q) > _GREATEST_ORDER for number in _constant_terms(operand)):
            raise NoClosedForm


def _constant_terms(expression: Symbolic) -> list[Symbolic]:
    return [term for term in sympy.Add.make_args(expression) if term.is_Rational]


@cache
def _template(operator: Operator, count: int) -> tuple[list[Symbolic], Symbolic]:
    names = [f"slot{index}" for index in range(count)]
    scope = {"betainc_regularized": sympy.betainc_regularized}
    return [sympy.Symbol(name) for name in names], sympy.sympify(sympy_text(operator(*map(Sym, names))), scope)


def from_sympy(expression: Symbolic) -> Expr:
    """The tree of an expression, laid out as it is written by hand. Raises `NoClosedForm` at a function we lack."""
    if expression.is_Rational:
        return Num(Fraction(int(expression.p), int(expression.q)))
    if expression.is_Symbol:
        return Sym(expression.name)
    if expression in _CONSTANTS:
        return _CONSTANTS[expression]
    if expression.is_Add:
        return _sum(expression)
    if expression.is_Mul or expression.is_Pow:
        return _product(expression)
    if expression.func in _FUNCTIONS:
        return _FUNCTIONS[expression.func](*map(from_sympy, expression.args))
    return _rarer_function(expression)


def _rarer_function(expression: Symbolic) -> Expr:
    match expression.func, expression.args:
        case ((sympy.erf | sympy.erfc), _):
            return from_sympy(in_terms_of_phi(expression))
        case ((sympy.Integral | sympy.Sum), (body, limits)):
            write = ops.integral if expression.func is sympy.Integral else ops.sum_over
            return write(*map(from_sympy, (body, *limits)))
        case sympy.erfinv, (x,):
            return functions.normal_quantile(from_sympy(sympy.together((1 + x) / 2))) / ops.sqrt(2)
        case sympy.polygamma, (0, x):
            return ops.digamma(from_sympy(x))
        case sympy.betainc_regularized, (a, b, 0, x):
            return functions.beta_cdf(*map(from_sympy, (x, a, b)))
        case sympy.betainc_regularized, (a, b, x, 1):
            return functions.beta_sf(*map(from_sympy, (x, a, b)))
        case ((sympy.sinh | sympy.cosh | sympy.tanh), _):
            return from_sympy(expression.rewrite(sympy.exp))
        case ((sympy.asinh | sympy.acosh | sympy.atanh), _):
            return from_sympy(expression.rewrite(sympy.log))
    raise NoClosedForm


def in_terms_of_phi(expression: Symbolic) -> Symbolic:
    """With Φ, which a course uses, in place of the error function."""

    def phi(x: Symbolic) -> Symbolic:
        return PHI(sympy.factor(sympy.sqrt(2) * x))

    return expression.replace(sympy.erf, lambda x: 2 * phi(x) - 1).replace(sympy.erfc, lambda x: 2 - 2 * phi(x))


def is_all_minus(expression: Symbolic) -> bool:
    """Whether every term is written with a minus sign, as in −a − b."""
    return all(term.could_extract_minus_sign() for term in sympy.Add.make_args(expression))


def _sum(expression: Symbolic) -> Expr:
    """A number that all its terms have is taken out, as in 2(1 − x)/3."""
    content, rest = expression.primitive()
    if content == 1 or expression.is_number or any(term.as_coeff_Mul()[0].q != content.q for term in expression.args):
        return _in_order(expression)
    top = _in_order(rest) if content.p == 1 else Num(content.p) * _in_order(rest)
    return top if content.q == 1 else top / Num(content.q)


def _in_order(total: Symbolic) -> Expr:
    """Positive terms come first, as in a + b − 1, but a polynomial in one letter only starts with one: 3z − z² − 1."""
    terms = list(map(_signed_term, total.as_ordered_terms()))
    positive = [term for term in terms if not term[0]]
    if not positive:
        return -signed_sum((False, tree) for _, tree in terms)
    first = positive if len(total.free_symbols) > 1 else positive[:1]
    return signed_sum([*first, *(term for term in terms if term not in first)])


def _signed_term(term: Symbolic) -> tuple[bool, Expr]:
    """Whether it is written with a minus sign, and the rest of it."""
    is_negative = bool(term.could_extract_minus_sign())
    match tree := from_sympy(-term if is_negative else term):
        case Call("neg", (rest,)):
            return not is_negative, rest
    return is_negative, tree


def _product(expression: Symbolic) -> Expr:
    """Factors with negative powers go under one fraction bar."""
    coefficient, powers = _signed_powers(expression)
    above, below = [(sympy.S(abs(coefficient.p)), sympy.S.One)], [(sympy.S(coefficient.q), sympy.S.One)]
    for base, exponent in powers:
        if base != sympy.E and is_all_minus(exponent):
            below.append((base, -exponent))
        else:
            above.append((base, exponent))
    top, bottom = _factors(above), _factors(below)
    unsigned = product_of(top) / product_of(bottom) if bottom else product_of(top)
    return -unsigned if coefficient < 0 else unsigned


def _factors(powers: list[tuple[Symbolic, Symbolic]]) -> list[Expr]:
    """One side of a fraction bar, with its square roots under one sign, and its exponentials after that."""
    plain, radicands, exponentials = list[Expr](), list[Expr](), list[Expr]()
    for base, exponent in powers:
        if base == sympy.E:
            exponentials.append(_power(base, exponent))
        elif exponent == sympy.S.Half:
            radicands.append(from_sympy(base))
        elif base != 1:
            plain.append(_power(base, exponent))
    return [*plain, *([ops.sqrt(product_of(radicands))] if radicands else []), *exponentials]


def _signed_powers(expression: Symbolic) -> tuple[Symbolic, list[tuple[Symbolic, Symbolic]]]:
    """The coefficient and the powers. A minus sign goes into a bracket such as p − 1, and out of one such as −a − b."""
    coefficient, factors = expression.as_coeff_mul()
    powers = []
    for base, exponent in sorted((factor.as_base_exp() for factor in factors), key=_place):
        if exponent.is_odd and _is_better_negated(base, coefficient):
            coefficient, base = -coefficient, -base
        if base.is_Integer and exponent == sympy.S.Half and coefficient.q % base == 0:  # √2/2 is 1/√2.
            coefficient, exponent = coefficient * base, -exponent
        powers.append((base, exponent))
    return coefficient, powers


def _is_better_negated(base: Symbolic, coefficient: Symbolic) -> bool:
    has_minus = base.is_Add and any(term.could_extract_minus_sign() for term in base.args)
    return bool(has_minus and base.as_coeff_Add()[0] <= 0 and (coefficient < 0 or is_all_minus(base)))


def _place(power: tuple[Symbolic, Symbolic]) -> tuple[int, str]:
    """Numbers and binomial coefficients come first, then letters, brackets, and last functions."""
    base, exponent = power
    if base.func is sympy.binomial or (base.is_number and exponent.is_number and base != sympy.E):
        return 0, str(base)
    if base.is_Symbol:  # Greek letters are parameters, as in λt.
        return 1, ("~" if base.name.isascii() else "") + base.name
    return 3 if base.is_Function or base == sympy.E else 2, str(base)


def _power(base: Symbolic, exponent: Symbolic) -> Expr:
    if base == sympy.E:
        return ops.exp(from_sympy(exponent))
    if exponent == sympy.S.Half:
        return ops.sqrt(from_sympy(base))
    return from_sympy(base) if exponent == 1 else from_sympy(base) ** from_sympy(exponent)
