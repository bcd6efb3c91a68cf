"""E[g(X)] as a formula in a model's letters, each checked against a numerical sum or integral."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import islice

from probcli.core.errors import InputError
from probcli.core.families.estimator import X
from probcli.core.families.family import Family
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import Term, alone, is_sum, opened_terms, terms, tree
from probcli.core.formula.expr import Call, Expr, Num, Operand, Sym, as_expr, evaluate, nodes, rewrite, sum_of, symbols
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.forms import without_denominators
from probcli.core.mle.model import Model
from probcli.core.mle.solving import simplified
from probcli.core.mle.typed.accumulate import is_close, mass
from probcli.core.mle.typed.integrals import check, closed_total
from probcli.core.mle.typed.pieces import DensityPiece, Values, at, indicators
from probcli.core.mle.typed.ranges import holds, typical_point
from probcli.core.mle.typed.totals import is_member
from probcli.core.numeric.numbers import ceil, is_finite
from probcli.core.numeric.real import Number

# An observation as a random variable, and as the variable of a sum or an integral.
VARIABLE, DUMMY = Sym("X"), Sym("x")

# The size of a sample, for checks.
_SIZE = 7
_NEAR = Fraction(1, 1000)
_POINTS, _TURNS, _MOST_PIECES_SHOWN = 3, 21, 6


class Expectations:
    """The means and variances of terms in one observation, under one model. Its methods raise `NoClosedForm`."""

    def __init__(self, model: Model) -> None:
        self.model, self.law = model, model.law
        self.positive = frozenset([model.size.name, *(p.symbol for p in model.parameters if p.domain.low >= 0)])
        self._found: dict[Expr, Expr] = {}

    @cached_property
    def points(self) -> list[Values]:
        """A few members of the model, at which formulas are checked."""
        model = self.model
        held = {p.symbol: model.fixed[p.name] for p in model.parameters if p not in model.free}
        tries = [held | typical_point(model.free, turn) for turn in range(_TURNS)]
        members: Iterator[Values] = (one for one in [*tries, {**self.law.anchor, **held}] if self._is_member(one))
        if found := list(islice(members, _POINTS)):
            return found
        raise InputError("No values of the free parameters were found that go with those of --fix.")

    def _is_member(self, point: Values) -> bool:
        return holds(self.law.conditions, point) and is_member(self.law, point)

    def admits(self, point: Values, order: int) -> bool:
        """Whether the values give a member with moments up to this order. They need not be whole where they should."""
        if not all(p.domain.low <= point[p.symbol] <= p.domain.high for p in self.model.free):
            return False
        whole = {p.symbol: ceil(point[p.symbol]) for p in self.model.free if p.domain.whole}
        has_moment = self.law.base is None or self.law.member(point).has_moment(order)
        return has_moment and self._is_member({**point, **whole})

    def simplified(self, formula: Expr, *positive: Sym) -> Expr:
        """The formula tidied, if that leaves its value the same wherever it is checked. More may be `positive`."""
        tidy = simplified(formula, self.positive.union(symbol.name for symbol in positive))
        for point in self.points:
            with suppress(InputError):
                values = {**point, self.model.size.name: _SIZE}
                if not is_close(evaluate(tidy, values), evaluate(formula, values)):
                    return formula
        return tidy

    def weighted(self, term: Expr) -> list[DensityPiece]:
        """The pieces of the term times the density."""
        pieces, found = self.law.pieces, []
        insides = indicators(pieces) if len(pieces) > 1 else [None]
        for piece, own in zip(pieces, insides, strict=True):
            here = _on_piece(term, {inside: Num(int(inside == own)) for inside in insides if inside})
            found.append(piece._replace(formula=here * piece.formula))
        return found

    def numerically(self, term: Expr, point: Values) -> Number | None:
        """E[term] as a number, at these values of the letters. None if it diverges."""
        return mass(self.weighted(term), point, self.law.discrete)

    def mean(self, term: Expr) -> Expr:
        """E[term], for a term in xᵢ. The family's known moments come before any integral."""
        if X.name not in symbols(term):
            return term
        if term not in self._found:
            with suppress(NoClosedForm):
                known = self.simplified(sum_of(map(self._from_record, opened_terms(term))))
                check(known, self.weighted(term), self.law.discrete, self.points)
                return self._found.setdefault(term, known)
            self._found[term] = closed_total(self.weighted(term), self.law.discrete, self.points, self.positive)
        return self._found[term]

    def variance(self, term: Expr) -> Expr:
        """Var[term], for a term in xᵢ."""
        return self.simplified(self.mean(term**2) - self.mean(term) ** 2)

    def _from_record(self, term: Term) -> Expr:
        """The mean of a constant times a power of xᵢ."""
        base, arguments = self.law.base, self.law.arguments
        order = dict(term.factors).get(X, 0)
        constant = tree([term.times(alone(X, -order))])
        if base is None or X in nodes(constant):
            raise NoClosedForm
        if base.raw_moment and order and (base.moments_above or (order > 0 and order.denominator == 1)):
            return constant * base.raw_moment(Num(order), *arguments)
        return constant * _from_shape(base, arguments, order)

    def set_up(self, term: Expr) -> list[Expr]:
        """The sum or integral that defines E[term], as a link for a step. None is shown for a named family's moment."""
        pieces = self.weighted(term)
        is_power = all(factor == X or X not in nodes(factor) for part in terms(term) for factor, _ in part.factors)
        if (self.law.base and is_power) or len(pieces) > _MOST_PIECES_SHOWN:
            return []
        return [sum_of(map(self._written, pieces))]

    def _written(self, piece: DensityPiece) -> Expr:
        if piece.is_point:
            return at(piece.formula, piece.low)
        formula = at(piece.formula, DUMMY)
        return (ops.sum_over if self.law.discrete else ops.integral)(formula, DUMMY, piece.low, piece.high)

    def condition(self, formula: Expr) -> Expr | None:
        """Where a moment's formula holds, if a bracket under its fraction bar can reach 0: n > 2, or nα > 1."""
        letters = [p for p in self.model.parameters if p in self.model.free or p.name in self.model.lettered]
        lowest = {p.symbol: p.domain.low + _NEAR for p in letters if is_finite(p.domain.low)}
        places = [{**point, self.model.size.name: 1} for point in [*self.points, {**self.points[0], **lowest}]]
        signed = [bracket if self.value(bracket) > 0 else -bracket for bracket in _brackets_below(formula)]
        failing = [bracket for bracket in signed if min(evaluate(bracket, place) for place in places) <= 0]
        equation = without_denominators(min(failing, key=self.value)) if failing else None
        return ops.RELATIONS[">"](*equation.args) if isinstance(equation, Call) else None

    def is_constant(self, formula: Expr) -> bool:
        """Whether a formula is free of the unknowns."""
        return {parameter.symbol for parameter in self.model.free}.isdisjoint(symbols(formula))

    def value(self, formula: Expr) -> Number:
        """A formula at the first point, for a sample of a few."""
        return evaluate(formula, {**self.points[0], self.model.size.name: _SIZE})


def _brackets_below(formula: Expr) -> list[Expr]:
    """The sums that stand under a fraction bar."""
    return [factor for term in terms(formula) for factor, power in term.factors if power < 0 and is_sum(factor)]


def _from_shape(base: Family, arguments: Sequence[Expr], order: Fraction | int) -> Expr:
    """E[Xᵏ] up to k = 4, from the family's mean, variance, skewness and kurtosis."""
    known = [formula and formula(*arguments) for formula in (base.mean, base.variance, base.skewness, base.kurtosis)]
    if order not in range(5) or None in known[: (k := int(order))]:
        raise NoClosedForm
    mean, variance, skewness, kurtosis = (as_expr(one or 0) for one in known)
    central: list[Operand] = [1, 0, variance, skewness * variance ** Fraction(3, 2), (kurtosis + 3) * variance**2]
    return sum_of(math.comb(k, j) * mean ** (k - j) * central[j] for j in range(k + 1))


def _on_piece(term: Expr, known: dict[Expr, Expr]) -> Expr:
    """The term as it is on one piece, where each indicator has its `known` value."""

    def rule(node: Expr) -> Expr | None:
        return X if getattr(node, "name", "") == "within" else known.get(node)

    return rewrite(term, rule)
