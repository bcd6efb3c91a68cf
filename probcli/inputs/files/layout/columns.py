"""What each column holds, and how it writes numbers, judged from its first cells."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from probcli.inputs.files.grammar import (
    MISSING_NUMBERS,
    PLAIN,
    Grammar,
    decimal_mark,
    is_number,
    mostly_numbers,
    unit_of,
)
from probcli.inputs.files.layout.head import Settings
from probcli.inputs.files.layout.headers import are_row_names
from probcli.inputs.files.layout.records import Splitter
from probcli.inputs.files.table import COLUMNS, Column, Row, distinct_names


def find_columns(header: Sequence[str], body: Sequence[Row], splitter: Splitter, settings: Settings) -> list[Column]:
    """Those with no name and no content, as trailing separators make, are not columns."""
    width = len(header) or splitter.width
    COLUMNS.check(width)
    contents = _contents(header, body, width, min(width, splitter.width))
    names = _names_by_place(header or [""] * width, contents)
    grammars = _Grammars(contents, splitter.delimiter, settings)
    columns = [_column(name, at, contents[at], grammars.of(at)) for at, name in names.items()]
    return _with_row_names(columns, header, contents[0])


def _names_by_place(header: Sequence[str], contents: Sequence[Sequence[str]]) -> dict[int, str]:
    """Of the columns that have a name or any content. A lone one with no name is x."""
    titles = [" ".join(cell.split()) for cell in header]
    kept = [at for at, cells in enumerate(contents) if titles[at] or any(cells)] or [0]
    if len(kept) == 1:
        return {kept[0]: titles[kept[0]] or "x"}
    names = distinct_names(titles)
    return {at: names[at] for at in kept}


def _contents(header: Sequence[str], body: Sequence[Row], width: int, least: int) -> list[list[str]]:
    """The cells of each column, without those of footnotes and repeated headers."""
    rows = [row.cells for row in body if row.cells != header and len(row.cells) >= least]
    return [[cells[at] for cells in rows if at < len(cells)] for at in range(width)]


def _column(name: str, index: int, cells: Sequence[str], grammar: Grammar) -> Column:
    """A column of numbers if most of its first `cells` are; otherwise of labels, or empty."""
    if mostly_numbers(cells):
        return Column(name, index, "number", grammar, MISSING_NUMBERS, next(filter(is_number, cells)))
    return Column(name, index, "empty" if set(cells) <= MISSING_NUMBERS else "label", grammar)


def _with_row_names(columns: list[Column], header: Sequence[str], side: Sequence[str]) -> list[Column]:
    """With the first marked as row names, if it is such as R and pandas write."""
    first, *others = columns
    is_unnamed = header and header[0] in ("", "Unnamed: 0") and first.index == 0
    if is_unnamed and others and first.kind != "empty" and are_row_names(side):
        return [replace(first, kind="row names"), *others]
    return columns


class _Grammars:
    """A column's own cells settle its decimal mark, and failing that the other columns do, if they agree."""

    def __init__(self, contents: Sequence[Sequence[str]], delimiter: str, settings: Settings) -> None:
        self._delimiter, self._settings = delimiter, settings
        self._written = _written_numbers(contents, settings.typed)
        self._own = {
            at: decimal_mark(cell for cell in cells if not cell.isdigit()) for at, cells in self._written.items()
        }
        shown = set(self._own.values()) - {""}
        # In CSV proper, a quoted "1,2" may be a list, which says nothing sure of another column.
        is_telling = "," not in shown or delimiter != "," or bool(settings.typed)
        self._shared = min(shown) if len(shown) == 1 and is_telling else ""
        # Semicolons come from where the comma is the decimal mark, and there 1.250 may be a thousand and more.
        self._wary = delimiter == ";" or "," in shown

    def of(self, at: int) -> Grammar:
        """The grammar of the column at this place."""
        cells, mark = self._written.get(at, []), self._settings.decimal or self._own.get(at) or self._shared
        grammar = Grammar(mark, self._wary, _unit(cells), typed=self._settings.typed.get(at, frozenset()))
        return grammar if mark or self._wary else self._unsettled(grammar, cells)

    def _unsettled(self, grammar: Grammar, cells: Sequence[str]) -> Grammar:
        """Every point here has three digits after it. That is a decimal point, unless beside 987 or 1,250."""
        text, is_csv = "".join(cells), self._delimiter == ","
        has_hundreds = any(len(cell) == 3 and cell.isdigit() for cell in cells)
        if "." in text and ("," in text or (has_hundreds and not is_csv)):
            return grammar._replace(wary=True)
        is_provisional = bool(cells) and not is_csv and all(map(PLAIN.fullmatch, cells))
        return grammar._replace(decimal="." if "." in text else "", is_provisional=is_provisional)


def _written_numbers(contents: Sequence[Sequence[str]], typed: Mapping[int, frozenset[str]]) -> dict[int, list[str]]:
    """For each column of numbers, the cells that show how it writes them."""
    return {
        at: [cell for cell in cells if cell not in MISSING_NUMBERS and cell not in typed.get(at, ())]
        for at, cells in enumerate(contents)
        if mostly_numbers(cells)
    }


def _unit(cells: Sequence[str]) -> str:
    """The unit that most cells carry. A lone one, among bare numbers, may be another unit than theirs."""
    units = Counter("" if PLAIN.fullmatch(cell) else unit_of(cell) for cell in cells)
    return max(units, key=units.__getitem__, default="")
