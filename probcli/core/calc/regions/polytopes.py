"""Exact integrals of polynomials times exponentials, over regions with flat sides, in any number of variables.

Such functions stay of their kind when one variable is integrated between linear bounds, so the variables go one by one.
This covers uniform, exponential and Laplace variables, gamma and beta ones with whole shapes, and polynomial densities.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import product
from operator import add
from typing import Any, NamedTuple, TypeAlias

from probcli.core.calc.language.trees import int_if_whole
from probcli.core.calc.regions.branches import Branch
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import ClosedForm, is_zero
from probcli.core.formula.expr import Call, Expr, Sym
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.numbers import divide, sign, total
from probcli.core.numeric.real import Number

# The coefficient of each variable, and then the constant.
Linear: TypeAlias = tuple[Number, ...]
# The powers and the linear form of a term c·Π xᵢ^powerᵢ·exp(linear).
Key: TypeAlias = tuple[tuple[int, ...], Linear]
# A sum of such terms.
Function: TypeAlias = dict[Key, Number]
# Linear forms that are all above 0.
Region: TypeAlias = frozenset[Linear]

_MOST_PRODUCTS = 150_000


class Strip(NamedTuple):
    """The part of an integral over `region` in which the variable at `axis` has these limits. None is infinite.

    The other variables are then in `rest`.
    """

    axis: int
    region: Region
    rest: Region
    low: Linear | None
    high: Linear | None
    integrand: Function
    primitive: Function
    result: Function


def _not_flat() -> NoMethod:
    return NoMethod("The integral has no closed form here.")


def _as_key(entry: Number) -> Any:
    """Equal entries must be written alike, as linear forms are keys."""
    return int_if_whole(entry.canonical() if isinstance(entry, ClosedForm) else entry)


def _minus(left: Linear, right: Linear) -> Linear:
    return tuple(_as_key(a - b) for a, b in zip(left, right, strict=True))


def _summed(terms: Iterable[tuple[Key, Number]]) -> Function:
    sums: Function = defaultdict(int)
    for key, coefficient in terms:
        sums[key] += coefficient
    return {key: coefficient for key, coefficient in sums.items() if not is_zero(coefficient)}


def _region(sides: Iterable[Linear]) -> Region | None:
    """Without the sides that others make needless; None if it is plainly empty."""
    tightest = _tightest(sides)
    if tightest is None:
        return None
    kept = []
    for direction, constant in tightest.items():
        opposite = tuple(-slope for slope in direction)
        if any(
            most is not None and most + constant <= 0 for most in (tightest.get(opposite), _reach(opposite, tightest))
        ):
            return None
        if sum(map(bool, direction)) == 1 or (most := _reach(direction, tightest)) is None or most > constant:
            kept.append((*direction, constant))
    return frozenset(kept)


def _tightest(sides: Iterable[Linear]) -> dict[Linear, Number] | None:
    """The least constant for each direction; None if a side with no variable in it fails."""
    tightest: dict[Linear, Number] = {}
    for side in sides:
        size = next((max(slope, -slope) for slope in side[:-1] if slope), None)
        if size is not None:
            *slopes, constant = side if size == 1 else (_as_key(divide(entry, size)) for entry in side)
            tightest[tuple(slopes)] = min(constant, tightest.get(tuple(slopes), constant))
        elif side[-1] <= 0:
            return None
    return tightest


def _reach(slopes: Linear, tightest: dict[Linear, Number]) -> Number | None:
    """The most that minus this combination can be, by the bounds on single variables."""
    most: Number = 0
    for index, slope in enumerate(slopes):
        if slope:
            bound = tightest.get(tuple((1 if slope > 0 else -1) * (i == index) for i in range(len(slopes))))
            if bound is None:
                return None
            most += max(slope, -slope) * bound
    return most


def solved_for(index: int, side: Linear) -> Linear:
    """The value of one variable at which a side is 0."""
    return tuple(0 if i == index else _as_key(divide(-entry, side[index])) for i, entry in enumerate(side))


def _choices(bounds: Sequence[Linear], are_upper: bool) -> list[tuple[Linear | None, list[Linear]]]:
    """Each bound, with the sides of the region in which it is the tightest. With no bound there is only None."""

    def margin(bound: Linear, other: Linear) -> Linear:
        return _minus(other, bound) if are_upper else _minus(bound, other)

    if not bounds:
        return [(None, [])]
    return [(bound, [margin(bound, other) for other in bounds if other != bound]) for bound in bounds]


def _merged(parts: Iterable[tuple[Region | None, Function]]) -> list[tuple[Region, Function]]:
    """One function for each region that is not empty."""
    terms: dict[Region, list[tuple[Key, Number]]] = defaultdict(list)
    for region, function in parts:
        if region is not None:
            terms[region] += function.items()
    return [(region, _summed(found)) for region, found in terms.items()]


class RegionIntegral:
    """An integral over the variables with these names, which keeps its `strips` for the working."""

    def __init__(self, names: Sequence[str]) -> None:
        self.symbols: list[Expr] = [Sym(name) for name in names]
        self.no_powers = (0,) * len(names)
        self.flat: Linear = (0,) * (len(names) + 1)
        self.products = 0
        self.strips: list[Strip] = []

    def over(self, branches: Iterable[Branch], bounds: Sequence[Expr]) -> Number:
        """The sum of each branch's integral, where the `bounds` are above 0 too. Raises `NoMethod`."""
        parts = [(_region(map(self.linear, (*sides, *bounds))), self.function(tree)) for sides, tree in branches]
        for index in reversed(range(len(self.symbols))):
            strips = [strip for region, function in _merged(parts) for strip in self.eliminate(index, region, function)]
            self.strips += strips
            parts = [(strip.rest, strip.result) for strip in strips]
        constant = _summed(term for _, function in parts for term in function.items())
        return total(coefficient * ops.exp(exponent[-1]).value for (_, exponent), coefficient in constant.items())

    def linear(self, tree: Expr) -> Linear:
        form = Polynomial.of(tree)
        if not (form.is_linear and form.is_exact and set(form.atoms) <= set(self.symbols)):
            raise _not_flat()
        return (*(int_if_whole(form.slopes.get(symbol, 0)) for symbol in self.symbols), int_if_whole(form.constant))

    def function(self, tree: Expr) -> Function:
        polynomial = Polynomial.of(tree)
        factors = {atom: self.factor(atom) for atom in polynomial.atoms}
        return _summed(
            term
            for monomial, coefficient in polynomial.terms.items()
            for term in reduce(
                self.times,
                (factors[atom] for atom, power in monomial for _ in range(power)),
                {(self.no_powers, self.flat): coefficient},
            ).items()
        )

    def factor(self, atom: Expr) -> Function:
        match atom:
            case Call("exp", (exponent,)):
                return {(self.no_powers, self.linear(exponent)): 1}
            case Call("1-exp", (exponent,)):
                return self.function(1 - ops.exp(exponent))
            case Call("/", (top, Call("exp", (exponent,)))):
                return self.times(self.function(top), {(self.no_powers, self.linear(-exponent)): 1})
        return self.lifted(self.linear(atom))

    def lifted(self, form: Linear) -> Function:
        size = range(len(self.symbols))
        return {(tuple(int(i == j) for j in size), self.flat): entry for i, entry in enumerate(form) if entry}

    def times(self, left: Function, right: Function) -> Function:
        self.spend(len(left) * len(right))
        return _summed(
            (
                (
                    tuple(map(add, powers, more_powers)),
                    tuple(_as_key(x + y) for x, y in zip(exponent, more_exponent, strict=True)),
                ),
                a * b,
            )
            for (powers, exponent), a in left.items()
            for (more_powers, more_exponent), b in right.items()
        )

    def spend(self, products: int) -> None:
        self.products += products
        if self.products > _MOST_PRODUCTS:
            raise _not_flat()

    def eliminate(self, index: int, region: Region, function: Function) -> Iterator[Strip]:
        """Integrate over one variable: a strip for each choice of the greatest lower bound and the least upper one."""
        lows, highs = ([solved_for(index, side) for side in region if side[index] * way > 0] for way in (1, -1))
        rest, primitive = [side for side in region if not side[index]], _summed(self.primitive(index, function))
        for (low, above_others), (high, below_others) in product(_choices(lows, False), _choices(highs, True)):
            self.spend(5 * len(region))
            in_order = [_minus(high, low)] if low and high else []
            if (part := _region([*rest, *above_others, *below_others, *in_order])) is not None:
                result = self.difference(index, primitive, low, high)
                yield Strip(index, region, part, low, high, function, primitive, result)

    def difference(self, index: int, primitive: Function, low: Linear | None, high: Linear | None) -> Function:
        """An antiderivative between two limits."""
        below = [(key, -value) for key, value in self.at(index, primitive, low, -1).items()]
        return _summed([*self.at(index, primitive, high, 1).items(), *below])

    def primitive(self, index: int, function: Function) -> Iterator[tuple[Key, Number]]:
        for (powers, exponent), coefficient in function.items():
            power, rate = powers[index], exponent[index]
            if not rate or sign(rate) == 0:
                yield ((*powers[:index], power + 1, *powers[index + 1 :]), exponent), divide(coefficient, power + 1)
                continue
            for lower in range(power, -1, -1):  # By parts.
                coefficient = divide(coefficient, rate)
                yield ((*powers[:index], lower, *powers[index + 1 :]), exponent), coefficient
                coefficient *= -lower

    def at(self, index: int, function: Function, bound: Linear | None, side: int) -> Function:
        """The function with a bound put in for one variable; None is infinity on that side."""
        if bound is None:
            if any(exponent[index] * side >= 0 for _, exponent in function):
                raise _not_flat()
            return {}
        by_power: dict[int, list[tuple[Key, Number]]] = defaultdict(list)
        for (powers, exponent), coefficient in function.items():
            if rate := exponent[index]:
                exponent = tuple(_as_key(entry + rate * bound[i]) * (i != index) for i, entry in enumerate(exponent))
            by_power[powers[index]].append((((*powers[:index], 0, *powers[index + 1 :]), exponent), coefficient))
        result: Function = {}
        for power in range(max(by_power, default=0), -1, -1):  # Horner's rule.
            result = _summed([*self.times(result, self.lifted(bound)).items(), *by_power[power]])
        return result
