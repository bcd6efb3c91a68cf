"""The rows of a logistic regression as arrays: of Decimals where that is affordable, and otherwise of floats."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from probcli.core.data import Quantity, Sample
from probcli.core.data.bounds import LARGEST_WHOLE, ROUNDING
from probcli.core.errors import Limit
from probcli.core.numeric.numbers import to_float
from probcli.core.numeric.real import Number, Real, real
from probcli.core.regression.design import Design

VALUES = Limit(100_000_000, "values (rows times terms) in a logistic regression", "Use a sample of the rows.")

# In Decimal operations for one Newton step, of which an exponential takes about 300.
_DECIMAL_BUDGET, _ROW_COST = 600_000, 300


class ScaledRows:
    """`terms` has a line for each coefficient, less its entry of `centres` and divided by that of `scales`.

    `signs` is +1 where y is 1 and −1 where it is 0. `rounding` bounds the relative error of one operation, and
    `doubts` what centring leaves of the rounding of each line's data.
    """

    def __init__(self, design: Design, sample: Sample, digits: int) -> None:
        size = len(design.names)
        VALUES.check(sample.rows * size)
        cost = design.groups * (sample.rows * (size**2 + _ROW_COST) + size**3)
        self.rough = not sample.exact or cost > _DECIMAL_BUDGET
        self.rounding: Any = ROUNDING if self.rough else Decimal(1).scaleb(-digits)
        self._operations = size + 2 * design.degree + 2

        def column(term: Quantity) -> Any:
            return sample.floats(term) if self.rough else self.array(sample.values(term))

        self.weights = sample.float_weights() if self.rough else self.array(sample.weights())
        self.signs = 2 * column(design.y) - 1
        self.terms = np.empty((size, sample.rows), self.signs.dtype)
        self.terms[0] = abs(self.signs)
        self.centres, self.scales = [Fraction(0)] * size, [Fraction(1)] * size
        self.doubts = self.array([0] * size)
        for index, term in enumerate(design.terms.values(), design.intercept):
            values = column(term)
            # The median, unlike the mean, keeps the digits of the other rows when one is far out.
            centre = np.partition(values, len(values) // 2)[len(values) // 2] * design.intercept
            scale = abs(values - centre).max() or 1
            self.terms[index] = (values - centre) / scale
            self.centres[index], self.scales[index] = Fraction(centre), Fraction(scale)
            if not (self.rough and abs(values).max() < LARGEST_WHOLE and (values == values.round()).all()):
                self.doubts[index] = 2 * design.degree * self.rounding * abs(centre) / scale

    def array(self, values: Any) -> Any:
        """Numbers as an array of the type that the rows have."""
        return np.array([to_float(x) if self.rough else real(x).mid for x in values])

    def number(self, value: Any, error: Any = 0) -> Number:
        """An entry of such an array as a `Number`, with this bound on its error."""
        return Real(Decimal(value), Decimal(error), self.rough)

    def margins(self, coefficients: Any) -> Any:
        """The log-odds of each row's own outcome."""
        return self.signs * (coefficients @ self.terms)

    def drift(self, coefficients: Any) -> Any:
        """How far rounding, of the data too, may have moved each margin."""
        sizes = abs(coefficients)
        return self._operations * self.rounding * (sizes @ abs(self.terms)) + sizes @ self.doubts
