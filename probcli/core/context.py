"""Settings that hold for all the code inside a `with`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Value = TypeVar("Value")


@contextmanager
def holding(setting: ContextVar[Value], value: Value) -> Iterator[None]:
    """The setting has this value inside, and its earlier one again afterwards."""
    token = setting.set(value)
    try:
        yield
    finally:
        setting.reset(token)
