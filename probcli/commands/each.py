"""`--each`: one problem for each row of a table."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from os import PathLike
from typing import Any

from probcli.commands.data import open_source
from probcli.commands.groups import gather_notes
from probcli.commands.result import SCRIPT_DIGITS, Result
from probcli.core.errors import InputError, Limit, listing
from probcli.core.solution.answers import Answer, leaves
from probcli.core.solution.blocks import Cell, Table
from probcli.core.solution.solution import Solution
from probcli.core.solution.work import Work
from probcli.inputs.files.table import Row
from probcli.inputs.progress import PROGRESS
from probcli.inputs.source import Source
from probcli.render.characters import printable
from probcli.render.script import bare_value, find, inert

ROWS = Limit(100_000, "rows for --each", "Split the file.")
_SIGNED_NUMBER = re.compile(r"[-+]([\d.,]+(/\d+|[eE][-+]?\d+)?%?|inf)?")


class Rows(Result):
    """The problems of `--each`. The answers of row n, counted from 1, are under `each.n`."""

    def __init__(self, solution: Solution, header: Sequence[str], cells: Sequence[Sequence[str]]) -> None:
        super().__init__(solution)
        self.header, self.cells = header, cells
        self.rows_csv = self._csv

    @property
    def value(self) -> Any:
        """The main answer of each row."""
        main = self.solution.main
        return [self[f"each.{row}.{main}" if main else f"each.{row}"] for row in self.answers["each"]]

    def render(self, format: str = "text", **options: Any) -> str:
        if format in ("text", "csv") and not options.get("brief"):
            return self._csv((), options.get("digits") or SCRIPT_DIGITS, exact=False)
        return super().render(format, **options)

    def _csv(self, names: Sequence[str], digits: int, exact: bool) -> str:
        columns = _answer_columns(self.solution, names or [self.solution.main])
        convert, output = bare_value(digits, exact), io.StringIO()

        def written(column: Mapping[str | None, Answer], row: str) -> str:
            if row not in column:
                return ""
            return _as_text(convert(column[row])) if isinstance(column[row], str) else convert(column[row])

        writer = csv.writer(output, lineterminator="\n")
        writer.writerow(map(_as_text, [*self.header, *columns]))
        for position, cells in enumerate(self.cells, 1):
            writer.writerow([*map(_as_text, cells), *(written(column, str(position)) for column in columns.values())])
        return output.getvalue()


def _as_text(cell: str) -> str:
    """A cell that neither a terminal nor a spreadsheet will run. A signed number, or a bare sign, is left as it is."""
    cell = "\n".join(map(printable, cell.splitlines()))
    return cell if _SIGNED_NUMBER.fullmatch(cell) else inert(cell)


def _answer_columns(solution: Solution, names: Sequence[str]) -> dict[str, dict[str | None, Answer]]:
    """The answers of these names in each row. A group has a column for each of its members."""
    columns: dict[str, dict[str | None, Answer]] = {}
    for name in names:
        found = find(solution, name, "--get")
        if None in found:
            raise InputError(f"--get {name}: With --each, name an answer of one row, such as {solution.main}.")
        for row, answer in found.items():
            for path, value in leaves(answer) if isinstance(answer, Mapping) else [((), answer)]:
                columns.setdefault(".".join(filter(None, [name, *path])), {})[row] = value
    return columns


def open_rows(each: Any, reading: Mapping[str, Any]) -> Source:
    """A file, `-`, or in Python a data frame or a dict of columns. The first row always names the columns."""
    return open_source(each, {"header": True, **reading} if isinstance(each, str | PathLike) else reading, hint="")


def each_row(
    work: Work, source: Source, read: Callable[[Row], dict[str, Any]], solve: Callable[[dict[str, Any]], Solution]
) -> Rows:
    """Solve the problem with the options that `read` takes from each row. A row that is refused ends the run."""
    rows = list(islice(source.rows(totals=True), ROWS.most + 1))
    ROWS.check(len(rows))
    if not rows:
        raise InputError(f"There is no data in {source.name}.")
    notes: dict[int, Sequence[Cell]] = {}
    for position, row in enumerate(rows, 1):
        PROGRESS.task = f"Working on {position:,} of {len(rows):,}"
        options = read(row)
        try:
            solved = solve(options)
        except InputError as refusal:
            raise source.error(row, None, str(refusal)) from None
        work.answer(("each", str(position)), solved.values)
        if solved.formulas:
            work.formulas.setdefault("each", {})[str(position)] = solved.formulas
        notes[row.line] = solved.notes
    PROGRESS.rest()
    source.tell(work)
    gather_notes(work, notes, lambda lines: f"{'Line' if len(lines) == 1 else 'Lines'} {listing(lines, 5)}")
    work.main, work.bare, work.repeated = solved.main, solved.bare, "each"
    header, cells = source.header or source.columns, [row.cells for row in rows]
    work.show(lambda: _table(solution, header, cells))
    solution = work.finish(solved.command, solved.digits)
    return Rows(solution, header, cells)


def _table(solution: Solution, header: Sequence[str], cells: Sequence[Sequence[str]]) -> Table:
    """The same rows, for a document."""
    columns = _answer_columns(solution, [solution.main])
    rows = [(*own, *(column.get(str(row), "") for column in columns.values())) for row, own in enumerate(cells, 1)]
    return Table(None, (*header, *columns), tuple(rows))
