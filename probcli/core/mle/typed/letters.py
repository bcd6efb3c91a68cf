"""What the names in a typed model are: its variable, its letters, or constants."""

import re
from collections.abc import Sequence

from probcli.core.calc.definitions.definer import as_call
from probcli.core.calc.language.letters import CONSTANTS, GREEK, letter_named
from probcli.core.calc.language.trees import IF
from probcli.core.errors import InputError, Limit, listing
from probcli.core.families.estimator import X
from probcli.core.families.functions import normal_cdf
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, rewrite, swapped, symbols
from probcli.core.formula.parser import parse, read
from probcli.core.numeric.real import INF

LETTERS = Limit(4, "letters in a typed model")

_LETTER = re.compile(rf"(?:{'|'.join(sorted(GREEK, key=len, reverse=True))}|pi|[^\W\d_])_?\d*")
_CONSTANTS = CONSTANTS | {"inf": Num(INF), "infinity": Num(INF)}
_FUNCTIONS = (*ops.FUNCTIONS, "if", "indicator", "gamma")
_CAPITALS = ("I", "C", "Γ", "Φ", "Phi")
_VARIABLES = "xXkytzn"


def symbol_of(name: str) -> str:
    """θ for theta, and θ1 for theta1."""
    return letter_named(name) or name


def parse_model(text: str) -> tuple[Call, list[Expr]]:
    """The law as a call, and the statements after it. cx and theta(1 - x) are products: a word may bring one letter."""
    unsplit = parse(text)
    call, _ = _law_and_ranges(unsplit)
    whole = {*_CONSTANTS, *_keywords(call)}
    seen = {"x", "e", *filter(_LETTER.fullmatch, symbols(unsplit))}
    head = re.split(r"[-~\s]", re.split(r"\s*[(（]", text)[0])[-1]

    def split(word: str, before_bracket: bool) -> list[str]:
        is_function = word.lower() in _FUNCTIONS or word in (*_CAPITALS, head)
        letters = _LETTER.findall(word)
        if word in whole or (before_bracket and is_function) or "".join(letters) != word:
            return []
        return letters if len(set(letters) - seen) <= 1 else []

    return _law_and_ranges(read(text, split).tree)


def _keywords(call: Call) -> list[str]:
    """The words before an =, such as a parameter's name or a table's label, which are never taken apart."""
    keys = [entry.args[0] for entry in call.args if isinstance(entry, Call) and entry.name == "="]
    return [name for name in symbols(ops.list_of(*keys)) if not _LETTER.fullmatch(name)]


def _law_and_ranges(tree: Expr) -> tuple[Call, list[Expr]]:
    match tree:
        case Call("list", (law, *ranges)):
            return as_call(law), ranges
        case Call("~", (_, law)):
            return as_call(law), []
    return as_call(tree), []


def table_entries(entries: Sequence[Expr], example: str, fewest: int = 1) -> tuple[list[Expr], list[Expr]]:
    """The values of discrete(…), and their probabilities."""
    pairs = [entry.args for entry in entries if isinstance(entry, Call) and entry.name == "="]
    if len(pairs) < max(len(entries), fewest):
        raise InputError(f"Write each entry as value=probability, as in {example}.")
    return [value for value, _ in pairs], [chance for _, chance in pairs]


def resolved(tree: Expr) -> Expr:
    """With e, pi and inf as numbers, and an indicator as an `if`."""

    def rule(node: Expr) -> Expr | None:
        match node:
            case Sym(name):
                return _CONSTANTS.get(name)
            case Call("^", (Sym("e"), power)):
                return ops.exp(resolved(power))
            case Call("I" | "indicator", (event,)):
                return IF(resolved(event), 1, 0)
            case Call("gamma" | "Gamma" | "Γ", (operand,)):
                return ops.gamma(resolved(operand))
            case Call("Phi" | "Φ", (z,)):
                return normal_cdf(resolved(z))
            case Call(name, operands) if name[0].isalpha() and not node.operator.apply:
                if name not in ("and", "or", "not", "in", "set") and (name, len(operands)) != ("if", 3):
                    known = listing([*ops.FUNCTIONS, "Phi", "if"], most=30)
                    raise InputError(f"There is no function '{name}' here. Choose from: {known}.")
        return None

    return rewrite(tree, rule)


def with_variable(formula: Expr, limits: Sequence[Expr] = ()) -> Expr:
    """The formula with xᵢ for its variable: x, or failing that k, y, t, z or n, if it is not in the `limits`."""
    taken = symbols(ops.list_of(*limits))
    variable = next((name for name in _VARIABLES if name in symbols(formula) and name not in taken), "x")
    if variable in taken:
        raise InputError("The limits of a law cannot hold its variable, x.")
    return swapped(formula, {Sym(variable): X})


def letters_in(*trees: Expr) -> dict[str, str]:
    """The letters as they were typed, by their symbols."""
    found: dict[str, str] = {}
    for name in (node.name for tree in trees for node in nodes(tree) if isinstance(node, Sym) and node != X):
        if not _LETTER.fullmatch(name) or name == "x":
            raise InputError(
                f"'{name}' is not a letter for an unknown. Use one such as p, s1 or theta, and * to multiply."
            )
        found.setdefault(symbol_of(name), name)
    if len({symbol.lower() for symbol in found}) < len(found):
        raise InputError(f"Two of the letters {listing(found)} differ only in their case. Rename one.")
    LETTERS.check(len(found))
    return found


def with_symbols(tree: Expr) -> Expr:
    """The formula with each letter as it is printed: θ for theta."""
    return rewrite(tree, lambda node: Sym(symbol_of(node.name)) if isinstance(node, Sym) else None)


def typeset(law: Call, ranges: Sequence[Expr]) -> Expr:
    """A typed model as it is printed. What stands before an = is a label or a parameter's name, and stays as it is."""

    def rule(node: Expr) -> Expr | None:
        match node:
            case Call("=", (name, value)):
                return ops.equals(name, rewrite(value, rule))
        return with_symbols(resolved(node))

    return ops.list_of(law.operator(*(rewrite(argument, rule) for argument in law.args)), *map(with_symbols, ranges))
