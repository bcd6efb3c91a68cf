"""A chart as PNG, SVG or PDF, through matplotlib."""

import warnings
from pathlib import Path
from typing import Any

from probcli.core.errors import InputError, shorten
from probcli.core.solution.blocks import Chart
from probcli.core.solution.solution import Solution
from probcli.render.axes import axes, is_labelled, points, spacing
from probcli.render.characters import printable

_FORMATS = (".png", ".svg", ".pdf")
_COLOURS = ("#4878a8", "#a05195", "#3d8f63", "#8c6d31", "#555555")
_MARKED = "#e8743b"


def save_chart(solution: Solution, file: str) -> None:
    """Save the solution's last chart, which is the one nearest the answer."""
    path = Path(file)
    chart = next((block for block in reversed(solution.blocks()) if isinstance(block, Chart)), None)
    if chart is None:
        raise InputError("--save-plot: This problem has no chart.")
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"--save-plot {path}: The name must end in .png, .svg or .pdf.")
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator
    except ImportError:
        raise InputError("--save-plot needs the plot extra: run pip install '.[plot]' in probcli's folder.") from None

    # A $ in a label is a dollar sign, and a character that the font lacks is no reason for a warning.
    with rc_context({"text.parse_math": False, "svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(7, 4.2), dpi=150, layout="constrained")
        plot = figure.subplots()
        bars = [index for index, series in enumerate(chart.series) if series.kind == "bars"]
        keys: dict[str, Any] = {}
        for index, series in enumerate(chart.series):
            colour = _COLOURS[index % len(_COLOURS)]
            xs, ys, marks = ([point[i] for point in points(series)] for i in range(3))
            event = [x for x, mark in zip(xs, marks, strict=True) if mark], [y for _, y, m in points(series) if m]
            if series.kind == "bars":
                width = 0.88 * spacing(series) / len(bars)
                shift = (bars.index(index) - (len(bars) - 1) / 2) * width
                alpha = 1 if len(bars) == len(chart.series) else 0.5
                drawn: object = plot.bar([x + shift for x in xs], ys, width, color=colour, alpha=alpha)
                marked: object = plot.bar([x + shift for x in event[0]], event[1], width, color=_MARKED)
            elif series.kind == "curve":
                (drawn,) = plot.plot(xs, ys, color=colour)
                marked = plot.fill_between(xs, ys, where=[bool(mark) for mark in marks], color=_MARKED, alpha=0.7)
            else:
                drawn = plot.scatter(xs, ys, s=16, color=colour, zorder=3)
                marked = plot.scatter(*event, s=36, color=_MARKED, zorder=4)
            keys |= {series.name: drawn} if len(chart.series) > 1 else {}
            keys |= {chart.marked_name: marked} if any(marks) and chart.marked_name else {}

        _, y_axis, whole = axes(chart)
        if is_labelled(chart):
            labels = [shorten(printable(str(label)), 20) for label in chart.series[0].x]
            crowded = sum(map(len, labels)) > 60
            plot.set_xticks(range(len(labels)), labels, rotation=45 * crowded, ha="right" if crowded else "center")
        elif whole:
            plot.xaxis.set_major_locator(MaxNLocator(integer=True))
        if y_axis.low == 0:
            plot.set_ylim(bottom=0)
        plot.set(title=printable(chart.title), xlabel=printable(chart.x_label), ylabel=printable(chart.y_label))
        plot.spines[["top", "right"]].set_visible(False)
        if keys:
            plot.legend(keys.values(), map(printable, keys), frameon=False)
        try:
            figure.savefig(path)
        except OSError as problem:
            raise InputError(f"--save-plot {path}: {problem.strerror}.") from None
