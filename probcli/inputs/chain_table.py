"""A Markov chain from data: a path, a grid, or a row for each move."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from probcli.core.data import NON_NEGATIVE
from probcli.core.errors import InputError, listing, shorten
from probcli.core.formula.expr import Expr, Operand
from probcli.core.markov.models import STATES, Model, estimated
from probcli.core.numeric.numbers import is_whole
from probcli.core.numeric.real import Number
from probcli.inputs.choosing import COUNT_NAMES
from probcli.inputs.files.table import Row
from probcli.inputs.options.chains import entry, mended, names_for, state_names
from probcli.inputs.options.values import Values
from probcli.inputs.source import Source

_PROBABILITY_NAMES = ("p", "prob", "probability")
_FROM_NAMES, _TO_NAMES = ("from", "source"), ("to", "target")

Moves = Mapping[tuple[str, str], Operand]


def read_chain(source: Source, states: Values | None, epsilon: Number | None) -> Model:
    """One column is a path. A square of numbers is a grid. Otherwise the columns are from, to, and perhaps a weight."""
    columns = source.chosen or [name for name in source.columns if name != source.row_names]
    if len(columns) == 1:
        moves = _path(source, columns[0])
        return _model(source, _ordered(moves, states), moves, True, epsilon)
    rows = source.rows(totals=True)
    top = [row for _, row in zip(range(len(source.columns) + 1), rows, strict=False)]
    if not source.chosen and _is_grid(source, top):
        names, moves = _grid(source, top, states)
        return _model(source, names, moves, _look_like_counts(source, moves), epsilon)
    if len(columns) > 3:
        raise InputError(
            f"{source.name} is not a square grid. Choose the columns with -c: one for a path, or from, to and "
            f"probability or count. They are: {listing(source.columns)}."
        )
    columns = _in_order(columns)
    moves, repeat = _listed_moves(source, columns, (row for each in (top, rows) for row in each))
    weight = columns[2].lower() if len(columns) == 3 else "count"
    are_counts = weight in COUNT_NAMES or (weight not in _PROBABILITY_NAMES and _look_like_counts(source, moves))
    if repeat and not are_counts:
        raise source.error(repeat, None, "This move has a probability already. Give each move once.")
    return _model(source, _ordered(moves, states), moves, are_counts, epsilon)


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


def _is_grid(source: Source, top: Sequence[Row]) -> bool:
    """Whether these first rows are all of a matrix, with or without a column that names them."""
    width, header = len(source.columns), [name.lower() for name in source.header or ()]
    if len(top) == width - 1 and header:
        return sorted(source.header[1:]) == sorted(row.cells[0] for row in top) or width > 3  # type: ignore[index]
    if len(top) == width - 1:
        return width > 3 or source.columns[1] in source.numeric and source.columns[0] in source.labels
    names_moves = bool(set(header) & {*_FROM_NAMES, *_TO_NAMES, *COUNT_NAMES[:2]})
    has_numbers = any(re.search(r"\d", cell) for row in top for cell in row.cells[:2])
    return len(top) == width and has_numbers and not names_moves


def _grid(source: Source, rows: Sequence[Row], states: Values | None) -> tuple[list[str], Moves]:
    columns = source.columns[-len(rows) :]
    side = [row.cells[0] for row in rows] if len(source.columns) > len(rows) else None
    heading = list(source.header[-len(rows) :]) if source.header else side
    if heading and states is not None:
        raise InputError(f"--states cannot be used with {source.name}, which names its states.")
    heading = state_names(heading) if heading else names_for(len(rows), states)
    if side and sorted(side) != sorted(heading):
        raise InputError(f"{source.name}: The rows are {listing(side)}, but the columns are {listing(heading)}.")
    moves: dict[tuple[str, str], Operand] = {}
    for origin, row in zip(side or heading, rows, strict=True):
        for target, column, cell in zip(heading, columns, row.cells[-len(rows) :], strict=True):
            if cell != "0":
                moves[origin, target] = _weight(source, row, column)
    return side or heading, moves


def _in_order(columns: Sequence[str]) -> list[str]:
    """From, to and weight, where the names say which is which."""
    return sorted(columns, key=lambda name: 0 if name.lower() in _FROM_NAMES else 1 if name.lower() in _TO_NAMES else 2)


def _listed_moves(source: Source, columns: Sequence[str], rows: Iterable[Row]) -> tuple[Moves, Row | None]:
    """The weight of each move, and the first row that repeats one."""
    moves: dict[tuple[str, str], Operand] = {}
    repeat, seen = None, set[str]()
    for row in rows:
        for column in columns[:2]:
            if source.is_missing(row, column):
                raise source.error(row, column, "A move needs both its states. Fill the cell in.")
        move = source.cell(row, columns[0]), source.cell(row, columns[1])
        seen.update(move)
        STATES.check(len(seen))
        weight = _weight(source, row, columns[2]) if len(columns) == 3 else 1
        if move in moves:
            repeat, weight = repeat or row, moves[move] + weight
        moves[move] = weight
    return moves, repeat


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


def _look_like_counts(source: Source, moves: Moves) -> bool:
    """Whole numbers are counts, unless they are all 0 or 1 and so may be probabilities."""
    weights = list(moves.values())
    if any(isinstance(weight, Expr) or not is_whole(weight) for weight in weights) or set(weights) <= {0, 1}:
        return False
    source.remark("The entries are whole numbers, so they are taken as counts of moves.")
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


def _model(source: Source, states: Sequence[str], moves: Moves, are_counts: bool, epsilon: Number | None) -> Model:
    if not states:
        raise InputError(f"There is no data in {source.name}.")
    source.note_lookalikes(states)
    place = {name: i for i, name in enumerate(states)}
    rows: list[dict[int, Operand]] = [{} for _ in states]
    for (origin, target), weight in sorted(moves.items(), key=lambda move: place[move[0][1]]):
        if weight != 0:
            rows[place[origin]][place[target]] = weight
    if are_counts:
        if any(isinstance(count, Expr) or count < 0 for count in moves.values()):
            raise InputError(f"{source.name}: A count must be a plain number, 0 or more.")
        return estimated(states, rows, epsilon or 0)  # type: ignore[arg-type]
    if epsilon is not None:
        raise InputError(f"--epsilon smooths counts, but {source.name} holds probabilities.")
    if {} in rows:
        stuck = shorten(states[rows.index({})])
        raise InputError(f"{source.name} has no move from '{stuck}'. If it is absorbing, give it a move to itself.")
    mend = partial(source.probabilities, "")
    return Model(states, [dict(zip(row, mended(list(row.values()), mend), strict=True)) for row in rows])
