"""`--check`: a comparison of an answer, for the exit status."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from probcli.core.errors import InputError, listing
from probcli.core.numeric.real import Real, precision, working_digits
from probcli.core.solution.answers import Answer, Answers
from probcli.core.solution.solution import Solution
from probcli.inputs.options.values import number
from probcli.render.script import Found, bare_value, find

Comparison = Callable[[Any, Any], bool]

_SIGNS: dict[str, Comparison] = {"<=": operator.le, ">=": operator.ge, "≤": operator.le, "≥": operator.ge}
_SIGNS |= {"!=": operator.ne, "≠": operator.ne, "==": operator.eq, "=": operator.eq, "<": operator.lt, ">": operator.gt}
_MOST_FAILURES = 5


def failure(solution: Solution, check: str, digits: int) -> str | None:
    """What to say if `NAME>0.95` does not hold. Under --by or --sweep, it must hold for every label."""
    option = f"--check '{check}'"
    name, found, comparison, bound = _read(solution, check, option)
    written, failing = bare_value(digits, exact=False), []
    for label, answer in found.items():
        value = _single(answer, name, option)
        if not _holds(value, comparison, bound, f"{option}: '{name}'"):
            failing.append(written(value) if label is None else f"{written(value)} for {label}")
    return f"{option} does not hold: {name} is {listing(failing, _MOST_FAILURES)}." if failing else None


def _read(solution: Solution, check: str, option: str) -> tuple[str, Found, Comparison, str]:
    """A name may hold a sign too, as compare.p=0.9.ratio does, so the last sign after a known name counts."""
    refusal = InputError(f"{option}: Write a comparison in quotes, such as 'posterior>0.95'.")
    for sign in reversed(list(re.finditer("|".join(_SIGNS), check))):
        name, bound = check[: sign.start()].strip(), check[sign.end() :].strip()
        try:
            if name and bound:
                return name, find(solution, name, option), _SIGNS[sign[0]], bound
        except InputError as error:
            refusal = error
    raise refusal


def _single(answer: Answer | Answers, name: str, option: str) -> Answer:
    """A group stands for its member, if it has just one."""
    while isinstance(answer, Mapping):
        member = next(iter(answer), "…")
        if len(answer) != 1:
            raise InputError(f"{option}: '{name}' is a group; name one of it, such as {name}.{member}.")
        name, answer = f"{name}.{member}", answer[member]
    return answer


def _holds(value: Answer, comparison: Comparison, bound: str, subject: str) -> bool:
    """`subject` starts a message about the answer."""
    if value is None:
        raise InputError(f"{subject} is undefined here, so it cannot be compared.")
    if isinstance(value, str | bool):
        return _holds_of_word(value, comparison, bound, subject)
    limit = number(f"{subject} against", bound, infinite=True)
    with working_digits(4 * precision()):
        gap = 0 if value == limit else value - limit
    # Equal as far as the answer's digits go is equal.
    return comparison(0 if isinstance(gap, Real) and gap.may_be_zero else gap, 0)


def _holds_of_word(value: str | bool, comparison: Comparison, bound: str, subject: str) -> bool:
    if comparison not in (operator.eq, operator.ne):
        raise InputError(f"{subject} is not a number; compare it with = or !=.")
    if isinstance(value, str):
        return comparison(value, bound)
    if bound.lower() not in ("true", "false"):
        raise InputError(f"{subject} is true or false.")
    return comparison(value, bound.lower() == "true")
