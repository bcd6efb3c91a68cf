"""Means and variances that are known given events, such as E[T | A] = 0.3, put together by total expectation."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import combinations

from probcli.core.calc.facts.atoms import stated
from probcli.core.calc.facts.equations import fixes_letters
from probcli.core.calc.facts.event_facts import EventFacts
from probcli.core.calc.facts.moment_facts import MomentFacts
from probcli.core.calc.facts.moments import is_impossible
from probcli.core.calc.facts.refusals import Contradiction, LeftOpen, as_text
from probcli.core.calc.language.trees import (
    ALWAYS,
    QUESTIONS,
    SD,
    VAR,
    E,
    P,
    all_of,
    ask,
    equal_within_error,
    is_event,
    parts_of,
    questions_in,
    written,
)
from probcli.core.calc.methods.scope import Scope
from probcli.core.errors import InputError, Limit
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import combination
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, rewrite, substituted, sum_of
from probcli.core.formula.polynomials import Polynomial
from probcli.core.numeric.real import Number

CONDITIONS = Limit(12, "conditions in facts about conditional means")


def _is_linked(fact: Call) -> bool:
    """Whether it gives a conditional mean in terms of other means."""
    match fact:
        case Call("=", (Call("E", (Call("|"),)), formula)):
            return bool(questions_in(formula))
    return False


def _over_terms(subject: Expr, atoms: int, means: Mapping[tuple[Expr, int], Number]) -> Number | None:
    """A mean by linearity, if each term's is among the `means` under the same condition."""
    total: Number = 0
    for monomial, coefficient in Polynomial.of(subject).terms.items():
        mean = means.get((Polynomial([(monomial, 1)]).tree(), atoms)) if monomial else 1
        if mean is None:
            return None
        total += coefficient * mean
    return total


