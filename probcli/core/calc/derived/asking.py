"""Questions about a whole law. Each is given its letter, and most then come down to a P or an E."""

from itertools import chain, count
from typing import NamedTuple

from probcli.core.calc.language.law_questions import DENSITY, MASS, is_about_law
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.names import Vocabulary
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
    parts_of,
    relation,
    variables,
    written,
)
from probcli.core.calc.laws.values import is_count, is_discrete, lattice_of, listed
from probcli.core.calc.methods.observing import observe
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import avoiding, density_name
from probcli.core.calc.questions import Questions
from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Num, Sym, rewrite
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.numbers import divide, is_whole
from probcli.core.numeric.real import Number
from probcli.core.solution.answers import Answers

_OPERATORS = {"pdf": (DENSITY, "="), "pmf": (MASS, "="), "cdf": (P, "<=")}
# A law with so many values is given one value at a time.
_FEW_VALUES = 12


class AskedLaw(NamedTuple):
    """A question that is a pdf, pmf or cdf as a formula in a letter.

    The law of Y = 2X + 1 is worked as that of the count (Y − 1)/2. Its letter then `stands_for` (y − 1)/2.
    """

    kind: str
    subject: Expr
    letter: str
    stands_for: Expr | None = None


class LawQuestions:
    """Answers to pdf(…), median(…) and the like, about the variables of a scope."""

    def __init__(self, vocabulary: Vocabulary, scope: Scope) -> None:
        self.vocabulary, self.scope = vocabulary, scope
        # The question at hand, if it is a whole law; and each such that has been met.
        self.asked: AskedLaw | None = None
        self._met: dict[Expr, AskedLaw] = {}
        # The letters at which densities have been asked for, whose single points do not matter.
        self.smooth: set[str] = set()
        # Those that stand for the values of something that is no count.
        self.real: set[str] = set()
        # Whether the answers serve only to check a formula against.
        self.is_check = False

    def as_table(self, typed: Expr) -> Answers | None:
        """The answer to a pmf that has finitely many values and no letters."""
        if not (isinstance(typed, Call) and typed.name in ("pdf", "pmf") and len(parts_of(typed)[0]) == 1):
            return None
        subject, given = self._parts(typed)
        if not is_discrete(subject, self.scope.laws) or self.vocabulary.parameters:
            return None
        from probcli.core.calc.derived.tables import finite_law, show_pmf

        chances = finite_law(self.scope, subject, given)
        return None if chances is None else show_pmf(self.scope.work, typed, chances)

    def with_letters(self, typed: Expr) -> Expr:
        """The question with cdf(Y) as P(Y ≤ y), mgf(Y) as E[exp(tY)], and so on."""
        lowered = self._on_a_lattice(typed) or self.with_letters_inside(typed)
        self.asked = self._met.get(typed)
        return lowered

    def _on_a_lattice(self, call: Expr) -> Expr | None:
        """The pmf of something whose values are a·k + b as P(Y = a·k + b), and its cdf likewise."""
        if not (isinstance(call, Call) and call.name in _OPERATORS):
            return None
        (shown, *typed_value), conditions = parts_of(call)
        subject, (at,) = self._parts(call)[0], typed_value or [Label(self.free_letter(shown))]
        if not isinstance(at, Label) or at.name in self.vocabulary.letters or not is_discrete(subject, self.scope.laws):
            return None
        letter, lattice = self._counting_letter(at.name), lattice_of(subject, self.scope.laws)
        # Once the letter is in use it stays so, even where a check gives the other letters values that need none.
        if not lattice or not (letter in self.vocabulary.letters or self._needs_lattice(subject, *lattice)):
            return None
        (step, start), k = lattice, self.vocabulary.letter(letter).number
        require_whole(k)
        count, k_at = (Polynomial.of(value - start).scaled(divide(1, step)).tree() for value in (shown, Sym(at.name)))
        self._met[call] = law = AskedLaw(self._kind_of_law(call.name, shown, subject), count, letter, k_at)
        operator, sign = _OPERATORS[law.kind]
        value = Num(step * k + start)
        self.scope.work.explain("Each value of {} is {} for a whole number {}.", shown, value, Sym(letter))
        return ask(operator, relation(shown, sign, value), given=all_of(conditions))

    def _counting_letter(self, other: str) -> str:
        """A letter that the problem nowhere has, and that is not this `other` one."""
        taken = {other, *self.vocabulary.names, *self.vocabulary.words.letters}
        return next((letter for letter in "kjmi" if letter not in taken), "k1")

    def _needs_lattice(self, subject: Expr, step: Number, start: Number) -> bool:
        """Whether its values are not simply the whole numbers, and are too many to take one at a time."""
        has_few_values = 0 < len(listed(subject, self.scope.laws) or ()) <= _FEW_VALUES
        return not (has_few_values or (step == 1 and is_whole(start)))

    def with_letters_inside(self, tree: Expr) -> Expr:
        """The same for a part of a question."""
        return rewrite(tree, lambda node: self._lowered(node) if is_about_law(node) else None)

    def _lowered(self, call: Call) -> Expr:
        if call.name not in (*_OPERATORS, "mgf"):
            return call
        (shown, *typed_value), conditions = parts_of(call)
        subject, given = self._parts(call)[0], all_of(conditions)
        (at,) = typed_value or [Label(self.free_letter(Sym("T") if call.name == "mgf" else shown))]
        value = self.vocabulary.letter(at.name) if isinstance(at, Label) else at
        if call.name == "mgf":
            return ask(E, ops.exp(value * shown), given=given)
        kind = self._kind_of_law(call.name, shown, subject)
        if isinstance(at, Label):
            self._met[call] = AskedLaw(kind, shown, at.name)
            if kind != "cdf":
                self._as_value_of(subject, at.name)
            if not is_count(subject, self.scope.laws):
                self.real.add(at.name)
        operator, sign = _OPERATORS[kind]
        return ask(operator, relation(shown, sign, value), given=given)

    def _kind_of_law(self, typed: str, shown: Expr, subject: Expr) -> str:
        """The pdf of something discrete is taken to mean its pmf."""
        if not variables(subject):
            raise InputError(f"{written(shown)} is a constant, and not a random variable.")
        if typed != "cdf" and is_discrete(subject, self.scope.laws):
            return "pmf"
        if typed == "pmf":
            raise InputError(f"{written(shown)} is not discrete, so it has no pmf. Ask for its pdf or its cdf.")
        return typed

    def _as_value_of(self, subject: Expr, letter: str) -> Num:
        """A letter for a value of the subject: whole for a count, and smooth for something continuous."""
        value = self.vocabulary.letter(letter)
        if is_count(subject, self.scope.laws):
            require_whole(value.number)
        elif not is_discrete(subject, self.scope.laws):
            self.smooth.add(letter)
        return value

    def name_of(self, typed: Expr) -> str:
        """The question as it is written: f_Y(y) for the density of Y at y."""
        if isinstance(typed, Call) and typed.name == DENSITY.name:
            return density_name(*map(all_of, parts_of(typed)))
        return written(typed)

    def free_letter(self, subject: Expr) -> str:
        """The letter for a value of the subject: its name in lower case, unless that is no letter or is taken."""
        own = letter_named(subject.name.lower()) if isinstance(subject, Sym) else None
        taken = {*self.vocabulary.names, *self.vocabulary.found, *self.vocabulary.parameters}
        choices = chain([own or "z", *"zkuvws"], (f"z{number}" for number in count(1)))
        return next(letter for letter in choices if letter not in taken)

    def at_letters(self, question: Call) -> Call:
        """E[X | Y] as E[X | Y = y]."""

        def at_letter(part: Expr) -> Expr:
            letter = self.free_letter(part)
            value = self._as_value_of(self._plain(part), letter)
            self.vocabulary.parameters.add(letter)
            return ops.equals(part, value)

        subjects, conditions = parts_of(question)
        events = [part if is_event(part) else at_letter(part) for part in conditions]
        return ask(question.operator, *subjects, given=all_of(events))

    def with_numbers(self, tree: Expr) -> Expr:
        """The tree with each median, density and the like inside it replaced by its value."""
        return rewrite(tree, lambda node: Num(self.answer(node).value) if is_about_law(node) else None)

    def _plain(self, tree: Expr) -> Expr:
        tree = self.with_numbers(self.with_letters_inside(self.vocabulary.expanded(tree)))
        if strangers := [name for name in variables(tree) if name not in self.scope.laws]:
            raise InputError(f"{strangers[0]} is known only through facts. This needs its distribution, after ~.")
        return fold(Questions(self.scope).settled(tree))

    def _parts(self, call: Call) -> tuple[Expr, Expr]:
        subjects, conditions = parts_of(call)
        return self._plain(subjects[0]), self._plain(all_of(conditions))

    def _number(self, tree: Expr) -> Number:
        if not isinstance(number := self._plain(tree), Num):
            raise InputError(f"Expected a number or a letter, not {written(tree)}.")
        return number.number

    def whether(self, claim: Call) -> bool:
        """The answer to `independent(X, Y)?` and the like, which is also concluded."""
        from probcli.core.calc.derived.independence import whether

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
        from probcli.core.calc.derived.densities import density, mass
        from probcli.core.calc.derived.quantiles import quantile

        name, (subjects, conditions) = name or self.name_of(call), parts_of(call)
        if call.name in ("median", "quantile"):
            subject, given = self._parts(call)
            q = self._number(subjects[1]) if call.name == "quantile" else divide(1, 2)
            return quantile(*self._conditioned(subject, given), name, q)
        shown, value = subjects[0].args  # type: ignore[attr-defined]
        subject, at, given = self._plain(shown), self._number(value), self._plain(all_of(conditions))
        scope, subject, given = self._conditioned(subject, given)
        if call.name == DENSITY.name:
            return density(scope, subject, given, name, at, self.is_check)
        return mass(scope, subject, given, name, at)

    def _conditioned(self, subject: Expr, given: Expr) -> tuple[Scope, Expr, Expr]:
        """The scope, subject and condition that are left once a condition such as X = 1 has changed the laws."""
        with avoiding(list(self.vocabulary.letters.keys() - self.smooth)):
            observation = observe(self.scope, given)
        if observation:
            return self.scope.with_laws(observation.laws), fold(subject, observation.known), ALWAYS
        return self.scope, subject, given
