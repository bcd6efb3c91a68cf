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

# A bound on the error of a float, for each unit of the size of the terms that were added to make it.
ROUNDING = 2.0**-48
_LEAST_FLOAT = 1e-300


class Scores(NamedTuple):
    """Log-likelihoods in floats, less any constant, and a bound on the error of each."""

    by_class: Sequence[float]
    error: float


class Classifier(ABC, Generic[Case]):
    """`sizes` are the training rows of each class. The classes' sorted order settles ties."""

    # What a case has that training may never have seen.
    part = "value"

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self.classes = in_order(sizes)
        self.sizes = {label: sizes[label] for label in self.classes}
        self.n = sum(sizes.values())
        self.priors = {label: Fraction(size, self.n) for label, size in self.sizes.items()}
        self.log_priors = [*map(float_log, self.priors.values())]

    def weight(self, case: Case, label: str) -> Number:
        """P(x | class)·P(class)."""
        return self.likelihood(case, label).value * self.priors[label]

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
    if _LEAST_FLOAT < value < 1 / _LEAST_FLOAT:
        return math.log(value)
    return math.log(value.numerator) - math.log(value.denominator) if value else -math.inf


def error_of(value: Number) -> Number:
    """How far a number may be from the truth: 0 for a fraction."""
    return Fraction(value.error) if isinstance(value, Real) else 0


def midpoint(value: Number) -> Number:
    """The fraction at the centre of a number's bounds."""
    return Fraction(value.mid) if isinstance(value, Real) else value
