"""A formula as one line of text. `probcli.render.tex` subclasses the writer to make LaTeX."""

import re
from collections.abc import Sequence

from probcli.core.formula.expr import ADD, SUBTRACT, Call, Expr, Level, Num, Operator, Sym
from probcli.core.numeric.digits import Style, typed
from probcli.core.numeric.real import Number

_MOST_TERMS = 12
_SUPERSCRIPTS = str.maketrans("0123456789-−n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻ⁿ")
_SUBSCRIPTS = str.maketrans("0123456789-ijkn", "₀₁₂₃₄₅₆₇₈₉₋ᵢⱼₖₙ")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|\|.*\|")


def subscript(index: object) -> str:
    return str(index).translate(_SUBSCRIPTS)


class Writer:
    def __init__(self, digits: int = 6) -> None:
        self.digits = digits
        self.style: Style = "mixed"

    def write(self, expr: Expr, needs: Level = Level.ANY) -> str:
        """`expr`, in brackets if it binds less tightly than its place `needs`."""
        text, level = self.node(expr)
        return self.bracket(text) if level < needs else text

    def node(self, expr: Expr) -> tuple[str, Level]:
        if isinstance(expr, Num):
            text = typed(expr.number, self.digits, self.style)
            compound = Level.PRODUCT if "/" in text else Level.POWER if "e" in text else Level.ATOM
            return self.number(text), Level.NEGATION if text.startswith("-") else compound
        if isinstance(expr, Sym):
            return self.symbol(expr.name), _level_of(expr.name)
        assert isinstance(expr, Call)
        return self.call(expr), expr.operator.level

    def call(self, call: Call) -> str:
        args = call.args
        template = self.template(call.operator)
        if len(args) > _MOST_TERMS and not re.search(r"#\d", template):
            args = (*args[:3], Sym("…"), *args[-2:])
        if call.name == "+":
            return self.terms(args)
        parts = [self.operand(call.operator, index, arg) for index, arg in enumerate(args)]
        if call.name == "^" and (raised := self.raised(*parts)):
            return raised
        if call.name == "*" and isinstance(args[0], Num) and parts[0].lstrip("-").isdigit() and _is_letter(args[1]):
            parts[:2] = [("-" if parts[0] == "-1" else parts[0]) + parts[1]]
        if call.name == "/" and " " not in "".join(parts):
            template = template.replace(" ", "")
        if "#" not in template:
            return template.join(parts) if parts else template
        return re.sub(r"#([\d*])", lambda m: ", ".join(parts) if m[1] == "*" else parts[int(m[1]) - 1], template)

    def terms(self, args: Sequence[Expr]) -> str:
        """A sum, with a + (−b) written as a − b."""
        first, *rest = (self.write(arg, Level.SUM) for arg in args)
        plus, minus = self.template(ADD), self.template(SUBTRACT)
        return first + "".join(minus + text[1:] if text.startswith(("-", "−")) else plus + text for text in rest)

    def operand(self, operator: Operator, index: int, arg: Expr) -> str:
        text = self.write(arg, operator.needs[min(index, len(operator.needs) - 1)])
        # In a·b / c·d a reader cannot tell where a quotient ends.
        beside_bar = operator.name in ("*", "/") and self.is_quotient(arg)
        return self.bracket(self.write(arg)) if beside_bar else text

    def is_quotient(self, expr: Expr) -> bool:
        if isinstance(expr, Num):
            return "/" in typed(expr.number, self.digits, self.style)
        return isinstance(expr, Call) and (expr.name == "/" or (expr.name == "neg" and self.is_quotient(*expr.args)))

    def template(self, operator: Operator) -> str:
        return operator.text or f"{operator.name}(#*)"

    def raised(self, base: str, exponent: str) -> str | None:
        short = re.fullmatch(r"(\d+|n)|\(([-−]\d+)\)", exponent)
        return base + (short[1] or short[2]).translate(_SUPERSCRIPTS) if short else None

    def number(self, text: str) -> str:
        return text

    def symbol(self, name: str) -> str:
        return name

    def bracket(self, text: str) -> str:
        return f"({text})"


def _level_of(name: str) -> Level:
    """A symbol may be a small formula of its own, such as `Σ xᵢ` or `σ²`."""
    outside = _BRACKETED.sub("", name)
    if re.search(r" [+−] ", outside):
        return Level.SUM
    if outside.startswith(("Σ", "Π")) and len(name) > 1:
        return Level.PRODUCT
    return Level.POWER if name.endswith(("²", "³", "⁴")) else Level.ATOM


def _is_letter(expr: Expr) -> bool:
    """Whether a whole coefficient can stand right before it, as in 2σ²."""
    if isinstance(expr, Call):
        return expr.name == "pi" or (expr.name == "^" and _is_letter(expr.args[0]))
    return isinstance(expr, Sym) and re.fullmatch(r"[^\W\deEΣΠ]²?", expr.name) is not None


def text_of(item: Expr | Number, digits: int = 6) -> str:
    """A formula or number for a symbol's name or a message."""
    return Writer(digits).write(item) if isinstance(item, Expr) else typed(item, max(digits, 15))
