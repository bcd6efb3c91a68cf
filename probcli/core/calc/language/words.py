"""Whether a word is one name or several side by side. This is settled before precedence, so that XY^2 is X·Y²."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from string import ascii_uppercase

from probcli.core.calc.language.letters import GREEK, letter_named
from probcli.core.calc.language.statements import Statement, is_declaration
from probcli.core.calc.language.trees import QUESTIONS, parts_of, questions_in, variables
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Sym, nodes, rewrite
from probcli.core.formula.notation import text_of

# The letters that a pdf or pmf may be written in, whatever its variable is called.
DUMMIES = "xytkz"

# A letter with its bar or its number, such as A, Ā, X1 or X_1.
_LETTER = re.compile(r"[^\W\d_₀-₉][\u0304\u0305]?(?:_?[0-9₀-₉]+)?")
_FUNCTIONS = (*QUESTIONS, *ops.FUNCTIONS, "Phi", "Φ", "if")
# Before a bracket, these are functions unless they have been defined.
_OTHER_SPELLINGS = ("e", "I", "indicator", "Pr", "pr", "prob", "var", "sd", "std", "cov", "cor", "corr")
# Besides arithmetic, these take numbers and no labels.
_OF_NUMBERS = (
    "<",
    "<=",
    ">",
    ">=",
    "e",
    "var",
    "d",
    "sd",
    "cov",
    "corr",
    "cdf",
    "mgf",
    "median",
    "quantile",
    "sum",
    "mean",
)


def as_word(tree: Expr) -> Expr:
    """A word that was taken apart into letters, put together again for a place that needs a label."""
    if not (isinstance(tree, Call) and tree.name == "*"):
        return tree
    letters = [arg for arg in tree.args if isinstance(arg, Sym)]
    if len(letters) == len(tree.args) and all(a.column + len(a.name) == b.column for a, b in pairwise(letters)):
        return Sym("".join(letter.name for letter in letters), column=tree.column)
    return tree


def label_text(tree: Expr) -> str:
    """What was typed for a label, which the parser may have read as arithmetic: 18-25."""
    tree = as_word(tree)
    return tree.name if isinstance(tree, Sym) else text_of(tree, 15).replace("−", "-").replace(" ", "")


def letters_of(word: str) -> list[str]:
    """The letters of a word, each with its number; none if it has anything else in it."""
    letters = _LETTER.findall(word)
    return letters if "".join(letters) == word else []


def is_letter(name: str) -> bool:
    """Whether a name is one letter, with its number if it has one: p, s1, θ or theta."""
    return letter_named(name) is not None or _LETTER.fullmatch(name) is not None


def without_bar(letter: str) -> str:
    """A for Ā. Any other name stays as it is."""
    base = unicodedata.normalize("NFD", letter).rstrip("\u0304\u0305")
    return base if len(base) == 1 else letter


class Words:
    """What the statements of a problem, taken together, show of its words."""

    def __init__(self, statements: Sequence[Statement] = ()) -> None:
        # The letters that stand alone somewhere, and the Greek ones spelled out, whether or not they are defined.
        self.letters: set[str] = set()
        # The words in facts and definitions, which may be names that are known only through facts.
        self.stated: set[str] = set()
        # The words and letters whose probabilities are in facts.
        self.events: set[str] = set()
        # The names in facts that must be random, as the x of E[x] = 2 must, though they look like letters.
        self.random: set[str] = set()
        # The names with which arithmetic is done, so that their values cannot be labels.
        self.numeric = {name for statement in statements for name in _used_as_numbers(statement.tree)}
        # The words that are never taken apart.
        self.whole = {"inf", "infinity", *GREEK}
        for statement in statements:
            self._take_in(statement)
        for statement in statements:
            if statement.kind == "fact" and is_declaration(statement.tree):
                self.whole.update(self._declared_whole(statement.tree))
        # In P(A) = 0.5 and P(AB) = 0.2, B is an event too, though it never stands alone.
        for word in sorted(self.stated - self.whole):
            if word in ascii_uppercase and self.letters & set(word):
                self.letters.update(word)

    def _take_in(self, statement: Statement) -> None:
        self.whole.update(statement.names)
        self.letters.update(filter(is_letter, _names_of_values(statement)))
        if statement.kind in ("fact", "definition"):
            self.stated.update(variables(statement.tree))
        if statement.kind == "fact":
            self._take_in_fact(statement.tree)

    def _take_in_fact(self, fact: Expr) -> None:
        if is_declaration(fact):
            self.random.update(variables(fact))
        for question in questions_in(fact):
            self.random.update(
                *(names for names in map(variables, parts_of(question)[0]) if all(map(str.islower, names)))
            )
            if question.name == "P":
                self.events.update(variables(question), *map(letters_of, variables(question)))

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
        if before_bracket and _is_function(word, names):
            return []
        if word in names or word in self.letters or word == "pi":
            return [word]
        if word in self.whole:
            return []
        if before_bracket:  # The E of nE[X].
            word = word.removesuffix(max(filter(word.endswith, _FUNCTIONS), key=len, default=""))
        return letters_of(word) if self._is_product(word, names, in_formula) else []

    def _is_product(self, word: str, names: Collection[str], in_formula: bool) -> bool:
        letters = letters_of(word)
        known = {*names, *self.letters, "e", "π", *(DUMMIES if in_formula else "")}
        new = [letter for letter in letters if known.isdisjoint([letter, without_bar(letter)])]
        if in_formula:
            return len(new) <= 1 and word not in ops.FUNCTIONS
        # Nobody writes P(AA) for A and A.
        is_doubled = word in self.stated and len(set(letters)) < len(letters) and not set(letters) <= set(names)
        return not new and not is_doubled


def _is_function(word: str, names: Collection[str]) -> bool:
    return word in _FUNCTIONS or (word not in names and (word in _OTHER_SPELLINGS or word.lower() in ops.FUNCTIONS))


def _names_of_values(statement: Statement) -> list[str]:
    """The names in a statement, but not those of parameters: the p of binomial(10, p=0.5)."""

    def without_key(node: Expr) -> Expr | None:
        return node.args[1] if isinstance(node, Call) and node.name == "=" else None

    tree = rewrite(statement.tree, without_key) if statement.kind == "variable" else statement.tree
    return [*statement.names, *variables(tree)]


def _used_as_numbers(tree: Expr) -> list[str]:
    calls = [node for node in nodes(tree) if isinstance(node, Call)]
    arithmetic = [call for call in calls if call.operator.apply or call.name.lower() in _OF_NUMBERS]
    return [part.name for call in arithmetic for part in parts_of(call)[0] if isinstance(part, Sym)]
