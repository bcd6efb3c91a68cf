"""Which group's parameter is the highest, by integrating over their independent posteriors."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from fractions import Fraction
from typing import Any

import numpy as np

from probcli.core.errors import InputError, Limit
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import compare
from probcli.core.formula.expr import Expr, Operator, Sym
from probcli.core.map.averages import mean_of
from probcli.core.map.axis import LogAxis
from probcli.core.map.chart import scaled_curves
from probcli.core.map.curve import DEPTH, FLOAT_REACH, Curve, Unbounded
from probcli.core.map.difference import report_difference
from probcli.core.map.panels import gauss, integral_up_to
from probcli.core.map.posterior import PosteriorShape
from probcli.core.map.report import Ask, Findings, Request, state_probability
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF, Number, rough
from probcli.core.solution.blocks import Cell, Chart, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

COMPARED = Limit(50, "groups for p_highest and expected_loss")

# Of so few groups the tails are followed as far as floats go, so that a hopeless group's chance still has digits.
_FEW, _DRAWN, _MOST_CONCLUSIONS = 6, 4, 6
# Values below the first are taken as that, which can make any result under the second wrong.
_LEAST, _UNDERFLOW = 1e-305, 1e-280
_LEGEND = (
    "Group j has posterior density fⱼ and cdf Fⱼ, and the product is over the other groups k. It is integrated from "
    "sampled points."
)


def compare_groups(work: Work, by: str, groups: Mapping[str, Findings | None], request: Request) -> None:
    """The request's question, if it has one, is whether one group's parameter is above another's."""
    known = {label: found for label, found in groups.items() if found}
    shapes = {label: found.shape for label, found in known.items() if found.shape}
    if request.ask:
        _answer(work, request.ask, known, shapes)
    if len(shapes) == len(groups) > COMPARED.most:
        work.note("The chance that each group is the highest is left out. {}", str(COMPARED.error()))
    elif len(shapes) == len(groups) > 1:
        work.part(["p_highest", "expected_loss"], lambda: _rank(work, by, known, shapes))
        if not request.ask:
            work.ask("p_highest")
    if len(known) == len(groups) == 2:
        report_difference(work, known, request)


def _answer(work: Work, ask: Ask, groups: Mapping[str, Findings], shapes: Mapping[str, PosteriorShape]) -> None:
    if not (ask.name in shapes and ask.rival in shapes):
        raise InputError("--ask can compare groups only by one continuous parameter.")
    curves = _on_one_axis([shapes[ask.name], shapes[ask.rival]])
    pair = {label: groups[label] for label in (ask.name, ask.rival)}
    wins, how = _above(pair, curves[0].axis)
    state_probability(work, ask, wins, _contest(curves)[0][0], how)


def _above(pair: Mapping[str, Findings], axis: LogAxis) -> tuple[Expr, Cell]:
    """The integral for the chance that the first of two groups is above the second, and what is in it."""
    x = Sym("x")
    first, second = (say("{}, {}", label, found.law) if found.law else label for label, found in pair.items())
    words = "f is the posterior density of {}. F is the posterior cdf of {}. The integral rests on sampled points."
    return ops.integral(Operator("f")(x) * Operator("F")(x), x, axis.low, axis.high), say(words, first, second)


def _rank(work: Work, by: str, groups: Mapping[str, Findings], shapes: Mapping[str, PosteriorShape]) -> None:
    """Answer `p_highest` and `expected_loss`."""
    try:
        curves = dict(zip(shapes, _on_one_axis(list(shapes.values())), strict=True))
    except Unbounded as refusal:
        work.note("The chance that each group is the highest is left out. {}", str(refusal))
        return
    means = {label: found.mean()[found.name] for label, found in groups.items()}
    endless = {label for label, mean in means.items() if mean is None or not is_finite(mean)}
    for label in means.keys() - endless:
        mean_of(Work(), curves[label], lambda x: x)  # The loss, too, needs all of the tail that counts in the mean.
    for label, chance, loss in zip(curves, *_contest(list(curves.values())), strict=True):
        work.answer(("p_highest", label), chance)
        work.answer(("expected_loss", label), INF if means[label] is None or endless - {label} else loss)
    _state(work, by, groups, curves)


