"""Standard errors from the observed information, and the choice of each parameter's interval."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from probcli.core.errors import InputError
from probcli.core.families.estimator import X, total
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import collected, terms, tree
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Call, Expr, Num, Sym, evaluate, nodes
from probcli.core.formula.notation import text_of
from probcli.core.mle import intervals
from probcli.core.mle.derivation import hats
from probcli.core.mle.estimate import Fit, NoEstimate, past_floats
from probcli.core.mle.forms import with_powers
from probcli.core.mle.intervals import Bounds, Confidence, Interval
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.report import Estimate, hat
from probcli.core.mle.scales import middle, scale_of
from probcli.core.mle.sums import statistics_in
from probcli.core.numeric.digits import held_digits
from probcli.core.numeric.matrices import Matrix, NotPositiveDefinite, factorise
from probcli.core.numeric.numbers import divide, ln, magnitude, sqrt
from probcli.core.numeric.real import Number, Real, real
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.work import Work

_WIDEST_FORMULA = 46
_ENOUGH_DIGITS = 11
# An estimate is moved by this many times its error, so that the effect stands clear of rounding.
_NUDGE = 16


def estimates(work: Work, likelihood: Likelihood, fit: Fit, confidence: Confidence) -> list[Estimate]:
    """Every free parameter with its standard error and interval, and the steps that find them."""
    errors = _standard_errors(work, likelihood, fit)
    found = []
    for parameter in likelihood.free:
        error, interval = errors.get(parameter), _interval(likelihood, fit, parameter, errors, confidence)
        bounds: Bounds = None, None
        if interval:
            bounds = interval.write(work, confidence, parameter.symbol, parameter.domain)
        symbol = Sym(hat(parameter.symbol))
        found.append(Estimate((parameter.name,), symbol, fit.values[parameter.name], error, bounds))
        if parameter not in likelihood.family.parameters:
            found.append(_in_own_form(likelihood, parameter, found[-1]))
    return found


def _in_own_form(likelihood: Likelihood, worked: Parameter, estimate: Estimate) -> Estimate:
    """The sd, from the variance: an estimate carries over to any function of it, and its error by the chain rule."""
    own, form = likelihood.family.spelling(worked.name)
    formula = form.to_parameter(Sym("θ"))

    def at(function: Expr, value: Number) -> Number:
        return evaluate(function, {"θ": value})

    error = estimate.error and estimate.error * magnitude(at(derivative(formula, "θ"), estimate.value))
    low, high = (end and at(formula, end) for end in estimate.bounds)
    return Estimate((own.name,), Sym(hat(own.symbol)), at(formula, estimate.value), error, (low, high))


def _is_on_boundary(fit: Fit, parameter: Parameter) -> bool:
    return fit.values[parameter.name] in (parameter.domain.low, parameter.domain.high)


def _standard_errors(work: Work, likelihood: Likelihood, fit: Fit) -> dict[Parameter, Number]:
    model, names = likelihood.model, hats(likelihood)
    inner = [p for p in likelihood.free if p not in fit.edges and not _is_on_boundary(fit, p)]
    if outer := [parameter.name for parameter in likelihood.free if parameter not in inner]:
        why = "the estimate is on a boundary, where the likelihood has no rounded peak"
        work.note("There is no standard error for {}: {}.", " or ".join(outer), why)
    if not inner:
        return {}
    pairs = [(i, j) for i in range(len(inner)) for j in range(i, len(inner))]
    formulas = {(i, j): tree(collected(terms(-model.partial(inner[i], inner[j])))) for i, j in pairs}
    information = likelihood.slopes(fit.values, inner)[2]
    for i, parameter in enumerate(inner):
        if parameter in model.corners:
            formulas[i, i] = model.corners[parameter]
            information[i][i] = likelihood.values([formulas[i, i]], fit.values)[0]
            work.explain(
                "ℓ has a corner at every value, so no second derivative in {}. Its expected value stands in.",
                Sym(parameter.symbol),
            )
            for j in range(i + 1, len(inner)) if not model.censored else ():
                formulas[i, j], information[i][j], information[j][i] = Num(0), 0, 0
    spreads = _spreads(likelihood, information)
    if fit.path and not (model.corners or model.numerical_part) and any(map(_is_loose, spreads)):
        spreads = _tightened(likelihood, fit, inner)
    errors = dict(zip(inner, spreads, strict=True))
    if len(inner) == 1 and fit.solved:
        (parameter,) = inner
        formula = with_powers(likelihood.bind(formulas[0, 0], fit.values, names))
        remark = say("This is {}: the sharper the peak, the surer the estimate.", _second(parameter, parameter))
        found = work.let("I", formula, "Observed information", remark=None if model.corners else remark)
        return {parameter: work.let("se", 1 / ops.sqrt(found), "Standard error").value}
    work.show(lambda: _information_table(likelihood, inner, formulas, information))
    shown = [say("{} ≈ {}", Sym(f"se({names[p.symbol]})"), error) for p, error in errors.items()]
    template = "The standard errors are the square roots of the diagonal of I⁻¹: " + ", ".join(["{}"] * len(shown))
    work.explain(template + ".", *shown)
    return errors


def _spreads(likelihood: Likelihood, information: Matrix) -> list[Number]:
    try:
        return [sqrt(row[i]) for i, row in enumerate(factorise(information).inverse())]
    except NotPositiveDefinite:
        if not likelihood.sums.rows:
            raise past_floats() from None
        raise NoEstimate(
            f"The likelihood of {likelihood.family.name} is flat along a ridge: these data cannot tell its parameters "
            "apart. Give more distinct values, or hold a parameter with --fix."
        ) from None


def _is_loose(value: Number) -> bool:
    return isinstance(value, Real) and value.rough and held_digits(value, _ENOUGH_DIGITS) < _ENOUGH_DIGITS


def _tightened(likelihood: Likelihood, fit: Fit, inner: Sequence[Parameter]) -> list[Number]:
    """The standard errors, with the effect of the estimate's own error measured by moving it.

    Carried through the formulas, that error counts in full in each of several terms that nearly cancel.
    """
    centre = {**fit.values, **{parameter.name: middle(fit.values[parameter.name]) for parameter in inner}}

    def at(moved: Point) -> list[Number]:
        return _spreads(likelihood, likelihood.slopes({**centre, **moved}, inner)[2])

    found = central = at({})
    for name in (parameter.name for parameter in inner):
        nudged = at({name: middle(centre[name] + Real(_NUDGE * real(fit.values[name]).error))})
        changes = [real(after - before) for after, before in zip(nudged, central, strict=True)]
        doubts = [Real(Decimal(0), 2 * (abs(change.mid) + change.error) / _NUDGE, rough=True) for change in changes]
        found = [value + doubt for value, doubt in zip(found, doubts, strict=True)]
    return found


def _second(first: Parameter, second: Parameter) -> Sym:
    a, b = (f"({p.symbol})" if len(p.symbol) > 1 else p.symbol for p in (first, second))
    return Sym(f"−∂²ℓ/∂{a}²" if first is second else f"−∂²ℓ/∂{a}∂{b}")


def _information_table(
    likelihood: Likelihood,
    inner: Sequence[Parameter],
    formulas: dict[tuple[int, int], Expr],
    information: Sequence[Sequence[Number]],
) -> Table:
    short = not likelihood.model.numerical_part and all(len(text_of(f)) <= _WIDEST_FORMULA for f in formulas.values())
    rows: list[tuple[Cell, ...]] = [
        (_second(inner[i], inner[j]), *[with_powers(formula)] * short, information[i][j])
        for (i, j), formula in formulas.items()
    ]
    trigamma = any(isinstance(node, Call) and node.name == "ψ′" for f in formulas.values() for node in nodes(f))
    title = "Observed information I, at the estimate" + " (ψ′ is the derivative of ψ)" * (short and trigamma)
    return Table(title, ("Entry", *["Formula"] * short, "Value"), tuple(rows))


def check_method(likelihood: Likelihood, confidence: Confidence) -> None:
    model = likelihood.model
    kind = "" if model.censored else model.estimator.intervals
    if confidence.method == "wilson" and kind != "proportion":
        raise InputError(f"--interval wilson is for a proportion, not for {model.family.name}.")
    if confidence.method == "exact" and not kind and (model.censored or len(model.edges) < len(model.free)):
        data = " with censored data" * model.censored
        raise InputError(f"--interval exact: {model.family.name} has no exact interval{data}. Leave the option out.")


def _interval(
    likelihood: Likelihood, fit: Fit, parameter: Parameter, errors: dict[Parameter, Number], confidence: Confidence
) -> Interval | None:
    model, names, n = likelihood.model, hats(likelihood), likelihood.n
    estimate = Sym(names[parameter.symbol], fit.values[parameter.name])
    error = Sym("se", errors.get(parameter))
    kind = "" if model.censored else model.estimator.intervals

    def bound(formula: Expr) -> Expr:
        return likelihood.bind(formula, fit.values, names)

    if parameter in fit.edges:
        return None if model.censored else _at_edge(likelihood, fit, parameter, confidence)
    if confidence.method == "wald":
        return intervals.wald(confidence, estimate, error) if parameter in errors else None
    if kind == "proportion":
        return intervals.proportion(confidence, bound(total(X)).value, n * model.fixed.get("n", 1))
    if kind == "poisson":
        time = Sym("n", n) if model.exposure is None else Sym("t", model.exposure)
        return intervals.rate(confidence, bound(total(X)).value, time, counted=True)
    if kind == "exponential":
        return intervals.rate(confidence, n, bound(total(X)), counted=False)
    if kind == "normal":
        centre, spread = model.parameters
        if spread not in fit.solved:
            return replace(intervals.wald(confidence, estimate, error), method="z, as the spread is known")
        squares, df = bound(statistics_in([fit.solved[spread]])[0]), n - (centre in fit.solved)
        if parameter is spread:
            return intervals.variance(confidence, squares, df, root=not model.estimator.form)
        sd = Sym("s", sqrt(divide(squares.value, df)))
        found = intervals.student(confidence, estimate, sd, Sym("n", n))
        return replace(found, constants={sd: ops.sqrt(squares / (Sym("n") - 1)), **found.constants})
    if parameter not in errors:
        return _at_certainty(likelihood, parameter, confidence)
    return intervals.wald(confidence, estimate, error, scale_of(parameter))


def _at_edge(likelihood: Likelihood, fit: Fit, parameter: Parameter, confidence: Confidence) -> Interval | None:
    """The truth lies beyond the estimate for certain, so the whole chance of missing goes to the far end."""
    model, names = likelihood.model, hats(likelihood)
    all_free = not model.fixed
    if all_free and likelihood.n == 1:
        return None
    miss = Sym("q", 1 - confidence.level)
    far = likelihood.bind(model.formulas(model.estimator.reach, miss, all_free)[parameter], fit.values, names)
    near = Sym(names[parameter.symbol], fit.values[parameter.name])
    low, high = (far, near) if model.edges[parameter] < 0 else (near, far)
    method = "conservative" if model.family.discrete else "exact"
    return Interval(f"{method}, outwards from the edge", low, high, None, {miss: Num(miss.value)})


def _at_certainty(likelihood: Likelihood, parameter: Parameter, confidence: Confidence) -> Interval:
    """With no failure seen, L is a power of p. The lower end is where it falls to the chance of missing."""
    half = Fraction(1, 2)
    power = Sym("c", divide(likelihood.loglik({parameter.name: half}), ln(half)))
    low = Num(confidence.tail) ** (1 / power)
    return Interval("exact", low, Num(1), None, {power: Num(power.value)}, ", the number of successes")
