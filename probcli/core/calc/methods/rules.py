"""The rules that need no distribution: linearity, independence and symmetry."""

import math
from collections.abc import Hashable
from itertools import permutations

from probcli.core.calc.language.trees import (
    ALWAYS,
    IF,
    NEVER,
    ONE,
    ZERO,
    E,
    P,
    all_of,
    any_of,
    compiled,
    fold,
    relation,
    require_value,
    variables,
    written,
)
from probcli.core.calc.laws.kinds import Density, Law, Named
from probcli.core.calc.methods.scope import Goal, NoValue, Scope, symbol_for, unpacked
from probcli.core.calc.regions.switches import one_by_one
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import combination
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, operands, product_of
from probcli.core.formula.polynomials import Polynomial, factors_of, is_linear, is_polynomial
from probcli.core.numeric.numbers import is_finite, is_whole
from probcli.core.numeric.quadrature import Diverges
from probcli.core.numeric.real import Number

# With more terms than this, each is found without its own steps.
MOST_SHOWN = 6
_MOST_ORDERED = 7


def constant(scope: Scope, goal: Goal) -> Sym:
    if goal.event == NEVER or goal.integrand == ZERO:
        return Sym("", 0)
    if goal.laws:
        raise NoMethod
    if goal.name == written(P(ALWAYS)):
        return Sym("", 1)
    return scope.work.let(goal.name, require_value(compiled(goal.tree)(())), "Nothing here is random")


def linearity(scope: Scope, goal: Goal) -> Sym:
    """E[aX + bY] = a·E[X] + b·E[Y], where those means exist."""
    if goal.event != ALWAYS or goal.has_measure:
        raise NoMethod
    form = _as_sum(goal)
    terms = [(c, product_of(factors_of(monomial))) for monomial, c in form.terms.items() if monomial]
    try:
        means = _means_of_terms(scope, terms, with_steps=len(form.terms) <= MOST_SHOWN)
    except (NoValue, Diverges) as reason:
        if len(scope.independent_groups(term for _, term in terms)) == len(terms):
            raise
        raise NoMethod(str(reason)) from None  # Terms that share a variable may cancel each other's tails.
    scope.use("linearity of expectation")
    formula = combination([*means, (form.constant,)] if form.constant else means)
    return scope.work.let(goal.name, formula, "Linearity of expectation")


def _means_of_terms(scope: Scope, terms: list[tuple[Number, Expr]], with_steps: bool) -> list[tuple[Number, Sym]]:
    source = scope if with_steps else scope.quiet
    means = [(c, Sym(scope.name(E(term)), source.mean(term).value)) for c, term in terms]
    if len({(c > 0) == (mean.value > 0) for c, mean in means if not is_finite(mean.value)}) > 1:
        raise Diverges("Its terms have infinite means of both signs, so no value can be given.")
    return means


def _as_sum(goal: Goal) -> Polynomial:
    """The integrand as it is typed, or multiplied out where the family's moments are then all that is needed."""
    form = Polynomial.of(goal.integrand, expand=False)
    is_one_term = form.tree() == goal.integrand and form.atoms == [goal.integrand]
    if _is_direct(goal):
        # A constant factor is not worth a step.
        is_multiple = len(form.terms) == len(goal.laws) == 1 and not is_linear(goal.integrand)
        if is_one_term or is_multiple:
            raise NoMethod
    elif is_one_term:
        form = Polynomial.of(goal.integrand)
        if list(form.terms.values()) == [1] or not is_polynomial(goal.integrand):
            raise NoMethod
    return form


def _is_direct(goal: Goal) -> bool:
    """Whether any mean is one plain sum or integral."""
    is_flat = isinstance(goal.law, Named) and goal.law.family.flat
    return is_flat or isinstance(goal.law, Density) or all(law.table for law in goal.laws)


