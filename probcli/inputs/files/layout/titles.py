"""Where a table starts. It is the run of rows that agree in shape; what is above and does not agree is a title."""

import re
from collections.abc import Sequence

from probcli.inputs.files.grammar import MISSING_NUMBERS, is_number, is_word, mostly_numbers
from probcli.inputs.files.layout.head import Head, Settings, Split
from probcli.inputs.files.layout.records import SPACES
from probcli.inputs.files.table import Row

_MOST_TITLES, _MOST_FACTS = 50, 5
# A broken number in the first row must be refused, not taken for a column's name.
_TYPO = re.compile(
    r"((about|approx\.?|around|ca?\.|[<>~≈≤≥]=?) ?)[-+]?[\d.,]+"
    r"|[-+−]?(inf|infinity|∞|#.*[!?]|\d[\d.,Oil]*|\d*[.,]\d\S*|\d+[.,]\S*)",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|[kmµμnc]?(g|m|s|l|L|mol|Hz|V|W|Pa)(/\w+)?|%|°[CF]?|[$€£]|min|h|days|years|units?|USD|EUR"
)


def filled(row: Row) -> int:
    """How many of a row's cells are not empty."""
    return sum(map(bool, row.cells))


def last_line(row: Row) -> int:
    """The line on which a row ends, as a quoted cell may span several."""
    return row.line + "".join(row.cells).count("\n")


