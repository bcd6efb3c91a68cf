"""How many digits the numbers in a formula need, so that a reader who computes with them gets its value.

Six digits are too few for 1 − 0.99999997, which would read 1 − 1.00000.
"""

from collections.abc import Iterator
from decimal import Decimal

from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Num, evaluate, nodes, rewrite
from probcli.core.numeric.digits import is_exact_at, rounded
from probcli.core.numeric.numbers import is_finite, magnitude
from probcli.core.numeric.real import Number, Real, working_digits

_MOST_EXTRA_DIGITS = 9
# The operations that can cancel or magnify a rounding, and cost next to nothing to do again.
_ARITHMETIC = frozenset({"+", "-", "*", "/", "^", "neg", "ln", "log1p", "ln(1-)", "sqrt", "exp"})


def digits_needed(expr: Expr, digits: int) -> int | None:
    """The least of `digits`, `digits` + 3, … that will do, or None if no readable number of them will."""
    inexact = [node.number for node in nodes(expr) if isinstance(node, Num) and not is_exact_at(node.number, digits)]
    if not inexact:
        return digits
    with working_digits(2 * digits + 30):
        pieces = list(_arithmetic_pieces(expr))
        for tried in range(digits, digits + _MOST_EXTRA_DIGITS + 1, 3):
            hides_gap = any(looks_like_one(value, tried) for value in inexact)
            if not hides_gap and all(_survives_rounding(piece, tried, digits) for piece in pieces):
                return tried
    return None


def looks_like_one(value: Number, digits: int) -> bool:
    """Whether `value` rounds to 1, though it is known not to be."""
    if rounded(value, digits) != 1:
        return False
    gap = value - 1
    return not gap.may_be_zero if isinstance(gap, Real) else gap != 0


def _arithmetic_pieces(expr: Expr) -> Iterator[Call]:
    """The largest parts of `expr` that are arithmetic on numbers alone."""
    if not isinstance(expr, Call):
        return
    if all(isinstance(node, Num) or (isinstance(node, Call) and node.name in _ARITHMETIC) for node in nodes(expr)):
        yield expr
    else:
        for arg in expr.args:
            yield from _arithmetic_pieces(arg)


def _survives_rounding(piece: Call, tried: int, digits: int) -> bool:
    """Whether two thirds of the value's `digits` come out right from numbers that are rounded to `tried`."""
    try:
        value = evaluate(piece)
    except InputError:
        return True
    if not is_finite(value) or not rounded(value, 1):
        return True
    as_read = rewrite(piece, lambda node: Num(_as_read(node.number, tried)) if isinstance(node, Num) else None)
    try:
        return magnitude(evaluate(as_read) - value) <= magnitude(value) * Real(Decimal(1).scaleb(-2 * digits // 3))
    except InputError:
        return False


def _as_read(value: Number, digits: int) -> Number:
    return value if is_exact_at(value, digits) else Real(rounded(value, digits))
