"""A chart in LaTeX's own `picture` environment, which needs no package but `color`."""

from collections.abc import Sequence
from itertools import cycle, pairwise

from probcli.core.errors import shorten
from probcli.core.solution.blocks import Chart, Series
from probcli.render.axes import Point, axes, bar_place, is_labelled, points
from probcli.render.tex import prose

_COLOURS = ("0.28,0.47,0.66", "0.63,0.32,0.58", "0.24,0.56,0.39", "0.55,0.43,0.19")
_MARKED = "0.91,0.45,0.23"
_WIDTH, _HEIGHT, _MARGIN = 330, 110, 45


class Picture:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.x_axis, self.y_axis, self.whole = axes(chart)

    def latex(self) -> str:
        """The picture, and its legend below."""
        coloured = list(zip(self.chart.series, cycle(_COLOURS)))
        drawn = [line for series, colour in coloured for line in self._series(series, colour)]
        frame = f"({_WIDTH + _MARGIN},{_HEIGHT + 40})({-_MARGIN},-24)"
        picture = "\n".join([rf"\begin{{picture}}{frame}", *drawn, *self._axes(), r"\end{picture}"])
        keys = {series.name: colour for series, colour in coloured} if len(coloured) > 1 else {}
        if self.chart.marked_name and any(any(series.marked) for series in self.chart.series):
            keys[self.chart.marked_name] = _MARKED
        return picture + _legend(keys)

    def _series(self, series: Series, colour: str) -> list[str]:
        line = list(points(series))
        if series.kind == "curve":
            return self._curve(line, colour)
        if series.kind == "points":
            return [rf"\put{self._at(x, y)}{{\color[rgb]{{{colour}}}\circle*{{2}}}}" for x, y, _ in line]
        shift, width = bar_place(self.chart, series)
        return [self._column(x + shift - width / 2, y, width, _MARKED if marked else colour) for x, y, marked in line]

    def _curve(self, line: Sequence[Point], colour: str) -> list[str]:
        shading, segments = [], []
        for start, end in pairwise(line):
            middle = (start.x + end.x) / 2, (start.y + end.y) / 2
            if start.marked and end.marked:
                shading.append(self._column(start.x, middle[1], end.x - start.x, _MARKED))
            places = self._at(start.x, start.y) + self._at(*middle) + self._at(end.x, end.y)
            segments.append(rf"\qbezier[{self._dots(start, end)}]{places}")
        return [*shading, rf"\put(0,0){{\color[rgb]{{{colour}}}\thicklines", *segments, "}"]

    def _axes(self) -> list[str]:
        chart, x_axis, y_axis = self.chart, self.x_axis, self.y_axis
        ticks = x_axis.ticks(8, self.whole)
        if is_labelled(chart):
            names = chart.series[0].x
            ticks = [(index, shorten(str(name), max(3, 70 // len(names)))) for index, name in enumerate(names)]
        return [
            *(_label(self._at(x, y_axis.low, up=-3), "t", text) for x, text in ticks),
            *(_label(self._at(x_axis.low, y, right=-3), "r", text) for y, text in y_axis.ticks(5)),
            _label(f"({_WIDTH // 2},-14)", "t", chart.x_label),
            _label(f"(0,{_HEIGHT + 6})", "b", chart.y_label),
            rf"\put(0,0){{\line(1,0){{{_WIDTH}}}}}\put(0,0){{\line(0,1){{{_HEIGHT}}}}}",
        ]

    def _at(self, x: float, y: float, right: float = 0, up: float = 0) -> str:
        return f"({self.x_axis.share(x) * _WIDTH + right:.1f},{self.y_axis.share(y) * _HEIGHT + up:.1f})"

    def _dots(self, start: Point, end: Point) -> int:
        """Left to count a short segment's dots itself, TeX divides by zero."""
        across = abs(end.x - start.x) / self.x_axis.span * _WIDTH
        up = abs(end.y - start.y) / self.y_axis.span * _HEIGHT
        return 2 + round(2 * (across + up))

    def _column(self, left: float, y: float, width: float, colour: str) -> str:
        across, up = max(0.3, width / self.x_axis.span * _WIDTH), abs(y) / self.y_axis.span * _HEIGHT
        return rf"\put{self._at(left, min(y, 0))}{{\color[rgb]{{{colour}}}\rule{{{across:.1f}pt}}{{{up:.1f}pt}}}}"


def _label(place: str, anchor: str, text: str) -> str:
    return rf"\put{place}{{\makebox(0,0)[{anchor}]{{\scriptsize {prose(text)}}}}}"


def _legend(keys: dict[str, str]) -> str:
    entries = [rf"\textcolor[rgb]{{{colour}}}{{\rule{{1em}}{{1ex}}}} {prose(name)}" for name, colour in keys.items()]
    return "\\\\\n{\\small " + r"\quad ".join(entries) + "}" if entries else ""
