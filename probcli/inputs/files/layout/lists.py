"""A file whose data are one line of values, which is read as if they were one to a line."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from probcli.inputs.files.bytes import stream
from probcli.inputs.files.grammar import is_number, is_word
from probcli.inputs.files.layout.delimiters import is_uniq_output
from probcli.inputs.files.layout.head import Head, Settings
from probcli.inputs.files.layout.records import SPACES, Splitter

# Of a list as Python, JSON or R writes it.
_OPENING = re.compile(r"^\s*(\[|c\()")
_STRONG_MARK = re.compile(r"[\t;|；，、]|, ")
_BROKEN_NUMBER = re.compile(r"-?\d+[.,]")
_JUDGED_CHARACTERS = 2_000


class Listed(NamedTuple):
    """`text` is the line from its first value on."""

    text: str
    delimiter: str
    bracketed: bool

    @property
    def start(self) -> str:
        """The part of `text` that it is judged by."""
        return self.text[:_JUDGED_CHARACTERS].rstrip(" )]" if self.bracketed else " ")

    def one_to_a_line(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """The list's bytes with a line end after each value."""
        spaced, mark = self.delimiter == SPACES, self.delimiter.encode()
        for block in stream.blocks(chunks, rb"\s(?=\S)" if spaced else re.escape(mark)):
            if self.bracketed:
                block = re.sub(rb"[)\]]\s*$", b"", block)
            yield b"\n".join([*block.split(), b""]) if spaced else block.replace(mark, b"\n")


def find_list(head: Head, settings: Settings) -> Listed | None:
    """The list, if these lines hold only that: numbers, perhaps under a title, or labels with repeats."""
    *titles, line = head.content or [""]
    if len(titles) > 1 or settings.header or (settings.delimiter is None and is_uniq_output([line])):
        return None
    text, openings = _OPENING.subn("", line)
    listed = Listed(text.lstrip(), settings.delimiter or "", bool(openings))
    if _may_be_one_number(listed, bool(titles)):
        return None
    listed = listed._replace(delimiter=listed.delimiter or _delimiter(listed.start, settings.decimal))
    return listed if _holds_values(listed, titles, settings) else None


def _may_be_one_number(listed: Listed, has_title: bool) -> bool:
    """As 12,5 may."""
    is_marked = listed.bracketed or listed.delimiter
    return not is_marked and is_number(listed.start) and (has_title or listed.start.count(",") == 1)


def _holds_values(listed: Listed, titles: Sequence[str], settings: Settings) -> bool:
    """Whether the line is not a header, nor the one row under a header."""
    cells = _cells(listed.start, listed.delimiter)
    words = list(filter(is_word, cells))
    if titles:
        names = _cells(titles[0], listed.delimiter)
        return not (words or settings.names) and all(map(is_word, names)) and len(cells) > 2 * len(names)
    mostly_numbers = 2 * sum(not _BROKEN_NUMBER.match(word) for word in words) < len(cells)
    return len(cells) > 1 and (mostly_numbers or len(set(cells)) < len(cells))


def _delimiter(text: str, decimal: str | None) -> str:
    if strong := _STRONG_MARK.search(text):
        return strong[0][0]
    return "," if "," in text and decimal != "," and not re.search(r"[^,\s] +[^,\s]", text) else SPACES


def _cells(text: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in Splitter(delimiter, 0).plain(text) if cell.strip()]
