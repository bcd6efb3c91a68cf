"""The data that a command was given: which columns there are, which are chosen, and one pass over the rows."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from probcli.core.data import ANY_SIZE, NUMBER, Needs, Sample, ValueRule
from probcli.core.data.scaled import Datum, as_number
from probcli.core.errors import InputError, Limit, listing, shorten
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work
from probcli.inputs.choosing import ColumnChoice
from probcli.inputs.files.engines import small
from probcli.inputs.files.engines.selection import Key, RowGroup, Selection
from probcli.inputs.files.engines.where import Condition
from probcli.inputs.files.grammar import Grammar
from probcli.inputs.files.table import DataTable, Row
from probcli.inputs.options.values import summing_to_one

_COMPARED_LABELS = 10_000

Rules = Mapping[str, ValueRule] | None


class Source(ColumnChoice):
    """Read the rows once, before the solver, as a pipe cannot be read twice: `samples`, `tallies`, `rows` or their kin.

    name: for messages: the path, "standard input", "--data" or "--counts".
    header: the header's cell over each column as it was written (a grid's corner may be ""), or None if there is none.
    small: whether samples will be exact.
    """

    def __init__(self, table: DataTable, reading: Mapping[str, Any]) -> None:
        """Of the options in `reading`, -c, --weights, --by and --where are looked up here."""
        column, weights, by, where = map(reading.get, ("column", "weights", "by", "where"))
        super().__init__(table, column, weights, by)
        self.header, self.small = table.header, table.small
        self._places = {name: place for place, name in enumerate(self.columns)}
        self._where = None if where is None else Condition(where, table)

    @property
    def notes(self) -> list[str]:
        """What was left out or taken for granted. Complete once the rows have been read."""
        return self._table.notes.sentences()

    @property
    def has_fractions(self) -> bool:
        """Whether a cell such as 1/8 has been read as a number."""
        return self._table.has_fractions

    def tell(self, work: Work) -> None:
        """Put the notes on the solution."""
        for note in self.notes:
            work.note("{}", note)

    def samples(self, columns: Sequence[str], needs: Needs | None = None, rules: Rules = None) -> dict[str, Sample]:
        """The numbers in `columns`, by label of `by` in order of appearance, or under "" if there is no `by`.

        A row that lacks any of them is left out and counted in a note. A value that breaks its rule is refused.
        """
        return {key[0]: sample for key, sample in self.samples_by(columns, [], needs, rules).items()}

    def samples_by(
        self, columns: Sequence[str], labels: Sequence[str], needs: Needs | None = None, rules: Rules = None
    ) -> dict[tuple[str, ...], Sample]:
        """As `samples`, split by the columns `labels` too. A key is the group's label, and then one for each."""
        if self._table.numbered:
            raise InputError("--counts needs each value with its count here, as value=count: 0=109,1=65.")
        found = self._groups(self._selection(columns, [], [*self.by_columns, *labels], rules), needs)
        return {key: group.samples[0] for key, group in self._labelled(found).items()}

    def tallies(self, column: str) -> dict[str, dict[str, int]]:
        """How often each label of `column` occurs, in order of appearance, grouped as `samples` are.

        Rows count by `weights`, or by `counts` where there are those. A label whose count is 0 is kept.
        """
        weights = self.weights or (self.counts if self.counts != column else None)
        selection = self._selection([], [column], self.by_columns)._replace(weights=self._columns.get(weights or ""))
        found = self._labelled(self._groups(selection))
        return {key[0]: group.tallies[column] for key, group in found.items()}

    def summaries(self, by: str, numbers: Sequence[str], labels: Sequence[str], needs: Needs) -> dict[str, RowGroup]:
        """For each label of `by`, the samples of `numbers`, which may be of any size, and the tallies of `labels`."""
        found = self._groups(self._selection(numbers, labels, [by], dict.fromkeys(numbers, ANY_SIZE)), needs)
        return {label: group for (label,), group in found.items()}

    def outcomes(self, columns: Sequence[str], most: Limit) -> dict[Key, RowGroup]:
        """The rows, grouped by their labels in `columns`."""
        return self._groups(self._selection([], [], columns)._replace(most_groups=most))

    def _selection(
        self, numbers: Sequence[str], labels: Sequence[str], by: Sequence[str], rules: Rules = None
    ) -> Selection:
        """What to read, from the columns' names."""
        column = self._columns.__getitem__
        ruled = {column(name): (rules or {}).get(name) or NUMBER for name in numbers}
        weights = column(self.weights) if self.weights else None
        return Selection(self._table, ruled, list(map(column, labels)), list(map(column, by)), weights, self._where)

    def _groups(self, selection: Selection, needs: Needs | None = None) -> dict[Key, RowGroup]:
        """The one pass over the rows, on the engine that suits their number."""
        if self.small:
            found = small.groups(selection)
        else:
            from probcli.inputs.files.engines.large import OnePass

            found = OnePass(selection, needs or Needs()).groups()
        self._finish(bool(found), [column.name for column in selection.needed])
        for keys in zip(*found, strict=True):
            self.note_lookalikes(keys)
        for column in selection.labels:
            self.note_lookalikes(chain.from_iterable(group.tallies[column.name] for group in found.values()))
        return found

    def _finish(self, has_rows: bool, needed: Sequence[str] = ()) -> None:
        """After the last row: say what --where kept, and refuse data that have no rows."""
        if self._where:
            self._where.report()
        if not has_rows:
            lack = f" It has no row with a value for each of {listing(needed)}." if len(needed) > 1 else ""
            raise InputError(f"{self._table.no_data()}{'' if self._where else lack}")

    def _labelled(self, groups: Mapping[Key, RowGroup]) -> dict[Key, RowGroup]:
        """With the labels of the columns of --by joined into one, such as `f/north`."""
        count = len(self.by_columns)
        joined: dict[str, Key] = {}
        for key in groups:
            label = "/".join(key[:count])
            if joined.setdefault(label, key[:count]) != key[:count]:
                raise InputError(f"--by: Two groups would both be labelled '{shorten(label)}'. Relabel one of them.")
        return {("/".join(key[:count]), *key[count:]): group for key, group in groups.items()}

    def note_lookalikes(self, labels: Iterable[str]) -> None:
        """Warn of labels that are kept apart though they may be one, mistyped: `Yes`, `yes` and `yes.`."""
        first: dict[str, str] = {}
        for label in islice(labels, _COMPARED_LABELS):
            other = first.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(".") or label, label)
            if other != label:
                pair = f"'{shorten(other)}' and '{shorten(label)}'"
                self.remark(f"Labels that look alike, such as {pair}, are kept apart.")
                return

    def indicator(self, option: str, typed: object, rule: ValueRule) -> tuple[str, ValueRule]:
        """The column of an option such as `--observed COL` or `COL=VALUE`, and the rule that reads it as 1s and 0s."""
        name, _, marker = map(str.strip, str(typed).replace("＝", "=").rpartition("="))
        if not name or str(typed) in self._columns:
            return self.find(option, typed), rule
        if not marker:
            raise InputError(f"{option} {shorten(str(typed))}: Give the value after the =, as in status=2.")
        return self.find(option, name), replace(rule, marker=marker)

    def rows(self, totals: bool = False) -> Iterator[Row]:
        """Each row as text: `row.line`, and `row.cells` with one trimmed cell for each of `columns`. It streams.

        A totals row is checked and left out, unless `totals` asks to get it as any other row.
        """
        columns, has_rows = self._table.columns, False
        for batch in self._table.batches(columns, None if totals else [self._columns[name] for name in self.numeric]):
            kept = self._where.sift(batch) if self._where else batch
            has_rows |= bool(kept.lines)
            cells = zip(*(map(str.strip, kept.cells(column)) for column in columns), strict=True)
            yield from map(Row, kept.lines, map(list, cells))
        self._finish(has_rows)

    def cell(self, row: Row, column: str) -> str:
        """A row's text in the column of this name."""
        return row.cells[self._places[column]]

    def grammar(self, column: str) -> Grammar:
        """How the column writes numbers."""
        return self._columns[column].grammar

    def example(self, column: str) -> Datum | None:
        """A number from the start of a file's column, known before the rows are read."""
        return self.grammar(column).read(self._columns[column].example)

    def is_missing(self, row: Row, column: str) -> bool:
        """Whether the cell is empty or spells a missing value. Report a row dropped for that with `leave_out`."""
        return self._columns[column].label(self.cell(row, column)) is None

    def leave_out(self, row: Row) -> None:
        """Count this row in the note on missing values."""
        self._table.notes.missing(1, row.line)

    def number(self, row: Row, column: str, rule: ValueRule | None = None) -> Number:
        """The cell as an exact number, written as the file writes numbers. Anything else is refused, a gap too."""
        cell = self.cell(row, column)
        try:
            datum = self._table.datum(self._columns[column], cell, rule or NUMBER)
            if datum in self._columns[column].na_numbers:
                raise InputError(f"'{shorten(cell)}' marks a missing value, and a number is needed here.")
            return as_number(datum)
        except InputError as error:
            raise self.error(row, column, str(error)) from None

    def probabilities(self, what: str, numbers: Sequence[Number]) -> list[Number]:
        """Numbers of this source that must sum to 1. A program's floats need do so only to within rounding."""
        return summing_to_one(what, numbers, self._table.float_bits)

    def error(self, row: Row, column: str | None, problem: str) -> InputError:
        """A refusal that names the file, the line and the column: "data.csv, line 4, column p: `problem`"."""
        return self._table.error(row.line, problem, column)
