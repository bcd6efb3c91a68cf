"""Trees that hold events and labels as well as numbers: how they are computed, simplified and written.

An event's value is 1 or 0. A value that does not exist, such as 1/0, is None, which does no harm in an outcome that
the condition rules out.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations
from typing import Any, TypeAlias

from probcli.core.errors import Undefined
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import compare
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import (
    APPLYING,
    Call,
    Expr,
    Level,
    Num,
    Operand,
    Operator,
    Sym,
    as_expr,
    nodes,
    operands,
)
from probcli.core.formula.notation import symbol_text
from probcli.core.numeric.real import Number, Real

Value: TypeAlias = Number | str
Compiled: TypeAlias = Callable[[Sequence[Any]], Any]


@dataclass(frozen=True)
class Label(Sym):
    """A value that is a word."""


ALWAYS = ONE = Num(1)
NEVER = ZERO = Num(0)
IF = Operator("if")
INDICATOR = Operator("I", lambda truth: truth)
# A name that stands for an event.
EVENT = Operator("event", lambda truth: truth, "#1", "#1")
P = Operator("P")
E, VAR, SD, COV, CORR = (Operator(name, None, f"{name}[#*]") for name in ("E", "Var", "SD", "Cov", "Corr"))
WAYS = Operator("ways")
QUESTIONS = {question.name: question for question in (P, E, VAR, SD, COV, CORR, WAYS)}
ASSOCIATIVE = ("+", "*", "min", "max", "and", "or")
_NEUTRAL = {"+": 0, "*": 1, "and": 1, "or": 0}
# A template has nine slots.
_MOST_IN_A_CHAIN = 9
_NO_VALUE = ONE / ZERO
_BRACKETING_OR = replace(ops.either, needs=(Level.NOT,))


def equal_within_error(left: Any, right: Any) -> bool:
    """Equality of labels or numbers, by which √2·√2 is 2."""
    return bool(left == right) if isinstance(left, str) or isinstance(right, str) else compare(left, right) == 0


def _comparison(test: Callable[[Any, Any], bool]) -> Callable[[Any, Any], int]:
    def truth(left: Any, right: Any) -> int:
        is_inexact = isinstance(left, Real) or isinstance(right, Real)
        return int(test(compare(left, right), 0) if is_inexact else test(left, right))

    return truth


def _choose(truth: Any, yes: Any, no: Any) -> Any:
    return None if truth is None else yes if truth else no


_LAZY: dict[str, Callable[..., Any]] = {
    "and": lambda *truths: 0 if 0 in truths else None if None in truths else 1,
    "or": lambda *truths: 1 if 1 in truths else None if None in truths else 0,
    "if": _choose,
}
_STRICT: dict[str, Callable[..., Any]] = {
    **{name: _comparison(test) for name, test in COMPARISONS.items()},
    "+": lambda first, *rest: sum(rest, first),
    "-": operator.sub,
    "*": lambda first, *rest: math.prod(rest, start=first),
    "not": lambda truth: 1 - truth,
    "set": lambda *members: members,
    "in": lambda value, members: int(any(equal_within_error(value, member) for member in members)),
}


def _operation(function: Operator) -> Callable[..., Any]:
    """The operator as a function of values, of which any may be None."""
    if function.name in _LAZY:
        return _LAZY[function.name]
    applying = APPLYING.get()
    apply = _STRICT.get(function.name) or (lambda *values: applying(function, values))

    def guarded(*values: Any) -> Any:
        for value in values:
            if value is None:
                return None
        try:
            return apply(*values)
        except Undefined:
            return None

    return guarded


def int_if_whole(value: Any) -> Any:
    """A whole fraction as an int, whose arithmetic is many times faster."""
    return value.numerator if type(value) is Fraction and value.denominator == 1 else value


def compiled(tree: Expr, names: Sequence[str] = ()) -> Compiled:
    """The function that gives the tree's value from a row with the values of `names`."""
    if isinstance(tree, Call):
        apply, parts = _operation(tree.operator), [compiled(arg, names) for arg in tree.args]
        if len(parts) == 2:
            first, second = parts
            return lambda row: apply(first(row), second(row))
        return lambda row: apply(*[part(row) for part in parts])
    if type(tree) is Sym:
        return operator.itemgetter(names.index(tree.name))
    constant = _constant(tree)
    return lambda row: constant


