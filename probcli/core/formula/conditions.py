"""Whether a condition on numbers is true, and the switches in a formula: comparisons, `abs`, `min` and `max`."""

import operator
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, rewrite
from probcli.core.numeric.real import Number

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {"=": operator.eq, "!=": operator.ne, "<": operator.lt}
COMPARISONS |= {"<=": operator.le, ">": operator.gt, ">=": operator.ge}


def is_true(condition: Expr, number: Callable[[Expr], Number], refusal: str) -> bool:
    """Of comparisons joined by and, or and not; anything else gets the `refusal`. `number` gives a side's value."""
    match condition:
        case Call("and" | "or" as word, parts):
            return (all if word == "and" else any)(is_true(part, number, refusal) for part in parts)
        case Call("not", (part,)):
            return not is_true(part, number, refusal)
        case Call("in", (side, Call("set", members))):
            return number(side) in map(number, members)
        case Call(relation, (left, right)) if relation in COMPARISONS:
            return bool(COMPARISONS[relation](number(left), number(right)))
    raise InputError(refusal)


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


def without_sets(tree: Expr) -> Expr:
    """With `X in {1, 2}` as `X = 1 or X = 2`."""

    def equalities(node: Expr) -> Expr | None:
        match node:
            case Call("in", (value, Call("set", members))):
                parts = [ops.equals(without_sets(value), without_sets(member)) for member in members]
                return ops.either(*parts) if len(parts) > 1 else parts[0]
        return None

    return rewrite(tree, equalities)
