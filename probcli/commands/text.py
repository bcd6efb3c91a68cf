"""Running text for `smooth` and `classify`: which tokens it is cut into, and its lines."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Annotated

from probcli.commands.options import Option
from probcli.core.data.tokens import BY_CHARACTERS, KINDS, fitting_kind, tokenise
from probcli.core.solution.work import Work
from probcli.inputs.options import values

Tokens = Annotated[
    str | None,
    Option("`words`, or `chars`: the default for text with no spaces, such as Chinese.", "KIND", choices=KINDS),
]

_JUDGED_CHARACTERS = 20_000


class Tokeniser:
    """Cuts text as --tokens says, or without that as suits the `sample`, which is the start of the text."""

    def __init__(self, tokens: str | None, sample: str) -> None:
        self.was_chosen = tokens is not None
        if tokens is None:
            self.kind = fitting_kind(sample[:_JUDGED_CHARACTERS])
        else:
            self.kind = values.choice("--tokens", tokens, KINDS)

    def __call__(self, text: str) -> list[str]:
        return tokenise(text, self.kind)

    def tell(self, work: Work) -> None:
        """Put a note on the solution if characters were taken unasked."""
        if self.kind == "chars" and not self.was_chosen:
            work.note(BY_CHARACTERS)


def peek(pieces: Iterable[str]) -> tuple[str, Iterator[str]]:
    """The start of a text that can be read only once, and all its pieces."""
    rest = iter(pieces)
    first = list(islice(rest, 2))
    return "".join(first), chain(first, rest)


def lines_of(pieces: Iterable[str]) -> Iterator[str]:
    """The lines of a text that comes in pieces."""
    unfinished = ""
    for piece in pieces:
        *lines, unfinished = (unfinished + piece).split("\n")
        yield from lines
    yield unfinished
