"""The solutions of equations that SymPy finds within its time."""

from functools import lru_cache

import sympy
from sympy.solvers.solveset import invert_real

from probcli.core.symbolic.bridge import Symbolic
from probcli.core.symbolic.budget import within_budget


def solutions(
    equations: list[Symbolic], unknowns: list[Symbolic], checked: bool = True
) -> list[dict[Symbolic, Symbolic]]:
    """The solutions that SymPy finds of `each equation = 0`, without those that are plainly not real.

    Unless they are to be `checked`, which is slow, some may be false.
    """
    with within_budget():
        found = sympy.solve(equations, unknowns, dict=True, check=checked, simplify=checked)
    return [solution for solution in found if all(value.is_real is not False for value in solution.values())]


@lru_cache(maxsize=500)
def roots(expression: Symbolic, x: Symbolic) -> list[Symbolic]:
    """The values of x that SymPy finds at which an expression is 0."""
    with within_budget():
        # Where x occurs once, each operation is undone in turn. `solve` would make 20000·ln 2 the logarithm of 2²⁰⁰⁰⁰.
        left, found = invert_real(expression, sympy.S.Zero, x) if expression.count(x) == 1 else (None, None)
    if left == x and isinstance(found, sympy.FiniteSet):
        return list(found)
    return [solution[x] for solution in solutions([expression], [x]) if x in solution]
