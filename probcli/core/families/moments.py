"""The pieces from which the families build E[Xᵏ]."""

import math
from collections.abc import Callable
from fractions import Fraction

from probcli.core.formula.expr import Expr, Num, Operand, product_of, sum_of
from probcli.core.formula.operators import gamma
from probcli.core.numeric.numbers import floor

# A product of more factors than this is written with Γ.
_MOST_FACTORS = 100


def is_count(k: Expr) -> bool:
    """Whether k is written as a small whole number, 1 or more."""
    return isinstance(k, Num) and isinstance(k.number, int | Fraction) and k.number in range(1, _MOST_FACTORS + 1)


def rising(start: Expr, k: Expr, step: int = 1) -> Expr:
    """a·(a + step)·(a + 2·step)… with k factors. Where k is not a small whole number, the same in terms of Γ."""
    if is_count(k):
        return product_of([start, *(start + i * step for i in range(1, floor(k.value)))])
    if step == 1:
        return gamma(start + k) / gamma(start)
    return step**k * gamma(start / step + k) / gamma(start / step)


def falling(start: Expr, count: int) -> Expr:
    """n·(n − 1)·(n − 2)… with that many factors."""
    return product_of([start, *(start - i for i in range(1, count))])


def raised(base: Expr, power: Operand) -> Expr:
    """A power, with no exponent written where it is 1."""
    return base if power in (1, Num(1)) else base**power


def times(count: Operand, *factors: Expr) -> Expr:
    """A multiple, with no coefficient written where it is 1."""
    return product_of(factors if count in (1, Num(1)) else [count, *factors])


def from_factorial_moments(k: Expr, factorial_moment: Callable[[int], Expr]) -> Expr:
    """E[Xᵏ] for a whole k, from E[X·(X − 1)…(X − j + 1)]. The weights are Stirling's numbers of the second kind."""
    weights = [1]
    for _ in range(floor(k.value)):
        weights = [j * here + before for j, (here, before) in enumerate(zip([*weights, 0], [0, *weights], strict=True))]
    return sum_of(times(weight, factorial_moment(j)) for j, weight in enumerate(weights) if weight)


def from_even_moments(k: Expr, centre: Expr, scale: Expr, standard_moment: Callable[[int], int]) -> Expr:
    """E[(centre + scale·Z)ᵏ] for a whole k, where Z is symmetric about 0 and `standard_moment(j)` is E[Zʲ]."""
    order = floor(k.value)
    terms = []
    for j in range(0, order + 1, 2):
        powers = [raised(base, power) for base, power in ((centre, order - j), (scale, j)) if power]
        terms.append(times(math.comb(order, j) * standard_moment(j), *powers))
    return sum_of(terms)
