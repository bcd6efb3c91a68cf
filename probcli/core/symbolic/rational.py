"""Quotients of polynomials in lowest terms. SymPy's fields cancel and factor them far faster than its expressions."""

from functools import cached_property
from typing import Any

import sympy

from probcli.core.formula.expr import Expr, Num, product_of
from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import from_sympy
from probcli.core.symbolic.letters import Lettered, number_of


class Quotient(Lettered):
    """One that is in its simplest form already. It is printed in factors, each written so as to be positive."""

    def __init__(self, element: Any) -> None:
        super().__init__(element.as_expr(), is_answer=True)
        self.element = element

    @cached_property
    def formula(self) -> Expr:
        (above, top), (below, bottom) = self._factors(self.element.numer), self._factors(self.element.denom)
        scale = above / below
        top = top if abs(scale.p) == 1 else [Num(abs(scale.p)), *top]
        bottom = bottom if scale.q == 1 else [Num(scale.q), *bottom]
        unsigned = product_of(top) / product_of(bottom) if bottom else product_of(top)
        return -unsigned if scale < 0 else unsigned

    def _factors(self, polynomial: Any) -> tuple[Any, list[Expr]]:
        """A whole number, and the factors that it multiplies."""
        constant, powers = polynomial.factor_list()
        scale, factors = sympy.Integer(int(constant)), []
        for factor, exponent in sorted(powers, key=lambda power: (len(power[0]), str(power[0]))):
            base = factor.as_expr()
            if self.ranges.sign_at(base) < 0:
                scale, base = scale * (-1) ** exponent, -base
            factors.append(from_sympy(base) ** exponent if exponent > 1 else from_sympy(base))
        return scale, factors


def in_lowest_terms(value: Number) -> Number:
    """A quotient of polynomials over one denominator, with common factors cancelled. Anything else is left alone."""
    if not isinstance(value, Lettered) or isinstance(value, Quotient):
        return value
    field = sympy.ZZ.frac_field(*sorted(value.expression.free_symbols, key=str))
    try:
        element = field.from_sympy(value.expression)
    except ValueError:
        return value
    return number_of(element.as_expr()) if element.numer.is_ground and element.denom.is_ground else Quotient(element)
