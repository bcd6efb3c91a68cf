"""What every solver produces: the problem as read, blocks of working, and named answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from probcli.core.expr import Expr
from probcli.core.real import Number, Real

Answer: TypeAlias = Number | str | bool | None
Answers: TypeAlias = Mapping[str, "Answer | Answers"]
Path: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Phrase:
    """Prose whose numbers and formulas wait to be formatted. Each `{}` takes a part; users' text is a part."""

    template: str
    parts: tuple[Cell, ...]


Cell: TypeAlias = Answer | Expr | Phrase


def say(template: str, *parts: Cell) -> Phrase:
    return Phrase(template, parts)


class Given(NamedTuple):
    """One input as it was read. `name` is its key in JSON."""

    name: str
    label: str
    symbol: str
    value: Answer | Answers | Sequence[Answer]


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
    """A line of the final answer: `symbol = value`, and what that means."""

    symbol: Cell
    value: Cell
    meaning: Cell = None


Block: TypeAlias = Step | Table | Chart | Heading | Remark


class Solution(NamedTuple):
    command: str
    digits: int
    inputs: tuple[Given, ...]
    # Blocks are built on demand, so that a script pays for no table or chart.
    blocks: Callable[[], Sequence[Block]]
    values: Answers
    conclusions: tuple[Conclusion, ...]
    notes: tuple[Cell, ...]
    # The answer that -q prints; empty for all of them.
    main: str
    # Whether -q and --get print a group of one as a bare value.
    bare: bool
    # The group that holds the answers once for each label, under --by or --sweep.
    repeated: str
    # Lines that take the place of all other output, such as random draws.
    stream: Callable[[], Iterable[str]] | None

    def numbers(self) -> Iterator[Number]:
        """The numbers of the problem as it was given; of a long list, the first few."""
        for given in self.inputs:
            value = given.value
            entries = (
                value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
            )
            yield from (entry for entry in islice(entries, 100) if isinstance(entry, Number))


def leaves(answers: Answers, prefix: Path = ()) -> Iterator[tuple[Path, Answer]]:
    for name, value in answers.items():
        if isinstance(value, dict):
            yield from leaves(value, (*prefix, name))
        else:
            yield (*prefix, name), value  # type: ignore[misc]


def reals(answers: Answers, prefix: Path = ()) -> Iterator[tuple[Path, Real]]:
    """The leaves that carry an error bound. One that is shared within a group comes once."""
    seen: set[int] = set()
    for name, value in answers.items():
        if type(value) is dict:
            yield from reals(value, (*prefix, name))
        elif type(value) is Real and id(value) not in seen:
            seen.add(id(value))
            yield (*prefix, name), value


def look_up(answers: Answers, name: str) -> Answer | Answers:
    """The answer or group of that dotted name, or KeyError. A label may hold dots; a value wins over a group."""
    found = list(_matches(answers, name))
    if not found:
        raise KeyError(name)
    return min(found, key=lambda value: isinstance(value, Mapping))


def _matches(answers: Answers, name: str) -> Iterator[Answer | Answers]:
    if name in answers:
        yield answers[name]
    for cut in (index for index, character in enumerate(name) if character == "."):
        if isinstance(group := answers.get(name[:cut]), Mapping):
            yield from _matches(group, name[cut + 1 :])
