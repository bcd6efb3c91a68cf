"""`mle --derive`: an estimator with no data, and then how good it is."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from probcli.core.calc.language.trees import VAR, E
from probcli.core.families.estimator import X, total
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import as_line, tidied
from probcli.core.formula.calculus import derivative
from probcli.core.formula.expr import Call, Expr, Num, Sym, rewrite, swapped, symbols
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.mle.derivation import describe_model, estimate_title, hatted, second
from probcli.core.mle.derive.answers import answer, as_sums, with_fixed_values
from probcli.core.mle.derive.estimator import derive_estimator
from probcli.core.mle.derive.expectations import Expectations
from probcli.core.mle.derive.moments import MomentEquations
from probcli.core.mle.derive.sampling import sampling
from probcli.core.mle.model import Model, Z
from probcli.core.mle.report import hat
from probcli.core.mle.sums import statistics_in
from probcli.core.mle.typed.integrals import closed_total
from probcli.core.mle.typed.pieces import DensityPiece
from probcli.core.numeric.clock import time_limit
from probcli.core.numeric.real import INF
from probcli.core.solution.answers import Path
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

# For an estimator's moments, and again for the information. A formula that takes longer is left out.
_SECONDS = 8
_INFORMATION = "Information in one observation"
_MOMENTS = ("expectation", "bias", "sampling_variance", "mse")
_QUALITIES = (*_MOMENTS, "unbiased", "unbiasing_factor")


def derive_without_data(work: Work, model: Model, by_moments: bool) -> None:
    """The whole solution: the estimator, by likelihood or by moments, and then its bias and variance."""
    work.main, work.bare = "estimate", True
    describe_model(work, model)
    equations = MomentEquations(model) if by_moments else None
    law = equations.law if equations else Expectations(model)
    shown = _by_moments(work, equations) if equations else derive_estimator(work, law)
    statistics: dict[Expr, Expr] = {match.symbol: match.statistic for match in equations.matches} if equations else {}
    spelled = _in_the_data_alone(model, {p: swapped(formula, statistics) for p, formula in shown.items()})
    for parameter in model.free:
        _conclude(work, model, parameter, shown.get(parameter), spelled.get(parameter))
    for parameter, estimator in spelled.items():
        work.part(_QUALITIES, partial(_judge_in_time, work, law, parameter, estimator, not by_moments))
    if not by_moments:
        work.part(["information"], lambda: _state_information(work, law))


def _by_moments(work: Work, equations: MomentEquations) -> dict[Parameter, Expr]:
    """The steps of the method of moments. Returns the formulas, if there is just one solution."""
    model = equations.model
    equations.state(work)
    if len(equations.solutions) != 1:
        how_many = "several solutions" if equations.solutions else "no solution in closed form"
        work.note("The moment equations have {}. With data, the one that fits is found.", how_many)
        return {}
    found = {p: equations.law.simplified(equations.solutions[0][p.symbol]) for p in model.free}
    for parameter, root in found.items():
        work.state(estimate_title(parameter), hat(parameter.symbol), root)
    return found


def _in_the_data_alone(model: Model, found: Mapping[Parameter, Expr]) -> dict[Parameter, Expr]:
    """Each estimator with those before it put in. One that rests on a parameter with no formula is left out."""
    unknowns, spelled = {parameter.symbol for parameter in model.free}, dict[Parameter, Expr]()
    for parameter, formula in found.items():
        formula = swapped(formula, {Sym(earlier.symbol): estimator for earlier, estimator in spelled.items()})
        if unknowns.isdisjoint(symbols(formula)):
            spelled[parameter] = as_sums(model, formula)
    return spelled


def _flattened(model: Model, formula: Expr) -> Expr:
    """With no sum inside another, where multiplying out removes it: Σ (xᵢ − x̄)² is Σ xᵢ² − (Σ xᵢ)²/n."""
    outer = [call for call in statistics_in([formula]) if call.operator is total and statistics_in(call.args)]
    if not outer:
        return formula
    slots: dict[Expr, Expr] = {inner: Sym(f"#{k}") for k, inner in enumerate(statistics_in(outer[0].args))}
    opened = model.opened_sum(swapped(outer[0].args[0], slots))
    return swapped(formula, {outer[0]: tidied(swapped(opened, {slot: inner for inner, slot in slots.items()}))})


def _conclude(work: Work, model: Model, parameter: Parameter, shown: Expr | None, spelled: Expr | None) -> None:
    """Answer `estimate`. The formula as `shown` may use other estimates; as `spelled` it holds only the data."""
    symbol = Sym(hat(parameter.symbol))
    flat = spelled and _flattened(model, spelled)
    answer(work, ("estimate", parameter.name), model, flat)
    if parameter.name == model.estimator.form:
        own, form = model.family.spelling(parameter.name)
        answer(work, ("estimate", own.name), model, flat and form.to_parameter(flat))
    if shown is None:
        work.conclude(say("{}", symbol), "no closed form; it solves the equations above")
        return
    work.conclude(symbol, with_fixed_values(model, hatted(model, shown)))


def _judge_in_time(work: Work, law: Expectations, parameter: Parameter, estimator: Expr, is_mle: bool) -> None:
    """How good the estimator is: by its moments, or where those have no closed form by what else is known."""
    symbol = Sym(hat(parameter.symbol))
    work.heading("How good {} is", symbol)
    try:
        with work.undone_on(NoClosedForm), time_limit(_SECONDS, NoClosedForm()):
            _judge(work, law, parameter, estimator)
    except NoClosedForm:
        work.note("No closed form was found for the mean and variance of {}.", symbol)
        for name in _MOMENTS:
            answer(work, (name, parameter.name), law.model, None)
        _without_moments(work, law, parameter, is_mle)


def _without_moments(work: Work, law: Expectations, parameter: Parameter, is_mle: bool) -> None:
    """Any unbiased estimator that the family's record has, and for a lone unknown the variance in large samples."""
    model, truth = law.model, Sym(parameter.symbol)
    if len(model.free) > 1:
        return
    if unbiased := model.formulas(model.estimator.unbiased).get(parameter):
        work.state("An unbiased estimator", E(unbiased), truth)
        answer(work, ("unbiased", parameter.name), model, unbiased)
        work.conclude(say("Unbiased for {}", truth), with_fixed_values(model, unbiased), "given at least two successes")
    if is_mle and (information := _information(law, parameter)):
        left, variance = VAR(Sym(hat(truth.name))), law.simplified(1 / (model.size * information))
        about = ops.RELATIONS["≈"](left, 1 / (model.size * Sym(f"I({truth.name})")))
        remark = say("Here {} is the information in one observation.", ops.equals(Sym(f"I({truth.name})"), information))
        work.state("Variance in large samples", about, variance, remark=remark)


