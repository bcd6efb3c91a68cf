"""What parts the cells of a file, judged from its first lines."""

import re
from collections.abc import Sequence
from itertools import takewhile

from probcli.core.errors import InputError, shorten
from probcli.inputs.files.grammar import MISSING_NUMBERS, is_number, is_word, marks, reading
from probcli.inputs.files.layout.head import Head, Settings, Split
from probcli.inputs.files.layout.records import COUNTED, NONE, SPACES
from probcli.inputs.files.table import Row

_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "pipe": "|", "none": NONE}
_MARKS = ("\t", ";", "|", "；", ",", "，", "、")
_COUNTED = re.compile(r"( *[0-9]+)( .*|)")
_QUOTED_WORDS = re.compile(r'\s*"[^"]*"( +("[^"]*"|NA))+\s*')
_JUDGED_LINES = 200


def named_delimiter(text: str) -> str:
    """The delimiter that --delimiter names."""
    delimiter = _NAMES.get(text.lower(), text)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise InputError(f"--delimiter takes one character, or tab, space or none, not '{shorten(text)}'.")
    return delimiter


def find_delimiter(head: Head, settings: Settings) -> str:
    """Commas and spaces come last, as they also occur within numbers and labels."""
    head = head._replace(lines=head.lines[:_JUDGED_LINES])
    if is_uniq_output(head.content):
        return COUNTED
    splits = [head.split(mark) for mark in _MARKS if mark in "".join(head.content)]
    best = _best(splits)
    if best and best.splitter.delimiter != ",":
        return best.splitter.delimiter
    if _is_one_column(head, best, settings):
        return NONE
    if _is_spaced(head, best, settings):
        return SPACES
    return _last_resort(head, best, splits, settings)


def _best(splits: Sequence[Split]) -> Split | None:
    """The first mark that fits every line; failing that, the first that brings out numbers; then the best fit."""
    wide = [found for found in splits if found.splitter.width > 1]
    fitting = [found for found in wide if found.share == 1] or [found for found in wide if found.has_numbers]
    return fitting[0] if fitting else max(wide, key=lambda found: found.share, default=None)


def _last_resort(head: Head, commas: Split | None, splits: Sequence[Split], settings: Settings) -> str:
    """Where no reading fits well: commas, or a mark that the options need, or counts before words, or none."""
    if commas and (commas.share > 0.5 or commas.has_numbers or len(commas.rows[0].cells) > 1):
        return ","
    if splits and _is_asked_for(splits[0], settings):
        return splits[0].splitter.delimiter
    labels = [label.strip() for _, label in _counts_and_labels(head.content)]
    return COUNTED if len(labels) > 1 and all(map(is_word, labels)) else NONE


def _is_asked_for(split: Split, settings: Settings) -> bool:
    """Whether the options need the first row's cells apart."""
    return bool(split.rows) and len(split.rows[0].cells) > 1 and settings.need_columns(split.rows[0])


def _counts_and_labels(lines: Sequence[str]) -> list[tuple[str, str]]:
    """Each line as a count and what follows it, if all are such."""
    found = [(match[1], match[2]) for match in map(_COUNTED.fullmatch, lines) if match]
    return found if len(found) == len(lines) else []


def is_uniq_output(lines: Sequence[str]) -> bool:
    """Whether this is the output of `uniq -c`, which aligns its counts to 7 places, or to 4 on BSD."""
    pairs = _counts_and_labels(lines)
    widths = {len(count) for count, _ in pairs if count.startswith(" ")}
    labels = [label for _, label in pairs]
    if any(map(is_word, " ".join(labels[:20]).split())):
        return len(widths) == 1
    return widths in ({7}, {4}) and all(re.fullmatch(r"( \S+)?\s*", label) for label in labels)


def _is_spaced(head: Head, commas: Split | None, settings: Settings) -> bool:
    """Whether runs of blanks part the cells, and are not just those within labels."""
    spaced = head.split(SPACES)
    if spaced.splitter.width < 2 or spaced.share < 0.5:
        return False
    if all(map(_QUOTED_WORDS.fullmatch, head.content[1:] or head.content)):
        return True
    if commas and any("," in cell and is_word(cell) for cell in spaced.usual[-1].cells):
        return False
    return _names_spaced_columns(spaced, settings) or (spaced.has_numbers and not _are_phrases(spaced))


