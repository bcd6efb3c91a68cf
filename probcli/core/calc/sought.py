"""What `--solve` should know of a letter before it searches: whether it is whole, and the answer's formulas in it."""

from collections.abc import Callable
from contextlib import suppress

from probcli.core.calc.language.letters import NewLetter
from probcli.core.calc.language.trees import variables
from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr
from probcli.core.numeric.clock import time_limit
from probcli.core.numeric.numbers import is_lettered, is_whole
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work
from probcli.core.symbolic.cases import Case, solve_in_cases, value_of
from probcli.core.symbolic.ranges import current_ranges

_SECONDS = 3


def survey(at: Callable[[Work, Number], None], name: str, idle: dict[str, Number]) -> tuple[bool, list[Expr]]:
    """From solving the problem with the letter as it is, as far as that goes.

    Other letters that make no difference to the answer are given values in `idle`, with which a search is quicker.
    """
    whole, formulas = False, []

    def formula() -> Expr | None:
        nonlocal whole
        page, letter = Work(request=()), value_of(name)
        whole |= is_lettered(letter) and is_whole(letter)
        at(page, letter)
        return page.formulas.get(page.main)

    def cases(names: list[str]) -> list[Case[Expr | None]]:
        try:
            return solve_in_cases(formula, names)
        except NewLetter as other:
            return cases([other.name, *names])

    with suppress(InputError), time_limit(_SECONDS, InputError()):
        found = cases([name])
        formulas = [tree for _, tree in found if isinstance(tree, Expr) and variables(tree) == [name]]
        if formulas and len({(case.ranges[name], case.outcome) for case in found}) == 1:
            idle.update({other: x for other, x in found[0].ranges.samples[0].items() if other != name})
    return whole, formulas


def in_survey(letter: NewLetter) -> Number:
    """The value of another letter that turns up during a survey, which at first has to start again with it."""
    if all(letter.name != known.name for known in current_ranges().letters):
        raise letter
    return value_of(letter.name)
