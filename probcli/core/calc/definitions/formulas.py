"""The letters in the formula of a `pdf` or `pmf`: which stand for the variables, and which is the constant to find."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import ONE, fold, questions_in, variables
from probcli.core.calc.language.words import DUMMIES
from probcli.core.errors import InputError, listing
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.numbers import is_finite

_RESERVED = ("e", "pi", "π", "inf", "infinity")
_COORDINATES = ("x", "y", "z")
_USUAL_CONSTANTS = {"pdf": ("a", "b", "c", "k"), "pmf": ("a", "b", "c"), "cdf": ("a", "b", "c", "k")}


class TypedFormula(NamedTuple):
    """A formula and its limits in terms of the variables, without the `constant` that multiplies it, if any."""

    formula: Expr
    limits: list[Expr]
    constant: str


def read_formula(vocabulary: Vocabulary, names: Sequence[str], call: Call) -> TypedFormula:
    """The arguments of `pdf(c*x^2, 0, 2)` and the like, which defines the variables `names`."""
    constants = {name: tree for name, tree in vocabulary.definitions.items() if not variables(tree)}
    letters = [name for name in variables(*call.args) if name not in (*_RESERVED, *constants)]
    meanings = _by_name(names, letters) or _by_custom(vocabulary, names, call, letters)
    if not meanings and (meanings := _by_name(names, [x for x in variables(call.args[0]) if x in constants])):
        vocabulary.doubts.append(f"In this {call.name}, {listing(meanings)} is the variable, and not the constant.")
    constant = _unknown_constant(vocabulary, [letter for letter in letters if letter not in meanings], call)
    formula, *limits = _as_numbers(vocabulary, call.args, constants, meanings, constant)
    if not constant:
        return TypedFormula(formula, limits, "")
    return TypedFormula(fold(formula, {constant: ONE}), limits, constant)


def _by_name(names: Sequence[str], letters: Sequence[str]) -> dict[str, str]:
    """The variable that each letter stands for, as x and X stand for X."""
    return {spelling: name for name in names for spelling in (name.lower(), name) if spelling in letters}


def _by_custom(vocabulary: Vocabulary, names: Sequence[str], call: Call, letters: Sequence[str]) -> dict[str, str]:
    """The variable that each letter stands for in a formula that does not name them, as textbooks choose letters."""
    if not letters:
        return {}
    coordinates = [x for x in _COORDINATES if x in letters]
    if len(coordinates) == len(names) > 1:
        vocabulary.doubts.append(f"In this {call.name}, {listing(coordinates)} stand for {listing(names)}.")
        return dict(zip(coordinates, names, strict=True))
    dummy = next((x for x in DUMMIES if x in letters), letters[-1])
    is_customary_constant = dummy.isupper() or dummy in _USUAL_CONSTANTS.get(call.name.lower(), ())
    if is_customary_constant and _is_factor(dummy, call.args[0]):
        if dummy != "c":
            vocabulary.doubts.append(f"In this {call.name}, {dummy} is a constant. For the variable, write x.")
        return {}
    return {dummy: names[0]}


def _unknown_constant(vocabulary: Vocabulary, others: Sequence[str], call: Call) -> str:
    """The name, if any, that only multiplies the whole formula and is new. The others stand for unknown numbers."""
    formula, *limits = call.args
    factors = [name for name in others if _is_factor(name, formula) and name not in variables(*limits)]
    new = [name for name in factors if name not in vocabulary.names and letter_named(name) not in vocabulary.letters]
    constant = "c" if "c" in new else next(iter(new), "")
    for name in others:
        if name in (*vocabulary.names, *_COORDINATES):
            raise InputError(f"The formula may hold only its own variable and constants, not {name}.")
        if name != constant and not letter_named(name):
            raise InputError(f"'{name}' has no value. Only a constant that multiplies the whole formula is found.")
    return constant


def _as_numbers(
    vocabulary: Vocabulary, args: Sequence[Expr], constants: dict[str, Expr], meanings: dict[str, str], unknown: str
) -> list[Expr]:
    """The arguments, read where only the constants and the formula's own letters are names."""
    local = copy(vocabulary)
    local.definitions = {name: tree for name, tree in constants.items() if name not in meanings}
    local.levels, local.free = dict.fromkeys([*meanings, unknown], ()), {}
    renaming = {letter: Sym(name) for letter, name in meanings.items()}
    trees = [fold(local.expanded(local.bound(arg)), renaming) for arg in args]
    if questions_in(*trees) or (isinstance(trees[0], Num) and not is_finite(trees[0].number)):
        raise InputError("The formula must be finite, and cannot hold a question.")
    return trees


def _is_factor(letter: str, tree: Expr) -> bool:
    """Whether the tree is the letter times something that does not hold it."""
    match tree:
        case Call("*", factors):
            holders = [factor for factor in factors if letter in variables(factor)]
            return len(holders) == 1 and _is_factor(letter, holders[0])
        case Call("/", (top, bottom)):
            return letter not in variables(bottom) and _is_factor(letter, top)
    return tree == Sym(letter)
