"""The streaming engine: blocks are read on a few threads, and what they yield is taken in the file's order."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from probcli.core.data import Needs, Sample
from probcli.core.data.collector import COUNTED, BlockSummary, Collector
from probcli.inputs.files.cells.scanner import Passed, Scanner
from probcli.inputs.files.cells.sums import Sum
from probcli.inputs.files.cells.text import TextTable
from probcli.inputs.files.cells.values import FLOAT_DIGITS, SQUARED_SIZE, is_within
from probcli.inputs.files.engines import small
from probcli.inputs.files.engines.arrays import Coded, Floats, NotPlain, combined, distinct_pairs, typed_cells
from probcli.inputs.files.engines.blocks import BlockParser
from probcli.inputs.files.engines.bulk import Bulk
from probcli.inputs.files.engines.selection import Key, Picked, RowGroup, Selection, add_counts
from probcli.inputs.files.grammar import PointWatch
from probcli.inputs.files.table import Batch

# Each further thread would add about 12 MB, and the one that reads the pipe soon sets the pace.
_THREADS = 2


class _Digest(NamedTuple):
    """All that is kept of a block. For each column of labels, `tallies` has the groups' places, labels and counts."""

    sizes: dict[Key, int]
    summary: BlockSummary | None
    tallies: list[tuple[list[int], list[str], list[int]]]


# What the fast path made of a block of text: its digest, its lines, and the number of rows where --where holds.
_Done = tuple[_Digest, Passed, int]


