"""Made-up samples and letters, at which a derivation's formulas are checked against the posterior as numbers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.formula.algebra import expanded, terms, tree
from probcli.core.formula.closed import compare
from probcli.core.formula.expr import Expr, Num, Sym, swapped
from probcli.core.map.axis import LogAxis
from probcli.core.map.posterior import log_density
from probcli.core.map.prior import Prior, UnknownParameter
from probcli.core.mle.likelihood import Likelihood, tallied
from probcli.core.mle.model import Model
from probcli.core.mle.typed.pieces import Values
from probcli.core.mle.typed.ranges import holds, typical
from probcli.core.numeric.numbers import inside, is_finite, sign
from probcli.core.numeric.real import INF, Number, real

_TRIALS, _FLAT = 7, Num(0)
# Places on an axis: next to a mode, which pins it to about nine digits, and out towards the ends.
_STEPS = (1e-9, 0.1, 0.5, 1.5, 4.0, 12.0)


@dataclass(frozen=True)
class MadeUpCase:
    """One sample, with a value for each of the prior's `letters`. A check gives None if it cannot be made here."""

    likelihood: Likelihood
    unknown: UnknownParameter
    letters: Values
    log_prior: Expr = _FLAT

    def value(self, formula: Expr, at: Number = 0) -> Number:
        """A formula in the letters, the data's statistics and the unknown."""
        known = {Sym(name): Num(number) for name, number in {**self.letters, self.unknown.symbol.name: at}.items()}
        return self.likelihood.value_of(swapped(formula, known))

    def _height(self, at: Number) -> Number:
        try:
            return self.likelihood.loglik(self.unknown.point(at)) + self.value(self.log_prior, at)
        except InputError:
            return -INF

    def signs(self, slope: Expr, low: Expr, high: Expr) -> set[int]:
        """The signs of the slope's terms, with every bracket opened, in the middle of the range."""
        first, last = self.value(low), self.value(high)
        try:
            return {sign(self.value(tree([term]), inside(first, last))) for term in expanded(terms(slope))} - {0}
        except InputError:
            return set()

    def is_mode(self, formula: Expr, low: Expr, high: Expr) -> bool | None:
        """Whether the posterior is no higher beside that point, or further off, than at it."""
        try:
            at, first, last = map(self.value, (formula, low, high))
        except InputError:
            return False
        if not first <= at <= last or first == last or not is_finite(top := self._height(at)):
            return None
        axis = LogAxis(first, last, at if first < at < last else inside(first, last))
        return all(compare(self._height(axis.point(side * step)), top) <= 0 for step in _STEPS for side in (-1, 1))

    def has_law(self, family: str, parameters: Mapping[str, Expr]) -> bool | None:
        """Whether prior times likelihood is in a constant ratio to that family's density."""
        try:
            law = Distribution.of(family, **{name: self.value(formula) for name, formula in parameters.items()})
        except InputError:
            return None
        axis = LogAxis(*law.support, inside(*law.support))
        gaps = [self._height(x) - log_density(law)(x) for x in map(axis.point, (-1.0, 0.3, 2.0))]
        return all(map(is_finite, gaps)) and all(real(gap - gaps[0]).may_be_zero for gap in gaps)


def trials(model: Model, unknown: UnknownParameter, prior: Prior) -> list[MadeUpCase]:
    """Samples of several sizes, each from all over the support at another value of the unknown."""
    pieces, found = model.law.pieces, []
    for turn in range(_TRIALS):
        point = {p.symbol: model.fixed.get(p.name, typical(p.domain, turn)) for p in model.parameters}
        low, high = pieces[0].ends(point)[0], pieces[-1].ends(point)[1]
        if low >= high:  # As for a uniform whose upper end is below the other.
            continue
        values = [x for piece in pieces for x in piece.probes(point, model.family.discrete)[: 3 + turn]]
        counts = Counter(x for place, x in enumerate(values) for _ in range(1 + (turn * place) % 4))
        found.append(MadeUpCase(tallied(model, counts), unknown, _letters(prior, turn)))
    if not found:
        raise InputError("No sample of this model could be made up, on which to check a derivation.")
    return found


def _letters(prior: Prior, turn: int) -> Values:
    """Values at which the prior is a law."""
    if prior.lettered is None:
        return {}
    law, letters = prior.lettered.law, prior.lettered.parameters
    # Small values and large ones both come up, so that the prior is sometimes weak and sometimes overwhelms the data.
    choices = [[typical(p.domain, k) for k in (turn + 2 * place, 7 + turn + place)] for place, p in enumerate(letters)]
    points: list[Values] = [{p.symbol: x for p, x in zip(letters, values, strict=True)} for values in product(*choices)]
    lawful = [point for point in points if holds(law.conditions, point)] or [law.anchor]
    return lawful[turn % len(lawful)]
