"""The form in which a textbook would print a formula: the shortest of the usual ones."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

import sympy

from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.symbolic.bridge import GAMMA_SHARES, PHI, Symbolic, in_terms_of_phi
from probcli.core.symbolic.budget import within_budget

_SECONDS_TO_SIMPLIFY = 1.0


@lru_cache(maxsize=2_000)
def shortest_form(expression: Symbolic, thorough: bool = False) -> Symbolic:
    """`expression` factored, multiplied out or as it is. `thorough` is for an answer, and tries harder."""
    if expression.has(sympy.Integral, sympy.Sum):
        return expression
    forms = [expression]
    with suppress(NoClosedForm), within_budget(_SECONDS_TO_SIMPLIFY):
        for form in _forms(expression, thorough):
            forms.append(form)
    return min(forms, key=_length)


def printable_form(expression: Symbolic) -> Symbolic:
    """With Φ in place of erf, and tidied again if that has changed anything."""
    if expression.has(*GAMMA_SHARES):
        expression = shortest_form(_with_gamma_shares(expression))
    with_phi = in_terms_of_phi(expression)
    return shortest_form(with_phi) if with_phi.has(PHI) else expression


def _with_gamma_shares(expression: Symbolic) -> Symbolic:
    """γ(a, x) as Γ(a)·G(x; a), so that the Γ can cancel."""
    calls = expression.atoms(*GAMMA_SHARES)
    return expression.xreplace({f: sympy.gamma(f.args[0]) * GAMMA_SHARES[f.func](*f.args) for f in calls})


def _forms(expression: Symbolic, thorough: bool) -> Iterator[Symbolic]:
    expression = _inside_functions(expression, lambda inner: shortest_form(inner))
    expression = expression.replace(lambda f: f.func in (sympy.sinh, sympy.cosh), lambda f: f.rewrite(sympy.exp))
    yield (combined := sympy.powsimp(expression))
    if not expression.has(sympy.Add):
        yield sympy.expand_log(combined)
        yield from _with_factorials(combined)
        return
    yield (expanded := sympy.powsimp(sympy.expand(expression, power_exp=False, power_base=False)))
    yield (gathered := sympy.factor_terms(expanded))
    yield (factored := _factored(expression))
    best = min([combined, expanded, gathered, factored], key=_length)
    yield from _with_factorials(best)
    if thorough and not best.is_rational_function():
        yield sympy.expand_log(best)
        yield _factored(sympy.expand(best))
        # SymPy's own `simplify` takes half a second to load, and adds little but for these.
        if best.has(sympy.sin, sympy.cos, sympy.tan) or any(power.exp.free_symbols for power in best.atoms(sympy.Pow)):
            yield _inside_functions(sympy.simplify(best), shortest_form)


def _inside_functions(expression: Symbolic, tidy: Callable[[Symbolic], Symbolic]) -> Symbolic:
    """With the arguments of functions, and the two parts of powers, tidied."""
    if expression.is_Add or expression.is_Mul:
        return expression.func(*(_inside_functions(arg, tidy) for arg in expression.args))
    if expression.is_Pow and expression.exp.is_Integer:
        return _inside_functions(expression.base, tidy) ** expression.exp
    if (expression.is_Function or expression.is_Pow) and not expression.is_Piecewise:
        return expression.func(*map(tidy, expression.args))
    return expression


def _factored(expression: Symbolic) -> Symbolic:
    """Factored as a rational function. Powers that are not whole are kept as they are, as exp(−λx) should be."""
    kept = {power: sympy.Dummy() for power in expression.atoms(sympy.exp, sympy.Pow) if not power.exp.is_Integer}
    factored = sympy.factor(expression.xreplace(kept))
    return sympy.powsimp(factored.xreplace({dummy: power for power, dummy in kept.items()}))


def _with_factorials(expression: Symbolic) -> Iterator[Symbolic]:
    """Ratios of Γ's cancelled, and n!/(k!·(n − k)!) as a binomial coefficient."""
    if expression.has(sympy.gamma, sympy.factorial, sympy.binomial, sympy.beta):
        cancelled = sympy.gammasimp(expression.rewrite(sympy.gamma))
        yield cancelled
        yield _factored(
            sympy.combsimp(cancelled.replace(lambda f: f.func is sympy.gamma and f.args[0].is_integer, _as_factorial))
        )


def _as_factorial(gamma: Symbolic) -> Symbolic:
    return sympy.factorial(gamma.args[0] - 1)


def _is_fraction(term: Symbolic) -> bool:
    """As it is printed: e⁻ˣ is none."""
    return bool(sympy.denom(term.xreplace(dict.fromkeys(term.atoms(sympy.exp), sympy.S.One))) != 1)


def _nested_fractions(expression: Symbolic) -> int:
    """The brackets that stand in a fraction and hold one."""
    fractions = [product for product in expression.atoms(sympy.Mul) if _is_fraction(product)]
    brackets = [factor.as_base_exp()[0] for product in fractions for factor in product.args]
    return sum(bracket.is_Add and any(map(_is_fraction, bracket.args)) for bracket in brackets)


def _length(expression: Symbolic) -> int:
    """Operations, with a penalty for what a first course would not write."""
    whole_gammas = [gamma for gamma in expression.atoms(sympy.gamma) if gamma.args[0].is_integer]
    strange = expression.atoms(sympy.Piecewise, sympy.sinh, sympy.cosh, sympy.tanh, sympy.Abs, sympy.sign)
    reciprocals = [ln for ln in expression.atoms(sympy.log) if sympy.numer(ln.args[0]) == 1]
    awkward = len(whole_gammas) + len(reciprocals) + 2 * (_nested_fractions(expression) + len(strange))
    return int(sympy.count_ops(expression)) + 2 * awkward
