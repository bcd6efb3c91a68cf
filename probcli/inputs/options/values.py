"""Numbers and lists given as options, or as arguments in Python. Errors name the option."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from typing import Any, SupportsFloat, TypeAlias

from probcli.core.errors import InputError, listing, shorten, unknown
from probcli.core.formula.expr import Expr, Num, Sym, evaluate, rewrite
from probcli.core.formula.operators import PI, exp
from probcli.core.formula.parser import parse
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, floor, is_whole, magnitude, total
from probcli.core.numeric.real import INF, Number, Real, real
from probcli.core.solution.precision import refine

Value: TypeAlias = str | SupportsFloat
Values: TypeAlias = Value | Iterable[Value] | Mapping[str, Value]

# An irrational input is evaluated once, to more digits than any answer needs.
_INPUT_DIGITS = 120
DOUBLE_BITS = 53
# Floats that are a rounding away from fractions with denominators up to this are taken for those fractions.
_SIMPLE_DENOMINATOR = 10_000
_CONSTANTS: dict[str, Expr] = {"pi": PI, "π": PI, "e": exp(1)}
_INFINITY = dict.fromkeys(("inf", "Inf", "infinity", "Infinity"), Num(INF))
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


@contextmanager
def blaming(option: str) -> Iterator[None]:
    """Put the option's name before any refusal."""
    try:
        yield
    except InputError as error:
        error.args = (f"{option}: {error}",)
        raise


def constant(tree: Expr, infinite: bool = False) -> Number:
    """The value of parsed arithmetic."""
    names = _CONSTANTS | _INFINITY if infinite else _CONSTANTS
    tree = rewrite(tree, lambda node: names.get(node.name) if isinstance(node, Sym) else None)
    value = refine(lambda: evaluate(tree), lambda result: [result], _INPUT_DIGITS)
    if isinstance(value, Real) and not value.mid.is_finite() and not infinite:
        raise InputError("The value is infinite; give a finite number.")
    return _whole_if_it_is(tree, value)


def _whole_if_it_is(tree: Expr, value: Number) -> Number:
    """ln(8)/ln(2) is the count 3, though its digits alone cannot show that."""
    if not isinstance(value, Real) or not 0 < value.error < 1 or not real(value - floor(value)).may_be_zero:
        return value
    from probcli.core.formula.closed import ClosedForm, compare, keeping_formulas

    with keeping_formulas():
        closed, whole = evaluate(tree), Fraction(floor(value))
        return whole if isinstance(closed, ClosedForm) and compare(closed, whole) == 0 else value


def number(option: str, value: Values, infinite: bool = False) -> Number:
    """An exact number. A float means the decimal that it prints as, so 0.1 is 1/10."""
    if isinstance(value, Real | Fraction):
        return value
    if isinstance(value, int):
        return Fraction(value)
    if not isinstance(value, str | float | Decimal) and isinstance(value, Iterable):
        raise InputError(f"{option} takes one number, not a list.")
    text = str(value).strip()
    with blaming(f"{option} {shorten(text)}".strip()):
        if _THOUSANDS.fullmatch(text):
            raise InputError(f"Leave out the thousands marks: {text.replace(',', '')}.")
        if len(_split(text)) > 1:
            raise InputError("Give one number, with a point for decimals.")
        return constant(parse(text), infinite)


def whole(option: str, value: Values, least: int = 0) -> int:
    """A whole number, `least` or more."""
    found = number(option, value)
    if not is_whole(found) or found < least:
        raise InputError(f"{option} must be a whole number, {least} or more, not {plain(found)}.")
    return floor(found)


def positive(option: str, value: Values, zero: bool = False) -> Number:
    """A number above 0, or with `zero` not below it."""
    found = number(option, value)
    if found < 0 or (found == 0 and not zero):
        raise InputError(f"{option} must be {'0 or more' if zero else 'above 0'}, not {plain(found)}.")
    return found


def probability(option: str, value: Values, ends: bool = True) -> Number:
    """A number from 0 to 1; strictly between them unless `ends`."""
    found = number(option, value)
    if not (0 <= found <= 1 if ends else 0 < found < 1):
        hint = ""
        if 1 < found <= 100:
            hint = f" For a percentage write {plain(found)}% or {plain(found / Fraction(100))}."
        span = "from 0 to 1" if ends else "above 0 and below 1"
        raise InputError(f"{option} must be a probability, {span}, not {plain(found)}.{hint}")
    return found


def choice(option: str, value: str, choices: Iterable[str]) -> str:
    """One of the `choices`, typed in any letter case."""
    known = list(choices)
    if value.lower() not in known:
        raise unknown(option, value, known)
    return value.lower()


def _split(text: str) -> list[str]:
    """Cut at the commas that are outside brackets."""
    pieces, depth, start = [], 0, 0
    for mark in re.finditer(r"[,，、()\[\]]", text):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if mark[0] in ",，、" and depth <= 0:
            pieces.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*pieces, text[start:].strip()]


