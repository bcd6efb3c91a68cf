"""The mean and variance of an estimator over all samples of size n, by the three ways that a course has."""

from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from probcli.core.calc.language.trees import VAR, E, P
from probcli.core.errors import InputError
from probcli.core.families.estimator import X, greatest, least, total
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import Term, expanded, terms, tidied, tree
from probcli.core.formula.expr import (
    Call,
    Expr,
    Num,
    Operator,
    Sym,
    evaluate,
    nodes,
    product_of,
    sum_of,
    symbols,
)
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.derive.expectations import DUMMY, VARIABLE, Expectations
from probcli.core.mle.solving import replaced, roots
from probcli.core.mle.sums import statistics_in
from probcli.core.mle.typed.accumulate import is_close
from probcli.core.mle.typed.integrals import closed_total
from probcli.core.mle.typed.pieces import DensityPiece, Values, at, between
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_whole
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.work import Work

_SUM, _Y, _U = Sym("T"), Sym("y′"), Sym("u′")


class Sampling(NamedTuple):
    """An estimator's mean and variance, each after the links that lead to it."""

    mean: list[Expr]
    variance: list[Expr]


def sampling(work: Work, law: Expectations, estimator: Expr, symbol: Sym) -> Sampling:
    """Write the steps that lead up to the estimator's moments. Raises `NoClosedForm`; the variance may be empty."""
    statistics = statistics_in([estimator])
    if all(call.name in ("least", "greatest") for call in statistics):
        with suppress(NoClosedForm):
            return _of_edge(work, law, estimator, symbol)
    if any(statistics_in(call.args) for call in statistics):
        return _of_deviations(work, law, estimator)
    if parts := _linear(estimator):
        return _of_linear(work, law, parts)
    return _of_gamma_sum(work, law, estimator)


def _linear(formula: Expr) -> list[tuple[Expr, Call | None]] | None:
    """A formula that is linear in its statistics, as each coefficient with its statistic, or with None."""
    found: list[tuple[Expr, Call | None]] = []
    for term in expanded(terms(formula)):
        inside = [pair for pair in term.factors if statistics_in([pair[0]])]
        coefficient = tree([Term(term.coefficient, tuple(pair for pair in term.factors if pair not in inside))])
        match inside:
            case []:
                found.append((coefficient, None))
            case [(Call("Σ" | "least" | "greatest") as statistic, 1)]:
                found.append((coefficient, statistic))
            case _:
                return None
    return found


def _state_mean(work: Work, law: Expectations, term: Expr) -> Expr:
    found = law.mean(term)
    work.state("Mean of one term", E(at(term, VARIABLE)), *law.set_up(term), found)
    return found


def _state_variance(work: Work, law: Expectations, term: Expr) -> Expr:
    found, random = law.variance(term), at(term, VARIABLE)
    links = [E(random**2) - E(random) ** 2, law.mean(term**2) - law.mean(term) ** 2] if law.set_up(term) else []
    work.state("Variance of one term", VAR(random), *links, found)
    return found


def _of_linear(work: Work, law: Expectations, parts: list[tuple[Expr, Call | None]]) -> Sampling:
    """Means add. So do the variances of the terms of a sum, as the observations are independent."""
    n, known = law.model.size, dict[Expr, Expr]()
    sums, ends, constants = [], [], []
    for factor, call in parts:
        if call is None:
            constants.append(factor)
        elif call.operator is total:
            sums.append((factor, call.args[0]))
        else:
            ends.append(factor * E(call))
            known[E(call)] = _of_edge(work, law, call, call).mean[-1]
    mean, variance = [*ends, *constants], []
    if sums:
        factor, term = sums[0] if len(sums) == 1 else (1 / n, sum_of(law.simplified(n * c) * t for c, t in sums))
        known[E(at(term, VARIABLE))] = _state_mean(work, law, term)
        mean.insert(0, law.simplified(n * factor) * E(at(term, VARIABLE)))
        with suppress(NoClosedForm):
            variance = [] if ends else _variance_of_sum(work, law, law.simplified(n * factor**2), term)
    written = tidied(sum_of(mean))
    return Sampling([written, law.simplified(replaced(written, known))], variance)


def _variance_of_sum(work: Work, law: Expectations, times: Expr, term: Expr) -> list[Expr]:
    return [tidied(times * VAR(at(term, VARIABLE))), law.simplified(times * _state_variance(work, law, term))]


def _around_one_sum(estimator: Expr) -> tuple[Expr, Expr]:
    """The estimator as a function of T, and the term of which T is the sum. Raises `NoClosedForm`."""
    statistics = statistics_in([estimator])
    if len(statistics) != 1 or statistics[0].operator is not total:
        raise NoClosedForm
    return replaced(estimator, {statistics[0]: _SUM}), statistics[0].args[0]


