"""Solve a problem again at a higher precision until its answers hold the digits that are wanted."""

import decimal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from probcli.core.errors import InputError, Limit
from probcli.core.numeric.digits import held_digits, rounded
from probcli.core.numeric.real import EXPONENT, Imprecise, Real, working_digits
from probcli.core.solution.answers import look_up, reals
from probcli.core.solution.request import EVERYTHING, current_request, requesting
from probcli.core.solution.solution import Solution
from probcli.core.solution.work import Solver, Work

DIGITS = Limit(50, "significant digits, for --digits")
WORKING_DIGITS = Limit(2_000, "digits of working precision")

JSON_DIGITS = 17
_GUARD = 15
_EXTREME_POWER = 100
# A value that is truly zero never gains a digit, so a slow problem is not chased to the limit.
_ENOUGH_DIGITS, _ENOUGH_SECONDS = 120, 0.5

Outcome = TypeVar("Outcome")


def refine(compute: Callable[[], Outcome], values: Callable[[Outcome], Iterable[object]], digits: int) -> Outcome:
    """Run `compute` at rising precision until the Reals among its `values` are good to `digits`."""
    working, started = digits + _GUARD, time.process_time()
    while True:
        spent = time.process_time() - started
        last = 2 * working > WORKING_DIGITS.most or (working >= _ENOUGH_DIGITS and spent > _ENOUGH_SECONDS)
        try:
            with working_digits(working):
                outcome = compute()
        except Imprecise as doubt:
            if doubt.rough:
                raise
            if last:
                raise WORKING_DIGITS.error() from None
        else:
            if _hold(values(outcome), digits) or last:
                return outcome
        working *= 2


def _hold(values: Iterable[object], digits: int) -> bool:
    """Whether the values that more precision could improve have their digits."""
    bounded = (value for value in values if isinstance(value, Real) and not (value.has_letters or value.rough))
    short = [value for value in bounded if held_digits(value, digits + 2) < digits + 2]
    if any(value.error.adjusted() < decimal.MIN_EMIN // 2 for value in short):
        raise EXPONENT.error()
    return not short


def check_digits(digits: int) -> int:
    """The number of significant digits that was asked for, if it is within the limit."""
    if not 1 <= digits <= DIGITS.most:
        raise InputError(f"--digits must be from 1 to the limit of {DIGITS.most}, not {digits}.")
    return digits


def solve(command: str, solver: Solver, digits: int) -> Solution:
    """The solution that `solver` writes. It may run several times, so it must do no reading of its own."""
    check_digits(digits)
    request = current_request()

    def attempt() -> Solution:
        work = Work(request)
        solver(work)
        return work.finish(command, digits)

    solution = refine(attempt, lambda solution: (v for _, v in reals(solution.values)), max(digits, JSON_DIGITS))
    if request != EVERYTHING and not all(_has_answer(solution, name) for name in request):
        # The name may be mistyped, and the message for that lists every answer.
        with requesting(EVERYTHING):
            return solve(command, solver, digits)
    _refuse_doubtful_zero(solution)
    return solution


def _refuse_doubtful_zero(solution: Solution) -> None:
    """What still may be zero is taken to be so, unless an input is extreme enough to explain the cancellation."""
    doubtful = any(value.error and value.may_be_zero and not value.rough for _, value in reals(solution.values))
    if doubtful and any(abs(rounded(value, 1).adjusted()) > _EXTREME_POWER for value in solution.numbers()):
        raise WORKING_DIGITS.error()


def _has_answer(solution: Solution, name: str) -> bool:
    """Whether `name` is an answer of the problem, or of one of its groups."""
    groups = solution.values.get(solution.repeated)
    for answers in [solution.values, *(groups.values() if isinstance(groups, dict) else ())]:
        with suppress(KeyError):
            if isinstance(answers, dict):
                look_up(answers, name)
                return True
    return False
