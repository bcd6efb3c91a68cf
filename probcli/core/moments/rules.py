"""E[aX + bY + c] and Var[aX + bY + c], for a formula that is linear in its columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations

from probcli.core.formula.expr import Call, Expr, Num, Sym, symbols
from probcli.core.numeric.numbers import divide, magnitude, product
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work


@dataclass(frozen=True)
class Linear:
    """a·x + b·y + c: the slope of each column by name, and the constant."""

    slopes: Mapping[str, Number]
    constant: Number = Fraction(0)

    def times(self, factor: Number) -> "Linear":
        return Linear({name: slope * factor for name, slope in self.slopes.items()}, self.constant * factor)


def linear(expr: Expr) -> Linear | None:
    """The coefficients of `expr`, if it is linear as it is written."""
    if not symbols(expr):
        return Linear({}, expr.value)
    match expr:
        case Sym(name):
            return Linear({name: Fraction(1)})
        case Call("neg", (inner,)):
            return linear(-1 * inner)
        case Call("-", (left, right)):
            return linear(left + -right)
        case Call("/", (top, bottom)) if not symbols(bottom):
            return linear(divide(1, bottom.value) * top)
        case Call("*", factors):
            return _linear_product(factors)
        case Call("+", terms):
            return _linear_sum(terms)
    return None


def _linear_product(factors: Sequence[Expr]) -> Linear | None:
    varying, *others = sorted(factors, key=lambda factor: not symbols(factor))
    found = None if any(map(symbols, others)) else linear(varying)
    return found and found.times(product(factor.value for factor in others))


def _linear_sum(terms: Sequence[Expr]) -> Linear | None:
    slopes: dict[str, Number] = {}
    constant: Number = Fraction(0)
    for part in map(linear, terms):
        if part is None:
            return None
        constant += part.constant
        for name, slope in part.slopes.items():
            slopes[name] = slopes.get(name, 0) + slope
    return Linear(slopes, constant)


def _signed_sum(terms: list[tuple[Number, list[Expr]]]) -> Expr:
    """Each term is a coefficient and its other factors; a negative one is subtracted."""

    def size(coefficient: Number, factors: list[Expr]) -> Expr:
        shown = factors if coefficient == 1 and factors else [Num(coefficient), *factors]
        return reduce(lambda left, right: left * right, shown)

    result = size(*terms[0])
    for coefficient, factors in terms[1:]:
        term = size(magnitude(coefficient), factors)
        result = result - term if coefficient < 0 else result + term
    return result


def mean_rule(work: Work, written: str, form: Linear, mean: Callable[[str], Sym]) -> Sym:
    """The step for the mean of a linear formula, from the `mean` of each of its columns."""
    terms: list[tuple[Number, list[Expr]]] = [(slope, [mean(name)]) for name, slope in form.slopes.items()]
    if form.constant:
        terms.append((form.constant, []))
    return work.let(f"E[{written}]", _signed_sum(terms), "Linearity of expectation")


def variance_rule(work: Work, written: str, form: Linear, covariance: Callable[[str, str], Sym]) -> Sym:
    """The step for its variance. The `covariance` of a column with itself is its variance."""
    slopes = form.slopes
    terms: list[tuple[Number, list[Expr]]] = []
    for name, slope in slopes.items():
        variance = covariance(name, name)
        terms.append((1, [variance] if slope == 1 else [Num(slope) ** 2, variance]))
    for a, b in combinations(slopes, 2):
        sizes: list[Expr] = [Num(magnitude(slopes[name])) for name in (a, b) if magnitude(slopes[name]) != 1]
        terms.append((-2 if slopes[a] * slopes[b] < 0 else 2, [*sizes, covariance(a, b)]))
    rule = "A shift changes nothing, and a factor is squared." if len(slopes) == 1 else None
    return work.let(f"Var[{written}]", _signed_sum(terms), "Variance of a linear function", remark=rule)


def ruled(expr: Expr) -> Linear | None:
    """The linear form of a formula whose rules are worth showing: not a bare column, a constant or a long sum."""
    return linear(expr) if isinstance(expr, Call) and 1 <= len(symbols(expr)) <= 8 else None
