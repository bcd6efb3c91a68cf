"""`map --derive`: the posterior and its mode as formulas, with no data. The prior may hold letters."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Literal, NamedTuple

from probcli.core.dist.steps import sentences
from probcli.core.errors import InputError, listing
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import numerators, tidied, tree
from probcli.core.formula.calculus import derivative, logarithm
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, nodes, swapped, symbols
from probcli.core.formula.notation import text_of
from probcli.core.map.formulas import is_plain, score_in, varying_factors, varying_terms
from probcli.core.map.kernels import Kernel, gathered, recognised
from probcli.core.map.prior import TYPED, Prior, UnknownParameter, prior_density
from probcli.core.map.problem import unknowns_of
from probcli.core.map.report import distributed
from probcli.core.map.trials import MadeUpCase, trials
from probcli.core.map.working import OBJECTIVE, state_density, state_log_posterior, state_substitution
from probcli.core.mle.derivation import describe_model, state_formulas
from probcli.core.mle.derive.answers import answer, with_fixed_values
from probcli.core.mle.forms import as_product, without_denominators
from probcli.core.mle.model import Model
from probcli.core.mle.report import hat
from probcli.core.mle.search import stops
from probcli.core.mle.solving import roots, simplified
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import INF
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

_TENDS = Operator("→", None, " → ", r" \to ")
_WHY = {
    "root": "If that is out of range, or no maximum, the mode is at an end of the range.",
    "end": "The derivative never changes sign, so the mode is this end of the values that are possible.",
    "corner": "The derivative has one formula on each side of the prior's corner. The mode is the root that lies on "
    "its own side, or the corner itself if neither does.",
}


class Ends(NamedTuple):
    """The values that the unknown can take, as formulas."""

    low: Expr
    high: Expr


def derive_posterior(work: Work, model: Model, prior: Prior) -> None:
    """Every formula is shown only if it has held on each of a few made-up samples."""
    unknown = _unknown(model, prior)
    theta, density = unknown.symbol, prior_density(prior, model, unknown)
    log_prior = varying_terms(logarithm(density), theta)
    work.main, work.bare = "map", True
    describe_model(work, model)
    work.read("prior", text_of(prior.written))
    state_formulas(work, model, list(filter(None, [as_product(model)])))
    state_density(work, varying_factors(density, theta), None, theta)
    state_substitution(work, unknown)
    state_log_posterior(work, varying_terms(unknown.put_into(model.formula) + log_prior, theta), theta)

    tried = trials(model, unknown, prior)
    score, prior_slope = tidied(with_fixed_values(model, score_in(model, unknown))), derivative(log_prior, theta.name)
    allowed = Ends(*(stop.formula for stop in stops.ends(tried[0].likelihood, unknown.parameter)))
    within, slope = _within_prior(allowed, prior, unknown), gathered(score + prior_slope, theta)
    with_prior = [replace(trial, log_prior=log_prior) for trial in tried]
    posterior = _posterior(work, model, slope, within, with_prior)
    mode = _mode(slope, within, with_prior)
    _state_mode(work, model, unknown, slope, mode)
    if mode:
        work.conclude(Sym(hat(theta.name)), None, posterior, mode.formula)
    mle = _mode(score, allowed, tried)
    answer(work, ("mle", unknown.name), model, mle and mle.formula)
    if mode and mle and not prior.vague:
        _state_limit(work, prior, prior_slope, theta, mle.formula)


def _unknown(model: Model, prior: Prior) -> UnknownParameter:
    if prior.table or not (prior.vague or prior.kind == TYPED) or len(unknowns := unknowns_of(model, prior)) > 1:
        raise InputError("--derive takes one unknown, with a density for its prior. For any other, give data.")
    letters = [parameter.symbol for parameter in prior.lettered.parameters] if prior.lettered else []
    taken = {*symbols(model.formula), unknowns[0].symbol.name, "n", "i"}
    if clash := [letter for letter in letters if letter in taken]:
        raise InputError(f"--prior has the letter {listing(clash)}, which the likelihood uses. Choose another.")
    return unknowns[0]


def _within_prior(allowed: Ends, prior: Prior, unknown: UnknownParameter) -> Ends:
    """The part of the range in which the prior is above 0."""
    if prior.lettered is None:
        return allowed

    def tighter(own: Expr, other: Expr, side: int) -> Expr:
        if not (symbols(own) or symbols(other)):
            return max(own, other, key=lambda end: side * end.value)
        loosest = Num(-side * INF), Num(unknown.parameter.domain.low if side > 0 else unknown.parameter.domain.high)
        if own in loosest or other in loosest:
            return own if symbols(own) else other
        return (ops.maximum if side > 0 else ops.minimum)(other, own)

    (piece,) = prior.lettered.law.pieces
    return Ends(tighter(allowed.low, piece.low, 1), tighter(allowed.high, piece.high, -1))


def _posterior(work: Work, model: Model, slope: Expr, within: Ends, tried: list[MadeUpCase]) -> Cell:
    """Answer `conjugate`, if the posterior is of a known family, and return that in words."""
    theta = tried[0].unknown.symbol
    found = recognised(slope, theta, *within) if is_plain(slope, theta) else None
    if found is None:
        return None
    kernel, parameters = found[0], {name: simplified(formula) for name, formula in found[1].items()}
    if not _always(trial.has_law(kernel.family, parameters) for trial in tried):
        return None
    letters = {name: Sym(letter) for name, letter in kernel.letters.items()}
    values = [ops.equals(letters[name], formula) for name, formula in parameters.items()]
    remark = say("{} has the form of that density, with {}.", ops.exp(OBJECTIVE), listed(values))
    work.state("Posterior", distributed(theta, kernel.written(letters)), remark=remark)
    for name, formula in parameters.items():
        answer(work, ("conjugate", name), model, formula)
    return say("The posterior is {}.", kernel.written(parameters))


def _always(verdicts: Iterable[bool | None]) -> bool:
    """Whether a formula held on every trial that could test it, and there were several."""
    made = [verdict for verdict in verdicts if verdict is not None]
    return len(made) > 1 and all(made)


class Mode(NamedTuple):
    """Where a density is greatest, and what kind of place that is."""

    formula: Expr
    kind: Literal["root", "end", "corner"]


def _mode(slope: Expr, within: Ends, tried: list[MadeUpCase]) -> Mode | None:
    """The first candidate that is the highest point in every trial."""
    candidates = _candidates(slope, within, tried)
    return next((one for one in candidates if _always(trial.is_mode(one.formula, *within) for trial in tried)), None)


def _candidates(slope: Expr, within: Ends, tried: list[MadeUpCase]) -> Iterator[Mode]:
    """An end, if every term of the slope has one sign. Otherwise its roots, or a corner between two of them."""
    unknown, theta = tried[0].unknown, tried[0].unknown.symbol
    if not is_plain(slope, theta):
        yield from (Mode(_clamped(peak, within, unknown), "corner") for peak in _beside_corner(slope, theta))
        return
    signs = {sign for trial in tried for sign in trial.signs(slope, *within)}
    if signs in ({1}, {-1}):
        yield Mode(within.high if signs == {1} else within.low, "end")
    yield from (Mode(_clamped(root, within, unknown), "root") for root in _roots(slope, theta, within))


def _beside_corner(slope: Expr, theta: Sym) -> Iterator[Expr]:
    """Where the slope has one jump: the root that lies on its own side of it, or else the corner itself."""
    jumps = {node for node in nodes(slope) if isinstance(node, Call) and node.name == "sign"}
    if len(jumps) != 1:
        return
    (jump,) = jumps
    equations = swapped(slope, {jump: Num(1)}), swapped(slope, {jump: Num(-1)}), jump.args[0]
    if all(is_plain(equation, theta) for equation in equations):
        for above, below, corner in product(*(roots(equation, theta.name) for equation in equations)):
            yield ops.maximum(simplified(above), ops.minimum(simplified(below), corner))


def _roots(slope: Expr, theta: Sym, within: Ends) -> list[Expr]:
    """Those of a known family's slope are as a textbook has them. Any others are solved for."""
    if found := recognised(slope, theta, *within):
        kernel, parameters = found
        return [tidied(kernel.mode(*map(simplified, parameters.values())))]
    return [simplified(root) for root in roots(tree(numerators(slope)), theta.name)]


