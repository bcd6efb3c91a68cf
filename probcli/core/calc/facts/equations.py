"""What a problem says of its letters: facts beside `~`, totals that must be 1, and facts that say one thing twice.

While letters are being fixed, the problem is set up inside `gathering`. An equality that would be refused is then
written down and taken to hold. At any other time it is refused as usual, which checks the solution.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from probcli.core.context import holding
from probcli.core.formula.closed import is_zero, spelled_out
from probcli.core.formula.expr import Call, Expr, symbols
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number


class Demand(NamedTuple):
    """Two numbers that must be equal, and the reason."""

    reason: str
    left: Number
    right: Number


@dataclass
class Gathering:
    """The demands so far, in a problem with these `letters` and so many `facts`."""

    letters: list[str]
    facts: int
    asks_for_a_letter: bool
    demands: list[Demand] = field(default_factory=list)


_current: ContextVar[Gathering | None] = ContextVar("gathering", default=None)


@contextmanager
def gathering(into: Gathering) -> Iterator[list[Demand]]:
    """The demands that are made inside."""
    with holding(_current, into):
        yield into.demands


def is_gathering() -> bool:
    return _current.get() is not None


def demand(reason: str, left: Number, right: Number) -> None:
    """Write down an equation. Only for use inside `gathering`."""
    current = _current.get()
    assert current is not None
    if all(earlier.reason != reason or earlier.left != left for earlier in current.demands):
        current.demands.append(Demand(reason, left, right))


def fixes_letters(reason: str, left: Number, right: Number = 1) -> bool:
    """Whether `left = right` has been written down as an equation for the letters, and so may be taken to hold."""
    if not is_gathering() or not is_lettered(left - right) or is_zero(left - right):
        return False
    demand(reason, left, right)
    return True


def total_fixes_letters(total: Number, formula: Expr, *limits: Expr) -> bool:
    """The same for the total of a pdf or pmf that has no constant to find, such as a·x + b.

    A formula such as x^a is rather taken up to a constant, unless the problem shows that its letters have values.
    """
    current = _current.get()
    if current is None:
        return False
    letters = {name for tree in (formula, *limits) for name in symbols(spelled_out(tree)) if name in current.letters}
    is_sum = isinstance(formula, Call) and formula.name in ("+", "-")
    are_sought = current.facts or current.asks_for_a_letter or is_sum
    return bool(are_sought) and len(letters) > current.facts and fixes_letters("The total probability is 1", total)
