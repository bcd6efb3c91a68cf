"""A formula as a sum of products: just enough algebra to write a logarithm or a derivative as a textbook does."""

import math
from collections.abc import Container, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from probcli.core.formula.expr import Call, Expr, Num, Sym, as_expr, product_of, rewrite, symbols
from probcli.core.formula.operators import sqrt
from probcli.core.numeric.numbers import is_whole, is_written_negative
from probcli.core.numeric.numbers import power as raised_to
from probcli.core.numeric.real import Number, Real

Factors = tuple[tuple[Expr, Fraction | int], ...]
# A coefficient and the factors that it multiplies, as they are to be written.
Summand = tuple[Number, *tuple[Expr, ...]]

_ONE = Fraction(1)


class Term(NamedTuple):
    """A coefficient times `factors`, each raised to a power. A factor may be a sum that was left in its brackets."""

    coefficient: Number
    factors: Factors = ()

    def times(self, other: "Term") -> "Term":
        powers = dict(self.factors)
        for factor, power in other.factors:
            powers[factor] = powers.get(factor, 0) + power
        return Term(self.coefficient * other.coefficient, tuple((f, power) for f, power in powers.items() if power))

    def raised(self, exponent: Fraction) -> "Term":
        coefficient = raised_to(self.coefficient, exponent.numerator)
        return Term(coefficient, tuple((factor, own * exponent) for factor, own in self.factors))

    def holds(self, *names: str) -> bool:
        """Whether any of these symbols is in the term."""
        return any(name in names for factor, _ in self.factors for name in symbols(factor))

    def split(self, *names: str) -> tuple["Term", Expr]:
        """The term without the factors that hold these symbols, and the product of those: 2θ·x² as 2θ and x²."""
        inside = tuple(pair for pair in self.factors if alone(*pair).holds(*names))
        outside = tuple(pair for pair in self.factors if pair not in inside)
        return Term(self.coefficient, outside), tree([Term(_ONE, inside)])


def alone(factor: Expr, power: Fraction | int = _ONE) -> Term:
    """A term that is one factor."""
    return Term(_ONE, ((factor, power),) if power else ())


def is_sum(expr: Expr) -> bool:
    return isinstance(expr, Call) and expr.name in ("+", "-")


def as_term(expr: Expr) -> Term:
    """`expr` as one product."""
    match expr:
        case Num(int() | Fraction() as number):
            return Term(Fraction(number))
        case Call("neg", (operand,)):
            return Term(-_ONE).times(as_term(operand))
        case Call("*", operands):
            product = Term(_ONE)
            for operand in operands:
                product = product.times(as_term(operand))
            return product
        case Call("/", (top, bottom)):
            return as_term(top).times(as_term(bottom).raised(-_ONE))
        case Call("^", (base, Num(int() | Fraction() as exponent))) if exponent.denominator == 1:
            return as_term(base).raised(Fraction(exponent))
        case Call("sqrt", (Sym() as symbol,)):
            return alone(symbol, _ONE / 2)
        case Call("+" | "-", _):
            parts = terms(expr)
            return alone(tree(parts)) if len(parts) > 1 else parts[0] if parts else Term(Fraction(0))
    return alone(expr)


def terms(expr: Expr) -> list[Term]:
    """`expr` as a sum. Brackets are opened only where a bare number multiplies them."""
    match expr:
        case Call("+", operands):
            return combined(term for operand in operands for term in terms(operand))
        case Call("-", (left, right)):
            return combined([*terms(left), *terms(-right)])
    term = as_term(expr)
    return combined(expanded([term]) if len(term.factors) == 1 else [term])


def combined(parts: Iterable[Term]) -> list[Term]:
    """Like terms added up, and those that cancel gone."""
    found: dict[object, Term] = {}
    for term in parts:
        earlier = found.get(key := frozenset(term.factors))
        found[key] = Term(earlier.coefficient + term.coefficient, earlier.factors) if earlier else term
    return [term for term in found.values() if term.coefficient]


def expanded(parts: Iterable[Term], powers: Container[int] = (1,)) -> Iterator[Term]:
    """With every bracket multiplied out that stands under one of these `powers`."""
    for term in parts:
        bracket = next((factor for factor, power in term.factors if power in powers and is_sum(factor)), None)
        if bracket is None:
            yield term
        else:
            rest = term.times(alone(bracket, -_ONE))
            yield from expanded((rest.times(inner) for inner in terms(bracket)), powers)


def opened_terms(formula: Expr) -> Iterator[Term]:
    """The formula's terms with every bracket opened, up to fourth powers, and with (x/θ)ᵏ as xᵏ/θᵏ."""
    return expanded(terms(rewrite(formula, _power_of_each)), powers=(1, 2, 3, 4))


def _power_of_each(node: Expr) -> Expr | None:
    """A power of a product as a product of powers, unless it is whole: `terms` takes those apart itself."""
    match node:
        case Call("^", (Call("*" | "/", factors) as base, power)) if symbols(power) or not is_whole(power.value):
            return base.operator(*(factor**power for factor in factors))
    return None


