"""The streaming engine: blocks are read on a few threads, and what they yield is taken in the file's order."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from probcli.core.data import COUNT, Needs, Sample
from probcli.core.data.collector import COUNTED, Collector, Summary
from probcli.inputs.files.cells.text import FileTable
from probcli.inputs.files.engines.arrays import NotPlain, array_of, bits_of, check_size
from probcli.inputs.files.engines.blocks import BlockParser, Places
from probcli.inputs.files.engines.selection import GROUPS, Picked, Selection
from probcli.inputs.files.table import Batch, Column, Table
from probcli.inputs.inline import InlineTable

Digest = TypeVar("Digest")

# Each further thread would add about 12 MB, and the one that reads the pipe soon sets the pace.
_THREADS = 2
# Joins a group and a label. The scanner lets no such character through.
_JOINT = "\0"


def samples(table: Table, selection: Selection, needs: Needs) -> dict[str, Sample]:
    collector = Collector([column.name for column in selection.numbers], needs, selection.weights is not None)

    def summarise(rows: Picked) -> Summary:
        if rows.groups is None:
            return collector.summarise(rows.numbers, rows.weights, [""], None)
        groups = rows.groups.dictionary_encode()
        labels, codes = groups.dictionary.to_pylist(), array_of(groups.indices, np.int32)
        return collector.summarise(rows.numbers, rows.weights, labels, codes)

    for summary in _digests(table, selection, summarise):
        collector.add(summary)
        GROUPS.check(len(collector.groups))
    if not collector.groups:
        raise table.no_data()
    return collector.finish()


def tallies(table: Table, selection: Selection) -> dict[str, dict[str, int]]:
    import pyarrow.compute as pc

    def count(rows: Picked) -> tuple[Any, Any]:
        keys = rows.labels if rows.groups is None else pc.binary_join_element_wise(rows.groups, rows.labels, _JOINT)
        return _counted([(keys, rows.weights)])

    pieces: list[tuple[Any, Any]] = []
    waiting = 0
    for piece in _digests(table, selection, count):
        pieces.append(piece)
        waiting += len(piece[0])
        if waiting > 2 * len(pieces[0][0]) + 100_000:
            pieces, waiting = [_counted(pieces)], 0
    if not pieces:
        raise table.no_data()
    keys, counts = _counted(pieces)
    COUNTED.check(counts.sum())
    pairs = zip(keys.to_pylist(), counts.astype(np.int64).tolist(), strict=True)
    if selection.by is None:
        return {"": dict(pairs)}
    found: dict[str, dict[str, int]] = {}
    for key, total in pairs:
        group, _, label = key.partition(_JOINT)
        found.setdefault(group, {})[label] = total
    GROUPS.check(len(found))
    return found


def _counted(pieces: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    """Distinct keys in order of appearance, and the sum of each one's weights."""
    encoded = pa.concat_arrays([keys for keys, _ in pieces]).dictionary_encode()
    weights = None if pieces[0][1] is None else np.concatenate([weights for _, weights in pieces])
    return encoded.dictionary, np.bincount(array_of(encoded.indices, np.int32), weights)


class _Block(NamedTuple, Generic[Digest]):
    """What the fast path made of a block. `gaps` are the rows left out, and `sums` are for a totals row."""

    digest: Digest | None
    rows: int
    lines: int
    gaps: Places | None
    sums: list[tuple[float, float, int]]


def _digests(table: Table, selection: Selection, digest: Callable[[Picked], Digest]) -> Iterator[Digest]:
    """`digest` of each block's complete rows, where it has any."""
    if isinstance(table, FileTable):
        found = _file_digests(table, selection, digest)
    else:
        assert isinstance(table, InlineTable)
        found = (_inline_digest(table, selection, digest, span) for span in table.spans())
    return (result for result in found if result is not None)


