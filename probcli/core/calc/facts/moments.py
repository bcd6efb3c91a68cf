"""Variables that are known only through facts about their means, variances and covariances.

Every question about a polynomial in them expands into a polynomial in E[X], Var[X], Cov[X, Y] and higher moments.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

from probcli.core.calc.facts.atoms import stated
from probcli.core.calc.facts.equations import fixes_letters
from probcli.core.calc.facts.refusals import Contradiction
from probcli.core.calc.language.statements import AT_MOST, COPIES, INDEPENDENT, of_kind
from probcli.core.calc.language.trees import (
    CORR,
    COV,
    QUESTIONS,
    VAR,
    E,
    equal_within_error,
    fold,
    parts_of,
    questions_in,
    variables,
    written,
)
from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, product_of, rewrite
from probcli.core.formula.polynomials import CONSTANT, Monomial, Polynomial, factors_of
from probcli.core.numeric.numbers import divide, is_whole, sqrt
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work


@dataclass(frozen=True)
class Moment(Sym):
    """An unknown number, such as E[X], as against a variable."""


def _unknown(question: Expr) -> Polynomial:
    return Polynomial.atom(Moment(written(question)))


def _constant(value: Number) -> Polynomial:
    return Polynomial([(CONSTANT, value)])


def _degree(monomial: Monomial) -> int:
    return sum(power for _, power in monomial)


def is_impossible(question: Call, value: Number) -> bool:
    """Whether a variance, or the mean of an even power, is below 0."""
    is_negative = value < 0 and not equal_within_error(value, 0)
    match question:
        case Call("E", (Call("^", (_, Num(power))),)):
            return is_negative and is_whole(divide(power, 2))
    return is_negative and question.name == "Var"


class Moments:
    """The facts, solved as far as they go. Steps for the moments that follow from them are put on `work`."""

    def __init__(self, names: Sequence[str], facts: Sequence[Call], work: Work) -> None:
        self.names, self.work = names, work
        self.groups = [set(variables(fact)) for fact in of_kind(INDEPENDENT, facts)]
        self.copies = {fact.args[0]: fact.args[1:] for fact in of_kind(COPIES.name, facts)}
        self.groups += [{*variables(whole), name} for whole in self.copies for name in names]
        self.bounds = [fact.args for fact in of_kind(AT_MOST.name, facts)]
        # The moments whose values have been found, and the other equations, each solved for one term.
        self.known: dict[Expr, Number] = {}
        self.rows: dict[Monomial, Polynomial] = {}
        self.stated = stated(facts)
        self.equations = {fact: self._equation(fact) for fact in of_kind("=", facts)}
        self._shown: set[Call] = set()
        while self._from_single_fact() or self._by_elimination() or self._covariance_of_constant():
            pass
        self._check_stated()
        self._check_covariances()
        self._check_bounds()

    def expand(self, tree: Expr) -> Polynomial:
        """A formula with its questions written out in terms of single moments."""
        polynomial = Polynomial.of(fold(rewrite(tree, self._expanded_part)))
        if odd := [atom for atom in polynomial.atoms if not isinstance(atom, Sym)]:
            raise InputError(f"Means and variances say nothing of {written(odd[0])}. Define the variables with ~.")
        return polynomial

    def _expanded_part(self, node: Expr) -> Expr | None:
        match node:  # A root or a divisor has to be a known number, as in (X − E[X])/SD[X].
            case Call("SD", args) if (known := self.value(VAR(*args))) is not None:
                return Num(sqrt(known))
            case Call("sqrt", (inner,)) if questions_in(inner) and (known := self.value(inner)) is not None:
                return Num(sqrt(known))
            case Call("/", (top, bottom)) if questions_in(bottom) and (known := self.value(bottom)):
                return self.expand(top).scaled(divide(1, known)).tree()
            case Call(name) if name in QUESTIONS:
                return self._expanded_question(node).tree()
        return None

    def _expanded_question(self, question: Call) -> Polynomial:
        subjects, conditions = parts_of(question)
        if question.name == "P":
            raise InputError(f"Moments alone do not give {written(question)}. Use --approx, or define it with ~.")
        if conditions or question.name not in ("E", "Var", "Cov"):
            raise InputError(f"{written(question)} cannot be used here with facts alone. Define the variables with ~.")
        first, last = self.expand(subjects[0]), self.expand(subjects[-1])
        if question.name == "E":
            return self._mean(first)
        return self._mean(first * last) - self._mean(first) * self._mean(last)

    def _mean(self, polynomial: Polynomial) -> Polynomial:
        result = Polynomial()
        for monomial, coefficient in polynomial.terms.items():
            random = frozenset(factor for factor in monomial if type(factor[0]) is Sym)
            result += Polynomial([(monomial - random, coefficient)]) * self._raw(random)
        return result

    def _raw(self, monomial: Monomial) -> Polynomial:
        """The mean of a product of variables."""
        factors = [atom for atom, power in sorted(monomial, key=lambda f: written(f[0])) for _ in range(power)]
        if len(factors) < 2:
            return _unknown(E(*factors)) if factors else _constant(1)
        if len(monomial) > 1 and self.are_independent(variables(*factors)):
            return reduce(Polynomial.__mul__, (self._raw(frozenset({factor})) for factor in monomial))
        if len(factors) > 2:
            return _unknown(E(product_of(factors_of(monomial))))
        spread = VAR(factors[0]) if len(monomial) == 1 else COV(*factors)
        return _unknown(spread) + _unknown(E(factors[0])) * _unknown(E(factors[1]))

    def are_independent(self, names: Sequence[str]) -> bool:
        """Whether one fact says so."""
        return any(group.issuperset(names) for group in self.groups)

    def _equation(self, fact: Call) -> Polynomial:
        """A polynomial that is 0. A correlation's sign is put in once its variances are known."""
        match fact.args:
            case (Call("SD", args), Num(sd)):
                if sd < 0:
                    raise Contradiction
                return self.expand(VAR(*args)) - _constant(sd * sd)
            case (Call("Corr", (first, second)), Num(r)):
                if not -1 <= r <= 1:
                    raise Contradiction
                covariance, spread = self.expand(COV(first, second)), self.expand(VAR(first) * VAR(second))
                return covariance * covariance - spread.scaled(r * r) if r else covariance
        gap = self.expand(fact.args[0] - fact.args[1])
        if loose := variables(*gap.atoms):
            raise InputError(f"In {written(fact)}, {loose[0]} is a variable, and a fact must be about numbers.")
        return gap

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        """What is left of a polynomial once all that is known has been put in."""
        polynomial = self._with_known(polynomial)
        for pivot, row in self.rows.items():
            polynomial -= row.scaled(polynomial.terms.get(pivot, 0))
        return polynomial

    def value(self, tree: Expr) -> Number | None:
        """The value of a formula in questions, if the facts settle it."""
        rest = self.reduced(self.expand(tree))
        return None if rest.atoms else rest.constant

    def bound(self, tree: Expr) -> Expr:
        """The tree with its moments carrying their values."""
        return rewrite(tree, lambda node: Sym(node.name, self.known.get(node)) if isinstance(node, Moment) else None)

    def show_equations(self) -> None:
        """Write out the facts that no single step has used, with the known moments put in."""
        for fact, equation in self.equations.items():
            rest = self._with_known(equation)
            if rest.atoms and fact not in self._shown:
                self._shown.add(fact)
                unknowns = rest - _constant(rest.constant)
                self.work.state(f"From {written(fact)}", ops.equals(unknowns.tree(), -rest.constant))

    def _with_known(self, polynomial: Polynomial) -> Polynomial:
        return polynomial.replaced({atom: _constant(value) for atom, value in self.known.items()})

    def _from_single_fact(self) -> bool:
        """Find a moment from a fact in which it is the only unknown."""
        self.rows = {}
        for fact, equation in self.equations.items():
            left, right = self._rewritten_sides(fact)
            if left != fact.args[0]:
                equation = self.expand(left) - _constant(right.value)
            rest = self.reduced(equation)
            if len(rest.atoms) == 1 and rest.is_linear:
                ((atom, slope),) = rest.slopes.items()
                self.known[atom] = divide(-rest.constant, slope)
                if written(fact.args[0]) != written(atom):
                    self._show_solved(fact, left, right, atom)
                elif questions_in(right):
                    self._show_in_terms_of_others(fact, atom)
                return True
        return False

    def _rewritten_sides(self, fact: Call) -> tuple[Expr, Expr]:
        """The sides of a fact, with an SD turned into a variance, and a correlation into a covariance if it can be."""
        left, right = fact.args
        if not isinstance(right, Num):
            return left, right
        given = Sym(written(left), right.number)
        match left:
            case Call("SD", args):
                return VAR(*args), given**2
            case Call("Corr", args):
                variances = [Sym(written(VAR(side)), self.value(VAR(side))) for side in args]
                if all(variance.bound is not None for variance in variances):
                    if any(variance.value <= 0 for variance in variances):
                        raise Contradiction
                    return COV(*args), given * ops.sqrt(product_of(variances))
        return left, given

    def _show_in_terms_of_others(self, fact: Call, atom: Expr) -> None:
        """The step for a fact such as E[S] = 20·E[X]."""
        (question, _), formula = fact.args, self.expand(fact.args[1])
        title = f"From {written(fact)}"
        if isinstance(question, Call) and question.args[0] in self.copies:
            title = f"The {'mean' if question.name == 'E' else 'variance'}, from those of the independent copies"
        self.work.let(written(atom), self.known[atom] if atom in formula.atoms else self.bound(formula.tree()), title)

    def _show_solved(self, fact: Call, left: Expr, right: Expr, atom: Expr) -> None:
        """The step that finds a moment from left = right: rearranged if that is simple, and else as an equation."""
        title = f"From {written(fact.args[0])}"
        is_simple = not questions_in(right) and not (isinstance(left, Call) and left.name == "Corr")
        expansion = self.expand(left) if is_simple else Polynomial()
        others, *factors = expansion.in_powers_of(atom)
        if len(factors) != 1 or factors[0].atoms:
            equation = ops.equals(self.equations[fact].tree(), 0)
            self.work.let(written(atom), self.known[atom], title, remark=say("It solves {}.", equation))
            return
        formula = right - self.bound(others.tree()) if others.terms else right
        slope = factors[0].constant
        remark = say("Since {}.", ops.equals(left, expansion.tree())) if others.terms else None
        self.work.let(written(atom), formula if slope == 1 else formula / slope, title, remark=remark)

    def _by_elimination(self) -> bool:
        """Solve the equations together, and find a moment that they settle."""
        for fact, equation in self.equations.items():
            self._add_row(fact, self.reduced(equation))
        for pivot, row in self.rows.items():
            if len(pivot) != 1 or not set(row.terms) <= {pivot, CONSTANT}:
                continue
            ((atom, power),) = pivot
            if power == 1 or not row.constant:
                self.show_equations()
                self.known[atom] = self.work.let(written(atom), -row.constant, "Solve these equations").value
                return True
            if power % 2 == 0 and row.constant > 0:
                raise Contradiction
        return False

    def _add_row(self, fact: Call, row: Polynomial) -> None:
        if not row.atoms:
            if row.terms and not fixes_letters(f"From {written(fact)}", row.constant, 0):
                raise Contradiction
            return
        pivot = max(row.terms, key=_degree)
        row = row.scaled(divide(1, row.terms[pivot]))
        self.rows = {key: other - row.scaled(other.terms.get(pivot, 0)) for key, other in self.rows.items()}
        self.rows[pivot] = row

    def _covariance_of_constant(self) -> bool:
        for pair in combinations(map(Sym, sorted(self.names)), 2):
            covariance = Moment(written(COV(*pair)))
            if covariance not in self.known and any(self.known.get(Moment(written(VAR(x)))) == 0 for x in pair):
                self.known[covariance] = self.work.let(covariance.name, 0, "A constant has covariance 0").value
                return True
        return False

    def _check_stated(self) -> None:
        """No variance is negative, and each correlation has the sign of its covariance."""
        for question, value in self.stated.items():
            covariance = self.value(COV(*question.args)) if question.name == "Corr" else None
            if covariance is not None and (covariance > 0, covariance < 0) != (value > 0, value < 0):
                raise Contradiction
            if is_impossible(question, value):
                raise Contradiction

    def _check_bounds(self) -> None:
        """A mean lies within the bounds of its variable."""
        for low, high in self.bounds:
            if (gap := self.value(E(high - low))) is not None and gap < 0:
                raise Contradiction

    def _check_covariances(self) -> None:
        """The covariances that are known, and likewise the correlations, must be those of some variables."""
        symbols = [Sym(name) for name in self.names]
        covariances = {(a, b): self.value(COV(a, b)) for a in symbols for b in symbols}
        correlations: dict[tuple[Sym, Sym], Number | None] = {
            (a, b): 1 if a == b else self.stated.get(CORR(a, b), self.stated.get(CORR(b, a))) for a, b in covariances
        }
        for size in {1, 2, 3, len(symbols)}:
            for group in combinations(symbols, size):
                _check_matrix(covariances, group)
                _check_matrix(correlations, group)


def _check_matrix(entries: Mapping[tuple[Sym, Sym], Number | None], group: Sequence[Sym]) -> None:
    matrix = [[entry for b in group if (entry := entries[a, b]) is not None] for a in group]
    if all(len(row) == len(group) for row in matrix) and not _is_covariance(matrix):
        raise Contradiction


def _is_covariance(matrix: list[list[Number]]) -> bool:
    """Whether it is positive semi-definite."""
    if not matrix:
        return True
    (pivot, *edge), *rest = matrix
    if equal_within_error(pivot, 0):
        return all(equal_within_error(entry, 0) for entry in edge) and _is_covariance([row[1:] for row in rest])
    return pivot > 0 and _is_covariance(
        [[entry - divide(row[0] * top, pivot) for entry, top in zip(row[1:], edge, strict=True)] for row in rest]
    )
