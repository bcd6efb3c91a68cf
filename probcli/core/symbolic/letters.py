"""A number with letters in it, such as a/(a + b).

It is a `Number`, so that the code which solves a problem for numbers solves it for letters too. Arithmetic builds the
formula, and `<` asks the letters' ranges. Code that needs digits gets `NoMethod`, and so declines.

`==` and `hash` compare formulas as they are written, for a tree that holds such a number must be a key. For equality
of value use `probcli.core.formula.closed.compare`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import Any, NoReturn

import sympy

from probcli.core.errors import NoMethod, Undefined
from probcli.core.formula.closed import ClosedForm, keeping_formulas
from probcli.core.formula.expr import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT, Expr, Operator
from probcli.core.formula.notation import text_of
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.numbers import is_finite, sign
from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import Symbolic, applied, from_sympy, is_all_minus, number_to_sympy
from probcli.core.symbolic.forms import printable_form, shortest_form, with_powers_split
from probcli.core.symbolic.ranges import Ranges, current_ranges, within
from probcli.core.symbolic.signs import is_positive_within


class MustBeWhole(BaseException):
    """Letters that turn out to be counts. The problem is started again with that known."""

    def __init__(self, names: set[str]) -> None:
        self.names = names


class RealForCount(NoMethod):
    """A letter that must be real, and is used as a count."""

    def __init__(self) -> None:
        super().__init__("There is no formula here for a count that is compared with a real variable.")


class Lettered(ClosedForm):
    has_letters = True
    rough = False

    def __init__(self, expression: Symbolic, is_answer: bool = False) -> None:
        self.expression, self.is_answer, self.ranges = expression, is_answer, current_ranges()

    def _no_digits(self) -> NoReturn:
        names = ", ".join(sorted(self.letters))
        raise NoMethod(f"No method here does this with the letter {names}. Give it a value.")

    mid = error = property(_no_digits)

    @cached_property
    def formula(self) -> Expr:
        try:
            return from_sympy(
                printable_form(self.expression if self.is_answer else tidied(self.expression, self.ranges))
            )
        except NoClosedForm:
            raise NoMethod("The formula needs a function that is not covered here.") from None

    @property
    def spelling(self) -> Expr:
        return self.formula

    def settled(self) -> Number:
        if self.is_answer:
            return self
        with within(self.ranges):
            return number_of(tidied(self.expression, self.ranges, thorough=True), is_answer=True)

    def canonical(self) -> Number:
        """In a form in which equal rational functions are written alike, and so are the same key."""
        return number_of(sympy.cancel(self.expression)) if self.expression.is_rational_function() else self

    @cached_property
    def may_be_zero(self) -> bool:
        """Whether it is 0 whatever its letters are."""
        return self.ranges.is_zero(self.expression)

    @property
    def is_whole(self) -> bool:
        return bool(self.expression.is_integer)

    @property
    def is_written_negative(self) -> bool:
        top, bottom = map(is_all_minus, sympy.fraction(self.expression))
        return top != bottom

    @property
    def letters(self) -> set[str]:
        return {symbol.name for symbol in self.expression.free_symbols}

    @property
    def typical(self) -> Number:
        return self.ranges.value_at(self.expression, self.ranges.samples[0])

    def require_whole(self) -> None:
        """Have the letters be whole, if that makes this number so."""
        loose = {symbol for symbol in self.expression.free_symbols if not symbol.is_integer}
        if any(letter.stays_real and letter.symbol in loose for letter in self.ranges.letters):
            raise RealForCount
        if loose and self.expression.xreplace({s: sympy.Symbol(s.name, integer=True) for s in loose}).is_integer:
            raise MustBeWhole({symbol.name for symbol in loose})

    def through(self, function: Operator, values: Sequence[Number]) -> Number:
        if function.name in ("abs", "min", "max") or not all(map(is_finite, values)):
            return _without_letters(function, values)
        _check_domain(function, values)
        try:
            return number_of(applied(function, [number_to_sympy(value) for value in values]))
        except NoClosedForm:
            self._no_digits()

    def _arithmetic(self, function: Operator, compute: Callable[..., Number], *values: Number) -> Number:
        return self.through(function, values)

    # Python asks the right operand first only if its class has the method itself, and a closed form may be on the left.
    def __radd__(self, other: Number) -> Number:
        return self.through(ADD, (other, self))

    def __rsub__(self, other: Number) -> Number:
        return self.through(SUBTRACT, (other, self))

    def __rmul__(self, other: Number) -> Number:
        return self.through(MULTIPLY, (other, self))

    def __rtruediv__(self, other: Number) -> Number:
        return self.through(DIVIDE, (other, self))

    def _is_beyond(self, other: Number, side: int) -> bool:
        """Whether it is above the other, or for a side of −1 below it."""
        if not is_finite(other):
            return sign(other) == -side
        try:
            return is_positive_within(current_ranges(), side * (self.expression - number_to_sympy(other)))
        except NoClosedForm:
            self._no_digits()

    def __lt__(self, other: Number) -> bool:
        return self._is_beyond(other, -1)

    def __le__(self, other: Number) -> bool:
        return not self > other

    def __gt__(self, other: Number) -> bool:
        return self._is_beyond(other, 1)

    def __ge__(self, other: Number) -> bool:
        return not self < other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lettered) and bool(self.expression == other.expression)

    def __hash__(self) -> int:
        return hash(self.expression)

    def __bool__(self) -> bool:
        return not self.may_be_zero

    def __format__(self, spec: str) -> str:
        return text_of(self.formula)

    def __repr__(self) -> str:
        return str(self.expression)


def _without_letters(function: Operator, values: Sequence[Number]) -> Number:
    """A choice between values, or arithmetic with an infinity, where only the signs of the others matter."""
    assert function.apply is not None
    if function.name in ("abs", "min", "max"):
        return function.apply(*values)
    if function.name not in (ADD.name, SUBTRACT.name, MULTIPLY.name, DIVIDE.name, NEGATE.name):
        raise NoMethod("No method here takes a function of both a letter and an infinity.")
    stand_in: Callable[[Any], int] = sign if function.name in "*/" else lambda value: 0
    return function.apply(*[stand_in(value) if isinstance(value, Lettered) else value for value in values])


def _check_domain(function: Operator, values: Sequence[Number]) -> None:
    """Asking for a sign also cuts the letters' ranges where the function stops having a value."""
    match function.name, values:
        case "/", (_, divisor) if sign(divisor) == 0:
            raise Undefined("Division by zero has no value.")
        case "ln", (operand,) if sign(operand) <= 0:
            raise Undefined("Only a number above 0 has a logarithm.")
        case "sqrt", (operand,) if sign(operand) < 0:
            raise Undefined("A negative number has no square root.")
        case "^", (base, exponent) if not number_to_sympy(exponent).is_integer and sign(base) < 0:
            raise Undefined("A negative number has no fractional power.")


