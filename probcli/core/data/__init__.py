"""Data as solvers see them: a `Sample`, which is exact for small input and streamed for large."""

from probcli.core.data.rules import ANY_SIZE, BINARY, COUNT, NON_NEGATIVE, NUMBER, POSITIVE, ValueRule
from probcli.core.data.sample import GROUPS, Needs, Quantity, Sample

__all__ = [
    "ANY_SIZE",
    "BINARY",
    "COUNT",
    "GROUPS",
    "NON_NEGATIVE",
    "NUMBER",
    "POSITIVE",
    "Needs",
    "Quantity",
    "Sample",
    "ValueRule",
]
