"""Charts from block and braille characters. Every series and the marked event can be told apart with no colour."""

import math
from collections.abc import Callable
from itertools import cycle, groupby, pairwise
from operator import itemgetter

from rich.cells import cell_len
from rich.text import Text

from probcli.core.errors import shorten
from probcli.core.solution.blocks import Chart, Series
from probcli.render.axes import Axis, axes, is_labelled, points, spacing

_HEIGHT = 9
_MOST_BARS = 24
_COLOURS = ("cyan", "magenta", "yellow", "blue", "red")
_MARKED = "green"
_RISING, _WIDENING = " ▁▂▃▄▅▆▇█", " ▏▎▍▌▋▊▉█"
_BRAILLE, _BRAILLE_DOTS = 0x2800, ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))
_LINE = "⠒"


def draw_chart(chart: Chart, width: int, clean: Callable[[str], str]) -> list[Text]:
    """The lines of a chart. `clean` makes users' text fit to print."""
    glyphs = _glyphs(chart)
    keys = [(glyph, colour, series.name) for series, (glyph, colour) in zip(chart.series, glyphs, strict=True)]
    keys = keys if len(keys) > 1 else []
    if chart.marked_name and any(any(series.marked) for series in chart.series):
        keys.append(("█", _MARKED, chart.marked_name))
    legend = Text("   ").join(Text.assemble((glyph, colour), " " + clean(name)) for glyph, colour, name in keys)
    body = _sideways(chart, glyphs, width, clean) if is_labelled(chart) else _upright(chart, glyphs, width, clean)
    return [Text(clean(chart.title), "bold"), *body, *([legend] if keys else [])]


def _glyphs(chart: Chart) -> list[tuple[str, str]]:
    """Each series' character and colour. The last curve, as a rule the result, gets the fine line."""
    curves = [series for series in chart.series if series.kind == "curve"]
    bars = [series for series in chart.series if series.kind == "bars" or is_labelled(chart)]
    solid = len(bars) == len(chart.series) and not any(series.marked for series in bars)
    shades, marks = cycle("░▒▓"), cycle("•+xo*")

    def glyph(series: Series) -> str:
        if any(series is bar for bar in bars):
            return "█" if solid and series is bars[-1] else next(shades)
        return _LINE if curves and series is curves[-1] else next(marks)

    return [(glyph(series), colour) for series, colour in zip(chart.series, cycle(_COLOURS))]


