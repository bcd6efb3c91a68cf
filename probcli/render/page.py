"""What the text, Markdown and LaTeX forms share: the order of a solution's parts, and the wording of cells."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from probcli.core.formula.expr import Expr, Num
from probcli.core.formula.notation import Writer
from probcli.core.numeric.digits import fraction, held_digits, is_exact_at, plain, shown, style_of
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.answers import Answer, Path, leaves, reals
from probcli.core.solution.blocks import Cell, Chart, Conclusion, Heading, Phrase, Step, Table, say
from probcli.core.solution.solution import Solution
from probcli.core.solution.tables import givens, listed, table
from probcli.render.characters import printable

_ANSWER_FRACTION = 15
_MOST_ANSWERS = 400


class View(NamedTuple):
    """How much of a solution to show: the answers alone, more answers' working, or everything."""

    brief: bool = False
    explain: Sequence[str] = ()
    full: bool = False


class Prose:
    """Cells as plain text. A format overrides how text, formulas and numerals are set."""

    def __init__(self, digits: int) -> None:
        self.digits = digits
        self.writer = Writer(digits)

    def follow(self, solution: Solution) -> None:
        """Write numbers as the problem has them."""
        self.writer.style = style_of(solution.numbers())

    def text(self, text: str) -> str:
        return printable(text)

    def math(self, written: str) -> str:
        return self.text(written)

    def numeral(self, numeral: str) -> str:
        return self.text(numeral)

    def cell(self, cell: Cell) -> str:
        if isinstance(cell, Phrase):
            pieces = [self.text(piece) for piece in cell.template.split("{}")]
            parts = [self.cell(part) for part in cell.parts]
            return "".join(piece + part for piece, part in zip(pieces, [*parts, ""], strict=True))
        if isinstance(cell, Expr):
            written = self.writer.write(cell)
            return written and self.math(written)
        if cell is None or isinstance(cell, bool):
            return {None: "undefined", True: "yes", False: "no"}[cell]
        if isinstance(cell, str):
            return self.text(cell)
        numeral = shown(cell, self.digits)
        return self.numeral(re.sub(r"^-?\d{4,}", lambda whole: f"{int(whole[0]):,}", numeral))

    def equals(self, value: Number, fraction_digits: int) -> list[tuple[str, str]]:
        """The links that end a chain, as in `= 1/6 ≈ 0.166667`."""
        exact = is_exact_at(value, self.digits)
        links = [("=" if exact else "≈", self.writer.number(shown(value, self.digits)))]
        ratio = fraction(value, fraction_digits)
        wanted = not exact or fraction_digits == _ANSWER_FRACTION or self.writer.style == "fractions"
        if ratio and "/" in ratio and wanted:
            links.insert(0, ("=", self.writer.number(ratio)))
        return links

    def chain(self, step: Step) -> list[tuple[str, str]]:
        """Each link of a step with the sign before it, none of them said twice."""
        links = [("=", self.writer.write(expr)) for expr in (*step.formula, *step.working)]
        if step.value is not None:
            ending = self.equals(step.value, {"decimals": 3, "mixed": 4}.get(self.writer.style, 6))
            said = {text for _, text in ending} | {self.writer.write(Num(step.value))}
            ratio = fraction(step.value) or ""
            said |= {ratio, re.sub(r"(.*)/(.*)", r"\\frac{\1}{\2}", ratio)} if ending[1:] else set()
            links = [links[0], *(link for link in links[1:] if link[1] not in said), *ending]
        return [next(same) for _, same in groupby(links, key=lambda link: link[1].replace("−", "-"))]

    def conclusion(self, conclusion: Conclusion) -> str:
        value, symbol = conclusion.value, self.cell(conclusion.symbol)
        if isinstance(value, bool) or not isinstance(value, Number):
            return symbol + (self.text(" = ") if isinstance(conclusion.symbol, Expr) else ": ") + self.cell(value)
        links = self.equals(value, _ANSWER_FRACTION)
        return symbol + " " + self.math(" ".join(f"{self.writer.symbol(sign)} {text}" for sign, text in links))


