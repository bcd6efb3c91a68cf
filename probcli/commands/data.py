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
from contextlib import AbstractContextManager
from contextvars import ContextVar
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypedDict

from probcli.commands.options import Option, flags, refuse
from probcli.core.context import holding
from probcli.core.errors import InputError, shorten
from probcli.inputs.options.values import Value, Values

if TYPE_CHECKING:
    from probcli.inputs.files.bytes.stream import Stream
    from probcli.inputs.source import Source

# In Python it may be the data themselves, as `data` may.
File = Annotated[
    Any,
    Option(
        "Text, CSV, a workbook, Parquet or JSON Lines, compressed or not. Default: standard input.", "FILE", "argument"
    ),
]

_OF_FILES_ONLY = ("delimiter", "decimal", "encoding", "header", "sheet", "lines")
_PIPED = ContextVar("piped", default=False)


def reading_standard_input() -> AbstractContextManager[None]:
    """Within this, as on the command line, no FILE means standard input. Elsewhere only `-` does."""
    return holding(_PIPED, True)


class FileOptions(TypedDict, total=False):
    """Which rows to take, and what would otherwise be worked out from the file."""

    where: Annotated[
        str | None, Option("Only the rows where this holds: `age >= 18 and sex = f`.", "EVENT", panel="Data")
    ]
    lines: Annotated[str | None, Option("Only these lines, header included: `5..120`, `5..`.", "A..B", panel="Data")]
    na: Annotated[
        Value | Iterable[Value] | None,
        Option("A mark of a missing value. Again for more.", "TEXT", "each", panel="Data"),
    ]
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
    weights: Annotated[str | int | None, Option("A column of counts, or `none`.", "COL", panel="Data")]
    by: Annotated[
        str | int | Iterable[str | int] | None,
        Option("One result for each label in these columns.", "COL", "list", panel="Data"),
    ]


def open_source(file: Any, reading: Mapping[str, Any], names: Iterable[object] = (), hint: str = "--data") -> "Source":
    """The data of FILE, standard input, `data` or `counts`, with `column`, `weights`, `by` and `where` looked up.

    `names` are the values of the command's other options that name columns, such as `--y` (None is skipped): a first
    row that holds one is a header. `hint` is the command's other way to give data, for when there is none.
    """
    from probcli.inputs.source import Source

    _check_names(reading)
    data, counts = reading.get("data"), reading.get("counts")
    if data is not None or counts is not None:
        _refuse_file_beside("--data" if counts is None else "--counts", file)
    elif _is_path(file):
        from probcli.inputs.opening import open_table

        return Source(open_table(_stream(file, reading, hint), reading, names, _marks(reading)), reading)
    from probcli.inputs.inline import counts_table, data_table

    if counts is None:
        refuse("with --data, only with a file", **{name: reading.get(name) is not None for name in _OF_FILES_ONLY})
        return Source(data_table(file if data is None else data, _marks(reading)), reading)
    _refuse_all_but("with --counts", reading, "counts")
    return Source(counts_table(counts), {})


def open_table_or_text(file: Any, reading: Mapping[str, Any], column: str) -> "Source | RunningText":
    """A table, if the file at this path is typed or its first line names `column`. Otherwise its text as it is."""
    from probcli.inputs.opening import has_column, open_table
    from probcli.inputs.source import Source

    stream = _stream(file, reading, "")
    if has_column(stream, column):
        return Source(open_table(stream, reading, [column], _marks(reading)), reading)
    return _running_text(stream)


def how_to_read(reading: Mapping[str, Any]) -> dict[str, Any]:
    """The options that hold for a second file too: all but those that choose rows."""
    return {name: value for name, value in reading.items() if name not in ("where", "lines")}


class RunningText(NamedTuple):
    """`pieces` end between words. `notes` say what was taken for granted."""

    pieces: Iterator[str]
    notes: list[str]


def open_text(file: Any, reading: Mapping[str, Any], hint: str = "") -> RunningText:
    """The text of FILE or standard input. Of `reading`, only `encoding` and `lines` apply."""
    _refuse_all_but("with running text", reading, "encoding", "lines")
    if _is_path(file):
        return _running_text(_stream(file, reading, hint))
    return RunningText((f"{line}\n" for line in file), [])


def _running_text(stream: "Stream") -> RunningText:
    notes: list[str] = []
    return RunningText(stream.text(notes.append).pieces(), notes)


def refuse_data(reason: str, file: object, reading: Mapping[str, Any]) -> None:
    """For a problem that reads no data: refuse FILE and any data option, as in `refuse_data("with --events", …)`."""
    if file is not None:
        raise InputError(f"A FILE ('{shorten(str(file))}') cannot be used {reason}. A list takes commas, not spaces.")
    _refuse_all_but(reason, reading)


def _refuse_all_but(reason: str, reading: Mapping[str, Any], *allowed: str) -> None:
    _check_names(reading)
    refuse(reason, **{name: value is not None for name, value in reading.items() if name not in allowed})


def _check_names(reading: Mapping[str, Any]) -> None:
    """In Python, `**reading` would swallow a misspelt argument."""
    if strangers := [name for name in reading if name not in DataOptions.__annotations__]:
        raise InputError(f"There is no option {flags(strangers)}.")


def _is_path(file: object) -> bool:
    return file is None or isinstance(file, str | PathLike)


def _refuse_file_beside(option: str, file: object) -> None:
    if file is not None:
        example = "--data 1,2,3" if option == "--data" else "--counts a=1,b=2"
        raise InputError(
            f"Give FILE ('{shorten(str(file))}') or {option}, not both. A list takes commas, not spaces: {example}."
        )


def _stream(file: str | PathLike[str] | None, reading: Mapping[str, Any], hint: str) -> "Stream":
    from probcli.inputs.files.bytes.stream import Stream

    if file is None and not _PIPED.get():
        raise InputError("There is no data. Give a path, or data=…, or '-' to read standard input.")
    advice = f"Name a FILE, or pipe one in, or give {hint}." if hint else "Name a FILE, or pipe one in."
    return Stream("-" if file is None else file, advice, reading.get("encoding"), reading.get("lines"))


def _marks(reading: Mapping[str, Any]) -> tuple[str, ...]:
    """Those of --na."""
    na = () if reading.get("na") is None else reading["na"]
    return tuple(str(mark).strip() for mark in (na if isinstance(na, Iterable) and not isinstance(na, str) else [na]))
