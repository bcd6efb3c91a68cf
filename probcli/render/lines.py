"""Formulas laid out in lines of text: long chains broken, cases under a brace, a matrix in its box."""

import re
from collections.abc import Iterator, Sequence
from unicodedata import combining, east_asian_width

_HANGING = 2


def columns_of(text: str) -> int:
    """How wide the widest line of `text` is in a terminal."""
    return max(sum(1 + (east_asian_width(c) in "WF") for c in line if not combining(c)) for line in text.split("\n"))


def beside(start: str, block: str) -> str:
    """`block` after `start`, with its lines kept under one another."""
    return start + block.replace("\n", "\n" + " " * columns_of(start.rpartition("\n")[2]))


def braced(cases: Sequence[tuple[str, str]], width: int) -> str:
    """Values and their conditions side by side, or if that is wider than `width`, each condition under its value."""
    values = [value for value, _ in cases]
    lines = [f"{value}{_padding(value, values)}  {condition}" for value, condition in cases]
    if max(map(columns_of, lines)) > width:
        lines = [line for case in cases for line in _narrow_case(*case, width)]
    if len(lines) == 1:
        return lines[0]
    brace = ["⎪"] * len(lines)
    brace[len(lines) // 2] = "⎨"
    brace[0], brace[-1] = "⎧", "⎩"
    return "\n".join(f"{sign} {line}" for sign, line in zip(brace, lines, strict=True))


def _narrow_case(value: str, condition: str, width: int) -> list[str]:
    if columns_of(f"{value}  {condition}") <= width:
        return [f"{value}  {condition}"]
    return [*_broken(value, 0, width), *_broken(f"    {condition}", 4, width)]


def boxed(rows: Sequence[Sequence[str]]) -> str:
    """A matrix, with its columns aligned on the right."""
    columns = list(zip(*rows, strict=True))
    lines = ["  ".join(_padding(entry, columns[i]) + entry for i, entry in enumerate(row)) for row in rows]
    sides = ["⎡⎤", *["⎢⎥"] * (len(lines) - 2), "⎣⎦"] if len(lines) > 1 else ["[]"]
    return "\n".join(f"{side[0]} {line} {side[1]}" for side, line in zip(sides, lines, strict=True))


def _padding(text: str, others: Sequence[str]) -> str:
    return " " * (max(map(columns_of, others)) - columns_of(text))


def chain_lines(links: Sequence[tuple[str, str]], width: int) -> list[str]:
    """A short chain of (sign, text) on one line; otherwise the formula, and below it the numbers, signs aligned."""
    first, rest = links[0][1], [beside(f"{sign} ", text) for sign, text in links[1:]]
    whole = " ".join([first, *rest])
    if columns_of(whole) <= width and "\n" not in whole:
        return [whole]
    margin, may_continue = _HANGING, "\n" not in first
    if rest and _can_lead(first, rest, width):
        margin, may_continue = columns_of(first) + 1, False
        first = beside(f"{first} ", rest.pop(0))
    lines = _broken(first, margin, width)
    for link in rest:
        if may_continue and "\n" not in link and columns_of(lines[-1] + link) < width:
            lines[-1] += " " + link
        else:
            lines += _broken(beside(" " * margin, link), margin, width)
            may_continue = "\n" not in link
    return lines


def _can_lead(first: str, rest: Sequence[str], width: int) -> bool:
    """Whether the other links have room to the right of the first. Cases and matrices cannot be broken to fit."""
    widest_block = max((columns_of(link) for link in rest if "\n" in link), default=0)
    return columns_of(first) < min(width // 3, width - widest_block)


def _broken(link: str, margin: int, width: int) -> list[str]:
    """A link on as many lines as it takes. Those after the first start to the right of the `margin`."""
    if "\n" in link:
        return link.split("\n")
    premise, *consequences = re.split(r"(?<=\S)  ⇒  ", link)
    if consequences and columns_of(link) > width:
        parts = [premise, *(f"{' ' * margin}⇒  {consequence}" for consequence in consequences)]
        return [line for part in parts for line in _broken(part, margin, width)]
    lines = [""]
    for term in _terms(link, width - margin - _HANGING):
        if lines[-1].strip() and columns_of(lines[-1] + term.rstrip()) > width:
            lines[-1:] = [lines[-1].rstrip(), " " * (margin + _HANGING)]
        lines[-1] += term
    return lines


def _split(text: str, width: int, gaps: Sequence[str]) -> Iterator[str]:
    """`text` in pieces that fit, cut at a later kind of gap only where the earlier ones are not enough."""
    if columns_of(text) <= width or not gaps:
        yield text
        return
    for piece in re.split(gaps[0], text):
        yield from _split(piece, width, gaps[1:])


def _terms(link: str, width: int) -> Iterator[str]:
    """Where a long line may break: before a sign outside brackets, then before any sign, and failing that anywhere."""
    start = 0
    for gap in [*re.finditer(r" (?=[+−/=⇒] )|(?<=\))(?=/\()", link), None]:
        term = link[start : gap.end() if gap else None]
        if not gap or term.count("(") == term.count(")"):
            yield from _split(term, width, [r"(?<= )(?=[+−] )", r"(?<=·)", r"(?<= )"])
            start += len(term)
