"""Log-likelihood plus log-prior in one unknown, as formulas and as numbers."""

import decimal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from probcli.core.errors import InputError, Limit, PastLimit, Undefined
from probcli.core.families.distribution import Distribution
from probcli.core.formula.algebra import Term, as_term, combined, terms, tidied, tree
from probcli.core.formula.calculus import derivative, logarithm
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, evaluate, nodes, rewrite, symbols
from probcli.core.map.prior import Prior, Unknown, converted, density_of, prior_density
from probcli.core.mle.estimate import Fit, NoEstimate, maximum
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.sums import is_of_data, statistics_in
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Number, real
from probcli.core.numeric.special import tetragamma

MAGNITUDE = Limit(1_000, "for the power of ten of a posterior's parameter or mode, large or small")

_tetragamma = Operator("ψ″", tetragamma)
# Up to so many distinct rows are summed as quickly in decimals as in floats.
_FEW_ROWS = 6


@dataclass(frozen=True)
class Shape:
    """A density on `low` to `high`, up to a factor. Its mass is near its `summits`; it is smooth but at `corners`."""

    log_density: Callable[[Number], Number]
    low: Number
    high: Number
    summits: Sequence[Number]
    corners: Sequence[Number] = ()

    def log_within(self, x: Number) -> Number:
        return self.log_density(x) if self.low < x < self.high else -INF


def check_magnitude(value: Number) -> None:
    if value:
        MAGNITUDE.check(abs(real(value).mid.adjusted()))


def function_of(formula: Expr, symbol: Sym) -> Callable[[Number], Number]:
    """With whatever does not depend on `symbol` worked out once."""
    folded = rewrite(formula, lambda node: None if symbol.name in symbols(node) else Num(node.value))
    return lambda value: evaluate(folded, {symbol.name: value})


def log_density(distribution: Distribution) -> Callable[[Number], Number]:
    return function_of(logarithm(density_of(distribution, Sym("θ"))), Sym("θ"))


def shape_of(distribution: Distribution) -> Shape:
    return Shape(log_density(distribution), *distribution.support, [distribution.median()])


def fit_or_none(likelihood: Likelihood) -> Fit | None:
    try:
        return maximum(likelihood)
    except NoEstimate:
        return None


def kernel(formula: Expr, *unknowns: Sym) -> Expr:
    """A sum without the terms that hold no unknown."""

    def varies(term: Term) -> bool:
        return any(node in unknowns or node == Sym("zᵢ") for factor, _ in term.factors for node in nodes(factor))

    return tree(filter(varies, terms(formula)))


def joined(*formulas: Expr) -> Expr:
    return tree(combined(term for formula in formulas for term in terms(formula)))


