"""The sign of a formula all over the ranges of its letters.

One whose sign is not the same all over raises `Undecided`, which says where to cut one letter's range; `cases.py` then
solves each side.
"""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from operator import itemgetter

import sympy

from probcli.core.errors import InputError, NoMethod
from probcli.core.formula.closed import compare, numbers_only
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.real import INF, Number
from probcli.core.symbolic.bridge import Symbolic, from_sympy
from probcli.core.symbolic.ranges import Letter, Ranges, evaluated_at
from probcli.core.symbolic.roots import roots

_STEPS_DOWNHILL, _MIDDLE = 20, Fraction(12, 23)
_INSET = Fraction(1, 10**12)


class Undecided(BaseException):
    """A sign that changes where a letter passes a point. Only `cases.py` catches it, so it is no `Exception`."""

    def __init__(self, letter: Letter, point: Symbolic) -> None:
        self.letter, self.point = letter, point


def sign_within(ranges: Ranges, expression: Symbolic) -> int:
    """−1, 0 or 1, all over the ranges. Raises `Undecided` if it is not the same everywhere."""
    if expression.is_number:
        return ranges.sign_at(expression)
    if expression not in ranges.signs:
        ranges.signs[expression] = 0 if ranges.is_zero(expression) else _sign_by_factors(ranges, expression)
    return ranges.signs[expression]


def is_positive_within(ranges: Ranges, expression: Symbolic) -> bool:
    """A whole number is compared with ½, which cuts a range in two, and not in three as its sign would."""
    is_whole = _is_linear(expression) and expression.is_integer
    return sign_within(ranges, expression - sympy.S.Half if is_whole else expression) > 0


def _sign_by_factors(ranges: Ranges, expression: Symbolic) -> int:
    sign = 1
    for base, exponent in _factors(expression):
        of_base = ranges.sign_at(base) if base.is_number else _sign_of_factor(ranges, base)
        if of_base < 0 and not exponent.is_number and exponent.is_even is None:
            raise NoMethod(f"The answer depends on whether {exponent} is even. Give its letters values.")
        sign *= abs(of_base) if exponent.is_even else of_base
    return sign


def _sign_of_factor(ranges: Ranges, factor: Symbolic) -> int:
    """It is constant if no zero lies in the range of the factor's last letter."""
    letter = next(letter for letter in reversed(ranges.letters) if factor.has(letter.symbol))
    signs, needs_proof = _signs_seen(ranges, factor, letter), _needs_proof(ranges, factor, letter)
    is_alone = sympy.Tuple(factor, *letter.ends).free_symbols == {letter.symbol}
    may_change = len(signs) != 1 or (needs_proof and is_alone and not _is_proven_to_keep_sign(ranges, factor, letter))
    for zero in _zeros(ranges, factor, letter.symbol, is_needed=may_change or (needs_proof and not is_alone)):
        if _is_inside(ranges, zero, letter):
            raise Undecided(letter, zero)
    if may_change:
        raise NoMethod(f"The answer depends on the sign of {factor}. Say where {letter.name} lies, or give it a value.")
    return signs.pop()


def _needs_proof(ranges: Ranges, factor: Symbolic, letter: Letter) -> bool:
    """Samples say little of an endless wave, and are not enough in a problem with numbers, which has no check."""
    angles = [wave.args[0] for wave in factor.atoms(sympy.sin, sympy.cos, sympy.tan)]
    is_wave = any(angle.has(letter.symbol) and not angle.has(sympy.atan) for angle in angles)
    return (is_wave and letter.high - letter.low == sympy.oo) or all(each.is_variable for each in ranges.letters)


def _signs_seen(ranges: Ranges, factor: Symbolic, letter: Letter) -> set[int]:
    """At the samples and near the ends. One sample will do for a linear factor, whose zero is known."""
    if _is_linear(factor):
        return {ranges.sign_at(factor)}
    signs = {ranges.sign_at(factor, index) for index in range(len(ranges.samples))}
    if len(signs - {0}) == 1 and not _slope_and_zero(factor, letter.symbol):
        signs |= _signs_far_out(ranges, factor) | _signs_in_a_dip(ranges, factor, *signs - {0})
    # Far out, 1 − Φ(x) cannot be told from 0.
    is_exact = factor.is_rational_function() or factor.has(sympy.floor, sympy.ceiling, sympy.Mod)
    return signs if is_exact else signs - {0} or signs


def _signs_far_out(ranges: Ranges, factor: Symbolic) -> set[int]:
    signs = set[int]()
    for sample in ranges.far_samples:
        with suppress(NoClosedForm, InputError, ArithmeticError):
            signs.add(compare(evaluated_at(factor, sample), 0))
    return signs - {0}


def _signs_in_a_dip(ranges: Ranges, factor: Symbolic, side: int) -> set[int]:
    """The other sign, if a walk towards 0 from the middle of the ranges finds it, as in 0.3678 − a·e⁻ᵃ at a = 1."""
    signed = ranges.with_signs(factor)
    if signed.is_nonnegative or signed.is_nonpositive:
        return set()

    def height(shares: dict[str, Fraction]) -> Number:
        with suppress(NoClosedForm, InputError, ArithmeticError):
            if sample := ranges.placed({x: (share, 1) for x, share in shares.items()}):
                return side * evaluated_at(factor, sample)
        return INF

    start = {symbol.name: _MIDDLE for symbol in sympy.ordered(factor.free_symbols)}
    return {-side} if _descends_below_zero(height, start) else set()


