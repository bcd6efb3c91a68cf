"""The logarithm of a product as a sum, and derivatives, of formulas."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import combinations

from probcli.core.formula.algebra import Term, alone, as_term, combined, terms, tidied, tree
from probcli.core.formula.expr import Call, Expr, Level, Num, Operand, Operator, Sym, as_expr, sum_of, symbols
from probcli.core.formula.operators import PI, cos, digamma, exp, gamma, ln, log1p, log_gamma, sin, sqrt
from probcli.core.numeric import numbers, special
from probcli.core.numeric.real import Number

# Gives the derivative of a node that has no rule here, such as a sum over data, and None for any other.
Known = Callable[[Expr], list[Term] | None]


def _softplus(x: Number) -> Number:
    return x + _softplus(-x) if x > 0 else numbers.log1p(numbers.exp(x))


def _sigmoid(x: Number) -> Number:
    small = numbers.exp(-numbers.magnitude(x))
    return numbers.divide(1 if x > 0 else small, 1 + small)


def _log_choose(n: Number, k: Number) -> Number:
    return numbers.ln(special.choose(n, k))


trigamma = Operator("ψ′", special.trigamma)
tetragamma = Operator("ψ″", special.tetragamma)
sign = Operator("sign", lambda x: (x > 0) - (x < 0))
log_factorial = Operator(
    "ln !", lambda k: special.log_gamma(k + 1), "ln(#1!)", r"\ln\left(#1!\right)", needs=(Level.ATOM,)
)
log_choose = Operator("ln C", _log_choose, "ln C(#1, #2)", r"\ln\binom{#1}{#2}")
# These two read as the textbook has them, and never overflow.
softplus = Operator("softplus", _softplus, "ln(1 + exp(#1))", r"\ln\left(1 + e^{#1}\right)")
sigmoid = Operator("expit", _sigmoid)

# The derivative of each function of one argument.
_SLOPES: dict[str, Callable[[Expr], Operand]] = {
    "ln": lambda u: 1 / u,
    "log1p": lambda u: 1 / (1 + u),
    "exp": exp,
    "1-exp": lambda u: -exp(u),
    "sqrt": lambda u: 1 / (2 * sqrt(u)),
    "abs": sign,
    "sign": lambda u: 0,
    "ln Γ": digamma,
    "ψ": trigamma,
    "ψ′": tetragamma,
    "Γ": lambda u: gamma(u) * digamma(u),
    "sin": cos,
    "cos": lambda u: -sin(u),
    "tan": lambda u: 1 / cos(u) ** 2,
    "asin": lambda u: 1 / sqrt(1 - u**2),
    "acos": lambda u: -1 / sqrt(1 - u**2),
    "atan": lambda u: 1 / (1 + u**2),
    "Φ cdf": lambda u: exp(-(u**2) / 2) / sqrt(2 * PI),
    "Φ sf": lambda u: -exp(-(u**2) / 2) / sqrt(2 * PI),
    "softplus": sigmoid,
    "expit": lambda u: sigmoid(u) * sigmoid(tidied(-u)),
}


def logarithm(expr: Expr) -> Expr:
    """ln `expr`, with products turned into sums and powers into products. Every factor must be positive."""
    match expr:
        case Num(1):
            return Num(0)
        case Call("exp", (exponent,)):
            return exponent
        case Call("sqrt", (square,)):
            return logarithm(square) / 2
        case _ if not symbols(expr):
            return ln(expr)
        case Call("*", factors):
            return sum_of(map(logarithm, factors))
        case Call("/", (top, bottom)):
            return logarithm(top) - logarithm(bottom)
        case Call("^", (base, exponent)):
            return exponent * logarithm(base)
    return _log_of_factor(expr)


def _log_of_factor(factor: Expr) -> Expr:
    """ln `factor`, by a function of its own where the factor alone could overflow or lose digits."""
    match factor:
        case Call("Γ", (operand,)):
            return log_gamma(operand)
        case Call("B", (a, b)):
            return log_gamma(tidied(a)) + log_gamma(tidied(b)) - log_gamma(tidied(a + b))
        case Call("factorial", (operand,)):
            return log_factorial(operand)
        case Call("choose", (Sym() | Num() as n, k)):
            return log_choose(n, k)
        case Call("choose", (n, k)):
            return _log_factorial(n) - _log_factorial(k) - _log_factorial(n - k)
        case Call("+", (Num(1), Call("exp", (exponent,)))):
            return softplus(exponent)
        case Call("+", (Num(1), small)):
            return log1p(small)
    return ln(factor)


def _log_factorial(k: Expr) -> Expr:
    return log_factorial(k) if isinstance(k := tidied(k), Sym) else log_gamma(tidied(k + 1))


def derivative(expr: Expr, name: str, known: Known = lambda node: None) -> Expr:
    """∂`expr`/∂`name`. Raises KeyError at a function that has no rule."""
    return tree(differentiate(terms(expr), name, known))


def differentiate(parts: Iterable[Term], name: str, known: Known) -> list[Term]:
    """The product rule, term by term."""
    return combined(
        term.times(Term(power, ((factor, Fraction(-1)),))).times(slope)
        for term in parts
        for factor, power in term.factors
        for slope in _slopes(factor, name, known)
    )


def _slopes(factor: Expr, name: str, known: Known) -> Iterator[Term]:
    """The chain rule, for one factor."""
    if (found := known(factor)) is not None:
        yield from found
    elif isinstance(factor, Sym) and factor.name == name:
        yield Term(Fraction(1))
    elif isinstance(factor, Call) and factor.name in ("+", "-"):
        yield from differentiate(terms(factor), name, known)
    elif isinstance(factor, Call):
        for index, operand in enumerate(factor.args):
            for inner in differentiate(terms(operand), name, known):
                yield _outer(factor, index).times(inner)


def _outer(call: Call, index: int) -> Term:
    if call.name == "^":
        base, exponent = call.args
        return alone(call).times(as_term(ln(base) if index else exponent / base))
    if call.name in ("max", "min"):
        return _is_chosen(call, index)
    return as_term(as_expr(_SLOPES[call.name](call.args[0])))


def _is_chosen(extreme: Call, index: int) -> Term:
    """1 where this operand is the max or the min, and 0 where another is."""
    chosen = Term(Fraction(1))
    for i, j in combinations(range(len(extreme.args)), 2):
        if index in (i, j):
            lead = sign(tidied(extreme.args[i] - extreme.args[j]))
            chosen = chosen.times(as_term((1 + lead if (index == i) == (extreme.name == "max") else 1 - lead) / 2))
    return chosen
