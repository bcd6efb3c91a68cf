"""A joint distribution from a grid, from a row for each outcome, or from raw observations."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from probcli.core.data import NON_NEGATIVE
from probcli.core.data.scaled import as_number
from probcli.core.errors import InputError, listing, shorten
from probcli.core.joint.table import Joint, Outcome
from probcli.core.numeric.numbers import is_whole
from probcli.core.numeric.real import Number
from probcli.inputs.files.grammar import INFINITE, Grammar, is_number
from probcli.inputs.grid import OUTCOMES, read_grid
from probcli.inputs.source import Source

# The line on which each outcome first is, where that is known.
Lines = dict[Outcome, int | None]

_WEIGHTS = ("p", "prob", "probability", "count", "counts", "freq", "frequency")
_BACKSLASH = re.compile(r"[\\＼]")
# Among numbers, a level such as 5+ is meant, but these are slips.
_BROKEN = re.compile(rf"(?i:{INFINITE.pattern})|#.*[!?]|\d[\d.,Ol]*")


def read_joint(source: Source, names: Sequence[str] | None) -> Joint:
    """`names` are those of a grid's two variables, if its corner cell does not give them."""
    corner = source.header[0] if source.header else ""
    if not names and _BACKSLASH.search(corner):
        names = list(map(str.strip, _BACKSLASH.split(corner)))
    if names:
        found = read_grid(source, names)
        return _joint(source, dict(zip(names, source.columns, strict=False)), found, {})
    weights = _weights(source)
    if source.header and not corner and not weights:
        _refuse_unnamed_grid(source)
    return _of_rows(source, weights)


def _weights(source: Source) -> str | None:
    """The column of --weights, or else one that is called as weights are, unless -c makes it a variable."""
    *others, last = [name for name in source.columns if name != source.row_names]
    found = source.counts or (last if others and last.lower() in _WEIGHTS else None)
    return source.weights or (None if found in source.chosen or source.is_unweighted else found)


def _refuse_unnamed_grid(source: Source) -> None:
    if len(source.columns) > 2 and not source.chosen and set(source.columns[1:]) <= set(source.numeric):
        raise InputError(
            f"{source.name} has an empty corner cell. If it is a grid, name its rows and columns: --names T,C. "
            "If it has a row for each outcome, choose the variables with -c."
        )


def _of_rows(source: Source, weights: str | None) -> Joint:
    """From a row for each outcome with its weight, or else for each observation."""
    names = source.chosen or source.spare(weights, source.row_names)
    if weights in names or not names:
        raise InputError(f"The column {weights} holds the weights, so it cannot be a variable. Choose others with -c.")
    if weights:
        found, lines = _weighted(source, names, weights)
    else:
        groups = source.outcomes(names, OUTCOMES)
        found = {outcome: group.n for outcome, group in groups.items()}
        lines = {outcome: group.line for outcome, group in groups.items()}
    return _joint(source, dict(zip(names, names, strict=True)), found, lines)


def _weighted(source: Source, names: Sequence[str], weights: str) -> tuple[dict[Outcome, Number], Lines]:
    """Row by row, as the weights may be probabilities, which must stay exact."""
    places = list(map(source.columns.index, names))
    found: dict[Outcome, Number] = {}
    lines: Lines = {}
    for row in source.rows():
        outcome = tuple(map(row.cells.__getitem__, places))
        weight = source.number(row, weights, NON_NEGATIVE)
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
        lack = f"{source.name} has no row with a value for each of {listing(names)}."
        raise InputError(" ".join([lack, *source.notes]))
    return found, lines


def _joint(source: Source, columns: Mapping[str, str], found: Mapping[Outcome, Number], lines: Lines) -> Joint:
    """`columns` has, for each variable, the column whose way of writing numbers its levels follow."""
    are_counts = all(map(is_whole, found.values()))
    if not are_counts:
        what = f"{source.name}: The cells are not all whole counts, so they are probabilities, and"
        found = dict(zip(found, source.probabilities(what, list(found.values())), strict=True))
    elif not any(found.values()):
        raise InputError(f"{source.name} has no outcome with a count above 0.")
    variables = {}
    for place, (name, column) in enumerate(columns.items()):
        first_lines: dict[str, int | None] = {}
        for outcome in found:
            first_lines.setdefault(outcome[place], lines.get(outcome))
        variables[name] = _variable(source, name, column, first_lines)
    weights: dict[Outcome, Number] = {}
    for outcome, weight in found.items():
        key = tuple(map(_Variable.level, variables.values(), outcome))
        weights[key] = weights.get(key, 0) + weight
    levels = {name: variable.levels for name, variable in variables.items()}
    return Joint(levels, {name: x.values for name, x in variables.items() if x.values}, weights, are_counts)


class _Variable(NamedTuple):
    """Its `levels` in order. If they are numbers, also their `values`, and the level that each spelling means."""

    levels: list[str]
    values: dict[str, Number]
    spellings: dict[str, str]

    def level(self, cell: str) -> str:
        """The level that a cell stands for."""
        return self.spellings.get(cell, cell)


def _variable(source: Source, name: str, column: str, lines: Mapping[str, int | None]) -> _Variable:
    """`lines` says where each of its cells first is."""
    source.note_lookalikes(lines)
    grammar = source.grammar(column)
    numbers = {cell: as_number(value) for cell in lines if (value := grammar.read(cell)) is not None}
    if len(numbers) < len(lines):
        _check_labels(source, name, grammar, {cell: lines[cell] for cell in lines if cell not in numbers}, len(numbers))
        return _Variable(list(lines), {}, {})
    # 1 and 1.0 are one level, spelled as it first was.
    first = {value: cell for cell, value in reversed(numbers.items())}
    values = {first[value]: value for value in sorted(first)}
    return _Variable(list(values), values, {cell: first[value] for cell, value in numbers.items()})


def _check_labels(source: Source, name: str, grammar: Grammar, unread: Mapping[str, int | None], numbers: int) -> None:
    """Refuse a level that is a broken number, and note one that turns so many `numbers` into labels."""
    odd = min(unread, key=is_number)
    place = f"{source.name}, line {unread[odd]}" if unread[odd] else source.name
    is_among_numbers = numbers >= len(unread)
    if is_number(odd) or (is_among_numbers and _BROKEN.fullmatch(odd)):
        raise InputError(f"{place}: The level '{shorten(odd)}' of {name} {grammar.complaint(odd)}")
    if is_among_numbers:
        source.remark(f"{name} is read as labels, since '{shorten(odd)}' ({place}) is not a number.")
