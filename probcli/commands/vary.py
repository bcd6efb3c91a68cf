"""`--each`, `--sweep` and `--solve`, for any problem that is a function of named numbers."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from probcli.commands.data import refuse_data
from probcli.commands.options import flag, refuse, require, supplied
from probcli.commands.result import Result
from probcli.core.errors import InputError, Limit, listing, unknown
from probcli.core.formula.expr import Expr
from probcli.core.numeric.digits import plain
from probcli.core.numeric.inverse import Range
from probcli.core.numeric.numbers import divide, floor, to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart, Series
from probcli.core.solution.precision import solve as solve_to
from probcli.core.solution.request import current_request
from probcli.core.solution.solution import Solution
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values

if TYPE_CHECKING:
    from probcli.inputs.files.table import Row
    from probcli.inputs.source import Source

SWEEP_VALUES = Limit(1_000, "values in a sweep")
SECONDS = Limit(10, "seconds for a sweep or a search", "Try fewer values or smaller parameters.")
_MOST_CURVES = 3


class VariedProblem(NamedTuple):
    """A command's problem, as a function of its options or letters.

    build: the solver for these options. It raises InputError where there is no answer.
    options: those that were typed. A varied one reaches `build` as a `Number`, and a cell as a `Number` or as text.
    ranges: the names of the numbers that can be varied, with the values that each may take.
    others: the names that a column of `--each` may supply as text, such as a list or a choice.
    same: for a name, another that sets the same thing.
    landmarks: numbers of the problem beside its options, near which a search looks closely.
    survey: for a name to solve for, whether it is whole, and the answer's formulas in it.
    seconds: how long a whole sweep or search may take.
    """

    command: str
    build: Callable[[Mapping[str, Any]], Solver]
    options: Mapping[str, Any]
    ranges: Mapping[str, Range]
    others: Collection[str] = ()
    same: Mapping[str, str] = MappingProxyType({})
    landmarks: Iterable[Number] = ()
    survey: Callable[[Callable[[Work, Number], None], str], tuple[bool, Sequence[Expr]]] | None = None
    seconds: float = SECONDS.most

    def without(self, names: Iterable[str]) -> tuple["VariedProblem", list[str]]:
        """The problem less the typed options that set what these names do, and which those were."""
        meant = {self.same.get(name, name) for name in names}
        replaced = [key for key in supplied(**self.options) if self.same.get(key, key) in meant]
        return self._replace(options={**self.options, **dict.fromkeys(replaced)}), replaced


def vary(
    problem: VariedProblem,
    digits: int,
    *,
    sweep: str | None = None,
    solve: str | None = None,
    target: values.Value | None = None,
    each: Any = None,
    reading: Mapping[str, Any] | None = None,
) -> Result:
    """Solve the problem once, or as these options ask. `reading` holds the `FileOptions` for the file of `each`."""
    if each is not None:
        refuse("with --each", sweep=sweep)
        return _for_each_row(problem, digits, solve, target, each, reading or {})
    refuse_data("without a file", None, reading or {})
    return Result(solve_to(problem.command, _solver(problem, sweep, solve, target), digits))


def _name_among(typed: str, names: Iterable[str]) -> str | None:
    """The name that is meant: as typed, or else in lower case and with or without its dashes."""
    spellings = (typed.strip(), typed.strip().lstrip("-").replace("-", "_").lower())
    return next((spelling for spelling in spellings if spelling in names), None)


def _for_each_row(
    problem: VariedProblem, digits: int, solve: str | None, target: Any, each: Any, reading: Mapping[str, Any]
) -> Result:
    from probcli.commands.each import each_row, open_rows

    source = open_rows(each, reading)
    numbers = [*problem.ranges, "target"] if solve else list(problem.ranges)
    columns = _supplying(source.header or source.columns, source.columns, [*numbers, *problem.others])
    problem, replaced = problem.without(columns)
    work = Work(current_request())
    for name in [*replaced, "target"] if "target" in columns and target is not None else replaced:
        work.note("A column takes the place of the value given for {}.", name.replace("_", "-"))

    def read(row: "Row") -> dict[str, Any]:
        return {name: _cell(source, row, columns[name], name in numbers, name in problem.others) for name in columns}

    def solve_row(cells: dict[str, Any]) -> Solution:
        aim = cells.pop("target", target)
        one = problem._replace(options={**problem.options, **cells})
        return solve_to(problem.command, _solver(one, None, solve, aim), digits)

    return each_row(work, source, read, solve_row)


def _cell(source: "Source", row: "Row", column: str, takes_number: bool, takes_text: bool) -> Any:
    """A number as the file writes numbers, as with a decimal comma. Anything else is left to be read as options are."""
    cell = source.cell(row, column)
    if not cell:
        raise source.error(row, column, "The cell is empty.")
    if not takes_number or source.grammar(column).read(cell) is None:
        return cell
    if takes_text and "," in cell:
        source.remark(f"A comma in the column {column} is read as part of a number. For a list, put a space after it.")
    return source.number(row, column)


def _supplying(header: Iterable[str], columns: Iterable[str], names: list[str]) -> dict[str, str]:
    """The column that supplies each name, for those that have one."""
    found: dict[str, str] = {}
    for title, column in zip(header, columns, strict=True):
        name = _name_among(title, names)
        if name in found:
            raise InputError(f"--each: Two columns give {name}. Keep one.")
        if name:
            found[name] = column
    if not found:
        raise InputError(
            f"--each: No column is named as a number of this problem. The first row has {listing(header)}; "
            f"the names that count are {listing(dict.fromkeys(name.replace('_', '-') for name in names))}."
        )
    return found


def _solver(problem: VariedProblem, sweep: str | None, solve: str | None, target: values.Value | None) -> Solver:
    if solve is not None:
        refuse("with --solve", sweep=sweep)
        require("--solve", target=target)
        option, typed = "--solve", solve.strip()
    elif sweep is not None:
        refuse("with --sweep", target=target)
        option, typed = "--sweep", sweep.partition("=")[0].strip()
    else:
        refuse("without --solve", target=target)
        return problem.build(problem.options)
    name = _name_among(typed, problem.ranges)
    if name is None:
        raise InputError(f"{option}: {unknown('number', typed, (key.replace('_', '-') for key in problem.ranges))}")
    problem, replaced = problem.without([name])
    started = time.process_time()

    def at(work: Work, value: Number) -> None:
        if time.process_time() - started > problem.seconds:
            raise TimeoutError  # An InputError would only rule this value out of a search.
        problem.build({**problem.options, name: value})(work)

    def solver(work: Work) -> None:
        try:
            if target is None:
                _sweep(work, at, typed, _sweep_values(str(sweep)))
            else:
                _solve_for(work, at, problem, name, typed, values.number("--target", target))
        except TimeoutError:
            raise SECONDS.error(problem.seconds) from None
        for key in replaced:
            work.note("{} takes the place of the value given for {}.", option, key.replace("_", "-"))

    return solver


def _solve_for(
    work: Work, at: Callable[[Work, Number], None], problem: VariedProblem, name: str, typed: str, target: Number
) -> None:
    from probcli.core.unknown.working import Unknown, solve_for

    sought = Unknown(typed, problem.ranges[name], _landmarks(problem))
    if problem.survey:
        whole, formulas = problem.survey(at, problem.same[name])
        sought = Unknown(problem.same[name], Range(whole=whole), sought.landmarks, formulas)
    solve_for(work, at, sought, target)


def _landmarks(problem: VariedProblem) -> list[Number]:
    """The problem's other numbers, near which the answer is likely to change."""
    found = list(problem.landmarks)
    for name, value in problem.options.items():
        if value is not None and (name in problem.ranges or name == "between"):
            found += [values.number(flag(name), item, infinite=True) for item in values.labelled(name, value).values()]
    return found


