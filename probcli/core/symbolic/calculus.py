"""Integrals in closed form. Each raises `NoClosedForm` rather than give back its question.

The integrals that a course knows by heart come before SymPy's own search, which is slow and can hang on them.
Nothing here is proof: the caller checks a result against a number before it is shown.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy

from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.symbolic.bridge import Symbolic
from probcli.core.symbolic.budget import within_budget

# Gives −1, 0 or 1 for an expression in the letters, from what is known of their ranges.
SignOf = Callable[[Symbolic], int]

_MOST_TERMS = 24
_NOT_CLOSED = (sympy.Integral, sympy.Sum, sympy.Limit, sympy.AccumBounds, sympy.meijerg, sympy.hyper, sympy.exp_polar)
_NOT_NUMBERS = (sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I)


class Integral(NamedTuple):
    """A definite integral's value, and how it was found: by the `antiderivative`, or else by a `rule` with a name."""

    value: Symbolic
    antiderivative: Symbolic | None = None
    rule: str = ""


class Divergent(NoClosedForm):
    """An integral or a sum that is known to have no finite value."""


def integrate(integrand: Symbolic, x: Symbolic, low: Symbolic, high: Symbolic, sign_of: SignOf) -> Integral:
    """∫ integrand dx from low to high, for an integrand that is continuous between them."""
    with within_budget():
        for way, body, u, start, end in _substitutions(integrand, x, low, high):
            if known := _known_integral(body, u, start, end, sign_of):
                return known._replace(rule=way + known.rule)
        for found in _antiderivatives(integrand, x):
            antiderivative = _with_real_logarithms(
                with_cases_settled(found, sign_of, x), x, _inner_point(low, high), sign_of
            )
            value = _at(antiderivative, x, high, "-", sign_of) - _at(antiderivative, x, low, "+", sign_of)
            if is_closed(value) or value in (sympy.oo, -sympy.oo):
                return Integral(require_closed(value), antiderivative)
        return Integral(require_closed(with_cases_settled(sympy.integrate(integrand, (x, low, high)), sign_of)))


def _known_integral(
    integrand: Symbolic, x: Symbolic, low: Symbolic, high: Symbolic, sign_of: SignOf
) -> Integral | None:
    terms = _terms(integrand, x)
    for rule, term_integral in _KNOWN_INTEGRALS.items():
        values = [term_integral(term, x, low, high, sign_of) for term in terms]
        if values and None not in values:
            return Integral(sympy.Add(*values), rule=rule)
    return None


def _substitutions(integrand: Symbolic, x: Symbolic, low: Symbolic, high: Symbolic) -> Iterator[tuple[Symbolic, ...]]:
    """The integral as it is, in u = ln x, and moved to (0, 1) or (0, ∞), each after the words that say so.

    It is moved only where there is seldom a short antiderivative, as with letters in an exponent.
    """
    yield "", integrand, x, low, high
    if integrand.has(sympy.log(x)):
        u = sympy.Dummy("u", real=True)
        integrand = sympy.powdenest(integrand.subs(x, sympy.exp(u)) * sympy.exp(u), force=True)
        x, low, high = u, -sympy.oo if low == 0 else sympy.log(low), sympy.log(high)
        yield "substituting for ln x and ", integrand, x, low, high
    has_letters = any(power.exp.free_symbols - {x} for power in integrand.atoms(sympy.Pow, sympy.exp))
    if (low, high) == (-sympy.oo, 0) or (has_letters and (low, high) != (-sympy.oo, sympy.oo)):
        u, is_endless = sympy.Dummy("u", positive=True), sympy.oo in (-low, high)
        scale = 1 if is_endless else high - low
        moved = integrand.subs(x, high - u if low == -sympy.oo else low + scale * u)
        moved = moved.replace(lambda part: part.is_Pow, lambda power: _split(power, u))
        yield "a substitution and ", scale * moved, u, sympy.S.Zero, sympy.oo if is_endless else sympy.S.One


def _split(power: Symbolic, u: Symbolic) -> Symbolic:
    """(c·u)ᵃ as cᵃ·uᵃ, and (c − c·u)ᵃ as cᵃ·(1 − u)ᵃ."""
    for factor in (u, 1 - u):
        if not (rest := sympy.cancel(power.base / factor)).has(u):
            return rest**power.exp * factor**power.exp
    return power


