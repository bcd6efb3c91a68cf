"""A formula as a tree. The symbols, the line with the numbers put in, and the value all come from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeAlias

from probcli.core.errors import InputError
from probcli.core.numeric import numbers
from probcli.core.numeric.real import Number


class Level(IntEnum):
    """How tightly an operator binds, for parsing and for printing brackets."""

    ANY = 0
    GIVEN = 1
    OR = 2
    AND = 3
    NOT = 4
    RELATION = 5
    SUM = 6
    NEGATION = 7
    PRODUCT = 8
    POWER = 9
    ATOM = 10


@dataclass(frozen=True)
class Operator:
    """An operator or function: how it is computed and written. Calling it builds a tree.

    `text` and `latex` hold `#1`, `#2`, … for the operands, or `#*` for all of them with commas between.
    With no `#` they stand between the operands. Left empty, they give `name(a, b)`.
    `needs` is the level at which each operand goes without brackets; its last entry serves for the rest.
    `sympy` is the same kind of template for SymPy; without one, a formula that uses the operator is no closed form.
    `definition` gives a call in simpler functions, where there are such for its operands, and otherwise None.
    """

    name: str
    apply: Callable[..., Number] | None = field(default=None, hash=False)
    text: str = field(default="", hash=False)
    latex: str = field(default="", compare=False)
    level: Level = field(default=Level.ATOM, compare=False)
    needs: tuple[Level, ...] = field(default=(Level.ANY,), compare=False)
    sympy: str = field(default="", compare=False)
    definition: Callable[..., Expr | None] | None = field(default=None, compare=False)

    def __call__(self, *operands: Operand) -> Call:
        return Call(self, tuple(map(as_expr, operands)))


@dataclass(frozen=True)
class Expr:
    """A node. `column` is where the parser found it, counted from 0."""

    column: int = field(default=0, compare=False, kw_only=True, repr=False)

    @property
    def value(self) -> Number:
        return evaluate(self)

    def __add__(self, other: Operand) -> Expr:
        return _extend(ADD, self, other)

    def __radd__(self, other: Operand) -> Expr:
        return ADD(other, self)

    def __sub__(self, other: Operand) -> Expr:
        return SUBTRACT(self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return SUBTRACT(other, self)

    def __mul__(self, other: Operand) -> Expr:
        return _extend(MULTIPLY, self, other)

    def __rmul__(self, other: Operand) -> Expr:
        return MULTIPLY(other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return DIVIDE(self, other)

    def __rtruediv__(self, other: Operand) -> Expr:
        return DIVIDE(other, self)

    def __pow__(self, other: Operand) -> Expr:
        return POWER(self, other)

    def __rpow__(self, other: Operand) -> Expr:
        return POWER(other, self)

    def __neg__(self) -> Expr:
        return NEGATE(self)


@dataclass(frozen=True)
class Num(Expr):
    number: Number


@dataclass(frozen=True)
class Sym(Expr):
    """A symbol, written in Unicode as it should look (`x̄`, `σ²`, `P(H | +)`), and its value if it has one."""

    name: str
    bound: Number | None = None


@dataclass(frozen=True)
class Call(Expr):
    """An operator with its operands. It matches by name: `case Call("+", terms)`."""

    __match_args__ = ("name", "args")

    operator: Operator
    args: tuple[Expr, ...]

    @property
    def name(self) -> str:
        return self.operator.name


Operand: TypeAlias = Expr | Number

ADD = Operator("+", lambda *terms: numbers.total(terms), " + ", " + ", Level.SUM, (Level.SUM,), " + ")
SUBTRACT = Operator(
    "-", lambda a, b: numbers.affordable(a - b), " − ", " - ", Level.SUM, (Level.SUM, Level.PRODUCT), " - "
)
NEGATE = Operator("neg", lambda a: -a, "−#1", "-#1", Level.NEGATION, (Level.PRODUCT,), "-#1")
MULTIPLY = Operator(
    "*",
    lambda *factors: numbers.product(factors),
    "·",
    r" \cdot ",
    Level.PRODUCT,
    (Level.NEGATION, Level.PRODUCT),
    "*",
)
DIVIDE = Operator("/", numbers.divide, "#1 / #2", r"\frac{#1}{#2}", Level.PRODUCT, (Level.NEGATION, Level.POWER), "/")
POWER = Operator("^", numbers.power, "#1^#2", "#1^{#2}", Level.POWER, (Level.ATOM,), "**")


def as_expr(operand: Operand) -> Expr:
    return operand if isinstance(operand, Expr) else Num(operand)


def _extend(operator: Operator, left: Expr, right: Operand) -> Expr:
    earlier = left.args if isinstance(left, Call) and left.operator is operator else (left,)
    return operator(*earlier, right)


def sum_of(terms: Iterable[Operand]) -> Expr:
    """A sum of any length. Long ones are folded in print."""
    return _chain(ADD, [*terms] or [0])


def product_of(factors: Iterable[Operand]) -> Expr:
    return _chain(MULTIPLY, [*factors] or [1])


def _chain(operator: Operator, operands: list[Operand]) -> Expr:
    return operator(*operands) if len(operands) > 1 else as_expr(operands[0])


def apply_plainly(operator: Operator, values: Sequence[Number]) -> Number:
    """The value of an operator at these numbers."""
    if operator.apply is None:
        raise InputError(f"'{operator.name}' cannot be used as a number here.")
    return operator.apply(*values)


# How operators are applied. `probcli.core.formula.closed` has a way that keeps each value's formula.
APPLYING: ContextVar[Callable[[Operator, Sequence[Number]], Number]] = ContextVar("applying", default=apply_plainly)


def evaluate(expr: Expr, values: Mapping[str, Number] | None = None) -> Number:
    """The value of `expr`; `values` overrides or supplies those of its symbols, by name."""
    if isinstance(expr, Call):
        return APPLYING.get()(expr.operator, [evaluate(arg, values) for arg in expr.args])
    if isinstance(expr, Num):
        return expr.number
    assert isinstance(expr, Sym)
    value = values.get(expr.name, expr.bound) if values else expr.bound
    if value is None:
        raise InputError(f"'{expr.name}' is not a number.")
    return value


def rewrite(expr: Expr, rule: Callable[[Expr], Expr | None]) -> Expr:
    """`expr` with each outermost node for which `rule` gives a replacement replaced."""
    replacement = rule(expr)
    if replacement is not None:
        return replacement
    if isinstance(expr, Call):
        return Call(expr.operator, tuple(rewrite(arg, rule) for arg in expr.args), column=expr.column)
    return expr


def swapped(tree: Expr, swaps: Mapping[Any, Expr]) -> Expr:
    """The tree with some of its parts replaced."""
    return rewrite(tree, swaps.get)


def substituted(expr: Expr) -> Expr:
    """`expr` with the numbers put in."""
    return rewrite(expr, lambda n: Num(n.bound) if isinstance(n, Sym) and n.bound is not None else None)


def has_letters(expr: Expr) -> bool:
    """Whether `expr` has no digits: it holds a symbol with no value, or a number with letters."""
    values = (
        node.bound if isinstance(node, Sym) else node.number for node in nodes(expr) if isinstance(node, Sym | Num)
    )
    return any(value is None or numbers.is_lettered(value) for value in values)


def nodes(expr: Expr) -> Iterator[Expr]:
    """`expr` and every tree within it, outermost first."""
    yield expr
    if isinstance(expr, Call):
        for arg in expr.args:
            yield from nodes(arg)


def symbols(expr: Expr) -> list[str]:
    """The names in `expr`, in order of first use."""
    return list(dict.fromkeys(node.name for node in nodes(expr) if isinstance(node, Sym)))


def length(expr: Expr) -> int:
    """How many nodes a formula has."""
    return sum(1 for _ in nodes(expr))


def operands(tree: Expr, name: str) -> list[Expr]:
    """The terms of a sum, the parts of an `and`, and so on, however they are bracketed."""
    if isinstance(tree, Call) and tree.name == name:
        return [part for arg in tree.args for part in operands(arg, name)]
    return [tree]
