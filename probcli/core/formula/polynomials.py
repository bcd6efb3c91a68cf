"""Polynomials whose unknowns, the atoms, are variables or any subtrees that are not polynomial themselves.

It is a view of the terms of `algebra.py` in which every power is whole and positive, so that a quotient stays one atom.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import TypeAlias

from probcli.core.errors import NoMethod
from probcli.core.formula.algebra import Term, combination, combined
from probcli.core.formula.closed import is_zero
from probcli.core.formula.expr import Call, Expr, Num, Sym, operands, product_of
from probcli.core.formula.notation import text_of
from probcli.core.numeric.numbers import divide, floor, is_lettered, is_whole
from probcli.core.numeric.real import Number, Real

Monomial: TypeAlias = frozenset[tuple[Expr, int]]

CONSTANT: Monomial = frozenset()
_MOST_DEGREE, _MOST_PRODUCTS = 60, 20_000


class Polynomial:
    """`terms` has the coefficient of each monomial, and none that is 0."""

    def __init__(self, terms: Iterable[tuple[Monomial, Number]] = ()) -> None:
        parts = combined(Term(coefficient, tuple(monomial)) for monomial, coefficient in terms)
        self.parts = [term for term in parts if not is_zero(term.coefficient)]
        self.terms: dict[Monomial, Number] = {_monomial(term): term.coefficient for term in self.parts}

    @classmethod
    def of(cls, tree: Expr, expand: bool = True) -> Polynomial:
        """Unless `expand`, products and powers of variables stay whole, and the result is linear in its atoms."""
        match tree:
            case Num(number):
                return cls([(CONSTANT, number)])
            case Call("+", terms):
                return cls(term for part in terms for term in cls.of(part, expand).terms.items())
            case Call("-", (left, right)):
                return cls.of(left, expand) - cls.of(right, expand)
            case Call("neg", (inner,)):
                return cls.of(inner, expand).scaled(-1)
            case Call("/", (top, Num(bottom))) if bottom:
                return cls.of(top, expand).scaled(divide(1, bottom))
            case Call("*", _):
                return cls._product(operands(tree, "*"), expand)
            case Call("^", (base, Num(power))) if expand and _is_small_power(power):
                return cls.of(base) ** floor(power)
        return cls.atom(tree)

    @classmethod
    def _product(cls, factors: list[Expr], expand: bool) -> Polynomial:
        varying = [factor for factor in factors if not isinstance(factor, Num)]
        if expand or len(varying) < 2:
            return reduce(cls.__mul__, (cls.of(factor, expand) for factor in factors))
        constant = product_of(factor for factor in factors if isinstance(factor, Num))
        return cls.atom(product_of(varying)).scaled(constant.value)

    @classmethod
    def atom(cls, tree: Expr) -> Polynomial:
        """A tree taken whole, as one unknown."""
        return cls([(frozenset({(tree, 1)}), 1)])

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial([*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other.scaled(-1)

    def __mul__(self, other: Polynomial) -> Polynomial:
        if len(self.terms) * len(other.terms) > _MOST_PRODUCTS:
            raise NoMethod(f"The expression multiplies out to more than the limit of {_MOST_PRODUCTS:,} terms.")
        products = (left.times(right) for left in self.parts for right in other.parts)
        return Polynomial((_monomial(term), term.coefficient) for term in products)

    def __pow__(self, power: int) -> Polynomial:
        return reduce(Polynomial.__mul__, [self] * power, Polynomial([(CONSTANT, 1)]))

    def scaled(self, factor: Number) -> Polynomial:
        return Polynomial((monomial, coefficient * factor) for monomial, coefficient in self.terms.items())

    @property
    def atoms(self) -> list[Expr]:
        return list(dict.fromkeys(atom for monomial in self.terms for atom, _ in monomial))

    @property
    def constant(self) -> Number:
        return self.terms.get(CONSTANT, 0)

    @property
    def is_exact(self) -> bool:
        return not any(
            isinstance(coefficient, Real) and not coefficient.has_letters for coefficient in self.terms.values()
        )

    @property
    def is_linear(self) -> bool:
        return all(sum(power for _, power in monomial) <= 1 for monomial in self.terms)

    @property
    def slopes(self) -> dict[Expr, Number]:
        """The coefficient of each atom of a linear polynomial."""
        return {atom: coefficient for monomial, coefficient in self.terms.items() for atom, _ in monomial}

    def in_powers_of(self, atom: Expr) -> list[Polynomial]:
        """The coefficients of atom⁰, atom¹, …."""
        powers = {monomial: dict(monomial).get(atom, 0) for monomial in self.terms}
        return [
            Polynomial((monomial - {(atom, k)}, self.terms[monomial]) for monomial in powers if powers[monomial] == k)
            for k in range(max(powers.values(), default=0) + 1)
        ]

    def replaced(self, replacements: Mapping[Expr, Polynomial]) -> Polynomial:
        """With polynomials put in for some atoms."""
        result = Polynomial()
        for monomial, coefficient in self.terms.items():
            factors = (replacements.get(atom, Polynomial.atom(atom)) ** power for atom, power in monomial)
            result += reduce(Polynomial.__mul__, factors, Polynomial([(CONSTANT, coefficient)]))
        return result

    def tree(self) -> Expr:
        """As a formula, with the constant last."""
        ordered = sorted(self.terms.items(), key=lambda term: not term[0])
        return combination((coefficient, *factors_of(monomial)) for monomial, coefficient in ordered)


def is_linear(tree: Expr) -> bool:
    """Whether a tree is a constant plus multiples of variables."""
    return all(type(atom) is Sym for atom in Polynomial.of(tree, expand=False).atoms)


def is_polynomial(tree: Expr) -> bool:
    """Whether a tree is a polynomial in its variables."""
    return all(type(atom) is Sym for atom in Polynomial.of(tree).atoms)


def _monomial(term: Term) -> Monomial:
    return frozenset((atom, int(power)) for atom, power in term.factors)


def _is_small_power(power: Number) -> bool:
    return is_whole(power) and not is_lettered(power) and 0 <= power <= _MOST_DEGREE


def factors_of(monomial: Monomial) -> list[Expr]:
    """The powers of a monomial's atoms, in alphabetical order."""
    ordered = sorted(monomial, key=lambda factor: text_of(factor[0])) if len(monomial) > 1 else monomial
    return [atom if power == 1 else atom**power for atom, power in ordered]
