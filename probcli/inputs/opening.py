"""A path or a pipe as a table, of whichever kind its first bytes show it to be."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.bytes.stream import Stream, Utf8Text
from probcli.inputs.files.cells.text import TextTable
from probcli.inputs.files.cells.typed import JsonTable, ParquetTable, is_json_lines
from probcli.inputs.files.engines.where import compared_names
from probcli.inputs.files.layout.delimiters import named_delimiter
from probcli.inputs.files.layout.head import Settings
from probcli.inputs.files.table import DataTable, Notes, spellings

_DECIMALS = {None: None, ".": ".", ",": ",", "point": ".", "dot": ".", "comma": ","}


def open_table(source: Stream, reading: Mapping[str, Any], names: Iterable[object], na: tuple[str, ...]) -> DataTable:
    """`reading` has the options for data, of which those that do not apply to this kind of file are refused."""
    settings, notes = _settings(reading, names, na), Notes()
    if source.span.first > 1 and source.kind != "Parquet":
        notes.remark(f"Read from line {source.span.first} on, as if the file began there.")
    if source.kind == "a workbook":
        from probcli.inputs.files.cells.workbook import sheet_as_csv

        _refuse(source, source.kind, reading, "delimiter", "encoding")
        content, typed = sheet_as_csv(b"".join(source.raw()), source.name, reading.get("sheet"), settings, notes)
        text = Utf8Text.of(source.name, iter([content]), source.span, None)
        return TextTable(text, settings._replace(delimiter=",", typed=typed), notes)
    _refuse(source, source.kind, reading, "sheet")
    given = {**reading, "no-header": True if settings.header is False else None}
    if source.kind == "Parquet":
        _refuse(source, source.kind, given, "encoding", "delimiter", "decimal", "no-header")
        table: DataTable = ParquetTable(source)
    else:
        text = source.text(notes.remark)
        if settings.delimiter or not is_json_lines(text.head):
            return TextTable(text, settings, notes)
        _refuse(source, "JSON Lines", given, "decimal", "no-header")
        table = JsonTable(text, notes)
    table.columns = [column.with_na(na) for column in table.columns]
    return table


def has_column(source: Stream, column: str) -> bool:
    """Whether a file is typed, or names the column in its first line. It is left unread."""
    if source.kind != "text":
        return True
    start = source.head.decode(source.encoding, "ignore").lstrip("\ufeff")
    cells = re.split(r"[,;\t|，；\r]", start.lstrip().partition("\n")[0].replace('"', ""))
    return is_json_lines(start.encode()) or any(spellings(cell) & spellings(column) for cell in cells)


def _refuse(source: Stream, kind: str, reading: Mapping[str, Any], *options: str) -> None:
    """Refuse any of these options that was given, as a file of this `kind` has no use for it."""
    for option in options:
        if reading.get(option) is not None:
            raise InputError(f"--{option} does not apply to {source.name}, which is {kind}.")


def _settings(reading: Mapping[str, Any], names: Iterable[object], na: tuple[str, ...]) -> Settings:
    """What the options settle of a text's layout."""
    delimiter, decimal, where = map(reading.get, ("delimiter", "decimal", "where"))
    if decimal not in _DECIMALS:
        raise InputError(f"--decimal takes . or , and not '{shorten(str(decimal))}'.")
    named = [*map(reading.get, ("column", "weights", "by")), *names, where and compared_names(where)]
    delimiter = None if delimiter is None else named_delimiter(delimiter)
    return Settings(delimiter, _DECIMALS[decimal], reading.get("header"), tuple(_mentioned(named)), na)


def _mentioned(names: Iterable[object]) -> Iterator[str]:
    """Whatever may be a column's name in these values of options: `a,b`, `status=2`, or a list."""
    for name in names:
        if isinstance(name, Iterable) and not isinstance(name, str):
            yield from _mentioned(name)
        elif name is not None:
            yield from (str(name), *(part.partition("=")[0].strip() for part in re.split("[,，、]", str(name))))
