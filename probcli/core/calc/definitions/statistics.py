"""count(V, ace), V[1] and the like. Each becomes a variable, named as it was typed, that shares the law of V."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from probcli.core.calc.definitions.definer import READERS, whole
from probcli.core.calc.definitions.experiments import at_least, constant, labels_of, size_or_letter
from probcli.core.calc.definitions.groups import as_item, read_group
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import all_of, int_if_whole, relation, variables
from probcli.core.calc.language.words import as_word, label_text
from probcli.core.calc.laws.counted import IN_ORDER, Counted
from probcli.core.calc.laws.kinds import Law
from probcli.core.counting import statistics as of
from probcli.core.counting.experiment import ITSELF, RANK, RANK_NUMBERS, SUIT, Aspect, Experiment, Span, needs_numbers
from probcli.core.counting.factors import Ways
from probcli.core.errors import InputError, listing
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import compare
from probcli.core.formula.conditions import COMPARISONS
from probcli.core.formula.expr import Call, Expr, Level, Num, Operator, Sym, nodes, operands, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number

_VIEWS = {"ranks": RANK, "rank": RANK, "suits": SUIT, "suit": SUIT}
_OF_NUMBERS = {"sum": of.Total, "max": of.Largest, "min": of.Smallest}
_OF_RUNS = {"run": of.Run, "runs": of.Runs}
_OF_ALL: dict[str, type[of.Statistic]] = {"distinct": of.Distinct, "shape": of.Shape, **_OF_NUMBERS, **_OF_RUNS}
_OF_GROUP = {"count": of.HowMany, "first": of.First, "last": of.Last, "together": of.Together, "apart": of.Apart}
_OF_GROUP |= _OF_RUNS
_NAMES = (*_OF_GROUP | _OF_ALL, "matches", "straight")
_MOST_REMAINDERS = 12
_RANKS_AS_NUMBERS = "As a number, a jack's rank is 11, a queen's 12, a king's 13 and an ace's 14."
# An event that is written as the name of its indicator alone.
_HOLDS = Operator("=", None, "#1", "#1", Level.ATOM)


def with_statistics(vocabulary: Vocabulary, laws: dict[str, Law], tree: Expr) -> Expr:
    """A parsed statement with a variable for each statistic in it. They are added to `laws` and the vocabulary."""
    if _is_experiment(tree) or not any(isinstance(law, Counted) for law in laws.values()):
        return tree
    reader = _Reader(vocabulary, laws)
    tree = reader.read(tree)
    # If a statement uses the positions of a draw anywhere, every `ways` in it counts sequences.
    for name in [name for name in laws if name.isidentifier() and reader.uses_positions(name, tree)]:
        tree = rewrite(tree, partial(reader.in_order, name))
    return tree


def _is_experiment(tree: Expr) -> bool:
    return isinstance(tree, Call) and READERS.get(tree.name.lower()) == "experiments"


class _Subject(NamedTuple):
    """What is asked about: V, ranks(V), V[1..13] or rank(V[1]). It has `places` if it is about only some."""

    law: Counted
    view: Aspect
    places: Sequence[Ways]
    is_one_item: bool

    @property
    def size(self) -> Ways:
        return len(self.places) or self.law.experiment.size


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
            case Call("ways", (whole,)) if self._law(whole):
                return node
            case Call("in", (what, whole)) if self._several(whole) and operands(what, "set") == [what]:
                return self.read(relation(Operator("count")(whole, what), ">=", 1))
            case Call(name, (left, right)) if name in (*COMPARISONS, "in"):
                return self._matched(node, left, right) or self._matched(node, right, left) or self._ranked(node)
            case Call(name, (first, *_)) if name in _NAMES and (subject := self._several(first)):
                return self._statistic(node, subject)
        if self._several(node):
            problem = f"{text_of(node)} is a whole outcome. Ask about a position in it, or with {listing(_NAMES)}"
            raise self.vocabulary.error(node, problem)
        return self._derived(node)

    def _derived(self, node: Expr) -> Expr | None:
        """V[1], and the functions of statistics that are easier to count than the statistics themselves."""
        match node:
            case Call("max", (Call("shape", (whole,)),)) if subject := self._several(whole):
                return self._variable(node, subject, of.Commonest(subject.view))
            case Call("mod", (Call("sum", (whole,)), Num(modulus))) if subject := self._several(whole):
                return self._remainder(node, subject, int_if_whole(modulus))
        one = self._subject(node)
        return one and self._variable(node, one, of.At(one.places[0], one.view))

    def _law(self, tree: Expr) -> Counted | None:
        """The law of a name that stands for a whole outcome."""
        law = self.laws.get(tree.name) if isinstance(tree, Sym) else None
        return law if isinstance(law, Counted) and label_text(tree) not in law.names else None

    def _subject(self, tree: Expr) -> _Subject | None:
        inner, view = _viewed(tree)
        name, *index = inner.args if isinstance(inner, Call) and inner.name == "[]" else [inner]
        if (law := self._law(name)) is None:
            return None
        if view != ITSELF and not law.experiment.is_of_cards:
            raise self.vocabulary.error(tree, f"Only cards have a {view.noun}")
        ends = [self._position(law, end) for each in index for end in operands(each, "..")]
        if ends != sorted(ends):
            raise self.vocabulary.error(tree, "Positions go upwards, as in V[1..13]")
        return _Subject(law, view, _places(ends), len(ends) == 1)

    def _several(self, tree: Expr) -> _Subject | None:
        subject = self._subject(tree)
        return None if subject and subject.is_one_item else subject

    def _position(self, law: Counted, tree: Expr) -> Ways:
        _require_places(law.experiment)
        place = at_least(size_or_letter(self.vocabulary, self.read(tree)), "A position", 1)
        if place > law.experiment.size:
            raise self.vocabulary.error(tree, f"There are only {law.experiment.size} positions")
        # Where letters can make two places the same, that becomes a case of its own.
        earlier = [each.place for each in law.statistics.values() if isinstance(each, of.At)]
        return next((other for other in earlier if compare(place, other) == 0), place)

    def _variable(self, typed: Expr, subject: _Subject, statistic: of.Statistic) -> Sym:
        name = text_of(rewrite(typed, lambda node: word if (word := as_item(node)) is not node else None))
        law, is_part = subject.law, subject.places and not subject.is_one_item
        if name not in self.laws:
            longer = law.including(name, of.Within(subject.places, statistic) if is_part else statistic)
            self.laws |= {key: longer for key in self.laws if self.laws[key] is law} | {name: longer}
            self.vocabulary.levels[name] = _labels(subject, statistic)
        if statistic.view == RANK and isinstance(statistic, (of.At, *_OF_NUMBERS.values())):
            self.vocabulary.doubts.append(_RANKS_AS_NUMBERS)
        return Sym(name, column=typed.column)

    def _event(self, typed: Expr, subject: _Subject, statistic: of.Statistic) -> Expr:
        return replace(_HOLDS(self._variable(typed, subject, statistic), 1), column=typed.column)

    def _matched(self, comparison: Call, side: Expr, other: Expr) -> Expr | None:
        """The comparisons whose other side is no number: V[1] = ace, and shape(V) = (3, 2)."""
        if comparison.name not in ("=", "!=", "in") or any(map(self._law, nodes(other))):
            return None
        match side, self._subject(side):
            case Call("shape", (inner,)), _ if subject := self._several(inner):
                variable = self.read(side)
                return comparison.operator(variable, self._shapes(subject, variable, other))
            case _, _Subject(law, view, places, True) as one if view == ITSELF and law.experiment.is_of_cards:
                what = ops.negation(other) if comparison.name == "!=" else other
                group = read_group(self.vocabulary, law.experiment, [what])
                return self._event(comparison, one, of.At(places[0], group))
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

    def _shapes(self, subject: _Subject, variable: Expr, typed: Expr) -> Expr:
        """One shape or a set of them. A shape is a label, which becomes one of the variable's levels."""
        if isinstance(typed, Call) and typed.name == "set":
            return ops.set_of(*(self._shapes(subject, variable, each) for each in typed.args))
        counts = [whole(constant(self.vocabulary, part), "A count in a shape", 0) for part in operands(typed, "list")]
        if compare(sum(counts), subject.size):
            problem = f"A shape has the count of every value that occurs, so it must add up to {subject.size}"
            raise self.vocabulary.error(typed, problem)
        name, label = label_text(variable), of.shape_label(counts)
        self.vocabulary.levels[name] = [*self.vocabulary.levels[name], label]
        return Sym(label, column=typed.column)

    def _statistic(self, call: Call, subject: _Subject) -> Expr:
        name, rest, experiment = call.name, call.args[1:], subject.law.experiment
        ends_meet = experiment.is_circle and experiment.size > 1
        self._check(call, subject)
        match name, rest:
            case "straight", []:
                if experiment.is_of_cards:
                    self.vocabulary.doubts.append("A straight may have its ace high or low, and may be of one suit.")
                return self._event(call, subject, of.Straight(subject.size, _by_rank(subject)))
            case "matches", []:
                listed = experiment.listed[min(subject.places, default=1) - 1 :]
                return self._variable(call, subject, of.Matches(subject.view, listed))
            case _, [] if name in _OF_ALL:
                return self._variable(call, subject, _OF_ALL[name](subject.view, ends_meet))
            case _, [_, *_] if name in _OF_GROUP:
                statistic = _OF_GROUP[name](read_group(self.vocabulary, experiment, rest), ends_meet)
                return (self._event if name in ("together", "apart") else self._variable)(call, subject, statistic)
        raise self.vocabulary.error(call, f"Write {name}(V)" if rest else f"Write {name}(V, WHAT)")

    def _check(self, call: Call, subject: _Subject) -> None:
        """Refuse a statistic that these items or this experiment do not have."""
        name, experiment = call.name, subject.law.experiment
        if name in ("first", "last", "matches"):
            _require_places(experiment)
        if name in _OF_NUMBERS and not all(
            isinstance(subject.view.of(item), Number | Span) for item in experiment.weights
        ):
            hint = f": for cards write {name}(ranks(V))" if experiment.is_of_cards else ""
            raise self.vocabulary.error(call, f"{name} needs items that are numbers, and these are labels{hint}")
        if name == "straight" and experiment.has_letters:
            raise needs_numbers()
        if name == "straight" and not set(map(type, map(_by_rank(subject).of, experiment.weights))) == {int}:
            raise self.vocabulary.error(call, "A straight is made of ranks or of whole numbers")

    def _remainder(self, call: Call, subject: _Subject, modulus: Number) -> Expr | None:
        """mod(sum(V), 3) needs only the items' remainders."""
        items = subject.law.experiment.weights
        if type(modulus) is not int or not 1 < modulus <= _MOST_REMAINDERS or set(map(type, items)) != {int}:
            return None
        return self._variable(call, subject, of.Remainder(modulus, items))


def _places(ends: Sequence[Ways]) -> Sequence[Ways]:
    """None, one, or those from one end to the other, which must then be numbers."""
    if len(ends) < 2:
        return ends
    if any(map(is_lettered, ends)):
        raise needs_numbers()
    return range(ends[0], ends[-1] + 1)


def _viewed(tree: Expr) -> tuple[Expr, Aspect]:
    match tree:
        case Call(name, (inner,)) if name in _VIEWS:
            return inner, _VIEWS[name]
    return tree, ITSELF


def _by_rank(subject: _Subject) -> Aspect:
    """What a straight is made of. Cards go by their ranks without that being said."""
    return RANK if subject.law.experiment.is_of_cards and subject.view == ITSELF else subject.view


def _require_places(experiment: Experiment) -> None:
    if experiment.is_circle:
        raise InputError("Round a table rotations are one, so there are no positions. For numbered seats use shuffle.")


def _labels(subject: _Subject, statistic: of.Statistic) -> list[str]:
    """The values of a statistic that are words. Shapes are too many to list, and are added as they are named."""
    if type(statistic) is of.Shape:
        return [of.shape_label([subject.size])]
    return labels_of(subject.law.experiment, statistic) if isinstance(statistic, of.At) else []