def _judge(work: Work, law: Expectations, parameter: Parameter, estimator: Expr) -> None:
    """The estimator's mean, bias, variance and MSE, and what removes a bias."""
    model, truth, symbol = law.model, Sym(parameter.symbol), Sym(hat(parameter.symbol))
    flat = _flattened(model, estimator)
    try:
        with work.undone_on(NoClosedForm):
            found = sampling(work, law, estimator, symbol)
    except NoClosedForm:
        found = sampling(work, law, flat, symbol)

    def record(name: str, title: str, left: Expr, links: list[Expr]) -> Expr:
        final = _answered(work, law, (name, parameter.name), title, [left, *links])
        condition = law.condition(final)
        work.conclude(left, final, condition and say("for {}", condition))
        return links[-1]

    mean = record("expectation", "Mean of the estimator", E(symbol), found.mean)
    bias = record("bias", "Bias", Sym(f"bias({symbol.name})"), [E(symbol) - truth, law.simplified(mean - truth)])
    if found.variance:
        spread = record("sampling_variance", "Variance of the estimator", VAR(symbol), found.variance)
        links = [VAR(symbol) + Sym("bias") ** 2, law.simplified(spread + bias**2)]
        record("mse", "Mean squared error", Sym(f"MSE({symbol.name})"), links)
    if bias != Num(0):
        _unbias(work, law, parameter, mean, flat)


def _answered(work: Work, law: Expectations, name: Path, title: str, chain: list[Expr]) -> Expr:
    """A step whose last link is the answer of this name. Returns that, with the values of --fix put in."""
    work.state(title, *chain, id=".".join(name))
    final = law.simplified(with_fixed_values(law.model, chain[-1]))
    answer(work, name, law.model, final)
    return final


def _unbias(work: Work, law: Expectations, parameter: Parameter, mean: Expr, estimator: Expr) -> None:
    """If the mean is linear in the parameter, undoing that line gives an unbiased estimator."""
    model, truth, symbol = law.model, Sym(parameter.symbol), Sym(hat(parameter.symbol))
    if (line := as_line(mean, truth.name)) is None:
        return
    slope, intercept = map(law.simplified, line)
    if not (law.is_constant(intercept) and law.is_constant(slope)) or slope == Num(0):
        return
    factor = law.simplified(1 / slope)
    corrected = tidied(symbol - intercept) if factor == Num(1) else factor * tidied(symbol - intercept)
    work.state("The bias removed", E(corrected), truth)
    if intercept == Num(0):
        answer(work, ("unbiasing_factor", parameter.name), model, factor)
    answer(work, ("unbiased", parameter.name), model, swapped(corrected, {symbol: estimator}))
    work.conclude(say("Unbiased for {}", truth), with_fixed_values(model, corrected))


def _state_information(work: Work, law: Expectations) -> None:
    """Answer `information`, for each parameter that has one in closed form."""
    model = law.model
    for parameter in model.free:
        if found := _information(law, parameter):
            left = Sym(f"I({parameter.symbol})")
            links = [] if parameter in model.corners else [-E(second(parameter, parameter)) / model.size]
            final = _answered(work, law, ("information", parameter.name), _INFORMATION, [left, *links, found])
            work.conclude(left, final, "the information in one observation")


def _information(law: Expectations, parameter: Parameter) -> Expr | None:
    """Fisher's information in one observation. A letter that moves an end of a piece or a corner has none."""
    model = law.model
    if parameter in model.corners:
        return law.simplified(swapped(model.corners[parameter], {model.size: Num(1)}))
    places = [*(end for piece in law.law.pieces for end in (piece.low, piece.high)), *model.moving_corners]
    if parameter.domain.whole or any(parameter.symbol in symbols(place) for place in places):
        return None

    def of_one(node: Expr) -> Expr | None:
        if isinstance(node, Call) and node.operator is total:
            return _standard_mean(law, node.args[0]) if model.standard else law.mean(node.args[0])
        return Num(1) if node == model.size else None

    with suppress(NoClosedForm), time_limit(_SECONDS / 2, NoClosedForm()):
        curvature = model.partial(parameter, parameter)
        return law.simplified(tidied(-rewrite(curvature if model.standard else as_sums(model, curvature), of_one)))
    return None


def _standard_mean(law: Expectations, term: Expr) -> Expr:
    """The mean of a term in zᵢ, integrated over z itself, which leaves the location and the scale out of it."""
    assert law.model.standard
    per_z = law.model.density / derivative(law.model.standard, X.name)
    integrand = law.simplified(swapped(term * per_z, {Z: X}))
    return closed_total([DensityPiece(Num(-INF), Num(INF), integrand)], False, law.points, law.positive)
