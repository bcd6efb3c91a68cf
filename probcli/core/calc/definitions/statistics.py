"""count(V, ace), V[1] and the like. Each becomes a variable, named as it was typed, that shares the law of V."""

from dataclasses import replace
from functools import partial
from typing import cast

from probcli.core.calc.definitions.definer import whole
from probcli.core.calc.definitions.experiments import constant, is_experiment, labels_of
from probcli.core.calc.definitions.groups import read_group
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import COMPARISONS, all_of, int_if_whole, operands, variables
from probcli.core.calc.language.words import as_word, label_text
from probcli.core.calc.laws.counted import IN_ORDER, Counted
from probcli.core.calc.laws.kinds import Law
from probcli.core.counting import statistics as of
from probcli.core.counting.experiment import ITSELF, RANK, RANK_NUMBERS, RANKS, SUIT, Aspect, Experiment
from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Level, Num, Operator, Sym, nodes, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.formula.parser import parse
from probcli.core.numeric.real import Number

_VIEWS = {"ranks": RANK, "rank": RANK, "suits": SUIT, "suit": SUIT}
_OF_NUMBERS = {"sum": of.Total, "max": of.Largest, "min": of.Smallest}
_OF_ALL: dict[str, type[of.Statistic]] = {**_OF_NUMBERS, "distinct": of.Distinct, "shape": of.Shape, "run": of.Run}
_OF_GROUP = {"count": of.HowMany, "first": of.First, "together": of.Together, "apart": of.Apart, "run": of.Run}
_NAMES = (*_OF_ALL, *_OF_GROUP, "matches", "straight")
_MOST_REMAINDERS = 12
# An event that is written as the name of its indicator alone.
_HOLDS = Operator("=", None, "#1", "#1", Level.ATOM)


def with_statistics(vocabulary: Vocabulary, laws: dict[str, Law], tree: Expr) -> Expr:
    """A parsed statement with a variable for each statistic in it. They are added to `laws` and the vocabulary."""
    if is_experiment(tree) or not any(isinstance(law, Counted) for law in laws.values()):
        return tree
    reader = _Reader(vocabulary, laws)
    tree = reader.read(tree)
    # If a statement uses the positions of a draw anywhere, every `ways` in it counts sequences.
    for name in [name for name in laws if name.isidentifier() and reader.uses_positions(name, tree)]:
        tree = rewrite(tree, partial(reader.in_order, name))
    return tree


