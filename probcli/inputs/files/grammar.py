"""What a cell may hold: one grammar of numbers and missing values, for both engines."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

# Among labels, words such as "none" and signs such as "-" may be meant, so fewer spellings count as missing.
MISSING_LABELS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "NULL", "\\N"})
_MISSING_WORDS = ("na", "n/a", "n.a.", "#na", "nan", "-nan", "null", "none", "nil", "missing")
MISSING_NUMBERS = MISSING_LABELS.union(
    (spelling for word in _MISSING_WORDS for spelling in (word, word.upper(), word.title())),
    (sign * length for sign in "-–—.…*?:_" for length in range(1, 9)),
)

PLAIN = re.compile(r"[-+]?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]{1,9})?")
INFINITE = re.compile(r"[-+−]?(inf|infinity|∞)", re.IGNORECASE)

# Not Unicode's NFKC, which would read 10² as 102.
_TO_ASCII = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **{zero + digit: ord("0") + digit for zero in (0x660, 0x6F0, 0x966) for digit in range(10)},
    **dict.fromkeys(map(ord, "−–‐‑"), ord("-")),
    **dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), ord(" ")),
    **dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff")),
    ord("’"): ord("'"),
}
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽￥元円]"
_UNIT = re.compile(rf"^[-+(]?({_CURRENCY})|[0-9](?: ?({_CURRENCY}|°[CF]?)| ([^\W\d_]{{1,5}}(?:/[^\W\d_]{{1,3}})?))$")
_FRACTION = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,999})) ?/ ?([1-9][0-9]{0,999})")


def _numeral(decimal: str, thousands: str) -> re.Pattern[str]:
    """Digits with these marks. They may also be grouped by spaces or apostrophes, and in pairs as in India."""
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{thousands} '])(?:\d\d(?P=mark))*\d{{3}}(?:(?P=mark)\d{{3}})*"
    return re.compile(
        rf"(?P<sign>[-+]?)(?=[{decimal}]?\d)(?P<whole>\d*|{grouped})(?:[{decimal}](?P<part>\d*))?"
        r"(?:[eE](?P<power>[-+]?\d{1,15}))?(?P<percent> ?%)?",
        re.ASCII,
    )


_NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}


class Grammar(NamedTuple):
    """How a column writes numbers.

    `decimal` is "" where nothing settles it. Then a cell must read one way only, except that 1.250 has
    a decimal point unless the file is `wary` of points. `unit` is a sign or word that may go with any number.
    If `is_provisional`, later rows may yet put its points in doubt. `typed` are the cells that a workbook holds as
    numbers, which mean what they say whatever the rest do.
    """

    decimal: str = ""
    wary: bool = False
    unit: str = ""
    is_provisional: bool = False
    typed: frozenset[str] = frozenset()

    @property
    def takes_points(self) -> bool:
        """Whether a plain numeral, as a program prints it, means what it says."""
        return self.decimal == "." or not (self.decimal or self.wary)

    def read(self, cell: str) -> Decimal | Fraction | None:
        """The number in a trimmed cell, or None if there is none, or more than one."""
        if PLAIN.fullmatch(cell) and (self.takes_points or "." not in cell or cell in self.typed):
            return Decimal(cell)
        return reading(cell, self.decimal, self.unit) if self.decimal else self._only_reading(cell)

    def _only_reading(self, cell: str) -> Decimal | Fraction | None:
        point, comma = (reading(cell, mark, self.unit) for mark in ".,")
        if point is None or comma is None or point == comma:
            return comma if point is None else point
        return None if self.wary or "," in cell.translate(_TO_ASCII) else point

    def complaint(self, cell: str) -> str:
        """Why `read` gave None, to follow the quoted cell."""
        point, comma = (reading(cell, mark, self.unit) for mark in ".,")
        if point is not None and comma is not None:
            return f"could be {point} or {comma}. Give --decimal . for the first, or --decimal , for the second."
        if point is not None or comma is not None:
            mark = "point" if self.decimal == "." else "comma"
            return f"is not a number where the decimal mark is a {mark}. Correct the cell, or give --decimal."
        if INFINITE.fullmatch(cell):
            return "is not a finite number. Correct the cell, or name it with --na to leave the row out."
        return "is not a number. Correct the cell, or name it with --na to leave the row out."


def reading(cell: str, decimal: str, unit: str = "") -> Decimal | Fraction | None:
    """The number in `cell` if `decimal` is the decimal mark."""
    text = _bare(cell, unit)
    if found := _NUMERALS[decimal].fullmatch(text):
        whole = found["whole"].replace(found["mark"] or ",", "")
        power = int(found["power"] or 0) - 2 * bool(found["percent"])
        return Decimal(f"{found['sign']}{whole}.{found['part'] or ''}e{power}")
    found = _FRACTION.fullmatch(text)
    return Fraction(int(found[1]), int(found[2])) if found else None


def _bare(cell: str, unit: str) -> str:
    """A cell without its unit and the marks that make a spreadsheet keep it as text, and with any minus in front."""
    text = cell.translate(_TO_ASCII).strip().removeprefix("'")
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    if unit:
        text = re.sub(rf"^([-+(]?){re.escape(unit)} ?| ?{re.escape(unit)}$", r"\1", text, count=1)
    if text.startswith("(") and text.endswith(")"):  # Accountants' negatives.
        return "-" + text[1:-1]
    return "-" + text[:-1] if text.endswith("-") else text


def unit_of(cell: str) -> str:
    """The currency sign or unit beside a number, as in $5 and 5 kg."""
    found = _UNIT.search(cell.translate(_TO_ASCII))
    return found[found.lastindex or 0] if found else ""


def marks(cell: str) -> str:
    """The decimal marks under which a trimmed cell is a number: ".", ",", both or neither."""
    if cell.isascii() and cell.isdigit():
        return ".,"
    unit = unit_of(cell)
    return "".join(mark for mark in ".," if reading(cell, mark, unit) is not None)


def is_number(cell: str) -> bool:
    """Whether a trimmed cell is a number in some way of writing them."""
    return bool(PLAIN.fullmatch(cell) or marks(cell))


def is_word(cell: str) -> bool:
    """Whether a trimmed cell is neither a number nor a gap."""
    return cell not in MISSING_NUMBERS and not is_number(cell)


def mostly_numbers(cells: Iterable[str]) -> bool:
    """Whether at least half of the first trimmed cells that are not gaps are numbers."""
    present = list(islice((cell for cell in cells if cell not in MISSING_NUMBERS), 100))
    return bool(present) and 2 * sum(map(is_number, present)) >= len(present)


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that the first of these cells to show one mostly use, or ""."""
    votes = list(islice((found for found in map(marks, cells) if len(found) == 1), 15))
    return max(votes, key=votes.count, default="")


