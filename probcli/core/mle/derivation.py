"""The working of a fit: the likelihood, its logarithm, each derivative set to zero, and the solution."""

from collections.abc import Mapping, Sequence

from probcli.core.dist.steps import sentences
from probcli.core.families.estimator import EVENTS, X, greatest, least, total
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import tidied
from probcli.core.formula.expr import Call, Expr, Operator, Sym, evaluate, nodes, symbols
from probcli.core.formula.notation import text_of
from probcli.core.mle.fit import Fit
from probcli.core.mle.forms import cleared, closed_form, multiplied_out, with_powers, with_whole_numbers
from probcli.core.mle.iterations import place_of, state_iterations
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import EXPOSURE, Model, Z
from probcli.core.mle.report import hat
from probcli.core.mle.solving import length, replaced
from probcli.core.mle.summary import NormalSummary
from probcli.core.mle.sums import CENSORED, OBSERVED, is_of_data, statistics_in
from probcli.core.mle.typed.family import LETTER
from probcli.core.numeric.numbers import is_finite
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, Remark, Table, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

ELL = Sym("ℓ")

# In nodes. A longer formula for an estimate, such as a quadratic's root, is shown with its numbers in.
_LONGEST_SHOWN = 40
_COUNTED = {"proportion": "successes", "poisson": "events"}
_CENSORING = (
    "δᵢ is 1 if xᵢ was observed, and 0 if the value is only known to exceed it, which has probability "
    "S(xᵢ) = P(X > xᵢ). The density is {}."
)
_LEGENDS = {
    "ψ": "ψ is the digamma function, the derivative of ln Γ.",
    "expit": "expit(u) is 1/(1 + exp(−u)).",
    "sign": "Each value above adds 1 and each below takes 1 away, so the sum changes sign at the median.",
}


def hats(likelihood: Likelihood) -> dict[str, str]:
    """The symbol of each free parameter's estimate, by the parameter's own."""
    return {parameter.symbol: hat(parameter.symbol) for parameter in likelihood.free}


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
    return text_of(indicator).removeprefix("I(").removesuffix(")")


def _describe_family(work: Work, model: Model) -> None:
    """Record the family; of a typed model also the ranges of its letters, and any constant that was found."""
    family = model.family
    if not model.is_typed:
        work.read("family", f"{family.name}, counting {family.counting}" if family.counting else family.name)
        return
    work.read("family", family.name, "model")
    for parameter in model.free:
        if parameter.domain.whole or is_finite(parameter.domain.low) or is_finite(parameter.domain.high):
            work.read(f"range of {parameter.name}", parameter.domain.words, f"{parameter.symbol} is")
    if model.law.constant:
        work.note("For its total to be 1, the formula is taken with the constant factor {}.", model.law.constant)


def describe(work: Work, likelihood: Likelihood) -> None:
    """Record the family, the size of the data and what is held."""
    model = likelihood.model
    _describe_family(work, model)
    if not model.single:
        work.given("observations", model.size.name, likelihood.n)
    if counted := _COUNTED.get(model.estimator.intervals):
        work.given(counted, "Σ xᵢ", likelihood.values([total(X)])[0])
    if isinstance(sample := likelihood.sums.sample, NormalSummary):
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


def _describe_held(work: Work, model: Model) -> None:
    for parameter in model.parameters:
        if parameter.name in model.lettered:
            work.read(parameter.name, "known", f"{parameter.symbol} is")
        elif parameter.name in model.fixed:
            work.given(parameter.name, parameter.symbol, model.fixed[parameter.name], f"{parameter.name}, held fixed")


def state_formulas(work: Work, model: Model, products: Sequence[Expr]) -> None:
    """The first two steps: the likelihood, which ends in these `products`, and its logarithm."""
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
    work.state("Log-likelihood", Operator("ℓ")(*unknowns), model.formula)


