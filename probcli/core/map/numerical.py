"""A posterior in one unknown with no closed form: its mode from the slope, and the rest by integration."""

from fractions import Fraction
from functools import cache

from probcli.core.errors import InputError, Limit
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import alone, terms, tree
from probcli.core.formula.closed import keeping_formulas
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, nodes
from probcli.core.map import report
from probcli.core.map.chart import chart
from probcli.core.map.conjugate import IMPROPER
from probcli.core.map.curve import DEPTH, FLOAT_REACH, Curve, Unbounded
from probcli.core.map.integrals import Integrals
from probcli.core.map.kernels import coefficients
from probcli.core.map.peaks import Peak, peaks_of
from probcli.core.map.posterior import Findings, Posterior, PosteriorShape
from probcli.core.map.predictive import average_prediction, unless_too_heavy
from probcli.core.map.prior import Improper
from probcli.core.map.report import EVIDENCE, Ask, Maxima, Request
from probcli.core.map.working import PRIOR, at_an_end, integrand_of, state_derivative, state_objective, state_prior
from probcli.core.mle.derivation import ELL
from probcli.core.mle.report import hat
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, ln, magnitude, midpoint, to_float, total
from probcli.core.numeric.real import Number, Real, real
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

COUNT_DIGITS = Limit(30, "digits in the number of observations, for a prior that is not conjugate")


def solve_numerically(work: Work, posterior: Posterior, request: Request) -> Findings:
    """Raises `Improper`, though under a proper prior only once something must be integrated."""
    COUNT_DIGITS.check(real(posterior.likelihood.n).mid.adjusted() + 1)
    _check_smooth(posterior)
    theta, name, (low, high) = posterior.symbol, posterior.unknown.name, posterior.range
    try:
        peaks = peaks_of(posterior)
    except Unbounded as endless:
        raise _improper(posterior, endless.side) from None
    summits = [midpoint(peak.at) for peak in peaks if low < peak.at < high]
    shape = PosteriorShape(cache(posterior.height), low, high, summits, posterior.corners)

    @cache
    def integrals() -> Integrals:
        try:
            curve = Curve(shape, min(DEPTH - 4 - to_float(ln(request.tails[0])), FLOAT_REACH))
        except Unbounded as endless:
            raise _improper(posterior, endless.side) from None
        return Integrals(work, posterior, curve)

    if posterior.prior.vague or peaks[0].kind == "pole":
        integrals()
    state_prior(work, posterior)
    state_objective(work, posterior)
    report.conclude(work, [Maxima(name, theta, _state_mode(work, posterior, peaks), posterior.mle)])
    mean = report.mean_part(work, lambda: {name: _mean(work, posterior, integrals())})
    how = say("of the density ∝ {}, whose cdf is tabulated from sampled points", _weight(theta))
    report.interval_part(work, request, lambda: {name: _interval(integrals(), request)}, how)
    if request.ask:
        _probability(work, posterior, integrals(), request.ask)
    missing = IMPROPER if posterior.prior.vague else report.why_no_evidence(posterior.likelihood)
    report.evidence_part(work, missing, lambda: _evidence(work, posterior, integrals()))
    work.part(["predictive"], lambda: _prediction(work, posterior, integrals(), request))
    work.extra(lambda: chart(posterior, integrals().curve.quantile))
    return Findings(name, mean, shape)


def _check_smooth(posterior: Posterior) -> None:
    """The search for peaks takes the likelihood to have no jumps."""
    for node in nodes(posterior.model.formula):
        if isinstance(node, Call) and node.name == "I" and posterior.symbol in nodes(node):
            raise InputError(f"{posterior.unknown.name} moves a break in this model, so give it a discrete prior.")


def _improper(posterior: Posterior, side: int) -> Improper:
    name, sums, end = posterior.unknown.name, posterior.likelihood.sums, posterior.range[side > 0]
    course = f"nears {plain(end)}"
    if magnitude(end) > 10**300:
        course = "grows without end" if end > 0 else "falls without end"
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


def _state_mode(work: Work, posterior: Posterior, peaks: list[Peak]) -> Number:
    best, theta = peaks[0], posterior.symbol
    state_derivative(work, posterior, best.at if best.kind == "smooth" else None)
    formula = _as_quadratic_root(posterior, best.at) if best.kind == "smooth" else None
    why = "The equation is a quadratic, and this root is the peak." if formula else _why(posterior, best)
    with keeping_formulas():
        title, answer = "MAP: the posterior's mode", ("map", posterior.unknown.name)
        mode = work.let(hat(theta.name), formula or best.at, title, answer, why, id="map_the_posteriors_mode").value
    if best.kind == "ledge":
        work.note("The MAP is not unique: the posterior is level beside {}, so those values tie.", best.at)
    for other in peaks[1:]:
        if other.kind == "pole" or (best.kind != "pole" and real(best.height - other.height).may_be_zero):
            work.note("The MAP is not unique: it ties with {}.", ops.equals(theta, other.at))
    if len(peaks) > 1:
        work.show(lambda: _rivals(theta, peaks))
    return mode


