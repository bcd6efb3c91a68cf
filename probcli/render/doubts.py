"""Notes on the answers that hold fewer digits than would be printed."""

from collections.abc import Iterable

from probcli.core.numeric.digits import held_digits, plain
from probcli.core.numeric.real import Real
from probcli.core.solution.answers import Answer, Path
from probcli.core.solution.blocks import Phrase, say
from probcli.core.solution.tables import listed

_MOST_NAMES = 5


def doubts(answers: Iterable[tuple[Path, Answer]], digits: int) -> list[Phrase]:
    """The notes for these answers. One that has several names goes by its first."""
    bounded: dict[int, tuple[str, Real]] = {}
    for path, value in answers:
        if isinstance(value, Real) and value.error:
            bounded.setdefault(id(value), (".".join(path), value))
    short = [name for name, value in bounded.values() if 0 < held_digits(value, digits) < digits]
    zeros = {name: value.error for name, value in bounded.values() if value.may_be_zero}
    notes = []
    if short:
        notes.append(say("Some answers are numerical, and only the digits that hold are printed: {}.", _some(short)))
    if zeros:
        notes.append(say("Zero to within {}: {}.", plain(Real(2 * max(zeros.values())), 1), _some(zeros)))
    return notes


def _some(names: Iterable[str]) -> Phrase:
    return listed(list(names), _MOST_NAMES)
