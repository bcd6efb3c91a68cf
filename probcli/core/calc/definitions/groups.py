"""The WHAT of count(V, WHAT) and the like: some of an experiment's items, and what to call them."""

from collections.abc import Sequence

from probcli.core.calc.definitions.experiments import size_or_letter
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.words import as_word, label_text
from probcli.core.counting.experiment import (
    DECK,
    Card,
    Experiment,
    Group,
    Item,
    Span,
    item_name,
    needs_numbers,
    plural_of,
)
from probcli.core.errors import InputError, unknown
from probcli.core.formula.expr import Call, Expr, Sym, operands
from probcli.core.formula.notation import text_of
from probcli.core.formula.operators import set_of
from probcli.core.numeric.numbers import is_lettered, is_whole
from probcli.core.numeric.real import Number

_PARITIES = ("even", "odd")


def read_group(vocabulary: Vocabulary, experiment: Experiment, members: Sequence[Expr]) -> Group:
    """The items that are any of these."""
    tree = as_item(members[0]) if len(members) == 1 else set_of(*map(as_item, members))
    if experiment.has_spans:
        experiment = experiment.cut_at(_spans_in(vocabulary, experiment, tree))
    items = _items(vocabulary, experiment, tree)
    if experiment.is_of_cards and len(items) == 1:
        return Group(str(*items), str(*items), items)
    if isinstance(tree, Call):
        name = text_of(tree)
        return Group(name, f"in {name}" if tree.name in ("set", "..") else f"that are {name}", items)
    name = label_text(tree)
    if not experiment.is_of_cards:
        return Group(name, f"{name} ones" if name in _PARITIES else plural_of(name), items)
    name = name.lower().removesuffix("s")
    return Group(name, f"{name} cards" if name in ("red", "black", "face") else f"{name}s", items)


def as_item(tree: Expr) -> Expr:
    """A word, or a card such as the ace of spades, that the parser took for a product."""
    match tree:
        case Call("*", (rank, link, suit)) if label_text(link) == "of":
            return Sym(f"{label_text(rank)} of {label_text(suit)}", column=tree.column)
    return as_word(tree)


def _spans_in(vocabulary: Vocabulary, experiment: Experiment, tree: Expr) -> list[Span]:
    """Each number and range that a group names."""
    if isinstance(tree, Call) and tree.name in ("set", "or", "list", "and", "not"):
        return [span for member in tree.args for span in _spans_in(vocabulary, experiment, member)]
    return [_span(vocabulary, experiment, tree)]


def _span(vocabulary: Vocabulary, experiment: Experiment, tree: Expr) -> Span:
    """A range, or a single number. With letters, it has to lie among the items."""
    if label_text(tree) in _PARITIES:
        raise needs_numbers()
    ends = [size_or_letter(vocabulary, end) for end in operands(tree, "..")]
    span = Span(ends[0], ends[-1])
    if experiment.has_spans or any(map(is_lettered, span)):
        if not (experiment.span and all(map(is_whole, span))):
            raise needs_numbers()
        if span.low > span.high or not span.lies_in(experiment.span):
            raise InputError(f"{span} is not among the items, which are {experiment.span}.")
    return span


def _items(vocabulary: Vocabulary, experiment: Experiment, tree: Expr) -> frozenset[Item]:
    everything = frozenset(experiment.weights)
    match tree:
        case Call("set" | "or" | "list", members):
            return frozenset().union(*(_items(vocabulary, experiment, member) for member in members))
        case Call("and", members):
            return everything.intersection(*(_items(vocabulary, experiment, member) for member in members))
        case Call("not", (member,)):
            return everything - _items(vocabulary, experiment, member)
        case Call(".."):
            return _within(experiment, _span(vocabulary, experiment, tree))
    return _cards(label_text(as_item(tree))) if experiment.is_of_cards else _named(vocabulary, experiment, tree)


def _within(experiment: Experiment, span: Span) -> frozenset[Item]:
    return frozenset(item for item in experiment.weights if _is_between(item, *span))


def _is_between(item: Item, low: Number, high: Number) -> bool:
    """A card's number is that on its face, so an ace and a jack have none."""
    if isinstance(item, Span):
        return item.lies_in(Span(low, high))
    text = item.rank if isinstance(item, Card) else item
    if isinstance(text, str):
        return text.isdecimal() and low <= int(text) <= high
    return bool(low <= item <= high)


def _cards(text: str) -> frozenset[Item]:
    words = {word.removesuffix("s") for word in text.lower().split(" of ")}
    if cards := frozenset(card for card in DECK if words.issubset(card.words)):
        return cards
    raise unknown("kind of card", text, dict.fromkeys(word for card in DECK for word in card.words))


def _named(vocabulary: Vocabulary, experiment: Experiment, tree: Expr) -> frozenset[Item]:
    text, are_labels = label_text(tree), isinstance(next(iter(experiment.weights)), str)
    if text in _PARITIES and not are_labels and text not in vocabulary.names:
        return frozenset(item for item in experiment.weights if type(item) is int and _PARITIES[item % 2] == text)
    item = text if are_labels else size_or_letter(vocabulary, tree)
    if experiment.has_spans or is_lettered(item):
        return _within(experiment, _span(vocabulary, experiment, tree))
    if item not in experiment.weights:
        raise unknown("item", item_name(item), map(item_name, experiment.weights))
    return frozenset([item])
