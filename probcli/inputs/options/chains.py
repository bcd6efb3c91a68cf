"""A Markov chain and its states, as options give them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from probcli.core.calc.language.letters import CONSTANTS, letter_named
from probcli.core.errors import InputError, listing, shorten, unknown
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Operand, Sym, as_expr, rewrite, symbols
from probcli.core.formula.parser import read
from probcli.core.markov import models
from probcli.core.markov.any_ruin import Walk
from probcli.core.markov.models import STATES, ChainModel
from probcli.core.markov.steps import STEPS
from probcli.core.numeric.numbers import floor, is_whole
from probcli.core.numeric.real import Number, Real
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values

_PLAIN = re.compile(r"\d{1,20}(\.\d{1,20}|/[1-9]\d{0,20})?", re.ASCII)
# Sums and whole multiples of single letters. An e would be the constant, or begin an exponent.
_TERM = r"\s*(?:\d{1,9}|(?:\d{1,9}\*?)?[a-df-zA-DF-Z])\s*"
_WHOLE_FORMULA = re.compile(rf"-?{_TERM}(?:[+-]{_TERM}){{0,5}}")


def entry(option: str, typed: Value) -> Operand:
    """A probability: a fraction, or else a formula, which may have letters."""
    if not isinstance(typed, str):
        return values.number(option, typed)
    if _PLAIN.fullmatch(typed):
        return Fraction(typed)
    with values.blaming(f"{option} {shorten(typed)}"):
        tree = rewrite(read(typed, _split).tree, _resolved)
        if symbols(tree):
            return tree
        value = values.constant(tree)
    return tree if isinstance(value, Real) else value


def _split(word: str, before_bracket: bool) -> list[str]:
    """p(1 - p) and pq are products."""
    if letter_named(word) or word in CONSTANTS:
        return [word]
    return list(word) if len(word) == 2 and all(map(letter_named, word)) and word not in ops.FUNCTIONS else []


def _resolved(node: Expr) -> Expr | None:
    """A name as a constant, or as a letter with θ for theta. Whatever is not arithmetic is refused."""
    match node:
        case Call(name) if node.operator.apply is None:
            raise InputError(f"'{name}' cannot be used in a probability.")
        case Sym(name) if name in CONSTANTS:
            return CONSTANTS[name]
        case Sym(name) if letter := letter_named(name):
            return Sym(letter)
        case Sym(name):
            raise InputError(f"'{shorten(name)}' is neither a number nor a letter such as p, s1 or theta.")
    return None


def entries(option: str, typed: Sequence[Value]) -> list[Operand]:
    """Probabilities that should sum to 1."""
    mend = partial(values.summing_to_one, option, bits=values.float_bits(typed))
    return mended([entry(option, value) for value in typed], mend)


def mended(row: list[Any], mend: Callable[[Sequence[Number]], Sequence[Number]]) -> list[Operand]:
    """A program's floats may miss 1 by their rounding. Any other fault is left for the chain's own check."""
    with suppress(InputError):
        if not any(isinstance(value, Expr) for value in row):
            return list(mend(row))
    return row


def state_names(states: Values) -> list[str]:
    """Those of --states: a list, or a range such as 0..3."""
    if ends := re.fullmatch(r"\s*(-?\d{1,18}) ?\.\. ?(-?\d{1,18})\s*", str(states)):
        states = range(int(ends[1]), int(ends[2]) + 1)
        STATES.check(len(states))
    names = [str(name) for name in values.items("--states", states)]
    if len(set(names)) < len(names):
        raise InputError(f"--states names '{shorten(max(names, key=names.count))}' twice.")
    STATES.check(len(names))
    return names


def names_for(size: int, states: Values | None) -> list[str]:
    """The states of a matrix that does not name them: those of --states, or else 1, 2, …."""
    STATES.check(size)
    names = [str(i + 1) for i in range(size)] if states is None else state_names(states)
    if len(names) != size:
        raise InputError(f"--states has {len(names)} names, but the matrix has {size} rows.")
    return names


def matrix_model(matrix: Any, states: Values | None) -> ChainModel:
    """The chain of --matrix: `0.9,0.1; 0.5,0.5`, or in Python a list of rows or an array."""
    rows = _cut_into_rows(matrix) if isinstance(matrix, str) else matrix
    if not isinstance(rows, Iterable) or not (typed := [values.items("--matrix", row) for row in rows]):
        raise InputError("--matrix takes rows with ; between them, as in '0.9,0.1; 0.5,0.5'.")
    for number, row in enumerate(typed, 1):
        if len(row) != len(typed):
            raise InputError(
                f"--matrix must be square, but row {number} of {len(typed)} has {len(row)} entries. "
                "Put ; between the rows, and the whole in quotes: '0.9,0.1; 0.5,0.5'."
            )
    return ChainModel(names_for(len(typed), states), [dict(enumerate(entries("--matrix", row))) for row in typed])


def _cut_into_rows(text: str) -> list[Values]:
    """Rows may also be lines, or in brackets, and have spaces in place of commas."""
    lines = [line.strip("[], \t") for line in re.split(r"[;；\n]|\]\s*,?\s*\[", text)]
    return [line if re.search("[,，、]", line) else line.split() for line in lines if line]


def walk_model(walk: str, p: Value | None) -> ChainModel:
    """The chain of --walk LOW..HIGH."""
    ends = [values.number("--walk", end) for end in str(walk).split("..")]
    if len(ends) != 2 or not all(map(is_whole, ends)) or ends[1] - ends[0] < 2:
        raise InputError(f"--walk takes two whole numbers at least 2 apart, as in 0..10, not '{shorten(str(walk))}'.")
    chance = entry("--p", Fraction(1, 2) if p is None else p)
    if not isinstance(chance, Expr):
        values.probability("--p", chance)
    return models.ruin(floor(ends[0]), floor(ends[1]), chance)._replace(style="fractions" if p is None else "")


def walk_in_letters(walk: str, p: Value | None, start: Values | None) -> Walk | None:
    """The walk, if its ends or its start have letters, such as 0..N and k. The start is k unless it is given."""
    ends = str(walk).split("..")
    if len(ends) != 2 or not any(map(_has_letters, [*ends, start])):
        return None
    low, high = (_place("--walk", end) for end in ends)
    chance = entry("--p", Fraction(1, 2) if p is None else p)
    if not (isinstance(chance, Sym) or (isinstance(chance, Fraction) and 0 < chance < 1)):
        raise InputError("With letters in --walk or --start, --p is one letter, or a fraction between 0 and 1.")
    return Walk(low, high, _place("--start", "k" if start is None else str(start)), as_expr(chance))


def _has_letters(typed: object) -> bool:
    return isinstance(typed, str) and bool(_WHOLE_FORMULA.fullmatch(typed)) and any(map(str.isalpha, typed))


def _place(option: str, typed: str) -> Expr:
    if not _WHOLE_FORMULA.fullmatch(typed):
        raise InputError(f"{option} takes a whole number or letters here, such as N or a+b, not '{shorten(typed)}'.")
    with values.blaming(f"{option} {shorten(typed)}"):
        return read(typed).tree


def pattern_model(patterns: str | Iterable[str], probs: Values | None) -> ChainModel:
    """The chain of --pattern."""
    typed = values.labelled("--probs", "H=1/2,T=1/2" if probs is None else probs)
    chances = dict(zip(typed, entries("--probs", list(typed.values())), strict=True))
    if not any(isinstance(chance, Expr) for chance in chances.values()):
        values.distribution("--probs", chances)
    texts = values.items("--pattern", [patterns] if isinstance(patterns, str) else patterns)
    model = models.waiting([_outcomes(str(text), chances) for text in texts], chances)
    return model._replace(style="fractions" if probs is None else "")


def _outcomes(pattern: str, known: Mapping[str, Operand]) -> tuple[str, ...]:
    """An outcome is one character, unless commas part them."""
    outcomes = tuple(map(str.strip, pattern.split(",") if "," in pattern or pattern in known else pattern))
    if not outcomes or not set(outcomes) <= set(known):
        raise InputError(
            f"--pattern '{shorten(pattern)}' must be made of the outcomes {listing(known)}. "
            "Give others with their chances, as in --probs 6=1/6,other=5/6."
        )
    if any(known[outcome] == 0 for outcome in outcomes):
        raise InputError(f"--pattern '{shorten(pattern)}' never appears, as it has an outcome whose chance is 0.")
    return outcomes


def step_count(steps: Value, rows: Iterable[Mapping[int, Operand]]) -> int | Sym:
    """That of --steps: a whole number, or a letter that none of these rows has."""
    if not (letter := letter_named(str(steps))):
        count = values.whole("--steps", steps)
        STEPS.check(count)
        return count
    if any(letter in symbols(as_expr(chance)) for row in rows for chance in row.values()):
        raise InputError(f"--steps needs a letter of its own, and {letter} is in a probability.")
    return Sym(letter)


def positions(option: str, typed: Values, states: Sequence[str]) -> list[int]:
    """Where the states of a list are among all the `states`."""
    place = {name: i for i, name in enumerate(states)}
    names = [str(typed)] if str(typed) in place else [str(name) for name in values.items(option, typed)]
    for name in names:
        if name not in place:
            raise InputError(f"{option}: {unknown('state', name, states)}")
    return [place[name] for name in names]


def is_one_state(start: Values, states: Sequence[str]) -> bool:
    """Whether --start names a state, and not the chances of several."""
    return str(start) in states or (not values.has_labels(start) and len(values.items("--start", start)) == 1)


def start_distribution(start: Values, states: Sequence[str]) -> Mapping[int, Operand]:
    """That of --start: a state, the chances of some states by name, or of all in order."""
    if is_one_state(start, states):
        return {positions("--start", start, states)[0]: 1}
    if values.has_labels(start):
        typed = values.labelled("--start", start)
    else:
        typed = values.matched("--start", start, states, "the chain")
    return dict(zip(positions("--start", list(typed), states), entries("--start", list(typed.values())), strict=True))
