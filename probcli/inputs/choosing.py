"""Which columns of a table a command uses: those that its options name, or else those that fit."""

from collections.abc import Iterable

from probcli.core.errors import InputError, listing
from probcli.inputs.files.table import DataTable, find_column, matching_columns

COUNT_NAMES = ("count", "counts", "freq", "frequency", "n")
_MOST_COMMAS_IN_A_NAME = 9


class ColumnChoice:
    """The columns of a table, by name.

    columns: all of them, in order and all different. With no header they are x, or x1, x2, ….
    numeric: those that hold numbers, apart from row names. A typo does not unseat a column: it is refused when read.
    labels: those that hold labels.
    row_names: the column of R's row names or of a data frame's index, if there is one.
    counts: the column of counts of `--counts` or `uniq -c` output, and otherwise None.
    chosen, weights, by_columns: those of -c, --weights and --by. A command may set them, to what `find` returns.
    is_unweighted: whether `--weights none` says that no column is to be taken for counts.
    """

    def __init__(self, table: DataTable, column: object, weights: object, by: object) -> None:
        self._table, self.name, self.counts = table, table.name, table.counts
        self._columns = {column.name: column for column in table.columns}
        self.columns = list(self._columns)
        self.numeric, self.labels = self._of_kind("number"), self._of_kind("label")
        self.row_names = next(iter(self._of_kind("row names")), None)
        self.chosen = [] if column is None else self.find_all("-c", column)
        self.is_unweighted = weights == "none" and not matching_columns(table.columns, "none")
        self.weights = table.weights if weights is None or self.is_unweighted else self.find("--weights", weights)
        self.by_columns = [] if by is None else self.find_all("--by", by)

    def _of_kind(self, kind: str) -> list[str]:
        return [column.name for column in self._table.columns if column.kind == kind]

    @property
    def by(self) -> str | None:
        """What the groups' labels are of, such as `sex/site`, or None if there are no groups."""
        return "/".join(self.by_columns) or None

    def remark(self, sentence: str) -> None:
        """Add a note."""
        self._table.notes.remark(sentence)

    def find(self, option: str, name: object) -> str:
        """The column that an option names, in any letter case or by its position from 1."""
        try:
            return find_column(self._table.columns, str(name).strip()).name
        except InputError as error:
            # The cause may be the encoding, or a header that was left out.
            raise InputError(" ".join([f"{option}: {error}", *self._table.notes.sentences()])) from None

    def find_all(self, option: str, names: object) -> list[str]:
        """The columns of a list: `a,b`, or in Python any iterable. A name may hold commas itself."""
        listed = names if isinstance(names, Iterable) and not isinstance(names, str) else self._cut(str(names))
        found = [self.find(option, name) for name in listed]
        if len(set(found)) < len(found):
            raise InputError(f"{option} names a column twice: {listing(found)}.")
        return found

    def _cut(self, text: str) -> list[str]:
        """At each comma that is not inside a column's name."""
        with_commas = [column for column in self._table.columns if {*column.name} & {*",，、"}]
        names, pieces = [], text.replace("，", ",").replace("、", ",").split(",")
        if matching_columns(with_commas, text):
            return [text]
        while pieces:
            spans = range(min(len(pieces), _MOST_COMMAS_IN_A_NAME + 1), 1, -1)
            span = next((n for n in spans if matching_columns(with_commas, ",".join(pieces[:n]))), 1)
            names.append(",".join(pieces[:span]))
            del pieces[:span]
        return names

    def spare(self, *reserved: str | None) -> list[str]:
        """The columns that are not those of --weights or --by, nor `reserved`."""
        taken = {self.weights, *self.by_columns, *reserved}
        return [name for name in self.columns if name not in taken]

    def _usable(self, reserved: Iterable[str | None]) -> list[str]:
        """The spare columns, but for row names and empty ones if there are others."""
        spare = self.spare(*reserved)
        return [name for name in spare if self._columns[name].kind in ("number", "label")] or spare

    def choose_all(self, reserved: Iterable[str | None] = ()) -> list[str]:
        """The columns of -c, or else every spare one of numbers."""
        if self.chosen:
            return self.chosen
        usable = self._usable(reserved)
        if numeric := [name for name in usable if self._columns[name].kind == "number"]:
            if empty := self._of_kind("empty"):
                self.remark(f"Passed over for having no values at the start of the data: {listing(empty)}.")
            return numeric
        if len(usable) == 1:
            return usable  # Reading it will name the cell that is not a number.
        raise InputError(f"{self.name} has no column of numbers to use. Its columns are: {listing(self.columns)}.")

    def choose(self, reserved: Iterable[str | None] = (), labels: bool = False) -> str:
        """The one column of -c, or else the only one that fits. With `labels`, a column of text fits best."""
        if len(self.chosen) > 1:
            raise InputError(f"-c names {len(self.chosen)} columns ({listing(self.chosen)}), but this takes one.")
        fitting = self._fitting_labels(reserved) if labels and not self.chosen else self.choose_all(reserved)
        if len(fitting) > 1:
            hint = ""
            if self.counts in fitting:
                hint = " For the values as often as they were counted: -c value --weights count."
            raise InputError(f"{self.name} has several columns that fit: {listing(fitting)}. Choose one with -c.{hint}")
        return fitting[0]

    def _fitting_labels(self, reserved: Iterable[str | None]) -> list[str]:
        usable = self._usable([*reserved, self.counts])
        if not usable:
            raise InputError(f"{self.name} has no column left to use. Its columns are: {listing(self.columns)}.")
        return [name for name in usable if name in self.labels] or usable

    def choose_labels(self, beside: bool = False) -> str:
        """The column of labels. A column called count or the like becomes the `weights`, with a note.

        With no -c, the only numbers beside the labels may be counts too. `beside` takes them so in a table of two
        columns, and without it they are refused.
        """
        if self.weights or self.counts or self.is_unweighted:
            return self.choose(labels=True)
        if counts := self._count_columns(beside):
            self.weights = counts[0]
            self.remark(f"The column {self.weights} is taken as counts. To count each row once, give --weights none.")
        column = self.choose(labels=True)
        numbers = [name for name in self.spare(column) if name in self.numeric]
        if len(numbers) == 1 and not (beside or counts or self.chosen):
            raise InputError(
                f"{self.name} has labels in {column} and numbers in {numbers[0]}. If those are counts, give "
                f"--weights {numbers[0]}; to count the rows, give -c {column}."
            )
        return column

    def _count_columns(self, beside: bool) -> list[str]:
        """The columns that may hold counts: those so named, or with `beside` the second of two."""
        others = self._usable(self.chosen)
        numbers = [name for name in others if name in self.numeric]
        named = [name for name in numbers if name.lower() in COUNT_NAMES]
        if self.chosen or len(others) > 2:
            return named
        if len(others) < 2:
            return []  # That one is the labels.
        return numbers[-1:] if beside and not named else named
