"""Rows of text under named columns, wherever they come from, and the notes on what was left out."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import compress
from typing import Any, Literal, NamedTuple

from probcli.core.data import ValueRule
from probcli.core.data.scaled import Datum
from probcli.core.errors import InputError, Limit, listing, shorten, unknown
from probcli.inputs.files.grammar import MISSING_LABELS, MISSING_NUMBERS, PLAIN, Grammar

COLUMNS = Limit(20_000, "columns in a table", "Pick out those you need first, as with cut.")


@dataclass(frozen=True, eq=False)
class Column:
    """`index` is its place among a row's cells, and `missing` the cells that are gaps if it is read as labels."""

    name: str
    index: int
    kind: Literal["number", "label", "empty", "row names"]
    grammar: Grammar = field(default_factory=Grammar)
    missing: frozenset[str] = MISSING_LABELS
    example: str = ""  # A number from the start of the data.
    na_numbers: frozenset[Decimal | Fraction] = frozenset()  # Those of --na, which are gaps however they are written.

    def with_na(self, marks: Sequence[str]) -> "Column":
        """This column with the `marks` of --na as more gaps."""
        numbers = (Decimal(mark) if PLAIN.fullmatch(mark) else self.grammar.read(mark) for mark in marks)
        na_numbers = frozenset(number for number in numbers if number is not None and self.kind != "label")
        return replace(self, missing=self.missing.union(marks), na_numbers=na_numbers)

    def label(self, cell: str) -> str | None:
        """A cell as a label, or None for a gap."""
        text = cell.strip()
        is_gap = text in self.missing or (self.na_numbers and self.grammar.read(text) in self.na_numbers)
        return None if is_gap else text

    def labels(self, cells: Iterable[str]) -> list[str | None]:
        """The `label` of each cell."""
        if self.na_numbers:
            return list(map(cache(self.label), cells))
        return [None if text in self.missing else text for text in map(str.strip, cells)]

    def lacks_number(self, cell: str) -> bool:
        """Whether a cell is a gap, where it is read as a number."""
        return self.label(cell) is None or cell.strip() in MISSING_NUMBERS


class Row(NamedTuple):
    """Trimmed cells, and the line on which they start."""

    line: int
    cells: list[str]


class Batch(NamedTuple):
    """Some rows: the line on which each starts, and for any column its untrimmed `cells`.

    Typed data may also give a column's `array`, of Arrow or numpy, or None where there is none.
    """

    lines: Sequence[int]
    cells: Callable[[Column], Sequence[str]]
    array: Callable[[Column], Any] = lambda _: None

    def only(self, kept: Sequence[bool]) -> "Batch":
        """The rows that are `kept`."""
        return Batch(list(compress(self.lines, kept)), lambda column: list(compress(self.cells(column), kept)))


class Notes:
    """Lines that were left out, counted by kind, and other remarks."""

    def __init__(self, unit: str = "line") -> None:
        self.unit = unit
        self._remarks: list[str] = []
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first: dict[tuple[str, str], int] = {}

    def remark(self, sentence: str) -> None:
        """Add a sentence, once."""
        if sentence not in self._remarks:
            self._remarks.append(sentence)

    def left_out(self, noun: str, line: int, count: int = 1, detail: str = "") -> None:
        """Count so many of a `noun`, the first of them on `line`."""
        if count:
            self._counts[noun, detail] += count
            self._first[noun, detail] = min(line, self._first.get((noun, detail), line))

    def missing(self, count: int, line: int) -> None:
        """Count so many rows with a gap, the first of them on `line`."""
        self.left_out("row", line, count, " with a missing value")

    def sentences(self) -> list[str]:
        """The remarks, and then what was left out, in the file's order."""
        found = []
        for (noun, detail), line in sorted(self._first.items(), key=lambda entry: entry[1]):
            count, place = self._counts[noun, detail], f"{self.unit} {line}"
            several = f"Left out {count:,} {noun}s{detail} (the first is {place})."
            found.append(several if count > 1 else f"Left out 1 {noun}{detail} ({place}).")
        return self._remarks + found


