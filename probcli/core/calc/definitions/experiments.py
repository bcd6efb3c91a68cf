"""`draw`, `repeat`, `shuffle`, `circle` and `urn` after `~`: variables that are whole hands, sequences or orders."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat

from probcli.core.calc.definitions.definer import Definer, value_of, whole
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import fold, int_if_whole, literal, variables
from probcli.core.calc.language.words import as_word, label_text
from probcli.core.calc.laws.counted import Counted
from probcli.core.calc.laws.kinds import FiniteLaw, Law
from probcli.core.counting.experiment import DECK, ITSELF, VALUES, Experiment, Item, Mode, Span, needs_numbers
from probcli.core.counting.factors import Ways
from probcli.core.counting.statistics import At
from probcli.core.errors import InputError
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Sym, operands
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


def size_or_letter(vocabulary: Vocabulary, tree: Expr) -> Ways:
    """The value of a size, a place or an item, which cannot be random. Its letters are whole."""
    number = fold(vocabulary.expanded(vocabulary.number(tree)))
    if variables(number):
        raise vocabulary.error(tree, "Expected a constant here")
    value: Number = int_if_whole(value_of(number))
    require_whole(value)
    if is_lettered(value) and not is_whole(value):
        raise needs_numbers()
    return value


def constant(vocabulary: Vocabulary, tree: Expr) -> Number:
    """The same where a letter will not do."""
    value: Number = size_or_letter(vocabulary, tree)
    if is_lettered(value):
        raise needs_numbers()
    return value


def at_least(value: Number, what: str, least: int) -> Ways:
    """A whole number, or a refusal that says `what` it is. With letters it is 1 or more, as books take it to be."""
    if is_lettered(value) and value < 1:
        raise InputError(f"{what} must be 1 or more.")
    return value if is_lettered(value) else whole(value, what, least)


def _experiment(definer: Definer, name: str, kind: str, args: Sequence[Expr]) -> Experiment:
    if kind in ("shuffle", "circle"):
        entries = _items(definer.vocabulary, args)
        mode: Mode = "circle" if kind == "circle" else "shuffle"
        return _without_replacement(
            mode, at_least(sum(count for _, count in entries), "The number of items", 1), entries
        )
    size = at_least(size_or_letter(definer.vocabulary, args[0]), f"The n of {kind}(n, …)", 1)
    if kind == "draw":
        return _without_replacement("draw", size, _items(definer.vocabulary, args[1:]))
    if not (weights := _trial(definer, name, args[1:])):
        raise InputError("There are no items to draw.")
    return _with_list(Experiment("repeat", size, weights), weights)


def _without_replacement(mode: Mode, size: Ways, entries: Sequence[tuple[Item, Ways]]) -> Experiment:
    weights = Counter[Item]()
    for item, count in entries:
        weights[item] += count
    listed = chain.from_iterable(repeat(item, min(count, size)) for item, count in entries)
    return _with_list(Experiment(mode, size, +weights), listed)


def _with_list(experiment: Experiment, listed: Iterable[Item]) -> Experiment:
    return experiment if experiment.has_letters else replace(experiment, listed=tuple(islice(listed, experiment.size)))


def _trial(definer: Definer, name: str, args: Sequence[Expr]) -> dict[Item, Number]:
    """The weights of one trial's values: their counts in an urn, or 1 each, or else their probabilities."""
    entries = operands(ops.set_of(*args), "set")
    if all(isinstance(entry, Call) and entry.name == "=" for entry in entries):
        return {item: count for item, count in _items(definer.vocabulary, entries) if count}
    if len(args) > 1:
        raise InputError(f"repeat takes a number of trials and one law, as in {_EXAMPLES['repeat']}.")
    match tree := args[0]:
        case Call(".."):
            return dict(_items(definer.vocabulary, args))
        case Call("die", (Sym() as sides,)) if is_lettered(faces := size_or_letter(definer.vocabulary, sides)):
            return dict(_range(1, faces))
    return dict.fromkeys(DECK, 1) if _is_deck(tree) else _weights_of(_table_of(definer, name, tree))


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
            return _alone(vocabulary, only)
    _refuse_repeated_keys(args)
    entries = _entries(vocabulary, ops.set_of(*args))
    VALUES.check(len(entries))
    types = {type(item) for item, _ in entries}
    if Span in types and len(entries) > 1:
        raise needs_numbers()
    if str in types:
        return [(label_text(literal(item)), count) for item, count in entries]
    return entries


def _refuse_repeated_keys(args: Sequence[Expr]) -> None:
    keys = Counter(label_text(arg.args[0]) for arg in args if isinstance(arg, Call) and arg.name == "=")
    for key, count in keys.items():
        if count > 1:
            raise InputError(f"The value {key} is there twice.")


def _alone(vocabulary: Vocabulary, tree: Expr) -> list[tuple[Item, int]]:
    """A number n stands for 1..n, and a word in capitals for its letters."""
    item = vocabulary.label(tree)
    if item is None or letter_named(item):
        return _range(1, at_least(size_or_letter(vocabulary, tree), "The number of items", 1))
    if not item.isupper():
        raise InputError(f"'{item}' is one item. Write deck, a WORD in capitals, or a list such as red=4, blue=5.")
    return [(letter, 1) for letter in item]


def _entries(vocabulary: Vocabulary, tree: Expr) -> list[tuple[Item, int]]:
    match tree:
        case Call("=", (key, count)):
            return [(_item(vocabulary, key), at_least(size_or_letter(vocabulary, count), "Each count of items", 0))]
        case Call("..", (low, high)):
            return _range(size_or_letter(vocabulary, low), size_or_letter(vocabulary, high))
        case Call("set", members):
            return [entry for member in members for entry in _entries(vocabulary, member)]
    if _is_deck(tree):
        raise vocabulary.error(tree, "A deck cannot be mixed with other items")
    return [(_item(vocabulary, tree), 1)]


def _range(low: Number, high: Number) -> list[tuple[Item, int]]:
    if not (is_whole(low) and is_whole(high) and low <= high):
        raise InputError("A range goes from one whole number up to another, as in 1..10.")
    if is_lettered(low) or is_lettered(high):
        return [(span := Span(low, high), span.length)]
    VALUES.check(floor(high - low) + 1)
    return [(number, 1) for number in range(floor(low), floor(high) + 1)]


def _item(vocabulary: Vocabulary, tree: Expr) -> Item:
    return constant(vocabulary, tree) if (label := vocabulary.label(tree)) is None else label
