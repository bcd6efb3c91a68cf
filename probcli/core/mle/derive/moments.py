"""The method of moments: the lowest moments that settle the parameters, each set equal to the sample's."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from probcli.core.calc.language.trees import VAR, E
from probcli.core.errors import InputError, listing
from probcli.core.families.estimator import X, total, variance
from probcli.core.families.moments import raised
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Sym, evaluate, substituted, swapped
from probcli.core.formula.notation import subscript
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.derivation import describe, estimate_title, list_values
from probcli.core.mle.derive.expectations import VARIABLE, Expectations
from probcli.core.mle.fit import NoEstimate
from probcli.core.mle.forms import exact_form
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.mle.report import Estimate, hat, in_own_forms, report_estimates
from probcli.core.mle.solving import Solution, roots, solutions
from probcli.core.mle.typed.accumulate import agree
from probcli.core.mle.typed.pieces import Values
from probcli.core.numeric.digits import plain
from probcli.core.numeric.inverse import Range, crossings
from probcli.core.numeric.matrices import NotPositiveDefinite, dot, factorise
from probcli.core.numeric.numbers import divide
from probcli.core.numeric.real import Number, rough
from probcli.core.solution.blocks import say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

_HIGHEST_ORDER = 6
_FARTHEST = 10**8
_STEP = Fraction(1, 10**8)
# A factor that gives a central difference its error.
_ABOUT_ONE = rough(1, 1e-13)
_MEAN, _SPREAD = Sym("x̄"), Sym("S²")


class Match(NamedTuple):
    """A moment of the model, set equal to the sample's.

    `links` lead from how the model's is written to its formula in the letters. The sample's is the `statistic`, which
    the equations call `symbol`.
    """

    order: int
    links: list[Expr]
    symbol: Sym
    statistic: Expr

    @property
    def formula(self) -> Expr:
        """The model's moment in its letters."""
        return self.links[-1]

    @property
    def title(self) -> str:
        """What a step calls it."""
        return {_MEAN: "Mean", _SPREAD: "Variance"}.get(self.symbol, f"Moment {self.order}")


