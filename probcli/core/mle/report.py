"""How every fit ends: its estimates in a table and as answers, the measures of fit, and the comparisons."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Sym
from probcli.core.mle.intervals import Bounds, Confidence
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, exp, is_finite
from probcli.core.numeric.real import EXPONENT, INF, Number, real
from probcli.core.solution.answers import Path
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_MOST_CONCLUSIONS = 6
_LARGE = {" million": 10**6, " billion": 10**9, " trillion": 10**12}


def from_log(logarithm: Number) -> Number | None:
    """A likelihood or a ratio of two, or None if its logarithm is too large or too rough to give one."""
    size = real(logarithm)
    return None if is_finite(size) and (abs(size) > EXPONENT.most or size.error > 1) else exp(size)


def in_words(ratio: Number | None) -> Cell:
    if ratio is None or not is_finite(ratio):
        return "The data rule it out."
    name, unit = next(((name, unit) for name, unit in _LARGE.items() if unit <= ratio < 1000 * unit), ("", 1))
    times = plain(divide(ratio, unit), 2 if name and ratio < 100 * unit else 3 if ratio < 1000 or name else 6)
    return say("The data are {}{} times as likely at the estimate.", times, name)


def hat(symbol: str) -> str:
    """The symbol of an estimate: σ² gives σ̂²."""
    return f"{symbol[0]}\u0302{symbol[1:]}"


class Estimate(NamedTuple):
    """`name` is its place under `estimate`, `se`, `low` and `high`."""

    name: Path
    symbol: Cell
    value: Number
    error: Number | None
    bounds: Bounds

    @property
    def numbers(self) -> tuple[Number | None, ...]:
        return self.value, self.error, *self.bounds


def report(work: Work, estimates: Sequence[Estimate], confidence: Confidence, method: str = "") -> None:
    work.main, work.bare = "estimate", True
    for estimate in estimates:
        for group, value in zip(("estimate", "se", "low", "high"), estimate.numbers, strict=True):
            work.answer((group, *estimate.name), value)

    def row(estimate: Estimate) -> list[Cell]:
        return [".".join(estimate.name), *("none" if number is None else number for number in estimate.numbers)]

    if method:
        title = say("Estimates, each with a {} ({})", confidence.name, method)
        work.show(lambda: table(title, ("Parameter", "Estimate", "Std. error", "Low", "High"), estimates, row))
    # A symmetric matrix holds each entry twice.
    distinct = list({tuple(sorted(estimate.name)): estimate for estimate in estimates}.values())
    for estimate in distinct[:_MOST_CONCLUSIONS]:
        error = say("no standard error") if estimate.error is None else say("standard error {}", estimate.error)
        named = isinstance(estimate.symbol, Sym) and estimate.symbol.name != hat(estimate.name[0])
        name = f"{estimate.name[0]}: " * named
        work.conclude(estimate.symbol, estimate.value, say("{}{}, {}", name, error, confidence.words(estimate.bounds)))
    if len(distinct) > _MOST_CONCLUSIONS:
        work.conclude("Not shown here", say("{} more; -q prints them all", len(distinct) - _MOST_CONCLUSIONS))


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


def compare(work: Work, others: Mapping[str, tuple[Number, Number | None, Expr | None]]) -> None:
    """The maximum beside other values, as typed: each with its log-likelihood, likelihood, and what was refitted."""
    best, height = work.answers["likelihood"], work.answers["loglik"]
    rows: list[tuple[Cell, ...]] = [("the estimate", height, best, 1)]
    for typed, (loglik, likelihood, refitted) in others.items():
        if not is_finite(loglik):
            ratio: Number | None = INF
        elif isinstance(best, Fraction) and isinstance(likelihood, Fraction):
            ratio = divide(best, likelihood)
        else:
            ratio = from_log(height - loglik)
        work.answer(("compare", typed), {"likelihood": likelihood, "loglik": loglik, "ratio": ratio})
        rows.append((say("{}, with {}", typed, refitted) if refitted else typed, loglik, likelihood, ratio))
        work.conclude(say("Likelihood ratio against {}", typed), ratio, in_words(ratio))
    if others:
        work.show(Table("Compared", ("At", "ℓ", "Likelihood L", "Maximum / L"), tuple(rows)))
    if any(refitted for *_, refitted in others.values()):
        work.explain("A parameter that --compare leaves out is fitted again, to give the comparison its best chance.")
