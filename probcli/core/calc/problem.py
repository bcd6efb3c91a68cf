"""A whole problem: the definitions in turn, then the facts, then each question by the engine for its names."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import TypeGuard

from probcli.core.calc.definitions.definer import CallReader, Definer
from probcli.core.calc.derived.asking import LawQuestions
from probcli.core.calc.facts.engines import Engine, engines_for
from probcli.core.calc.facts.reading import read_declaration, read_facts
from probcli.core.calc.facts.refusals import LeftOpen
from probcli.core.calc.language.law_questions import FORMULAS, is_about_law
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.statements import Statement, is_declaration
from probcli.core.calc.language.trees import (
    ALWAYS,
    QUESTIONS,
    ZERO,
    compiled,
    fold,
    is_event,
    literal,
    parts_of,
    questions_in,
    require_value,
    tidy,
    variables,
    written,
)
from probcli.core.calc.language.words import Words, label_text
from probcli.core.calc.laws.counted import Counted
from probcli.core.calc.laws.kinds import FiniteLaw, Law, Laws
from probcli.core.calc.methods.scope import NoValue, Scope, SolveContext
from probcli.core.calc.methods.table import METHODS
from probcli.core.calc.questions import Questions, is_random
from probcli.core.errors import InputError, shorten
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, rewrite, swapped
from probcli.core.formula.parser import ErrorAtColumn
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.answers import Answer, Answers
from probcli.core.solution.blocks import Cell, Chart, say
from probcli.core.solution.work import Work

_HYPHENATED = re.compile(r"[a-z]{3}-[a-z]{3}|student-t")


def answer_in_turn(work: Work, questions: Sequence[Callable[[str], Cell]]) -> None:
    """Each writes its answer under its number, and gives its title, which heads it if there are several."""
    for number, write in enumerate(questions, 1):
        start, title = len(work.entries), write(str(number))
        if len(questions) > 1:
            work.heading("Question {}: {}", number, title)
            work.entries.insert(start, work.entries.pop())


class Problem:
    """The names of a problem, and an engine for each kind: those with laws, and events and numbers from facts."""

    def __init__(self, work: Work, letters: Mapping[str, Number] | None = None) -> None:
        self.work = work
        self.vocabulary = Vocabulary(letters or {})
        self.scope = Scope({}, SolveContext(METHODS), work)
        self.laws = LawQuestions(self.vocabulary, self.scope)
        self.from_facts: dict[str, Engine] = {}
        # The last question as it is set in print, and whether there are others.
        self.title: Cell = None
        self.has_several_questions = False
        self.given_laws: list[tuple[Law, Mapping[str, Sequence[str]]]] = []

    def add(self, law: Law, labels: Mapping[str, Sequence[str]]) -> None:
        """Variables whose law comes from elsewhere, and the levels of those that are not numbers."""
        self.given_laws.append((law, labels))
        for name in law.names:
            self.scope.laws[name] = law
            self.vocabulary.levels[name] = labels.get(name, ())
            if isinstance(law, FiniteLaw) and set(law.levels(name)) == {0, 1}:
                self.vocabulary.binary.add(name)

    @contextmanager
    def reading(self, statement: Statement) -> Iterator[Expr]:
        """The statement's tree. A refusal meanwhile shows the statement, and any reading that was in doubt."""
        try:
            tree = self.vocabulary.read(statement).tree
            if any(isinstance(law, Counted) for law in self.scope.laws.values()):
                from probcli.core.calc.definitions.statistics import with_statistics

                tree = with_statistics(self.vocabulary, self.scope.laws, tree)
            yield tree
        except InputError as error:
            where = "" if isinstance(error, ErrorAtColumn) else f"'{shorten(statement.source.strip())}': "
            error.args = ("\n".join([f"{where}{error}", *dict.fromkeys(self.vocabulary.doubts)]),)
            raise

    def set_up(self, statements: Sequence[Statement], read_call: CallReader) -> None:
        """Read the definitions and the facts, and solve the facts as far as they go."""
        # Equations come first, as they show whether the X of independent(X, Y) is an event or a number.
        stated = sorted((s for s in statements if s.kind == "fact"), key=lambda fact: is_declaration(fact.tree))
        self.vocabulary.words = Words(statements)
        self.vocabulary.is_open = bool(stated)
        self.has_several_questions = sum(statement.kind == "question" for statement in statements) > 1
        self._define_all(statements, read_call)
        facts: list[Call] = []
        for statement in stated:
            with self.reading(statement) as tree:
                facts += read_facts(self.vocabulary, self.scope, tree)
        self.vocabulary.is_open = False
        self.from_facts = engines_for(self.vocabulary, self.scope, facts)

    def _define_all(self, statements: Sequence[Statement], read_call: CallReader) -> None:
        """A letter's range comes first where it can, as a definition may make no sense outside it."""
        for name in _standard_deviations(statements):
            if self.vocabulary.letters.get(name, 0) < 0:
                raise InputError(f"{name} is a standard deviation, so it cannot be negative.")
        defined = {name for statement in statements for name in statement.names}
        for statement in sorted(statements, key=lambda s: _turn(s, defined)):
            if statement.names or statement.kind == "range":
                with self.reading(statement) as tree:
                    self._define(statement, tree, read_call) if statement.names else self._narrow(statement, tree)

    def _narrow(self, statement: Statement, tree: Expr) -> None:
        """A statement such as 'a > 0'. The cases in which it is false are refused, and so left out."""
        parameters = set(self.vocabulary.parameters)
        truth = fold(self.vocabulary.expanded(self.vocabulary.event(tree)))
        self.vocabulary.parameters = parameters  # After 't < 1', t is still free to be the letter of an mgf.
        if variables(truth):
            raise _not_a_number(truth)
        if truth != ALWAYS:
            raise InputError("This is false.")
        self.work.read(statement.source.strip(), statement.source.strip(), "range", typeset=self._typeset(tree))

    def _define(self, statement: Statement, tree: Expr, read_call: CallReader) -> None:
        names, listed = statement.names, ", ".join(statement.names)
        for index, name in enumerate(names):
            if name in (*self.vocabulary.names, *self.scope.laws, *names[:index]):
                raise InputError(f"{name} is defined twice, or used before it is defined.")
        if statement.kind == "variable":
            label = "variables" if len(names) > 1 else "variable"
            typeset = self._typeset(tree) if self._holds_formula(tree) else None
            self.work.read(listed, statement.body.strip(), label, listed, typeset=typeset)
            Definer(self.vocabulary, self.scope, read_call).define(names, tree)
            return
        tree = self.vocabulary.definition(tree)
        self.vocabulary.definitions[listed] = self.vocabulary.expanded(tree)
        label = "definition" if variables(tree) else "constant"
        self.work.read(listed, tree.number if isinstance(tree, Num) else written(tree), label, listed)

    def _holds_formula(self, law: Expr) -> bool:
        """Any other law is shown as it was typed, as is one with a hyphen in its name, which is no subtraction."""
        calls = [node.name for node in nodes(law) if isinstance(node, Call)]
        has_letters = any(letter_named(name) in self.vocabulary.letters for name in variables(law))
        is_formula = has_letters or "pi" in variables(law) or not {"*", "^", *FORMULAS}.isdisjoint(calls)
        return is_formula and not _HYPHENATED.search(self.vocabulary.source)

    def _typeset(self, tree: Expr) -> Expr:
        """What was typed, with λ for the letter lambda and ∞ for inf."""
        spellings = {name: letter_named(name) for name in variables(tree)}
        letters = {Sym(name): Sym(x) for name, x in spellings.items() if x and x in self.vocabulary.letters}
        return tidy(swapped(tree, {**letters, Sym("inf"): Num(INF), Sym("pi"): Sym("π")}))

    def _kind(self, tree: Expr) -> str:
        """Which engine the names in a tree belong to: "law", "event" or "number"."""
        kinds = {self.vocabulary.free.get(name, "law") for name in variables(tree)} or {"law"}
        if kinds == {"event", "number"}:  # E[T | A]
            return "number"
        if len(kinds) > 1:
            raise InputError(
                f"{written(tree)} mixes names of different kinds: events from facts, variables from facts, and "
                "variables with a distribution. Define them all with ~; an event can be 'A ~ bernoulli(0.3)'."
            )
        return kinds.pop()

    def ask(self, question: Statement) -> Answer | Answers:
        """Work out a question, and add it to the conclusions."""
        self.scope.context.used, self.title = {}, question.source.strip()
        with self.reading(question) as tree:
            return self._whether(tree) if is_declaration(tree) else self._value(tree)

    def note_doubts(self) -> None:
        """Say where the text could have been read another way, and whether a value rests on sampled points."""
        for doubt in self.vocabulary.doubts:
            self.work.note("{}", doubt)
        if self.scope.context.has_sampled:
            self.work.note("This rests on sampled points: no bound was found on what lies between or beyond them.")

    def _value(self, question: Expr) -> Answer | Answers:
        typed = self.vocabulary.number(question)
        self.title = title = tidy(typed) if variables(typed) else self._typeset(question)
        if (chances := self.laws.as_table(typed)) is not None:
            return chances
        typed = self.laws.with_letters(typed)
        if _is_question(typed) and self._has_no_list_of_levels(self.vocabulary.expanded(typed)):
            typed = self.laws.at_letters(typed)
        name = self.laws.name_of(typed) if variables(typed) else written(title)
        tree = self.laws.with_letters_inside(self.vocabulary.expanded(typed))
        if _is_question(tree) and written(tree) != name:
            self.work.state("Put in the definitions", name, tidy(tree))
        try:
            return self._by_level(name, tree) if self._is_variable(tree) else self._number(name, tree)
        except NoValue as reason:
            self._conclude_undefined(name, reason)
            return None

    def _conclude_undefined(self, name: str, reason: NoValue) -> None:
        if reason.infinite is not None:
            self.work.state("The tails are too heavy", tidy(reason.infinite), INF)
        self.work.note("{} does not exist. {}", Sym(name), str(reason))
        self.work.conclude(Sym(name), None)

    def _number(self, name: str, tree: Expr) -> Number:
        steps = len(self.work.entries)
        value = self.laws.answer(tree, name).value if is_about_law(tree) else self._evaluate(name, tree)
        if len(self.work.entries) == steps and variables(tree) and self.has_several_questions:
            self.work.explain("{} is known from above.", Sym(name))
        self._chart(tree)
        # As a tree, a formula in letters is not simplified unless it is printed.
        self.work.conclude(Sym(name), Num(value) if is_lettered(value) else value, self._methods_used())
        return value

    def _whether(self, question: Call) -> bool:
        """The answer to `independent(A, B)?` and the like."""
        if self.vocabulary.free.keys().isdisjoint(variables(self.vocabulary.expanded(question))):
            return self.laws.whether(question)
        typed = read_declaration(self.vocabulary, question)
        claim = typed.operator(*map(self.vocabulary.expanded, typed.args))
        holds, reason = self.from_facts[self._kind(claim)].whether(claim)
        self.work.conclude(Sym(written(typed)), holds, reason)
        return holds

    def _is_variable(self, tree: Expr) -> TypeGuard[Call]:
        """Whether it is a question such as E[X | Y], whose answer is a random variable."""
        return _is_question(tree) and is_random(tree) and self._kind(tree) == "law"

    def _has_no_list_of_levels(self, tree: Expr) -> bool:
        """Whether it is a question such as E[X | Y], with too many values of Y to list."""
        return self._is_variable(tree) and not Questions(self.scope.quiet).levels(tree)

    def answer(self, question: Expr) -> Sym:
        """The value of one P, E, Var or the like, by the engine for its names."""
        assert isinstance(question, Call)
        kind = self._kind(question)
        return Questions(self.scope).answer(question) if kind == "law" else self.from_facts[kind].answer(question)

    def _evaluate(self, name: str, tree: Expr) -> Number:
        """The value of a question, or of arithmetic between questions."""

        def answered(node: Expr) -> Expr | None:
            if is_about_law(node):
                return self.laws.answer(node)
            if _is_question(node) and not self._is_variable(node):
                return self.answer(self.laws.with_numbers(node))
            if is_event(node) or isinstance(node, Sym) or _is_question(node):
                raise _not_a_number(node)
            return None

        try:
            formula = rewrite(tree, answered)
        except LeftOpen:
            # P(A) = P(B) leaves both open, and yet fixes their difference.
            if _is_question(tree) or (found := self.from_facts[self._kind(tree)].as_a_whole(name, tree)) is None:
                raise
            return found.value
        return formula.value if isinstance(formula, Sym | Num) else self.work.let(name, formula, "Arithmetic").value

    def _by_level(self, name: str, question: Call) -> Answers:
        """E[X | Y] has a value for each value of Y."""
        questions = Questions(self.scope)
        levels = questions.levels(question)
        if not levels:
            raise InputError(
                f"{name} is a random variable with too many values to list. Ask about it, as in E[{name}]."
            )
        function = questions.random_variable(question)
        assert isinstance(function, Call)
        found = {}
        for row in levels:
            value = require_value(compiled(function.operator(*map(literal, row)))(()))
            found[",".join(label_text(literal(level)) for level in row)] = value
        self.work.conclude(Sym(name), "a random variable, with the values in the table above")
        return found

    def _chart(self, tree: Expr) -> None:
        if isinstance(tree, Call) and tree.name == "P" and self._kind(tree) == "law":
            (event,), conditions = parts_of(tree)
            if not conditions and not questions_in(event):
                self.work.extra(partial(_event_chart, self.scope.laws, event))

    def _methods_used(self) -> Cell:
        if not self.scope.context.used:
            return None
        *others, last = self.scope.context.used
        return say("By {}.", f"{', '.join(others)} and {last}" if others else last)


