"""What stands after `~`. Each kind of definition has a module with a `read`, which is imported when it is needed."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from probcli.core.calc.language.law_questions import is_about_law
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import compiled, fold, require_value, variables, written
from probcli.core.calc.language.words import as_word, label_text
from probcli.core.calc.laws.kinds import Dependent, FiniteLaw, Law, Named
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.questions import Questions
from probcli.core.errors import InputError, unknown
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, nodes
from probcli.core.numeric.numbers import floor, is_whole
from probcli.core.numeric.real import Number

if TYPE_CHECKING:
    from probcli.core.families.family import Family

# Reads a family's call, given the function that evaluates an argument.
CallReader: TypeAlias = Callable[[Expr, Callable[[Expr], Any]], tuple["Family", dict[str, Any]]]

# The module that reads each word. Any other word is a family's name, which `members` reads.
READERS = {
    **dict.fromkeys(("coin", "discrete", "categorical", "set"), "tables"),
    **dict.fromkeys(("urn", "draw", "repeat", "shuffle", "circle"), "experiments"),
    "pdf": "densities",
    "pmf": "densities",
    "cdf": "cdfs",
    **dict.fromkeys(("sum", "mean", "max", "min"), "copies"),
}
_ABBREVIATIONS = {
    "normal": ("n",),
    "uniform": ("u", "unif"),
    "exponential": ("e", "exp"),
    "binomial": ("b", "bin"),
    "poisson": ("p", "po", "poi", "pois", "π"),
    "bernoulli": ("ber", "bern"),
    "geometric": ("geo",),
    "negbinomial": ("nb", "negbin"),
    "gamma": ("γ",),
}


def as_call(tree: Expr) -> Call:
    """What stands after `~` as a call with its family's name, however the parser took it."""
    match as_word(tree):
        case Sym(name):
            return Operator(name.lower() if name.lower() in READERS else name)()
        case Call("-", (Sym(first), Call(second, args))):  # discrete-uniform(1, 6)
            return _called(f"{first}-{second}", *args)
        case Call("*", (Sym("iid"), law)):
            return as_call(law)
        case Call("*", (Call("^", (Sym("χ" | "chi"), Num(2))), freedom)):
            return _called("chi2", freedom)
        case Call("*" | "[]", (*letters, argument)) if all(isinstance(letter, Sym) for letter in letters):
            return _called("".join(map(label_text, letters)), argument)  # t(5), where t is also a number
        case Call("..", ends) | Call("set", (Call("..", ends),)):
            return _called("discrete-uniform", *ends)
        case Call(name, args) if name[0].isalpha():
            return _called(name, *args)
    raise InputError("After ~ write a distribution, such as die(6), normal(0, 1) or discrete(1=0.2, 2=0.8).")


def _called(word: str, *args: Expr) -> Call:
    name = next((name for name, short in _ABBREVIATIONS.items() if word.lower() in short), word)
    return Operator(name.lower() if name.lower() in (*READERS, "die") else name)(*args)


class Definer(NamedTuple):
    """Gives names their laws, in the scope and in the vocabulary."""

    vocabulary: Vocabulary
    scope: Scope
    read_call: CallReader

    def define(self, names: Sequence[str], tree: Expr) -> None:
        """Read `names ~ tree`."""
        for law in self.laws(names, tree):
            for name in law.names:
                self.scope.laws[name], self.vocabulary.levels[name] = law, _labels(law, name)
                if _is_bernoulli(law):
                    self.vocabulary.binary.add(name)

    def laws(self, names: Sequence[str], tree: Expr) -> list[Law]:
        """An independent copy for each name, or one joint law.

        There are none where the reader has itself defined the names, as whole outcomes or in terms of other variables.
        """
        call = as_call(tree)
        laws: list[Law] = import_module(f"{__package__}.{READERS.get(call.name, 'members')}").read(self, names, call)
        return laws

    def number(self, tree: Expr) -> Expr:
        """An argument: a number, or a formula in the variables that have been defined."""
        for name in set(variables(tree)).difference(self.vocabulary.names, self.vocabulary.found):
            if name.isupper() and letter_named(name.lower()):
                raise InputError(
                    f"'{name}' has no value. For an unknown number write a small letter, such as {name.lower()}. "
                    f"For a constant or a variable, first define it: '{name} = 2' or '{name} ~ die(6)'."
                )
        number = self.vocabulary.expanded(self.vocabulary.number(tree))
        if any(map(is_about_law, nodes(number))):
            raise InputError("A parameter cannot hold a pdf, a quantile or the like. Ask for it, and type its value.")
        if strangers := [name for name in variables(number) if name not in self.scope.laws]:
            raise unknown("variable or constant", strangers[0], self.vocabulary.levels)
        return fold(Questions(self.scope).settled(number))


def scalar(tree: Expr) -> Expr:
    """The tree, unless it is a list or the like."""
    if isinstance(tree, Call) and tree.name in ("list", "set", "="):
        raise InputError(f"Expected one number, not {written(tree)}.")
    return tree


def value_of(tree: Expr) -> Any:
    """The value of an argument that has no variables."""
    return require_value(compiled(scalar(tree))(()))


def whole(value: Number, what: str, least: int) -> int:
    """The value as an int, or a refusal that says `what` it is."""
    if not is_whole(value) or value < least:
        raise InputError(f"{what} must be a whole number, {least} or more, not {written(value)}.")
    return floor(value)


def _is_bernoulli(law: Law) -> bool:
    if not isinstance(law, Named):
        return False
    from probcli.core.families import find

    return law.family is find("bernoulli")


def _labels(law: Law, name: str) -> list[str]:
    """The values of a variable that are words."""
    if isinstance(law, FiniteLaw):
        return [level for level in law.levels(name) if isinstance(level, str)]
    return list(law.labels) if isinstance(law, Dependent) else []
