"""The options that give a command its data, and the call that opens them.

    def fit(file: File = None, *, digits: int = 17, **reading: Unpack[DataOptions]) -> Result:
        source = open_source(file, reading)
        column = source.choose()
        samples = source.samples([column], Needs(derived=[ln(Sym(column))]), {column: POSITIVE})

        def solver(work: Work) -> None:
            source.tell(work)
            ...

`probcli.inputs.source` describes a source, and `probcli.core.data` a sample. To send a small file through the
large engine in a test: `monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)`.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from probcli.commands.options import Option, flags, refuse
from probcli.core.errors import InputError, shorten
from probcli.inputs.options.values import Values

if TYPE_CHECKING:
    from probcli.inputs.source import Source

File = Annotated[
    str | PathLike[str] | None,
    Option("A text, CSV, .gz or .xlsx file; `-` or nothing for standard input.", "FILE", "argument"),
]


_PIPED = ContextVar("piped", default=False)


@contextmanager
def reading_standard_input() -> Iterator[None]:
    """Within this, as on the command line, no FILE means standard input. Elsewhere only `-` does."""
    token = _PIPED.set(True)
    try:
        yield
    finally:
        _PIPED.reset(token)


class FileOptions(TypedDict, total=False):
    """What would otherwise be worked out from the file."""

    delimiter: Annotated[
        str | None, Option("What parts the cells: a character, `tab`, `space` or `none`.", "CHAR", panel="Data")
    ]
    decimal: Annotated[str | None, Option("The decimal mark: `.` or `,`.", "MARK", panel="Data")]
    encoding: Annotated[str | None, Option("The file's encoding, such as `utf-8` or `gbk`.", "NAME", panel="Data")]
    header: Annotated[
        bool | None,
        Option("Whether the first row names the columns.", kind="flag", panel="Data", negation="--no-header"),
    ]
    sheet: Annotated[str | int | None, Option("A workbook's sheet, by name or from 1.", "NAME", panel="Data")]


class DataOptions(FileOptions, total=False):
    """In Python, `data` may also be a list, an array, rows, a dict of columns or a data frame."""

    column: Annotated[
        str | int | Iterable[str | int] | None,
        Option("Columns, by name or by position from 1.", "COL", "list", ("-c",), "Data"),
    ]
    data: Annotated[Any, Option("Values inline: `1,2,3`.", "LIST", "list", panel="Data")]
    counts: Annotated[
        Values | None, Option("Values or labels with their counts: `0=109,1=65`.", "LIST", "list", panel="Data")
    ]
    weights: Annotated[str | int | None, Option("A column of counts.", "COL", panel="Data")]
    by: Annotated[str | int | None, Option("One result for each label in this column.", "COL", panel="Data")]


def open_source(
    file: str | PathLike[str] | None, reading: Mapping[str, Any], names: Iterable[object] = (), hint: str = "--data"
) -> "Source":
    """The data of FILE, standard input, `data` or `counts`, with `column`, `weights` and `by` looked up.

    `names` are the values of the command's other options that name columns, such as `--y` (None is skipped): a first
    row that holds one is a header. `hint` is the command's other way to give data, for when there is none.
    """
    from probcli.inputs.source import Source

    _check_names(reading)
    data, counts = reading.get("data"), reading.get("counts")
    settings = {name: reading.get(name) for name in FileOptions.__annotations__}
    chosen = {name: reading.get(name) for name in ("column", "weights", "by")}
    if data is None and counts is None:
        from probcli.inputs.files.cells.text import open_table

        return Source(open_table(file, [*chosen.values(), *names], hint, **settings), **chosen)

    from probcli.inputs.inline import counts_table, data_table

    option = "--data" if counts is None else "--counts"
    if file is not None:
        raise InputError(
            f"Give FILE ('{shorten(str(file))}') or {option}, not both. A list takes commas, not spaces: "
            + ("--data 1,2,3." if counts is None else "--counts a=1,b=2.")
        )
    refuse(f"with {option}, only with a file", **settings | {"header": settings["header"] is not None})
    if counts is None:
        return Source(data_table(data), **chosen)
    refuse("with --counts", data=data, **chosen)
    return Source(counts_table(counts))


def read_text(file: str | PathLike[str] | None, reading: Mapping[str, Any], hint: str = "") -> Iterable[str]:
    """The text of FILE or standard input, in pieces that end between words. Of `reading`, only `encoding` applies."""
    from probcli.inputs.files.bytes.stream import Stream

    _check_names(reading)
    refuse("with running text", **{name: value is not None for name, value in reading.items() if name != "encoding"})
    return Stream(file, hint, reading.get("encoding")).text()


def refuse_data(reason: str, file: object, reading: Mapping[str, Any]) -> None:
    """For a problem that reads no data: refuse FILE and any data option, as in `refuse_data("with --events", …)`."""
    _check_names(reading)
    if file is not None:
        raise InputError(f"A FILE ('{shorten(str(file))}') cannot be used {reason}. A list takes commas, not spaces.")
    refuse(reason, **{name: value is not None for name, value in reading.items()})


def _check_names(reading: Mapping[str, Any]) -> None:
    """In Python, `**reading` would swallow a misspelt argument."""
    if strangers := [name for name in reading if name not in DataOptions.__annotations__]:
        raise InputError(f"There is no option {flags(strangers)}.")
