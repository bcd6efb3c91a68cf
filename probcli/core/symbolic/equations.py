"""Equations between formulas in letters, solved for some of the letters."""

from collections.abc import Mapping, Sequence

import sympy

from probcli.core.formula.closed import compare
from probcli.core.formula.expr import Expr, evaluate
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import Symbolic, from_sympy, number_to_sympy, to_sympy
from probcli.core.symbolic.calculus import solutions
from probcli.core.symbolic.forms import shortest_form
from probcli.core.symbolic.letters import number_of
from probcli.core.symbolic.ranges import Letter, Ranges


def solved(equations: Sequence[tuple[Expr, Expr]], unknowns: Sequence[str]) -> list[dict[str, Expr]]:
    """Each solution, as formulas in the other letters. Raises `NoClosedForm`."""
    # SymPy would spend its time on the likes of Φ⁻¹(0.8), which is only some number.
    gaps = [to_sympy(left) - to_sympy(right) for left, right in equations]
    hidden = {constant: sympy.Dummy(real=True) for gap in gaps for constant in gap.atoms(sympy.erfinv)}
    hidden = {constant: dummy for constant, dummy in hidden.items() if constant.is_number}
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


def lies_within(ranges: Ranges, values: Mapping[str, Number]) -> bool:
    """Whether numbers for some of the letters are in these ranges. Bounds that hold other letters are passed over."""

    def side(letter: Letter, bound: Symbolic, wanted: int) -> bool:
        if any(symbol.name not in values for symbol in bound.free_symbols) or is_lettered(values[letter.name]):
            return True
        return compare(values[letter.name], evaluate(from_sympy(bound), values)) == wanted

    def holds(letter: Letter) -> bool:
        if letter.value is not None:
            return side(letter, letter.value, 0)
        return side(letter, letter.low, 1) and side(letter, letter.high, -1)

    return all(holds(letter) for letter in ranges.letters if letter.name in values)


def slope_of(value: Number, name: str) -> Number:
    """The derivative of a number with letters, by one of them."""
    return number_of(sympy.diff(number_to_sympy(value), sympy.Symbol(name, real=True))) if is_lettered(value) else 0
