"""What the text, Markdown and LaTeX forms share: the order of a solution's parts, and the cells of its tables."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import NamedTuple, cast

from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.numeric.digits import Style, fraction, is_written_as_fraction
from probcli.core.numeric.real import Number
from probcli.core.solution.answers import Answer, Answers, Path, leaves, reals
from probcli.core.solution.blocks import Block, Cell, Chart, Conclusion, Heading, Phrase, Step, Table, say
from probcli.core.solution.solution import Solution
from probcli.core.solution.tables import givens, table
from probcli.render.doubts import doubts
from probcli.render.prose import Link, Prose
from probcli.render.script import asked_reals, named_leaves
from probcli.render.textbook import with_minus_signs

_BRIEF_FRACTION = 15
_MOST_ANSWERS = 400
_COLUMN_GAP = 3


class View(NamedTuple):
    """How much of a solution to show, and how it is framed."""

    brief: bool = False
    explain: Sequence[str] = ()
    full: bool = False
    title: str = ""
    # LaTeX without its preamble.
    fragment: bool = False
    # The final answer with no working, for a sheet's key.
    answers_only: bool = False


class Page(Prose, ABC):
    """A format says how each kind of part is set."""

    # Whether charts are drawn without --full.
    has_charts = False
    full = False

    @abstractmethod
    def title(self, text: str) -> str: ...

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

    @abstractmethod
    def kept(self, prose: str) -> str:
        """A problem sheet's own text."""

    @abstractmethod
    def verbatim(self, code: str) -> str:
        """Lines that keep their layout."""

    def set_off(self, solution: str) -> str:
        """A solution's body, made to stand apart from the text of a sheet."""
        return solution

    def framed(self, body: str, fragment: bool = False) -> str:
        """A body as a whole file."""
        return body + "\n"

    def givens(self, items: Sequence[Cell]) -> str:
        return self.paragraph(say("Given: " + "; ".join(["{}"] * len(items)), *items))

    def document(self, solution: Solution, view: View) -> str:
        """The whole output."""
        return self.framed(self.body(solution, view), view.fragment)

    def body(self, solution: Solution, view: View) -> str:
        """The title, the givens, the working, the notes and the answer."""
        self.follow(solution)
        self.full = view.full
        blocks, conclusions = _contents(solution, view)
        if not (self.has_charts or view.full):
            blocks = [block for block in blocks if not isinstance(block, Chart)]
        steps = count(1)
        parts = [self.title(view.title)] if view.title else []
        parts += [self._block(block, steps) for block in blocks]
        parts += [self.paragraph(say("Note: {}", note)) for note in self._notes(solution, view)]
        if conclusions:
            parts.append(self.answer(conclusions))
        return "\n\n".join(parts)

    def _block(self, block: Block, steps: Iterator[int]) -> str:
        match block:
            case Step():
                return self.step(next(steps), block._replace(title=with_minus_signs(block.title)))
            case Table(header=("Given", *_), title=None):
                return self.givens([*map(_given, block.rows), *(["…"] if block.folded else [])])
            case Table():
                return self.table(block)
            case Chart():
                return self.chart(block)
            case Heading():
                return self.heading(block.text)
        return self.paragraph(block.text)

    def _notes(self, solution: Solution, view: View) -> list[Cell]:
        names = ("",) if view.brief or view.full else (*solution.page.asked, *view.explain)
        answers = reals(solution.values) if "" in names else asked_reals(solution, names)
        return [*solution.notes, *doubts(answers, self.digits)]

    def conclusion(self, conclusion: Conclusion) -> str:
        """A line of the answer, on one line."""
        symbol = self.cell(conclusion.symbol)
        if links := self.answer_chain(conclusion):
            return f"{symbol} {self.math(self.linked(links))}"
        return (
            symbol + (self.text(" = ") if isinstance(conclusion.symbol, Expr) else ": ") + self.cell(conclusion.value)
        )

    def linked(self, links: Sequence[Link]) -> str:
        return " ".join(f"{self.writer.symbol(sign)} {text}" for sign, text in links)

    def grid(self, table: Table) -> tuple[list[list[str]], list[bool]]:
        """A table's lines from header to footer, and whether each column holds numbers."""
        width = len(table.header)
        body = [[*row, *[""] * (width - len(row))] for row in (*table.rows, table.footer) if row]
        columns = list(zip(*body, strict=False)) or [()] * width
        # The table of answers has a column of its own for fractions.
        in_fractions = set() if table.header[0] == "Answer" else _fraction_columns(columns, self.writer.style)
        lines = [list(map(self.cell, table.header))]
        for row in body:
            lines.append([self._entry(cell, index in in_fractions) for index, cell in enumerate(row)])
        if table.folded:
            lines.insert(1 + table.fold_at, [self.cell("⋮")] * width)
        return lines, [_is_numeric(column[: len(table.rows)]) for column in columns]

    def _entry(self, cell: Cell, in_fractions: bool) -> str:
        value = _number_in(cell)
        if in_fractions and isinstance(value, Fraction) and value.denominator > 1:
            return self.math(self.writer.number(str(value)))
        return self.cell(cell)

    def folding(self, table: Table) -> list[str]:
        return [self.cell(say("{} more rows are folded away at ⋮.", table.folded))] if table.folded else []


