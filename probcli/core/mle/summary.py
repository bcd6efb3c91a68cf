"""Normal data of which only the size, the mean and the standard deviation are given."""

from typing import Any, NoReturn

from probcli.core.data import Sample
from probcli.core.errors import InputError
from probcli.core.numeric.real import Number


class NormalSummary(Sample):
    """`sd` has divisor n − 1. It may be None where the model's spread is known, as the estimate then needs none."""

    columns, exact, weighted = ("x",), False, False

    def __init__(self, n: int, centre: Number, sd: Number | None) -> None:
        self.n = self.rows = n
        self.centre, self.sd = centre, sd

    def total(self, term: object) -> Number:
        return self.n * self.centre

    def mean(self, term: object) -> Number:
        return self.centre

    def comoment(self, first: object, second: object) -> Number:
        return 0 if self.sd is None else (self.n - 1) * self.sd * self.sd

    # A normal fit asks of the extremes only where the data lie and whether they vary, so x̄ ± s stand in.
    def least(self, term: object) -> Number:
        return self.centre - (self.sd or 0)

    def greatest(self, term: object) -> Number:
        return self.centre + (self.sd or 0)

    def _refuse(self, *arguments: Any, **named: Any) -> NoReturn:
        raise InputError("That takes the observations themselves, and not just their size, mean and sd.")

    central = tally = ranked = floats = float_weights = sketch = _refuse
