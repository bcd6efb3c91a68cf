"""Charts from block and braille characters. Every series and the marked event can be told apart with no colour."""

import math
from collections.abc import Callable
from itertools import cycle, groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from probcli.core.errors import shorten
from probcli.core.solution.blocks import Chart, Series
from probcli.render.axes import Axis, axes, is_labelled, numeral, points, spacing

_FULL_HEIGHT, _SMALL_HEIGHT = 9, 5
_MOST_BARS = 24
_COLOURS = ("cyan", "magenta", "yellow", "blue", "red")
_RISING, _WIDENING = " ▁▂▃▄▅▆▇█", " ▏▎▍▌▋▊▉█"
_BRAILLE, _BRAILLE_DOTS = 0x2800, ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))
_LINE = "⠒"


Clean = Callable[[str], str]


class Pen(NamedTuple):
    """What a series is drawn with."""

    glyph: str
    colour: str


_MARKER = Pen("█", "green")


def draw_chart(chart: Chart, width: int, clean: Clean, small: bool) -> list[Text]:
    """The lines of a chart. `clean` makes users' text fit to print. A `small` one has no names on its axes."""
    pens = _pens(chart)
    title, legend = Text(clean(chart.title), "bold"), _legend(chart, pens, clean)
    if is_labelled(chart):
        body = _sideways(chart, pens, width, clean)
    elif small:
        body = _upright(chart, pens, width, _SMALL_HEIGHT)
    else:
        body = _upright(chart, pens, width, _FULL_HEIGHT)
        x_label = clean(chart.x_label).center(body[-2].cell_len)
        body = [Text(clean(chart.y_label), "dim"), *body, Text(x_label, "dim")]
    if small and title.cell_len + legend.cell_len + 3 <= width:
        return [Text.assemble(title, "   ", legend), *body]
    return [title, *body, legend]


def _legend(chart: Chart, pens: list[Pen], clean: Clean) -> Text:
    keys = [(pen, series.name) for series, pen in zip(chart.series, pens, strict=True)] if len(pens) > 1 else []
    if chart.marked_name and any(any(series.marked) for series in chart.series):
        keys.append((_MARKER, chart.marked_name))
    return Text("   ").join(Text.assemble(pen, " " + clean(name)) for pen, name in keys)


def _pens(chart: Chart) -> list[Pen]:
    """The last curve, as a rule the result, gets the fine line. The last bars are solid, unless more is drawn."""
    kinds = ["bars" if is_labelled(chart) else series.kind for series in chart.series]
    shades, marks = cycle("░▒▓"), cycle("•+xo*")
    glyphs = [next(shades if kind == "bars" else marks) for kind in kinds]
    if "curve" in kinds:
        glyphs[-1 - kinds[::-1].index("curve")] = _LINE
    if set(kinds) == {"bars"} and not any(series.marked for series in chart.series):
        glyphs[-1] = "█"
    return list(map(Pen, glyphs, cycle(_COLOURS)))


