"""The sums from which every moment follows, and what is asked of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial

from probcli.core.data import Sample
from probcli.core.errors import Limit
from probcli.core.formula.expr import Expr
from probcli.core.moments.outcomes import Outcomes
from probcli.core.numeric.matrices import Matrix, symmetric
from probcli.core.numeric.numbers import divide, power, sqrt, total
from probcli.core.numeric.real import Number, real

# Data, or a random variable.
Rows = Sample | Outcomes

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

    def correlation(self, i: int, j: int) -> Number | None:
        """Pearson's, of the columns at two places; None if either does not vary."""
        first, second = self.cross[i][i], self.cross[j][j]
        if is_nil(first) or is_nil(second):
            return None
        return Fraction(1) if i == j else divide(self.cross[i][j], sqrt(first * second))


def is_nil(value: Number) -> bool:
    """Zero, or too near it to divide by."""
    return real(value).may_be_zero


def summarise(sample: Rows, terms: Mapping[str, Expr]) -> Summary:
    """The sums of the `terms` over a sample's rows."""
    trees = list(terms.values())
    columns = {name: _column(sample, term) for name, term in terms.items()}
    size = len(trees) if len(trees) <= PAIRED.most else 0
    return Summary(sample.n, columns, symmetric(size, lambda i, j: sample.comoment(trees[i], trees[j])))


def _column(rows: Rows, term: Expr) -> ColumnSummary:
    return ColumnSummary(rows.total(term), cache(partial(rows.central, term)), rows.least(term), rows.greatest(term))


def pool(groups: Sequence[Summary]) -> tuple[Summary, Matrix, Matrix]:
    """The sums over all the rows, and the two parts of their `cross`: within the groups, and between them."""
    n, size = sum(group.n for group in groups), len(groups[0].cross)
    pooled = {name: _pooled_column([(group.n, group.columns[name]) for group in groups]) for name in groups[0].columns}
    shifts = [own for _, own in pooled.values()]
    within = symmetric(size, lambda i, j: total(group.cross[i][j] for group in groups))
    between = symmetric(size, lambda i, j: total(g.n * shifts[i][k] * shifts[j][k] for k, g in enumerate(groups)))
    cross = symmetric(size, lambda i, j: within[i][j] + between[i][j])
    return Summary(n, {name: column for name, (column, _) in pooled.items()}, cross), within, between


def _pooled_column(parts: Sequence[tuple[int, ColumnSummary]]) -> tuple[ColumnSummary, list[Number]]:
    """One column over all the rows, from its size and sums in each group; and how far each group's mean is above."""
    sizes, columns = zip(*parts, strict=True)
    whole = total(column.total for column in columns)
    shifts = [divide(column.total, n) - divide(whole, sum(sizes)) if parts[1:] else 0 for n, column in parts]

    def central(k: int) -> Number:
        return total(_moved(column, n, shift, k) for (n, column), shift in zip(parts, shifts, strict=True))

    least, greatest = min(column.least for column in columns), max(column.greatest for column in columns)
    return ColumnSummary(whole, cache(central), least, greatest), shifts


def _moved(column: ColumnSummary, n: int, gap: Number, k: int) -> Number:
    """The sum of k-th powers about a point `gap` below the mean, by the binomial theorem. Σ (x − x̄) is 0."""
    terms = [math.comb(k, j) * power(gap, k - j) * column.central(j) for j in range(2, k)]
    return total([n * power(gap, k), *terms, column.central(k)])
