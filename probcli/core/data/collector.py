"""One pass over large data: blocks are summarised on any thread, then added in order."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from probcli.core.data.bounds import LARGEST_WHOLE, evaluate_bounded
from probcli.core.data.running import RunningMoments
from probcli.core.data.sample import Needs, Sample
from probcli.core.data.streamed import Pass, RowArrays, StreamedSample
from probcli.core.errors import Limit
from probcli.core.formula.expr import Sym

CROSS_PRODUCTS = Limit(2_000_000, "for groups × columns², in data too large to be exact", "Choose fewer with -c.")
KEPT = Limit(200_000_000, "values held in memory, for quantiles and fits that need every row")
COUNTED = Limit(int(LARGEST_WHOLE) - 1, "for the sum of the counts, in data too large to be exact")

_SKETCH_ROWS = 5_000
_GOLDEN = (5**0.5 - 1) / 2


class BlockSummary(NamedTuple):
    """A block. `table` has a row for each column and then one of any weights, ordered by group from `starts`.

    `blurred` names the columns in which different numbers may have become one float.
    """

    groups: Sequence[Any]
    starts: Any
    table: Any
    moments: RunningMoments
    tallies: Sequence[tuple[Any, Any, Any]]
    blurred: Sequence[str]


Label = TypeVar("Label", bound=Hashable)


class Collector(Generic[Label]):
    """Makes a sample for each group's label."""

    def __init__(self, columns: Sequence[str], needs: Needs, weighted: bool) -> None:
        self._columns, self._needs, self._weighted = tuple(columns), needs, weighted
        terms = dict.fromkeys([*map(Sym, columns), *needs.derived])
        self._terms = {term: place for place, term in enumerate(terms)}
        self._products = len(terms) ** 2 if needs.cross else len(terms)
        CROSS_PRODUCTS.check(self._products)
        self._groups: dict[Label, int] = {}
        self._blurred: set[str] = set()
        self._moments = RunningMoments(1, len(terms), needs.cross)
        self._merges = self._rows = 0
        self._tallies: dict[int, dict[str, Counter[float]]] = defaultdict(lambda: defaultdict(Counter))
        self._kept: list[tuple[Any, Any]] = []
        self._sketch: list[tuple[Any, Any]] = []
        self._stride, self._sketched = 1, 0

    def summarise(
        self, numbers: Sequence[Any], weights: Any, groups: Sequence[Label], codes: Any, blurred: Sequence[str] = ()
    ) -> BlockSummary:
        """Of one row or more. `codes` gives each row's place in `groups`, every one of which has a row."""
        CROSS_PRODUCTS.check(len(groups) * self._products)
        table, starts = np.array([*numbers, *([] if weights is None else [weights])]), np.zeros(1, int)
        if len(groups) > 1:
            order = np.argsort(codes.astype(np.min_scalar_type(len(groups))), kind="stable")
            table, starts = table.take(order, axis=1), np.searchsorted(codes[order], range(len(groups)))
        values, weights = table[: len(numbers)], None if weights is None else table[-1]
        columns = dict(zip(self._columns, values, strict=True))
        derived = [evaluate_bounded(term, columns) for term in list(self._terms)[len(numbers) :]]
        terms = np.array([*values, *(value for value, _ in derived)]) if derived else values
        moments = RunningMoments.of(terms, np.array([error for _, error in derived]), weights, starts, self._needs)
        tallies = [_tally(column, weights, starts) for column in values] if self._needs.tally else []
        return BlockSummary(groups, starts, table, moments, tallies, blurred)

    def add(self, block: BlockSummary) -> None:
        """Take in the next block."""
        places = np.array([self._groups.setdefault(group, len(self._groups)) for group in block.groups], np.int32)
        if len(self._groups) > len(self._moments.n):
            CROSS_PRODUCTS.check(len(self._groups) * self._products)
            self._moments = self._moments.widened(len(self._groups) * 5 // 4)
        self._moments.merge(places, block.moments, self._needs.higher)
        self._blurred.update(block.blurred)
        length = block.table.shape[1]
        self._merges, self._rows = self._merges + 1, self._rows + length
        for column, (groups, values, counts) in zip(self._columns, block.tallies, strict=False):
            for group, value, count in zip(places[groups].tolist(), values.tolist(), counts.tolist(), strict=True):
                self._tallies[group][column][value] += int(count)
        if self._needs.keep:
            KEPT.check(self._rows * len(block.table))
            self._kept.append((block.table, np.repeat(places, np.diff(block.starts, append=length))))
        rows = _spread(length, self._stride, self._rows)
        self._sketch.append((block.table[:, rows], places[np.searchsorted(block.starts, rows, side="right") - 1]))
        self._sketched += len(rows)
        while self._sketched > _SKETCH_ROWS:
            table, owners = _joined(self._sketch)
            rows = _spread(len(owners), 2, 0)
            self._sketch, self._sketched, self._stride = [(table[:, rows], owners[rows])], len(rows), 2 * self._stride

    def finish(self) -> dict[Label, Sample]:
        """The sample of each group."""
        if not self._groups:
            return {}
        COUNTED.check(self._moments.n.max())
        blurred = [place for place, column in enumerate(self._columns) if column in self._blurred]
        self._moments.fractional[:, blurred] = True
        whole = Pass(self._columns, self._terms, self._moments, self._merges, self._weighted, self._needs, blurred)
        sketches, kept = self._by_group(self._sketch), self._by_group(self._kept) if self._needs.keep else None
        return {
            group: StreamedSample(whole, place, sketches[place], kept[place] if kept else None, self._tallies[place])
            for group, place in self._groups.items()
        }

    def _by_group(self, pieces: list[tuple[Any, Any]]) -> list[RowArrays]:
        """The rows of each group, from tables that each come with the group of every row."""
        table, owners = _joined(pieces)
        pieces.clear()
        parts = [table]
        if len(self._groups) > 1:
            ends = np.cumsum(np.bincount(owners, minlength=len(self._groups)))
            parts = np.split(table.take(np.argsort(owners, kind="stable"), axis=1), ends[:-1], axis=1)
        return [
            RowArrays(dict(zip(self._columns, part, strict=False)), part[-1] if self._weighted else None)
            for part in parts
        ]


def _joined(pieces: Sequence[tuple[Any, Any]]) -> tuple[Any, Any]:
    return np.concatenate([table for table, _ in pieces], axis=1), np.concatenate([owners for _, owners in pieces])


def _spread(length: int, stride: int, seed: int) -> Any:
    """One row in every `stride`, at offsets that no cycle in the data keeps step with."""
    steps = np.arange(-(-length // stride))
    turns = (steps + seed) * _GOLDEN
    rows = ((steps + turns - np.floor(turns)) * stride).astype(int)
    return rows[rows < length]


def _tally(values: Any, weights: Any | None, starts: Any) -> tuple[Any, Any, Any]:
    """The group, value and count of each distinct pair."""
    if weights is None and len(starts) == 1:
        distinct, counts = np.unique(values, return_counts=True)
        return np.zeros(len(distinct), int), distinct, counts
    distinct, codes = np.unique(values, return_inverse=True)
    groups = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(values)))
    pairs, codes = np.unique(groups * len(distinct) + codes, return_inverse=True)
    return pairs // len(distinct), distinct[pairs % len(distinct)], np.bincount(codes, weights)
