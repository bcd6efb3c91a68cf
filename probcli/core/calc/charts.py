"""The chart of what a probability is about, with the event marked."""

from probcli.core.calc.language.trees import IF, ONE, NoMethod, fold, variables, written
from probcli.core.calc.laws.kinds import Laws, Named, involved
from probcli.core.calc.laws.outcomes import joint_law, tables_of
from probcli.core.calc.methods.areas import interval
from probcli.core.calc.regions.cells import cells
from probcli.core.calc.regions.switches import switches, without_sets
from probcli.core.dist.charts import chart
from probcli.core.formula.expr import Expr
from probcli.core.numeric.numbers import divide, to_float
from probcli.core.solution.blocks import Chart, Series

_FEWEST_BARS, _MOST_BARS = 3, 64
_MOST_OUTCOMES = 200_000


def event_chart(laws: Laws, event: Expr) -> Chart | None:
    """Where the event is about one quantity, such as X or X + Y."""
    event = fold(event)
    comparisons = [switch for switch in switches(without_sets(event)) if switch.name not in ("abs", "min", "max")]
    subjects = list(dict.fromkeys(side for switch in comparisons for side in switch.args if variables(side)))
    if len(subjects) != 1:
        return None
    used, (subject,) = involved(laws, variables(event)), subjects
    law = used[0]
    if len(used) == 1 and isinstance(law, Named) and not (law.table and len(law.table.rows) <= _MOST_BARS):
        found = cells(IF(event, 1, 0), law.names[0], *law.span(), law.family.discrete)
        if len(found) != 1 or found[0].tree != ONE:
            return None
        return chart(law.distribution, interval(law, found[0], event), law.names[0], written(event))
    try:
        tables = tables_of(used, event)
        joint = joint_law([subject, event], tables, most=_MOST_OUTCOMES) if tables else None
    except NoMethod:
        return None
    if joint is None or len(joint.rows) < _FEWEST_BARS or any(isinstance(x, str | None) for x, _ in joint.rows):
        return None
    rows = sorted(joint.rows)
    xs, ys = [to_float(x) for x, _ in rows], [to_float(divide(joint.rows[row], joint.denominator)) for row in rows]
    series = Series(
        written(subject), "bars" if len(rows) <= _MOST_BARS else "curve", xs, ys, [bool(t) for _, t in rows]
    )
    return Chart(f"Distribution of {written(subject)}", written(subject), "probability", (series,), written(event))
