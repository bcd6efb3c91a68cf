"""E[aX + bY + c] and Var[aX + bY + c], for a formula that is linear in its columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations

from probcli.core.formula.expr import Call, Expr, Num, Sym, symbols
from probcli.core.numeric.numbers import divide, magnitude, product, total
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work


@dataclass(frozen=True)
class Linear:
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
        case Call("*", factors) if len(varying := [factor for factor in factors if symbols(factor)]) == 1:
            found = linear(varying[0])
            return found and found.times(product(factor.value for factor in factors if not symbols(factor)))
        case Call("+", terms):
            parts = [part for part in map(linear, terms) if part]
            if len(parts) == len(terms):
                slopes = {name: total(part.slopes.get(name, 0) for part in parts) for name in symbols(expr)}
                return Linear(slopes, total(part.constant for part in parts))
    return None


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


def show_rules(
    work: Work,
    written: str,
    form: Linear,
    mean: Callable[[str], Sym],
    covariance: Callable[[str, str], Sym] | None,
) -> None:
    """The two rules with their numbers. `covariance` of a column with itself is its variance."""
    slopes, several = form.slopes, len(form.slopes) > 1
    terms: list[tuple[Number, list[Expr]]] = [(slope, [mean(name)]) for name, slope in slopes.items()]
    terms += [(form.constant, [])] * (form.constant != 0)
    rule = "E[aX + bY + c] = a·E[X] + b·E[Y] + c, independent or not." if several else "E[aX + b] = a·E[X] + b."
    work.let(f"E[{written}]", _signed_sum(terms), "Linearity of expectation", remark=rule)
    if covariance is None:
        return
    terms = [(1, [*[Num(slope) ** 2] * (slope != 1), covariance(name, name)]) for name, slope in slopes.items()]
    for a, b in combinations(slopes, 2):
        sizes: list[Expr] = [Num(magnitude(slopes[name])) for name in (a, b) if magnitude(slopes[name]) != 1]
        terms.append((-2 if slopes[a] * slopes[b] < 0 else 2, [*sizes, covariance(a, b)]))
    rule = "Var[aX + b] = a²·Var[X]: a shift changes nothing, and a factor is squared."
    if several:
        rule = "Var[aX + bY + c] = a²·Var[X] + b²·Var[Y] + 2ab·Cov[X, Y]."
    work.let(f"Var[{written}]", _signed_sum(terms), "Variance of a linear function", remark=rule)


def ruled(expr: Expr) -> Linear | None:
    """The linear form of a formula whose rules are worth showing: not a bare column, a constant or a long sum."""
    return linear(expr) if isinstance(expr, Call) and 1 <= len(symbols(expr)) <= 8 else None
