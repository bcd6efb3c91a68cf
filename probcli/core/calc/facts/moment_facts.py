"""Variables that are known only through facts about their means, variances and covariances.

Every question about a polynomial in them expands into a polynomial in E[X], Var[X], Cov[X, Y] and higher moments.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

from probcli.core.calc.facts.atoms import INDEPENDENT, Contradiction, fewest, stated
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
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.questions import correlation
from probcli.core.calc.regions.polynomials import CONSTANT, Monomial, Polynomial, factors_of
from probcli.core.errors import InputError, Limit, listing
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, product_of, rewrite
from probcli.core.numeric.digits import typed
from probcli.core.numeric.numbers import divide, magnitude, sqrt
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

VARIABLES = Limit(20, "variables in facts about means and variances")


@dataclass(frozen=True)
class Moment(Sym):
    """An unknown number, such as E[X], as against a variable."""


def _unknown(question: Expr) -> Polynomial:
    return Polynomial.atom(Moment(written(question)))


def _constant(value: Number) -> Polynomial:
    return Polynomial([(CONSTANT, value)])


def _degree(monomial: Monomial) -> int:
    return sum(power for _, power in monomial)


def _is_cross(monomial: Monomial) -> bool:
    return any(isinstance(atom, Sym) and atom.name.startswith("Cov") for atom, _ in monomial)


class Moments:
    """The facts, solved as far as they go. Steps for the moments that follow from them are put on `work`."""

    def __init__(self, names: Sequence[str], facts: Sequence[Call], work: Work) -> None:
        self.names, self.work = names, work
        self.groups = [set(variables(fact)) for fact in facts if fact.name == INDEPENDENT]
        self.known: dict[Expr, Number] = {}
        self.rows: dict[Monomial, Polynomial] = {}
        self.stated = stated(facts)
        equations = {fact: self._equation(fact) for fact in facts if fact.name == "="}
        while self._learn(equations):
            pass
        self._check()

    def expand(self, tree: Expr) -> Polynomial:
        def moments(node: Expr) -> Expr | None:
            match node:  # A root or a divisor has to be a known number, as in (X − E[X])/SD[X].
                case Call("SD", args) if (known := self.value(VAR(*args))) is not None:
                    return Num(sqrt(known))
                case Call("sqrt", (inner,)) if questions_in(inner) and (known := self.value(inner)) is not None:
                    return Num(sqrt(known))
                case Call("/", (top, bottom)) if questions_in(bottom) and (known := self.value(bottom)):
                    return self.expand(top).scaled(divide(1, known)).tree()
            if not (isinstance(node, Call) and node.name in QUESTIONS):
                return None
            subjects, conditions = parts_of(node)
            if conditions or node.name not in ("E", "Var", "Cov"):
                raise InputError(f"{written(node)} cannot be used here with facts alone. Define the variables with ~.")
            first, last = self.expand(subjects[0]), self.expand(subjects[-1])
            mean = self._mean(first)
            return (mean if node.name == "E" else self._mean(first * last) - mean * self._mean(last)).tree()

        polynomial = Polynomial.of(fold(rewrite(tree, moments)))
        if odd := [atom for atom in polynomial.atoms if not isinstance(atom, Sym)]:
            raise InputError(f"Means and variances say nothing of {written(odd[0])}. Define the variables with ~.")
        return polynomial

    def _mean(self, polynomial: Polynomial) -> Polynomial:
        result = Polynomial()
        for monomial, coefficient in polynomial.terms.items():
            random = frozenset(factor for factor in monomial if type(factor[0]) is Sym)
            result += Polynomial([(monomial - random, coefficient)]) * self._raw(random)
        return result

    def _raw(self, monomial: Monomial) -> Polynomial:
        factors = [atom for atom, power in sorted(monomial, key=lambda f: written(f[0])) for _ in range(power)]
        if len(factors) < 2:
            return _unknown(E(*factors)) if factors else _constant(1)
        if len(monomial) > 1 and any(group.issuperset(variables(*factors)) for group in self.groups):
            return reduce(Polynomial.__mul__, (self._raw(frozenset({factor})) for factor in monomial))
        if len(factors) > 2:
            return _unknown(E(product_of(factors_of(monomial))))
        spread = VAR(factors[0]) if len(monomial) == 1 else COV(*factors)
        return _unknown(spread) + _unknown(E(factors[0])) * _unknown(E(factors[1]))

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
        polynomial = polynomial.replaced({atom: _constant(value) for atom, value in self.known.items()})
        for pivot, row in self.rows.items():
            polynomial -= row.scaled(polynomial.terms.get(pivot, 0))
        return polynomial

    def value(self, tree: Expr) -> Number | None:
        rest = self.reduced(self.expand(tree))
        return None if rest.atoms else rest.constant

    def bound(self, tree: Expr) -> Expr:
        return rewrite(tree, lambda node: Sym(node.name, self.known.get(node)) if isinstance(node, Moment) else None)

    def _learn(self, equations: dict[Call, Polynomial]) -> bool:
        """Find one more moment: from a single fact if possible, and otherwise by elimination."""
        self.rows = {}
        if any(self._from_one(fact, equation) for fact, equation in equations.items()):
            return True
        for equation in equations.values():
            row = self.reduced(equation)
            if row.atoms:
                pivot = max(row.terms, key=_degree)
                row = row.scaled(divide(1, row.terms[pivot]))
                self.rows = {key: other - row.scaled(other.terms.get(pivot, 0)) for key, other in self.rows.items()}
                self.rows[pivot] = row
            elif row.terms:
                raise Contradiction
        for pivot, row in self.rows.items():
            if set(row.terms) <= {pivot, CONSTANT} and len(pivot) == 1:
                ((atom, power),) = pivot
                if power == 1 or not row.constant:
                    self.known[atom] = self.work.let(written(atom), -row.constant, "Solve the facts together").value
                    return True
                if power % 2 == 0 and row.constant > 0:
                    raise Contradiction
        for pair in combinations(map(Sym, sorted(self.names)), 2):
            covariance = Moment(written(COV(*pair)))
            if covariance not in self.known and any(self.known.get(Moment(written(VAR(x)))) == 0 for x in pair):
                self.known[covariance] = self.work.let(covariance.name, 0, "A constant has covariance 0").value
                return True
        return False

    def _from_one(self, fact: Call, equation: Polynomial) -> bool:
        left, right = fact.args
        remark = None
        if isinstance(left, Call) and left.name == "Corr" and isinstance(right, Num):
            first, second = (self.value(VAR(side)) for side in left.args)
            if first is not None and second is not None:
                if min(first, second) <= 0:
                    raise Contradiction
                spread = Sym(written(VAR(left.args[0])), first) * Sym(written(VAR(left.args[1])), second)
                left, right = COV(*left.args), Sym(written(left), right.number) * ops.sqrt(spread)
                equation = self.expand(left) - _constant(right.value)
        elif isinstance(left, Call) and left.name == "SD" and isinstance(right, Num):
            left, right = VAR(*left.args), Sym(written(left), right.number) ** 2
        elif isinstance(right, Num):
            right = Sym(written(left), right.number)
        rest = self.reduced(equation)
        if len(rest.atoms) != 1 or not rest.is_linear:
            return False
        ((atom, slope),) = rest.slopes.items()
        self.known[atom] = divide(-rest.constant, slope)
        if written(fact.args[0]) == written(atom):
            return True
        formula: Expr = Num(self.known[atom])
        if not (isinstance(left, Call) and left.name == "Corr"):
            expansion = self.expand(left)
            others, *factor = expansion.in_powers_of(atom)
            if len(factor) == 1 and not factor[0].atoms and not questions_in(right):
                formula = right - self.bound(others.tree()) if others.terms else right
                formula = formula if factor[0].constant == 1 else formula / factor[0].constant
                remark = say("Since {}.", ops.equals(left, expansion.tree())) if others.terms else None
        self.work.let(written(atom), formula, f"From {written(fact.args[0])}", remark=remark)
        return True

    def _check(self) -> None:
        """The covariances that are known must be those of some variables, and the correlations have their signs."""
        for question, value in self.stated.items():
            found = self.value(COV(*question.args)) if question.name == "Corr" else None
            if (question.name == "Var" and value < 0) or (
                found is not None and (found > 0, found < 0) != (value > 0, value < 0)
            ):
                raise Contradiction
        symbols = [Sym(name) for name in self.names]
        known = {(a, b): self.value(COV(a, b)) for a in symbols for b in symbols}
        for size in sorted({1, 2, 3, len(symbols)}):
            for group in combinations(symbols, size):
                matrix = [[entry for b in group if (entry := known[a, b]) is not None] for a in group]
                if all(len(row) == size for row in matrix) and not _is_covariance(matrix):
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


class MomentFacts:
    def __init__(self, scope: Scope, names: Sequence[str], facts: Sequence[Call]) -> None:
        VARIABLES.check(len(names))
        self.scope, self.work = scope, scope.work
        try:
            self.moments = Moments(names, facts, scope.work)
        except Contradiction:
            raise fewest(facts, lambda fewer: Moments(names, fewer, Work())) from None

    def answer(self, question: Call) -> Sym:
        name, moments, (subjects, conditions) = written(question), self.moments, parts_of(question)
        self.scope.use("the rules for means and variances")
        if question in moments.stated:
            return Sym(name, moments.stated[question])
        if question.name == "SD" and not conditions:
            return self.work.let(name, ops.sqrt(self.answer(VAR(*subjects))), "Standard deviation")
        if question.name == "Corr" and not conditions:
            return self._correlation(name, *subjects)
        expansion = moments.expand(question)
        rest = moments.reduced(expansion)
        if rest.atoms:
            raise InputError(
                f"The facts leave {name} open: {self._openness(name, rest)}. "
                "Give more facts, such as independent(X, Y) if that holds."
            )
        if question.name == "Var" and rest.constant < 0 and not equal_within_error(rest.constant, 0):
            raise Contradiction(f"The facts contradict each other: they make {name} negative.")
        if not moments.known.keys() >= set(expansion.atoms):
            return self.scope.record(name, "Combine the facts", rest.constant, expansion.tree())
        if expansion.tree() == Moment(name):
            return Sym(name, rest.constant)
        titles = {"E": "Linearity of expectation", "Var": "Rules for variance", "Cov": "Rules for covariance"}
        is_linear = all(Polynomial.of(fold(s)).is_linear for s in subjects if not questions_in(s))
        title = titles[question.name] if is_linear else "Expand into means, variances and covariances"
        remark = "Independent variables have covariance 0." if moments.groups and question.name != "E" else None
        ordered = Polynomial(sorted(expansion.terms.items(), key=lambda term: _is_cross(term[0])))
        return self.work.let(name, moments.bound(ordered.tree()), title, remark=remark)

    def _openness(self, name: str, rest: Polynomial) -> str:
        """Where only the covariance of two variables is unknown, |Cov| ≤ SD·SD gives the range."""
        moments, unknowns = self.moments, [written(atom) for atom in rest.atoms]
        reasons = [f"it depends on {listing(unknowns)}"] * (unknowns != [name])
        pair = [Sym(variable) for variable in sorted(moments.names)]
        if len(pair) == 2 and unknowns == [written(COV(*pair))] and rest.is_linear and not moments.rows:
            first, second = (moments.value(VAR(variable)) for variable in pair)
            if first is not None and second is not None:
                reach = magnitude(rest.slopes[rest.atoms[0]]) * sqrt(first * second)
                reasons.append(
                    f"it can be anything from {typed(rest.constant - reach)} to {typed(rest.constant + reach)}"
                )
        return ", and ".join(reasons) or "none of them settles it"

    def _correlation(self, name: str, first: Expr, second: Expr) -> Sym:
        left, right = (self.moments.expand(side) for side in (first, second))
        if left.is_linear and right.is_linear and len(left.atoms) == len(right.atoms) == 1:
            ((x, a),), ((y, b),) = left.slopes.items(), right.slopes.items()
            for plain in (CORR(x, y), CORR(y, x)):
                if plain in self.moments.stated:
                    found = Sym(written(plain), self.moments.stated[plain])
                    return self.work.let(name, found if a * b > 0 else -found, "Scaling changes at most the sign")
        covariance = self.answer(COV(first, second))
        return correlation(self.work, name, covariance, [self.answer(VAR(side)) for side in (first, second)])
