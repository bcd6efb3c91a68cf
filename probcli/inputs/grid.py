"""A two-way table: a row of levels, then a row for each level, perhaps with totals at the edges."""

import re
from collections.abc import Sequence
from itertools import product

from probcli.core.data import NON_NEGATIVE
from probcli.core.errors import InputError, Limit, listing, shorten
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import total
from probcli.core.numeric.real import Number
from probcli.inputs.files.cells.totals import MAYBE_TOTAL, TOTAL
from probcli.inputs.files.table import Row
from probcli.inputs.source import Source

OUTCOMES = Limit(100_000, "different outcomes in a joint table", "Choose columns with few different values, with -c.")

_MARGIN = re.compile(rf"{TOTAL.pattern}|{MAYBE_TOTAL.pattern}|margin\w*|p\(.*\)", re.IGNORECASE)


def read_grid(source: Source, names: Sequence[str]) -> dict[tuple[str, ...], Number]:
    """The cell of each pair of levels. `names` are those of the rows' variable and the columns'."""
    if source.chosen or source.weights:
        raise InputError("-c and --weights cannot be used with a grid, whose cells are the weights.")
    if len(set(filter(None, names))) != 2 or len(names) != 2:
        raise InputError(f"A grid has two different names, its rows' and then its columns', not: {listing(names)}.")
    grid = _Grid(source)
    down, across = (grid.levels(axis, name) for axis, name in enumerate(names))
    side, top = grid.labels
    return {(side[i], top[j]): grid.number(i, j) for i, j in product(down, across)}


class _Grid:
    """`labels` are those of axis 0, down its side, and those of axis 1, across its top."""

    def __init__(self, source: Source) -> None:
        rows = source.rows(totals=True)
        top = list(source.header or next(rows).cells)[1:]
        self._source, self._columns, self._rows = source, source.columns[1:], list[Row]()
        for row in rows:
            OUTCOMES.check(len(self._rows) * len(top))
            self._rows.append(row)
        if not self._rows or not top:
            raise InputError(f"{source.name} has no cells. A grid has a row of levels, and then a row for each level.")
        self.labels = [row.cells[0] for row in self._rows], top
        places = product(range(len(self._rows)), range(len(top)))
        self._cells = {place: self.number(*place) for place in places if not self._is_empty_corner(*place)}

    def number(self, i: int, j: int) -> Number:
        """The cell in row i and column j, both from 0."""
        return self._source.number(self._rows[i], self._columns[j], NON_NEGATIVE)

    def _is_empty_corner(self, i: int, j: int) -> bool:
        """The cell where the totals meet may be left empty."""
        side, top = self.labels
        return not self._rows[i].cells[j + 1] and all(map(_MARGIN.fullmatch, (side[i], top[j])))

    def levels(self, axis: int, name: str) -> list[int]:
        """The places along an axis that are levels of its variable, and not totals."""
        labels = self.labels[axis]
        kept = [at for at, label in enumerate(labels) if not _MARGIN.fullmatch(label)] or list(range(len(labels)))
        for at in sorted(set(range(len(labels))) - set(kept)):
            if self._is_total(axis, at, kept):
                self._source.remark(f"Left out the {('row', 'column')[axis]} '{shorten(labels[at])}', which adds up.")
            else:
                self._source.remark(f"'{shorten(labels[at])}' is read as a level of {name}, not as a total.")
                kept = sorted([*kept, at])
        self._check_distinct(name, [labels[at] for at in kept])
        return kept

    def _is_total(self, axis: int, at: int, parts: Sequence[int]) -> bool:
        """A Total at the edge must add up. Any other line with such a name is a level, unless it adds up."""
        is_called_total = bool(TOTAL.fullmatch(self.labels[axis][at]))
        for i, j in filter(lambda place: place[axis] == at, self._cells):
            stated, found = self._cells[i, j], total(self._cells.get((i, k) if axis else (k, j), 0) for k in parts)
            if stated == found:
                continue
            if is_called_total and at in (0, len(self.labels[axis]) - 1):
                problem = f"The total is {plain(stated)}, but its cells sum to {plain(found)}. Correct or remove it."
                raise self._source.error(self._rows[i], self._columns[j], problem)
            return False
        return is_called_total or len(parts) > 1

    def _check_distinct(self, name: str, levels: list[str]) -> None:
        if len(set(filter(None, levels))) < len(levels):
            problem = "a level with no label"
            if all(levels):
                problem = f"the level '{shorten(max(levels, key=levels.count))}' twice"
            raise InputError(f"{self._source.name}: {name} has {problem}. Give each row and column a label of its own.")
