"""The eigenvalues of a matrix, where they need no roots."""

from collections.abc import Sequence

import sympy

from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import number_to_sympy
from probcli.core.symbolic.letters import number_of


def eigenvalues(rows: Sequence[Sequence[Number]]) -> list[Number] | None:
    """Each once. None unless the characteristic polynomial falls into linear factors."""
    x = sympy.Dummy("x")
    polynomial = sympy.Matrix([list(map(number_to_sympy, row)) for row in rows]).charpoly(x)
    _, factors = sympy.factor_list(sympy.numer(sympy.together(polynomial.as_expr())), polynomial.gen)
    lines = [sympy.Poly(factor, polynomial.gen).all_coeffs() for factor, _ in factors]
    return None if any(len(line) != 2 for line in lines) else [number_of(-b / a) for a, b in lines]
