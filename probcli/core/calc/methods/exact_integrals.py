"""Integrals in closed form, with their limits and antiderivatives, one variable at a time."""

from collections.abc import Sequence

from probcli.core.calc.language.trees import IF, NoMethod, all_of, fold, relation, tidy
from probcli.core.calc.laws.kinds import Density, Law, Named, by_name
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.writing import (
    BETWEEN,
    added,
    density_symbol,
    dummies,
    integrals,
    over_region,
    with_dummy_variables,
)
from probcli.core.calc.regions.branches import branches, has_thin_edges
from probcli.core.calc.regions.cells import cells
from probcli.core.calc.regions.polytopes import Function, Linear, Region, RegionIntegral, Strip, solved_for
from probcli.core.calc.regions.powers import by_power_rule
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import Summand, combination
from probcli.core.formula.expr import Expr, Num, Sym, product_of, sum_of
from probcli.core.formula.polynomials import factors_of
from probcli.core.numeric.numbers import is_finite, is_written_negative
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Phrase, say
from probcli.core.solution.tables import listed

# Past these the antiderivatives would hide the answer.
_MOST_STRIPS, _MOST_TERMS = 8, 12


def exact_integral(scope: Scope, goal: Goal) -> Sym:
    """Continuous variables, by the power rule or as polynomials times exponentials over flat-sided regions."""
    laws = [law for law in goal.laws if isinstance(law, Named | Density) and law.is_continuous]
    if len(laws) < len(goal.laws):
        raise NoMethod
    region = all_of([*(law.region for law in laws if isinstance(law, Density)), goal.event])
    tree = fold(IF(region, product_of([goal.integrand, *(law.formula for law in laws)]), 0))
    found = _in_one_variable(scope, goal, goal.law, tree) if goal.law else _in_several_variables(scope, goal, tree)
    scope.use("exact integration")
    return found


def _in_one_variable(scope: Scope, goal: Goal, law: Law, tree: Expr) -> Sym:
    found = cells(tree, law.names[0], *law.span(law.names[0]), whole=False)
    try:
        value, primitives = by_power_rule(found, *dummies(law.names))
        chain = [added(BETWEEN(each, cell.low, cell.high) for each, cell in zip(primitives, found, strict=True))]
    except NoMethod:
        value, strips = _by_strips(goal, tree)
        chain = _Page(law.names).chain(strips)[1:] if scope.shown and _is_short(strips) else []
    return scope.record(goal.name, "Integrate", value, *integrals(Law(law.names), found), *chain)


def _in_several_variables(scope: Scope, goal: Goal, tree: Expr) -> Sym:
    value, strips = _by_strips(goal, tree)
    if not scope.shown:
        return Sym("", value)
    whole = over_region(goal.laws, goal.integrand, goal.event)
    remark = _densities([law for law in goal.laws if isinstance(law, Named)])
    if not _is_short(strips):
        return scope.record(goal.name, "Integrate over the region", value, whole, remark=remark)
    scope.work.state("The integral over the region", goal.name, whole, remark=remark)
    return _Page(list(by_name(goal.laws))).iterated(scope, goal.name, strips, value)


def _by_strips(goal: Goal, tree: Expr) -> tuple[Number, list[Strip]]:
    integral, bounds = RegionIntegral(list(by_name(goal.laws))), list[Expr]()
    for law in goal.laws:
        if isinstance(law, Named):
            if not law.family.kinks(*law.distribution.symbols):
                integral.function(fold(law.formula))  # A density that does not fit is found out before the cases are.
            ends = zip((1, -1), law.span(), strict=True)
            bounds += [side * (Sym(law.names[0]) - end) for side, end in ends if is_finite(end)]
    if not has_thin_edges(tree):
        raise NoMethod
    return integral.over(branches(tree), bounds), integral.strips


def _is_short(strips: Sequence[Strip]) -> bool:
    return 0 < len(strips) <= _MOST_STRIPS and all(len(strip.primitive) <= _MOST_TERMS for strip in strips)


def _densities(named: Sequence[Named]) -> Phrase | None:
    def density(law: Named) -> Phrase:
        support = Event(*law.span(), low_open=True, high_open=True).text(dummies(law.names)[0].name)
        return say("{} = {} for {}", density_symbol(law, named), with_dummy_variables(fold(law.formula)), Sym(support))

    return say("{}.", listed([*map(density, named)], 3)) if named else None


class _Page:
    """The strips of an integral as formulas."""

    def __init__(self, names: Sequence[str]) -> None:
        self.symbols = dummies(names)

    def iterated(self, scope: Scope, name: str, strips: Sequence[Strip], value: Number) -> Sym:
        for strip in strips:
            if strip.axis:
                title, where = f"Integrate over {self.symbols[strip.axis].name}", self.region(strip.rest)
                scope.work.state(title, *self.chain([strip]), remark=say("For {}.", where) if strip.rest else None)
        last = [strip for strip in strips if not strip.axis]
        return scope.record(name, f"Integrate over {self.symbols[0].name}", value, *self.chain(last))

    def chain(self, strips: Sequence[Strip]) -> list[Expr]:
        """The integrals, their antiderivatives, and what those come to."""
        limits = [(self.limit(strip.low, -INF), self.limit(strip.high, INF)) for strip in strips]
        pairs = list(zip(strips, limits, strict=True))
        return [
            added(ops.integral(self.function(s.integrand), self.symbols[s.axis], *ends) for s, ends in pairs),
            added(BETWEEN(self.function(strip.primitive), *ends) for strip, ends in pairs),
            sum_of(self.function(strip.result) for strip in strips),
        ]

    def limit(self, bound: Linear | None, endless: Number) -> Expr:
        return Num(endless) if bound is None else self.linear(bound)

    def linear(self, form: Linear) -> Expr:
        terms: list[Summand] = [(form[-1],), *zip(form, self.symbols, strict=False)]
        return combination(
            sorted((term for term in terms if term[0]), key=lambda term: (is_written_negative(term[0]), len(term) < 2))
        )

    def function(self, function: Function) -> Expr:
        def term(powers: tuple[int, ...], exponent: Linear) -> list[Expr]:
            monomial = frozenset((symbol, k) for symbol, k in zip(self.symbols, powers, strict=True) if k)
            return [*factors_of(monomial), *([ops.exp(self.linear(exponent))] if any(exponent) else [])]

        order = sorted(function, key=lambda key: (any(key[1]), sum(key[0]), key[0][::-1]))
        return combination((function[key], *term(*key)) for key in order)

    def region(self, region: Region) -> Expr:
        """Each side as a bound on its last variable, the lower ones first."""
        bounds = []
        for side in region:
            index = max(i for i, slope in enumerate(side[:-1]) if slope)
            bound = self.linear(solved_for(index, side))
            x = self.symbols[index]
            bounds.append(((index, side[index] < 0), (bound, x) if side[index] > 0 else (x, bound)))
        return tidy(all_of(relation(low, "<", high) for _, (low, high) in sorted(bounds, key=lambda bound: bound[0])))
