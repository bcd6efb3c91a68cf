"""Several formulas as one list of operations, so that what they share is computed once."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from probcli.core.families.estimator import X
from probcli.core.formula.expr import Call, Expr, Operator, apply_plainly, evaluate, symbols
from probcli.core.numeric.real import Number


class Program:
    """Every value has a numbered slot. The parts for which `is_input` holds come from the caller, whole."""

    def __init__(self, formulas: Sequence[Expr], is_input: Callable[[Expr], bool]) -> None:
        self._slots: dict[Expr, int] = {}
        self.inputs: dict[int, Expr] = {}
        self.operations: list[tuple[int, Operator, list[int]]] = []
        self.outputs = [self._place(formula, is_input) for formula in formulas]

    def _place(self, expr: Expr, is_input: Callable[[Expr], bool]) -> int:
        if expr not in self._slots:
            if isinstance(expr, Call) and not is_input(expr):
                operands = [self._place(operand, is_input) for operand in expr.args]
                self.operations.append((len(self._slots), expr.operator, operands))
            else:
                self.inputs[len(self._slots)] = expr
            self._slots[expr] = len(self._slots)
        return self._slots[expr]

    def run(self, inputs: Mapping[int, Any], apply: Callable[[Operator, list[Any]], Any] = apply_plainly) -> list[Any]:
        """The formulas' values, given the `inputs` by slot. For arrays, say how to `apply` an operator to them."""
        slots = dict(inputs)
        for slot, operator, operands in self.operations:
            slots[slot] = apply(operator, [slots[operand] for operand in operands])
        return [slots[output] for output in self.outputs]


class RowProgram(Program):
    """Formulas in xᵢ, to be computed for many rows. The parts without xᵢ are constants, the same in every row."""

    def __init__(self, formulas: Sequence[Expr]) -> None:
        super().__init__(formulas, lambda part: X.name not in symbols(part))
        self.x = self._slots.get(X, -1)

    def constants(self, values: Mapping[str, Number]) -> dict[int, Number]:
        """The constants by slot, at these values of the parameters."""
        return {slot: evaluate(formula, values) for slot, formula in self.inputs.items() if slot != self.x}
