"""The pieces that a worked solution is made of. Renderers know these, and nothing of commands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from probcli.core.formula.expr import Expr
from probcli.core.numeric.real import Number
from probcli.core.solution.answers import Answer, Answers


@dataclass(frozen=True)
class Phrase:
    """Prose whose numbers and formulas wait to be formatted. Each `{}` takes a part; users' text is a part."""

    template: str
    parts: tuple[Cell, ...]


Cell: TypeAlias = Answer | Expr | Phrase


def say(template: str, *parts: Cell) -> Phrase:
    """Prose with numbers, formulas or users' text in it: `say("The mean is {}.", mean)`."""
    return Phrase(template, parts)


class Given(NamedTuple):
    """One input as it was read. `name` is its key in JSON. One that a table of terms repeats is not `shown`.

    `typeset` is a value that was typed as a formula, as that formula.
    """

    name: str
    label: str
    symbol: str
    value: Answer | Answers | Sequence[Answer]
    shown: bool = True
    typeset: Expr | None = None


class Step(NamedTuple):
    """A chain of equal things: for a computed step its symbol, formula, numbers put in and terms."""

    id: str
    title: str
    formula: tuple[Expr, ...]
    working: tuple[Expr, ...] = ()
    value: Number | None = None
    remark: Cell = None


class Table(NamedTuple):
    """`folded` rows are left out after the first `fold_at`."""

    title: Cell
    header: tuple[Cell, ...]
    rows: tuple[tuple[Cell, ...], ...]
    footer: tuple[Cell, ...] = ()
    fold_at: int = 0
    folded: int = 0


class Series(NamedTuple):
    """Bars, a curve or points. `x` holds labels or numbers; `marked` flags the event, or what stands out."""

    name: str
    kind: Literal["bars", "curve", "points"]
    x: Sequence[float] | Sequence[str]
    y: Sequence[float]
    marked: Sequence[bool] = ()


class Chart(NamedTuple):
    """`marked_name` says what the marked part of a series is."""

    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    marked_name: str = ""


class Heading(NamedTuple):
    text: Cell


class Remark(NamedTuple):
    text: Cell


class Conclusion(NamedTuple):
    """A line of the final answer: `symbol = value`, and what that means. `formula` is the value's closed form."""

    symbol: Cell
    value: Cell
    meaning: Cell = None
    formula: Expr | None = None


Block: TypeAlias = Step | Table | Chart | Heading | Remark
# A block that costs something to build, and is built only for output that shows it.
Deferred: TypeAlias = Callable[[], Block | None]