class Page(Prose, ABC):
    """A format says how each kind of part is set."""

    @abstractmethod
    def heading(self, text: Cell) -> str: ...

    @abstractmethod
    def paragraph(self, text: Cell) -> str: ...

    @abstractmethod
    def step(self, number: int, step: Step) -> str: ...

    @abstractmethod
    def table(self, table: Table) -> str: ...

    @abstractmethod
    def chart(self, chart: Chart) -> str: ...

    @abstractmethod
    def answer(self, conclusions: Sequence[Conclusion]) -> str: ...

    def document(self, solution: Solution, view: View) -> str:
        self.follow(solution)
        return "\n\n".join(self._parts(solution, view)) + "\n"

    def _parts(self, solution: Solution, view: View) -> Iterator[str]:
        number, brief = 0, view.brief
        blocks, conclusions = ([], []) if brief else solution.working(view.explain, view.full)
        for block in [answers_table(solution)] if brief else [givens(solution.inputs), *blocks]:
            if isinstance(block, Step):
                number += 1
                yield self.step(number, block)
            elif isinstance(block, Table):
                yield self.table(block)
            elif isinstance(block, Chart):
                yield self.chart(block)
            elif block:
                yield self.heading(block.text) if isinstance(block, Heading) else self.paragraph(block.text)
        for note in [*solution.notes, *doubts(reals(solution.values), self.digits)]:
            yield self.paragraph(say("Note: {}", note))
        if not (brief or view.full) and solution.has_more(view.explain):
            yield self.paragraph("--full shows more.")
        if conclusions:
            yield self.answer(conclusions)

    def grid(self, table: Table) -> tuple[list[list[str]], list[bool]]:
        """A table's lines from header to footer, and whether each column holds numbers."""
        width = len(table.header)
        rows: list[Sequence[Cell]] = [table.header, *table.rows]
        if table.folded:
            rows.insert(1 + table.fold_at, ["⋮"] * width)
        rows += [table.footer] if table.footer else []
        lines = [[*map(self.cell, row), *[""] * (width - len(row))] for row in rows]
        columns = [[row[i] for row in table.rows if i < len(row) and row[i] not in ("", None)] for i in range(width)]
        return lines, [3 * sum(map(_is_number, cells)) > 2 * len(cells) for cells in columns]

    def folding(self, table: Table) -> list[str]:
        return [self.cell(say("{} more rows are folded away at ⋮.", table.folded))] if table.folded else []


def _is_number(cell: Cell) -> bool:
    if isinstance(cell, Phrase):
        return len(cell.template) < 10 and len(cell.parts) == 1 and _is_number(cell.parts[0])
    return isinstance(cell, Num | Number) and not isinstance(cell, bool)


def answers_table(solution: Solution) -> Table:
    def row(leaf: tuple[Path, Answer]) -> tuple[Cell, ...]:
        ratio = fraction(leaf[1], _ANSWER_FRACTION) or ""
        return ".".join(leaf[0]), leaf[1], ratio if "/" in ratio else ""

    found = list(leaves(solution.values))
    header = ("Answer", "Value", "Exact")
    if len(found) > _MOST_ANSWERS:
        return table(None, header, found, row)
    rows = [row(leaf) for leaf in found]
    width = 3 if any(cells[2] for cells in rows) else 2
    return Table(None, header[:width], tuple(cells[:width] for cells in rows))


def doubts(answers: Iterable[tuple[Path, Answer]], digits: int) -> list[Phrase]:
    """Notes on the answers that hold fewer digits than were asked for."""
    bounded = {id(value): (path, value) for path, value in answers if isinstance(value, Real) and value.error}.values()
    zeros = [(".".join(path), value) for path, value in bounded if value.may_be_zero]
    notes = []
    if any(0 < held_digits(value, digits) < digits for _, value in bounded):
        notes.append(say("Some answers are numerical; only the digits that hold are printed."))
    if zeros:
        bound = plain(Real(2 * max(value.error for _, value in zeros)), 1)
        notes.append(say("Zero to within {}: {}.", bound, listed([name for name, _ in zeros], 5)))
    return notes
