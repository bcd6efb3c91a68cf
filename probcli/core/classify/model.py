"""What every classifier is: priors, and a likelihood for each class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from probcli.core.formula.expr import Expr
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.work import Work

Case = TypeVar("Case")


class Scores(NamedTuple):
    """Log-likelihoods in floats, less any constant. `size` bounds their terms, and so scales the rounding error."""

    by_class: Sequence[float]
    size: float


class Model(ABC, Generic[Case]):
    """`sizes` are the training rows of each class. The classes' sorted order settles ties."""

    # What a case has that training may never have seen.
    part = "value"

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self.classes = in_order(sizes)
        self.sizes = {label: sizes[label] for label in self.classes}
        self.n = sum(sizes.values())
        self.priors = {label: Fraction(size, self.n) for label, size in self.sizes.items()}

    @abstractmethod
    def likelihood(self, case: Case, label: str) -> Expr:
        """The formula of P(x | class)."""

    @abstractmethod
    def scores(self, case: Case) -> Scores:
        """The same for every class, quickly."""

    @abstractmethod
    def explain(self, work: Work, case: Case, shown: Sequence[str]) -> None:
        """The working that leads up to the likelihoods of the `shown` classes."""

    def strangers(self, case: Case) -> list[str]:
        """The parts of a case that are left out, as training never saw them."""
        return []


def in_order(labels: Collection[str]) -> list[str]:
    """Sorted as text, or by size if all are whole numbers."""
    numbered = all(label.isdecimal() for label in labels)
    return sorted(labels, key=lambda label: (len(label) * numbered, label))


def float_log(value: Number) -> float:
    """ln of a number of any size, and −∞ for 0."""
    if isinstance(value, Real):
        return float(value.mid.ln())
    return math.log(value.numerator) - math.log(value.denominator) if value else -math.inf
