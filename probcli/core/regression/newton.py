"""The logistic fit by Newton's method, with a bound on the error of everything that it reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from probcli.core.data import Sample
from probcli.core.numeric.equations import prepare
from probcli.core.numeric.matrices import NotPositiveDefinite, dot, identity
from probcli.core.numeric.numbers import divide, zero_if_vanishing
from probcli.core.numeric.real import Number, Real, precision, working_digits
from probcli.core.regression import separation
from probcli.core.regression.degenerate import NEARLY_COLLINEAR, NoFit
from probcli.core.regression.design import Design, Penalty
from probcli.core.regression.lasso import descend
from probcli.core.regression.rows import ScaledRows
from probcli.core.regression.sweep import sweep

_MOST_STEPS, _MOST_HALVINGS = 100, 40
_GUARD = 10
# numpy adds in pairs, so a sum of any length is off by only a few dozen roundings.
_SUM_ROUNDINGS = 32


@dataclass(frozen=True)
class LogisticFit:
    """`variances` is the diagonal of the inverse Hessian, and is empty under a lasso.

    `path` holds the value of the objective and the coefficients before each step, to a few digits.
    `twins` are terms at zero that could share the weight of others, with which they are collinear.
    """

    coefficients: list[Number]
    variances: list[Number]
    loglik: Number
    path: list[tuple[Number, list[Number]]]
    twins: list[int]


class _Iterate:
    """The negative log-likelihood at some coefficients, and what each row adds to its derivatives."""

    def __init__(self, rows: ScaledRows, coefficients: Any) -> None:
        self.coefficients, self.margins = coefficients, rows.margins(coefficients)
        odds = np.exp(-abs(self.margins))
        whole = 1 + odds
        self.misses = rows.weights * np.where(self.margins > 0, odds, 1) / whole
        self.curvatures = rows.weights * odds / (whole * whole)
        # A Decimal's logarithm is slow, but its exponent has room for the whole product.
        logs = (rows.weights * np.log1p(odds)).sum() if rows.rough else np.prod(whole**rows.weights).ln()
        self.loss = logs + (rows.weights * np.maximum(-self.margins, 0)).sum()


class _Newton:
    def __init__(self, design: Design, rows: ScaledRows, penalty: Penalty | None) -> None:
        self.design, self.rows, self.penalised = design, rows, penalty is not None
        self.is_lasso = penalty is not None and penalty.kind == "lasso"
        strengths = [0] * design.intercept + [penalty.strength if penalty else 0] * len(design.terms)
        pairs = list(zip(strengths, rows.scales, strict=True))
        self.ridge = rows.array([divide(strength, scale**2) * (not self.is_lasso) for strength, scale in pairs])
        self.lasso = rows.array([divide(strength, scale) * self.is_lasso for strength, scale in pairs])

    def objective(self, point: _Iterate) -> Any:
        """The negative log-likelihood plus the penalty."""
        return point.loss + self.ridge @ point.coefficients**2 / 2 + self.lasso @ abs(point.coefficients)

    def derivatives(self, point: _Iterate) -> tuple[Any, Any]:
        """The downhill gradient and the Hessian, of all but the lasso's penalty."""
        terms, pulls = self.rows.terms, self.rows.signs * point.misses
        gradient = np.array([(line * pulls).sum() for line in terms]) - self.ridge * point.coefficients
        return gradient, (terms * point.curvatures) @ terms.T + np.diag(self.ridge)

    def step(self, point: _Iterate) -> Any:
        """Newton's step from this point, or None if the Hessian is singular in rounding."""
        gradient, hessian = self.derivatives(point)
        if self.is_lasso:
            best = descend(hessian, gradient + hessian @ point.coefficients, self.lasso, self.rows.rounding)
            return None if best is None else best - point.coefficients
        for index in range(len(hessian)):
            if not hessian[index, index] > 0:
                return None
            sweep(hessian, index)
        return hessian @ gradient

    def converge(self) -> tuple[_Iterate, list[tuple[Any, Any]]]:
        """The minimum, and the objective and coefficients before each step. A step that overshoots is halved."""
        rows, path = self.rows, []
        point = _Iterate(rows, 0 * self.ridge)
        for _ in range(_MOST_STEPS):
            path.append((self.objective(point), point.coefficients))
            if (step := self.step(point)) is None:
                break
            if not self.penalised:
                separation.check_step(self.design, rows, point.coefficients, step)
            if (abs(rows.margins(step)) / (1 + abs(point.margins))).max() ** 2 < rows.rounding:
                return _Iterate(rows, point.coefficients + step), path
            ceiling = self.objective(point) * (1 + 10_000 * rows.rounding)
            trials = (_Iterate(rows, point.coefficients + step / 2**halvings) for halvings in range(_MOST_HALVINGS))
            if (better := next((trial for trial in trials if self.objective(trial) <= ceiling), None)) is None:
                break
            point = better
        raise NoFit(
            f"Newton's method did not converge, and stopped at step {len(path)}: the terms are nearly collinear, or "
            "the classes nearly separated. Use fewer terms, or a stronger prior: map logistic with --ridge."
        )

    def assess(self, point: _Iterate) -> tuple[list[Number], list[Number], Number]:
        """The coefficients, variances and log-likelihood, with errors from the gradient that is left and rounding."""
        rows, found = self.rows, point.coefficients
        active = np.flatnonzero((found != 0) | (self.lasso == 0))
        gradient, hessian = self.derivatives(point)
        gradient -= self.lasso * np.where(found > 0, 1, -1)
        sizes, drift, rounding = abs(rows.terms), rows.drift(found), _SUM_ROUNDINGS * rows.rounding
        doubts = sizes @ (rounding * point.misses + drift * point.curvatures)
        doubts += rows.doubts * point.misses.sum() + rounding * (self.ridge * abs(found) + self.lasso)
        # BLAS does not add in pairs, and its errors grow about as the root of the number of rows.
        summing = rounding + int(len(drift) ** 0.5) * rows.rounding
        roots, inherited = np.sqrt(hessian.diagonal()), np.outer(rows.doubts, sizes @ point.curvatures)
        blur = summing * np.outer(roots, roots) + inherited + inherited.T
        scaled: list[Number] = [Fraction(0)] * len(found)
        errors, variances = 0 * found, []
        if len(active):
            try:
                inverse = prepare([[rows.number(hessian[i, j], blur[i, j]) for j in active] for i in active])
            except NotPositiveDefinite:
                raise NoFit(NEARLY_COLLINEAR) from None
            remaining = inverse.solve([rows.number(gradient[i], doubts[i]) for i in active])
            for index, step in zip(active, remaining, strict=True):
                error = abs(step.mid) + step.error if isinstance(step, Real) else 0
                errors[index], scaled[index] = 2 * error, rows.number(found[index], 2 * error)
        drift = drift + abs(errors) @ sizes
        if not self.is_lasso:
            # Moving a margin by d changes its row's share of the Hessian by a factor of at most exp(d).
            factor = rows.number(1, 2 * drift[point.curvatures > point.curvatures.max() * rows.rounding**2].max())
            unscaling = zip(*map(self.unscaled, identity(len(found))), strict=True)
            variances = [factor * inverse.form(line) for line in unscaling]
        loglik = rows.number(-point.loss, point.misses @ drift + rounding * (point.loss + (not rows.rough)))
        return self.unscaled(scaled), variances, loglik

    def twins(self, point: _Iterate) -> list[int]:
        """The places of the terms at zero that could share the weight of others, under a lasso."""
        if not self.is_lasso:
            return []
        gradient, table = self.derivatives(point)
        nearly = np.sqrt(self.rows.rounding)
        active, floors = (point.coefficients != 0) | (self.lasso == 0), nearly * table.diagonal()
        for index in np.flatnonzero(active):
            sweep(table, int(index))
        tight = ~active & (abs(gradient) >= self.lasso * (1 - nearly)) & (table.diagonal() <= floors)
        return [int(index) - self.design.intercept for index in np.flatnonzero(tight)]

    def unscaled(self, scaled: Sequence[Number]) -> list[Number]:
        """The coefficients of the data's own terms, from those of the centred and scaled ones."""
        found = [divide(value, scale) for value, scale in zip(scaled, self.rows.scales, strict=True)]
        found[0] -= dot(self.rows.centres, found)
        return found


def fit(design: Design, sample: Sample, penalty: Penalty | None = None) -> LogisticFit:
    """The minimum of NLL + penalty, or `NoFit`. Without a penalty, the terms must not be collinear."""
    if design.intercept and sample.least(design.y) == sample.greatest(design.y):
        raise NoFit(
            f"{design.y} is {int(sample.least(design.y) > 0)} in every row, so the intercept has no finite estimate. "
            "A logistic regression needs both outcomes."
        )
    digits = precision()
    with working_digits(digits + _GUARD), np.errstate(all="ignore"):
        rows = ScaledRows(design, sample, digits)
        if penalty is None:
            separation.check_terms(design, sample, rows)
        newton = _Newton(design, rows, penalty)
        point, path = newton.converge()
        coefficients, variances, loglik = newton.assess(point)
        twins = newton.twins(point)
    steps = [(rows.number(value), newton.unscaled([rows.number(x) for x in found])) for value, found in path]
    return LogisticFit([*map(zero_if_vanishing, coefficients)], variances, loglik, steps, twins)
