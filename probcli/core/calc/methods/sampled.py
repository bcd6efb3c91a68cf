"""An integral over one variable, with what is left worked out afresh at each node.

It sees only the points that it visits, so it is first cut wherever its formula changes form or has a narrow peak.
"""

from collections.abc import Sequence

from probcli.core.calc.language.trees import variables
from probcli.core.calc.laws.kinds import Density, Named
from probcli.core.calc.methods.definite import require_smooth
from probcli.core.calc.methods.integrability import require_integrable
from probcli.core.calc.methods.outer import Outer, breakpoints, outer_variables, what_is_left, with_inner_symbol
from probcli.core.calc.methods.scope import Goal, Scope
from probcli.core.calc.methods.term_by_term import summed_series
from probcli.core.calc.methods.writing import density_of, integrals, over_region, total_law
from probcli.core.calc.regions.cells import Cell
from probcli.core.errors import NoMethod
from probcli.core.formula.closed import numbers_only
from probcli.core.formula.conditions import switches
from probcli.core.formula.expr import Sym
from probcli.core.numeric.numbers import is_finite, total
from probcli.core.numeric.quadrature import integrate
from probcli.core.numeric.real import Number, Real, precision

# Each level of a double integral aims at fewer digits, as its cost is the product of the two.
_OUTER_DIGITS = 15
# An integral that still fails at this working precision only gets slower at a higher one.
_MOST_DIGITS = 300
_FEWEST_NODES = 60


def nested(scope: Scope, goal: Goal) -> Sym:
    """A numerical integral or series over the best outer variable."""
    outer = next(iter(outer_variables(goal)), None)
    if outer is None or outer.has_letters:
        raise NoMethod
    require_integrable(scope, goal)
    if outer.law.is_whole:
        return summed_series(scope, goal, outer).written()
    value = total(_integral(scope, outer, cell) for cell in outer.cells)
    scope.context.has_sampled = True
    scope.use("quadrature")
    if isinstance(outer.law, Density):
        return scope.record(
            goal.name, "Integrate over the region", value, over_region(goal.laws, goal.integrand, goal.event)
        )
    title = f"Law of {total_law(goal)}, over {outer.name}"
    return scope.record(
        goal.name, title, value, *integrals(outer.law, with_inner_symbol(outer)), remark=density_of(outer.law)
    )


def _integral(scope: Scope, outer: Outer, cell: Cell) -> Number:
    if precision() > _MOST_DIGITS:
        raise NoMethod("The numbers are too extreme for numerical integration.")
    if not outer.inner_laws(cell):
        require_smooth(cell.tree)
    for switch in switches(cell.tree):
        if variables(switch) == [outer.name]:
            require_smooth(switch)
    law, points, inside = outer.law, breakpoints(outer, cell), what_is_left(scope, outer, cell, _FEWEST_NODES)
    points += _bulk(law, cell) if isinstance(law, Named) else []
    points += _peaks(outer, cell, points)
    if isinstance(law, Density):
        return integrate(inside, cell.low, cell.high, points, _OUTER_DIGITS)

    def integrand(x: Real) -> Number:
        height = law.density(x)
        return height * inside(x) if height else height

    with numbers_only():
        return integrate(integrand, cell.low, cell.high, points, _OUTER_DIGITS)


def _peaks(outer: Outer, cell: Cell, breaks: Sequence[Number]) -> list[Number]:
    """The values of the outer variable at which the nodes might step over something narrow."""
    from probcli.core.calc.regions.peaks import Axis, narrow_peaks

    factors, inner = [cell.tree], Axis("")
    for name, law in outer.inner_laws(cell).items():
        factors += law.weight() or law.trees
        inner = Axis(name, *outer.goal.box[name], law.is_whole)
    with numbers_only():
        return narrow_peaks(factors, Axis(outer.name, cell.low, cell.high, whole=False), inner, breaks)


def _bulk(law: Named, cell: Cell) -> list[Number]:
    """The law's landmarks. Far out, where there are none, the tail still has their scale."""
    if not law.landmarks or any(cell.low < x < cell.high for x in law.landmarks):
        return law.landmarks
    spread = law.landmarks[-1] - law.landmarks[0]
    return [end + side * spread for end, side in ((cell.low, 1), (cell.high, -1)) if is_finite(end)]
