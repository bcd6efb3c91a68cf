"""Exact integrals of polynomials times exponentials, over regions with flat sides, in any number of variables.

Such functions stay of their kind when one variable is integrated between linear bounds, so the variables go one by one.
This covers uniform, exponential and Laplace variables, gamma and beta ones with whole shapes, and polynomial densities.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple, TypeAlias

from probcli.core.calc.language.trees import NoMethod, int_if_whole
from probcli.core.calc.regions.branches import Branch
from probcli.core.calc.regions.polynomials import Polynomial
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import ClosedForm, is_zero
from probcli.core.formula.expr import Call, Expr, Sym
from probcli.core.numeric.numbers import divide, sign, total
from probcli.core.numeric.real import Number

# The coefficient of each variable, and then the constant.
Linear: TypeAlias = tuple[Number, ...]
# A sum of terms c·Π xᵢ^powerᵢ·exp(linear), by their powers and that linear form.
Function: TypeAlias = dict[tuple[tuple[int, ...], Linear], Number]
# Linear forms that are all above 0.
Region: TypeAlias = frozenset[Linear]

_MOST_PRODUCTS = 150_000


class Strip(NamedTuple):
    """One integral over the variable at `axis`, where the others are in `rest`. A limit of None is infinite."""

    axis: int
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


def _summed(terms: Iterable[tuple[tuple[tuple[int, ...], Linear], Number]]) -> Function:
    sums: Function = defaultdict(int)
    for key, coefficient in terms:
        sums[key] += coefficient
    return {key: coefficient for key, coefficient in sums.items() if not is_zero(coefficient)}


def _region(sides: Iterable[Linear]) -> Region | None:
    """Without the sides that others make needless; None if it is plainly empty."""
    tightest: dict[Linear, Number] = {}
    for side in sides:
        size = next((max(slope, -slope) for slope in side[:-1] if slope), None)
        if size is None:
            if side[-1] <= 0:
                return None
            continue
        *slopes, constant = side if size == 1 else (_as_key(divide(entry, size)) for entry in side)
        tightest[tuple(slopes)] = min(constant, tightest.get(tuple(slopes), constant))

    def reach(slopes: Linear) -> Number | None:
        """The most that minus this combination can be, by the bounds on single variables."""
        most: Number = 0
        for index, slope in enumerate(slopes):
            if slope:
                bound = tightest.get(tuple((1 if slope > 0 else -1) * (i == index) for i in range(len(slopes))))
                if bound is None:
                    return None
                most += max(slope, -slope) * bound
        return most

    kept = []
    for direction, constant in tightest.items():
        opposite = tuple(-slope for slope in direction)
        if any(most is not None and most + constant <= 0 for most in (tightest.get(opposite), reach(opposite))):
            return None
        if sum(map(bool, direction)) == 1 or (most := reach(direction)) is None or most > constant:
            kept.append((*direction, constant))
    return frozenset(kept)


class Integral:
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
            merged: dict[Region, list[Function]] = defaultdict(list)
            for region, function in parts:
                if region is not None:
                    merged[region].append(function)
            strips = [
                strip
                for region, functions in merged.items()
                for strip in self.eliminate(index, region, _summed(term for f in functions for term in f.items()))
            ]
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

        def bounds(sign: int) -> list[Linear]:
            return [
                tuple(_as_key(divide(-entry, side[index])) * (i != index) for i, entry in enumerate(side))
                for side in region
                if side[index] * sign > 0
            ]

        lows, highs, rest = bounds(1), bounds(-1), [side for side in region if not side[index]]
        primitive = _summed(self.primitive(index, function))
        endless: Sequence[Linear | None] = [None]
        for low in lows or endless:
            for high in highs or endless:
                sides = [_minus(low, other) for other in lows if low and other != low]
                sides += [_minus(other, high) for other in highs if high and other != high]
                self.spend(5 * len(region))
                if (part := _region([*rest, *sides, *([_minus(high, low)] if low and high else [])])) is not None:
                    below = ((key, -value) for key, value in self.at(index, primitive, low, -1).items())
                    result = _summed([*self.at(index, primitive, high, 1).items(), *below])
                    yield Strip(index, part, low, high, function, primitive, result)

    def primitive(self, index: int, function: Function) -> Iterator[tuple[tuple[tuple[int, ...], Linear], Number]]:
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
        by_power: dict[int, list[tuple[tuple[tuple[int, ...], Linear], Number]]] = defaultdict(list)
        for (powers, exponent), coefficient in function.items():
            if rate := exponent[index]:
                exponent = tuple(_as_key(entry + rate * bound[i]) * (i != index) for i, entry in enumerate(exponent))
            by_power[powers[index]].append((((*powers[:index], 0, *powers[index + 1 :]), exponent), coefficient))
        result: Function = {}
        for power in range(max(by_power, default=0), -1, -1):  # Horner's rule.
            result = _summed([*self.times(result, self.lifted(bound)).items(), *by_power[power]])
        return result
