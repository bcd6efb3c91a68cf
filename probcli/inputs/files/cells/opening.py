"""A path or a pipe as a table, of whichever kind its first bytes show it to be."""

from probcli.core.errors import InputError
from probcli.inputs.files.bytes.stream import Span, Stream, Utf8Text
from probcli.inputs.files.cells.text import TextTable
from probcli.inputs.files.cells.typed import JsonTable, ParquetTable, is_json_lines
from probcli.inputs.files.layout.head import Settings
from probcli.inputs.files.table import DataTable, Notes


def open_table(source: Stream, settings: Settings, sheet: str | int | None, span: Span) -> DataTable:
    """An option that does not apply to this kind of file is refused."""
    notes = Notes()
    if span.first > 1 and source.kind != "Parquet":
        notes.remark(f"Read from line {span.first} on, as if the file began there.")
    if source.kind == "a workbook":
        from probcli.inputs.files.cells.workbook import sheet_as_csv

        _refuse(source.name, source.kind, delimiter=settings.delimiter, encoding=source.encoding)
        content, typed = sheet_as_csv(b"".join(source.raw()), source.name, sheet, settings, notes)
        text = Utf8Text.of(source.name, iter([content]), span, None)
        return TextTable(text, settings._replace(delimiter=",", typed=typed), notes)
    _refuse(source.name, source.kind, sheet=sheet)
    of_layout = {
        "delimiter": settings.delimiter,
        "decimal": settings.decimal,
        "no-header": settings.header is False or None,
    }
    if source.kind == "Parquet":
        _refuse(source.name, source.kind, encoding=source.encoding, **of_layout)
        table: DataTable = ParquetTable(source, span)
    else:
        text = source.text(span, notes.remark)
        if settings.delimiter or not is_json_lines(text.head):
            return TextTable(text, settings, notes)
        _refuse(source.name, "JSON Lines", **of_layout)
        table = JsonTable(text, notes)
    table.columns = [column.with_na(settings.na) for column in table.columns]
    return table


def _refuse(name: str, kind: str, **options: object) -> None:
    for option, value in options.items():
        if value is not None:
            raise InputError(f"--{option} does not apply to {name}, which is {kind}.")
