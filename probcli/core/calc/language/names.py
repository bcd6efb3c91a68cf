"""What the names in a parsed statement mean, and whether each part is a number or an event as its place needs."""

from collections.abc import Mapping, Sequence
from itertools import islice, pairwise
from typing import Literal, TypeAlias

from probcli.core.calc.language.law_questions import LAW_QUESTIONS
from probcli.core.calc.language.letters import NewLetter, letter_named
from probcli.core.calc.language.statements import Statement
from probcli.core.calc.language.trees import (
    COMPARISONS,
    EVENT,
    IF,
    INDICATOR,
    QUESTIONS,
    Label,
    all_of,
    any_of,
    ask,
    is_event,
    parts_of,
    variables,
    written,
)
from probcli.core.calc.language.words import Words, letters_of, without_bar
from probcli.core.errors import InputError, Limit, listing, unknown
from probcli.core.families.functions import normal_cdf
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, nodes, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.formula.parser import error_at
from probcli.core.formula.tokens import NESTING
from probcli.core.numeric.real import INF, Number

SIZE = Limit(2_000, "parts in a calc statement, once its definitions are put in")
QUESTION_NESTING = Limit(4, "questions inside one another")

Role: TypeAlias = Literal["event", "number"]

_QUESTION_NAMES = {name.lower(): name for name in QUESTIONS}
_QUESTION_NAMES |= {"pr": "P", "prob": "P", "v": "Var", "d": "Var", "variance": "Var", "std": "SD", "cor": "Corr"}
_CONSTANTS: dict[str, Expr] = {"pi": ops.PI, "π": ops.PI, "e": ops.exp(1)}
_FORMULAS = ("pdf", "pmf", "cdf")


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


def _depth(tree: Expr, counted: Mapping[str, Operator] | None = None) -> int:
    """The most calls inside one another, or the most of the `counted` ones."""
    if not isinstance(tree, Call):
        return 0
    below = max((_depth(arg, counted) for arg in tree.args), default=0)
    return below + 1 if counted is None or tree.name in counted else below


