"""Which answers the caller is going to read, so that the others need not be computed."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar

from probcli.core.context import holding
from probcli.core.solution.answers import is_within

# Names of answers or groups, beside the main answer. The empty name is the group of all answers.
Request = tuple[str, ...]
EVERYTHING: Request = ("",)

_current: ContextVar[Request] = ContextVar("request", default=EVERYTHING)
_formulas_wanted: ContextVar[bool] = ContextVar("formulas wanted", default=True)


def current_request() -> Request:
    """Every answer, unless the caller is inside `requesting`."""
    return _current.get()


def requesting(names: Iterable[str]) -> AbstractContextManager[None]:
    """Problems solved inside compute only their main answer, what their options ask for, and these."""
    return holding(_current, tuple(names))


def formulas_are_wanted() -> bool:
    """Whether a closed form is worth a search. It is unless the caller is inside `digits_only`."""
    return _formulas_wanted.get()


def digits_only(is_on: bool = True) -> AbstractContextManager[None]:
    """Problems solved inside do not search for closed forms, as their answers are read only as numbers."""
    return holding(_formulas_wanted, not is_on and formulas_are_wanted())


def inside(request: Iterable[str], group: str) -> Request:
    """The request as one group's page sees it: for `groups.a`, both `aic` and `groups.a.aic` are `aic`."""
    if not group:
        return tuple(request)
    return tuple("" if is_within(group, name) else name.removeprefix(group + ".") for name in request)
