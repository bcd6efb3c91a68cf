"""What parts the cells of a file, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.grammar import MISSING_NUMBERS, is_number, is_word, marks, reading
from probcli.inputs.files.layout.records import BLANK, COMMENT, COUNTED, NONE, SPACES, OpenQuote, Splitter
from probcli.inputs.files.table import Row

_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "pipe": "|", "none": NONE}
_MARKS = ("\t", ";", "|", "；", ",", "，", "、")
_COUNT = re.compile(r" *[0-9]+(?= |$)")
_JUDGED_LINES = 200


class Split(NamedTuple):
    """The rows under one delimiter, trimmed, and the share of them that have the usual width."""

    splitter: Splitter
    rows: list[Row]
    share: float

    @property
    def usual(self) -> list[Row]:
        return [row for row in self.rows if len(row.cells) == self.splitter.width]

    @property
    def has_numbers(self) -> bool:
        columns = zip(*(row.cells for row in self.usual[-20:]), strict=True)
        return any(2 * sum(map(is_number, column)) >= len(column) for column in columns)


def named_delimiter(text: str) -> str:
    delimiter = _NAMES.get(text.lower(), text)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise InputError(f"--delimiter takes one character, or tab, space or none, not '{shorten(text)}'.")
    return delimiter


def is_content(line: str) -> bool:
    return not (BLANK.fullmatch(line) or COMMENT.match(line))


def split(lines: Sequence[str], delimiter: str) -> Split:
    """A broken quote is let pass here, for the reading proper to refuse."""
    content = [at for at, line in enumerate(lines) if is_content(line)]
    splitter = Splitter(delimiter, 0)
    splitter = Splitter(delimiter, _commonest([len(splitter.plain(lines[at])) for at in content]))
    rows, free = [], 0
    for at in content:
        if at >= free:
            try:
                cells, span = splitter.record(lines, at)
            except OpenQuote:
                cells, span = splitter.plain(lines[at]), 1
            free, cells = at + span, [cell.strip() for cell in cells]
            if any(cells):
                rows.append(Row(at + 1, cells))
    widths = [len(row.cells) for row in rows]
    width = _commonest(widths)
    return Split(Splitter(delimiter, width), rows, widths.count(width) / max(len(rows), 1))


def _commonest(widths: list[int]) -> int:
    """Of equally common widths the greatest, as titles and footnotes are narrow."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def find_delimiter(lines: Sequence[str], decimal: str | None, named: Callable[[Row], bool], name: str) -> str:
    """`named` tells whether the options name a column that only this row's cells would provide."""
    lines = lines[:_JUDGED_LINES]
    content = [line for line in lines if is_content(line)]
    if is_counted(content, padded=True):
        return COUNTED
    splits = [split(lines, mark) for mark in _MARKS if any(mark in line for line in content)]
    wide = [found for found in splits if found.splitter.width > 1]
    # The first mark that fits every line; failing that, the first that brings out numbers; then the best fit.
    fitting = [found for found in wide if found.share == 1] or [found for found in wide if found.has_numbers]
    best = fitting[0] if fitting else max(wide, key=lambda found: found.share, default=None)
    if best and best.splitter.delimiter != ",":
        return best.splitter.delimiter
    if _is_one_column(lines, best, decimal, named, name):
        return NONE
    spaced = split(lines, SPACES)
    if _is_spaced(spaced, named) and not (best and any("," in c and is_word(c) for c in spaced.usual[-1].cells)):
        return SPACES
    if best and (best.share > 0.5 or best.has_numbers or len(best.rows[0].cells) > 1):
        return ","
    if splits and len(splits[0].rows[:1]) and len(splits[0].rows[0].cells) > 1 and named(splits[0].rows[0]):
        return splits[0].splitter.delimiter
    return COUNTED if is_counted(content, padded=False) else NONE


def is_counted(lines: Sequence[str], padded: bool) -> bool:
    """Whether this is the output of `uniq -c`, which aligns its counts to 7 places, or to 4 on BSD."""
    counts = [_COUNT.match(line) for line in lines]
    labels = [line[count.end() :] for line, count in zip(lines, counts, strict=True) if count]
    if not labels or len(labels) < len(lines):
        return False
    if not padded:
        return len(lines) > 1 and all(map(is_word, (label.strip() for label in labels)))
    ends = {count.end() for count in counts if count and count[0].startswith(" ")}
    if any(is_word(word) for label in labels[:20] for word in label.split()):
        return len(ends) == 1
    return ends in ({7}, {4}) and all(len(label.split()) <= 1 and not label.startswith("  ") for label in labels)


def _is_spaced(spaced: Split, named: Callable[[Row], bool]) -> bool:
    if spaced.splitter.width < 2 or spaced.share < 0.5:
        return False
    first = spaced.rows[0]
    if spaced.share == 1 and named(first):
        return True
    # A one-word heading over "Room 1" and "Room 2" makes them labels, and so do their uneven lengths.
    lone_heading = len(first.cells) == 1 and spaced.rows[1].line == first.line + 1 and is_word(spaced.rows[1].cells[0])
    if lone_heading and any(map(is_number, spaced.rows[1].cells)):
        return False
    counted = all(row.cells[0].isdigit() and all(map(is_word, row.cells[1:])) for row in spaced.rows)
    return spaced.has_numbers and (spaced.share == 1 or not counted)


def _is_one_column(
    lines: Sequence[str], commas: Split | None, decimal: str | None, named: Callable[[Row], bool], name: str
) -> bool:
    """Whether each line is one number, though it may hold commas or blanks: 12,5 or 1 204.50."""
    rows = split(lines, NONE).rows
    start = next((at for at, row in enumerate(rows) if is_number(row.cells[0])), len(rows))
    body = [row for row in rows[start:] if row.cells[0] not in MISSING_NUMBERS]
    numbers = [row for row in body if is_number(row.cells[0])]
    heading = rows[start - 1] if start and is_word(rows[start - 1].cells[0]) else None
    # Under a heading a few typos do not change the layout; without one, a line such as 1,2.5 shows two columns.
    if not numbers or len(numbers) < len(body) * (0.6 if heading else 1) or start > len(body) + 5:
        return False
    text = heading.cells[0] if heading else ""
    with_comma = [row for row in numbers if "," in row.cells[0] and '"' not in lines[row.line - 1]]
    if not with_comma:
        blanks = sum(len(row.cells[0].split()) > 1 and row.cells[0].split()[1][0].isdigit() for row in numbers)
        return not commas and (blanks < len(numbers) or len(text.split()) == 1)
    if heading and "," in text and text == lines[heading.line - 1].strip():
        return decimal == "," or (", " in text and 4 * len(with_comma) <= 3 * len(numbers) and len(numbers) > 3)
    if heading:
        return True
    even = len({row.cells[0].count(",") for row in numbers}) == 1
    if decimal:
        return (decimal == "," or not even) and all(reading(row.cells[0], decimal) is not None for row in numbers)
    if commas and even and named(commas.rows[0]):
        return False
    readings = {marks(row.cells[0]) for row in with_comma}
    if {".", ","} <= readings or (even and "," not in "".join(readings) and "." not in with_comma[0].cells[0]):
        return False
    if any(re.search(r",0[0-9]", row.cells[0]) for row in with_comma) and not even:
        return True
    raise InputError(
        f"{name}, line {with_comma[0].line}: '{shorten(with_comma[0].cells[0])}' could be one number or several. "
        "Give --decimal , if the comma is a decimal mark, --delimiter , if it parts columns, "
        "or --delimiter none --decimal . if it marks thousands."
    )
