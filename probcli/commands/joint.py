"""`probcli joint`: a table of outcomes, and questions about it."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from probcli.commands.calc import limited
from probcli.commands.data import File, FileOptions, open_source
from probcli.commands.options import Option, refuse
from probcli.commands.result import Result
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Work
from probcli.inputs.options.values import Value, items

if TYPE_CHECKING:
    from probcli.core.calc.language.statements import Statement
    from probcli.core.joint.table import Joint


def joint(
    file: File = None,
    *,
    ask: Annotated[
        str | Iterable[str] | None,
        Option("A question or definition in `calc`'s language. Again for more.", "QUESTION", "each"),
    ] = None,
    names: Annotated[
        str | Iterable[str] | None, Option("A grid's variables: that of its rows, then its columns.", "A,B", "list")
    ] = None,
    column: Annotated[
        str | int | Iterable[str | int] | None,
        Option("The variables, by name or by position from 1. Default: all.", "COL", "list", ("-c",), "Data"),
    ] = None,
    weights: Annotated[str | int | None, Option("A column of counts or probabilities.", "COL", panel="Data")] = None,
    data: Annotated[Any, Option("One variable's observations inline: `a,b,a`.", "LIST", "list", panel="Data")] = None,
    time_limit: Annotated[Value | None, Option("How long --ask may compute. Default 10.", "SECONDS")] = None,
    digits: int = 17,
    **reading: Unpack[FileOptions],
) -> Result:
    r"""A joint table: marginals, independence and its χ² test, and any question about it.

    ```
    printf 'T\\C,Green,White\nHot,0.45,0.05\nCold,0.15,0.35\n' | probcli joint
    probcli joint weather.csv --ask 'P(T = Hot | C = Green)'
    probcli joint grid.csv --names X,Y --ask 'E[X | Y > 0]'
    probcli joint survey.csv -c smoker,region
    ```

    The file is a grid if its corner cell names the two variables, as `T\C` does, or `--names` does. Otherwise each row
    is an outcome, weighted by `--weights` or by a last column called p, prob, probability, count or freq, or else
    counted once. Whole numbers are counts; other weights must sum to 1.

    The main answer is `marginal`, or `value` with `--ask`. `--explain conditional` and `--explain cov` work those too.
    """
    from probcli.core.calc.solving import SECONDS, solve_problem
    from probcli.core.joint.describe import describe
    from probcli.inputs.joint_table import read_joint
    from probcli.inputs.options.distributions import call_settings

    refuse("with joint", by="by" in reading, counts="counts" in reading)
    if ask is None:
        refuse("without --ask", time_limit=time_limit)
    source = open_source(file, {**reading, "column": column, "weights": weights, "data": data})
    table = read_joint(source, None if names is None else [str(name) for name in items("--names", names)])
    statements = [] if ask is None else _statements(ask, table)

    def solver(work: Work) -> None:
        source.tell(work)
        work.style = "fractions" if source.has_fractions else ""
        describe(work, table, has_question=bool(statements))
        if statements:
            solve_problem(work, statements, call_settings, table.problem(work))

    with limited(SECONDS, time_limit) if statements else nullcontext():
        return Result(solve("joint", solver, digits))


def _statements(ask: str | Iterable[str], table: "Joint") -> list["Statement"]:
    """The texts of --ask, in which the table's names and labels need no quotes."""
    from probcli.core.calc.language.statements import read_statements, with_quotes

    labels = [level for name, levels in table.levels.items() if name not in table.values for level in levels]
    texts = [ask] if isinstance(ask, str) else ask
    quoted = [with_quotes(text, table.names, labels) if isinstance(text, str) else text for text in texts]
    return read_statements(quoted)
