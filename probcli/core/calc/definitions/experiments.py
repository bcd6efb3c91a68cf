"""`draw`, `repeat`, `shuffle`, `circle` and `urn` after `~`: variables that are whole hands, sequences or orders."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, repeat

from probcli.core.calc.definitions.definer import Definer, value_of, whole
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import fold, int_if_whole, literal, operands, variables
from probcli.core.calc.language.words import as_word, label_text
from probcli.core.calc.laws.counted import Counted
from probcli.core.calc.laws.kinds import FiniteLaw, Law
from probcli.core.counting.experiment import DECK, ITSELF, PLACES, VALUES, Experiment, Item, Mode
from probcli.core.counting.statistics import At
from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Sym
from probcli.core.numeric.numbers import floor, is_lettered, is_whole
from probcli.core.numeric.real import Number

_EXAMPLES = {
    "draw": "draw(5, deck), draw(3, red=4, blue=5) or draw(3, 1..10)",
    "repeat": "repeat(10, coin), repeat(23, 1..365), repeat(6, {a, b, c}) or repeat(3, red=4, blue=5)",
    "shuffle": "shuffle(P, A, P, A), shuffle(1..8) or shuffle(boy=4, girl=3)",
    "circle": "circle(1..8) or circle(boy=4, girl=3)",
    "urn": "urn(red=3, blue=2) or urn(52)",
}


def read(definer: Definer, names: Sequence[str], call: Call) -> list[Law]:
    """Define the names as independent copies, or those of an urn as its draws in turn."""
    vocabulary, laws = definer.vocabulary, definer.scope.laws
    if len(call.args) < (2 if call.name in ("draw", "repeat") else 1):
        raise InputError(f"Write it as in {_EXAMPLES[call.name]}.")
    if call.name == "urn":
        experiment = _without_replacement("draw", len(names), _items(vocabulary, call.args))
        law = Counted(tuple(names), experiment, {name: At(place, ITSELF) for place, name in enumerate(names, 1)})
        laws |= dict.fromkeys(names, law)
        vocabulary.levels |= dict.fromkeys(names, labels_of(experiment, At(1, ITSELF)))
    else:
        experiment = _experiment(definer, names[0], call.name, call.args)
        laws |= {name: Counted((), experiment, {}) for name in names}
        vocabulary.levels |= dict.fromkeys(names, ())
    return []


def labels_of(experiment: Experiment, at: At) -> list[str]:
    """The values that a place can show, if they are words."""
    return [key for key in experiment.sorted_by(at.key) if isinstance(key, str)]


def constant(vocabulary: Vocabulary, tree: Expr) -> Number:
    """The value of a size, a place or an item, which can be neither random nor a letter."""
    number = fold(vocabulary.expanded(vocabulary.number(tree)))
    if variables(number):
        raise vocabulary.error(tree, "Expected a constant here")
    value: Number = int_if_whole(value_of(number))
    if is_lettered(value):
        require_whole(value)  # So that --solve searches among the whole numbers.
        raise vocabulary.error(tree, "Counting needs a number here. Give the letter values with --sweep or --solve")
    return value


def _experiment(definer: Definer, name: str, kind: str, args: Sequence[Expr]) -> Experiment:
    if kind in ("shuffle", "circle"):
        entries = _items(definer.vocabulary, args)
        mode: Mode = "circle" if kind == "circle" else "shuffle"
        return _without_replacement(mode, whole(sum(count for _, count in entries), "The number of items", 1), entries)
    size = whole(constant(definer.vocabulary, args[0]), f"The n of {kind}(n, …)", 1)
    PLACES.check(size)
    if kind == "draw":
        return _without_replacement("draw", size, _items(definer.vocabulary, args[1:]))
    if not (weights := _trial(definer, name, args[1:])):
        raise InputError("There are no items to draw.")
    return Experiment("repeat", size, weights, tuple(islice(weights, size)))


def _without_replacement(mode: Mode, size: int, entries: Sequence[tuple[Item, int]]) -> Experiment:
    PLACES.check(size)
    weights = Counter[Item]()
    for item, count in entries:
        weights[item] += count
    listed = chain.from_iterable(repeat(item, min(count, size)) for item, count in entries)
    return Experiment(mode, size, +weights, tuple(islice(listed, size)))


def _trial(definer: Definer, name: str, args: Sequence[Expr]) -> dict[Item, Number]:
    """The weights of one trial's values: their counts in an urn, or 1 each, or else their probabilities."""
    entries = operands(ops.set_of(*args), "set")
    if all(isinstance(entry, Call) and entry.name == "=" for entry in entries):
        return {item: count for item, count in _items(definer.vocabulary, entries) if count}
    if len(args) > 1:
        raise InputError(f"repeat takes a number of trials and one law, as in {_EXAMPLES['repeat']}.")
    if _is_deck(tree := args[0]) or (isinstance(tree, Call) and tree.name == ".."):
        return dict(_items(definer.vocabulary, args))
    return _weights_of(_table_of(definer, name, tree))


