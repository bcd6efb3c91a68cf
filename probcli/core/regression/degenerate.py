"""Where the data leave a coefficient with no estimate."""

from probcli.core.errors import InputError

NEARLY_COLLINEAR = (
    "The terms are too nearly collinear for the limit of floating point, about 16 digits, in which large data are "
    "fitted. Subtract a typical value from each column, or use fewer columns in --x or a lower --degree."
)


class NoFit(InputError):
    """The data have no single, finite estimate that can be found."""
