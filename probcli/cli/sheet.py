"""`probcli sheet`: a problem sheet turned into its key. It runs command lines, so it is part of the app."""

import io
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from probcli import COMMANDS
from probcli.cli.build import leaf
from probcli.cli.deliver import Solved, plain_words, terminal_page
from probcli.cli.streams import tell, write
from probcli.commands.data import open_text
from probcli.commands.options import refuse
from probcli.core.errors import InputError, listing
from probcli.inputs.options.values import choice

HELP = """A problem sheet turned into its key.

```
probcli sheet examples/sheet.md
probcli sheet examples/sheet.md --format latex > key.tex
probcli sheet examples/sheet.md --answers-only
```

FILE is Markdown or plain text. A line that starts with `probcli` or `$ probcli`, fenced or not, is a problem, and is
replaced by its solution; the rest is kept. No shell runs, paths are relative to the sheet, and no file is written.
"""
_FORMS = ("markdown", "text", "latex")
_PROBLEM = re.compile(r"\s*(?:\$ +)?probcli(?!\S)(.*)", re.S)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`]*")
# Quoted text is matched only to be passed over.
_SHELL_SYNTAX = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?P<comment>(?<=\s)#.*)|(?P<operator>[|&;<>])""")

# Runs the words of a command line, short of writing anything.
Solve = Callable[[Sequence[str]], object]


class Passage(NamedTuple):
    """A run of a sheet's prose, a run of its fenced code, or one problem; `line` is where it starts."""

    kind: str
    line: int
    text: str


def sheet_command(solve: Solve) -> Any:
    def sheet(
        file: Annotated[str, typer.Argument(metavar="FILE", help="The sheet; `-` for standard input.")],
        format: Annotated[str, typer.Option(metavar="FORM", help="markdown, text or latex.")] = "markdown",
        answers_only: Annotated[bool, typer.Option("--answers-only", help="Each answer with no working.")] = False,
        fragment: Annotated[bool, typer.Option("--fragment", help="With `latex`: the body alone.")] = False,
    ) -> None:
        form = choice("--format", format, _FORMS)
        refuse("without --format latex", fragment=fragment and form != "latex")
        text = open_text(file, {})
        pieces = read_sheet("".join(text.pieces))
        if not any(piece.kind == "problem" for piece in pieces):
            raise InputError(f"{file} has no problem. A problem is a line that starts with 'probcli'.")
        with chdir(Path(file).parent):
            parts = [_set(piece, form, answers_only, solve) for piece in pieces]
        for note in text.notes:
            tell(f"Note: {note}")
        write([terminal_page(form, None).framed("\n\n".join(parts), fragment)], as_utf8=form != "text")

    return leaf("sheet", sheet, HELP)


def read_sheet(text: str) -> list[Passage]:
    """The pieces of a sheet, in order. A fence that holds only problems leaves nothing behind."""
    pieces: list[Passage] = []
    for number, line, kind in _classified(re.split(r"\r\n?|\n", text)):
        last = pieces[-1] if pieces else Passage("", 0, "")
        if last.kind == "problem" and last.text.endswith("\\"):
            pieces[-1] = last._replace(text=last.text[:-1] + line)
        elif kind == last.kind != "problem":
            pieces[-1] = last._replace(text=f"{last.text}\n{line}")
        else:
            pieces.append(Passage(kind, number, line))
    return [piece._replace(text=piece.text.strip("\n")) for piece in pieces if piece.text.strip()]


def _classified(lines: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """Each line but the fences, with its number and its kind."""
    fence = ""
    for number, line in enumerate(lines, 1):
        found = _FENCE.fullmatch(line)
        if found and found[1].startswith(fence):
            fence = "" if fence else found[1]
        elif _PROBLEM.fullmatch(line):
            yield number, line, "problem"
        else:
            yield number, line, "code" if fence else "prose"


def _set(piece: Passage, form: str, answers_only: bool, solve: Solve) -> str:
    if piece.kind == "prose":
        return terminal_page(form, None).kept(piece.text)
    if piece.kind == "code":
        return terminal_page(form, None).verbatim(piece.text)
    try:
        return _solution(_solved(piece.text, solve), form, answers_only)
    except InputError as refusal:
        raise InputError(f"Line {piece.line} of the sheet: {refusal}") from None
    except typer.TyperException as refusal:
        raise InputError(f"Line {piece.line} of the sheet: {refusal.format_message()}") from None


def _solved(line: str, solve: Solve) -> Solved:
    words = _words(line)[1:]
    solved = None
    if words and words[0] in COMMANDS:
        with _no_streams():
            solved = solve(words)
    if not isinstance(solved, Solved):
        raise InputError(f"This is no problem. After 'probcli' comes one of {listing(COMMANDS)}, and what to solve.")
    output = solved.output
    refuse("in a sheet", save_plot=output.save_plot, json=output.json, format=output.format)
    if failures := solved.failed_checks():
        raise InputError(failures[0])
    return solved


def _words(line: str) -> list[str]:
    """A problem's line split as a shell would, from `probcli` on."""
    for found in _SHELL_SYNTAX.finditer(line):
        if found["operator"]:
            raise InputError(f"No shell runs in a sheet, so '{found[0]}' has a meaning only inside quotes.")
        if found["comment"]:
            line = line[: found.start()]
    try:
        return shlex.split(line.strip().removeprefix("$"))
    except ValueError as error:
        raise InputError(f"{error}.") from None


@contextmanager
def _no_streams() -> Iterator[None]:
    """A problem neither waits for standard input, nor prints its --help into the key."""
    real_input, sys.stdin = sys.stdin, None
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        sys.stdin = real_input


def _solution(solved: Solved, form: str, answers_only: bool) -> str:
    page = terminal_page(form, solved.output.asked_digits)
    if printout := solved.for_scripts():
        notes = [page.paragraph(f"Note: {plain_words(note)}") for note in printout.notes]
        return "\n\n".join([page.verbatim("".join(printout.pieces).rstrip("\n")), *notes])
    return page.set_off(page.body(solved.result.solution, solved.view()._replace(answers_only=answers_only)))
