"""A solution as a LaTeX document that compiles with pdflatex and the standard packages."""

from collections.abc import Sequence
from itertools import cycle, pairwise, product

from probcli.core.errors import shorten
from probcli.core.solution.blocks import Cell, Chart, Conclusion, Step, Table
from probcli.core.solution.solution import Solution
from probcli.render import tex
from probcli.render.axes import Point, axes, is_labelled, points, spacing
from probcli.render.page import Page, View

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb,booktabs,graphicx,color}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1.5ex}
\renewcommand{\arraystretch}{1.2}
\sloppy
\newsavebox{\wide}
\newcommand{\fit}[1]{\sbox{\wide}{#1}%
  \ifdim\wd\wide>\linewidth\resizebox{\linewidth}{!}{\usebox{\wide}}\else\usebox{\wide}\fi}
"""
# The accented letters and punctuation that LaTeX's default font has.
_IN_FONT = frozenset("ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿčČćĆěłŁńőřśšŠűźżžŽœŒ‘’“”–—£§¡¿")
_COLOURS = ("0.28,0.47,0.66", "0.63,0.32,0.58", "0.24,0.56,0.39", "0.55,0.43,0.19")
_MARKED = "0.91,0.45,0.23"
_WIDTH, _HEIGHT, _MARGIN = 330, 110, 45
_MOST_ROWS, _MOST_COLUMNS = 36, 12


class LatexPage(Page):
    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        self.writer = tex.TexWriter(digits)

    def text(self, text: str) -> str:
        return tex.prose(text)

    def math(self, written: str) -> str:
        return f"${written}$"

    def numeral(self, numeral: str) -> str:
        return self.math(self.writer.number(numeral).replace(",", "{,}"))

    def document(self, solution: Solution, view: View) -> str:
        body = super().document(solution, view)
        # pdflatex stops at a character that it has no font for, so such a one is shown by its code.
        missing = sorted(ord(c) for c in set(body) - _IN_FONT if not c.isascii())
        stand_ins = "".join(f"  \\DeclareUnicodeCharacter{{{c:04X}}}{{\\mbox{{[U+{c:04X}]}}}}\n" for c in missing)
        stand_ins = stand_ins and f"\\ifdefined\\DeclareUnicodeCharacter\n{stand_ins}\\fi\n"
        return f"{_PREAMBLE}{stand_ins}\\begin{{document}}\n\n{body}\n\\end{{document}}\n"

    def title(self, text: str) -> str:
        return rf"\section*{{{self.text(text)}}}"

    def heading(self, text: Cell) -> str:
        return rf"\subsection*{{{self.cell(text)}}}"

    def paragraph(self, text: Cell) -> str:
        return self.cell(text)

    def step(self, number: int, step: Step) -> str:
        lines = tex.aligned(self.chain(step))
        working = f"\\fit{{\\quad$\\begin{{aligned}}\n{lines}\n\\end{{aligned}}$}}"
        remark = f"\n\n{self.cell(step.remark)}" if step.remark else ""
        return _titled(f"{number}. {self.text(step.title)}", working) + remark

    def table(self, table: Table) -> str:
        lines, numeric = self.grid(table)
        (header, *rows), parts = lines, []
        for left, top in product(range(1, max(2, len(header)), _MOST_COLUMNS), range(0, len(rows) or 1, _MOST_ROWS)):
            columns = [0, *range(left, min(left + _MOST_COLUMNS, len(header)))]
            body = [r"\toprule"]
            for line in [header, *rows[top : top + _MOST_ROWS]]:
                body += [r"\midrule"] * bool(table.footer and line is rows[-1])
                body += [" & ".join(line[i] for i in columns) + r" \\"] + [r"\midrule"] * (line is header)
            kinds = "".join("r" if numeric[i] else "l" for i in columns)
            parts.append("\n".join([rf"\fit{{\begin{{tabular}}{{{kinds}}}", *body, r"\bottomrule\end{tabular}}"]))
        parts[0] = _titled(self.cell(table.title), parts[0]) if table.title else parts[0]
        return "\n\n".join([*parts, *self.folding(table)])

    def chart(self, chart: Chart) -> str:
        x_axis, y_axis, whole = axes(chart)
        bars = [series for series in chart.series if series.kind == "bars"]

        def at(x: float, y: float, right: float = 0, up: float = 0) -> str:
            return f"({x_axis.share(x) * _WIDTH + right:.1f},{y_axis.share(y) * _HEIGHT + up:.1f})"

        def dots(start: Point, end: Point) -> int:
            """Left to count a short segment's dots itself, TeX divides by zero."""
            across, up = (abs(axis.share(end[i]) - axis.share(start[i])) for i, axis in enumerate((x_axis, y_axis)))
            return 2 + round(2 * (across * _WIDTH + up * _HEIGHT))

        def column(x: float, y: float, width: float, colour: str) -> str:
            size = f"{{{max(0.3, width / (x_axis.high - x_axis.low) * _WIDTH):.1f}pt}}"
            height = abs(y) / (y_axis.high - y_axis.low) * _HEIGHT
            return rf"\put{at(x, min(y, 0))}{{\color[rgb]{{{colour}}}\rule{size}{{{height:.1f}pt}}}}"

        def label(place: str, anchor: str, text: str) -> str:
            return rf"\put{place}{{\makebox(0,0)[{anchor}]{{\scriptsize {self.text(text)}}}}}"

        drawn: list[str] = []
        keys: dict[str, str] = {}
        for series, colour in zip(chart.series, cycle(_COLOURS)):
            keys |= {series.name: colour} if len(chart.series) > 1 else {}
            keys |= {chart.marked_name: _MARKED} if any(series.marked) and chart.marked_name else {}
            line = list(points(series))
            if series.kind == "bars":
                width = 0.88 * spacing(series) / len(bars)
                shift = (bars.index(series) - len(bars) / 2) * width
                drawn += [column(x + shift, y, width, _MARKED if marked else colour) for x, y, marked in line]
            elif series.kind == "points":
                drawn += [rf"\put{at(x, y)}{{\color[rgb]{{{colour}}}\circle*{{2}}}}" for x, y, _ in line]
            else:
                pairs = [(a, b, ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2)) for a, b in pairwise(line)]
                drawn += [column(a[0], mid[1], b[0] - a[0], _MARKED) for a, b, mid in pairs if a[2] and b[2]]
                curve = [rf"\qbezier[{dots(a, b)}]{at(*a[:2])}{at(*mid)}{at(*b[:2])}" for a, b, mid in pairs]
                drawn += [rf"\put(0,0){{\color[rgb]{{{colour}}}\thicklines", *curve, "}"]
        names = chart.series[0].x
        most = max(3, 70 // max(1, len(names)))
        named = [(float(i), shorten(str(name), most)) for i, name in enumerate(names)]
        drawn += [
            *(
                label(at(x, y_axis.low, up=-3), "t", t)
                for x, t in (named if is_labelled(chart) else x_axis.ticks(8, whole))
            ),
            *(label(at(x_axis.low, y, right=-3), "r", text) for y, text in y_axis.ticks(5)),
            label(f"({_WIDTH // 2},-14)", "t", chart.x_label),
            label(f"(0,{_HEIGHT + 6})", "b", chart.y_label),
            rf"\put(0,0){{\line(1,0){{{_WIDTH}}}}}\put(0,0){{\line(0,1){{{_HEIGHT}}}}}",
        ]
        legend = r"\quad ".join(
            rf"\textcolor[rgb]{{{colour}}}{{\rule{{1em}}{{1ex}}}} {self.text(name)}" for name, colour in keys.items()
        )
        frame = f"({_WIDTH + _MARGIN},{_HEIGHT + 40})({-_MARGIN},-24)"
        picture = "\n".join([rf"\begin{{picture}}{frame}", *drawn, r"\end{picture}"])
        return _titled(self.text(chart.title), picture + (legend and f"\\\\\n{{\\small {legend}}}"))

    def answer(self, conclusions: Sequence[Conclusion]) -> str:
        lines = [r"\textbf{Answer}"]
        for conclusion in conclusions:
            lines += [self.conclusion(conclusion)] + [self.cell(conclusion.meaning)] * bool(conclusion.meaning)
        return "\\fbox{\\parbox{0.97\\linewidth}{" + "\\par\\smallskip\n".join(lines) + "}}"


def _titled(title: str, body: str) -> str:
    """A title that stays on the page of its body."""
    return f"\\begin{{minipage}}{{\\linewidth}}\n\\textbf{{{title}}}\\\\[1ex]\n{body}\n\\end{{minipage}}"