def items(option: str, values: Values) -> list[Value]:
    """The entries of a list, as they were typed."""
    if not isinstance(values, str):
        entries: list[Value] = list(values) if isinstance(values, Iterable) else [values]
        if not entries:
            raise InputError(f"{option} is empty: there is no data.")
        return entries
    pieces = _split(values)
    if "" in pieces:
        raise InputError(f"{option} {shorten(values)}: The list has an empty entry.")
    if any(re.fullmatch(r"0\d\d(\.\d*)?", piece) for piece in pieces[1:]) and _THOUSANDS.search(values):
        raise InputError(f"{option} {shorten(values)}: Commas part a list, so leave out the thousands marks.")
    return list(pieces)


def numbers(option: str, values: Values) -> list[Number]:
    """A list of exact numbers."""
    return [number(option, item) for item in items(option, values)]


def _is_series(values: Any) -> bool:
    return hasattr(getattr(values, "index", None), "names") and getattr(values, "ndim", 0) == 1


def index_of(values: Any) -> list[Any] | None:
    """The labels of a pandas Series, unless they are just the positions that pandas gives by default."""
    if not _is_series(values):
        return None
    index = values.index
    is_default = index.name is None and getattr(index, "start", None) == 0 and index.step == 1
    return None if is_default else list(index)


def has_labels(values: Values) -> bool:
    """Whether a list says what each entry is for: `a=1,b=2`, a dict, or a pandas Series."""
    if isinstance(values, str):
        return "=" in values or "＝" in values
    return isinstance(values, Mapping) or index_of(values) is not None


def labelled(option: str, values: Values) -> dict[str, Value]:
    """The entries of a list by label, or numbered from 1 if it has none. Labels are never evaluated."""
    entries = items(option, values)
    if not has_labels(values):
        return {str(position): entry for position, entry in enumerate(entries, 1)}
    found: dict[str, Value] = {}
    for label, value in _pairs(option, values, entries):
        if label in found:
            raise InputError(f"{option}: The label '{shorten(label)}' is there twice.")
        found[label] = value
    return found


def _pairs(option: str, values: Any, entries: Sequence[Any]) -> Iterator[tuple[str, Value]]:
    """Each label with its value: of a dict, a pandas Series, or text."""
    if isinstance(values, Mapping):
        yield from ((str(label), values[label]) for label in entries)
    elif (index := index_of(values)) is not None:
        labels = ("/".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in index)
        yield from zip(labels, values.to_numpy(), strict=True)
    else:
        for entry in entries:
            label, _, value = map(str.strip, entry.replace("＝", "=").rpartition("="))
            if not label:
                raise InputError(f"{option}: '{shorten(entry)}' has no label. Write every entry as label=value.")
            yield label, value


def matched(option: str, values: Values, labels: Sequence[str], other: str) -> dict[str, Value]:
    """A list that goes with the `labels` of the `other` option: by label if it has them, else in order."""
    found = labelled(option, values)
    if len(found) != len(labels):
        raise InputError(
            f"{option} has {len(found)} and {other} has {len(labels)} entries: the lists must have the same length."
        )
    if not has_labels(values):
        # A Series' default labels count after all, where the other list has the same ones in another order.
        positions = list(map(str, range(len(found))))
        keys = positions if _is_series(values) and set(positions) == set(labels) else labels
        found = dict(zip(keys, found.values(), strict=True))
    if set(found) != set(labels):
        raise InputError(f"{option} has the labels {listing(found)}, but {other} has {listing(labels)}.")
    return {label: found[label] for label in labels}


def check_total(option: str, probabilities: Iterable[Number]) -> None:
    """Refuse probabilities that don't sum to 1."""
    mass = total(probabilities)
    gap = mass - 1
    if not (gap.may_be_zero if isinstance(gap, Real) else gap == 0):
        hint = " Write thirds and the like as fractions: 1/3." if magnitude(gap) < Fraction(1, 50) else ""
        raise InputError(f"{option} must sum to 1, but the sum is {plain(mass, 30)}.{hint}")


def float_bits(values: Iterable[object]) -> int | None:
    """The precision of the coarsest of these that is a float, of Python or of numpy. None if none is."""
    sizes = {str(getattr(value, "dtype", "float64" if isinstance(value, float) else "")) for value in values}
    return 24 if "float32" in sizes else DOUBLE_BITS if "float64" in sizes else None


def summing_to_one(option: str, probabilities: Sequence[Number], bits: int | None) -> list[Number]:
    """The probabilities, which are refused unless they sum to 1.

    Floats of so many `bits` may miss it by their rounding, as three of 1/3 do. They are then taken for the simple
    fractions that they were rounded from, or failing that are scaled.
    """
    mass, rounding = total(probabilities), Fraction(4, 2 ** (bits or 0))
    if bits is None or mass == 1 or magnitude(mass - 1) > rounding * len(probabilities).bit_length():
        check_total(option, probabilities)
        return list(probabilities)
    simple = [_simplest(p, rounding) for p in probabilities]
    return simple if total(simple) == 1 else [divide(p, mass) for p in probabilities]


def _simplest(value: Number, rounding: Fraction) -> Number:
    """The simple fraction that a value is within this relative `rounding` of, or else the value."""
    if not isinstance(value, Fraction):
        return value
    simple = value.limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if abs(simple - value) <= rounding * value else value


def distribution(option: str, values: Values) -> dict[str, Number]:
    """Probabilities by label that sum to 1."""
    typed = labelled(option, values)
    found = [probability(option, value) for value in typed.values()]
    return dict(zip(typed, summing_to_one(option, found, float_bits(typed.values())), strict=True))
