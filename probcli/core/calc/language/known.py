"""The names of a problem, and what is known of each: a variable, a definition, a letter, or the subject of facts."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Literal, TypeAlias

from probcli.core.calc.language.law_questions import LAW_QUESTIONS, is_typed_formula
from probcli.core.calc.language.letters import CONSTANTS, NewLetter, letter_named
from probcli.core.calc.language.statements import Statement
from probcli.core.calc.language.trees import EVENT, QUESTIONS, is_event, parts_of, variables
from probcli.core.calc.language.words import Words, as_word, label_text
from probcli.core.errors import InputError, Limit, unknown
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, nodes, rewrite
from probcli.core.formula.parser import error_at
from probcli.core.formula.tokens import NESTING
from probcli.core.numeric.real import Number

SIZE = Limit(2_000, "parts in a calc statement, once its definitions are put in")
QUESTION_NESTING = Limit(4, "questions inside one another")

Role: TypeAlias = Literal["event", "number"]


class KnownNames:
    """What each name stands for so far. `Vocabulary` builds on this to read whole trees."""

    def __init__(self, letters: Mapping[str, Number] | None = None) -> None:
        # The number that each letter stands for, which is itself a formula unless the letter has been given a value.
        self.letters = letters or {}
        # The letters that have been used for numbers, and so are not free to stand for a variable's value.
        self.parameters: set[str] = set()
        # Each variable with a law, and its values if they are labels.
        self.levels: dict[str, Sequence[str]] = {}
        self.definitions: dict[str, Expr] = {}
        # The constants that have been found, such as the c of pdf(c*x, 0, 1).
        self.found: dict[str, Number] = {}
        # The names that are known only through facts.
        self.free: dict[str, Role] = {}
        # Whether a new name may yet become free, as it may until the facts have been read.
        self.is_open = False
        # Bernoulli variables, whose names also serve as events.
        self.binary: set[str] = set()
        self.words = Words()
        # A sentence for each place that could have been read another way.
        self.doubts: list[str] = []
        self.source = ""

    @property
    def names(self) -> list[str]:
        return [*self.levels, *self.definitions, *self.free]

    def known_as(self, role: Role) -> list[str]:
        """The events, or the variables, that are known only through facts."""
        return [name for name in self.free if self.free[name] == role]

    def error(self, tree: Expr, problem: str) -> InputError:
        """A refusal that points at a part of the statement that was last read."""
        return error_at(self.source, tree.column, problem)

    def read(self, statement: Statement) -> Statement:
        """The statement with words such as XY, np and n(n − 1) taken apart, by the names that are known now."""
        self.source = statement.source
        names = set(self.names)
        labels = {label for levels in self.levels.values() for label in levels} - names - self.words.letters
        in_formula = statement.kind == "variable" and any(map(is_typed_formula, nodes(statement.tree)))
        if in_formula:
            names.update(map(str.lower, statement.names))
        self._doubt_variances(statement.tree)

        def split(word: str, before_bracket: bool) -> list[str]:
            if word in labels or (before_bracket and word in LAW_QUESTIONS and word not in names):
                return []
            return self.words.split(word, before_bracket, names, in_formula)

        statement, doubts = statement.reread(split)
        self.doubts += doubts
        return statement

    def _doubt_variances(self, tree: Expr) -> None:
        """Where D or V is a name, D(X) might still be meant as a variance, though D(D − 1) and V[1] cannot."""
        for node in nodes(tree):
            if isinstance(node, Call) and node.name in ("D", "V") and node.name in self.names:
                inside = variables(node)
                if node.name not in inside and any(map(str.isupper, inside)):
                    self.doubts.append(f"{node.name} is a name, so {node.name}(…) is a product. A variance is Var[…].")

    def expanded(self, tree: Expr) -> Expr:
        """The tree with the definitions put in."""

        def definition(node: Expr) -> Expr | None:
            name = node.args[0] if isinstance(node, Call) and node.name == "event" else node
            return self.definitions.get(name.name) if type(name) is Sym else None

        tree = rewrite(tree, definition)
        SIZE.check(len(list(islice(nodes(tree), SIZE.most + 1))))
        NESTING.check(_depth(tree))
        QUESTION_NESTING.check(_depth(tree, QUESTIONS))
        return tree

    def _named_number(self, name: Sym) -> Expr:
        """A name in a number's place."""
        if labels := self._labels(name):
            example = f"{name.name} = {labels[0]}"
            raise self.error(name, f"The values of {name.name} are labels, which can only be matched, as in {example}")
        if name.name in self.definitions and is_event(self.definitions[name.name]):
            return EVENT(name)
        if name.name in self.levels or name.name in self.definitions:
            return name
        if name.name in CONSTANTS and name.name not in self.free:
            return CONSTANTS[name.name]
        return self._undefined_number(name)

    def _undefined_number(self, name: Sym) -> Expr:
        """Every name in a number's place that has no definition comes here."""
        if name.name in self.found:
            return Num(self.found[name.name])
        if self.free.get(name.name) == "event" and not self.is_open:
            return EVENT(name)
        if (letter := letter_named(name.name)) and name.name not in (*self.free, *self.words.random):
            self.parameters.add(letter)
            return self.letter(letter)
        self._use_as_free(name, "number")
        return name

    def letter(self, name: str, whole: bool = False, smooth: bool = False) -> Num:
        """The number that a letter stands for. `whole` and `smooth` say what kind it is, if it is new."""
        if name not in self.letters:
            raise NewLetter(name, whole, smooth)
        return Num(self.letters[name])

    def _use_as_free(self, name: Sym, role: Role) -> None:
        """Record that a name is known only through facts. Once those have been read, a new name is a slip."""
        if name.name not in self.free and not self.is_open:
            if self.names:
                raise unknown("name", name.name, self.names)
            raise InputError(
                f"'{name.name}' is unknown. Define it first, as in '{name.name} ~ die(6)', "
                f"or give a fact such as 'P({name.name}) = 0.3'."
            )
        if self.free.setdefault(name.name, role) != role:
            raise self.error(name, f"{name.name} is used both as an event and as a number")

    def _require_a_variable(self, question: Call) -> None:
        """P(x > 2) is more likely a slip for P(X > 2) than a question about a letter."""
        for part in (part for parts in parts_of(question) for part in parts):
            names = variables(part)
            if names and all(letter_named(name) and name not in self.names for name in names):
                hint = f" Did you mean {names[0].upper()}?" if names[0].upper() in self.names else ""
                raise self.error(
                    part, f"There is no random variable here: {names[0]} is a letter, for a number.{hint}".rstrip(".")
                )

    def _is_event(self, tree: Expr, bernoulli_too: bool) -> bool:
        """Whether a tree as it was parsed stands for an event, and not for a variable or a number."""
        match tree:
            case Sym(name) if name in self.definitions:
                return is_event(self.definitions[name])
            case Sym(name):
                return name not in self.levels or (bernoulli_too and name in self.binary)
            case Call("*" | "+" | "-", parts):
                return all(self._is_event(part, bernoulli_too) for part in parts)
            case Call("^", (_, Sym("c" | "C" as mark))):
                return mark not in self.definitions
        return is_event(tree)

    def label(self, tree: Expr) -> str | None:
        """The word that an entry of a list is, as red is in discrete(red=0.3, …). None if it is to be a number."""
        match as_word(tree):
            case Sym(name) if name not in self.definitions:
                return name
            case Call("-", (Num(), Num())):
                text = label_text(tree)
                self.doubts.append(f'{text} is read as a subtraction. For a label, write "{text}".')
        return None

    def _labels(self, tree: Expr) -> Sequence[str]:
        """The values of a variable that are words; none for any other tree."""
        return self.levels.get(tree.name, ()) if isinstance(tree, Sym) else ()

    def _is_quoted(self, tree: Expr) -> bool:
        return self.source[tree.column : tree.column + 1] in ("'", '"')


def _depth(tree: Expr, counted: Mapping[str, Operator] | None = None) -> int:
    """The most calls inside one another, or the most of the `counted` ones."""
    if not isinstance(tree, Call):
        return 0
    below = max((_depth(arg, counted) for arg in tree.args), default=0)
    return below + 1 if counted is None or tree.name in counted else below