def _is_proven_to_keep_sign(ranges: Ranges, factor: Symbolic, letter: Letter) -> bool:
    """For a factor in this letter alone. That of a polynomial is left to its roots, which are all found."""
    factor = min(factor, sympy.expand(factor), key=sympy.count_ops)
    signed, polynomial = ranges.with_signs(factor), factor.as_poly(letter.symbol)
    if signed.is_nonnegative or signed.is_nonpositive or (polynomial and polynomial.domain.is_Numerical):
        return True
    from probcli.core.formula.enclosure import enclose, sign_changes

    low, high = (ranges.value_at(end, {}) for end in letter.ends)
    inset = 0 if letter.whole else _INSET * min(high - low, 1)  # An end is often a zero itself.
    with suppress(NoClosedForm, InputError), numbers_only():
        tree, ends = from_sympy(factor), (low + inset, high - inset)
        least, most = enclose(tree, {letter.name: ends}) or (-1, 1)
        return least >= 0 or most <= 0 or sign_changes(tree, letter.name, *ends) == []
    return False


def _zeros(ranges: Ranges, factor: Symbolic, x: Symbolic, is_needed: bool) -> list[Symbolic]:
    """Those of a linear factor or of a polynomial in one letter; of any other, only if they are needed."""
    if line := _slope_and_zero(factor, x):
        return [line[1]] if sign_within(ranges, line[0]) else []
    if (polynomial := factor.as_poly(x)) and polynomial.domain.is_Numerical:
        return list(polynomial.real_roots())
    is_needed = is_needed or _has_two_zeros(ranges, factor, x)
    with suppress(NoClosedForm):
        return [zero for zero in roots(factor, x) if _is_real(ranges, zero)] if is_needed else []
    return []


def _has_two_zeros(ranges: Ranges, factor: Symbolic, x: Symbolic) -> bool:
    """Whether it is a quadratic with real zeros, which may be too close together for the samples."""
    is_quadratic = factor.is_polynomial() and sympy.degree(factor, x) == 2
    return is_quadratic and sign_within(ranges, sympy.discriminant(factor, x)) > 0


def _is_real(ranges: Ranges, expression: Symbolic) -> bool:
    """Whether the roots and logarithms in a solution have values."""
    radicands = [power.base for power in expression.atoms(sympy.Pow) if not power.exp.is_integer]
    under_ln = [ln.args[0] for ln in expression.atoms(sympy.log)]
    return all(sign_within(ranges, inner) > 0 for inner in [*radicands, *under_ln])


def _is_inside(ranges: Ranges, point: Symbolic, letter: Letter) -> bool:
    """A whole letter takes the ends of its range, and a real one does not."""
    low, high = letter.ends
    gaps = [gap for gap in (point - low, high - point) if not gap.has(sympy.oo)]
    if letter.whole:
        return not any(is_positive_within(ranges, -gap) for gap in gaps)
    return all(is_positive_within(ranges, gap) for gap in gaps)


def _descends_below_zero(height: Callable[[dict[str, Fraction]], Number], shares: dict[str, Fraction]) -> bool:
    """A compass search over shares between 0 and 1: take the best step, and halve the stride where none goes down."""
    least, stride = height(shares), Fraction(1, 4)
    for _ in range(_STEPS_DOWNHILL):
        moves = [(name, share + way * stride) for name, share in shares.items() for way in (1, -1)]
        steps = [shares | {name: share} for name, share in moves if 0 < share < 1]
        lowest, best = min(((height(step), step) for step in steps), key=itemgetter(0), default=(least, shares))
        if lowest < least:
            least, shares = lowest, best
        else:
            stride /= 2
        if compare(least, 0) < 0:
            return True
    return False


def _is_linear(expression: Symbolic) -> bool:
    return all(term.is_number or term.as_coeff_Mul()[1].is_Symbol for term in sympy.Add.make_args(expression))


@lru_cache(maxsize=4_000)
def _factors(expression: Symbolic) -> list[tuple[Symbolic, Symbolic]]:
    """Each base with its exponent."""
    if _is_linear(expression):
        return [(expression, sympy.S.One)]
    product = sympy.factor(expression) if expression.is_rational_function() else sympy.factor_terms(expression)
    return [factor.as_base_exp() for factor in sympy.Mul.make_args(product)]


@lru_cache(maxsize=4_000)
def _slope_and_zero(factor: Symbolic, x: Symbolic) -> tuple[Symbolic, Symbolic] | None:
    """None unless the factor is linear in x."""
    if not factor.is_polynomial(x) or (slope := factor.diff(x)).has(x):
        return None
    zero = -factor.xreplace({x: sympy.S.Zero}) / slope
    return slope, zero if slope.is_Rational else sympy.cancel(zero)
