"""The distribution of each of two variables, given the other."""

from probcli.core.formula.expr import Num, Sym
from probcli.core.joint.grids import grid
from probcli.core.joint.table import Joint
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number
from probcli.core.solution.bars import bar_chart
from probcli.core.solution.blocks import Cell, Chart, Table, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

_MOST_BARS = 20


def conditionals(work: Work, joint: Joint) -> None:
    """Answer `conditional`, both ways round."""
    first, second = joint.names
    _condition(work, joint, first, second)
    _condition(work, joint, second, first)
    if len(joint.levels[first]) * len(joint.levels[second]) <= _MOST_BARS:
        work.extra(lambda: _chart(joint, second, first))


def _chance(joint: Joint, levels: dict[str, str], given: str) -> Number | None:
    """The probability of the cell at `levels`, if its level of `given` is known; None if that is impossible."""
    margin = joint.marginals[given][levels[given]]
    return divide(joint.chance(tuple(levels[name] for name in joint.names)), margin) if margin else None


def _condition(work: Work, joint: Joint, name: str, given: str) -> None:
    for level in joint.levels[name]:
        found = {at: _chance(joint, {name: level, given: at}, given) for at in joint.levels[given]}
        work.answer(("conditional", name, level, given), found)
    if never := [level for level, p in joint.marginals[given].items() if not p]:
        work.note("Nothing can be conditioned on levels of {} that have probability 0: {}.", given, listed(never))
    work.show(lambda: _table(joint, name, given), f"conditional.{name}")


def _table(joint: Joint, name: str, given: str) -> Table:
    def cell(*outcome: str) -> Cell:
        chance = _chance(joint, dict(zip(joint.names, outcome, strict=True)), given)
        return None if chance is None else Num(chance)

    def whole(level: str) -> Cell:
        return 1 if joint.marginals[given][level] else None

    symbol = Sym(f"P({name} | {given})")
    if given == joint.names[0]:
        return grid(joint, say("{}: each cell over its row's total", symbol), cell, right=whole)
    return grid(joint, say("{}: each cell over its column's total", symbol), cell, bottom=whole)


def _chart(joint: Joint, name: str, given: str) -> Chart:
    def heights(at: str) -> dict[str, Number]:
        return {level: _chance(joint, {name: level, given: at}, given) or 0 for level in joint.levels[name]}

    possible = [at for at, p in joint.marginals[given].items() if p]
    return bar_chart(f"{name} given {given}", {f"{given} = {at}": heights(at) for at in possible})
