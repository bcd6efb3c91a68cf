"""The values of a letter at which the likelihood has no rounded peak, and yet may be greatest."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from probcli.core.errors import InputError, Limit
from probcli.core.families.estimator import X, greatest, least, median, total
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import Term, terms, tidied, tree
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Expr, Num, Sym, symbols
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.solving import roots, solutions
from probcli.core.mle.sums import is_statistic
from probcli.core.mle.typed.pieces import at
from probcli.core.numeric.numbers import sign
from probcli.core.numeric.real import Number

CORNERS = Limit(200, "distinct values, where a letter moves a corner or a jump of a typed density")


class Stop(NamedTuple):
    """A value and its formula. `side` is 1 for the least that the data allow, −1 for the greatest, and otherwise 0.

    `why` says what is special about a stop that is no such end, and `ties` are the ends of a run of equal ones.
    """

    value: Number
    formula: Expr
    side: int = 0
    why: str = ""
    ties: tuple[Expr, Expr] | None = None


def _slacks(likelihood: Likelihood) -> list[Expr]:
    """What is 0 or more while the data are within the support, for each end of it that is unknown."""
    low, high = likelihood.model.support
    unknowns = {parameter.symbol for parameter in likelihood.free}
    return [slack for slack in (least(X) - low, high - greatest(X)) if not unknowns.isdisjoint(symbols(slack))]


def _unknowns_in(likelihood: Likelihood, formula: Expr) -> list[Parameter]:
    return [parameter for parameter in likelihood.free if parameter.symbol in symbols(formula)]


def _real_roots(likelihood: Likelihood, formula: Expr, parameter: Parameter) -> Iterator[tuple[Number, Expr]]:
    """The roots in the parameter that have a value with these data."""
    found = roots(formula, parameter.symbol)
    if not found:
        raise InputError(f"The ends and corners of this model cannot be solved for {parameter.name}.")
    for root in found:
        try:
            yield likelihood.value_of(root), root
        except InputError:
            continue


def ends(likelihood: Likelihood, parameter: Parameter) -> tuple[Stop, Stop]:
    """The least and the greatest value that the parameter's own range and the data allow. Either may be infinite."""
    domain, why = parameter.domain, "It is the end of the letter's range."
    bounds = list(_bounds(likelihood, parameter))
    low = _tightest([stop for stop in bounds if stop.side > 0 and stop.value >= domain.low], 1)
    high = _tightest([stop for stop in bounds if stop.side < 0 and stop.value <= domain.high], -1)
    return low or Stop(domain.low, Num(domain.low), why=why), high or Stop(domain.high, Num(domain.high), why=why)


def _bounds(likelihood: Likelihood, parameter: Parameter) -> Iterator[Stop]:
    """Where an end of the support meets the data. A whole number can do without: it is tried value by value."""
    domain = parameter.domain
    for slack in _slacks(likelihood):
        if _unknowns_in(likelihood, slack) != [parameter] or (domain.whole and not roots(slack, parameter.symbol)):
            continue
        slope = derivative(slack, parameter.symbol, _constant_statistic)
        for value, root in _real_roots(likelihood, slack, parameter):
            side = sign(likelihood.value_of(slope, {parameter.name: value}))
            # A root beyond the far end of the range, as −√x is for θ² ≥ x, belongs to another branch.
            if domain.low <= value if side < 0 else value <= domain.high:
                yield Stop(value, root, side)


def _constant_statistic(node: Expr) -> list[Term] | None:
    """For `derivative`: a statistic of the data does not change with a parameter."""
    return [] if is_statistic(node) else None


def _tightest(bounds: list[Stop], side: int) -> Stop | None:
    """Of several bounds on one side, the one that binds, with the formula for all of them."""
    if len(bounds) < 2:
        return next(iter(bounds), None)
    formula = (ops.maximum if side > 0 else ops.minimum)(*(stop.formula for stop in bounds))
    return max(bounds, key=lambda stop: side * stop.value)._replace(formula=formula)


def tightest_support(likelihood: Likelihood) -> dict[Parameter, Stop] | None:
    """Where two letters share an end of the support, as in uniform(m - a, m + a): both ends on the data."""
    slacks = _slacks(likelihood)
    if all(len(_unknowns_in(likelihood, slack)) == 1 for slack in slacks):
        return None
    is_flat = X.name not in symbols(likelihood.model.density)
    found = solutions(tuple(slacks), tuple(p.symbol for p in likelihood.free)) if is_flat and len(slacks) == 2 else []
    if len(found) != 1:
        raise InputError("An end of the support holds several letters. Give it a letter of its own, or --fix one.")
    why = "L is greatest when the support is as short as the data allow, from min xᵢ to max xᵢ."
    formulas = {parameter: found[0][parameter.symbol] for parameter in likelihood.free}
    return {p: Stop(likelihood.value_of(formula), formula, why=why) for p, formula in formulas.items()}


def settled(likelihood: Likelihood, parameter: Parameter, low: Stop, high: Stop) -> Stop | None:
    """The estimate, where it needs no search: the likelihood is flat in the letter, or peaks at the median."""
    symbol = Sym(parameter.symbol)
    holders = [term for term in terms(likelihood.model.formula) if term.holds(symbol.name)]
    if not holders and low.side and high.side:
        why = "L is the same wherever the data allow it, so the middle of that range is taken."
        middle = tidied(low.formula + high.formula) / 2
        return Stop(Fraction(1, 2) * (low.value + high.value), middle, why=why, ties=(low.formula, high.formula))
    if len(holders) != 1 or not _is_less_distance(holders[0], symbol):
        return None
    below, above = likelihood.sums.middle
    why = f"Σ |xᵢ − {symbol.name}| falls while more values are above {symbol.name} than below, and then rises."
    stop = Stop(Fraction(1, 2) * (below + above), median(X), why=why, ties=(Num(below), Num(above)))
    return stop if low.value <= below and above <= high.value else None


def _is_less_distance(term: Term, symbol: Sym) -> bool:
    """Whether the term is −Σ |xᵢ − θ|, times something free of θ."""
    distances = [total(ops.absolute(gap)) for gap in (X - symbol, symbol - X)]
    return term.coefficient < 0 and term.split(symbol.name)[1] in distances


def corners(likelihood: Likelihood, parameter: Parameter) -> list[Stop]:
    """The values at which an observation lies on a corner or a jump of the density."""
    found: dict[Number, Stop] = {}
    for gap in (gap for gap in likelihood.model.moving_corners if parameter.symbol in symbols(gap)):
        if len(_unknowns_in(likelihood, gap)) > 1:
            raise InputError(
                "A corner of the density holds several letters. Give it a letter of its own, or --fix one."
            )
        if likelihood.sums.distinct > CORNERS.most:
            raise CORNERS.error()
        why = "ℓ has a corner or a jump at each observation. Of those and any peaks between them, this is highest."
        for x, _ in likelihood.sums.rows or ():
            found |= {v: Stop(v, Num(v), why=why) for v, _ in _real_roots(likelihood, at(gap, Num(x)), parameter)}
    return list(found.values())


def is_monotone(likelihood: Likelihood, parameter: Parameter, point: Point) -> bool:
    """Whether every term of the score has the same sign, so that ℓ only rises or only falls in the parameter."""
    try:
        slopes = likelihood.values([tree([term]) for term in terms(likelihood.model.partial(parameter))], point)
    except (InputError, KeyError):
        return False
    return min(slopes, default=0) >= 0 or max(slopes) <= 0