def _sideways(chart: Chart, pens: list[Pen], width: int, clean: Clean) -> list[Text]:
    """A line for each label and series."""
    labels = [shorten(clean(str(label)), width // 4) for label in chart.series[0].x[:_MOST_BARS]]
    margin = max(map(cell_len, labels), default=0)
    found = [{int(point.x): point for point in points(series)} for series in chart.series]
    longest = max((abs(point.y) for bars in found for point in bars.values()), default=0.0) or 1.0
    lines = []
    for index, label in enumerate(labels):
        for bars, pen in zip(found, pens, strict=True):
            _, y, marked = bars.get(index, (0, 0.0, False))
            bar = _bar(abs(y) / longest * max(1, width - margin - 14), _MARKER if marked else pen)
            lines.append(
                Text.assemble(label, " " * (margin - cell_len(label)), (" │", "dim"), bar, " " + numeral(y, 3))
            )
            label = ""
    if more := len(chart.series[0].x) - len(labels):
        lines.append(Text(f"and {more:,} more", "dim"))
    return lines


def _bar(length: float, pen: Pen) -> Text:
    if pen.glyph == "█":
        return Text("█" * int(length) + _WIDENING[round(length % 1 * 8)].strip(), pen.colour)
    return Text(pen.glyph * round(length), pen.colour)


class _Canvas:
    """A grid of characters, with row 0 at the bottom."""

    def __init__(self, x_axis: Axis, y_axis: Axis, width: int, height: int) -> None:
        self.x_axis, self.y_axis, self.width, self.height = x_axis, y_axis, width, height
        self.cells: dict[tuple[int, int], tuple[str, str]] = {}

    def across(self, x: float) -> float:
        return min(max(self.x_axis.share(x) * self.width, 0), self.width - 1e-6)

    def up(self, y: float) -> float:
        return min(max(self.y_axis.share(y) * self.height, 0), self.height - 1e-6)

    def fill(self, column: int, height: float, pen: Pen) -> None:
        """A column that is too low to see is still marked, in the bottom row."""
        for row in range(max(1, math.ceil(height))):
            eighths = min(8, round((height - row) * 8))
            if pen.glyph == "█" and (eighths or not row):
                self.cells[column, row] = _RISING[max(eighths, 1)], pen.colour
            elif eighths >= 4:
                self.cells[column, row] = pen
            elif not row:
                self.cells[column, row] = "_", pen.colour

    def bars(self, series: Series, pen: Pen, touching: bool) -> None:
        room = spacing(series) / self.x_axis.span * self.width
        thickness = max(1, math.floor(room - 1 + 1e-6) if room >= 2 and not touching else math.ceil(room - 1e-6))
        # Where bars share a column, the marked and the tall ones are on top.
        for x, y, marked in sorted(points(series), key=lambda point: (point.marked, point.y)):
            left = max(0, math.floor(self.across(x) - thickness / 2 + 0.501))
            for column in range(left, left + thickness if y else left):
                self.fill(column, self.up(y), _MARKER if marked else pen)

    def dot(self, across: float, up: float, pen: Pen) -> None:
        cell, glyph = (int(across), int(up)), pen.glyph
        if glyph == _LINE:
            dots = ord(self.cells.get(cell, " ")[0]) - _BRAILLE
            dot = _BRAILLE_DOTS[int(across % 1 * 2)][int(up % 1 * 4)]
            glyph = chr(_BRAILLE + (dots | dot if 0 <= dots < 256 else dot))
        self.cells[cell] = glyph, pen.colour

    def curve(self, series: Series, pen: Pen) -> None:
        shaded: dict[int, float] = {}
        line = [(self.across(x), self.up(y), marked) for x, y, marked in points(series)]
        for (x0, y0, marked0), (x1, y1, marked1) in pairwise(line + line[-1:]):
            steps = math.ceil(max(abs(x1 - x0) * 2, abs(y1 - y0) * (4 if pen.glyph == _LINE else 1))) or 1
            for step in range(steps):
                x, y = x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps
                self.dot(x, y, pen)
                if marked0 and (marked1 or not step):
                    shaded[int(x)] = max(y, shaded.get(int(x), 0))
        for column, height in shaded.items():
            self.fill(column, height, _MARKER)

    def draw(self, series: Series, pen: Pen, touching: bool) -> None:
        if series.kind == "bars":
            self.bars(series, pen, touching)
        elif series.kind == "curve":
            self.curve(series, pen)
        else:
            for x, y, marked in points(series):
                self.dot(self.across(x), self.up(y), _MARKER if marked else pen)

    def row(self, row: int) -> Text:
        cells = (self.cells.get((column, row), (" ", "")) for column in range(self.width))
        runs = (("".join(glyph for glyph, _ in run), colour) for colour, run in groupby(cells, itemgetter(1)))
        return Text.assemble(*runs)


def _upright(chart: Chart, pens: list[Pen], width: int, height: int) -> list[Text]:
    """The rows of the plot, the x axis, and its numbers."""
    x_axis, y_axis, whole = axes(chart)
    digits = 3 if numeral(y_axis.low, 3) != numeral(y_axis.high, 3) else 10
    ends = {0: numeral(y_axis.low, digits), height - 1: numeral(y_axis.high, digits)}
    margin = max(map(len, ends.values())) + 1
    is_histogram = any(series.kind == "curve" for series in chart.series)
    canvas = _Canvas(x_axis, y_axis, _even_width(chart, x_axis, max(10, width - margin - 4), is_histogram), height)
    for series, pen in zip(chart.series, pens, strict=True):
        canvas.draw(series, pen, touching=is_histogram)
    lines = []
    for row in reversed(range(height)):
        edge = f"{ends[row]} ┤" if row in ends else "│"
        lines.append(Text.assemble((edge.rjust(margin + 1), "dim"), canvas.row(row)))
    return lines + _x_axis(canvas, whole, margin, width)


def _even_width(chart: Chart, x_axis: Axis, room: int, is_histogram: bool) -> int:
    """A whole number of columns for each bar keeps them even."""
    slots = max((round(x_axis.span / spacing(series)) for series in chart.series if series.kind == "bars"), default=0)
    if not 0 < slots <= room:
        return room
    return slots * min(room // slots, room if is_histogram else 8)


def _x_axis(canvas: _Canvas, whole: bool, margin: int, width: int) -> list[Text]:
    rule, labels = ["─"] * canvas.width, ""
    columns_per_tick = 4 if whole and canvas.x_axis.high < 100 else 8
    for value, label in canvas.x_axis.ticks(max(2, canvas.width // columns_per_tick), whole):
        column = int(canvas.across(value) - 1e-6)
        start = margin + 1 + column - (len(label) - 1) // 2
        if len(labels) < start and start + len(label) <= width:
            rule[column], labels = "┬", labels.ljust(start) + label
    return [Text(" " * margin + "└" + "".join(rule), "dim"), Text(labels, "dim")]
