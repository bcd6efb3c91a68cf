"""What a command returns."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any

from probcli.core.errors import InputError, unknown
from probcli.core.numeric.numbers import WHOLE_DIGITS
from probcli.core.numeric.real import DEFAULT_DIGITS, working_digits
from probcli.core.solution.answers import Answer, look_up
from probcli.core.solution.precision import JSON_DIGITS
from probcli.core.solution.solution import Solution
from probcli.render.style import typed_style

FORMATS = ("text", "json", "markdown", "latex", "csv")
READER_DIGITS, SCRIPT_DIGITS = 6, 15
_ENTRIES_LOOKED_AT = 100


class Result:
    """A worked solution. Print it, show it in a notebook, or take numbers from `answers` and `exact`."""

    # For --each: the CSV to print in place of the working, given the names of --get, the digits and --exact.
    rows_csv: Callable[[Sequence[str], int, bool], str] | None = None

    def __init__(self, solution: Solution) -> None:
        self.solution = solution

    @cached_property
    def answers(self) -> dict[str, Any]:
        """As in JSON, but a number that a float cannot hold, for its size or its `digits`, is a Decimal."""
        from probcli.render.script import remembering

        return _converted(self.solution.values, remembering(lambda value: _native(value, self.solution.digits)))

    @cached_property
    def exact(self) -> dict[str, Any]:
        """Those of the answers that are known as fractions."""
        from probcli.render.json_form import mapped

        return mapped(self.solution.values, lambda v: Fraction(v) if type(v) in (int, Fraction) else None)

    @cached_property
    def formulas(self) -> dict[str, Any]:
        """The closed forms of those answers that have one, as text that SymPy reads."""
        from probcli.render.formulas import formulas

        return formulas(self.solution)

    def sympy(self, name: str = "") -> Any:
        """The closed form of an answer, by default the main one, as a SymPy expression. A group gives a dict."""
        from probcli.core.symbolic.bridge import from_text

        name = name or self.solution.main
        try:
            found = look_up(self.formulas, name)
        except KeyError:
            self[name]  # A name that is no answer raises KeyError, as it does everywhere.
            raise InputError(f"There is no closed form for '{name}'.") from None
        return _converted(found, from_text) if isinstance(found, Mapping) else from_text(str(found))

    @property
    def value(self) -> Any:
        """The main answer. Where only the groups, or the values of a sweep, have one, it is each one's by label."""
        main, repeated = self.solution.main, self.solution.repeated
        if not main:
            return self.answers
        with suppress(KeyError):
            return self[main]
        return {label: _main_of(case, main) for label, case in self.answers[repeated].items()}

    @property
    def notes(self) -> list[str]:
        """What was left out or needs care, such as missing values."""
        from probcli.render.prose import Prose

        return [Prose(READER_DIGITS).cell(note) for note in self.solution.notes]

    def __getitem__(self, name: str) -> Any:
        """An answer by its dotted name, as for `--get`."""
        return look_up(self.answers, name)

    @working_digits(DEFAULT_DIGITS)
    def render(
        self,
        format: str = "text",
        *,
        digits: int | None = None,
        brief: bool = False,
        explain: str | Sequence[str] = (),
        full: bool = False,
        title: str = "",
        fragment: bool = False,
    ) -> str:
        """The solution as text, json, markdown, latex or csv. The options are those of the command line."""
        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        if digits is None and self.solution.digits != JSON_DIGITS:
            digits = self.solution.digits
        if format == "json":
            from probcli.render.json_form import as_json

            return as_json(self.solution, digits, brief)
        if format == "csv":
            from probcli.render.script import as_csv

            return as_csv(self.solution, digits or SCRIPT_DIGITS, exact=False)

        from probcli.render.forms import page_for
        from probcli.render.page import View

        view = View(brief, [explain] if isinstance(explain, str) else explain, full, title, fragment)
        return page_for(format, digits or READER_DIGITS).document(self.solution, view)

    def save_plot(self, path: str, title: str = "") -> None:
        """Save the chart as PNG, SVG or PDF. This needs the `plot` extra."""
        from probcli.render.picture import save_chart

        for note in save_chart(self.solution, path, title):
            warnings.warn(note, stacklevel=2)

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def call_command(function: Callable[..., Result], /, *arguments: Any, **options: Any) -> Result:
    """Call a command's function, as the command line and the package do.

    The caller's own decimal context is neither used nor changed, and the working follows how numbers were typed.
    """
    try:
        with working_digits(DEFAULT_DIGITS):
            result = function(*arguments, **options)
    except ValueError as error:
        # Python has no class of its own for a whole number that it finds too long to write.
        if "set_int_max_str_digits" in str(error):
            raise WHOLE_DIGITS.error() from None
        raise
    if not result.solution.style:
        result.solution = result.solution._replace(style=typed_style(_typed([*arguments, *options.values()])) or "")
    return result


def _main_of(answers: Mapping[str, Any], main: str) -> Any:
    try:
        return look_up(answers, main)
    except KeyError:
        return None


def _typed(values: Iterable[object]) -> Iterator[str]:
    """How these arguments would be typed, so far as fractions and decimals go. Of a long list, the first few."""
    for value in islice(values, _ENTRIES_LOOKED_AT):
        if isinstance(value, str | float | Decimal):
            yield str(value).removesuffix(".0")
        elif isinstance(value, Fraction) and value.denominator > 1:
            yield "1/2"
        elif isinstance(value, dict | list | tuple):
            yield from _typed(value.values() if isinstance(value, dict) else value)


def _native(value: Answer, digits: int) -> object:
    """An answer as one of Python's own types."""
    from probcli.render.json_form import numeral

    if value is None or isinstance(value, str | bool):
        return value
    text, fits = numeral(value, digits)
    if text.lstrip("-").isdigit():
        return int(text)
    return float(text) if "inf" in text or (fits and digits <= JSON_DIGITS) else Decimal(text)


def _converted(tree: Mapping[str, Any], convert: Callable[[Any], object]) -> dict[str, Any]:
    return {name: _converted(item, convert) if isinstance(item, dict) else convert(item) for name, item in tree.items()}
