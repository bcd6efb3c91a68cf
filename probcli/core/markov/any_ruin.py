"""Gambler's ruin with letters for its ends or its start. There is no matrix, so the answers are the formulas."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from probcli.core.errors import InputError, Limit, NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import is_zero
from probcli.core.formula.displays import piecewise
from probcli.core.formula.expr import Expr, Num, Sym, evaluate, symbols
from probcli.core.formula.notation import text_of
from probcli.core.formula.polynomials import Polynomial
from probcli.core.markov import ruin
from probcli.core.numeric.numbers import divide, floor, is_whole
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

LETTERS = Limit(3, "letters in the ends and the start of a walk")
_HALF, _POINTS_CHECKED = Fraction(1, 2), 3
_TRIED = (2, 3, 5, 8, 20, 60, 200, 1_200, -3, -60)


class Walk(NamedTuple):
    """It goes from `start` until it is at `low` or `high`, and steps up with chance p: a number or one letter."""

    low: Expr
    high: Expr
    start: Expr
    p: Expr

    def formulas(self, is_fair: bool) -> tuple[Expr, Expr]:
        """The chance of ending at the top, and the mean duration."""
        k, n = _simplified(self.start - self.low), _simplified(self.high - self.low)
        ratio, drift = (1 - self.p) / self.p, 1 - 2 * self.p
        if not symbols(self.p):
            ratio, drift = Num(ratio.value), Num(drift.value)
        chance = ruin.chance_formula(is_fair, ratio, k, n)
        return chance, ruin.time_formula(is_fair, drift, k, n, chance)


def _simplified(tree: Expr) -> Expr:
    return Polynomial.of(tree).tree()


def solve_walk(work: Work, walk: Walk) -> None:
    """Answer `absorption` and `time` from the start."""
    _check(walk)
    low, high, start = (text_of(tree).replace("−", "-").replace(" ", "") for tree in walk[:3])
    work.main = f"absorption.{start}"
    work.read("walk", f"{low}..{high}", "walk on")
    work.read("p", text_of(walk.p) if symbols(walk.p) else walk.p.value, "chance of a step up")
    work.read("start", start, "start")
    ruin.state_chance_equation(work, low, high, _simplified(walk.high - walk.low))
    chance, time = _by_fairness(walk, lambda h, _: h), _by_fairness(walk, lambda _, t: t)
    work.state("Sum the first k differences", f"P(end in {high} | X₀ = {start})", chance)
    ruin.state_time_equation(work)
    work.state("Mean duration", f"t({start})", time)
    for end, formula in ((low, _by_fairness(walk, lambda h, _: 1 - h)), (high, chance)):
        work.answer(("absorption", start, end), formula)
        work.conclude(Sym(f"P(end in {end} | X₀ = {start})"), formula)
    work.answer(("time", start), time)
    work.conclude(Sym(f"t({start})"), time, say("The mean number of steps to reach {} or {}.", low, high))
    also = f", and 0 < {text_of(walk.p)} < 1" if symbols(walk.p) else ""
    work.note("{}", f"The answers hold for whole numbers {low} < {start} < {high}{also}.")


def _by_fairness(walk: Walk, answer: Callable[[Expr, Expr], Expr]) -> Expr:
    """An answer from the chance and the duration: for the walk's own p, or for a letter in both cases."""
    if not symbols(walk.p):
        return answer(*walk.formulas(is_zero(walk.p.value - _HALF)))
    return piecewise(answer(*walk.formulas(True)), ops.equals(walk.p, _HALF), answer(*walk.formulas(False)))


def _check(walk: Walk) -> None:
    """Compare the formulas with the solution of the first-step equations, at a few values of the letters."""
    points = list(islice(_points(walk), _POINTS_CHECKED))
    if not points:
        raise InputError("No small whole values of the letters put --start between the ends of --walk.")
    chances = [Fraction(2, 7), _HALF] if symbols(walk.p) else [walk.p.value]
    for point, p in product(points, chances):
        at = {**point, **dict.fromkeys(symbols(walk.p), p)}
        low, high, start = (floor(evaluate(tree, at)) for tree in walk[:3])
        found = (evaluate(formula, at) for formula in walk.formulas(is_zero(p - _HALF)))
        if not all(is_zero(a - b) for a, b in zip(found, _by_elimination(p, start - low, high - low), strict=True)):
            raise NoMethod("The formula failed its check. Give the letters values.")


def _points(walk: Walk) -> Iterator[Mapping[str, Number]]:
    names = symbols(ops.list_of(*walk[:3]))
    LETTERS.check(len(names))
    if not set(names).isdisjoint(symbols(walk.p)):
        raise InputError("--p needs a letter of its own, as those of --walk and --start are whole numbers.")
    for values in product(_TRIED, repeat=len(names)):
        point = dict(zip(names, values, strict=True))
        low, high, start = (evaluate(tree, point) for tree in walk[:3])
        if all(map(is_whole, (low, high, start))) and low < start < high <= low + 2 * max(_TRIED):
            yield point


def _by_elimination(p: Number, k: int, n: int) -> tuple[Number, Number]:
    """Each unknown is aᵢ·x₁ for the chance and aᵢ·x₁ + bᵢ for the time, and the equation at the top fixes x₁."""
    a: list[Number] = [0, 1]
    b: list[Number] = [0, 0]
    for _ in range(n - 1):
        a.append(divide(a[-1] - (1 - p) * a[-2], p))
        b.append(divide(b[-1] - (1 - p) * b[-2] - 1, p))
    return divide(a[k], a[n]), b[k] - divide(a[k] * b[n], a[n])
