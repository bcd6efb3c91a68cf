"""The app, and the one boundary at which errors become messages and exit statuses."""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import typer

from probcli import COMMANDS
from probcli.cli.build import Version, command, group
from probcli.cli.deliver import Solved
from probcli.cli.streams import tell
from probcli.commands.data import reading_standard_input
from probcli.core.errors import InputError
from probcli.core.numeric.real import DEFAULT_DIGITS, working_digits
from probcli.inputs.progress import PROGRESS

BAD_INPUT, OWN_FAULT = 2, 3


def _root(version: Version = False) -> None:
    """A calculator for probability problems that shows its work.

    ```
    probcli bayes --prior 1% --sens 99% --spec 95%
    probcli dist binomial --n 10 --p 0.5 --le 3
    probcli calc 'X, Y ~ die(6)' 'P(X + Y >= 10 | X > 3)'
    cat heights.csv | probcli mle gaussian   # with a confidence interval
    ```

    Add `--full` for all the working, `-q` for the bare answer, or `--json`. Each command's `--help` has more examples.
    """


def _command(name: str) -> Any:
    if name == "sheet":
        return import_module("probcli.cli.sheet").sheet_command(_invoke)
    if name not in COMMANDS:
        raise KeyError(name)
    if name == "dist":
        return import_module("probcli.cli.dist").dist_group()
    return command(name, getattr(import_module(f"probcli.commands.{name}"), name))


def app() -> Any:
    return group("probcli", (*COMMANDS, "sheet"), _command, _root, completion=True)


def _invoke(arguments: Sequence[str] | None) -> Solved | int | None:
    """A solved problem; or else an exit status or nothing, from a command line that has done its own printing."""
    # On Windows, Typer would take the * of a formula for a pattern of file names.
    outcome: Solved | int | None = app().main(
        arguments, prog_name="probcli", standalone_mode=False, windows_expand_args=False
    )
    return outcome


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    try:
        with working_digits(DEFAULT_DIGITS), PROGRESS.shown(), reading_standard_input():
            outcome = _invoke(arguments)
            return outcome.deliver() if isinstance(outcome, Solved) else outcome or 0
    except InputError as error:
        tell(f"Error: {error}")
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "probcli")
        tell(f"Error: {error.format_message()}\nSee '{path} --help'.")
    except OSError as error:
        tell(f"Error: {error.strerror or error}.")
    except MemoryError:
        tell("Error: This problem is past the limit of the memory available.")
    except Exception as fault:
        if os.environ.get("PROBCLI_DEBUG"):
            raise
        tell(f"probcli has a fault of its own: {fault!r}. Set PROBCLI_DEBUG=1 to see where.")
        return OWN_FAULT
    return BAD_INPUT
