"""The form in which a textbook would print a formula: the shortest of the usual ones."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sympy

from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.symbolic.bridge import GAMMA_SHARES, PHI, Symbolic, in_terms_of_phi
from probcli.core.symbolic.budget import within_budget

_SECONDS_TO_SIMPLIFY = 1.0
# C(365, n) is no shorter for having 365! multiplied out.
_GREATEST_FACTORIAL = 30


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


def with_powers_split(expression: Symbolic) -> Symbolic:
    """(1 + p/q)ⁿ as (p + q)ⁿ/qⁿ, for a whole n, so that like powers can cancel."""

    def is_split(part: Symbolic) -> bool:
        return bool(
            part.is_Pow and part.exp.is_integer and part.exp.free_symbols and _is_fraction(part.base.together())
        )

    def split(power: Symbolic) -> Symbolic:
        top, bottom = sympy.fraction(sympy.factor(power.base))
        return top**power.exp / bottom**power.exp if bottom.free_symbols else power

    return expression.replace(is_split, split)


def _with_gamma_shares(expression: Symbolic) -> Symbolic:
    """γ(a, x) as Γ(a)·G(x; a), so that the Γ can cancel."""
    calls = expression.atoms(*GAMMA_SHARES)
    return expression.xreplace({f: sympy.gamma(f.args[0]) * GAMMA_SHARES[f.func](*f.args) for f in calls})


def _forms(expression: Symbolic, thorough: bool) -> Iterator[Symbolic]:
    expression = _inside_functions(expression)
    expression = expression.replace(lambda f: f.func in (sympy.sinh, sympy.cosh), lambda f: f.rewrite(sympy.exp))
    expression = expression.replace(lambda f: f.func is sympy.exp and f.has(sympy.log), sympy.powdenest)
    yield (combined := _inside_functions(sympy.powsimp(expression)))
    if not expression.has(sympy.Add):
        yield sympy.expand_log(combined)
        yield from _with_factorials(combined)
        return
    yield (factored := _factored(expression))
    yield (expanded := sympy.powsimp(sympy.expand(expression, power_exp=False, power_base=False)))
    yield (gathered := sympy.factor_terms(expanded))
    best = min([combined, expanded, gathered, factored], key=_length)
    yield from _with_factorials(best)
    if thorough and not best.is_rational_function():
        yield sympy.expand_log(best)
        yield _factored(sympy.expand(best))
        yield _factored(best, splits_powers=True)
        # SymPy's own `simplify` takes half a second to load, and adds little but for these.
        if best.has(sympy.sin, sympy.cos, sympy.tan) or any(map(_has_letters_in_exponent, best.atoms(sympy.Add))):
            yield _inside_functions(sympy.simplify(best))


def _has_letters_in_exponent(expression: Symbolic) -> bool:
    return any(power.exp.free_symbols for power in expression.atoms(sympy.Pow))


def _inside_functions(expression: Symbolic) -> Symbolic:
    """With the arguments of functions, and the two parts of powers, tidied."""
    if expression.is_Add or expression.is_Mul:
        return expression.func(*(_inside_functions(arg) for arg in expression.args))
    if expression.is_Pow and expression.exp.is_Integer:
        return _inside_functions(expression.base) ** expression.exp
    if (expression.is_Function or expression.is_Pow) and not expression.is_Piecewise:
        return expression.func(*map(shortest_form, expression.args))
    return expression


@lru_cache(maxsize=500)
def _factored(expression: Symbolic, splits_powers: bool = False) -> Symbolic:
    """Factored as a rational function. Powers that are not whole are kept as they are, as exp(−λx) should be.

    If it `splits_powers`, qⁿ⁻¹ is qⁿ/q and e⁻²ˣ is (e⁻ˣ)², so that qⁿ and e⁻ˣ can be taken out.
    """
    kept: dict[Symbolic, Symbolic] = defaultdict(sympy.Dummy)

    def hidden(power: Symbolic) -> Symbolic:
        if not splits_powers:
            return kept[power]
        whole, rest = power.exp.as_coeff_Add()
        if power.is_Pow and whole.is_Integer:
            return power.base**whole * kept[power.base**rest]
        times = 2 if abs(power.exp.as_coeff_Mul()[0]) == 2 else 1
        return kept[power.base ** (power.exp / times)] ** times

    powers = [power for power in expression.atoms(sympy.exp, sympy.Pow) if not power.exp.is_Integer]
    factored = sympy.factor(expression.xreplace({power: hidden(power) for power in sympy.ordered(powers)}))
    restored = factored.xreplace({dummy: power for power, dummy in kept.items()})
    return sympy.powsimp(sympy.powsimp(restored, deep=True, combine="exp"))


def _with_factorials(expression: Symbolic) -> Iterator[Symbolic]:
    """Ratios of Γ's cancelled, and n!/(k!·(n − k)!) as a binomial coefficient."""
    calls = expression.atoms(sympy.gamma, sympy.factorial, sympy.binomial, sympy.beta)
    if calls and not any(call.args[0].is_number and call.args[0] > _GREATEST_FACTORIAL for call in calls):
        cancelled = sympy.gammasimp(expression.rewrite(sympy.gamma))
        yield cancelled
        yield _factored(
            sympy.combsimp(cancelled.replace(lambda f: f.func is sympy.gamma and f.args[0].is_integer, _as_factorial))
        )


def _as_factorial(gamma: Symbolic) -> Symbolic:
    return sympy.factorial(gamma.args[0] - 1)


@lru_cache(maxsize=4_000)
def _is_fraction(term: Symbolic) -> bool:
    """As it is printed: e⁻ˣ is none."""
    return bool(sympy.denom(term.xreplace(dict.fromkeys(term.atoms(sympy.exp), sympy.S.One))) != 1)


def _nested_fractions(expression: Symbolic) -> int:
    """The brackets that stand in a fraction and hold one."""
    fractions = [product for product in expression.atoms(sympy.Mul) if _is_fraction(product)]
    brackets = [factor.as_base_exp()[0] for product in fractions for factor in product.args]
    return sum(bracket.is_Add and any(map(_is_fraction, bracket.args)) for bracket in brackets)


def _is_scattered(total: Symbolic) -> bool:
    """Whether a sum repeats a denominator, as 2/a − 2z/a² does."""
    below = [set(sympy.denom(term).atoms() - {1}) for term in total.args if _is_fraction(term)]
    return len(below) == len(total.args) == 2 and bool(below[0] & below[1])


@lru_cache(maxsize=4_000)
def _length(expression: Symbolic) -> int:
    """Operations, with a penalty for what a first course would not write."""
    whole_gammas = [gamma for gamma in expression.atoms(sympy.gamma) if gamma.args[0].is_integer]
    strange = expression.atoms(sympy.Piecewise, sympy.sinh, sympy.cosh, sympy.tanh, sympy.Abs, sympy.sign)
    reciprocals = [ln for ln in expression.atoms(sympy.log) if sympy.numer(ln.args[0]) == 1]
    scattered = sum(map(_is_scattered, expression.atoms(sympy.Add)))
    awkward = len(whole_gammas) + len(reciprocals) + scattered + 2 * (_nested_fractions(expression) + len(strange))
    digits = sum(max(abs(number.p), number.q).bit_length() // 16 for number in expression.atoms(sympy.Rational))
    return int(sympy.count_ops(expression)) + digits + 2 * awkward
