"""What the derivation of an estimator asks of SymPy. Nothing here is checked: the caller tries it on numbers."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import sympy

from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr, Sym, evaluate, length
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.numbers import sign
from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import Symbolic, from_sympy, to_sympy
from probcli.core.symbolic.budget import within_budget
from probcli.core.symbolic.calculus import integrate
from probcli.core.symbolic.forms import shortest_form
from probcli.core.symbolic.roots import solutions
from probcli.core.symbolic.series import summation

_SECONDS_TO_FACTOR, _SLACK = 0.5, 3
# A root of more nodes than this, such as a cubic's, is no formula to hand in.
_LONGEST_ROOT = 90


def _with_signs(formula: Expr, positive: Iterable[str]) -> Symbolic:
    """With the letters that are known to be above 0, so that √(θ²) is θ."""
    return to_sympy(formula, {name: sympy.Symbol(name, positive=True) for name in positive})


def shortest(formula: Expr, positive: Iterable[str], thorough: bool) -> Expr:
    """The formula in its shortest form. A `thorough` one is factored, as p(1 − p)/n is, unless that is far longer."""
    with suppress(NoClosedForm):
        found = shortest_form(_with_signs(formula, positive), thorough)
        return from_sympy(_factored(found) if thorough and found.is_rational_function() else found)
    return formula


def _factored(expression: Symbolic) -> Symbolic:
    with suppress(NoClosedForm), within_budget(_SECONDS_TO_FACTOR):
        if sympy.count_ops(factored := sympy.factor(expression)) <= sympy.count_ops(expression) + _SLACK:
            return factored
    return expression


def short_solutions(equations: Sequence[Expr], names: Sequence[str]) -> list[dict[str, Expr]]:
    """The real solutions of `each equation = 0`. Empty unless all are short formulas."""
    found = []
    with suppress(NoClosedForm):
        for solution in solutions(list(map(to_sympy, equations)), [to_sympy(Sym(x)) for x in names], checked=False):
            # A short complex root, as of y³ = u, is left out. A long one may be real after all, as a cubic's can be.
            roots = {x.name: from_sympy(shortest_form(root.subs(sympy.I, 1))) for x, root in solution.items()}
            if max(map(length, roots.values())) > _LONGEST_ROOT:
                return []
            if len(roots) == len(names) and not any(root.has(sympy.I) for root in solution.values()):
                found.append(roots)
        return found
    return []


def total_over(
    x: Sym, low: Expr, high: Expr, formula: Expr, whole: bool, positive: Iterable[str], point: Mapping[str, Number]
) -> Expr:
    """The integral in x, or if `whole` the sum, with each case settled as it is at `point`. Raises `NoClosedForm`."""

    def sign_of(expression: Symbolic) -> int:
        with suppress(InputError):
            return sign(evaluate(from_sympy(expression), point))
        raise NoClosedForm

    known = {*positive, x.name} if not whole and evaluate(low, point) >= 0 else positive
    body, variable, first, last = (_with_signs(tree, known) for tree in (formula, x, low, high))
    if whole:
        return from_sympy(summation(body, variable, first, last, sign_of))
    # SymPy leaves 0ᵏ where it cannot tell that k > 0, which it is wherever the integral converges.
    value = integrate(body, variable, first, last, sign_of).value
    return from_sympy(value.replace(lambda part: part.is_Pow and part.base == 0, lambda power: sympy.S.Zero))
