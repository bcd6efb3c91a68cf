"""A solution for the terminal. Rich gets only `Text` objects, so nothing in a label is taken for markup."""

import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table as RichTable
from rich.text import Text

from probcli.core.solution.blocks import Cell, Chart, Conclusion, Step, Table
from probcli.render.characters import printable, to_ascii
from probcli.render.page import Page

_INDENT = 3
_GAP = 3
_NARROWEST_TEXT = 14
_WIDEST_PROSE = 100


class TextPage(Page):
    def __init__(self, digits: int, width: int = 80, colour: bool = False, ascii_only: bool = False) -> None:
        super().__init__(digits)
        self.width, self.ascii_only = width, ascii_only
        self.console = Console(
            width=width,
            height=25,
            force_terminal=colour,
            force_jupyter=False,
            color_system="standard" if colour else None,
        )

    def text(self, text: str) -> str:
        return to_ascii(printable(text)) if self.ascii_only else printable(text)

    def draw(self, *renderables: RenderableType, indent: int = 0) -> str:
        with self.console.capture() as capture:
            body = Group(*renderables)
            self.console.print(Padding(body, (0, 0, 0, indent), expand=False) if indent else body)
        drawn = "\n".join(line.rstrip() for line in capture.get().split("\n")).strip("\n")
        return to_ascii(drawn) if self.ascii_only else drawn

    def heading(self, text: Cell) -> str:
        words = self.cell(text)
        return self.draw(Text(words, "bold"), Text("─" * min(cell_len(words), self.width), "dim"))

    def paragraph(self, text: Cell) -> str:
        return self.draw(Text(self.cell(text)))

    def step(self, number: int, step: Step) -> str:
        title = Text.assemble((f"{number}.".ljust(_INDENT - 1) + " ", "cyan"), (self.text(step.title), "bold"))
        links = [(self.text(sign), self.text(text)) for sign, text in self.chain(step)]
        lines = [Text(line) for line in _chain_lines(links, min(self.width, _WIDEST_PROSE) - _INDENT)]
        if step.value is not None:
            lines[-1].stylize("bold", max(0, len(lines[-1]) - len(links[-1][1])))
        if step.remark:
            lines.append(Text(self.cell(step.remark), "dim"))
        return self.draw(title) + "\n" + self.draw(*lines, indent=_INDENT)

    def table(self, table: Table) -> str:
        lines, numeric = self.grid(table)
        widths = [max(cell_len(line[i]) for line in lines) for i in range(len(numeric))]
        # A number is never broken, so a wide table goes on below, with its first column again.
        least = [
            max(min(width, _NARROWEST_TEXT), *(cell_len(line[i]) * _is_numeral(line[i]) for line in lines[1:]), 0)
            for i, width in enumerate(widths)
        ]
        drawn = []
        for columns in _column_runs(least, self.width):
            part = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")
            for i, width in zip(columns, _share(columns, widths, least, self.width), strict=True):
                part.add_column(
                    Text(lines[0][i]), justify="right" if numeric[i] else "left", overflow="fold", width=width
                )
            for line in lines[1:]:
                is_footer = table.footer and line is lines[-1]
                part.add_row(*(Text(line[i]) for i in columns), style="bold" if is_footer else None)
            drawn.append(self.draw(part))
        title = [self.draw(Text(self.cell(table.title), "bold"))] if table.title else []
        return "\n".join([*title, "\n\n".join(drawn), *(self.draw(Text(n, "dim")) for n in self.folding(table))])

    def chart(self, chart: Chart) -> str:
        from probcli.render.terminal_chart import draw_chart

        return self.draw(*draw_chart(chart, min(self.width, 80), self.text))

    def answer(self, conclusions: Sequence[Conclusion]) -> str:
        lines: list[RenderableType] = []
        indent = (0, 0, 0, 2 if len(conclusions) > 1 else 0)
        for conclusion in conclusions:
            lines.append(Text(self.conclusion(conclusion), "bold"))
            lines += [Padding(Text(self.cell(conclusion.meaning)), indent)] if conclusion.meaning else []
        body = Group(*lines)
        return self.draw(Panel(body, title="Answer", title_align="left", expand=False, border_style="green"))


def _chain_lines(links: Sequence[tuple[str, str]], width: int) -> list[str]:
    """A short chain on one line; otherwise the formula, and below it the numbers, with the signs aligned."""
    first, rest = links[0][1], [f"{sign} {text}" for sign, text in links[1:]]
    if cell_len(whole := " ".join([first, *rest])) <= width:
        return [whole]
    margin = cell_len(first) + 1 if rest and cell_len(first) < width // 3 else 2
    lines: list[str] = []

    def place(link: str, fresh: bool, start: int) -> None:
        if not fresh and cell_len(lines[-1] + link) < width:
            lines[-1] += " " + link
            return
        lines.append(" " * start)
        for term in _terms(link, width - margin - 2):
            if lines[-1].strip() and cell_len(lines[-1] + term.rstrip()) > width:
                lines[-1:] = [lines[-1].rstrip(), " " * (margin + 2)]
            lines[-1] += term

    if margin > 2:
        place(f"{first} {rest[0]}", True, 0)
    else:
        place(first, True, 0)
        for link in rest[:1]:
            place(link, False, margin)
    for index, link in enumerate(rest[1:]):
        place(link, index == 0, margin)
    return lines


def _terms(link: str, width: int) -> Iterator[str]:
    """Where a long line may break: before a sign outside brackets, and failing that at any gap."""
    start = 0
    for gap in [*re.finditer(r" (?=[+−/=⇒] )", link), None]:
        term = link[start : gap.end() if gap else None]
        if not gap or term.count("(") == term.count(")"):
            yield from [term] if cell_len(term) <= width else re.split(r"(?<=[ ·])", term)
            start += len(term)


def _is_numeral(text: str) -> bool:
    return re.fullmatch(r"[-+\d.,/e]+", text) is not None


def _column_runs(least: Sequence[int], width: int) -> Iterator[list[int]]:
    run = [0]
    for column in range(1, len(least)):
        if len(run) > 1 and sum(least[i] + _GAP for i in run) + least[column] > width:
            yield run
            run = [0]
        run.append(column)
    yield run


def _share(columns: Sequence[int], wanted: Sequence[int], least: Sequence[int], width: int) -> list[int]:
    """Column widths that fit, taken from the widest text first."""
    widths = {i: min(wanted[i], width) for i in columns}
    for _ in range(sum(widths.values()) + _GAP * (len(columns) - 1) - width):
        widths[max(columns, key=lambda i: (widths[i] > least[i], widths[i]))] -= 1
    return [max(1, share) for share in widths.values()]
