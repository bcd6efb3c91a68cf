"""The working of a fit: the likelihood, its logarithm, each derivative set to zero, and the solution."""

from collections.abc import Mapping

from probcli.core.families.estimator import EVENTS, X, total
from probcli.core.families.parameters import Parameter
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, evaluate, nodes, rewrite
from probcli.core.mle.estimate import Fit
from probcli.core.mle.forms import multiplied_out, with_powers
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import EXPOSURE, Z
from probcli.core.mle.report import hat
from probcli.core.mle.sums import CENSORED, OBSERVED, is_of_data, statistics_in
from probcli.core.numeric.numbers import magnitude
from probcli.core.numeric.real import Number, real
from probcli.core.solution.blocks import Cell, Remark, Table, say
from probcli.core.solution.tables import listed, table
from probcli.core.solution.work import Work

ELL = Sym("ℓ")

_COUNTED = {"proportion": "successes", "poisson": "events"}
_LEGENDS = {
    "ψ": "ψ is the digamma function, the derivative of ln Γ.",
    "expit": "expit(u) is 1/(1 + exp(−u)).",
    "sign": "Each value above adds 1 and each below takes 1 away, so the sum changes sign at the median.",
}


def hats(likelihood: Likelihood) -> dict[str, str]:
    return {parameter.symbol: hat(parameter.symbol) for parameter in likelihood.free}


def describe(work: Work, likelihood: Likelihood) -> None:
    """Record the family, the size of the data and what is held."""
    model, family = likelihood.model, likelihood.family
    work.read("family", f"{family.name}, counting {family.counting}" if family.counting else family.name)
    if not model.single:
        work.given("observations", model.size.name, likelihood.n)
    if counted := _COUNTED.get(model.estimator.intervals):
        work.given(counted, "Σ xᵢ", likelihood.values([total(X)])[0])
    if model.exposure is not None:
        work.given("exposure", EXPOSURE.name, model.exposure)
    if model.censored:
        work.given("uncensored", EVENTS.name, likelihood.sums.events, "not censored")
    for parameter in model.parameters:
        if parameter.name in model.fixed:
            work.given(parameter.name, parameter.symbol, model.fixed[parameter.name], f"{parameter.name}, held fixed")


def state_likelihood(work: Work, likelihood: Likelihood) -> None:
    """The first two steps: the likelihood and its logarithm."""
    model = likelihood.model
    unknowns = [Sym(parameter.symbol) for parameter in model.free]
    mass = Operator("P" if model.family.discrete else "f")(X)
    standard = say(" Here {}.", ops.equals(Z, model.standard)) if model.standard else ""
    if model.censored:
        factors = ops.big_product(mass**OBSERVED * Operator("S")(X) ** (1 - OBSERVED))
        remark = say(
            "δᵢ is 1 if xᵢ was observed, and 0 if the value is only known to exceed it, which has probability "
            "S(xᵢ) = P(X > xᵢ). The density is {}.{}",
            ops.equals(mass, model.density),
            standard,
        )
        work.state("Likelihood", Operator("L")(*unknowns), factors, remark=remark)
    else:
        kind = "probabilities" if model.family.discrete else "densities"
        remark = say("The observations are independent, so their {} multiply.{}", kind, standard)
        chain = [ops.big_product(mass), ops.big_product(model.density), *multiplied_out(likelihood)]
        if model.single:
            remark, chain = say("There is one observation, the count xᵢ."), [mass, model.density, *chain[3:]]
        work.state("Likelihood", Operator("L")(*unknowns), *chain, remark=remark)
    why = "The logarithm turns the product into a sum, and has its maximum in the same place."
    work.state("Log-likelihood", Operator("ℓ")(*unknowns), model.formula, remark=why)
    work.show(lambda: _summary(likelihood))


def _summary(likelihood: Likelihood) -> Remark | None:
    """The sums that hold no parameter. If there are no others, they are all that the data have to say."""
    sums = statistics_in([likelihood.model.formula])
    plain = [call for call in sums if is_of_data(call)]
    if not plain or multiplied_out(likelihood):
        return None
    values = listed([ops.equals(call, value) for call, value in zip(plain, likelihood.values(plain), strict=True)])
    sufficient = len(plain) == len(sums) and not likelihood.model.edges
    return Remark(say("The data enter ℓ only through {}." if sufficient else "In these data {}.", values))


def derive(work: Work, likelihood: Likelihood, fit: Fit) -> None:
    describe(work, likelihood)
    state_likelihood(work, likelihood)
    model, names = likelihood.model, hats(likelihood)
    explained = {"sign"} if model.censored else set()
    for parameter in dict.fromkeys([*fit.solved, *model.free]):
        noun, estimate = _noun(parameter), names[parameter.symbol]
        if parameter in fit.edges:
            side = "least" if model.edges[parameter] < 0 else "greatest"
            why = say(
                "No derivative is zero here. ℓ rises as {} moves towards the data, and once it passes the {} value "
                "that value is impossible and L is 0. So the maximum is at the edge.",
                Sym(parameter.symbol),
                side,
            )
            formula = fit.solved.get(parameter, Sym(f"the {side} observed value", fit.values[parameter.name]))
            formula = likelihood.bind(formula, fit.values) if parameter in fit.solved else formula
            work.let(estimate, formula, f"Estimate of {noun}", remark=why)
            continue
        _state_score(work, likelihood, fit, parameter, explained)
        if parameter in fit.solved:
            work.let(estimate, likelihood.bind(fit.solved[parameter], fit.values, names), f"Estimate of {noun}")
    if fit.path:
        _iterations(work, likelihood, fit)
    else:
        work.show(lambda: _terms(likelihood, fit, names))
    for parameter in model.corners:
        low, high = likelihood.sums.middle
        if low != high and not model.censored:
            work.note("Every {} from {} to {} is equally likely; the midpoint is given.", parameter.name, low, high)


