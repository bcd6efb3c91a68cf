"""The worked answer for a distribution of vectors, or of labels."""

from probcli.core.dist import peers
from probcli.core.dist.steps import let, state_model
from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution, indexed
from probcli.core.formula.expr import Sym, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.formula.operators import vector
from probcli.core.numeric.digits import plain
from probcli.core.numeric.matrices import Vector
from probcli.core.numeric.numbers import sqrt, to_float, total
from probcli.core.numeric.real import INF, Number, real
from probcli.core.solution.blocks import Cell, Chart, Series, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

# With more components than these, the covariance matrix and a multinomial's entropy are left out of the answers.
_MOST_COVARIANCES, _MOST_SUMMED = 40, 8


def describe(work: Work, distribution: Distribution, point: Vector | None) -> None:
    """The pmf or density at `point`, or without one a summary. Either has the moments of each component."""
    family = distribution.family
    state_model(work, distribution)
    if point is None:
        _summary(work, distribution)
    else:
        work.main = "probability" if family.discrete else "density"
        work.result(_value_at(work, distribution, point))
        work.part(("mean", "variance", "sd", "cov"), lambda: _moments(work, distribution))
    work.show(lambda: _chart(distribution, point))
    work.extra(lambda: peers.summary(distribution) if point is None else peers.value_at(distribution, point))


def _summary(work: Work, distribution: Distribution) -> None:
    _first_moments(work, distribution)
    _moments(work, distribution)
    if distribution.family.mode:
        work.answer("mode", {label: _mode(distribution, i) for i, label in enumerate(distribution.labels)})
    _entropy(work, distribution)
    work.conclude("Means", listed([say("{} = {}", label, mean) for label, mean in work.answers["mean"].items()]))


def _entropy(work: Work, distribution: Distribution) -> None:
    formula = distribution.optional(distribution.family.entropy)
    if formula is None and len(distribution.labels) > _MOST_SUMMED:
        work.note("The entropy is left out, as there are more than {} categories.", _MOST_SUMMED)
        return
    if formula is None:
        from probcli.core.dist.entropy import multinomial_entropy

        formula = Sym("−Σ P(x)·ln P(x)", multinomial_entropy(distribution["n"], distribution.entries("probs")))
    let(work, "entropy", formula, "Entropy, in nats", "entropy")


def _chart(distribution: Distribution, point: Vector | None) -> Chart:
    family = distribution.family
    marked = [bool(entry) for entry in point] if point and family.labelled else []
    means = [to_float(distribution.formula(family.mean, i).value) for i in range(len(distribution.labels))]
    bars = Series("mean", "bars", distribution.labels, means, marked)
    title, height = ("Each category", "probability") if family.labelled else ("The mean of each component", "mean")
    return Chart(title, "category" if family.discrete else "component", height, (bars,), "asked for")


def _mode(distribution: Distribution, index: int) -> Number | None:
    mode = distribution.optional(distribution.family.mode, index)
    return None if mode is None else mode.value


def _value_at(work: Work, distribution: Distribution, point: Vector) -> Sym:
    family = distribution.family
    wanted = distribution.optional(family.total)
    if wanted is not None and not real(total(point) - wanted.value).may_be_zero:
        raise InputError(
            f"--at must sum to {plain(wanted.value)} for {distribution}, but sums to {plain(total(point))}."
        )
    if family.labelled:
        index = list(point).index(1)
        return work.let(f"P(X = {distribution.labels[index]})", distribution.symbols[0][index], "Look it up", work.main)
    written = text_of(vector(*point))
    symbol = f"P(X = {written})" if family.discrete else f"f{written}"
    if not all(map(distribution.takes, point)):
        return work.let(symbol, 0, "Outside the support", work.main, "X never takes this value.")
    if not family.discrete and distribution.density(point) == INF:
        return work.let(symbol, INF, "Density", work.main, "The density grows without bound towards this edge.")
    formula = distribution.formula(family.density, indexed("x", point))
    if family.standard:
        distance = distribution.formula(family.standard, indexed("x", point))
        remark = say("This is {}: the weights w solve {}.", Sym("(x − μ)ᵀΣ⁻¹(x − μ)"), Sym("Σ·w = x − μ"))
        formula = rewrite(
            formula, {distance: work.let("d²", distance, "Squared Mahalanobis distance", remark=remark)}.get
        )
    return work.let(symbol, formula, "Probability of these counts" if family.discrete else "Density", work.main)


def _first_moments(work: Work, distribution: Distribution) -> None:
    family = distribution.family
    work.let("E[X₁]", distribution.formula(family.mean, 0), "Mean of the first component")
    work.let("Var[X₁]", distribution.formula(family.variance, 0), "Variance of the first component")
    if len(distribution.labels) > 1:
        work.let("Cov[X₁, X₂]", distribution.formula(family.covariance, 0, 1), "Covariance of the first two")


def _moments(work: Work, distribution: Distribution) -> None:
    family, labels = distribution.family, distribution.labels
    indices = range(len(labels))
    means, variances = ([distribution.formula(of, i) for i in indices] for of in (family.mean, family.variance))
    work.answer("mean", {label: mean.value for label, mean in zip(labels, means, strict=True)})
    work.answer("variance", {label: variance.value for label, variance in zip(labels, variances, strict=True)})
    work.answer("sd", {label: sqrt(variance) for label, variance in work.answers["variance"].items()})

    def row(label: str) -> tuple[Cell, ...]:
        return label, *(work.answers[name][label] for name in ("mean", "variance", "sd"))

    work.show(lambda: table("Every component", ("Component", "Mean", "Variance", "Sd"), labels, row))
    if len(labels) > _MOST_COVARIANCES:
        work.note("The covariance matrix is left out, as it has more than {} rows.", _MOST_COVARIANCES)
        return
    matrix = dict(zip(labels, distribution.covariances(), strict=True))
    work.answer("cov", {label: dict(zip(labels, entries, strict=True)) for label, entries in matrix.items()})
    work.show(lambda: table("Covariances", ("", *labels), labels, lambda label: (label, *matrix[label])))
