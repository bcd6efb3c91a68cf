"""Which answers the caller is going to read, so that the others need not be computed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from probcli.core.solution.answers import is_within

# Names of answers or groups, beside the main answer. The empty name is the group of all answers.
Request = tuple[str, ...]
EVERYTHING: Request = ("",)

_current: ContextVar[Request] = ContextVar("request", default=EVERYTHING)


def current_request() -> Request:
    """Every answer, unless the caller is inside `requesting`."""
    return _current.get()


@contextmanager
def requesting(names: Iterable[str]) -> Iterator[None]:
    """Problems solved inside compute only their main answer, what their options ask for, and these."""
    token = _current.set(tuple(names))
    try:
        yield
    finally:
        _current.reset(token)


def inside(request: Iterable[str], group: str) -> Request:
    """The request as one group's page sees it: for `groups.a`, both `aic` and `groups.a.aic` are `aic`."""
    if not group:
        return tuple(request)
    return tuple("" if is_within(group, name) else name.removeprefix(group + ".") for name in request)
