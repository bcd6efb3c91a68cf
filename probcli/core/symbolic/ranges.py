"""Where the letters of a problem lie, and the sign of a formula there.

Each letter lies between two bounds, which are formulas in the letters before it. A formula whose sign is not the same
all over raises `Undecided`, which says where to cut one letter's range; `cases.py` then solves each side.
"""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy

from probcli.core.errors import NoMethod
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.symbolic.bridge import Symbolic
from probcli.core.symbolic.calculus import solutions

Point = dict[Symbolic, Symbolic]

_SAMPLES, _MOST_TRIES = 14, 400
# How far into its range a letter is put, first for the checks and then near the edges, where a sign may turn.
_MIDDLING = [sympy.Rational(k, 23) for k in range(5, 19)]
_EXTREME = [sympy.Rational(k, 101) for k in (1, 3, 11, 37, 67, 90, 97, 99)]


@dataclass(frozen=True)
class Letter:
    """A letter strictly between two bounds, or fixed at a `value`. The bounds of a whole letter are whole."""

    name: str
    whole: bool = False
    low: Symbolic = -sympy.oo
    high: Symbolic = sympy.oo
    value: Symbolic | None = None

    @property
    def symbol(self) -> Symbolic:
        return sympy.Symbol(self.name, integer=True) if self.whole else sympy.Symbol(self.name, real=True)


class Undecided(BaseException):
    """A sign that changes where a letter passes a point. Only `cases.py` catches it, so it is no `Exception`."""

    def __init__(self, letter: Letter, point: Symbolic) -> None:
        self.letter, self.point = letter, point


