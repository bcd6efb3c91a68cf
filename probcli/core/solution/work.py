"""The page that a solver writes on. A step is made by evaluating its formula, so the two cannot disagree.

What the question did not ask goes in a part, which is computed only if one of its answers is wanted:

    work.main = "estimate"
    estimate = work.let("p̂", k / n, "Solve for p", "estimate")
    error = work.part(["se"], lambda: work.let("SE", sqrt(estimate * (1 - estimate) / n), "Standard error", "se"))
    work.part(["low", "high"], lambda: interval(work, estimate, error()))
    if level_was_given:
        work.ask("low", "high")

`graph.py` has the rule for what is then shown.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from probcli.core.formula.closed import LETTERS, ClosedForm, formula_of, spelled_out
from probcli.core.formula.expr import Call, Expr, Num, Operand, Sym, as_expr, evaluate, has_letters, nodes, substituted
from probcli.core.formula.sympy_text import sympy_text
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number
from probcli.core.solution.answers import Answer, Answers, Path, overlap
from probcli.core.solution.blocks import Block, Cell, Conclusion, Deferred, Given, Heading, Remark, Step, say
from probcli.core.solution.graph import Entry, Part, Written
from probcli.core.solution.request import EVERYTHING, Request, inside
from probcli.core.solution.solution import Solution
from probcli.core.solution.tables import givens

Outcome = TypeVar("Outcome")


class Work:
    """`main`, `bare`, `repeated`, `stream` and `style` are set directly, and mean what they do in `Solution`.

    Set `main` before the first `part`: while it is empty, every answer counts as asked for.
    """

    def __init__(self, request: Request = EVERYTHING, group: str = "") -> None:
        self.request, self.group = request, group
        self.inputs: list[Given] = []
        self.entries: list[Entry] = []
        self.answers: dict[str, Any] = {}
        self.formulas: dict[str, Any] = {}
        self.notes: list[Cell] = []
        self.asked: list[str] = []
        self.main = ""
        self.bare = False
        self.repeated = ""
        self.style = ""
        self.stream: Callable[[], Any] | None = None
        self._main_line = self._part = Part()
        self._waiting: dict[Part, Callable[[], object]] = {}
        self._complete = True

    def given(self, name: str, symbol: str, value: Number, label: str = "") -> Sym:
        """Record a number of the problem, and return its symbol for use in formulas."""
        self.inputs.append(Given(name, label or name, symbol, value))
        return Sym(symbol, value)

    def read(
        self,
        name: str,
        value: Answer | Answers | Sequence[Answer],
        label: str = "",
        symbol: str = "",
        shown: bool = True,
        typeset: Expr | None = None,
    ) -> None:
        """Record any other input: a word, a list, or a mapping by label."""
        self.inputs.append(Given(name, label or name, symbol, value, shown, typeset))

    def let(
        self, symbol: str, formula: Operand, title: str, answer: str | Path = "", remark: Cell = None, id: str = ""
    ) -> Sym:
        """A step: compute `formula`, show it with its numbers, and name the result `symbol`.

        The step's `id` in JSON is the one given, or else its answer's name, or else its title's words.
        """
        formula = as_expr(formula)
        working = [substituted(formula)]
        if isinstance(formula, Call) and formula.name in ("+", "-", "*", "/"):
            last_operation = formula.operator(*(Num(evaluate(arg)) for arg in formula.args))
            working += [] if _changes_nothing(last_operation) else [last_operation]
            value = evaluate(last_operation)
        else:
            value = evaluate(formula)
        name, value = ".".join(_path(answer)), _simplest(value)
        if _reuses_a_letter(formula):
            formula = working[0]
        self.show(_step(id or name or _slug(title), title, (Sym(symbol), formula), working, value, remark), name)
        if answer:
            self.answer(answer, value)
        return Sym(symbol, value)

    def state(
        self, title: str, *chain: str | Operand, remark: Cell = None, value: Number | None = None, id: str = ""
    ) -> None:
        """A step that is only shown: one relation, or things that are equal. A string is a symbol.

        `value` ends the chain, for an integral or a long sum that the caller has computed.
        """
        formula = tuple(Sym(link) if isinstance(link, str) else as_expr(link) for link in chain)
        self.show(_step(id or _slug(title), title, formula, [], None if value is None else _simplest(value), remark))

    def show(self, block: Block | Deferred, answer: str = "") -> None:
        """Add a block. Pass a function if it costs anything: it runs only for output that shows it.

        With the name of an `answer`, the block is shown only when that answer is needed.
        """
        self.entries.append(Entry(block, self._part, answer))

    def extra(self, block: Block | Deferred) -> None:
        """Add a block that only the full working shows, such as a chart or a description."""
        with self.aside():
            self.show(block)

    def heading(self, template: str, *parts: Cell) -> None:
        self.show(Heading(say(template, *parts)))

    def explain(self, template: str, *parts: Cell) -> None:
        """A sentence of the worked solution."""
        self.show(Remark(say(template, *parts)))

    def note(self, template: str, *parts: Cell) -> None:
        """Something that a script's user must hear too, such as rows left out: -q sends it to standard error."""
        if (phrase := say(template, *parts)) not in self.notes:
            self.notes.append(phrase)

    def answer(self, name: str | Path, value: Answer | Answers | Expr, formula: Expr | None = None) -> None:
        """Name an answer; a tuple of names puts it in a group. Groups must be dicts.

        `formula` is the answer's closed form, unless the value carries its own. A value with letters is kept as text.
        """
        if isinstance(value, dict) and any(issubclass(kind, ClosedForm) for kind in set(map(type, value.values()))):
            _put(self.answers, name, {})
            for label, member in value.items():
                self.answer((*_path(name), label), member)
            return
        value, formula = _as_answer(value, formula)
        _put(self.answers, name, value)
        if formula is not None:
            _put(self.formulas, name, formula)
        elif isinstance(name, str):
            self.formulas.pop(name, None)

    def conclude(self, symbol: Cell, value: Cell, meaning: Cell = None, formula: Expr | None = None) -> None:
        """A line of the final answer. A `Sym` as the symbol is set as mathematics, and a string as text."""
        if isinstance(value, ClosedForm):
            value = value.settled()
            value, formula = (formula_of(value), None) if is_lettered(value) else (value, formula or formula_of(value))
        self.entries.append(Entry(Conclusion(symbol, value, meaning, formula), self._part))

    def result(self, symbol: Sym, meaning: Cell = None) -> None:
        """Conclude with the result of a step."""
        self.conclude(Sym(symbol.name), symbol.value, meaning)

    def torn_off(self) -> Work:
        """The givens and the working so far as a page of their own, which leaves this one blank."""
        page = self.page()
        page.inputs, page.entries, page._main_line = self.inputs[:], self.entries[:], self._main_line
        del self.inputs[:], self.entries[:]
        return page

    @contextmanager
    def undone_on(self, *errors: type[BaseException]) -> Iterator[None]:
        """If one of these errors ends the code inside, its givens, steps and notes are taken back."""
        lengths = [(written, len(written)) for written in (self.inputs, self.entries, self.notes)]
        try:
            yield
        except errors:
            for written, length in lengths:
                del written[length:]
            raise

    def take_conclusions(self) -> list[Conclusion]:
        """Remove the lines of the final answer so far, for a wrapper that words its own."""
        taken = [entry.item for entry in self.entries if isinstance(entry.item, Conclusion)]
        self.entries[:] = [entry for entry in self.entries if not isinstance(entry.item, Conclusion)]
        return taken

    def part(self, gives: Sequence[str], write: Callable[[], Outcome]) -> Callable[[], Outcome]:
        """Working that `gives` these answers or groups, and is computed only if one of them is wanted.

        The function that is returned computes the part if need be, once, and gives what `write` returned.
        Whatever calls it rests on the part, and brings its working along.
        """
        part = Part(tuple(gives), [self._part])

        @cache
        def computed() -> Outcome:
            self._waiting.pop(part, None)
            with self._writing(part):
                return write()

        def needed() -> Outcome:
            self._part.rests_on.append(part)
            return computed()

        self._waiting[part] = computed
        self._compute_if_wanted(part)
        return needed

    @contextmanager
    def aside(self, *gives: str) -> Iterator[None]:
        """Working that is computed at once, but shown only if one of the answers that it `gives` is asked for."""
        with self._writing(Part(gives, [self._part])):
            yield

    def ask(self, *names: str) -> None:
        """Count these answers or groups as part of the question, because an option asked for them."""
        self.asked += names
        for part in list(self._waiting):
            self._compute_if_wanted(part)

    def page(self, *group: str) -> Work:
        """A fresh page that is asked what this one is, for a `group` of answers or for scratch work."""
        name = ".".join(group)
        return Work(inside(self.request, name), name)

    def include(self, page: Work) -> None:
        """Show another page's givens and working here. Its conclusions, answers and notes are not copied."""
        if table := givens(page.inputs):
            self.show(table)
        entries = [entry for entry in page.entries if not isinstance(entry.item, Conclusion)]
        self.entries.append(Entry(page._as_page()._replace(entries=entries), self._part))
        self._complete &= page._complete and not page._waiting

    def finish(self, command: str, digits: int) -> Solution:
        return Solution(
            command=command,
            digits=digits,
            inputs=tuple(self.inputs),
            page=self._as_page(),
            context=copy_context(),
            values=self.answers,
            formulas=self.formulas,
            notes=tuple(self.notes),
            main=self.main,
            bare=self.bare,
            repeated=self.repeated,
            stream=self.stream,
            style=self.style,
            complete=self._complete and not self._waiting,
        )

    def _as_page(self) -> Written:
        return Written(self.entries, self._main_line, (self.main, *self.asked), self.group)

    def _compute_if_wanted(self, part: Part) -> None:
        wanted = (self.main, *self.asked, *self.request)
        if part in self._waiting and ("" in wanted or any(overlap(a, b) for a in part.gives for b in wanted)):
            self._waiting[part]()

    @contextmanager
    def _writing(self, part: Part) -> Iterator[None]:
        outer, self._part = self._part, part
        try:
            yield
        finally:
            self._part = outer