def _constant(tree: Expr) -> Any:
    return tree.name if isinstance(tree, Label) else int_if_whole(tree.value)


def require_value(value: Any) -> Any:
    """The value of a compiled tree, which is refused if it has none."""
    if value is None:
        raise Undefined(
            "The expression has no value in some outcomes: it divides by zero, or takes a root or a logarithm "
            "outside its domain. Rule those outcomes out with a condition, or with if(event, value, otherwise)."
        )
    return value


def literal(value: Value | None) -> Expr:
    """The tree of a number or a label."""
    return _NO_VALUE if value is None else Label(value) if isinstance(value, str) else Num(value)


def variables(*trees: Expr) -> list[str]:
    """The names in the trees, in order of first use."""
    return list(dict.fromkeys(node.name for tree in trees for node in nodes(tree) if type(node) is Sym))


def is_event(tree: Expr) -> bool:
    """Whether the tree is true or false, and not a number."""
    return isinstance(tree, Call) and (tree.name in COMPARISONS or tree.name in ("and", "or", "not", "in", "event"))


def all_of(events: Iterable[Expr]) -> Expr:
    """The event that all of these happen."""
    parts = list(dict.fromkeys(part for event in events for part in operands(event, "and") if part != ALWAYS))
    return ops.both(*parts) if len(parts) > 1 else parts[0] if parts else ALWAYS


def any_of(events: Iterable[Expr]) -> Expr:
    """The event that at least one of these happens."""
    parts = list(events)
    return ops.either(*parts) if len(parts) > 1 else parts[0]


def subgroups(members: Sequence[Expr]) -> list[tuple[Expr, ...]]:
    """Every choice of two or more. Events are independent if the product rule holds for each such choice."""
    return [group for size in range(2, len(members) + 1) for group in combinations(members, size)]


def relation(left: Operand, sign: str, right: Operand) -> Expr:
    return ops.RELATIONS[sign](left, right)


def outcome(names: Iterable[str], values: Iterable[Value]) -> Expr:
    """The event that the variables have these values."""
    return all_of(ops.equals(Sym(name), literal(value)) for name, value in zip(names, values, strict=True))


def fold(tree: Expr, known: Mapping[str, Expr] | None = None) -> Expr:
    """The tree with the `known` variables put in, and whatever is then constant worked out."""
    if not isinstance(tree, Call):
        return known.get(tree.name, tree) if known and type(tree) is Sym else tree
    if tree.name == "if" and isinstance(truth := fold(tree.args[0], known), Num):
        return fold(tree.args[1 if truth.number else 2], known)
    call = Call(tree.operator, tuple(fold(arg, known) for arg in tree.args))
    return _fold_chain(call.operator, operands(call, call.name)) if call.name in ASSOCIATIVE else _fold_call(call)


def _fold_call(call: Call) -> Expr:
    if call.name != "set" and all(map(_is_constant, call.args)):
        value = compiled(call)(())
        return call if value is None else literal(value)
    match call:
        case Call("-", (left, right)) if _is(right, 0):
            return left
        case Call("neg", (Call("neg", (inner,)),)):
            return inner
        case Call("/" | "^", (left, right)) if _is(right, 1):
            return left
        case Call("^", (_, right)) if _is(right, 0):
            return ONE
    return call


def _is(tree: Expr, number: int) -> bool:
    return isinstance(tree, Num) and not isinstance(tree.number, Real) and tree.number == number


def _is_constant(tree: Expr) -> bool:
    return isinstance(tree, Num | Label) or (
        isinstance(tree, Call) and tree.name == "set" and all(map(_is_constant, tree.args))
    )


