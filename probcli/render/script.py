"""Answers for scripts: bare values, `name<TAB>value` lines and CSV."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from probcli.core.errors import InputError, unknown
from probcli.core.numeric.digits import fraction, plain
from probcli.core.numeric.numbers import WHOLE_DIGITS
from probcli.core.solution.answers import Answer, Answers, Path, leaves, look_up, reals
from probcli.core.solution.solution import Solution
from probcli.render.characters import printable

Form = TypeVar("Form")


def remembering(convert: Callable[[Answer], Form]) -> Callable[[Answer], Form]:
    """`convert`, done once for each object: a million smoothed words share a few thousand values."""
    known: dict[int, tuple[Answer, Form]] = {}  # The value is held, so that its id stays its own.

    def converted(value: Answer) -> Form:
        if (found := known.get(id(value))) is None:
            found = known[id(value)] = value, convert(value)
        return found[1]

    return converted


def bare_value(digits: int, exact: bool) -> Callable[[Answer], str]:
    def convert(value: Answer) -> str:
        if value is None or isinstance(value, bool):
            return {None: "undefined", True: "true", False: "false"}[value]
        if isinstance(value, str):
            return printable(value)
        return (exact and fraction(value, WHOLE_DIGITS.most)) or plain(value, digits)

    return remembering(convert)


Found = dict[str | None, Answer | Answers]


def find(solution: Solution, name: str, option: str) -> Found:
    """The answer of that name: for each label under --by or --sweep, and otherwise under None."""
    cases = _cases(solution)
    found: Found = {label: _named(case, name) for label, case in cases.items()}
    if any(value is not None for value in found.values()):
        return found
    try:
        return {None: look_up(solution.values, name) if name else solution.values}
    except KeyError:
        first = next(iter(cases.values()), {})
        if name in first:
            return found
        names = [".".join(path) for answers in (first, solution.values) for path, _ in leaves(answers)]
        raise InputError(f"{option}: {unknown('answer', name, names)}") from None


def _cases(solution: Solution) -> dict[str, Answers]:
    """The answers for each label under --by or --sweep."""
    each = solution.values.get(solution.repeated)
    return {label: case for label, case in each.items() if isinstance(case, Mapping)} if isinstance(each, dict) else {}


def _named(answers: Answers, name: str) -> Answer | Answers:
    try:
        return look_up(answers, name) if name else answers
    except KeyError:
        return None


def has_answer(solution: Solution, name: str) -> bool:
    try:
        find(solution, name, "")
    except InputError:
        return False
    return True


def named_leaves(solution: Solution, name: str, option: str) -> list[tuple[Path, Answer]]:
    """Each answer that `name` stands for, with its whole name."""
    return list(leaves(_under_own_names(name, find(solution, name, option))))


def asked_reals(solution: Solution, names: Iterable[str]) -> Iterator[tuple[Path, Answer]]:
    """The answers with an error bound among those that `names` stand for."""
    for name in names:
        with suppress(InputError):  # An option may ask for an answer that this problem does not have.
            yield from reals(_under_own_names(name, find(solution, name, "")))


def _under_own_names(name: str, found: Found) -> Answers:
    if not name and isinstance(everything := found.get(None), Mapping):
        return everything
    return {".".join(filter(None, (label, name))): value for label, value in found.items()}


def chosen(solution: Solution, name: str) -> Iterator[tuple[Path, Answer]]:
    """Each line that -q or --get prints: the fields before its value, and the value."""
    for label, found in find(solution, name, "--get").items():
        start = () if label is None else (label,)
        if not isinstance(found, Mapping):
            yield start, found
        elif solution.bare and len(members := list(islice(leaves(found), 2))) == 1:
            yield start, members[0][1]
        else:
            yield from (((*start, ".".join(path)), value) for path, value in leaves(found))


def lines(answers: Iterable[tuple[Path, Answer]], digits: int, exact: bool) -> str:
    convert = bare_value(digits, exact)
    return "".join("\t".join([*map(printable, fields), convert(value)]) + "\n" for fields, value in answers)


def inert(text: str) -> str:
    """A spreadsheet would run text that opens like a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_csv(solution: Solution, digits: int, exact: bool) -> str:
    import csv
    import io

    convert, output = bare_value(digits, exact), io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["name", "value"])
    for path, value in leaves(solution.values):
        text = convert(value)
        writer.writerow([inert(printable(".".join(path))), inert(text) if isinstance(value, str) else text])
    return output.getvalue()
