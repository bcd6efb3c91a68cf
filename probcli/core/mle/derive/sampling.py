"""The mean and variance of an estimator over all samples of size n, by the three ways that a course has."""

from contextlib import suppress
from fractions import Fraction
from itertools import starmap
from typing import NamedTuple

from probcli.core.calc.language.trees import VAR, E, P
from probcli.core.families.estimator import X, greatest, least, total
from probcli.core.families.moments import rising
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import coefficients, expanded, is_sum, terms, tidied, tree
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, evaluate, nodes, sum_of, swapped, symbols
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.derive.expectations import DUMMY, VARIABLE, Expectations
from probcli.core.mle.solving import roots
from probcli.core.mle.sums import statistics_in
from probcli.core.mle.typed.accumulate import agree, is_close
from probcli.core.mle.typed.integrals import closed_total
from probcli.core.mle.typed.pieces import DensityPiece, Values, at, between, in_positive_factors
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.work import Work

# Letters for a sum, a value of the estimator and a uniform variable. The first that the model leaves spare is used.
_SUM, _VALUE, _UNIFORM = "TSWVU", "yztsr", "uvwpq"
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
    if (parts := coefficients(estimator, X.name)).keys() <= {Num(1), *statistics}:
        return _of_linear(work, law, parts)
    return _of_gamma_sum(work, law, estimator)


def _of_linear(work: Work, law: Expectations, parts: dict[Expr, Expr]) -> Sampling:
    """`parts` has the factor of each statistic, and of 1. Means add, and so do a sum's independent variances."""
    n, known = law.model.size, dict[Expr, Expr]()
    sums, others = [], []
    for statistic, factor in parts.items():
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
    return Sampling([mean, law.simplified(swapped(mean, {E(random): law.mean(term), **known}))], variance)


def _variance_of_sum(work: Work, law: Expectations, times: Expr, term: Expr) -> list[Expr]:
    """The links to so many `times` the variance of one term, after the step that finds that."""
    found, random = law.variance(term), at(term, VARIABLE)
    links = [E(random**2) - E(random) ** 2, law.mean(term**2) - law.mean(term) ** 2] if law.set_up(term) else []
    work.state("Variance of one term", VAR(random), *links, found)
    return [tidied(times * VAR(random)), law.simplified(times * found)]


def _of_gamma_sum(work: Work, law: Expectations, estimator: Expr) -> Sampling:
    """A sum of gamma terms is gamma, and the mean of any power of it is known."""
    n, t, statistics = law.model.size, law.model.spare(_SUM), statistics_in([estimator])
    match [call for call in statistics if call != least(X)]:
        case [Call("Σ", (term,)) as statistic]:
            outer, term = _with_shift_inside(n, t, swapped(estimator, {statistic: t}), term)
        case _:
            raise NoClosedForm
    if statistics_in([outer]):
        raise NoClosedForm
    from_start = swapped(term, {least(X): law.model.support[0]})
    if law.value(law.mean(from_start)) < 0:
        term, from_start, outer = tidied(-term), tidied(-from_start), swapped(outer, {t: -t})
    shape, scale = _as_gamma(law, from_start)
    if least(X) not in statistics:
        why = say(_SHAPES_ADD, at(term, VARIABLE), shape)
        return _of_power(work, law, outer, GammaSum(t, total(term), law.simplified(n * shape), scale, why))
    if shape != Num(1) or tidied(swapped(term, {least(X): X})) != Num(0):
        raise NoClosedForm
    why = say(_NO_MEMORY, at(from_start, VARIABLE))
    return _of_power(work, law, outer, GammaSum(t, total(term), n - 1, scale, why))


def _with_shift_inside(n: Sym, t: Sym, outer: Expr, term: Expr) -> tuple[Expr, Expr]:
    """Where T comes less n times a constant, as in n/(T − n·ln m): the function of T, and its term, with that in T."""
    for node in nodes(outer):
        if isinstance(node, Call) and is_sum(node) and t in node.args:
            shift = tidied(swapped(node, {t: Num(0)}) / n)
            return swapped(outer, {node: t}), tree(expanded(terms(swapped(node, {t: term}) - n * shift + shift)))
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
    """A statistic that has a gamma law, and why it has. Its `symbol` is T."""

    symbol: Sym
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
    t = gamma.symbol
    constant = coefficients(outer, t.name).get(Num(1), Num(0))
    varying = tree(expanded(terms(outer - constant)))
    if t in nodes(power := law.simplified(tidied(t * derivative(varying, t.name) / varying))):
        raise NoClosedForm
    factor, powers = law.simplified(swapped(varying, {t: Num(1)})), [power, law.simplified(2 * power)]
    first, second = (E(tidied(t**k)) for k in powers)
    known: dict[Expr, Expr] = {E(tidied(t**k)): law.simplified(gamma.moment(k)) for k in powers}
    written = Operator("Gamma")(gamma.shape, ops.equals(Sym("scale"), gamma.scale))
    remark = say("{} Its moments give {} and {}.", gamma.why, *starmap(ops.equals, known.items()))
    work.state("Law of the sum", t, ops.RELATIONS["~"](gamma.statistic, written), remark=remark)
    mean, variance = tidied(factor * first + constant), law.simplified(factor**2) * (second - first**2)
    return Sampling(*([link, law.simplified(swapped(link, known))] for link in (mean, variance)))


