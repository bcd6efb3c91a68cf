"""Remarks under a table: lines that do not agree with it in shape, and could not be damaged rows of it."""

import re
from collections.abc import Sequence

from probcli.inputs.files.cells.totals import ANYWHERE
from probcli.inputs.files.grammar import MISSING_NUMBERS, is_number
from probcli.inputs.files.layout.plan import Layout
from probcli.inputs.files.layout.records import BLANK, COMMENT, COUNTED, SPACES

_MOST_FOOTNOTES = 50
# Two words, or some characters of a script that is written without spaces.
_PROSE = re.compile(r"[^\W\d]{2}.*\s\S|\S\s+[^\W\d]{2}|[\u3040-\u9fff]{2}")
# No row of data looks like this, whatever figures it holds.
_CITATION = re.compile(r"\(\d+ rows?\)$|\[\d+ rows x \d+ columns\]$|©|(data )?(sources?|notes?) ?:\s*\w", re.IGNORECASE)
# Punctuated as no label is: under a footnote's sign, after a heading with a colon, or as a sentence.
_REMARK = re.compile(
    r"[*†‡※¹²³]|[(\[]\w{1,2}[)\]]|(sources?|notes?|generated|exported)\b|[^\W\d][\w ]{0,20}(: |：)"
    r"|.*。$|(\S+ ){3,}\S+\.$|(\S+ ){7}",
    re.IGNORECASE,
)


def footnotes(lines: Sequence[str], start: int, layout: Layout) -> list[int]:
    """The places of the remarks among the last lines of a file, whose rows begin at `start`.

    Prose might be what is left of a row, so it counts only under a blank line, a rule, or an evident remark.
    """
    if layout.splitter.delimiter == COUNTED or not (layout.numeric or len(layout.columns) > 1):
        return []
    found: list[int] = []
    certain = 0
    for at in reversed(range(start + 1, len(lines))):
        line = _Line(lines[at], layout)
        if BLANK.fullmatch(line.text):
            certain = len(found)
            continue
        if len(found) == _MOST_FOOTNOTES or not line.may_be_remark():
            break
        found.append(at)
        if line.is_surely_remark():
            certain = len(found)
    return found[:certain]


class _Line:
    def __init__(self, line: str, layout: Layout) -> None:
        self._layout, self._is_whole = layout, line.count('"') % 2 == 0
        unpadded = line.strip(" \t,;")
        self.text = unpadded.strip('"')
        is_one_cell = unpadded == f'"{self.text}"' and '"' not in self.text
        self._cells = [self.text] if is_one_cell else [cell.strip(' "') for cell in layout.splitter.plain(unpadded)]

    def may_be_remark(self) -> bool:
        if not self._is_whole or re.match(ANYWHERE, self.text) or COMMENT.match(self.text):
            return False
        if not self._layout.numeric and len(self._cells) >= len(self._layout.columns):
            return False  # Among labels, a row may hold any text.
        if _CITATION.match(self.text):
            return True
        return bool(_PROSE.search(self.text) or _REMARK.match(self.text)) and not self._has_figures()

    def is_surely_remark(self) -> bool:
        columns = self._layout.columns
        is_misshapen = len(self._cells) == 1 or self._layout.splitter.delimiter == SPACES
        if len(columns) > 1 and columns[0].kind == "number" and is_misshapen:
            return self.text[0].isalpha() or bool(_REMARK.match(self.text))
        return bool(_CITATION.match(self.text) or _REMARK.match(self.text))

    def _has_figures(self) -> bool:
        """Between spaces, a sentence's date makes a cell too. So there it takes a third, or all that a row has."""
        figures = sum(is_number(cell) or cell in MISSING_NUMBERS for cell in self._cells if cell)
        if self._layout.splitter.delimiter != SPACES:
            return figures > 0
        return 3 * figures >= len(self._cells) or figures >= len(self._layout.numeric) > 0
