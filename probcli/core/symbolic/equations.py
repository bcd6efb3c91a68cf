"""Equations between formulas in letters, solved for some of the letters."""

from collections.abc import Sequence

import sympy

from probcli.core.formula.expr import Expr
from probcli.core.symbolic.bridge import Symbolic, from_sympy, to_sympy
from probcli.core.symbolic.forms import shortest_form
from probcli.core.symbolic.roots import solutions


def solved(equations: Sequence[tuple[Expr, Expr]], unknowns: Sequence[str]) -> list[dict[str, Expr]]:
    """Each solution, as formulas in the other letters. Raises `NoClosedForm`."""
    # SymPy would spend its time on the likes of Φ⁻¹(0.8), which is only some number.
    gaps = [to_sympy(left) - to_sympy(right) for left, right in equations]
    hidden = {call: sympy.Dummy(real=True) for call in sympy.Tuple(*gaps).atoms(sympy.erfinv) if call.is_number}
    shown = {dummy: constant for constant, dummy in hidden.items()}
    symbols = [sympy.Symbol(name, real=True) for name in unknowns]
    return [
        {symbol.name: from_sympy(shortest_form(value).xreplace(shown)) for symbol, value in solution.items()}
        for solution in solutions([_nowhere_zero_dropped(gap.xreplace(hidden)) for gap in gaps], symbols)
    ]


def _nowhere_zero_dropped(gap: Symbolic) -> Symbolic:
    """Without factors such as e^(−λ) and k!, and with C(n, 2) multiplied out, which often leaves a polynomial."""
    gap = sympy.expand_func(gap.replace(sympy.factorial, lambda k: sympy.gamma(k + 1)))
    factors = sympy.Mul.make_args(sympy.factor_terms(sympy.expand_power_exp(gap)))
    return sympy.Mul(*(factor for factor in factors if factor.is_number or not _is_nowhere_zero(factor)))


def _is_nowhere_zero(factor: Symbolic) -> bool:
    return bool(factor.is_nonzero) or factor.as_base_exp()[0].func is sympy.gamma
