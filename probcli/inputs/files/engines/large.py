"""The streaming engine: blocks are read on a few threads, and what they yield is taken in the file's order."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from probcli.core.data import Needs
from probcli.core.data.collector import COUNTED, BlockSummary, Collector
from probcli.inputs.files.cells.text import TextTable
from probcli.inputs.files.engines.arrays import Coded, Floats, NotPlain, combined, distinct_pairs, typed_cells
from probcli.inputs.files.engines.blocks import BlockParser, Places
from probcli.inputs.files.engines.bulk import Bulk, PickedArrays, picked_exactly
from probcli.inputs.files.engines.selection import Key, RowGroup, Selection
from probcli.inputs.files.grammar import PointWatch
from probcli.inputs.files.table import Batch

# Each further thread would add about 12 MB, and the one that reads the pipe soon sets the pace.
_THREADS = 2


class _Digest(NamedTuple):
    """All that is kept of a block. For each column of labels, `tallies` has (group's place, label, count)."""

    keys: list[Key]
    sizes: list[float]
    summary: BlockSummary | None
    tallies: list[list[tuple[int, str, float]]]
    blurred: list[str]


class _Block(NamedTuple):
    """What the fast path made of a block of text. `sums` are for a totals row."""

    digest: _Digest | None
    rows: int
    held: int
    lines: int
    gaps: Places
    sums: list[tuple[float, float, int]]


def groups(selection: Selection, needs: Needs) -> dict[Key, RowGroup]:
    """The groups of a table of any size, in order of appearance, from one pass."""
    return _Pass(selection, needs).groups()


class _Pass:
    def __init__(self, selection: Selection, needs: Needs) -> None:
        self._selection, self._table = selection, selection.table
        names = [column.name for column in selection.numbers]
        self._collector: Collector[Key] | None = Collector(names, needs, bool(selection.weights)) if names else None
        self._sizes: Counter[Key] = Counter()
        self._tallies: dict[Key, list[dict[str, int]]] = defaultdict(lambda: [{} for _ in selection.labels])

    def groups(self) -> dict[Key, RowGroup]:
        table = self._table
        batches = () if isinstance(table, TextTable) else table.batches(self._selection.needed, None)
        digests = self._of_text(table) if isinstance(table, TextTable) else map(self._of_typed, batches)
        for digest in filter(None, digests):
            self._add(digest)
        COUNTED.check(self._sizes.total())
        samples = self._collector.finish() if self._collector and self._sizes else {}
        names = [column.name for column in self._selection.labels]
        return {
            key: RowGroup(size, samples.get(key), dict(zip(names, self._tallies[key], strict=True)))
            for key, size in self._sizes.items()
        }

    def _digest(self, rows: PickedArrays) -> _Digest | None:
        """This may run on any thread."""
        if not rows.rows:
            return None
        keys, codes = combined(rows.by, rows.rows)
        sizes = np.bincount(codes, rows.weights) if rows.by or rows.weights is not None else np.array([rows.rows])
        summary = self._collector.summarise(rows.numbers, rows.weights, keys, codes) if self._collector else None
        tallies = [_tally(codes, labels, rows.weights) for labels in rows.labels]
        return _Digest(list(keys), sizes.tolist(), summary, tallies, rows.blurred)

    def _add(self, digest: _Digest) -> None:
        for key, size in zip(digest.keys, digest.sizes, strict=True):
            self._sizes[key] += int(size)
        self._selection.most_groups.check(len(self._sizes))
        if self._collector and digest.summary:
            self._collector.add(digest.summary)
            self._collector.blurred.update(digest.blurred)
        for column, counts in enumerate(digest.tallies):
            tallies = [self._tallies[key][column] for key in digest.keys]
            for place, label, count in counts:
                tallies[place][label] = tallies[place].get(label, 0) + int(count)

    def _count(self, rows: int, held: int) -> None:
        if where := self._selection.where:
            where.seen += rows
            where.kept += held

    def _of_typed(self, batch: Batch) -> _Digest | None:
        selection = self._selection
        arrays = {column: typed_cells(batch, column, column in selection.as_text) for column in selection.needed}
        with suppress(NotPlain):
            bulk = Bulk(selection, arrays, len(batch.lines))
            self._table.notes.missing(len(bulk.gaps), batch.lines[bulk.gaps.min(initial=bulk.rows - 1)])
            self._count(bulk.rows, bulk.held)
            rows = bulk.picked()
            return self._digest(rows._replace(blurred=[*rows.blurred, *self._table.rounded]))
        return self._digest(picked_exactly(self._selection, batch))

    def _of_text(self, table: TextTable) -> Iterator[_Digest | None]:
        selection = self._selection
        scanner, parser = table.scanner(selection.needed, selection.summed), BlockParser(table.layout, selection)

        def take(block: bytes, final: bool, future: Future[_Block | None] | None) -> _Digest | None:
            # A block was parsed in the hope that it starts with a row, and not inside a quoted cell.
            done = future.result() if future and scanner.is_between_rows else None
            if done is None:
                return self._digest(picked_exactly(selection, scanner.scan(block, final)))
            rows = done.rows - len(done.gaps.blank)
            self._count(rows, done.held)
            scanner.passed(done.lines, rows, done.sums, done.gaps.blank, done.gaps.missing)
            return done.digest

        # Once glibc has freed a block this large it keeps smaller ones, instead of asking the kernel for each anew.
        bytes(16 << 20)
        pending: deque[tuple[bytes, bool, Future[_Block | None] | None]] = deque()
        with ThreadPoolExecutor(_THREADS) as threads:
            for number, (block, final) in enumerate(table.blocks()):
                is_inner = number and not final
                pending.append(
                    (block, final, threads.submit(self._fast, parser, block, scanner.watches) if is_inner else None)
                )
                while len(pending) > (0 if final else _THREADS + 1):
                    yield take(*pending.popleft())

    def _fast(self, parser: BlockParser, block: bytes, watches: dict[Any, PointWatch]) -> _Block | None:
        """None if the block needs the scanner."""
        with suppress(NotPlain):
            parsed = parser.parse(block)
            bulk = Bulk(self._selection, parsed.cells, parsed.rows)
            parsed.check_zeros(bulk.floats.values())
            if not any(_would_learn(watches[c], floats) for c, floats in bulk.floats.items() if c in watches):
                sums = [_sums(bulk.floats[column].values) for column in self._selection.summed]
                gaps = parsed.locate(bulk.gaps)
                return _Block(self._digest(bulk.picked()), bulk.rows, bulk.held, parsed.lines, gaps, sums)
        return None


def _tally(groups: Any, labels: Coded, weights: Any | None) -> list[tuple[int, str, float]]:
    places, codes, pairs = distinct_pairs(groups, labels.codes, len(labels.levels))
    return list(zip(places, map(labels.levels.__getitem__, codes), np.bincount(pairs, weights).tolist(), strict=True))


def _would_learn(watch: PointWatch, column: Floats) -> bool:
    """Whether these numerals might tell a watch something new, so that it must see their text."""
    if watch.is_settled:
        return False
    has_hundreds = ((column.lengths == 3) & (column.values >= 100)).any()
    if watch.first is not None:
        return bool(watch.is_in_doubt or has_hundreds)
    # Only a point makes the numeral of a small whole number this long.
    has_points = (column.values > np.floor(column.values)) | ((column.lengths > 4) & (np.abs(column.values) < 1000))
    return bool(has_points.any() or (has_hundreds and not watch.is_in_doubt))


def _sums(values: Any) -> tuple[float, float, int]:
    if np.isnan(total := values.sum()):
        values = values[~np.isnan(values)]
        total = values.sum()
    return float(total), float(np.abs(values).sum()), len(values)
