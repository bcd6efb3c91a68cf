"""A posterior in one unknown with no closed form: its mode from the slope, and the rest by integration."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from probcli.core.errors import InputError, Limit
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import coefficients, tidied
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, nodes
from probcli.core.map import report
from probcli.core.map.chart import chart
from probcli.core.map.curve import Unbounded
from probcli.core.map.integrals import Integrals
from probcli.core.map.peaks import Peak, peaks_of
from probcli.core.map.posterior import Posterior, PosteriorShape
from probcli.core.map.prior import Improper
from probcli.core.map.report import Findings, Request
from probcli.core.map.working import at_an_end, state_derivative, state_mode, state_objective, state_prior
from probcli.core.mle.derivation import ELL
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, magnitude, midpoint, sign
from probcli.core.numeric.real import INF, Number, Real, real
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

COUNT_DIGITS = Limit(30, "digits in the number of observations, for a prior that is not conjugate")


def solve_numerically(work: Work, posterior: Posterior, request: Request) -> Findings:
    """Raises `Improper`, though under a proper prior only once something must be integrated."""
    COUNT_DIGITS.check(real(posterior.likelihood.n).mid.adjusted() + 1)
    _check_smooth(posterior)
    theta, name, (low, high) = posterior.symbol, posterior.unknown.name, posterior.range
    with _as_improper(posterior):
        peaks = peaks_of(posterior)
    summits = [midpoint(peak.at) for peak in peaks if low < peak.at < high]
    shape = PosteriorShape(cache(posterior.height), low, high, summits, posterior.corners)

    @cache
    def integrals() -> Integrals:
        with _as_improper(posterior):
            return Integrals(work, posterior, shape, request)

    if posterior.prior.vague or peaks[0].kind == "pole":
        integrals()
    state_prior(work, posterior)
    state_objective(work, posterior)
    symbols = {name: theta}
    report.conclude(work, symbols, {name: _state_mode(work, posterior, peaks)}, {name: posterior.mle})
    mean = report.mean_part(work, symbols, lambda _: integrals().mean())
    how = say("of the density ∝ {}, whose cdf is tabulated from sampled points", ops.exp(Operator("g")(theta)))
    report.interval_part(work, request, symbols, lambda _: integrals().interval(), how)
    if request.ask:
        integrals().probability(request.ask)
    report.evidence_part(work, posterior.likelihood, lambda: integrals().evidence())
    work.part(["predictive"], lambda: integrals().prediction())
    work.extra(lambda: chart(posterior, integrals().curve.quantile))
    return Findings(name, mean, shape)


def _check_smooth(posterior: Posterior) -> None:
    """The search for peaks takes the likelihood to have no jumps."""
    for node in nodes(posterior.model.formula):
        if isinstance(node, Call) and node.name == "I" and posterior.symbol in nodes(node):
            raise InputError(f"{posterior.unknown.name} moves a break in this model, so give it a discrete prior.")


@contextmanager
def _as_improper(posterior: Posterior) -> Iterator[None]:
    try:
        yield
    except Unbounded as endless:
        raise _improper(posterior, endless.side) from None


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
    best, root = peaks[0], peaks[0].at if peaks[0].kind == "smooth" else None
    state_derivative(work, posterior, root)
    if formula := _as_quadratic_root(posterior, root):
        mode = state_mode(work, posterior, formula, "The equation is a quadratic, and this root is the peak.")
    else:
        mode = state_mode(work, posterior, best.at, _why(posterior, best))
    if best.kind == "ledge":
        work.note("The MAP is not unique: the posterior is level beside {}, so those values tie.", best.at)
    if len(peaks) > 1:
        _show_rivals(work, posterior.symbol, peaks)
    return mode


def _as_quadratic_root(posterior: Posterior, root: Number | None) -> Expr | None:
    """The formula for an irrational root of the slope, if that is a quadratic over a power of θ."""
    theta = posterior.symbol
    if not (isinstance(root, Real) and posterior.has_plain_slope):
        return None
    found = coefficients(posterior.with_numbers(posterior.slope_formula), theta.name)
    for least in range(-3, 1):
        powers = [tidied(theta ** (least + k)) for k in range(3)]
        c, b, a = (found.get(power, Num(0)).value for power in powers)
        if found.keys() <= set(powers) and a * c and not isinstance(a + b + c, Real):
            centre = divide(-b, 2 * a)
            formula = centre + sign(root - centre) * ops.sqrt(centre * centre - divide(c, a))
            return tidied(formula) if real(formula.value - root).may_be_zero else None
    return None


def _why(posterior: Posterior, peak: Peak) -> Cell:
    """Why the highest peak is where it is."""
    law, theta, at = posterior.prior.distribution, posterior.symbol, peak.at
    if peak.kind == "smooth":
        how = "numerically" if isinstance(at, Real) else "exactly"
        return f"It solves that equation {how}. A search of the whole range found no higher peak."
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


def _show_rivals(work: Work, theta: Sym, peaks: list[Peak]) -> None:
    best = peaks[0]
    for other in peaks[1:]:
        if other.kind == "pole" or (best.kind != "pole" and real(best.height - other.height).may_be_zero):
            work.note("The MAP is not unique: it ties with {}.", ops.equals(theta, other.at))
    title = "The posterior has several peaks; the MAP is the highest"
    work.show(table(title, [theta, "ℓ + ln π"], peaks, lambda p: [p.at, INF if p.kind == "pole" else p.height]))
