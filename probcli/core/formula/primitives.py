"""A formula rewritten in the few operators that `probcli.core.numeric.bounds` has rules for, and run by such rules.

An event is 1 where it holds and 0 where it does not, so all events come down to `positive`, sums and products.
"""

from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from probcli.core.errors import Undefined
from probcli.core.formula.expr import ADD, MULTIPLY, Call, Expr, Num, Operator, Sym, product_of, sum_of, symbols
from probcli.core.formula.operators import PI, asin, atan, cos, exp, floor, ln, log_gamma, sin
from probcli.core.numeric import numbers
from probcli.core.numeric.real import Number, Real, real

Rules: TypeAlias = Mapping[str, Callable[..., Any]]
Program: TypeAlias = Callable[[Mapping[str, Any]], Any]

_positive, _if, _unknown = Operator("positive"), Operator("if"), Operator("unknown")
_normal_cdf, _beta_cdf, _odds_quantile = Operator("Φ cdf"), Operator("I cdf"), Operator("odds quantile")
_HALF = Fraction(1, 2)
_MOST_FACTORS = 12


class NoRule(Exception):
    """An arithmetic has no rule for an operator of the formula."""


def _equal(a: Expr, b: Expr) -> Expr:
    return (1 - _positive(a - b)) * (1 - _positive(b - a))


def _any(*events: Expr) -> Expr:
    return 1 - product_of(1 - event for event in events)


def _choose(n: Expr, k: Expr) -> Expr:
    if isinstance(k, Num) and k.number in range(_MOST_FACTORS):
        return product_of((n - i) / (i + 1) for i in range(numbers.floor(k.number)))
    is_count = isinstance(n, Num) and numbers.is_whole(n.number) and n.number >= 0
    inside = _positive(n + 1) * _positive(k + 1) * _positive(n - k + 1)
    return _if(inside, exp(log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1)), 0 if is_count else _unknown())


def _t_cdf(z: Expr, df: Expr) -> Expr:
    tail = _beta_cdf(1 / (1 + z**2 / df), df / 2, _HALF) / 2
    return _if(_positive(z), 1 - tail, tail)


# What each other operator means. The meaning may use other operators of this table.
_MEANINGS: dict[str, Callable[..., Expr]] = {
    "-": lambda a, b: ADD(a, -b),
    "neg": lambda a: MULTIPLY(-1, a),
    "/": lambda a, b: MULTIPLY(a, b**-1),
    "sqrt": lambda a: a**_HALF,
    "1-exp": lambda a: 1 - exp(a),
    "log1p": lambda a: ln(1 + a),
    "ln(1-)": lambda a: ln(1 - a),
    "softplus": lambda a: ln(1 + exp(a)),
    "expit": lambda a: 1 / (1 + exp(-a)),
    "ceil": lambda a: -floor(-a),
    "sign": lambda a: _positive(a) - _positive(-a),
    "tan": lambda a: sin(a) / cos(a),
    "asin": lambda a: 2 * atan(a / (1 + (1 - a**2) ** _HALF)),
    "acos": lambda a: PI / 2 - asin(a),
    "Γ": lambda a: exp(log_gamma(a)),
    "factorial": lambda k: exp(log_gamma(k + 1)),
    "ln !": lambda k: log_gamma(k + 1),
    "choose": _choose,
    "perm": lambda n, k: _choose(n, k) * exp(log_gamma(k + 1)),
    "ln C": lambda n, k: log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1),
    "B": lambda a, b: exp(log_gamma(a) + log_gamma(b) - log_gamma(a + b)),
    "Φ sf": lambda z: _normal_cdf(-z),
    "I sf": lambda x, a, b: _beta_cdf(1 - x, b, a),
    "Φ upper quantile": lambda q: -Operator("Φ quantile")(q),
    "I quantile": lambda q, a, b: 1 / (1 + 1 / _odds_quantile(q, a, b)),
    "I upper quantile": lambda q, a, b: 1 / (1 + _odds_quantile(q, b, a)),
    "T cdf": _t_cdf,
    "T sf": lambda z, df: _t_cdf(-z, df),
    "F cdf": lambda x, m, n: _if(_positive(x), _beta_cdf(1 / (1 + n / (m * x)), m / 2, n / 2), 0),
    "F sf": lambda x, m, n: _if(_positive(x), _beta_cdf(1 / (1 + m * x / n), n / 2, m / 2), 1),
    "cauchy": lambda z: _if(_positive(-1 - z), atan(-1 / z) / PI, _HALF + atan(z) / PI),
    "1-cauchy": lambda z: Operator("cauchy")(-z),
    ">": lambda a, b: _positive(a - b),
    "<": lambda a, b: _positive(b - a),
    ">=": lambda a, b: 1 - _positive(b - a),
    "<=": lambda a, b: 1 - _positive(a - b),
    "=": _equal,
    "!=": lambda a, b: 1 - _equal(a, b),
    "and": MULTIPLY,
    "or": _any,
    "not": lambda event: 1 - event,
    "I": lambda event: event,
    "event": lambda event: event,
}


def _gap(a: Number, b: Number) -> Number:
    """a − b, or 0 if the working precision cannot tell them apart."""
    difference = 0 if a == b else a - b
    return 0 if isinstance(difference, Real) and difference.may_be_zero else difference


