"""What estimators ask of SymPy besides: letters that are positive, and formulas as products."""

from collections.abc import Iterable
from contextlib import suppress

import sympy

from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.symbolic.bridge import Symbolic
from probcli.core.symbolic.budget import within_budget

_SECONDS_TO_FACTOR, _SLACK = 0.5, 3


def positive_symbols(names: Iterable[str]) -> dict[str, Symbolic]:
    """For `to_sympy`: letters that are known to be above 0, so that √(θ²) is θ."""
    return {name: sympy.Symbol(name, positive=True) for name in names}


def as_product(expression: Symbolic) -> Symbolic:
    """Factored, as p(1 − p)/n is, unless that is far longer."""
    with suppress(NoClosedForm), within_budget(_SECONDS_TO_FACTOR):
        factored = sympy.factor(expression)
        if expression.is_rational_function() and sympy.count_ops(factored) <= sympy.count_ops(expression) + _SLACK:
            return factored
    return expression
