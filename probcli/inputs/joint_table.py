"""A joint distribution from a grid, from a row for each outcome, or from raw observations."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from probcli.core.data import NON_NEGATIVE
from probcli.core.digits import plain
from probcli.core.errors import InputError, Limit, listing, shorten
from probcli.core.joint import Joint, Outcome
from probcli.core.numbers import from_decimal, is_whole, total
from probcli.core.real import Number
from probcli.inputs.cells import decimal_mark, reading
from probcli.inputs.source import Source
from probcli.inputs.table import Row
from probcli.inputs.totals import TOTAL
from probcli.inputs.values import check_total

OUTCOMES = Limit(100_000, "different outcomes in a joint table", "Choose columns with few different values, with -c.")

_WEIGHTS = ("p", "prob", "probability", "count", "freq", "frequency")


def read_joint(source: Source, names: Sequence[str] | None) -> Joint:
    corner = source.header[0] if source.header else None
    weighted = source.weights or (len(source.columns) > 1 and source.columns[-1].lower() in _WEIGHTS)
    if names or (corner and "\\" in corner):
        if source.chosen or source.weights:
            raise InputError("-c and --weights cannot be used with a grid, whose cells are the weights.")
        return _grid(source, names or [name.strip() for name in (corner or "").split("\\")])
    if corner == "" and len(source.columns) > 2 and not (weighted or source.chosen):
        raise InputError(
            f"{source.name} has an empty corner cell. If it is a grid, name its rows and columns: --names T,C. "
            "If it has a row for each outcome, choose the variables with -c."
        )
    weights = source.weights or source.counts or (source.columns[-1] if weighted else None)
    return _outcomes(source, None if weights in source.chosen and not source.weights else weights)


def _outcomes(source: Source, weights: str | None) -> Joint:
    names = source.chosen or [name for name in source.columns if name != weights]
    if weights in names or not names:
        raise InputError(f"The column {weights} holds the weights, so it cannot be a variable. Choose others with -c.")
    places = [source.columns.index(name) for name in names]
    found: dict[Outcome, Number] = {}
    for row in source.rows():
        outcome = tuple([row.cells[place] for place in places])
        weight = source.number(row, weights, NON_NEGATIVE) if weights else 1
        if outcome in found:
            found[outcome] += weight
        elif gap := next((name for name in names if source.is_missing(row, name)), None):
            if not is_whole(weight):
                raise source.error(row, gap, "This outcome has a probability but no value here. Fill the cell in.")
            source.leave_out(row)
        else:
            OUTCOMES.check(len(found) + 1)
            found[outcome] = weight
    return _joint(source, names, found)


def _grid(source: Source, names: Sequence[str]) -> Joint:
    if len(set(filter(None, names))) != 2 or len(names) != 2:
        raise InputError(f"A grid has two different names, its rows' and then its columns', not: {listing(names)}.")
    rows = source.rows(totals=True)
    heading = list(source.header or next(rows).cells)[1:]
    columns = source.columns[1:]
    grid: list[tuple[Row, list[Number]]] = []
    for row in rows:
        OUTCOMES.check(len(grid) * len(columns))
        # The corner where the totals meet may be left empty.
        cells = columns[:-1] if TOTAL.fullmatch(row.cells[0]) and not row.cells[-1] else columns
        grid.append((row, [source.number(row, column, NON_NEGATIVE) for column in cells]))
    if not grid or not columns:
        raise InputError(f"{source.name} has no cells. A grid has a row of levels, and then a row for each level.")

    def check(row: Row, index: int, stated: Number, cells: Iterable[Number]) -> None:
        if (actual := total(cells)) != stated:
            problem = f"The total is {plain(stated)}, but its cells sum to {plain(actual)}. Correct or remove it."
            raise source.error(row, columns[index], problem)

    if len(grid) > 1 and TOTAL.fullmatch(grid[-1][0].cells[0]):
        last, totals = grid.pop()
        for index, stated in enumerate(totals):
            check(last, index, stated, (cells[index] for _, cells in grid))
    if len(heading) > 1 and TOTAL.fullmatch(heading[-1]):
        heading.pop()
        for row, numbers in grid:
            check(row, len(heading), numbers.pop(), numbers)
    for name, levels in zip(names, ([row.cells[0] for row, _ in grid], heading), strict=True):
        if odd := [level for index, level in enumerate(levels) if not level or level in levels[:index]]:
            problem = f"the level '{shorten(odd[0])}' twice" if odd[0] else "a level with no label"
            raise InputError(f"{source.name}: {name} has {problem}. Give each row and column a label of its own.")
    found = {(row.cells[0], level): x for row, numbers in grid for level, x in zip(heading, numbers, strict=True)}
    return _joint(source, names, found)


def _numbers(levels: Sequence[str]) -> dict[str, Number] | None:
    mark = decimal_mark(levels) or "."
    read = {level: value for level in levels if (value := reading(level, mark)) is not None}
    if len(read) < len(levels):
        return None
    return {level: value if isinstance(value, Fraction) else from_decimal(value) for level, value in read.items()}


def _joint(source: Source, names: Sequence[str], found: Mapping[Outcome, Number]) -> Joint:
    counts = all(map(is_whole, found.values()))
    if not counts:
        check_total(
            f"{source.name}: The cells are not all whole counts, so they are probabilities, and", found.values()
        )
    elif not any(found.values()):
        raise InputError(f"{source.name} has no outcome with a count above 0.")
    levels: dict[str, list[str]] = {}
    values: dict[str, dict[str, Number]] = {}
    spellings: list[dict[str, str]] = []
    for index, name in enumerate(names):
        seen = list(dict.fromkeys(outcome[index] for outcome in found))
        if (numbers := _numbers(seen)) is None:
            levels[name] = seen
            spellings.append(dict(zip(seen, seen, strict=True)))
            continue
        # 1 and 1.0 are one level, spelled as it first was.
        first = {value: level for level, value in reversed(numbers.items())}
        values[name] = {first[value]: value for value in sorted(first)}
        levels[name] = list(values[name])
        spellings.append({level: first[value] for level, value in numbers.items()})
    weights: dict[Outcome, Number] = {}
    for outcome, weight in found.items():
        key = tuple(spelled[level] for spelled, level in zip(spellings, outcome, strict=True))
        weights[key] = weights.get(key, 0) + weight
    return Joint(levels, values, weights, counts)