def _inner_point(low: Symbolic, high: Symbolic) -> Symbolic:
    if low == -sympy.oo:
        return sympy.S.Zero if high == sympy.oo else high - 1
    return low + 1 if high == sympy.oo else (low + high) / 2


def _with_real_logarithms(antiderivative: Symbolic, x: Symbolic, inside: Symbolic, sign_of: SignOf) -> Symbolic:
    """SymPy writes ln u for ∫ du/u, where u may be negative. Its sign is that at a point `inside` the range."""
    negative = [ln for ln in antiderivative.atoms(sympy.log) if ln.has(x) and sign_of(ln.args[0].subs(x, inside)) < 0]
    return antiderivative.xreplace({ln: sympy.log(-ln.args[0]) for ln in negative})


def _terms(expression: Symbolic, x: Symbolic) -> list[Symbolic]:
    """As a sum of products; a power of 1 − x stays whole where that keeps it to one term."""
    if all(_is_simple_factor(factor, x) for factor in sympy.Mul.make_args(expression)):
        return [expression]
    terms = sympy.Add.make_args(sympy.expand(expression, power_exp=False, power_base=False, log=False))
    return list(terms) if len(terms) <= _MOST_TERMS else []


def _is_simple_factor(factor: Symbolic, x: Symbolic) -> bool:
    base, exponent = factor.as_base_exp()
    return not (base.is_Add and base.has(x) and base != 1 - x and exponent.is_Integer)


class _Shape(NamedTuple):
    """constant · x^power · (1 − x)^complement · exp(exponent)"""

    constant: Symbolic
    power: Symbolic
    complement: Symbolic
    exponent: Symbolic


@lru_cache(maxsize=500)
def _shape(term: Symbolic, x: Symbolic) -> _Shape | None:
    constant, rest = sympy.expand_power_base(term).as_independent(x, as_Add=False)
    power = complement = exponent = sympy.S.Zero
    for factor in sympy.Mul.make_args(rest):
        base, raised = factor.as_base_exp()
        if not base.has(x):
            exponent += raised * sympy.log(base)
        elif raised.has(x) or base not in (x, 1 - x):
            return None
        elif base == x:
            power += raised
        else:
            complement += raised
    offset, exponent = sympy.expand(exponent).as_independent(x, as_Add=True)
    return _Shape(constant * sympy.exp(offset), power, complement, exponent)


def _gamma_integral(term: Symbolic, x: Symbolic, low: Symbolic, high: Symbolic, sign_of: SignOf) -> Symbolic | None:
    """∫ x^(a − 1)·exp(−b·x^c) over (0, ∞) is Γ(a/c)/(c·b^(a/c))."""
    shape = _shape(term, x) if (low, high) == (0, sympy.oo) else None
    if shape is None or shape.complement != 0 or shape.exponent == 0:
        return None
    rate, variable_part = sympy.factor_terms(-shape.exponent).as_independent(x, as_Add=False)
    base, degree = variable_part.as_base_exp()
    if base != x:
        return None
    order = (shape.power + 1) / degree
    if sign_of(rate) <= 0 or sign_of(order) <= 0:
        raise Divergent
    return shape.constant * sympy.gamma(order) / (sign_of(degree) * degree * rate**order)


def _beta_integral(term: Symbolic, x: Symbolic, low: Symbolic, high: Symbolic, sign_of: SignOf) -> Symbolic | None:
    """∫ x^(a − 1)·(1 − x)^(b − 1) over (0, 1) is Γ(a)·Γ(b)/Γ(a + b)."""
    shape = _shape(term, x) if (low, high) == (0, 1) else None
    if shape is None or shape.exponent != 0 or shape.complement == 0:
        return None
    a, b = shape.power + 1, shape.complement + 1
    if sign_of(a) <= 0 or sign_of(b) <= 0:
        raise Divergent
    return shape.constant * sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b)


