"""Sums in closed form. Each raises `NoClosedForm` rather than give back its question.

Nothing here is proof: the caller checks a result against a number before it is shown.
"""

import math

import sympy

from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.symbolic.bridge import Symbolic
from probcli.core.symbolic.budget import within_budget
from probcli.core.symbolic.calculus import Divergent, SignOf, is_closed, require_closed, with_cases_settled

_MOST_REMAINDERS = 24


def summation(term: Symbolic, k: Symbolic, low: Symbolic, high: Symbolic, sign_of: SignOf) -> Symbolic:
    """Σ term for k from low to high. An endless sum with `mod` in it is taken remainder by remainder."""
    with within_budget():
        j = sympy.Dummy("j", integer=True, nonnegative=True)
        period = math.lcm(*(int(mod.args[1]) for mod in term.atoms(sympy.Mod)))
        if period == 2:
            term, period = _by_parity(term, k), 1
        if period > (_MOST_REMAINDERS if high == sympy.oo else 1):
            raise NoClosedForm
        by_remainder = sympy.Add(*(term.subs(k, period * j + remainder + low) for remainder in range(period)))
        parts = [part for each in sympy.Add.make_args(by_remainder) for part in _summands(each)]
        return require_closed(sympy.Add(*(_sum_from_zero(part, j, high - low, sign_of) for part in parts if part != 0)))


def _summands(term: Symbolic) -> tuple[Symbolic, ...]:
    return tuple(sympy.Add.make_args(sympy.expand_mul(term, deep=False)))


def _by_parity(term: Symbolic, k: Symbolic) -> Symbolic:
    """A term with mod(k, 2) in it, by (−1)ᵏ."""
    even, odd = (term.xreplace({mod: mod.subs(k, rest) for mod in term.atoms(sympy.Mod)}) for rest in (0, 1))
    return (even + odd) / 2 + (-1) ** k * (even - odd) / 2


def term_ratio(term: Symbolic, k: Symbolic) -> Symbolic | None:
    """The next term over this one, if that is a rational function of k."""
    # SymPy does not see that exp(−ak) has one, so powers with k in their exponent are taken apart here.
    factors = sympy.Mul.make_args(sympy.factor_terms(sympy.expand_power_base(term)))
    powers = [factor for factor in factors if factor.as_base_exp()[1].has(k)]
    steps = [base ** sympy.expand(up.subs(k, k + 1) - up) for base, up in (power.as_base_exp() for power in powers)]
    rest = sympy.hypersimp(sympy.Mul(*(factor for factor in factors if factor not in powers)), k)
    return None if rest is None or sympy.Tuple(*steps).has(k) else rest * sympy.Mul(*steps)


def _sum_from_zero(term: Symbolic, j: Symbolic, last: Symbolic, sign_of: SignOf) -> Symbolic:
    """Where the ratio of one term to the one before is rational in j, the sum is a hypergeometric series.

    That covers the geometric, exponential and binomial series, and a finite sum whose terms vanish past its end.
    """
    if last == 0:
        return term.subs(j, 0)
    ratio = term_ratio(term, j)
    if (
        ratio is not None
        and not term.is_rational_function(j)
        and (last == sympy.oo or sympy.simplify(ratio.subs(j, last)) == 0)
    ):
        first = sympy.simplify(term.subs(j, 0))
        if first == 0:
            return _sum_from_zero(term.subs(j, j + 1), j, last - 1, sign_of)
        if is_closed(value := first * _hypergeometric(ratio, j, last == sympy.oo, sign_of)):
            return value
    return with_cases_settled(sympy.summation(term, (j, 0, last)), sign_of)


def _hypergeometric(ratio: Symbolic, j: Symbolic, endless: bool, sign_of: SignOf) -> Symbolic:
    """The sum of the series that starts at 1, and whose term after the j-th is `ratio` times that."""
    top, bottom = (sympy.Poly(part, j) for part in sympy.fraction(sympy.cancel(ratio * (j + 1))))
    above, below = ([-root for root in sympy.roots(part, multiple=True)] for part in (top, bottom))
    if (len(above), len(below)) != (top.degree(), bottom.degree()):
        return sympy.nan
    argument = sympy.factor(top.LC() / bottom.LC())
    if endless and len(above) > len(below):
        size = sign_of(argument) * argument
        if len(above) > len(below) + 1 or sign_of(size - 1) > 0:
            raise Divergent
        if sign_of(size - 1) == 0:
            return sympy.nan
    z = sympy.Dummy("z")
    return sympy.unpolarify(sympy.hyperexpand(sympy.hyper(above, below, z))).subs(z, argument)
