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
from probcli.core.solution.solution import Solution
from probcli.render.characters import printable, to_ascii
from probcli.render.page import Page, View
from probcli.render.prose import Link
from probcli.render.textbook import beside

_INDENT = 3
_GAP = 3
_BOX = 4
_NARROWEST_TEXT = 14
_WIDEST_PROSE = 100


class TextPage(Page):
    has_charts = True

    def __init__(self, digits: int, width: int = 80, colour: bool = False, ascii_only: bool = False) -> None:
        super().__init__(digits)
        self.width, self.ascii_only = width, ascii_only
        self.writer.juxtaposes = not ascii_only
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
        lines = [Text(line) for line in _chain_lines(links, min(self.width, _WIDEST_PROSE) - _INDENT)]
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
        return "\n".join(_chain_lines([Link("", self.cell(conclusion.symbol)), *links], self.width - _BOX))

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


def _chain_lines(links: Sequence[Link], width: int) -> list[str]:
    """A short chain on one line; otherwise the formula, and below it the numbers, with the signs aligned."""
    first, rest = links[0].text, [beside(f"{sign} ", text) for sign, text in links[1:]]
    whole = " ".join([first, *rest])
    if cell_len(whole) <= width and "\n" not in whole:
        return [whole]
    if rest and cell_len(first) < width // 3:
        margin, first = cell_len(first) + 1, beside(f"{first} ", rest.pop(0))
        may_continue = False
    else:
        margin, may_continue = 2, "\n" not in first
    lines = _broken(first, margin, width)
    for link in rest:
        if may_continue and "\n" not in link and cell_len(lines[-1] + link) < width:
            lines[-1] += " " + link
        else:
            lines += _broken(beside(" " * margin, link), margin, width)
            may_continue = "\n" not in link
    return lines


def _broken(link: str, margin: int, width: int) -> list[str]:
    """A link on as many lines as it takes. Those after the first start to the right of the `margin`."""
    if "\n" in link:
        return link.split("\n")
    lines = [""]
    for term in _terms(link, width - margin - 2):
        if lines[-1].strip() and cell_len(lines[-1] + term.rstrip()) > width:
            lines[-1:] = [lines[-1].rstrip(), " " * (margin + 2)]
        lines[-1] += term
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
    return re.fullmatch(r"[-−+\d.,/e]+", text) is not None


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
