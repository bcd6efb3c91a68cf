"""Exact integrals in one variable of sums of powers, such as 3/x⁴ or √x, by the power rule."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

from probcli.core.calc.regions.cells import Cell
from probcli.core.errors import NoMethod
from probcli.core.formula.algebra import combination
from probcli.core.formula.closed import is_zero
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.formula.operators import ln
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.numbers import divide, is_finite, total
from probcli.core.numeric.real import Number, Real

# Coefficients by exponent.
Powers: TypeAlias = dict[Fraction, Number]


def _no_rule() -> NoMethod:
    return NoMethod("The power rule does not apply.")


def _gathered(terms: Sequence[tuple[Fraction, Number]]) -> Powers:
    sums = {k: total(c for j, c in terms if j == k) for k in dict(terms)}
    return {k: c for k, c in sums.items() if not is_zero(c)}


def _times(left: Powers, right: Powers) -> Powers:
    return _gathered([(j + k, a * b) for j, a in left.items() for k, b in right.items()])


def _raised(base: Expr, exponent: Fraction, positive: bool) -> Powers:
    """A power of one term. (x²)^½ is x only for x > 0."""
    terms = _powers(base, positive)
    if len(terms) != 1 or not (positive or exponent.denominator == 1):
        raise _no_rule()
    return {k * exponent: (Num(c) ** exponent).value for k, c in terms.items()}


def _powers(tree: Expr, positive: bool) -> Powers:
    def of(atom: Expr) -> Powers:
        match atom:
            case Sym():
                return {Fraction(1): 1}
            case Call("sqrt", (inner,)):
                return _raised(inner, Fraction(1, 2), positive)
            case Call("^", (base, Num(exponent))) if not isinstance(exponent, Real):
                return _raised(base, Fraction(exponent), positive)
            case Call("/", (top, bottom)):
                return _times(_powers(top, positive), _raised(bottom, Fraction(-1), positive))
        raise _no_rule()

    return _gathered(
        [
            term
            for monomial, c in Polynomial.of(tree).terms.items()
            for term in reduce(_times, (of(a) for a, k in monomial for _ in range(k)), {Fraction(0): c}).items()
        ]
    )


def by_power_rule(found: Sequence[Cell], x: Sym) -> tuple[Number, list[Expr]]:
    """The integral over the cells, and the antiderivatives in terms of x. Raises `NoMethod`, also if it diverges."""
    values, shown = [], []
    for low, high, tree in found:
        terms: list[tuple[Number, Expr]] = []
        for k, c in sorted(_powers(tree, low >= 0).items()):
            value, term = _of_one_power(c, k, low, high, x)
            values.append(value)
            terms.append(term)
        shown.append(combination(terms))
    return total(values), shown


def _of_one_power(c: Number, k: Fraction, low: Number, high: Number, x: Sym) -> tuple[Number, tuple[Number, Expr]]:
    """The integral of c·xᵏ, and its antiderivative as a coefficient and a function."""
    if (k >= -1 and not is_finite(high - low)) or (k <= -1 and low <= 0 <= high):
        raise _no_rule()
    if k == -1:
        return c * ln(divide(high, low)).value, (c, ln(x if low > 0 else -x))
    first, last = ((Num(end) ** (k + 1)).value if is_finite(end) else 0 for end in (low, high))
    return divide(c * (last - first), k + 1), (divide(c, k + 1), x ** (k + 1) if k else x)
