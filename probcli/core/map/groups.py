"""Which group's parameter is the highest, by integrating over their independent posteriors."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from probcli.core.errors import InputError, Limit
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Operator, Sym
from probcli.core.map.averages import cover_mean
from probcli.core.map.axis import Axis
from probcli.core.map.chart import scaled_curves
from probcli.core.map.curve import DEPTH, FLOAT_REACH, Curve, Unbounded
from probcli.core.map.panels import gauss, integral_up_to
from probcli.core.map.posterior import Shape
from probcli.core.map.report import Request, state_probability
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Number, rough
from probcli.core.solution.blocks import Cell, Chart, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

COMPARED = Limit(50, "groups for p_highest and expected_loss")

# Of so few groups the tails are followed as far as floats go, so that a hopeless group's chance still has digits.
_FEW, _DRAWN, _MOST_CONCLUSIONS = 6, 4, 6
# Values below the first are taken as that, which can make any result under the second wrong.
_LEAST, _UNDERFLOW = 1e-305, 1e-280


def compare_groups(
    work: Work, by: str, pages: Mapping[str, Work], shapes: Mapping[str, Shape | None], request: Request
) -> None:
    """The request's question, if it has one, is whether one group's parameter is above another's."""
    if ask := request.ask:
        first, second = shapes[ask.name], shapes[ask.rival]
        if not (first and second):
            raise InputError("--ask can compare groups only by one continuous parameter.")
        state_probability(work, ask, _contest(_on_one_axis([first, second]))[0][0], "As for p_highest, of these two.")
    known = {label: shape for label, shape in shapes.items() if shape}
    if len(known) < max(len(shapes), 2):
        return
    if len(known) > COMPARED.most:
        work.note("p_highest and expected_loss are left out. {}", str(COMPARED.error()))
        return
    name = next(iter(next(iter(pages.values())).answers["map"]))
    try:
        curves = _on_one_axis(list(known.values()))
    except Unbounded as refusal:
        work.note("p_highest and expected_loss are left out. {}", str(refusal))
        return
    means = [page.answers["posterior_mean"][name] for page in pages.values()]
    endless = [mean is None or not is_finite(mean) for mean in means]
    for curve, has_no_mean in zip(curves, endless, strict=True):
        if not has_no_mean:
            cover_mean(curve)
    chances, losses = _contest(curves)
    for index, label in enumerate(known):
        work.answer(("p_highest", label), chances[index])
        unbounded = means[index] is None or any(endless[:index] + endless[index + 1 :])
        work.answer(("expected_loss", label), INF if unbounded else losses[index])
    _state(work, name, curves[0].axis)

    def row(label: str) -> list[Cell]:
        own = (pages[label].answers[group][name] for group in ("posterior_mean", "low", "high"))
        return [label, *("none" if x is None else x for x in own), *(work.answers[group][label] for group in groups)]

    groups = ("p_highest", "expected_loss")
    title = say("Each {}, with its {} interval", name, request.percent)
    work.show(lambda: table(title, (by, "Mean", "Low", "High", "P(highest)", "Expected loss"), list(known), row))
    ranked = sorted(known, key=lambda label: -work.answers["p_highest"][label])
    drawn = {label: curve for label, curve in zip(known, curves, strict=True) if label in ranked[:_DRAWN]}
    work.show(lambda: _chart(name, drawn, len(known)))
    for label in ranked[:_MOST_CONCLUSIONS]:
        meaning = say("MAP of {} {}, expected loss {}", name, pages[label].answers["map"][name], row(label)[-1])
        work.conclude(say("P({} is highest)", label), work.answers["p_highest"][label], meaning)


def _on_one_axis(shapes: Sequence[Shape]) -> list[Curve]:
    first = Curve(shapes[0]).axis
    axis = Axis(min(shape.low for shape in shapes), max(shape.high for shape in shapes), first.centre, first.unit)
    return [Curve(shape, FLOAT_REACH if len(shapes) <= _FEW else DEPTH, axis) for shape in shapes]


def _contest(curves: Sequence[Curve]) -> tuple[list[Number], list[Number]]:
    """Each group's chance of being the highest, and how far it is expected to lie below the highest."""
    axis, cells = curves[0].axis, np.unique(np.concatenate([curve.cells for curve in curves]))
    gaps = np.arange(max(cells[0], -FLOAT_REACH), min(cells[-1], FLOAT_REACH), 2.0)
    nodes, weights = gauss(np.union1d(cells, gaps))
    masses, log_cdfs, relative = [], [], np.zeros(nodes.shape)
    for curve in curves:
        density, errors = curve.density(nodes)
        masses.append(density * weights)
        log_cdfs.append(_log_cdf(masses[-1]))
        relative += 2 * (errors + curve.error)
    all_below, cut = np.sum(log_cdfs, axis=0), sum(curve.cut for curve in curves) + _UNDERFLOW
    stretch = np.exp(np.minimum(axis.log_stretch(nodes), FLOAT_REACH)) * weights
    reach = sum(curve.cut_length() for curve in curves) + _UNDERFLOW
    chances: list[Number] = []
    losses: list[Number] = []
    for index, own in enumerate(log_cdfs):
        # Subtracting a group's own term would cancel just where the others' is tiny and matters.
        others = np.sum(log_cdfs[:index] + log_cdfs[index + 1 :], axis=0) if len(curves) <= _FEW else all_below - own
        wins, beaten = masses[index] * np.exp(others), np.exp(own) * -np.expm1(others) * stretch
        chances.append(rough(min(wins.sum(), 1), (wins * relative).sum() + cut))
        blur = 0 if len(curves) <= _FEW else (np.exp(own) * np.abs(own) * stretch).sum() * 1e-15
        losses.append(axis.stretch * rough(max(beaten.sum(), 0), (np.abs(beaten) * relative).sum() + reach + blur))
    return chances, losses


def _log_cdf(masses: Any) -> Any:
    """From whichever tail is the smaller, and so has all its digits."""
    below, above = integral_up_to(masses), integral_up_to(masses[::-1, ::-1])[::-1, ::-1]
    return np.where(below < above, np.log(np.maximum(below, _LEAST)), np.log1p(-np.minimum(above, 0.75)))


def _state(work: Work, name: str, axis: Axis) -> None:
    x, own = Sym("x"), Operator("Fⱼ")(Sym("x"))
    others = ops.big_product(Operator("Fₖ")(x))
    why = say(
        "Group j's {} has posterior density fⱼ and cdf Fⱼ, and the product is over the other groups k. "
        "The integrals are taken numerically, with no random draws.",
        name,
    )
    wins = ops.integral(Operator("fⱼ")(x) * others, x, axis.low, axis.high)
    work.state("Chance of being the highest", "P(j is highest)", wins, remark=why)
    why = say("How far the {} of j is expected to lie below the highest: the cost of choosing j.", name)
    work.state("Expected loss", "E[max θₖ − θⱼ]", ops.integral(own * (1 - others), x, axis.low, axis.high), remark=why)


def _chart(name: str, curves: Mapping[str, Curve], count: int) -> Chart | None:
    ends = [curve.quantile(Fraction(q, 500)) for curve in curves.values() for q in (1, 499)]
    logs = {label: curve.shape.log_within for label, curve in curves.items()}
    title = "The posteriors" if count <= _DRAWN else "The posteriors of the leading groups"
    return scaled_curves(name, logs, min(ends), max(ends), title)
