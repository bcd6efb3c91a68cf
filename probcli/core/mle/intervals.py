"""Confidence intervals, each as the formulas of its two ends."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from probcli.core.families.functions import beta_quantile, normal_quantile
from probcli.core.families.intervals import plus_minus, quantile_operator, t_quantile, wilson, wilson_formula
from probcli.core.families.parameters import Domain
from probcli.core.formula import operators as ops
from probcli.core.formula.calculus import sigmoid
from probcli.core.formula.expr import Expr, Level, Num, Operator, Sym, as_expr, substituted, swapped
from probcli.core.formula.notation import text_of
from probcli.core.mle.scales import LOG, PLAIN, Scale
from probcli.core.numeric.digits import plain
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work


class Bounds(NamedTuple):
    """The ends of an interval, and its half-width if it is symmetric about the estimate."""

    low: Number | None = None
    high: Number | None = None
    margin: Number | None = None


_chi2 = quantile_operator("chi2", "χ²(#1; #2)", r"\chi^2\left(#1; #2\right)", "df")
_ABOUT = ops.infix("≈", "≈", r"\approx", Level.NOT)
_EITHER_WAY = Operator("±", None, "±#1", r"\pm #1", Level.NEGATION, (Level.PRODUCT,))
_LOGIT = Operator("logit")
_INTERVAL = Operator("interval", None, "[#*]", r"\left[#*\right]")


class Confidence(NamedTuple):
    """`side` is "upper" or "lower" for one bound alone, and `method` is --interval, if that was given."""

    level: Number
    side: str = ""
    method: str = ""

    @property
    def tail(self) -> Number:
        """The chance that an end is on the wrong side of the truth."""
        return (1 - self.level) * (1 if self.side else Fraction(1, 2))

    @property
    def name(self) -> str:
        """Such as "95% interval" or "90% upper bound"."""
        return f"{plain(100 * self.level)}% {f'{self.side} bound' if self.side else 'interval'}"

    def words(self, low: Number | None, high: Number | None) -> Cell:
        """The ends for the answer box: both, or the one that was asked for."""
        if low is None or high is None:
            return "none"
        return {"": say("{} to {}", low, high), "upper": say("{}", high), "lower": say("{}", low)}[self.side]


@dataclass(frozen=True)
class ConfidenceInterval:
    """`both` writes the two ends in one formula, where ± can, and `margin` is what follows the ±.

    `constants` are the critical values, each defined, and the `legend` ends the sentence that lists them.
    """

    method: str
    low: Expr
    high: Expr
    both: Expr | None = None
    constants: dict[Sym, Expr] = field(default_factory=dict)
    legend: str = ""
    margin: Expr | None = None

    def bounds(self, confidence: Confidence, domain: Domain) -> Bounds:
        """The ends, inside the domain. The open side of a one-sided bound is the domain's end."""
        low = domain.low if confidence.side == "upper" else max(domain.low, self.low.value)
        high = domain.high if confidence.side == "lower" else min(domain.high, self.high.value)
        return Bounds(low, high, self.margin.value if self.margin and not confidence.side else None)

    def write(self, work: Work, confidence: Confidence, symbol: str, domain: Domain) -> Bounds:
        """The steps that find the ends."""
        bounds = self.bounds(confidence, domain)
        low, high, margin = bounds
        assert low is not None
        assert high is not None
        constants = [_defined(name, formula) for name, formula in self.constants.items()]
        remark = say("Here {}{}.", listed(constants), self.legend) if constants else None
        if self.margin and margin is not None:
            work.let("margin", self.margin, f"Margin of error for {symbol}", remark=remark)
            remark = None
        if confidence.side:
            relation, end, value = ("<=", self.high, high) if confidence.side == "upper" else (">=", self.low, low)
            chain: list[Expr] = [_ABOUT(ops.RELATIONS[relation](Sym(symbol), end), value)]
        else:
            formula = self.both or _INTERVAL(self.low, self.high)
            numbers = swapped(formula, {self.margin: Num(margin)}) if margin is not None else formula
            chain = [formula, _ABOUT(substituted(numbers), _INTERVAL(low, high))]
        work.state(f"{confidence.name} for {symbol}: {self.method}", *chain, remark=remark)
        return bounds


def _defined(name: Sym, formula: Expr) -> Cell:
    if isinstance(formula, Num):
        return ops.equals(name, formula)
    return say("{} ≈ {}", name if name.name == text_of(formula) else ops.equals(name, formula), name.value)


