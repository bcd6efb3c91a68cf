"""A solved problem, written as its output options ask."""

import shutil
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from probcli.cli.output import Output
from probcli.cli.streams import output_encoding, tell, write
from probcli.commands.options import refuse
from probcli.commands.result import READER_DIGITS, SCRIPT_DIGITS, Result
from probcli.core.solution.answers import Answer, Path, overlap, reals
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.solution import Solution
from probcli.render import script
from probcli.render.doubts import doubts

if TYPE_CHECKING:
    from probcli.render.page import Page, View

_NARROWEST = 40
# The options that ask for an answer beside the main one.
_ASKING = {"median", "quantiles", "ask", "level", "interval", "compare", "approx", "test_fit"}


class Printout(NamedTuple):
    """What goes to standard output, and the notes for standard error."""

    pieces: Iterable[str]
    notes: Collection[Cell] = ()


class Solved(NamedTuple):
    """`typed` has the names of the problem's options that were given."""

    result: Result
    output: Output
    typed: Collection[str]

    def deliver(self) -> int:
        """Write the result, and return the exit status. All that can be refused is done before any output."""
        failures = self.failed_checks()
        pieces, notes = self.for_scripts() or Printout([self._document()])
        for note in [*map(plain_words, notes), *self._save_plot()]:
            tell(f"Note: {note}")
        # What a program reads is UTF-8 in any locale.
        write(pieces, as_utf8=self.output.is_bare or self.output.form != "text" or bool(self.result.rows_csv))
        for failure in failures:
            tell(failure)
        return int(bool(failures))

    def failed_checks(self) -> list[str]:
        if not self.output.check:
            return []
        from probcli.cli.check import failure

        found = [failure(self.result.solution, test, self._script_digits) for test in self.output.check]
        return [message for message in found if message]

    def for_scripts(self) -> Printout | None:
        """The output where it is values and no working: random draws, -q, --get, --each and CSV."""
        solution, output = self.result.solution, self.output
        if solution.stream:
            refuse("with --sample", json=output.json, format=output.form != "text", brief=output.brief, get=output.get)
            return Printout(solution.stream())
        if self.result.rows_csv and output.form in ("text", "csv") and not output.brief:
            text = self.result.rows_csv(output.get or (), self._script_digits, output.exact)
        elif output.is_bare:
            return self._bare()
        elif output.form == "csv":
            text = script.as_csv(solution, self._script_digits, output.exact)
        else:
            return None
        return Printout([text], self._notes(reals(solution.values)))

    def view(self) -> "View":
        from probcli.render.page import View

        output = self.output
        return View(output.brief, output.explain or (), output.full, output.title or "", output.fragment)

    @property
    def _script_digits(self) -> int:
        return self.output.asked_digits or SCRIPT_DIGITS

    def _bare(self) -> Printout:
        solution, output = self.result.solution, self.output
        if output.formula:
            from probcli.render.formulas import with_formulas

            solution = with_formulas(solution)
        names = output.get or [solution.main]
        answers = (line for name in names for line in script.chosen(solution, name))
        text = script.lines(answers, self._script_digits, output.exact or output.formula)
        return Printout([text], [*self._notes(script.asked_reals(solution, names)), *self._unprinted()])

    def _notes(self, answers: Iterable[tuple[Path, Answer]]) -> list[Cell]:
        return [*self.result.solution.notes, *doubts(answers, self._script_digits)]

    def _unprinted(self) -> list[Cell]:
        """A note, where -q prints something other than what an option asked for."""
        solution = self.result.solution
        if self.output.get or _ASKING.isdisjoint(self.typed):
            return []
        names = _asked_beside_main(solution)
        # A command asks for some answers by itself; where an answer is named as its option is, the rest can go unsaid.
        gets = " ".join(f"--get {name}" for name in _named_as(self.typed, names) or names)
        return [say("-q prints {}. For the rest of what was asked, use {}.", solution.main, gets)] if names else []

    def _document(self) -> str:
        output = self.output
        if output.form == "json":
            return self.result.render("json", digits=output.asked_digits, brief=output.brief)
        return terminal_page(output.form, output.asked_digits).document(self.result.solution, self.view())

    def _save_plot(self) -> list[str]:
        if not self.output.save_plot:
            return []
        from probcli.render.picture import save_chart

        return save_chart(self.result.solution, self.output.save_plot, self.output.title or "")


def _asked_beside_main(solution: Solution) -> list[str]:
    others = (name for name in dict.fromkeys(solution.page.asked) if not overlap(name, solution.main))
    return [name for name in others if script.has_answer(solution, name)]


def _named_as(options: Collection[str], names: Iterable[str]) -> list[str]:
    return [name for name in names if name in options or f"{name}s" in options]


def terminal_page(form: str, digits: int | None) -> "Page":
    """The page for a form. Text is fitted to the terminal, and has colour where rich finds that it can."""
    from probcli.render.forms import page_for

    if form != "text":
        return page_for(form, digits or READER_DIGITS)
    from rich.console import Console

    from probcli.render.text import TextPage

    width = max(_NARROWEST, shutil.get_terminal_size().columns)
    return TextPage(digits or READER_DIGITS, width, Console().color_system is not None, output_encoding())


def plain_words(note: Cell) -> str:
    from probcli.render.prose import Prose

    return Prose(READER_DIGITS).cell(note)
