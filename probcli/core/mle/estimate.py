"""The maximum of a likelihood: in closed form where there is one, and otherwise by Newton's method."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from probcli.core.errors import InputError, Undefined
from probcli.core.families.estimator import X, mean, spread
from probcli.core.families.parameters import Parameter
from probcli.core.formula.expr import Expr, symbols
from probcli.core.mle.fit import Fit, NoEstimate, is_level
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.newton import ITERATIONS, Climb, climb, is_same, polished
from probcli.core.mle.scales import LOG_ODDS, PLAIN, scale_of
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, is_finite, magnitude
from probcli.core.numeric.real import INF, Imprecise, Number, Real, precision, real

_DIGITS_PER_SHARED = 6
# On more rows than this, the first climb is trusted to find the highest peak.
_RESTARTED_ROWS = 400
# Where there may be several peaks: how many places are tried, on small and on large data, and how many are climbed.
_PLACES, _FEWER_PLACES, _CLIMBS = 200, 24, 5
_FLAT = 100_000


def maximum(likelihood: Likelihood) -> Fit:
    """The maximum-likelihood estimate, with no working. Raises `NoEstimate` where there is none."""
    model = likelihood.model
    if model.closed:
        _check_data(likelihood)
        return _closed(likelihood)
    if whole := [parameter for parameter in model.free if parameter.domain.whole]:
        from probcli.core.mle.search.whole import over_whole_numbers

        return over_whole_numbers(likelihood, whole[0], maximum)
    if model.is_typed:
        from probcli.core.mle.search.peaks import search

        return search(likelihood)
    _check_data(likelihood)
    _check_precision(likelihood)
    return _among_corners(likelihood) if model.corners else _by_newton(likelihood)


def _by_newton(likelihood: Likelihood) -> Fit:
    """The lower end of the support sits on the least value, and the other parameters are climbed in."""
    ends = {side: parameter for parameter, side in likelihood.model.edges.items()}
    known = {ends[-1].name: likelihood.sums.least_observed} if -1 in ends else {}
    inner = [parameter for parameter in likelihood.free if parameter.name not in known]
    if not inner:
        return Fit(likelihood, known, edges=likelihood.model.edges)
    if 1 in ends:
        return _with_upper_end(likelihood, known, ends[1])
    return _highest(likelihood, list(_starts(likelihood, known)), inner)


def _with_upper_end(likelihood: Likelihood, known: Point, end: Parameter) -> Fit:
    """The upper end of the support is the greatest value, unless censored values near that push it further out."""
    low, high = likelihood.sums.extremes
    at_edge = {**known, end.name: high}
    with suppress(Undefined):
        if is_finite(likelihood.loglik(at_edge)) and likelihood.value_of(likelihood.model.partial(end), at_edge) <= 0:
            return Fit(likelihood, at_edge, edges=likelihood.model.edges)
    return _highest(likelihood, [{**known, end.name: high + divide(high - low, likelihood.n)}], [end])


def _all_equal(likelihood: Likelihood) -> NoEstimate:
    value = plain(likelihood.sums.extremes[0])
    cause = f"There is only one value, {value}" if likelihood.n == 1 else f"The values are all equal, to {value}"
    return NoEstimate(
        f"{cause}, so there is no spread to fit: the likelihood of {likelihood.family.name} has no finite maximum. "
        "Give data that vary" + (", or hold a parameter with --fix." if len(likelihood.free) > 1 else ".")
    )


def past_floats() -> NoEstimate:
    """The refusal of large data whose values floats cannot tell apart or hold."""
    return NoEstimate(
        "So many rows are summed in floats, and these are past the limit of that: they agree in their first few "
        "digits, or their size is outside 1e-60 to 1e60. Rescale them, or fit a part of them."
    )


def _check_data(likelihood: Likelihood) -> None:
    if likelihood.free and not likelihood.sums.events:
        raise NoEstimate("Every value is censored, so the likelihood has no finite maximum. --observed needs a 1.")
    if len(likelihood.free) > 1:
        _check_spread(likelihood)


def _check_spread(likelihood: Likelihood) -> None:
    """Several parameters can be told apart only by data that vary enough."""
    model, (low, high) = likelihood.model, likelihood.sums.extremes
    if low == high and not (likelihood.family.discrete and model.closed):
        raise _all_equal(likelihood)
    if model.censored and likelihood.sums.least_observed == high:
        raise NoEstimate(
            f"The observed values are all equal, to {plain(high)}, and none is censored beyond that, so the "
            "likelihood has no finite maximum. Hold a parameter with --fix."
        )
    excess = model.estimator.limit_unless
    if excess and likelihood.value_of(excess(*model.symbols)) <= 0:
        raise NoEstimate(f"There is no finite estimate. {model.estimator.limit}")


def _check_precision(likelihood: Likelihood) -> None:
    """Data that agree in their first digits have huge shapes on a narrow ridge, which takes more digits to follow."""
    low, high = likelihood.sums.extremes
    shared = real(divide(magnitude(high), high - low)).mid.adjusted() if high > low else 0
    if likelihood.sums.sample.exact and precision() < _DIGITS_PER_SHARED * shared + 10:
        raise Imprecise


def _closed(likelihood: Likelihood) -> Fit:
    """The fit by the family's own formulas."""
    model, is_exact = likelihood.model, likelihood.sums.sample.exact
    low, high = likelihood.sums.extremes
    try:
        fit = Fit(likelihood, likelihood.solved(model.solved), solved=model.solved, edges=model.edges)
        # Exact data that vary have a finite maximum, whose height can wait until it is asked for.
        if (is_exact and low != high) or not model.solved or is_finite(fit.loglik):
            return fit
    except (Undefined, Imprecise):
        if low != high and (is_exact or likelihood.suits_floats):
            raise
        if low != high:
            raise past_floats() from None
    raise _all_equal(likelihood)