class MomentEquations:
    """What the method is for one model, whatever the data."""

    def __init__(self, model: Model) -> None:
        if model.censored or model.single or model.law.labels:
            raise InputError("--method moments needs a sample of numbers, none of them censored.")
        self.model, self.law = model, Expectations(model)
        self.names = tuple(parameter.symbol for parameter in model.free)

    @cached_property
    def matches(self) -> list[Match]:
        """One for each of the lowest moments that settle the letters."""
        orders = list(self._orders())
        return [self._match(order, is_central=order == 2 and 1 in orders) for order in orders]

    def _match(self, order: int, is_central: bool) -> Match:
        """With the mean matched, matching E[X²] is matching the variance, which reads better."""
        law, n, term = self.law, self.model.size, raised(X, order)
        if is_central:
            return Match(order, [VAR(VARIABLE), law.variance(X)], _SPREAD, total((X - total(X) / n) ** 2) / n)
        links = [E(raised(VARIABLE, order)), *law.set_up(term), law.mean(term)]
        return Match(order, links, _MEAN if order == 1 else Sym(f"m{subscript(order)}"), total(term) / n)

    def _orders(self) -> Iterator[int]:
        """The order of each moment that says something new: its gradient is independent of those before it."""
        gradients: list[list[Number]] = []
        for order in range(1, _HIGHEST_ORDER + 1):
            with_this = [*gradients, self._gradient(order)]
            with suppress(NotPositiveDefinite):
                factorise([[dot(a, b) for b in with_this] for a in with_this])
                gradients = with_this
                yield order
            if len(gradients) == len(self.names):
                return
        raise NoEstimate(
            f"The first {_HIGHEST_ORDER} moments do not settle {listing(self.names)}. Hold one with --fix."
        )

    def _gradient(self, order: int) -> list[Number]:
        """The slope of E[Xᵒʳᵈᵉʳ] in each letter, at a typical member, by central differences."""
        point = self.law.points[0]

        def moved(name: str, side: int) -> Number:
            return evaluate(self.law.mean(raised(X, order)), {**point, name: point[name] + side * _STEP})

        with suppress(NoClosedForm):
            if self.law.admits(point, order):
                return [divide(moved(name, 1) - moved(name, -1), 2 * _STEP) * _ABOUT_ONE for name in self.names]
        raise NoEstimate(
            f"The method of moments needs E[X{'' if order == 1 else f'^{order}'}], and for "
            f"{self.model.family.name} that is not finite, or has no closed form. Leave out --method."
        )

    @cached_property
    def solutions(self) -> list[Solution]:
        """The solutions that give back the letters from the true moments: at every point tried, or else at some."""
        found = solutions(tuple(match.formula - match.symbol for match in self.matches), self.names)
        tests = [[self._recovers(solution, point) for point in self.law.points] for solution in found]
        always = [solution for solution, passed in zip(found, tests, strict=True) if all(passed)]
        return always or [solution for solution, passed in zip(found, tests, strict=True) if any(passed)]

    def _recovers(self, solution: Solution, point: Values) -> bool:
        """Whether the solution, given a member's true moments, gives that member's letters."""
        moments = {match.symbol: match.formula for match in self.matches}
        return all(agree(swapped(root, moments), Sym(name), [point]) for name, root in solution.items())

    def state(self, work: Work) -> None:
        """The steps that set each moment equal to the sample's."""
        for match in self.matches:
            shown = match.statistic
            if match.symbol == _SPREAD:
                shown = swapped(shown, {total(X) / self.model.size: _MEAN})
            remark = say("It is set equal to the sample's, {}.", ops.equals(match.symbol, shown))
            work.state(f"{match.title} of the model", *match.links, remark=remark, id="moment_of_the_model")
        equations = [ops.equals(match.formula, match.symbol) for match in self.matches]
        work.explain("So the estimate solves {}.", listed(equations))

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
                equations = [swapped(one, {Sym(name): eliminated[name]}) for one in equations if one is not simple]
        return eliminated, equations

    def _by_search(self, known: Values) -> Iterator[Values]:
        """Where there is no closed form: all letters but one are eliminated, and that one is found as a root."""
        eliminated, equations = self._eliminated()
        if len(equations) > 1:
            raise NoEstimate("The moment equations cannot be solved here. Hold a parameter with --fix.")
        (last,) = (parameter for parameter in self.model.free if parameter.symbol not in eliminated)

        def gap(value: Number) -> Number:
            return evaluate(equations[0], {**known, last.symbol: value})

        allowed = Range(max(last.domain.low, -_FARTHEST), min(last.domain.high, _FARTHEST))
        for root in crossings(gap, last.symbol, allowed, 0, [1])[0]:
            found = {last.symbol: root}
            for name, formula in reversed(eliminated.items()):
                found[name] = evaluate(formula, {**known, **found})
            yield found


def fit_by_moments(work: Work, likelihood: Likelihood, equations: MomentEquations) -> None:
    """The whole solution, with data."""
    work.main, work.bare = "estimate", True
    describe(work, likelihood)
    list_values(work, likelihood)
    equations.state(work)
    known = likelihood.known({})
    for match in equations.matches:
        if match.symbol == _SPREAD:
            formula = Sym("Σ (xᵢ − x̄)²", likelihood.n * likelihood.value_of(variance(X))) / Sym("n", likelihood.n)
        else:
            formula = likelihood.bind(match.statistic)
        moment = work.let(match.symbol.name, formula, f"{match.title} of the sample", id="moment_of_the_sample")
        known[moment.name] = moment.value
    solution, point = _admissible(likelihood, equations, known)
    found = [_estimate(work, p, solution.get(p.symbol), point[p.symbol], known) for p in likelihood.free]
    report_estimates(work, in_own_forms(likelihood.model, found))
    work.answer("n", likelihood.n)
    low, high = (evaluate(end, {**known, **point}) for end in likelihood.model.support)
    if likelihood.sums.extremes[0] < low or likelihood.sums.extremes[1] > high:
        work.note("At this estimate the support is from {} to {}, which leaves out some of the data.", low, high)


def _estimate(work: Work, parameter: Parameter, root: Expr | None, value: Number, known: Values) -> Estimate:
    """The step for one parameter. Its `root` is a formula in the `known` moments, if there is one."""
    symbol, title = hat(parameter.symbol), estimate_title(parameter)
    if root is None:
        work.let(symbol, value, title, remark="The equations have no closed form, so this is a numerical root.")
        return Estimate((parameter.name,), Sym(symbol), value)
    bound = swapped(root, {Sym(name): Sym(name, number) for name, number in known.items()})
    work.let(symbol, bound, title)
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