class Top:
    """The first `rows` of a file. Most use the first `used` cells, and have numbers at the places `numeric`."""

    def __init__(self, head: Head, split: Split, settings: Settings) -> None:
        self.head, self.rows, self.named = head, split.rows, settings.name_a_cell
        self._delimiter = split.splitter.delimiter
        usual = [row.cells for row in split.usual]
        body = usual[max(len(usual) // 4, 1) :][:200] or usual  # Far enough down to be clear of titles.
        columns = list(zip(*body, strict=True))
        self.numeric = [at for at, column in enumerate(columns) if mostly_numbers(column)]
        self.used = max((at + 1 for at, column in enumerate(columns) if any(column)), default=1)

    def find(self) -> tuple[int | None, int]:
        """The place of a row of words that names the columns, if there is one, and of the first row like data."""
        start = self._after_facts()
        first = next((at for at in range(start, len(self.rows)) if self._is_like_data(at)), start)
        start = max(filter(self.has_gap_above, range(start + 1, first)), default=start)
        if start == first:
            return None, first
        return self._one_name(start, first) if self.used == 1 else self._names(start, first), first

    def numeric_cells(self, row: Row) -> list[str]:
        """A row's cells in the columns of numbers."""
        return [row.cells[at] for at in self.numeric if at < len(row.cells)]

    def below(self, at: int, column: int) -> list[str]:
        """A column's cells under the row at this place, but for repeats of that row."""
        top = self.rows[at].cells
        return [row.cells[column] for row in self.rows[at + 1 :] if column < len(row.cells) and row.cells != top]

    def is_units(self, row: Row) -> bool:
        """Whether a row under the header goes on with it: it has no label and no number, or known units."""
        cells = [cell for cell in self.numeric_cells(row) if cell not in MISSING_NUMBERS]
        if not cells or any(map(is_number, cells)):
            return False
        has_no_label = len(row.cells) < self.used or filled(row) == len(cells) or not row.cells[0]
        could_be_typo = self.used == 1 or any(map(_TYPO.fullmatch, cells))
        return (has_no_label and not could_be_typo) or all(map(_UNIT.fullmatch, cells))

    def is_second_header(self, row: Row) -> bool:
        """Whether a row has no number, and different texts over the columns of numbers, as no row of data would."""
        texts = set(self.numeric_cells(row)) - MISSING_NUMBERS
        has_figures = any(is_number(cell) or _TYPO.fullmatch(cell) for cell in row.cells)
        return len(texts) > 1 and filled(row) == self.used and not has_figures

    def has_row_names(self, at: int) -> bool:
        """Whether this header is R's, with no name over the rows' names, and not a sign of decimal commas."""
        body = [row for row in self.rows[at + 1 :] if len(row.cells) >= self.used]
        side = [row.cells[0] for row in body]
        if len(self.rows[at].cells) != self.used - 1 or len(set(side)) < len(side):
            return False
        if all(self.head.line(row.line).startswith('"') for row in body):
            return True
        return len(side) > 1 and self._delimiter not in ",;" and _are_names_or_positions(side)

    def _is_wordy(self, row: Row) -> bool:
        """Whether a row has a word, and not just a typo, where numbers go."""
        return any(is_word(cell) and not _TYPO.fullmatch(cell) for cell in self.numeric_cells(row))

    def _is_like_data(self, at: int) -> bool:
        """Whether a row could be one of the table, sound or damaged."""
        row = self.rows[at]
        if len(row.cells) < self.used:
            return not any(map(is_word, row.cells))
        if self.numeric:
            return not (self._is_wordy(row) or (filled(row) == 1 < self.used and is_word("".join(row.cells))))
        # Among labels, a title that is padded with separators has a text that its column never has again.
        is_sparse = filled(row) < self.used and (filled(row) == 1 or self.has_gap_above(at + 1))
        return not is_sparse or row.cells[0] in ["", *self.below(at, 0)] or at + 2 >= len(self.rows)

    def has_gap_above(self, at: int) -> bool:
        """Whether a blank line or a comment comes before the row at this place."""
        return at < len(self.rows) and self.rows[at].line > last_line(self.rows[at - 1]) + 1

    def _after_facts(self) -> int:
        """The place of a header under facts such as "Run,3", which look like data but are set off from it; or 0."""
        for at in filter(self._is_plain_header, range(1, min(len(self.rows) - 1, _MOST_TITLES))):
            facts = list(map(self._is_like_data, range(at)))
            if self._is_set_off(at, facts):
                return at if sum(facts) <= _MOST_FACTS else 0
        return 0

    def _is_plain_header(self, at: int) -> bool:
        """Whether a row has words across the table and no number, and data follow it."""
        row = self.rows[at]
        is_full = filled(row) >= self.used - 1 > 0 and row.cells != self.rows[0].cells
        return is_full and self._is_wordy(row) and not any(map(is_number, row.cells)) and self._is_like_data(at + 1)

    def _is_set_off(self, at: int, facts: Sequence[bool]) -> bool:
        """Whether the rows above are all much narrower, or else stand apart and are no table of their own."""
        width = filled(self.rows[at])
        is_table = at > 1 and all(facts[1:]) and filled(self.rows[at - 1]) >= width
        return max(map(filled, self.rows[:at])) < width - 1 or (self.has_gap_above(at) and not is_table)

    def _one_name(self, start: int, first: int) -> int:
        """Over one column: the first line of one word, or else the last line that is not a unit."""
        words = (at for at in range(start, first - 1) if len(" ".join(self.rows[at].cells).split()) == 1)
        last_is_units = first - start > 1 and self.is_units(self.rows[first - 1])
        return next(words, first - 2 if last_is_units else first - 1)

    def _names(self, start: int, first: int) -> int | None:
        """Of the rows of words over several columns, the one most like a header, unless all are titles."""
        at = max(range(start, first), key=self._likeness)
        row = self.rows[at]
        if self._agrees(at):
            return at if filled(row) > 1 or self._is_wordy(row) or len(row.cells) < self.used else None
        # It may be a header that does not match its rows. Then it is taken, to be refused.
        if len(row.cells) > self.used:
            return at if self._delimiter != SPACES or self.named(row) else None
        return at if filled(row) > 1 and self.numeric and not self.has_gap_above(at + 1) else None

    def _agrees(self, at: int) -> bool:
        """Whether a row of words has a cell for each column."""
        row = self.rows[at]
        if len(row.cells) >= self.used:
            return len(row.cells) == self.used or self._delimiter != SPACES
        is_quoted = self.head.line(row.line).startswith('"')
        is_names = filled(row) > 1 or (" " not in row.cells[0] and (is_quoted or bool(self.numeric)))
        return is_names and not self.has_gap_above(at + 1) and self.has_row_names(at)

    def _likeness(self, at: int) -> tuple[bool, bool, int, bool, bool]:
        """How like a header a row is. A title such as "Results, 2024" may have as many cells as the header."""
        row = self.rows[at]
        is_names = not (self.is_units(row) or any(map(is_number, row.cells)) or row.cells[-1].endswith((".", ":")))
        return self._agrees(at), len(row.cells) >= self.used, min(filled(row), self.used), self.named(row), is_names


def _are_names_or_positions(side: Sequence[str]) -> bool:
    is_counting = any(side == [str(first + place) for place in range(len(side))] for first in (0, 1))
    return is_counting or not any(map(is_number, side))
