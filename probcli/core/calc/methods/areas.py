"""The probability that a member of a family lies in some ranges, through its cdf or its pmf."""

from probcli.core.calc.language.trees import compiled, variables
from probcli.core.calc.laws.kinds import Named
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.regions.cells import Cell, cells
from probcli.core.dist.probability import of_event
from probcli.core.errors import NoMethod
from probcli.core.families.event import Event
from probcli.core.formula.algebra import combination
from probcli.core.formula.conditions import switches
from probcli.core.formula.expr import Expr, Num, Sym, nodes
from probcli.core.numeric.numbers import is_finite, is_lettered, total
from probcli.core.numeric.real import INF, Number

# A die with no more faces than this is better counted.
_MOST_FACES_COUNTED = 100


def by_cdf(scope: Scope, goal: Goal) -> Sym:
    """One member of a family, and an integrand that is constant on each of a few ranges."""
    law, found = ranges_of(goal)
    if not all(isinstance(cell.tree, Num) for cell in found):
        raise NoMethod
    scope.use("the pmf" if found and all(cell.low == cell.high for cell in found) else "the cdf")
    if not found:
        return _never(scope, goal, law)
    events = [(cell.tree.value, interval(law, cell, goal.event)) for cell in found]
    if not scope.shown:
        return Sym("", total(height * chance_of(scope, law, event).value for height, event in events))
    return _shown(scope, goal, law, events)


def _never(scope: Scope, goal: Goal, law: Named) -> Sym:
    is_point = law.is_continuous and any(switch.name == "=" for switch in switches(goal.event))
    remark = "A single point has no area under a density." if is_point else None
    return scope.work.let(goal.name, 0, "An event of probability 0", remark=remark)


def _shown(scope: Scope, goal: Goal, law: Named, events: list[tuple[Number, Event]]) -> Sym:
    if len(events) > 1 or events[0][0] != 1:
        formula = combination((height, chance_of(scope, law, event)) for height, event in events)
        return scope.work.let(goal.name, formula, "Add the ranges")
    event = events[0][1]
    if event == Event():
        return scope.work.let(goal.name, 1, "A certain event")
    symbol = f"P({event.text(law.names[0])})"
    if not goal.name.startswith((symbol, symbol[:-1] + " |")):
        scope.work.state("As a range", goal.name, symbol)
    return chance_of(scope, law, event)


def ranges_of(goal: Goal) -> tuple[Named, list[Cell]]:
    """The goal's only law, and its cells. It declines for a short table, which is better gone through."""
    law = goal.law
    if not isinstance(law, Named):
        raise NoMethod
    low, high = law.span()
    is_die = law.family.flat and law.is_whole and not law.has_letters and high - low < _MOST_FACES_COUNTED
    if is_die or (variables(goal.integrand) and not law.is_long and law.table):
        raise NoMethod
    return law, cells(goal.tree, law.names[0], low, high, law.is_whole)


def interval(law: Named, cell: Cell, event: Expr) -> Event:
    """A cell as an event, with its ends open or closed as the question has them."""
    least, greatest = law.span()
    if law.is_whole and cell.low == cell.high:
        return Event(cell.low, cell.high)
    low, high = -INF if cell.low == least else cell.low, INF if cell.high == greatest else cell.high
    if law.is_continuous:
        holds = compiled(event, law.names)
        return Event(low, high, *(is_finite(end) and not holds([end]) for end in (low, high)))
    return _as_typed(low, high, event)


def _as_typed(low: Number, high: Number, event: Expr) -> Event:
    """X > 3 stays so, and does not become X ≥ 4."""
    typed = [node.number for node in nodes(event) if isinstance(node, Num)]
    low_open, high_open = low - 1 in typed and low not in typed, high + 1 in typed and high not in typed
    return Event(low - low_open, high + high_open, low_open, high_open)


def chance_of(scope: Scope, law: Named, event: Event) -> Sym:
    """P(event), worked once in a scope."""
    if (law, event) not in scope.found:
        if scope.shown or law.has_letters or is_lettered(event.low) or is_lettered(event.high):
            scope.found[law, event] = of_event(scope.work, law.distribution, event, law.names[0])
        else:
            scope.found[law, event] = Sym("", law.for_sums.distribution.probability(event))
    return scope.found[law, event]
