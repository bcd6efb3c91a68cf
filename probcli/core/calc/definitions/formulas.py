"""The arguments of `pdf`, `pmf` and `cdf`: where the formula holds, and what each of its letters stands for."""

from collections.abc import Collection, Sequence
from copy import copy
from itertools import filterfalse
from typing import NamedTuple

from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import IF, ONE, ZERO, all_of, any_of, fold, is_event, questions_in, variables
from probcli.core.calc.language.words import DUMMIES
from probcli.core.calc.laws.kinds import Density, between
from probcli.core.errors import InputError, listing
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.numbers import is_finite, is_whole
from probcli.core.numeric.real import INF, Number

_RESERVED = ("e", "pi", "π", "inf", "infinity")
_COORDINATES = ("x", "y", "z")
_USUAL_CONSTANTS = {"pdf": ("a", "b", "c", "k"), "pmf": ("a", "b", "c"), "cdf": ("a", "b", "c", "k")}
_USAGE = {
    "pdf": "Write pdf(FORMULA, LOW, HIGH), as in pdf(x^2, 0, 1), with LOW below HIGH; or pdf(x + y, 0 < x < y < 1).",
    "pmf": "Write pmf(FORMULA, LOW, HIGH), from one whole number up to another or to inf; or pmf(x^2, {-1, 1, 2}).",
    "cdf": "Write cdf(FORMULA, LOW, HIGH), as in cdf(1 - exp(-x^2), 0, inf), with LOW below HIGH.",
}


class TypedFormula(NamedTuple):
    """A formula on its region, in terms of the variables, without the `constant` that multiplies it, if any."""

    measure: Density
    constant: str


def read_formula(vocabulary: Vocabulary, names: Sequence[str], call: Call) -> TypedFormula:
    """Read `pdf(c*x^2, 0, 2)` or the like. It is about all the `names` if it uses several, and otherwise about one."""
    call = call.operator(*formula_and_limits(call))
    constants = {name: tree for name, tree in vocabulary.definitions.items() if not variables(tree)}
    letters = [name for name in variables(*call.args) if name not in (*_RESERVED, *constants)]
    meanings = _meanings(vocabulary, names, call, letters, constants)
    constant = _unknown_constant(vocabulary, [letter for letter in letters if letter not in meanings], call)
    formula, *limits = _as_numbers(vocabulary, call.args, constants, meanings, constant)
    formula = fold(formula, {constant: ONE})
    used = variables(formula, *limits)
    own = tuple(names if len(used) > 1 else used or names[:1])
    region = _region(call.name, own, limits)
    return TypedFormula(Density(own, formula, region, normalised=False, whole=call.name == "pmf"), constant)


def formula_and_limits(call: Call) -> Sequence[Expr]:
    """The arguments as one formula, and then two ends, a set of values, or events."""
    match call.args:
        case ():
            raise InputError(_USAGE[call.name])
        case (formula,):
            return [formula, -Sym("inf"), Sym("inf")]
        case (formula, Call("..", ends) | Call("set", (Call("..", ends),))):
            return [formula, *ends]
        case (formula, Call("=", (x, first)), *others) if not any(map(is_event, others)):  # x = 1, 2, 3
            return [formula, ops.RELATIONS["in"](x, ops.set_of(first, *others))]
        case (_, second, *others) if is_event(second) and not all(map(is_event, others)):
            return _from_pieces(call)
    return call.args


def _from_pieces(call: Call) -> list[Expr]:
    """Several formulas, each followed by where it holds, as one formula and its region."""
    pieces: list[tuple[Expr, list[Expr]]] = []
    for arg in call.args:
        if pieces and is_event(arg):
            pieces[-1][1].append(arg)
        else:
            pieces.append((arg, []))
    if not all(events for _, events in pieces):
        raise InputError(f"Follow each formula with where it holds, as in {call.name}(x, 0 < x < 1, 1/2, 1 < x < 2).")
    formula: Expr = ZERO
    for piece, events in reversed(pieces):
        formula = IF(all_of(events), piece, formula)
    return [formula, any_of(all_of(events) for _, events in pieces)]


def _region(kind: str, names: Sequence[str], limits: Sequence[Expr]) -> Expr:
    """Where the formula holds: the same range or set for every variable, or where the events hold."""
    match limits:
        case [Num(low), Num(high)] if _is_range(kind, low, high):
            return all_of(between(Sym(name), low, high, closed=kind == "pmf") for name in names)
        case [Call("set") as values]:
            return all_of(ops.RELATIONS["in"](Sym(name), values) for name in names)
    if not all(map(is_event, limits)):
        raise InputError(_USAGE[kind])
    return all_of(limits)