@dataclass(frozen=True)
class Ranges:
    """The letters in order, each with its range."""

    letters: tuple[Letter, ...] = ()
    _signs: dict[Symbolic, int] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __getitem__(self, name: str) -> Letter:
        return next(letter for letter in self.letters if letter.name == name)

    def with_letter(self, letter: Letter) -> Ranges:
        """With one more letter, which comes last."""
        return Ranges((*self.letters, letter))

    def changed(self, new: Letter) -> Ranges:
        """With a new range for one letter. If that fixes it, its value goes into the bounds of the others."""
        known = {} if new.value is None else {new.symbol: new.value}

        def updated(old: Letter) -> Letter:
            value = None if old.value is None else old.value.xreplace(known)
            return replace(old, low=old.low.xreplace(known), high=old.high.xreplace(known), value=value)

        return Ranges(tuple(new if old.name == new.name else updated(old) for old in self.letters))

    @cached_property
    def points(self) -> list[Point]:
        """Values for the letters, spread over their ranges; none if those are empty. The first few are moderate."""
        generator, found = random.Random(0), list[Point]()
        for _ in range(_MOST_TRIES):
            shares = _MIDDLING if len(found) < _SAMPLES // 3 else _EXTREME
            if (point := self._point(generator, shares)) is not None:
                found.append(point)
            if len(found) == _SAMPLES:
                break
        return found

    @property
    def trial_points(self) -> list[Point]:
        """Where a formula is checked: a moderate point, one near the edges, and one with its real letters equal."""
        first, reals = self.points[0], [letter.symbol for letter in self.letters if not letter.whole]
        equal = first | dict.fromkeys(reals, first[reals[0]]) if reals else first
        found = [first, *self.points[_SAMPLES // 3 :][:1], equal if self._holds(equal) else first]
        return [point for index, point in enumerate(found) if point not in found[:index]]

    def _holds(self, point: Point) -> bool:
        def holds(letter: Letter) -> bool:
            value = point[letter.symbol]
            if letter.value is not None:
                return bool(value == letter.value.xreplace(point))
            return bool(letter.low.xreplace(point) < value < letter.high.xreplace(point))

        return all(map(holds, self.letters))

    def _point(self, generator: random.Random, shares: list[Symbolic]) -> Point | None:
        point: Point = {}
        for letter in self.letters:
            if letter.value is not None:
                point[letter.symbol] = letter.value.xreplace(point)
                continue
            low, high = letter.low.xreplace(point), letter.high.xreplace(point)
            value = _between(low, high, generator.choice(shares), generator.choice((-1, 1)), letter.whole)
            if not low < value < high:
                return None
            point[letter.symbol] = value
        return point

    def sign(self, expression: Symbolic) -> int:
        """−1, 0 or 1, all over the ranges. Raises `Undecided` if it is not the same everywhere."""
        if expression.is_number:
            return _sign_of_number(expression)
        if expression not in self._signs:
            self._signs[expression] = 0 if self.is_zero(expression) else self._sign_by_factors(expression)
        return self._signs[expression]

    @property
    def signs_asked(self) -> int:
        """How many signs have been asked for, which shows how far a problem got."""
        return len(self._signs)

    def is_zero(self, expression: Symbolic) -> bool:
        """Whether a formula is 0 whatever its letters are. A polynomial that is not has no zero at four odd points."""
        count = _SAMPLES if any(letter.whole for letter in self.letters) else _SAMPLES // 3
        return all(_sign_of_number(expression.xreplace(point)) == 0 for point in self.points[:count])

    def _sign_by_factors(self, expression: Symbolic) -> int:
        if all(term.is_number or term.as_coeff_Mul()[1].is_Symbol for term in sympy.Add.make_args(expression)):
            return self._sign_of_factor(expression)
        is_algebraic = expression.is_rational_function()
        product = sympy.factor(expression) if is_algebraic else sympy.factor_terms(expression)
        sign = 1
        for factor in sympy.Mul.make_args(product):
            base, exponent = factor.as_base_exp()
            of_base = _sign_of_number(base) if base.is_number else self._sign_of_factor(base)
            sign *= abs(of_base) if exponent.is_even else of_base
        return sign

    def _sign_of_factor(self, factor: Symbolic) -> int:
        """It is constant if no zero lies in the range of the factor's last letter."""
        letter = next(letter for letter in reversed(self.letters) if factor.has(letter.symbol))
        signs = {_sign_of_number(factor.xreplace(point)) for point in self.points}
        if not factor.is_rational_function():  # Far out, 1 − Φ(x) cannot be told from 0.
            signs = signs - {0} or signs
        for zero in self._zeros(factor, letter, is_needed=len(signs) > 1):
            if self._is_inside(zero, letter):
                raise Undecided(letter, zero)
        if len(signs) != 1:
            raise NoMethod(
                f"The answer depends on the sign of {factor}. Say where {letter.name} lies, or give it a value."
            )
        return signs.pop()

    def _zeros(self, factor: Symbolic, letter: Letter, is_needed: bool) -> list[Symbolic]:
        """Those of a linear factor or of a polynomial in one letter; of any other, only if they are needed."""
        x = letter.symbol
        if factor.is_polynomial(x) and (polynomial := sympy.Poly(factor, x)).degree() == 1:
            slope, constant = polynomial.all_coeffs()
            return [sympy.cancel(-constant / slope)] if self.sign(slope) else []
        if factor.free_symbols == {x} and factor.is_polynomial(x) and polynomial.domain.is_Numerical:
            return list(polynomial.real_roots())
        if is_needed:
            with suppress(NoClosedForm):
                return [zero[x] for zero in solutions([factor], [x]) if x in zero and self._is_real(zero[x])]
        return []

    def _is_real(self, expression: Symbolic) -> bool:
        """Whether the roots and logarithms in a solution have values."""
        radicands = [power.base for power in expression.atoms(sympy.Pow) if not power.exp.is_integer]
        return all(self.sign(inner) > 0 for inner in [*radicands, *(ln.args[0] for ln in expression.atoms(sympy.log))])

    def _is_inside(self, point: Symbolic, letter: Letter) -> bool:
        if letter.whole and point.is_number and not point.is_integer:
            return self._is_inside(sympy.floor(point), letter) and self._is_inside(sympy.ceiling(point), letter)
        above = letter.low == -sympy.oo or self.sign(point - letter.low) > 0
        return above and (letter.high == sympy.oo or self.sign(letter.high - point) > 0)

    def with_known_signs(self) -> dict[Symbolic, Symbolic]:
        """For each letter that is positive or negative, a symbol that tells SymPy so."""
        signed: dict[Symbolic, Symbolic] = {}
        for letter in self.letters:
            least = letter.low + 1 if letter.whole else letter.low
            kind = {"integer": True} if letter.whole else {}
            if least.is_finite is not False and least.xreplace(signed).is_nonnegative:
                is_positive = not letter.whole or least.xreplace(signed).is_positive
                signed[letter.symbol] = sympy.Symbol(
                    letter.name, **kind, **{"positive" if is_positive else "nonnegative": True}
                )
            elif letter.high.is_finite is not False and letter.high.xreplace(signed).is_nonpositive:
                signed[letter.symbol] = sympy.Symbol(letter.name, **kind, negative=True)
        return signed


def _between(low: Symbolic, high: Symbolic, share: Symbolic, side: int, whole: bool) -> Symbolic:
    """A fraction that is a `share` of the way from low to high, or for an endless range that far towards infinity."""
    reach = share / (1 - share) * (4 if whole else 1)
    if low.is_finite and high.is_finite:
        value = low + (high - low) * share
    else:
        value = low + reach if low.is_finite else high - reach if high.is_finite else side * reach
    if whole:
        return sympy.ceiling(value) if sympy.ceiling(value) < high else sympy.floor(value)
    return value if value.is_Rational else sympy.Rational(str(value.evalf(6)))


def _sign_of_number(number: Symbolic) -> int:
    if number.is_Rational or number in (sympy.oo, -sympy.oo):
        return int(sympy.sign(number))
    try:
        value = number.evalf(10, maxn=120, strict=True)
    except sympy.PrecisionExhausted:
        return 0
    except ZeroDivisionError:
        value = sympy.nan
    if not (value.is_Number and value.is_extended_real):
        raise NoMethod("A formula has no value on part of its letters' ranges. Say where they lie, as in 'a > 0'.")
    return int(sympy.sign(value))


_current: ContextVar[Ranges] = ContextVar("ranges", default=Ranges())  # noqa: B039


def current_ranges() -> Ranges:
    """The ranges of the case that is being solved."""
    return _current.get()


@contextmanager
def within(ranges: Ranges) -> Iterator[None]:
    """Numbers with letters are compared inside as these ranges say."""
    token = _current.set(ranges)
    try:
        yield
    finally:
        _current.reset(token)