def _as_quadratic_root(posterior: Posterior, root: Number) -> Expr | None:
    """The formula for an irrational root of the slope, if that is a quadratic over a power of θ."""
    theta = posterior.symbol
    if not (isinstance(root, Real) and posterior.has_plain_slope):
        return None
    found = coefficients(posterior.with_numbers(posterior.slope_formula), theta)
    for least in range(-3, 1):
        powers = [alone(theta, Fraction(least + k)) for k in range(3)]
        if {powers[0], powers[2]} <= found.keys() <= set(powers):
            c, b, a = (found.get(power, Num(0)).value for power in powers)
            centre = Num(divide(-b, 2 * a))
            gap = ops.sqrt((centre**2 - divide(c, a)).value)
            formula = centre + gap if root > centre.value else centre - gap
            is_exact = not any(isinstance(value, Real) for value in (a, b, c))
            return tree(terms(formula)) if is_exact and real(formula.value - root).may_be_zero else None
    return None


def _why(posterior: Posterior, peak: Peak) -> Cell:
    """Why the highest peak is where it is."""
    law, theta, at = posterior.prior.distribution, posterior.symbol, peak.at
    if peak.kind == "smooth":
        found = "It solves that equation exactly" if not isinstance(at, Real) else "It is found by a root search"
        return f"{found}. The derivative's sign at points across the whole range shows no higher peak."
    if peak.kind in ("end", "pole"):
        return at_an_end(posterior, at, peak.kind == "pole")
    if law and posterior.prior.penalty == "lasso" and at in posterior.prior.corners and not posterior.model.corners:
        return say(
            "At the prior's corner the data pull with {}, and the L1 penalty holds against anything up to {}. "
            "So the MAP is exactly {}.",
            ops.equals(ops.absolute(ops.partial(ELL, theta)), magnitude(posterior.score(at))),
            divide(1, law["scale"]),
            Num(at),
        )
    return say("The derivative jumps past zero at {}, where g has a corner.", ops.equals(theta, at))


def _rivals(theta: Sym, peaks: list[Peak]) -> Table:
    def row(peak: Peak) -> list[Cell]:
        return [peak.at, "∞" if peak.kind == "pole" else peak.height]

    return table("The posterior has several peaks; the MAP is the highest", [theta, "ℓ + ln π"], peaks, row)


def _weight(theta: Sym) -> Expr:
    return ops.exp(Operator("g")(theta))


def _area(posterior: Posterior, integrand: Expr) -> Expr:
    return ops.integral(integrand, posterior.symbol, *posterior.range)


def _mean(work: Work, posterior: Posterior, integrals: Integrals) -> Number | None:
    theta, mean = posterior.symbol, unless_too_heavy(work, integrals.mean)
    formula = _area(posterior, theta * _weight(theta)) / _area(posterior, _weight(theta))
    work.state("Posterior mean", f"E[{theta.name} | data]", formula, value=mean, remark=integrand_of(posterior))
    return mean


def _interval(integrals: Integrals, request: Request) -> report.Bounds:
    curve = integrals.fine_curve()
    return [curve.quantile(q) if curve else None for q in request.tails]


def _prediction(work: Work, posterior: Posterior, integrals: Integrals, request: Request) -> None:
    if curve := integrals.fine_curve():
        average_prediction(work, posterior, curve, request)
    else:
        report.report_prediction(work, request, None, [None, None], posterior.model)


def _probability(work: Work, posterior: Posterior, integrals: Integrals, ask: Ask) -> None:
    theta = posterior.symbol
    formula = report.areas(ask, _weight(theta), theta, *posterior.range) / _area(posterior, _weight(theta))
    value = total(map(integrals.probability, ask.events))
    report.state_probability(work, ask, formula, value, integrand_of(posterior))


def _evidence(work: Work, posterior: Posterior, integrals: Integrals) -> None:
    theta, share = posterior.symbol, posterior.prior_share
    area, why = _area(posterior, Operator("L")(theta) * PRIOR(theta)), None
    if posterior.prior_is_cut:
        area, why = area / share, "The divisor makes what is left of the prior integrate to 1."
    value = integrals.log_mass() - ln(share)
    work.state("Log evidence", EVIDENCE, ops.ln(area), value=value, remark=why)
    work.answer("log_evidence", value)