def _clamped(root: Expr, within: Ends, unknown: UnknownParameter) -> Expr:
    """The root, held within those ends that the data or the prior have set."""
    domain = unknown.parameter.domain
    root = root if within.low == Num(domain.low) else ops.maximum(within.low, root)
    return root if within.high == Num(domain.high) else ops.minimum(within.high, root)


def _state_mode(work: Work, model: Model, unknown: UnknownParameter, slope: Expr, mode: Mode | None) -> None:
    theta, partial = unknown.symbol, ops.partial(OBJECTIVE, unknown.symbol)
    answer(work, ("map", unknown.name), model, mode and mode.formula)
    if mode is None:
        work.state("Derivative, set to zero", partial, slope, 0)
        answer(work, ("score", unknown.name), model, slope)
        work.note("No closed form was found for the MAP of {}: with data, it is found numerically.", theta)
        meaning = "It is the highest of this equation's roots, and of any ends or corners."
        work.conclude(say("For the MAP of {}", theta), ops.equals(slope, 0), meaning)
        return
    if mode.kind == "root":
        second = ops.equals(Sym("g″"), derivative(slope, theta.name))
        remarks = [say("So {}.", without_denominators(slope)), say("It is a maximum where {} < 0.", second)]
        work.state("Derivative, set to zero", partial, slope, 0, remark=sentences(remarks))
    else:
        work.state("Derivative", partial, slope)
    domain = unknown.parameter.domain
    why = _WHY[mode.kind] if mode.kind != "root" or is_finite(domain.low) or is_finite(domain.high) else None
    work.state("MAP: the posterior's mode", hat(theta.name), mode.formula, remark=why)


def _state_limit(work: Work, prior: Prior, prior_slope: Expr, theta: Sym, mle: Expr) -> None:
    """The mode tends to the MLE as the prior flattens."""
    assert prior.lettered
    (piece,) = prior.lettered.law.pieces
    found = recognised(prior_slope, theta, piece.low, piece.high)
    limits = _flattening(*found) if found else []
    how = say(" as {}", listed(limits)) if limits else ""
    remark = say("The prior's terms drop out of the derivative{}, which leaves the MLE.", how)
    work.state("As the prior flattens", _TENDS(Sym(hat(theta.name)), mle), remark=remark)


def _flattening(kernel: Kernel, parameters: Mapping[str, Expr]) -> list[Cell]:
    """What a prior's letters tend to. A normal's mean plays no part."""
    limits = {name: limit for name, limit in zip(parameters, kernel.flat, strict=True) if name != "mean"}
    shortest = {name: simplified(parameters[name]) for name in limits}
    return [_TENDS(shortest[name], limits[name]) for name in limits] if all(map(symbols, shortest.values())) else []