def _within_support(model: Model) -> list[Cell]:
    """What the data ask of the ends of the support, where those are unknown."""
    unknowns = {parameter.symbol for parameter in model.free}
    low, high = model.support
    sides = [(low, ops.RELATIONS["<="](low, least(X))), (high, ops.RELATIONS[">="](high, greatest(X)))]
    return [] if model.censored else [holds for end, holds in sides if not unknowns.isdisjoint(symbols(end))]


def state_likelihood(work: Work, likelihood: Likelihood) -> None:
    """The likelihood and its logarithm, and the sums of the data that they hold."""
    products = multiplied_out(likelihood)
    state_formulas(work, likelihood.model, products)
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
    return Remark(say("The data enter ℓ only through {}." if sufficient else "In these data {}.", values))


def derive(work: Work, likelihood: Likelihood, fit: Fit) -> None:
    """The givens, and every step from the likelihood to the estimate."""
    describe(work, likelihood)
    state_likelihood(work, likelihood)
    names = hats(likelihood)
    explained = {"sign"} if likelihood.model.censored else set()
    for parameter in dict.fromkeys([*fit.solved, *likelihood.free]):
        if parameter in fit.edges:
            _state_edge(work, fit, parameter)
            continue
        _state_score(work, fit, parameter, explained)
        if parameter in fit.solved:
            work.let(names[parameter.symbol], _bound_estimate(fit, parameter), f"Estimate of {noun(parameter)}")
    if fit.path:
        state_iterations(work, fit)
    else:
        work.show(lambda: _terms(likelihood, fit, names))
    work.show(lambda: _why_a_maximum(fit))


def _bound_estimate(fit: Fit, parameter: Parameter) -> Expr:
    """An estimate's formula with its numbers. That of a summary is in the x̄ and s that were given."""
    likelihood, sample = fit.likelihood, fit.likelihood.sums.sample
    if length(fit.solved[parameter]) > _LONGEST_SHOWN and (in_numbers := closed_form(fit, parameter)):
        return in_numbers
    if not isinstance(sample, NormalSummary):
        return likelihood.bind(fit.solved[parameter], fit.values, hats(likelihood))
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
    for point, height in fit.rivals:
        if real(fit.loglik - height).may_be_zero:
            work.note(
                "The estimate is not unique: the likelihood has an equally high peak at {}.", place_of(fit, point)
            )


def noun(parameter: Parameter) -> str:
    """What a step's title calls the parameter."""
    if parameter.meaning == LETTER:
        return parameter.symbol
    word = "location" if parameter.name == "loc" else parameter.name
    return f"the {word}" if word in ("mean", "variance", "rate", "shape", "scale", "location") else word


def why_at_edge(symbol: str, side: int) -> Cell:
    """Why the maximum is at the least value that the data allow, for a `side` of 1, or for −1 the greatest."""
    trend, room = ("falls", "small") if side > 0 else ("rises", "large")
    return say(
        "ℓ {} as {} grows, so it is greatest when {} is as {} as the data allow.", trend, *[Sym(symbol)] * 2, room
    )


def state_slope(work: Work, model: Model, parameter: Parameter, side: int) -> None:
    """The score of a parameter that ends at an edge, with the sign that it always has."""
    signed = ops.RELATIONS["<" if side > 0 else ">"](with_powers(model.partial(parameter)), 0)
    work.state(f"Derivative in {noun(parameter)}", ops.partial(ELL, Sym(parameter.symbol)), signed)


def _state_edge(work: Work, fit: Fit, parameter: Parameter) -> None:
    likelihood, value = fit.likelihood, fit.values[parameter.name]
    side = fit.edges[parameter]
    if side and parameter not in fit.reasons and likelihood.model.is_typed and not parameter.domain.whole:
        state_slope(work, likelihood.model, parameter, side)
    if parameter in fit.solved:
        formula = likelihood.bind(fit.solved[parameter], fit.values)
    else:
        formula = Sym(f"the {'least' if side < 0 else 'greatest'} observed value", value)
    title = f"Estimate of {noun(parameter)}"
    work.let(
        hat(parameter.symbol), formula, title, remark=fit.reasons.get(parameter) or why_at_edge(parameter.symbol, side)
    )