def _symmetric(
    method: str, estimate: Expr, critical: dict[Sym, Expr], error: Expr, legend: str = ""
) -> ConfidenceInterval:
    """The estimate ± a critical value times its standard error."""
    (margin,) = (times * error for times in critical)
    ends = estimate - margin, estimate + margin
    return ConfidenceInterval(method, *ends, plus_minus(estimate, margin), critical, legend, margin)


def _critical(name: str, formula: Expr) -> dict[Sym, Expr]:
    """A critical value, as its symbol and the formula that defines that."""
    return {Sym(name, formula.value): formula}


_LOG_ODDS = ", logit(p) = ln(p/(1 − p)), and expit is its inverse"


def wald(confidence: Confidence, estimate: Expr, error: Expr, scale: Scale = PLAIN) -> ConfidenceInterval:
    """So many standard errors each way, on the scale where the parameter has no bounds."""
    critical = _critical("z", normal_quantile(1 - confidence.tail))
    if scale is PLAIN:
        return _symmetric("Wald", estimate, critical, error)
    (width,) = (z * error for z in critical)
    step = width / scale.first(estimate)
    both = scale.moved(estimate, _EITHER_WAY(step)) if scale is LOG else sigmoid(plus_minus(_LOGIT(estimate), step))
    low, high = scale.moved(estimate, -step), scale.moved(estimate, step)
    legend = "" if scale is LOG else _LOG_ODDS
    return ConfidenceInterval(f"Wald, on the {scale.name} scale", low, high, both, critical, legend)


def student(confidence: Confidence, estimate: Expr, error: Expr, df: Number) -> ConfidenceInterval:
    """For a mean, or a difference of means, whose standard `error` rests on `df` degrees of freedom."""
    critical = _critical("t", t_quantile(1 - confidence.tail, df))
    legend = f", the quantile of Student's t with {plain(df, 6)} degrees of freedom"
    return _symmetric("Student's t", estimate, critical, error, legend)


def _chi_squared(confidence: Confidence, low_df: Number, high_df: Number) -> dict[Sym, Expr]:
    below, above = _chi2(confidence.tail, low_df), _chi2(1 - confidence.tail, high_df)
    low_name, high_name = text_of(below), text_of(above)
    if low_name == high_name:  # At a level near 0, both tails are written as 0.5.
        low_name, high_name = "χ²₁", "χ²₂"
    return _critical(low_name, below if low_df else Num(0)) | _critical(high_name, above)


_BETA = ", and I is the cdf of a beta distribution"
_CHI_SQUARED = ": χ²(q; k) is the q quantile of chi-squared with k degrees of freedom"


def variance(confidence: Confidence, squares: Expr, df: int, root: bool = False) -> ConfidenceInterval:
    """For a normal variance, or with `root` its square root, from the sum of squared deviations."""
    critical = _chi_squared(confidence, df, df)
    high, low = (ops.sqrt(squares / quantile) if root else squares / quantile for quantile in critical)
    return ConfidenceInterval("chi-squared", low, high, None, critical, _CHI_SQUARED)


def rate(confidence: Confidence, events: Number, time: Expr, counted: bool) -> ConfidenceInterval:
    """For events in a time: a Poisson count if they were `counted`, and otherwise a sum of exponential waits."""
    critical = _chi_squared(confidence, 2 * events, 2 * (events + counted))
    low, high = (quantile / (2 * time) for quantile in critical)
    return ConfidenceInterval("exact", low, high, None, critical, _CHI_SQUARED)


def proportion(confidence: Confidence, successes: Number, trials: Number) -> ConfidenceInterval:
    """Wilson's interval, unless the method is another."""
    k, n = Sym("k", successes), Sym("n", trials)
    if confidence.method == "wald":
        return wald(confidence, k / n, ops.sqrt(k * (n - k) / n**3))
    counts: dict[Sym, Expr] = {k: Num(successes), n: Num(trials)}
    if confidence.method == "exact":
        low = beta_quantile(confidence.tail, k, n - k + 1) if successes else as_expr(0)
        high = beta_quantile(1 - confidence.tail, k + 1, n - k) if successes < trials else as_expr(1)
        return ConfidenceInterval("exact (Clopper-Pearson)", low, high, None, counts, _BETA)
    critical = _critical("z", normal_quantile(1 - confidence.tail))
    both = swapped(wilson_formula(), {Sym(symbol.name): symbol for symbol in (k, n, *critical)})
    return ConfidenceInterval("Wilson", *wilson(k, n, *critical), both, counts | critical)