def _event_chart(laws: Laws, event: Expr) -> Chart | None:
    from probcli.core.calc.charts import event_chart

    return event_chart(laws, event)


def _standard_deviations(statements: Sequence[Statement]) -> Iterator[str]:
    """The letters that are typed squared as a variance: σ anywhere, and any in N(μ, s²) or Var[X] = s²."""
    for node in chain(*(nodes(statement.tree) for statement in statements if statement.kind in ("variable", "fact"))):
        match node:
            case Call("^", (Sym(typed), Num(2))) if typed.startswith(("σ", "sigma")):
                yield letter_named(typed) or typed
            case Call("N" | "normal", (_, Call("^", (Sym(typed), Num(2))))) | Call(
                "=", (Call("Var" | "D"), Call("^", (Sym(typed), Num(2))))
            ):
                yield letter_named(typed) or typed


def _turn(statement: Statement, defined: set[str]) -> int:
    if statement.kind != "range":
        return 1
    return 0 if defined.isdisjoint(variables(statement.tree)) else 2


def _is_question(tree: Expr) -> TypeGuard[Call]:
    return isinstance(tree, Call) and tree.name in QUESTIONS


def _not_a_number(tree: Expr) -> InputError:
    if is_event(tree) and not variables(rewrite(tree, lambda node: ZERO if _is_question(node) else None)):
        return InputError("A comparison is neither a question nor a fact. A fact is an equation: P(A) = 0.3.")
    example = f"P({written(tree)})" if is_event(tree) else f"E[{written(tree)}]"
    return InputError(f"{written(tree)} is not a number. Ask about it, as in {example}.")