def _start(likelihood: Likelihood, known: Point) -> Point:
    """The estimator's starting values, and a plain guess wherever those fail, as they may when a parameter is held."""
    model, point = likelihood.model, dict(known)
    formulas = model.formulas(model.estimator.start)
    formulas |= {parameter: formula for parameter, formula in model.solved.items() if parameter not in formulas}
    for parameter in dict.fromkeys([*formulas, *likelihood.free]):
        if parameter.name not in point:
            value = _from_formula(likelihood, formulas.get(parameter), point)
            if value is None or value not in parameter.domain or not (value or scale_of(parameter) is PLAIN):
                value = _guess(likelihood, parameter)
            point[parameter.name] = value
    return point


def _from_formula(likelihood: Likelihood, formula: Expr | None, point: Point) -> Number | None:
    """None if the formula has no value here, or needs a parameter that has none yet."""
    waiting = {parameter.symbol for parameter in likelihood.free if parameter.name not in point}
    if formula is None or not waiting.isdisjoint(symbols(formula)):
        return None
    try:
        return likelihood.value_of(formula, point, fast=likelihood.is_costly)
    except (Undefined, Imprecise):
        return None


def _guess(likelihood: Likelihood, parameter: Parameter) -> Number:
    """A place to start where the family's formula gives none."""
    if scale_of(parameter) is LOG_ODDS:
        return Fraction(1, 2)
    centre = likelihood.value_of(mean(X))
    if parameter.name == "scale":
        return magnitude(centre - likelihood.fixed.get("loc", 0)) or 1
    return centre if scale_of(parameter) is PLAIN else 1


def _starts(likelihood: Likelihood, known: Point) -> Iterator[Point]:
    """Where to climb from: the family's own start, and others where the likelihood may have several peaks."""
    estimator, first = likelihood.model.estimator, _start(likelihood, known)
    yield first
    if likelihood.sums.distinct <= _RESTARTED_ROWS and not likelihood.model.numerical_part:
        for name, values in estimator.restarts.items():
            yield from ({**first, name: value} for value in values if name in first)
    if "loc" in first and estimator.several_peaks(likelihood.fixed):
        tried = [{**first, "loc": place} for place in possible_peaks(likelihood)]
        tried.sort(key=lambda point: -likelihood.loglik(point, likelihood.is_costly))
        yield from tried[:_CLIMBS]


def possible_peaks(likelihood: Likelihood) -> list[Number]:
    """Places all through the data, near any of which a location's likelihood may peak if the tails are heavy."""
    count = _PLACES if likelihood.sums.rows else _FEWER_PLACES
    return list(dict.fromkeys(likelihood.sums.quantiles([Fraction(k, count) for k in range(count + 1)])))


def _highest(likelihood: Likelihood, starts: Sequence[Point], parameters: Sequence[Parameter]) -> Fit:
    """Climb from every start, and take the best to the working precision. Any other parameters are at an edge."""
    best, *others = _peaks(likelihood, _climbs(likelihood, starts, parameters))
    if (fit := polished(likelihood, best)) is None:
        raise _failure(likelihood, best)
    values = {p.name: _zero_if_centred(likelihood, fit.values[p.name]) for p in likelihood.free}
    edges = {parameter: side for parameter, side in likelihood.model.edges.items() if parameter not in parameters}
    return replace(fit, values=values, edges=edges, rivals=[(one.summit, one.height) for one in others if one.summit])


