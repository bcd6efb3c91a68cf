"""A formula as one line of text, for names and messages. `probcli.render.textbook` builds the working's on it."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar

from probcli.core.context import holding
from probcli.core.formula.closed import spelled_out
from probcli.core.formula.expr import ADD, SUBTRACT, Call, Expr, Level, Num, Operator, Sym, as_expr
from probcli.core.numeric.digits import Style, typed
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number, Real

_MOST_TERMS = 12
_SUPERSCRIPTS = str.maketrans("0123456789+-−nkx", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻ⁿᵏˣ")
_SUBSCRIPTS = str.maketrans("0123456789-−=ijknx", "₀₁₂₃₄₅₆₇₈₉₋₋₌ᵢⱼₖₙₓ")
_INNERMOST_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
# The dot that a book leaves out of E[X·Y].
_BETWEEN_VARIABLES = re.compile(r"((?<![^\W\d])(?<![\^/])[U-Z][²³]?)·(?=[U-Z][²³]?(?![\w(\[]))")

_symbol_style: ContextVar[Style] = ContextVar("symbol style", default="mixed")


def subscript(index: object) -> str:
    return str(index).translate(_SUBSCRIPTS)


def superscript(exponent: object) -> str:
    return str(exponent).translate(_SUPERSCRIPTS)


def folded(call: Call) -> Call:
    """`call` with `…` for the middle of a long run of operands."""
    if len(call.args) <= _MOST_TERMS or re.search(r"#\d", call.operator.text):
        return call
    return call.operator(*call.args[:3], Sym("…"), *call.args[-2:])


class Writer:
    """Writes a tree as it stands, so that the parser reads the same tree back."""

    def __init__(self, digits: int = 6) -> None:
        self.digits = digits
        self.style: Style = "mixed"

    def write(self, expr: Expr, needs: Level = Level.ANY) -> str:
        """`expr`, in brackets if it binds less tightly than its place `needs`."""
        text, level = self.node(expr)
        return self.bracket(text) if level < needs else text

    def node(self, expr: Expr) -> tuple[str, Level]:
        """The text of `expr`, and how tightly it binds."""
        if isinstance(expr, Num):
            numeral = self.numeral(expr)
            return self.number(numeral), _level_of_numeral(numeral)
        if isinstance(expr, Sym):
            return self.symbol(expr.name), _level_of(expr.name)
        assert isinstance(expr, Call)
        return self.call(folded(expr)), expr.operator.level

    def call(self, call: Call) -> str:
        if call.name == "+":
            return self.terms(call.args)
        parts = [self.operand(call.operator, index, arg) for index, arg in enumerate(call.args)]
        if call.name == "*":
            return self.product(call.args, parts)
        if call.name == "/":
            return self.quotient(*parts)
        if call.name == "^":
            return self.power(*parts)
        return filled(self.template(call.operator), parts)

    def product(self, factors: Sequence[Expr], parts: Sequence[str]) -> str:
        """The `factors`, which are written as `parts`, multiplied."""
        first, *rest = parts
        if rest and isinstance(factors[0], Num) and first.lstrip("-").isdigit() and _is_letter(factors[1]):
            return ("-" if first == "-1" else first) + "·".join(rest)
        return "·".join(parts)

    def quotient(self, top: str, bottom: str) -> str:
        """The bar gets spaces only beside a part that has some outside its brackets, as in Σ xᵢ / n."""
        is_loose = " " in _outside_brackets(top + bottom)
        return f"{top} / {bottom}" if is_loose else f"{top}/{bottom}"

    def power(self, base: str, exponent: str) -> str:
        short = re.fullmatch(r"(\d+|n)|\(([-−]\d+)\)", exponent)
        return base + superscript(short[1] or short[2]) if short else f"{base}^{exponent}"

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
            return "/" in self.numeral(expr)
        return isinstance(expr, Call) and (expr.name == "/" or (expr.name == "neg" and self.is_quotient(*expr.args)))

    def template(self, operator: Operator) -> str:
        return operator.text or f"{operator.name}(#*)"

    def numeral(self, number: Num) -> str:
        """The digits of a number, in ASCII. `number` sets them."""
        return typed(number.number, self.digits, self.style)

    def number(self, text: str) -> str:
        return text

    def symbol(self, name: str) -> str:
        return name

    def bracket(self, text: str) -> str:
        return f"({text})"


def filled(template: str, parts: Sequence[str]) -> str:
    """An operator's template with its operands put in."""
    if "#" not in template:
        return template.join(parts) if parts else template
    return re.sub(r"#([\d*])", lambda slot: ", ".join(parts) if slot[1] == "*" else parts[int(slot[1]) - 1], template)


def _level_of_numeral(numeral: str) -> Level:
    if numeral.startswith("-"):
        return Level.NEGATION
    if "/" in numeral:
        return Level.PRODUCT
    return Level.POWER if "e" in numeral else Level.ATOM


def _outside_brackets(text: str) -> str:
    while _INNERMOST_BRACKETS.search(text):
        text = _INNERMOST_BRACKETS.sub("", text)
    return re.sub(r"\|.*\|", "", text)


def _level_of(name: str) -> Level:
    """A symbol may be a small formula of its own, such as `Σ xᵢ` or `σ²`."""
    outside = _outside_brackets(name)
    if re.search(r" [+−] ", outside):
        return Level.SUM
    if outside.startswith(("Σ", "Π")) and len(name) > 1:
        return Level.PRODUCT
    return Level.POWER if outside.endswith(("²", "³", "⁴")) else Level.ATOM


def _is_letter(expr: Expr) -> bool:
    """Whether a whole coefficient can stand right before it, as in 2σ²."""
    if isinstance(expr, Call):
        return expr.name == "pi" or (expr.name == "^" and _is_letter(expr.args[0]))
    return isinstance(expr, Sym) and re.fullmatch(r"[^\W\deEΣΠ]²?", expr.name) is not None


def symbol_text(item: Expr | Number) -> str:
    """A formula or number inside a symbol's name, such as P(X < 1/2), with its numbers as the problem has them."""
    writer = Writer()
    writer.digits, writer.style = 6 if isinstance(item, Expr | Real) else 15, _symbol_style.get()
    return _BETWEEN_VARIABLES.sub(r"\1", writer.write(spelled_out(as_expr(item))))


def symbols_in(style: Style) -> AbstractContextManager[None]:
    """Symbols that are named inside have their numbers in this style."""
    return holding(_symbol_style, style)


def text_of(item: Expr | Number, digits: int = 6) -> str:
    """A formula or number for a symbol's name or a message."""
    if isinstance(item, Expr) or is_lettered(item):
        return Writer(digits).write(spelled_out(as_expr(item)))
    return typed(item, max(digits, 15))
