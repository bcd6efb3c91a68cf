"""The README's picture: real output, as a terminal shows it."""

import re
from html import escape

import probcli
from probcli.render.page import View
from probcli.render.text import TextPage

COMMAND = "probcli dist binomial --n 10 --p 0.5 --le 3"
COLUMNS, CELL_WIDTH, LINE_HEIGHT, MARGIN = 80, 8, 16, 16
STYLES = {"1": 'font-weight="bold" fill="#fff"', "2": 'fill="#8b949e"', "32": 'fill="#3fb950"', "36": 'fill="#56b6c2"'}


def picture() -> str:
    solution = probcli.dist("binomial", n=10, p=0.5, le=3).solution
    lines = [f"$ {COMMAND}", "", *TextPage(6, COLUMNS, colour=True).document(solution, View()).splitlines()]
    drawn = []
    for row, line in enumerate(lines, 1):
        column, style = 0, ""
        for code, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            style = STYLES.get(code, "") if not text else style
            # Each run is placed on the grid, so that the picture does not depend on the reader's font.
            for run in re.finditer(r"\S+(?: \S+)*", text):
                place = f'x="{MARGIN + (column + run.start()) * CELL_WIDTH:.1f}" y="{MARGIN + row * LINE_HEIGHT}"'
                drawn.append(
                    f'<text {place} textLength="{len(run[0]) * CELL_WIDTH:.1f}" {style}>{escape(run[0])}</text>'
                )
            column += len(text)
    size = f'width="{2 * MARGIN + COLUMNS * CELL_WIDTH:.0f}" height="{3 * MARGIN + len(lines) * LINE_HEIGHT}"'
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13.3" fill="#d0d7de"'
    frame = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', f'<rect {size} rx="8" fill="#161b22"/>']
    return "\n".join([*frame, *drawn, "</svg>"])
