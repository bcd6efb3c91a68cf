"""The maximum in a parameter that is a whole number: the first value after which the likelihood stops rising."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from probcli.core.families.parameters import Parameter
from probcli.core.formula.closed import compare
from probcli.core.formula.expr import Num
from probcli.core.mle.fit import Fit, NoEstimate
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.search.stops import Stop, ends
from probcli.core.numeric.numbers import ceil, floor, is_finite
from probcli.core.numeric.real import INF, Number, real

_MOST_DOUBLINGS = 24


def over_whole_numbers(likelihood: Likelihood, parameter: Parameter, maximum: Callable[[Likelihood], Fit]) -> Fit:
    """`maximum` fits the other parameters. The search starts at a finite end of what the data allow."""
    low, high = ends(likelihood, parameter)
    start, side = (low, 1) if is_finite(low.value) else (high, -1)
    if not is_finite(start.value) or low.value > high.value:
        raise NoEstimate(f"No whole number {parameter.name} can be found at which these data are possible.")
    first = ceil(start.value) if side > 0 else floor(start.value)

    @cache
    def at(value: int) -> Fit:
        try:
            return maximum(likelihood.holding({parameter.name: value}))
        except NoEstimate:
            return Fit(likelihood, {}, -INF)

    def rise(value: int) -> Number:
        """From this value to the next. It is ∞ while the data are still impossible, and −∞ at the last value."""
        if not low.value <= value + side <= high.value:
            return -INF
        return at(value + side).loglik - at(value).loglik if is_finite(at(value).loglik) else INF

    steps = _first_where(lambda steps: compare(rise(first + side * steps), 0) <= 0)
    if steps is None or not is_finite(at(best := first + side * steps).loglik):
        raise NoEstimate(f"There is no finite estimate: at no whole number {parameter.name} does the likelihood peak.")
    ties = {parameter: (Num(best), Num(best + side))} if real(rise(best)).may_be_zero else {}
    return replace(_with_value(likelihood, at(best), parameter, best, start), ties={**at(best).ties, **ties})


def _first_where(holds: Callable[[int], bool]) -> int | None:
    """The least count of steps at which a test holds, given that it holds from there on."""
    reach = next((2**power for power in range(_MOST_DOUBLINGS) if holds(2**power - 1)), None)
    return None if reach is None else bisect_left(range(reach), True, key=holds)


def _with_value(likelihood: Likelihood, rest: Fit, parameter: Parameter, value: int, start: Stop) -> Fit:
    """The fit of the other parameters, with this one put in."""
    found = {**rest.values, parameter.name: value}
    fit = replace(
        rest, likelihood=likelihood, values={p.name: found[p.name] for p in likelihood.free}, height=rest.loglik
    )
    # Only where the letter is in no sum over the data does the likelihood fall from the edge whatever they are.
    if start.side and value == start.value and not likelihood.model.is_in_sums(parameter):
        return replace(
            fit, solved={parameter: start.formula, **rest.solved}, edges={parameter: start.side, **rest.edges}
        )
    why = f"{parameter.symbol} is a whole number, and L rises up to this one and no further."
    solved, edges = {parameter: Num(value), **rest.solved}, {parameter: 0, **rest.edges}
    return replace(fit, solved=solved, edges=edges, reasons={parameter: why, **rest.reasons})
