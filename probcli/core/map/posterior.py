"""Log-likelihood plus log-prior in one unknown, as formulas and as numbers."""

import decimal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from probcli.core.errors import InputError, Limit, PastLimit, Undefined
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.families.functions import HALF
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import tidied
from probcli.core.formula.calculus import derivative, logarithm
from probcli.core.formula.expr import Call, Expr, Num, Sym, evaluate, nodes, rewrite, swapped, symbols
from probcli.core.map.formulas import is_free_of, is_plain, score_in
from probcli.core.map.kernels import recognised
from probcli.core.map.prior import Prior, UnknownParameter, converted, density_of, prior_density
from probcli.core.mle.estimate import maximum
from probcli.core.mle.fit import Fit, NoEstimate
from probcli.core.mle.forms import without_zeros, written_out
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Z
from probcli.core.mle.search import stops
from probcli.core.mle.sums import STATISTICS, is_of_data, statistics_in
from probcli.core.numeric.numbers import is_finite, ln
from probcli.core.numeric.real import INF, Number, real

MAGNITUDE = Limit(1_000, "for the power of ten of a posterior's parameter or mode, large or small")

# Up to so many distinct rows are summed as quickly in decimals as in floats.
_FEW_ROWS = 6


@dataclass(frozen=True)
class PosteriorShape:
    """A density on `low` to `high`, up to a factor. Its mass is near its `summits`; it is smooth but at `corners`."""

    log_density: Callable[[Number], Number]
    low: Number
    high: Number
    summits: Sequence[Number]
    corners: Sequence[Number] = ()

    def log_within(self, x: Number) -> Number:
        """The log-density anywhere: −∞ outside the range."""
        return self.log_density(x) if self.low < x < self.high else -INF


def check_magnitude(value: Number) -> None:
    """Refuse a parameter so large or small that integrals about it would take too long."""
    if value:
        MAGNITUDE.check(abs(real(value).mid.adjusted()))


def function_of(formula: Expr, symbol: Sym) -> Callable[[Number], Number]:
    """With whatever does not depend on `symbol` worked out once."""
    folded = rewrite(formula, lambda node: None if symbol.name in symbols(node) else Num(node.value))
    return lambda value: evaluate(folded, {symbol.name: value})


def log_density(distribution: Distribution) -> Callable[[Number], Number]:
    """For points inside the support."""
    return function_of(logarithm(density_of(distribution, Sym("θ"))), Sym("θ"))


def shape_of(distribution: Distribution, bulk: Number) -> PosteriorShape:
    """A named distribution, in the form that a `Curve` integrates. `bulk` is a point amid its mass."""
    return PosteriorShape(log_density(distribution), *distribution.support, [bulk])


def fit_or_none(likelihood: Likelihood) -> Fit | None:
    """The MLE, which a posterior can do without."""
    try:
        return maximum(likelihood)
    except NoEstimate:
        return None


def mle_of(likelihood: Likelihood, unknown: UnknownParameter) -> Number | None:
    """The MLE in the unknown's form."""
    own, fit = unknown.parameter, fit_or_none(likelihood)
    return converted(likelihood.family, own.name, unknown.name, fit.values[own.name]) if fit else None


def law_at(likelihood: Likelihood, unknown: UnknownParameter, value: Number) -> Distribution:
    """The law of one observation at this value of the unknown; for a typed model, its named family's if it has one."""
    model, point = likelihood.model, unknown.point(value)
    is_named = model.is_typed and model.law.base
    return model.law.member(likelihood.known(point)) if is_named else likelihood.distribution(point)


