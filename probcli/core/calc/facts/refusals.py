"""The two ways in which facts can fail a question: they say too little, or they cannot all be true."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from probcli.core.calc.language.trees import written
from probcli.core.errors import InputError
from probcli.core.formula.expr import Call
from probcli.core.numeric.digits import typed
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number

Solved = TypeVar("Solved")


class LeftOpen(InputError):
    """The facts allow more than one answer."""


class Contradiction(InputError):
    """No probabilities fit all the facts."""


def as_text(value: Number) -> str:
    """A number for a message."""
    return written(value) if is_lettered(value) else typed(value)


def consistent(facts: Sequence[Call], solve: Callable[[Sequence[Call]], Solved]) -> Solved:
    """What `solve` makes of the facts, or else an error that names some which contradict each other."""
    try:
        return solve(facts)
    except Contradiction:
        raise _smallest_contradiction(facts, solve) from None


def _smallest_contradiction(facts: Sequence[Call], solve: Callable[[Sequence[Call]], object]) -> Contradiction:
    """None of the facts that it names can be spared."""
    needed = list(facts)
    for fact in facts:
        without = [other for other in needed if other is not fact]
        try:
            solve(without)
        except Contradiction:
            needed = without
        except InputError:
            continue
    if len(needed) == 1:
        return Contradiction(f"The fact {written(needed[0])} is impossible.")
    return Contradiction(
        f"These facts contradict each other: {'; '.join(map(written, needed))}. Check them for a slip."
    )
