"""What the names in a parsed statement mean, and whether each part is a number or an event as its place needs."""

from collections.abc import Mapping, Sequence
from itertools import islice

from probcli.core.calc.language.trees import (
    COMPARISONS,
    EVENT,
    IF,
    INDICATOR,
    QUESTIONS,
    Label,
    all_of,
    ask,
    is_event,
    parts_of,
    written,
)
from probcli.core.errors import InputError, Limit, listing, unknown
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, nodes, product_of, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.formula.parser import NESTING, error_at
from probcli.core.numeric.real import INF

SIZE = Limit(2_000, "parts in a calc statement, once its definitions are put in")
QUESTION_NESTING = Limit(4, "questions inside one another")

_SPELLINGS = {name.lower(): name for name in QUESTIONS}
_SPELLINGS |= {"pr": "P", "prob": "P", "v": "Var", "variance": "Var", "std": "SD", "cor": "Corr"}
_CONSTANTS: dict[str, Expr] = {"pi": ops.PI, "π": ops.PI, "e": ops.exp(1)}


def label_text(tree: Expr) -> str:
    """What was typed for a label, which the parser may have read as arithmetic: 18-25."""
    return tree.name if isinstance(tree, Sym) else text_of(tree, 15).replace("−", "-").replace(" ", "")


def _depth(tree: Expr, counted: Mapping[str, Operator] | None = None) -> int:
    if not isinstance(tree, Call):
        return 0
    return (counted is None or tree.name in counted) + max((_depth(arg, counted) for arg in tree.args), default=0)


