"""What the layout is worked out from: the first lines of a file, and the options."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from probcli.inputs.files.grammar import is_number
from probcli.inputs.files.layout.records import BLANK, COMMENT, OpenQuote, Splitter
from probcli.inputs.files.table import Row, spellings


class Settings(NamedTuple):
    """What the options settle. `names` are the columns that they mention, and `na` more marks of a missing value.

    `typed` has the cells that a workbook holds as numbers, by their place in a row.
    """

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    names: tuple[str, ...] = ()
    na: tuple[str, ...] = ()
    typed: Mapping[int, frozenset[str]] = {}

    def name_a_cell(self, row: Row) -> bool:
        """Whether a name is among the row's cells, and cannot be a position."""
        names = [name for name in self.names if not (name.isdecimal() and int(name[:9]) <= len(row.cells))]
        cells = {spelling for cell in row.cells for spelling in spellings(cell)}
        return any(spellings(name) & cells for name in names if name)

    def need_columns(self, row: Row) -> bool:
        """Whether the options make sense only if this row is cut into its cells."""
        return self.name_a_cell(row) or any(name in map(str, range(2, len(row.cells) + 1)) for name in self.names)


class Split(NamedTuple):
    """The rows under one delimiter, trimmed, and the share of them that have the table's width.

    A table that stands out from the notes around it counts as half at least.
    """

    splitter: Splitter
    rows: list[Row]
    share: float

    @property
    def usual(self) -> list[Row]:
        """The rows that have the table's width."""
        return [row for row in self.rows if len(row.cells) == self.splitter.width]

    @property
    def has_numbers(self) -> bool:
        """Whether some column holds mostly numbers."""
        columns = zip(*(row.cells for row in self.usual[-20:]), strict=True)
        return any(2 * sum(map(is_number, column)) >= len(column) for column in columns)


class Head(NamedTuple):
    """The first `lines` of the file of this `name`, which start at its line `first`."""

    name: str
    lines: list[str]
    first: int = 1

    def line(self, number: int) -> str:
        """The line of this number in the file."""
        return self.lines[number - self.first]

    @property
    def content(self) -> list[str]:
        """The lines that are neither blank nor comments."""
        return list(filter(_is_content, self.lines))

    def split(self, delimiter: str) -> Split:
        """A broken quote is let pass here, for the reading proper to refuse."""
        plain = Splitter(delimiter, 0).plain
        splitter = Splitter(delimiter, _commonest(len(plain(line)) for line in self.content))
        rows, at = [], 0
        while at < len(self.lines):
            try:
                cells, span = splitter.record(self.lines, at) if _is_content(self.lines[at]) else ([], 1)
            except OpenQuote:
                cells, span = plain(self.lines[at]), 1
            if "".join(cells).strip():
                rows.append(Row(self.first + at, list(map(str.strip, cells))))
            at += span
        return _judged(delimiter, rows)


def _judged(delimiter: str, rows: list[Row]) -> Split:
    """The table's width is the commonest, unless a run of rows looks more like a table."""
    widths = [len(row.cells) for row in rows]
    width = _commonest(widths)
    runs = [list(run) for _, run in groupby(rows, key=lambda row: len(row.cells))]
    table = max(filter(_is_table, runs), key=len, default=None)
    # Notes may outnumber the rows of a short table, but they hold fewer numbers.
    if table and _numbers(table) > _numbers([row for row in rows if len(row.cells) == width]):
        return Split(Splitter(delimiter, len(table[0].cells)), rows, max(len(table) / len(rows), 0.5))
    return Split(Splitter(delimiter, width), rows, widths.count(width) / max(len(rows), 1))


def _is_table(run: Sequence[Row]) -> bool:
    """Whether rows of one width start as a header over columns, and end in rows with numbers."""
    if len(run) < 3 or len(run[0].cells) < 2:
        return False
    return _numbers(run[:1]) < min(_numbers(run[-1:]), _numbers(run[-2:-1]))


def _numbers(rows: Sequence[Row]) -> int:
    """How many cells of the first rows are numbers."""
    return sum(is_number(cell) for row in rows[:20] for cell in row.cells[:20])


def _is_content(line: str) -> bool:
    return not (BLANK.fullmatch(line) or COMMENT.match(line))


def _commonest(widths: Iterable[int]) -> int:
    """Of equally common widths the greatest, as titles and footnotes are narrow."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=1)
