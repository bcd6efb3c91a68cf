"""The method of moments: the lowest moments that settle the parameters, each set equal to the sample's."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from probcli.core.calc.language.trees import VAR, E
from probcli.core.errors import InputError, listing
from probcli.core.families.estimator import X, total, variance
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, evaluate, substituted
from probcli.core.formula.notation import subscript
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.derivation import describe, noun
from probcli.core.mle.derive.expectations import VARIABLE, Expectations
from probcli.core.mle.fit import NoEstimate
from probcli.core.mle.forms import exact_form, with_powers
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.mle.report import Estimate, hat, in_own_forms, report_estimates
from probcli.core.mle.solving import Solution, replaced, roots, solutions
from probcli.core.mle.typed.accumulate import is_close
from probcli.core.mle.typed.pieces import Values, between
from probcli.core.numeric.digits import plain
from probcli.core.numeric.matrices import dot
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number
from probcli.core.numeric.roots import find_root
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

_HIGHEST_ORDER = 6
_STEP = Fraction(1, 10**8)
_SHARES = [Fraction(1, 1 + Fraction(2) ** -power) for power in range(-24, 25)]
_MEAN, _SPREAD = Sym("x̄"), Sym("S²")


class Match(NamedTuple):
    """A moment: as it is written, as a formula in the letters, and the sample's by its symbol and its formula."""

    written: Expr
    links: list[Expr]
    formula: Expr
    symbol: Sym
    statistic: Expr
    order: int


class MomentEquations:
    """What the method is for one model, whatever the data."""

    def __init__(self, model: Model) -> None:
        if model.censored or model.single or (model.is_typed and model.law.labels):
            raise InputError("--method moments needs a sample of numbers, none of them censored.")
        self.model, self.law = model, Expectations(model)
        self.names = tuple(parameter.symbol for parameter in model.free)

    @cached_property
    def matches(self) -> list[Match]:
        """With the mean matched, matching E[X²] is matching the variance, which reads better."""
        law, n, found = self.law, self.model.size, []
        orders = list(self._orders())
        for order in orders:
            term = X if order == 1 else X**order
            symbol = _MEAN if order == 1 else Sym(f"m{subscript(order)}")
            if order == 2 and 1 in orders:
                found.append(
                    Match(VAR(VARIABLE), [], law.variance(X), _SPREAD, total((X - total(X) / n) ** 2) / n, order)
                )
            else:
                found.append(
                    Match(
                        E(replaced(term, {X: VARIABLE})),
                        law.set_up(term),
                        law.mean(term),
                        symbol,
                        total(term) / n,
                        order,
                    )
                )
        return found

    def _orders(self) -> Iterator[int]:
        """The order of each moment that says something of the letters which those before it do not."""
        directions: list[list[Number]] = []
        for order in range(1, _HIGHEST_ORDER + 1):
            try:
                if not self.law.admits(self.law.points[0], order):
                    raise NoClosedForm
                slopes = self._slopes(self.law.mean(X if order == 1 else X**order))
            except NoClosedForm:
                raise NoEstimate(
                    f"The method of moments needs E[X{'' if order == 1 else f'^{order}'}], and for "
                    f"{self.model.family.name} that is not finite, or has no closed form. Leave out --method."
                ) from None
            new = slopes
            for old in directions:
                share = divide(dot(new, old), dot(old, old))
                new = [a - share * b for a, b in zip(new, old, strict=True)]
            if dot(new, new) > _STEP * _STEP * (dot(slopes, slopes) + _STEP):
                directions.append(new)
                yield order
            if len(directions) == len(self.names):
                return
        raise NoEstimate(
            f"The first {_HIGHEST_ORDER} moments do not settle {listing(self.names)}. Hold one with --fix."
        )

    def _slopes(self, formula: Expr) -> list[Number]:
        point = self.law.points[0]

        def moved(name: str, side: int) -> Number:
            return evaluate(formula, {**point, name: point[name] + side * _STEP})

        return [divide(moved(name, 1) - moved(name, -1), 2 * _STEP) for name in self.names]

    @cached_property
    def solutions(self) -> list[Solution]:
        """The solutions that give back the letters from the true moments: at every point tried, or else at some."""
        found = solutions(tuple(match.formula - match.symbol for match in self.matches), self.names)
        tests = [[self._recovers(solution, point) for point in self.law.points] for solution in found]
        always = [solution for solution, passed in zip(found, tests, strict=True) if all(passed)]
        return always or [solution for solution, passed in zip(found, tests, strict=True) if any(passed)]

    def _recovers(self, solution: Solution, point: Values) -> bool:
        try:
            known = {**point, **{match.symbol.name: evaluate(match.formula, point) for match in self.matches}}
            return all(is_close(evaluate(root, known), point[name]) for name, root in solution.items())
        except InputError:
            return False

    def state(self, work: Work) -> None:
        """The steps that set each moment equal to the sample's."""
        for match in self.matches:
            remark = say("It is set equal to the sample's, {}.", ops.equals(match.symbol, self.shown(match)))
            work.state("Moment of the model", match.written, *match.links, with_powers(match.formula), remark=remark)

    def shown(self, match: Match) -> Expr:
        return (
            match.statistic if match.symbol == _MEAN else replaced(match.statistic, {total(X) / self.model.size: _MEAN})
        )

    def candidates(self, known: Values) -> Iterator[tuple[Solution, Values]]:
        """Each solution that has a value at the `known` moments of a sample, with that value."""
        for solution in self.solutions:
            with suppress(InputError):
                yield solution, {name: evaluate(root, known) for name, root in solution.items()}
        if not self.solutions:
            yield from (({}, point) for point in self._by_search(known))

    def _eliminated(self) -> tuple[Solution, list[Expr]]:
        """The letters that an equation can be solved for, each in terms of the later ones, and the equations left."""
        equations, eliminated = [match.formula - match.symbol for match in self.matches], {}
        for name in self.names:
            simple = next((one for one in equations if len(roots(one, name)) == 1), None)
            if simple is not None and len(equations) > 1:
                eliminated[name] = roots(simple, name)[0]
                equations = [replaced(one, {Sym(name): eliminated[name]}) for one in equations if one is not simple]
        return eliminated, equations

    def _by_search(self, known: Values) -> Iterator[Values]:
        """Where there is no closed form: all letters but one are eliminated, and that one is found as a root."""
        eliminated, equations = self._eliminated()
        if len(equations) > 1:
            raise NoEstimate("The moment equations cannot be solved here. Hold a parameter with --fix.")
        (last,) = (parameter for parameter in self.model.free if parameter.symbol not in eliminated)
        ends = Num(last.domain.low), Num(last.domain.high)
        for root in _sign_changes(equations[0], last.symbol, known, [between(*ends, share).value for share in _SHARES]):
            found = {last.symbol: root}
            for name, formula in reversed(eliminated.items()):
                found[name] = evaluate(formula, {**known, **found})
            yield found