class DataTable(ABC):
    """Data of any origin.

    unit: what a place in it is called.
    header, counts, small: as for `Source`.
    weights: the column that weights the rows unasked.
    numbered: whether its values are mere positions, as in `--counts 5,3,2`.
    float_bits: the precision of its numbers if they are a program's floats, and otherwise None.
    has_fractions: whether a cell such as 1/8 has been read as a number.
    rounded: the columns whose `Batch.array` may lack digits that their cells have.
    """

    name: str
    columns: Sequence[Column]
    notes: Notes
    unit = "line"
    small = True
    header: tuple[str, ...] | None = None
    counts: str | None = None
    weights: str | None = None
    numbered = has_fractions = False
    float_bits: int | None = None
    rounded: Sequence[str] = ()

    @abstractmethod
    def batches(self, needed: Sequence[Column], summed: Sequence[Column] | None) -> Iterator[Batch]:
        """The rows of data, with at least the `needed` columns.

        A totals row must add up in the `summed` columns; with None it is a row like any other.
        """

    def error(self, line: int, problem: str, column: str | None = None) -> InputError:
        """A refusal that says where the problem is."""
        place = f", column {shorten(column)}" if column is not None and len(self.columns) > 1 else ""
        return InputError(f"{self.name}, {self.unit} {line}{place}: {problem}")

    def no_data(self) -> InputError:
        """The refusal of a table with no rows. The notes may say where they went."""
        return InputError(" ".join([f"There is no data in {self.name}.", *self.notes.sentences()]))

    def read(self, column: Column, cell: str) -> Datum | None:
        """The number in a trimmed cell, or None if there is none."""
        return column.grammar.read(cell)

    def datum(self, column: Column, cell: str, rule: ValueRule) -> Datum:
        """The number that a trimmed cell stands for under `rule`. The refusal does not yet say where the cell is."""
        value = self.read(column, cell)
        if rule.marker:
            return int(cell == rule.marker or (value is not None and value == self.read(column, rule.marker)))
        if value is None and not rule.words:
            raise InputError(f"'{shorten(cell)}' {column.grammar.complaint(cell)}" if cell else "The cell is empty.")
        if value is None:
            value = rule.words.get(cell.lower())
        if value is None or not rule.holds(value):
            raise InputError(f"'{shorten(cell)}' is not {rule.what}.")
        self.has_fractions |= "/" in cell
        return value


def spellings(name: str) -> set[str]:
    """The forms under which a column's name is matched: in any letter case, width, accent encoding and spacing."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip()
    return {folded, re.sub(r"[\s_#]+", "", folded) or folded}


def distinct_names(names: Sequence[str]) -> list[str]:
    """Names for columns, from a header that may have gaps and repeats."""
    repeats = Counter(names)
    found: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        if not name:
            name = "x" if len(names) == 1 else f"x{place}"
        elif repeats[name] > 1:
            name = f"{name} ({place})"  # No copy keeps the bare name, so that -c cannot pick one by luck.
        else:
            repeats[name] = 0
        while name in found or repeats[name]:
            name += "_"
        found[name] = None
    return list(found)


def matching_columns(columns: Sequence[Column], name: str) -> list[Column]:
    """The column of this very name, or else those that have it in another spelling."""
    exact = [column for column in columns if column.name == name]
    return exact or [column for column in columns if spellings(column.name) & spellings(name)]


def find_column(columns: Sequence[Column], name: str) -> Column:
    """The one column of this name, in any letter case, or at this position from 1."""
    found = matching_columns(columns, name) or [column for column in columns if name == str(column.index + 1)]
    if not found:
        raise unknown("column", name, [column.name for column in columns])
    if len(found) > 1:
        names = listing(column.name for column in found)
        raise InputError(f"{shorten(name)} could be {names}. Give the exact name or a position.")
    return found[0]
