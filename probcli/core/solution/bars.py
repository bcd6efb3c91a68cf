"""A chart of bars by label."""

from collections.abc import Mapping

from probcli.core.numeric.numbers import to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart, Series


def bar_chart(
    title: str, series: Mapping[str, Mapping[str, Number]], x_label: str = "", y_label: str = "probability"
) -> Chart:
    """Each of the `series` has a name, and a height for every label."""
    bars = (Series(name, "bars", list(heights), [*map(to_float, heights.values())]) for name, heights in series.items())
    return Chart(title, x_label, y_label, tuple(bars))
