"""The sums from which every moment follows, and what is asked of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from probcli.core.data import Sample
from probcli.core.errors import Limit
from probcli.core.formula.expr import Expr
from probcli.core.numeric.matrices import Matrix
from probcli.core.numeric.numbers import divide, power, total
from probcli.core.numeric.real import Number, real

Entry = TypeVar("Entry")

PAIRED = Limit(200, "columns in a covariance matrix", "Choose fewer with -c.")


@dataclass(frozen=True)
class Question:
    """`terms` are the columns or formulas by name. `quantiles` has each probability under its name as typed."""

    terms: Mapping[str, Expr]
    quantiles: Mapping[str, Number]
    median: bool = False
    pca: bool = False
    ddof: int = 1


@dataclass(frozen=True)
class Column:
    """`central[k]` is Σ (x − x̄)ᵏ for k = 2, 3 and 4."""

    total: Number
    central: Mapping[int, Number]
    least: Number
    greatest: Number


@dataclass(frozen=True)
class Summary:
    """`cross` holds Σ (x − x̄)(y − ȳ), or nothing past the limit of columns. For a random variable n is 1."""

    n: int
    columns: Mapping[str, Column]
    cross: Matrix

    @property
    def means(self) -> list[Number]:
        return [divide(column.total, self.n) for column in self.columns.values()]


def is_nil(value: Number) -> bool:
    """Zero, or too near it to divide by."""
    return real(value).may_be_zero


def symmetric(size: int, entry: Callable[[int, int], Entry]) -> list[list[Entry]]:
    half = [[entry(j, i) for j in range(i + 1)] for i in range(size)]
    return [[half[max(i, j)][min(i, j)] for j in range(size)] for i in range(size)]


def summarise(sample: Sample, terms: Mapping[str, Expr]) -> Summary:
    trees = list(terms.values())
    columns = {
        name: Column(
            sample.total(term),
            {k: sample.central(term, k) for k in (2, 3, 4)},
            sample.least(term),
            sample.greatest(term),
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
    n, size = sum(group.n for group in groups), len(groups[0].cross)
    columns, shifts = {}, []
    for name in groups[0].columns:
        parts = [group.columns[name] for group in groups]
        whole = total(part.total for part in parts)
        mean = divide(whole, n)
        gaps = [divide(part.total, group.n) - mean for part, group in zip(parts, groups, strict=True)]
        gaps = gaps if len(groups) > 1 else [Fraction(0)]
        moved = [_moved(part, group.n, gap) for part, group, gap in zip(parts, groups, gaps, strict=True)]
        central = {k: total(each[k] for each in moved) for k in (2, 3, 4)}
        columns[name] = Column(whole, central, min(p.least for p in parts), max(p.greatest for p in parts))
        shifts.append(gaps)
    within = symmetric(size, lambda i, j: total(group.cross[i][j] for group in groups))
    between = symmetric(
        size, lambda i, j: total(g.n * a * b for g, a, b in zip(groups, shifts[i], shifts[j], strict=True))
    )
    return Pooled(Summary(n, columns, symmetric(size, lambda i, j: within[i][j] + between[i][j])), within, between)


def _moved(column: Column, n: int, gap: Number) -> dict[int, Number]:
    """The sums of powers about a point `gap` below the mean, by the binomial theorem."""
    second, third, fourth = (column.central[k] for k in (2, 3, 4))
    square = power(gap, 2)
    return {
        2: second + n * square,
        3: third + gap * (3 * second + n * square),
        4: fourth + 4 * gap * third + square * (6 * second + n * square),
    }
