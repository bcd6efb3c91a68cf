"""Quotients of polynomials in lowest terms. SymPy's fields cancel and factor them far faster than its expressions."""

from functools import cached_property
from typing import Any

import sympy

from probcli.core.formula.expr import Expr
from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import from_sympy
from probcli.core.symbolic.letters import Lettered, number_of, with_positive_brackets


class Quotient(Lettered):
    """One that is in its simplest form already. It is printed in factors, each written so as to be positive."""

    def __init__(self, element: Any) -> None:
        super().__init__(element.as_expr(), is_answer=True)
        self.element = element

    @cached_property
    def formula(self) -> Expr:
        (above, top), (below, bottom) = self.element.numer.factor_list(), self.element.denom.factor_list()
        powers = [*top, *((factor, -exponent) for factor, exponent in bottom)]
        whole = sympy.Mul(sympy.Rational(above, below), *(factor.as_expr() ** exponent for factor, exponent in powers))
        return from_sympy(with_positive_brackets(whole, self.ranges))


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
