"""Running text for `smooth` and `classify`: which tokens it is cut into, and its lines."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Annotated, Any

from probcli.commands.data import open_text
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


class TextFile:
    """FILE as running text. Its `pieces` can be read once, and `split` cuts any text into its kind of tokens."""

    def __init__(self, file: Any, reading: Mapping[str, Any], tokens: str | None) -> None:
        rest, self._notes = open_text(file, reading)
        start = list(islice(rest, 2))
        self.pieces = chain(start, rest)
        self.split = Tokeniser(tokens, "".join(start))

    def tell(self, work: Work) -> None:
        """Put the notes on the solution."""
        for note in self._notes:
            work.note("{}", note)
        self.split.tell(work)


def lines_of(pieces: Iterable[str]) -> Iterator[str]:
    """The lines of a text that comes in pieces."""
    unfinished = ""
    for piece in pieces:
        *lines, unfinished = (unfinished + piece).split("\n")
        yield from lines
    if unfinished:
        yield unfinished
