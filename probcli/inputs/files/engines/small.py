"""The exact engine: all rows at once, in plain Python."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from probcli.core.data import Sample
from probcli.core.data.exact import ExactSample
from probcli.inputs.files.engines.selection import GROUPS, Selection
from probcli.inputs.files.table import Row, Table


def samples(table: Table, selection: Selection) -> dict[str, Sample]:
    (batch,) = table.batches(selection.summed)
    numbers, _, weights, groups = selection.pick(batch)
    data = {column.name: cells for column, cells in zip(selection.numbers, numbers, strict=True)}
    if not numbers[0]:
        raise table.no_data()
    if groups is None:
        return {"": ExactSample(data, weights)}
    places = defaultdict(list)
    for place, group in enumerate(groups):
        places[group].append(place)
    GROUPS.check(len(places))
    return {
        group: ExactSample(
            {name: [cells[at] for at in rows] for name, cells in data.items()}, weights and [weights[at] for at in rows]
        )
        for group, rows in places.items()
    }


def tallies(table: Table, selection: Selection) -> dict[str, dict[str, int]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for batch in table.batches(selection.summed):
        _, labels, weights, groups = selection.pick(batch)
        assert labels is not None
        for at, label in enumerate(labels):
            found[groups[at] if groups else ""][label] += weights[at] if weights else 1
        GROUPS.check(len(found))
    if not found:
        raise table.no_data()
    return {group: dict(counts) for group, counts in found.items()}


def rows(table: Table, totals: bool) -> Iterator[Row]:
    places = [column.index for column in table.columns]
    empty = True
    for batch in table.batches(None if totals else [column for column in table.columns if column.kind == "number"]):
        for line, cells in zip(batch.lines, batch.rows, strict=True):
            empty = False
            yield Row(line, [cells[at].strip() for at in places])
    if empty:
        raise table.no_data()
