"""Columns of labels as predictors: each level becomes a column that is 1 in its rows and 0 in the others."""

from collections.abc import Iterable, Mapping, Sequence

from probcli.core.data import Needs, Sample
from probcli.core.data.exact import ExactSample
from probcli.core.numeric.real import Number
from probcli.core.regression.design import indicator

# The rows that share a level in every column of labels, by those levels.
Cells = Mapping[tuple[str, ...], Sample]

_BLOCK_ROWS = 50_000


def by_group(samples: Cells) -> dict[str, Cells]:
    """Cells whose keys start with a group's label, sorted into those groups."""
    groups: dict[str, dict[tuple[str, ...], Sample]] = {}
    for (group, *levels), sample in samples.items():
        groups.setdefault(group, {})[tuple(levels)] = sample
    return dict(groups)


def levels_of(labels: Sequence[str], cells: Cells) -> dict[str, list[str]]:
    """The levels of each column of labels, in sorted order."""
    return {column: sorted({key[place] for key in cells}) for place, column in enumerate(labels)}


def with_indicators(levels: Mapping[str, Sequence[str]], cells: Cells, needs: Needs) -> Sample:
    """All the cells as one sample, with a column for each level. Large cells must have kept their rows."""

    def flags(key: tuple[str, ...]) -> dict[str, int]:
        own = dict(zip(levels, key, strict=True))
        return {indicator(column, level): int(level == own[column]) for column in levels for level in levels[column]}

    flagged = [(sample, flags(key)) for key, sample in cells.items()]
    return _exact(flagged) if flagged[0][0].exact else _streamed(flagged, needs)


def _exact(cells: Iterable[tuple[Sample, Mapping[str, int]]]) -> Sample:
    data: dict[str, list[Number]] = {}
    weights: list[int] = []
    for sample, flags in cells:
        for column in sample.columns:
            data.setdefault(column, []).extend(sample.values(column))
        for column, flag in flags.items():
            data.setdefault(column, []).extend([flag] * sample.rows)
        weights += sample.weights()
    return ExactSample(data, weights if max(weights) > 1 else None)


def _streamed(cells: Sequence[tuple[Sample, Mapping[str, int]]], needs: Needs) -> Sample:
    import numpy as np

    from probcli.core.data.collector import Collector

    first, first_flags = cells[0]
    collector = Collector[str]([*first.columns, *first_flags], needs, first.weighted)
    for sample, flags in cells:
        columns = [sample.floats(column) for column in sample.columns]
        columns += [np.broadcast_to(float(flag), sample.rows) for flag in flags.values()]
        weights = sample.float_weights()
        for start in range(0, sample.rows, _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = [column[rows] for column in columns]
            collector.add(collector.summarise(block, weights[rows] if sample.weighted else None, [""], None))
    return collector.finish()[""]