def _conclude(work: Work, name: str, ranked: Sequence[str], chances: Mapping[str, Number]) -> None:
    tied = [label for label in ranked if compare(chances[label], chances[ranked[0]]) == 0]
    for label in ranked[:_MOST_CONCLUSIONS]:
        meaning = say("It is a tie: {}.", listed(tied)) if len(tied) > 1 and label == tied[-1] else None
        work.conclude(say("P({} has the highest {})", label, name), chances[label], meaning)


def _on_one_axis(shapes: Sequence[PosteriorShape]) -> list[Curve]:
    first = Curve(shapes[0]).axis
    axis = LogAxis(min(shape.low for shape in shapes), max(shape.high for shape in shapes), first.centre, first.unit)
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
    cut = sum(curve.cut for curve in curves) + _UNDERFLOW
    stretch = np.exp(np.minimum(axis.log_stretch(nodes), FLOAT_REACH)) * weights
    reach = sum(curve.cut_length() for curve in curves) + _UNDERFLOW
    chances: list[Number] = []
    losses: list[Number] = []
    for index, own in enumerate(log_cdfs):
        # Taking a group's own term from the sum of all would cancel just where the others' is tiny and matters.
        others = sum(log_cdfs[:index] + log_cdfs[index + 1 :])
        wins, beaten = masses[index] * np.exp(others), np.exp(own) * -np.expm1(others) * stretch
        chances.append(rough(min(wins.sum(), 1), (wins * relative).sum() + cut))
        losses.append(axis.stretch * rough(max(beaten.sum(), 0), (np.abs(beaten) * relative).sum() + reach))
    return chances, losses


def _log_cdf(masses: Any) -> Any:
    """From whichever tail is the smaller, and so has all its digits."""
    below, above = integral_up_to(masses), integral_up_to(masses[::-1, ::-1])[::-1, ::-1]
    return np.where(below < above, np.log(np.maximum(below, _LEAST)), np.log1p(-np.minimum(above, 0.75)))


def _state(work: Work, by: str, groups: Mapping[str, Findings], curves: Mapping[str, Curve]) -> None:
    chances, losses = work.answers["p_highest"], work.answers["expected_loss"]
    ranked = sorted(curves, key=lambda label: -chances[label])
    x, axis = Sym("x"), curves[ranked[0]].axis
    first, others = groups[ranked[0]], ops.big_product(Operator("Fₖ")(x))
    if len(groups) == 2:
        wins, how = _above({label: groups[label] for label in ranked}, axis)
        event = "P({} > {})".format(*ranked)
        work.state("Chance of being the highest", event, wins, value=chances[ranked[0]], remark=how)
    else:
        wins = ops.integral(Operator("fⱼ")(x) * others, x, axis.low, axis.high)
        work.state("Chance of being the highest", "P(j is highest)", wins, remark=_LEGEND)
    _conclude(work, first.name, ranked, chances)
    with work.aside("expected_loss"):
        words = "How far the {} of j is expected to lie below the highest: the cost of choosing j. {}"
        why = say(words, first.name, _LEGEND if len(groups) == 2 else "")
        loss = ops.integral(Operator("Fⱼ")(x) * (1 - others), x, axis.low, axis.high)
        work.state("Expected loss", "E[max θₖ − θⱼ]", loss, remark=why)
    rows = [(label, groups[label].law or "", chances[label], losses[label]) for label in curves]
    header = by, "Posterior" if first.law else "", "P(highest)", "Expected loss"
    with work.aside("expected_loss") if len(groups) == 2 else nullcontext():
        work.show(lambda: table(None, header, rows, list))
    work.extra(lambda: _chart(first.name, {k: curves[k] for k in curves if k in ranked[:_DRAWN]}, len(curves)))


def _chart(name: str, curves: Mapping[str, Curve], count: int) -> Chart | None:
    ends = [curve.quantile(Fraction(q, 500)) for curve in curves.values() for q in (1, 499)]
    logs = {label: curve.shape.log_within for label, curve in curves.items()}
    title = "The posteriors" if count <= _DRAWN else "The posteriors of the leading groups"
    return scaled_curves(name, logs, min(ends), max(ends), title)
