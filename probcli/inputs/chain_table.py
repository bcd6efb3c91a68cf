"""A Markov chain from data: a path, a grid, or a row for each move."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from probcli.core.data import NON_NEGATIVE
from probcli.core.errors import InputError, listing, shorten
from probcli.core.formula.expr import Expr, Operand, sum_of
from probcli.core.markov.models import STATES, ChainModel, estimated
from probcli.core.numeric.numbers import is_whole
from probcli.core.numeric.real import Number
from probcli.inputs.choosing import COUNT_NAMES
from probcli.inputs.files.cells.totals import TOTAL
from probcli.inputs.files.table import Row
from probcli.inputs.options.chains import entry, mended, names_for, state_names
from probcli.inputs.options.values import Values
from probcli.inputs.source import Source

_PROBABILITY_NAMES = ("p", "prob", "probability")
_FROM_NAMES, _TO_NAMES = ("from", "source"), ("to", "target")

Moves = Mapping[tuple[str, str], Operand]


def read_chain(source: Source, states: Values | None, epsilon: Number | None) -> ChainModel:
    """One column is a path. A square of numbers is a grid. Otherwise the columns are from, to, and perhaps a weight."""
    columns = source.chosen or [name for name in source.columns if name != source.row_names]
    if len(columns) == 1:
        moves = _path(source, columns[0])
        return _counted(source, _ordered(moves, states), moves, epsilon)
    rows = source.rows()
    top = list(islice(rows, len(source.columns) + 1))
    if not source.chosen and (grid := _as_grid(source, top)):
        names, moves = _grid_moves(source, grid, top, states)
        are_counts = _look_like_counts(source, "The cells of the grid", moves)
    else:
        moves, are_counts = _listed_moves(source, _in_order(source, columns), chain(top, rows))
        names = _ordered(moves, states)
    if are_counts:
        return _counted(source, names, moves, epsilon)
    if epsilon is not None:
        raise InputError(f"--epsilon smooths counts, but {source.name} holds probabilities.")
    return _stated(source, names, moves)


def _path(source: Source, column: str) -> Moves:
    """How often each move is made. None is counted across a missing value, and each state is there, if only with 0."""
    moves: Counter[tuple[str, str]] = Counter()
    place, seen, previous = source.columns.index(column), set[str](), None
    for row in source.rows():
        state: str | None = row.cells[place]
        if state not in seen and source.is_missing(row, column):
            source.leave_out(row)
            source.remark("No move is counted across a missing value.")
            state = None
        elif state is not None and state not in seen:
            seen.add(state)
            STATES.check(len(seen))
            moves[state, state] = 0
        if previous is not None and state is not None:
            moves[previous, state] += 1
        previous = state
    return moves


def _as_grid(source: Source, top: Sequence[Row]) -> list[str]:
    """The columns of a matrix, if these first rows are all of one. A column that names the rows may come before."""
    columns = source.columns[:-1] if TOTAL.fullmatch(source.columns[-1]) else source.columns
    heading, side = (source.header or ())[1 : len(columns)], [row.cells[0] for row in top]
    if sorted(heading) == sorted(side):
        return columns[1:]
    if set(map(str.lower, columns)) & {*_TO_NAMES, "count"}:
        return []
    if len(top) == len(columns) - 1:
        return columns[1:] if len(columns) > 3 or source.numeric == source.columns[1:] else []
    return columns if len(top) == len(columns) and _starts_with_digits(top) else []


def _starts_with_digits(rows: Sequence[Row]) -> bool:
    """Rows that start with two words are moves, even where they happen to make a square."""
    return any(re.search(r"\d", cell) for row in rows for cell in row.cells[:2])


def _grid_moves(source: Source, columns: list[str], rows: list[Row], states: Values | None) -> tuple[list[str], Moves]:
    """A last column of totals must add up."""
    first = source.columns.index(columns[0])
    side, heading = _grid_names(source, rows, first, states)
    moves: dict[tuple[str, str], Operand] = {}
    for origin, row in zip(side, rows, strict=True):
        cells = zip(heading, columns, row.cells[first:], strict=False)
        weights = {(origin, target): _weight(source, row, column) for target, column, cell in cells if cell != "0"}
        moves |= weights
        if (last := source.columns[-1]) != columns[-1]:
            if source.number(row, last) != sum_of(weights.values()).value:
                raise source.error(row, last, "This total is not the sum of its row. Correct or remove it.")
            source.remark(f"Left out the column '{last}', which adds up.")
    return side, moves


def _grid_names(source: Source, rows: Sequence[Row], first: int, states: Values | None) -> tuple[list[str], list[str]]:
    """The states of the rows, and of the columns, which start at `first`. If one of those has no names, both agree."""
    side = [row.cells[0] for row in rows] if first else []
    heading = list(source.header[first:][: len(rows)]) if source.header else side
    if not heading:
        numbered = names_for(len(rows), states)
        return numbered, numbered
    if states is not None:
        raise InputError(f"--states cannot be used with {source.name}, which names its states.")
    STATES.check(len(rows))
    if len(set(heading) - {""}) < len(heading):
        raise InputError(f"{source.name}: Each state needs a name of its own, but they are {listing(heading)}.")
    if side and sorted(side) != sorted(heading):
        raise InputError(f"{source.name}: The rows are {listing(side)}, but the columns are {listing(heading)}.")
    return side or heading, heading


def _no_layout(source: Source) -> InputError:
    return InputError(
        f"{source.name} is neither a square grid nor a list of moves. Choose from its columns with -c: one for a path, "
        f"or from, to and probability or count. They are: {listing(source.columns)}. "
        "If its first line is a row of the matrix, give --no-header."
    )


def _in_order(source: Source, columns: Sequence[str]) -> list[str]:
    """From, to and weight: as they stand, unless the names say otherwise."""
    if len(columns) > 3:
        raise _no_layout(source)
    rank = dict.fromkeys(_FROM_NAMES, -1) | dict.fromkeys((*_PROBABILITY_NAMES, *COUNT_NAMES), 1)
    ordered = sorted(columns, key=lambda name: rank.get(name.lower(), 0))
    if ordered[0].lower() not in _FROM_NAMES:
        source.remark(f"Each row is read as a move from the state in {ordered[0]} to that in {ordered[1]}.")
    return ordered


def _listed_moves(source: Source, columns: Sequence[str], rows: Iterable[Row]) -> tuple[Moves, bool]:
    """The weight of each move, and whether those are counts. With no column of weights, each row counts once."""
    origin, target, weights = [*columns, ""][:3]
    moves: dict[tuple[str, str], Operand] = {}
    repeat, seen = None, set[str]()
    for row in rows:
        if source.is_missing(row, origin) or source.is_missing(row, target):
            raise source.error(row, None, "A move needs both its states. Fill the cell in.")
        move = source.cell(row, origin), source.cell(row, target)
        seen.update(move)
        STATES.check(len(seen))
        weight = _weight(source, row, weights) if weights else 1
        if move in moves:
            repeat, weight = row, moves[move] + weight
        moves[move] = weight
    origins, targets = zip(*moves, strict=True)
    if origin.lower() not in _FROM_NAMES and set(origins).isdisjoint(targets):
        raise _no_layout(source)
    are_counts = _are_counts(source, weights, moves)
    if repeat and not are_counts:
        raise source.error(repeat, None, "This move has a probability already. Give each move once.")
    return moves, are_counts


def _are_counts(source: Source, column: str, moves: Moves) -> bool:
    """Whether the weights in this column are counts: by its name, or else by their values."""
    if column.lower() in _PROBABILITY_NAMES:
        return False
    return column.lower() in ("", *COUNT_NAMES) or _look_like_counts(source, f"The cells of {column}", moves)


def _weight(source: Source, row: Row, column: str) -> Operand:
    """A number as the file writes them, or else a formula."""
    cell = source.cell(row, column)
    if source.grammar(column).read(cell) is not None or not re.search(r"[^\W\d]|[-+*]", cell):
        return source.number(row, column, NON_NEGATIVE)
    try:
        if source.is_missing(row, column):
            raise InputError(f"'{shorten(cell)}' marks a missing value, and a number is needed here.")
        return entry("The entry", cell)
    except InputError as error:
        raise source.error(row, column, str(error)) from None


def _look_like_counts(source: Source, cells: str, moves: Moves) -> bool:
    """Whole numbers are counts, unless they are all 0 or 1 and so may be probabilities."""
    weights = list(moves.values())
    if any(isinstance(weight, Expr) or not is_whole(weight) for weight in weights) or set(weights) <= {0, 1}:
        return False
    source.remark(f"{cells} are whole numbers, so they are taken as counts of moves.")
    return True


def _ordered(moves: Moves, states: Values | None) -> list[str]:
    """The states in the order of --states; or else of size if they are whole numbers, or as they first appear."""
    seen = list(dict.fromkeys([*(origin for origin, _ in moves), *(target for _, target in moves)]))
    if states is None:
        return sorted(seen, key=int) if all(re.fullmatch(r"-?[0-9]{1,18}", name) for name in seen) else seen
    names = state_names(states)
    if strangers := [name for name in seen if name not in names]:
        raise InputError(f"--states lacks {listing(strangers)}, which the data have.")
    return names


def _rows(source: Source, states: Sequence[str], moves: Moves) -> list[dict[int, Any]]:
    """The matrix of the weights that are not 0."""
    if not states:
        raise InputError(f"There is no data in {source.name}.")
    source.note_lookalikes(states)
    place = {name: i for i, name in enumerate(states)}
    rows: list[dict[int, Any]] = [{} for _ in states]
    for (origin, target), weight in sorted(moves.items(), key=lambda move: place[move[0][1]]):
        if weight != 0:
            rows[place[origin]][place[target]] = weight
    return rows


def _counted(source: Source, states: Sequence[str], moves: Moves, epsilon: Number | None) -> ChainModel:
    """The chain estimated from moves whose weights are counts."""
    if any(isinstance(count, Expr) or count < 0 for count in moves.values()):
        raise InputError(f"{source.name}: A count must be a plain number, 0 or more.")
    return estimated(states, _rows(source, states, moves), epsilon or 0)


def _stated(source: Source, states: Sequence[str], moves: Moves) -> ChainModel:
    """The chain of moves whose weights are probabilities."""
    rows = _rows(source, states, moves)
    if {} in rows:
        stuck = shorten(states[rows.index({})])
        raise InputError(f"{source.name} has no move from '{stuck}'. If it is absorbing, give it a move to itself.")
    mend = partial(source.probabilities, "")
    rows = [dict(zip(row, mended(list(row.values()), mend), strict=True)) for row in rows]
    return ChainModel(states, rows, style="mixed")