# The arithmetic of `Number`s, beyond what each operator's own `apply` does.
NUMBERS: Rules = {
    "number": lambda value: real(value) if isinstance(value, Real) else value,  # Drops a closed form, which is slow.
    ">": lambda a, b: int(_gap(a, b) > 0),
    "<": lambda a, b: int(_gap(a, b) < 0),
    ">=": lambda a, b: int(_gap(a, b) >= 0),
    "<=": lambda a, b: int(_gap(a, b) <= 0),
    "=": lambda a, b: int(not _gap(a, b)),
    "!=": lambda a, b: int(bool(_gap(a, b))),
    "in": lambda a, members: int(not all(_gap(a, member) for member in members)),
    "set": lambda *members: members,
    "and": lambda *events: int(all(events)),
    "or": lambda *events: int(any(events)),
    "not": lambda event: 1 - event,
    "if": lambda truth, yes, no: yes() if truth else no(),
}


def program(tree: Expr, names: Collection[str], rules: Rules = NUMBERS) -> Program:
    """The function that takes values for `names` to the tree's value, by `rules`. Raises `NoRule`."""
    if isinstance(tree, Sym) and tree.name in names:
        return lambda values: values[tree.name]
    if not isinstance(tree, Call):
        constant = rules["number"](tree.value)
        return lambda values: constant
    rule = rules.get(tree.name, tree.operator.apply if rules is NUMBERS else None)
    if rule is None:
        raise NoRule(tree.name)
    parts = [program(arg, names, rules) for arg in tree.args]
    match tree:
        case Call("if"):  # A branch that is not taken need not have a value.
            return lambda values: rule(parts[0](values), partial(parts[1], values), partial(parts[2], values))
        case Call("^", (_, Num(int() | Fraction() as power))) if "raised" in rules:
            return lambda values: rules["raised"](parts[0](values), power)
    return lambda values: rule(*[part(values) for part in parts])


def in_primitives(tree: Expr, names: Collection[str]) -> Expr:
    """`tree` with each part that is free of `names` worked out, and each operator of `_MEANINGS` replaced."""
    if not any(name in names for name in symbols(tree)):
        return _worked_out(tree)
    if not isinstance(tree, Call):
        return tree
    if tree.name == "in" and isinstance(members := tree.args[1], Call):
        return in_primitives(_any(*(_equal(tree.args[0], member) for member in members.args)), names)
    args = [in_primitives(arg, names) for arg in tree.args]
    if not symbols(tree.operator(*args)):  # The variable has cancelled.
        return _worked_out(tree.operator(*args))
    if tree.name in _MEANINGS:
        return in_primitives(_MEANINGS[tree.name](*args), names)
    return _simplified(tree.operator(*args))


def _worked_out(tree: Expr) -> Expr:
    match tree:
        case Call("positive", (operand,)):
            return Num(int(operand.value > 0))
    try:
        return Num(program(tree, ())({}))
    except (Undefined, NoRule):
        return _unknown()


def _simplified(call: Call) -> Expr:
    """Bounds are tighter where the variable occurs once: x − x and exp(x)·exp(−2x) would each count it twice."""
    match call:
        case Call("+", terms):
            return _sum(terms)
        case Call("*", factors):
            return _product(factors)
        case Call("positive", (Call("+", (*_, Num(shift))),)) if not numbers.is_finite(shift):
            return Num(int(shift > 0))
        case Call("^", (Call("exp", (exponent,)), Num() as power)):
            return exp(_product((power, exponent)))
        case Call("^", (Num(base), exponent)) if base > 0:
            return exp(_product((Num(numbers.ln(base)), exponent)))
    return call


def _flattened(name: str, parts: Collection[Expr]) -> list[Expr]:
    return [
        inner for part in parts for inner in (part.args if isinstance(part, Call) and part.name == name else [part])
    ]


def _sum(terms: Collection[Expr]) -> Expr:
    constant: Number = 0
    slopes: dict[Expr, Number] = {}
    others: list[Expr] = []
    for term in _flattened("+", terms):
        match term:
            case Num(number):
                constant += number
            case Sym():
                slopes[term] = slopes.get(term, 0) + 1
            case Call("*", (Num(slope), Sym() as variable)):
                slopes[variable] = slopes.get(variable, 0) + slope
            case _:
                others.append(term)
    others += [_product((Num(slope), variable)) for variable, slope in slopes.items()]
    return sum_of(others if _is_exactly(constant, 0) else [*others, constant])


def _product(factors: Collection[Expr]) -> Expr:
    constant: Number = 1
    exponents: list[Expr] = []
    others: list[Expr] = []
    for factor in _flattened("*", factors):
        match factor:
            case Num(number):
                constant *= number
            case Call("exp", (exponent,)):
                exponents.append(exponent)
            case _:
                others.append(factor)
    return _scaled(constant, [*others, exp(_sum(exponents))] if exponents else others)


def _scaled(constant: Number, factors: list[Expr]) -> Expr:
    match factors:
        case _ if _is_exactly(constant, 0):
            return Num(0)
        case _ if _is_exactly(constant, 1):
            return product_of(factors)
        case [Call("+", terms)] if not isinstance(constant, Real):
            return _sum([_product((Num(constant), term)) for term in terms])
    return product_of([constant, *factors])


def _is_exactly(value: Number, whole: int) -> bool:
    return value == whole and numbers.is_whole(value)
