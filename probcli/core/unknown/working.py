"""The worked answer to `--solve`. A search finds the one solution; where a formula gives it too, that is shown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from probcli.core.dist.steps import legends
from probcli.core.errors import InputError
from probcli.core.formula.expr import Expr, Num, Sym, evaluate
from probcli.core.formula.operators import RELATIONS, ceil, implies
from probcli.core.numeric.digits import rounded
from probcli.core.numeric.inverse import Range, invert
from probcli.core.numeric.numbers import magnitude
from probcli.core.numeric.real import Number, real
from probcli.core.solution.answers import leaves, look_up
from probcli.core.solution.blocks import say
from probcli.core.solution.request import digits_only
from probcli.core.solution.work import Work
from probcli.core.unknown.formula import answer_formula, simplified
from probcli.core.unknown.isolate import Equation, isolate

# Writes the problem on a page, with the unknown at a value.
At = Callable[[Work, Number], None]


class Unknown(NamedTuple):
    """A number to solve for: its name as typed, where it may lie, and the values near which the answer changes.

    `formulas` are the answer in terms of it, on parts of its range, if the problem knows them.
    """

    name: str
    allowed: Range
    landmarks: Iterable[Number] = ()
    formulas: Sequence[Expr] = ()


class _Derivation(NamedTuple):
    """`formula` is the main answer in terms of the unknown, and `symbol` is what the working calls that answer."""

    symbol: str
    formula: Expr
    equations: list[Equation]


class _NotOneAnswer(Exception):
    """Ends a search at once, where an InputError would only rule out one value."""


def solve_for(work: Work, at: At, unknown: Unknown, target: Number) -> None:
    """Answer `solution`, beside the problem's own answers at that value."""
    try:
        solution = invert(
            lambda x: _main_answer(_page_at(at, x)), unknown.name, unknown.allowed, target, unknown.landmarks
        )
    except _NotOneAnswer:
        raise InputError(
            "--solve needs a question with one number as its answer, such as --le 3, and no other letter."
        ) from None
    symbol, derivation = _derive(at, unknown, solution, target)
    check = work.page()
    at(check, solution)
    _adopt(work, check, symbol)
    work.read("target", target)
    work.main, what = "solution", check.main

    whole, closed_form = unknown.allowed.whole, None
    if derivation:
        closed_form = _show_algebra(work, derivation, symbol, solution, whole)
    with work.aside(*check.answers, *([] if derivation else [work.main])):
        if not derivation:
            work.explain("No formula gives {}, so values are tried until the {} is {}.", symbol, what, target)
        work.heading("Check, with {} = {}", symbol, solution)
        work.include(check)
    if whole:
        with suppress(InputError):
            before = _main_answer(_page_at(at, solution - 1))
            work.explain("At {} = {} the {} is still {}.", symbol, solution - 1, what, before)
    meaning = "the least whole number at which the {} has reached {}" if whole else "the value at which the {} is {}"
    work.answer("solution", solution, closed_form)
    work.conclude(symbol, solution, say(meaning, what, target))
    for line in check.take_conclusions()[:1]:
        work.conclude(line.symbol, line.value)


def _page_at(at: At, value: Number) -> Work:
    page = Work(request=())
    with digits_only():
        at(page, value)
    return page


def _main_answer(page: Work) -> Number | None:
    answer = look_up(page.answers, page.main) if page.main else page.answers
    if isinstance(answer, Mapping):
        (_, answer), *others = leaves(answer)
        if others:
            raise _NotOneAnswer
    if isinstance(answer, str) and page.main in page.formulas:
        raise _NotOneAnswer
    return answer if isinstance(answer, Number) else None


def _adopt(work: Work, page: Work, unknown: Sym) -> None:
    """Take over the page's givens, answers and notes. Every given but the unknown is shown."""
    for given in page.inputs:
        work.inputs.append(given._replace(shown=unknown.name not in (given.symbol, given.name)))
    page.inputs.clear()
    work.answers |= page.answers
    work.formulas |= page.formulas
    work.notes += page.notes


def _derive(at: At, unknown: Unknown, solution: Number, target: Number) -> tuple[Sym, _Derivation | None]:
    """What the problem calls the unknown, and the algebra that leads to the solution if there is any."""
    symbol, values = Sym(unknown.name), _two_values_near(solution, unknown.allowed.whole)
    with suppress(InputError):
        pages = _page_at(at, values[0]), _page_at(at, values[1])
        symbol = symbol if unknown.formulas else _changed_symbol(*pages) or symbol
        for formula in unknown.formulas or filter(None, [answer_formula(pages, values, symbol)]):
            equations = isolate(simplified(formula), Num(target))
            if equations and _agrees(equations[-1][1], solution, unknown.allowed.whole):
                return symbol, _Derivation(_answer_name(*pages), formula, equations)
    return symbol, None


def _two_values_near(solution: Number, whole: bool) -> tuple[Number, Number]:
    if whole:
        return solution + 1, solution + 2
    near = Fraction(rounded(solution, 9))
    return near, near - (near or -1) / Fraction(10**6)


def _changed_symbol(one: Work, other: Work) -> Sym | None:
    changed = (given for given, twin in zip(one.inputs, other.inputs, strict=False) if given != twin)
    return next((Sym(given.symbol) for given in changed if given.symbol), None)


def _answer_name(one: Work, other: Work) -> str:
    """The main answer's symbol, unless that holds the unknown's value as P(X ≤ 1.64) does."""
    first, second = ([line.symbol for line in page.take_conclusions()[:1]] for page in (one, other))
    return first[0].name if first and first == second and isinstance(first[0], Sym) else one.main


def _agrees(bound: Expr, solution: Number, whole: bool) -> bool:
    gap = real(solution - bound.value)
    return gap.may_be_zero or (0 < gap < 1 if whole else magnitude(gap) * 10**15 < magnitude(solution))


def _show_algebra(work: Work, derivation: _Derivation, symbol: Sym, solution: Number, whole: bool) -> Expr:
    """The equation, or for a whole number the inequality, solved line by line. Gives the solution's closed form."""

    def relation(left: Expr, right: Expr) -> Expr:
        if not whole:
            return RELATIONS["="](left, right)
        # Past the solution each inequality holds strictly, which settles its direction.
        return RELATIONS[">=" if evaluate(left, {symbol.name: solution + 1}) > right.value else "<="](left, right)

    formula, bound = derivation.equations[0][0], derivation.equations[-1][1]
    legend = " ".join(legends(formula)) or None
    work.state(
        f"In terms of {symbol.name}", derivation.symbol, derivation.formula, formula, remark=legend, id="equation"
    )
    lines = [relation(left, right) for left, right in derivation.equations]
    remark = None if isinstance(bound, Num) else say("The right side comes to {}.", bound.value)
    work.state(f"Solve for {symbol.name}", implies(*lines) if lines[1:] else lines[0], remark=remark, id="solve")
    if not whole:
        return bound
    return Num(solution) if isinstance(bound, Num) else ceil(bound)
