"""The difference between two groups, the second less the first: of their means, or of their proportions."""

from collections.abc import Mapping
from typing import NamedTuple

from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import X, mean, total, variance
from probcli.core.families.parameters import REAL, Domain
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Operator, Sym
from probcli.core.mle import intervals
from probcli.core.mle.interval_choice import exact_kind
from probcli.core.mle.intervals import Confidence, ConfidenceInterval
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.numeric.numbers import divide, magnitude, sqrt
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.work import Work

_BETWEEN_PROPORTIONS = Domain("from -1 to 1", -1, 1)
_SUBSCRIPTS = "₁₂"


class Contrast(NamedTuple):
    """A difference with its interval, and the two-sided p-value of the test that it is 0."""

    estimate: Sym
    interval: ConfidenceInterval
    p_value: Number | None


def has_difference(model: Model) -> bool:
    """Whether two groups with this model have a difference of means or of proportions."""
    return exact_kind(model) == "proportion" or (
        exact_kind(model) == "normal" and model.is_normal and "mean" not in model.fixed
    )


def difference(work: Work, groups: Mapping[str, Likelihood], confidence: Confidence) -> None:
    """The answer `difference`, for exactly two groups."""
    (before, first), (after, _) = groups.items()
    work.heading("The difference, {} − {}", after, before)
    is_proportion = exact_kind(first.model) == "proportion"
    estimate, interval, p_value = (_proportions if is_proportion else _means)(work, groups, confidence)
    low, high, margin = interval.write(work, confidence, "Δ", _BETWEEN_PROPORTIONS if is_proportion else REAL)
    found = {"estimate": estimate.value, "low": low, "high": high, "p_value": p_value}
    work.answer("difference", found if margin is None else found | {"margin": margin})
    meaning = say("{}: {}", confidence.name, confidence.words(low, high))
    work.conclude(say("Difference, {} − {}", after, before), estimate.value, meaning)
    work.conclude("p-value, two-sided, of no difference", p_value)


def _pair(work: Work, labels: list[str], columns: Mapping[str, list[Number]]) -> list[list[Sym]]:
    """Show the groups' numbers side by side, and return the symbols of each: n₁ and n₂, and so on."""
    rows: list[tuple[Cell, ...]] = [
        (f"{place + 1}: {label}", *(values[place] for values in columns.values())) for place, label in enumerate(labels)
    ]
    work.show(Table(None, ("Group", *map(Sym, columns)), tuple(rows)))
    return [[Sym(name + _SUBSCRIPTS[place], values[place]) for place in (0, 1)] for name, values in columns.items()]


def _p_value(work: Work, statistic: Sym, law: Distribution) -> Number:
    size = magnitude(statistic.value)
    tail = Operator("P")(ops.RELATIONS[">="](Sym(statistic.name[0].upper()), Num(size)))
    work.state("p-value", 2 * tail, value=(p_value := 2 * law.sf(size)))
    return p_value


def _means(work: Work, groups: Mapping[str, Likelihood], confidence: Confidence) -> Contrast:
    """Welch's t, which does not take the variances to be equal; or z, if the spread is known."""
    known = next(iter(groups.values())).fixed.get("variance")
    sizes: list[Number] = [group.n for group in groups.values()]
    means = [group.value_of(mean(X)) for group in groups.values()]
    if known is None:
        spread = {"s": [sqrt(divide(one.n * one.value_of(variance(X)), one.n - 1)) for one in groups.values()]}
    else:
        spread = {"σ": [sqrt(known)] * 2}
    (n1, n2), (x1, x2), (s1, s2) = _pair(work, list(groups), {"n": sizes, "x̄": means, **spread})
    estimate = work.let("Δ̂", x2 - x1, "Difference of the means")
    v1, v2 = s1**2 / n1, s2**2 / n2
    error = work.let("se", ops.sqrt(v1 + v2), "Standard error of the difference")
    if known is not None:
        p_value = _p_value(work, work.let("z₀", estimate / error, "Test statistic"), Distribution.of("normal"))
        return Contrast(estimate, intervals.wald(confidence, estimate, error), p_value)
    df = work.let("df", error**4 / (v1**2 / (n1 - 1) + v2**2 / (n2 - 1)), "Welch's degrees of freedom").value
    p_value = _p_value(work, work.let("t₀", estimate / error, "Test statistic"), Distribution.of("t", df=df))
    return Contrast(estimate, intervals.student(confidence, estimate, error, df), p_value)


def _proportions(work: Work, groups: Mapping[str, Likelihood], confidence: Confidence) -> Contrast:
    """The pooled z test, and Newcombe's interval unless Wald's is asked for."""
    successes = [group.value_of(total(X)) for group in groups.values()]
    trials = [group.trials for group in groups.values()]
    columns = {"k": successes, "n": trials, "p̂": list(map(divide, successes, trials))}
    (k1, k2), (n1, n2), (p1, p2) = _pair(work, list(groups), columns)
    estimate = work.let("Δ̂", p2 - p1, "Difference of the proportions")
    pooled = work.let("p̄", (k1 + k2) / (n1 + n2), "Pooled proportion")
    p_value = None
    if 0 < pooled.value < 1:
        statistic = work.let("z₀", estimate / ops.sqrt(pooled * (1 - pooled) * (1 / n1 + 1 / n2)), "Test statistic")
        p_value = _p_value(work, statistic, Distribution.of("normal"))
    if confidence.method == "wald":
        error = work.let("se", ops.sqrt(p1 * (1 - p1) / n1 + p2 * (1 - p2) / n2), "Standard error of the difference")
        return Contrast(estimate, intervals.wald(confidence, estimate, error), p_value)
    wilson = confidence._replace(method="")
    ends = [intervals.proportion(wilson, k, n) for k, n in zip(successes, trials, strict=True)]
    l1, l2 = (Sym("l" + mark, end.low.value) for mark, end in zip(_SUBSCRIPTS, ends, strict=True))
    u1, u2 = (Sym("u" + mark, end.high.value) for mark, end in zip(_SUBSCRIPTS, ends, strict=True))
    low, high = (
        estimate - ops.sqrt((p2 - l2) ** 2 + (u1 - p1) ** 2),
        estimate + ops.sqrt((u2 - p2) ** 2 + (p1 - l1) ** 2),
    )
    constants: dict[Sym, Expr] = {end: Num(end.value) for end in (l1, u1, l2, u2)}
    legend = ": the ends of each group's own Wilson interval"
    return Contrast(estimate, ConfidenceInterval("Newcombe", low, high, None, constants, legend), p_value)
