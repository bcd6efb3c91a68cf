"""The exact engine: all rows at once, in plain Python."""

from collections import defaultdict

from probcli.core.data.exact import ExactSample
from probcli.inputs.files.engines.selection import Key, Picked, RowGroup, Selection, add_counts
from probcli.inputs.files.table import Batch


def groups(selection: Selection) -> dict[Key, RowGroup]:
    """The groups of a small table, in order of appearance."""
    batches = list(selection.table.batches(selection.needed, selection.summed))
    lines = [line for batch in batches for line in batch.lines]
    whole = Batch(lines, lambda column: [cell for batch in batches for cell in batch.cells(column)])
    return grouped(selection, selection.pick(whole))


def grouped(selection: Selection, rows: Picked) -> dict[Key, RowGroup]:
    """The groups of these rows."""
    if not rows.by:
        return {(): _group(selection, rows)} if rows.lines else {}
    places = defaultdict(list)
    for place, key in enumerate(zip(*rows.by, strict=True)):
        places[key].append(place)
    selection.most_groups.check(len(places))
    return {key: _group(selection, rows.at(members)) for key, members in places.items()}


def _group(selection: Selection, rows: Picked) -> RowGroup:
    numbers = {column.name: cells for column, cells in zip(selection.numbers, rows.numbers, strict=True)}
    labels, weights = zip(selection.labels, rows.labels, strict=True), rows.weights or [1] * len(rows.lines)
    tallies = {column.name: add_counts({}, cells, weights) for column, cells in labels}
    return RowGroup(sum(weights), [ExactSample(numbers, rows.weights)] if numbers else [], tallies, rows.lines[0])
