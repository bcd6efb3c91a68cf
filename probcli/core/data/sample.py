"""The numbers of one group of rows: their sufficient statistics, and the kept columns for fits that have none."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from probcli.core.errors import Limit, Undefined
from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number

GROUPS = Limit(100_000, "groups", "Check that --by names a column of labels.")

# A column's name, or a derived column: a tree whose symbols are columns' names, such as `ln(Sym("mass"))`.
Quantity: TypeAlias = str | Expr


@dataclass(frozen=True)
class Needs:
    """What will be asked of large data, which pass by only once. Small data answer everything regardless.

    Always there: `n`, `mean`, `total`, `comoment`, `least` and `greatest` of the chosen columns, and `sketch`.
    """

    derived: Sequence[Expr] = ()  # The same statistics of these trees.
    higher: bool = False  # `central` for the powers 3 and 4.
    tally: bool = False  # `tally`; memory grows with the distinct values.
    keep: bool = False  # `floats`, `float_weights` and `ranked`; memory grows with the rows.
    cross: bool = True  # `comoment` of two different terms; work grows with the square of their number.


class Sample(ABC):
    """Complete rows of the chosen `columns`. Every statistic counts a row as often as its weight says.

    `n` is the sum of the weights, at least 1, and `rows` the number of rows; those of weight 0 are gone.
    If `exact`, statistics are fractions, or for an irrational term good to the working precision, so ask for
    them inside the solver. Otherwise they are rough, and only what `Needs` declared can be asked for.
    """

    columns: tuple[str, ...]
    n: int
    rows: int
    exact: bool
    weighted: bool

    @abstractmethod
    def total(self, term: Quantity) -> Number:
        """Σ x."""

    def mean(self, term: Quantity) -> Number:
        """Σ x / n."""
        return divide(self.total(term), self.n)

    @abstractmethod
    def comoment(self, first: Quantity, second: Quantity) -> Number:
        """Σ (x − x̄)(y − ȳ), a sum and not a mean. Exactly 0 if either term is constant."""

    @abstractmethod
    def central(self, term: Quantity, power: int) -> Number:
        """Σ (x − x̄)ᵏ for k = 2, 3 or 4."""

    @abstractmethod
    def least(self, term: Quantity) -> Number:
        """The least value."""

    @abstractmethod
    def greatest(self, term: Quantity) -> Number:
        """The greatest value."""

    @abstractmethod
    def tally(self, column: str) -> Mapping[Number, int]:
        """How often each value occurs, in rising order of value."""

    @abstractmethod
    def ranked(self, term: Quantity, ranks: Sequence[int]) -> list[Number]:
        """Order statistics: rank 0 is the least value, and rank n − 1 the greatest."""

    @abstractmethod
    def floats(self, term: Quantity) -> Any:
        """A numpy array with the value in each row. Don't write to it."""

    @abstractmethod
    def float_weights(self) -> Any:
        """A numpy array with the weight of each row: ones unless `weighted`."""

    @abstractmethod
    def sketch(self, column: str) -> list[tuple[float, float]]:
        """(value, weight) pairs for a chart, with weights that sum to n: every row, or a few thousand at random."""

    def values(self, term: Quantity) -> Sequence[Number]:
        """The value in each row, in the order read. Only if `exact`."""
        raise LookupError("Large data have no exact values.")

    def weights(self) -> Sequence[int]:
        """The weight of each row: ones unless `weighted`. Only if `exact`."""
        raise LookupError("Large data have no exact values.")


def tree(term: Quantity) -> Expr:
    """A column's name or a formula in the columns, as a formula."""
    return Sym(term) if isinstance(term, str) else term


def no_value(row: Mapping[str, Number]) -> Undefined:
    """The refusal of a derived column that is undefined or infinite in this row."""
    place = " and ".join(f"{name} = {plain(value)}" for name, value in row.items())
    return Undefined(f"The formula has no finite value in the row where {place}.")
