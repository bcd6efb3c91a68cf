"""count(V, ace), V[1] and the like. Each becomes a variable, named as it was typed, that shares the law of V."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from probcli.core.calc.definitions.definer import whole
from probcli.core.calc.definitions.experiments import constant, is_experiment, labels_of
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import all_of, operands, variables
from probcli.core.calc.language.words import as_word, label_text
from probcli.core.calc.laws.counted import IN_ORDER, Counted
from probcli.core.calc.laws.kinds import Law
from probcli.core.counting import statistics as of
from probcli.core.counting.experiment import DECK, ITSELF, RANK, SUIT, Aspect, Card, Experiment, Group, Item
from probcli.core.counting.kinds import item_name
from probcli.core.errors import InputError, unknown
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Level, Operator, Sym, nodes, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.numeric.real import Number

_VIEWS = {"ranks": RANK, "rank": RANK, "suits": SUIT, "suit": SUIT}
_OF_NUMBERS = {"sum": of.Total(), "max": of.Largest(), "min": of.Smallest()}
_USAGE = {
    **{name: f"{name}(V)" for name in (*_OF_NUMBERS, "distinct", "shape", "matches")},
    **{name: f"{name}(V, WHAT)" for name in ("count", "first", "together", "apart", "run")},
}
# An event that is written as the name of its indicator alone.
_HOLDS = Operator("=", None, "#1", "#1", Level.ATOM)


def with_statistics(vocabulary: Vocabulary, laws: dict[str, Law], tree: Expr) -> Expr:
    """A parsed statement with a variable for each statistic in it. They are added to `laws` and the vocabulary."""
    if is_experiment(tree) or not any(isinstance(law, Counted) for law in laws.values()):
        return tree
    reader = _Reader(vocabulary, laws)
    return reader.with_one_kind_of_outcome(reader.read(tree))


class _Reader:
    def __init__(self, vocabulary: Vocabulary, laws: dict[str, Law]) -> None:
        self.vocabulary, self.laws = vocabulary, laws

    def read(self, tree: Expr) -> Expr:
        return rewrite(tree, self._node)

    def with_one_kind_of_outcome(self, tree: Expr) -> Expr:
        """If a statement uses the positions of a draw anywhere, every `ways` in it counts sequences."""

        def in_order(node: Expr) -> Expr | None:
            if not (isinstance(node, Call) and node.name == "ways" and len(node.args) == 1):
                return None
            subject = node.args[0]
            for name, law in list(self.laws.items()):
                if name.isidentifier() and self._is_ordered(law, tree) and not self._is_ordered(law, subject):
                    subject = self._as_sequence(name, subject)
            return node.operator(subject)

        return rewrite(tree, in_order)

    def _names_in(self, law: Law, tree: Expr) -> list[str]:
        return [name for name in variables(self.vocabulary.expanded(tree)) if self.laws.get(name) is law]

    def _is_ordered(self, law: Law, tree: Expr) -> bool:
        is_draw = isinstance(law, Counted) and law.experiment.mode == "draw"
        return is_draw and any(map(cast(Counted, law).uses_order, self._names_in(law, tree)))

    def _as_sequence(self, name: str, subject: Expr) -> Expr:
        if not self._names_in(self.laws[name], subject):
            return subject
        marked = Sym(name + IN_ORDER)
        self.laws[marked.name], self.vocabulary.levels[marked.name] = self.laws[name], ()
        return marked if subject == Sym(name) else all_of([subject, _HOLDS(marked, 1)])

    def _node(self, node: Expr) -> Expr | None:
        match node:
            case Call("ways", (subject,)) if self._law(subject):
                return node
            case Call("=" | "!=" | "in", (left, right)):
                return self._matched(node, left, right) or self._matched(node, right, left)
            case Call(name, (subject, *rest)) if name in _USAGE and self._law(_viewed(subject)[0]):
                return self._statistic(node, subject, rest)
            case Call() if place := self._place(node):
                return self._variable(node, *place)
            case Sym(name) if self._law(node):
                example = f"count({name}, …), distinct({name}) or {name}[1]"
                raise self.vocabulary.error(node, f"{name} is a whole outcome. Ask about it, as in {example}")
        return None

    def _law(self, tree: Expr) -> Counted | None:
        """The law of a name that stands for a whole outcome."""
        law = self.laws.get(tree.name) if isinstance(tree, Sym) else None
        return law if isinstance(law, Counted) and label_text(tree) not in law.names else None

    def _variable(self, typed: Expr, law: Counted, statistic: of.Statistic) -> Sym:
        name = text_of(rewrite(typed, lambda node: word if (word := as_word(node)) is not node else None))
        if name not in self.laws:
            longer = law.including(name, statistic)
            self.laws |= {key: longer for key in self.laws if self.laws[key] is law} | {name: longer}
            self.vocabulary.levels[name] = _labels(law.experiment, statistic)
        return Sym(name, column=typed.column)

    def _event(self, typed: Expr, law: Counted, statistic: of.Statistic) -> Expr:
        return replace(_HOLDS(self._variable(typed, law, statistic), 1), column=typed.column)

    def _view(self, subject: Expr) -> tuple[Expr, Aspect]:
        """The V of ranks(V), and what is seen of it."""
        inner, view = _viewed(subject)
        law = self._law(inner.args[0] if isinstance(inner, Call) and inner.name == "[]" else inner)
        if law and view != ITSELF and DECK[0] not in law.experiment.weights:
            raise self.vocabulary.error(subject, f"Only cards have a {view.noun}")
        return inner, view

    def _place(self, tree: Expr) -> tuple[Counted, of.At] | None:
        """V[1], or rank(V[1])."""
        match self._view(tree):
            case Call("[]", (subject, index)), view if law := self._law(subject):
                _require_places(law.experiment)
                place = whole(constant(self.vocabulary, index), "A position", 1)
                if place > law.experiment.size:
                    raise self.vocabulary.error(index, f"There are only {law.experiment.size} positions")
                return law, of.At(place, view)
        return None

    def _matched(self, comparison: Call, subject: Expr, other: Expr) -> Expr | None:
        """The comparisons whose other side is no number: V[1] = ace, and shape(V) = (3, 2)."""
        if any(map(self._law, nodes(other))):
            return None
        match subject, self._place(subject):
            case Call("shape", (inner,)), _ if law := self._law(_viewed(inner)[0]):
                variable, members = self.read(subject), operands(other, "set") if comparison.name == "in" else [other]
                shapes = [self._shape(law, variable, each) for each in members]
                return comparison.operator(variable, ops.set_of(*shapes) if comparison.name == "in" else shapes[0])
            case _, (law, at) if at.seen == ITSELF and DECK[0] in law.experiment.weights:
                group = self._group(law.experiment, [ops.negation(other) if comparison.name == "!=" else other])
                return self._event(comparison, law, replace(at, seen=group))
        return None

    def _shape(self, law: Counted, variable: Expr, typed: Expr) -> Sym:
        """A shape is a label, which becomes one of the variable's levels."""
        counts = [whole(constant(self.vocabulary, part), "A count in a shape", 0) for part in operands(typed, "list")]
        if sum(counts) != law.experiment.size:
            problem = f"A shape has the count of every value that occurs, so it must add up to {law.experiment.size}"
            raise self.vocabulary.error(typed, problem)
        name, label = label_text(variable), of.shape_label(counts)
        self.vocabulary.levels[name] = [*self.vocabulary.levels[name], label]
        return Sym(label, column=typed.column)

    def _statistic(self, call: Call, subject: Expr, rest: Sequence[Expr]) -> Expr:
        inner, view = self._view(subject)
        law, name = self._law(inner), call.name
        assert law is not None
        if bool(rest) != ("WHAT" in _USAGE[name]) and name != "run":
            raise self.vocabulary.error(call, f"Write {_USAGE[name]}")
        if name in _OF_NUMBERS and not all(isinstance(item, Number) for item in law.experiment.weights):
            raise self.vocabulary.error(call, f"{name} needs items that are numbers, and these are labels")
        if name in ("first", "matches"):
            _require_places(law.experiment)
        experiment = law.experiment
        statistic = (
            _of_group(name, experiment, self._group(experiment, rest)) if rest else _of_all(name, experiment, view)
        )
        return (self._event if name in ("together", "apart") else self._variable)(call, law, statistic)

    def _group(self, experiment: Experiment, members: Sequence[Expr]) -> Group:
        """The items that are any of these."""
        items = frozenset().union(*(self._items(experiment, member) for member in members))
        if len(members) > 1:
            name = "{" + ", ".join(map(label_text, members)) + "}"
            return Group(name, f"in {name}", items)
        (only,) = members
        if isinstance(word := as_word(only), Call):
            name = text_of(word)
            return Group(name, f"in {name}" if word.name in ("set", "..") else f"that are {name}", items)
        name = label_text(only)
        if DECK[0] not in experiment.weights:
            return Group(name, f"labelled {name}", items)
        name = name.lower().removesuffix("s")
        return Group(name, f"{name} cards" if name in ("red", "black", "face") else f"{name}s", items)

    def _items(self, experiment: Experiment, tree: Expr) -> frozenset[Item]:
        everything = frozenset(experiment.weights)
        match tree:
            case Call("set" | "or" | "list", members):
                return frozenset().union(*(self._items(experiment, member) for member in members))
            case Call("and", members):
                return everything.intersection(*(self._items(experiment, member) for member in members))
            case Call("not", (member,)):
                return everything - self._items(experiment, member)
            case Call("..", ends):
                low, high = (constant(self.vocabulary, end) for end in ends)
                return frozenset(item for item in everything if _is_between(item, low, high))
        return self._named(experiment, tree)

    def _named(self, experiment: Experiment, tree: Expr) -> frozenset[Item]:
        text = label_text(tree)
        if DECK[0] in experiment.weights:
            if cards := frozenset(card for card in DECK if text.lower().removesuffix("s") in card.words):
                return cards
            raise unknown("kind of card", text, dict.fromkeys(word for card in DECK for word in card.words))
        are_labels = isinstance(next(iter(experiment.weights)), str)
        item = text if are_labels else constant(self.vocabulary, tree)
        if item not in experiment.weights:
            raise unknown("item", item_name(item), map(item_name, experiment.weights))
        return frozenset([item])


