"""A chart as PNG, SVG or PDF, through matplotlib."""

import warnings
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

from probcli.core.errors import InputError, shorten
from probcli.core.solution.blocks import Chart, Series
from probcli.core.solution.solution import Solution
from probcli.render.axes import axes, bar_place, is_labelled, points
from probcli.render.characters import printable

_FORMATS = (".png", ".svg", ".pdf")
_COLOURS = ("#4878a8", "#a05195", "#3d8f63", "#8c6d31", "#555555")
_MARKED = "#e8743b"
# It comes with matplotlib.
_DEFAULT_FONT = "DejaVu Sans"


def save_chart(solution: Solution, file: str, title: str = "") -> list[str]:
    """Save the solution's last chart, which is the one nearest the answer. Returns notes on what it cannot show."""
    path = Path(file)
    chart = next((block for block in reversed(solution.blocks()) if isinstance(block, Chart)), None)
    if chart is None:
        raise InputError("--save-plot: This problem has no chart.")
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"--save-plot {path}: The name must end in .png, .svg or .pdf.")
    try:
        from matplotlib import style
    except ImportError:
        raise InputError("--save-plot needs the plot extra: run pip install '.[plot]' in probcli's folder.") from None

    chart = chart._replace(title=title or chart.title)
    fonts, lacking = _fonts_for(_words(chart))
    # The user's matplotlibrc has no say, and a $ in a label is a dollar sign.
    settings = {"font.family": fonts, "text.parse_math": False, "svg.fonttype": "none"}
    with style.context(["default", settings]), warnings.catch_warnings(action="ignore"):
        try:
            _figure(chart).savefig(path)
        except OSError as problem:
            raise InputError(f"--save-plot {path}: {problem.strerror}.") from None
    return _notes(chart, lacking)


def _notes(chart: Chart, lacking: set[str]) -> list[str]:
    notes = []
    if lacking:
        notes.append(f"No installed font has {shorten(' '.join(sorted(lacking)))}, so the plot shows boxes there.")
    if undrawn := sum(len(series.y) - len(list(points(series))) for series in chart.series if series.kind != "curve"):
        notes.append(f"The plot cannot show values beyond 1e300, of which there are {undrawn}.")
    return notes


def _words(chart: Chart) -> str:
    labels = [x for series in chart.series for x in series.x if isinstance(x, str)]
    names = [series.name for series in chart.series]
    return printable("".join([chart.title, chart.x_label, chart.y_label, chart.marked_name, *names, *labels]))


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Installed fonts that between them have the characters of `text`, and the characters that none has."""
    from matplotlib.font_manager import fontManager

    def preference(font: Any) -> tuple[bool, ...]:
        return font.name != _DEFAULT_FONT, "Sans" not in font.name, "Mono" in font.name, font.weight != 400

    # The Last Resort font has a box for every character.
    installed = [font for font in fontManager.ttflist if font.style == "normal" and "Last Resort" not in font.name]
    names, lacking = [], set(text) | {"0"}
    for font in sorted(installed, key=preference):
        if found := _glyphs_in(font.fname, lacking):
            names.append(font.name)
            lacking -= found
        if not lacking:
            break
    return names, lacking


def _glyphs_in(font_file: str, characters: Iterable[str]) -> set[str]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(font_file)
    except (OSError, RuntimeError):  # matplotlib's list of fonts may be out of date.
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}


def _figure(chart: Chart) -> Any:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.2), dpi=150, layout="constrained")
    plot = figure.subplots()
    keys: dict[str, Any] = {}
    for series, colour in zip(chart.series, cycle(_COLOURS)):
        whole, marked = _draw(plot, chart, series, colour)
        if len(chart.series) > 1:
            keys[series.name] = whole
        if chart.marked_name and any(series.marked):
            keys[chart.marked_name] = marked
    _set_axes(plot, chart)
    if keys:
        # Inside the axes, it could hide data.
        figure.legend(keys.values(), map(printable, keys), loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw(plot: Any, chart: Chart, series: Series, colour: str) -> tuple[object, object]:
    """Draw a series, and return what stands for it and for its marked part in a legend."""
    import numpy as np

    xs, ys, marks = np.array(list(points(series))).reshape(-1, 3).T
    marked = marks > 0
    if series.kind == "curve":
        (line,) = plot.plot(xs, ys, color=colour)
        return line, plot.fill_between(xs, ys, where=marked, color=_MARKED, alpha=0.7)
    if series.kind == "points":
        dots = plot.scatter(xs, ys, s=16, color=colour, zorder=3, clip_on=False)
        return dots, plot.scatter(xs[marked], ys[marked], s=36, color=_MARKED, zorder=4, clip_on=False)
    shift, width = bar_place(chart, series)
    alpha = 1 if all(other.kind == "bars" for other in chart.series) else 0.5
    # An edge keeps a bar in sight when it is narrower or lower than a dot.
    bars = plot.bar(xs + shift, ys, width, color=colour, alpha=alpha, edgecolor=colour, linewidth=0.5 * (ys != 0))
    return bars, plot.bar(xs[marked] + shift, ys[marked], width, color=_MARKED)


def _set_axes(plot: Any, chart: Chart) -> None:
    from matplotlib.ticker import MaxNLocator

    _, y_axis, whole = axes(chart)
    if is_labelled(chart):
        labels = [shorten(printable(str(label)), 20) for label in chart.series[0].x]
        slanted = {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 60 else {}
        plot.set_xticks(range(len(labels)), labels, **slanted)
    elif whole:
        plot.xaxis.set_major_locator(MaxNLocator(integer=True))
    if y_axis.low == 0:
        plot.set_ylim(bottom=0)
    plot.set(title=printable(chart.title), xlabel=printable(chart.x_label), ylabel=printable(chart.y_label))
    plot.spines[["top", "right"]].set_visible(False)
