"""Solving `formula = number` as by hand: by undoing one operation after another."""

from collections.abc import Callable

from probcli.core.errors import InputError
from probcli.core.families.functions import normal_quantile
from probcli.core.formula.algebra import as_line
from probcli.core.formula.expr import Call, Expr, Num, Sym, has_letters, nodes, product_of, sum_of
from probcli.core.formula.operators import exp, ln
from probcli.core.unknown.formula import simplified

Equation = tuple[Expr, Expr]

# For f(x) = y, the x.
_INVERSES: dict[str, Callable[[Expr], Expr]] = {
    "neg": lambda y: -y,
    "exp": ln,
    "1-exp": lambda y: ln(1 - y),
    "ln": exp,
    "sqrt": lambda y: y**2,
    "Φ cdf": normal_quantile,
    "Φ sf": lambda y: normal_quantile(1 - y),
}


def isolate(left: Expr, right: Expr) -> list[Equation] | None:
    """The equations from `left = right` to one with the unknown alone on the left, or None if there is no such way.

    The unknown is the one symbol with no value. It must occur once, or else only in a ratio of linear terms.
    Roots are taken to be positive, so the caller checks the result.
    """
    equations = [(left, right)]
    while isinstance(left, Call):
        undone = _undo(left, right) if len(_places(left)) == 1 else _collect(left, right)
        if undone is None:
            return None
        left, right = map(simplified, undone)
        equations.append((left, right))
    return equations if isinstance(left, Sym) else None


def peeled(left: Expr, right: Expr) -> list[Equation]:
    """The equation, and those that follow by undoing what is done to its letters, as far as that loses no solution."""
    equations = [(left, right)]
    while isinstance(left, Call) and len(_places(left)) == 1 and not has_letters(right) and _is_one_to_one(left):
        try:
            undone = _undo(left, right)
            if undone is None:
                break
            left, right = map(simplified, undone)
        except InputError:  # As at the logarithm of a negative number: there is no solution.
            break
        equations.append((left, right))
    return equations


def _is_one_to_one(call: Call) -> bool:
    return call.name != "^" or not has_letters(call.args[0])


def _undo(left: Call, right: Expr) -> Equation | None:
    """The operand that holds the unknown, and what it must equal."""
    place = _places(left)[0]
    inner, others = left.args[place], left.args[:place] + left.args[place + 1 :]
    match left.name, place:
        case "+", _:
            return inner, right - sum_of(others)
        case "*", _:
            return inner, right / product_of(others)
        case "-", _:
            return inner, right + others[0] if place == 0 else others[0] - right
        case "/", _:
            return inner, others[0] * right if place == 0 else others[0] / right
        case "^", _:
            return inner, right ** (1 / others[0]) if place == 0 else ln(right) / ln(others[0])
        case name, 0 if name in _INVERSES:
            return inner, _INVERSES[name](right)
    return None


def _collect(left: Call, right: Expr) -> Equation | None:
    """(a·x + b)/(c·x + d) = y as (a − c·y)·x = d·y − b."""
    x = next(node for node in nodes(left) if isinstance(node, Sym) and has_letters(node))
    top, bottom = (as_line(part, x.name) for part in (left.args if left.name == "/" else (left, Num(1))))
    if top is None or bottom is None:
        return None
    (a, b), (c, d) = top, bottom
    return (a - c * right) * x, d * right - b


def _places(tree: Call) -> list[int]:
    """Which operands hold the unknown."""
    return [index for index, operand in enumerate(tree.args) if has_letters(operand)]
