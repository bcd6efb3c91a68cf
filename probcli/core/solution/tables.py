"""Tables and lists for the working, folded where they are long."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from probcli.core.formula.expr import Num, Sym
from probcli.core.solution.answers import Answer, Answers, leaves
from probcli.core.solution.blocks import Cell, Given, Phrase, Table, say

Item = TypeVar("Item")

MOST_ROWS = 24
_FIRST_ROWS, _LAST_ROWS = 14, 4


def table(
    title: Cell,
    header: Sequence[Cell],
    items: Sequence[Item],
    row: Callable[[Item], Sequence[Cell]],
    footer: Sequence[Cell] = (),
) -> Table:
    """A row for each item. A long table is folded, and `row` is called only for the items that show."""
    count = len(items)
    kept = range(count) if count <= MOST_ROWS else [*range(_FIRST_ROWS), *range(count - _LAST_ROWS, count)]
    rows = tuple(tuple(row(items[index])) for index in kept)
    return Table(title, tuple(header), rows, tuple(footer), _FIRST_ROWS, count - len(rows))


def givens(inputs: Sequence[Given]) -> Table | None:
    """How the problem was read."""

    def row(given: Given) -> tuple[Cell, ...]:
        shown = listed([given.typeset] if given.typeset else _entries(given.value))
        return (given.label, Sym(given.symbol), shown) if with_symbols else (given.label, shown)

    inputs = [given for given in inputs if given.shown]
    with_symbols = any(given.symbol for given in inputs)
    header = ("Given", "Symbol", "Value") if with_symbols else ("Given", "Value")
    return table(None, header, inputs, row) if inputs else None


def _entries(value: Answer | Answers | Sequence[Answer]) -> list[Cell]:
    if isinstance(value, Mapping):
        return [say("{} = {}", ".".join(path), _as_typed(leaf)) for path, leaf in leaves(value)]
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_as_typed(entry) for entry in value[: MOST_ROWS + 1]]
    return [_as_typed(value)]


def _as_typed(value: Answer) -> Cell:
    return value if value is None or isinstance(value, str | bool) else Num(value)


def listed(cells: Sequence[Cell], most: int = 12) -> Phrase:
    """Cells with commas between, cut short where there are many."""
    shown = cells[:most]
    return say(", ".join(["{}"] * len(shown)) + ", …" * (len(cells) > most), *shown)
