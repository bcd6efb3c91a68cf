"""Variables whose parameters are other variables."""

from dataclasses import replace
from itertools import product

from probcli.core.calc.language.trees import ALWAYS, IF, NEVER, fold, variables
from probcli.core.calc.laws.kinds import Dependent, Law, Laws, is_continuous
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.regions.polynomials import Polynomial
from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr, Num, Sym, sum_of
from probcli.core.numeric.numbers import divide, floor, is_finite
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say

_MOST_VALUES = 200
_FAR = 10**30


def _extremes(law: Law, name: str) -> list[Number]:
    """Values of a variable at the two ends of its range."""
    low, high = (end if is_finite(end) else side * _FAR for end, side in zip(law.span(name), (-1, 1), strict=True))
    inset = divide(min(high - low, 1), _FAR) if is_continuous(law) else 0
    return [low + inset, high - inset]


def checked(law: Dependent, laws: Laws) -> Dependent:
    """The law, without its formulas unless its parameters are valid at the ends of the parents' ranges."""
    if any(laws[parent].parents for parent in law.parents) or len(law.parents) > 4:
        return replace(law, formulas={})
    for corner in product(*(_extremes(laws[parent], parent) for parent in law.parents)):
        try:
            law.given(dict(zip(law.parents, map(Num, corner), strict=True)))
        except InputError:
            return replace(law, formulas={})
    return law


def by_formulas(scope: Scope, goal: Goal) -> Sym | None:
    """Take a child out, through its conditional moments or its conditional pmf."""
    parents = {name for law in goal.laws for name in law.parents}
    law = next((law for law in goal.laws if isinstance(law, Dependent) and law.names[0] not in parents), None)
    if law is None:
        return None
    child, formulas = Sym(law.names[0]), law.formulas
    if child.name not in variables(goal.event) and formulas.keys() >= {"mean", "variance"}:
        terms = [term.tree() for term in Polynomial.of(goal.g).in_powers_of(child)]
        if len(terms) <= 3 and child.name not in variables(*terms):
            moments = [Num(1), formulas["mean"], formulas["variance"] + formulas["mean"] ** 2]
            g = Polynomial.of(fold(sum_of(term * moment for term, moment in zip(terms, moments, strict=False)))).tree()
            scope.use("the law of total expectation")
            known = formulas["mean"], formulas["variance"]
            remark = say("Given {}, {} has mean {} and variance {}.", ", ".join(law.parents), child, *known)
            return scope.restate(goal, "Law of total expectation", g, goal.event, remark)
    ends = [end.number for key in ("low", "high") if isinstance(end := formulas.get(key), Num)]
    if "pmf" not in formulas or len(ends) < 2 or ends[1] - ends[0] > _MOST_VALUES:
        return None
    if not all(is_continuous(scope.laws[parent]) for parent in law.parents):
        return None
    cases: dict[Expr, list[Expr]] = {}
    for k in range(floor(ends[0]), floor(ends[1]) + 1):
        value = {child.name: Num(k)}
        if (event := fold(goal.event, value)) != NEVER:
            cases.setdefault(event, []).append(fold(goal.g * formulas["pmf"], value))
    scope.use("the law of total probability")
    g, event = sum_of(IF(event, sum_of(terms), 0) for event, terms in cases.items()), ALWAYS
    remark = say("Given {}, each value of {} has its probability from the pmf.", ", ".join(law.parents), child)
    return scope.restate(goal, "Law of total probability", g, event, remark)
