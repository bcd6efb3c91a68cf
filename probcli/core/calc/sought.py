"""What `--solve` should know of a letter before it searches: whether it is whole, and the answer's formulas in it."""

from collections.abc import Callable
from contextlib import suppress

from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr
from probcli.core.numeric.clock import time_limit
from probcli.core.numeric.numbers import is_lettered, is_whole
from probcli.core.numeric.real import Number
from probcli.core.solution.work import Work
from probcli.core.symbolic.cases import solve_in_cases, value_of

_SECONDS = 3


def survey(at: Callable[[Work, Number], None], name: str) -> tuple[bool, list[Expr]]:
    """From solving the problem with the letter as it is, as far as that goes."""
    whole, formulas = False, []

    def formula() -> Expr | None:
        nonlocal whole
        page, letter = Work(request=()), value_of(name)
        whole |= is_lettered(letter) and is_whole(letter)
        at(page, letter)
        return page.formulas.get(page.main)

    with suppress(InputError), time_limit(_SECONDS, InputError()):
        formulas = [case.outcome for case in solve_in_cases(formula, [name]) if isinstance(case.outcome, Expr)]
    return whole, formulas
