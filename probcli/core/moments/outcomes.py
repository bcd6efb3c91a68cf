"""Discrete random variables as rows of data, whose weights are probabilities."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from probcli.core.data.sample import no_value
from probcli.core.errors import Undefined
from probcli.core.formula.expr import Expr, evaluate, symbols
from probcli.core.numeric.matrices import Vector, dot
from probcli.core.numeric.numbers import is_finite, power, zero_if_vanishing
from probcli.core.numeric.real import Number


class Outcomes:
    """Those that can happen. They answer as a `Sample` does, for n = 1: a total is an expectation."""

    n, weighted = 1, True

    def __init__(self, variables: Mapping[str, Vector], probabilities: Vector) -> None:
        kept = [index for index, p in enumerate(probabilities) if p != 0]
        self._probabilities = [probabilities[index] for index in kept]
        self._rows = [{name: values[index] for name, values in variables.items()} for index in kept]
        self.values, self._deviations = cache(self._values), cache(self._gaps)

    def _values(self, term: Expr) -> Vector:
        def at(row: Mapping[str, Number]) -> Number:
            with suppress(Undefined):
                if is_finite(value := evaluate(term, row)):
                    return value
            raise no_value({name: row[name] for name in symbols(term) or row})

        return [at(row) for row in self._rows]

    def _gaps(self, term: Expr) -> Vector:
        mean = self.total(term)
        return [zero_if_vanishing(x - mean) for x in self.values(term)]

    def weights(self) -> Vector:
        return self._probabilities

    def total(self, term: Expr) -> Number:
        """E[term]."""
        return dot(self.values(term), self._probabilities)

    def central(self, term: Expr, k: int) -> Number:
        """E[(term − its mean)ᵏ]."""
        return dot([power(gap, k) for gap in self._deviations(term)], self._probabilities)

    def comoment(self, first: Expr, second: Expr) -> Number:
        """Their covariance."""
        products = [a * b for a, b in zip(self._deviations(first), self._deviations(second), strict=True)]
        return dot(products, self._probabilities)

    def distribution(self, term: Expr) -> list[tuple[Number, Number]]:
        """Each distinct value with its probability, in rising order."""
        masses: dict[Number, Number] = defaultdict(int)
        for x, p in zip(self.values(term), self._probabilities, strict=True):
            masses[x] += p
        return sorted(masses.items())

    def least(self, term: Expr) -> Number:
        return min(self.values(term))

    def greatest(self, term: Expr) -> Number:
        return max(self.values(term))
