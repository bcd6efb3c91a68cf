"""A column of a batch as exact numbers. Both engines find their errors here."""

import re
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from typing import Any

from probcli.core.data import NUMBER, ValueRule
from probcli.core.data.scaled import Datum, as_number
from probcli.core.errors import InputError, Limit, shorten
from probcli.core.numeric.numbers import WHOLE_DIGITS
from probcli.inputs.files.table import Batch, Column, DataTable

SIZE = Limit(300, "for the power of ten of a value in a column of data, large or small")

# Floats hold the sums of squares of values up to this power of ten, large or small.
SQUARED_SIZE = 140
# Numerals of up to so many characters are told apart by their floats.
FLOAT_DIGITS = 15

_GLANCE = 1_000
# Lines that are each a number well within `SIZE`, as a program prints it.
_WHOLE_NUMERALS = re.compile(r"(?: *+-?[0-9]{1,99}+\n)*+")
# The optional parts are not possessive: Python before 3.11.5 would keep the half-matched e of "1e".
_NUMERALS = re.compile(r"(?: *+-?[0-9]{1,99}+(?:\.[0-9]{1,99}+)?(?:[eE][-+]?[0-9]{1,2}+)?\n)*+")


def numbers_in(table: DataTable, batch: Batch, column: Column, rule: ValueRule = NUMBER) -> list[Datum | None]:
    """The numbers of a column, with None for a gap. The first cell that is neither, or breaks `rule`, is refused."""
    cells = batch.cells(column)
    # Each different cell is read once, unless so few repeat that looking them up would cost more.
    if len(set(cells[:_GLANCE])) > _GLANCE // 2 and (numbers := _all_at_once(cells, column, rule)) is not None:
        return numbers
    known: dict[str, Datum | None] = dict.fromkeys(cells)
    plain = [cell for cell in known if cell not in column.missing]
    if (numbers := _all_at_once(plain, column, rule)) is not None:
        known.update(zip(plain, numbers, strict=True))
        return list(map(known.__getitem__, cells))
    for cell in plain:
        try:
            known[cell] = number_in(table, cell, column, rule)
        except InputError as error:
            raise table.error(batch.lines[cells.index(cell)], str(error), column.name) from None
    return list(map(known.__getitem__, cells))


def _all_at_once(cells: Collection[str], column: Column, rule: ValueRule) -> list[Any] | None:
    """What `number_in` would give for each cell, far sooner, if all are bare numerals that keep the rule."""
    if column.na_numbers or rule.marker:
        return None
    numbers = _bare_numerals(cells, with_points=column.grammar.takes_points and not rule.whole)
    if numbers and not rule.is_free and not (rule.holds(min(numbers)) and rule.holds(max(numbers))):
        return None
    return numbers


def _bare_numerals(cells: Collection[str], with_points: bool) -> list[Any] | None:
    """The cells as numbers, if each is a numeral as a program prints it."""
    text = "\n".join([*cells, ""])
    if text.count("\n") != len(cells):
        return None
    if _WHOLE_NUMERALS.fullmatch(text):
        return list(map(int, cells))
    return list(map(Decimal, cells)) if with_points and _NUMERALS.fullmatch(text) else None


def number_in(table: DataTable, cell: str, column: Column, rule: ValueRule) -> Datum | None:
    """The number in a cell, or None for a gap. The refusal does not yet say where the cell is."""
    text = cell.strip()
    is_gap = column.label(text) is None if rule.marker else column.lacks_number(text)
    if is_gap:
        return None
    WHOLE_DIGITS.check(len(text))
    value = table.datum(column, text, rule) or 0
    if is_within(value, SIZE.most):
        return value
    if rule.any_size:
        return as_number(value)
    raise InputError(f"'{shorten(text)}': {SIZE.error()}")


def is_within(value: Any, power: int) -> bool:
    """Whether a value is 0, or has at most this power of ten, large or small."""
    if isinstance(value, Decimal):
        return abs(value.adjusted()) <= power
    return not value or bool(Fraction(1, 10**power) <= abs(value) < 10 ** (power + 1))
