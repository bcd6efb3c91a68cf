"""The options that every command has, which say what to print."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from probcli.commands.options import Option, refuse
from probcli.commands.result import FORMATS
from probcli.core.errors import InputError
from probcli.core.solution.precision import JSON_DIGITS, check_digits
from probcli.core.solution.request import EVERYTHING, Request
from probcli.inputs.options.values import choice, whole

_PANEL = "Output"


@dataclass(eq=False, repr=False)
class Output:
    format: Annotated[
        str | None, Option("text, json, markdown, latex or csv.", "FORM", panel=_PANEL, choices=FORMATS)
    ] = None
    json: Annotated[bool, Option("The same as `--format json`.", kind="flag", panel=_PANEL)] = False
    brief: Annotated[bool, Option("The table of answers only.", kind="flag", panel=_PANEL)] = False
    explain: Annotated[
        list[str] | None, Option("Also the working of that answer or group. Repeatable.", "NAME", "each", panel=_PANEL)
    ] = None
    full: Annotated[bool, Option("The working of every answer, with charts.", kind="flag", panel=_PANEL)] = False
    title: Annotated[str | None, Option("The heading of the solution, and of its plot.", "TEXT", panel=_PANEL)] = None
    fragment: Annotated[
        bool, Option("With `--format latex`: the body alone, to paste into a document.", kind="flag", panel=_PANEL)
    ] = False
    quiet: Annotated[bool, Option("The main answer only.", kind="flag", aliases=("-q",), panel=_PANEL)] = False
    get: Annotated[
        list[str] | None,
        Option("That answer only; `--brief` lists the names. Repeatable.", "NAME", "each", panel=_PANEL),
    ] = None
    digits: Annotated[
        str | None, Option("Significant digits, up to 50. Default 6; 15 for `-q`, `--get` and csv.", "N", panel=_PANEL)
    ] = None
    exact: Annotated[
        bool, Option("With `-q` or `--get`: a fraction where the answer is one.", kind="flag", panel=_PANEL)
    ] = False
    formula: Annotated[
        bool, Option("With `-q` or `--get`: the closed form where the answer has one.", kind="flag", panel=_PANEL)
    ] = False
    check: Annotated[
        list[str] | None,
        Option("Exit 0 if a comparison such as `'posterior>0.95'` holds, 1 if not.", "TEST", "each", panel=_PANEL),
    ] = None
    save_plot: Annotated[str | None, Option("Save the chart as PNG, SVG or PDF.", "FILE", panel=_PANEL)] = None

    def __post_init__(self) -> None:
        self.form = choice("--format", self.format or ("json" if self.json else "text"), FORMATS)
        if self.json and self.form != "json":
            raise InputError(f"--json and --format {self.form} ask for different forms; give one.")
        if self.form != "latex":
            refuse("without --format latex", fragment=self.fragment)
        if self.brief:
            refuse("with --brief, which has no working", explain=self.explain, full=self.full)
        if self.is_bare:
            refuse("with -q or --get", json=self.json, format=self.form != "text", brief=self.brief)
            refuse("with -q or --get, which print no working", explain=self.explain, full=self.full)
        else:
            refuse("without -q or --get", formula=self.formula)

    @property
    def is_bare(self) -> bool:
        return self.quiet or bool(self.get)

    @cached_property
    def asked_digits(self) -> int | None:
        return None if self.digits is None else check_digits(whole("--digits", self.digits, least=1))

    @property
    def wanted_digits(self) -> int:
        return self.asked_digits or JSON_DIGITS

    @property
    def reads_digits_only(self) -> bool:
        """Whether no closed form would be printed or drawn, so that none need be looked for."""
        return (self.is_bare or self.form == "csv") and not (self.formula or self.exact or self.save_plot)

    @property
    def request(self) -> Request:
        """The answers that this output reads, beside the main one."""
        if self.full or self.brief or self.check or self.save_plot or self.form in ("json", "csv"):
            return EVERYTHING
        return (*(self.get or ()), *(self.explain or ()))
