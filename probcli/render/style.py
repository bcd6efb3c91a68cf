"""Whether the working is in fractions or in decimals: as the problem was typed."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import cast

from probcli.core.numeric.digits import Style, is_exact_at
from probcli.core.numeric.real import Number
from probcli.core.solution.solution import Solution

_FRACTION = re.compile(r"(?<![\w/.])\d+ ?/ ?\d+(?![\d/.])")
_DECIMAL = re.compile(r"(?<![\w.])\d{0,20}\.\d{1,20}(?![\w.])|\d%|\de-\d")
# These solve in exact arithmetic, where a book would not turn 8/3 into decimals on the way.
_EXACT_COMMANDS = ("calc", "markov")


def typed_style(texts: Iterable[str]) -> Style | None:
    """The style that these words were typed in, or None if their numbers are all whole."""
    text = "\n".join(texts)
    if _FRACTION.search(text):
        return "mixed" if _DECIMAL.search(text) else "fractions"
    return "decimals" if _DECIMAL.search(text) else None


def style_of(solution: Solution) -> Style:
    """The style that the solution was told, or else the one that its givens suggest."""
    style = cast(Style, solution.style) or typed_style(_given_texts(solution)) or _style_of_numbers(solution.numbers())
    if solution.command in _EXACT_COMMANDS:
        return "mixed" if style in ("decimals", "mixed") else "fractions"
    return style or "mixed"


def given_numbers(solution: Solution) -> set[Number]:
    """The numbers that the problem was stated with, which the working never rounds."""
    decimals = (found for text in _given_texts(solution) for found in _DECIMAL.findall(text) if "." in found)
    return {*(value for value in solution.numbers() if isinstance(value, Fraction)), *map(Fraction, decimals)}


def _given_texts(solution: Solution) -> list[str]:
    return [given.value for given in solution.inputs if isinstance(given.value, str)]


def _style_of_numbers(numbers: Iterable[Number]) -> Style | None:
    parts = [value for value in numbers if isinstance(value, Fraction) and value.denominator > 1]
    if any(not is_exact_at(value, 50) for value in parts):
        return "fractions"
    return "decimals" if parts else None
