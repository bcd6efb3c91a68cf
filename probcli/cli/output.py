"""The options that every command has, and the writing of a solution as they ask."""

import os
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from probcli.commands.options import Option, refuse
from probcli.commands.result import FORMATS, READER_DIGITS, SCRIPT_DIGITS, Result
from probcli.core.errors import InputError
from probcli.core.solution.answers import Answer, Path, reals
from probcli.core.solution.precision import JSON_DIGITS, check_digits
from probcli.core.solution.request import EVERYTHING, Request
from probcli.core.solution.solution import Solution
from probcli.inputs.options.values import choice, whole
from probcli.inputs.progress import PROGRESS
from probcli.render import script
from probcli.render.characters import printable, to_ascii

_PANEL = "Output"
_NARROWEST = 40


@dataclass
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
    check: Annotated[
        list[str] | None,
        Option("Exit 0 if a comparison such as `'posterior>0.95'` holds, 1 if not.", "TEST", "each", panel=_PANEL),
    ] = None
    save_plot: Annotated[str | None, Option("Save the chart as PNG, SVG or PDF.", "FILE", panel=_PANEL)] = None

    def __post_init__(self) -> None:
        self.form = choice("--format", self.format, FORMATS) if self.format else "json" if self.json else "text"
        if self.json and self.form != "json":
            raise InputError(f"--json and --format {self.form} ask for different forms; give one.")
        if self.quiet or self.get:
            refuse("with -q or --get", json=self.json, format=self.form != "text", brief=self.brief)

    @cached_property
    def asked_digits(self) -> int | None:
        return None if self.digits is None else check_digits(whole("--digits", self.digits, least=1))

    @property
    def wanted_digits(self) -> int:
        return self.asked_digits or JSON_DIGITS

    @property
    def request(self) -> Request:
        """The answers that this output reads, beside the main one."""
        if self.full or self.brief or self.check or self.save_plot or self.form in ("json", "csv"):
            return EVERYTHING
        return (*(self.get or ()), *(self.explain or ()))

    def deliver(self, result: Result) -> int:
        """Write the result, and return the exit status. All that can be refused is done before any output."""
        solution = result.solution
        if solution.stream:
            refuse("with --sample", json=self.json, format=self.form != "text", brief=self.brief, get=self.get)
        holds = True
        if self.check:
            from probcli.cli import check

            holds = all([check.holds(solution, test) for test in self.check])  # noqa: C419
        text = solution.stream() if solution.stream else [self._text(result)]
        if self.save_plot:
            result.save_plot(self.save_plot)
        write(text)
        return int(not holds)

    def _text(self, result: Result) -> str:
        solution, digits = result.solution, self.asked_digits
        if self.quiet or self.get or self.form != "text":  # What a program reads is UTF-8 in any locale.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
        if self.quiet or self.get:
            answers = [line for name in self.get or [solution.main] for line in script.chosen(solution, name)]
            self._send_notes(solution, answers)
            return script.lines(answers, digits or SCRIPT_DIGITS, self.exact)
        if self.form == "csv":
            self._send_notes(solution, reals(solution.values))
            return script.as_csv(solution, digits or SCRIPT_DIGITS, self.exact)
        if self.form == "text":
            from probcli.render.page import View
            from probcli.render.text import TextPage

            on_screen = sys.stdout.isatty()
            width = max(_NARROWEST, shutil.get_terminal_size().columns)
            page = TextPage(digits or READER_DIGITS, width, on_screen, not _takes_unicode())
            return page.document(solution, View(self.brief, self.explain or (), self.full))
        return result.render(self.form, digits=digits, brief=self.brief, explain=self.explain or (), full=self.full)

    def _send_notes(self, solution: Solution, answers: Iterable[tuple[Path, Answer]]) -> None:
        from probcli.render.doubts import doubts
        from probcli.render.prose import Prose

        named = ((path or (solution.main,), value) for path, value in answers)
        for note in [*solution.notes, *doubts(named, self.asked_digits or SCRIPT_DIGITS)]:
            tell(f"Note: {Prose(READER_DIGITS).cell(note)}")


def _takes_unicode() -> bool:
    return sys.stdout.encoding.lower().startswith("utf")


def legible(text: str) -> str:
    """Help or a message, in ASCII if the locale has no Unicode."""
    return text if _takes_unicode() else to_ascii(text)


def tell(message: str) -> None:
    """Write to standard error."""
    PROGRESS.wipe()
    print(legible("\n".join(map(printable, message.split("\n")))), file=sys.stderr)


def write(pieces: Iterable[str]) -> None:
    """Write to standard output. A reader that has seen enough, as `head` does, is no failure."""
    PROGRESS.wipe()
    try:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