def _viewed(tree: Expr) -> tuple[Expr, Aspect]:
    match tree:
        case Call(name, (inner,)) if name in _VIEWS:
            return inner, _VIEWS[name]
    return tree, ITSELF


def _is_between(item: Item, low: Number, high: Number) -> bool:
    """A card's number is that on its face, so an ace and a jack have none."""
    text = item.rank if isinstance(item, Card) else item
    if isinstance(text, str):
        return text.isdecimal() and low <= int(text) <= high
    return bool(low <= item <= high)


def _require_places(experiment: Experiment) -> None:
    if experiment.is_circle:
        raise InputError("Round a table rotations are one, so there are no positions. For numbered seats use shuffle.")


def _of_group(name: str, experiment: Experiment, group: Group) -> of.Statistic:
    if name in ("count", "first"):
        return of.HowMany(group) if name == "count" else of.First(group)
    if name == "run":
        return of.Run(group, experiment.is_circle)
    ends_meet = experiment.is_circle and experiment.size > 1
    return of.Together(group, ends_meet) if name == "together" else of.Apart(group, ends_meet)


def _of_all(name: str, experiment: Experiment, view: Aspect) -> of.Statistic:
    if name in ("distinct", "shape"):
        return of.Distinct(view) if name == "distinct" else of.Shape(view)
    if name == "run":
        return of.Run(view, experiment.is_circle)
    return of.Matches(view, tuple(experiment.listed)) if name == "matches" else _OF_NUMBERS[name]


def _labels(experiment: Experiment, statistic: of.Statistic) -> list[str]:
    """The values of a statistic that are words. Shapes are too many to list, and are added as they are named."""
    if isinstance(statistic, of.Shape):
        return [of.shape_label([experiment.size])]
    return labels_of(experiment, statistic) if isinstance(statistic, of.At) else []