class ConditionalMeans(MomentFacts):
    """The facts with no condition go to `MomentFacts`, which also answers whatever they settle."""

    def __init__(self, scope: Scope, names: Sequence[str], facts: Sequence[Call], events: EventFacts) -> None:
        given = {question: value for question, value in stated(facts).items() if parts_of(question)[1]}
        linked = list(filter(_is_linked, facts))
        super().__init__(scope, names, [fact for fact in facts if fact.args[0] not in given and fact not in linked])
        self.events = events
        self.known: dict[tuple[str, Expr, int], Sym] = {}
        self.conditions: dict[int, Expr] = {}
        for question, value in [*given.items(), *self.moments.stated.items()]:
            (subject, *_), conditions = parts_of(question)
            condition = all_of(conditions)
            self.conditions.setdefault(self._atoms(condition), condition)
            first = self.known.setdefault(
                self._key(question.operator, subject, condition), Sym(written(question), value)
            )
            if question.name in ("E", "Var", "SD") and not equal_within_error(first.value, value):
                raise Contradiction(f"The facts give {first.name} two values.")
            if is_impossible(VAR(subject) if question.name == "SD" else question.operator(subject), value):
                raise Contradiction(f"{written(question)} cannot be negative.")
        # Means that are stated in terms of others, each as its formula.
        self.linked: dict[tuple[str, Expr, int], Expr] = {}
        for fact in linked:
            self._link(*fact.args)
        CONDITIONS.check(len(self.conditions))
        for subject in dict.fromkeys(subject for _, subject, _ in self.linked):
            self._solve_first_step(subject)
        self._check()

    def _link(self, question: Expr, formula: Expr) -> None:
        assert isinstance(question, Call)
        (subject,), conditions = parts_of(question)
        key = self._key(E, subject, condition := all_of(conditions))
        if key in self.known or key in self.linked:
            raise InputError(f"The facts give {written(question)} twice. Keep one.")
        self.conditions.setdefault(self._atoms(condition), condition)
        self.linked[key] = formula

    def _solve_first_step(self, subject: Expr) -> None:
        """With facts such as E[T | B] = 5 + E[T], total expectation is an equation for E[T]. That gives the rest."""
        whole, unknown = self._key(E, subject, ALWAYS), Sym(written(E(subject)))

        def symbol(node: Expr) -> Expr | None:
            if node == E(subject):
                return self.known.get(whole, unknown)
            if isinstance(node, Call) and node.name in QUESTIONS:
                return (self.events if node.name == "P" else self).answer(node)
            return None

        own = {key: formula for key, formula in self.linked.items() if key[1] == subject}
        self.conditions.setdefault(self._atoms(ALWAYS), ALWAYS)
        if whole not in self.known and self.moments.value(E(subject)) is not None:
            self.known[whole] = super().answer(E(subject))
        if whole not in self.known:
            self.known[whole] = self._fixed_point(subject, unknown, {k: rewrite(f, symbol) for k, f in own.items()})
        for key, formula in own.items():
            name = written(ask(E, subject, given=self.conditions[key[2]]))
            with self.work.aside():
                self.known[key] = self.work.let(name, rewrite(formula, symbol), "Put it in")

    def _fixed_point(self, subject: Expr, unknown: Sym, formulas: Mapping[tuple[str, Expr, int], Expr]) -> Sym:
        everything = self._atoms(ALWAYS)
        if not (cases := next(self._splits(subject, everything, within=everything, also=formulas), None)):
            raise LeftOpen(
                f"The facts leave {unknown.name} open. Give the mean in each case, for cases that cover all."
            )
        means = [formulas.get(self._key(E, subject, case)) or self._find(E, subject, case) for case in cases]
        average = sum_of(mean * self._chance(case, ALWAYS) for mean, case in zip(means, cases, strict=True))
        line = Polynomial.of(substituted(average))
        slope = line.slopes.get(unknown, 0)
        if not line.is_linear or set(line.atoms) - {unknown} or slope >= 1:
            raise InputError(f"{unknown.name} can be found from a + b·{unknown.name} only, where b averages below 1.")
        self.work.state("Law of total expectation", unknown, average, substituted(average), line.tree())
        remark = "The mean is taken to be finite."
        return self.work.let(unknown.name, Num(line.constant) / (1 - Num(slope)), "Solve the equation", remark=remark)

    def _atoms(self, event: Expr) -> int:
        return self.events.space.mask(event) & self.events.knowledge.possible

    def _key(self, question: Operator, subject: Expr, condition: Expr) -> tuple[str, Expr, int]:
        return question.name, subject, self._atoms(condition)

    def _check(self) -> None:
        """A mean that the facts settle must be the average over its cases, and the sum over its terms."""
        means = {(subject, atoms): known.value for (kind, subject, atoms), known in self.known.items() if kind == "E"}
        everything = self._atoms(ALWAYS)
        for subject in dict.fromkeys(subject for subject, _ in means):
            if (settled := self.moments.value(E(subject))) is not None:
                means.setdefault((subject, everything), settled)
        for (subject, atoms), mean in means.items():
            condition = self.conditions.get(atoms, ALWAYS)
            name = written(ask(E, subject, given=condition))
            others = {"cases": self._over_cases(subject, condition), "terms": _over_terms(subject, atoms, means)}
            for parts, other in others.items():
                if not (other is None or equal_within_error(other, mean) or fixes_letters(f"From {name}", other, mean)):
                    raise Contradiction(f"The facts contradict each other: its {parts} make {name} {as_text(other)}.")

    def _over_cases(self, subject: Expr, condition: Expr) -> Number | None:
        """A mean by total expectation, if the facts give it in each case and settle the cases' probabilities."""
        atoms = self._atoms(condition)
        cases = next(self._splits(subject, atoms, within=atoms), ())
        chances = [self.events.knowledge.value(self._atoms(case), atoms) for case in cases]
        return self._average(subject, cases, condition).value if cases and None not in chances else None

    def answer(self, question: Call) -> Sym:
        (subject, *_), conditions = parts_of(question)
        if not conditions:
            try:
                return super().answer(question)
            except LeftOpen:
                if question.name not in ("E", "Var", "SD"):
                    raise
        if question.name not in ("E", "Var", "SD") or not all(map(is_event, conditions)):
            raise InputError(f"{written(question)} cannot be found from facts alone. Define the variables with ~.")
        self.scope.use("the law of total expectation")
        return self._find(question.operator, subject, all_of(conditions))

    def _find(self, question: Operator, subject: Expr, condition: Expr) -> Sym:
        key = self._key(question, subject, condition)
        if key not in self.known:
            name = written(ask(question, subject, given=condition))
            title, formula = self._rule(name, question, subject, condition)
            self.known[key] = self.work.let(name, formula, title)
            if is_impossible(question(subject), self.known[key].value):
                raise Contradiction(f"The facts contradict each other: they make {name} negative.")
        return self.known[key]

    def _spread(self, subject: Expr, condition: Expr) -> Expr | None:
        """The variance, if that or the sd is known."""
        sd = self.known.get(self._key(SD, subject, condition))
        return self.known.get(self._key(VAR, subject, condition), sd and sd**2)

    def _rule(self, name: str, question: Operator, subject: Expr, condition: Expr) -> tuple[str, Expr]:
        def mean(tree: Expr) -> Sym:
            return self._find(E, tree, condition)

        if question == SD:
            return "Standard deviation", ops.sqrt(self._find(VAR, subject, condition))
        if question == VAR:
            spread = self._spread(subject, condition)
            return "Variance", spread or mean(subject**2) - mean(subject) ** 2
        match subject:
            case Call("^", (base, Num(2))) if spread := self._spread(base, condition):
                return "Second moment from the variance", spread + mean(base) ** 2
        terms = Polynomial.of(subject)
        if terms.tree() != subject or len(terms.terms) > 1 or set(terms.terms.values()) != {1}:
            summands = [(c, mean(Polynomial([(m, 1)]).tree())) if m else (c,) for m, c in terms.terms.items()]
            return "Linearity of expectation", combination(summands)
        return self._by_cases(name, subject, condition)

    def _by_cases(self, name: str, subject: Expr, condition: Expr) -> tuple[str, Expr]:
        atoms = self._atoms(condition)
        if cases := next(self._splits(subject, atoms, within=atoms), None):
            return "Law of total expectation", self._average(subject, cases, condition)
        for around, whole in self.conditions.items():
            is_around = around & atoms == atoms != around and self._is_given(subject, whole)
            if is_around and (cases := next(self._splits(subject, around & ~atoms, within=around), None)):
                rest = self._find(E, subject, whole) - self._average(subject, cases, whole)
                return "Law of total expectation, rearranged", rest / self._chance(condition, whole)
        raise LeftOpen(f"The facts leave {name} open. Give the mean in each case, for cases that cover all.")

    def _is_given(self, subject: Expr, condition: Expr) -> bool:
        match subject:
            case Call("^", (base, Num(2))) if self._spread(base, condition):
                return True
        return self._key(E, subject, condition) in self.known

    def _splits(self, subject: Expr, atoms: int, within: int, also: Container[object] = ()) -> Iterator[Sequence[Expr]]:
        """The ways to cut a set of atoms into cases, each smaller than `within`, in which the mean is given.

        It counts as given for the keys in `also` too.
        """
        inside = [mask for mask in self.conditions if mask & atoms == mask not in (0, within)]
        parts = [
            mask for mask in inside if self._is_given(subject, self.conditions[mask]) or ("E", subject, mask) in also
        ]
        for size in range(1, len(parts) + 1):
            for group in combinations(parts, size):
                if sum(group) == atoms and sum(map(int.bit_count, group)) == atoms.bit_count():
                    yield [self.conditions[mask] for mask in group]

    def _chance(self, event: Expr, condition: Expr) -> Sym:
        return self.events.answer(ask(P, event, given=condition))

    def _average(self, subject: Expr, cases: Sequence[Expr], condition: Expr) -> Expr:
        return sum_of(self._find(E, subject, case) * self._chance(case, condition) for case in cases)
