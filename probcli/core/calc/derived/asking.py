"""Questions about a whole law. Each is given its letter, and most then come down to a P or an E."""

from itertools import chain, count
from typing import NamedTuple

from probcli.core.calc.derived.densities import density, from_record
from probcli.core.calc.derived.families import known_family
from probcli.core.calc.derived.independence import whether
from probcli.core.calc.derived.quantiles import quantile
from probcli.core.calc.derived.tables import finite_law
from probcli.core.calc.derived.values import is_count, is_discrete
from probcli.core.calc.language.law_questions import DENSITY, MASS, is_about_law
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.names import Vocabulary, label_text
from probcli.core.calc.language.statements import INDEPENDENT
from probcli.core.calc.language.trees import (
    ALWAYS,
    E,
    Label,
    P,
    all_of,
    ask,
    fold,
    is_event,
    literal,
    parts_of,
    relation,
    tidy,
    variables,
    written,
)
from probcli.core.calc.methods.observing import observe
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.questions import Questions
from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Num, Sym, rewrite
from probcli.core.numeric.numbers import divide, to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.answers import Answers
from probcli.core.solution.blocks import Chart, Series
from probcli.core.solution.tables import table

# A longer table is not repeated in the answer.
_MOST_CONCLUSIONS = 12
_OPERATORS = {"pdf": DENSITY, "pmf": MASS, "cdf": P}


class AskedLaw(NamedTuple):
    """A question that is a pdf, pmf or cdf as a formula in a letter."""

    kind: str
    subject: Expr
    letter: str


