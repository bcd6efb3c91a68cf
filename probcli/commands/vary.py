"""`--sweep` and `--solve`, for any command whose options are numbers."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from probcli.commands.groups import each_group, main_answers
from probcli.commands.options import flag, refuse, require, supplied
from probcli.core.errors import InputError, Limit, unknown
from probcli.core.formula.expr import Sym
from probcli.core.numeric.digits import plain
from probcli.core.numeric.inverse import Range, invert
from probcli.core.numeric.numbers import divide, floor, to_float
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Chart, Series, say
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values

SWEEP_VALUES = Limit(1_000, "values in a sweep")
SECONDS = Limit(10, "seconds for a sweep or a search", "Try fewer values or smaller parameters.")

Build = Callable[[Mapping[str, Any]], Solver]


class NotOneAnswer(Exception):
    """Ends a search at once, where an InputError would only rule out one value."""


def vary(
    build: Build,
    options: Mapping[str, Any],
    ranges: Mapping[str, Range],
    same: Mapping[str, str],
    sweep: str | None,
    solve: str | None,
    target: values.Value | None,
) -> Solver:
    """The solver that `build` makes from `options`, with one of them varied or solved for if that is asked.

    `ranges` names the options that can be, with the values that each may take. `same` maps an option to another
    that sets the same thing. `build` gets the varied one as a `Number`, and raises InputError where there is no answer.
    """
    if sweep is None and solve is None:
        refuse("without --solve", target=target)
        return build(options)
    option, typed = ("--solve", solve) if solve is not None else ("--sweep", str(sweep).partition("=")[0])
    name = typed.strip().lstrip("-").replace("-", "_").lower()
    if name not in ranges:
        raise InputError(f"{option}: {unknown('number', typed, (key.replace('_', '-') for key in ranges))}")
    replaced = [key for key in supplied(**options) if same.get(key, key) == same.get(name, name)]
    options = {key: None if key in replaced else value for key, value in options.items()}
    started = time.process_time()

    def at(work: Work, value: Number) -> None:
        if time.process_time() - started > SECONDS.most:
            raise TimeoutError
        build({**options, name: value})(work)

    if solve is not None:
        refuse("with --solve", sweep=sweep)
        require("--solve", target=target)
        landmarks = _landmarks(options, ranges)
        solver = _solving(at, typed.strip(), ranges[name], values.number("--target", target or 0), landmarks)
    else:
        refuse("with --sweep", target=target)
        solver = _sweeping(at, typed.strip(), _sweep_values(str(sweep)))

    def in_time(work: Work) -> None:
        try:
            solver(work)
        except TimeoutError:
            raise SECONDS.error() from None
        for key in replaced:
            work.note("{} takes the place of the value given for {}.", option, key.replace("_", "-"))

    return in_time


def _landmarks(options: Mapping[str, Any], ranges: Mapping[str, Range]) -> list[Number]:
    """The problem's other numbers, near which the answer is likely to change."""
    found = []
    for name, value in options.items():
        if value is not None and (name in ranges or name == "between"):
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


def _sweeping(at: Callable[[Work, Number], None], name: str, cases: Mapping[str, Number]) -> Solver:
    def solver(work: Work) -> None:
        work.read("sweep", list(cases.values()), f"values of {name}")
        pages = each_group(work, name, cases, at, under="sweep", worked=1)
        order = sorted(cases, key=lambda label: cases[label])
        found = [main_answers(pages[label]) for label in order]

        def series(key: str) -> Series:
            pairs = [(cases[label], row.get(key)) for label, row in zip(order, found, strict=True)]
            known = [(to_float(x), to_float(y)) for x, y in pairs if isinstance(y, Number)]
            return Series(key, "curve", [x for x, _ in known], [y for _, y in known])

        keys = [key for key, value in found[0].items() if isinstance(value, Number)][:3]
        what = work.main or "value"
        if keys and len(cases) > 1:
            chart = Chart(f"{what.capitalize()} as {name} varies", name, what, tuple(map(series, keys)))
            work.extra(chart)

    return solver


def _solving(
    at: Callable[[Work, Number], None], name: str, allowed: Range, target: Number, landmarks: list[Number]
) -> Solver:
    def main_answer(value: Number) -> Number | None:
        page = Work()
        at(page, value)
        answer, *others = main_answers(page).values()
        if others:
            raise NotOneAnswer
        return answer if isinstance(answer, Number) else None

    def solver(work: Work) -> None:
        try:
            solution = invert(main_answer, name, allowed, target, landmarks)
        except NotOneAnswer:
            raise InputError("--solve needs a question with one number as its answer, such as --le 3.") from None
        work.heading("Check, with {} = {}", name, solution)
        at(work, solution)
        work.read("target", target)
        what, reached = work.main, work.take_conclusions()[:1]
        if allowed.whole:
            meaning = say("the least whole number at which the {} has reached {}", what, target)
            work.explain("A search brackets the target, then halves the bracket down to one whole number.")
            with suppress(InputError):
                work.explain("At {} = {} the {} is still {}.", name, solution - 1, what, main_answer(solution - 1))
        else:
            meaning = say("the value at which the {} equals {}", what, target)
            work.explain("A search brackets the target, then narrows the bracket until every digit holds.")
        work.conclude(Sym(name), solution, meaning)
        for line in reached:
            work.conclude(line.symbol, line.value)
        work.answer("solution", solution)
        work.main = "solution"

    return solver
