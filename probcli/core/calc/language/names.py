"""A parsed statement given its meaning: each part is read as a number or an event, as its place needs."""

from probcli.core.calc.language.known import KnownNames
from probcli.core.calc.language.law_questions import FORMULAS, LAW_QUESTIONS
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.trees import (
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
from probcli.core.calc.language.words import as_word, label_text, letters_of, without_bar
from probcli.core.errors import InputError, listing, unknown
from probcli.core.formula import operators as ops
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, nodes
from probcli.core.numeric.real import INF

_QUESTION_NAMES = {name.lower(): name for name in QUESTIONS}
_QUESTION_NAMES |= {"pr": "P", "prob": "P", "v": "Var", "d": "Var", "variance": "Var", "std": "SD", "cor": "Corr"}
_QUESTION_NAMES |= {"ρ": "Corr", "rho": "Corr"}
_ONE_EVENT = ", and any such word likewise. For one event of that name, write "


class Vocabulary(KnownNames):
    """`read` a statement, and then take its tree as a `number`, an `event` or a `definition`."""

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
                from probcli.core.families.functions import normal_cdf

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
            case [Call("=", sides)] if question.name in FORMULAS:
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
        is_doubtful = label_text(word) in self.words.stated and set(variables(tree)) <= self.free.keys()
        if is_doubtful and not any(_ONE_EVENT in doubt for doubt in self.doubts):
            self.doubts.append(f'{written(word)} is read as {written(all_of(parts))}{_ONE_EVENT}"{written(word)}".')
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
