"""The way in to calc: a problem's statements, to its working and answers."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from probcli.core.calc.definitions.definer import CallReader
from probcli.core.calc.language.letters import NewLetter
from probcli.core.calc.language.statements import Statement
from probcli.core.calc.problem import Problem, numbered_questions
from probcli.core.errors import Limit
from probcli.core.formula.closed import keeping_formulas
from probcli.core.formula.notation import symbols_in
from probcli.core.numeric.digits import Style
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work

if TYPE_CHECKING:
    from probcli.core.calc.with_letters import SetUp

SECONDS = Limit(10, "seconds of computing for one calc problem", "Allow more with --time-limit, or make it smaller.")
LETTERS = Limit(12, "letters in a calc problem")


def solve_problem(
    work: Work,
    statements: Sequence[Statement],
    read_call: CallReader,
    known: Problem | None = None,
    values: Mapping[str, Number] | None = None,
) -> None:
    """Answer the questions among the statements.

    `known` is a problem that has some variables already, and `values` has numbers for some of the letters.
    A problem is taken to have no other letters until one turns up, and is then started again.
    """

    def set_up(page: Work, letters: Mapping[str, Number]) -> Problem:
        problem = Problem(page, {**(values or {}), **letters})
        for law, labels in known.given_laws if known else ():
            problem.add(law, labels)
        problem.set_up(statements, read_call)
        return problem

    work.main = "value"
    letters: list[NewLetter] = []
    while True:
        try:
            with work.undone_on(NewLetter), keeping_formulas(), symbols_in(_style_of(statements)):
                if not letters:
                    return _solve_with_numbers(work, set_up(work, {}), statements)
                return _solve_with_letters(work, set_up, statements, letters)
        except NewLetter as found:
            letters.append(found)
            LETTERS.check(len(letters))


def _style_of(statements: Sequence[Statement]) -> Style:
    """Fractions, unless a decimal or a percentage was typed."""
    return "mixed" if any(re.search(r"\d?\.\d|%|\de-", statement.source) for statement in statements) else "fractions"


def _solve_with_letters(work: Work, set_up: "SetUp", statements: Sequence[Statement], letters: list[NewLetter]) -> None:
    """The facts fix what letters they can, and the answers are formulas in the rest."""
    from probcli.core.calc.fixing import Fixing, with_values
    from probcli.core.calc.with_letters import solve_with_letters

    fixed = Fixing(set_up, statements, letters).fix(work)
    set_up = with_values(set_up, fixed)
    if rest := [letter for letter in letters if letter.name not in fixed]:
        solve_with_letters(work, set_up, statements, rest)
    else:
        _solve_with_numbers(work, set_up(work, {}), statements)


def _solve_with_numbers(work: Work, problem: Problem, statements: Sequence[Statement]) -> None:
    for number, question in numbered_questions(work, statements):
        value = problem.ask(question)
        work.answer("value", value)
        work.answer(("values", number), value)
    problem.note_doubts()
