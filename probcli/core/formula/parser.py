"""The one parser: for numbers such as `1-0.95`, distributions, `--of`, `--check` and `calc`.

It makes the tree of `probcli.core.formula.expr`. Names and "quoted labels" become `Sym`, and `f(a, b)`, `f[a, b]` or
`f{a, b}` a `Call` named f. The other calls are named `+ - * / ^ neg`, `= != < <= > >= in ~`, `and or not`, `set`, `..`,
`[]` (for `V[1]`, where V is a value), `|` (whose sides are a `list` if they have commas) and `list` (a bare `X, Y`).
A chain such as `2 < X < 5` becomes the `and` of its links, and `A'`, `Aᶜ`, `~A` and `X not in S` become a `not`.
A bar where an operand is due opens an absolute value, and any other means "given".

Factors side by side multiply. Where they follow `/`, `^`, `√` or a bare `ln`, writers differ on how far the operand
reaches, so `read` reports the reading that it took.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from probcli.core.errors import InputError, Limit, shorten
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import (
    ADD,
    DIVIDE,
    MULTIPLY,
    NEGATE,
    POWER,
    SUBTRACT,
    Call,
    Expr,
    Level,
    Num,
    Operator,
    Sym,
    product_of,
)
from probcli.core.formula.tokens import CLOSERS, COMPLEMENT, NESTING, SUPERSCRIPT, Splitter, Token, bracketed, tokens_of
from probcli.core.numeric.numbers import from_decimal

LENGTH = Limit(20_000, "characters in an expression")

_INFIX = {op.name: op for op in (ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, ops.both, ops.either)}
_RELATIONS = ("=", "!=", "<", "<=", ">", ">=", "in", "not in")
_FENCES = {"|": ("|", ops.absolute), "⌊": ("⌋", ops.floor), "⌈": ("⌉", ops.ceil)}
# Functions that may go without brackets, as in ln p.
_BARE = ("ln", "log", "exp", "sqrt", "sin", "cos", "tan", "atan", "arctan")
# Text that the grammar reads in one way, and that a writer may well have meant in another.
_DOUBTFUL = {
    r"(?<![\w.])[1-9]\d{0,2},0\d\d(?!\d)": "{} is read as two numbers. If it is one, leave out the comma.",
    r"(?<![\w.])[\d.]+ *(?:<=?|≤) *\w+, *\w+ *(?:<=?|≤) *[\w.]+": "{} is read as two inequalities, each with one end.",
    r"(?<![\w )])[~¬][A-Z]{2,3}\b": "In {}, the negation is of all that follows. Use brackets to say otherwise.",
}
_HINTS = {
    "|": "A bar after a number means 'given'. Twice an absolute value is 2*|X|.",
    "[": "Write a range as 0 <= X <= 1, and a set as {1, 2}.",
    ";": "Give each statement as an argument of its own.",
    "mod": "Write a remainder as X mod 2.",
}
_PARITIES = {"even": 0, "odd": 1}


class ErrorAtColumn(InputError):
    """A refusal that shows the expression itself."""


class Reading(NamedTuple):
    """A tree, and a sentence for each place where the text could have been read another way."""

    tree: Expr
    doubts: list[str]


def parse(source: str) -> Expr:
    """The tree of a formula in which every word is one name."""
    return read(source).tree


def read(source: str, split: Splitter | None = None) -> Reading:
    """Parse a formula. `split` takes words apart before precedence is applied, so that `XY^2` is X·Y²."""
    LENGTH.check(len(source))
    parser = _Parser(source, tokens_of(source, split))
    tree = parser.statement()
    others = [doubt.format(text) for pattern, doubt in _DOUBTFUL.items() for text in re.findall(pattern, source)]
    return Reading(tree, parser.doubts + others)


def error_at(source: str, column: int, problem: str, hint: str = "") -> ErrorAtColumn:
    """An error that points at a column of an expression."""
    start = max(0, column - 40)
    excerpt = source[start : column + 30]
    indent = sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in source[start:column])
    return ErrorAtColumn(f"{problem}, at column {column + 1}:\n  {excerpt}\n  {' ' * indent}^\n{hint}".rstrip("\n"))


class _Parser:
    """Recursive descent, from the loosest construct to the tightest."""

    def __init__(self, source: str, tokens: list[Token]) -> None:
        self.source, self.tokens = source, tokens
        self.position = self.depth = 0
        self.doubts: list[str] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    @property
    def last(self) -> Token:
        return self.tokens[self.position - 1]

    def take(self, *signs: str) -> bool:
        found = self.next.is_sign(*signs)
        self.position += found
        return found

    def take_word(self, *words: str) -> bool:
        found = self.next.kind == "name" and self.next.text in words
        self.position += found
        return found

    def expect(self, sign: str, what: str = "") -> None:
        if not self.take(sign):
            raise self.expected(what or f"'{sign}'")

    def expected(self, what: str) -> InputError:
        found = "the end" if self.next.kind == "end" else f"'{self.next.text}'"
        is_remainder = self.last.is_sign("%") and self.next.kind in ("number", "name", "value")
        hint = _HINTS.get("mod" if is_remainder else self.next.text, "")
        return error_at(self.source, self.next.column, f"Expected {what} but found {found}", hint)

    def deepen(self) -> None:
        self.depth += 1
        NESTING.check(self.depth)

    def statement(self) -> Expr:
        tree = _listed(self.items())
        if self.take("~"):
            tree = ops.RELATIONS["~"](tree, self.expression(Level.OR))
        if self.next.kind != "end":
            raise self.expected("an operator")
        return tree

    def items(self) -> list[Expr]:
        items = [self.expression(Level.OR)]
        while self.take(","):
            items.append(self.expression(Level.OR))
        return items

    def enclosed(self, closer: str) -> list[Expr]:
        items = self.items()
        if self.take("|"):
            items = [replace(ops.given(_listed(items), _listed(self.items())), column=items[0].column)]
        self.expect(closer)
        return items

    def expression(self, level: Level) -> Expr:
        """Everything from here that binds at least as tightly as `level`."""
        outer_depth = self.depth
        self.deepen()
        left = self.operand()
        while (longer := self.extended(left, level)) is not None:
            left = replace(longer, column=left.column)
        self.depth = outer_depth
        return left

    def extended(self, left: Expr, level: Level) -> Expr | None:
        """`left` with the operator ahead and its other operand, unless that binds more loosely than `level`."""
        if level <= Level.RELATION and self.next.is_sign(*_RELATIONS):
            return self.comparisons(left)
        if level <= Level.RELATION and self.take_word("is"):
            return self.parity(left)
        if level <= Level.SUM and self.take(".."):
            return ops.range_of(left, self.expression(Level.SUM))
        if level <= Level.SUM and not self.at_factor() and self.take_word("mod"):
            return self.remainder(left)
        return self.arithmetic(left, level)

    def parity(self, number: Expr) -> Expr:
        """`X is even`, `X is odd`."""
        if not self.take_word(*_PARITIES):
            raise error_at(
                self.source, self.last.column, "Only 'even' or 'odd' can follow 'is'", "Otherwise use = or <."
            )
        return self.joined(ops.equals, ops.modulo(number, 2), Num(_PARITIES[self.last.text]))

    def remainder(self, left: Expr) -> Expr:
        """As in a book, X + Y mod 2 is the remainder of the sum. In a program it would not be."""
        typed = self.source[left.column : self.last.column].strip()
        if isinstance(left, Call) and left.name in ("+", "-") and not re.fullmatch(r"\([^()]*\)", typed):
            self.doubts.append(f"The remainder is taken of all of {shorten(typed)}. Use brackets to say otherwise.")
        return self.joined(ops.modulo, left, self.expression(Level.PRODUCT))

    def arithmetic(self, left: Expr, level: Level) -> Expr | None:
        """As `extended`, for factors side by side and for the operators of `_INFIX`."""
        if self.at_factor():
            return self.joined(MULTIPLY, left, self.expression(Level.POWER)) if level <= Level.PRODUCT else None
        if not self.next.is_sign(*_INFIX) or (operator := _INFIX[self.next.text]).level < level:
            return None
        self.position += 1
        if operator is POWER:
            right = self.exponent(left)
        elif operator is DIVIDE:
            right = self.reach("divisor", self.continues_divisor)
        else:
            right = self.expression(Level(operator.level + 1))
        return self.joined(operator, left, right)

    def joined(self, operator: Operator, left: Expr, right: Expr) -> Expr:
        """A long sum or product is one node, and so no deeper than a short one."""
        if isinstance(left, Call) and left.operator is operator and operator.name in ("+", "*", "and", "or"):
            return operator(*left.args, right)
        self.deepen()
        return operator(left, right)

    def comparisons(self, left: Expr) -> Expr:
        links = []
        while self.take(*_RELATIONS):
            sign = self.last.text
            right = self.expression(Level.SUM)
            link = ops.RELATIONS[sign.removeprefix("not ")](left, right)
            links.append(replace(ops.negation(link) if sign == "not in" else link, column=left.column))
            left = right
        self.deepen()
        return ops.both(*links) if len(links) > 1 else links[0]

    def at_factor(self) -> bool:
        """Whether a factor comes next with no sign before it: `2X`, `3(X + 1)`, `3!4!`, `140 ln p`."""
        if self.last.is_sign("%"):
            return False
        if self.next.kind == "number":
            return self.last.is_sign("!")
        if self.next.kind == "name" and self.next.text in ("mod", "is"):
            return self.tokens[self.position + 1].is_sign("(") and self.last.kind not in ("name", "value")
        return self.next.kind in ("name", "value") or self.next.is_sign("(", "√", "⌊", "⌈")

    def at_touching_factor(self) -> bool:
        return self.at_factor() and self.last.end == self.next.column

    def sign_after_factor(self) -> Token:
        """The token after the name, number or bracket that comes next."""
        closer = max(bracketed(self.tokens, self.position), default=self.position)
        return self.tokens[closer + 1]

    def reach(self, role: str, continues: Callable[[], bool], doubtful: bool = True) -> Expr:
        """An operand, with the factors that touch it for as long as it `continues`."""
        start = self.next.column
        factors = [self.expression(Level.POWER)]
        in_doubt = doubtful and self.at_touching_factor()
        while self.at_touching_factor() and continues():
            factors.append(self.expression(Level.POWER))
        if in_doubt:
            whole, part = shorten(self.source.strip()), shorten(self.source[start : self.last.end])
            self.doubts.append(f"In {whole} the {role} is read as {part}. Use brackets to say otherwise.")
        return replace(product_of(factors), column=start)

    def continues_word(self) -> bool:
        return self.last.kind == self.next.kind == "value" and self.next.text != "e"

    def continues_divisor(self) -> bool:
        """X/YZ, 1/n(n − 1) and n!/k!(n − k)! divide by all that follows, but 1/2X is half of X."""
        if self.last.is_sign("!"):
            return self.sign_after_factor().is_sign("!")
        return self.continues_word() or (self.last.kind == "value" and self.next.is_sign("("))

    def exponent(self, base: Expr) -> Expr:
        """e^-λt and e^-2x raise to all that follows, but x^2y, p^kq^n and p^k(1 − p) are products of powers."""
        of_e = base == Sym("e")

        def continues() -> bool:
            is_coefficient = of_e and self.last.kind == "number" and self.next.kind == "value"
            has_its_own = self.sign_after_factor().is_sign("^", SUPERSCRIPT)
            return (is_coefficient or self.continues_word()) and not has_its_own

        if self.take("{"):  # As in LaTeX.
            return _listed(self.enclosed("}"))
        is_plain = self.next.is_sign("(") or (self.next.kind == "number" and not of_e)
        return self.reach("exponent", continues, doubtful=not is_plain)

    def operand(self) -> Expr:
        column = self.next.column
        if self.take("-"):
            tree: Expr = NEGATE(self.expression(Level.POWER))
        elif self.take("+"):
            tree = self.expression(Level.POWER)
        elif self.take("√"):
            tree = self.root()
        elif self.take("not", "~", "!"):
            tree = ops.negation(self.expression(Level.NOT))
        else:
            tree = self.with_suffixes(replace(self.atom(), column=column))
        return replace(tree, column=column)

    def root(self) -> Expr:
        if self.next.is_sign("("):
            return self.with_suffixes(ops.sqrt(self.atom()))
        return ops.sqrt(self.reach("number under the root", self.continues_word))

    def with_suffixes(self, tree: Expr) -> Expr:
        outer_depth = self.depth
        while self.take("%", "!", COMPLEMENT, SUPERSCRIPT):
            self.deepen()
            if self.last.text == "%":
                tree = Num(tree.number * Fraction(1, 100)) if isinstance(tree, Num) else tree / 100
            elif self.last.text == SUPERSCRIPT:
                tree = tree ** _listed(self.enclosed(")"))
            elif self.last.text == COMPLEMENT:
                tree = ops.negation(tree)
            elif self.next.is_sign("!"):
                raise error_at(self.source, self.next.column, "For the factorial of a factorial write (n!)!")
            else:
                tree = ops.factorial(tree)
        self.depth = outer_depth
        return tree

    def atom(self) -> Expr:
        if self.take("("):
            return _listed(self.enclosed(")"))
        if self.take("{"):
            return ops.set_of(*self.enclosed("}"))
        if self.take(*_FENCES):
            closer, function = _FENCES[self.last.text]
            inner = self.expression(Level.SUM)
            self.expect(closer, "the '|' that closes an absolute value" if closer == "|" else "")
            return function(inner)
        token = self.next
        if token.kind in ("sign", "end"):
            raise self.expected("a number, a name or a bracket")
        self.position += 1
        if token.kind == "number":
            return Num(from_decimal(token.text))
        return Sym(token.text[1:-1]) if token.kind == "quoted" else self.named(token)

    def named(self, name: Token) -> Expr:
        """A name, with the arguments or the position that follow it."""
        if name.kind == "value":
            value = Sym(name.text, column=name.column)
            return ops.item_at(value, _listed(self.enclosed("]"))) if self.take("[") else value
        if self.take(*CLOSERS):
            closer = CLOSERS[self.last.text]
            return self.call(name, [] if self.take(closer) else self.enclosed(closer))
        is_bar = name.text == "ln" and self.next.is_sign("|")
        if name.text in _BARE and (self.at_factor() or self.next.kind == "number" or is_bar):
            return self.call(name, [self.reach(f"argument of {name.text}", lambda: self.next.kind != "name")])
        return Sym(name.text)

    def call(self, name: Token, arguments: list[Expr]) -> Expr:
        key = "choose" if name.text == "C" and len(arguments) > 1 else name.text.lower()
        if key not in ops.FUNCTIONS:
            return Operator(name.text)(*arguments)
        function, least, most = ops.FUNCTIONS[key]
        if not least <= len(arguments) <= most:
            count = f"{least} to {most} arguments" if least < most else f"{least} argument{'s' if most > 1 else ''}"
            raise error_at(self.source, name.column, f"{name.text} takes {count}")
        if key == "choose" and len(arguments) > 2:
            function = ops.multinomial_coefficient(len(arguments) - 1)
        return function(*arguments)


def _listed(items: list[Expr]) -> Expr:
    return items[0] if len(items) == 1 else replace(ops.list_of(*items), column=items[0].column)
