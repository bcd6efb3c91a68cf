"""A definite integral or sum of one of our trees in closed form, checked against a number before it is given."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import sympy

from probcli.core.errors import InputError, NoMethod, Undefined
from probcli.core.formula.closed import LETTERS, numbers_only, spelled_out
from probcli.core.formula.expr import Expr, Num, Sym, evaluate, rewrite
from probcli.core.formula.integrals import integral_of, series_of
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import Number, real, working_digits
from probcli.core.symbolic.bridge import Symbolic, from_sympy, number_to_sympy, to_sympy
from probcli.core.symbolic.budget import SECONDS, within_budget
from probcli.core.symbolic.calculus import Divergent, Integral, integrate
from probcli.core.symbolic.cases import value_of
from probcli.core.symbolic.forms import printable_form, shortest_form
from probcli.core.symbolic.letters import number_of, tidied
from probcli.core.symbolic.ranges import Letter, Ranges, Sample, current_ranges
from probcli.core.symbolic.series import summation
from probcli.core.symbolic.signs import sign_within

_CHECKS, _DIGITS_OF_A_CHECK = 2, 12
# A closed form is not worth a long wait where the number is already known.
_SECONDS_BESIDE_A_NUMBER = 1.5


def in_closed_form(
    tree: Expr, name: str, low: Number, high: Number, whole: bool, known: Number | None = None
) -> tuple[Number, Expr | None, str]:
    """The integral, or if `whole` the sum, of `tree` over `name`. Raises `NoMethod`, or `Diverges`.

    With it come the antiderivative and the name of the rule that gave it, where there are such.
    It is checked against the `known` value, or without one against the numerical value at some values of the letters.
    """
    ranges, seconds = current_ranges(), SECONDS if known is None else _SECONDS_BESIDE_A_NUMBER
    try:
        body, ends = to_sympy(tree, {name: _VARIABLE[whole]}), (number_to_sympy(low), number_to_sympy(high))
        found = _evaluated(body, *ends, whole, ranges, seconds)
        if found is None or not _agrees(found.value, tree, name, (low, high), whole, known):
            raise NoClosedForm
    except NoClosedForm as failure:
        noun = "sum" if whole else "integral"
        if isinstance(failure, Divergent) and known is None:
            raise Diverges(f"The {noun} diverges.") from None
        raise NoMethod(f"The {noun} has no closed form here.") from None
    return number_of(found.value), _antiderivative(found, name), found.rule


def left_as_it_is(tree: Expr, name: str, low: Number, high: Number, whole: bool) -> Number:
    """The integral or sum itself, as a number with letters."""
    ranges, x = current_ranges(), Letter(name, whole).symbol
    symbols = {letter.name: letter.symbol for letter in ranges.letters} | {name: x}
    with suppress(NoClosedForm):
        body = to_sympy(from_sympy(printable_form(tidied(to_sympy(tree, {name: x}), ranges))), symbols)
        write = sympy.Sum if whole else sympy.Integral
        return number_of(write(body, (x, number_to_sympy(low), number_to_sympy(high))))
    raise NoMethod


def summed_at(value: Number, letters: Mapping[str, Number]) -> Number:
    """A formula with finite sums in it, once its letters have values."""
    formula = number_to_sympy(value)
    with suppress(NoClosedForm), within_budget():
        return number_of(formula.subs({x: number_to_sympy(letters[x.name]) for x in formula.free_symbols}).doit())
    raise NoMethod


def as_function(value: Number, letter: str, name: str) -> Expr:
    """A number in which `letter` stood for a variable, as a tree in that variable's `name`."""

    def variable_or_number(node: Expr) -> Expr | None:
        if not isinstance(node, Sym):
            return None
        if node.name not in LETTERS.get():  # It is the variable of an integral or a sum that was left undone.
            raise NoMethod
        return Sym(name) if node.name == letter else Num(value_of(node.name))

    return rewrite(spelled_out(Num(value)), variable_or_number)


_VARIABLE = {False: sympy.Dummy("x", real=True), True: sympy.Dummy("k", integer=True)}
_POSITIVE = sympy.Dummy("x", positive=True)


@lru_cache(maxsize=256)
def _evaluated(
    body: Symbolic, low: Symbolic, high: Symbolic, whole: bool, ranges: Ranges, seconds: float
) -> Integral | None:
    """None where there is no closed form, which is worth remembering too: a problem may be solved several times."""
    body, low, high = map(ranges.with_signs, (body, low, high))
    x = _POSITIVE if not whole and low.is_extended_nonnegative else _VARIABLE[whole]

    def plain(expression: Symbolic) -> Symbolic:
        return ranges.without_signs(expression.xreplace({x: _VARIABLE[whole]}))

    arguments = body.xreplace({_VARIABLE[whole]: x}), x, low, high, lambda part: sign_within(ranges, plain(part))
    try:
        with within_budget(seconds):
            found = Integral(summation(*arguments)) if whole else integrate(*arguments)
    except Divergent:
        raise
    except NoClosedForm:
        return None
    antiderivative = None if found.antiderivative is None else plain(shortest_form(found.antiderivative))
    return Integral(plain(shortest_form(found.value)), antiderivative, found.rule)


def _antiderivative(found: Integral, name: str) -> Expr | None:
    if found.antiderivative is None:
        return None
    try:
        return from_sympy(printable_form(found.antiderivative.xreplace({_VARIABLE[False]: sympy.Symbol(name)})))
    except NoClosedForm:
        return None


def _agrees(
    value: Symbolic, tree: Expr, name: str, ends: tuple[Number, Number], whole: bool, known: Number | None
) -> bool:
    def agrees_at(sample: Sample) -> bool:
        def at_sample(node: Expr) -> Expr | None:
            is_letter = isinstance(node, Num) and is_lettered(node.number)
            return Num(evaluate(from_sympy(to_sympy(node)), sample)) if is_letter else None

        body, low, high = (rewrite(part, at_sample) for part in (tree, Num(ends[0]), Num(ends[1])))
        arguments = (body, name, low.value, high.value)
        number, _ = series_of(*arguments) if whole else integral_of(*arguments, digits=_DIGITS_OF_A_CHECK)
        with suppress(Undefined):
            return is_near(from_sympy(value.xreplace(current_ranges().exactly(sample))).value, number)
        return False

    try:
        with numbers_only(), working_digits(2 * _DIGITS_OF_A_CHECK + 4):
            if known is not None:
                return is_near(from_sympy(value).value, known)
            return all(map(agrees_at, current_ranges().samples[:_CHECKS]))
    except InputError as error:
        if isinstance(error, Undefined) and known is None:
            raise  # What is to be integrated has no value in this case of the letters.
        return False


def is_near(formula_value: Number, number: Number) -> bool:
    """Whether a formula's value agrees with a number, as far as that number's error bound goes or to 12 digits."""
    gap = real(real(formula_value) - real(number))
    return abs(gap.mid) <= 4 * gap.error + abs(real(number).mid).scaleb(-_DIGITS_OF_A_CHECK)
