"""Formulas that are set line under line. They are only shown, and renderers know them by their names."""

from collections.abc import Iterable

from probcli.core.formula.expr import Expr, Operand, Operator

# piecewise(value₁, condition₁, value₂, condition₂, …). An odd last operand is the value otherwise.
piecewise = Operator("piecewise")

_matrix = Operator("matrix", None, "[#*]")
_row = Operator("row", None, "[#*]")


def matrix(rows: Iterable[Iterable[Operand]]) -> Expr:
    return _matrix(*(_row(*entries) for entries in rows))