class Vocabulary:
    """The names of a problem. `read` a statement, and then take its tree as a `number` or an `event`."""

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

    def error(self, tree: Expr, problem: str) -> InputError:
        """A refusal that points at a part of the statement that was last read."""
        return error_at(self.source, tree.column, problem)

    def read(self, statement: Statement) -> Statement:
        """The statement with words such as XY, np and n(n − 1) taken apart, by the names that are known now."""
        self.source = statement.source
        names = set(self.names)
        labels = {label for levels in self.levels.values() for label in levels} - names - self.words.letters
        in_formula = statement.kind == "variable" and any(map(_is_formula, nodes(statement.tree)))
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
        """With the definitions put in."""

        def definition(node: Expr) -> Expr | None:
            name = node.args[0] if isinstance(node, Call) and node.name == "event" else node
            return self.definitions.get(name.name) if type(name) is Sym else None

        tree = rewrite(tree, definition)
        SIZE.check(len(list(islice(nodes(tree), SIZE.most + 1))))
        NESTING.check(_depth(tree))
        QUESTION_NESTING.check(_depth(tree, QUESTIONS))
        return tree

    def definition(self, tree: Expr) -> Expr:
        """What stands after `C =`. AB is an event if A and B are, and so is A − B for events from facts."""
        undefined = set(variables(tree)) - {*self.levels, *self.definitions}
        if undefined:
            are_events = not undefined.isdisjoint(self.words.events)
        else:
            are_events = isinstance(tree, Call) and tree.name == "*"
        return self.event(tree) if are_events and self._is_event(tree, bernoulli_too=False) else self.number(tree)

    def number(self, tree: Expr) -> Expr:
        """The tree as a number. An event counts as 1 where it holds and 0 where it does not."""
        match tree:
            case Num():
                return tree
            case Sym():
                return self._named_number(tree)
            case Call() if is_event(tree):
                return self.event(tree)
            case Call("^", (Sym("e"), power)) if "e" not in self.names:
                return ops.exp(self.number(power))
            case Call("[]") | Call("^", (Call("[]"), _)):
                return self._item(tree)
            case Call(_, args) if tree.operator.apply:
                return tree.operator(*map(self.number, args))
            case Call(name) if name[0].isalpha() and name not in ("list", "set"):
                return self._function(tree)
        raise self.error(tree, "Expected a number, not a list, a set, a range or a condition")

    def _named_number(self, name: Sym) -> Expr:
        if labels := self._labels(name):
            example = f"{name.name} = {labels[0]}"
            raise self.error(name, f"The values of {name.name} are labels, which can only be matched, as in {example}")
        if name.name in self.definitions and is_event(self.definitions[name.name]):
            return EVENT(name)
        if name.name in self.levels or name.name in self.definitions:
            return name
        if name.name in _CONSTANTS and name.name not in self.free:
            return _CONSTANTS[name.name]
        return self._undefined_number(name)

    def _undefined_number(self, name: Sym) -> Expr:
        """Every name in a number's place that has no definition comes here."""
        if name.name in self.found:
            return Num(self.found[name.name])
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
        if name.name not in self.free and not self.is_open:
            if self.names:
                raise unknown("name", name.name, self.names)
            raise InputError(
                f"'{name.name}' is unknown. Define it first, as in '{name.name} ~ die(6)', "
                f"or give a fact such as 'P({name.name}) = 0.3'."
            )
        if self.free.setdefault(name.name, role) != role:
            raise self.error(name, f"{name.name} is used both as an event and as a number")

    def _item(self, tree: Call) -> Expr:
        """A single number has no positions, so X[X − 1] can only be a product."""
        if tree.name != "[]" or isinstance(tree.args[1], Num):
            raise self.error(tree, "This is not a sequence. Write a product with * or round brackets")
        return self.number(tree.args[0] * tree.args[1])

    def _function(self, call: Call) -> Expr:
        match call:
            case Call(name) if name.lower() in _QUESTION_NAMES:
                return self._question(QUESTIONS[_QUESTION_NAMES[name.lower()]], call)
            case Call(name) if name.lower() in LAW_QUESTIONS:
                return self._law_question(LAW_QUESTIONS[name.lower()], call)
            case Call("I" | "indicator", (inner,)):
                return INDICATOR(self.event(inner))
            case Call("if", (condition, yes, no)):
                return IF(self.event(condition), self.number(yes), self.number(no))
            case Call("Phi" | "Φ", (z,)):
                return normal_cdf(self.number(z))
            case Call("I" | "indicator" | "if" | "Phi" | "Φ"):
                raise self.error(call, "Write I(event), if(event, value, otherwise) or Phi(z)")
        known = listing([*QUESTIONS, *LAW_QUESTIONS, *ops.FUNCTIONS, "Phi", "I", "if"], most=60)
        raise InputError(f"There is no function '{call.name}'. Choose from: {known}. A distribution goes after ~.")

    def _question(self, question: Operator, call: Call) -> Expr:
        subjects, conditions = self._subjects(question, call), parts_of(call)[1]
        self._require_a_variable(call)
        # In P(A | B) a Bernoulli variable is an event, but in P(X = 1 | B) it is a variable to condition on.
        all_events = question.name == "P" and not any(map(_is_comparison, nodes(call)))
        keys = [self.event(key) if self._is_event(key, all_events) else self.value(key) for key in conditions]
        if all(map(is_event, keys)):
            return ask(question, *subjects, given=all_of(keys))
        return ask(question, *subjects, given=ops.list_of(*keys) if len(keys) > 1 else keys[0])

    def _law_question(self, question: Operator, call: Call) -> Expr:
        """pdf(Y), pdf(Y = y | X = 1), quantile(Y, 0.25) and the like. A value that is one letter stays a `Label`."""
        subjects, conditions = parts_of(call)
        if question.name == "quantile" and len(subjects) == 1 and conditions:  # quantile(X | X > 1, 0.25)
            subjects.append(conditions.pop())
        match subjects:
            case [Call("=", sides)] if question.name in _FORMULAS:
                subjects = list(sides)
        if len(subjects) not in {"median": (1,), "quantile": (2,)}.get(question.name, (1, 2)):
            raise self.error(call, "Write pdf(X), pdf(X = 0.5), pmf(X), cdf(X), mgf(X), median(X) or quantile(X, 0.25)")
        self._require_a_variable(question(subjects[0]))
        given = all_of(self._condition(part) for part in conditions)
        subject = self.value(subjects[0]) if question.name in ("pdf", "pmf") else self.number(subjects[0])
        return ask(question, subject, *(self._value_of(subject, at, question) for at in subjects[1:]), given=given)

    def _condition(self, part: Expr) -> Expr:
        """The X of pdf(Y | X) is X = x."""
        if type(part) is Sym and not self._is_event(part, bernoulli_too=True) and letter_named(part.name.lower()):
            return ops.equals(self.number(part), self.number(Sym(part.name.lower(), column=part.column)))
        return self.event(part)

    def _value_of(self, subject: Expr, at: Expr, question: Operator) -> Expr:
        is_new = type(at) is Sym and at.name not in (*self.names, *self.found) and not self._labels(subject)
        letter = letter_named(label_text(at)) if is_new and question.name != "quantile" else None
        return Label(letter) if letter and letter not in self.parameters else self._member(subject, at)

    def _require_a_variable(self, question: Call) -> None:
        """P(x > 2) is more likely a slip for P(X > 2) than a question about a letter."""
        for part in (part for parts in parts_of(question) for part in parts):
            names = variables(part)
            if names and all(letter_named(name) and name not in self.names for name in names):
                hint = f" Did you mean {names[0].upper()}?" if names[0].upper() in self.names else ""
                raise self.error(
                    part, f"There is no random variable here: {names[0]} is a letter, for a number.{hint}".rstrip(".")
                )

    def _subjects(self, question: Operator, call: Call) -> list[Expr]:
        subjects = parts_of(call)[0]
        if question.name == "P" and subjects:
            return [all_of(map(self.event, subjects))]
        wanted, words = (2, "2 arguments") if question.name in ("Cov", "Corr") else (1, "1 argument")
        if len(subjects) != wanted:
            raise self.error(call, f"{question.name} takes {words}")
        return [self.number(subject) for subject in subjects]

    def event_or_value(self, tree: Expr) -> Expr:
        """A member of independent(…), which may be either."""
        return self.event(tree) if self._is_event(tree, bernoulli_too=False) else self.value(tree)

    def _is_event(self, tree: Expr, bernoulli_too: bool) -> bool:
        """Whether what stands after a bar is an event, as against a variable to condition on."""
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

    def bound(self, tree: Expr) -> Expr:
        """A side of a comparison or an end of a range, which alone may be infinite."""
        match tree:
            case Sym(name) if name.lower() in ("inf", "infinity"):
                return Num(INF)
            case Call("neg", (Sym(name),)) if name.lower() in ("inf", "infinity"):
                return Num(-INF)
        return self.number(tree)

    def value(self, tree: Expr) -> Expr:
        """A number, or a variable whose values are labels."""
        return tree if self._labels(tree) else self.number(tree)

    def event(self, tree: Expr) -> Expr:
        """The tree as an event. As some books write them, AB is A and B, A + B is A or B, and A − B is A but not B."""
        match tree:
            case Call("list", parts):
                return all_of(map(self.event, parts))
            case Call("and" | "or" | "not", parts):
                return tree.operator(*map(self.event, parts))
            case Call("*" | "+" | "-") if self._is_event(tree, bernoulli_too=True):
                return self._combined_events(tree)
            case Call("^", (inner, Sym("c" | "C" as mark))) if mark not in self.definitions:
                return ops.negation(self.event(inner))
            case Call() if _is_comparison(tree):
                return self._comparison(tree)
            case Sym() if self._is_event(tree, bernoulli_too=True):
                return self._named_event(tree)
        example = f"{written(self.value(tree))} = {next(iter(self._labels(tree)), 1)}"
        raise self.error(tree, f"Expected an event, such as {example}")

    def _combined_events(self, tree: Call) -> Expr:
        parts = [self.event(part) for part in tree.args]
        if tree.name == "+":
            return any_of(parts)
        if tree.name == "-":
            return all_of([parts[0], ops.negation(parts[1])])
        word = as_word(tree)
        if isinstance(word, Sym) and word.name in self.words.stated and set(variables(tree)) <= self.free.keys():
            self.doubts.append(
                f'{word.name} is read as {written(all_of(parts))}. For one event of that name, write "{word.name}".'
            )
        return all_of(parts)

    def _named_event(self, name: Sym) -> Expr:
        if name.name in self.binary:
            return ops.equals(name, 1)
        if name.name in self.definitions:
            return EVENT(name)
        unbarred = without_bar(name.name)
        if unbarred != name.name and unbarred in (*self.names, *self.words.letters):
            return ops.negation(self.event(Sym(unbarred, column=name.column)))
        self._use_as_free(name, "event")
        letters = letters_of(name.name)
        is_plain = name.name not in self.words.whole and not self._is_quoted(name)
        if is_plain and len(set(letters)) > 1 and name.name.isupper() and self.words.letters.intersection(letters):
            self.doubts.append(f"{name.name} is read as one event. For several, write {' and '.join(letters)}.")
        return EVENT(name)

    def _comparison(self, tree: Call) -> Expr:
        left, right = tree.args
        if tree.name == "in":
            if not (isinstance(right, Call) and right.name == "set"):
                raise self.error(right, "Expected a set in braces, such as {2, 4, 6}")
            subject = self.value(left)
            return tree.operator(subject, ops.set_of(*(self._member(subject, member) for member in right.args)))
        subject, other = (left, right) if self._labels(left) else (right, left)
        if tree.name in ("=", "!=") and self._labels(subject):
            return tree.operator(subject, self._counterpart(subject, other))
        return tree.operator(self.bound(left), self.bound(right))

    def _labels(self, tree: Expr) -> Sequence[str]:
        return self.levels.get(tree.name, ()) if isinstance(tree, Sym) else ()

    def _is_quoted(self, tree: Expr) -> bool:
        return self.source[tree.column : tree.column + 1] in ("'", '"')

    def _counterpart(self, subject: Expr, other: Expr) -> Expr:
        """What a variable of labels is matched with. After `S, T ~ coin`, T is both a variable and a label."""
        levels, text = self._labels(subject), label_text(other)
        is_like_variable = other != subject and not set(levels).isdisjoint(self._labels(other))
        if text in levels and is_like_variable and not self._is_quoted(other):
            self.doubts.append(f'In {written(subject)} = {text}, {text} is the variable. The label is "{text}".')
            return other
        return self._member(subject, other)

    def _member(self, subject: Expr, other: Expr) -> Expr:
        """A value that a variable may have: one of its levels, if it has those."""
        if not (levels := self._labels(subject)):
            return self.number(other)
        if (text := label_text(other)) in levels:
            return Label(text)
        if self._labels(other):
            return other
        raise unknown(f"level of {written(subject)} called", text, levels)


def _is_comparison(tree: Expr) -> bool:
    return isinstance(tree, Call) and (tree.name in COMPARISONS or tree.name == "in")


def _is_formula(tree: Expr) -> bool:
    return isinstance(tree, Call) and tree.name.lower() in _FORMULAS
