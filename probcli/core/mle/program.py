"""Several formulas in xᵢ as one list of operations, so that what they share is computed once for each row."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from probcli.core.families.estimator import X
from probcli.core.formula.expr import Call, Expr, Operator, evaluate, symbols
from probcli.core.numeric.real import Number


class Program:
    """Every value has a numbered slot. Slot 0 holds xᵢ, and the constants are the same in every row."""

    def __init__(self, formulas: Sequence[Expr]) -> None:
        self._slots: dict[Expr, int] = {X: 0}
        self._constants: dict[int, Expr] = {}
        self.operations: list[tuple[int, Operator, list[int]]] = []
        self.outputs = [self._place(formula) for formula in formulas]

    def _place(self, expr: Expr) -> int:
        if expr not in self._slots:
            if isinstance(expr, Call) and X.name in symbols(expr):
                operands = [self._place(operand) for operand in expr.args]
                self.operations.append((len(self._slots), expr.operator, operands))
            else:
                self._constants[len(self._slots)] = expr
            self._slots[expr] = len(self._slots)
        return self._slots[expr]

    def constants(self, values: Mapping[str, Number]) -> dict[int, Number]:
        """The constants by slot, at these values of the parameters."""
        return {slot: evaluate(formula, values) for slot, formula in self._constants.items()}

    def run(
        self,
        x: Any,
        constants: Mapping[int, Any],
        function: Callable[[Operator], Any] = lambda operator: operator.apply,
    ) -> list[Any]:
        """The formulas' values at x. For arrays, pass the constants as floats and say how to apply an operator."""
        slots = {0: x, **constants}
        for slot, operator, operands in self.operations:
            slots[slot] = function(operator)(*[slots[operand] for operand in operands])
        return [slots[output] for output in self.outputs]
