"""A variable whose parameters are other variables, taken out by what is known of it given those."""

from probcli.core.calc.language.trees import ALWAYS, IF, NEVER, ZERO, fold, variables
from probcli.core.calc.laws.kinds import Dependent, Named, parents_of
from probcli.core.calc.laws.values import holds_letters
from probcli.core.calc.methods.integrability import require_integrable
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import dummy, given_parents, with_dummy_variables
from probcli.core.calc.regions.branches import narrowed
from probcli.core.errors import NoMethod
from probcli.core.families import find
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.conditions import without_sets
from probcli.core.formula.expr import Expr, Num, Sym, sum_of
from probcli.core.formula.polynomials import Polynomial, is_linear
from probcli.core.numeric.numbers import floor
from probcli.core.solution.blocks import say

_MOST_VALUES, _MOST_BEFORE_A_TAIL = 200, 12


def _last_child(goal: Goal) -> Dependent:
    """A variable that has parents, and is itself no parent."""
    parents = parents_of(goal.laws)
    for law in goal.laws:
        if isinstance(law, Dependent) and law.names[0] not in parents:
            return law
    raise NoMethod


def by_moments(scope: Scope, goal: Goal) -> Sym:
    """E[g] = E[E[g | parents]], where g is a polynomial of degree 2 at most in the child."""
    law = _last_child(goal)
    child, formulas = Sym(law.names[0]), law.formulas
    terms = [term.tree() for term in Polynomial.of(goal.integrand).in_powers_of(child)]
    if child.name in variables(goal.event, *terms) or len(terms) > 3 or not formulas.keys() >= {"mean", "variance"}:
        raise NoMethod
    mean, variance = formulas["mean"], formulas["variance"]
    moments = [Num(1), mean, variance + mean**2]
    sizes = [Num(1), ops.absolute(mean) + ops.sqrt(variance), moments[2]]
    require_integrable(scope, goal, sum_of(ops.absolute(term) * size for term, size in zip(terms, sizes, strict=False)))
    integrand = Polynomial.of(fold(sum_of(term * moment for term, moment in zip(terms, moments, strict=False)))).tree()
    scope.use("the law of total expectation")
    remark = given_parents(law, "mean") if len(terms) < 3 else given_parents(law, "mean", "variance")
    return scope.restate(goal, "Law of total expectation", integrand, goal.event, remark)


def as_mean_plus_noise(scope: Scope, goal: Goal) -> Sym:
    """A normal child of normal parents, with a linear mean and a fixed variance, is that mean plus its own normal."""
    law = _last_child(goal)
    child, mean, variance = Sym(law.names[0]), law.formulas.get("mean"), law.formulas.get("variance")
    if not all(isinstance(each, Named | Dependent) and each.family is find("normal") for each in goal.laws):
        raise NoMethod
    if mean is None or not isinstance(variance, Num) or not is_linear(mean):
        raise NoMethod
    normal = Distribution.of("normal", variance=variance.number)
    noise = scope.define((law, "noise"), "ε", Named(("",), normal).renamed)
    remark = say("{} = {}, where {} is {} and independent of the rest.", child, mean + noise, noise, normal.written)
    integrand, event = (fold(tree, {child.name: mean + noise}) for tree in (goal.integrand, goal.event))
    return scope.restate(goal, "As its mean plus noise", integrand, event, remark)


def by_pmf(scope: Scope, goal: Goal) -> Sym:
    """A sum over the child's few values that matter, inside the mean over its parents."""
    law = _last_child(goal)
    child = law.names[0]
    if not (law.is_whole and law.weight() and all(scope.laws[parent].is_continuous for parent in law.parents)):
        raise NoMethod
    values, beyond = _values_that_matter(goal, law)
    require_integrable(scope, goal)
    terms_by_event: dict[Expr, list[Expr]] = {}
    for k in values:
        known = {child: Num(k)}
        if (event := fold(goal.event, known)) != NEVER:
            terms_by_event.setdefault(event, []).append(fold(goal.integrand * law.formulas["density"], known))
    parts: list[Expr] = [IF(event, sum_of(terms), 0) for event, terms in terms_by_event.items()]
    if beyond != ZERO:
        parts.append(beyond * (1 - sum_of(fold(law.formulas["density"], {child: Num(k)}) for k in values)))
    scope.use("the law of total probability")
    pmf = ops.equals(Sym(f"P({child} = {dummy(child).name})"), with_dummy_variables(law.formulas["density"], [child]))
    remark = say("Given {}, {}.", ", ".join(law.parents), pmf)
    return scope.restate(goal, "Law of total probability", sum_of(parts), ALWAYS, remark)


def _values_that_matter(goal: Goal, law: Dependent) -> tuple[range, Expr]:
    """The child's first values, and what the goal's tree is at all the others, where it no longer holds the child."""
    child, low, high = law.names[0], law.formulas["low"], law.formulas["high"]
    if not (isinstance(low, Num) and isinstance(high, Num)) or holds_letters([], low, high):
        raise NoMethod
    first = floor(low.number)
    if high.number - first <= _MOST_VALUES:
        return range(first, floor(high.number) + 1), ZERO
    if not holds_letters([], goal.tree):
        for stop in range(first + 1, first + _MOST_BEFORE_A_TAIL):
            beyond = narrowed(without_sets(goal.tree), goal.box | {child: (stop, high.number)})
            if child not in variables(beyond):
                return range(first, stop), beyond
    raise NoMethod
