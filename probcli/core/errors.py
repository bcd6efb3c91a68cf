"""The ways in which a problem is refused."""

from collections.abc import Iterable
from typing import NamedTuple


class InputError(ValueError):
    """Bad usage or input. The message names the cause and says what to do."""


class Undefined(InputError):
    """An operation with no value, such as a division by zero."""


class NoMethod(InputError):
    """A method does not apply. The next is tried, and the last one's reason is the refusal."""


class PastLimit(InputError):
    """Input past a `Limit`."""


class Limit(NamedTuple):
    """A stated limit. Each is a module's constant, from which docs/limits.md is generated."""

    most: int
    what: str
    advice: str = ""

    def check(self, size: float) -> None:
        if size > self.most:
            raise self.error()

    def error(self, most: float | None = None) -> PastLimit:
        """The refusal, which names `most` where the user has moved the limit."""
        size = f"{most:g}" if most else f"{self.most:,}"
        return PastLimit(f"Past the limit of {size} {self.what}. {self.advice}".strip())


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def listing(names: Iterable[object], most: int = 30) -> str:
    """Names for a message, cut short where there are many."""
    shown = [shorten(str(name)) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the `known` ones."""
    from difflib import get_close_matches

    choices = list(known)
    close = get_close_matches(name[:100], choices[:5000], n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return InputError(f"There is no {kind} '{shorten(name)}'.{hint} Choose from: {listing(choices)}.")
