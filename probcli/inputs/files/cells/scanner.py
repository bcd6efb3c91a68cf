"""The lines of a file's body into rows of data. Every other line is counted in a note, or refused."""

import re
from collections.abc import Sequence

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.bytes.stream import LINE, decode
from probcli.inputs.files.cells.totals import ANYWHERE, Totals
from probcli.inputs.files.grammar import MISSING_NUMBERS, is_number, is_word
from probcli.inputs.files.layout.plan import Layout
from probcli.inputs.files.layout.records import BLANK, COMMENT, COUNTED, OpenQuote
from probcli.inputs.files.table import Batch, Column, Table

_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_FOOTNOTE = re.compile(
    r"\(\d+ rows?\)|\[\d+ rows x \d+ columns\]|(\*|(sources?|notes?|generated|exported)\b).*", re.IGNORECASE
)
_MOST_FOOTNOTES = 10


class Scanner:
    """Takes the blocks of a file in order. `line` is the number of the next line to come."""

    def __init__(self, table: Table, layout: Layout, summed: Sequence[Column] | None) -> None:
        self._table, self._layout, self._splitter = table, layout, layout.splitter
        self._numeric = [column.index for column in layout.columns if column.kind == "number"]
        self._counted = self._splitter.delimiter == COUNTED
        self.totals = Totals(table, summed) if summed is not None and self._numeric else None
        self.line = 1
        self._held: list[str] = []
        self._blanks: list[int] = []
        # A quick test, which most lines fail, of whether a line could be anything but data.
        name = next((re.escape(cell.split("\n")[0].split('"')[0]) for cell in layout.heading if cell), "$")
        lead = re.escape(self._splitter.delimiter)
        self._unusual = re.compile(rf'[\s"{lead},;]*+(?:$|[#`\ufeff\x1a]|//|[-=+:]{{2}}|{name}|({ANYWHERE}))')

    @property
    def is_between_rows(self) -> bool:
        """Whether the next block starts with a row of the body."""
        return not self._held and self.line > self._layout.skipped

    def passed(self, lines: int) -> None:
        """Take note of lines of plain data that were read some other way."""
        self._note_blanks()
        self.line += lines

    def scan(self, block: bytes, final: bool) -> Batch:
        text = decode(block, self._table.name, self.line)
        lines = self._held + (text.removesuffix("\n").split("\n") if text else [])
        first, self._held = self.line - len(self._held), []
        self.line = first + len(lines)
        if max(map(len, lines), default=0) > LINE.most:
            raise self._table.error(first + [len(line) > LINE.most for line in lines].index(True), str(LINE.error()))
        start = max(0, self._layout.skipped + 1 - first)
        footnotes = self._footnotes(lines, start) if final else []
        batch, suspects = self._rows(lines[: min(footnotes, default=len(lines))], start, first, final)
        for at in footnotes:
            self._table.notes.left_out("footnote", first + at)
        return self.totals.sift(batch, suspects, final) if self.totals else batch

    def _rows(self, lines: list[str], at: int, first: int, final: bool) -> tuple[Batch, list[int]]:
        numbers: list[int] = []
        rows: list[tuple[str, ...]] = []  # The garbage collector passes over tuples of strings, but not lists.
        suspects = []
        unusual, plain, width = self._unusual.match, self._splitter.plain, self._layout.least_width
        while at < len(lines):
            line, span = lines[at], 1
            odd = unusual(line)
            if odd:
                line = lines[at] = line.lstrip("\ufeff")
                if self._is_aside(line, first + at):
                    at += 1
                    continue
            if '"' not in line:
                cells = plain(line)
            else:
                try:
                    cells, span = self._splitter.record(lines, at)
                    if not final and at + span == len(lines) and line.count('"') % 2 and span == 1:
                        raise OpenQuote(at_end=True)  # How to take this quote depends on the next line.
                except OpenQuote as quote:
                    if quote.at_end and not final and sum(map(len, lines[at:])) <= LINE.most:
                        self._held = lines[at:]
                        break
                    raise self._open_quote(first + at, line) from None
            if not (odd and self._is_not_data(cells, first + at)):
                if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
                    raise self._ragged(first + at, line, len(cells))
                if self._blanks:
                    self._note_blanks()
                if odd and odd[1]:
                    suspects.append(len(rows))
                numbers.append(first + at)
                rows.append(tuple(cells))
            at += span
        return Batch(numbers, rows), suspects

    def _note_blanks(self) -> None:
        """Blank lines are worth a note only where data follow them."""
        if self._blanks:
            self._table.notes.left_out("blank line", self._blanks[0], self._blanks[1])
            self._blanks = []

    def _blank(self, number: int) -> None:
        self._blanks = [self._blanks[0], self._blanks[1] + 1] if self._blanks else [number, 1]

    def _is_aside(self, line: str, number: int) -> bool:
        if BLANK.fullmatch(line) or (self._numeric and not line.strip(" \t,;")):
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
        return len(cells) >= self._layout.least_width and not any(is_word(cells[at].strip()) for at in self._numeric)

    def _footnotes(self, lines: Sequence[str], start: int) -> list[int]:
        """The places of remarks under a table of numbers: known by their wording, or set off by a blank line."""
        found: list[int] = []
        set_off = 0
        for at in reversed(range(start + 1, len(lines)) if self._numeric and not self._counted else ()):
            cells = self._splitter.plain(lines[at].strip('"'))
            text = lines[at].strip(' \t,;"')
            if not text or BLANK.fullmatch(text):
                set_off = len(found)
                continue
            has_number = any(is_number(cell.strip()) or cell.strip() in MISSING_NUMBERS - {""} for cell in cells)
            is_prose = re.search(r"[^\W\d]{2}.*\s\S", text) and not re.match(ANYWHERE, text) and not COMMENT.match(text)
            if has_number or len(found) == _MOST_FOOTNOTES or not (is_prose or _FOOTNOTE.fullmatch(text)):
                break
            found.append(at)
            if _FOOTNOTE.fullmatch(text):
                set_off = len(found)
        return found[:set_off]

    def _open_quote(self, number: int, line: str) -> InputError:
        cell = shorten(line[line.rindex('"') if line.count('"') % 2 else line.index('"') :], 30)
        return self._table.error(
            number, f"The quote in '{cell}' is not closed. Close it, or write a quote in a cell as \"\"."
        )

    def _ragged(self, number: int, line: str, cells: int) -> InputError:
        width = self._layout.least_width
        advice = "Correct the row, or give --delimiter."
        if cells > width and self._splitter.delimiter == ",":
            advice = "Put quotes around a cell that holds a comma, or give --delimiter."
        count = f"{cells} cell" + "s" * (cells != 1)
        return self._table.error(number, f"'{shorten(line)}' has {count}, but the table has {width}. {advice}")
