"""Where the data leave a coefficient with no estimate, or at exactly zero."""

from decimal import Decimal

from probcli.core.errors import InputError
from probcli.core.numeric.real import Number, Real, precision

CONVINCING_DIGITS = 100
NEARLY_COLLINEAR = (
    "The terms are too nearly collinear for the limit of floating point, about 16 digits, in which large data are "
    "fitted. Subtract a typical value from each column, or use fewer columns in --x or a lower --degree."
)


class NoFit(InputError):
    """The data have no single, finite estimate that can be found."""


def settled(value: Number) -> Number:
    """Zero for a value that is still zero at many digits, which only the structure of the data can cause."""
    vanishes = isinstance(value, Real) and not value.rough and value.may_be_zero and precision() >= CONVINCING_DIGITS
    return Real(Decimal(0)) if vanishes else value
