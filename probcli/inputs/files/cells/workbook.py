"""A sheet of a workbook as CSV, so that titles, totals and gaps mean there what they mean in text."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import zip_longest
from pathlib import Path
from shutil import copyfileobj
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from probcli.core.errors import InputError, Limit, listing, unknown
from probcli.inputs.files.layout.head import Settings
from probcli.inputs.files.table import Notes, Row

Rows = Sequence[Sequence[object]]

CELLS = Limit(20_000_000, "cells in a workbook's sheet", "Save the sheet as CSV.")


def sheet_as_csv(
    content: bytes, name: str, sheet: str | int | None, settings: Settings, notes: Notes
) -> tuple[bytes, dict[int, frozenset[str]]]:
    """The CSV, and for each column the cells of it that the workbook holds as numbers."""
    try:
        rows = _chosen_rows(content, sheet, settings, notes)
        if rows is None and content.startswith(b"PK"):
            notes.remark("A date is out of range, so all dates are read as the workbook's counts of days.")
            rows = _chosen_rows(_without_formats(content), sheet, settings, notes)
    except (CalamineError, BadZipFile) as error:
        advice = "Save it again as .xlsx or CSV, or if it is a zip archive, unpack it."
        raise InputError(f"Cannot read {name} as a workbook ({error}). {advice}") from None
    if rows is None:
        raise InputError(f"Cannot read {name} as a workbook: a cell is out of range. Save it as CSV.")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_text, row) for row in rows)
    columns = enumerate(zip_longest(*rows))
    return text.getvalue().encode(), {at: frozenset(map(_text, filter(_is_number, cells))) for at, cells in columns}


@contextmanager
def _hushed() -> Iterator[None]:
    """Rust prints a panic on the process's standard error, which is therefore the null device meanwhile."""
    with ExitStack() as undo:
        with suppress(OSError), Path(os.devnull).open("wb") as null:  # Standard error may be closed.
            screen = undo.enter_context(os.fdopen(os.dup(2), "wb"))
            undo.callback(os.dup2, screen.fileno(), 2)
            os.dup2(null.fileno(), 2)
        yield


@_hushed()
def _chosen_rows(content: bytes, sheet: str | int | None, settings: Settings, notes: Notes) -> Rows | None:
    """None if calamine panics, as it does on a date millions of years away."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        chosen = _default_sheet(book, settings, notes) if sheet is None else _named_sheet(book.sheet_names, str(sheet))
        return _rows(book, chosen)
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # It cannot be imported.
            raise
        return None


def _without_formats(content: bytes) -> bytes:
    """A date is a number with a format, and .xlsx keeps the formats in a file of their own."""
    plain = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as old, ZipFile(plain, "w", ZIP_DEFLATED, compresslevel=1) as new:
        for member in set(old.namelist()) - {"xl/styles.xml"}:
            with old.open(member) as source, new.open(member, "w") as copy:
                copyfileobj(source, copy)
    return plain.getvalue()


def _rows(book: CalamineWorkbook, name: str, most: int | None = None) -> Rows:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    last_row, last_column = sheet.end or (0, 0)
    CELLS.check(min(last_row + 1, most or last_row + 1) * (last_column + 1))
    return sheet.to_python(skip_empty_area=False, nrows=most)


def _named_sheet(names: list[str], wanted: str) -> str:
    """The sheet of this name, in any letter case, or at this position from 1."""
    for name in names:
        if name.casefold() == wanted.casefold():
            return name
    if wanted in map(str, range(1, len(names) + 1)):
        return names[int(wanted) - 1]
    raise InputError(f"--sheet: {unknown('sheet', wanted, names)}")


def _default_sheet(book: CalamineWorkbook, settings: Settings, notes: Notes) -> str:
    """The first sheet with a column that the options name; failing that, with numbers; failing that, with anything."""
    names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if len(names) < 2:
        return (names or book.sheet_names)[0]
    merits = {name: merit for name in names if (merit := _merit(book, name, settings))}
    chosen = max(merits, key=merits.__getitem__, default=names[0])
    if others := [name for name in merits if name != chosen]:
        notes.remark(f"Read the sheet '{chosen}'. --sheet chooses another: {listing(others)}.")
    return chosen


def _merit(book: CalamineWorkbook, name: str, settings: Settings) -> tuple[bool, int] | None:
    """Whether a sheet's first rows name a column of the options, and how many have numbers. None if it is empty."""
    try:
        rows = _rows(book, name, 100)
    except CalamineError:  # A sheet that is too large to look at is no reason to refuse another.
        return False, 1
    is_named = any(settings.name_a_cell(Row(0, list(map(_text, row)))) for row in rows)
    return (is_named, min(2, sum(any(map(_is_number, row)) for row in rows))) if rows else None


def _is_number(cell: object) -> bool:
    return isinstance(cell, int | float)


def _text(cell: object) -> str:
    """A number is cut to the 15 digits that a spreadsheet shows, past which 0.1 + 0.2 is noise."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    return " ".join(str(cell).splitlines())  # So that line numbers are the sheet's row numbers.