def independence(scope: Scope, goal: Goal) -> Sym:
    """Factors and events that share no law multiply, and so do the chances that such events fail."""
    if len(goal.laws) < 2 or goal.has_measure:
        raise NoMethod
    events = [event for event in operands(fold(one_by_one(goal.event)), "and") if event != ALWAYS]
    if goal.is_probability and len(events) == 1:
        return _at_least_one(scope, goal.name, operands(events[0], "or"))
    groups = _independent_parts(scope, [*(factor for factor in _factors(goal.integrand) if factor != ONE), *events])
    return _product_rule(scope, goal.name, [unpacked(product_of(group)) for group in groups])


def _product_rule(scope: Scope, name: str, parts: list[tuple[Expr, Expr]]) -> Sym:
    try:
        means = _means(scope, parts)
    except (NoValue, Diverges):
        can_count = (all_of([event, relation(integrand, "!=", 0)]) for integrand, event in parts)
        if any(scope.quiet.chance(event).value == 0 for event in can_count):
            return scope.work.let(name, 0, "One of its factors is 0 with probability 1")
        raise
    return scope.work.let(name, product_of(means), "Product rule for independent variables")


def _at_least_one(scope: Scope, name: str, events: list[Expr]) -> Sym:
    chances = _means(scope, [(ONE, any_of(group)) for group in _independent_parts(scope, events)])
    remark = "It fails only if each of these independent events fails."
    return scope.work.let(name, 1 - product_of(1 - p for p in chances), "At least one", remark=remark)


def _independent_parts(scope: Scope, trees: list[Expr]) -> list[list[Expr]]:
    groups = scope.independent_groups(trees)
    if sum(bool(variables(*group)) for group in groups) < 2:
        raise NoMethod
    return groups


def _means(scope: Scope, parts: list[tuple[Expr, Expr]]) -> list[Expr]:
    """E[integrand·I(event)] for each independent part. A product has a mean only if each factor's is finite."""
    source = scope if len(parts) <= MOST_SHOWN else scope.quiet
    means = [
        Sym(scope.name(symbol_for(integrand, event)), source.mean(integrand, event).value)
        if variables(integrand, event)
        else fold(IF(event, integrand, 0))
        for integrand, event in parts
    ]
    if not all(is_finite(mean.value) for mean in means):
        raise Diverges("One of its factors has an infinite mean.")
    scope.use("independence")
    return means


def _factors(integrand: Expr) -> list[Expr]:
    match integrand:
        case Call("*", factors):
            return [part for factor in factors for part in _factors(factor)]
        case Call("/", (top, bottom)) if variables(top):
            return [*_factors(top), 1 / bottom]
        case Call("exp", (exponent,)):
            form = Polynomial.of(exponent, expand=False)
            terms = [combination([(c, *factors_of(monomial))]) for monomial, c in form.terms.items()]
            return [*map(ops.exp, terms)] if len(terms) > 1 else [integrand]
        case Call("^", (Call("*", factors), Num(power))) if is_whole(power):
            return [factor**power for factor in factors]
    return [integrand]


def symmetry(scope: Scope, goal: Goal) -> Sym:
    """Independent variables with one density fall in every order with the same probability, and never tie."""
    count = len(goal.laws)
    if not (goal.is_probability and 2 <= count <= _MOST_ORDERED and all(map(_is_about_order, nodes(goal.event)))):
        raise NoMethod
    if goal.has_measure or len({_density_of(law) for law in goal.laws}) > 1:
        raise NoMethod
    holds = compiled(goal.event, variables(goal.event))
    orders = Sym("orders in the event", sum(map(holds, permutations(range(count)))))
    scope.use("symmetry")
    remark = (
        f"The variables are independent with one density, so their {math.factorial(count)} orders are equally likely."
    )
    return scope.work.let(goal.name, orders / ops.factorial(count), "Symmetry", remark=remark)


def _is_about_order(node: Expr) -> bool:
    return type(node) is Sym or (
        isinstance(node, Call) and node.name in (*COMPARISONS, "and", "or", "not", "min", "max")
    )


def _density_of(law: Law) -> Hashable:
    """What two laws have in common just if they have the same density."""
    if not isinstance(law, Named | Density) or not law.is_continuous or len(law.names) > 1:
        raise NoMethod
    return law.renamed("").weight()
