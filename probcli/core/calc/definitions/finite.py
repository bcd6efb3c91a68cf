"""Finite laws that are given value by value: `discrete`, `pmf` and `multinomial`."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from probcli.core.calc.definitions.densities import normalised, remember
from probcli.core.calc.definitions.formulas import read_formula
from probcli.core.calc.facts.equations import fixes_letters, total_fixes_letters
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import (
    Value,
    compiled,
    equal_within_error,
    int_if_whole,
    literal,
    require_value,
    written,
)
from probcli.core.calc.laws.kinds import Density, FiniteLaw, Law, Row, between
from probcli.core.calc.methods.scope import Scope
from probcli.core.calc.methods.writing import with_dummy_variables
from probcli.core.errors import InputError, Limit
from probcli.core.families.distribution import Distribution
from probcli.core.formula.closed import require_whole
from probcli.core.formula.expr import Call, Expr, Num, Sym, sum_of
from probcli.core.formula.notation import text_of
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, floor, is_finite, is_lettered, is_whole, total
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import say

ROWS = Limit(150_000, "outcomes of a pmf or a multinomial")


def whole(value: Number, what: str, least: int) -> int:
    """The value as an int, or a refusal that says `what` it is."""
    if not is_whole(value) or value < least:
        raise InputError(f"{what} must be a whole number, {least} or more, not {written(value)}.")
    return floor(value)


def _by_value(entries: Sequence[tuple[Value, Number]]) -> dict[Row, Number]:
    """Where any value is a label, all are."""
    labelled = any(isinstance(value, str) for value, _ in entries)
    rows: dict[Row, Number] = {}
    for value, weight in entries:
        row = (text_of(literal(value)).replace("−", "-") if labelled else int_if_whole(value),)
        if row in rows:
            raise InputError(f"The value {written(literal(value))} is there twice.")
        if weight < 0:
            raise InputError(f"The value {written(literal(value))} has a weight below 0: {written(weight)}.")
        rows[row] = weight
    return rows


def discrete(name: str, entries: Sequence[tuple[Value, Number]]) -> FiniteLaw:
    """The law with these values and probabilities."""
    rows = _by_value(entries)
    mass = total(rows.values())
    if not (equal_within_error(mass, 1) or fixes_letters("The probabilities sum to 1", mass)):
        raise InputError(f"The probabilities of {name} must sum to 1, but the sum is {plain(mass, 30)}.")
    return FiniteLaw.of([name], rows)


def read_pmf(vocabulary: Vocabulary, scope: Scope, name: str, call: Call) -> Law:
    """A formula up to a constant, on the whole numbers between two ends."""
    if len(call.args) != 3:
        raise InputError("Write pmf(FORMULA, LOW, HIGH), as in pmf(k^2, 1, 4).")
    formula, ends, constant = read_formula(vocabulary, [name], call)
    low, high = _whole_ends(ends)
    if is_lettered(high - low) or not is_finite(high - low):
        measure = Density((name,), formula, between(Sym(name), low, high, closed=True), normalised=False, whole=True)
        return normalised(vocabulary, scope, measure, constant)
    ROWS.check(floor(high - low) + 1)
    weight = compiled(formula, [name])
    rows = _by_value([(k, require_value(weight([k]))) for k in range(floor(low), floor(high) + 1)])
    mass = total(rows.values())
    if not constant and total_fixes_letters(mass, formula):
        return FiniteLaw.of([name], rows)
    if not (mass and is_finite(mass)):
        raise InputError(f"The formula for {name} sums to {plain(mass)}, so no constant makes it a pmf.")
    summed = Sym(f"Σ {written(with_dummy_variables(formula))}", mass)
    remark = say("The sum is over {} from {} to {}.", with_dummy_variables(Sym(name)), *ends)
    scope.work.state("Add up the formula", summed.name, sum_of(rows.values()), value=mass, remark=remark)
    remember(vocabulary, constant, scope.work.let(constant or "c", 1 / summed, "The constant that makes the sum 1"))
    return FiniteLaw.of([name], {row: divide(share, mass) for row, share in rows.items()})


def _whole_ends(ends: Sequence[Expr]) -> tuple[Number, Number]:
    match ends:
        case [Num(low), Num(high)]:
            require_whole(low)
            require_whole(high)
            if is_whole(low) and (is_whole(high) or high == INF) and low <= high:
                return low, high
    raise InputError("A pmf goes from one whole number up to another, or to inf.")


def multinomial(names: Sequence[str], distribution: Distribution) -> FiniteLaw:
    """The joint law of the counts."""
    n, probs = floor(distribution["n"]), distribution.entries("probs")
    if not equal_within_error(total(probs), 1):
        raise InputError(f"The probabilities must sum to 1, but the sum is {plain(total(probs), 30)}.")
    # Each row's probability is a long product, so it counts as ten.
    ROWS.check(10 * math.comb(n + len(names) - 1, len(names) - 1))

    def splits() -> Iterator[Row]:
        for bars in combinations(range(n + len(names) - 1), len(names) - 1):
            yield tuple(right - left - 1 for left, right in pairwise([-1, *bars, n + len(names) - 1]))

    return FiniteLaw.of(names, {row: distribution.density(row) for row in splits()})
