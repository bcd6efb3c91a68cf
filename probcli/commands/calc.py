"""`probcli calc`: a problem typed as the textbook writes it."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Annotated

from probcli.commands.options import Option
from probcli.commands.result import Result
from probcli.core.errors import InputError, Limit
from probcli.core.numeric import clock
from probcli.core.solution.precision import solve
from probcli.inputs.options.values import Value, number


def calc(
    *statements: Annotated[
        str, Option("Definitions, facts and questions, each in quotes.", "STATEMENT...", "arguments")
    ],
    time_limit: Annotated[
        Value | None, Option("How long one problem may compute, in seconds. Default 10.", "SECONDS")
    ] = None,
    digits: int = 17,
) -> Result:
    """State what you know and ask what you want: dice, sums, densities, facts about events.

    ```
    probcli calc 'X, Y ~ die(6)' 'P(X + Y >= 10 | X > 3)'
    probcli calc 'S ~ sum(10, die(6))' 'P(S <= 25 or S >= 45)'
    probcli calc 'X ~ discrete(1=0.2, 2=0.8)' 'Y = X^2' 'Cov[X, Y]'
    probcli calc 'X ~ exponential(0.002)' 'P(X > 14 | X > 10)' 'E[X^2]'
    probcli calc 'X ~ pdf(x^2*(1-x), 0, 1)' 'Var[X]'
    probcli calc 'P(A) = 0.3' 'P(B) = 0.4' 'P(A or B) = 0.6' 'P(A | B)'
    probcli calc 'Var[X] = 4' 'Var[Y] = 9' 'Cov[X,Y] = 2' 'Var[2X - 3Y + 1]'
    ```

    **Variables**: `X ~` a family of `probcli dist`, `die(6)`, `coin`, `{1, 2, 5}`, `discrete(a=0.2, b=0.8)`,
    `urn(red=3, blue=2)`, `pdf(FORMULA, LOW, HIGH)`, `pmf(FORMULA, LOW, HIGH)`, or `sum`, `mean`, `max` or `min` of
    `(n, DISTRIBUTION)`. Variables defined apart are independent, unless one is a parameter of the other.

    **Definitions**: `Y = X^2`, `p = 0.3`, `A = X > 4`.

    **Facts**: `P(B | A) = 0.4`, `E[X] = 2`, `independent(A, B)`, `exclusive(A, B)`, `partition(A, B, C)`.

    **Questions**: `P`, `E`, `Var`, `SD`, `Cov` and `Corr`, with a condition after `|`, and arithmetic between them.

    **Events**: `= != < <= > >=`, `2 < X < 5`, `X in {2, 4, 6}`, `and`, `or`, `not`.

    **Functions**: `abs` or `|X|`, `min`, `max`, `sqrt`, `exp`, `ln`, `mod`, `floor`, `ceil`, `choose` or `C`,
    `factorial`, `I(event)` and `if(event, value, otherwise)`.

    The main answer is `value`, that of the last question; `values.1`, `values.2`, … have each one's.
    """
    from probcli.core.calc.language.statements import read_statements
    from probcli.core.calc.solving import SECONDS, solve_problem
    from probcli.inputs.options.distributions import call_settings

    read = read_statements(statements)
    with limited(SECONDS, time_limit):
        return Result(solve("calc", partial(solve_problem, statements=read, read_call=call_settings), digits))


def limited(default: Limit, seconds: Value | None) -> AbstractContextManager[None]:
    """Hold the code inside to the seconds that were asked for, or else to the default."""
    limit = default if seconds is None else replace(default, most=float(number("--time-limit", seconds)))
    if not limit.most > 0:
        raise InputError("--time-limit must be above 0.")
    return clock.time_limit(limit.most, limit.error())
