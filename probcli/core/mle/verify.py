"""`--verify`: the maximum found again by a general optimiser, which knows the log-likelihood and nothing else."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from probcli.core.errors import Limit, Undefined
from probcli.core.families.parameters import Parameter
from probcli.core.mle.fit import Fit
from probcli.core.mle.likelihood import Point
from probcli.core.mle.report import Estimate
from probcli.core.mle.scales import LOG, scale_of
from probcli.core.mle.standard_errors import standard_errors
from probcli.core.numeric.numbers import divide, floor, midpoint, to_float
from probcli.core.numeric.real import Imprecise, Number, real, rough
from probcli.core.solution.blocks import Cell
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

PARAMETERS = Limit(60, "parameters for --verify")

# How near a search gets, in standard errors.
TOLERANCE = 1e-6
_MOST_FOR_SIMPLEX = 3


def search(loss: Callable[[Any], float], start: Sequence[float], noise: float = 0.0) -> list[float]:
    """Where `loss` is least. A unit in each coordinate should be about one standard error."""
    import numpy as np
    from scipy.optimize import minimize

    PARAMETERS.check(len(start))
    if len(start) > _MOST_FOR_SIMPLEX:
        return list(minimize(loss, start, method="BFGS", jac="3-point", options={"gtol": TOLERANCE / 100}).x)
    found = list(start)
    # A simplex can collapse against a boundary, so a second one starts afresh from where the first ended.
    for size in (0.5, 1e-3):
        corners = found + np.vstack([np.zeros(len(start)), np.diag(np.copysign(size, start))])
        options = {"initial_simplex": corners, "xatol": max(TOLERANCE / 100, noise**0.5), "fatol": math.inf}
        found = list(minimize(loss, found, method="Nelder-Mead", options=options).x)
    return found


def _polished(loss: Callable[[Any], float], found: list[float], noise: float) -> tuple[list[float], float]:
    """The least point of the parabola through the values nearby, and how far off that may be.

    Comparing heights finds a smooth minimum only to the square root of their noise.
    """
    import numpy as np

    gap = noise ** (1 / 3)

    def slopes(function: Callable[[Any], Any], at: Any, step: float = gap) -> Any:
        return np.array([(function(at + move) - function(at - move)) / (2 * step) for move in step * np.eye(len(at))])

    with np.errstate(all="ignore"):
        curvature = slopes(lambda at: slopes(loss, at), np.array(found))
    if not np.isfinite(curvature).all() or np.linalg.eigvalsh(curvature).min() <= 10 * gap:
        return found, math.inf
    inverse = np.linalg.inv(curvature)
    least = found - inverse @ slopes(loss, np.array(found))
    return list(least), 2 * (abs(inverse @ slopes(loss, least, 2 * gap)) + abs(inverse).sum(axis=1) * noise / gap).max()


def tabulate(work: Work, estimates: Sequence[Estimate], found: Sequence[Number]) -> None:
    """Answer `numeric` with what the search `found`, and note it if that is not the estimate."""
    pairs = list(zip(estimates, found, strict=True))
    for estimate, value in pairs:
        work.answer(("numeric", *estimate.name), value)

    def row(pair: tuple[Estimate, Number]) -> list[Cell]:
        return [pair[0].label, pair[0].value, pair[1]]

    title = "Checked by a numerical search, which uses no derivative formula"
    work.show(table(title, ("Parameter", "Estimate", "Search"), pairs, row))
    if not all(real(estimate.value - value).may_be_zero or estimate.value == value for estimate, value in pairs):
        work.note("The numerical search of --verify stopped short of the estimate, so it does not confirm it.")


class _Neighbourhood:
    """The log-likelihood around an estimate, in steps of about one standard error."""

    def __init__(self, fit: Fit, errors: Mapping[Parameter, Number]) -> None:
        self.fit, self.likelihood, self.fast = fit, fit.likelihood, fit.likelihood.is_costly
        self.units = {p: midpoint(errors.get(p) or self._gap(p)) for p in fit.likelihood.free}

    def _gap(self, parameter: Parameter) -> Number:
        """For an estimate on a boundary: about the gap between neighbouring values."""
        low, high = self.likelihood.sums.extremes
        width = self.fit.values[parameter.name] if scale_of(parameter) is LOG else high - low
        return divide(width or 1, 2 * self.likelihood.n) + (2 if parameter.domain.whole else 0)

    def moved(self, steps: Sequence[float]) -> Point:
        """The point so many steps from the estimate in each parameter."""
        pairs = zip(self.units.items(), steps, strict=True)
        return {p.name: midpoint(self.fit.values[p.name] + Fraction(step) * length) for (p, length), step in pairs}

    def rounded(self, steps: Sequence[float], doubt: Number = 0) -> Point:
        """The point with whole numbers where they are due, and the others give or take so many units."""
        point = self.moved(steps)
        return {
            p.name: floor(point[p.name] + Fraction(1, 2)) if p.domain.whole else point[p.name] + doubt * length
            for p, length in self.units.items()
        }

    def loss(self, steps: Sequence[float]) -> float:
        """How far below its maximum the log-likelihood is there; ∞ where the data are impossible."""
        # Between whole numbers the formula still slopes, where rounding alone would leave a search on the flat.
        try:
            height = self.likelihood.value_of(self.likelihood.model.formula, self.moved(steps), self.fast)
            return to_float(self.fit.loglik - height) if self.likelihood.allows(self.rounded(steps)) else math.inf
        except (Undefined, Imprecise):
            return math.inf

    def offset(self, index: int) -> float:
        """A place to start in one parameter, on a side where there is room."""
        for step in (0.7, -0.7, 0.07, -0.07):
            if self.loss([step if place == index else 0.0 for place in range(len(self.units))]) < math.inf:
                return step
        return 0.0


def verify(work: Work, fit: Fit, estimates: Sequence[Estimate]) -> None:
    """Search from a point near the estimate, and set what is found beside it."""
    likelihood, errors = fit.likelihood, standard_errors(work.page(), fit, estimates)
    near = _Neighbourhood(fit, errors)
    noise = float(real(likelihood.loglik(fit.values, near.fast)).error)
    steps = search(near.loss, [near.offset(index) for index in range(len(near.units))], noise)
    doubt = 4 * noise**0.5
    if doubt > TOLERANCE and len(errors) == len(near.units) and not likelihood.model.corners:
        steps, doubt = min((steps, doubt), _polished(near.loss, steps, noise), key=lambda pair: pair[1])
    found = likelihood.distribution(near.rounded(steps, rough(0, max(TOLERANCE, doubt))))
    tabulate(work, estimates, [found.given.get(one.label, found[one.label]) for one in estimates])
