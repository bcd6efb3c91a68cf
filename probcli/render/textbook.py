"""A formula as a textbook writes it: 2σ², λe^(−λx), 140 ln p, ∫₀² 3x²/8 dx. `tex.py` does the same in LaTeX."""

import re
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from probcli.core.formula.expr import Call, Expr, Level, Num, Operator, Sym, nodes, rewrite
from probcli.core.formula.notation import Writer, filled, subscript, superscript
from probcli.core.formula.operators import RELATIONS, ln
from probcli.core.numeric.digits import Style, fraction, is_exact_at, is_written_as_fraction, rounded, shown, typed
from probcli.core.numeric.numbers import magnitude
from probcli.core.numeric.real import Number
from probcli.render.arrange import InDecimals, arranged, has_symbols, is_letter, is_logarithm, letter_of
from probcli.render.characters import printable
from probcli.render.lines import beside, boxed, braced
from probcli.render.rounding import digits_needed, looks_like_one

_LONGEST_EXPONENT = 14
_LONGEST_WHOLE_PART = 15
# Before a bracket, these letters would be read as functions.
_FUNCTION_LETTERS = "fghℓπφψBCFGILPS"
_BRACKETED_LN = replace(ln, name="ln()", text="ln(#1)")
_WITH_LIMITS = re.compile(
    r"(?P<sign>[∫Σ]|\[#1\])(?P<body>.*?)( for #(?P<index>\d))? from #(?P<low>\d) to #(?P<high>\d)"
)
_SUBSCRIPT = re.compile(r"([ijknx]=)?(\d+|\(−\d+\)|[knx])")

Case = tuple[str, str]


