"""Integrals in closed form, with their limits and antiderivatives, one variable at a time."""

from collections.abc import Callable, Sequence

from probcli.core.calc.language.trees import ALWAYS, IF, all_of, fold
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
from probcli.core.calc.regions.polytopes import Function, Linear, RegionIntegral, Strip
from probcli.core.calc.regions.powers import by_power_rule
from probcli.core.errors import NoMethod
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import Summand, combination
from probcli.core.formula.closed import ClosedForm
from probcli.core.formula.expr import Expr, Num, Sym, operands, product_of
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
    found = [cell for cell in found if Num(0) not in operands(cell.tree, "*")]
    try:
        value, primitives = by_power_rule(found, *dummies(law.names))
        chain = [added(BETWEEN(each, cell.low, cell.high) for each, cell in zip(primitives, found, strict=True))]
    except NoMethod:
        value, strips = _by_strips(goal, tree)
        chain = _Page(law.names, strips).chain()[1:] if scope.shown and _is_short(strips) else []
    return scope.record(goal.name, "Integrate", value, *integrals(Law(law.names), found), *chain)


def _in_several_variables(scope: Scope, goal: Goal, tree: Expr) -> Sym:
    value, strips = _by_strips(goal, tree)
    if not scope.shown:
        return Sym("", value)
    whole = over_region(goal.laws, goal.integrand, goal.event)
    remark = _densities([law for law in goal.laws if isinstance(law, Named)])
    if not _is_short(strips):
        return scope.record(goal.name, "Integrate over the region", value, whole, remark=remark)
    page = _Page(list(by_name(goal.laws)), strips)
    title = "Integrate over " + ", then ".join(symbol.name for symbol in reversed(page.symbols))
    chain = [whole, *page.chain()] if remark or goal.event != ALWAYS else page.chain()
    scope.work.state(title, goal.name, *chain, remark=remark, value=value, id=f"integrate_over_{page.symbols[0].name}")
    return Sym(goal.name, value)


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


def _from_left_to_right(strip: Strip) -> Number:
    start = -INF if strip.low is None else strip.low[-1]
    return start.typical if isinstance(start, ClosedForm) else start


def _densities(named: Sequence[Named]) -> Phrase | None:
    def density(law: Named) -> Phrase:
        support = Event(*law.span(), low_open=True, high_open=True).text(dummies(law.names)[0].name)
        return say("{} = {} for {}", density_symbol(law, named), with_dummy_variables(fold(law.formula)), Sym(support))

    return say("{}.", listed([*map(density, named)], 3)) if named else None


class _Page:
    """The strips of an integral as formulas."""

    def __init__(self, names: Sequence[str], strips: Sequence[Strip]) -> None:
        self.symbols, self.strips = dummies(names), sorted(strips, key=_from_left_to_right)

    def chain(self) -> list[Expr]:
        """The iterated integral, with one variable fewer at each link, and then the last antiderivatives."""
        links = []
        for axis in reversed(range(len(self.symbols))):
            links.append(self.each(axis, lambda strip: self.integral(strip, self.function(strip.integrand))))
            if axis == 0 or len(self.strips) == 2:
                links.append(self.each(axis, lambda strip: BETWEEN(self.function(strip.primitive), *self.ends(strip))))
        return [*links, self.each(0, lambda strip: self.function(strip.result))]

    def each(self, axis: int, write: Callable[[Strip], Expr]) -> Expr:
        """The sum over the strips of one variable, each inside the integrals over the earlier variables."""
        terms = [(strip, write(strip)) for strip in self.strips if strip.axis == axis]
        for outer in reversed(range(axis)):
            around = [strip for strip in self.strips if strip.axis == outer]
            terms = [
                (each, self.integral(each, term))
                for each in around
                for strip, term in terms
                if each.region == strip.rest
            ]
        return added(term for _, term in terms)

    def integral(self, strip: Strip, integrand: Expr) -> Expr:
        return ops.integral(integrand, self.symbols[strip.axis], *self.ends(strip))

    def ends(self, strip: Strip) -> tuple[Expr, Expr]:
        return self.limit(strip.low, -INF), self.limit(strip.high, INF)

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
