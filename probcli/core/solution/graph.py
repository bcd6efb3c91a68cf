"""What an answer rests on.

A step's formula names the symbols of earlier steps, so the steps form a graph. The working that is shown is the part
of that graph which the asked answers need. Tables and sentences have no formula, so they go with their `Part`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from probcli.core.formula.expr import Expr, Sym, symbols
from probcli.core.solution.answers import overlap
from probcli.core.solution.blocks import Block, Conclusion, Deferred, Phrase, Remark, Step
from probcli.core.solution.request import inside


@dataclass(eq=False)
class Part:
    """A stretch of working, the answers that it `gives`, and the parts that it needed."""

    gives: tuple[str, ...] = ()
    rests_on: list[Part] = field(default_factory=list)


class Entry(NamedTuple):
    """Something written on a page, with the part that wrote it. `answer` is set for a step that is an answer."""

    item: Block | Deferred | Conclusion | Written
    part: Part
    answer: str = ""


class Written(NamedTuple):
    """All that a solver wrote. `main_line` is the part outside every other, and `group` holds the page's answers."""

    entries: Sequence[Entry]
    main_line: Part
    asked: tuple[str, ...]
    group: str = ""


Shown = Block | Deferred | Conclusion


def everything(page: Written) -> Iterator[Shown]:
    """All of a page, in order."""
    for entry in page.entries:
        yield from everything(entry.item) if isinstance(entry.item, Written) else [entry.item]


def needed(page: Written, explained: Iterable[str] = ()) -> Iterator[Shown]:
    """What the page's asked answers and the `explained` ones rest on, in order."""
    explained = inside(explained, page.group)
    for entry in _needed_entries(page, (*page.asked, *explained)):
        yield from needed(entry.item, explained) if isinstance(entry.item, Written) else [entry.item]


def _needed_entries(page: Written, asked: Sequence[str]) -> list[Entry]:
    """Going backwards, a step is kept if it is an asked answer, or if something that is kept names its symbol.

    Anything else is kept with its part, unless it is an answer that nobody asked for or serves only such answers.
    """

    def is_asked(name: str) -> bool:
        return any(overlap(name, wanted) for wanted in asked)

    asked_parts = {entry.part for entry in page.entries if any(map(is_asked, entry.part.gives))}
    parts = _with_their_supports({page.main_line, *asked_parts})
    kept: list[Entry] = []
    named_by_kept: set[str] = set()
    named_by_any: set[str] = set()
    for entry in reversed(page.entries):
        symbol, uses = _symbol_of(entry.item), _symbols_named(entry.item)
        goes_with_part = entry.part in parts and symbol not in named_by_any
        keep = symbol in named_by_kept or (is_asked(entry.answer) if entry.answer else goes_with_part)
        named_by_kept.discard(symbol)
        named_by_any.discard(symbol)
        named_by_any |= uses
        if keep:
            kept.append(entry)
            named_by_kept |= uses
    return kept[::-1]


def _with_their_supports(parts: set[Part]) -> set[Part]:
    waiting = list(parts)
    while waiting:
        new = set(waiting.pop().rests_on) - parts
        parts |= new
        waiting += new
    return parts


def _symbol_of(item: object) -> str:
    """The symbol that a computed step gives a value to."""
    if isinstance(item, Step) and (item.value is not None or item.working) and isinstance(item.formula[0], Sym):
        return item.formula[0].name
    return ""


def _symbols_named(item: object) -> set[str]:
    match item:
        case Step():
            return _symbols_in(item.formula[1:] if _symbol_of(item) else item.formula)
        case Conclusion() | Remark():
            return _symbols_in(item)
    return set()


def _symbols_in(cells: Iterable[object]) -> set[str]:
    names: set[str] = set()
    for cell in cells:
        if isinstance(cell, Expr):
            names.update(symbols(cell))
        elif isinstance(cell, Phrase):
            names |= _symbols_in(cell.parts)
    return names - {""}