def _gaussian_integral(term: Symbolic, x: Symbolic, low: Symbolic, high: Symbolic, sign_of: SignOf) -> Symbolic | None:
    """Completing the square in ∫ xᵏ·exp(−a·x² + b·x) over the line leaves a moment of a normal density."""
    shape = _shape(term, x) if (low, high) == (-sympy.oo, sympy.oo) else None
    if shape is None or shape.complement != 0 or not (shape.power.is_Integer and shape.power >= 0):
        return None
    if not shape.exponent.is_polynomial(x) or sympy.degree(shape.exponent, x) != 2:
        return None
    a, b = -shape.exponent.coeff(x, 2), shape.exponent.coeff(x, 1)
    if sign_of(a) <= 0:
        raise Divergent
    mean, variance, k = b / (2 * a), 1 / (2 * a), int(shape.power)
    moment = sum(
        sympy.binomial(k, j) * sympy.factorial2(j - 1) * mean ** (k - j) * variance ** (j // 2)
        for j in range(0, k + 1, 2)
    )
    return shape.constant * sympy.sqrt(sympy.pi / sympy.factor(a)) * sympy.exp(sympy.factor(b**2 / (4 * a))) * moment


def _gaussian_with_wave(term: Symbolic, x: Symbolic, low: Symbolic, high: Symbolic, sign_of: SignOf) -> Symbolic | None:
    """A sine or cosine is a sum of two exponentials, and completing the square works for each."""
    if not term.has(sympy.sin, sympy.cos):
        return None
    values = [
        _gaussian_integral(part, x, low, high, sign_of)
        for part in _terms(term.rewrite([sympy.sin, sympy.cos], sympy.exp), x)
    ]
    return None if not values or None in values else sympy.expand_complex(sympy.Add(*values))


def _without_erf(term: Symbolic, x: Symbolic) -> tuple[Symbolic, _Shape | None]:
    """A term's error function, or else 1, and the shape of the rest."""
    error_function = next((f for f in sympy.Mul.make_args(term) if isinstance(f, sympy.erf)), sympy.S.One)
    return error_function, _shape(term / error_function, x)


def _gaussian_with_erf(term: Symbolic, x: Symbolic, low: Symbolic, high: Symbolic, sign_of: SignOf) -> Symbolic | None:
    """A normal density times Φ integrates to P(Z ≤ X), where X − Z is normal too. A factor x is taken by parts."""
    error_function, shape = _without_erf(term, x)
    if error_function == 1:
        return _gaussian_integral(term, x, low, high, sign_of)
    if shape is None or shape.power not in (0, 1) or shape.complement != 0:
        return None
    bell, (line,) = shape.constant * sympy.exp(shape.exponent), error_function.args
    if line.diff(x).has(x) or (area := _gaussian_integral(bell, x, low, high, sign_of)) is None:
        return None
    variance = -1 / (2 * shape.exponent.coeff(x, 2))
    mean = shape.exponent.coeff(x, 1) * variance
    plain = area * sympy.erf(line.subs(x, mean) / sympy.sqrt(1 + 2 * variance * line.diff(x) ** 2))
    parts = _gaussian_integral(variance * bell * error_function.diff(x), x, low, high, sign_of)
    return mean * plain + parts if shape.power else plain


def _wedge_integral(term: Symbolic, x: Symbolic, low: Symbolic, high: Symbolic, sign_of: SignOf) -> Symbolic | None:
    """∫ exp(−a·x²)·erf(b·x) over a half-line is an angle: two centred normal variables lie in a wedge."""
    side = {(0, sympy.oo): 1, (-sympy.oo, 0): -1}.get((low, high))
    error_function, shape = _without_erf(term, x)
    if side is None or shape is None or (shape.power, shape.complement) != (0, 0):
        return None
    a, b = -shape.exponent / x**2, sympy.S.Zero if error_function == 1 else error_function.args[0] / x
    if a.has(x) or b.has(x) or sign_of(a) <= 0:
        return None
    angle = sympy.pi / 2 if error_function == 1 else side * sympy.atan(b / sympy.sqrt(a))
    return shape.constant * angle / sympy.sqrt(sympy.pi * a)


_KNOWN_INTEGRALS = {
    "the gamma integral": _gamma_integral,
    "the beta integral": _beta_integral,
    "completing the square": _gaussian_integral,
    "Euler's formula and completing the square": _gaussian_with_wave,
    "the integral of a normal density times Φ": _gaussian_with_erf,
    "polar coordinates": _wedge_integral,
}


def _antiderivatives(integrand: Symbolic, x: Symbolic) -> Iterator[Symbolic]:
    """Of the integrand multiplied out, and then as it is."""
    forms = [integrand] if integrand.is_rational_function(x) else [_multiplied_out(integrand), integrand]
    for form in dict.fromkeys(forms):
        parts = (term.as_independent(x, as_Add=False) for term in sympy.Add.make_args(form))
        found = sympy.Add(*(constant * _antiderivative(rest, x) for constant, rest in parts))
        if not found.has(sympy.Integral):
            yield found


def _multiplied_out(expression: Symbolic) -> Symbolic:
    return sympy.powsimp(sympy.expand(expression, power_exp=False))


@lru_cache(maxsize=500)
def _antiderivative(term: Symbolic, x: Symbolic) -> Symbolic:
    """By the rules that a student uses, and for a rational function by partial fractions."""
    if term.is_rational_function(x):
        return sympy.integrate(term, x)
    from sympy.integrals.manualintegrate import manualintegrate

    return manualintegrate(term, x)


def _at(antiderivative: Symbolic, x: Symbolic, end: Symbolic, side: str, sign_of: SignOf) -> Symbolic:
    """Its value at an end of the range, or its limit there."""
    is_endless = end in (sympy.oo, -sympy.oo)
    if (is_endless or end == 0) and (limit := _limit_by_terms(antiderivative, x, end, sign_of)) is not None:
        return limit
    value = sympy.nan if is_endless else antiderivative.subs(x, end)
    if is_closed(value) and not any(power.base == 0 for power in value.atoms(sympy.Pow)):
        return value
    return with_cases_settled(sympy.limit(antiderivative, x, end, "+" if is_endless else side), sign_of)


def _limit_by_terms(expression: Symbolic, x: Symbolic, end: Symbolic, sign_of: SignOf) -> Symbolic | None:
    limits = [_limit_of_term(term, x, end, sign_of) for term in _terms(expression, x)]
    if not limits or None in limits or limits.count(sympy.zoo) > 1:
        return None
    if sympy.zoo in limits:
        raise Divergent
    return sympy.Add(*limits)


def _limit_of_term(term: Symbolic, x: Symbolic, end: Symbolic, sign_of: SignOf) -> Symbolic | None:
    """That of c·xᵃ·exp(bx) at 0 or an infinity. It turns on signs that SymPy does not know, and `sign_of` does."""
    shape = _shape(term, x)
    if shape is None or shape.complement != 0 or (rate := sympy.cancel(shape.exponent / x)).has(x):
        return None
    growth = -sign_of(shape.power) if end == 0 else sign_of(rate) * sympy.sign(end) or sign_of(shape.power)
    if growth > 0:
        return sympy.zoo
    return shape.constant if growth == 0 else sympy.S.Zero


def with_cases_settled(expression: Symbolic, sign_of: SignOf, inside: Symbolic | None = None) -> Symbolic:
    """With each of SymPy's cases settled by the ranges of the letters. A condition on `inside` is taken to hold."""

    def holds(condition: Symbolic) -> bool:
        if condition.is_Relational:
            is_taken = inside is not None and condition.has(inside)
            return is_taken or bool(condition.func(sign_of(condition.lhs - condition.rhs), 0))
        return bool(condition.func(*map(holds, condition.args))) if condition.args else bool(condition)

    def case(*pieces: Symbolic) -> Symbolic:
        return next((value for value, condition in pieces if holds(condition)), sympy.nan)

    return expression.replace(sympy.Piecewise, case)


def is_closed(expression: Symbolic) -> bool:
    """Whether an expression is a finite formula, with nothing left to evaluate."""
    return not expression.has(*_NOT_CLOSED, *_NOT_NUMBERS)


def require_closed(expression: Symbolic) -> Symbolic:
    """The expression, if it is a finite formula. Raises `Divergent` or `NoClosedForm`."""
    if expression in (sympy.oo, -sympy.oo):
        raise Divergent
    if not is_closed(expression):
        raise NoClosedForm
    return expression