class Posterior:
    """Prior times likelihood, in one unknown. Build it inside the solver: it holds numbers at the working precision."""

    def __init__(self, likelihood: Likelihood, prior: Prior, unknown: UnknownParameter) -> None:
        self.likelihood, self.prior, self.unknown, self.symbol = likelihood, prior, unknown, unknown.symbol
        self.model, known = likelihood.model, likelihood.known({})
        held = {Sym(name): Sym(name, value) for name, value in known.items() if name != self.symbol.name}
        self.prior_density = swapped(prior_density(prior, self.model, unknown), held)
        self._chain = derivative(unknown.formula, self.symbol.name)

    @cached_property
    def log_prior(self) -> Expr:
        """ln π, as a formula in the unknown."""
        return logarithm(self.prior_density)

    @cached_property
    def prior_slope(self) -> Expr:
        """The derivative of ln π."""
        return derivative(self.log_prior, self.symbol.name)

    @cached_property
    def log_prior_at(self) -> Callable[[Number], Number]:
        """ln π, as a function."""
        return function_of(self.log_prior, self.symbol)

    @cached_property
    def slope_formula(self) -> Expr:
        """The derivative of ℓ + ln π."""
        score = ops.partial(Sym("ℓ"), self.symbol) if self.model.numerical_part else score_in(self.model, self.unknown)
        return tidied(score + self.prior_slope)

    @cached_property
    def has_plain_slope(self) -> bool:
        """Whether the slope is a smooth formula in the unknown and in statistics of the data alone."""
        return is_plain(self.slope_formula, self.symbol)

    def with_numbers(self, formula: Expr) -> Expr:
        """With every part that does not hold the unknown worked out."""
        known = {name: value for name, value in self.likelihood.known({}).items() if name != self.symbol.name}

        def folded(node: Expr) -> Expr | None:
            if isinstance(node, Call) and node.name in STATISTICS:
                return Num(self.likelihood.value_of(node)) if is_free_of(node, self.symbol) else None
            letters = {leaf.name for leaf in nodes(node) if isinstance(leaf, Sym) and leaf.bound is None}
            return Num(evaluate(node, known)) if known.keys() >= letters else None

        # The first pass works out the sums, and the second what is made of them.
        return without_zeros(rewrite(rewrite(formula, folded), folded))

    @cached_property
    def height_formula(self) -> Expr | None:
        """ℓ + ln π as one formula in the unknown. None if that would take a term for each of many rows."""
        model = self.model
        # Large data have passed by, and left only the sums that the likelihood has as it stands.
        is_held = self.likelihood.sums.sample.exact
        opened = model.opened(model.formula, self.unknown.parameter) if is_held else model.formula
        opened = swapped(opened, {Z: model.standard or Z})
        formula = self.with_numbers(self.unknown.put_into(opened) + self.log_prior)
        sums: dict[Expr, Expr | None] = {call: written_out(self.likelihood, call) for call in statistics_in([formula])}
        return self.with_numbers(rewrite(formula, sums.get)) if all(sums.values()) else None

    @cached_property
    def prior_share(self) -> Number:
        """How much of a proper prior lies on values that the unknown can take."""
        (low, high), (least, greatest) = self.prior.support, self.domain
        if self.prior.vague or (least <= low and high <= greatest):
            return 1
        if self.prior.distribution is None:
            name, words = self.unknown.name, self.unknown.parameter.domain.words
            raise InputError(f"--prior reaches outside the values of {name}, which must be {words}.")
        return self.prior.distribution.probability(Event(*self.domain))

    @property
    def log_prior_mass(self) -> Number | None:
        """ln ∫ π over the values that the unknown can take. A vague prior has none, unless it is a beta density."""
        if not self.prior.vague:
            return ln(self.prior_share)
        found = recognised(self.prior_slope, self.symbol, *map(Num, self.domain)) if self.domain == (0, 1) else None
        values = {name: formula.value for name, formula in found[1].items()} if found else {}
        if not values or min(values.values()) <= 0:
            return None
        return self.log_prior_at(HALF) - log_density(Distribution.of("beta", **values))(HALF)

    @cached_property
    def mle(self) -> Number | None:
        return mle_of(self.likelihood, self.unknown)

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
        if self.model.is_typed:
            low, high = (stop.value for stop in stops.ends(self.likelihood, self.unknown.parameter))
        elif side:
            low, high = (sums.extremes[1], high) if side > 0 else (low, min(high, sums.least_observed))
        low, high = max(low, self.prior.support[0]), min(high, self.prior.support[1])
        if low >= high:
            which = "the data allow" if side or self.model.is_typed else f"is {self.unknown.parameter.domain.words}"
            raise InputError(
                f"--prior gives no probability to any value of {self.unknown.name} that {which}. Give a wider prior."
            )
        return low, high

    @cached_property
    def corners(self) -> list[Number]:
        """Where the slope jumps: at a Laplace prior's centre, and at the data for a Laplace likelihood's."""
        found = set(self.prior.corners)
        if self.model.is_typed:
            found.update(stop.value for stop in stops.corners(self.likelihood, self.unknown.parameter))
        if self.model.corners or (self.model.edges and self.model.censored):
            found.update(x for x, _ in self.likelihood.sums.rows or ())
        return sorted(x for x in found if self.range[0] < x < self.range[1])

    @cached_property
    def _fast(self) -> bool:
        """Whether to use floats, as every value of the log-likelihood takes a pass over more than a few rows."""
        by_rows = not all(map(is_of_data, statistics_in([self.model.formula])))
        return by_rows and self.likelihood.sums.distinct > _FEW_ROWS and self.likelihood.suits_floats

    def loglik(self, value: Number) -> Number:
        """In floats if that is quicker. Where a term overflows, the data are all but impossible."""
        ways = [True, False] if self._fast and self.likelihood.precise else [self._fast]
        for fast in ways:
            try:
                return self.likelihood.value_of(self.model.formula, self.unknown.point(value), fast)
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
            slope = self.likelihood.value_of(self.model.partial(parameter), point, fast)
        return slope * evaluate(self._chain, {self.symbol.name: value})

    def slope(self, value: Number, fast: bool = False) -> Number:
        """The slope of ℓ + ln π. With `fast`, it may be taken in floats."""
        return self.score(value, fast) + evaluate(self.prior_slope, {self.symbol.name: value})