def _of_gamma_sum(work: Work, law: Expectations, estimator: Expr) -> Sampling:
    """A sum of gamma terms is gamma, and the mean of any power of it is known."""
    outer, term = _around_one_sum(estimator)
    # The sum may come less n times a constant, as in n/(Σ ln xᵢ − n·ln m).
    for node in nodes(outer):
        if isinstance(node, Call) and node.name in ("+", "-") and _SUM in node.args:
            shift = law.simplified(replaced(node, {_SUM: Num(0)}) / law.model.size)
            term = replaced(node, {_SUM: term}) - law.model.size * shift + shift
            term, outer = law.simplified(term), replaced(outer, {node: _SUM})
            break
    if law.value(law.mean(term)) < 0:
        term, outer = tidied(-term), replaced(outer, {_SUM: -_SUM})
    shape, scale = _as_gamma(law, term)
    whole = law.simplified(law.model.size * shape)
    found = _of_power(law, outer, whole, scale)
    why = say("Each {} has the gamma law of shape {} and that scale, and shapes add.", at(term, VARIABLE), shape)
    _state_gamma(work, total(term), whole, scale, why)
    return found


def _state_gamma(work: Work, statistic: Expr, shape: Expr, scale: Expr, why: Cell) -> None:
    gamma = Operator("Gamma")(ops.equals(Sym("shape"), shape), ops.equals(Sym("scale"), scale))
    rule = ops.equals(
        E(_SUM ** Sym("k")), Sym("scale") ** Sym("k") * ops.gamma(Sym("shape") + Sym("k")) / ops.gamma(Sym("shape"))
    )
    remark = say("{} So {}.", why, rule)
    work.state("Law of the sum", _SUM, ops.RELATIONS["~"](statistic, gamma), remark=remark)


def _as_gamma(law: Expectations, term: Expr) -> tuple[Expr, Expr]:
    """The shape and scale of the term's gamma law, if that is its law: more of its moments must agree."""
    mean, variance = law.mean(term), law.variance(term)
    shape, scale = law.simplified(mean**2 / variance), law.simplified(variance / mean)
    for point in law.points:
        for power in (3, 4):
            found = None if law.law.discrete else law.numerically(term**power, point)
            expected = scale**power * ops.gamma(shape + power) / ops.gamma(shape)
            if found is None or not is_close(evaluate(expected, point), found):
                raise NoClosedForm
    return shape, scale


def _of_power(law: Expectations, outer: Expr, shape: Expr, scale: Expr) -> Sampling:
    """The moments of a + c·Tᵏ, where T has a gamma law."""
    parts = list(expanded(terms(outer)))
    varying = [term for term in parts if _SUM.name in symbols(tree([term]))]
    if len(varying) != 1:
        raise NoClosedForm
    power, constant = _power_of_sum(tree(varying)), tree(term for term in parts if term not in varying)
    factor = law.simplified(replaced(tree(varying), {_SUM: Num(1)}))
    first, second = (_gamma_moment(shape, scale, law.simplified(k * power)) for k in (1, 2))
    random, squared = (tidied(_SUM ** law.simplified(k * power)) for k in (1, 2))
    mean = [tidied(factor * E(random) + constant), law.simplified(factor * first + constant)]
    variance = [
        law.simplified(factor**2) * (E(squared) - E(random) ** 2),
        law.simplified(factor**2 * (second - first**2)),
    ]
    return Sampling(mean, variance)


def _power_of_sum(formula: Expr) -> Expr:
    """k, where the formula is c·Tᵏ."""
    match formula:
        case _ if _SUM.name not in symbols(formula):
            return Num(0)
        case Sym():
            return Num(1)
        case Call("*" | "neg", factors):
            return sum_of(map(_power_of_sum, factors))
        case Call("/", (top, bottom)):
            return _power_of_sum(top) - _power_of_sum(bottom)
        case Call("sqrt", (inner,)):
            return _power_of_sum(inner) / 2
        case Call("^", (base, exponent)) if _SUM.name not in symbols(exponent):
            return _power_of_sum(base) * exponent
    raise NoClosedForm


def _gamma_moment(shape: Expr, scale: Expr, power: Expr) -> Expr:
    if symbols(power) or not is_whole(power.value):
        return scale**power * ops.gamma(shape + power) / ops.gamma(shape)
    k = int(Fraction(plain(power.value)))
    return scale**power * product_of(shape + j for j in range(k)) / product_of(shape + j for j in range(k, 0))


