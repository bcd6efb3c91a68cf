"""The tables and answer lines that the questions share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from probcli.core.errors import Limit
from probcli.core.formula.displays import matrix
from probcli.core.formula.expr import Num, Operand, Sym
from probcli.core.markov.chain import ByState, Chain
from probcli.core.numeric.numbers import total
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

PAIRED_STATES = Limit(250, "states for visits and limit, which have an answer for each pair")
# More states than this do not fit across a page, nor in the box of the answer.
FEW = 12


def grid(title: Cell, states: Sequence[str], rows: Mapping[int, ByState], totals: bool = False) -> Table:
    """A matrix with its rows and columns named. If that is too wide, each row lists the entries that it has."""
    columns = sorted(set(rows).union(*rows.values()))

    def in_full(i: int) -> list[Cell]:
        cells: list[Cell] = [states[i], *(Num(rows[i].get(j, 0)) for j in columns)]
        return [*cells, total(rows[i].values())] if totals else cells

    def as_list(i: int) -> list[Cell]:
        return [states[i], listed([say("{}: {}", states[j], Num(value)) for j, value in rows[i].items()], 4)]

    if len(columns) > FEW:
        return table(title, ["From", "To"], list(rows), as_list)
    header = ["From", *(states[j] for j in columns)]
    return table(title, [*header, "Total"] if totals else header, list(rows), in_full)


def column(title: str, chain: Chain, heading: Cell, values: ByState) -> Table:
    """A number for each state."""
    return table(title, ["State", heading], sorted(values), lambda i: [chain.states[i], values[i]])


def conclude_each(
    work: Work, chain: Chain, symbol: Callable[[int], Sym], values: Mapping[int, Any], meaning: Cell
) -> None:
    """A line of the answer for each state. Of many states, the likeliest."""
    shown = sorted(values)
    if len(shown) > FEW and not chain.has_letters:
        work.show(lambda: column("The distribution", chain, "Probability", values))
        shown = sorted(sorted(shown, key=values.__getitem__, reverse=True)[:3])
        meaning = say("{} None of the other {} states is likelier.", meaning, len(values) - len(shown))
    for i in shown:
        work.conclude(symbol(i), values[i], meaning if i == shown[-1] else None)


def conclude_matrix(work: Work, name: str, rows: Mapping[int, Mapping[int, Operand]]) -> None:
    """A square matrix as the answer. A large one stays in its table."""
    if len(rows) > FEW // 2:
        work.conclude(name, "as in the table above")
    else:
        work.conclude(Sym(name), matrix([row.get(j, 0) for j in rows] for row in rows.values()))


def answer_pairs(work: Work, chain: Chain, name: str, rows: Mapping[int, Mapping[int, Operand]]) -> None:
    """The answers `name.<from>.<to>`."""
    for i, row in rows.items():
        for j, value in row.items():
            work.answer((name, chain.states[i], chain.states[j]), value)


def has_room_for_pairs(work: Work, chain: Chain, name: str) -> bool:
    """Whether the answer `name` can be given for each pair of states. If not, a note says so."""
    if len(chain.states) > PAIRED_STATES.most:
        work.note("{} is left out. {}", name, str(PAIRED_STATES.error()))
    return len(chain.states) <= PAIRED_STATES.most