class OnePass:
    """Reads a table of any size once. Each block goes through arrays if it is plain, and is otherwise read exactly."""

    def __init__(self, selection: Selection, needs: Needs) -> None:
        self._selection, self._table = selection, selection.table
        names = [column.name for column in selection.numbers]
        self._collector: Collector[Key] | None = Collector(names, needs, bool(selection.weights)) if names else None
        self._sizes: Counter[Key] = Counter()
        self._tallies: dict[Key, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
        self._extreme: dict[Key, list[Sample]] = defaultdict(list)

    def groups(self) -> dict[Key, RowGroup]:
        """The groups, in order of appearance."""
        if isinstance(self._table, TextTable):
            self._read_text(self._table)
        else:
            for batch in self._table.batches(self._selection.needed, None):
                self._read_typed(batch)
        COUNTED.check(self._sizes.total())
        samples = self._extreme
        for key, sample in self._collector.finish().items() if self._collector else ():
            samples[key].append(sample)
        return {key: RowGroup(size, samples[key], self._tallies[key]) for key, size in self._sizes.items()}

    def _digest(self, rows: Picked, blurred: Sequence[str]) -> _Digest:
        """This may run on any thread."""
        if not rows.lines:
            return _Digest({}, None, [])
        keys, codes = combined(rows.by, len(rows.lines))
        sizes = _counts(codes, rows.weights) if rows.by or rows.weights is not None else [len(rows.lines)]
        collector = self._collector
        summary = collector.summarise(rows.numbers, rows.weights, keys, codes, blurred) if collector else None
        tallies = [_tally(codes, labels, rows.weights) for labels in rows.labels]
        return _Digest(dict(zip(keys, sizes, strict=True)), summary, tallies)

    def _add(self, digest: _Digest) -> None:
        """Take in the next block."""
        self._sizes.update(digest.sizes)
        self._selection.most_groups.check(len(self._sizes))
        if self._collector and digest.summary:
            self._collector.add(digest.summary)
        for column, found in zip(self._selection.labels, digest.tallies, strict=False):
            tallies = [self._tallies[key][column.name] for key in digest.sizes]
            for place, label, count in zip(*found, strict=True):
                tallies[place][label] = tallies[place].get(label, 0) + count

    def _read_exactly(self, batch: Batch) -> None:
        """The slow way, which can read or refuse anything."""
        selection = self._selection
        rows = self._without_extremes(selection.pick(batch))
        COUNTED.check(max(rows.weights or [0]))
        numbers = [np.array(list(map(float, cells))) for cells in rows.numbers]
        labels, by = list(map(Coded.of, rows.labels)), list(map(Coded.of, rows.by))
        arrays = Picked(rows.lines, numbers, labels, by, rows.weights and np.array(rows.weights, float))
        blurred = [c.name for c in selection.summed if any(len(x.strip()) > FLOAT_DIGITS for x in batch.cells(c))]
        self._add(self._digest(arrays, blurred))

    def _without_extremes(self, rows: Picked) -> Picked:
        """Where values may be of any size, rows with one whose square no float can hold are summed apart, exactly."""
        if not any(rule.any_size for rule in self._selection.numbers.values()):
            return rows
        usual, extreme = list[int](), list[int]()
        for place, numbers in enumerate(zip(*rows.numbers, strict=True)):
            (usual if all(is_within(number, SQUARED_SIZE) for number in numbers) else extreme).append(place)
        for key, group in small.grouped(self._selection, rows.at(extreme)).items():
            self._sizes[key] += group.n
            self._extreme[key] += group.samples
            for name, tally in group.tallies.items():
                add_counts(self._tallies[key][name], tally, tally.values())
        return rows.at(usual)

    def _read_typed(self, batch: Batch) -> None:
        """Rows of Parquet, JSON Lines or a frame, which come in arrays already."""
        selection = self._selection
        arrays = {column: typed_cells(batch, column, column in selection.as_text) for column in selection.needed}
        try:
            bulk = Bulk(selection, arrays, len(batch.lines))
        except NotPlain:
            self._read_exactly(batch)
            return
        self._table.notes.missing(len(bulk.gaps), batch.lines[bulk.gaps.min(initial=bulk.rows - 1)])
        if selection.where:
            selection.where.count(bulk.rows, bulk.held)
        self._add(self._digest(bulk.picked(), [*bulk.blurred, *self._table.rounded]))

    def _read_text(self, table: TextTable) -> None:
        """The threads work a few blocks ahead. The first and last, with titles and footnotes, go to the scanner."""
        selection = self._selection
        scanner, parser = table.scanner(selection.needed, selection.summed), BlockParser(table.layout, selection)
        # Once glibc has freed a block this large it keeps smaller ones, instead of asking the kernel for each anew.
        bytes(16 << 20)
        pending: deque[tuple[bytes, bool, Future[_Done | None] | None]] = deque()
        with ThreadPoolExecutor(_THREADS) as threads:
            for number, (block, final) in enumerate(table.blocks()):
                future = threads.submit(self._fast, parser, scanner, block) if number and not final else None
                pending.append((block, final, future))
                while len(pending) > (0 if final else _THREADS + 1):
                    self._take(scanner, *pending.popleft())

    def _take(self, scanner: Scanner, block: bytes, final: bool, future: Future[_Done | None] | None) -> None:
        """Take in what the fast path made of a block, or else read it exactly."""
        # A block was parsed in the hope that it starts with a row, and not inside a quoted cell.
        done = future.result() if future and scanner.is_between_rows else None
        if done is None:
            self._read_exactly(scanner.scan(block, final))
            return
        digest, passed, held = done
        scanner.pass_over(passed)
        if self._selection.where:
            self._selection.where.count(passed.rows, held)
        self._add(digest)

    def _fast(self, parser: BlockParser, scanner: Scanner, block: bytes) -> _Done | None:
        """None if the block needs the scanner."""
        with suppress(NotPlain):
            parsed = parser.parse(block)
            bulk = Bulk(self._selection, parsed.cells, parsed.rows)
            parsed.check_zeros(bulk.floats.values())
            if not any(_would_learn(scanner.watches.get(column), floats) for column, floats in bulk.floats.items()):
                sums = {column: _sum(bulk.floats[column].values) for column in self._selection.summed}
                blank, missing = parsed.locate(bulk.gaps)
                passed = Passed(parsed.lines, bulk.rows - len(blank), sums, blank, missing)
                return self._digest(bulk.picked(), bulk.blurred), passed, bulk.held
        return None


def _counts(codes: Any, weights: Any | None) -> list[int]:
    return list(map(int, np.bincount(codes, weights).tolist()))


def _tally(groups: Any, labels: Coded, weights: Any | None) -> tuple[list[int], list[str], list[int]]:
    places, codes, pairs = distinct_pairs(groups, labels.codes, len(labels.levels))
    return places, list(map(labels.levels.__getitem__, codes)), _counts(pairs, weights)


def _would_learn(watch: PointWatch | None, column: Floats) -> bool:
    """Whether these numerals might tell a watch something new, so that it must see their text."""
    if watch is None or watch.is_settled:
        return False
    has_hundreds = ((column.lengths == 3) & (column.values >= 100)).any()
    if watch.first is not None:
        return bool(watch.is_in_doubt or has_hundreds)
    # Only a point makes the numeral of a small whole number this long.
    has_points = (column.values > np.floor(column.values)) | ((column.lengths > 4) & (np.abs(column.values) < 1000))
    return bool(has_points.any() or (has_hundreds and not watch.is_in_doubt))


def _sum(values: Any) -> Sum:
    if np.isnan(total := values.sum()):
        return _sum(values[~np.isnan(values)])
    return Sum(float(total), float(np.abs(values).sum()), len(values), int(np.count_nonzero(values != 0)))
