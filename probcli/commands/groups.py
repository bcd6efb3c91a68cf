"""One problem solved once for each label: the wrapper behind `--by` and `--sweep`."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from probcli.core.errors import Limit, listing
from probcli.core.solution.answers import Answer, leaves, look_up
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work
from probcli.inputs.options.values import blaming
from probcli.inputs.progress import PROGRESS

Case = TypeVar("Case")

GROUPS = Limit(10_000, "groups", "Check that --by names a column of labels.")
_MOST_COLUMNS, _MOST_NOTES = 8, 20


def main_answers(page: Work) -> dict[str, Answer]:
    """What -q would print, by name."""
    found = look_up(page.answers, page.main) if page.main else page.answers
    if not isinstance(found, Mapping):
        return {page.main: found}
    return {".".join(path): value for path, value in leaves(found)}


def each_group(
    work: Work,
    name: str,
    cases: Mapping[str, Case],
    solver: Callable[[Work, Case], None],
    under: str = "groups",
    worked: int = 2,
) -> dict[str, Work]:
    """Solve every case on a page of its own, and put the answers under `groups.<label>`.

    `name` is what the labels are of. Up to `worked` cases show their working, and of more only the first does.
    A table of the main answers follows. The pages are returned, for what is worked out across groups.
    """
    GROUPS.check(len(cases))
    pages = {label: work.page(under, label) for label in cases}
    for position, (label, page) in enumerate(pages.items()):
        PROGRESS.task = f"Working on {position + 1:,} of {len(pages):,}"
        with blaming(f"{name} = {label}"):
            solver(page, cases[label])
        work.answer((under, label), page.answers)
        if page.formulas:
            work.formulas.setdefault(under, {})[label] = page.formulas
        work.main, work.bare, work.repeated = page.main, page.bare, under
        if len(cases) <= worked or not position:
            work.heading("{} = {}", name, label)
            work.include(page)
    PROGRESS.rest()
    noted: dict[Cell, list[str]] = {}
    for label, page in pages.items():
        for note in page.notes:
            noted.setdefault(note, []).append(label)
    for note, labels in list(noted.items())[:_MOST_NOTES]:
        work.notes.append(note if len(labels) == len(pages) else say("{} = {}: {}", name, listing(labels, 5), note))
    if len(noted) > _MOST_NOTES:
        work.note("There are {} more notes on single groups.", len(noted) - _MOST_NOTES)

    work.heading("Every {}", name)
    if len(cases) > worked:
        work.explain("Each is worked as the first is.")
    columns = list(dict.fromkeys(key for page in pages.values() for key in main_answers(page)))

    def row(label: str) -> list[Cell]:
        found = main_answers(pages[label])
        return [label, *(found.get(key, "") for key in columns[:_MOST_COLUMNS])]

    title = None if columns == [work.main] else work.main
    work.show(lambda: table(title, [name, *columns[:_MOST_COLUMNS]], list(pages), row))
    if len(columns) > _MOST_COLUMNS:
        work.explain("{} more columns are folded away; -q prints them all.", len(columns) - _MOST_COLUMNS)
    return pages