class Textbook(Writer):
    """`style` and the `given` numbers, which are never rounded, come from the problem."""

    times = "·"

    def __init__(self, digits: int = 6) -> None:
        super().__init__(digits)
        self.given: Collection[Number] = ()
        # ASCII spells λ out, and so cannot set it beside another letter.
        self.juxtaposes = True
        # The columns that one case of a piecewise formula may take.
        self.case_width = 70

    def formula(self, expr: Expr) -> str:
        """`expr` on one line, with as many digits as it takes to compute with it."""
        expr = arranged(expr, self.style)
        return self._for(expr).write(expr)

    def display(self, expr: Expr) -> str:
        """As `formula`, but cases or a matrix at the end are set line under line."""
        match arranged(expr, self.style):
            case Call("piecewise", operands):
                cases = self._for(expr).cases(operands)
                return braced([(value, _condition(where)) for value, where in cases], self.case_width)
            case Call("matrix", rows):
                return boxed(self._for(expr).entries(rows))
            case Call("=", (left, Call("piecewise" | "matrix", _) as right)):
                return beside(f"{self.formula(left)} = ", self.display(right))
        return self.formula(expr)

    def _for(self, expr: Expr) -> "Textbook":
        writer = copy(self)
        writer.digits = digits_needed(expr, self.digits) or self.digits
        return writer

    def node(self, expr: Expr) -> tuple[str, Level]:
        match expr:
            case Num(value) if self._is_hidden_gap(value):
                return self.node(1 - Num(1 - value) if value < 1 else 1 + Num(value - 1))
            case Call("exp", (exponent,)) if _is_short_exponent(exponent):
                return self.node(Sym("e") if exponent == Num(1) else Sym("e") ** exponent)
            case Call("ln", (operand,)) if self._needs_no_brackets(operand):
                return f"{self.function_name('ln')} {self.write(operand)}", Level.POWER
            case Call("=", (left, Num() as right)) if self._is_rounded(right):
                return self.node(RELATIONS["≈"](left, right))
            case Call("piecewise", operands):
                return self.piecewise(self.cases(operands)), Level.ATOM
            case Call() if expr.name != "Σ" and self.juxtaposes and _WITH_LIMITS.fullmatch(expr.operator.text):
                return self.call(expr), Level.PRODUCT
        text, level = super().node(expr)
        return text, min(level, Level.NEGATION) if text.startswith(("-", "−")) else level

    def call(self, call: Call) -> str:
        match call:
            case Call("/", (top, bottom)) if not is_logarithm(bottom):
                return super().call(call.operator(self.numerator(top), bottom))
        return self._with_limits(call) or super().call(call)

    def numerator(self, top: Expr) -> Expr:
        """On one line, ln x/2 could be read in two ways."""
        return rewrite(top, lambda n: _BRACKETED_LN(*n.args) if isinstance(n, Call) and n.name == "ln" else None)

    def product(self, factors: Sequence[Expr], parts: Sequence[str]) -> str:
        # A Σ reaches to the right, so only the last factor can do without brackets.
        parts = [self.bracket(p) if _is_big_sum(f) else p for f, p in zip(factors[:-1], parts, strict=False)] + [
            parts[-1]
        ]
        text = parts[0]
        for (left, right), part in zip(pairwise(factors), parts[1:], strict=True):
            text = self.joined(text, self._joint(left, right), part)
        return text

    def joined(self, left: str, joint: str, right: str) -> str:
        """On one line, what follows e^x or √x directly would be read as part of it."""
        is_open = re.search(r"(\^\(.*\)|\^\S+|√\S+)$", left.rpartition("·")[2]) is not None
        is_exp = right.startswith("exp")
        return left + ("·" if not joint and (is_open or is_exp) else joint) + right

    def _joint(self, left: Expr, right: Expr) -> str:
        """What stands between two factors: nothing, a space or a dot."""
        if is_logarithm(left) or letter_of(left) == letter_of(right) != "":
            return self.times
        if is_logarithm(right) or (_is_big_sum(right) and self._goes_before(left, right)):
            return " "
        if self.juxtaposes and self._goes_before(left, right) and _goes_after(right):
            return ""
        return self.times

    def _goes_before(self, left: Expr, right: Expr) -> bool:
        if isinstance(left, Num):
            return left.number not in (0, 1) and self._is_plain(Num(magnitude(left.number)))
        if isinstance(left, Sym) and left.name in ("d", "l"):  # dx and ln are taken.
            return False
        if isinstance(left, Sym) and left.name[:1] in _FUNCTION_LETTERS and _is_bracket(right):
            return False
        return is_letter(left) or _is_bracket(left)

    def power(self, base: str, exponent: str) -> str:
        bare = exponent.removeprefix("(").removesuffix(")").replace(" ", "")
        if re.fullmatch(r"\d+|[\dnkx+−]{1,5}", bare):
            return base + superscript(bare)
        return f"{base}^{exponent}"

    def _with_limits(self, call: Call) -> str | None:
        """An integral, a sum or an antiderivative with its limits on it, as in ∫₀² x dx, Σₖ₌₁ⁿ k and [x]_a^(1/2)."""
        found = _WITH_LIMITS.fullmatch(self.template(call.operator))
        if not found or not self.juxtaposes:
            return None
        parts = [self.operand(call.operator, index, arg) for index, arg in enumerate(call.args)]
        low, high = (self.write(call.args[int(slot) - 1], Level.ATOM) for slot in found.group("low", "high"))
        lowered = _lowered(low, parts[int(found["index"]) - 1] if found["index"] else "")
        # After a letter, a raised digit would be read as its power.
        limits = f"{lowered}^{high}" if lowered.startswith("_") else self.power(lowered, high)
        return filled(found["sign"] + limits + found["body"], parts)

    def cases(self, operands: Sequence[Expr]) -> list[Case]:
        """Each value of a piecewise formula, with its condition, or with none for `otherwise`."""
        written = [self.write(operand) for operand in operands]
        return list(zip(written[::2], [*written[1::2], ""], strict=False))

    def piecewise(self, cases: Sequence[Case]) -> str:
        return "{" + "; ".join(f"{value} {_condition(where)}" for value, where in cases) + "}"

    def entries(self, rows: Sequence[Expr]) -> list[list[str]]:
        return [[self.write(entry) for entry in row.args] for row in rows if isinstance(row, Call)]

    def numeral(self, number: Num) -> str:
        value = number.number
        style = self._style_for(number)
        if self._is_given(value) or is_written_as_fraction(value, self.digits, style):
            return typed(value, self.digits, style)
        whole_part = rounded(value, 1).adjusted() + 1
        return shown(value, whole_part if self.digits < whole_part <= _LONGEST_WHOLE_PART else self.digits)

    def number(self, text: str) -> str:
        return re.sub("^-", "−", text)

    def symbol(self, name: str) -> str:
        return with_minus_signs(printable(name))

    def function_name(self, name: str) -> str:
        return name

    def template(self, operator: Operator) -> str:
        return printable(super().template(operator))

    def _style_for(self, number: Num) -> Style:
        """Even among decimals, a third is 1/3."""
        if isinstance(number, InDecimals):
            return "decimals"
        is_simple = isinstance(number.number, Fraction) and fraction(number.number, 1)
        return "mixed" if is_simple and self.style == "decimals" else self.style

    def _is_given(self, value: Number) -> bool:
        return isinstance(value, Fraction) and value in self.given

    def _is_rounded(self, number: Num) -> bool:
        numeral = self.numeral(number)
        return "." in numeral and not (self._is_given(number.number) or is_exact_at(number.number, self.digits))

    def _is_plain(self, number: Num) -> bool:
        return re.fullmatch(r"[\d.]+", self.numeral(number)) is not None and not self._is_hidden_gap(number.number)

    def _is_hidden_gap(self, value: Number) -> bool:
        """Whether a number is too near 1 for its digits to show that it is not 1."""
        return not self._is_given(value) and looks_like_one(value, self.digits)

    def _needs_no_brackets(self, operand: Expr) -> bool:
        return self._is_plain(operand) if isinstance(operand, Num) else isinstance(operand, Sym) and is_letter(operand)


def with_minus_signs(text: str) -> str:
    return re.sub(r"(?:^|(?<=[ (\[{=]))-(?=[\d∞])", "−", text)


def _lowered(limit: str, index: str) -> str:
    """A lower limit, after the `index` of a sum: in subscripts where there are such, and otherwise after a _."""
    text = f"{index}={limit}" if index else limit
    if _SUBSCRIPT.fullmatch(text):
        return subscript(re.sub("[()]", "", text))
    return f"_({text})" if index else f"_{text}"


def _goes_after(factor: Expr) -> bool:
    return is_letter(factor) or _is_bracket(factor) or (isinstance(factor, Call) and factor.name == "sqrt")


def _is_bracket(factor: Expr) -> bool:
    """Whether `factor` is a sum with letters in it, or a power of one."""
    match factor:
        case Call("^", (base, _)):
            return _is_bracket(base)
        case Call("+" | "-", _):
            return has_symbols(factor)
    return False


def _is_big_sum(factor: Expr) -> bool:
    if isinstance(factor, Sym):
        return factor.name.startswith(("Σ ", "Π "))
    return isinstance(factor, Call) and factor.name in ("Σ", "Π") and factor.operator.level == Level.PRODUCT


def _is_short_exponent(exponent: Expr) -> bool:
    has_own_exponent = any(isinstance(node, Call) and node.name == "exp" for node in nodes(exponent))
    return not has_own_exponent and len(Writer(3).write(exponent)) <= _LONGEST_EXPONENT


def _condition(where: str) -> str:
    return f"if {where}" if where else "otherwise"
