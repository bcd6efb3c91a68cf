"""The rows of a file as `classify`'s cases: the words of a text, or the values of several columns."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from probcli.core.classify.verdict import Trial
from probcli.core.data import BINARY, COUNT, ValueRule
from probcli.core.errors import InputError, Limit, listing
from probcli.core.numeric.numbers import floor
from probcli.core.numeric.real import Number
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values

if TYPE_CHECKING:
    from probcli.inputs.files.table import Row
    from probcli.inputs.source import Source

CLASSES = Limit(500, "classes", "Check that --label names the column of classes.")

_OCCURRENCES = replace(COUNT, words=BINARY.words)


class Reader(ABC):
    """`columns` maps each feature's name in training to its column in the file being read."""

    @abstractmethod
    def from_row(self, source: "Source", row: "Row", columns: Mapping[str, str]) -> Any:
        """The case in a row, or None if a value is missing."""

    @abstractmethod
    def from_option(self, typed: Values) -> Any:
        """The case that --predict gives."""

    def trials(
        self, source: "Source", rows: Iterable["Row"], label: str | None, columns: Mapping[str, str]
    ) -> Iterator[Trial[Any]]:
        """The complete ones of the source's `rows`. The others are counted in a note."""
        classes: set[str] = set()
        for position, row in enumerate(rows, 1):
            case = None if label and source.is_missing(row, label) else self.from_row(source, row, columns)
            if case is None:
                source.leave_out(row)
                continue
            truth = source.cell(row, label) if label else ""
            classes.add(truth)
            CLASSES.check(len(classes))
            yield Trial(position, case, truth)
        if not classes:
            raise InputError(f"Every row of {source.name} has a missing value, so there is no data.")
        source.note_lookalikes(sorted(classes))


@dataclass(frozen=True)
class Text(Reader):
    """A column of text, as a bag of words."""

    split: Callable[[str], list[str]]

    def from_row(self, source: "Source", row: "Row", columns: Mapping[str, str]) -> Counter[str]:
        (column,) = columns.values()
        return Counter(self.split(source.cell(row, column)))

    def from_option(self, typed: Values) -> Counter[str]:
        if not isinstance(typed, str):
            raise InputError("With --text-column, --predict takes one text. For many, use --predict-file.")
        return Counter(self.split(typed))


@dataclass(frozen=True)
class Columns(Reader):
    """`numeric` says of each feature whether it is read as a number. Labels are compared as text."""

    numeric: Mapping[str, bool]
    rule: ValueRule | None = None

    def from_row(self, source: "Source", row: "Row", columns: Mapping[str, str]) -> dict[str, Any] | None:
        if any(source.is_missing(row, column) for column in columns.values()):
            return None
        return {
            name: source.number(row, column, self.rule) if self.numeric[name] else source.cell(row, column)
            for name, column in columns.items()
        }

    def from_option(self, typed: Values) -> dict[str, Any]:
        entries = self._by_feature(typed).items()
        return {name: self.number(value) if self.numeric[name] else str(value) for name, value in entries}

    def number(self, value: Value) -> Number:
        return values.number("--predict", value)

    def _by_feature(self, typed: Values) -> dict[str, Value]:
        """In order, or as `name=value`. A value may hold a `=` of its own, as in <=30."""
        names, entries = list(self.numeric), values.items("--predict", typed)
        if len(entries) != len(names):
            raise InputError(
                f"--predict has {len(entries)} and --features has {len(names)} ({listing(names)}): "
                "the lists must have the same length."
            )
        if not values.has_labels(typed) or isinstance(typed, str):
            pairs = [str(entry).partition("=") for entry in entries]
            if not any(sign and name.strip() in names for name, sign, _ in pairs):
                return dict(zip(names, entries, strict=True))
            typed = {name.strip(): value.strip() for name, _, value in pairs}
        return values.matched("--predict", typed, names, "--features")


class Occurrences(Columns):
    """Columns that each count one word, as a bag of words."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(dict.fromkeys(names, True), rule=_OCCURRENCES)

    def from_row(self, source: "Source", row: "Row", columns: Mapping[str, str]) -> dict[str, Any] | None:
        record = super().from_row(source, row, columns)
        return record and _bag(record)

    def from_option(self, typed: Values) -> dict[str, Any]:
        return _bag(super().from_option(typed))

    def number(self, value: Value) -> Number:
        return values.whole("--predict", _OCCURRENCES.words.get(str(value).lower(), value))


def _bag(record: Mapping[str, Number]) -> dict[str, int]:
    return {word: floor(count) for word, count in record.items() if count}