def _file_digests(
    table: FileTable, selection: Selection, digest: Callable[[Picked], Digest]
) -> Iterator[Digest | None]:
    scanner, parser = table.scanner(selection.summed), BlockParser(table.layout, selection)

    def fast(block: bytes) -> _Block[Digest] | None:
        with suppress(NotPlain):
            parsed = parser.parse(block)
            rows, gaps = _complete(selection, parsed.numbers, parsed.labels)
            places = parsed.locate(gaps) if len(gaps) else None
            sums = [_sums(values) for values in parsed.numbers.values()]
            return _Block(None if rows is None else digest(rows), parsed.rows, parsed.lines, places, sums)
        return None

    def take(block: bytes, final: bool, future: Future[_Block[Digest] | None] | None) -> Digest | None:
        # A block was parsed in the hope that it starts with a row, and not inside a quoted cell.
        done = future.result() if future and scanner.is_between_rows else None
        if done is None:
            return _slow(selection, scanner.scan(block, final), digest)
        blanks = 0
        if done.gaps:
            blank, missing = done.gaps.lines[done.gaps.blank], done.gaps.lines[~done.gaps.blank]
            table.notes.left_out("blank line", scanner.line + int(blank.min(initial=done.lines)), blanks := len(blank))
            table.notes.missing(len(missing), scanner.line + int(missing.min(initial=done.lines)))
        if scanner.totals:
            scanner.totals.add(done.rows - blanks, done.sums)
        scanner.passed(done.lines)
        return done.digest

    # Once glibc has freed a block this large it keeps smaller ones, instead of asking the kernel for each anew.
    bytes(16 << 20)
    pending: deque[tuple[bytes, bool, Future[_Block[Digest] | None] | None]] = deque()
    with ThreadPoolExecutor(_THREADS) as threads:
        for number, (block, final) in enumerate(table.blocks()):
            pending.append((block, final, None if final or not number else threads.submit(fast, block)))
            while len(pending) > (0 if final else _THREADS + 1):
                yield take(*pending.popleft())


def _inline_digest(
    table: InlineTable, selection: Selection, digest: Callable[[Picked], Digest], span: tuple[int, int]
) -> Digest | None:
    arrays = {column: np.asarray(cells) for column in selection.summed if _is_array(cells := table.data[column.index])}
    if len(arrays) == len(selection.summed):
        with suppress(NotPlain):
            numbers = {column: values[slice(*span)].astype(float) for column, values in arrays.items()}
            labelled = filter(None, (selection.label, selection.by))
            rows, gaps = _complete(selection, numbers, {c: pa.array(table.texts(c, *span)) for c in labelled})
            table.notes.missing(len(gaps), span[0] + 1 + int(gaps.min(initial=span[1])))
            return None if rows is None else digest(rows)
    return _slow(selection, table.batch(*span), digest)


def _is_array(cells: Any) -> bool:
    return type(cells) is np.ndarray and (cells.dtype.kind in "iub" or cells.dtype == float)


def _slow(selection: Selection, batch: Batch, digest: Callable[[Picked], Digest]) -> Digest | None:
    numbers, labels, weights, groups = selection.pick(batch)
    if not (numbers[0] if numbers else labels):
        return None
    COUNTED.check(max(weights or [0]))
    floats = [np.array(list(map(float, cells))) for cells in numbers]
    labels, groups = (texts and pa.array(texts, pa.string()) for texts in (labels, groups))
    return digest(Picked(floats, labels, weights and np.array(weights, float), groups))


def _sums(values: Any) -> tuple[float, float, int]:
    if np.isnan(total := values.sum()):
        values = values[~np.isnan(values)]
        total = values.sum()
    return float(total), float(np.abs(values).sum()), len(values)


def _complete(
    selection: Selection, numbers: Mapping[Column, Any], labels: Mapping[Column, Any]
) -> tuple[Picked | None, Any]:
    """As `Selection.pick`, in bulk: the complete rows if there are any, and the places of those with a gap."""
    weights = numbers[selection.weights] if selection.weights else None
    gaps: Any = False
    for column, rule in [*selection.numbers.items(), *([(selection.weights, COUNT)] if selection.weights else [])]:
        values = numbers[column]
        check_size(values)
        absent = np.isnan(values)
        unused = absent if weights is None else absent | (weights == 0)
        if rule and not rule.holds_for_all(values[~unused] if unused.any() else values):
            raise NotPlain
        gaps = gaps | (absent if weights is None else absent & (weights != 0))
    texts = {}
    for column, cells in labels.items():
        import pyarrow.compute as pc

        texts[column] = pc.utf8_trim_whitespace(cells)
        gaps = gaps | bits_of(pc.is_in(texts[column], pa.array(column.missing, pa.string())), 1)
    kept = ~gaps if weights is None or not selection.numbers else ~gaps & (weights != 0)
    if not kept.any():
        return None, np.flatnonzero(gaps)
    if not kept.all():
        numbers = {column: values[kept] for column, values in numbers.items()}
        texts = {column: cells.filter(pa.array(kept)) for column, cells in texts.items()}
    rows = Picked(
        [numbers[column] for column in selection.numbers],
        texts[selection.label] if selection.label else None,
        numbers[selection.weights] if selection.weights else None,
        texts[selection.by] if selection.by else None,
    )
    return rows, np.flatnonzero(gaps)