class LawQuestions:
    """Answers to pdf(…), median(…) and the like, about the variables of a scope."""

    def __init__(self, vocabulary: Vocabulary, scope: Scope) -> None:
        self.vocabulary, self.scope = vocabulary, scope
        # The question at hand, if it is a whole law.
        self.asked: AskedLaw | None = None
        # The letters at which densities have been asked for, whose single points do not matter.
        self.smooth: set[str] = set()
        # Whether the answers serve only to check a formula against.
        self.is_check = False

    def as_table(self, typed: Expr) -> Answers | None:
        """The answer to a pmf that has finitely many values and no letters."""
        if not (isinstance(typed, Call) and typed.name in ("pdf", "pmf") and len(parts_of(typed)[0]) == 1):
            return None
        subject, given = self._parts(typed)
        if not is_discrete(subject, self.scope.laws) or self.vocabulary.parameters:
            return None
        chances = finite_law(self.scope, subject, given)
        if chances is None:
            return None
        (shown,), conditions = parts_of(typed)
        work, texts = self.scope.work, [label_text(literal(value)) for value in chances]
        names = {x: ask(P, relation(shown, "=", literal(x)), given=all_of(conditions)) for x in chances}
        work.state(
            "The pmf",
            written(ask(P, relation(shown, "=", Label("x")), given=all_of(conditions))),
            Label("the total probability of the outcomes that give x"),
        )
        work.show(table(None, [shown, "Probability"], list(chances), lambda x: [literal(x), Num(chances[x])]))
        bars = Series(written(shown), "bars", texts, [to_float(chance) for chance in chances.values()])
        work.extra(Chart(f"Distribution of {written(shown)}", written(shown), "probability", (bars,)))
        if len(chances) > _MOST_CONCLUSIONS:
            work.conclude(Sym(written(typed)), "the table above")
        for value in chances if len(chances) <= _MOST_CONCLUSIONS else ():
            work.conclude(tidy(names[value]), chances[value])
        return dict(zip(texts, chances.values(), strict=True))

    def with_letters(self, typed: Expr) -> Expr:
        """The question with cdf(Y) as P(Y ≤ y), mgf(Y) as E[exp(tY)], and so on."""
        self.asked = None

        def lowered(node: Expr) -> Expr | None:
            return self._lowered(node, is_whole_question=node is typed) if is_about_law(node) else None

        return rewrite(typed, lowered)

    def _lowered(self, call: Call, is_whole_question: bool) -> Expr:
        if call.name not in ("pdf", "pmf", "cdf", "mgf"):
            return call
        (shown, *typed_value), conditions = parts_of(call)
        subject, given = self._parts(call)[0], all_of(conditions)
        at = typed_value[0] if typed_value else Label(self.free_letter(Sym("T") if call.name == "mgf" else shown))
        letter, laws = at.name if isinstance(at, Label) else "", self.scope.laws
        at = self.vocabulary.letter(letter) if letter else at
        if call.name == "mgf":
            return ask(E, ops.exp(at * shown), given=given)
        if not variables(subject):
            raise InputError(f"{written(shown)} is a constant, and not a random variable.")
        kind = "cdf" if call.name == "cdf" else "pmf" if is_discrete(subject, laws) else "pdf"
        if call.name == "pmf" and kind == "pdf":
            raise InputError(f"{written(shown)} is not discrete, so it has no pmf. Ask for its pdf or its cdf.")
        if letter and kind == "pdf":
            self.smooth.add(letter)
        if letter and kind == "pmf" and is_count(subject, laws):
            require_whole(at.value)
        if letter and is_whole_question:
            self.asked = AskedLaw(kind, shown, letter)
        return ask(_OPERATORS[kind], relation(shown, "<=" if kind == "cdf" else "=", at), given=given)

    def name_of(self, typed: Expr) -> str:
        """The question as it is written: f(y) for the density of Y at y."""
        name, asked = written(typed), self.asked
        if asked and asked.kind == "pdf" and written(asked.subject).lower() == asked.letter:
            return name.replace(f"{written(asked.subject)} = ", "", 1)
        return name

    def free_letter(self, subject: Expr) -> str:
        """The letter for a value of the subject: its name in lower case, unless that is no letter or is taken."""
        own = letter_named(subject.name.lower()) if isinstance(subject, Sym) else None
        taken = {*self.vocabulary.names, *self.vocabulary.found, *self.vocabulary.parameters}
        choices = chain([own or "z", *"zkuvws"], (f"z{number}" for number in count(1)))
        return next(letter for letter in choices if letter not in taken)

    def at_letters(self, question: Call) -> Call:
        """E[X | Y] as E[X | Y = y]."""
        subjects, conditions = parts_of(question)
        events = []
        for part in conditions:
            if not is_event(part):
                letter = self.free_letter(part)
                value, key = self.vocabulary.letter(letter), self._plain(part)
                self.vocabulary.parameters.add(letter)
                if is_count(key, self.scope.laws):
                    require_whole(value.number)
                elif not is_discrete(key, self.scope.laws):
                    self.smooth.add(letter)
            events.append(part if is_event(part) else ops.equals(part, value))
        return ask(question.operator, *subjects, given=all_of(events))

    def with_numbers(self, tree: Expr) -> Expr:
        """The tree with each median, density and the like inside it replaced by its value."""
        return rewrite(tree, lambda node: Num(self.answer(node).value) if is_about_law(node) else None)

    def _plain(self, tree: Expr) -> Expr:
        tree = self.with_numbers(self.with_letters_inside(self.vocabulary.expanded(tree)))
        if strangers := [name for name in variables(tree) if name not in self.scope.laws]:
            raise InputError(f"{strangers[0]} is known only through facts. This needs its distribution, after ~.")
        return fold(Questions(self.scope).settled(tree))

    def with_letters_inside(self, tree: Expr) -> Expr:
        return rewrite(tree, lambda node: self._lowered(node, False) if is_about_law(node) else None)

    def _parts(self, call: Call) -> tuple[Expr, Expr]:
        subjects, conditions = parts_of(call)
        return self._plain(subjects[0]), self._plain(all_of(conditions))

    def _number(self, tree: Expr) -> Number:
        if not isinstance(number := self._plain(tree), Num):
            raise InputError(f"Expected a number or a letter, not {written(tree)}.")
        return number.number

    def whether(self, claim: Call) -> bool:
        """The answer to `independent(X, Y)?` and the like, which is also concluded."""
        members, conditions = parts_of(claim)
        if len(members) < 2 or (conditions and claim.name != INDEPENDENT):
            raise InputError(f"Write {claim.name}(A, B)?, with two or more names.")
        read = self.vocabulary.event_or_value if claim.name == INDEPENDENT else self.vocabulary.event
        members, given = [read(member) for member in members], all_of(map(self.vocabulary.event, conditions))
        holds, reason = whether(self.scope, claim.name, [self._plain(m) for m in members], self._plain(given))
        self.scope.work.conclude(Sym(written(ask(claim.operator, *members, given=given))), holds, reason)
        return holds

    def answer(self, call: Call, name: str = "") -> Sym:
        """The value of a quantile, or of a density or pmf at a point."""
        name, (subjects, conditions) = name or written(call), parts_of(call)
        if call.name in ("median", "quantile"):
            subject, given = self._parts(call)
            q = self._number(subjects[1]) if call.name == "quantile" else divide(1, 2)
            return quantile(*self._conditioned(subject, given), name, q)
        shown, value = subjects[0].args  # type: ignore[attr-defined]
        subject, at, given = self._plain(shown), self._number(value), self._plain(all_of(conditions))
        scope, subject, given = self._conditioned(subject, given)
        if call.name == DENSITY.name:
            return density(scope, subject, given, name, at, self.is_check)
        if member := known_family(scope, subject, given):
            return from_record(scope, name, member, at)
        return Questions(scope).find(P, ops.equals(subject, at), given=given)

    def _conditioned(self, subject: Expr, given: Expr) -> tuple[Scope, Expr, Expr]:
        """The scope, subject and condition that are left once a condition such as X = 1 has changed the laws."""
        if observation := observe(self.scope, given):
            return self.scope.with_laws(observation.laws), fold(subject, observation.known), ALWAYS
        return self.scope, subject, given