class _Reader:
    def __init__(self, vocabulary: Vocabulary, laws: dict[str, Law]) -> None:
        self.vocabulary, self.laws = vocabulary, laws

    def read(self, tree: Expr) -> Expr:
        return rewrite(tree, self._node)

    def _names_in(self, name: str, tree: Expr) -> list[str]:
        """The variables in a tree that share a name's law."""
        return [each for each in variables(self.vocabulary.expanded(tree)) if self.laws.get(each) is self.laws[name]]

    def uses_positions(self, name: str, tree: Expr) -> bool:
        """Whether the name is that of a draw, and the tree is about its positions."""
        law = self.laws[name]
        is_draw = isinstance(law, Counted) and law.experiment.mode == "draw"
        return is_draw and any(map(cast(Counted, law).uses_order, self._names_in(name, tree)))

    def in_order(self, name: str, node: Expr) -> Expr | None:
        """A `ways` about the draw of this name, marked so that it counts sequences."""
        match node:
            case Call("ways", (subject,)) if self._names_in(name, subject) and not self.uses_positions(name, subject):
                marked = Sym(name + IN_ORDER)
                self.laws[marked.name], self.vocabulary.levels[marked.name] = self.laws[name], ()
                return node.operator(marked if subject == Sym(name) else all_of([subject, _HOLDS(marked, 1)]))
        return None

    def _node(self, node: Expr) -> Expr | None:
        match node:
            case Call("ways", (subject,)) if self._law(subject):
                return node
            case Call(name, (left, right)) if name in (*COMPARISONS, "in"):
                return self._matched(node, left, right) or self._matched(node, right, left) or self._ranked(node)
            case Call():
                return self._called(node)
            case Sym(name) if self._law(node):
                example = f"count({name}, …), distinct({name}) or {name}[1]"
                raise self.vocabulary.error(node, f"{name} is a whole outcome. Ask about it, as in {example}")
        return None

    def _called(self, call: Call) -> Expr | None:
        match call:
            case Call("max", (Call("shape", (subject,)),)) if law := self._law(_viewed(subject)[0]):
                return self._variable(call, law, of.Commonest(self._view(subject)[1]))
            case Call("mod", (Call("sum", (subject,)), Num(modulus))) if law := self._law(subject):
                return self._remainder(call, law, int_if_whole(modulus))
            case Call(name, (subject, *rest)) if name in _NAMES and (law := self._law(_viewed(subject)[0])):
                return self._straight(law, subject) if name == "straight" and not rest else self._statistic(call, law)
        place = self._place(call)
        return place and self._variable(call, *place)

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
        if statistic.view == RANK and isinstance(statistic, (of.At, *_OF_NUMBERS.values())):
            self.vocabulary.doubts.append(
                "As a number, a jack's rank is 11, a queen's 12, a king's 13 and an ace's 14."
            )
        return Sym(name, column=typed.column)

    def _event(self, typed: Expr, law: Counted, statistic: of.Statistic) -> Expr:
        return replace(_HOLDS(self._variable(typed, law, statistic), 1), column=typed.column)

    def _view(self, subject: Expr) -> tuple[Expr, Aspect]:
        """The V of ranks(V), and what is seen of it."""
        inner, view = _viewed(subject)
        law = self._law(inner.args[0] if isinstance(inner, Call) and inner.name == "[]" else inner)
        if law and view != ITSELF and not law.experiment.is_of_cards:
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
        if comparison.name not in ("=", "!=", "in") or any(map(self._law, nodes(other))):
            return None
        match subject, self._place(subject):
            case Call("shape", (inner,)), _ if law := self._law(_viewed(inner)[0]):
                variable = self.read(subject)
                shapes = [self._shape(law, variable, each) for each in operands(other, "set")]
                return comparison.operator(
                    variable, shapes[0] if operands(other, "set") == [other] else ops.set_of(*shapes)
                )
            case _, (law, at) if at.view == ITSELF and law.experiment.is_of_cards:
                what = ops.negation(other) if comparison.name == "!=" else other
                return self._event(
                    comparison, law, of.At(at.place, read_group(self.vocabulary, law.experiment, [what]))
                )
        return None

    def _ranked(self, comparison: Call) -> Expr | None:
        """In a comparison of ranks, jack and the like are numbers."""

        def as_number(node: Expr) -> Expr | None:
            word = as_word(node)
            is_rank = isinstance(word, Sym) and word.name in RANK_NUMBERS and word.name not in self.vocabulary.names
            return Num(RANK_NUMBERS[label_text(word)]) if is_rank else None

        if not any(_viewed(node)[1] == RANK for node in nodes(comparison)):
            return None
        return replace(comparison, args=tuple(rewrite(self.read(side), as_number) for side in comparison.args))

    def _shape(self, law: Counted, variable: Expr, typed: Expr) -> Sym:
        """A shape is a label, which becomes one of the variable's levels."""
        counts = [whole(constant(self.vocabulary, part), "A count in a shape", 0) for part in operands(typed, "list")]
        if sum(counts) != law.experiment.size:
            problem = f"A shape has the count of every value that occurs, so it must add up to {law.experiment.size}"
            raise self.vocabulary.error(typed, problem)
        name, label = label_text(variable), of.shape_label(counts)
        self.vocabulary.levels[name] = [*self.vocabulary.levels[name], label]
        return Sym(label, column=typed.column)

    def _statistic(self, call: Call, law: Counted) -> Expr:
        name, (subject, *rest), experiment = call.name, call.args, law.experiment
        view, ends_meet = self._view(subject)[1], experiment.is_circle and experiment.size > 1
        if name in ("first", "matches"):
            _require_places(experiment)
        if name in _OF_NUMBERS and not all(isinstance(view.of(item), Number) for item in experiment.weights):
            hint = f": for cards write {name}(ranks(V))" if experiment.is_of_cards else ""
            raise self.vocabulary.error(call, f"{name} needs items that are numbers, and these are labels{hint}")
        match name, rest:
            case "matches", []:
                return self._variable(call, law, of.Matches(view, experiment.listed))
            case _, [] if name in _OF_ALL:
                return self._variable(call, law, _OF_ALL[name](view, ends_meet))
            case _, [_, *_] if name in _OF_GROUP:
                statistic = _OF_GROUP[name](read_group(self.vocabulary, experiment, rest), ends_meet)
                return (self._event if name in ("together", "apart") else self._variable)(call, law, statistic)
        raise self.vocabulary.error(call, f"Write {name}(V)" if rest else f"Write {name}(V, WHAT)")

    def _remainder(self, call: Call, law: Counted, modulus: Number) -> Expr | None:
        """mod(sum(V), 3) needs only the items' remainders."""
        items = law.experiment.weights
        if type(modulus) is not int or not 1 < modulus <= _MOST_REMAINDERS or set(map(type, items)) != {int}:
            return None
        return self._variable(call, law, of.Remainder(modulus, items))

    def _straight(self, law: Counted, subject: Expr) -> Expr:
        """The event that the values are consecutive, spelled out. An ace may also come below the 2."""
        name, size = label_text(_viewed(subject)[0]), law.experiment.size
        values = f"ranks({name})" if law.experiment.is_of_cards else name
        span = f"max({values}) - min({values}) = {size - 1}"
        if law.experiment.is_of_cards:
            span += f" or count({name}, {', '.join(RANKS[:size])}) = {size}"
        elif set(map(type, law.experiment.weights)) != {int}:
            raise self.vocabulary.error(subject, "A straight is made of cards or of whole numbers")
        return self.read(parse(f"distinct({values}) = {size} and ({span})"))


def _viewed(tree: Expr) -> tuple[Expr, Aspect]:
    match tree:
        case Call(name, (inner,)) if name in _VIEWS:
            return inner, _VIEWS[name]
    return tree, ITSELF


def _require_places(experiment: Experiment) -> None:
    if experiment.is_circle:
        raise InputError("Round a table rotations are one, so there are no positions. For numbered seats use shuffle.")


def _labels(experiment: Experiment, statistic: of.Statistic) -> list[str]:
    """The values of a statistic that are words. Shapes are too many to list, and are added as they are named."""
    if type(statistic) is of.Shape:
        return [of.shape_label([experiment.size])]
    return labels_of(experiment, statistic) if isinstance(statistic, of.At) else []