def _of_deviations(work: Work, law: Expectations, estimator: Expr) -> Sampling:
    """A function of Σ (xᵢ − x̄)². For normal terms that sum is σ² times a χ² with n − 1 degrees of freedom."""
    n = law.model.size
    match statistics_in([estimator]):
        case [Call("Σ", (Call("^", (Call("-", (term, centre)), Num(2))),)) as squares, _] if centre == total(term) / n:
            outer = replaced(estimator, {squares: _SUM})
        case _:
            raise NoClosedForm
    if statistics_in([outer]):
        raise NoClosedForm
    mean = law.mean(term)
    shape, scale = _as_gamma(law, (term - mean) ** 2)
    skew = law.numerically((term - mean) ** 3, law.points[0])
    if shape != Num(Fraction(1, 2)) or skew is None or not is_close(1 + skew, 1):
        raise NoClosedForm
    found = _of_power(law, outer, (n - 1) / 2, scale)
    why = say("For a normal sample, T/Var[{}] is χ² with n − 1 degrees of freedom.", at(term, VARIABLE))
    _state_gamma(work, total((term - Sym("x̄" if term == X else "mean")) ** 2), (n - 1) / 2, scale, why)
    return found


def _of_edge(work: Work, law: Expectations, estimator: Expr, symbol: Expr) -> Sampling:
    """An estimator from the extremes stays on one side of y just when all n values lie in some interval.

    If one value does so with chance G(y), then U = G(estimator) has the density n·uⁿ⁻¹ on (0, 1).
    """
    n, pieces = law.model.size, law.law.pieces
    if law.law.discrete or len(pieces) > 1:
        raise NoClosedForm
    points = [_with_y(law, estimator, point, size) for point, size in zip(law.points, (3, 5, 2), strict=False)]
    chance = closed_total([_all_within(estimator, pieces[0], points[0])], False, points, law.positive)
    inverse = next((root for root in roots(chance - _U, _Y.name) if _undoes(root, chance, points)), None)
    if inverse is None:
        raise NoClosedForm
    moments = [
        closed_total(
            [DensityPiece(Num(0), Num(1), n * X ** (n - 1) * replaced(inverse, {_U: X}) ** k)],
            False,
            points,
            law.positive,
        )
        for k in (1, 2)
    ]
    y, u = Sym("y"), Sym("u")
    shown, quantile = replaced(chance, {_Y: y}), law.simplified(replaced(inverse, {_U: u}))
    later = {**points[0], _Y.name: points[0][_Y.name] + Fraction(1, 1000)}
    side = "<=" if evaluate(chance, later) > evaluate(chance, points[0]) else ">="
    remark = say(
        "That takes all n values, each with chance {}. So {} has the density {} on (0, 1), and {}.",
        shown,
        ops.equals(u, replaced(chance, {_Y: symbol})),
        n * u ** (n - 1),
        ops.equals(symbol, quantile),
    )
    work.state("Law of the extreme", P(ops.RELATIONS[side](symbol, y)), shown**n, remark=remark)
    integral = ops.integral(quantile * n * u ** (n - 1), u, 0, 1)
    variance = [
        E(symbol**2) - E(symbol) ** 2,
        moments[1] - moments[0] ** 2,
        law.simplified(moments[1] - moments[0] ** 2),
    ]
    return Sampling([integral, moments[0]], variance)


def _with_y(law: Expectations, estimator: Expr, point: Values, size: int) -> Values:
    """A point at which to check, with a sample size, a value y that the estimator can take, and the extremes for it."""
    (piece,) = law.law.pieces
    ends: dict[Expr, Expr] = {
        extreme(X): between(piece.low, piece.high, share)
        for extreme, share in ((least, Fraction(1, 5)), (greatest, Fraction(5, 7)))
    }
    return {**point, law.model.size.name: size, _Y.name: evaluate(replaced(estimator, ends), point)}


def _all_within(estimator: Expr, piece: DensityPiece, point: Values) -> DensityPiece:
    """The interval that every value is in, just when the estimator does not pass y."""
    is_of_two = isinstance(estimator, Call) and estimator.name in ("max", "min")
    for part in estimator.args if isinstance(estimator, Call) and is_of_two else [estimator]:
        extremes = statistics_in([part])
        if len(extremes) != 1:
            raise NoClosedForm
        low, high = piece.ends(point)
        found = roots(replaced(part, {extremes[0]: DUMMY}) - _Y, DUMMY.name)
        limit = next((root for root in found if low < evaluate(root, point) < high), None)
        if limit is None:
            raise NoClosedForm
        piece = piece._replace(low=limit) if extremes[0].operator is least else piece._replace(high=limit)
    return piece


def _undoes(root: Expr, chance: Expr, points: list[Values]) -> bool:
    try:
        return all(is_close(evaluate(root, {**p, _U.name: evaluate(chance, p)}), p[_Y.name]) for p in points)
    except InputError:
        return False