def _is_range(kind: str, low: Number, high: Number) -> bool:
    if kind != "pmf":
        return low < high
    require_whole(low)
    require_whole(high)
    return is_whole(low) and (is_whole(high) or high == INF) and low <= high


def _meanings(
    vocabulary: Vocabulary, names: Sequence[str], call: Call, letters: Sequence[str], constants: Collection[str]
) -> dict[str, str]:
    """The variable that each letter stands for. A letter in LOW or HIGH is none of them."""
    in_ends = variables(*filterfalse(is_event, call.args[1:]))
    others = [letter for letter in letters if letter not in in_ends]
    if meanings := _by_name(names, letters) or _by_custom(vocabulary, names, call, others):
        return meanings
    if meanings := _by_name(names, [x for x in variables(call.args[0]) if x in constants]):
        vocabulary.doubts.append(f"In this {call.name}, {listing(meanings)} is the variable, and not the constant.")
    return meanings


def _by_name(names: Sequence[str], letters: Sequence[str]) -> dict[str, str]:
    """As x and X stand for X."""
    return {spelling: name for name in names for spelling in (name.lower(), name) if spelling in letters}


def _by_custom(vocabulary: Vocabulary, names: Sequence[str], call: Call, letters: Sequence[str]) -> dict[str, str]:
    """In a formula that does not name the variables, as textbooks choose letters."""
    if not letters:
        return {}
    coordinates = sorted(set(_COORDINATES).intersection(letters))
    if len(coordinates) == len(names) > 1:
        vocabulary.doubts.append(f"In this {call.name}, {listing(coordinates)} stand for {listing(names)}.")
        return dict(zip(coordinates, names, strict=True))
    dummy = next((x for x in DUMMIES if x in letters), letters[-1])
    if (dummy.isupper() or dummy in _USUAL_CONSTANTS[call.name]) and _is_factor(dummy, call.args[0]):
        if dummy != "c":
            vocabulary.doubts.append(f"In this {call.name}, {dummy} is a constant. For the variable, write x.")
        return {}
    return {dummy: names[0]}


def _unknown_constant(vocabulary: Vocabulary, others: Sequence[str], call: Call) -> str:
    """The name, if any, that only multiplies the whole formula and is new. The others stand for unknown numbers."""
    formula, *limits = call.args
    if taken := [name for name in others if name in (*vocabulary.names, *_COORDINATES)]:
        raise InputError(f"The formula may hold only its own variable and constants, not {taken[0]}.")
    new = [name for name in others if letter_named(name) not in vocabulary.letters and name not in variables(*limits)]
    constant = min((name for name in new if _is_factor(name, formula)), key=lambda name: name != "c", default="")
    if strangers := set(filterfalse(letter_named, others)) - {constant}:
        raise InputError(f"'{min(strangers)}' has no value. Write an unknown number as a small letter, such as a or b.")
    return constant


def _as_numbers(
    vocabulary: Vocabulary, args: Sequence[Expr], constants: dict[str, Expr], meanings: dict[str, str], unknown: str
) -> list[Expr]:
    """The arguments, read where only the constants and the formula's own letters are names."""
    local = copy(vocabulary)
    local.definitions = {name: tree for name, tree in constants.items() if name not in meanings}
    local.levels, local.free = dict.fromkeys([*meanings, unknown], ()), {}
    renaming = {letter: Sym(name) for letter, name in meanings.items()}

    def limit(arg: Expr) -> Expr:
        return (
            ops.set_of(*map(local.number, arg.args))
            if isinstance(arg, Call) and arg.name == "set"
            else local.bound(arg)
        )

    trees = [fold(local.expanded(tree), renaming) for tree in (local.bound(args[0]), *map(limit, args[1:]))]
    if questions_in(*trees) or (isinstance(trees[0], Num) and not is_finite(trees[0].number)):
        raise InputError("The formula must be finite, and cannot hold a question.")
    return trees


def _is_factor(letter: str, tree: Expr) -> bool:
    """Whether the tree is the letter times something that does not hold it."""
    match tree:
        case Call("*", factors):
            holders = [factor for factor in factors if letter in variables(factor)]
            return len(holders) == 1 and _is_factor(letter, holders[0])
        case Call("/", (part, other)) | Call("if", (other, part, Num(0))):
            return letter not in variables(other) and _is_factor(letter, part)
        case Call("if", (where, yes, no)):
            return _is_factor(letter, IF(where, yes, 0)) and _is_factor(letter, no)
    return tree == Sym(letter)
