"""floor, ceil and mod of something continuous: an event about it is a range, and a mean is a sum over such ranges."""

from dataclasses import dataclass

from probcli.core.calc.language.trees import ONE, ZERO, Label, P, all_of, fold, relation, tidy, variables
from probcli.core.calc.laws.kinds import unweighted
from probcli.core.calc.laws.values import holds_letters
from probcli.core.calc.methods import definite
from probcli.core.calc.methods.functions_of import formula_along
from probcli.core.calc.methods.scope import Goal, Scope, symbol_for
from probcli.core.calc.methods.series import outwards
from probcli.core.calc.methods.writing import dummy
from probcli.core.calc.regions.cells import cells
from probcli.core.calc.regions.crossings import Range, extent
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import numbers_only
from probcli.core.formula.conditions import COMPARISONS, without_sets
from probcli.core.formula.expr import Call, Expr, Num, Operand, Sym, as_expr, nodes, rewrite, sum_of, swapped
from probcli.core.numeric.numbers import divide, floor, is_finite, is_lettered
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

_MOST_SHOWN = 6
# A name that no variable can have.
_ROUNDED = Sym("⌊⌋")


def by_rounding(scope: Scope, goal: Goal) -> Sym:
    integrand, event = (fold(rewrite(without_sets(tree), _without_mod)) for tree in (goal.integrand, goal.event))
    floors = [node for tree in (integrand, event) for node in nodes(tree) if _rounds_something_continuous(scope, node)]
    if not floors:
        raise NoMethod
    as_ranges = rewrite(event, lambda node: _as_range(node, floors))
    if as_ranges != event:
        return scope.restate(goal, "The range that rounds to it", integrand, as_ranges)
    rounded = floors[-1]
    assert isinstance(rounded, Call)
    return _Steps(scope, goal, rounded, integrand, event).summed()


def _without_mod(node: Expr) -> Expr | None:
    match node:
        case Call("mod", (value, Num() as modulus)):
            value = rewrite(value, _without_mod)
            return value - modulus * ops.floor(value / modulus)
    return None


def _is_rounded(node: Expr) -> bool:
    return isinstance(node, Call) and node.name in ("floor", "ceil")


def _rounds_something_continuous(scope: Scope, node: Expr) -> bool:
    return _is_rounded(node) and any(scope.laws[name].is_continuous for name in variables(node))


def _as_range(node: Expr, floors: list[Expr]) -> Expr | None:
    """A comparison in which one floor is all that is random, as the ranges of what is rounded."""
    if not (isinstance(node, Call) and node.name in COMPARISONS):
        return None
    for rounded in floors:
        in_terms_of_k = swapped(node, {rounded: _ROUNDED})
        if isinstance(rounded, Call) and in_terms_of_k != node and variables(in_terms_of_k) == [_ROUNDED.name]:
            found = cells(in_terms_of_k, _ROUNDED.name, -INF, INF, whole=True)
            if all(cell.tree == ONE for cell in found):
                steps = [_step(rounded, cell.low, cell.high) for cell in found]
                return fold(ops.either(*steps, Num(0)))
    return None


def _step(rounded: Call, first: Operand, last: Operand) -> Expr:
    """The event that a floor or a ceil is one of the whole numbers from first to last."""
    (value,), low, high = rounded.args, as_expr(first), as_expr(last)
    if rounded.name == "floor":
        sides = [relation(low, "<=", value), relation(value, "<", fold(high + 1))]
    else:
        sides = [relation(fold(low - 1), "<", value), relation(value, "<=", high)]
    return all_of(side for side, end in zip(sides, (low, high), strict=True) if end not in (Num(-INF), Num(INF)))


@dataclass
class _Steps:
    """A mean as a sum over the values k of one floor or ceil in it."""

    scope: Scope
    goal: Goal
    rounded: Call
    integrand: Expr
    event: Expr

    def summed(self) -> Sym:
        scope, name, (low, high) = self.scope, self.goal.name, self.span()
        remark = say(
            "{} where {}.", ops.equals(self.rounded, dummy("K")), tidy(_step(self.rounded, dummy("K"), dummy("K")))
        )
        if not is_lettered(high - low) and high - low < _MOST_SHOWN:
            parts = [self.part(scope, k) for k in range(floor(low), floor(high) + 1)]
            return scope.work.let(name, sum_of(part for part in parts if part.value), "Add the ranges", remark=remark)
        value, chain = self.by_formula(low, high) or (self.term_by_term(low, high), [])
        scope.use("a series")
        series = ops.sum_over(self.general_term(), dummy("K"), low, high)
        return scope.record(name, "Sum over the whole numbers", value, series, *chain, remark=remark)

    def span(self) -> Range:
        """Bounds on k, where the event can hold."""
        box = self.goal.box
        for name, (low, high) in box.items():
            if self.scope.laws[name].is_continuous and (possible := cells(self.event, name, low, high, whole=False)):
                box[name] = (possible[0].low, possible[-1].high)
        ends = extent(self.rounded.args[0], box)
        low, high = (self.rounded.operator(end).value if is_finite(end) else end for end in ends)
        return low, high

    def part(self, source: Scope, k: Number) -> Sym:
        value = {self.rounded: Num(k)}
        event = all_of([_step(self.rounded, k, k), swapped(self.event, value)])
        return source.mean(swapped(self.integrand, value), event)

    def general_term(self) -> Expr:
        k = dummy("K")
        integrand, event = (swapped(tree, {self.rounded: Label(k.name)}) for tree in (self.integrand, self.event))
        event = all_of([_step(self.rounded, k, k), event])
        return tidy(symbol_for(integrand, event) if variables(integrand) or integrand == ONE else integrand * P(event))

    def by_formula(self, low: Number, high: Number) -> tuple[Number, list[Expr]] | None:
        """With k as a letter, which gives a closed form or a bound on the tail. A probability has that bound anyway."""
        scope = self.scope
        if self.integrand == ONE and not scope.context.seeks_formulas:
            return None
        trees = (swapped(tree, {self.rounded: _ROUNDED}) for tree in (self.integrand, self.event))
        if any(_is_rounded(node) and _ROUNDED in nodes(node) for tree in trees for node in nodes(tree)):
            return None  # No one formula serves both the odd and the even k.

        def term(k: Number, _: Work) -> Number:
            return self.part(Scope(scope.laws, scope.context, inner=True), k).value

        with scope.attempt():
            pieces = [cell for cell, _ in formula_along(scope, "K", low, high, True, term) if cell.tree != ZERO]
            counting = unweighted("K", whole=True)
            found = definite.evaluate(scope, counting, pieces, may_leave_undone=False, must_be_closed=False)
            return found.value, found.chain
        return None

    def term_by_term(self, low: Number, high: Number) -> Number:
        quiet, context = self.scope.quiet, self.scope.context
        if holds_letters(self.goal.laws, self.goal.tree):
            raise NoMethod

        def term(k: int) -> tuple[Number, Number]:
            weight = quiet.chance(_step(self.rounded, k, k)).value
            return weight, divide(self.part(quiet, k).value, weight) if weight else 0

        def tail(k: int, side: int) -> Number:
            return quiet.chance(_step(self.rounded, k + 1, INF) if side > 0 else _step(self.rounded, -INF, k - 1)).value

        with numbers_only(), context.for_digits_alone():
            value = outwards(term, tail, low, high, floor(min(max(0, low), high)), bounded=self.integrand == ONE)
        context.has_sampled |= self.integrand != ONE and not is_finite(high - low)
        return value
