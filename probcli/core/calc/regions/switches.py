"""An expression with its switches settled or respelled: comparisons, `abs`, `min` and `max`."""

from probcli.core.calc.language.trees import all_of, any_of, fold
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, rewrite


def with_choice(tree: Expr, switch: Expr, choice: Expr) -> Expr:
    """The tree where the switch comes to `choice`."""
    return fold(rewrite(tree, lambda node: choice if node == switch else None))


def one_by_one(tree: Expr) -> Expr:
    """max(X, Y) < t says that both are, and max(X, Y) > t that either is."""

    def apart(node: Expr) -> Expr | None:
        match node:
            case Call("<" | "<=" | ">" | ">=", (Call("max" | "min", members) as extreme, Num() as bound)):
                parts, is_below = [node.operator(member, bound) for member in members], node.name.startswith("<")
            case Call("<" | "<=" | ">" | ">=", (Num() as bound, Call("max" | "min", members) as extreme)):
                parts, is_below = [node.operator(bound, member) for member in members], node.name.startswith(">")
            case _:
                return None
        return all_of(parts) if (extreme.name == "max") == is_below else any_of(parts)

    return rewrite(tree, apart)


def without_abs(tree: Expr) -> Expr:
    """With |x| as max(x, −x)."""

    def as_max(node: Expr) -> Expr | None:
        match node:
            case Call("abs", (value,)):
                return ops.maximum(without_abs(value), -without_abs(value))
        return None

    return rewrite(tree, as_max)