def _contents(solution: Solution, view: View) -> tuple[list[Block], list[Conclusion]]:
    """The blocks to show, and the lines of the answer, among which are those of the explained answers."""
    if view.brief:
        return [answers_table(solution)], []
    blocks, conclusions = solution.working(view.explain, view.full)
    conclusions += _explained(solution, view.explain, blocks, conclusions)
    if view.answers_only:
        return [] if conclusions else [answers_table(solution)], conclusions
    stated = givens(solution.inputs)
    return [stated, *blocks] if stated else blocks, conclusions


def _explained(
    solution: Solution, names: Sequence[str], blocks: Sequence[Block], concluded: Sequence[Conclusion]
) -> Iterator[Conclusion]:
    """A line for each answer that --explain names, unless the solver has worded one."""
    stated = {id(part) for line in concluded for part in _parts_of(line.value) + _parts_of(line.meaning)}
    worded = [line.symbol for line in concluded]
    symbols = {block.id: block.formula[0] for block in blocks if isinstance(block, Step)}
    formulas = {".".join(path): tree for path, tree in leaves(cast(Answers, solution.formulas))}
    for asked in names:
        for path, value in named_leaves(solution, asked, "--explain")[:_MOST_ANSWERS]:
            name = ".".join(path)
            symbol = symbols.get(name, name)
            if (id(value) not in stated or type(value) is int) and symbol not in worded:
                # An answer with letters is SymPy's text, which is not for a reader.
                yield Conclusion(symbol, formulas.get(name, value) if isinstance(value, str) else value)


def _parts_of(cell: Cell) -> list[Cell]:
    return [inner for part in cell.parts for inner in _parts_of(part)] if isinstance(cell, Phrase) else [cell]


def _given(row: Sequence[Cell]) -> Phrase:
    """A row of the table of givens as a few words, such as `prior P(H) = 0.01`."""
    label, *symbols, value = row
    symbol = symbols[0] if symbols else None
    if not isinstance(symbol, Sym) or not symbol.name:
        return say("{} {}", label, value)
    match label, value:
        case "variable" | "variables", Phrase(parts=(law,)):
            return say("{} {} {}", symbol, Sym("~"), law)
        case _, Phrase(parts=(True,)):
            return say("{}", symbol)
        case _, Phrase(parts=(Phrase(), *_)):
            return say("{} {}: {}", label, symbol, value)
    if label in (symbol.name, "fact", "definition"):
        return say("{} = {}", symbol, value)
    return say("{} {} = {}", label, symbol, value)


def _number_in(cell: Cell) -> Number | None:
    if isinstance(cell, Num):
        return cell.number
    return cell if isinstance(cell, Number) and not isinstance(cell, bool) else None


def _fraction_columns(columns: Sequence[Sequence[Cell]], style: Style) -> set[int]:
    """The columns whose numbers are all short fractions. In the mixed style, decimals must have failed somewhere."""
    numbers = [[value for value in map(_number_in, column) if value is not None] for column in columns]
    longest = {"fractions": 5, "mixed": 2, "decimals": 0}[style]
    short = {index for index, column in enumerate(numbers) if all(fraction(value, longest) for value in column)}
    needed = (is_written_as_fraction(value, 6, style) for index in short for value in numbers[index])
    return short if any(needed) else set()


def _is_numeric(column: Sequence[Cell]) -> bool:
    cells = [cell for cell in column if cell not in ("", None)]
    return 3 * sum(map(_is_number, cells)) > 2 * len(cells)


def _is_number(cell: Cell) -> bool:
    if isinstance(cell, Phrase):
        return len(cell.template) < 10 and len(cell.parts) == 1 and _is_number(cell.parts[0])
    return _number_in(cell) is not None


def column_runs(least: Sequence[int], width: int) -> Iterator[list[int]]:
    """The columns of each part of a table that is too wide, given their `least` widths. Each part has the first."""
    run = [0]
    for column in range(1, len(least)):
        if len(run) > 1 and sum(least[index] + _COLUMN_GAP for index in run) + least[column] > width:
            yield run
            run = [0]
        run.append(column)
    yield run


def column_widths(columns: Sequence[int], wanted: Sequence[int], least: Sequence[int], width: int) -> list[int]:
    """Widths that fit, taken from the widest text first."""
    widths = {index: min(wanted[index], width) for index in columns}
    for _ in range(sum(widths.values()) + _COLUMN_GAP * (len(columns) - 1) - width):
        widths[max(columns, key=lambda index: (widths[index] > least[index], widths[index]))] -= 1
    return [max(1, share) for share in widths.values()]


def answers_table(solution: Solution) -> Table:
    """Every answer by its name, for --brief."""

    def row(leaf: tuple[Path, Answer]) -> tuple[Cell, ...]:
        ratio = fraction(leaf[1], _BRIEF_FRACTION) or ""
        return ".".join(leaf[0]), leaf[1], ratio.replace("-", "−") if "/" in ratio else ""

    found = list(leaves(solution.values))
    header = ("Answer", "Value", "Exact")
    if len(found) > _MOST_ANSWERS:
        return table(None, header, found, row)
    rows = [row(leaf) for leaf in found]
    width = 3 if any(cells[2] for cells in rows) else 2
    return Table(None, header[:width], tuple(cells[:width] for cells in rows))
