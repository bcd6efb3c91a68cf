"""The working of a fit: the likelihood, its logarithm, each derivative set to zero, and the solution."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import combinations_with_replacement

from probcli.core.dist.steps import new_legends, sentences
from probcli.core.families.estimator import EVENTS, X, greatest, least, total
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import tidied
from probcli.core.formula.expr import Expr, Operator, Sym, evaluate, length, swapped, symbols
from probcli.core.formula.notation import text_of
from probcli.core.mle.fit import Fit, is_level
from probcli.core.mle.forms import cleared, closed_form, multiplied_out, with_whole_numbers
from probcli.core.mle.iterations import place_of, state_iterations
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import EXPOSURE, Model, Z
from probcli.core.mle.report import hat
from probcli.core.mle.sums import CENSORED, OBSERVED, is_of_data, statistics_in
from probcli.core.mle.typed.family import LETTER, TypedFamily
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Remark, Table, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

ELL = Sym("ℓ")
HESSIAN = "It is a maximum, as the Hessian is negative definite there: {}."

# In nodes. A longer formula for an estimate, such as a quadratic's root, is shown with its numbers in.
_LONGEST_SHOWN = 40
_MOST_VALUES_LISTED = 12
_COUNTED = {"proportion": "successes", "poisson": "events"}
_CENSORING = (
    "δᵢ is 1 if xᵢ was observed, and 0 if the value is only known to exceed it, which has probability "
    "S(xᵢ) = P(X > xᵢ). The density is {}."
)
_AT_THE_MEDIAN = "Each value above adds 1 and each below takes 1 away, so the sum changes sign at the median."


def hats(model: Model) -> dict[str, str]:
    """The symbol of each free parameter's estimate, by the parameter's own."""
    return {parameter.symbol: hat(parameter.symbol) for parameter in model.free}


def hatted(model: Model, formula: Expr) -> Expr:
    """The formula with each free parameter written as its estimate."""
    return swapped(formula, {Sym(own): Sym(estimate) for own, estimate in hats(model).items()})


def at_estimate(fit: Fit, formula: Expr) -> Expr:
    """A formula in the parameters and the data's sums, with the fit's values, for `work.let`."""
    return fit.likelihood.bind(formula, fit.values, hats(fit.likelihood.model))


def describe_model(work: Work, model: Model) -> None:
    """Record a model that comes with no data."""
    _describe_family(work, model)
    _describe_held(work, model)
    if model.counts and model.law.is_table:
        work.explain("{} are how often each value occurs.", listed(list(model.counts.values())))
    elif model.counts:
        counts = [say("{} have {}", count, _condition(inside)) for inside, count in model.counts.items()]
        work.explain("Of the n values, {}.", listed(counts))


def _condition(indicator: Expr) -> str:
    """What an indicator indicates, in words: xᵢ < 1."""
    return text_of(indicator).removeprefix("I(").removesuffix(")")


def _describe_family(work: Work, model: Model) -> None:
    """Record the family; of a typed model also the ranges of its letters, and any constant that was found."""
    family = model.family
    if not isinstance(family, TypedFamily):
        work.read("family", f"{family.name}, counting {family.counting}" if family.counting else family.name)
        return
    work.read("family", family.name, "model", typeset=family.written)
    for parameter in model.free:
        if parameter.domain.whole or is_finite(parameter.domain.low) or is_finite(parameter.domain.high):
            work.read(f"range of {parameter.name}", parameter.domain.words.replace("-", "−"), f"{parameter.symbol} is")
    if model.law.constant:
        work.note("For its total to be 1, the formula is taken with the constant factor {}.", model.law.constant)


def describe(work: Work, likelihood: Likelihood) -> None:
    """Record the family, the size of the data and what is held."""
    model = likelihood.model
    _describe_family(work, model)
    if not model.single:
        work.given("observations", model.size.name, likelihood.n)
    if counted := _COUNTED.get(model.estimator.intervals):
        work.given(counted, "Σ xᵢ", likelihood.value_of(total(X)))
    if sample := likelihood.summary:
        work.given("sample_mean", "x̄", sample.centre, "sample mean")
        if sample.sd is not None:
            work.given("sample_sd", "s", sample.sd, "sample sd")
    if model.exposure is not None:
        work.given("exposure", EXPOSURE.name, model.exposure)
    for inside, count in model.counts.items():
        which = "" if model.law.is_table else f"with {_condition(inside)}:"
        work.given(count.name, count.name, likelihood.known({})[count.name], which or "count")
    if model.censored:
        work.given("uncensored", EVENTS.name, likelihood.sums.events, "not censored")
    _describe_held(work, model)


def list_values(work: Work, likelihood: Likelihood) -> None:
    """Record the observations themselves, if they are few."""
    sample = likelihood.sums.sample
    if sample.exact and not (sample.weighted or likelihood.model.censored) and sample.n <= _MOST_VALUES_LISTED:
        work.read("values", list(sample.values(likelihood.sums.column)))


def _describe_held(work: Work, model: Model) -> None:
    for parameter in model.parameters:
        if parameter.name in model.lettered:
            work.read(parameter.name, "known", f"{parameter.symbol} is")
        elif parameter.name in model.fixed:
            label = "known" if parameter.meaning == LETTER else f"known {parameter.meaning.removeprefix('the ')}"
            work.given(parameter.name, parameter.symbol, model.fixed[parameter.name], label.partition(",")[0])


def state_formulas(work: Work, model: Model, products: Sequence[Expr], with_log: bool = True) -> None:
    """The first two steps: the likelihood, which ends in these `products`, and its logarithm.

    Without `with_log`, the second is left to the full working.
    """
    unknowns = [Sym(parameter.symbol) for parameter in model.free]
    mass = Operator("P" if model.family.discrete else "f")(X)
    remarks: list[Cell] = []
    if model.censored:
        chain: list[Expr] = [ops.big_product(mass**OBSERVED * Operator("S")(X) ** (1 - OBSERVED))]
        remarks.append(say(_CENSORING, ops.equals(mass, model.density)))
    elif model.single:
        chain = [mass, model.density, *products[1:]]
    else:
        chain = [ops.big_product(mass if model.counts and products else model.density), *products]
    if model.standard:
        remarks.append(say("Here {}.", ops.equals(Z, model.standard)))
    if conditions := _within_support(model):
        remarks.append(say("That is for {}. Otherwise a value is impossible, and L is 0.", listed(conditions)))
    work.state("Likelihood", Operator("L")(*unknowns), *chain, remark=sentences(remarks))
    with nullcontext() if with_log else work.aside():
        work.state("Log-likelihood", Operator("ℓ")(*unknowns), model.formula)


def _within_support(model: Model) -> list[Cell]:
    """What the data ask of the ends of the support, where those are unknown."""
    unknowns = {parameter.symbol for parameter in model.free}
    low, high = model.support
    sides = [(low, ops.RELATIONS["<="](low, least(X))), (high, ops.RELATIONS[">="](high, greatest(X)))]
    return [] if model.censored else [holds for end, holds in sides if not unknowns.isdisjoint(symbols(end))]


def state_likelihood(work: Work, likelihood: Likelihood, with_log: bool = True) -> None:
    """The likelihood and its logarithm, and the sums of the data that they hold."""
    products = multiplied_out(likelihood)
    state_formulas(work, likelihood.model, products, with_log)
    if len(products) < 2:
        work.show(lambda: _summary(likelihood))


def _summary(likelihood: Likelihood) -> Remark | None:
    """The sums that hold no parameter. If there are no others, they are all that the data have to say."""
    sums = statistics_in([likelihood.model.formula])
    plain = [call for call in sums if is_of_data(call)]
    if not plain:
        return None
    values = listed([ops.equals(call, value) for call, value in zip(plain, likelihood.values(plain), strict=True)])
    sufficient = len(plain) == len(sums) and not likelihood.model.edges
    return Remark(say("The data enter the likelihood only through {}." if sufficient else "In these data {}.", values))


def derive(work: Work, likelihood: Likelihood, fit: Fit, in_brief: bool = False) -> None:
    """The givens, and every step from the likelihood to the estimate. `in_brief`, the calculus is an aside."""
    describe(work, likelihood)
    with work.aside("likelihood") if in_brief else nullcontext():
        state_likelihood(work, likelihood)
        _solve_for_each(work, fit)
        if fit.path:
            state_iterations(work, fit)
        else:
            work.show(lambda: _why_a_maximum(fit))
    if not fit.path:
        work.show(lambda: _terms(fit))


def _solve_for_each(work: Work, fit: Fit) -> None:
    """For each parameter: what its derivative says, and the estimate if there is a formula for it."""
    likelihood = fit.likelihood
    for parameter in dict.fromkeys([*fit.solved, *likelihood.free]):
        reason = None
        if parameter in fit.edges:
            reason = state_edge(work, fit, parameter)
        elif fit.is_on_boundary(parameter):
            why = "With these data ℓ rises all the way to the end of the parameter's range, so the maximum is there."
            _state_derivative(work, parameter, _score(likelihood.model, parameter), why)
        else:
            state_score(work, likelihood.model, parameter, _solved_for(fit, parameter))
        if parameter in fit.solved or reason:
            work.let(hat(parameter.symbol), _bound_estimate(fit, parameter), estimate_title(parameter), remark=reason)


def _bound_estimate(fit: Fit, parameter: Parameter) -> Expr:
    """An estimate's formula with its numbers. That of a summary is in the x̄ and s that were given."""
    likelihood, sample = fit.likelihood, fit.likelihood.summary
    if parameter not in fit.solved:
        return Sym(
            f"the {'least' if fit.edges[parameter] < 0 else 'greatest'} observed value", fit.values[parameter.name]
        )
    if length(fit.solved[parameter]) > _LONGEST_SHOWN and (in_numbers := closed_form(fit, parameter)):
        return in_numbers
    if sample is None:
        return at_estimate(fit, fit.solved[parameter])
    n, centre = Sym("n", sample.n), Sym("x̄", sample.centre)
    if parameter is likelihood.model.parameters[0]:
        return centre
    spread = (n - 1) * Sym("s", sample.sd) ** 2 / n
    return spread + (centre - Sym("μ", likelihood.fixed["mean"])) ** 2 if likelihood.fixed else spread


