"""One problem solved once for each label: the wrapper behind `--by` and `--sweep`."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from probcli.core.errors import Limit
from probcli.core.solution import Answer, Cell, leaves, look_up, say
from probcli.core.work import Work, givens, table
from probcli.inputs.values import blaming

Case = TypeVar("Case")

GROUPS = Limit(10_000, "groups", "Check that --by names a column of labels.")
_MOST_COLUMNS = 8


def main_answers(page: Work) -> dict[str, Answer]:
    """What -q would print, by name."""
    found = look_up(page.answers, page.main) if page.main else page.answers
    if not isinstance(found, Mapping):
        return {page.main: found}
    return {".".join(filter(None, (page.main, *path))): value for path, value in leaves(found)}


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
    pages = {label: Work() for label in cases}
    for position, (label, page) in enumerate(pages.items()):
        with blaming(f"{name} = {label}"):
            solver(page, cases[label])
        work.answer((under, label), page.answers)
        work.main, work.bare, work.repeated = page.main, page.bare, under
        if len(cases) <= worked or not position:
            work.heading("{} = {}", name, label)
            work.blocks += [block for block in (givens(page.inputs), *page.blocks) if block]
    for note in dict.fromkeys(note for page in pages.values() for note in page.notes):
        where = [label for label, page in pages.items() if note in page.notes]
        work.notes.append(note if len(where) == len(pages) else say("{} = {}: {}", name, ", ".join(where[:5]), note))

    work.heading("Every {}", name)
    if len(cases) > worked:
        work.explain("The other {} are worked in the same way.", len(cases) - 1)
    columns = list(dict.fromkeys(key for page in pages.values() for key in main_answers(page)))

    def row(label: str) -> list[Cell]:
        found = main_answers(pages[label])
        return [label, *(found.get(key, "") for key in columns[:_MOST_COLUMNS])]

    work.show(lambda: table(None, [name, *columns[:_MOST_COLUMNS]], list(pages), row))
    if len(columns) > _MOST_COLUMNS:
        work.explain("{} more columns are folded away; -q prints them all.", len(columns) - _MOST_COLUMNS)
    return pages
