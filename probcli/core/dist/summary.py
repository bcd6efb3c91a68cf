"""A distribution with no question asked: its moments, its shape, and its table or chart."""

from probcli.core.dist import peers
from probcli.core.dist.charts import bulk, chart
from probcli.core.dist.steps import MEAN, SD, VARIANCE, legends, state_density, state_model, work_out_moments
from probcli.core.families.distribution import Distribution
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.formula.operators import big_sum, ln
from probcli.core.numeric.numbers import ceil, floor, is_finite
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import MOST_ROWS, table
from probcli.core.solution.work import Work

_LABELS = {"kurtosis": "excess kurtosis", "entropy": "entropy (nats)"}
_SHAPE = ("median", "mode", "skewness", "kurtosis", "entropy")
_SPACED_ROWS = 12


def summary(work: Work, distribution: Distribution) -> None:
    """Every answer is worked out. Those on the shape are shown only in full, or if one is to be explained."""
    state_model(work, distribution)
    state_density(work, distribution)
    work_out_moments(work, distribution)
    with work.aside(*(name for name in _SHAPE if name in work.request)):
        _shape(work, distribution)
    if distribution.family.discrete:
        # A hand solution tabulates a pmf only if it can list every value.
        show = work.show if is_finite(distribution.support[1]) else work.extra
        show(lambda: _pmf_table(distribution))
    work.show(lambda: chart(distribution))
    work.extra(lambda: peers.summary(distribution))
    for name, symbol in (("mean", MEAN), ("variance", VARIANCE), ("sd", SD)):
        work.conclude(Sym(symbol), work.answers[name])


def _shape(work: Work, distribution: Distribution) -> None:
    family, varies = distribution.family, bool(work.answers["variance"])
    formulas = {
        "mode": distribution.optional(family.mode),
        "skewness": distribution.moment("skewness") if varies else None,
        "kurtosis": distribution.moment("kurtosis") if varies else None,
        "entropy": distribution.optional(family.entropy),
    }
    work.answer("median", distribution.median())
    shown: dict[str, Cell] = {"median": say("least {} with {}", Sym("x"), Sym("P(X ≤ x) ≥ 1/2"))}
    for name, formula in formulas.items():
        work.answer(name, formula)
        shown[name] = formula if _says_something(formula) else ""
    if family.entropy is None:
        from probcli.core.dist.entropy import summed_entropy

        work.answer("entropy", summed_entropy(distribution))
        shown["entropy"] = -big_sum(Sym("P(X = k)") * ln(Sym("P(X = k)")))
    rows = tuple((_LABELS.get(name, name), formula, work.answers[name]) for name, formula in shown.items())
    work.show(Table(None, ("Shape", "Formula", "Value"), rows))
    for legend in legends(*filter(None, formulas.values())):
        work.explain("{}", legend)
    _explain_mode(work, distribution, work.answers["mode"])


def _says_something(formula: Expr | None) -> bool:
    return formula is not None and not isinstance(formula, Num)


def _explain_mode(work: Work, distribution: Distribution, mode: Number | None) -> None:
    if mode is None:
        work.explain("There is no single mode: the distribution is flat, or has more than one peak.")
    elif distribution.family.discrete and real(distribution.density(mode) - distribution.density(mode - 1)).may_be_zero:
        work.explain("{} is as likely as {}, so it is a mode too.", mode - 1, mode)


def _pmf_table(distribution: Distribution) -> Table:
    header = (Sym("k"), Sym("P(X = k)"), Sym("P(X ≤ k)"))
    low, high = bulk(distribution)
    first, last = floor(low), ceil(high)
    if distribution.family.outcomes or last - first < MOST_ROWS:
        values = sorted(distribution.family.outcomes) or range(first, last + 1)
        whole = distribution.family.outcomes or (first, last) == distribution.support
        title = "Every value" if whole else "The likelier values"
        return table(title, header, values, lambda k: (k, distribution.density(k), distribution.cdf(k)))
    spaced = range(first, last + 1, (last - first) // _SPACED_ROWS)
    title_of_spaced = say("The likelier values, in steps of {}", spaced.step)
    return table(title_of_spaced, header[:2], spaced, lambda k: (k, distribution.density(k)))
