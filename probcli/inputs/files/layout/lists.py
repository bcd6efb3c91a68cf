"""A file whose data are one line of values, which is read as if they were one to a line."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from probcli.inputs.files.bytes import stream
from probcli.inputs.files.grammar import is_number, is_word
from probcli.inputs.files.layout.delimiters import is_content, is_counted
from probcli.inputs.files.layout.plan import Settings
from probcli.inputs.files.layout.records import SPACES, Splitter

# Of a list as Python, JSON or R writes it.
_OPENING = re.compile(r"\s*(\[|c\()")
_STRONG_MARK = re.compile(r"[\t;|；，、]|, ")
_BROKEN_NUMBER = re.compile(r"-?\d+[.,]")
_JUDGED_CHARACTERS = 2_000


class Listed(NamedTuple):
    """`text` is the line from its first value on."""

    text: str
    delimiter: str
    bracketed: bool

    def one_to_a_line(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        spaced, mark = self.delimiter == SPACES, self.delimiter.encode()
        for block in stream.blocks(chunks, rb"\s(?=\S)" if spaced else re.escape(mark)):
            if self.bracketed:
                block = re.sub(rb"[)\]]\s*$", b"", block)
            yield b"\n".join([*block.split(), b""]) if spaced else block.replace(mark, b"\n")


def find_list(lines: Sequence[str], settings: Settings) -> Listed | None:
    """The list, if these lines hold only that: numbers, perhaps under a title, or labels with repeats."""
    *titles, line = [line for line in lines if is_content(line)] or [""]
    if len(titles) > 1 or settings.header or (settings.delimiter is None and is_counted([line], padded=True)):
        return None
    opening = _OPENING.match(line)
    text = line[opening.end() if opening else 0 :].lstrip()
    start = text[:_JUDGED_CHARACTERS].rstrip(" )]" if opening else " ")
    delimiter = settings.delimiter or _delimiter(start, settings.decimal)
    if not (opening or settings.delimiter) and is_number(start) and (titles or start.count(",") == 1):
        return None  # 12,5 may be one number.
    cells = _cells(start, delimiter)
    mostly_numbers = 2 * sum(is_word(cell) and not _BROKEN_NUMBER.match(cell) for cell in cells) < len(cells)
    if titles:
        words = _cells(titles[0], delimiter)
        fits = not any(map(is_word, cells)) and all(map(is_word, words)) and len(cells) > 2 * len(words)
        fits = fits and not settings.names
    else:
        fits = len(cells) > 1 and (mostly_numbers or len(set(cells)) < len(cells))
    return Listed(text, delimiter, bool(opening)) if fits else None


def _delimiter(text: str, decimal: str | None) -> str:
    if strong := _STRONG_MARK.search(text):
        return strong[0][0]
    return "," if "," in text and decimal != "," and not re.search(r"[^,\s] +[^,\s]", text) else SPACES


def _cells(text: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in Splitter(delimiter, 0).plain(text) if cell.strip()]
