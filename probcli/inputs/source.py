"""The data that a command was given: which columns there are, which are chosen, and one pass over the rows."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from probcli.core.data import COUNT, Needs, Rule, Sample
from probcli.core.data.scaled import Datum
from probcli.core.errors import InputError, listing, shorten, unknown
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work
from probcli.inputs.files.engines import small
from probcli.inputs.files.engines.selection import Selection, as_count
from probcli.inputs.files.grammar import Grammar
from probcli.inputs.files.table import Column, Row, Table, spellings

_COMPARED_LABELS = 10_000


class Source:
    """Call one of `samples`, `tallies` and `rows`, once, before the solver: a pipe cannot be read twice.

    name: for messages: the path, "standard input", "--data" or "--counts".
    columns: the names, in order and all different. With no header they are x, or x1, x2, ….
    numeric: those that hold numbers, apart from row names. A typo does not unseat a column: it is refused when read.
    row_names: the column of R's row names or of a data frame's index, if there is one.
    header: the header's cell over each column as it was written (a grid's corner may be ""), or None if there is none.
    counts: the column of counts of `--counts` or `uniq -c` output, and otherwise None.
    chosen, weights, by: the columns of -c, --weights and --by. A command may set them, to what `find` returns.
    small: whether samples will be exact.
    """

    def __init__(self, table: Table, column: object = None, weights: object = None, by: object = None) -> None:
        self._table = table
        self._columns = {column.name: column for column in table.columns}
        self.name, self.header, self.small, self.counts = table.name, table.header, table.small, table.counts
        self.columns = list(self._columns)
        self.numeric = [column.name for column in table.columns if column.kind == "number"]
        self.row_names = next((column.name for column in table.columns if column.kind == "row names"), None)
        self.chosen = [] if column is None else self.find_all("-c", column)
        self.weights = table.weights if weights is None else self.find("--weights", weights)
        self.by = None if by is None else self.find("--by", by)

    @property
    def notes(self) -> list[str]:
        """What was left out or taken for granted. Complete once the rows have been read."""
        return self._table.notes.sentences()

    def tell(self, work: Work) -> None:
        """Put the notes on the solution."""
        for note in self.notes:
            work.note("{}", note)

    def find(self, option: str, name: object) -> str:
        """The column that an option names, in any letter case or by its position from 1."""
        text = str(name).strip()
        if text in self._columns:
            return text
        alike = [column for column in self.columns if spellings(column) & spellings(text)]
        if len(alike) > 1:
            raise InputError(f"{option} {shorten(text)} could be {listing(alike)}. Give the exact name or a position.")
        if alike:
            return alike[0]
        for column in self._table.columns:
            if text == str(column.index + 1):
                return column.name
        raise InputError(f"{option}: {unknown('column', text, self.columns)}")

    def find_all(self, option: str, names: object) -> list[str]:
        """The columns of a list: `a,b`, or in Python any iterable. A name may hold commas itself."""
        if isinstance(names, Iterable) and not isinstance(names, str):
            found = [self.find(option, name) for name in names]
        else:
            known = {spelling for column in self.columns for spelling in spellings(column)}
            found, pieces = [], str(names).split(",")
            while pieces:
                spans = range(min(len(pieces), 10), 1, -1)
                span = next((n for n in spans if spellings(",".join(pieces[:n])) & known), 1)
                found.append(self.find(option, ",".join(pieces[:span])))
                del pieces[:span]
        if len(set(found)) < len(found):
            raise InputError(f"{option} names a column twice: {listing(found)}.")
        return found

    def choose_all(self, reserved: Iterable[str | None] = ()) -> list[str]:
        """The columns of -c, or else every numeric one but those of --weights, --by and `reserved`."""
        if self.chosen:
            return self.chosen
        free = self._free(reserved)
        if numeric := [name for name in free if name in self.numeric]:
            if empty := [column.name for column in self._table.columns if column.kind == "empty"]:
                self._table.notes.remark(
                    f"Passed over for having no values at the start of the data: {listing(empty)}."
                )
            return numeric
        if len(free) == 1:
            return free  # Reading it will name the cell that is not a number.
        raise InputError(f"{self.name} has no column of numbers to use. Its columns are: {listing(self.columns)}.")

    def choose(self, reserved: Iterable[str | None] = (), labels: bool = False) -> str:
        """The one column of -c, or else the only one that fits. With `labels`, a column of text fits best."""
        fitting = self.chosen
        if len(fitting) > 1:
            raise InputError(f"-c names {len(fitting)} columns ({listing(fitting)}), but this takes one.")
        if labels and not fitting:
            free = self._free([*reserved, self.counts])
            fitting = [name for name in free if self._columns[name].kind == "label"] or free
            if not fitting:
                raise InputError(f"{self.name} has no column left to use. Its columns are: {listing(self.columns)}.")
        fitting = fitting or self.choose_all(reserved)
        if len(fitting) > 1:
            hint = " For the values as often as they were counted: -c value --weights count." * (self.counts in fitting)
            raise InputError(f"{self.name} has several columns that fit: {listing(fitting)}. Choose one with -c.{hint}")
        return fitting[0]

    def _free(self, reserved: Iterable[str | None]) -> list[str]:
        taken = {self.weights, self.by, *reserved}
        free = [column for column in self._table.columns if column.name not in taken]
        return [column.name for column in [c for c in free if c.kind in ("number", "label")] or free]

    def samples(
        self, columns: Sequence[str], needs: Needs | None = None, rules: Mapping[str, Rule] | None = None
    ) -> dict[str, Sample]:
        """The numbers in `columns`, by label of `by` in order of appearance, or under "" if there is no `by`.

        A row that lacks any of them is left out and counted in a note. A value that breaks its rule is refused.
        """
        if self._table.numbered:
            raise InputError("--counts needs each value with its count here, as value=count: 0=109,1=65.")
        selection = self._select(columns, rules or {}, None, self.weights)
        if self.small:
            found = small.samples(self._table, selection)
        else:
            from probcli.inputs.files.engines import large

            found = large.samples(self._table, selection, needs or Needs())
        self.note_lookalikes(found)
        return found

    def tallies(self, column: str) -> dict[str, dict[str, int]]:
        """How often each label of `column` occurs, in order of appearance, grouped as `samples` are.

        Rows count by `weights`, or by `counts` where there are those. A label whose count is 0 is kept.
        """
        selection = self._select([], {}, column, self.weights or (self.counts if self.counts != column else None))
        if self.small:
            found = small.tallies(self._table, selection)
        else:
            from probcli.inputs.files.engines import large

            found = large.tallies(self._table, selection)
        self.note_lookalikes(found)
        self.note_lookalikes(chain.from_iterable(found.values()))
        return found

    def note_lookalikes(self, labels: Iterable[str]) -> None:
        """Warn of labels that are kept apart though they may be one, mistyped: `Yes`, `yes` and `yes.`."""
        first: dict[str, str] = {}
        for label in islice(labels, _COMPARED_LABELS):
            other = first.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(".") or label, label)
            if other != label:
                self.remark(
                    f"Labels that look alike, such as '{shorten(other)}' and '{shorten(label)}', are kept apart."
                )
                return

    def _select(
        self, numbers: Sequence[str], rules: Mapping[str, Rule], label: str | None, weights: str | None
    ) -> Selection:
        def column(name: str | None) -> Column | None:
            return None if name is None else self._columns[name]

        ruled = {self._columns[name]: rules.get(name) for name in numbers}
        return Selection(self._table, ruled, column(label), column(weights), column(self.by))

    def rows(self, totals: bool = False) -> Iterator[Row]:
        """Each row as text: `row.line`, and `row.cells` with one trimmed cell for each of `columns`. It streams.

        A totals row is checked and left out, unless `totals` asks to get it as any other row.
        """
        return small.rows(self._table, totals)

    def cell(self, row: Row, column: str) -> str:
        return row.cells[self.columns.index(column)]

    def grammar(self, column: str) -> Grammar:
        """How the column writes numbers."""
        return self._columns[column].grammar

    def example(self, column: str) -> Datum | None:
        """A number from the start of a file's column, known before the rows are read."""
        return self.grammar(column).read(self._columns[column].example)

    def remark(self, sentence: str) -> None:
        """Add a note."""
        self._table.notes.remark(sentence)

    def is_missing(self, row: Row, column: str) -> bool:
        """Whether the cell is empty or spells a missing value. Report a row dropped for that with `leave_out`."""
        return self.cell(row, column) in self._columns[column].missing

    def leave_out(self, row: Row) -> None:
        """Count this row in the note on missing values."""
        self._table.notes.missing(1, row.line)

    def number(self, row: Row, column: str, rule: Rule | None = None) -> Number:
        """The cell as an exact number, written as the file writes numbers. Anything else is refused, a gap too."""
        return self._table.number(row.line, self._columns[column], self.cell(row, column), rule)

    def count(self, row: Row, column: str) -> int:
        """The cell as a whole number, 0 or more."""
        return as_count(self.number(row, column, COUNT))

    def error(self, row: Row, column: str | None, problem: str) -> InputError:
        """A refusal that names the file, the line and the column: "data.csv, line 4, column p: `problem`"."""
        return self._table.error(row.line, problem, column)