Solver = Callable[[Work], None]


def _as_answer(value: Answer | Answers | Expr, formula: Expr | None) -> tuple[Answer | Answers, Expr | None]:
    """A value in its simplest form, and its closed form. With letters, the value is the text of that."""
    if isinstance(value, Expr):
        if has_letters(value):
            formula = spelled_out(substituted(value))
            return sympy_text(formula), formula
        value = value.value
    if not isinstance(value, ClosedForm):
        return value, formula
    value = value.settled()
    formula = formula or formula_of(value)
    return sympy_text(formula) if formula and is_lettered(value) else value, formula


def _changes_nothing(operation: Call) -> bool:
    """Whether it only adds or takes away 0, or multiplies or divides by 1."""
    neutral = Num(0 if operation.name in ("+", "-") else 1)
    return all(operand == neutral for operand in operation.args[1:])


def _reuses_a_letter(formula: Expr) -> bool:
    """Whether a symbol has the name of one of the problem's letters and another value, as a has in uniform(0, a)."""
    if not (letters := LETTERS.get()):
        return False
    bound = (node for node in nodes(formula) if isinstance(node, Sym) and node.bound is not None)
    return any(node.name.removesuffix("²") in letters and str(node.bound) != node.name for node in bound)


def _simplest(value: Number) -> Number:
    """A closed form that comes to a fraction is that fraction. Letters are tidied only where they are shown."""
    return value.settled() if isinstance(value, ClosedForm) and not value.has_letters else value


def _step(
    id: str, title: str, formula: tuple[Expr, ...], working: list[Expr], value: Number | None, remark: Cell
) -> Step:
    """A step that ends in its value: first as a closed form if it has one, and with letters as that alone."""
    if is_lettered(value):
        return Step(id, title, formula, (*working, as_expr(value)), None, remark)  # type: ignore[arg-type]
    closed = formula_of(value)
    return Step(id, title, formula, (*working, closed) if closed else tuple(working), value, remark)


def _path(name: str | Path) -> Path:
    return (name,) if isinstance(name, str) else name


def _put(tree: dict[str, Any], name: str | Path, value: object) -> None:
    *groups, last = _path(name)
    for group in groups:
        tree = tree.setdefault(group, {})
    tree[last] = value


def _slug(title: str) -> str:
    return "_".join(re.findall(r"\w+", title.lower().replace("'", "")))
