"""The mean and variance of an estimator over all samples of size n, by the three ways that a course has."""

from contextlib import suppress
from fractions import Fraction
from itertools import starmap
from typing import NamedTuple

from probcli.core.calc.language.trees import VAR, E, P
from probcli.core.errors import InputError
from probcli.core.families.estimator import X, greatest, least, total
from probcli.core.families.moments import rising
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import expanded, terms, tidied, tree
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, evaluate, nodes, sum_of, symbols
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.derive.expectations import DUMMY, VARIABLE, Expectations
from probcli.core.mle.solving import replaced, roots, split_factors
from probcli.core.mle.sums import statistics_in
from probcli.core.mle.typed.accumulate import is_close
from probcli.core.mle.typed.integrals import closed_total
from probcli.core.mle.typed.pieces import DensityPiece, Values, at, between
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.work import Work

_SUM, _Y, _U = Sym("T"), Sym("y′"), Sym("u′")
_SHAPES_ADD = "Each {} has the gamma law of shape {} and that scale, and shapes add."
_NO_MEMORY = "Each {} is exponential with that scale, so without memory: the other n − 1 start afresh from the least."
_ALL_VALUES = "That takes all n values, each with chance {}. So {} has the density {} on (0, 1), and {}."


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
    parts = [split_factors(term, lambda factor: statistics_in([factor])) for term in expanded(terms(estimator))]
    if all(statistic == Num(1) or statistic in statistics for _, statistic in parts):
        return _of_linear(work, law, [(tree([factor]), statistic) for factor, statistic in parts])
    return _of_gamma_sum(work, law, estimator)


def _of_linear(work: Work, law: Expectations, parts: list[tuple[Expr, Expr]]) -> Sampling:
    """For a sum of `parts`, each a factor and a statistic or 1. Means add, and so do a sum's independent variances."""
    n, known = law.model.size, dict[Expr, Expr]()
    sums, others = [], []
    for factor, statistic in parts:
        match statistic:
            case Call("Σ", (term,)):
                sums.append((factor, term))
            case Call("least" | "greatest"):
                others.append(factor * E(statistic))
                known[E(statistic)] = _of_edge(work, law, statistic, statistic).mean[-1]
            case Num():
                others.append(factor)
            case _:
                raise NoClosedForm
    factor, term = sums[0] if len(sums) == 1 else (1 / n, sum_of(law.simplified(n * c) * t for c, t in sums))
    random, variance = at(term, VARIABLE), []
    if sums:
        work.state("Mean of one term", E(random), *law.set_up(term), law.mean(term))
    if sums and not known:
        with suppress(NoClosedForm):
            variance = _variance_of_sum(work, law, law.simplified(n * factor**2), term)
    mean = tidied(sum_of([law.simplified(n * factor) * E(random), *others] if sums else others))
    return Sampling([mean, law.simplified(replaced(mean, {E(random): law.mean(term), **known}))], variance)


def _variance_of_sum(work: Work, law: Expectations, times: Expr, term: Expr) -> list[Expr]:
    """The links to so many `times` the variance of one term, after the step that finds that."""
    found, random = law.variance(term), at(term, VARIABLE)
    links = [E(random**2) - E(random) ** 2, law.mean(term**2) - law.mean(term) ** 2] if law.set_up(term) else []
    work.state("Variance of one term", VAR(random), *links, found)
    return [tidied(times * VAR(random)), law.simplified(times * found)]


def _of_gamma_sum(work: Work, law: Expectations, estimator: Expr) -> Sampling:
    """A sum of gamma terms is gamma, and the mean of any power of it is known."""
    n, statistics = law.model.size, statistics_in([estimator])
    match [call for call in statistics if call != least(X)]:
        case [Call("Σ", (term,)) as statistic]:
            outer, term = _with_shift_inside(law, replaced(estimator, {statistic: _SUM}), term)
        case _:
            raise NoClosedForm
    if statistics_in([outer]):
        raise NoClosedForm
    from_start = replaced(term, {least(X): law.model.support[0]})
    if law.value(law.mean(from_start)) < 0:
        term, from_start, outer = tidied(-term), tidied(-from_start), replaced(outer, {_SUM: -_SUM})
    shape, scale = _as_gamma(law, from_start)
    if least(X) not in statistics:
        why = say(_SHAPES_ADD, at(term, VARIABLE), shape)
        return _of_power(work, law, outer, GammaSum(total(term), law.simplified(n * shape), scale, why))
    if shape != Num(1) or tidied(replaced(term, {least(X): X})) != Num(0):
        raise NoClosedForm
    return _of_power(work, law, outer, GammaSum(total(term), n - 1, scale, say(_NO_MEMORY, at(from_start, VARIABLE))))


