"""The law of any expressions in finite variables, by going through the outcomes.

The variables are taken one at a time, and outcomes that look alike to the rest of the expression are merged.
For a sum that is convolution, and it does as much for a maximum, a count, or several of them at once.
"""

import math
from collections.abc import Mapping, Sequence

from probcli.core.calc.language.trees import ASSOCIATIVE, Compiled, compiled, variables
from probcli.core.calc.laws.kinds import FiniteLaw, Law, Laws, Row, involved
from probcli.core.errors import Limit, NoMethod
from probcli.core.formula.expr import Call, Expr, Sym
from probcli.core.numeric.clock import paced
from probcli.core.numeric.real import Number

OUTCOMES = Limit(1_200_000, "outcomes to go through, after merging those alike (one with a long fraction counts more)")

# Multiplying whole numbers whose lengths in bits have this product takes as long as the rest of an outcome's work.
_BITS_OF_AN_OUTCOME = 2_000_000


def tables_of(laws: Sequence[Law], *trees: Expr) -> list[FiniteLaw] | None:
    """The laws as tables of just the variables in the trees, if they are all finite."""
    names = variables(*trees)
    tables = list(filter(None, (law.margin(names) for law in laws)))
    return tables if len(tables) == len(laws) else None


def law_if_finite(trees: Sequence[Expr], laws: Laws, most: int = OUTCOMES.most) -> FiniteLaw | None:
    """The `joint_law` of the trees, if all the variables that they depend on are finite."""
    tables = tables_of(involved(laws, variables(*trees)), *trees)
    return None if tables is None else joint_law(trees, tables, most)


def joint_law(trees: Sequence[Expr], tables: Sequence[FiniteLaw], most: int = OUTCOMES.most) -> FiniteLaw:
    """The law of the trees' values, in a table whose variables have no names. Past `most` outcomes it declines."""
    states: dict[Row, Number] = {(): 1}
    names: list[str] = []
    steps = bits = 0
    for table, following in zip(tables, [*tables[1:], None], strict=False):
        length = table.denominator.bit_length()
        steps += len(states) * len(table.rows) * (1 + bits * length // _BITS_OF_AN_OUTCOME)
        bits += length
        if steps > most:
            raise NoMethod(str(OUTCOMES.error()))
        names += table.names
        slots: dict[Expr, Sym] = {}
        trees = [_set_aside(tree, set(names), slots, following is None) for tree in trees]
        most_states = (most - steps) // len(following.rows) if following else most
        states = _merged(states, table.rows, [compiled(part, names) for part in slots], most_states)
        names = [slot.name for slot in slots.values()]
    rows = _merged(states, {(): 1}, [compiled(tree, names) for tree in trees], most)
    return FiniteLaw((), rows, math.prod(table.denominator for table in tables), all(table.counted for table in tables))


def _merged(
    states: Mapping[Row, Number], rows: Mapping[Row, Number], parts: Sequence[Compiled], most: int
) -> dict[Row, Number]:
    """Every state followed by every row, gathered by the values of the `parts`."""
    merged: dict[Row, Number] = {}
    for state, weight in paced(states.items()):
        if len(merged) > most:
            raise NoMethod(str(OUTCOMES.error()))
        for row, share in rows.items():
            values = state + row
            key = tuple([part(values) for part in parts])
            merged[key] = merged.get(key, 0) + weight * share
    return merged


def _set_aside(tree: Expr, known: set[str], slots: dict[Expr, Sym], is_last: bool) -> Expr:
    """The tree with a slot in place of each largest part that depends on the known variables alone.

    After the last variable, a function of one part, such as ln(X + Y), waits until the outcomes have been merged.
    """
    args = tree.args if isinstance(tree, Call) else ()
    ready = [arg for arg in args if _is_ready(arg, known)]
    if _is_ready(tree, known) and not (is_last and len(ready) == 1):
        return slots.setdefault(tree, Sym(f"\0{len(slots)}"))
    if not isinstance(tree, Call):
        return tree
    if tree.name in ASSOCIATIVE and len(ready) > 1:
        args = (tree.operator(*ready), *(arg for arg in args if arg not in ready))
    return tree.operator(*(_set_aside(arg, known, slots, is_last) for arg in args))


def _is_ready(part: Expr, known: set[str]) -> bool:
    names = variables(part)
    return bool(names) and known.issuperset(names)
