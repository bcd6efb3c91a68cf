"""A solution as Markdown with `$` mathematics, for GitHub and notebooks."""

import re
from collections.abc import Sequence

from probcli.core.solution.blocks import Cell, Chart, Conclusion, Step, Table
from probcli.render.characters import printable
from probcli.render.page import Page
from probcli.render.prose import Link
from probcli.render.tex import TexWriter, aligned

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


class MarkdownPage(Page):
    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        self.writer = TexWriter(digits)

    def text(self, text: str) -> str:
        return re.sub(r"[\\`*_\[\]|$#~<>&]", lambda m: _ENTITIES.get(m[0], "\\" + m[0]), printable(text))

    def math(self, written: str) -> str:
        # A bare bar would end a table's cell.
        return "$" + re.sub(r"\\?\|", lambda bar: r"\vert " if bar[0] == "|" else r"\Vert ", written).strip() + "$"

    def title(self, text: str) -> str:
        return f"## {self.text(text)}"

    def heading(self, text: Cell) -> str:
        return f"### {self.cell(text)}"

    def paragraph(self, text: Cell) -> str:
        # Text that opens like a list would become one.
        return re.sub(r"^\s*(\d*)([-+.)])(?= )", r"\1\\\2", self.cell(text))

    def step(self, number: int, step: Step) -> str:
        parts = [f"**{number}. {self.text(step.title)}**", _display(self.chain(step))]
        if step.remark:
            parts.append(self.paragraph(step.remark))
        return "\n\n".join(parts)

    def table(self, table: Table) -> str:
        lines, numeric = self.grid(table)
        lines.insert(1, ["---:" if right else ":---" for right in numeric])
        title = [f"**{self.cell(table.title)}**"] if table.title else []
        return "\n\n".join([*title, "\n".join(f"| {' | '.join(line)} |" for line in lines), *self.folding(table)])

    def chart(self, chart: Chart) -> str:
        from probcli.render.text import TextPage

        page = TextPage(self.digits)
        page.full = True
        return self.verbatim(page.chart(chart))

    def kept(self, prose: str) -> str:
        return "\n".join(printable(line.expandtabs(4)) for line in prose.split("\n"))

    def verbatim(self, code: str) -> str:
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", code)))
        return f"{fence}text\n{self.kept(code)}\n{fence}"

    def answer(self, conclusions: Sequence[Conclusion]) -> str:
        lines = ["**Answer**"]
        for conclusion in conclusions:
            lines.append(self.conclusion(conclusion))
            if conclusion.meaning:
                lines.append(self.paragraph(conclusion.meaning))
        return "\n>\n".join(f"> {line}" for line in lines)


def _display(links: Sequence[Link]) -> str:
    return f"$$\n\\begin{{aligned}}\n{aligned(links)}\n\\end{{aligned}}\n$$"
