"""`--check`: a comparison of an answer, for the exit status."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from probcli.core.errors import InputError
from probcli.core.numeric.real import Real, precision, working_digits
from probcli.core.solution.answers import Answer, Answers
from probcli.core.solution.solution import Solution
from probcli.inputs.options.values import number
from probcli.render.script import find

_SIGNS: dict[str, Callable[[Any, Any], bool]] = {"<=": operator.le, ">=": operator.ge, "≤": operator.le}
_SIGNS |= {"≥": operator.ge, "!=": operator.ne, "≠": operator.ne, "==": operator.eq, "=": operator.eq}
_SIGNS |= {"<": operator.lt, ">": operator.gt}


def holds(solution: Solution, check: str) -> bool:
    """Whether `NAME>0.95` holds; under --by or --sweep, for every label."""
    option = f"--check '{check}'"
    failure = InputError(f"{option}: Write a comparison in quotes, such as 'posterior>0.95'.")
    # A name may hold a sign too, as compare.p=0.9.ratio does, so the last sign after a known name counts.
    for sign in reversed(list(re.finditer("|".join(_SIGNS), check))):
        name, bound = check[: sign.start()].strip(), check[sign.end() :].strip()
        try:
            found = find(solution, name, option) if name and bound else None
        except InputError as error:
            failure = error
            continue
        if found:
            return all([_compare(option, name, value, sign[0], bound) for value in found.values()])  # noqa: C419
    raise failure


def _compare(option: str, name: str, value: Answer | Answers, sign: str, bound: str) -> bool:
    if isinstance(value, Mapping):
        raise InputError(f"{option}: '{name}' is a group; name one of it, such as {name}.{next(iter(value), '…')}.")
    if value is None:
        raise InputError(f"{option}: '{name}' is undefined here, so it cannot be compared.")
    if isinstance(value, str | bool):
        if _SIGNS[sign] not in (operator.eq, operator.ne):
            raise InputError(f"{option}: '{name}' is not a number; compare it with = or !=.")
        if isinstance(value, bool) and bound.lower() not in ("true", "false"):
            raise InputError(f"{option}: '{name}' is true or false.")
        return _SIGNS[sign](*((str(value).lower(), bound.lower()) if isinstance(value, bool) else (value, bound)))
    limit = number(f"{option}:", bound, infinite=True)
    with working_digits(4 * precision()):
        gap = 0 if value == limit else value - limit
    # Equal as far as the answer's digits go is equal.
    return _SIGNS[sign](0 if isinstance(gap, Real) and gap.may_be_zero else gap, 0)
