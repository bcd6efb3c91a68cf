"""Numbers that keep their formula: 0.864665 that knows it is 1 − e⁻².

Inside `keeping_formulas()`, evaluating a tree of exact numbers gives a `ClosedForm` wherever it would give a `Real`,
and arithmetic carries the formula along. Any code that works on numbers then yields closed forms unchanged. A value
that came from an integral or a search has no formula, and nor has anything computed from it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from fractions import Fraction
from functools import cached_property

from probcli.core.context import holding
from probcli.core.errors import InputError
from probcli.core.formula.constants import simplified
from probcli.core.formula.expr import (
    ADD,
    APPLYING,
    DIVIDE,
    MULTIPLY,
    NEGATE,
    SUBTRACT,
    Expr,
    Num,
    Operator,
    apply_plainly,
    length,
    rewrite,
)
from probcli.core.numeric.numbers import divide, is_finite, is_lettered, sign, whole_part
from probcli.core.numeric.real import Imprecise, Number, Real, real, working_digits

# In nodes. A longer formula says less than its number, and only a short one stands for its number inside another.
_LONGEST_KEPT, _LONGEST_SHOWN, _LONGEST_INSIDE = 400, 48, 8
# Two closed forms that agree to so many digits, and that algebra cannot tell apart, are taken to be equal.
_DIGITS_OF_A_TIE = 1_000

# The names of the letters of the problem that is being solved.
LETTERS: ContextVar[Collection[str]] = ContextVar("letters", default=())


class ClosedForm(Real):
    """A `Real` with the formula that gave it."""

    def __init__(self, value: Real, tree: Expr, size: int) -> None:
        super().__init__(value.mid, value.error, value.rough)
        self.tree, self.size = tree, size

    def canonical(self) -> Number:
        """In a form that serves as a key."""
        return self

    @property
    def typical(self) -> Number:
        """Its value with any letters at one point of their ranges, by which to put things in order for print."""
        return self

    def require_whole(self) -> None:
        """Say that this number is used as a count, which is news only to one with letters."""

    @cached_property
    def formula(self) -> Expr | None:
        """As a textbook would print it. None if it is too long to read, or disagrees with the number."""
        with numbers_only():
            try:
                tree = simplified(self.tree)
                agrees = real(tree.value - real(self)).may_be_zero
            except InputError:
                return None
        return tree if agrees and length(tree) <= _LONGEST_SHOWN else None

    @property
    def spelling(self) -> Expr | None:
        """The formula, if it is short enough to stand for the number inside another, as π/2 is."""
        return self.formula if self.formula and length(self.formula) <= _LONGEST_INSIDE else None

    def settled(self) -> Number:
        """This number in its simplest form, which for √2·√2 is the fraction 2."""
        formula = self.formula
        if formula is None:
            return real(self)
        return formula.number if isinstance(formula, Num) else self

    def through(self, function: Operator, values: Sequence[Number]) -> Number:
        """`function` of `values`, of which this is one."""
        return _with_formula(function, function.apply, values)

    def _arithmetic(self, function: Operator, compute: Callable[..., Number], *values: Number) -> Number:
        return _with_formula(function, compute, values)

    def __add__(self, other: Number) -> Number:
        return self._arithmetic(ADD, operator.add, self, other) if isinstance(other, Number) else NotImplemented

    def __radd__(self, other: Number) -> Number:
        return self._arithmetic(ADD, operator.add, other, self)

    def __sub__(self, other: Number) -> Number:
        return self._arithmetic(SUBTRACT, operator.sub, self, other) if isinstance(other, Number) else NotImplemented

    def __rsub__(self, other: Number) -> Number:
        return self._arithmetic(SUBTRACT, operator.sub, other, self)

    def __mul__(self, other: Number) -> Number:
        return self._arithmetic(MULTIPLY, operator.mul, self, other) if isinstance(other, Number) else NotImplemented

    def __rmul__(self, other: Number) -> Number:
        return self._arithmetic(MULTIPLY, operator.mul, other, self)

    def __truediv__(self, other: Number) -> Number:
        return self._arithmetic(DIVIDE, operator.truediv, self, other) if isinstance(other, Number) else NotImplemented

    def __rtruediv__(self, other: Number) -> Number:
        return self._arithmetic(DIVIDE, operator.truediv, other, self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Number) or is_lettered(other) or real(self) != other:
            return False
        return (isinstance(other, ClosedForm) and self.tree == other.tree) or compare(self, other) == 0

    __hash__ = Real.__hash__

    def __neg__(self) -> Number:  # type: ignore[override]
        return self._arithmetic(NEGATE, operator.neg, self)

    def __abs__(self) -> Number:  # type: ignore[override]
        return -self if self < 0 else self


def _bare(values: Sequence[Number]) -> list[Number]:
    return [real(value) if isinstance(value, ClosedForm) else value for value in values]


def _with_formula(function: Operator, compute: Callable[..., Number] | None, values: Sequence[Number]) -> Number:
    """The function is given bare numbers: the series that it sums inside are no formula for its value."""
    assert compute is not None
    result = compute(*_bare(values))
    if type(result) is not Real or not is_finite(result) or Real in map(type, values):
        return result
    operands = [(value.tree, value.size) if isinstance(value, ClosedForm) else (Num(value), 1) for value in values]
    size = 1 + sum(size for _, size in operands)
    return ClosedForm(result, function(*(tree for tree, _ in operands)), size) if size <= _LONGEST_KEPT else result


def _floor(value: Number) -> Number:
    """Next to a whole number the formula decides, so that ⌊1 − e⁻¹²⁰⌋ is 0."""
    whole = whole_part(value)
    return whole if isinstance(whole, Real) or compare(value, whole) >= 0 else whole - 1


_STEPS: dict[str, Callable[..., Number]] = {
    "floor": _floor,
    "ceil": lambda value: -_floor(-value),
    "mod": lambda value, modulus: value - modulus * _floor(divide(value, modulus)),
}


def _apply_keeping_formulas(function: Operator, values: Sequence[Number]) -> Number:
    for value in values:
        if isinstance(value, ClosedForm) and value.has_letters:
            return value.through(function, values)
    if function.name in _STEPS and any(isinstance(value, ClosedForm) for value in values):
        return _STEPS[function.name](*values)
    if function.sympy or function.definition:
        with numbers_only():
            return _with_formula(function, function.apply, values)
    return apply_plainly(function, _bare(values))


def keeping_formulas() -> AbstractContextManager[None]:
    """Trees evaluated inside give closed forms, and may hold letters."""
    return holding(APPLYING, _apply_keeping_formulas)


def numbers_only() -> AbstractContextManager[None]:
    """Trees evaluated inside give bare numbers, which is quicker in the loop of a series or an integral."""
    return holding(APPLYING, apply_plainly)


def formula_of(value: object) -> Expr | None:
    """The closed form of a value that is no fraction, if it has one."""
    return value.formula if isinstance(value, ClosedForm) else None


def require_whole(value: Number) -> None:
    """Say that a value is used as a count. If that makes letters whole, the problem is started again."""
    if isinstance(value, ClosedForm):
        value.require_whole()


def settled(value: Number) -> Number:
    """`value` in its simplest form."""
    return value.settled() if isinstance(value, ClosedForm) else value


def spelled_out(tree: Expr) -> Expr:
    """For print: numbers with letters, and those with a short closed form, give way to their formulas."""
    return rewrite(
        tree, lambda n: n.number.spelling if isinstance(n, Num) and isinstance(n.number, ClosedForm) else None
    )


def compare(left: Number, right: Number) -> int:
    """The sign of left − right, where √2·√2 ties with 2 and 1 − e⁻¹²⁰ does not tie with 1.

    Numbers with no formula tie if their error bounds overlap.
    """
    if not (is_finite(left) and is_finite(right) and (isinstance(left, Real) or isinstance(right, Real))):
        return (left > right) - (left < right)
    gap = left - right
    if not isinstance(gap, Real) or gap.has_letters or not gap.may_be_zero:
        return sign(gap)
    if not isinstance(gap, ClosedForm):
        return 0
    try:
        with numbers_only(), working_digits(_DIGITS_OF_A_TIE):
            return sign(simplified(gap.tree).value)
    except Imprecise:
        return 0


def is_zero(value: Number) -> bool:
    """Whether a value is 0 as far as can be told; one with letters, whatever they stand for."""
    if isinstance(value, int | Fraction) or value.has_letters:
        return not value
    return compare(value, 0) == 0
