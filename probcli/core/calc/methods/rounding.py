"""floor, ceil and mod of something continuous: an event about it is a range, and a mean is a sum over such ranges."""

from fractions import Fraction

from probcli.core.calc.language.trees import ALWAYS, COMPARISONS, ONE, all_of, fold, relation, swapped, variables
from probcli.core.calc.methods.scope import Goal, Scope, symbol_for
from probcli.core.calc.methods.series import outwards
from probcli.core.calc.methods.writing import dummy
from probcli.core.calc.regions.cells import cells
from probcli.core.calc.regions.switches import without_sets
from probcli.core.errors import NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import numbers_only
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, rewrite, sum_of
from probcli.core.numeric.numbers import divide, floor, is_finite
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import say

_MOST_SHOWN = 6
# A name that no variable can have.
_ROUNDED = Sym("⌊⌋")


def by_rounding(scope: Scope, goal: Goal) -> Sym:
    integrand, event = (fold(rewrite(without_sets(tree), _as_floors)) for tree in (goal.integrand, goal.event))
    floors = [node for tree in (integrand, event) for node in nodes(tree) if _is_continuous_floor(scope, node)]
    if not floors:
        raise NoMethod
    as_ranges = rewrite(event, lambda node: _as_range(node, floors))
    if as_ranges != event:
        return scope.restate(goal, "The range that rounds to it", integrand, as_ranges)
    rounded = floors[-1]
    assert isinstance(rounded, Call)
    return _summed(scope, goal, rounded, integrand, event)


def _as_floors(node: Expr) -> Expr | None:
    match node:
        case Call("ceil", (value,)):
            return -ops.floor(-rewrite(value, _as_floors))
        case Call("mod", (value, Num() as modulus)):
            value = rewrite(value, _as_floors)
            return value - modulus * ops.floor(value / modulus)
    return None


def _is_continuous_floor(scope: Scope, node: Expr) -> bool:
    is_floor = isinstance(node, Call) and node.name == "floor"
    return is_floor and any(scope.laws[name].is_continuous for name in variables(node))


def _as_range(node: Expr, floors: list[Expr]) -> Expr | None:
    """A comparison in which one floor is all that is random, as the ranges of what is rounded."""
    if not (isinstance(node, Call) and node.name in COMPARISONS):
        return None
    for rounded in floors:
        in_terms_of_k = swapped(node, {rounded: _ROUNDED})
        if isinstance(rounded, Call) and in_terms_of_k != node and variables(in_terms_of_k) == [_ROUNDED.name]:
            found = cells(in_terms_of_k, _ROUNDED.name, -INF, INF, whole=True)
            if all(cell.tree == ONE for cell in found):
                steps = [_step(rounded.args[0], cell.low, cell.high) for cell in found]
                return fold(ops.either(*steps, Num(0)))
    return None


def _step(value: Expr, first: Number, last: Number) -> Expr:
    """The event that a value rounds down to one of the whole numbers from first to last."""
    above = relation(first, "<=", value) if is_finite(first) else ALWAYS
    return all_of([above, relation(value, "<", last + 1) if is_finite(last) else ALWAYS])


def _summed(scope: Scope, goal: Goal, rounded: Call, integrand: Expr, event: Expr) -> Sym:
    (inner,) = rounded.args
    low, high = (floor(end) if is_finite(end) else end for end in _extent(scope, goal, inner, event))

    def part(source: Scope, k: int) -> Sym:
        value = {rounded: Num(k)}
        return source.mean(swapped(integrand, value), all_of([_step(inner, k, k), swapped(event, value)]))

    def term(k: int) -> tuple[Number, Number]:
        weight = scope.quiet.chance(_step(inner, k, k)).value
        return weight, divide(part(scope.quiet, k).value, weight) if weight else Fraction(0)

    def tail(k: int, side: int) -> Number:
        return scope.quiet.chance(_step(inner, k + 1, INF) if side > 0 else _step(inner, -INF, k - 1)).value

    remark = say("On each range from k up to k + 1, {} is k.", rounded)
    if high - low < _MOST_SHOWN:
        parts = [part(scope, k) for k in range(floor(low), floor(high) + 1)]
        return scope.work.let(
            goal.name, sum_of(found for found in parts if found.value), "Add the ranges", remark=remark
        )
    is_bounded = integrand == ONE or is_finite(high - low)
    with numbers_only(), scope.context.seeking_formulas(False):
        value = outwards(term, tail, low, high, floor(min(max(0, low), high)), bounded=integrand == ONE)
    scope.context.has_sampled |= not is_bounded
    scope.use("a series")
    k = dummy("K")
    each = symbol_for(
        swapped(integrand, {rounded: k}),
        all_of([relation(k, "<=", inner), relation(inner, "<", k + 1), swapped(event, {rounded: k})]),
    )
    return scope.record(goal.name, "Sum over the whole numbers", value, ops.sum_over(each, k, low, high), remark=remark)


def _extent(scope: Scope, goal: Goal, value: Expr, event: Expr) -> tuple[Number, Number]:
    """Bounds on what is rounded, where the event can hold."""
    box = goal.box
    for name, (low, high) in box.items():
        if possible := cells(event, name, low, high, whole=False) if scope.laws[name].is_continuous else None:
            box[name] = (possible[0].low, possible[-1].high)
    from probcli.core.formula.enclosure import enclose

    return enclose(value, box) or (-INF, INF)
