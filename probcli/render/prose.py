"""The wording that every form shares: cells, the links of a step, and the lines of the answer."""

import re
from typing import NamedTuple

from probcli.core.formula.expr import Call, Expr, Num
from probcli.core.formula.notation import text_of
from probcli.core.numeric.digits import fraction, is_exact_at, shown, typed
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.blocks import Cell, Conclusion, Phrase, Step
from probcli.core.solution.solution import Solution
from probcli.render.arrange import arranged
from probcli.render.characters import printable
from probcli.render.rounding import digits_needed
from probcli.render.style import given_numbers, style_of
from probcli.render.textbook import Textbook

# The most digits above or below the bar of a fraction that is worth showing beside its decimals, by style.
_STEP_FRACTION = {"decimals": 3, "mixed": 4, "fractions": 6}
_ANSWER_FRACTION = {"decimals": 4, "mixed": 15, "fractions": 15}
_WORDS = {None: "undefined", True: "yes", False: "no"}


class Link(NamedTuple):
    """One of the equal things in a chain, and the sign before it."""

    sign: str
    text: str


class Prose:
    """Cells as plain text. A format overrides how text, formulas and numerals are set."""

    def __init__(self, digits: int) -> None:
        self.digits = digits
        self.writer = Textbook(digits)

    def follow(self, solution: Solution) -> None:
        """Write numbers as the problem has them."""
        self.writer.style = style_of(solution)
        self.writer.given = given_numbers(solution)

    def text(self, text: str) -> str:
        return printable(text)

    def math(self, written: str) -> str:
        return self.text(written)

    def numeral(self, numeral: str) -> str:
        return self.text(re.sub("^-", "−", numeral))

    def cell(self, cell: Cell) -> str:
        if isinstance(cell, Phrase):
            pieces = map(self.text, cell.template.split("{}"))
            return "".join(piece + part for piece, part in zip(pieces, [*map(self.cell, cell.parts), ""], strict=True))
        if isinstance(cell, Expr):
            return self._formula(cell)
        if cell is None or isinstance(cell, bool):
            return _WORDS[cell]
        if isinstance(cell, str):
            return self.text(cell)
        if is_lettered(cell):
            return self._formula(Num(cell))
        return self.numeral(re.sub(r"^-?\d{4,}", lambda whole: f"{int(whole[0]):,}", shown(cell, self.digits)))

    def _formula(self, expr: Expr) -> str:
        """An exact number by itself is one of the data, and keeps its digits."""
        if isinstance(expr, Num) and not isinstance(expr.number, Real):
            return self.math(self.writer.number(typed(expr.number, self.digits, self.writer.style)))
        written = self.writer.formula(expr)
        return written and self.math(written)

    def chain(self, step: Step) -> list[Link]:
        """The links of a step. None repeats another, and none has lost its value to rounding."""
        style = self.writer.style
        working = [expr for expr in step.working if digits_needed(arranged(expr, style), self.digits)]
        exprs = [*step.formula, *working]
        if step.value is None:
            return self._links(exprs, [])
        exprs[1:] = [expr for expr in exprs[1:] if expr != Num(step.value)]
        wants_fraction = style == "fractions" or not is_exact_at(step.value, self.digits)
        return self._links(exprs, self._ending(step.value, _STEP_FRACTION[style] if wants_fraction else 0))

    def answer_chain(self, conclusion: Conclusion) -> list[Link]:
        """What follows a conclusion's symbol, as in `= 1 − e⁻² ≈ 0.864665`; nothing if its value is words."""
        value, formula = conclusion.value, conclusion.formula
        if isinstance(value, Number) and not isinstance(value, bool):
            ending = self._ending(value, _ANSWER_FRACTION[self.writer.style])
            return self._links([] if formula is None or formula == Num(value) else [formula], ending)
        if formula is None and isinstance(value, Expr) and _is_equation(conclusion.symbol, value):
            formula = value
        return self._links([] if formula is None else [formula], [])

    def _links(self, exprs: list[Expr], ending: list[Link]) -> list[Link]:
        """A symbol may be a formula's plain text, so each link is compared in that form too."""
        said = {_key(link.text) for link in ending}
        links = []
        for expr in exprs:
            text = self.writer.display(expr)
            forms = {_key(text)} if "\n" in text else {_key(text), _key(text_of(expr, self.digits))}
            if not forms & said:
                links.append(Link("=", text))
            said |= forms
        return links + ending

    def _ending(self, value: Number, fraction_digits: int) -> list[Link]:
        """The links that end a chain, as in `= 1/6 ≈ 0.166667`. Among decimals, 5.1 needs no 51/10."""
        numeral, ratio = shown(value, self.digits), fraction(value, fraction_digits) or ""
        decimals = Link("=" if is_exact_at(value, self.digits) else "≈", self.writer.number(numeral))
        is_idle = decimals.sign == "=" and len(numeral) <= len(ratio) and self.writer.style == "decimals"
        return [Link("=", self.writer.number(ratio)), decimals] if "/" in ratio and not is_idle else [decimals]


def _is_equation(symbol: Cell, value: Expr) -> bool:
    """Words and a formula have a colon between them, unless the formula needs lines of its own."""
    return isinstance(symbol, Expr) or (isinstance(value, Call) and value.name in ("piecewise", "matrix"))


def _key(text: str) -> str:
    """What is left of a link when its spacing, and how its minus and its fractions are set, are ignored."""
    text = re.sub(r"\\frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2", text)
    return text.replace(" ", "").replace("−", "-")
