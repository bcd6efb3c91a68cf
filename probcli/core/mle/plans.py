"""Formulas in sums over the data, taken apart once for all the points and groups at which they are computed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from probcli.core.formula.expr import Call, Expr, Sym, nodes, sum_of
from probcli.core.mle.solving import replaced
from probcli.core.mle.sums import DataSum, statistic_of, statistics_in

_MOST_PLANS = 200
_COSTLY = ("ln Γ", "ψ", "ψ′")


class Plan(NamedTuple):
    """The `formulas` with a symbol for each of their `statistics`, and for the costly `functions` that they share."""

    statistics: dict[str, DataSum]
    functions: dict[str, Expr]
    formulas: list[Expr]


class Plans:
    """`abbreviations` are spelled out inside the statistics."""

    def __init__(self, abbreviations: Mapping[Sym, Expr]) -> None:
        self._abbreviations = abbreviations
        # By the formulas' identity, as comparing them costs more than computing them. Holding them keeps it theirs.
        self._known: dict[tuple[int, ...], tuple[Plan, tuple[Expr, ...]]] = {}

    def of(self, formulas: Sequence[Expr]) -> Plan:
        key = tuple(map(id, formulas))
        if key not in self._known:
            if len(self._known) > _MOST_PLANS:
                self._known.clear()
            self._known[key] = self._made(formulas), tuple(formulas)
        return self._known[key][0]

    def _made(self, formulas: Sequence[Expr]) -> Plan:
        slots = {call: Sym(f"#{k}") for k, call in enumerate(statistics_in(formulas))}
        statistics = {slot.name: statistic_of(replaced(call, self._abbreviations)) for call, slot in slots.items()}
        rest = [replaced(formula, slots) for formula in formulas]
        costly = [node for node in nodes(sum_of(rest)) if isinstance(node, Call) and node.name in _COSTLY]
        shared = {call: Sym(f"##{k}") for k, call in enumerate(dict.fromkeys(costly))}
        functions: dict[str, Expr] = {slot.name: call for call, slot in shared.items()}
        return Plan(statistics, functions, [replaced(formula, shared) for formula in rest])