def _state_score(work: Work, fit: Fit, parameter: Parameter, explained: set[str]) -> None:
    """`explained` holds the functions that a remark has defined already, and is added to."""
    model, symbol = fit.likelihood.model, Sym(parameter.symbol)
    score = with_powers(model.partial(parameter))
    if model.numerical_part:
        score += total(CENSORED * ops.partial(model.log_survival, symbol))
    title = f"Derivative in {noun(parameter)}"
    if fit.is_on_boundary(parameter):
        why = "With these data ℓ rises all the way to the end of the parameter's range, so the maximum is there."
        work.state(title, ops.partial(ELL, symbol), score, remark=why)
        return
    equation = _solved_for(fit, parameter)
    remarks = [say("So {}.", equation)] if equation else []
    work.state(
        f"{title}, set to zero",
        ops.partial(ELL, symbol),
        score,
        0,
        remark=sentences([*remarks, *legends(score, explained)]),
    )


def legends(formula: Expr, explained: set[str]) -> list[str]:
    """What the rarer functions in a formula are, but for those `explained` already. They are added to those."""
    used = dict.fromkeys(node.name for node in nodes(formula) if isinstance(node, Call) and node.name in _LEGENDS)
    new = [name for name in used if name not in explained]
    explained.update(new)
    return [_LEGENDS[name] for name in new]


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
    likelihood, model = fit.likelihood, fit.likelihood.model
    smooth = [parameter for parameter in fit.inner if parameter not in model.corners]
    if not smooth or fit.path:  # Newton's method stops only where ℓ is concave, and its step says so.
        return None
    information = likelihood.slopes(fit.values, smooth)[2]
    curvatures = [say("{} ≈ {}", second(p, p), -information[i][i]) for i, p in enumerate(smooth)]
    if len(smooth) == 1:
        formula = with_powers(with_whole_numbers(model.partial(smooth[0], smooth[0]), likelihood))
        curvature = ops.equals(second(smooth[0], smooth[0]), tidied(formula))
        return Remark(say("It is a maximum, as {} < 0 there.", curvature))
    return Remark(say("It is a maximum, as the Hessian is negative definite there: {}.", listed(curvatures)))


def second(first: Parameter, other: Parameter) -> Sym:
    """The symbol of a second derivative of ℓ."""
    a, b = (f"({p.symbol})" if len(p.symbol) > 1 else p.symbol for p in (first, other))
    return Sym(f"∂²ℓ/∂{a}²" if first is other else f"∂²ℓ/∂{a}∂{b}")


def _summands(fit: Fit) -> list[Expr]:
    """What the estimates' formulas sum over the data, other than the values themselves."""
    return [call.args[0] for call in statistics_in(fit.solved.values()) if call.operator is total and call != total(X)]


def _terms(likelihood: Likelihood, fit: Fit, names: Mapping[str, str]) -> Table | None:
    """What the estimates' sums add up, value by value."""
    rows = likelihood.sums.rows
    summands = _summands(fit)
    if not rows or not summands:
        return None
    known, counted = likelihood.known(fit.values), max(rows.values()) > 1
    columns = [X, *summands]

    def row(key: tuple[Number, bool]) -> list[Cell]:
        return [rows[key] if counted else "", *(evaluate(column, known | {X.name: key[0]}) for column in columns)]

    hatted = dict(zip(map(Sym, names), map(Sym, names.values()), strict=True))
    header: list[Cell] = ["Times" if counted else "", *(replaced(column, hatted) for column in columns)]
    footer: list[Cell] = ["Σ", *likelihood.values(list(map(total, columns)), fit.values)]
    return table("The terms of the sums", header, list(rows), row, footer)
