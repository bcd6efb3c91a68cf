"""The one description of a file that both engines follow, worked out from its first lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.grammar import MISSING_NUMBERS, PLAIN, Grammar, decimal_mark, is_number, is_word, unit_of
from probcli.inputs.files.layout.delimiters import find_delimiter, split
from probcli.inputs.files.layout.headers import Top, are_row_names, mostly_numbers
from probcli.inputs.files.layout.records import COMMENT, COUNTED, Splitter
from probcli.inputs.files.table import COLUMNS, Column, Notes, Row, distinct_names, spellings

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)


class Settings(NamedTuple):
    """What the options settle. `names` are the columns that they mention."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    names: tuple[str, ...] = ()

    def name_a_cell(self, row: Row) -> bool:
        """Whether a name is among the row's cells, and cannot be a position."""
        names = [name for name in self.names if not (name.isdecimal() and int(name[:9]) <= len(row.cells))]
        cells = {spelling for cell in row.cells for spelling in spellings(cell)}
        return any(spellings(name) & cells for name in names if name)

    def need_columns(self, row: Row) -> bool:
        """Whether the options make sense only if this row is cut into its cells."""
        return self.name_a_cell(row) or any(name in map(str, range(2, len(row.cells) + 1)) for name in self.names)


class Layout(NamedTuple):
    """The data start after `skipped` lines. `heading` is the header's row of cells, to know it if it comes again."""

    splitter: Splitter
    columns: tuple[Column, ...]
    skipped: int
    heading: tuple[str, ...] = ()
    header: tuple[str, ...] | None = None

    @property
    def least_width(self) -> int:
        """A row needs so many cells. Any more must be empty."""
        return self.columns[-1].index + 1


def find_layout(lines: list[str], settings: Settings, name: str, notes: Notes) -> Layout | None:
    """None if there is not one row."""
    delimiter = settings.delimiter
    if declared := _SEPARATOR_LINE.fullmatch(lines[0].rstrip(" ")):
        delimiter, lines = delimiter or declared[1], ["", *lines[1:]]
    delimiter = delimiter or find_delimiter(lines, settings.decimal, settings.need_columns, name)
    splitter, rows, _ = split(lines, delimiter)
    COLUMNS.check(splitter.width)
    if not rows:
        return None
    if delimiter == COUNTED:
        count, value = _columns(("count", "value"), rows, splitter, settings)
        return Layout(splitter, (count, replace(value, missing=frozenset({""}))), 0)

    top = Top(rows, splitter.width, settings.name_a_cell, name, notes)
    titles, has_header = top.find(settings.header)
    heading = rows[titles] if has_header else None
    body = rows[titles + has_header :]
    skipped = (heading or body[0]).line - 1
    if not heading and settings.header is None and (heading := _commented_header(lines, skipped, top, splitter)):
        skipped -= 1
    for title in rows[:titles]:
        notes.left_out("title line", title.line)
    for number, line in enumerate(lines[:skipped], 1):
        notes.left_out("comment line", number, bool(COMMENT.match(line)))
    if not heading:
        return Layout(splitter, _columns((), body, splitter, settings), skipped)

    if top.used == 1 and settings.header is None and re.search(r"\s[-+]?\d+[.,]\d", heading.cells[0]):
        notes.remark(f"Line {heading.line} ('{shorten(heading.cells[0])}') is taken as the column's name.")
    skipped = heading.line + "".join(heading.cells).count("\n")
    if len(body) > 1 and top.is_units(body[0]):
        skipped = body.pop(0).line
        notes.left_out("row", skipped, detail=" of units")
    cells = heading.cells
    if len(cells) == top.used - 1 and _has_row_names(lines, body, delimiter):
        cells = ["", *cells]
    elif len(cells) < top.used:
        wider = next((row.line for row in body if len(row.cells) >= top.used), heading.line)
        raise InputError(
            f"{name}, line {wider}: The row has {top.used} cells, "
            f"but the header '{shorten(lines[heading.line - 1])}' has {len(cells)}. Correct it, or give --delimiter."
        )
    columns = _columns(cells, body, splitter, settings)
    return Layout(splitter, columns, skipped, tuple(heading.cells), tuple(cells[column.index] for column in columns))