def tell_of_ties(work: Work, fit: Fit) -> None:
    """Note any other values at which the likelihood is as high."""
    model = fit.likelihood.model
    for parameter in model.corners:
        low, high = fit.likelihood.sums.middle
        if low != high and not model.censored:
            work.note("Every {} from {} to {} is equally likely; the midpoint is given.", parameter.name, low, high)
    for parameter, ends in fit.ties.items():
        low, high = fit.likelihood.values(ends)
        if low != high:
            work.note("The estimate is not unique: {} from {} to {} is as likely.", parameter.name, low, high)
    for place in (place_of(fit, point) for point, height in fit.rivals if is_level(fit.loglik, height)):
        work.note("The estimate is not unique: the likelihood has an equally high peak at {}.", place)


def _noun(parameter: Parameter) -> str:
    """What a step's title calls the parameter."""
    if parameter.meaning == LETTER:
        return parameter.symbol
    word = "location" if parameter.name == "loc" else parameter.name
    return f"the {word}" if word in ("mean", "variance", "rate", "shape", "scale", "location") else word


def estimate_title(parameter: Parameter) -> str:
    """The title of the step that gives a parameter's estimate."""
    return f"Estimate of {_noun(parameter)}"


def _score(model: Model, parameter: Parameter) -> Expr:
    """The derivative of ℓ, to be shown. That of a tail with no formula is left as a derivative."""
    score = model.partial(parameter)
    if model.numerical_part:
        return score + total(CENSORED * ops.partial(model.log_survival, Sym(parameter.symbol)))
    return score