def _climbs(likelihood: Likelihood, starts: Sequence[Point], parameters: Sequence[Parameter]) -> list[Climb]:
    """In floats if that is quicker. If all of those stall, one is tried at the working precision."""
    climbs = [climb(likelihood, start, parameters, likelihood.is_costly) for start in starts]
    all_stalled = not any(found.summit or found.lost for found in climbs)
    if all_stalled and likelihood.is_costly and likelihood.precise and not likelihood.model.numerical_part:
        return [climb(likelihood, starts[0], parameters, fast=False)]
    return climbs


def _peaks(likelihood: Likelihood, climbs: Sequence[Climb]) -> list[Climb]:
    """The climbs that reached different summits. The first of the highest comes first."""
    peaks: list[Climb] = []
    for found in climbs:
        if found.summit and not any(is_same(found.summit, peak.summit) for peak in peaks):
            peaks.append(found)
    top = max((peak.height for peak in peaks), default=-INF)
    # A scale that shrinks onto one observation raises the likelihood without end, but describes nothing.
    endless = [found for found in climbs if found.lost and found.lost.upwards]
    if not peaks or any(found.height > top for found in endless):
        raise _failure(likelihood, [*endless, *climbs][0])
    return sorted(peaks, key=lambda peak: not is_level(top, peak.height))


def _zero_if_centred(likelihood: Likelihood, value: Number) -> Number:
    """A location that may be zero is so for certain, if the data are their own mirror image."""
    rows = likelihood.sums.rows
    if not (isinstance(value, Real) and value.may_be_zero and rows):
        return value
    return 0 if all(rows.get((-x, observed)) == count for (x, observed), count in rows.items()) else value


def _failure(likelihood: Likelihood, found: Climb) -> InputError:
    """The refusal after a climb that reached no peak, with the likeliest cause."""
    low, high = likelihood.sums.extremes
    if low == high:
        return _all_equal(likelihood)
    if not likelihood.precise and not likelihood.suits_floats:
        return past_floats()
    limit = likelihood.model.estimator.limit
    if found.lost is None:
        return _stalled(likelihood, found)
    parameter, upwards = found.lost
    if upwards and limit:
        return NoEstimate(f"There is no finite estimate. {limit}")
    return NoEstimate(
        f"There is no finite estimate: the likelihood of {likelihood.family.name} keeps rising as {parameter.name} "
        f"{'grows without end' if upwards else 'shrinks to 0'}, because the data are concentrated on too few "
        "distinct values. Hold a parameter with --fix, or try another family."
    )


def _stalled(likelihood: Likelihood, found: Climb) -> NoEstimate:
    """The refusal after a climb that neither reached a peak nor lost a parameter."""
    limit = likelihood.model.estimator.limit
    if limit and (far := _run_away(likelihood, found)):
        return NoEstimate(f"No finite estimate was found: {far} passed {_FLAT:,} and was still growing. {limit}")
    return NoEstimate(
        f"The fit of {likelihood.family.name} did not converge within the limit of {ITERATIONS.most} "
        f"{ITERATIONS.what}: the likelihood has no single peak that can be found. This happens when there are "
        "too few distinct values for the parameters. Hold one with --fix, or try another family."
    )


def _run_away(likelihood: Likelihood, found: Climb) -> str | None:
    """The shape whose last step was upwards and so far out that floats no longer see the likelihood rise."""
    if len(found.path) < 2:
        return None
    (before, _), (last, _) = found.path[-2:]
    shapes = (p.name for p in likelihood.free if scale_of(p) is not PLAIN and p.name != "scale")
    return next((name for name in shapes if last[name] > max(_FLAT, before[name])), None)


def _among_corners(likelihood: Likelihood) -> Fit:
    """For a concave likelihood with a corner at every observed value, as the Laplace's with censoring."""
    (location,) = likelihood.model.corners
    sums, score = likelihood.sums, likelihood.model.partial(location)
    nudge = divide(likelihood.value_of(spread(X)) or 1, 10**9)

    def at(rank: int) -> Fit:
        held = {location.name: sums.sample.ranked(sums.column, [rank])[0]}
        rest = maximum(likelihood.holding(held))
        path = [({**held, **point}, height) for point, height in rest.path]
        return Fit(likelihood, {**held, **rest.values}, rest.loglik, path=path)

    def slope(fit: Fit, side: int) -> Number:
        return likelihood.value_of(score, {**fit.values, location.name: fit.values[location.name] + side * nudge})

    rank = bisect_left(range(likelihood.n), True, key=lambda rank: slope(at(rank), 1) <= 0)
    above = at(min(rank, likelihood.n - 1))
    if rank < likelihood.n and slope(above, -1) >= 0:
        return above
    # The peak lies between two values, where the likelihood is smooth.
    below = at(max(rank - 1, 0)).values[location.name]
    between = divide(below + above.values[location.name], 2) + (rank == likelihood.n) * nudge
    return _highest(likelihood, [{**above.values, location.name: between}], likelihood.free)