def _with_shift_inside(law: Expectations, outer: Expr, term: Expr) -> tuple[Expr, Expr]:
    """Where T comes less n times a constant, as in n/(T − n·ln m): the function of T, and its term, with that in T."""
    for node in nodes(outer):
        if isinstance(node, Call) and node.name in ("+", "-") and _SUM in node.args:
            shift = tidied(replaced(node, {_SUM: Num(0)}) / law.model.size)
            shifted = replaced(node, {_SUM: term}) - law.model.size * shift + shift
            return replaced(outer, {node: _SUM}), tree(expanded(terms(shifted)))
    return outer, term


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


class GammaSum(NamedTuple):
    """A statistic T that has a gamma law, and why it has."""

    statistic: Expr
    shape: Expr
    scale: Expr
    why: Cell

    def moment(self, k: Expr) -> Expr:
        """E[Tᵏ]."""
        if not symbols(k) and k.value < 0:
            return self.scale**k / rising(self.shape + k, Num(-k.value))
        return self.scale**k * rising(self.shape, k)


def _of_power(work: Work, law: Expectations, outer: Expr, gamma: GammaSum) -> Sampling:
    """The moments of an estimator `outer` that is a + c·Tᵏ, after the step that gives the law of T."""
    parts = list(expanded(terms(outer)))
    varying = tree(term for term in parts if _SUM in nodes(tree([term])))
    constant = tree(term for term in parts if _SUM not in nodes(tree([term])))
    if _SUM in nodes(power := law.simplified(tidied(_SUM * derivative(varying, _SUM.name) / varying))):
        raise NoClosedForm
    factor, powers = law.simplified(replaced(varying, {_SUM: Num(1)})), [power, law.simplified(2 * power)]
    first, second = (E(tidied(_SUM**k)) for k in powers)
    known: dict[Expr, Expr] = {E(tidied(_SUM**k)): law.simplified(gamma.moment(k)) for k in powers}
    written = Operator("Gamma")(gamma.shape, ops.equals(Sym("scale"), gamma.scale))
    remark = say("{} Its moments give {} and {}.", gamma.why, *starmap(ops.equals, known.items()))
    work.state("Law of the sum", _SUM, ops.RELATIONS["~"](gamma.statistic, written), remark=remark)
    mean, variance = tidied(factor * first + constant), law.simplified(factor**2) * (second - first**2)
    return Sampling(*([link, law.simplified(replaced(link, known))] for link in (mean, variance)))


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
    why = say("For a normal sample, T/Var[{}] is χ² with n − 1 degrees of freedom.", at(term, VARIABLE))
    statistic = total((term - (Sym("x̄") if term == X else centre)) ** 2)
    return _of_power(work, law, outer, GammaSum(statistic, (n - 1) / 2, scale, why))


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
    y, u = Sym("y"), Sym("u")
    shown, quantile, density = replaced(chance, {_Y: y}), law.simplified(replaced(inverse, {_U: u})), n * u ** (n - 1)
    integrands = (replaced(inverse**k * density, {_U: X, u: X}) for k in (1, 2))
    mean, square = (closed_total([DensityPiece(Num(0), Num(1), f)], False, points, law.positive) for f in integrands)
    later = {**points[0], _Y.name: points[0][_Y.name] + Fraction(1, 1000)}
    side = "<=" if evaluate(chance, later) > evaluate(chance, points[0]) else ">="
    as_u, from_u = ops.equals(u, replaced(chance, {_Y: symbol})), ops.equals(symbol, quantile)
    remark = say(_ALL_VALUES, shown, as_u, density, from_u)
    work.state("Law of the extreme", P(ops.RELATIONS[side](symbol, y)), shown**n, remark=remark)
    variance = [E(symbol**2) - E(symbol) ** 2, square - mean**2, law.simplified(square - mean**2)]
    return Sampling([ops.integral(law.simplified(quantile * density), u, 0, 1), mean], variance)


def _with_y(law: Expectations, estimator: Expr, point: Values, size: int) -> Values:
    """A point at which to check, with a sample size, a value y that the estimator can take, and the extremes for it."""
    (piece,) = law.law.pieces
    low, high = (between(piece.low, piece.high, share) for share in (Fraction(1, 5), Fraction(5, 7)))
    y = evaluate(replaced(estimator, {least(X): low, greatest(X): high}), point)
    return {**point, law.model.size.name: size, _Y.name: y}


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
    """Whether `root`, as a function of u, is the inverse of `chance` as one of y."""
    try:
        return all(is_close(evaluate(root, {**p, _U.name: evaluate(chance, p)}), p[_Y.name]) for p in points)
    except InputError:
        return False
