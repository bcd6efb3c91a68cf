"""Where a typed model's letters may lie: around one point at which it is a law, as far as its conditions hold."""

from collections.abc import Iterator, Sequence
from decimal import Decimal, Overflow
from fractions import Fraction
from itertools import chain, product

from probcli.core.errors import InputError
from probcli.core.families.parameters import Domain, Parameter
from probcli.core.formula.expr import Expr, Num, evaluate, symbols
from probcli.core.mle.typed.pieces import DensityPiece, Values, at, between, factors_of, is_infinite
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import ceil, floor, is_finite
from probcli.core.numeric.real import INF, Number, Real, real

# Values to try for a letter. They are odd ones, so that no formula passes a test by coincidence.
_TRIALS = [Fraction(k, 7) for k in (3, 13, 1, 41, 6, -3, 160, -13, 8_000, -160)] + [Fraction(1, 70)]
_WHOLE_TRIALS = [7, 30, 3, 200, 5_000, -7]
_SHARES = [Fraction(k, 22) for k in (15, 4, 9, 12, 2, 7, 17)]
_FAR = 10**30
_SIMPLE_DENOMINATOR = 10_000


def trial_points(letters: Sequence[str], whole: set[str]) -> Iterator[Values]:
    """Values for the letters, the likeliest first. No two letters get the same one."""
    choices = [
        [k + place for k in _WHOLE_TRIALS] if letter in whole else [k * (1 + Fraction(place, 11)) for k in _TRIALS]
        for place, letter in enumerate(letters)
    ]
    for ranks in sorted(product(*(range(len(values)) for values in choices)), key=sum):
        yield {letter: values[rank] for letter, values, rank in zip(letters, choices, ranks, strict=True)}


def holds(conditions: Sequence[Expr], values: Values) -> bool:
    """Whether every condition has a value here, and it is 0 or more."""
    try:
        return all(evaluate(condition, values) >= 0 for condition in conditions)
    except (InputError, Overflow):
        return False


def conditions_of(pieces: Sequence[DensityPiece], anchor: Values) -> list[Expr]:
    """What stays 0 or more while the pieces are a law: their widths, and their factors from end to end."""
    found = dict.fromkeys(chain.from_iterable(map(_widths_and_heights, pieces)))
    return [condition for condition in found if symbols(condition) and holds([condition], anchor)]


def _widths_and_heights(piece: DensityPiece) -> Iterator[Expr]:
    if not (is_infinite(piece.low) or is_infinite(piece.high)):
        yield piece.high - piece.low
    low = Num(-_FAR) if is_infinite(piece.low) else piece.low
    high = Num(_FAR) if is_infinite(piece.high) else piece.high
    for factor in factors_of(piece.formula):
        yield from (at(factor, x) for x in (low, between(piece.low, piece.high), high))


def range_of(letter: str, conditions: Sequence[Expr], anchor: Values) -> tuple[Number, Number]:
    """The interval around the anchor in which the conditions on this letter alone hold."""
    own = [condition for condition in conditions if symbols(condition) == [letter]]
    return _end(letter, own, anchor[letter], -1), _end(letter, own, anchor[letter], 1)


def _end(letter: str, conditions: Sequence[Expr], start: Number, side: int) -> Number:
    """How far the conditions hold to one side of `start`: by doubling steps, and then by halving the last."""
    steps = (start + side * Fraction(2**power, 64) for power in range(40))
    inside, outside = start, next((step for step in steps if not holds(conditions, {letter: step})), None)
    if outside is None:
        return side * INF
    for halving in range(240):
        middle = Fraction(1, 2) * (inside + outside)
        inside, outside = (middle, outside) if holds(conditions, {letter: middle}) else (inside, middle)
        if halving == 90:
            simple = Fraction(real(middle).mid).limit_denominator(_SIMPLE_DENOMINATOR)
            if abs(real(simple - middle)) < Fraction(1, 10**14):
                return simple
    return Real(real(inside).mid, Decimal("1e-50"))


def domain_of(ends: tuple[Number, Number], is_open: tuple[bool, bool], whole: bool) -> Domain:
    """The range as a parameter's domain, in words too: "above 0 and at most 1"."""
    low, high = ends
    if whole:
        low, high = _first_whole(low, is_open[0]), -_first_whole(-high, is_open[1])
        is_open = False, False
    words = ["a whole number"] * whole + bounds_in_words(low, high, *is_open, digits=6)
    return Domain(" and ".join(words) or "a finite number", low, high, is_open[0], whole)


def bounds_in_words(low: Number, high: Number, low_open: bool, high_open: bool, digits: int = 15) -> list[str]:
    """Such as "above 0" and "at most 1", for each end that is finite."""
    ends = ("above" if low_open else "at least", low), ("below" if high_open else "at most", high)
    return [f"{relation} {plain(end, digits)}" for relation, end in ends if is_finite(end)]


def _first_whole(low: Number, is_open: bool) -> Number:
    """The least whole number of a range that starts at `low`."""
    if not is_finite(low):
        return low
    return floor(low) + 1 if is_open else ceil(low)


def typical(domain: Domain, turn: int, place: int = 0) -> Number:
    """A value well inside a domain, for the letter in this `place`. Each `turn` gives another.

    The first is far from 0, where moments exist, and later ones are a hundred times larger.
    """
    share = _SHARES[(turn - place) % len(_SHARES)]
    value = between(Num(domain.low), Num(domain.high), share).value
    value = value if is_finite(domain.low) and is_finite(domain.high) else value * 100 ** (turn // len(_SHARES))
    return min(ceil(value), domain.high) if domain.whole else value


def typical_point(parameters: Sequence[Parameter], turn: int) -> dict[str, Number]:
    """A `typical` value for each parameter, by its symbol."""
    return {p.symbol: typical(p.domain, turn, place) for place, p in enumerate(parameters)}
