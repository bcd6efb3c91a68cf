"""A solution as JSON. Numbers are written here, as they may have more digits than a float, or fewer that hold."""

import json
from collections.abc import Callable, Mapping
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
    prose, tex = Prose(digits or 6), Prose(digits or 6)
    tex.writer = TexWriter(digits or 6)
    prose.follow(solution)
    tex.follow(solution)
    blocks = [] if brief else solution.blocks()
    remarks = [block.text for block in blocks if isinstance(block, Remark)]
    notes = [*solution.notes, *doubts(reals(solution.values), digits or JSON_DIGITS), *remarks]
    document = {
        "schema": SCHEMA,
        "command": solution.command,
        "inputs": {given.name: given.value for given in solution.inputs},
        "steps": [_step(block, prose, tex) for block in blocks if isinstance(block, Step)],
        "tables": [_table(block, prose) for block in blocks if isinstance(block, Table)],
        "answers": solution.values,
        "exact": mapped(solution.values, remembering(fraction)),
        "formulas": formulas(solution),
        "notes": [prose.cell(note) for note in notes],
    }
    return _dump(document, digits or JSON_DIGITS) + "\n"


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


def _dump(document: Mapping[str, Any], digits: int) -> str:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    quote = json.encoder.encode_basestring

    @remembering
    def leaf(value: Answer) -> str:
        if value is None or isinstance(value, str | bool):
            return encode(value)
        if is_lettered(value):
            return encode(sympy_text(Num(value)))
        text, fits = numeral(value, digits)
        return text if fits else f'"{text}"'

    def dump(item: Any, indent: str) -> str:
        if not isinstance(item, (dict, list, tuple)):
            return leaf(item)
        inner = indent + "  "
        if isinstance(item, dict):
            members, ends = [f"{quote(name)}: {dump(value, inner)}" for name, value in item.items()], "{}"
        else:
            members, ends = [dump(value, inner) for value in item], "[]"
            if not any(isinstance(value, dict | list | tuple) for value in item):
                return f"[{', '.join(members)}]"
        return ends[0] + inner + f",{inner}".join(members) + indent + ends[1] if members else ends

    return dump(document, "\n")