def _as_powers(factors: list[Expr]) -> list[Expr]:
    """X·X² is X³."""
    powers: dict[Expr, int] = {}
    others = []
    for factor in factors:
        match factor:
            case Sym():
                powers[factor] = powers.get(factor, 0) + 1
            case Call("^", (Sym() as base, Num(k))) if type(k := int_if_whole(k)) is int and k > 0:
                powers[base] = powers.get(base, 0) + k
            case _:
                others.append(factor)
    return [*(base**k if k > 1 else base for base, k in powers.items()), *others]


def _fold_chain(chain: Operator, args: list[Expr]) -> Expr:
    """A sum, product, `and` or the like, with its numbers taken together."""
    numbers, rest = [arg.number for arg in args if isinstance(arg, Num)], [a for a in args if not isinstance(a, Num)]
    rest = _as_powers(rest) if chain.name == "*" else rest
    if numbers:
        rest = _with_constant(chain.name, Num(_operation(chain)(*numbers)), rest)
    return chain(*rest) if len(rest) > 1 else rest[0]


def _with_constant(chain: str, constant: Num, rest: list[Expr]) -> list[Expr]:
    """The operands of a chain, without those that make no difference. 0·ln X is not 0 where X is negative."""
    if chain in _NEUTRAL and _is(constant, _NEUTRAL[chain]):
        return rest or [constant]
    if chain == "*":
        return [constant] if _is(constant, 0) and all(type(factor) is Sym for factor in rest) else [constant, *rest]
    return [constant] if chain in ("and", "or") else [*rest, constant]


def ask(question: Operator, *subjects: Operand, given: Expr = ALWAYS) -> Call:
    """The tree of `Cov[X, Y | given]` and the like."""
    if given == ALWAYS:
        return question(*subjects)
    return question(ops.given(ops.list_of(*subjects) if len(subjects) > 1 else subjects[0], given))


def questions_in(*trees: Expr) -> list[Call]:
    """Every P, E, Var and the like in the trees, outer ones first."""
    return [node for tree in trees for node in nodes(tree) if isinstance(node, Call) and node.name in QUESTIONS]


def parts_of(question: Call) -> tuple[list[Expr], list[Expr]]:
    """What a question is about, and what stands after its bar."""
    match question.args:
        case (Call("|", (subjects, conditions)),):
            return operands(subjects, "list"), operands(conditions, "list")
    return list(question.args), []


def tidy(tree: Expr) -> Expr:
    """For print: `2 < X and X < 5` as a chain again, and brackets around an `and` inside an `or`."""
    if not isinstance(tree, Call):
        return tree
    args = [tidy(arg) for arg in tree.args]
    if tree.name != "and":
        return Call(_BRACKETING_OR if tree.name == "or" else tree.operator, tuple(args))
    links: list[Expr] = []
    for arg in args:
        match links[-1:], arg:
            case [Call("<" | "<=" | "chain", sides) as first], Call("<" | "<=", (again, _)) if sides[-1] == again:
                links[-1] = _extended(first, arg)
            case _:
                links.append(arg)
    return tree.operator(*links) if len(links) > 1 else links[0]


def _extended(chain: Call, link: Call) -> Call:
    """0 < x < y and y < 1 as 0 < x < y < 1."""
    if len(chain.args) == _MOST_IN_A_CHAIN:
        return ops.both(chain, link)
    templates = [(chain.operator.text, link.operator.text), (chain.operator.latex, link.operator.latex)]
    text, latex = (
        f"{start if '#' in start else f'#1{start}#2'}{sign}#{len(chain.args) + 1}" for start, sign in templates
    )
    return Operator("chain", None, text, latex, Level.RELATION, (Level.SUM,))(*chain.args, link.args[1])


def written(tree: Operand) -> str:
    """The tree as text, for the name of a symbol or a message."""
    return symbol_text(tidy(as_expr(tree)))
