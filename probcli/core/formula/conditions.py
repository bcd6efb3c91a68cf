"""Whether a condition on numbers is true."""

import operator
from collections.abc import Callable
from typing import Any

from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr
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
