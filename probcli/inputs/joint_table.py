"""A joint distribution from a grid, from a row for each outcome, or from raw observations."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction

from probcli.core.data import NON_NEGATIVE
from probcli.core.errors import InputError, Limit, listing, shorten
from probcli.core.joint.table import Joint, Outcome
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import from_decimal, is_whole, total
from probcli.core.numeric.real import Number
from probcli.inputs.files.cells.totals import MAYBE_TOTAL, TOTAL
from probcli.inputs.files.grammar import INFINITE, is_number
from probcli.inputs.files.table import Row
from probcli.inputs.options.values import check_total
from probcli.inputs.source import Source

OUTCOMES = Limit(100_000, "different outcomes in a joint table", "Choose columns with few different values, with -c.")

_WEIGHTS = ("p", "prob", "probability", "count", "freq", "frequency")
_BACKSLASH = re.compile(r"[\\＼]")
# Among numbers, a level such as 5+ is meant, but these are slips.
_BROKEN = re.compile(rf"(?i:{INFINITE.pattern})|#.*[!?]|\d[\d.,Ol]*")
_MARGIN = re.compile(rf"{MAYBE_TOTAL.pattern}|margin\w*|p\(.*\)", re.IGNORECASE)


def read_joint(source: Source, names: Sequence[str] | None) -> Joint:
    corner = source.header[0] if source.header else None
    weighted = source.weights or (len(source.columns) > 1 and source.columns[-1].lower() in _WEIGHTS)
    if names or (corner and _BACKSLASH.search(corner)):
        if source.chosen or source.weights:
            raise InputError("-c and --weights cannot be used with a grid, whose cells are the weights.")
        return _grid(source, names or [name.strip() for name in _BACKSLASH.split(corner or "")])
    has_labels = not set(source.columns[1:]) <= set(source.numeric)
    if corner == "" and len(source.columns) > 2 and not (weighted or source.chosen or has_labels):
        raise InputError(
            f"{source.name} has an empty corner cell. If it is a grid, name its rows and columns: --names T,C. "
            "If it has a row for each outcome, choose the variables with -c."
        )
    weights = source.weights or source.counts or (source.columns[-1] if weighted else None)
    return _outcomes(source, None if weights in source.chosen and not source.weights else weights)


def _outcomes(source: Source, weights: str | None) -> Joint:
    names = source.chosen or [name for name in source.columns if name not in (weights, source.row_names)]
    if weights in names or not names:
        raise InputError(f"The column {weights} holds the weights, so it cannot be a variable. Choose others with -c.")
    places = [source.columns.index(name) for name in names]
    found: dict[Outcome, Number] = {}
    lines: dict[Outcome, int] = {}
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
            found[outcome], lines[outcome] = weight, row.line
    if not found:
        raise InputError(
            " ".join([f"{source.name} has no row with a value for each of {listing(names)}.", *source.notes])
        )
    return _joint(source, dict(zip(names, names, strict=True)), found, lines)


def _grid(source: Source, names: Sequence[str]) -> Joint:
    if len(set(filter(None, names))) != 2 or len(names) != 2:
        raise InputError(f"A grid has two different names, its rows' and then its columns', not: {listing(names)}.")
    rows = source.rows(totals=True)
    heading = list(source.header or next(rows).cells)[1:]
    columns = source.columns[1:]
    grid: list[Row] = []
    for row in rows:
        OUTCOMES.check(len(grid) * len(columns))
        grid.append(row)
    if not grid or not columns:
        raise InputError(f"{source.name} has no cells. A grid has a row of levels, and then a row for each level.")
    side = [row.cells[0] for row in grid]
    # The corner where the totals meet may be left empty.
    cells = {
        (i, j): source.number(row, column, NON_NEGATIVE)
        for i, row in enumerate(grid)
        for j, column in enumerate(columns)
        if row.cells[j + 1] or not (_may_be_total(side[i]) and _may_be_total(heading[j]))
    }

    def without_totals(labels: Sequence[str], axis: int) -> list[int]:
        """A Total at the edge must add up. Any other line with such a name is a level, unless it adds up."""
        kept = [at for at, label in enumerate(labels) if not _may_be_total(label)] or list(range(len(labels)))
        for at in sorted(set(range(len(labels))) - set(kept)):
            stated = {key: x for key, x in cells.items() if key[axis] == at}
            sums = {(i, j): total(cells.get((i, k) if axis else (k, j), 0) for k in kept) for i, j in stated}
            wrong = next((key for key in stated if stated[key] != sums[key]), None)
            if wrong and TOTAL.fullmatch(labels[at]) and at in (0, len(labels) - 1):
                problem = f"The total is {plain(stated[wrong])}, but its cells sum to {plain(sums[wrong])}."
                raise source.error(grid[wrong[0]], columns[wrong[1]], f"{problem} Correct or remove it.")
            if wrong or (len(kept) < 2 and not TOTAL.fullmatch(labels[at])):
                source.remark(f"'{shorten(labels[at])}' is read as a level of {names[axis]}, not as a total.")
                kept = sorted([*kept, at])
            else:
                source.remark(f"Left out the {('row', 'column')[axis]} '{shorten(labels[at])}', which adds up.")
        return kept

    down, across = without_totals(side, 0), without_totals(heading, 1)
    for name, levels in zip(names, ([side[i] for i in down], [heading[j] for j in across]), strict=True):
        if len(set(filter(None, levels))) < len(levels):
            odd = max(levels, key=levels.count) if all(levels) else ""
            problem = f"the level '{shorten(odd)}' twice" if odd else "a level with no label"
            raise InputError(f"{source.name}: {name} has {problem}. Give each row and column a label of its own.")
    found: dict[Outcome, Number] = {
        (side[i], heading[j]): source.number(grid[i], columns[j]) for i in down for j in across
    }
    return _joint(source, dict(zip(names, source.columns, strict=False)), found, {})


def _may_be_total(label: str) -> bool:
    return bool(TOTAL.fullmatch(label) or _MARGIN.fullmatch(label))


def _numbers(source: Source, name: str, column: str, lines: Mapping[str, int | None]) -> dict[str, Number] | None:
    """The levels' values, if all are numbers as the column writes them. `lines` says where each level first is."""
    grammar = source.grammar(column)
    read = {level: value for level in lines if (value := grammar.read(level)) is not None}
    if not (unread := [level for level in lines if level not in read]):
        return {level: x if isinstance(x, Fraction) else from_decimal(x) for level, x in read.items()}
    odd = next((level for level in unread if not is_number(level)), unread[0])
    place = f", line {lines[odd]}" if lines[odd] else ""
    if is_number(odd) or (len(read) >= len(unread) and _BROKEN.fullmatch(odd)):
        raise InputError(f"{source.name}{place}: The level '{shorten(odd)}' of {name} {grammar.complaint(odd)}")
    if len(read) >= len(unread):
        source.remark(f"{name} is read as labels, since '{shorten(odd)}' ({source.name}{place}) is not a number.")
    return None


def _joint(
    source: Source, columns: Mapping[str, str], found: Mapping[Outcome, Number], lines: Mapping[Outcome, int]
) -> Joint:
    """`columns` has, for each variable, the column whose way of writing numbers its levels follow."""
    for variable in zip(*found, strict=True):
        source.note_lookalikes(dict.fromkeys(variable))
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
    for index, (name, column) in enumerate(columns.items()):
        seen: dict[str, int | None] = {}
        for outcome in found:
            seen.setdefault(outcome[index], lines.get(outcome))
        if (numbers := _numbers(source, name, column, seen)) is None:
            levels[name] = list(seen)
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