class Vocabulary:
    """`levels` has each variable, with its values if they are labels. `free` has the names known only through facts."""

    def __init__(self) -> None:
        self.levels: dict[str, Sequence[str]] = {}
        self.definitions: dict[str, Expr] = {}
        self.free: dict[str, str] = {}
        # Names that may yet become free.
        self.open: set[str] = set()
        # Names such as AB that are not to be read letter by letter.
        self.whole: set[str] = set()
        # Bernoulli variables, whose names also serve as events.
        self.binary: set[str] = set()
        self.source = ""

    @property
    def names(self) -> list[str]:
        return [*self.levels, *self.definitions, *self.free]

    def error(self, tree: Expr, problem: str) -> InputError:
        return error_at(self.source, tree.column, problem)

    def expanded(self, tree: Expr) -> Expr:
        """With the definitions put in."""

        def definition(node: Expr) -> Expr | None:
            name = node.args[0] if isinstance(node, Call) and node.name == "event" else node
            return self.definitions.get(name.name) if type(name) is Sym else None

        tree = rewrite(tree, definition)
        SIZE.check(len(list(islice(nodes(tree), SIZE.most + 1))))
        NESTING.check(_depth(tree))
        QUESTION_NESTING.check(_depth(tree, QUESTIONS))
        return tree

    def question_name(self, name: str) -> str | None:
        return name if name in QUESTIONS else None if name in self.names else _SPELLINGS.get(name.lower())

    def _letters(self, tree: Expr) -> list[Expr] | None:
        """The factors of XY or X(X − 1), which the parser reads as one name and as a call."""
        known = {*self.names, *self.open}
        match tree:
            case Sym(name) if name not in self.names and len(name) > 1 and known.issuperset(name):
                if name in self.whole or (name in self.open and len(set(name)) < len(name)):
                    return None
                return [Sym(letter, column=tree.column) for letter in name]
            case Call(name, (inner,)) if name not in QUESTIONS and name not in ops.FUNCTIONS:
                head = Sym(name, column=tree.column)
                factors = [head] if name in self.names else self._letters(head)
                return [*factors, inner] if factors else None
        return None

    def _free(self, tree: Sym, kind: str) -> None:
        if tree.name not in self.free and tree.name not in self.open:
            hint = f" Define it first, as in '{tree.name} ~ die(6)', or give a fact such as 'P({tree.name}) = 0.3'."
            raise (
                unknown("name", tree.name, self.names) if self.names else InputError(f"'{tree.name}' is unknown.{hint}")
            )
        if self.free.setdefault(tree.name, kind) != kind:
            raise self.error(tree, f"{tree.name} is used both as an event and as a number")

    def event(self, tree: Expr) -> Expr:
        match tree:
            case Call("list", parts):
                return all_of(map(self.event, parts))
            case Call("and" | "or" | "not", parts):
                return tree.operator(*map(self.event, parts))
            case Call("^", (inner, Sym("c" | "C" as mark))) if mark not in self.definitions:
                return ops.negation(self.event(inner))
            case Call("in", (value, Call("set", members))):
                subject = self.value(value)
                return tree.operator(subject, ops.set_of(*(self._against(subject, member) for member in members)))
            case Call("in", (_, other)):
                raise self.error(other, "Expected a set in braces, such as {2, 4, 6}")
            case Call("=" | "!=", (left, right)) if self._labels(left) or self._labels(right):
                subject, other = (left, right) if self._labels(left) else (right, left)
                return tree.operator(subject, self._against(subject, other))
            case Call(name, sides) if name in COMPARISONS:
                return tree.operator(*map(self.bound, sides))
            case Sym(name) if name in self.binary:
                return ops.equals(tree, 1)
            case Sym(name) if name in self.definitions and is_event(self.definitions[name]):
                return EVENT(tree)
            case Sym(name) if name not in self.levels and name not in self.definitions:
                if letters := self._letters(tree):
                    return all_of(map(self.event, letters))
                self._free(tree, "event")
                return EVENT(tree)
        example = f"{written(self.value(tree))} = {next(iter(self._labels(tree)), 1)}"
        raise self.error(tree, f"Expected an event, such as {example}")

    def _labels(self, tree: Expr) -> Sequence[str]:
        return self.levels.get(tree.name, ()) if isinstance(tree, Sym) else ()

    def _against(self, subject: Expr, other: Expr) -> Expr:
        """What a variable is compared with: one of its levels, if it has those."""
        if not (levels := self._labels(subject)):
            return self.number(other)
        if (text := label_text(other)) in levels:
            return Label(text)
        if self._labels(other):
            return other
        raise unknown(f"level of {written(subject)} called", text, levels)

    def bound(self, tree: Expr) -> Expr:
        """A side of a comparison or an end of a range, which alone may be infinite."""
        if (text := label_text(tree).lower()).removeprefix("-") in ("inf", "infinity"):
            return Num(-INF if text.startswith("-") else INF)
        return self.number(tree)

    def value(self, tree: Expr) -> Expr:
        """A number, or a variable whose values are labels."""
        return tree if self._labels(tree) else self.number(tree)

    def _key(self, tree: Expr) -> Expr:
        """What stands after a bar: an event, or a variable to condition on."""
        is_name = isinstance(tree, Sym) and tree.name not in self.levels and tree.name not in self.definitions
        complement = isinstance(tree, Call) and tree.name == "^" and label_text(tree.args[1]) in ("c", "C")
        return self.event(tree) if is_name or complement else self.value(tree)

    def number(self, tree: Expr) -> Expr:
        """An event counts as 1 where it holds and 0 where it does not."""
        if letters := self._letters(tree):
            return self.number(product_of(letters))
        match tree:
            case Num():
                return tree
            case Sym(name) if self._labels(tree):
                example = f"{name} = {self.levels[name][0]}"
                raise self.error(tree, f"The values of {name} are labels, which can only be matched, as in {example}")
            case Sym(name) if name in self.definitions and is_event(self.definitions[name]):
                return EVENT(tree)
            case Sym(name) if name in self.levels or name in self.definitions:
                return tree
            case Sym(name) if name in _CONSTANTS and name not in self.free:
                return _CONSTANTS[name]
            case Sym():
                self._free(tree, "number")
                return tree
            case Call("^", (Sym("e"), power)) if "e" not in self.names:
                return ops.exp(self.number(power))
            case Call("^" | "factorial", (base, *rest)) if letters := self._letters(base):
                return self.number(product_of([*letters[:-1], tree.operator(letters[-1], *rest)]))
            case Call() if is_event(tree):
                return self.event(tree)
            case Call(name, _) if question := self.question_name(name):
                return self._question(QUESTIONS[question], tree)
            case Call("I" | "indicator", (inner,)):
                return INDICATOR(self.event(inner))
            case Call("if", (condition, yes, no)):
                return IF(self.event(condition), self.number(yes), self.number(no))
            case Call(_, args) if tree.operator.apply:
                return tree.operator(*map(self.number, args))
            case Call("I" | "indicator" | "if"):
                raise self.error(tree, "Write I(event), or if(event, value, otherwise)")
            case Call(name, _) if name[0].isalpha() and name not in ("list", "set"):
                known = listing([*QUESTIONS, *ops.FUNCTIONS, "I", "if"])
                raise InputError(f"There is no function '{name}'. Choose from: {known}. A distribution goes after ~.")
        raise self.error(tree, "Expected a number, not a list, a set or a condition")

    def _question(self, question: Operator, tree: Call) -> Expr:
        subjects, conditions = parts_of(tree)
        wanted = 2 if question.name in ("Cov", "Corr") else 1
        are_events = question.name == "P" and not any(
            n.name in COMPARISONS or n.name == "in" for n in nodes(tree) if isinstance(n, Call)
        )
        if question.name == "P" and subjects:
            subjects = [all_of(map(self.event, subjects))]
        elif len(subjects) == wanted:
            subjects = [self.number(subject) for subject in subjects]
        else:
            raise self.error(tree, f"{question.name} takes {wanted} argument{'s' * (wanted > 1)}")
        keys = [
            self.event(condition) if are_events and label_text(condition) in self.binary else self._key(condition)
            for condition in conditions
        ]
        if all(map(is_event, keys)):
            return ask(question, *subjects, given=all_of(keys))
        return ask(question, *subjects, given=ops.list_of(*keys) if len(keys) > 1 else keys[0])
