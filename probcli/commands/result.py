"""What a command returns."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from probcli.core.errors import unknown
from probcli.core.solution.answers import Answer, look_up
from probcli.core.solution.precision import JSON_DIGITS
from probcli.core.solution.solution import Solution

FORMATS = ("text", "json", "markdown", "latex", "csv")
READER_DIGITS, SCRIPT_DIGITS = 6, 15


class Result:
    """A worked solution. Print it, show it in a notebook, or take numbers from `answers` and `exact`."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution

    @cached_property
    def answers(self) -> dict[str, Any]:
        """As in JSON, but a number that a float cannot hold, for its size or its `digits`, is a Decimal."""
        from probcli.render.json_form import numeral
        from probcli.render.script import remembering

        @remembering
        def native(value: Answer) -> object:
            if value is None or isinstance(value, str | bool):
                return value
            text, fits = numeral(value, self.solution.digits)
            if text.lstrip("-").isdigit():
                return int(text)
            return float(text) if "inf" in text or (fits and self.solution.digits <= JSON_DIGITS) else Decimal(text)

        def tree(answers: Any) -> Any:
            return {k: tree(v) for k, v in answers.items()} if isinstance(answers, dict) else native(answers)

        return dict(tree(self.solution.values))

    @cached_property
    def exact(self) -> dict[str, Any]:
        """Those of the answers that are known as fractions."""
        from probcli.render.json_form import mapped

        return mapped(self.solution.values, lambda v: Fraction(v) if type(v) in (int, Fraction) else None)

    @property
    def value(self) -> Any:
        """The main answer, which `-q` prints."""
        return self[self.solution.main] if self.solution.main else self.answers

    @property
    def notes(self) -> list[str]:
        """What was left out or needs care, such as missing values."""
        from probcli.render.prose import Prose

        return [Prose(READER_DIGITS).cell(note) for note in self.solution.notes]

    def __getitem__(self, name: str) -> Any:
        """An answer by its dotted name, as for `--get`."""
        return look_up(self.answers, name)

    def render(
        self,
        format: str = "text",
        *,
        digits: int | None = None,
        brief: bool = False,
        explain: Sequence[str] = (),
        full: bool = False,
    ) -> str:
        """The solution as text, json, markdown, latex or csv."""
        from probcli.render.page import View

        view = View(brief, explain, full)
        if digits is None and self.solution.digits != JSON_DIGITS:
            digits = self.solution.digits
        if format == "json":
            from probcli.render.json_form import as_json

            return as_json(self.solution, digits, brief)
        if format == "csv":
            from probcli.render.script import as_csv

            return as_csv(self.solution, digits or SCRIPT_DIGITS, exact=False)
        if format == "markdown":
            from probcli.render.markdown import MarkdownPage

            return MarkdownPage(digits or READER_DIGITS).document(self.solution, view)
        if format == "latex":
            from probcli.render.latex import LatexPage

            return LatexPage(digits or READER_DIGITS).document(self.solution, view)
        if format == "text":
            from probcli.render.text import TextPage

            return TextPage(digits or READER_DIGITS).document(self.solution, view)
        raise unknown("format", format, FORMATS)

    def save_plot(self, path: str) -> None:
        """Save the chart as PNG, SVG or PDF. This needs the `plot` extra."""
        from probcli.render.picture import save_chart

        save_chart(self.solution, path)

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