class PointWatch:
    """Follows a provisional column to its end: beside 987, 1.250 may be 1250, unless the likes of 2.5 settle it."""

    _SETTLING = re.compile(r"\.\d\d?(?!\d)|\.\d{4}|\.\d+[eE]|(?<!\d)0\.\d|\d{4}\.\d")
    _HUNDREDS = re.compile(r"^\s*[1-9]\d\d\s*$", re.MULTILINE)
    _DECIMAL_COMMA = re.compile(r"\d,\d|\d\.\d{3}\.\d")
    _EITHER = re.compile(r"(?<![\d.,])\d{1,3}\.\d{3}(?![\d.,])")

    def __init__(self, grammar: Grammar) -> None:
        # Where the point is the mark, a cell with a decimal comma is refused itself.
        self._signs = [self._HUNDREDS] if grammar.decimal else [self._HUNDREDS, self._DECIMAL_COMMA]
        self.is_settled = self.is_in_doubt = False
        # The line and the cell of the first number such as 1.250.
        self.first: tuple[int, str] | None = None

    def see(self, lines: Sequence[int], cells: Sequence[str]) -> None:
        """Take in more of the column."""
        text = "\n".join(set(cells))
        self.is_settled |= bool(self._SETTLING.search(text))
        self.is_in_doubt |= any(sign.search(text) for sign in self._signs)
        if self.first is None and self._EITHER.search(text):
            self.first = next(place for place in zip(lines, cells, strict=True) if self._EITHER.search(place[1]))