def _commented_header(lines: Sequence[str], skipped: int, top: Top, splitter: Splitter) -> Row | None:
    """A header such as numpy writes: `# x,y`."""
    if not skipped or not COMMENT.match(lines[skipped - 1]) or top.used < 2:
        return None
    row = Row(skipped, [cell.strip() for cell in splitter.plain(lines[skipped - 1].lstrip("#/ \t"))])
    fits = len(row.cells) == top.used and all(map(is_word, row.cells))
    return row if fits and (top.numeric or top.named(row)) else None


def _has_row_names(lines: Sequence[str], body: Sequence[Row], delimiter: str) -> bool:
    """Whether a header that is one cell short is R's, and not a sign of decimal commas between commas."""
    side = [row.cells[0] for row in body]
    if len(set(side)) < len(side) or (len(side) < 2 and not lines[body[0].line - 1].startswith('"')):
        return False
    counting = any(side == [str(first + place) for place in range(len(side))] for first in (0, 1))
    unquoted_names = delimiter not in ",;" and (counting or not any(map(is_number, side)))
    return unquoted_names or all(lines[row.line - 1].startswith('"') for row in body)


def _columns(header: Sequence[str], body: Sequence[Row], splitter: Splitter, settings: Settings) -> tuple[Column, ...]:
    """Columns with no name and no content, as trailing separators make, are not columns."""
    width = len(header) or splitter.width
    COLUMNS.check(width)
    rows = [row.cells for row in body if row.cells != header and (len(row.cells) > 1 or width == 1)]
    contents = {at: [cells[at] for cells in rows if at < len(cells)] for at in range(width)}
    titles = {at: " ".join(header[at].split()) if header else "" for at in contents}
    kept = [at for at in contents if titles[at] or any(contents[at])] or [0]
    numeric = [at for at in kept if mostly_numbers(contents[at])]
    grammar = _grammars({at: contents[at] for at in numeric}, splitter.delimiter, settings.decimal)
    columns = []
    names = distinct_names(list(titles.values())) if len(kept) > 1 else {kept[0]: titles[kept[0]] or "x"}
    for at in kept:
        column = Column(names[at], at, "label", grammar(at))
        if at in numeric:
            example = next(filter(is_number, contents[at]), "")
            column = replace(column, kind="number", missing=MISSING_NUMBERS, example=example)
        if set(contents[at]) <= MISSING_NUMBERS:
            column = replace(column, kind="empty")
        elif header and at == 0 and len(kept) > 1 and titles[at] in ("", "Unnamed: 0") and are_row_names(contents[at]):
            column = replace(column, kind="row names")
        columns.append(column)
    return tuple(columns)


def _grammars(numeric: dict[int, list[str]], delimiter: str, decimal: str | None) -> Callable[[int], Grammar]:
    """A column's own cells settle its decimal mark, and failing that the other columns do, if they agree."""
    own = {at: decimal or decimal_mark(c for c in cells if not c.isdigit()) for at, cells in numeric.items()}
    shown = set(own.values()) - {""}
    shared = shown.pop() if len(shown) == 1 and (delimiter != "," or shown == {"."}) else ""
    # Semicolons come from where the comma is the decimal mark, and there 1.250 may be a thousand and more.
    wary = delimiter == ";" or len(shown) > 1

    def grammar(at: int) -> Grammar:
        cells, mark = numeric.get(at, []), decimal or own.get(at) or shared
        written = "".join(cells)
        if mark or wary or "." not in written:
            return Grammar(mark, wary, _unit(cells))
        # Every point here has three digits after it. That is a decimal point, unless beside the likes of 987 or 1,250.
        doubtful = "," in written or (delimiter != "," and any(len(cell) == 3 and cell.isdigit() for cell in cells))
        return Grammar("" if doubtful else ".", doubtful, _unit(cells))

    return grammar


def _unit(cells: Iterable[str]) -> str:
    """The unit that most cells carry. A lone one, among bare numbers, may be another unit than theirs."""
    units = Counter("" if PLAIN.fullmatch(cell) else unit_of(cell) for cell in cells if cell not in MISSING_NUMBERS)
    return max(units, key=units.__getitem__, default="")
