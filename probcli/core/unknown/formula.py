"""A problem's answer as a formula in one of its numbers, read off its working at two values of that number."""

from probcli.core.formula.expr import Call, Expr, Num, Sym, has_letters, product_of, swapped
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.blocks import Step
from probcli.core.solution.work import Work

_ARITHMETIC = ("+", "-", "neg", "*", "/")


class _Differs(Exception):
    """Two workings differ in more than the unknown."""


def answer_formula(pages: tuple[Work, Work], values: tuple[Number, Number], unknown: Sym) -> Expr | None:
    """The main answer in terms of `unknown`, which had these `values` on these two pages.

    None unless the two workings are the same but for it, so that no other number in them depends on it unseen.
    """

    first, second = map(_main_formula, pages)
    if first is None or second is None or has_letters(first + second):
        return None
    try:
        return _merged(first, second, values, unknown)
    except _Differs:
        return None


def _merged(one: Expr, other: Expr, values: tuple[Number, Number], unknown: Sym) -> Expr:
    """The tree that both are, with `unknown` wherever they hold its two values."""
    if isinstance(one, Call) and isinstance(other, Call):
        if (one.operator, len(one.args)) != (other.operator, len(other.args)):
            raise _Differs
        return one.operator(*(_merged(a, b, values, unknown) for a, b in zip(one.args, other.args, strict=True)))
    if isinstance(one, Call) or isinstance(other, Call):
        raise _Differs
    if one.value == other.value:
        return Num(one.value)
    if (one.value, other.value) != values:
        raise _Differs
    return unknown


def _main_formula(page: Work) -> Expr | None:
    """The formula of the main answer's step, with those of the earlier steps put in for their symbols."""
    defined: dict[Expr, Expr] = {}
    main = None
    for entry in page.entries:
        step = entry.item
        if isinstance(step, Step) and step.value is not None and isinstance(step.formula[0], Sym):
            formula = swapped(step.formula[-1], defined)
            defined[Sym(step.formula[0].name, step.value)] = formula
            if entry.answer == page.main:
                main = formula
    return main


def simplified(tree: Expr) -> Expr:
    """The tree with its plain arithmetic done, and without factors of 1, terms of 0 and powers of 0 or 1."""
    if not isinstance(tree, Call):
        return tree
    tree = tree.operator(*map(simplified, tree.args))
    if not has_letters(tree):
        return Num(tree.value) if _is_plain(tree) else tree
    match tree:
        case Call("*", factors):
            return product_of(factor for factor in factors if factor != Num(1))
        case Call("^" | "choose", (_, Num(0))):
            return Num(1)
        case Call("^" | "/", (left, Num(1))) | Call("+" | "-", (left, Num(0))) | Call("+", (Num(0), left)):
            return left
    return tree


def _is_plain(tree: Call) -> bool:
    """Whether its value reads better than it does: so 1 − 0.95 and √16, but not ln 2 or 0.995²⁰."""
    value = tree.value
    return not isinstance(value, Real) and (tree.name in _ARITHMETIC or value.denominator <= 100)
