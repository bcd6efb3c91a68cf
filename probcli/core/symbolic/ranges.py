"""Where the letters of a problem lie, and the sign of a formula there.

Each letter lies between two bounds, which are formulas in the letters before it. A formula whose sign is not the same
all over raises `Undecided`, which says where to cut one letter's range; `cases.py` then solves each side.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import islice, product
from operator import itemgetter

import sympy

from probcli.core.errors import InputError, NoMethod
from probcli.core.formula.closed import LETTERS, compare, numbers_only
from probcli.core.formula.expr import Num, evaluate
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.digits import rounded
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Number, Real, working_digits
from probcli.core.symbolic.bridge import Symbolic, from_sympy
from probcli.core.symbolic.budget import within_budget
from probcli.core.symbolic.roots import roots

# A value for each letter: by name and in our numbers, which are quick, or exactly and in SymPy's.
Sample = dict[str, Number]
Point = dict[Symbolic, Symbolic]
# A share of the way along a range, and for the whole line the side of 0.
Place = tuple[Fraction, int]

_SAMPLES, _MODERATE_SAMPLES, _MOST_TRIES, _DIGITS = 14, 4, 100, 60
# How far into its range a letter is put, first for the checks and then near the edges, where a sign may turn.
_MODERATE = [Fraction(k, 23) for k in range(5, 19)]
_EXTREME = [Fraction(k, 101) for k in (1, 3, 11, 37, 67, 90, 97, 99)]
_FAR = [1 / (1 + Fraction(10) ** power) for power in (3, -3, 6, -6, 12, -12)]
_STEPS_DOWNHILL = 20
_INSET = Fraction(1, 10**12)


@dataclass(frozen=True)
class Letter:
    """A letter strictly between two bounds, or fixed at a `value`. The bounds of a whole letter are whole."""

    name: str
    whole: bool = False
    low: Symbolic = -sympy.oo
    high: Symbolic = sympy.oo
    value: Symbolic | None = None
    # Whether it is the value of a random variable, and not one of the problem's own letters.
    is_variable: bool = False

    @cached_property
    def symbol(self) -> Symbolic:
        return sympy.Symbol(self.name, integer=True) if self.whole else sympy.Symbol(self.name, real=True)

    @property
    def ends(self) -> tuple[Symbolic, Symbolic]:
        """The least and greatest value of a whole or a fixed letter, and the bounds of any other."""
        return (self.low + int(self.whole), self.high - int(self.whole)) if self.value is None else (self.value,) * 2


class Undecided(BaseException):
    """A sign that changes where a letter passes a point. Only `cases.py` catches it, so it is no `Exception`."""

    def __init__(self, letter: Letter, point: Symbolic) -> None:
        self.letter, self.point = letter, point


@dataclass(frozen=True)
class Ranges:
    """The letters in order, each with its range."""

    letters: tuple[Letter, ...] = ()
    # Those that have been found, here or in a wider range.
    signs: dict[Symbolic, int] = field(default_factory=dict, compare=False, repr=False)

    def __getitem__(self, name: str) -> Letter:
        return next(letter for letter in self.letters if letter.name == name)

    @property
    def fixed(self) -> int:
        """How many letters have just one value. A general case has none."""
        return sum(letter.value is not None for letter in self.letters)

    def with_letter(self, letter: Letter) -> Ranges:
        """With one more letter, which comes last."""
        return Ranges((*self.letters, letter), dict(self.signs))

    def changed(self, new: Letter) -> Ranges:
        """With a narrower range for one letter. Any that is left one value is fixed, and put in the later bounds."""
        letters, known = list[Letter](), dict[Symbolic, Symbolic]()
        for old in self.letters:
            letter = new if old.name == new.name else old
            letter = replace(letter, low=letter.low.xreplace(known), high=letter.high.xreplace(known))
            least, greatest = (end.xreplace(known) for end in letter.ends)
            if least == greatest and (letter.whole or letter.value is not None):
                letter, known[letter.symbol] = replace(letter, value=least), least
            letters.append(letter)
        return Ranges(tuple(letters), dict(self.signs))

    @cached_property
    def samples(self) -> list[Sample]:
        """Values for the letters, spread over their ranges; none if those are empty. The first few are moderate."""
        return _samples(self)

    def sample(
        self, generator: random.Random, shares: list[Fraction], places: dict[str, Place] | None = None
    ) -> Sample | None:
        """Each letter one of these shares along its range, or at its place. None if there is no room for one."""
        sample: Sample = {}
        for letter in self.letters:
            if letter.value is not None:
                sample[letter.name] = self._at(letter.value, sample)
                continue
            low, high = self._at(letter.low, sample), self._at(letter.high, sample)
            place = (places or {}).get(letter.name, (generator.choice(shares), generator.choice((-1, 1))))
            sample[letter.name] = _between(low, high, *place, letter.whole)
            if not low < sample[letter.name] < high:
                return None
        return sample

    @property
    def points(self) -> list[Point]:
        """The samples, exactly."""
        return [self.exactly(sample) for sample in self.samples]

    def exactly(self, sample: Sample) -> Point:
        """A sample in SymPy's numbers, in which a letter that is fixed at π is not rounded."""
        point: Point = {}
        for letter in self.letters[: len(sample)]:
            fixed = letter.value
            point[letter.symbol] = sympy.S(sample[letter.name]) if fixed is None else fixed.xreplace(point)
        return point

    @property
    def trial_points(self) -> list[Point]:
        """Where to check a formula: a moderate point, the lowest, one near the edges, and one with equal letters."""
        first, reals = self.samples[0], [letter.name for letter in self.letters if not letter.whole]
        equal = first | dict.fromkeys(reals, first[reals[0]]) if reals else first
        lowest = self.sample(random.Random(0), _EXTREME[:1]) if len(reals) < len(self.letters) else None
        found = [first, lowest or first, *self.samples[_MODERATE_SAMPLES:][:1], equal if self.holds(equal) else first]
        return [self.exactly(sample) for index, sample in enumerate(found) if sample not in found[:index]]

    def holds(self, values: Sample) -> bool:
        """Whether values of some of the letters are in range. A bound that holds another letter is passed over."""

        def lies(letter: Letter, side: int, bound: Symbolic) -> bool:
            is_known = {letter.name, *map(str, bound.free_symbols)} <= values.keys()
            return not is_known or compare(values[letter.name], self._at(bound, values)) == side

        return all(
            lies(x, 1, x.low) and lies(x, -1, x.high) if x.value is None else lies(x, 0, x.value) for x in self.letters
        )

    def _at(self, expression: Symbolic, sample: Sample) -> Number:
        """By our own arithmetic, which is many times faster, unless only SymPy has a value for the formula."""
        with suppress(NoClosedForm, InputError):
            if isinstance(tree := _as_tree(expression), Num):
                return tree.number
            with numbers_only(), working_digits(_DIGITS):
                return evaluate(tree, sample)
        return _by_sympy(expression.xreplace(self.exactly(sample)))

    def sign_at(self, expression: Symbolic, index: int = 0) -> int:
        """The sign of a formula at one of the samples."""
        return compare(self._at(expression, self.samples[index]), 0)

    def sign(self, expression: Symbolic) -> int:
        """−1, 0 or 1, all over the ranges. Raises `Undecided` if it is not the same everywhere."""
        if expression.is_number:
            return self.sign_at(expression)
        if expression not in self.signs:
            self.signs[expression] = 0 if self.is_zero(expression) else self._sign_by_factors(expression)
        return self.signs[expression]

    def is_positive(self, expression: Symbolic) -> bool:
        """A whole number is compared with ½, which cuts a range in two, and not in three as its sign would."""
        is_whole = _is_linear(expression) and expression.is_integer
        return self.sign(expression - sympy.S.Half if is_whole else expression) > 0

    def is_zero(self, expression: Symbolic) -> bool:
        """Whether a formula is 0 whatever its letters are. A polynomial that is not has no zero at four odd points."""
        count = _SAMPLES if any(letter.whole for letter in self.letters) else _MODERATE_SAMPLES
        return not any(self.sign_at(expression, index) for index in range(len(self.samples[:count])))

    def _sign_by_factors(self, expression: Symbolic) -> int:
        sign = 1
        for base, exponent in _factors(expression):
            of_base = self.sign_at(base) if base.is_number else self._sign_of_factor(base)
            if of_base < 0 and not exponent.is_number and exponent.is_even is None:
                raise NoMethod(f"The answer depends on whether {exponent} is even. Give its letters values.")
            sign *= abs(of_base) if exponent.is_even else of_base
        return sign

    def _sign_of_factor(self, factor: Symbolic) -> int:
        """It is constant if no zero lies in the range of the factor's last letter."""
        letter = next(letter for letter in reversed(self.letters) if factor.has(letter.symbol))
        signs, needs_proof = self._signs_seen(factor, letter), self._needs_proof(factor, letter)
        is_alone = sympy.Tuple(factor, *letter.ends).free_symbols == {letter.symbol}
        may_change = len(signs) != 1 or (needs_proof and is_alone and not self._is_proven_to_keep_sign(factor, letter))
        for zero in self._zeros(factor, letter.symbol, is_needed=may_change or (needs_proof and not is_alone)):
            if self._is_inside(zero, letter):
                raise Undecided(letter, zero)
        if may_change:
            raise NoMethod(
                f"The answer depends on the sign of {factor}. Say where {letter.name} lies, or give it a value."
            )
        return signs.pop()

    def _needs_proof(self, factor: Symbolic, letter: Letter) -> bool:
        """Samples say little of an endless wave, and are not enough in a problem with numbers, which has no check."""
        angles = [wave.args[0] for wave in factor.atoms(sympy.sin, sympy.cos, sympy.tan)]
        is_wave = any(angle.has(letter.symbol) and not angle.has(sympy.atan) for angle in angles)
        return (is_wave and letter.high - letter.low == sympy.oo) or all(each.is_variable for each in self.letters)

    def _signs_seen(self, factor: Symbolic, letter: Letter) -> set[int]:
        """At the samples and near the ends. One sample will do for a linear factor, whose zero is known."""
        if _is_linear(factor):
            return {self.sign_at(factor)}
        signs = {self.sign_at(factor, index) for index in range(len(self.samples))}
        if len(signs - {0}) == 1 and not _slope_and_zero(factor, letter.symbol):
            signs |= self._signs_far_out(factor) | self._signs_in_a_dip(factor, *signs - {0})
        # Far out, 1 − Φ(x) cannot be told from 0.
        is_exact = factor.is_rational_function() or factor.has(sympy.floor, sympy.ceiling, sympy.Mod)
        return signs if is_exact else signs - {0} or signs

    def _signs_far_out(self, factor: Symbolic) -> set[int]:
        signs = set[int]()
        for sample in self._far_samples:
            with suppress(NoClosedForm, InputError, ArithmeticError), numbers_only(), working_digits(_DIGITS):
                signs.add(compare(evaluate(_as_tree(factor), sample), 0))
        return signs - {0}

    def _signs_in_a_dip(self, factor: Symbolic, side: int) -> set[int]:
        """The other sign, if a walk towards 0 from the middle of the ranges finds it, as in 0.3678 − a·e⁻ᵃ at a = 1."""
        signed = factor.xreplace(self.with_known_signs())
        if signed.is_nonnegative or signed.is_nonpositive:
            return set()

        def height(shares: dict[str, Fraction]) -> Number:
            with suppress(NoClosedForm, InputError, ArithmeticError), numbers_only(), working_digits(_DIGITS):
                if sample := self.sample(random.Random(0), _MODERATE, {x: (s, 1) for x, s in shares.items()}):
                    return side * evaluate(_as_tree(factor), sample)
            return INF

        start = {symbol.name: _MODERATE[len(_MODERATE) // 2] for symbol in sympy.ordered(factor.free_symbols)}
        return {-side} if _descends_below_zero(height, start) else set()

    @cached_property
    def _far_samples(self) -> list[Sample]:
        """Each letter in turn very near an end or very large, as ln(x/10000) and x² − 5000b change sign only there."""
        found = []
        for letter in (letter for letter in self.letters if letter.value is None):
            sides = (-1, 1) if letter.low == -letter.high == -sympy.oo else (1,)
            for place in product(_FAR[:2] if letter.whole else _FAR, sides):
                with suppress(InputError, ArithmeticError):
                    found.append(self.sample(random.Random(0), _MODERATE, {letter.name: place}))
        return list(filter(None, found))

    def _is_proven_to_keep_sign(self, factor: Symbolic, letter: Letter) -> bool:
        """For a factor in this letter alone. That of a polynomial is left to its roots, which are all found."""
        factor = min(factor, sympy.expand(factor), key=sympy.count_ops)
        signed, polynomial = factor.xreplace(self.with_known_signs()), factor.as_poly(letter.symbol)
        if signed.is_nonnegative or signed.is_nonpositive or (polynomial and polynomial.domain.is_Numerical):
            return True
        from probcli.core.formula.enclosure import enclose, sign_changes

        low, high = (self._at(end, {}) for end in letter.ends)
        inset = 0 if letter.whole else _INSET * min(high - low, 1)  # An end is often a zero itself.
        with suppress(NoClosedForm, InputError), numbers_only():
            tree, ends = _as_tree(factor), (low + inset, high - inset)
            least, most = enclose(tree, {letter.name: ends}) or (-1, 1)
            return least >= 0 or most <= 0 or sign_changes(tree, letter.name, *ends) == []
        return False

    def _zeros(self, factor: Symbolic, x: Symbolic, is_needed: bool) -> list[Symbolic]:
        """Those of a linear factor or of a polynomial in one letter; of any other, only if they are needed."""
        if line := _slope_and_zero(factor, x):
            return [line[1]] if self.sign(line[0]) else []
        if (polynomial := factor.as_poly(x)) and polynomial.domain.is_Numerical:
            return list(polynomial.real_roots())
        is_needed = is_needed or self._has_two_zeros(factor, x)
        with suppress(NoClosedForm):
            return [zero for zero in roots(factor, x) if self._is_real(zero)] if is_needed else []
        return []

    def _has_two_zeros(self, factor: Symbolic, x: Symbolic) -> bool:
        """Whether it is a quadratic with real zeros, which may be too close together for the samples."""
        return factor.is_polynomial() and sympy.degree(factor, x) == 2 and self.sign(sympy.discriminant(factor, x)) > 0

    def _is_real(self, expression: Symbolic) -> bool:
        """Whether the roots and logarithms in a solution have values."""
        radicands = [power.base for power in expression.atoms(sympy.Pow) if not power.exp.is_integer]
        return all(self.sign(inner) > 0 for inner in [*radicands, *(ln.args[0] for ln in expression.atoms(sympy.log))])

    def _is_inside(self, point: Symbolic, letter: Letter) -> bool:
        """A whole letter takes the ends of its range, and a real one does not."""
        low, high = letter.ends
        gaps = [gap for gap in (point - low, high - point) if not gap.has(sympy.oo)]
        return not any(self.is_positive(-gap) for gap in gaps) if letter.whole else all(map(self.is_positive, gaps))

    def with_known_signs(self) -> dict[Symbolic, Symbolic]:
        """For each letter that is positive or negative, a symbol that tells SymPy so."""
        signed: dict[Symbolic, Symbolic] = {}
        for letter in self.letters:
            least = letter.low + int(letter.whole)
            kind = {"integer": True} if letter.whole else {}
            if least.is_finite is not False and least.xreplace(signed).is_nonnegative:
                is_positive = not letter.whole or least.xreplace(signed).is_positive
                signed[letter.symbol] = sympy.Symbol(
                    letter.name, **kind, **{"positive" if is_positive else "nonnegative": True}
                )
            elif letter.high.is_finite is not False and letter.high.xreplace(signed).is_nonpositive:
                signed[letter.symbol] = sympy.Symbol(letter.name, **kind, negative=True)
        return signed


_as_tree = lru_cache(maxsize=4_000)(from_sympy)


@lru_cache(maxsize=1_000)
def _samples(ranges: Ranges) -> list[Sample]:
    """Each start of a problem makes the same ranges anew."""
    generator = random.Random(0)

    def drawn(shares: list[Fraction], count: int) -> list[Sample]:
        tries = (ranges.sample(generator, shares) for _ in range(_MOST_TRIES))
        return list(islice((sample for sample in tries if sample is not None), count))

    moderate = drawn(_MODERATE, _MODERATE_SAMPLES)
    return moderate + drawn(_EXTREME, _SAMPLES - len(moderate))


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


def _between(low: Number, high: Number, share: Fraction, side: int, whole: bool) -> Number:
    """A fraction that is a `share` of the way from low to high, or for an endless range that far towards infinity."""
    reach = share / (1 - share) * (4 if whole else 1)
    if is_finite(low) and is_finite(high):
        value = low + (high - low) * share
    else:
        value = low + reach if is_finite(low) else high - reach if is_finite(high) else side * reach
    if isinstance(value, Real):
        if abs(value.mid.adjusted()) > _DIGITS:  # Its fraction would be too long, so there is taken to be no room.
            return low
        value = Fraction(rounded(value, 9))
    if whole:
        return math.ceil(value) if math.ceil(value) < high else math.floor(value)
    return value


def _by_sympy(number: Symbolic) -> Number:
    value = sympy.S.Zero
    try:
        with within_budget(), suppress(sympy.PrecisionExhausted):
            value = number.evalf(10, maxn=_DIGITS, strict=True)
    except NoClosedForm:
        value = sympy.nan
    if not (value.is_Number and value.is_extended_real):
        raise NoMethod("A formula has no value on part of its letters' ranges. Give them values, or a range.")
    return Fraction(str(value)) if value.is_finite else from_sympy(value).value


_current: ContextVar[Ranges] = ContextVar("ranges", default=Ranges())  # noqa: B039


def current_ranges() -> Ranges:
    """The ranges of the case that is being solved."""
    return _current.get()


@contextmanager
def within(ranges: Ranges) -> Iterator[None]:
    """Numbers with letters are compared inside as these ranges say."""
    token, names = _current.set(ranges), LETTERS.set([letter.name for letter in ranges.letters])
    try:
        yield
    finally:
        _current.reset(token)
        LETTERS.reset(names)
