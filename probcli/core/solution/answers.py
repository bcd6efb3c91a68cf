"""Named answers: a tree of groups and values, whose names are joined by dots as in `low.mean`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from probcli.core.formula.expr import Expr
from probcli.core.numeric.real import Number, Real

Answer: TypeAlias = Number | str | bool | None
Answers: TypeAlias = Mapping[str, "Answer | Answers"]
Formulas: TypeAlias = Mapping[str, "Expr | Formulas"]
Path: TypeAlias = tuple[str, ...]


def leaves(answers: Answers, prefix: Path = ()) -> Iterator[tuple[Path, Answer]]:
    """Every value, with the names that lead to it."""
    for name, value in answers.items():
        if isinstance(value, dict):
            yield from leaves(value, (*prefix, name))
        else:
            yield (*prefix, name), value  # type: ignore[misc]


def reals(answers: Answers, prefix: Path = ()) -> Iterator[tuple[Path, Real]]:
    """The leaves that carry an error bound. One that is shared within a group comes once."""
    if not any(issubclass(kind, dict | Real) for kind in set(map(type, answers.values()))):
        return
    seen: set[int] = set()
    for name, value in answers.items():
        if type(value) is dict:
            yield from reals(value, (*prefix, name))
        elif isinstance(value, Real) and id(value) not in seen:
            seen.add(id(value))
            yield (*prefix, name), value


def look_up(answers: Answers, name: str) -> Answer | Answers:
    """The answer or group of that dotted name, or KeyError. A label may hold dots; a value wins over a group."""
    found = list(_matches(answers, name))
    if not found:
        raise KeyError(name)
    return min(found, key=lambda value: isinstance(value, Mapping))


def _matches(answers: Answers, name: str) -> Iterator[Answer | Answers]:
    if name in answers:
        yield answers[name]
    for cut in (index for index, character in enumerate(name) if character == "."):
        if isinstance(group := answers.get(name[:cut]), Mapping):
            yield from _matches(group, name[cut + 1 :])


def is_within(name: str, group: str) -> bool:
    """Whether `name` is `group` or a member of it. The group with the empty name holds every answer."""
    return not group or name == group or name.startswith(group + ".")


def overlap(one: str, other: str) -> bool:
    """Whether two names have an answer in common, as `low` and `low.mean` do."""
    return is_within(one, other) or is_within(other, one)
