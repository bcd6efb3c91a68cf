"""Remarks under a table: lines that do not agree with it in shape, and could not be damaged rows of it."""

import re
from collections.abc import Sequence

from probcli.inputs.files.cells.totals import ANYWHERE, TOTAL
from probcli.inputs.files.grammar import MISSING_NUMBERS, is_number
from probcli.inputs.files.layout.plan import Layout
from probcli.inputs.files.layout.records import BLANK, COMMENT, COUNTED, SPACES, OpenQuote

_MOST_FOOTNOTES, _JUDGED_ROWS = 50, 50
# Two words, or some characters of a script that is written without spaces.
_PROSE = re.compile(r"[^\W\d]{2}.*\s\S|\S\s+[^\W\d]{2}|[\u3040-\u9fff]{2}")
# No row of data looks like this, whatever figures it holds.
_CITATION = re.compile(r"\(\d+ rows?\)$|\[\d+ rows x \d+ columns\]$|©|(data )?(sources?|notes?) ?:\s*\w", re.IGNORECASE)
# How many rows there are, as it is written under labels: "Total: 6", "Total,6" or "n = 6".
_HEAD_COUNT = re.compile(r'((grand )?total[\s:=,;"]+|(count|n) ?[:=] ?)\d[\d,.]*$', re.IGNORECASE)
# A number or a sign, and a sentence, as two cells.
_NUMBERED = re.compile(r"(\d+|\W{1,3})\t(\S+ ){3}[^\t]+")
# Punctuated as no label is: under a footnote's sign, after a heading with a colon, or as a sentence.
_REMARK = re.compile(
    r"[*†‡※¹²³]|[(\[]\w{1,2}[)\]]|(sources?|notes?|generated|exported)\b|https?:|[^\W\d][\w ]{0,20}(: |:$|：)"
    r"|.*。$|(\S+ ){3,}\S+\.$|(\S+ ){7}",
    re.IGNORECASE,
)


def footnotes(lines: Sequence[str], start: int, layout: Layout) -> list[int]:
    """The places of the remarks among the last lines of a file, whose rows begin at `start`.

    Prose might be what is left of a row, so it counts only under a blank line, a rule, or an evident remark.
    """
    if layout.splitter.delimiter == COUNTED:
        return []
    table = _RowPattern(lines[start : start + _JUDGED_ROWS], layout)
    found: list[int] = []
    certain = 0
    for at in reversed(range(start + 1, len(lines))):
        text = lines[at].strip(' \t,;"')
        if BLANK.fullmatch(text):
            certain = len(found)
            continue
        if len(found) == _MOST_FOOTNOTES or not table.may_be_remark(lines[at], text):
            break
        found.append(at)
        if table.is_surely_remark(lines[at], text):
            certain = len(found)
    return found[:certain]


class _RowPattern:
    """What a table's rows look like, from some of its `lines`. A line's `text` is without padding and quotes."""

    def __init__(self, lines: Sequence[str], layout: Layout) -> None:
        self._layout, self._is_spaced = layout, layout.splitter.delimiter == SPACES
        rows = [cells for cells in map(self._cells, lines) if len(cells) >= layout.least_width > 1]
        self._seen = {cell for cells in rows if _has_figures(cells) or not layout.numeric for cell in cells}
        self._holds_sentences = any(cell.count(" ") > 2 for cell in self._seen)
        self._holds_citations = any(map(_CITATION.match, lines[:1]))
        self._holds_head_counts = len(list(filter(_HEAD_COUNT.match, lines))) > 1

    def _cells(self, line: str) -> list[str]:
        line = line.rstrip(" \t,;")
        try:
            return list(map(str.strip, self._layout.splitter.record([line], 0)[0]))
        except OpenQuote:
            return [line]

    def may_be_remark(self, line: str, text: str) -> bool:
        """Whether a line could not be a row of the table, whole or with a typo."""
        cells = self._cells(line)
        if self._is_head_count(text):
            return True
        if line.count('"') % 2 or re.match(ANYWHERE, text) or COMMENT.match(text) or text in self._seen:
            return False
        if not self._layout.numeric and len(cells) >= self._layout.least_width:
            # Among labels, a row may hold any text. Only a lone column has no shape to tell a citation by.
            return self._layout.least_width == 1 and bool(_CITATION.match(text)) and not self._holds_citations
        return self._reads_as_remark(cells, text)

    def _is_head_count(self, text: str) -> bool:
        """Whether it ends a table of labels, which has no column to sum, as a total would."""
        if self._layout.numeric or self._holds_head_counts:
            return False
        return bool(_HEAD_COUNT.match(text) or (self._layout.least_width > 1 and TOTAL.fullmatch(text)))

    def _reads_as_remark(self, cells: Sequence[str], text: str) -> bool:
        """Whether it is prose, with too few figures for a row."""
        if _CITATION.match(text) or (_NUMBERED.fullmatch("\t".join(cells)) and self._layout.numeric[:1] == [1]):
            return True
        if not (_PROSE.search(text) or _REMARK.match(text)):
            return False
        if not self._is_spaced:
            return not _has_figures(cells)
        # Between spaces, a sentence's date makes a cell too. So there it takes a third, or all that a row has.
        figures = sum(map(is_number, cells))
        return 3 * figures < len(cells) and figures < max(len(self._layout.numeric), 1)

    def is_surely_remark(self, line: str, text: str) -> bool:
        """Whether such a line could not be what is left of a row, either."""
        cells, columns = self._cells(line), self._layout.columns
        if _CITATION.match(text) or self._is_head_count(text):
            return True
        if self._holds_sentences:
            return False
        is_misshapen = len(cells) == 1 or self._is_spaced
        if is_misshapen and len(columns) > 1 and columns[0].kind == "number" and not re.match(r"[-+−.]?\d", text):
            return True
        return bool(_REMARK.match(text if self._is_spaced or len(cells) < len(columns) else cells[0]))


def _has_figures(cells: Sequence[str]) -> bool:
    return any(is_number(cell) or cell in MISSING_NUMBERS for cell in cells if cell)