def _state_derivative(work: Work, parameter: Parameter, formula: Expr, remark: Cell = None) -> None:
    work.state(f"Derivative in {_noun(parameter)}", ops.partial(ELL, Sym(parameter.symbol)), formula, remark=remark)


def state_edge(work: Work, fit: Fit, parameter: Parameter) -> Cell:
    """For an estimate at which ℓ has no rounded peak: the sign of the slope, if that settles it. Returns the reason."""
    model, side, symbol = fit.likelihood.model, fit.edges[parameter], Sym(parameter.symbol)
    if parameter in fit.reasons:
        return fit.reasons[parameter]
    relation, trend, room = ("<", "falls", "small") if side > 0 else (">", "rises", "large")
    if not (parameter.domain.whole or model.censored):
        _state_derivative(work, parameter, ops.RELATIONS[relation](_score(model, parameter), 0))
    return say("ℓ {} as {} grows, so it is greatest when {} is as {} as the data allow.", trend, symbol, symbol, room)


def state_score(work: Work, model: Model, parameter: Parameter, next_line: Expr | None) -> None:
    """The score equation, and the `next_line` of its solution, if there is one."""
    score, left = _score(model, parameter), ops.partial(ELL, Sym(parameter.symbol))
    has_corners = parameter in model.corners and not model.censored
    remarks = [next_line and say("So {}.", next_line), *new_legends(work, score), has_corners and _AT_THE_MEDIAN]
    work.state(f"Derivative in {_noun(parameter)}, set to zero", left, score, 0, remark=sentences(remarks))