def _sign_changes(formula: Expr, name: str, known: Values, places: Sequence[Number]) -> Iterator[Number]:
    def at(value: Number) -> Number:
        return evaluate(formula, {**known, name: value})

    for low, high in pairwise(places):
        try:
            changes = (at(low) > 0) != (at(high) > 0)
            if changes and is_close(1 + at(root := find_root(at, low, high)), 1):
                yield root
        except InputError:
            continue


def fit_by_moments(work: Work, likelihood: Likelihood, equations: MomentEquations) -> None:
    """The whole solution, with data."""
    work.main, work.bare = "estimate", True
    describe(work, likelihood)
    equations.state(work)
    known = likelihood.known({})
    for match in equations.matches:
        if match.symbol == _SPREAD:
            formula = Sym("Σ (xᵢ − x̄)²", likelihood.n * likelihood.values([variance(X)])[0]) / Sym("n", likelihood.n)
        else:
            formula = likelihood.bind(match.statistic)
        known[match.symbol.name] = work.let(match.symbol.name, formula, "Moment of the sample").value
    solution, point = _admissible(likelihood, equations, known)
    found = [_estimate(work, p, solution.get(p.symbol), point[p.symbol], known) for p in likelihood.free]
    report_estimates(work, in_own_forms(likelihood.model, found))
    work.answer("n", likelihood.n)
    low, high = (evaluate(end, {**known, **point}) for end in likelihood.model.support)
    if likelihood.sums.extremes[0] < low or likelihood.sums.extremes[1] > high:
        work.note("At this estimate the support is from {} to {}, which leaves out some of the data.", low, high)


def _estimate(work: Work, parameter: Parameter, root: Expr | None, value: Number, known: Values) -> Estimate:
    """The step for one parameter. Its `root` is a formula in the `known` moments, if there is one."""
    symbol, title = hat(parameter.symbol), f"Estimate of {noun(parameter)}"
    if root is None:
        work.let(
            symbol, value, title, remark="The equations have no solution in closed form, so this is a numerical root."
        )
        return Estimate((parameter.name,), Sym(symbol), value)
    bound = replaced(root, {Sym(name): Sym(name, number) for name, number in known.items()})
    work.let(symbol, with_powers(bound), title)
    return Estimate((parameter.name,), Sym(symbol), value, exact_form(substituted(bound), value))


def _admissible(likelihood: Likelihood, equations: MomentEquations, known: Values) -> tuple[Solution, Values]:
    """The one solution that is a member of the model, and its values."""
    tried, order = list(equations.candidates(known)), equations.matches[-1].order
    allowed = [(solution, point) for solution, point in tried if equations.law.admits({**known, **point}, order)]
    if len(allowed) == 1:
        return allowed[0]
    places = " or ".join(listing(f"{k} = {plain(v, 6)}" for k, v in point.items()) for _, point in allowed or tried)
    if allowed:
        raise NoEstimate(f"The moment equations have several solutions: {places}. Narrow the range, or use --fix.")
    outside = f" They give {places}, which is outside its range." if tried else ""
    raise NoEstimate(
        f"No member of {likelihood.family.name} has the moments of these data.{outside} Leave out --method."
    )
