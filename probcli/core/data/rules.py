"""What each value of a column must be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from probcli.core.numeric.numbers import is_whole, to_float
from probcli.core.numeric.real import Number, Real


@dataclass(frozen=True)
class ValueRule:
    """A support. `what` completes "'2.5' is not …": `ValueRule("a whole number, 0 or more", low=0, whole=True)`.

    The bounds are included unless `open_low` or `open_high`. `words` are cells that stand for numbers, in lower case.
    With a `marker`, a cell that holds it stands for 1, and any other for 0.
    With `any_size`, values may lie beyond the range of floats.
    """

    what: str
    low: Number | None = None
    high: Number | None = None
    open_low: bool = False
    open_high: bool = False
    whole: bool = False
    words: Mapping[str, int] = field(default_factory=dict, compare=False)
    marker: str = ""
    any_size: bool = False

    @property
    def is_free(self) -> bool:
        """Whether every number keeps it."""
        return self.low is None and self.high is None and not self.whole

    def holds(self, datum: Number | Decimal) -> bool:
        """Whether a value is in the support."""
        if self.is_free:
            return True
        # Comparing a cell as a decimal is exact too, and far quicker than as a fraction.
        value = Real(datum) if isinstance(datum, Decimal) else datum
        if self.low is not None and (value <= self.low if self.open_low else value < self.low):
            return False
        if self.high is not None and (value >= self.high if self.open_high else value > self.high):
            return False
        return not self.whole or is_whole(value)

    def holds_for_all(self, floats: Any) -> bool:
        """The same test, of a float array."""
        if not len(floats):
            return True
        low = -math.inf if self.low is None else to_float(self.low)
        high = math.inf if self.high is None else to_float(self.high)
        least, greatest = floats.min(), floats.max()
        above = least > low if self.open_low else least >= low
        below = greatest < high if self.open_high else greatest <= high
        return bool(above and below and (not self.whole or (floats == floats.round()).all()))


NUMBER = ValueRule("a number")
ANY_SIZE = ValueRule("a number", any_size=True)
COUNT = ValueRule("a count: a whole number, 0 or more", low=0, whole=True)
POSITIVE = ValueRule("a number above 0", low=0, open_low=True)
NON_NEGATIVE = ValueRule("a number, 0 or more", low=0)
_TRUTHS = {"yes": 1, "no": 0, "true": 1, "false": 0}
BINARY = ValueRule("0 or 1 (or yes or no, true or false)", low=0, high=1, whole=True, words=_TRUTHS)
