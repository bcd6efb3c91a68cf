"""Rows of text under named columns, wherever they come from, and the notes on what was left out."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from probcli.core.data import Rule
from probcli.core.data.scaled import Datum
from probcli.core.errors import InputError, Limit, shorten
from probcli.core.numeric.numbers import from_decimal
from probcli.core.numeric.real import Number
from probcli.inputs.files.grammar import MISSING_LABELS, Grammar

COLUMNS = Limit(20_000, "columns in a table", "Pick out those you need first, as with cut.")


@dataclass(frozen=True)
class Column:
    """`index` is its place among a row's cells, and `missing` the cells that are gaps if it is read as labels."""

    name: str
    index: int
    kind: Literal["number", "label", "empty", "row names"]
    grammar: Grammar = field(default_factory=Grammar)
    missing: frozenset[str] = MISSING_LABELS
    example: str = ""  # A number from the start of the data.


class Row(NamedTuple):
    line: int
    cells: list[str]


class Batch(NamedTuple):
    """Rows of untrimmed cells, and the line on which each starts."""

    lines: Sequence[int]
    rows: Sequence[Sequence[str]]

    def cells(self, column: Column) -> list[str]:
        index = column.index
        return [row[index] for row in self.rows]


class Notes:
    """Lines that were left out, counted by kind, and other remarks."""

    def __init__(self, unit: str = "line") -> None:
        self._unit = unit
        self._remarks: list[str] = []
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first: dict[tuple[str, str], int] = {}

    def remark(self, sentence: str) -> None:
        if sentence not in self._remarks:
            self._remarks.append(sentence)

    def left_out(self, noun: str, line: int, count: int = 1, detail: str = "") -> None:
        if count:
            self._counts[noun, detail] += count
            self._first[noun, detail] = min(line, self._first.get((noun, detail), line))

    def missing(self, count: int, line: int) -> None:
        self.left_out("row", line, count, " with a missing value")

    def sentences(self) -> list[str]:
        found = []
        for (noun, detail), line in sorted(self._first.items(), key=lambda entry: entry[1]):
            count, place = self._counts[noun, detail], f"{self._unit} {line}"
            several = f"Left out {count:,} {noun}s{detail} (the first is {place})."
            found.append(several if count > 1 else f"Left out 1 {noun}{detail} ({place}).")
        return self._remarks + found


class Table(ABC):
    """`unit` is what a place in it is called. `weights` is the column that weights it unasked, and `numbered`
    says that its values are mere positions, as in `--counts 5,3,2`."""

    name: str
    columns: Sequence[Column]
    notes: Notes
    unit = "line"
    small = True
    header: tuple[str, ...] | None = None
    counts: str | None = None
    weights: str | None = None
    numbered = False

    @abstractmethod
    def batches(self, summed: Sequence[Column] | None) -> Iterator[Batch]:
        """The rows of data. A totals row must add up in the `summed` columns; with None it is a row like any other."""

    def error(self, line: int, problem: str, column: str | None = None) -> InputError:
        place = f", column {shorten(column)}" if column is not None and len(self.columns) > 1 else ""
        return InputError(f"{self.name}, {self.unit} {line}{place}: {problem}")

    def no_data(self) -> InputError:
        return InputError(" ".join([f"There is no data in {self.name}.", *self.notes.sentences()]))

    def read(self, column: Column, cell: str) -> Datum | None:
        return column.grammar.read(cell)

    def datum(self, column: Column, cell: str, rule: Rule | None) -> Datum:
        """The number in a trimmed cell. The refusal does not yet say where the cell is."""
        value = self.read(column, cell)
        if value is None and rule and rule.words:
            value = rule.words.get(cell.lower())
        elif value is None:
            raise InputError(f"'{shorten(cell)}' {column.grammar.complaint(cell)}" if cell else "The cell is empty.")
        if value is None or (rule and not rule.holds(value)):
            raise InputError(f"'{shorten(cell)}' is not {rule.what if rule else 'a number'}.")
        return value

    def number(self, line: int, column: Column, cell: str, rule: Rule | None) -> Number:
        try:
            return _number(self.datum(column, cell, rule))
        except InputError as error:
            raise self.error(line, str(error), column.name) from None


def _number(datum: Datum) -> Number:
    if isinstance(datum, Decimal):
        return Fraction(*datum.as_integer_ratio()) if abs(datum.adjusted()) < 100 else from_decimal(datum)
    return datum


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
