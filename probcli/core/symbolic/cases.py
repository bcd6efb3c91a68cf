"""A problem with letters, solved case by case.

It is solved as if for numbers. Where a comparison comes out differently in different parts of a letter's range, the
range is cut there and the problem is started again on each side. A case in which the problem makes no sense, such as a
rate below 0, is dropped: that is how a letter's range follows from its use.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import sympy

from probcli.core.errors import InputError, Limit, NoMethod, PastLimit
from probcli.core.formula.closed import keeping_formulas
from probcli.core.numeric.real import Imprecise, Number
from probcli.core.symbolic.bridge import Symbolic, number_to_sympy
from probcli.core.symbolic.letters import MustBeWhole, RealForCount, number_of
from probcli.core.symbolic.ranges import Letter, Ranges, current_ranges, within
from probcli.core.symbolic.signs import Undecided

CUTS = Limit(40, "cuts in the ranges of a problem's letters, one inside another", "Narrow them, as in 'a < b'.")

Outcome = TypeVar("Outcome")


class Case(NamedTuple, Generic[Outcome]):
    ranges: Ranges
    outcome: Outcome


class _AtFraction(NoMethod):
    """A count would be cut at a point such as m/2. With the letters in another order, m is cut at 2r."""

    def __init__(self, name: str, point: Symbolic) -> None:
        super().__init__(f"The answer changes its form where the whole number {name} passes {point}.")
        self.name = name


class _Senseless(Exception):
    """A case that was refused. If all are, the reason given is that of the one that made the most `progress`.

    That is measured by how many signs it had asked for, and then by how many bounds it has: 0 < p < 1 beats p > 1.
    """

    def __init__(self, error: InputError, ranges: Ranges) -> None:
        ends = [end for letter in ranges.letters for end in (letter.low, letter.high)]
        self.error, self.progress = error, (len(ranges.signs), sum(not end.is_infinite for end in ends))


def value_of(name: str) -> Number:
    """A letter as a number, in the case that is being solved."""
    letter = current_ranges()[name]
    return number_of(letter.symbol if letter.value is None else letter.value)


def solve_in_cases(
    compute: Callable[[], Outcome], names: Sequence[str], smooth: Collection[str] = (), real: Collection[str] = ()
) -> list[Case[Outcome]]:
    """`compute` in each case of the letters' ranges in which it makes sense. It gets the letters from `value_of`.

    Letters may turn out to be counts, unless they are `real`. Single points of a `smooth` letter are not solved.
    """
    whole, kept_real, first = set[str](), set[str](), set[str]()
    while True:
        # A count is cut only at whole numbers, so its bounds must not hold the other letters: it comes before them.
        ordered = sorted(names, key=lambda name: (name not in whole, name not in first))
        ranges = Ranges(tuple(Letter(name, name in whole, stays_real=name in kept_real) for name in ordered))
        try:
            with keeping_formulas():
                return _cases(compute, ranges, smooth, depth=0)
        except MustBeWhole as found:
            kept_real |= found.names.intersection(real)
            whole |= found.names - kept_real
        except _AtFraction as cut:
            if first:
                raise
            first.add(cut.name)
        except _Senseless as refusal:
            raise refusal.error from None


def _cases(compute: Callable[[], Outcome], ranges: Ranges, smooth: Collection[str], depth: int) -> list[Case[Outcome]]:
    CUTS.check(depth)
    try:
        with within(ranges):
            return [Case(ranges, compute())]
    except Undecided as cut:
        letter, parts = cut.letter, list(filter(None, _cut(ranges, cut.letter, cut.point)))
    except (NoMethod, PastLimit, Imprecise):
        raise
    except InputError as error:
        raise _Senseless(error, ranges) from None
    return _each_part(compute, parts, letter, smooth, depth)


def _each_part(
    compute: Callable[[], Outcome], parts: list[Ranges], letter: Letter, smooth: Collection[str], depth: int
) -> list[Case[Outcome]]:
    found: list[Case[Outcome]] = []
    refusals: list[_Senseless] = []
    for part in parts:
        # The edge of a real letter's range is left out of it.
        if part[letter.name].value is not None and not letter.whole and (refusals or letter.name in smooth):
            continue
        try:
            found += _cases(compute, part, smooth, depth + 1)
        except _Senseless as refusal:
            refusals.append(refusal)
    if not found and refusals:
        raise max(refusals, key=lambda refusal: refusal.progress)
    return found


def _cut(ranges: Ranges, letter: Letter, point: Symbolic) -> list[Ranges | None]:
    """The ranges above the point, below it and at it. None for one that is empty."""
    low, high = (sympy.floor(point), sympy.ceiling(point)) if letter.whole else (point, point)
    if letter.whole and low.has(sympy.floor):
        raise _AtFraction(letter.name, point)
    sides = [replace(letter, low=low), replace(letter, high=high)]
    parts = [*map(ranges.changed, sides), ranges.changed(replace(letter, value=point)) if low == high else None]
    return [part if part and part.samples else None for part in parts]


class Stretch(NamedTuple, Generic[Outcome]):
    """A range of one variable, with its ends if that is whole, and what holds there."""

    low: Number
    high: Number
    outcome: Outcome


def along(
    name: str, low: Number, high: Number, whole: bool, compute: Callable[[Number], Outcome]
) -> list[Stretch[Outcome]]:
    """`compute` of a variable that runs from low to high, as a new letter: a formula for each stretch, in order.

    Unlike a problem's own letters, it takes every value in its range, so a refusal anywhere is passed on.
    """
    outer, margin = current_ranges(), int(whole)
    letter = Letter(name, whole, number_to_sympy(low) - margin, number_to_sympy(high) + margin, is_variable=True)
    return list(_stretches(outer.with_letter(letter), name, compute, depth=0))


def _stretches(
    ranges: Ranges, name: str, compute: Callable[[Number], Outcome], depth: int
) -> Iterator[Stretch[Outcome]]:
    CUTS.check(depth)
    letter = ranges[name]
    try:
        with within(ranges), keeping_formulas():
            outcome = compute(value_of(name))
    except MustBeWhole as wanted:
        if name in wanted.names:
            raise RealForCount from None
        raise
    except Undecided as cut:
        if cut.letter.name != name:
            raise
        above, below, at = _cut(ranges, letter, cut.point)
        for part in filter(None, (below, at if letter.whole else None, above)):
            yield from _stretches(part, name, compute, depth + 1)
    else:
        low, high = map(number_of, letter.ends)
        yield Stretch(low, high, outcome)


def fresh_name(wanted: str) -> str:
    """A name for one more letter."""
    taken = {letter.name for letter in current_ranges().letters}
    return next(name for name in (wanted, *"tuvws", *(f"t{i}" for i in range(len(taken)))) if name not in taken)