def _weights_of(table: FiniteLaw) -> dict[Item, Number]:
    weights = set(table.rows.values())
    is_fair = len(weights) == 1 and type(weights.pop()) is int
    return {row[0]: 1 if is_fair else table.probability(row) for row in table.rows}


def _table_of(definer: Definer, name: str, tree: Expr) -> FiniteLaw:
    """The law of a trial, which is a distribution or a variable that has been defined."""
    if isinstance(tree, Sym) and tree.name in definer.scope.laws:
        table = definer.scope.laws[tree.name].margin([tree.name])
    else:
        table = next((law.table for law in definer.laws([name], tree)), None)
    if table is None or not table.names:
        raise InputError("repeat needs a law with finitely many values, whose parameters are constants.")
    return table


def _is_deck(tree: Expr) -> bool:
    return isinstance(word := as_word(tree), Sym) and word.name.lower() == "deck"


def _items(vocabulary: Vocabulary, args: Sequence[Expr]) -> list[tuple[Item, int]]:
    """What there is to draw or to shuffle, as items with their numbers of copies. If any is a label, all are."""
    match args:
        case [deck] if _is_deck(deck):
            return [(card, 1) for card in DECK]
        case [only] if not (isinstance(only, Call) and only.name in ("=", "..", "set")):
            return _alone(_item(vocabulary, only))
    _refuse_repeated_keys(args)
    entries = _entries(vocabulary, ops.set_of(*args))
    VALUES.check(len(entries))
    if any(isinstance(item, str) for item, _ in entries):
        return [(label_text(literal(item)), count) for item, count in entries]
    return entries


def _refuse_repeated_keys(args: Sequence[Expr]) -> None:
    keys = Counter(label_text(arg.args[0]) for arg in args if isinstance(arg, Call) and arg.name == "=")
    for key, count in keys.items():
        if count > 1:
            raise InputError(f"The value {key} is there twice.")


def _alone(item: Item) -> list[tuple[Item, int]]:
    """A number n stands for 1..n, and a word in capitals for its letters."""
    if not isinstance(item, str):
        return _range(1, whole(item, "The number of items", 1))
    if not item.isupper():
        raise InputError(f"'{item}' is one item. Write deck, a WORD in capitals, or a list such as red=4, blue=5.")
    return [(letter, 1) for letter in item]


def _entries(vocabulary: Vocabulary, tree: Expr) -> list[tuple[Item, int]]:
    match tree:
        case Call("=", (key, count)):
            return [(_item(vocabulary, key), whole(constant(vocabulary, count), "Each count of items", 0))]
        case Call("..", (low, high)):
            return _range(constant(vocabulary, low), constant(vocabulary, high))
        case Call("set", members):
            return [entry for member in members for entry in _entries(vocabulary, member)]
    if _is_deck(tree):
        raise vocabulary.error(tree, "A deck cannot be mixed with other items")
    return [(_item(vocabulary, tree), 1)]


def _range(low: Number, high: Number) -> list[tuple[Item, int]]:
    if not (is_whole(low) and is_whole(high) and low <= high):
        raise InputError("A range goes from one whole number up to another, as in 1..10.")
    VALUES.check(floor(high - low) + 1)
    return [(number, 1) for number in range(floor(low), floor(high) + 1)]


def _item(vocabulary: Vocabulary, tree: Expr) -> Item:
    return constant(vocabulary, tree) if (label := vocabulary.label(tree)) is None else label
