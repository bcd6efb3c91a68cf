"""A variable whose parameters are other variables, taken out by what is known of it given those."""

from probcli.core.calc.language.trees import ALWAYS, IF, NEVER, fold, variables
from probcli.core.calc.laws.kinds import Dependent, Named, parents_of
from probcli.core.calc.methods.integrability import require_integrable
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import dummy, with_dummy_variables
from probcli.core.calc.regions.polynomials import Polynomial
from probcli.core.errors import NoMethod
from probcli.core.families import find
from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, sum_of
from probcli.core.numeric.numbers import floor, is_finite, is_lettered
from probcli.core.solution.blocks import say

_MOST_VALUES = 200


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
    require_integrable(scope, goal)
    mean, variance = formulas["mean"], formulas["variance"]
    moments = [Num(1), mean, variance + mean**2]
    integrand = Polynomial.of(fold(sum_of(term * moment for term, moment in zip(terms, moments, strict=False)))).tree()
    scope.use("the law of total expectation")
    known = say("mean {}", mean) if len(terms) < 3 else say("mean {} and variance {}", mean, variance)
    remark = say("Given {}, {} has {}.", ", ".join(law.parents), child, known)
    return scope.restate(goal, "Law of total expectation", integrand, goal.event, remark)


def as_mean_plus_noise(scope: Scope, goal: Goal) -> Sym:
    """A normal child of normal parents, with a linear mean and a fixed variance, is that mean plus its own normal."""
    law = _last_child(goal)
    child, mean, variance = law.names[0], law.formulas.get("mean"), law.formulas.get("variance")
    if not all(isinstance(each, Named | Dependent) and each.family is find("normal") for each in goal.laws):
        raise NoMethod
    if mean is None or not isinstance(variance, Num) or any(type(atom) is not Sym for atom in Polynomial.of(mean, expand=False).atoms):
        raise NoMethod
    normal = Distribution.of("normal", variance=variance.number)
    noise = scope.define((law, "noise"), "ε", Named(("",), normal).renamed)
    remark = say("{} = {}, where {} is {} and independent of the rest.", Sym(child), mean + noise, noise, normal.written)
    known = {child: mean + noise}
    return scope.restate(goal, "The child as its mean plus noise", fold(goal.integrand, known), fold(goal.event, known), remark)


def by_pmf(scope: Scope, goal: Goal) -> Sym:
    """A sum over the child's few values, inside the mean over its parents."""
    law = _last_child(goal)
    child = law.names[0]
    if not law.is_whole or not all(scope.laws[parent].is_continuous for parent in law.parents):
        raise NoMethod
    values = _values(law)
    require_integrable(scope, goal)
    terms_by_event: dict[Expr, list[Expr]] = {}
    for k in values:
        if (event := fold(goal.event, {child: Num(k)})) != NEVER:
            terms_by_event.setdefault(event, []).append(fold(goal.integrand * law.formulas["density"], {child: Num(k)}))
    scope.use("the law of total probability")
    integrand = sum_of(IF(event, sum_of(terms), 0) for event, terms in terms_by_event.items())
    pmf = ops.equals(Sym(f"P({child} = {dummy(child).name})"), with_dummy_variables(law.formulas["density"], [child]))
    return scope.restate(
        goal, "Law of total probability", integrand, ALWAYS, say("Given {}, {}.", ", ".join(law.parents), pmf)
    )


def _values(law: Dependent) -> range:
    ends = [end.number for end in map(law.formulas.get, ("low", "high")) if isinstance(end, Num)]
    if len(ends) < 2 or any(is_lettered(end) or not is_finite(end) for end in ends) or ends[1] - ends[0] > _MOST_VALUES:
        raise NoMethod
    return range(floor(ends[0]), floor(ends[1]) + 1)
