"""The exact engine: all rows at once, in plain Python."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from probcli.core.data.exact import ExactSample
from probcli.inputs.files.engines.selection import Key, Picked, RowGroup, Selection
from probcli.inputs.files.table import Batch


def groups(selection: Selection) -> dict[Key, RowGroup]:
    """The groups of a small table, in order of appearance."""
    rows = selection.pick(_joined(list(selection.table.batches(selection.needed, selection.summed))))
    if not rows.by:
        return {(): _group(selection, rows, None)} if rows.lines else {}
    places = defaultdict(list)
    for place, key in enumerate(zip(*rows.by, strict=True)):
        places[key].append(place)
    selection.most_groups.check(len(places))
    return {key: _group(selection, rows, members) for key, members in places.items()}


def _joined(batches: Sequence[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    lines = [line for batch in batches for line in batch.lines]
    return Batch(lines, lambda column: [cell for batch in batches for cell in batch.cells(column)])


def _group(selection: Selection, rows: Picked, members: Sequence[int] | None) -> RowGroup:
    """Of the rows at these places, or of all."""

    def part(cells: list[Any]) -> list[Any]:
        return cells if members is None else list(map(cells.__getitem__, members))

    weights = rows.weights and part(rows.weights)
    numbers = {column.name: part(cells) for column, cells in zip(selection.numbers, rows.numbers, strict=True)}
    labels = zip(selection.labels, rows.labels, strict=True)
    return RowGroup(
        n=sum(weights) if weights else len(members or rows.lines),
        sample=ExactSample(numbers, weights) if numbers else None,
        tallies={column.name: _tally(part(cells), weights) for column, cells in labels},
        line=rows.lines[members[0] if members else 0],
    )


def _tally(labels: Sequence[str], weights: Sequence[int] | None) -> dict[str, int]:
    if weights is None:
        return dict(Counter(labels))
    found = dict.fromkeys(labels, 0)
    for label, weight in zip(labels, weights, strict=True):
        found[label] += weight
    return found
