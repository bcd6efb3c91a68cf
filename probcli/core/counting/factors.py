"""What a count is written in: factors with their reasons, which multiply to cases, which add up."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, product_of, sum_of
from probcli.core.numeric.numbers import is_lettered

# A whole number, or for trials that are not equally likely a probability. Either may have letters.
Ways: TypeAlias = Any
# The values of the statistics that a question is about, and whether its event holds at those.
Values: TypeAlias = tuple[Any, ...]
Event: TypeAlias = Callable[[Values], bool]

_MOST_SPELLED_OUT = 5
NO_CHOICE = ops.choose(1, 1)


class Choice(NamedTuple):
    """One choice, such as C(4, 2) = 6 to "choose 2 of the 4 aces"."""

    formula: Expr
    ways: Ways
    reason: str = ""

    def to(self, reason: str) -> "Choice":
        """The same number, for this reason."""
        return self._replace(reason=reason)


class CountedCase(NamedTuple):
    """Outcomes that come of making some choices in turn. Inclusion and exclusion gives some a `sign` of −1."""

    label: str
    factors: Sequence[Choice]
    values: Values = ()
    sign: int = 1

    @property
    def product(self) -> Choice:
        return multiplied(self.factors)

    @property
    def ways(self) -> Ways:
        return self.sign * math.prod(factor.ways for factor in self.factors)


class Space(NamedTuple):
    """The outcomes that are counted. Each stands for `rest` whole sequences, if it is less than one itself."""

    total: Choice
    rest: Choice | None = None


class Reached(NamedTuple):
    """A state of a recurrence after some stage, and its ways as a sum over the states before it."""

    stage: str
    state: str
    ways: Expr


class Count(NamedTuple):
    """Cases that add up to an event, or if `is_complement` to the outcomes outside it.

    A recurrence has a `table`, with the states that lead to some values.
    """

    method: str
    space: Space
    cases: Sequence[CountedCase]
    remark: str = ""
    is_complement: bool = False
    table: Callable[[set[Values]], tuple[str, list[Reached]]] | None = None

    @property
    def ways(self) -> Ways:
        """The number of outcomes in the event."""
        counted = sum(case.ways for case in self.cases)
        return self.space.total.ways - counted if self.is_complement else counted


def number(ways: Ways) -> Choice:
    return Choice(Num(ways), ways)


def _counted(formula: Expr, exactly: Callable[..., int], *sizes: Ways) -> Choice:
    """With whole numbers the ways stay exact at any size. With letters they are the formula itself."""
    return Choice(formula, formula.value if any(map(is_lettered, sizes)) else exactly(*map(int, sizes)))


def _of_k_from_n(formula: Expr, exactly: Callable[..., int], n: Ways, k: Ways) -> Choice:
    """Where k has letters, k > n is a case of its own, as a formula with factorials has no value there."""
    # A number k may be a letter that is fixed in this case, which must then be cut as the general one is.
    is_cut = is_lettered(k) or (is_lettered(n) and n.ranges.fixed)
    return Choice(formula, 0) if is_cut and k > n else _counted(formula, exactly, n, k)


def choose(n: Ways, k: Ways) -> Choice:
    return _of_k_from_n(ops.choose(n, k), math.comb, n, k)


def factorial(n: Ways) -> Choice:
    return _counted(ops.factorial(n), math.factorial, n)


def falling(n: Ways, k: Ways) -> Choice:
    """n·(n − 1)·…, with k factors: the ordered choices of k from n."""
    if k == n:
        return factorial(n)
    is_short = k in range(_MOST_SPELLED_OUT + 1) and (is_lettered(n) or k <= n)
    return _of_k_from_n(product_of(n - gone for gone in range(int(k))) if is_short else ops.perm(n, k), math.perm, n, k)


def raised(ways: Ways, exponent: Ways) -> Ways:
    """A power, which for whole numbers and fractions stays exact at any size."""
    is_plain = isinstance(ways, int | Fraction) and not is_lettered(exponent)
    return ways**exponent if is_plain else (Num(ways) ** exponent).value


def power(base: Choice, exponent: Ways) -> Choice:
    return base if exponent == 1 else Choice(base.formula**exponent, raised(base.ways, exponent))


def multiplied(factors: Sequence[Choice]) -> Choice:
    """A product, in which C(1, 1) goes without saying."""
    formulas = [factor.formula for factor in factors if factor.formula != NO_CHOICE]
    return Choice(product_of(formulas), math.prod(factor.ways for factor in factors))


def divided(top: Choice, bottom: Choice) -> Choice:
    """A quotient that is known to be whole."""
    ways = top.ways / bottom.ways if is_lettered(top.ways) or is_lettered(bottom.ways) else top.ways // bottom.ways
    return top if bottom.ways == 1 else Choice(top.formula / bottom.formula, ways)


def swaps(sizes: Sequence[Ways]) -> Choice:
    """a!·b!·…: the ways to exchange items within groups of these sizes."""
    return multiplied([factorial(size) for size in sizes if size not in (0, 1)])


def signed_sum(terms: Sequence[tuple[int, Choice]]) -> Choice:
    """Terms with their signs, 1 or −1."""
    formula = sum_of(term.formula if sign > 0 else -term.formula for sign, term in terms)
    return Choice(formula, sum(sign * term.ways for sign, term in terms))
