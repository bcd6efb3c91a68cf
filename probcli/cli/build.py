"""Typer commands, built on first use from the annotated functions of `probcli.commands`."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, get_args, get_type_hints

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from probcli import __version__
from probcli.cli.deliver import Solved
from probcli.cli.output import Output
from probcli.cli.streams import legible, write
from probcli.commands.options import LEVEL, Option, flag
from probcli.commands.result import Result, call_command
from probcli.core.errors import InputError, listing
from probcli.core.solution.request import digits_only, requesting
from probcli.inputs.options.values import probability

SETTINGS = {"help_option_names": ["-h", "--help"]}
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def _show_version(wanted: bool) -> None:
    if wanted:
        write([f"probcli {__version__}\n"])
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")]


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """The options that a function declares, with those of a `**shared: Unpack[…]` in their place."""
    found: dict[str, Option] = {}
    for name, hint in get_type_hints(function, include_extras=True).items():
        *inner, last = get_args(hint) or [None]
        if isinstance(last, Option):
            found[name] = last
        elif not inner and hasattr(last, "__total__"):
            found |= options_of(last)  # type: ignore[arg-type]
    return found


def spellings(name: str, option: Option) -> list[str]:
    short = [f"-{name}"] if len(name) == 1 else []
    return [flag(name) + (option.negation and f"/{option.negation}"), *short, *option.aliases]


def _parameter(name: str, option: Option) -> inspect.Parameter:
    def complete(incomplete: str) -> list[str]:
        return [choice for choice in option.choices if choice.startswith(incomplete)]

    shared: dict[str, Any] = {"help": legible(option.help), "hidden": option.hidden, "show_default": False}
    shared |= {"autocompletion": complete} if option.choices else {}
    # Any option that takes a value arrives as a list, so that a repeat is seen.
    kind = {"flag": bool | None, "argument": str | None}.get(option.kind, list[str] | None)
    if option.kind in ("argument", "arguments"):
        default = typer.Argument(None, metavar=option.metavar, **shared)
    else:
        metavar = None if option.kind == "flag" else option.metavar
        default = typer.Option(
            None, *spellings(name, option), metavar=metavar, rich_help_panel=legible(option.panel), **shared
        )
    return inspect.Parameter(name, _KEYWORD, default=default, annotation=kind)


def _value(name: str, option: Option, typed: Any) -> Any:
    if option.kind == "list":
        return ",".join(typed)
    if option.kind != "one":
        return typed
    if len(typed) > 1:
        raise InputError(f"{flag(name)} takes one value, but is given more than once: {listing(typed)}.")
    return typed[0]


def _refuse_strays(words: Sequence[str]) -> None:
    if words:
        raise InputError(
            f"No option takes {listing(words)}. A list takes commas and no spaces, as in --data 1,2,3, "
            "and text with spaces takes quotes."
        )


def command(
    name: str, function: Callable[..., Result], options: Mapping[str, Option] | None = None, help: str | None = None
) -> Any:
    """The command that calls `function` with `digits` and those of its options that were typed, and prints nothing.

    `options` and `help` default to what the function declares.
    """
    own, output = dict(options_of(function) if options is None else options), options_of(Output)
    # A script may give --level to any command, though some have no interval to use it on.
    every = own | {"level": own.get("level", LEVEL._replace(hidden=True))} | output
    spread = next((key for key, option in own.items() if option.kind == "arguments"), "")

    def run(context: typer.Context, version: bool, **typed: Any) -> Solved:
        _refuse_strays(context.args)
        values = {key: _value(key, every[key], value) for key, value in typed.items() if value is not None}
        asked = Output(**{key: values.pop(key) for key in output if key in values})
        if "level" in values and "level" not in own:
            probability("--level", values.pop("level"), ends=False)
        with requesting(asked.request), digits_only(asked.reads_digits_only):
            result = call_command(function, *values.pop(spread, ()), **values, digits=asked.wanted_digits)
        return Solved(result, asked, set(values))

    _declare(run, every)
    kind = _TakesStatements if spread else TyperCommand
    return leaf(name, run, help or str(inspect.getdoc(function)), kind, allow_extra_args=True)


class _TakesStatements(TyperCommand):
    """A statement such as `-1 < a < 1` is no option. A space in front of it tells the parser so."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = (option for option in self.params if isinstance(option, TyperOption) and not option.is_flag)
        takes_value = {spelling for option in options for spelling in option.opts}
        spaced = [
            f" {word}" if re.match(r"-(?!-).*[^a-z]", word) and before not in takes_value else word
            for before, word in pairwise(["", *args])
        ]
        return super().parse_args(ctx, spaced)


def _declare(run: Any, options: Mapping[str, Option]) -> None:
    """Give `run` the signature from which Typer reads these options."""
    parameters = [
        inspect.Parameter("context", _KEYWORD, annotation=typer.Context),
        inspect.Parameter("version", _KEYWORD, annotation=Version, default=False),
        *(_parameter(key, option) for key, option in options.items()),
    ]
    run.__signature__ = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


def leaf(name: str, function: Callable[..., object], help: str, kind: Any = TyperCommand, **settings: Any) -> Any:
    """The command that Typer makes of `function`."""
    app = typer.Typer(add_completion=False, rich_markup_mode="markdown")
    app.command(name, cls=kind, help=legible(help), context_settings=SETTINGS | settings)(function)
    return typer.main.get_command(app)


class _Commands(Mapping[str, Any]):
    def __init__(self, names: Sequence[str], build: Callable[[str], Any]) -> None:
        self.names, self.build = names, cache(build)

    def __getitem__(self, name: str) -> Any:
        return self.build(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


def group(
    name: str,
    names: Sequence[str],
    build: Callable[[str], Any],
    callback: Callable[..., None],
    completion: bool = False,
) -> Any:
    """A group whose commands are built when they are looked up. `callback`'s docstring is its help.

    `build` is asked for any word typed, so it may know more than the `names` listed; it raises KeyError if not.
    """

    class Lazy(TyperGroup):
        def __init__(self, **attributes: Any) -> None:
            super().__init__(**attributes)
            self.commands = _Commands(names, build)  # type: ignore[assignment]

        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            return super().parse_args(ctx, args if args or ctx.resilient_parsing else ["--help"])

    app = typer.Typer(name=name, cls=Lazy, add_completion=completion, rich_markup_mode="markdown")
    app.callback(context_settings=SETTINGS)(callback)
    return typer.main.get_command(app)
