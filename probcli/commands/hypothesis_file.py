"""`bayes FILE`: hypotheses, their priors and their likelihoods, from a table."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from probcli.commands.data import open_source
from probcli.core.bayes import hypotheses
from probcli.core.errors import InputError, Limit, listing, shorten
from probcli.core.numeric.digits import plain
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Solver, Work
from probcli.inputs.source import Source

LIKELIHOODS = Limit(50_000, "likelihoods in a file of hypotheses")


def _file_columns(source: Source) -> tuple[str | None, list[str]]:
    """The column of hypotheses, if any; and that of priors, then those of likelihoods. Names go before order."""

    def named(start: str) -> list[str]:
        return [column for column in source.columns if column.lower().startswith(start)]

    priors, likelihoods = named("prior"), named("likelihood")
    labels = _label_columns(source, named("hypothes"), priors + likelihoods)
    columns = priors + [column for column in source.columns if column not in labels + priors]
    if len(columns) < 2 or len(priors) > 1 or columns[0] in likelihoods:
        raise InputError(
            f"{source.name} needs the columns hypothesis, prior and likelihood, but has: {listing(source.columns)}."
        )
    return next(iter(labels), None), columns


def _label_columns(source: Source, by_name: list[str], of_numbers: list[str]) -> list[str]:
    """Those named as hypotheses and those of text; or else the first of three or more, unless it is named otherwise."""
    others = [column for column in source.columns if column not in by_name + of_numbers]
    found = by_name + [column for column in others if column not in source.numeric]
    first = source.columns[0]
    return [first] if not found and len(source.columns) > 2 and first in others else found


def from_file(file: str | PathLike[str] | None, reading: Mapping[str, Any]) -> Solver:
    """The solver for a table with a row for each hypothesis: its name, its prior, and its likelihoods."""
    source = open_source(file, reading, hint="--prior with --sens and --spec")
    label, columns = _file_columns(source)
    found: list[dict[str, Number]] = [{} for _ in columns]
    for position, row in enumerate(source.rows(), 1):
        LIKELIHOODS.check(position * len(columns[1:]))
        name = str(position) if label is None else source.cell(row, label)
        if name in found[0]:
            raise source.error(row, label, f"The hypothesis '{shorten(name)}' is there twice.")
        for column, numbers in zip(columns, found, strict=True):
            numbers[name] = source.number(row, column)
            if not 0 <= numbers[name] <= 1:
                raise source.error(row, column, f"{plain(numbers[name])} is not a probability, from 0 to 1.")
    chances = source.probabilities(f"The priors in {source.name}", list(found[0].values()))
    priors = dict(zip(found[0], chances, strict=True))

    def solver(work: Work) -> None:
        source.tell(work)
        work.style = "fractions" if source.has_fractions else ""
        work.read("columns", columns[1:], "likelihoods from")
        if source.header and not columns[0].lower().startswith("prior"):
            work.note("The column {} is taken as the priors, and {} as likelihoods.", columns[0], listing(columns[1:]))
        hypotheses.among(work, priors, found[1:])

    return solver
