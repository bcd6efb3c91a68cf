"""`--verify`: the maximum found again by a general optimiser, which knows the log-likelihood and nothing else."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from probcli.core.errors import Limit, Undefined
from probcli.core.mle.estimate import Fit, is_fast
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.newton import middle
from probcli.core.mle.report import Estimate
from probcli.core.numbers import divide, floor, magnitude, to_float
from probcli.core.real import Number, real, rough
from probcli.core.solution import Cell
from probcli.core.work import Work, table

PARAMETERS = Limit(60, "parameters for --verify")

# How near a search gets, in standard errors.
TOLERANCE = 1e-6
_MOST_FOR_SIMPLEX = 3


def search(loss: Callable[[Any], float], start: Sequence[float], noise: float = 0.0) -> list[float]:
    """Where `loss` is least. A unit in each coordinate should be about one standard error."""
    from scipy.optimize import minimize

    PARAMETERS.check(len(start))
    if len(start) > _MOST_FOR_SIMPLEX:
        return list(minimize(loss, start, method="BFGS", jac="3-point", options={"gtol": TOLERANCE / 100}).x)
    found = list(start)
    # A simplex can collapse against a boundary, so a second one starts afresh from where the first ended.
    for size in (0.5, 1e-3):
        corners = [
            found,
            *(
                [u * (1 + size * (i == j)) + size * (i == j) * math.copysign(1, start[j]) for j, u in enumerate(found)]
                for i in range(len(found))
            ),
        ]
        options = {"initial_simplex": corners, "xatol": max(TOLERANCE / 100, noise**0.5), "fatol": math.inf}
        found = list(minimize(loss, found, method="Nelder-Mead", options=options).x)
    return found


def tabulate(work: Work, estimates: Sequence[Estimate], found: Sequence[Number]) -> None:
    pairs = list(zip(estimates, found, strict=True))
    for estimate, value in pairs:
        work.answer(("numeric", *estimate.name), value)

    def row(pair: tuple[Estimate, Number]) -> list[Cell]:
        return [".".join(pair[0].name), pair[0].value, pair[1]]

    title = "Checked by a numerical search, which uses no derivative formula"
    work.show(table(title, ("Parameter", "Estimate", "Search"), pairs, row))
    if not all(real(estimate.value - value).may_be_zero or estimate.value == value for estimate, value in pairs):
        work.note("The numerical search of --verify stopped short of the estimate, so it does not confirm it.")


def verify(work: Work, likelihood: Likelihood, fit: Fit, estimates: Sequence[Estimate]) -> None:
    free, fast = likelihood.free, is_fast(likelihood)
    errors = {estimate.name[0]: estimate.error for estimate in estimates}
    low, high = likelihood.sums.extremes
    # A parameter on a boundary is approached from the side on which it has room.
    units = [
        middle(
            errors[p.name]
            or divide(
                magnitude(fit.values[p.name]) if p.domain.low == 0 and p in fit.edges else high - low or 1,
                2 * likelihood.n,
            )
        )
        for p in free
    ]

    def at(steps: Sequence[float]) -> Point:
        values = (
            middle(fit.values[p.name] + Fraction(u) * unit) for p, u, unit in zip(free, steps, units, strict=True)
        )
        return {p.name: floor(x + Fraction(1, 2)) if p.domain.whole else x for p, x in zip(free, values, strict=True)}

    def loss(steps: Sequence[float]) -> float:
        try:
            return to_float(fit.loglik - likelihood.loglik(at(steps), fast))
        except Undefined:
            return math.inf

    size = range(len(free))
    start = [
        next((u for u in (0.7, -0.7, 0.07, -0.07) if loss([u * (i == j) for j in size]) < math.inf), 0) for i in size
    ]
    noise = float(real(likelihood.loglik(at([0.0] * len(free)), fast)).error)
    doubt = rough(0, max(TOLERANCE, 4 * noise**0.5))
    point = at(search(loss, start, noise))
    found = {
        p.name: point[p.name] + (0 if p.domain.whole else doubt * unit) for p, unit in zip(free, units, strict=True)
    }
    distribution = likelihood.distribution(found)
    tabulate(
        work, estimates, [found.get(e.name[0]) if e.name[0] in found else distribution[e.name[0]] for e in estimates]
    )
