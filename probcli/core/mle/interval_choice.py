"""Which confidence interval each parameter gets: an exact one where the family has one, and otherwise Wald's."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from probcli.core.errors import InputError
from probcli.core.families.estimator import X, greatest, least, total
from probcli.core.families.event import Event
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Num, Sym
from probcli.core.mle import intervals
from probcli.core.mle.derivation import at_estimate
from probcli.core.mle.fit import Fit
from probcli.core.mle.intervals import Bounds, Confidence, ConfidenceInterval
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import EXPOSURE, Model
from probcli.core.mle.report import Estimate, hat, report_intervals
from probcli.core.mle.scales import scale_of
from probcli.core.mle.sums import statistics_in
from probcli.core.mle.typed.pieces import between
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import ceil, divide, ln, power
from probcli.core.numeric.real import INF, Number
from probcli.core.numeric.roots import find_root
from probcli.core.solution.work import Work

# Gives the standard errors from the information, and brings their working along.
Errors = Callable[[], Mapping[Parameter, Number]]


def exact_kind(model: Model) -> str:
    """Which of the exact intervals the model has, if any."""
    return "" if model.censored else model.estimator.intervals


def check_method(model: Model, confidence: Confidence) -> None:
    """Refuse an --interval that the model does not have."""
    if confidence.method == "wilson" and exact_kind(model) != "proportion":
        raise InputError(f"--interval wilson is for a proportion, not for {model.family.name}.")
    is_all_edges = not model.censored and len(model.edges) == len(model.free)
    if confidence.method == "exact" and not (exact_kind(model) or is_all_edges):
        data = " with censored data" if model.censored else ""
        raise InputError(f"--interval exact: {model.family.name} has no exact interval{data}. Leave the option out.")


def confidence_intervals(
    work: Work, fit: Fit, estimates: Sequence[Estimate], errors: Errors, confidence: Confidence
) -> None:
    """The answers `low`, `high` and `margin`, with the steps that find them."""
    likelihood, found = fit.likelihood, dict[str, Bounds]()
    for parameter in likelihood.free:
        if interval := _interval(work, fit, parameter, errors, confidence):
            found[parameter.name] = interval.write(work, confidence, parameter.symbol, parameter.domain)
    if (form := likelihood.model.estimator.form) in found:
        own, spelling = likelihood.family.spelling(form)
        found[own.name] = Bounds(*(end and spelling.to_parameter(Num(end)).value for end in found[form][:2]))
        work.explain("The ends for {} are the square roots of those.", Sym(own.symbol))
    report_intervals(work, estimates, [found.get(estimate.label, Bounds()) for estimate in estimates], confidence)


def _interval(
    work: Work, fit: Fit, parameter: Parameter, errors: Errors, confidence: Confidence
) -> ConfidenceInterval | None:
    """The parameter's interval, or None if it is of a kind that has none."""
    likelihood, model = fit.likelihood, fit.likelihood.model
    if parameter in fit.edges:
        return _at_edge(fit, parameter, confidence)
    if exact_kind(model) and confidence.method != "wald":
        return _exact(work, fit, parameter, confidence)
    estimate = Sym(hat(parameter.symbol), fit.values[parameter.name])
    if parameter not in fit.inner:
        is_certain = estimate.value == 1 and model.family.counting and confidence.method != "wald"
        return _at_certainty(likelihood, parameter, confidence) if is_certain else None
    return _wald(work, likelihood, parameter, estimate, errors, confidence)


def _wald(
    work: Work, likelihood: Likelihood, parameter: Parameter, estimate: Sym, errors: Errors, confidence: Confidence
) -> ConfidenceInterval:
    """On the scale where the parameter has no bounds, unless the plain interval was asked for."""
    if exact_kind(likelihood.model) == "proportion":
        formula = ops.sqrt(estimate * (1 - estimate) / Sym("n", likelihood.trials))
        return intervals.wald(confidence, estimate, work.let("se", formula, "Standard error of the proportion"))
    error = Sym("se", errors()[parameter])
    if confidence.method == "wald":
        return intervals.wald(confidence, estimate, error)
    return intervals.wald(confidence, estimate, error, scale_of(parameter))


def _exact(work: Work, fit: Fit, parameter: Parameter, confidence: Confidence) -> ConfidenceInterval:
    """The interval from the exact law of the sufficient statistic."""
    likelihood, model = fit.likelihood, fit.likelihood.model
    if model.estimator.intervals == "normal":
        return _normal(work, fit, parameter, confidence)
    observed = likelihood.bind(total(X))
    if model.estimator.intervals == "proportion":
        return intervals.proportion(confidence, observed.value, likelihood.trials)
    if model.estimator.intervals == "poisson":
        time = Sym("n", likelihood.n) if model.exposure is None else Sym(EXPOSURE.name, model.exposure)
        return intervals.rate(confidence, observed.value, time, counted=True)
    return intervals.rate(confidence, likelihood.n, observed, counted=False)


