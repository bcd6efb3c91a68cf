"""floor, ceil and mod of a continuous variable: a sum over the whole numbers that it can be rounded to."""

from fractions import Fraction

from probcli.core.calc.language.trees import ONE, all_of, fold, relation, swapped
from probcli.core.calc.laws.kinds import is_continuous
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.series import outwards
from probcli.core.calc.regions.polynomials import Polynomial
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, rewrite
from probcli.core.numeric.numbers import divide, floor, is_finite
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say


def _as_floors(node: Expr) -> Expr | None:
    match node:
        case Call("ceil", (value,)):
            return ops.floor(rewrite(value, _as_floors)) + 1 if _is_linear(value) else None
        case Call("mod", (value, Num() as modulus)) if _is_linear(value):
            return value - modulus * ops.floor(value / modulus)
    return None


def _is_linear(tree: Expr) -> bool:
    atoms = Polynomial.of(tree, expand=False).atoms
    return len(atoms) == 1 and type(atoms[0]) is Sym


def by_rounding(scope: Scope, goal: Goal) -> Sym | None:
    if not all(map(is_continuous, goal.laws)):
        return None
    g, event = (fold(rewrite(tree, _as_floors)) for tree in (goal.g, goal.event))
    floors = (n for tree in (g, event) for n in nodes(tree) if isinstance(n, Call) and n.name == "floor")
    rounded = next((node for node in floors if _is_linear(node.args[0])), None)
    if rounded is None:
        return None
    (inner,) = rounded.args
    form = Polynomial.of(inner, expand=False)
    ((variable, slope),) = form.slopes.items()
    assert isinstance(variable, Sym)
    ends = sorted(end * slope + form.constant for end in scope.laws[variable.name].span(variable.name))
    low, high = (floor(end) if is_finite(end) else end for end in ends)

    def term(k: int) -> tuple[Number, Number]:
        step, value = all_of([relation(k, "<", inner), relation(inner, "<", k + 1)]), {rounded: Num(k)}
        weight = scope.quiet.chance(step).value
        part = scope.quiet.mean(swapped(g, value), all_of([step, swapped(event, value)])).value
        return weight, divide(part, weight) if weight else Fraction(0)

    def tail(k: int, side: int) -> Number:
        return scope.quiet.chance(relation(inner, ">", k + 1) if side > 0 else relation(inner, "<", k)).value

    value = outwards(term, tail, low, high, floor(min(max(0, low), high)), bounded=g == ONE)
    scope.use("a series")
    remark = say("On each range from k to k + 1, {} is k.", rounded)
    return scope.record(goal.name, "Sum over the whole numbers", value, remark=remark)
