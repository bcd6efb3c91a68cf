"""Questions about variables that are known only through facts about their moments."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

from probcli.core.calc.facts.moments import Moment, Moments, is_impossible
from probcli.core.calc.facts.refusals import Contradiction, LeftOpen, as_text, consistent
from probcli.core.calc.language.trees import (
    CORR,
    COV,
    VAR,
    equal_within_error,
    fold,
    parts_of,
    questions_in,
    variables,
    written,
)
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.questions import correlation
from probcli.core.errors import InputError, Limit, listing
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Sym
from probcli.core.formula.polynomials import Monomial, Polynomial
from probcli.core.numeric.numbers import magnitude, sqrt
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Cell, say

VARIABLES = Limit(20, "variables in facts about means and variances")

_TITLES = {"E": "Linearity of expectation", "Var": "Rules for variance", "Cov": "Rules for covariance"}


class MomentFacts:
    """Answers by the rules for means and variances, from the moments that the facts settle."""

    def __init__(self, scope: Scope, names: Sequence[str], facts: Sequence[Call]) -> None:
        VARIABLES.check(len(names))
        self.scope, self.work = scope, scope.work
        self.moments = consistent(facts, partial(Moments, names, work=scope.work))

    def answer(self, question: Call) -> Sym:
        """A mean, variance, covariance, SD or correlation, with its working."""
        name, (subjects, conditions) = written(question), parts_of(question)
        self.scope.use("the rules for means and variances")
        if question in self.moments.stated:
            return Sym(name, self.moments.stated[question])
        if question.name == "SD" and not conditions:
            return self.work.let(name, ops.sqrt(self.answer(VAR(*subjects))), "Standard deviation")
        if question.name == "Corr" and not conditions:
            return self._correlation(name, *subjects)
        expansion = self.moments.expand(question)
        value = self._settled(name, expansion)
        if is_impossible(question, value):
            raise Contradiction(f"The facts contradict each other: they make {name} negative.")
        if not self.moments.known.keys() >= set(expansion.atoms):
            return self._from_equations(name, expansion, value)
        if expansion.tree() == Moment(name):
            return Sym(name, value)
        return self._by_rules(question, expansion)

    def as_a_whole(self, name: str, tree: Expr) -> Sym | None:
        """A formula in moments, which the facts may settle though not its parts. None if it is no polynomial."""
        try:
            expansion = self.moments.expand(tree)
        except InputError:
            return None
        if variables(*expansion.atoms):
            return None
        return self._from_equations(name, expansion, self._settled(name, expansion))

    def whether(self, claim: Call) -> tuple[bool, Cell]:
        """Whether variables are independent. Moments can show that they are not, but never that they are."""
        names = variables(claim)
        if len(names) == len(claim.args) and self.moments.are_independent(names):
            return True, "This is given."
        for pair in combinations(claim.args, 2):
            covariance = self.moments.value(COV(*pair))
            if covariance is not None and not equal_within_error(covariance, 0):
                return False, say("Independent variables have covariance 0, and {} is not 0.", self.answer(COV(*pair)))
        raise LeftOpen("The facts leave this open: even a covariance of 0 does not make variables independent.")

    def least(self, variable: Expr) -> Number:
        """The greatest number that the facts say a variable is never below."""
        stated = [low.value for low, high in self.moments.bounds if high == variable]
        if variable in self.moments.copies and self.least(self.moments.copies[variable][0]) >= 0:
            stated.append(0)
        return max(stated, default=-INF)

    def _settled(self, name: str, expansion: Polynomial) -> Number:
        rest = self.moments.reduced(expansion)
        if rest.atoms:
            raise LeftOpen(
                f"The facts leave {name} open: {self._openness(name, rest)}. "
                "Give more facts, such as independent(X, Y) if that holds."
            )
        return rest.constant

    def _from_equations(self, name: str, expansion: Polynomial, value: Number) -> Sym:
        self.moments.show_equations()
        return self.scope.record(name, "Combine the equations", value, expansion.tree())

    def _by_rules(self, question: Call, expansion: Polynomial) -> Sym:
        subjects = [subject for subject in question.args if not questions_in(subject)]
        is_linear = all(Polynomial.of(fold(subject)).is_linear for subject in subjects)
        title = _TITLES[question.name] if is_linear else "Expand into means, variances and covariances"
        uses_independence = self.moments.groups and question.name != "E" and len(variables(question)) > 1
        remark = "Independent variables have covariance 0." if uses_independence else None
        covariances_last = Polynomial(sorted(expansion.terms.items(), key=lambda term: _has_covariance(term[0])))
        return self.work.let(written(question), self.moments.bound(covariances_last.tree()), title, remark=remark)

    def _openness(self, name: str, rest: Polynomial) -> str:
        unknowns = [written(atom) for atom in rest.atoms]
        reasons = [] if unknowns == [name] else [f"it depends on {listing(unknowns)}"]
        if (reach := self._reach(rest)) is not None:
            reasons.append(
                f"it can be anything from {as_text(rest.constant - reach)} to {as_text(rest.constant + reach)}"
            )
        return ", and ".join(reasons) or "none of them settles it"

    def _reach(self, rest: Polynomial) -> Number | None:
        """Where only the covariance of two variables is unknown, how far |Cov| ≤ SD·SD lets the answer move."""
        pair = [Sym(variable) for variable in sorted(self.moments.names)]
        if len(pair) != 2 or rest.atoms != [Moment(written(COV(*pair)))] or not rest.is_linear or self.moments.rows:
            return None
        first, second = (self.moments.value(VAR(variable)) for variable in pair)
        if first is None or second is None:
            return None
        return magnitude(rest.slopes[rest.atoms[0]]) * sqrt(first * second)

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


def _has_covariance(monomial: Monomial) -> bool:
    return any(isinstance(atom, Sym) and atom.name.startswith("Cov") for atom, _ in monomial)