def _sideways(chart: Chart, glyphs: list[tuple[str, str]], width: int, clean: Callable[[str], str]) -> list[Text]:
    labels = [shorten(clean(str(label)), width // 4) for label in chart.series[0].x]
    margin = max(map(cell_len, labels[:_MOST_BARS]), default=0)
    found = [{int(x): (y, marked) for x, y, marked in points(series)} for series in chart.series]
    longest = max((abs(y) for bars in found for y, _ in bars.values()), default=0.0) or 1.0
    lines = []
    for index, label in enumerate(labels[:_MOST_BARS]):
        for bars, (glyph, colour) in zip(found, glyphs, strict=True):
            y, marked = bars.get(index, (0.0, False))
            length = abs(y) / longest * max(1, width - margin - 14)
            if marked or glyph == "█":
                bar = "█" * int(length) + _WIDENING[round(length % 1 * 8)].strip()
            else:
                bar = glyph * round(length)
            name = label if bars is found[0] else ""
            start = name + " " * (margin - cell_len(name))
            lines.append(Text.assemble(start, (" │", "dim"), (bar, _MARKED if marked else colour), f" {y:.3g}"))
    return lines + [Text(f"and {len(labels) - _MOST_BARS:,} more", "dim")] * (len(labels) > _MOST_BARS)


class _Canvas:
    def __init__(self, x_axis: Axis, y_axis: Axis, width: int) -> None:
        self.x_axis, self.y_axis, self.width = x_axis, y_axis, width
        self.cells: dict[tuple[int, int], tuple[str, str]] = {}

    def across(self, x: float) -> float:
        return min(max(self.x_axis.share(x) * self.width, 0), self.width - 1e-6)

    def up(self, y: float) -> float:
        return min(max(self.y_axis.share(y) * _HEIGHT, 0), _HEIGHT - 1e-6)

    def fill(self, column: int, height: float, glyph: str, colour: str) -> None:
        for row in range(_HEIGHT):
            eighths = min(8, round((height - row) * 8))
            if glyph == "█" and (eighths > 0 or not row):
                self.cells[column, row] = _RISING[max(eighths, 1)], colour
            elif eighths >= 4 or (not row and eighths > 0):
                self.cells[column, row] = glyph if eighths >= 4 else "_", colour

    def bars(self, series: Series, glyph: str, colour: str, touching: bool) -> None:
        room = spacing(series) / (self.x_axis.high - self.x_axis.low) * self.width
        thickness = max(1, math.floor(room - 1 + 1e-6) if room >= 2 and not touching else math.ceil(room - 1e-6))
        for x, y, marked in sorted(points(series), key=lambda point: (point[2], point[1])):
            left = max(0, math.floor(self.across(x) - thickness / 2 + 0.501))
            for column in range(left, left + thickness if y else left):
                self.fill(column, self.up(y), "█" if marked else glyph, _MARKED if marked else colour)

    def dot(self, across: float, up: float, glyph: str, colour: str) -> None:
        cell = int(across), int(up)
        if glyph == _LINE:
            dots = ord(self.cells.get(cell, " ")[0]) - _BRAILLE
            dot = _BRAILLE_DOTS[int(across % 1 * 2)][int(up % 1 * 4)]
            glyph = chr(_BRAILLE + (dots | dot if 0 <= dots < 256 else dot))
        self.cells[cell] = glyph, colour

    def curve(self, series: Series, glyph: str, colour: str) -> None:
        shaded: dict[int, float] = {}
        line = [(self.across(x), self.up(y), marked) for x, y, marked in points(series)]
        for (x0, y0, marked0), (x1, y1, marked1) in pairwise(line + line[-1:]):
            steps = math.ceil(max(abs(x1 - x0) * 2, abs(y1 - y0) * (4 if glyph == _LINE else 1))) or 1
            for step in range(steps):
                x, y = x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps
                self.dot(x, y, glyph, colour)
                if marked0 and (marked1 or not step):
                    shaded[int(x)] = max(y, shaded.get(int(x), 0))
        for column, height in shaded.items():
            self.fill(column, height, "█", _MARKED)


def _upright(chart: Chart, glyphs: list[tuple[str, str]], width: int, clean: Callable[[str], str]) -> list[Text]:
    x_axis, y_axis, whole = axes(chart)
    digits = 3 if f"{y_axis.low:.3g}" != f"{y_axis.high:.3g}" else 10
    ends = {0: f"{y_axis.low:.{digits}g}", _HEIGHT - 1: f"{y_axis.high:.{digits}g}"}
    margin = max(map(len, ends.values())) + 1
    room = max(10, width - margin - 4)
    slots = max((round((x_axis.high - x_axis.low) / spacing(s)) for s in chart.series if s.kind == "bars"), default=0)
    # A whole number of columns for each bar keeps them even.
    histogram = any(series.kind == "curve" for series in chart.series)
    each = slots and min(room // slots, room if histogram else 8)
    canvas = _Canvas(x_axis, y_axis, each * slots or room)
    for series, (glyph, colour) in zip(chart.series, glyphs, strict=True):
        if series.kind == "points":
            for x, y, marked in points(series):
                canvas.dot(canvas.across(x), canvas.up(y), *(("█", _MARKED) if marked else (glyph, colour)))
        elif series.kind == "bars":
            canvas.bars(series, glyph, colour, touching=histogram)
        else:
            canvas.curve(series, glyph, colour)

    lines = [Text(clean(chart.y_label), "dim")]
    for row in reversed(range(_HEIGHT)):
        edge = f"{ends[row]} ┤" if row in ends else "│"
        cells = (canvas.cells.get((column, row), (" ", "")) for column in range(canvas.width))
        runs = (("".join(glyph for glyph, _ in run), colour) for colour, run in groupby(cells, itemgetter(1)))
        lines.append(Text.assemble((edge.rjust(margin + 1), "dim"), *runs))
    rule, labels = ["─"] * canvas.width, ""
    for value, label in x_axis.ticks(max(2, canvas.width // (4 if whole and x_axis.high < 100 else 8)), whole):
        column = int(canvas.across(value) - 1e-6)
        start = margin + 1 + column - (len(label) - 1) // 2
        if len(labels) < start and start + len(label) <= width:
            rule[column], labels = "┬", labels.ljust(start) + label
    name = clean(chart.x_label)
    return [
        *lines,
        Text(" " * margin + "└" + "".join(rule), "dim"),
        Text(labels, "dim"),
        Text(" " * max(0, margin + (canvas.width - cell_len(name)) // 2) + name, "dim"),
    ]
