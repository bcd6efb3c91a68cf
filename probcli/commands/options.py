"""How a command declares its options: in `Annotated`, from which the command line and the reference are built.

The flag is the parameter's name with dashes. From the command line every value arrives as a string.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple

from probcli.core.errors import InputError
from probcli.inputs.options.values import Value


class Option(NamedTuple):
    """`kind` says what happens on the command line.

    one: a repeat is an error. list: repeats are joined with commas. each: repeats arrive as a list.
    flag: a bool; `negation` is the flag that turns it off. argument, arguments: positional.
    """

    help: str
    metavar: str = "X"
    kind: Literal["one", "list", "each", "flag", "argument", "arguments"] = "one"
    aliases: tuple[str, ...] = ()
    panel: str = "Problem"
    negation: str = ""
    # What the shell offers to complete it with.
    choices: tuple[str, ...] = ()
    # Whether --help leaves it out.
    hidden: bool = False


LEVEL = Option("The level of every interval. Default 0.95.", "P", panel="Output")
Level = Annotated[Value, LEVEL]
Sweep = Annotated[
    str | None, Option("Vary a number: `prior=0.01,0.1` or `n=1..20`.", "NAME=LIST", panel="Vary or solve")
]
Solve = Annotated[
    str | None, Option("Find the value at which the answer is `--target`.", "NAME", panel="Vary or solve")
]
NoContinuity = Annotated[
    bool, Option("With `--approx normal`: leave out the continuity correction.", kind="flag", panel="Question")
]
Each = Annotated[
    Any,
    Option("One problem for each row, as CSV. A column named as an option gives it.", "FILE", panel="Vary or solve"),
]
Target = Annotated[Value | None, Option("The answer that `--solve` aims for.", panel="Vary or solve")]


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def flags(names: Iterable[str]) -> str:
    spelled = [flag(name) for name in names]
    return " and ".join(filter(None, [", ".join(spelled[:-1]), *spelled[-1:]]))


def supplied(**options: object) -> list[str]:
    """The names of the options that were given."""
    return [name for name, value in options.items() if value is not None and value is not False]


def refuse(reason: str, **options: object) -> None:
    """Refuse any of these options that was given, rather than ignore it: `refuse("with --lr", sens=sens)`."""
    if names := supplied(**options):
        raise InputError(f"{flags(names)} cannot be used {reason}.")


def require(reason: str, **options: object) -> None:
    """Insist on all of these options: `require("A 2×2 study", tp=tp, fp=fp)`."""
    if missing := [name for name, value in options.items() if value is None]:
        raise InputError(f"{reason} needs {flags(missing)}.")
