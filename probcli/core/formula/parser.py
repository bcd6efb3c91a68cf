"""The one parser: for numbers such as `1-0.95`, distributions, `--of`, `--check` and `calc`.

It makes the tree of `probcli.core.formula.expr`. Names and "quoted labels" become `Sym`, and `f(a, b)` or `f[a, b]`
a `Call` named f. The other calls are named `+ - * / ^ neg`, `= != < <= > >= in ~`, `and or not`, `set`,
`|` (whose sides are a `list` if they have commas) and `list` (a top-level `X, Y`).
A chain such as `2 < X < 5` becomes the `and` of its links, and `A'`, `Aᶜ`, `~A` and `X not in S` become a `not`.
A bar where an operand is due opens an absolute value, and any other means "given".
"""

import re
import unicodedata
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from probcli.core.errors import InputError, Limit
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
)
from probcli.core.numeric.numbers import from_decimal

LENGTH = Limit(20_000, "characters in an expression")
NESTING = Limit(60, "levels of nesting in an expression")

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<name>[^\W0-9](?:\w|\.(?=\w))*)
      | (?P<complement>(?<=[\w)])['′’])
      | (?P<quoted>"[^"]*"|'[^']*'|`[^`]*`)
      | (?P<sign><=|>=|!=|==|<>|\*\*|&&|\S)""",
    re.VERBOSE,
)
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "==": "=", "∈": "in", "∉": "not in", "∼": "~", "∣": "|"}
_SPELLINGS |= {"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "**": "^"}
_SPELLINGS |= {"∩": "and", "∧": "and", "&": "and", "&&": "and", "∪": "or", "∨": "or", "¬": "not"}
_INFIX = {op.name: op for op in (ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, ops.both, ops.either)}
_INFIX |= {name: ops.RELATIONS[name] for name in ("=", "!=", "<", "<=", ">", ">=", "in")}
_INFIX["not in"] = _NOT_IN = ops.infix("not in", "∉", r"\notin", Level.RELATION)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_EXPONENTS = {"²": "2", "³": "3", "⁴": "4"}
_HINTS = {
    "|": "A bar after a number means 'given'. Twice an absolute value is 2*|X|.",
    "[": "Write a range as 0 <= X <= 1, and a set as {1, 2}.",
    ";": "Give each statement as an argument of its own.",
    "mod": "Write a remainder as mod(X, 2). An even X has mod(X, 2) = 0.",
    "is": "Write an event with = or <. An even X has mod(X, 2) = 0.",
}


class _Token(NamedTuple):
    kind: str
    text: str
    column: int


def error_at(source: str, column: int, problem: str) -> InputError:
    """An error that points at a column of an expression."""
    start = max(0, column - 40)
    excerpt = source[start : column + 30]
    indent = sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in source[start:column])
    return InputError(f"{problem}, at column {column + 1}:\n  {excerpt}\n  {' ' * indent}^")


def _narrow(character: str) -> str:
    """What a character counts as when tokens are cut. Names are then taken from the source, as they were typed."""
    if "！" <= character <= "～":
        return chr(ord(character) - 0xFEE0)
    if unicodedata.category(character).startswith("M"):  # An accent or a vowel sign belongs to its word.
        return "_"
    return "\0" if character in "²³⁴ᶜ" else character


def _tokens(source: str) -> list[_Token]:
    narrow = "".join(map(_narrow, source))
    tokens = []
    for match in _TOKEN.finditer(narrow):
        kind, text, column = str(match.lastgroup), match.group(), match.start()
        if source[column] in _EXPONENTS:
            tokens += [_Token("sign", "^", column), _Token("number", _EXPONENTS[source[column]], column)]
        elif kind == "complement" or source[column] == "ᶜ":
            tokens.append(_Token("sign", "′", column))
        elif text.lower() == "in" and tokens and tokens[-1][:2] == ("sign", "not"):
            tokens[-1] = tokens[-1]._replace(text="not in")
        elif kind == "name" and text.lower() in ("and", "or", "not", "in"):
            tokens.append(_Token("sign", text.lower(), column))
        elif text == "∞":
            tokens.append(_Token("name", "inf", column))
        elif kind in ("name", "quoted"):
            tokens.append(_Token(kind, source[column : match.end()], column))
        else:
            tokens.append(_Token(kind, _SPELLINGS.get(text, text), column))
    return [*tokens, _Token("end", "", len(source))]


class _Parser:
    def __init__(self, source: str) -> None:
        self.source, self.tokens, self.position, self.depth = source, _tokens(source), 0, 0

    @property
    def next(self) -> _Token:
        return self.tokens[self.position]

    def take(self, sign: str) -> bool:
        found = self.next.kind == "sign" and self.next.text == sign
        self.position += found
        return found

    def expected(self, what: str) -> InputError:
        found = "the end" if self.next.kind == "end" else f"'{self.next.text}'"
        error = error_at(self.source, self.next.column, f"Expected {what} but found {found}")
        after_percent = self.tokens[self.position - 1].text == "%" and self.next.kind == "number"
        hint = _HINTS.get("mod" if after_percent else self.next.text)
        return InputError(f"{error}\n{hint}") if hint else error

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
        if not self.take(closer):
            raise self.expected(f"'{closer}'")
        return items

    def expression(self, level: Level) -> Expr:
        """Everything from here that binds at least as tightly as `level`."""
        outer_depth = self.depth
        self.deepen()
        left = self.operand()
        last_compared: Expr | None = None
        while (operator := self.operator()) and operator.level >= level:
            self.position += self.next.kind == "sign" and self.next.text in _INFIX
            right = self.expression(Level.POWER if operator is POWER else Level(operator.level + 1))
            operands = [left, right]
            if operator is _NOT_IN:
                operator, operands = ops.negation, [ops.RELATIONS["in"](left, right)]
            elif operator.level == Level.RELATION and last_compared:
                operator, operands = ops.both, [left, operator(last_compared, right)]
            else:
                last_compared = right if operator.level == Level.RELATION else None
            last_compared = last_compared and right
            if isinstance(left, Call) and left.operator is operator and operator.name in ("+", "*", "and", "or"):
                operands[:1] = left.args
            else:
                self.deepen()
            left = replace(operator(*operands), column=left.column)
        self.depth = outer_depth
        return left

    def deepen(self) -> None:
        self.depth += 1
        NESTING.check(self.depth)

    def operator(self) -> Operator | None:
        """The operator ahead. A name or bracket after a number or a bracket multiplies: `2X`, `3(X + 1)`."""
        before, token = self.tokens[self.position - 1], self.next
        if token.kind == "name" or token.text in ("(", "√"):
            return MULTIPLY if before.kind == "number" or before.text in (")", "]") else None
        return _INFIX.get(token.text) if token.kind == "sign" else None

    def operand(self) -> Expr:
        column = self.next.column
        if self.take("-"):
            tree: Expr = NEGATE(self.expression(Level.POWER))
        elif self.take("+"):
            tree = self.expression(Level.POWER)
        elif self.take("√"):
            tree = ops.sqrt(self.expression(Level.ATOM))
        elif self.take("not") or self.take("~") or self.take("!"):
            tree = ops.negation(self.expression(Level.NOT))
        else:
            tree = self.atom()
            if self.take("%"):
                tree = Num(tree.number * Fraction(1, 100)) if isinstance(tree, Num) else tree / 100
            elif self.take("!"):
                tree = ops.factorial(tree)
            elif self.take("′"):
                tree = ops.negation(tree)
        return replace(tree, column=column)

    def atom(self) -> Expr:
        if self.take("("):
            return _listed(self.enclosed(")"))
        if self.take("{"):
            return ops.set_of(*self.enclosed("}"))
        if self.take("|"):
            inner = self.expression(Level.SUM)
            if not self.take("|"):
                raise self.expected("the '|' that closes an absolute value")
            return ops.absolute(inner)
        token = self.next
        if token.kind not in ("number", "name", "quoted"):
            raise self.expected("a number, a name or a bracket")
        self.position += 1
        if token.kind == "number":
            return Num(from_decimal(token.text))
        if token.kind == "quoted":
            return Sym(token.text[1:-1])
        opener = next((bracket for bracket in "([" if self.take(bracket)), None)
        if opener is None:
            return Sym(token.text)
        return self.call(token, [] if self.take(_CLOSERS[opener]) else self.enclosed(_CLOSERS[opener]))

    def call(self, name: _Token, arguments: list[Expr]) -> Expr:
        if name.text == "C" and len(arguments) == 2:
            return ops.choose(*arguments)
        if name.text.lower() not in ops.FUNCTIONS:
            return Operator(name.text)(*arguments)
        function, least, most = ops.FUNCTIONS[name.text.lower()]
        if not least <= len(arguments) <= most:
            count = f"{least} to {most}" if least < most else str(least)
            raise error_at(self.source, name.column, f"{name.text} takes {count} argument{'s' * (most > 1)}")
        return function(*arguments)


def _listed(items: list[Expr]) -> Expr:
    return items[0] if len(items) == 1 else replace(ops.list_of(*items), column=items[0].column)


def parse(source: str) -> Expr:
    LENGTH.check(len(source))
    return _Parser(source).statement()
