"""Whether a word is one name or several side by side. This is settled before precedence, so that XY^2 is X·Y²."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from string import ascii_uppercase

from probcli.core.calc.language.statements import Statement, is_declaration
from probcli.core.calc.language.trees import QUESTIONS, parts_of, questions_in, variables
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Sym, rewrite

GREEK = ("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu")
GREEK += ("xi", "rho", "sigma", "tau", "phi", "chi", "psi", "omega")
# The letters that a pdf or pmf may be written in, whatever its variable is called.
DUMMIES = "xytkz"

# A letter with its bar or its number, such as A, Ā, X1 or X_1.
_LETTER = re.compile(r"[^\W\d_₀-₉][\u0304\u0305]?(?:_?[0-9₀-₉]+)?")
_FUNCTIONS = (
    *QUESTIONS,
    *ops.FUNCTIONS,
    "Phi",
    "Φ",
    "if",
    "indicator",
    "Pr",
    "var",
    "sd",
    "std",
    "cov",
    "cor",
    "corr",
    "pr",
    "prob",
)


def letters_of(word: str) -> list[str]:
    """The letters of a word, each with its number; none if it has anything else in it."""
    letters = _LETTER.findall(word)
    return letters if "".join(letters) == word else []


def without_bar(letter: str) -> str:
    """A for Ā. Any other name stays as it is."""
    base = unicodedata.normalize("NFD", letter).rstrip("\u0304\u0305")
    return base if len(base) == 1 else letter


class Words:
    """What the statements of a problem, taken together, show of its words."""

    def __init__(self, statements: Iterable[Statement] = ()) -> None:
        statements = list(statements)
        # The letters that stand alone somewhere, whether or not they are defined.
        self.letters = {name for s in statements for name in _names_of_values(s) if len(letters_of(name)) == 1}
        self.greek = {name for s in statements for name in _names_of_values(s) if name in GREEK}
        # The words in facts and definitions, which may be names that are known only through facts.
        self.stated = {name for s in statements if s.kind in ("fact", "definition") for name in variables(s.tree)}
        chances = [q for s in statements if s.kind == "fact" for q in questions_in(s.tree) if q.name == "P"]
        # The words and letters whose probabilities are in facts.
        self.events = {name for word in variables(*chances) for name in (word, *letters_of(word))}
        self.whole = {"pi", "inf", "infinity", *GREEK, *(name for s in statements for name in s.names)}
        for statement in statements:
            if statement.kind == "fact" and is_declaration(statement.tree):
                self.whole.update(self._declared_whole(statement.tree))
        # In P(A) = 0.5 and P(AB) = 0.2, B is an event too, though it never stands alone.
        for word in self.stated - self.whole:
            if word in ascii_uppercase and self.letters & set(word):
                self.letters.update(word)

    def _declared_whole(self, declaration: Call) -> Iterator[str]:
        """AB is one event in partition(A, B, AB, O) and in partition(AA, AB, BB), but two in exclusive(AB, C)."""
        members = [member.name for member in parts_of(declaration)[0] if isinstance(member, Sym)]
        for word in members:
            letters = set(letters_of(word))
            if len(letters_of(word)) > 1 and (letters & set(members) or not letters <= self.letters):
                yield word

    def split(self, word: str, before_bracket: bool, names: Collection[str], in_formula: bool = False) -> list[str]:
        """The values that a word starts with, for the parser. `names` are those that are defined so far.

        In the formula of a pdf one letter of a word may be new, as the constant in cx is.
        """
        if before_bracket and (word in _FUNCTIONS or (word.lower() in ops.FUNCTIONS and word not in names)):
            return []
        if word in names or word == "pi" or word in self.greek:
            return [word]
        if word in self.whole or (before_bracket and word in ("e", "I")):
            return []
        function = next((f for f in _FUNCTIONS if before_bracket and word.endswith(f)), "")
        return self._factors(word.removesuffix(function), names, in_formula)

    def _factors(self, word: str, names: Collection[str], in_formula: bool) -> list[str]:
        letters = letters_of(word)
        known = {*names, *self.letters, "e", "π"}
        new = [letter for letter in letters if letter not in known and without_bar(letter) not in known]
        if in_formula:
            new = [letter for letter in new if letter not in DUMMIES]
            return letters if len(new) <= 1 and word not in ops.FUNCTIONS else []
        is_doubled = word in self.stated and len(set(letters)) < len(letters) and not set(letters) <= set(names)
        return [] if new or is_doubled else letters


def _names_of_values(statement: Statement) -> list[str]:
    """The names in a statement, but not those of parameters: the p of binomial(10, p=0.5)."""

    def without_key(node: Expr) -> Expr | None:
        return node.args[1] if isinstance(node, Call) and node.name == "=" else None

    tree = rewrite(statement.tree, without_key) if statement.kind == "variable" else statement.tree
    return [*statement.names, *variables(tree)]