def _solved_for(fit: Fit, parameter: Parameter) -> Expr | None:
    """The next line of the score equation. One equation of an iterative fit can often be solved for its parameter."""
    model = fit.likelihood.model
    if parameter in fit.solved:
        return cleared(model, parameter, fit.likelihood)
    if parameter in model.solved and (model.estimator.censored or not model.censored):
        return ops.equals(Sym(parameter.symbol), model.solved[parameter])
    return None


def _why_a_maximum(fit: Fit) -> Remark | None:
    """The second-derivative test, at the estimate."""
    likelihood, smooth = fit.likelihood, fit.smooth
    if len(smooth) == 1:
        formula = tidied(with_whole_numbers(likelihood.model.partial(*smooth * 2), likelihood))
        return Remark(say("It is a maximum, as {} < 0 there.", ops.equals(second(*smooth * 2), formula)))
    pairs = list(combinations_with_replacement(smooth, 2))
    found = likelihood.values([likelihood.model.partial(*pair) for pair in pairs], fit.values)
    entries = [say("{} is {}", second(*pair), 0 if is_level(x, 0) else x) for pair, x in zip(pairs, found, strict=True)]
    return Remark(say(HESSIAN, listed(entries))) if pairs else None


def second(first: Parameter, other: Parameter) -> Sym:
    """The symbol of a second derivative of ℓ."""
    a, b = (f"({p.symbol})" if len(p.symbol) > 1 else p.symbol for p in (first, other))
    return Sym(f"∂²ℓ/∂{a}²" if first is other else f"∂²ℓ/∂{a}∂{b}")


def _terms(fit: Fit) -> Table | None:
    """What the estimates' sums add up, value by value."""
    likelihood, rows = fit.likelihood, fit.likelihood.sums.rows
    summands = [call.args[0] for call in statistics_in(fit.solved.values()) if call.operator is total]
    columns = list(dict.fromkeys([X, *summands]))
    if not rows or columns == [X]:
        return None
    known, counted = likelihood.known(fit.values), max(rows.values()) > 1

    def row(key: tuple[Number, bool]) -> list[Cell]:
        return [rows[key] if counted else "", *(evaluate(column, known | {X.name: key[0]}) for column in columns)]

    header: list[Cell] = ["Times" if counted else "", *(hatted(likelihood.model, column) for column in columns)]
    footer: list[Cell] = ["Σ", *likelihood.values(list(map(total, columns)), fit.values)]
    return table("The terms of the sums", header, list(rows), row, footer)
