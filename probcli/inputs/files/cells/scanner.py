"""The lines of a file's body into rows of data. Every other line is counted in a note, or refused."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.bytes.stream import LINE, decode
from probcli.inputs.files.cells.footnotes import footnotes
from probcli.inputs.files.cells.sums import Sum
from probcli.inputs.files.cells.totals import ANYWHERE, Totals
from probcli.inputs.files.grammar import PointWatch, is_word
from probcli.inputs.files.layout.plan import Layout
from probcli.inputs.files.layout.records import BLANK, COMMENT, OpenQuote
from probcli.inputs.files.table import Batch, Column, DataTable

_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
# So many lines are cut into cells at once, if none of them is unusual.
_RUN = 500


class _Found(NamedTuple):
    """The rows of a block so far: their lines, all their cells in one list, and the places of those like totals."""

    lines: list[int]
    cells: list[str]
    suspects: list[int]


class Passed(NamedTuple):
    """So many `lines` of plain data that were read some other way, and the `sums` of their `rows`.

    Those that are `blank`, or are `missing` a value, are counted from 0.
    """

    lines: int
    rows: int
    sums: Mapping[Column, Sum]
    blank: Sequence[int]
    missing: Sequence[int]


class Scanner:
    """Takes the blocks of a file in order. `line` is the number of the next line to come."""

    def __init__(
        self, table: DataTable, layout: Layout, line: int, needed: Sequence[Column], summed: Sequence[Column] | None
    ) -> None:
        self._table, self._layout, self._splitter, self.line = table, layout, layout.splitter, line
        self._totals = Totals(table, summed) if summed is not None and layout.numeric else None
        self.watches = {column: PointWatch(column.grammar) for column in needed if column.grammar.is_provisional}
        self._held: list[str] = []
        self._blanks = self._first_blank = 0
        # A quick test, which most lines fail, of whether the line after a line end could be anything but data.
        lead = rf'(?:[^\S\n]|["{re.escape(self._splitter.delimiter)},;])*+'
        name = re.escape(layout.first_name) or "$"
        no_digit = "" if name[0].isdigit() else "(?![0-9])"
        signs = rf"$|[#`\ufeff\x1a]|//|[-=+:_]{{2}}|{name}|({ANYWHERE})"
        self._unusual = re.compile(rf"\n{no_digit}{lead}(?:{signs})", re.MULTILINE)

    @property
    def is_between_rows(self) -> bool:
        """Whether the next block starts with a row of the body."""
        return not self._held and self.line > self._layout.skipped

    def pass_over(self, passed: Passed) -> None:
        """Take note of the next lines without reading them."""
        self._note_blanks()
        self._table.notes.left_out("blank line", self.line + min(passed.blank, default=0), len(passed.blank))
        self._table.notes.missing(len(passed.missing), self.line + min(passed.missing, default=0))
        if self._totals:
            self._totals.add(passed.rows, passed.sums)
        self.line += passed.lines

    def scan(self, block: bytes, final: bool) -> Batch:
        """The rows of data in a block of whole lines."""
        first, lines = self._lines(block)
        start = max(0, self._layout.skipped + 1 - first)
        for at in footnotes(lines, start, self._layout) if final else ():
            self._table.notes.left_out("footnote", first + at)
            del lines[at:]
        found = self._rows(lines, start, first, final)
        batch = Batch(found.lines, lambda column: found.cells[column.index :: self._layout.most_width])
        if self._totals:
            batch = self._totals.sift(batch, found.suspects, final)
        self._watch_points(batch, final)
        return batch

    def _lines(self, block: bytes) -> tuple[int, list[str]]:
        """The lines of a block after any that were held back, and the number of the first."""
        text = decode(block, self._table.name, self.line)
        lines = self._held + (text.removesuffix("\n").split("\n") if text else [])
        first, self._held = self.line - len(self._held), []
        self.line = first + len(lines)
        if len(text) > LINE.most and max(map(len, lines)) > LINE.most:
            raise self._table.error(first + lines.index(max(lines, key=len)), str(LINE.error()))
        return first, lines

    def _watch_points(self, batch: Batch, final: bool) -> None:
        """At the end, refuse a 1.250 that the rest of its column has put in doubt."""
        for column, watch in self.watches.items():
            if not watch.is_settled:
                watch.see(batch.lines, batch.cells(column))
            if final and watch.first and watch.is_in_doubt and not watch.is_settled:
                line, cell = watch.first[0], watch.first[1].strip()
                raise self._table.error(line, f"'{shorten(cell)}' {column.grammar.complaint(cell)}", column.name)

    def _rows(self, lines: list[str], at: int, first: int, final: bool) -> _Found:
        """The rows from `lines[at]` on: in runs where they are plain, and otherwise one by one."""
        found = _Found([], [], [])
        while at < len(lines):
            run = lines[at : at + _RUN]
            stop = at + len(run)
            if cells := self._plain_cells(run):
                self._note_blanks()
                found.lines.extend(range(first + at, first + stop))
                found.cells.extend(cells)
                at = stop
            while at < stop:
                at += self._take(lines, at, first + at, final, found)
        return found

    def _plain_cells(self, run: list[str]) -> list[str] | None:
        """All the cells of these lines, if each is plainly a row of data."""
        if self._unusual.search("\n" + "\n".join(run)):
            return None
        width, rows = self._layout.most_width, self._splitter.rows(run)
        if list(map(len, rows)) != [width] * len(run):
            return None
        cells = list(chain.from_iterable(rows))
        spare = ("".join(cells[at::width]).strip() for at in range(self._layout.least_width, width))
        return None if any(spare) else cells

    def _take(self, lines: list[str], at: int, number: int, final: bool, found: _Found) -> int:
        """Deal with what starts at `lines[at]`, the line of this `number`, and say how many lines it takes."""
        odd = self._unusual.match("\n" + lines[at])
        line = lines[at] = lines[at].lstrip("\ufeff")
        if odd and self._is_aside(line, number):
            return 1
        cells, span = self._record(lines, at, number, final)
        if cells is None or (odd and self._is_not_data(cells, number)):
            return span
        width = self._layout.least_width
        if len(cells) < width or "".join(cells[width:]).strip():
            raise self._ragged(number, line, len(cells))
        self._note_blanks()
        if odd and odd[1]:
            found.suspects.append(len(found.lines))
        found.lines.append(number)
        found.cells.extend(cells[:width] + [""] * (self._layout.most_width - width))
        return span

    def _record(self, lines: list[str], at: int, number: int, final: bool) -> tuple[list[str] | None, int]:
        """As `Splitter.record`. A row that may go on in the next block is held back, and has no cells yet."""
        try:
            cells, span = self._splitter.record(lines, at)
            # How to take an odd quote depends on the next line.
            if final or at + 1 < len(lines) or lines[at].count('"') % 2 == 0:
                return cells, span
        except OpenQuote as quote:
            if final or not quote.at_end or sum(map(len, lines[at:])) > LINE.most:
                raise self._open_quote(number, lines[at]) from None
        self._held = lines[at:]
        return None, len(self._held)

    def _note_blanks(self) -> None:
        """Blank lines are worth a note only where data follow them."""
        self._table.notes.left_out("blank line", self._first_blank, self._blanks)
        self._blanks = self._first_blank = 0

    def _blank(self, number: int) -> None:
        self._blanks, self._first_blank = self._blanks + 1, self._first_blank or number

    def _is_aside(self, line: str, number: int) -> bool:
        """Whether a line is blank or a comment. If so, it is counted."""
        if BLANK.fullmatch(line) or (self._layout.numeric and not line.strip(" \t,;")):
            self._blank(number)
        elif COMMENT.match(line) and not self._is_heading(self._splitter.plain(line.lstrip("#/ \t"))):
            self._table.notes.left_out("comment line", number)
        else:
            return False
        return True

    def _is_heading(self, cells: Sequence[str]) -> bool:
        names = [cell.strip().lstrip("# ") for cell in cells if cell.strip()]
        return bool(names) and names == [cell.lstrip("# ") for cell in self._layout.heading if cell]

    def _is_not_data(self, cells: list[str], number: int) -> bool:
        """Whether a row is all gaps, the header again, or a comment such as #note. If so, it is counted."""
        first = cells[0].strip() if cells else ""
        if not "".join(cells).strip() and len(cells) > 1:
            self._blank(number)
        elif self._is_heading(cells):
            self._table.notes.left_out("repeated header", number)
        elif first.startswith("#") and not _SPREADSHEET_ERROR.match(first) and not self._fits(cells):
            self._table.notes.left_out("comment line", number)
        else:
            return False
        return True

    def _fits(self, cells: Sequence[str]) -> bool:
        layout = self._layout
        return len(cells) >= layout.least_width and not any(is_word(cells[at].strip()) for at in layout.numeric)

    def _open_quote(self, number: int, line: str) -> InputError:
        cell = shorten(line[line.rindex('"') if line.count('"') % 2 else line.index('"') :], 30)
        advice = 'Close it, or write a quote in a cell as "".'
        return self._table.error(number, f"The quote in '{cell}' is not closed. {advice}")

    def _ragged(self, number: int, line: str, cells: int) -> InputError:
        """The refusal of a row with too few or too many cells."""
        width = self._layout.least_width
        advice = "Correct the row, or give --delimiter, or choose the table's --lines."
        if cells > width and self._splitter.delimiter == ",":
            advice = "Put quotes around a cell that holds a comma, or give --delimiter."
        count = "1 cell" if cells == 1 else f"{cells} cells"
        return self._table.error(number, f"'{shorten(line)}' has {count}, but the table has {width}. {advice}")
