"""Lines into cells."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from probcli.inputs.files.bytes.stream import LINE

# Delimiters that are not one character: runs of blanks, a count before the rest of the line, and none.
# The last two are control characters that text does not hold.
SPACES, COUNTED, NONE = " ", "\x1e", "\x1f"

COMMENT = re.compile(r"[\s\ufeff]*(#(\s|#|!|$)|//\s)")
# Blank lines, and the rules and fences around tables that were printed for reading.
BLANK = re.compile(r"[\s\ufeff\x1a]*(?:```\w*|(?=.*(?:---|===|___))[-=+|:_\x22\s]*+)?\s*")

_SPACED_CELL = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|(\S+)')

csv.field_size_limit(max(csv.field_size_limit(), int(LINE.most)))


class OpenQuote(Exception):
    """A quote that is never closed as CSV closes them. If `at_end`, the lines ran out first."""

    def __init__(self, at_end: bool) -> None:
        self.at_end = at_end


class Splitter(NamedTuple):
    """`width` is the number of cells that a row should have."""

    delimiter: str
    width: int

    def plain(self, line: str) -> list[str]:
        """The cells of a line, with no regard to quotes."""
        if self.delimiter == COUNTED:
            count, _, label = line.lstrip().partition(" ")
            return [count, label]
        return [line] if self.delimiter == NONE else line.split(None if self.delimiter == SPACES else self.delimiter)

    def rows(self, lines: Sequence[str]) -> list[list[str]]:
        """The cells of many lines at once. If their quotes need `record`, there are fewer rows than lines."""
        if self.delimiter in (SPACES, COUNTED):
            return [self.plain(line) for line in lines if '"' not in line]
        try:
            return list(self._reader(lines))
        except csv.Error:
            return []

    def record(self, lines: Sequence[str], at: int) -> tuple[list[str], int]:
        """The cells of the row that starts at `lines[at]`, and how many lines it takes."""
        line = lines[at]
        if '"' not in line or self.delimiter == COUNTED:
            return self.plain(line), 1
        if self.delimiter == SPACES:
            return [bare or quoted.replace('""', '"') for quoted, bare in _SPACED_CELL.findall(line)], 1
        try:
            return self._quoted(lines, at, at + 1)
        except OpenQuote:
            return self._with_open_quote(lines, at)

    def _with_open_quote(self, lines: Sequence[str], at: int) -> tuple[list[str], int]:
        """A cell of several lines, or else a stray quote that is part of the text."""
        line, cells = lines[at], self.plain(lines[at])
        # Tab-separated text is mostly written with no quoting, so whole rows are not swallowed by a stray quote.
        neighbour = next((lines[n] for n in range(at + 1, len(lines)) if lines[n]), line)
        if self.delimiter in (NONE, "\t") and len(cells) == len(self.plain(neighbour)) == self.width:
            return cells, 1
        try:
            return self._quoted(lines, at, len(lines))
        except OpenQuote:
            if len(cells) == self.width and (self.delimiter == "\t" or line.count('"') % 2 == 0):
                return cells, 1
            raise

    def _quoted(self, lines: Sequence[str], start: int, stop: int) -> tuple[list[str], int]:
        reader = self._reader(self._tidy(lines[at]) + "\n" for at in range(start, stop))
        try:
            return next(reader), reader.line_num
        except csv.Error as error:
            raise OpenQuote("end of data" in str(error)) from None

    def _reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)

    def _tidy(self, line: str) -> str:
        """Without the blanks after a closing quote, which the csv module refuses."""
        return re.sub(rf'(?<!")((?:"")*") +(?={re.escape(self.delimiter)}|$)', r"\1", line) if '" ' in line else line
