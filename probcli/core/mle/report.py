"""How every fit ends: its estimates, their errors and intervals, the measures of fit, and the comparisons."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, length
from probcli.core.mle.intervals import Bounds, Confidence
from probcli.core.mle.model import Model
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, exp, is_finite
from probcli.core.numeric.real import EXPONENT, INF, Number, real
from probcli.core.solution.answers import Path
from probcli.core.solution.blocks import Cell, Conclusion, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

# The answers that `report_intervals` and `measures` give.
INTERVALS = ("low", "high", "margin")
MEASURES = ("n", "loglik", "likelihood", "aic", "bic")

_MOST_CONCLUSIONS = 6
# In nodes, for a closed form in the answer box.
_LONGEST_FORMULA = 20
_LARGE = {"million": 10**6, "billion": 10**9, "trillion": 10**12}


def from_log(logarithm: Number) -> Number | None:
    """A likelihood or a ratio of two, or None if its logarithm is too large or too rough to give one."""
    size = real(logarithm)
    return None if is_finite(size) and (abs(size) > int(EXPONENT.most) or size.error > 1) else exp(size)


def _in_words(ratio: Number) -> str:
    for name, unit in _LARGE.items():
        if unit <= ratio < 1000 * unit:
            return f"{plain(divide(ratio, unit), 2 if ratio < 100 * unit else 3)} {name}"
    return plain(ratio, 3 if ratio < 1000 else 6)


def hat(symbol: str) -> str:
    """The symbol of an estimate: σ² gives σ̂²."""
    return f"{symbol[0]}\u0302{symbol[1:]}"


class Estimate(NamedTuple):
    """`name` is its place under `estimate`, `se`, `low` and `high`, and `formula` its closed form."""

    name: Path
    symbol: Cell
    value: Number
    formula: Expr | None = None

    @property
    def label(self) -> str:
        """Its name with dots between the parts."""
        return ".".join(self.name)

    @property
    def subject(self) -> Cell:
        """What is estimated: μ for μ̂."""
        return Sym(self.symbol.name.replace("\u0302", "")) if isinstance(self.symbol, Sym) else self.label


def in_own_forms(model: Model, estimates: list[Estimate]) -> list[Estimate]:
    """The estimates, and after that of a variance the sd: an estimate carries over to any function of it."""
    worked = estimates[-1]
    if worked.label != model.estimator.form:
        return estimates
    own, form = model.family.spelling(worked.label)
    value, formula = form.to_parameter(Num(worked.value)).value, worked.formula and form.to_parameter(worked.formula)
    return [*estimates, Estimate((own.name,), Sym(hat(own.symbol)), value, formula)]


def _conclude(work: Work, estimates: Sequence[Estimate], lines: Sequence[Conclusion]) -> None:
    """One line of the answer for each estimate, or for the first few. A symmetric matrix holds each entry twice."""
    distinct = list({tuple(sorted(one.name)): line for one, line in zip(estimates, lines, strict=True)}.values())
    for line in distinct[:_MOST_CONCLUSIONS]:
        work.conclude(*line)
    if len(distinct) > _MOST_CONCLUSIONS:
        work.conclude("Not shown here", say("{} more; --brief lists them all", len(distinct) - _MOST_CONCLUSIONS))


def answer_estimates(work: Work, estimates: Sequence[Estimate]) -> None:
    """Answer `estimate`, with no line in the final answer."""
    for estimate in estimates:
        work.answer(("estimate", *estimate.name), estimate.value, estimate.formula)


def report_estimates(work: Work, estimates: Sequence[Estimate]) -> None:
    """The main answer."""
    answer_estimates(work, estimates)
    _conclude(work, estimates, [Conclusion(one.symbol, one.value, None, _if_short(one.formula)) for one in estimates])


def _if_short(formula: Expr | None) -> Expr | None:
    return formula if formula and length(formula) <= _LONGEST_FORMULA else None


def report_errors(work: Work, estimates: Sequence[Estimate], errors: Sequence[Number | None]) -> None:
    """Answer `se`. None stands for an estimate that has no standard error."""
    lines = []
    for estimate, error in zip(estimates, errors, strict=True):
        work.answer(("se", *estimate.name), error)
        lines.append(Conclusion(say("Standard error of {}", estimate.symbol), "none" if error is None else error))
    _conclude(work, estimates, lines)


def report_intervals(
    work: Work, estimates: Sequence[Estimate], bounds: Sequence[Bounds], confidence: Confidence, method: str = ""
) -> None:
    """With the name of a `method`, the intervals have no steps of their own, and are shown in a table."""
    pairs = list(zip(estimates, bounds, strict=True))
    lines = []
    for estimate, (low, high, margin) in pairs:
        work.answer(("low", *estimate.name), low)
        work.answer(("high", *estimate.name), high)
        if margin is not None:
            work.answer(("margin", *estimate.name), margin)
        either_way = None if margin is None else say("That is {} ± {}.", estimate.value, margin)
        lines.append(
            Conclusion(say("{} for {}", confidence.name, estimate.subject), confidence.words(low, high), either_way)
        )
    _conclude(work, estimates, lines)

    def row(pair: tuple[Estimate, Bounds]) -> list[Cell]:
        return [pair[0].label, pair[0].value, pair[1].low, pair[1].high]

    if method:
        title = say("Estimates, each with a {} ({})", confidence.name, method)
        work.show(lambda: table(title, ("Parameter", "Estimate", "Low", "High"), pairs, row))


def measures(work: Work, loglik: Number, likelihood: Number | None, parameters: int, n: Number) -> None:
    """The likelihood at its maximum, and the criteria by which fits are ranked."""
    height, k, size = Sym("ℓ̂", loglik), Sym("k", parameters), Sym("n", n)
    criteria = {"aic": 2 * k - 2 * height, "bic": k * ops.ln(size) - 2 * height}
    work.answers |= {"n": n, "loglik": loglik, "likelihood": likelihood}
    work.answers |= {name: formula.value for name, formula in criteria.items()}
    rows: list[tuple[Cell, ...]] = [("log-likelihood", height, loglik), ("likelihood", ops.exp(height), likelihood)]
    rows += [(name.upper(), formula, work.answers[name]) for name, formula in criteria.items()]
    title = say("Measures of fit, with k = {} estimated and n = {}", parameters, n)
    work.show(Table(title, ("Measure", "Formula", "Value"), tuple(rows)))


class Height(NamedTuple):
    """The log-likelihood and the likelihood at some values, and the other parameters as they were `refitted`."""

    loglik: Number
    likelihood: Number | None
    refitted: Expr | None = None

    def times(self, other: "Height") -> Number | None:
        """How many times as likely the data are here as at the `other`."""
        if not is_finite(other.loglik):
            return INF
        if isinstance(self.likelihood, Fraction) and isinstance(other.likelihood, Fraction):
            return divide(self.likelihood, other.likelihood)
        return from_log(self.loglik - other.loglik)


def compare(work: Work, best: Height, others: Mapping[str, Height]) -> None:
    """The maximum beside other values, as they were typed."""
    rows: list[tuple[Cell, ...]] = [("the estimate", best.loglik, best.likelihood, 1)]
    for typed, other in others.items():
        ratio = best.times(other)
        work.answer(("compare", typed), {"likelihood": other.likelihood, "loglik": other.loglik, "ratio": ratio})
        place = say("{}, with {}", typed, other.refitted) if other.refitted else typed
        rows.append((place, other.loglik, other.likelihood, ratio))
        meaning = "The data rule it out."
        if ratio is not None and is_finite(ratio):
            meaning = f"The data are {_in_words(ratio)} times as likely at the estimate."
        work.conclude(say("Likelihood ratio against {}", typed), ratio, meaning)
    work.show(Table("Compared", ("At", "ℓ", "Likelihood L", "Maximum / L"), tuple(rows)))
    if any(other.refitted for other in others.values()):
        work.explain("A parameter with no value to compare is fitted again, to give the comparison its best chance.")
