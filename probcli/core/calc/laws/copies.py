"""The sum, mean, max or min of n independent copies of a variable, and its table where that is finite."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise

from probcli.core.calc.language.trees import int_if_whole
from probcli.core.calc.laws.kinds import FiniteLaw, Law, Row
from probcli.core.calc.laws.outcomes import joint_law
from probcli.core.calc.regions.crossings import Range
from probcli.core.errors import Limit, NoMethod
from probcli.core.formula.expr import ADD, Expr, Num, Sym
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number

SUM_SIZE = Limit(150_000_000, "bits in the exact distribution of a sum (about 3,000 dice)")
COPIES = Limit(100, "copies of a variable, where they have to be taken one by one")

_MOST_BITS_OF_A_WEIGHT, _MOST_STEPS = 100_000, 3_000_000


@dataclass(frozen=True, eq=False)
class Copies(Law):
    """`kind` is sum, mean, max or min. `count` is a whole number, which may hold letters."""

    kind: str
    count: Number
    base: Law

    @property
    def is_continuous(self) -> bool:
        return self.base.is_continuous

    @property
    def is_whole(self) -> bool:
        return self.base.is_whole and self.kind != "mean"

    @property
    def is_extreme(self) -> bool:
        return self.kind in ("max", "min")

    @property
    def trees(self) -> Sequence[Expr]:
        return [Num(self.count), *self.base.trees]

    @property
    def blueprint(self) -> Hashable:
        return self.kind, self.count, self.base.blueprint

    def span(self, name: str) -> Range:
        low, high = self.base.span(self.base.names[0])
        return (low * self.count, high * self.count) if self.kind == "sum" else (low, high)

    @cached_property
    def table(self) -> FiniteLaw | None:
        base, n = self.base.table, self.count
        if base is None:
            return None
        if not isinstance(n, int):
            shares = {row: base.probability(row) for row in base.rows}
            return FiniteLaw(self.names, _extreme(shares, n, self.kind == "max"), 1) if self.is_extreme else None
        rows = self._weights(base, n) if _is_affordable(base, n, len(base.rows)) else None
        return FiniteLaw(self.names, rows, base.denominator**n, base.counted) if rows else None

    def _weights(self, base: FiniteLaw, n: int) -> dict[Row, Number] | None:
        if self.is_extreme:
            return _extreme(dict(base.rows), n, self.kind == "max")
        rows = _sum(base, n)
        if rows and self.kind == "mean":
            return {(int_if_whole(divide(value, n)),): weight for (value,), weight in rows.items()}
        return rows


def _is_affordable(base: FiniteLaw, n: int, size: int) -> bool:
    """Whether so many weights of n copies fit in the limit."""
    bits = n * base.denominator.bit_length()
    return size * (64 + bits) <= SUM_SIZE.most and bits < _MOST_BITS_OF_A_WEIGHT


def _extreme(weights: dict[Row, Number], n: Number, greatest: bool) -> dict[Row, Number]:
    """P(max ≤ x) = P(X ≤ x)ⁿ."""

    def raised(weight: Number) -> Number:
        return weight**n if isinstance(weight, int) and isinstance(n, int) else (Num(weight) ** n).value

    rows = sorted(weights, reverse=not greatest)
    reached = [0, *map(raised, accumulate(weights[row] for row in rows))]
    found = dict(zip(rows, (high - low for low, high in pairwise(reached)), strict=True))
    return {row: found[row] for row in sorted(rows)}


def _sum(base: FiniteLaw, n: int) -> dict[Row, Number] | None:
    is_exact = all(type(weight) is int and isinstance(value, int | Fraction) for (value,), weight in base.rows.items())
    return (is_exact and _by_recurrence(base, n)) or _one_by_one(base, n)


def _by_recurrence(base: FiniteLaw, n: int) -> dict[Row, Number] | None:
    """The coefficients of A = Pⁿ, each from those before it by A′·P = n·P′·A, for values on a grid."""
    least, step, terms = _on_a_grid(base)
    size = n * terms[-1][0] + 1
    if not _is_affordable(base, n, size) or size * len(terms) > _MOST_STEPS:
        return None
    (_, first), *rest = terms
    found = [first**n]
    for k in range(1, size):
        found.append(sum(((n + 1) * j - k) * weight * found[k - j] for j, weight in rest if j <= k) // (k * first))
    return {(int_if_whole(n * least + k * step),): weight for k, weight in enumerate(found) if weight}


def _on_a_grid(base: FiniteLaw) -> tuple[Fraction, Fraction, list[tuple[int, int]]]:
    """The least value, the step of the coarsest grid that has them all, and each weight with its place on that."""
    weights = {value: weight for (value,), weight in base.rows.items() if type(weight) is int}
    least, scale = min(weights), math.lcm(*(value.denominator for value in weights))
    step = int_if_whole(Fraction(math.gcd(*(int((value - least) * scale) for value in weights)) or 1, scale))
    return least, step, sorted((int((value - least) // step), weight) for value, weight in weights.items())


def _one_by_one(base: FiniteLaw, n: int) -> dict[Row, Number] | None:
    if n > COPIES.most:
        return None
    tables = [replace(base, names=(str(i),)) for i in range(n)]
    try:
        return dict(sorted(joint_law([ADD(*(Sym(table.names[0]) for table in tables))], tables).rows.items()))
    except NoMethod:
        return None
