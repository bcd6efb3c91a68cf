"""Where the letters of a problem lie, and sample values for them there.

Each letter lies between two bounds, which are formulas in the letters before it.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import islice, product

import sympy

from probcli.core.context import holding
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula.closed import LETTERS, compare, numbers_only
from probcli.core.formula.expr import Num, evaluate
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.digits import rounded
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number, Real, working_digits
from probcli.core.symbolic.bridge import Symbolic, from_sympy
from probcli.core.symbolic.budget import within_budget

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
    # Whether it must take every real value, even where a count is compared with it.
    stays_real: bool = False

    @cached_property
    def symbol(self) -> Symbolic:
        return sympy.Symbol(self.name, integer=True) if self.whole else sympy.Symbol(self.name, real=True)

    @property
    def ends(self) -> tuple[Symbolic, Symbolic]:
        """The least and greatest value of a whole or a fixed letter, and the bounds of any other."""
        return (self.low + int(self.whole), self.high - int(self.whole)) if self.value is None else (self.value,) * 2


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
                sample[letter.name] = self.value_at(letter.value, sample)
                continue
            low, high = self.value_at(letter.low, sample), self.value_at(letter.high, sample)
            place = (places or {}).get(letter.name, (generator.choice(shares), generator.choice((-1, 1))))
            sample[letter.name] = _between(low, high, *place, letter.whole)
            if not low < sample[letter.name] < high:
                return None
        return sample

    @property
    def points(self) -> list[Point]:
        """The samples, exactly."""
        return [self.exactly(sample) for sample in self.samples]

    def placed(self, places: dict[str, Place]) -> Sample | None:
        """Some letters at these places, and the others at moderate ones."""
        return self.sample(random.Random(0), _MODERATE, places)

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
            return not is_known or compare(values[letter.name], self.value_at(bound, values)) == side

        return all(
            lies(x, 1, x.low) and lies(x, -1, x.high) if x.value is None else lies(x, 0, x.value) for x in self.letters
        )

    def value_at(self, expression: Symbolic, sample: Sample) -> Number:
        """By our own arithmetic, unless only SymPy has a value for the formula."""
        with suppress(NoClosedForm, InputError):
            return evaluated_at(expression, sample)
        return _by_sympy(expression.xreplace(self.exactly(sample)))

    def sign_at(self, expression: Symbolic, index: int = 0) -> int:
        """The sign of a formula at one of the samples."""
        return compare(self.value_at(expression, self.samples[index]), 0)

    def is_zero(self, expression: Symbolic) -> bool:
        """Whether a formula is 0 whatever its letters are. A polynomial that is not has no zero at four odd points."""
        count = _SAMPLES if any(letter.whole for letter in self.letters) else _MODERATE_SAMPLES
        return not any(self.sign_at(expression, index) for index in range(len(self.samples[:count])))

    @cached_property
    def far_samples(self) -> list[Sample]:
        """Each letter in turn very near an end or very large, as ln(x/10000) and x² − 5000b change sign only there."""
        found = []
        for letter in (letter for letter in self.letters if letter.value is None):
            sides = (-1, 1) if letter.low == -letter.high == -sympy.oo else (1,)
            for place in product(_FAR[:2] if letter.whole else _FAR, sides):
                with suppress(InputError, ArithmeticError):
                    found.append(self.placed({letter.name: place}))
        return list(filter(None, found))

    def with_signs(self, expression: Symbolic) -> Symbolic:
        """The formula in symbols that tell SymPy which letters are positive or negative."""
        return expression.xreplace(self._signed)

    def without_signs(self, expression: Symbolic) -> Symbolic:
        """Such a formula in the letters' own symbols again."""
        return expression.xreplace({new: old for old, new in self._signed.items()})

    @cached_property
    def _signed(self) -> dict[Symbolic, Symbolic]:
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


def evaluated_at(expression: Symbolic, sample: Sample) -> Number:
    """A formula's value by our own arithmetic, which is many times faster than SymPy's."""
    if isinstance(tree := _as_tree(expression), Num):
        return tree.number
    with numbers_only(), working_digits(_DIGITS):
        return evaluate(tree, sample)


@lru_cache(maxsize=1_000)
def _samples(ranges: Ranges) -> list[Sample]:
    """Each start of a problem makes the same ranges anew."""
    generator = random.Random(0)

    def drawn(shares: list[Fraction], count: int) -> list[Sample]:
        tries = (ranges.sample(generator, shares) for _ in range(_MOST_TRIES))
        return list(islice((sample for sample in tries if sample is not None), count))

    moderate = drawn(_MODERATE, _MODERATE_SAMPLES)
    return moderate + drawn(_EXTREME, _SAMPLES - len(moderate))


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
    with holding(_current, ranges), holding(LETTERS, [letter.name for letter in ranges.letters]):
        yield