def _sweep_values(sweep: str) -> dict[str, Number]:
    if "=" not in sweep:
        raise InputError(f"--sweep {sweep}: Give the values too, as in n=1..20, p=0..1:0.1 or p=0.01,0.1.")
    found: dict[str, Number] = {}
    for item in map(str, values.items("--sweep", sweep.partition("=")[2])):
        if not (run := re.fullmatch(r"(.+?)\.\.(.+?)(?:(?::|\.\.)(.+))?", item)):
            found[item] = values.number("--sweep", item)
            continue
        first, last = values.number("--sweep", run[1]), values.number("--sweep", run[2])
        step = values.positive("--sweep's step", run[3] or 1) * (1 if last >= first else -1)
        count = floor(min(divide(last - first, step), Fraction(SWEEP_VALUES.most))) + 1
        if count == 1 and last != first:
            raise InputError(f"--sweep {item}: The range is shorter than its step. Give one, as in 0..1:0.1.")
        found |= {plain(first + index * step): first + index * step for index in range(count)}
        SWEEP_VALUES.check(len(found))
    SWEEP_VALUES.check(len(found))
    return found


def _sweep(work: Work, at: Callable[[Work, Number], None], name: str, cases: Mapping[str, Number]) -> None:
    from probcli.commands.groups import each_group, main_answers

    work.read("sweep", list(cases.values()), f"values of {name}")
    pages = each_group(work, name, cases, at, under="sweep", worked=1)
    points = [(to_float(cases[label]), main_answers(pages[label])) for label in sorted(cases, key=cases.__getitem__)]

    keys = [key for key, value in points[0][1].items() if isinstance(value, Number)][:_MOST_CURVES]
    what = work.main or "value"
    if keys and len(cases) > 1:
        work.extra(
            Chart(f"{what.capitalize()} as {name} varies", name, what, tuple(_curve(key, points) for key in keys))
        )


def _curve(key: str, points: list[tuple[float, dict[str, Any]]]) -> Series:
    """One answer against the swept number, wherever it is a number."""
    known = {x: to_float(answers[key]) for x, answers in points if isinstance(answers.get(key), Number)}
    return Series(key, "curve", list(known), list(known.values()))
