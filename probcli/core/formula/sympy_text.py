"""A formula as text that SymPy's `sympify` reads, written without loading SymPy."""

import re

from probcli.core.formula.closed import formula_of
from probcli.core.formula.expr import Call, Expr, Level, Num, Sym
from probcli.core.numeric.numbers import bits, is_finite
from probcli.core.numeric.real import Number, Real

_CONDITIONS = {"=": "Eq", "!=": "Ne", "and": " & ", "or": " | "} | {
    sign: f" {sign} " for sign in ("<", "<=", ">", ">=")
}
# Python refuses to write or read a longer whole number.
_MOST_BITS = 13_000


class NoClosedForm(Exception):
    """A formula with a rounded number in it, or with a function that SymPy has no name for."""


def sympy_text(formula: Expr) -> str:
    """`formula` as in `1 - exp(-2)` or `a/(a + b)`. Raises `NoClosedForm`."""
    return _written(formula, Level.ANY)


def _written(formula: Expr, needs: Level) -> str:
    text, level = _node(formula)
    return f"({text})" if level < needs else text


def _node(formula: Expr) -> tuple[str, Level]:
    if isinstance(formula, Num):
        return _number(formula.number)
    if isinstance(formula, Sym):
        return (formula.name, Level.ATOM) if formula.bound is None else _number(formula.bound)
    assert isinstance(formula, Call)
    if formula.args and formula.operator.sympy and "#" not in formula.operator.sympy:
        return _infix(formula), formula.operator.level
    if formula.name == "neg":
        return "-" + _written(formula.args[0], Level.PRODUCT), Level.NEGATION
    return _without_template(formula) or _from_template(formula)


def _without_template(call: Call) -> tuple[str, Level] | None:
    """A formula in pieces, the conditions of its pieces, and an integral or sum that is left as it is."""
    operands = [_written(arg, Level.SUM) for arg in call.args] if call.name in _CONDITIONS else []
    match call.name:
        case "piecewise":
            texts = [*map(sympy_text, call.args), "True"]
            pieces = ", ".join(f"({value}, {where})" for value, where in zip(texts[::2], texts[1::2], strict=False))
            return f"Piecewise({pieces})", Level.ATOM
        case "∫" | "Σ" if len(call.args) == 4:
            body, *limits = map(sympy_text, call.args)
            return f"{'Sum' if call.name == 'Σ' else 'Integral'}({body}, ({', '.join(limits)}))", Level.ATOM
        case "=" | "!=":
            return f"{_CONDITIONS[call.name]}({', '.join(operands)})", Level.ATOM
        case name if name in _CONDITIONS:
            return _CONDITIONS[name].join(operands), Level.RELATION
    return None


def _number(number: Number) -> tuple[str, Level]:
    if closed := formula_of(number):
        return _node(closed)
    if is_finite(number) if isinstance(number, Real) else bits(number) > _MOST_BITS:
        raise NoClosedForm
    text = ("oo" if number > 0 else "-oo") if isinstance(number, Real) else str(number)
    return text, Level.NEGATION if number < 0 else Level.PRODUCT if "/" in text else Level.ATOM


def _infix(call: Call) -> str:
    needs = call.operator.needs
    operands = [_written(arg, needs[min(index, len(needs) - 1)]) for index, arg in enumerate(call.args)]
    return call.operator.sympy.join(operands).replace(" + -", " - ")


def _from_template(call: Call) -> tuple[str, Level]:
    """An operand goes in brackets, unless the template has it as a whole argument of a function."""
    template = call.operator.sympy
    if not template:
        raise NoClosedForm

    def operand(slot: re.Match[str]) -> str:
        if slot[1] == "*":
            return ", ".join(map(sympy_text, call.args))
        before, after = template[: slot.start()].rstrip(), template[slot.end() :]
        is_argument = before.endswith(("(", ",")) and after.startswith((")", ","))
        return _written(call.args[int(slot[1]) - 1], Level.ANY if is_argument else Level.ATOM)

    return re.sub(r"#([\d*])", operand, template), Level.ATOM if _is_one_call(template) else Level.SUM


def _is_one_call(template: str) -> bool:
    """Whether a template is a name, with or without one pair of brackets after it."""
    while (emptied := re.sub(r"\([^()]*\)", "", template)) != template:
        template = emptied
    return template.isidentifier()
