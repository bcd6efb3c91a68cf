"""A whole problem: the definitions in turn, then the facts, then each question by the engine for its names."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise

from probcli.core.calc.charts import event_chart
from probcli.core.calc.definitions.definer import CallReader, Definer
from probcli.core.calc.facts.atoms import INDEPENDENT
from probcli.core.calc.facts.event_facts import EventFacts
from probcli.core.calc.facts.moment_facts import MomentFacts
from probcli.core.calc.language.names import Vocabulary, label_text
from probcli.core.calc.language.statements import Statement
from probcli.core.calc.language.trees import (
    QUESTIONS,
    ZERO,
    all_of,
    ask,
    compiled,
    fold,
    is_event,
    literal,
    operands,
    parts_of,
    questions_in,
    require_value,
    tidy,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import FiniteLaw
from probcli.core.calc.methods.scope import NoValue, Scope, SolveContext
from probcli.core.calc.questions import METHODS, Questions, is_random
from probcli.core.errors import InputError, shorten
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, rewrite
from probcli.core.numeric.real import Number
from probcli.core.solution.answers import Answer, Answers
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work


class Problem:
    def __init__(self, work: Work) -> None:
        self.work, self.vocabulary, self.facts = work, Vocabulary(), list[Call]()
        self.scope = Scope({}, SolveContext(METHODS), work)

    def add(self, law: FiniteLaw, labels: Mapping[str, Sequence[str]]) -> None:
        """Variables with a joint table, and the levels of those that are not numbers."""
        self.scope.laws |= dict.fromkeys(law.names, law)
        self.vocabulary.levels |= {name: labels.get(name, ()) for name in law.names}
        self.vocabulary.binary |= {name for name in law.names if set(law.levels(name)) == {0, 1}}

    def define(self, statement: Statement, read_call: CallReader) -> None:
        vocabulary, names = self.vocabulary, statement.names
        vocabulary.source = statement.source
        for index, name in enumerate(names):
            if name in (*vocabulary.names, *self.scope.laws, *names[:index]):
                raise InputError(f"{name} is defined twice, or used before it is defined.")
        if statement.kind == "variable":
            label = "variables" if len(names) > 1 else "variable"
            self.work.read(
                ", ".join(names), statement.source.replace("∼", "~").partition("~")[2].strip(), label, ", ".join(names)
            )
            Definer(vocabulary, self.scope, read_call).define(names, statement.tree)
            return
        tree = vocabulary.number(statement.tree)
        vocabulary.definitions[names[0]] = vocabulary.expanded(tree)
        label = "definition" if variables(tree) else "constant"
        self.work.read(names[0], tree.number if isinstance(tree, Num) else written(tree), label, names[0])

    def state(self, statement: Statement) -> None:
        self.vocabulary.source = statement.source
        links = [link for link in operands(statement.tree, "and") if isinstance(link, Call)]
        if len(links) < len(operands(statement.tree, "and")) or any(is_event(x) and x.name != "=" for x in links):
            raise self.vocabulary.error(statement.tree, "A fact is an equation, such as P(A) = 0.3")
        if all(first.args[1] == second.args[0] for first, second in pairwise(links)) and len(links) > 1:
            links = [ops.equals(link.args[0], links[-1].args[1]) for link in links]  # P(A) = P(B) = 0.3
        for link in links:
            fact = self._equation(link) if link.name == "=" else self._declaration(link)
            if not fact:
                continue
            if defined_apart := [name for name in variables(fact) if name in self.scope.laws]:
                raise InputError(
                    f"{defined_apart[0]} has a distribution, which settles this. Ask for it, or leave it out."
                )
            self.facts.append(fact)

    def _equation(self, tree: Call) -> Call:
        left, right = sorted(map(self.vocabulary.number, tree.args), key=lambda side: not questions_in(side))
        if not questions_in(left):
            raise InputError("A definition has one name before its =, and a fact has P, E, Var, SD, Cov or Corr in it.")
        value = self.vocabulary.expanded(right)
        value = value if questions_in(value) else fold(value)
        self.work.read(written(left), value.number if isinstance(value, Num) else written(right), "fact", written(left))
        if isinstance(left, Call) and left.name == "P" and isinstance(value, Num) and not 0 <= value.number <= 1:
            raise InputError(f"A probability is from 0 to 1, not {written(value)}. For a percentage add %.")
        return ops.equals(self.vocabulary.expanded(left), value)

    def _declaration(self, tree: Call) -> Call | None:
        """None for the independence of variables that are defined apart, which goes without saying."""
        vocabulary, (members, conditions) = self.vocabulary, parts_of(tree)
        if len(members) < 2 or (conditions and tree.name != INDEPENDENT):
            raise InputError(f"Write {tree.name}(A, B), with two or more names.")
        names = variables(vocabulary.expanded(tree))
        have_laws = tree.name == INDEPENDENT and not conditions and all(name in self.scope.laws for name in names)
        if have_laws and len(self.scope.independent_groups(map(vocabulary.expanded, members))) == len(members):
            return None
        numbers = tree.name == INDEPENDENT and "number" in (vocabulary.free.get(name) for name in names)
        if numbers and (
            conditions or not all(isinstance(m, Sym) and m.name not in vocabulary.definitions for m in members)
        ):
            raise InputError("For variables, write independent(X, Y), with plain names and no condition.")
        read = vocabulary.number if numbers else vocabulary.event
        fact = ask(tree.operator, *map(read, members), given=all_of(map(read, conditions)))
        self.work.read(written(fact), True, "fact", written(fact))
        expanded = vocabulary.expanded(fact)
        assert isinstance(expanded, Call)
        return expanded

    def _kind(self, tree: Expr) -> str:
        kinds = {self.vocabulary.free.get(name, "law") for name in variables(tree)} or {"law"}
        if len(kinds) > 1:
            raise InputError(
                f"{written(tree)} mixes names of different kinds: events from facts, variables from facts, and "
                "variables with a distribution. Define them all with ~; an event can be 'A ~ bernoulli(0.3)'."
            )
        return kinds.pop()

    @cached_property
    def engines(self) -> dict[str, Questions | EventFacts | MomentFacts]:
        found: dict[str, Questions | EventFacts | MomentFacts] = {"law": Questions(self.scope)}
        for kind, engine in (("event", EventFacts), ("number", MomentFacts)):
            if names := [name for name, its in self.vocabulary.free.items() if its == kind]:
                found[kind] = engine(self.scope, names, [fact for fact in self.facts if self._kind(fact) == kind])
        return found

    def ask(self, statement: Statement, chart: bool = False) -> Answer | Answers:
        """Work out a question, and add it to the conclusions."""
        self.vocabulary.source = statement.source
        typed = self.vocabulary.number(statement.tree)
        name, tree = written(typed), self.vocabulary.expanded(typed)
        self.scope.context.used = {}
        steps = len(self.work.entries)
        if self.engines and written(tree) != name and isinstance(tree, Call) and tree.name in QUESTIONS:
            self.work.state("Put in the definitions", name, tidy(tree))
        if isinstance(tree, Call) and tree.name in QUESTIONS and is_random(tree) and self._kind(tree) == "law":
            return self._by_level(name, tree)
        try:
            value = self._evaluate(name, tree)
        except NoValue as reason:
            self.work.note("{} does not exist. {}", Sym(name), str(reason))
            self.work.conclude(Sym(name), None)
            return None
        if len(self.work.entries) == steps:
            self.work.explain("{} is known from above.", Sym(name))
        if chart and isinstance(tree, Call) and tree.name == "P" and self._kind(tree) == "law":
            (event,), conditions = parts_of(tree)
            if not conditions and not questions_in(event):
                self.work.show(lambda: event_chart(self.scope.laws, event))
        *others, last = [*self.scope.context.used] or [""]
        methods = " and ".join(filter(None, [", ".join(others), last]))
        self.work.conclude(Sym(name), value, say("By {}.", methods) if methods else None)
        return value

    def _evaluate(self, name: str, tree: Expr) -> Number:
        def answered(node: Expr) -> Expr | None:
            if (
                isinstance(node, Call)
                and node.name in QUESTIONS
                and not (is_random(node) and self._kind(node) == "law")
            ):
                return self.engines[self._kind(node)].answer(node)
            if is_event(node) and not variables(rewrite(node, lambda n: ZERO if n in questions_in(node) else None)):
                raise InputError("A comparison is neither a question nor a fact. A fact is an equation: P(A) = 0.3.")
            if isinstance(node, Sym) or is_event(node) or (isinstance(node, Call) and node.name in QUESTIONS):
                example = f"P({written(node)})" if is_event(node) else f"E[{written(node)}]"
                raise InputError(f"{written(node)} is not a number. Ask about it, as in {example}.")
            return None

        formula = rewrite(tree, answered)
        return formula.value if isinstance(formula, Sym) else self.work.let(name, formula, "Arithmetic").value

    def _by_level(self, name: str, question: Call) -> Answers:
        """E[X | Y] has a value for each value of Y."""
        questions = Questions(self.scope)
        levels = questions.levels(question)
        if not levels:
            raise InputError(
                f"{name} is a random variable with too many values to list. Ask about it, as in E[{name}]."
            )
        function = questions.random_variable(question)
        found = {}
        for row in levels:
            value = require_value(compiled(function.operator(*map(literal, row)))(()))
            found[",".join(label_text(literal(level)) for level in row)] = value
        self.work.conclude(Sym(name), "a random variable, with the values in the table above")
        return found


def solve_problem(
    work: Work, statements: Sequence[Statement], read_call: CallReader, known: Problem | None = None
) -> None:
    """`known` is a problem that has its variables already."""
    problem = known or Problem(work)
    facts = sorted((s for s in statements if s.kind == "fact"), key=lambda s: not is_event(s.tree))
    questions = [s for s in statements if s.kind == "question"]
    if facts:
        stated = variables(*(s.tree for s in statements if s.kind in ("fact", "definition")))
        problem.vocabulary.open = set(stated) - {name for s in statements for name in s.names}
        problem.vocabulary.whole = set(variables(*(s.tree for s in facts if not is_event(s.tree))))
    for statement in (s for s in statements if s.names):
        with _blaming(statement):
            problem.define(statement, read_call)
    for statement in facts:
        with _blaming(statement):
            problem.state(statement)
    problem.vocabulary.open = set()
    work.main = "value"
    if problem.engines:
        for number, statement in enumerate(questions, 1):
            if len(questions) > 1:
                work.heading("Question {}: {}", number, statement.source.strip())
            with _blaming(statement):
                value = problem.ask(statement, chart=len(questions) == 1)
            work.answer("value", value)
            work.answer(("values", str(number)), value)


@contextmanager
def _blaming(statement: Statement) -> Iterator[None]:
    """Put the statement before a refusal that does not show it."""
    try:
        yield
    except InputError as error:
        if "at column" not in str(error):
            error.args = (f"'{shorten(statement.source.strip())}': {error}",)
        raise
