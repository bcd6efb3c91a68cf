"""The one description of a file that both engines follow, worked out from its first lines."""

import re
from dataclasses import replace
from typing import NamedTuple

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.grammar import is_word
from probcli.inputs.files.layout.columns import find_columns
from probcli.inputs.files.layout.delimiters import find_delimiter
from probcli.inputs.files.layout.head import Head, Settings, Split
from probcli.inputs.files.layout.headers import FirstRow
from probcli.inputs.files.layout.records import COMMENT, COUNTED, Splitter
from probcli.inputs.files.layout.titles import Top, last_line
from probcli.inputs.files.table import COLUMNS, Column, Notes, Row

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)


class Layout(NamedTuple):
    """The data start after the line `skipped`.

    `heading` is the header's row of cells, to know it if it comes again, and `header` its cell over each column.
    """

    splitter: Splitter
    columns: list[Column]
    skipped: int
    heading: tuple[str, ...] = ()
    header: tuple[str, ...] | None = None

    @property
    def least_width(self) -> int:
        """A row needs so many cells. Any more must be empty."""
        return self.columns[-1].index + 1

    @property
    def most_width(self) -> int:
        """Most rows have so many, with those that trailing separators make."""
        return max(self.splitter.width, self.least_width)

    @property
    def numeric(self) -> list[int]:
        """The places of the columns of numbers."""
        return [column.index for column in self.columns if column.kind == "number"]

    @property
    def first_name(self) -> str:
        """What the header's line starts with, after any quotes and separators."""
        return re.split(r'[\n"]', next(filter(None, self.heading), ""))[0]


def find_layout(head: Head, settings: Settings, notes: Notes) -> Layout | None:
    """None if there is not one row."""
    delimiter = settings.delimiter
    if declared := _SEPARATOR_LINE.fullmatch(head.lines[0].rstrip(" ")):
        delimiter, head = delimiter or declared[1], head._replace(lines=["", *head.lines[1:]])
    split = _with_na(head.split(delimiter or find_delimiter(head, settings)), settings)
    COLUMNS.check(split.splitter.width)
    if not split.rows:
        return None
    if split.splitter.delimiter == COUNTED:
        count, value = find_columns(("count", "value"), split.rows, split.splitter, settings)
        layout = Layout(split.splitter, [count, replace(value, missing=frozenset({""}))], head.first - 1)
    else:
        layout = _table_layout(Top(head, split, settings), split.splitter, settings, notes)
    return layout._replace(columns=[column.with_na(settings.na) for column in layout.columns])


def _with_na(split: Split, settings: Settings) -> Split:
    """A word of --na must not make its row look like a header, or its column like labels."""
    gaps = {mark: "NA" for mark in settings.na if is_word(mark)}
    return split._replace(rows=[Row(line, [gaps.get(cell, cell) for cell in cells]) for line, cells in split.rows])


def _table_layout(top: Top, splitter: Splitter, settings: Settings, notes: Notes) -> Layout:
    """From the top down: titles, any header, any rows of units, and the body."""
    start, has_header = _start(top, settings.header, notes)
    heading = top.rows[start] if has_header else None
    body = top.rows[start + has_header :]
    if not heading and settings.header is None:
        heading = _commented_header(top, splitter, body[0].line - 1)
    skipped = (heading or body[0]).line - 1
    _note_preamble(top, top.rows[:start], skipped, notes)
    if not heading:
        return Layout(splitter, find_columns((), body, splitter, settings), skipped)
    skipped = last_line(heading)
    while len(body) > 1 and (top.is_units(body[0]) or top.is_second_header(body[0])):
        skipped = last_line(body[0])
        notes.left_out("row", body.pop(0).line, detail=" of units or headings")
    if body and not top.numeric:
        FirstRow(top, start + 1, notes).remark_if_second_header()
    names = _names(top, start, heading)
    columns = find_columns(names, body, splitter, settings)
    return Layout(splitter, columns, skipped, tuple(heading.cells), tuple(names[column.index] for column in columns))


def _note_preamble(top: Top, titles: list[Row], last: int, notes: Notes) -> None:
    """Count the titles, and the comments up to the line `last`."""
    for title in titles:
        notes.left_out("title line", title.line)
    for number in range(top.head.first, last + 1):
        notes.left_out("comment line", number, bool(COMMENT.match(top.head.line(number))))


def _start(top: Top, wanted: bool | None, notes: Notes) -> tuple[int, bool]:
    """How many rows are titles, and whether the next is a header."""
    words, first = top.find()
    first += FirstRow(top, first, notes).is_title()
    row = FirstRow(top, first, notes)
    if words is None or (len(top.rows[words].cells) < top.used and row.names_years()):
        return first, row.is_header() if wanted is None else wanted
    line, cells = top.rows[words]
    if top.used == 1 and wanted is None and re.search(r"\s[-+]?\d+[.,]\d", cells[0]):
        notes.remark(f"Line {line} ('{shorten(cells[0])}') is taken as the column's name.")
    return words, wanted is not False


def _commented_header(top: Top, splitter: Splitter, number: int) -> Row | None:
    """The line of this number, or the one above a blank, if it is a header such as numpy writes: `# x,y`."""
    if number > top.head.first and not top.head.line(number).strip():
        number -= 1
    if number < top.head.first or not COMMENT.match(top.head.line(number)):
        return None
    row = Row(number, list(map(str.strip, splitter.plain(top.head.line(number).lstrip("#/ \t")))))
    fits = len(row.cells) == top.used > 1 and all(map(is_word, row.cells))
    return row if fits and (top.numeric or top.named(row)) else None


def _names(top: Top, at: int, heading: Row) -> list[str]:
    """The header's cell over each column."""
    if len(heading.cells) >= top.used:
        return heading.cells
    if top.has_row_names(at):
        return ["", *heading.cells]
    wider = next((row.line for row in top.rows[at:] if len(row.cells) >= top.used), heading.line)
    raise InputError(
        f"{top.head.name}, line {wider}: The row has {top.used} cells, but the header "
        f"'{shorten(top.head.line(heading.line))}' has {len(heading.cells)}. "
        "Correct it, or give --delimiter, or choose the table's --lines."
    )
