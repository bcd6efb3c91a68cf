"""The page that a solver writes on. A step is made by evaluating its formula, so the two cannot disagree."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from probcli.core.errors import InputError
from probcli.core.expr import Call, Expr, Num, Operand, Sym, as_expr, evaluate, substituted
from probcli.core.real import Number, precision, working_digits
from probcli.core.solution import (
    Answer,
    Answers,
    Block,
    Cell,
    Conclusion,
    Given,
    Heading,
    Path,
    Phrase,
    Remark,
    Solution,
    Step,
    Table,
    leaves,
    say,
)

Item = TypeVar("Item")
Deferred = Callable[[], Block | None]

MOST_ROWS = 24
_FIRST_ROWS, _LAST_ROWS = 14, 4


def table(
    title: Cell,
    header: Sequence[Cell],
    items: Sequence[Item],
    row: Callable[[Item], Sequence[Cell]],
    footer: Sequence[Cell] = (),
) -> Table:
    """A row for each item. A long table is folded, and `row` is called only for the items that show."""
    count = len(items)
    kept = range(count) if count <= MOST_ROWS else [*range(_FIRST_ROWS), *range(count - _LAST_ROWS, count)]
    rows = tuple(tuple(row(items[index])) for index in kept)
    return Table(title, tuple(header), rows, tuple(footer), _FIRST_ROWS, count - len(rows))


def givens(inputs: Sequence[Given]) -> Table | None:
    """How the problem was read."""

    def row(given: Given) -> tuple[Cell, ...]:
        value = given.value
        if isinstance(value, Mapping):
            entries: list[Cell] = [say("{} = {}", ".".join(path), _as_typed(leaf)) for path, leaf in leaves(value)]
        elif isinstance(value, Sequence) and not isinstance(value, str):
            entries = [_as_typed(entry) for entry in value[: MOST_ROWS + 1]]
        else:
            entries = [_as_typed(value)]
        shown = listed(entries)
        return (given.label, Sym(given.symbol), shown) if with_symbols else (given.label, shown)

    with_symbols = any(given.symbol for given in inputs)
    header = ("Given", "Symbol", "Value") if with_symbols else ("Given", "Value")
    return table(None, header, inputs, row) if inputs else None


def _as_typed(value: Answer) -> Cell:
    return value if value is None or isinstance(value, str | bool) else Num(value)


def listed(cells: Sequence[Cell], most: int = 12) -> Phrase:
    """Cells with commas between, cut short where there are many."""
    shown = cells[:most]
    return say(", ".join(["{}"] * len(shown)) + ", …" * (len(cells) > most), *shown)


class Work:
    """`main`, `bare`, `repeated` and `stream` are set directly, and mean what they do in `Solution`."""

    def __init__(self) -> None:
        self.inputs: list[Given] = []
        self.blocks: list[Block | Deferred] = []
        self.answers: dict[str, Any] = {}
        self.conclusions: list[Conclusion] = []
        self.notes: list[Cell] = []
        self.main = ""
        self.bare = False
        self.repeated = ""
        self.stream: Callable[[], Any] | None = None

    def given(self, name: str, symbol: str, value: Number, label: str = "") -> Sym:
        """Record a number of the problem, and return its symbol for use in formulas."""
        self.inputs.append(Given(name, label or name, symbol, value))
        return Sym(symbol, value)

    def read(self, name: str, value: Answer | Answers | Sequence[Answer], label: str = "", symbol: str = "") -> None:
        """Record any other input: a word, a list, or a mapping by label."""
        self.inputs.append(Given(name, label or name, symbol, value))

    def let(self, symbol: str, formula: Operand, title: str, answer: str | Path = "", remark: Cell = None) -> Sym:
        """A step: compute `formula`, show it with its numbers, and name the result `symbol`."""
        formula = as_expr(formula)
        working = [substituted(formula)]
        if isinstance(formula, Call) and formula.name in ("+", "-", "*", "/"):
            working.append(formula.operator(*(Num(evaluate(arg)) for arg in formula.args)))
            value = evaluate(working[-1])
        else:
            value = evaluate(formula)
        name = ".".join(_path(answer)) or _slug(title)
        self.blocks.append(Step(name, title, (Sym(symbol), formula), tuple(working), value, remark))
        if answer:
            self.answer(answer, value)
        return Sym(symbol, value)

    def state(self, title: str, *chain: str | Operand, remark: Cell = None) -> None:
        """A step that is only shown: one relation, or things that are equal. A string is a symbol."""
        formula = tuple(Sym(link) if isinstance(link, str) else as_expr(link) for link in chain)
        self.blocks.append(Step(_slug(title), title, formula, remark=remark))

    def show(self, block: Block | Deferred) -> None:
        """Add a table or chart. Pass a function if it costs anything: it runs only for output that shows it."""
        self.blocks.append(block)

    def heading(self, template: str, *parts: Cell) -> None:
        self.blocks.append(Heading(say(template, *parts)))

    def explain(self, template: str, *parts: Cell) -> None:
        """A sentence of the worked solution."""
        self.blocks.append(Remark(say(template, *parts)))

    def note(self, template: str, *parts: Cell) -> None:
        """Something that a script's user must hear too, such as rows left out: -q sends it to standard error."""
        if (phrase := say(template, *parts)) not in self.notes:
            self.notes.append(phrase)

    def answer(self, name: str | Path, value: Answer | Answers | Expr) -> None:
        """Name an answer; a tuple of names puts it in a group. Groups must be dicts."""
        *groups, last = _path(name)
        home = self.answers
        for group in groups:
            home = home.setdefault(group, {})
        home[last] = value.value if isinstance(value, Expr) else value

    def conclude(self, symbol: Cell, value: Cell, meaning: Cell = None) -> None:
        """A line of the final answer. A `Sym` as the symbol is set as mathematics, and a string as text."""
        self.conclusions.append(Conclusion(symbol, value, meaning))

    def result(self, symbol: Sym, meaning: Cell = None) -> None:
        """Conclude with the result of a step."""
        self.conclude(Sym(symbol.name), symbol.value, meaning)

    def finish(self, command: str, digits: int) -> Solution:
        working = precision()

        def build(deferred: Deferred) -> Block | None:
            try:
                with working_digits(working):
                    return deferred()
            except InputError as refusal:  # The answer stands without it.
                return Remark(say("A table or chart is left out. {}", str(refusal)))

        @cache
        def blocks() -> list[Block]:
            return [built for block in self.blocks if (built := build(block) if callable(block) else block)]

        return Solution(
            command,
            digits,
            tuple(self.inputs),
            blocks,
            self.answers,
            tuple(self.conclusions),
            tuple(self.notes),
            self.main,
            self.bare,
            self.repeated,
            self.stream,
        )


Solver = Callable[[Work], None]


def _path(name: str | Path) -> Path:
    return (name,) if isinstance(name, str) else name


def _slug(title: str) -> str:
    return "_".join(re.findall(r"\w+", title.lower().replace("'", "")))