class Posterior:
    """Build it inside the solver: it holds numbers at the working precision."""

    def __init__(self, likelihood: Likelihood, prior: Prior, unknown: Unknown) -> None:
        self.likelihood, self.prior, self.unknown, self.symbol = likelihood, prior, unknown, unknown.symbol
        self.model, known = likelihood.model, likelihood.known({})
        self.prior_density = rewrite(
            prior_density(prior, self.model, unknown),
            lambda node: Sym(node.name, known[node.name]) if isinstance(node, Sym) and node.name in known else None,
        )
        self.log_prior = logarithm(self.prior_density)
        self.log_prior_at = function_of(self.log_prior, self.symbol)
        self.prior_slope = derivative(self.log_prior, self.symbol.name, self._trigamma_slope)
        self._chain = derivative(unknown.formula, self.symbol.name)

    def _trigamma_slope(self, node: Expr) -> list[Term] | None:
        if isinstance(node, Call) and node.name == "ψ′":
            return [as_term(_tetragamma(*node.args) * derivative(node.args[0], self.symbol.name))]
        return None

    @cached_property
    def fit(self) -> Fit | None:
        return fit_or_none(self.likelihood)

    @cached_property
    def mle(self) -> Number | None:
        own = self.unknown.parameter.name
        return converted(self.model.family, own, self.unknown.name, self.fit.values[own]) if self.fit else None

    @cached_property
    def domain(self) -> tuple[Number, Number]:
        """The values that the unknown could take before any data were seen."""
        domain, side = self.unknown.parameter.domain, self.model.edges.get(self.unknown.parameter)
        if not side:
            return domain.low, domain.high
        other = evaluate(self.model.support[side < 0], self.likelihood.known({}))
        return (max(domain.low, other), domain.high) if side > 0 else (domain.low, min(domain.high, other))

    @cached_property
    def range(self) -> tuple[Number, Number]:
        """Those that both the prior and the data allow."""
        (low, high), side, sums = self.domain, self.model.edges.get(self.unknown.parameter), self.likelihood.sums
        if side:
            low, high = (sums.extremes[1], high) if side > 0 else (low, min(high, sums.least_observed))
        if self.prior.distribution:
            first, last = self.prior.distribution.support
            low, high = max(low, first), min(high, last)
        if low >= high:
            raise InputError(
                f"--prior gives no probability to any value of {self.unknown.name} that "
                f"{'the data allow' if side else f'is {self.unknown.parameter.domain.words}'}. Give a wider prior."
            )
        return low, high

    @cached_property
    def corners(self) -> list[Number]:
        """Where the slope jumps: at a Laplace prior's centre, and at the data for a Laplace likelihood's."""
        found: set[Number] = set()
        if self.prior.distribution and self.prior.kind == "laplace":
            found.add(self.prior.distribution["loc"])
        if self.model.corners or (self.model.edges and self.model.censored):
            found.update(x for x, _ in self.likelihood.sums.rows or ())
        return sorted(x for x in found if self.range[0] < x < self.range[1])

    @cached_property
    def by_rows(self) -> bool:
        """Whether every value of the log-likelihood takes a pass over the data."""
        return not all(map(is_of_data, statistics_in([self.model.formula])))

    @cached_property
    def _fast(self) -> bool:
        return self.by_rows and self.likelihood.sums.distinct > _FEW_ROWS and self.likelihood.suits_floats

    def loglik(self, value: Number) -> Number:
        """In floats if that is quicker. Where a term overflows, the data are all but impossible."""
        for fast in (True, False)[not self._fast : 1 + (self.likelihood.precise or not self._fast)]:
            try:
                return self.likelihood.values([self.model.formula], self.unknown.point(value), fast)[0]
            except (Undefined, PastLimit, decimal.Overflow):
                continue
        return -INF

    def height(self, value: Number) -> Number:
        """ℓ + ln π, strictly inside the range."""
        try:
            loglik = self.loglik(value)
            return loglik + self.log_prior_at(value) if is_finite(loglik) else -INF
        except (PastLimit, decimal.Overflow):
            return -INF

    def score(self, value: Number, fast: bool = False) -> Number:
        """The slope of the log-likelihood alone."""
        point, parameter, fast = self.unknown.point(value), self.unknown.parameter, fast and self._fast
        if self.model.numerical_part:
            slope = self.likelihood.slopes(point, [parameter], fast)[1][0]
        else:
            slope = self.likelihood.values([self.model.partial(parameter)], point, fast)[0]
        return slope * evaluate(self._chain, {self.symbol.name: value})

    def slope(self, value: Number, fast: bool = False) -> Number:
        return self.score(value, fast) + evaluate(self.prior_slope, {self.symbol.name: value})

    def in_unknown(self, formula: Expr) -> Expr:
        """A formula of the model's, written in the form of the parameter that the prior is on."""
        own: dict[Expr, Expr] = {Sym(self.unknown.parameter.symbol): self.unknown.formula}
        return formula if self.unknown.formula == self.symbol else tidied(rewrite(formula, own.get))

    @property
    def score_formula(self) -> Expr:
        score = terms(self.in_unknown(self.model.partial(self.unknown.parameter)))
        return tree(term.times(as_term(self._chain)) for term in score)
