"""What SymPy may take for granted about a letter."""

from collections.abc import Iterable

import sympy

from probcli.core.symbolic.bridge import Symbolic


def positive_symbols(names: Iterable[str]) -> dict[str, Symbolic]:
    """For `to_sympy`: letters that are known to be above 0, so that √(θ²) is θ."""
    return {name: sympy.Symbol(name, positive=True) for name in names}
