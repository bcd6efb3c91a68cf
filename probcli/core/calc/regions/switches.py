"""The parts of an expression that choose between formulas: comparisons, `abs`, `min` and `max`."""

from collections.abc import Iterator
from itertools import combinations

from probcli.core.calc.language.trees import COMPARISONS, any_of, fold
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, rewrite


def switches(tree: Expr) -> Iterator[Call]:
    """The nodes that choose between cases, inner ones first."""
    if isinstance(tree, Call):
        for arg in tree.args:
            yield from switches(arg)
        if tree.name in COMPARISONS or tree.name in ("abs", "min", "max"):
            yield tree


def gaps(switch: Call) -> list[Expr]:
    """The expressions on whose signs a switch depends."""
    return list(switch.args) if switch.name == "abs" else [a - b for a, b in combinations(switch.args, 2)]


def with_choice(tree: Expr, switch: Expr, choice: Expr) -> Expr:
    """The tree where the switch comes to `choice`."""
    return fold(rewrite(tree, lambda node: choice if node == switch else None))


def without_sets(tree: Expr) -> Expr:
    """With `X in {1, 2}` as `X = 1 or X = 2`."""

    def equalities(node: Expr) -> Expr | None:
        match node:
            case Call("in", (value, Call("set", members))):
                return any_of(ops.equals(without_sets(value), without_sets(member)) for member in members)
        return None

    return rewrite(tree, equalities)
