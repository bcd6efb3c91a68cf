"""The way in to calc: a problem's statements, to its working and answers."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from probcli.core.calc.definitions.definer import CallReader
from probcli.core.calc.language.letters import NewLetter
from probcli.core.calc.language.statements import Statement
from probcli.core.calc.problem import Problem, answer_in_turn
from probcli.core.errors import InputError, Limit, NoMethod
from probcli.core.formula.closed import keeping_formulas
from probcli.core.formula.expr import Call
from probcli.core.formula.notation import symbols_in
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.clock import seconds_left, time_limit
from probcli.core.numeric.digits import Style
from probcli.core.numeric.numbers import is_lettered
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell
from probcli.core.solution.request import formulas_are_wanted
from probcli.core.solution.work import Work

if TYPE_CHECKING:
    from probcli.core.calc.with_letters import SetUp
    from probcli.core.dist.approximation import Approximation

SECONDS = Limit(10, "seconds of computing for one calc problem", "Allow more with --time-limit, or make it smaller.")
LETTERS = Limit(12, "letters in a calc problem")
_SECONDS_FOR_EXACT = 2


def solve_problem(
    work: Work,
    statements: Sequence[Statement],
    read_call: CallReader,
    known: Problem | None = None,
    values: Mapping[str, Number] | None = None,
    approx: "Approximation | None" = None,
) -> None:
    """Answer the questions among the statements.

    `known` is a problem that has some variables already, and `values` has numbers for some of the letters.
    With `approx`, probabilities are approximated or bounded.
    A problem is taken to have no other letters until one turns up, and is then started again.
    """
    values = dict(values or {})

    def set_up(page: Work, letters: Mapping[str, Number]) -> Problem:
        problem = _problem_for(statements, approx, set_up)(page, {**values, **letters})
        for law, labels in known.given_laws if known else ():
            problem.add(law, labels)
        problem.set_up(statements, read_call)
        return problem

    work.main = "value"
    style = "mixed" if approx else _style_of(statements)
    letters: list[str] = []
    while True:
        try:
            with work.undone_on(NewLetter), keeping_formulas(), symbols_in(style):
                if not letters:
                    return _solve_with_numbers(work, set_up(work, {}), statements)
                return _solve_with_letters(work, set_up, statements, letters)
        except NewLetter as found:
            if any(map(is_lettered, values.values())):
                from probcli.core.calc.sought import in_survey

                values[found.name] = in_survey(found)
            else:
                letters.append(found.name)
            LETTERS.check(len(letters))
        except NoClosedForm:
            advice = "Ask for a number, such as P(Z <= 1)."
            raise NoMethod(f"There is no formula here, as a part of it is known only numerically. {advice}") from None


def _problem_for(statements: Sequence[Statement], approx: "Approximation | None", again: "SetUp") -> "SetUp":
    """The kind of problem that can answer these questions."""
    if approx:
        from probcli.core.calc.limit_theorems import Approximated

        return partial(Approximated, approx=approx)
    if any(isinstance(s.tree, Call) and s.tree.name in ("argmin", "argmax") for s in statements):
        from probcli.core.calc.best import WithBestValues

        return partial(WithBestValues, again=again)
    return Problem


def solve_approximately(work: Work, solve: Callable[..., None], approx: "Approximation") -> None:
    """Answer `approximation` or `bound`, and beside it the exact `value` if that can be had soon.

    `solve` is `solve_problem` with all but its page and its `approx`.
    """
    solve(work, approx=approx)
    work.main = "approximation" if approx.kind in ("normal", "poisson") else "bound"
    for found in (work.answers, work.formulas):
        renamed = {{"value": work.main, "values": work.main + "s"}.get(name, name): found[name] for name in found}
        found.clear()
        found.update(renamed)

    def exactly() -> Work:
        page = work.page()
        with suppress(InputError), time_limit(min(_SECONDS_FOR_EXACT, seconds_left() / 2), SECONDS.error()):
            solve(page)
            page.inputs.clear()
            work.answers |= page.answers
            work.formulas |= page.formulas
            return page
        return work.page()

    page = work.part(["value", "values"], exactly)
    if formulas_are_wanted() and (lines := page().take_conclusions()):
        with work.aside("value"):
            work.heading("The exact answer")
            work.include(page())
        for line in lines:
            work.conclude(*line._replace(meaning="Exactly."))


def _style_of(statements: Sequence[Statement]) -> Style:
    """Fractions, unless a decimal or a percentage was typed."""
    return "mixed" if any(re.search(r"\d?\.\d|%|\de-", statement.source) for statement in statements) else "fractions"


def _solve_with_letters(work: Work, set_up: "SetUp", statements: Sequence[Statement], letters: list[str]) -> None:
    """The facts fix what letters they can, and the answers are formulas in the rest."""
    from probcli.core.calc.fixing import Fixing, with_values
    from probcli.core.calc.with_letters import solve_with_letters

    fixed = Fixing(set_up, statements, letters).fix(work)
    set_up = with_values(set_up, fixed)
    if rest := [letter for letter in letters if letter not in fixed]:
        solve_with_letters(work, set_up, statements, rest)
        return
    with work.aside():  # It repeats, with numbers, what has just been shown with letters.
        problem = set_up(work, {})
    _solve_with_numbers(work, problem, statements)


def _solve_with_numbers(work: Work, problem: Problem, statements: Sequence[Statement]) -> None:
    def write(question: Statement, number: str) -> Cell:
        value = problem.ask(question)
        work.answer("value", value)
        work.answer(("values", number), value)
        return problem.title

    answer_in_turn(work, [partial(write, statement) for statement in statements if statement.kind == "question"])
    problem.note_doubts()