def state_maximum(work: Work, likelihood: Likelihood, fit: Fit) -> None:
    """Newton's method shows the maximum in its table instead."""
    if fit.solved:
        formula = likelihood.bind(likelihood.model.formula, fit.values, hats(likelihood))
        work.let("ℓ̂", formula, "Log-likelihood at the maximum")


def _noun(parameter: Parameter) -> str:
    word = "location" if parameter.name == "loc" else parameter.name
    return f"the {word}" if word in ("mean", "variance", "rate", "shape", "scale", "location") else word


def _state_score(work: Work, likelihood: Likelihood, fit: Fit, parameter: Parameter, explained: set[str]) -> None:
    model, symbol = likelihood.model, Sym(parameter.symbol)
    score = with_powers(model.partial(parameter))
    used = [node.name for node in nodes(score) if isinstance(node, Call) and node.name in _LEGENDS]
    legends: list[Cell] = [_LEGENDS[name] for name in dict.fromkeys(used) if name not in explained]
    explained.update(used)
    if model.numerical_part:
        score += total(CENSORED * ops.partial(model.log_survival, symbol))
    title = f"Derivative in {_noun(parameter)}"
    if fit.values[parameter.name] in (parameter.domain.low, parameter.domain.high):
        why = "With these data it never changes sign, so the maximum is at the end of the parameter's range."
        work.state(title, ops.partial(ELL, symbol), score, remark=why)
    else:
        # One equation of an iterative fit can often be solved for its own parameter.
        solution = model.formulas(model.estimator.solved).get(parameter)
        holds = solution and parameter not in fit.solved and (model.estimator.censored or not model.censored)
        parts: list[Cell] = [say("So {}.", ops.equals(symbol, solution))] if solution and holds else []
        remark = say(" ".join(["{}"] * len(parts + legends)), *parts, *legends) if parts or legends else None
        work.state(f"{title}, set to zero", ops.partial(ELL, symbol), score, 0, remark=remark)


def _iterations(work: Work, likelihood: Likelihood, fit: Fit) -> None:
    model = likelihood.model
    moving = [parameter for parameter in model.free if parameter not in fit.edges]
    theta, several = Sym("θ"), len(moving) > 1
    step = Sym("H⁻¹") * Sym("∇ℓ") if several else Sym("ℓ′(θ)") / Sym("ℓ″(θ)")
    remark = say(
        "There is no solution in closed form. {}A positive parameter is stepped on the log scale, and a step is "
        "shortened until ℓ rises.{}",
        "∇ℓ holds the derivatives above, and H the second derivatives. " * several,
        " The derivatives of ln S are taken numerically." * bool(model.numerical_part),
    )
    work.state("Newton's method", Operator("←", None, " ← ", r" \leftarrow ")(theta, theta - step), remark=remark)

    def iterations() -> Table:
        def is_there(index: int) -> bool:
            point = fit.path[index][0]
            gaps = ((point[p.name] - fit.values[p.name], fit.values[p.name]) for p in moving)
            return all(magnitude(gap) * 10**9 <= magnitude(value) or real(gap).may_be_zero for gap, value in gaps)

        def row(index: int) -> list[Cell]:
            point, height = fit.path[index]
            rise = height - fit.path[index - 1][1] if index else ""
            return [index, *(point[parameter.name] for parameter in moving), height, rise]

        last = next(filter(is_there, range(len(fit.path))), len(fit.path) - 1)
        return table(None, ["Iteration", *(Sym(p.symbol) for p in moving), ELL, "Rise"], range(last + 1), row)

    work.show(iterations)
    for point, height in fit.rivals:
        where = listed([ops.equals(Sym(parameter.name), Num(point[parameter.name])) for parameter in moving])
        if real(fit.loglik - height).may_be_zero:
            work.note("The estimate is not unique: the likelihood has an equally high peak at {}.", where)
        else:
            work.explain("The likelihood has another, lower peak at {}, where ℓ = {}.", where, height)


def _terms(likelihood: Likelihood, fit: Fit, names: Mapping[str, str]) -> Table | None:
    """What the estimates' sums add up, value by value."""
    rows = likelihood.sums.rows
    sums = [call for call in statistics_in(fit.solved.values()) if call.operator is total]
    summands = [call.args[0] for call in sums if call.args[0] != X]
    if not rows or not summands:
        return None
    known, counted = likelihood.known(fit.values), max(rows.values()) > 1
    columns = [X, *summands]

    def row(key: tuple[Number, bool]) -> list[Cell]:
        return [rows[key] if counted else "", *(evaluate(column, known | {X.name: key[0]}) for column in columns)]

    def named(node: Expr) -> Expr | None:
        return Sym(names[node.name]) if isinstance(node, Sym) and node.name in names else None

    header: list[Cell] = ["Times" * counted, *(rewrite(column, named) for column in columns)]
    footer: list[Cell] = ["Σ", *likelihood.values([total(column) for column in columns], fit.values)]
    return table("The terms of the sums", header, list(rows), row, footer)
