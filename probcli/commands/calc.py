"""`probcli calc`: a problem typed as the textbook writes it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from probcli.commands.data import FileOptions
from probcli.commands.options import Each, NoContinuity, Option, Solve, Sweep, Target, refuse, supplied
from probcli.commands.result import Result
from probcli.commands.vary import VariedProblem, vary
from probcli.core.errors import InputError, Limit, unknown
from probcli.core.formula.expr import Expr, Num, nodes
from probcli.core.numeric import clock
from probcli.core.numeric.inverse import Range
from probcli.core.numeric.real import Number
from probcli.core.solution.request import formulas_are_wanted
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options.values import Value, number

if TYPE_CHECKING:
    from probcli.core.calc.language.statements import Statement
    from probcli.core.dist.approximation import Approximation

APPROXIMATIONS = ("normal", "poisson", "chebyshev", "markov")
# A whole sweep or search may take as long as so many problems.
_PROBLEMS_IN_A_SEARCH = 3


def calc(
    *statements: Annotated[
        str, Option("Definitions, facts and questions, each in quotes.", "STATEMENT...", "arguments")
    ],
    approx: Annotated[
        str | None,
        Option(
            "Approximate by `normal` or `poisson`, or bound by `chebyshev` or `markov`.",
            "KIND",
            panel="Question",
            choices=APPROXIMATIONS,
        ),
    ] = None,
    no_continuity: NoContinuity = False,
    time_limit: Annotated[
        Value | None, Option("How long one problem may compute, in seconds. Default 10.", "SECONDS")
    ] = None,
    sweep: Sweep = None,
    solve: Solve = None,
    target: Target = None,
    each: Each = None,
    digits: int = 17,
    **reading: Unpack[FileOptions],
) -> Result:
    """State what you know and ask what you want: dice, cards, densities, facts, letters.

    ```
    probcli calc 'X, Y ~ die(6)' 'P(X + Y >= 10 | X > 3)'
    probcli calc 'H ~ draw(5, deck)' 'P(count(H, ace) = 2)'
    probcli calc 'P(A) = 0.3' 'P(B) = 0.4' 'P(A or B) = 0.6' 'P(A | B)'
    probcli calc 'X ~ exponential(a)' 'Y ~ exponential(b)' 'P(X < Y)'
    probcli calc 'X, Y ~ pdf(2-x-y, 0, 1)' 'Z = X + Y' 'pdf(Z)'
    probcli calc 'X ~ poisson(lambda)' 'P(X = 1) = P(X = 2)' 'P(X = 4)'
    probcli calc 'S ~ sum(100, die(6))' 'P(S > 380)' --approx normal
    ```

    **Variables**: `X ~` a family of `probcli dist`, `die(6)`, `coin`, `{1, 2, 5}`, `discrete(a=0.2, b=0.8)`,
    `urn(red=3, blue=2)`; `pdf`, `pmf` or `cdf` of `(FORMULA, LOW, HIGH)`; `sum`, `mean`, `max` or `min` of
    `(n, DISTRIBUTION)`. Joint: `X, Y ~ pdf(c*x*y, 0 < x < y < 1)`. Variables defined apart are independent, unless one
    is a parameter of the other. **Definitions**: `Y = X^2`, `p = 0.3`, `A = X > 4`.

    **Counting**: `V ~ draw(5, deck)`, `repeat(23, 1..365)`, `shuffle(boy=4, girl=3)`, `circle(1..8)`; then `count`,
    `distinct`, `shape`, `suits`, `ranks`, `sum`, `first`, `together`, `apart`, `matches`, `run`, `V[1]`, `ways(EVENT)`.

    **Facts**: `P(B | A) = 0.4`, `E[X] = 2`, `E[T | A] = 3`, `X >= 0`, `independent(A, B)`, `exclusive(A, B)`,
    `partition(A, B, C)`.

    **Letters**, such as `p`, `s1` or `theta`, stand for numbers; `0 < p < 1` narrows one. Facts beside `~` fix them.

    **Questions**: `P`, `E`, `Var`, `SD`, `Cov`, `Corr`, with a condition after `|`, and arithmetic between them;
    `pdf(Y)`, `pmf(Y)`, `cdf(Y)`, `pdf(Y = y | X = x)`, `mgf(X)`, `quantile(X, 0.25)`, `median(X)`, a letter,
    `argmin(w, …)`, `argmax(w, …)`, `independent(X, Y)?`, `exclusive(A, B)?`.

    **Events**: `= != < <= > >=`, `2 < X < 5`, `X in {2, 4, 6}`, `and`, `or`, `not`. As other books write it: `P(AB)`,
    `P(A - B)`, `P{X ≤ 3}`, `D(X)`, `B(10, 0.5)`, `N(3, 2^2)`.

    **Functions**: `abs` or `|X|`, `min`, `max`, `sqrt`, `exp`, `ln`, `sin`, `cos`, `tan`, `atan`, `Phi`, `mod`,
    `floor`, `ceil`, `choose` or `C`, `perm`, `n!`, `I(event)`, `if(event, value, otherwise)`.

    The main answer is `value`, that of the last question; `values.1`, `values.2`, … have each one's. With `--approx`
    it is `approximation` or `bound`.
    """
    from probcli.core.calc.language.statements import read_statements
    from probcli.core.calc.solving import SECONDS

    read, limit = read_statements(statements), partial(limited, SECONDS, time_limit)
    letters = _letters(read) if supplied(sweep=sweep, solve=solve, each=each) else None
    if letters == {}:
        raise InputError("There is no letter to vary. Write one in place of a number, as in binomial(n, 0.5).")
    idle: dict[str, Number] = {}
    problem = VariedProblem(
        "calc",
        partial(_solver, read, _approximation(approx, no_continuity), limit, idle),
        {},
        dict.fromkeys(letters or (), Range()),
        same=letters or {},
        landmarks=[node.number for statement in read for node in nodes(statement.tree) if isinstance(node, Num)][:8],
        survey=partial(_survey, idle),
        seconds=_PROBLEMS_IN_A_SEARCH * _seconds(SECONDS, time_limit),
    )
    with nullcontext() if letters else limit():
        return vary(problem, digits, sweep=sweep, solve=solve, target=target, each=each, reading=reading)


def _letters(statements: Sequence["Statement"]) -> dict[str, str]:
    """The letter for each spelling that an option or a column may use: λ for lambda and for λ."""
    from probcli.core.calc.language.letters import GREEK, letter_named
    from probcli.core.calc.language.words import Words

    typed = Words(statements).letters - {name for statement in statements for name in statement.names}
    used = set(filter(None, map(letter_named, typed)))
    return {name: letter for name in sorted({*typed, *used, *GREEK}) if (letter := letter_named(name)) in used}


def _approximation(kind: str | None, no_continuity: bool) -> "Approximation | None":
    if kind != "normal":
        refuse("without --approx normal", no_continuity=no_continuity)
    if kind is None:
        return None
    if kind not in APPROXIMATIONS:
        raise InputError(f"--approx: {unknown('approximation', str(kind), APPROXIMATIONS)}")
    from probcli.core.dist.approximation import Approximation

    return Approximation(kind, not no_continuity)


def _solver(
    statements: Sequence["Statement"],
    approx: "Approximation | None",
    limit: Callable[[], AbstractContextManager[None]],
    idle: Mapping[str, Number],
    given: Mapping[str, Any],
) -> Solver:
    """The problem with the values that are `given` for some of its letters. A search also uses the `idle` ones."""
    from probcli.core.calc.language.letters import letter_named
    from probcli.core.calc.solving import solve_approximately, solve_problem
    from probcli.inputs.options.distributions import call_settings

    values = {
        letter_named(name) or name: number(name, value) if isinstance(value, str) else value
        for name, value in given.items()
        if value is not None
    }
    solve_with = partial(solve_problem, statements=statements, read_call=call_settings)

    def solver(work: Work) -> None:
        solve = partial(solve_with, values=values if formulas_are_wanted() else {**idle, **values})
        with limit():
            solve_approximately(work, solve, approx) if approx else solve(work)

    return solver


def _survey(idle: dict[str, Number], at: Callable[[Work, Number], None], letter: str) -> tuple[bool, Sequence[Expr]]:
    from probcli.core.calc.sought import survey

    return survey(at, letter, idle)


def _seconds(default: Limit, typed: Value | None) -> float:
    seconds = default.most if typed is None else float(number("--time-limit", typed))
    if not seconds > 0:
        raise InputError("--time-limit must be above 0.")
    return seconds


def limited(default: Limit, typed: Value | None) -> AbstractContextManager[None]:
    """Hold the code inside to the seconds that were asked for, or else to the default."""
    seconds = _seconds(default, typed)
    return clock.time_limit(seconds, default.error(seconds))
