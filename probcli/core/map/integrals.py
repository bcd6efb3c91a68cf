"""The integrals of a posterior that has no closed form, with their working.

They are backed by bounds on the integrand where that is one formula. Otherwise they rest on the sampled points of a
`Curve`, and a note says so.
"""

from functools import cached_property

from probcli.core.errors import InputError
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Operator, Sym
from probcli.core.map import report
from probcli.core.map.averages import mean_of
from probcli.core.map.curve import DEPTH, FLOAT_REACH, Curve
from probcli.core.map.posterior import Posterior, PosteriorShape
from probcli.core.map.predictive import average_prediction
from probcli.core.map.report import EVIDENCE, Ask, Request
from probcli.core.map.working import PRIOR, integrand_of
from probcli.core.numeric.numbers import divide, exp, is_finite, ln, midpoint, to_float, total
from probcli.core.numeric.real import Number, Real, real
from probcli.core.solution.work import Work

# As many as the sampled points give.
_DIGITS, _COARSEST = 13, 0.01
_SAMPLED = "The posterior's integrals rest on its values at sampled points: a narrow peak between them could be missed."


class Integrals:
    """Of prior times likelihood, which is e^g up to a factor. Building it raises `Unbounded` if they diverge."""

    def __init__(self, work: Work, posterior: Posterior, shape: PosteriorShape, request: Request) -> None:
        self.curve = Curve(shape, min(DEPTH - 4 - to_float(ln(request.tails[0])), FLOAT_REACH))
        self._work, self._posterior, self._request = work, posterior, request
        self._theta, self._range, self._level = posterior.symbol, posterior.range, midpoint(self.curve.log_mass())
        self._weight = ops.exp(Operator("g")(self._theta))

    def mean(self) -> Number | None:
        """The posterior mean: ±∞ or None where its integral diverges."""
        mean, theta = mean_of(self._work, self._checked(), lambda x: x), self._theta
        if mean is not None and is_finite(mean):
            mean = self._share(theta, *self._range, sampled=mean)
        formula, why = self._area(theta * self._weight) / self._area(self._weight), integrand_of(self._posterior)
        self._work.state("Posterior mean", f"E[{theta.name} | data]", formula, value=mean, remark=why)
        return mean

    def interval(self) -> report.Bounds:
        """The ends of the credible interval."""
        return [*map(self.curve.quantile, self._request.tails)] if self._is_fine() else [None, None]

    def prediction(self) -> None:
        """Answer `predictive`."""
        if self._is_fine():
            average_prediction(self._work, self._posterior, self.curve, self._request)
        else:
            report.report_prediction(self._work, self._request, None, [None, None], self._posterior.model)

    def probability(self, ask: Ask) -> None:
        """Answer `probability`."""

        def chance(event: Event) -> Number:
            found, span = self._checked().probability(event), event.within(*self._range, whole=False)
            return self._share(Num(1), span.low, span.high, found) if span and isinstance(found, Real) else found

        formula = report.areas(ask, self._weight, self._theta, *self._range) / self._area(self._weight)
        value = total(map(chance, ask.events))
        report.state_probability(self._work, ask, formula, value, integrand_of(self._posterior))

    def evidence(self) -> Sym | None:
        """ln P(data), or None under an improper prior."""
        if (scale := self._posterior.log_prior_mass) is None:
            return None
        area, why = self._area(Operator("L")(self._theta) * PRIOR(self._theta)), None
        if scale != 0:
            area, why = area / exp(scale), "The divisor makes the prior integrate to 1 over this range."
        value = (self._checked().log_mass() if self._mass is None else self._level + ln(self._mass)) - scale
        self._work.state("Log evidence", EVIDENCE, ops.ln(area), value=value, remark=why)
        return Sym(EVIDENCE, value)

    def _area(self, integrand: Expr) -> Expr:
        return ops.integral(integrand, self._theta, *self._range)

    def _backed(self, factor: Expr, low: Number, high: Number) -> Number | None:
        """∫ factor·L·π over the mass that the curve found, if bounds can be had for it."""
        from probcli.core.formula.integrals import integral_of

        height, shape = self._posterior.height_formula, self.curve.shape
        if height is None:
            return None
        integrand, breaks = factor * ops.exp(height - self._level), [*shape.summits, *shape.corners]
        try:
            value, backed = integral_of(integrand, self._theta.name, low, high, breaks, _DIGITS)
        except InputError:
            return None
        return value if backed else None

    @cached_property
    def _mass(self) -> Number | None:
        return self._backed(Num(1), *self._range)

    def _share(self, factor: Expr, low: Number, high: Number, sampled: Number) -> Number:
        """∫ factor·π(θ | data), backed if it can be, and otherwise as it was `sampled`."""
        if self._mass is None or (integral := self._backed(factor, low, high)) is None:
            self._work.note(_SAMPLED)
            return sampled
        return divide(integral, self._mass)

    def _checked(self) -> Curve:
        """The curve. If its whole mass is backed, it has missed no peak."""
        if self._mass is None:
            self._work.note(_SAMPLED)
        elif not real(ln(self._mass) + self._level - self.curve.log_mass()).may_be_zero:
            raise InputError("The posterior has a peak too narrow for its quantiles to be found.")
        return self.curve

    def _is_fine(self) -> bool:
        """Whether the curve can give quantiles, which it cannot where a typed prior touches 0 inside its range."""
        if self.curve.error < _COARSEST:
            return bool(self._checked())
        self._work.note("The posterior cannot be tabulated finely enough for an interval or a prediction.")
        return False