def _names_spaced_columns(spaced: Split, settings: Settings) -> bool:
    """Whether the options need the first row's words apart. R writes no name over its row names."""
    first, *rest = spaced.rows
    is_even = all(len(row.cells) == spaced.splitter.width for row in rest)
    return is_even and len(first.cells) >= max(2, spaced.splitter.width - 1) and settings.need_columns(first)


def _are_phrases(spaced: Split) -> bool:
    """A one-word heading over "Room 1" and "Room 2" makes them labels, and so do uneven words after a count."""
    first, second = (spaced.rows * 2)[:2]
    is_under_one_word = len(first.cells) == 1 and second.line == first.line + 1
    if is_under_one_word and is_word(second.cells[0]) and any(map(is_number, second.cells)):
        return True
    return spaced.share < 1 and all(row.cells[0].isdigit() and all(map(is_word, row.cells[1:])) for row in spaced.rows)


def _is_one_column(head: Head, commas: Split | None, settings: Settings) -> bool:
    """Whether each line is one number, though it may hold commas or blanks: 12,5 or 1 204.50."""
    if commas and commas.share == 1 and any(map(is_word, commas.rows[0].cells)) and settings.decimal != ",":
        return False  # A header of as many cells as every row has.
    heading, numbers = _lines_of_numbers(head)
    with_comma = [row for row in numbers if "," in row.cells[0] and '"' not in head.line(row.line)]
    if not with_comma:
        return not commas and _blanks_are_inside(numbers, heading)
    if heading:
        return _is_one_name(head.line(heading.line), len(with_comma), len(numbers), settings)
    return _commas_are_inside(head, commas, numbers, with_comma, settings)


def _lines_of_numbers(head: Head) -> tuple[Row | None, list[Row]]:
    """Any heading, and the lines under it that are each one number, if they are enough to make the file a column."""
    rows = head.split(NONE).rows
    start = len(list(takewhile(lambda row: not is_number(row.cells[0]), rows)))
    heading = rows[start - 1] if start and is_word(rows[start - 1].cells[0]) else None
    body = [row for row in rows[start:] if row.cells[0] not in MISSING_NUMBERS]
    numbers = [row for row in body if is_number(row.cells[0])]
    # Under a heading a few typos do not change the layout; without one, a line such as 1,2.5 shows two columns.
    are_enough = len(numbers) >= len(body) * (0.6 if heading else 1) and start <= len(body) + 5
    return heading, numbers if are_enough else []


def _blanks_are_inside(numbers: Sequence[Row], heading: Row | None) -> bool:
    """If every line is like 12 000, only a heading of one word says that it is one number."""
    if not all(re.match(r"\S+\s+\d", row.cells[0]) for row in numbers):
        return True
    return bool(numbers and heading and len(heading.cells[0].split()) == 1)


def _is_one_name(heading: str, with_comma: int, numbers: int, settings: Settings) -> bool:
    """A heading such as "mass, kg" names one column if many of the numbers under it have no comma."""
    if "," not in heading or heading.lstrip().startswith('"') or settings.decimal == ",":
        return True
    return ", " in heading and 4 * with_comma <= 3 * numbers and numbers > 3


def _commas_are_inside(
    head: Head, commas: Split | None, numbers: Sequence[Row], with_comma: Sequence[Row], settings: Settings
) -> bool:
    """Of numbers such as 12,5 with no heading. Where nothing shows which is meant, they are refused."""
    cells = [row.cells[0] for row in with_comma]
    is_even = len({row.cells[0].count(",") for row in numbers}) == 1
    if decimal := settings.decimal:
        return (decimal == "," or not is_even) and None not in (reading(row.cells[0], decimal) for row in numbers)
    if is_even and commas and settings.need_columns(commas.rows[0]):
        return False
    if (are_inside := _shown_by_digits(cells, is_even)) is not None:
        return are_inside
    raise InputError(
        f"{head.name}, line {with_comma[0].line}: '{shorten(cells[0])}' could be one number or several. "
        "Give --decimal , if the comma is a decimal mark, --delimiter , if it parts columns, "
        "or --delimiter none --decimal . if it marks thousands."
    )


def _shown_by_digits(cells: Sequence[str], is_even: bool) -> bool | None:
    """Whether the commas of these lines are inside numbers, or None if their digits allow both."""
    readings = set(map(marks, cells))
    if {".", ","} <= readings:
        return False  # No one decimal mark reads them all.
    if is_even:
        return False if readings == {"."} and "." not in cells[0] else None
    return True if any(re.search(r",0[0-9]", cell) for cell in cells) else None  # No cell starts as 05 does.
