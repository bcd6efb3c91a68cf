"""The four experiments, the items that they are made on, and how many outcomes each has."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias

from probcli.core.counting.factors import (
    Choice,
    Space,
    Ways,
    choose,
    factorial,
    falling,
    number,
    power,
    swaps,
)
from probcli.core.errors import InputError, Limit, NoMethod
from probcli.core.formula.notation import text_of
from probcli.core.numeric.numbers import is_lettered, is_whole

PLACES = Limit(2_000, "items drawn, repeated or shuffled")
VALUES = Limit(150_000, "different values to draw, repeat or shuffle")

Mode: TypeAlias = Literal["draw", "repeat", "shuffle", "circle"]
# A number, a label, a card, or a span of numbers.
Item: TypeAlias = Any


def needs_numbers() -> NoMethod:
    """The refusal of a count that no formula in its letters is known for."""
    return NoMethod("Counting needs a number here. Give the letter values with --sweep or --solve.")


class Span(NamedTuple):
    """The whole numbers from `low` to `high`. With letters they cannot be listed, and so are kept as one item."""

    low: Ways
    high: Ways

    def __str__(self) -> str:
        return "..".join(map(text_of, dict.fromkeys(self)))

    @property
    def length(self) -> Ways:
        length = self.high - self.low + 1
        return length if is_lettered(length) else int(length)

    def lies_in(self, other: "Span") -> bool:
        return bool(other.low <= self.low and self.high <= other.high)


class Card(NamedTuple):
    rank: str
    suit: str

    def __str__(self) -> str:
        return f"{self.rank} of {self.suit}s"

    @property
    def words(self) -> list[str]:
        """All that the card answers to."""
        colour = "red" if self.suit in ("heart", "diamond") else "black"
        return [self.rank, self.suit, colour, *(["face"] if self.rank in ("jack", "queen", "king") else [])]


RANKS = ("ace", *map(str, range(2, 11)), "jack", "queen", "king")
DECK = tuple(Card(rank, suit) for rank in RANKS for suit in ("spade", "heart", "diamond", "club"))
RANK_NUMBERS = {rank: number for number, rank in enumerate([*RANKS[1:], "ace"], 2)}


def item_name(item: Item) -> str:
    return str(item) if isinstance(item, str | tuple) else text_of(item)


def plural_of(label: str) -> str:
    """What follows a number of items with this label: the 4 "men", but the 4 "labelled S"."""
    return label if label[1:].isalpha() else f"labelled {label}"


class Aspect(NamedTuple):
    """What is seen `of` an item, and the `word` for that: all of it, or a card's rank or suit."""

    noun: str
    of: Callable[[Item], Any]
    word: Callable[[Item], str]


ITSELF = Aspect("value", lambda item: str(item) if isinstance(item, Card) else item, item_name)
RANK = Aspect("rank", lambda card: RANK_NUMBERS[card.rank], lambda card: card.rank)
SUIT = Aspect("suit", lambda card: card.suit, lambda card: card.suit)


class Group(NamedTuple):
    """Some of the items, by the `name` that was typed. `plural` follows a number: the 4 "aces"."""

    name: str
    plural: str
    items: frozenset[Item]

    def of(self, item: Item) -> int:
        """What is seen of an item: 1 if it is in the group, and otherwise 0."""
        return int(item in self.items)