def _normal(work: Work, fit: Fit, parameter: Parameter, confidence: Confidence) -> ConfidenceInterval:
    """z or t for the mean, and chi-squared for the spread."""
    likelihood, model = fit.likelihood, fit.likelihood.model
    centre, spread = model.parameters
    n = Sym("n", likelihood.n)
    is_variance = not isinstance(model.law.arguments[1], Sym)
    mean = Sym(hat(centre.symbol), fit.values.get(centre.name))
    if spread not in fit.solved:
        held = Num(model.fixed[spread.name])
        sd = Sym("σ", (ops.sqrt(held) if is_variance else held).value)
        return replace(intervals.wald(confidence, mean, sd / ops.sqrt(n)), method="z, as the spread is known")
    squares = at_estimate(fit, statistics_in([fit.solved[spread]])[0])
    if likelihood.summary and centre in fit.solved:
        sd = Sym("s", likelihood.summary.sd)
        squares = (n - 1) * sd**2
    elif parameter is centre:
        sd = work.let("s", ops.sqrt(squares / (n - 1)), "Sample standard deviation")
    if parameter is centre:
        return intervals.student(confidence, mean, sd / ops.sqrt(n), likelihood.n - 1)
    return intervals.variance(confidence, squares, likelihood.n - (centre in fit.solved), root=not is_variance)


def _at_edge(fit: Fit, parameter: Parameter, confidence: Confidence) -> ConfidenceInterval | None:
    """The truth lies beyond the estimate for certain, so the whole chance of missing goes to the far end."""
    model, miss = fit.likelihood.model, Sym("q", 1 - confidence.level)
    reach = model.formulas(model.estimator.reach, miss, not model.fixed)
    if parameter in reach and not model.censored and fit.likelihood.n >= len(model.free):
        far, constant, legend = at_estimate(fit, reach[parameter]), miss, ", the chance of missing"
    elif model.is_typed and fit.edges[parameter] and len(model.free) == 1:
        far = constant = Sym("b", _farthest(fit, parameter, miss.value))
        legend = f": at {parameter.symbol} = b, all n values lie as far in as these do with chance {plain(miss.value)}"
    else:
        return None
    near = Sym(hat(parameter.symbol), fit.values[parameter.name])
    low, high = (near, far) if fit.edges[parameter] > 0 else (far, near)
    method = f"{'conservative' if model.family.discrete else 'exact'}, outwards from the edge"
    return ConfidenceInterval(method, low, high, None, {constant: Num(constant.value)}, legend)


def _farthest(fit: Fit, parameter: Parameter, miss: Number) -> Number:
    """The last value of a lone letter at which all n values lie this far in with a chance of at least `miss`."""
    likelihood, side, start = fit.likelihood, fit.edges[parameter], fit.values[parameter.name]
    low, high = likelihood.distribution(fit.values).support
    extremes = statistics_in([fit.solved[parameter]])
    inside = Event(low if least(X) in extremes else -INF, high if greatest(X) in extremes else INF)

    def excess(value: Number) -> Number:
        return power(likelihood.distribution({parameter.name: value}).probability(inside), likelihood.n) - miss

    end = parameter.domain.high if side > 0 else parameter.domain.low
    for k in range(-20, 60, 4):
        beyond = between(Num(min(start, end)), Num(max(start, end)), 1 / (1 + Fraction(2) ** (-side * k))).value
        if not likelihood.family.discrete and excess(beyond) < 0:
            return find_root(excess, *sorted([start, beyond]))
        if likelihood.family.discrete and excess(ceil(beyond)) < 0:
            steps = range(abs(ceil(beyond - start)) + 1)
            return start + side * (bisect_left(steps, True, key=lambda step: excess(start + side * step) < 0) - 1)
    return end


def _at_certainty(likelihood: Likelihood, parameter: Parameter, confidence: Confidence) -> ConfidenceInterval:
    """With no failure seen, L is a power of p. The lower end is where it falls to the chance of missing."""
    half = Fraction(1, 2)
    count = Sym("c", divide(likelihood.loglik({parameter.name: half}), ln(half)))
    low = Num(confidence.tail) ** (1 / count)
    return ConfidenceInterval("exact", low, Num(1), None, {count: Num(count.value)}, ", the number of successes")