def coefficients(formula: Expr, name: str) -> dict[Expr, Expr]:
    """A sum, as what multiplies each function of a symbol: in θ, 2/θ + n/θ − b is {1/θ: 2 + n, 1: −b}."""
    groups: dict[Expr, list[Term]] = {}
    for term in combined(expanded(terms(formula))):
        coefficient, function = term.split(name)
        groups.setdefault(function, []).append(coefficient)
    return {function: tree(parts) for function, parts in groups.items()}


def as_line(formula: Expr, name: str) -> tuple[Expr, Expr] | None:
    """The slope and the intercept of a formula that is linear in a symbol, and otherwise None."""
    found = coefficients(formula, name)
    slope, intercept = found.pop(Sym(name), Num(0)), found.pop(Num(1), Num(0))
    return None if found else (slope, intercept)


def numerators(formula: Expr) -> list[Term]:
    """The formula's terms, each times the least product that clears every fraction bar."""
    parts, highest = terms(formula), dict[Expr, Fraction | int]()
    for term in parts:
        highest |= {factor: -power for factor, power in term.factors if -power > highest.get(factor, 0)}
    return [term.times(Term(common_denominator(parts), tuple(highest.items()))) for term in parts]


def common_denominator(parts: Iterable[Term]) -> Fraction:
    """That of the terms' coefficients."""
    return Fraction(math.lcm(*(getattr(term.coefficient, "denominator", 1) for term in parts)))


def collected(parts: Iterable[Term]) -> list[Term]:
    """Terms that share a function put together: α·ln x − ln x is (α − 1)·ln x."""
    groups: dict[object, list[Term]] = {}
    for term in combined(expanded(parts)):
        functions = [pair for pair in term.factors if isinstance(pair[0], Call)]
        groups.setdefault(min(functions, key=_place) if functions else term, []).append(term)
    return [_factored(group) for group in groups.values()]


def _factored(group: list[Term]) -> Term:
    if len(group) == 1:
        return group[0]
    size = 1 / common_denominator(group)
    shared = tuple(pair for pair in group[0].factors if all(pair in term.factors for term in group))
    common = Term(size if any(term.coefficient > 0 for term in group) else -size, shared)
    rest = sorted((term.times(common.raised(-_ONE)) for term in group), key=lambda term: not term.factors)
    return common.times(as_term(tree(rest)))


def tree(parts: Iterable[Term]) -> Expr:
    """The terms as a formula. One that is a factor of something starts with a positive term if it can."""
    ordered = combined(parts)
    if [is_written_negative(term.coefficient) for term in ordered] == [True, False] and not any(map(_is_long, ordered)):
        ordered.reverse()
    return signed_sum((is_written_negative(term.coefficient), _written(term)) for term in ordered)


def combination(summands: Iterable[Summand]) -> Expr:
    """A sum of multiples as one writes it, with no `1·` and no `+ −`. The factors stay as they are."""

    def unsigned(coefficient: Number, *factors: Expr) -> tuple[bool, Expr]:
        is_negative = is_written_negative(coefficient)
        size = -coefficient if is_negative else coefficient
        return is_negative, product_of(
            factors if factors and size == 1 and not isinstance(size, Real) else [size, *factors]
        )

    return signed_sum(unsigned(*summand) for summand in summands)


def signed_sum(terms: Iterable[tuple[bool, Expr]]) -> Expr:
    """Terms added in turn, each after a minus sign if it is marked so."""
    result: Expr | None = None
    for is_negative, term in terms:
        if result is None:
            result = (Num(-term.number) if isinstance(term, Num) else -term) if is_negative else term
        else:
            result = result - term if is_negative else result + term
    return Num(0) if result is None else result


def tidied(expr: Expr) -> Expr:
    """`expr` with its like terms and factors gathered."""
    return tree(terms(expr))


def _is_long(term: Term) -> bool:
    return any(power < 0 for _, power in term.factors)


def _place(pair: tuple[Expr, Fraction | int]) -> int:
    """Letters come first in a product, then brackets, then functions, and last a Σ, which reaches to the right."""
    factor = pair[0]
    return 0 if not isinstance(factor, Call) else 1 if is_sum(factor) else 3 if factor.name == "Σ" else 2


def _written(term: Term) -> Expr:
    """The term without its sign."""

    def side(number: Number, sign: int) -> list[Expr]:
        powers = [(factor, sign * power) for factor, power in sorted(term.factors, key=_place) if sign * power > 0]
        written = [f if power == 1 else sqrt(f) if 2 * power == 1 else f ** as_expr(power) for f, power in powers]
        return [Num(number), *written] if number != 1 else written

    size = -term.coefficient if is_written_negative(term.coefficient) else term.coefficient
    above, below = (size, 1) if isinstance(size, Real) else (size.numerator, size.denominator)
    top, bottom = side(above, 1), side(below, -1)
    return product_of(top) / product_of(bottom) if bottom else product_of(top)
