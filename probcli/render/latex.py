"""A solution as a LaTeX document. Its body needs only the standard packages, so it can be pasted into another."""

import re
from collections.abc import Sequence

from probcli.core.solution.blocks import Cell, Chart, Conclusion, Step, Table
from probcli.render import tex
from probcli.render.latex_fonts import NOTICE, needs_xelatex, with_fonts
from probcli.render.page import Page, column_runs, column_widths
from probcli.render.prose import Link

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb,color}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1.8ex}
\renewcommand{\arraystretch}{1.25}
\sloppy
"""
# The width of a line, and the least that a column of words is given, in digits. A digit is half an em wide.
_LINE, _NARROWEST_TEXT = 86, 20
_MOST_ROWS, _MOST_BOXED = 36, 16
# The penalty keeps a problem's text on the page of its solution.
_INDENTED = (
    r"\begin{list}{}{\leftmargin=1.5em \topsep=0pt \parsep=1.8ex \csname @beginparpenalty\endcsname=10000 }\item\relax"
)
_SECTIONS = ("section", "subsection", "subsubsection")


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

    def framed(self, body: str, fragment: bool = False) -> str:
        notice = NOTICE if needs_xelatex(body) else ""
        if fragment:
            packages = "amsmath, amssymb and color" if r"\color" in body else "amsmath and amssymb"
            return f"{notice}% This needs the packages {packages}.\n{body}\n"
        fonts, body = with_fonts(body) if notice else ("", body)
        return f"{notice}{_PREAMBLE}{fonts}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"

    def title(self, text: str) -> str:
        return rf"\noindent{{\Large\textbf{{{self.text(text)}}}}}\par\nobreak"

    def heading(self, text: Cell) -> str:
        return rf"\noindent{{\large\boldmath\textbf{{{self.cell(text)}}}}}\par\nobreak"

    def paragraph(self, text: Cell) -> str:
        """One that ends in a colon stays with what it introduces."""
        written = self.cell(text)
        return written + r"\par\nobreak" if written.endswith(":") else written

    def givens(self, items: Sequence[Cell]) -> str:
        return super().givens(items) + r"\par\nobreak"

    def step(self, number: int, step: Step) -> str:
        lines = [r"\hspace*{1.5em}" + _aligned(self.chain(step))]
        if step.remark:
            lines.append(rf"\hspace*{{1.5em}}\parbox[t]{{0.95\linewidth}}{{\small {self.cell(step.remark)}\strut}}")
        return _titled(f"{number}. {self.text(step.title)}", "\\\\[0.8ex]\n".join(lines))

    def table(self, table: Table) -> str:
        """A table that is too wide or too long for a page goes on below, with its header and first column again."""
        (header, *rows), numeric = self.grid(table)
        wanted = [max(tex.width_of(line[index]) for line in (header, *rows)) for index in range(len(header))]
        least = [
            width if is_number else min(width, _NARROWEST_TEXT)
            for width, is_number in zip(wanted, numeric, strict=True)
        ]
        parts = []
        for columns in column_runs(least, _LINE):
            widths = zip(columns, column_widths(columns, wanted, least, _LINE), strict=True)
            kinds = "".join(_column_kind(width, wanted[index], numeric[index]) for index, width in widths)
            parts += _tabulars(kinds, [[line[index] for index in columns] for line in (header, *rows)], table.footer)
        if table.title:
            parts[0] = _titled(self.cell(table.title), parts[0])
        return "\n\n".join([*parts, *self.folding(table)])

    def chart(self, chart: Chart) -> str:
        from probcli.render.latex_chart import Picture

        return _titled(self.text(chart.title), Picture(chart).latex())

    def conclusion(self, conclusion: Conclusion) -> str:
        links = self.answer_chain(conclusion)
        if tex.width_of(self.linked(links)) < _LINE / 2:
            return rf"{{\everymath{{\displaystyle}}{super().conclusion(conclusion)}}}"
        return _aligned([Link("", rf"\text{{{self.cell(conclusion.symbol)}}}"), *links])

    def answer(self, conclusions: Sequence[Conclusion]) -> str:
        """A box cannot run over the end of a page, so a very long answer takes several."""
        lines = [r"\textbf{Answer}"]
        for conclusion in conclusions:
            line, meaning = self.conclusion(conclusion), self.cell(conclusion.meaning or "")
            if tex.width_of(line + meaning) < _LINE * 3 / 4:
                lines.append(rf"{line}\qquad{{\small {meaning}}}" if meaning else line)
            else:
                lines += [line, rf"{{\leftskip=1.5em \small {meaning}\par}}"] if meaning else [line]
        boxes = ("\\par\\medskip\n".join(part) for part in _in_runs(lines, _MOST_BOXED))
        return "\\nobreak" + "\n\n".join(rf"\noindent\fbox{{\parbox{{0.97\linewidth}}{{{box}}}}}" for box in boxes)

    def kept(self, prose: str) -> str:
        """Markdown's headings become sections, and each item of a list starts a paragraph."""
        lines = []
        for line in prose.split("\n"):
            if heading := re.fullmatch(r"(#{1,6}) +(.*)", line):
                lines.append(rf"\{_SECTIONS[min(len(heading[1]), 3) - 1]}*{{{self.text(heading[2])}}}")
            elif re.match(r"\s*(\d+[.)]|[-*+]|\([a-z]\)) ", line):
                lines += ["", self.text(line.strip())]
            else:
                lines.append(self.text(line.expandtabs().strip()))
        return "\n".join(lines).strip()

    def verbatim(self, code: str) -> str:
        lines = (r"\mbox{}" + self.text(line.expandtabs()).replace(" ", r"\ ") for line in code.split("\n"))
        return self.set_off("{\\ttfamily " + "\\\\\n".join(lines) + "\\par}")

    def set_off(self, solution: str) -> str:
        return "\n".join([_INDENTED, solution, r"\end{list}"])


def _aligned(links: Sequence[Link]) -> str:
    return f"$\\begin{{aligned}}[t]\n{tex.aligned(links)}\n\\end{{aligned}}$"


def _column_kind(width: int, wanted: int, is_numeric: bool) -> str:
    if width < wanted:
        return f"p{{{width / 2}em}}"
    return "r" if is_numeric else "l"


def _tabulars(kinds: str, lines: Sequence[Sequence[str]], footer: Sequence[Cell]) -> list[str]:
    """The lines of a table, of which the first is its header, a page's worth at a time."""
    header, *rows = (" & ".join(line) + r" \\" for line in lines)
    if footer:
        rows[-1] = r"\hline " + rows[-1]
    start = [rf"\noindent\begin{{tabular}}{{{kinds}}}\hline", header + r" \hline"]
    return ["\n".join([*start, *page, r"\hline\end{tabular}"]) for page in _in_runs(rows, _MOST_ROWS)]


def _in_runs(lines: Sequence[str], most: int) -> list[Sequence[str]]:
    return [lines[top : top + most] for top in range(0, len(lines) or 1, most)]


def _titled(title: str, body: str) -> str:
    """A title that stays on the page of its body."""
    return f"\\noindent\\parbox[t]{{\\linewidth}}{{{{\\boldmath\\textbf{{{title}}}}}\\\\[0.8ex]\n{body}}}"