@dataclass(frozen=True, eq=False)
class Experiment:
    """`size` places are filled from the items, with replacement only in `repeat`.

    An item's weight is its number of copies, or in `repeat` perhaps its probability.
    `listed` has the items in the order in which they were given, as far as there are places and no letters.
    With a `view`, each item stands for its rank or the like, and is called that.
    """

    mode: Mode
    size: Ways
    weights: Mapping[Item, Ways]
    listed: Sequence[Item] = ()
    view: Aspect | None = None

    def __post_init__(self) -> None:
        if not is_lettered(self.size):
            PLACES.check(self.size)
        if not self.replaces and self.size > self.stock:
            raise InputError(f"There are {self.stock} items, too few for {self.size} draws without replacement.")

    @property
    def replaces(self) -> bool:
        return self.mode == "repeat"

    @property
    def is_circle(self) -> bool:
        return self.mode == "circle"

    @property
    def uses_all(self) -> bool:
        return self.mode in ("shuffle", "circle")

    @cached_property
    def is_fair(self) -> bool:
        """Whether the weights are counts, and not probabilities."""
        return all(
            type(weight) is int or (is_lettered(weight) and is_whole(weight)) for weight in self.weights.values()
        )

    @cached_property
    def has_letters(self) -> bool:
        """Whether the places or the items are too many to list. A probability with letters is no hindrance."""
        return (
            is_lettered(self.size) or self.has_spans or (self.is_fair and any(map(is_lettered, self.weights.values())))
        )

    @property
    def has_spans(self) -> bool:
        return isinstance(next(iter(self.weights)), Span)

    @cached_property
    def span(self) -> Span | None:
        """The items, if they are consecutive whole numbers that occur once each."""
        items = list(self.weights)
        if self.has_spans:
            return Span(items[0].low, items[-1].high)
        are_whole = set(map(type, items)) == {int} and set(self.weights.values()) == {1}
        return Span(min(items), max(items)) if are_whole and max(items) - min(items) == len(items) - 1 else None

    def cut_at(self, parts: Iterable[Span]) -> "Experiment":
        """The same experiment, with its spans cut so that each lies inside or outside each of these parts."""
        starts = sorted(dict.fromkeys(start for low, high in (*self.weights, *parts) for start in (low, high + 1)))
        pieces = [Span(start, after - 1) for start, after in pairwise(starts) if start < after]
        return replace(self, weights={piece: piece.length for piece in pieces})

    @cached_property
    def stock(self) -> Ways:
        """The weight of all the items."""
        return self.weight_of(self.weights) if self.is_fair else 1

    @property
    def is_of_cards(self) -> bool:
        return DECK[0] in self.weights

    @property
    def noun(self) -> str:
        if self.view:
            return self.view.noun + "s"
        return "cards" if self.is_of_cards else "values" if self.replaces else "items"

    def name(self, item: Item) -> str:
        return (self.view or ITSELF).word(item)

    def weight_of(self, items: Iterable[Item]) -> Ways:
        return sum(self.weights[item] for item in items)

    def sorted_by(self, key: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
        """The items that have each key, in the order given."""
        found: dict[Any, list[Item]] = {}
        for item in self.weights:
            found.setdefault(key(item), []).append(item)
        return found

    def weights_by(self, key: Callable[[Item], Hashable]) -> dict[Any, Ways]:
        """The weight of the items that have each key."""
        return {value: self.weight_of(items) for value, items in self.sorted_by(key).items()}

    def values_by_weight(self, key: Callable[[Item], Hashable]) -> dict[Ways, Ways]:
        """How many different values there are of each weight."""
        return {1: self.stock} if self.has_spans else Counter(self.weights_by(key).values())

    def take(self, weight: Ways, count: Ways) -> Choice:
        """The ways to get `count` from items of that weight: a set of them, or with replacement a sequence."""
        if self.replaces:
            return power(number(weight), count)
        ways = choose(weight, count)
        return ways._replace(ways=0) if is_lettered(self.size) and count > weight else ways

    def line_up(self, weight: Ways, count: Ways) -> Choice:
        """The ways to fill `count` places in turn from items of that weight."""
        return power(number(weight), count) if self.replaces else falling(weight, count)

    @property
    def sequences(self) -> Space:
        """Every outcome in its order, with all items told apart. Round a table, rotations are one."""
        if self.is_circle:
            return Space(factorial(self.size - 1).to(f"seat {self.size} round a table"))
        reason = f"order all {self.size}" if self.uses_all else f"fill the {self.size} places"
        return Space(self.line_up(self.stock, self.size).to(reason))

    @property
    def hands(self) -> Space:
        """The outcomes for a question that is not about order."""
        if self.replaces:
            return self.sequences
        total = choose(self.stock, self.size).to(f"choose {self.size} of the {self.stock} {self.noun}")
        return Space(total, factorial(self.size - self.is_circle).to("put them in order"))

    def first_places(self, count: int) -> Space:
        """The outcomes for a question about `count` of the places."""
        if count == self.size:
            return self.sequences
        left = self.stock if self.replaces else self.stock - count
        total = self.line_up(self.stock, count).to("fill that place" if count == 1 else f"fill those {count} places")
        return Space(total, self.line_up(left, self.size - count).to("fill the other places"))

    def places_of(self, group: Group) -> Space:
        """The outcomes for a question about where a group's items are in a shuffle."""
        hits = self.weight_of(group.items)
        total = choose(self.size, hits).to(f"choose places for the {hits} {group.plural}")
        return Space(total, swaps([hits, self.size - hits]).to("put the items in their places"))

    def overcount(self) -> Choice:
        """How many `sequences` are one outcome for `ways`. It refuses where outcomes are not equally likely."""
        if not self.is_fair:
            raise InputError("These sequences are not equally likely, so ways does not count them. Ask P(…).")
        copies = list(self.weights.values()) if self.uses_all and not self.has_spans else []
        if not (self.is_circle and copies) or 1 in copies:
            return swaps(copies)
        if len(copies) == 1:
            return factorial(self.size - 1)
        if self.has_letters:
            raise needs_numbers()
        if math.gcd(*copies) > 1:
            raise InputError(
                "Some of these circles look the same after part of a turn, so they are not equally likely, and ways "
                "does not count them. Ask P(…), or give each item a label of its own, as in circle(1..8)."
            )
        return swaps(copies)