def tidied(expression: Symbolic, ranges: Ranges, thorough: bool = False) -> Symbolic:
    """The shortest form of an expression, with the signs of its letters taken into account."""
    signed = ranges.with_signs(with_positive_brackets(with_powers_split(expression), ranges))
    return with_positive_brackets(ranges.without_signs(shortest_form(signed, thorough)), ranges)


def with_positive_brackets(expression: Symbolic, ranges: Ranges) -> Symbolic:
    """A probability is written with 1 − p, not p − 1. One point of the ranges decides, as the value is the same."""
    letters = {letter.symbol for letter in ranges.letters}

    def is_negative(bracket: Symbolic) -> bool:
        return (
            bool(bracket.is_Add and bracket.free_symbols <= letters and bracket.is_polynomial())
            and ranges.sign_at(bracket) < 0
        )

    def turned(product: Symbolic) -> Symbolic:
        factors = []
        for base, exponent in (factor.as_base_exp() for factor in sympy.Mul.make_args(product)):
            is_turned = exponent.is_integer and is_negative(base)
            factors += [sympy.S.NegativeOne**exponent, (-base) ** exponent] if is_turned else [base**exponent]
        return sympy.powsimp(sympy.Mul(*factors))

    return expression.replace(
        lambda part: part.is_Mul and any(is_negative(f.as_base_exp()[0]) for f in part.args), turned
    )


def number_of(expression: Symbolic, is_answer: bool = False) -> Number:
    """A SymPy expression as a number: a fraction, a closed form, or one with letters."""
    if expression.is_Rational:
        return Fraction(int(expression.p), int(expression.q))
    if expression.has(sympy.nan, sympy.zoo):
        raise Undefined("Division by zero has no value.")
    if expression.free_symbols:
        return Lettered(expression, is_answer)
    with suppress(NoClosedForm), keeping_formulas():
        return from_sympy(expression).value
    raise NoMethod("The formula needs a function that is not covered here.")
