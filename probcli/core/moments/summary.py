"""The sums from which every moment follows, and what is asked of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from typing import TypeVar

from probcli.core.data import Sample
from probcli.core.errors import Limit
from probcli.core.formula.expr import Expr
from probcli.core.numeric.matrices import Matrix
from probcli.core.numeric.numbers import divide, power, sqrt, total
from probcli.core.numeric.real import Number, real

Entry = TypeVar("Entry")

PAIRED = Limit(200, "columns in a covariance matrix", "Choose fewer with -c.")


@dataclass(frozen=True)
class MomentsQuestion:
    """`terms` are the columns or formulas by name. `quantiles` has each probability under its name as typed."""

    terms: Mapping[str, Expr]
    quantiles: Mapping[str, Number]
    median: bool = False
    pca: bool = False
    ddof: int = 1

    @property
    def probabilities(self) -> dict[tuple[str, ...], Number]:
        """That of the median and of each quantile that is asked for, by the name of its answers."""
        found: dict[tuple[str, ...], Number] = {("median",): Fraction(1, 2)} if self.median else {}
        return found | {("quantile", name): q for name, q in self.quantiles.items()}


@dataclass(frozen=True)
class ColumnSummary:
    """`central(k)` is Σ (x − x̄)ᵏ for k = 2, 3 or 4."""

    total: Number
    central: Callable[[int], Number]
    least: Number
    greatest: Number


@dataclass(frozen=True)
class Summary:
    """`cross` holds Σ (x − x̄)(y − ȳ), or nothing past the limit of columns. For a random variable n is 1."""

    n: int
    columns: Mapping[str, ColumnSummary]
    cross: Matrix

    @property
    def means(self) -> list[Number]:
        return [divide(column.total, self.n) for column in self.columns.values()]

    def correlation(self, i: int, j: int) -> Number | None:
        """Pearson's, of the columns at two places; None if either does not vary."""
        first, second = self.cross[i][i], self.cross[j][j]
        if is_nil(first) or is_nil(second):
            return None
        return Fraction(1) if i == j else divide(self.cross[i][j], sqrt(first * second))


def is_nil(value: Number) -> bool:
    """Zero, or too near it to divide by."""
    return real(value).may_be_zero


def symmetric(size: int, entry: Callable[[int, int], Entry]) -> list[list[Entry]]:
    """A symmetric matrix. `entry(i, j)` is called once for each i ≤ j."""
    half = [[entry(j, i) for j in range(i + 1)] for i in range(size)]
    return [[half[max(i, j)][min(i, j)] for j in range(size)] for i in range(size)]


def summarise(sample: Sample, terms: Mapping[str, Expr]) -> Summary:
    """The sums of the `terms` over a sample's rows."""
    trees = list(terms.values())
    columns = {
        name: ColumnSummary(
            sample.total(term), cache(partial(sample.central, term)), sample.least(term), sample.greatest(term)
        )
        for name, term in terms.items()
    }
    size = len(trees) if len(trees) <= PAIRED.most else 0
    return Summary(sample.n, columns, symmetric(size, lambda i, j: sample.comoment(trees[i], trees[j])))


@dataclass(frozen=True)
class Pooled:
    """The groups as one. Its `cross` is the sum of `within` and `between`."""

    summary: Summary
    within: Matrix
    between: Matrix


def pool(groups: Sequence[Summary]) -> Pooled:
    """The sums over all the rows, from those over each group."""
    n, size = sum(group.n for group in groups), len(groups[0].cross)
    shifts = {name: _shifts(groups, name, n) for name in groups[0].columns}
    columns = {name: _pooled_column(groups, name, shifts[name]) for name in shifts}
    gaps = list(shifts.values())
    within = symmetric(size, lambda i, j: total(group.cross[i][j] for group in groups))
    between = symmetric(size, lambda i, j: total(g.n * a * b for g, a, b in zip(groups, gaps[i], gaps[j], strict=True)))
    return Pooled(Summary(n, columns, symmetric(size, lambda i, j: within[i][j] + between[i][j])), within, between)


def _shifts(groups: Sequence[Summary], name: str, n: int) -> list[Number]:
    """How far each group's mean lies above that of all n rows."""
    if len(groups) == 1:
        return [Fraction(0)]
    mean = divide(total(group.columns[name].total for group in groups), n)
    return [divide(group.columns[name].total, group.n) - mean for group in groups]


def _pooled_column(groups: Sequence[Summary], name: str, shifts: Sequence[Number]) -> ColumnSummary:
    def central(k: int) -> Number:
        return total(_moved(g.columns[name], g.n, shift, k) for g, shift in zip(groups, shifts, strict=True))

    parts = [group.columns[name] for group in groups]
    least, greatest = min(part.least for part in parts), max(part.greatest for part in parts)
    return ColumnSummary(total(part.total for part in parts), cache(central), least, greatest)


def _moved(column: ColumnSummary, n: int, gap: Number, k: int) -> Number:
    """The sum of k-th powers about a point `gap` below the mean, by the binomial theorem. Σ (x − x̄) is 0."""
    terms = [math.comb(k, j) * power(gap, k - j) * column.central(j) for j in range(2, k)]
    return total([n * power(gap, k), *terms, column.central(k)])
