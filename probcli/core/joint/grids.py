"""Tables for the working of `joint`."""

from collections.abc import Callable
from typing import TypeAlias

from probcli.core.formula.expr import Num
from probcli.core.joint.table import Joint, Outcome
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table

MOST_COLUMNS = 12

# The total of a row or a column, by its level.
Totals: TypeAlias = Callable[[str], Cell] | None


def grid(
    joint: Joint, title: Cell, cell: Callable[[str, str], Cell], right: Totals = None, bottom: Totals = None
) -> Table:
    """A row for each level of the first variable, and a column for each of the second. `bottom("")` is the corner."""
    (first, rows), (second, every_column) = joint.levels.items()
    columns = every_column[:MOST_COLUMNS]
    folded = []
    if len(columns) < len(every_column):
        title, folded = say("{}, for {} of {} columns", title, len(columns), len(every_column)), ["…"]

    def row(level: str) -> list[Cell]:
        cells = [level, *(cell(level, column) for column in columns), *folded]
        return [*cells, right(level)] if right else cells

    header: list[Cell] = [f"{first} \\ {second}", *columns, *folded]
    footer: list[Cell] = ["Total", *map(bottom, columns), *folded] if bottom else []
    if right:
        header.append("Total")
    if right and bottom:
        footer.append(bottom(""))
    return table(title, header, rows, row, footer)


def with_margins(joint: Joint, title: str, scale: Number) -> Table:
    """The probabilities of two variables times `scale`, with the totals of the rows and the columns."""
    down, across = joint.marginals.values()

    def cell(*outcome: str) -> Cell:
        return Num(joint.chance(outcome) * scale)

    return grid(joint, title, cell, lambda a: Num(down[a] * scale), lambda b: Num(across.get(b, 1) * scale))


def outcomes(joint: Joint) -> Table:
    """A row for each outcome, of any number of variables."""

    def weights(count: Number, chance: Number) -> list[Cell]:
        return [count, Num(chance)] if joint.counts else [Num(chance)]

    def row(outcome: Outcome) -> list[Cell]:
        return [*outcome, *weights(joint.weights[outcome], joint.chance(outcome))]

    header = [*joint.names, "Count", "Probability"] if joint.counts else [*joint.names, "Probability"]
    footer = ["Total", *("" for _ in joint.names[1:]), *weights(joint.size, 1)]
    return table("Joint distribution", header, list(joint.weights), row, footer)


def marginals(joint: Joint) -> Table:
    """A row for each level of each variable."""
    rows = [(name, level, Num(p)) for name, margin in joint.marginals.items() for level, p in margin.items()]
    title = "Marginals: each adds up the rows that have its level"
    return table(title, ("Variable", "Level", "Probability"), rows, lambda row: row)
