"""The chart of what a probability is about, with the event marked."""

from contextlib import suppress
from fractions import Fraction

from probcli.core.calc.derived.curves import height_of, points_to_draw
from probcli.core.calc.language.trees import IF, ONE, fold, variables, written
from probcli.core.calc.laws.kinds import Density, FiniteLaw, Laws, Named, involved
from probcli.core.calc.laws.outcomes import law_if_finite
from probcli.core.calc.laws.values import holds_letters
from probcli.core.calc.methods.areas import interval
from probcli.core.calc.regions.cells import cells
from probcli.core.dist.charts import chart
from probcli.core.errors import NoMethod
from probcli.core.formula.closed import numbers_only
from probcli.core.formula.conditions import COMPARISONS, switches, without_sets
from probcli.core.formula.expr import Expr
from probcli.core.numeric.numbers import is_finite, to_float
from probcli.core.numeric.real import real
from probcli.core.solution.blocks import Chart, Series

_FEWEST_BARS, _MOST_BARS = 3, 64
_MOST_OUTCOMES = 200_000


def event_chart(laws: Laws, event: Expr) -> Chart | None:
    """Where the event is about one quantity, such as X or X + Y, and has no letters."""
    event = fold(event)
    used, subjects = involved(laws, variables(event)), _subjects(event)
    if len(subjects) != 1 or holds_letters(used, event):
        return None
    law = used[0]
    if len(used) == 1 and isinstance(law, Named) and not (law.table and len(law.table.rows) <= _MOST_BARS):
        return _of_family(law, event)
    if len(used) == 1 and isinstance(law, Density):
        return _of_density(law, event)
    with suppress(NoMethod):
        if joint := law_if_finite([*subjects, event], laws, _MOST_OUTCOMES):
            return _of_table(joint, subjects[0], event)
    return None


def _subjects(event: Expr) -> list[Expr]:
    """The random sides of the event's comparisons."""
    comparisons = [switch for switch in switches(without_sets(event)) if switch.name in COMPARISONS]
    return list(dict.fromkeys(side for switch in comparisons for side in switch.args if variables(side)))


def _of_family(law: Named, event: Expr) -> Chart | None:
    found = cells(IF(event, 1, 0), law.names[0], *law.span(), law.family.discrete)
    if len(found) != 1 or found[0].tree != ONE:
        return None
    return chart(law.distribution, interval(law, found[0], event), law.names[0], written(event))


def _of_density(law: Density, event: Expr) -> Chart | None:
    """A density of one variable that was typed, over the stretch on which it can be seen."""
    if len(law.names) > 1 or law.whole:
        return None
    name, tree = law.names[0], law.height
    ends = [end for cell in cells(tree, name, *law.span(name), False) for end in cell[:2] if is_finite(end)]
    with numbers_only():
        height, holds = height_of(tree, name), height_of(event, name)
        xs = points_to_draw(height, [Fraction(real(end).mid) for end in ends])
        series = Series(
            name, "curve", list(map(float, xs)), [to_float(height(x)) for x in xs], [bool(holds(x)) for x in xs]
        )
    return Chart(f"Density of {name}", name, "density", (series,), written(event))


def _of_table(joint: FiniteLaw, subject: Expr, event: Expr) -> Chart | None:
    """Each row of `joint` is a value of the subject, and whether the event holds there."""
    if len(joint.rows) < _FEWEST_BARS or any(isinstance(x, str | None) for x, _ in joint.rows):
        return None
    rows, name = sorted(joint.rows), written(subject)
    xs, ys = [to_float(x) for x, _ in rows], [to_float(joint.probability(row)) for row in rows]
    series = Series(name, "bars" if len(rows) <= _MOST_BARS else "curve", xs, ys, [bool(truth) for _, truth in rows])
    return Chart(f"Distribution of {name}", name, "probability", (series,), written(event))
