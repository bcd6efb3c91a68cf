"""The letters in the formula of a `pdf` or `pmf`: which stand for the variables, and which is the constant to find."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import ONE, fold, questions_in, variables
from probcli.core.calc.language.words import DUMMIES
from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.numeric.numbers import is_finite

_RESERVED = ("e", "pi", "π", "inf", "infinity")
_COORDINATES = "xyz"


class TypedFormula(NamedTuple):
    """A formula and its limits in terms of the variables. The `constant` that multiplies it has been left out."""

    formula: Expr
    limits: list[Expr]
    constant: str


def read_formula(vocabulary: Vocabulary, names: Sequence[str], call: Call) -> TypedFormula:
    """The arguments of `pdf(c*x^2, 0, 2)` and the like, which defines the variables `names`."""
    constants = {name: tree for name, tree in vocabulary.definitions.items() if not variables(tree)}
    letters = [name for name in variables(*call.args) if name not in _RESERVED]
    meanings = _variables_by_letter(vocabulary, names, call, [x for x in letters if x not in constants])
    if not meanings and (own := [x for x in letters if x in (name.lower() for name in names)]):
        vocabulary.doubts.append(f"In this {call.name}, {own[0]} is the variable, and not the constant of that name.")
        meanings = {letter: name for name in names if (letter := name.lower()) in own}
    others = [x for x in letters if x not in meanings and x not in constants]
    if len(others) > 1 or any(x in vocabulary.names or x in _COORDINATES for x in others):
        raise InputError(f"The formula may hold only its own variable and constants, not {others[-1]}.")

    local = copy(vocabulary)
    local.definitions = {name: tree for name, tree in constants.items() if name not in meanings}
    local.levels, local.free = dict.fromkeys([*meanings, *others], ()), {}
    renaming = {letter: Sym(name) for letter, name in meanings.items()}
    formula, *limits = (fold(local.expanded(local.bound(arg)), renaming) for arg in call.args)
    if questions_in(formula, *limits) or (isinstance(formula, Num) and not is_finite(formula.number)):
        raise InputError("The formula must be finite, and cannot hold a question.")
    if not others:
        return TypedFormula(formula, limits, "c")
    constant = others[0]
    if constant in variables(*limits) or not _is_factor(constant, formula):
        raise InputError(f"'{constant}' has no value. Only a constant that multiplies the whole formula is found.")
    return TypedFormula(fold(formula, {constant: ONE}), limits, constant)


def _variables_by_letter(
    vocabulary: Vocabulary, names: Sequence[str], call: Call, letters: Sequence[str]
) -> dict[str, str]:
    """The variable that each letter stands for: by its name in either case, or else by the custom of textbooks."""
    by_name = {spelling: name for name in names for spelling in (name.lower(), name) if spelling in letters}
    if by_name or not letters:
        return by_name
    coordinates = [x for x in _COORDINATES if x in letters]
    if len(coordinates) == len(names) > 1:
        vocabulary.doubts.append(f"In this {call.name}, {', '.join(coordinates)} stand for {', '.join(names)}.")
        return dict(zip(coordinates, names, strict=True))
    dummy = next((x for x in DUMMIES if x in letters), letters[-1])
    is_customary_constant = dummy.isupper() or dummy in ("abck" if call.name.lower() == "pdf" else "abc")
    if is_customary_constant and _is_factor(dummy, call.args[0]):
        return {}  # pdf(c, 0, 2) is flat.
    return {dummy: names[0]}


def _is_factor(letter: str, tree: Expr) -> bool:
    """Whether the tree is the letter times something that does not hold it."""
    match tree:
        case Call("*", factors):
            holders = [factor for factor in factors if letter in variables(factor)]
            return len(holders) == 1 and _is_factor(letter, holders[0])
        case Call("/", (top, bottom)):
            return letter not in variables(bottom) and _is_factor(letter, top)
    return tree == Sym(letter)