def _of_deviations(work: Work, law: Expectations, estimator: Expr) -> Sampling:
    """A function of Σ (xᵢ − x̄)². For normal terms that sum is σ² times a χ² with n − 1 degrees of freedom."""
    n, t = law.model.size, law.model.spare(_SUM)
    match statistics_in([estimator]):
        case [Call("Σ", (Call("^", (Call("-", (term, centre)), Num(2))),)) as squares, _] if centre == total(term) / n:
            outer = swapped(estimator, {squares: t})
        case _:
            raise NoClosedForm
    if statistics_in([outer]):
        raise NoClosedForm
    mean = law.mean(term)
    shape, scale = _as_gamma(law, (term - mean) ** 2)
    skew = law.numerically((term - mean) ** 3, law.points[0])
    if shape != Num(Fraction(1, 2)) or skew is None or not is_close(1 + skew, 1):
        raise NoClosedForm
    why = say("For a normal sample, {}/Var[{}] is χ² with n − 1 degrees of freedom.", t, at(term, VARIABLE))
    statistic = total((term - (Sym("x̄") if term == X else centre)) ** 2)
    return _of_power(work, law, outer, GammaSum(t, statistic, (n - 1) / 2, scale, why))


def _of_edge(work: Work, law: Expectations, estimator: Expr, symbol: Expr) -> Sampling:
    """An estimator from the extremes stays on one side of y just when all n values lie in some interval.

    If one value does so with chance G(y), then U = G(estimator) has the density n·uⁿ⁻¹ on (0, 1).
    """
    n, y, u, pieces = law.model.size, law.model.spare(_VALUE), law.model.spare(_UNIFORM), law.law.pieces
    if law.law.discrete or len(pieces) > 1:
        raise NoClosedForm
    typical = _at_typical_extremes(estimator, pieces[0])
    points = [{**p, n.name: size, y.name: evaluate(typical, p)} for p, size in zip(law.points, (3, 5, 2), strict=False)]
    chance = closed_total([_all_within(estimator, y, pieces[0], points[0])], False, points, law.positive)
    chance = in_positive_factors(chance, points)
    inverse = next((root for root in roots(chance - u, y.name) if agree(swapped(root, {u: chance}), y, points)), None)
    if inverse is None:
        raise NoClosedForm
    quantile, density = law.simplified(inverse, u), n * u ** (n - 1)
    integrands = (swapped(inverse**k * density, {u: X}) for k in (1, 2))
    mean, square = (closed_total([DensityPiece(Num(0), Num(1), f)], False, points, law.positive) for f in integrands)
    later = {**points[0], y.name: points[0][y.name] + Fraction(1, 1000)}
    side = "<=" if evaluate(chance, later) > evaluate(chance, points[0]) else ">="
    as_u, from_u = ops.equals(u, swapped(chance, {y: symbol})), ops.equals(symbol, quantile)
    remark = say(_ALL_VALUES, chance, as_u, density, from_u)
    work.state("Law of the extreme", P(ops.RELATIONS[side](symbol, y)), chance**n, remark=remark)
    variance = [E(symbol**2) - E(symbol) ** 2, square - mean**2, law.simplified(square - mean**2)]
    return Sampling([ops.integral(law.simplified(quantile * density, u), u, 0, 1), mean], variance)


def _at_typical_extremes(estimator: Expr, piece: DensityPiece) -> Expr:
    """A value that the estimator can take, as a formula in the letters."""
    low, high = (between(piece.low, piece.high, share) for share in (Fraction(1, 5), Fraction(5, 7)))
    return swapped(estimator, {least(X): low, greatest(X): high})


def _all_within(estimator: Expr, y: Sym, piece: DensityPiece, point: Values) -> DensityPiece:
    """The interval that every value is in, just when the estimator does not pass y."""
    is_of_two = isinstance(estimator, Call) and estimator.name in ("max", "min")
    for part in estimator.args if isinstance(estimator, Call) and is_of_two else [estimator]:
        extremes = statistics_in([part])
        if len(extremes) != 1:
            raise NoClosedForm
        low, high = piece.ends(point)
        found = roots(swapped(part, {extremes[0]: DUMMY}) - y, DUMMY.name)
        limit = next((root for root in found if low < evaluate(root, point) < high), None)
        if limit is None:
            raise NoClosedForm
        piece = piece._replace(low=limit) if extremes[0].operator is least else piece._replace(high=limit)
    return piece
