"""A posterior in one unknown with no closed form: its mode from the slope, and the rest by integration."""

from collections.abc import Callable
from functools import cache

from probcli.core.errors import Limit
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Operator, Sym
from probcli.core.map.averages import mean_of
from probcli.core.map.chart import chart
from probcli.core.map.curve import DEPTH, FLOAT_REACH, Curve, TooHeavy, Unbounded
from probcli.core.map.peaks import Peak, peaks_of
from probcli.core.map.posterior import Posterior, Shape
from probcli.core.map.predictive import predictive_bounds, predictive_mean
from probcli.core.map.prior import Improper
from probcli.core.map.report import EVIDENCE, Request, Summary, answer_ask, no_evidence, report, report_prediction
from probcli.core.map.working import PRIOR, at_an_end, posterior_of, state_derivative, state_objective
from probcli.core.mle.derivation import ELL
from probcli.core.mle.report import hat
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, ln, magnitude, to_float
from probcli.core.numeric.real import Number, Real, real
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

COUNT_DIGITS = Limit(30, "digits in the number of observations, for a prior that is not conjugate")


def solve_numerically(work: Work, posterior: Posterior, request: Request) -> Shape:
    COUNT_DIGITS.check(real(posterior.likelihood.n).mid.adjusted() + 1)
    theta, (low, high) = posterior.symbol, posterior.range
    try:
        peaks = peaks_of(posterior)
        summits = [Real(real(peak.at).mid) for peak in peaks if low < peak.at < high]
        shape = Shape(cache(posterior.height), low, high, summits, posterior.corners)
        curve = Curve(shape, min(DEPTH - 4 - to_float(ln(request.tails[0])), FLOAT_REACH))
    except Unbounded as endless:
        raise _improper(posterior, posterior.range[endless.side > 0]) from None
    state_objective(work, posterior)
    _state_mode(work, posterior, peaks)
    mean = _unless_too_heavy(work, lambda: mean_of(curve, lambda x: x))
    ends = [Num(end) for end in posterior.range]
    why = "This has no closed form, so it is integrated numerically, as are the interval and the prediction."
    integral = ops.integral(theta * posterior_of(theta), theta, *ends)
    work.state("Posterior mean", f"E[{theta.name} | data]", integral, *[] if mean is None else [mean], remark=why)
    if request.ask:
        answer_ask(work, request.ask, curve.probability, "The posterior density, integrated over that range.")
    _evidence(work, posterior, curve)
    bounds = predictive_bounds(posterior, curve, request)
    report_prediction(work, request, _unless_too_heavy(work, lambda: predictive_mean(posterior, curve)), bounds)
    work.show(lambda: chart(posterior, curve.quantile))
    interval = map(curve.quantile, request.tails)
    report(work, [Summary(posterior.unknown.name, theta, posterior.mle, peaks[0].at, mean, *interval)], request)
    return shape


def _unless_too_heavy(work: Work, mean: Callable[[], Number | None]) -> Number | None:
    try:
        return mean()
    except TooHeavy as reason:
        work.note("{} It is left out.", str(reason))
        return None


def _improper(posterior: Posterior, end: Number) -> Improper:
    name, sums = posterior.unknown.name, posterior.likelihood.sums
    course = (
        "grows without end" if end > 10**300 else "falls without end" if end < -(10**300) else f"nears {plain(end)}"
    )
    if not sums.events:
        cause = "Every value is censored"
    elif sums.extremes[0] == sums.extremes[1]:
        cause = "The data have no spread"
    else:
        cause = "The data cannot rule out such values"
    return Improper(
        f"The posterior is improper, or too nearly so to integrate: it does not fall away as {name} {course}. "
        f"{cause}, and neither does --prior. Give more data, or a prior that rules them out."
    )


def _state_mode(work: Work, posterior: Posterior, peaks: list[Peak]) -> None:
    best, theta = peaks[0], posterior.symbol
    state_derivative(work, posterior, best.kind == "smooth")
    if best.kind == "smooth":
        why: Cell = "The root is found numerically, after a search of the whole range for changes of sign."
    elif best.kind in ("end", "pole"):
        why = at_an_end(posterior, best.at, best.kind == "pole")
    else:
        why = _at_a_corner(posterior, best.at)
    work.state("MAP: the posterior's mode", hat(theta.name), Num(best.at), remark=why)
    if best.kind == "ledge":
        work.note("The MAP is not unique: the posterior is level beside {}.", best.at)
    for other in peaks[1:]:
        if other.kind == "pole" or (best.kind != "pole" and real(best.height - other.height).may_be_zero):
            work.note("The MAP is not unique: the posterior is as high at {}.", ops.equals(theta, other.at))
    if len(peaks) > 1:
        work.show(lambda: _rivals(theta, peaks))


def _rivals(theta: Sym, peaks: list[Peak]) -> Table:
    def row(peak: Peak) -> list[Cell]:
        return [peak.at, "∞" if peak.kind == "pole" else peak.height]

    return table("The posterior has several peaks; the MAP is the highest", [theta, "ℓ + ln π"], peaks, row)


def _at_a_corner(posterior: Posterior, at: Number) -> Cell:
    law, theta = posterior.prior.distribution, posterior.symbol
    if law and law.family.name == "laplace" and at == law["loc"] and not posterior.model.corners:
        return say(
            "At the prior's corner the data pull with {}, and the penalty holds against anything up to {}. "
            "So the MAP is exactly {}.",
            ops.equals(ops.absolute(ops.partial(ELL, theta)), magnitude(posterior.score(at))),
            divide(1, law["scale"]),
            Num(at),
        )
    return say("The derivative jumps past zero at {}, where g has a corner.", ops.equals(theta, at))


def _evidence(work: Work, posterior: Posterior, curve: Curve) -> None:
    law, theta = posterior.prior.distribution, posterior.symbol
    if law is None:
        no_evidence(work)
        return
    ends, share = posterior.domain, law.probability(Event(*posterior.domain))
    area = ops.integral(Operator("L")(theta) * PRIOR(theta), theta, *map(Num, posterior.range))
    value, why = curve.log_mass() - ln(share), None
    if law.support[0] < ends[0] or law.support[1] > ends[1]:
        work.note(
            "The prior is cut to the values that {} can take, which hold {} of it.", posterior.unknown.name, share
        )
        area, why = area / share, "The divisor makes what is left of the prior integrate to 1."
    work.state("Log evidence", EVIDENCE, ops.ln(area), Num(value), remark=why)
    work.answer("log_evidence", value)
