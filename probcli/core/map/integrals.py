"""Integrals of a posterior that has no closed form: backed by bounds on the integrand where it is one formula.

Otherwise they rest on the sampled points of its `Curve`, and a note says so.
"""

from functools import cached_property

from probcli.core.errors import InputError
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num
from probcli.core.map.averages import mean_of
from probcli.core.map.curve import Curve
from probcli.core.map.posterior import Posterior
from probcli.core.numeric.numbers import divide, is_finite, ln, midpoint
from probcli.core.numeric.real import Number, Real, real
from probcli.core.solution.work import Work

# As many as the sampled points give.
_DIGITS, _COARSEST = 13, 0.01
_SAMPLED = "The posterior's integrals rest on its values at sampled points: a narrow peak between them could be missed."


class Integrals:
    """Of prior times likelihood, which `curve` has tabulated."""

    def __init__(self, work: Work, posterior: Posterior, curve: Curve) -> None:
        self.curve, self._work, self._posterior = curve, work, posterior
        self._level = midpoint(curve.log_mass())

    def _backed(self, factor: Expr, low: Number, high: Number) -> Number | None:
        """∫ factor·L·π over the mass that the curve found, if bounds can be had for it."""
        from probcli.core.formula.integrals import integral_of

        height, shape = self._posterior.height_formula, self.curve.shape
        if height is None:
            return None
        breaks = [x for x in (*shape.summits, *shape.corners) if low < x < high]
        integrand = factor * ops.exp(height - self._level)
        try:
            value, backed = integral_of(integrand, self._posterior.symbol.name, low, high, breaks, _DIGITS)
        except InputError:
            return None
        return value if backed else None

    @cached_property
    def _mass(self) -> Number | None:
        return self._backed(Num(1), *self._posterior.range)

    def fine_curve(self) -> Curve | None:
        """The curve, unless it is too coarse for a quantile, as where a typed prior touches 0 inside its range."""
        if self.curve.error < _COARSEST:
            return self._sampled()
        self._work.note("The posterior cannot be tabulated finely enough for an interval or a prediction.")
        return None

    def _sampled(self) -> Curve:
        """The curve. If its whole mass is backed, it has missed no peak."""
        if self._mass is None:
            self._work.note(_SAMPLED)
        elif not real(ln(self._mass) + self._level - self.curve.log_mass()).may_be_zero:
            raise InputError("The posterior has a peak too narrow for its quantiles to be found.")
        return self.curve

    def log_mass(self) -> Number:
        """ln ∫ L·π."""
        return self._sampled().log_mass() if self._mass is None else self._level + ln(self._mass)

    def mean(self) -> Number | None:
        """±∞ or None where its integral diverges. Raises `TooHeavy`."""
        found = mean_of(self._sampled(), lambda x: x)
        if found is None or not is_finite(found) or self._mass is None:
            return found
        return self._or_sampled(self._backed(self._posterior.symbol, *self._posterior.range), found)

    def probability(self, event: Event) -> Number:
        found, span = self._sampled().probability(event), event.within(*self._posterior.range, whole=False)
        if span is None or self._mass is None or not isinstance(found, Real):
            return found
        return self._or_sampled(self._backed(Num(1), span.low, span.high), found)

    def _or_sampled(self, integral: Number | None, sampled: Number) -> Number:
        if integral is None or self._mass is None:
            self._work.note(_SAMPLED)
            return sampled
        return divide(integral, self._mass)
