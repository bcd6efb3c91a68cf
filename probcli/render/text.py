"""A solution for the terminal. Rich gets only `Text` objects, so nothing in a label is taken for markup."""

import re
from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, JustifyMethod, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from probcli.core.solution.blocks import Cell, Chart, Conclusion, Step, Table
from probcli.core.solution.solution import Solution
from probcli.render.characters import printable, spelled_for
from probcli.render.lines import chain_lines
from probcli.render.page import Page, View, column_runs, column_widths
from probcli.render.prose import Link

_INDENT = 3
_BOX = 4
_NARROWEST_TEXT = 14
_WIDEST_PROSE = 100


class TextPage(Page):
    has_charts = True

    def __init__(self, digits: int, width: int = 80, colour: bool = False, encoding: str = "utf-8") -> None:
        super().__init__(digits)
        self.width, self.encoding = width, encoding
        self.writer.juxtaposes = encoding.lower().startswith("utf")
        self.writer.case_width = min(width, _WIDEST_PROSE) - _BOX - len("  = ⎧ ")
        self.console = Console(
            width=width,
            height=25,
            force_terminal=colour,
            force_jupyter=False,
            color_system="standard" if colour else None,
        )

    def text(self, text: str) -> str:
        return spelled_for(self.encoding, printable(text))

    def draw(self, *renderables: RenderableType, indent: int = 0) -> str:
        with self.console.capture() as capture:
            body = Group(*renderables)
            self.console.print(Padding(body, (0, 0, 0, indent), expand=False) if indent else body)
        drawn = "\n".join(line.rstrip() for line in capture.get().split("\n")).strip("\n")
        return spelled_for(self.encoding, drawn)

    def document(self, solution: Solution, view: View) -> str:
        lines = [self.body(solution, view)]
        if not (view.brief or view.full) and solution.has_more(view.explain):
            lines.append(self.draw(Text("--full shows more working.", "dim")))
        return "\n".join(lines) + "\n"

    def title(self, text: str) -> str:
        words = self.text(text)
        return self.draw(Text(words, "bold"), Text("=" * min(cell_len(words), self.width), "dim"))

    def givens(self, items: Sequence[Cell]) -> str:
        """As many to a line as fit, and none broken that need not be."""
        label, lines = "Given: ", [""]
        for text in map(self.cell, items):
            if lines[-1] and cell_len(label + lines[-1] + text) >= self.width:
                lines.append("")
            lines[-1] += text + "; "
        lines[-1] = lines[-1].removesuffix("; ")
        drawn = self.draw(*(Text(line.rstrip()) for line in lines), indent=len(label))
        return self.draw(Text(label.strip(), "bold")) + drawn[len(label.strip()) :]

    def heading(self, text: Cell) -> str:
        words = self.cell(text)
        return self.draw(Text(words, "bold"), Text("─" * min(cell_len(words), self.width), "dim"))

    def paragraph(self, text: Cell) -> str:
        return self.draw(Text(self.cell(text)))

    def step(self, number: int, step: Step) -> str:
        title = Text.assemble((f"{number}.".ljust(_INDENT - 1) + " ", "cyan"), (self.text(step.title), "bold"))
        links = self._cleaned(self.chain(step))
        lines = [Text(line) for line in chain_lines(links, min(self.width, _WIDEST_PROSE) - _INDENT)]
        if step.value is not None:
            lines[-1].stylize("bold", max(0, len(lines[-1]) - len(links[-1].text)))
        if step.remark:
            lines.append(Text(self.cell(step.remark), "dim"))
        return self.draw(title) + "\n" + self.draw(*lines, indent=_INDENT)

    def _cleaned(self, links: Sequence[Link]) -> list[Link]:
        return [Link(self.text(sign), "\n".join(map(self.text, text.split("\n")))) for sign, text in links]

    def conclusion(self, conclusion: Conclusion) -> str:
        links = self._cleaned(self.answer_chain(conclusion))
        if not links:
            return super().conclusion(conclusion)
        return "\n".join(chain_lines([Link("", self.cell(conclusion.symbol)), *links], self.width - _BOX))

    def table(self, table: Table) -> str:
        from rich.table import Table as RichTable

        lines, numeric = self.grid(table)
        columns = list(zip(*lines, strict=True))
        wanted = [max(map(cell_len, column)) for column in columns]
        least = list(map(_least_width, columns))
        parts = []
        for run in column_runs(least, self.width):
            part = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")
            for index, width in zip(run, column_widths(run, wanted, least, self.width), strict=True):
                justify: JustifyMethod = "right" if numeric[index] else "left"
                part.add_column(Text(lines[0][index]), justify=justify, overflow="fold", width=width)
            for line in lines[1:]:
                part.add_row(*(Text(line[index]) for index in run))
            if table.footer:
                part.rows[-1].style = "bold"
            parts.append(self.draw(part))
        title = [self.draw(Text(self.cell(table.title), "bold"))] if table.title else []
        return "\n".join([*title, "\n\n".join(parts), *(self.draw(Text(note, "dim")) for note in self.folding(table))])

    def kept(self, prose: str) -> str:
        return "\n".join(self.text(line.expandtabs()) for line in prose.split("\n"))

    def verbatim(self, code: str) -> str:
        return self.kept(code)

    def chart(self, chart: Chart) -> str:
        from probcli.render.terminal_chart import draw_chart

        return self.draw(*draw_chart(chart, min(self.width, 80), self.text, small=not self.full))

    def answer(self, conclusions: Sequence[Conclusion]) -> str:
        lines: list[RenderableType] = []
        indent = (0, 0, 0, 2 if len(conclusions) > 1 else 0)
        for conclusion in conclusions:
            lines.append(Text(self.conclusion(conclusion), "bold"))
            lines += [Padding(Text(self.cell(conclusion.meaning)), indent)] if conclusion.meaning else []
        body = Group(*lines)
        return self.draw(Panel(body, title=Text("Answer"), title_align="left", expand=False, border_style="green"))


def _least_width(column: Sequence[str]) -> int:
    """Words wrap, but a number is never broken."""
    numerals = [text for text in column[1:] if re.fullmatch(r"[-−+\d.,/e]+", text)]
    return max([min(max(map(cell_len, column)), _NARROWEST_TEXT), *map(len, numerals)])
