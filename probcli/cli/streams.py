"""Standard output and standard error, either of which may be closed, full, or without Unicode."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress

from probcli.core.errors import InputError
from probcli.inputs.progress import PROGRESS
from probcli.render.characters import printable, spelled_for


def output_encoding() -> str:
    return getattr(sys.stdout, "encoding", None) or "utf-8"


def legible(text: str) -> str:
    """Help or a message, with the signs that the locale lacks spelled out."""
    return spelled_for(output_encoding(), text)


def tell(message: str) -> None:
    """Write to standard error, if there is one."""
    PROGRESS.wipe()
    if sys.stderr is not None:
        with suppress(OSError):
            print(legible("\n".join(map(printable, message.split("\n")))), file=sys.stderr, flush=True)


def write(pieces: Iterable[str], as_utf8: bool = False) -> None:
    """Write to standard output. A reader that has seen enough, as `head` does, is no failure."""
    PROGRESS.wipe()
    if sys.stdout is None:
        raise InputError("Cannot write the output: standard output is closed.")
    try:
        if as_utf8:
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise InputError(f"Cannot write the output: {error.strerror}.") from None
