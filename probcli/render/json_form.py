"""A solution as JSON. Numbers are written here, as they may have more digits than a float, or fewer that hold."""

import json
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from io import StringIO
from itertools import repeat
from typing import Any

from probcli.core.formula.expr import Expr, Num
from probcli.core.formula.sympy_text import sympy_text
from probcli.core.numeric.digits import fraction, held_digits, plain, rounded
from probcli.core.numeric.numbers import is_finite, is_lettered, is_whole
from probcli.core.numeric.real import Number
from probcli.core.solution.answers import Answer, Answers, reals
from probcli.core.solution.blocks import Cell, Phrase, Remark, Step, Table
from probcli.core.solution.precision import JSON_DIGITS
from probcli.core.solution.solution import Solution
from probcli.render.doubts import doubts
from probcli.render.formulas import formulas
from probcli.render.prose import Prose
from probcli.render.script import remembering
from probcli.render.tex import TexWriter, math

SCHEMA = 1
_FLOAT_EXPONENT = 300
_PROSE_DIGITS = 6
_NESTED = (dict, list, tuple)
_quoted = json.encoder.encode_basestring


def numeral(value: Number, digits: int) -> tuple[str, bool]:
    """A number's text, and whether it is within the range of a float."""
    nearest = rounded(value, digits)
    if not is_finite(value):
        return plain(value), False
    if nearest and not -_FLOAT_EXPONENT <= nearest.adjusted() < _FLOAT_EXPONENT and nearest.copy_abs() != 10**300:
        return f"{nearest:.{held_digits(value, digits) - 1}e}", False
    if digits == JSON_DIGITS == held_digits(value, digits) and not (is_whole(value) and nearest.adjusted() < 21):
        return repr(float(value)), True
    return plain(value, digits), True


def mapped(answers: Answers, convert: Callable[[Any], object]) -> dict[str, Any]:
    """The tree of those answers for which `convert` gives something."""
    return {
        name: found
        for name, value in answers.items()
        if (found := mapped(value, convert) or None if isinstance(value, dict) else convert(value)) is not None
    }


def as_json(solution: Solution, digits: int | None, brief: bool) -> str:
    """Every step, table and answer, whatever was asked; with `brief`, no working."""
    prose, tex = Prose(digits or _PROSE_DIGITS), Prose(digits or _PROSE_DIGITS)
    tex.writer = TexWriter(tex.digits)
    prose.follow(solution)
    tex.follow(solution)
    number_digits = digits or JSON_DIGITS
    blocks: dict[type, list[Any]] = defaultdict(list)
    for block in [] if brief else solution.blocks():
        blocks[type(block)].append(block)
    remarks = [remark.text for remark in blocks[Remark]]
    notes = [*solution.notes, *doubts(reals(solution.values), number_digits), *remarks]
    document = {
        "schema": SCHEMA,
        "command": solution.command,
        "inputs": {given.name: given.value for given in solution.inputs},
        "steps": [_step(step, prose, tex) for step in blocks[Step]],
        "tables": [_table(table, prose) for table in blocks[Table]],
        "answers": solution.values,
        "exact": mapped(solution.values, remembering(fraction)),
        "formulas": formulas(solution),
        "notes": list(map(prose.cell, notes)),
    }
    text = StringIO()
    _dump(document, "\n", remembering(partial(_leaf, digits=number_digits)), text.write)
    text.write("\n")
    return text.getvalue()


def _step(step: Step, prose: Prose, tex: Prose) -> dict[str, Any]:
    (_, first), *rest = tex.chain(step)
    return {
        "id": step.id,
        "title": step.title,
        "formula": " = ".join(map(prose.writer.formula, step.formula)),
        "substituted": prose.writer.formula(step.working[0]) if step.working else None,
        "latex": first + "".join(f" {math(sign).strip()} {text}" for sign, text in rest),
        "value": step.value,
        "remark": step.remark and prose.cell(step.remark),
    }


def _table(table: Table, prose: Prose) -> dict[str, Any]:
    def cell(cell: Cell) -> Answer:
        if isinstance(cell, Num):
            return cell.number
        return prose.cell(cell) if isinstance(cell, Phrase | Expr) else cell

    return {
        "title": table.title and prose.cell(table.title),
        "columns": [prose.cell(name) for name in table.header],
        "rows": [[*map(cell, row)] for row in table.rows],
        "footer": [*map(cell, table.footer)],
        "folded": table.folded,
    }


def _leaf(value: Answer, digits: int) -> str:
    if isinstance(value, str):
        return _quoted(value)
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if is_lettered(value):
        return _quoted(sympy_text(Num(value)))
    text, fits = numeral(value, digits)
    return text if fits else f'"{text}"'


def _dump(item: Any, indent: str, leaf: Callable[[Answer], str], write: Callable[[str], object]) -> None:
    """Write a dict or a list. `indent` starts a new line at its depth. A list of plain values stays on one line."""
    if isinstance(item, dict):
        (opener, closer), members = "{}", zip((f"{_quoted(name)}: " for name in item), item.values(), strict=True)
    elif any(isinstance(value, _NESTED) for value in item):
        (opener, closer), members = "[]", zip(repeat(""), item)
    else:
        write(f"[{', '.join(map(leaf, item))}]")
        return
    before, inner = opener, indent + "  "
    for key, value in members:
        if isinstance(value, _NESTED):
            write(before + inner + key)
            _dump(value, inner, leaf, write)
        else:
            write(f"{before}{inner}{key}{leaf(value)}")
        before = ","
    write(indent + closer if item else "{}")
