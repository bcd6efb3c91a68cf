"""One problem solved once for each label: the wrapper behind `--by` and `--sweep`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from probcli.core.data import GROUPS
from probcli.core.errors import listing
from probcli.core.solution.answers import Answer, leaves, look_up
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work
from probcli.inputs.options.values import blaming
from probcli.inputs.progress import PROGRESS

Case = TypeVar("Case")

_MOST_COLUMNS, _MOST_NOTES = 8, 20
_TITLES = {"map": "The MAP of each", "estimate": "The estimate of each"}
_TITLES |= {"low": "The lower end of each interval", "high": "The upper end", "margin": "The margin of error"}


def main_answers(page: Work) -> dict[str, Answer]:
    """What -q would print, by name."""
    return _named(page, page.main)


def _named(page: Work, name: str) -> dict[str, Answer]:
    """An answer under its name, or the members of a group under theirs."""
    try:
        found = look_up(page.answers, name) if name else page.answers
    except KeyError:
        return {}
    if not isinstance(found, Mapping):
        return {name: found}
    return {".".join(path): value for path, value in leaves(found)}


def worked_labels(cases: Collection[str], worked: int = 2) -> list[str]:
    """The cases whose working is kept: all of up to `worked`, and of more only the first."""
    return list(islice(cases, worked if len(cases) <= worked else 1))


def each_group(
    work: Work,
    name: str,
    cases: Mapping[str, Case],
    solver: Callable[[Work, Case], None],
    under: str = "groups",
    worked: int = 2,
    tabled: Sequence[str] = (),
) -> dict[str, Work]:
    """Solve every case on a page of its own, and put the answers under `groups.<label>`.

    `name` is what the labels are of. The first case shows its working; the other `worked_labels` repeat it, and so
    are left to the full working. A table of the main answers follows, and one for each of the answers `tabled`.
    The pages are returned, for what is worked out across groups.
    """
    GROUPS.check(len(cases))
    pages = {label: work.page(under, label) for label in cases}
    for position, (label, page) in enumerate(pages.items(), 1):
        PROGRESS.task = f"Working on {position:,} of {len(pages):,}"
        with blaming(f"{name} = {label}"):
            solver(page, cases[label])
        work.answer((under, label), page.answers)
        if page.formulas:
            work.formulas.setdefault(under, {})[label] = page.formulas
        work.main, work.bare, work.repeated = page.main, page.bare, under
    PROGRESS.rest()
    for position, label in enumerate(worked_labels(cases, worked)):
        with work.aside(f"{under}.{label}") if position else nullcontext():
            work.heading("{} {}", "Group" if name == "group" else f"{name} =", label)
            work.include(pages[label])
    gather_notes(
        work, {label: page.notes for label, page in pages.items()}, lambda some: f"{name} = {listing(some, 5)}"
    )
    work.heading("Every {}", name)
    if len(cases) > 1:
        work.explain("Each is worked as the first is.")
    for answer in (work.main, *tabled):
        work.show(partial(_side_by_side, name, pages, answer))
    return pages


def gather_notes(work: Work, notes: Mapping[Any, Sequence[Cell]], place: Callable[[list[Any]], str]) -> None:
    """The `notes` of each case, each once. One that is not about all cases starts with the `place` of its own."""
    noted: dict[Cell, list[Any]] = {}
    for label, own in notes.items():
        for note in own:
            noted.setdefault(note, []).append(label)
    for note, labels in islice(noted.items(), _MOST_NOTES):
        work.notes.append(note if len(labels) == len(notes) else say("{}: {}", place(labels), note))
    if len(noted) > _MOST_NOTES:
        work.note("There are {} more notes on single cases.", len(noted) - _MOST_NOTES)


def _side_by_side(name: str, pages: Mapping[str, Work], answer: str) -> Table | None:
    """One answer or group of answers, with a row for each label."""
    found = {label: _named(page, answer) for label, page in pages.items()}
    columns = list(dict.fromkeys(column for values in found.values() for column in values))
    shown = columns[:_MOST_COLUMNS]
    title = None if columns == [answer] else _TITLES.get(answer, answer)
    if len(columns) > len(shown):
        title = f"{answer} ({len(columns) - len(shown):,} more columns are folded away; -q prints them all)".strip()

    def row(label: str) -> list[Cell]:
        return [label, *(found[label].get(column, "") for column in shown)]

    return table(title, [name, *shown], list(pages), row) if columns else None
