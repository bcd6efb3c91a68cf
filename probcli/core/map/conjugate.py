"""A posterior in closed form: one whose kernel is that of a known family, as it is under a conjugate prior."""

from collections.abc import Mapping

from probcli.core.families.distribution import Distribution
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import keeping_formulas
from probcli.core.formula.expr import Expr, Num, Sym, as_expr, rewrite, swapped
from probcli.core.formula.notation import text_of
from probcli.core.map import report
from probcli.core.map.chart import chart
from probcli.core.map.formulas import varying_factors
from probcli.core.map.kernels import Kernel, recognised
from probcli.core.map.pairs import pair_for
from probcli.core.map.posterior import Posterior, check_magnitude, log_density, shape_of
from probcli.core.map.prior import Improper, Prior, density_with_numbers
from probcli.core.map.report import Findings, Request, distributed
from probcli.core.map.working import at_an_end, product_is, state_derivative, state_mode, state_objective, state_prior
from probcli.core.mle.forms import without_zeros, written_out
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.search import stops
from probcli.core.mle.sums import statistics_in
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_finite, sign
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work


def by_kernel(posterior: Posterior) -> tuple[Kernel, dict[str, Expr]] | None:
    """The posterior's kernel and formulas for its parameters, if it has a known one."""
    if not posterior.has_plain_slope:
        return None
    model, slope = posterior.model, posterior.slope_formula
    low, high = map(Num, posterior.range)
    if model.edges:  # A uniform's −n/(b − a) is of a known kernel only where a is 0.
        zeros = {p.symbol for p in model.parameters if model.fixed.get(p.name) == 0}
        slope = without_zeros(rewrite(slope, lambda n: Num(0) if isinstance(n, Sym) and n.name in zeros else None))
    found = recognised(slope, posterior.symbol, low, high)
    if found and found[0].low is None:
        by_data, by_prior = stops.ends(posterior.likelihood, posterior.unknown.parameter)[0], posterior.prior.support[0]
        found[1]["scale"] = ops.maximum(by_prior, by_data.formula) if by_prior > 0 else by_data.formula
    return found


def solve_by_kernel(
    work: Work, kernel: Kernel, formulas: Mapping[str, Expr], posterior: Posterior, request: Request
) -> Findings:
    """The posterior that `by_kernel` has found. Raises `Improper`."""
    theta, name, likelihood = posterior.symbol, posterior.unknown.name, posterior.likelihood
    state_prior(work, posterior, with_log=False)
    after = {
        key: let_parameter(work, likelihood, posterior.prior, key, kernel.letters[key], _bound(likelihood, formula))
        for key, formula in formulas.items()
    }
    law = Distribution.of(kernel.family, **{key: symbol.value for key, symbol in after.items()})
    _state_posterior(work, posterior, kernel.written(after), law)
    for parameter in law.family.parameters:
        for form in parameter.spellings:
            work.answer(("conjugate", form.name), law[form.name])
    own = [form.to_parameter(after[form.name]) for _, form, _ in law.forms]  # A normal takes the root of σₙ².
    symbols, mode = {name: theta}, _state_mode(work, posterior, law, own)
    report.conclude(work, symbols, {name: mode}, {name: posterior.mle}, law.written)
    average = law.formula(lambda *_: law.family.mean(*own)) if law.has_moment(1) else Num(INF)
    expected, how = f"E[{theta.name} | data]", say("of {}", law.written)
    mean = report.mean_part(work, symbols, lambda _: work.let(expected, average, "Posterior mean").value)
    report.interval_part(work, request, symbols, lambda _: [*map(law.quantile, request.tails)], how)
    if request.ask:
        report.answer_from_law(work, request.ask, law, theta)
    bulk = _interior(law)
    report.evidence_part(work, likelihood, lambda: _evidence(work, posterior, law, bulk))
    work.part(["predictive"], lambda: _prediction(work, posterior, law, after, request))
    work.extra(lambda: chart(posterior, law.quantile))
    return Findings(name, mean, shape_of(law, bulk), law.written)


def _state_posterior(work: Work, posterior: Posterior, in_letters: Expr, law: Distribution) -> None:
    theta, lead = posterior.symbol, "The prior is conjugate. " if posterior.prior.kind == law.family.name else ""
    shape = varying_factors(density_with_numbers(law, theta), theta)
    why = say("{}{}, which is this density up to a factor.", lead, product_is(shape, theta))
    work.state("Posterior", distributed(theta, in_letters), law.written, remark=why)


def _bound(likelihood: Likelihood, formula: Expr) -> Expr:
    """With the data's values. A short sum such as Σ ln xᵢ is added up term by term, so as to keep its formula."""
    calls = statistics_in([formula]) if likelihood.model.is_typed else []
    sums = {call: written_out(likelihood, call) for call in calls}
    with keeping_formulas():
        named = {call: Sym(text_of(call), terms.value) for call, terms in sums.items() if terms}
        return likelihood.bind(swapped(formula, named))


def let_parameter(work: Work, likelihood: Likelihood, prior: Prior, name: str, letter: str, formula: Expr) -> Sym:
    """The step for one of the posterior's parameters. All but a mean must be above 0, or it raises `Improper`."""
    with keeping_formulas():
        found = work.let(letter, formula, f"The posterior's {name}", ("conjugate", name))
    check_magnitude(found.value)
    if name == "mean" or sign(found.value) > 0:
        return found
    cause = "the data have no spread"
    if name in ("shape", "alpha"):
        cause = "there are too few observations" if likelihood.sums.events else "every value is censored"
    elif name == "rate" and not any(likelihood.sums.extremes):
        cause = "every value is 0"
    raise Improper(
        f"--prior {text_of(prior.written)} gives an improper posterior, one that cannot integrate to 1, because "
        f"{cause}: its {name} would be {plain(found.value)}. Give more data, or a proper prior."
    )


def _state_mode(work: Work, posterior: Posterior, law: Distribution, own: list[Expr]) -> Number | None:
    """By the family's formula. The full working finds it by calculus too."""
    assert law.family.mode
    peak = law.family.mode(*own)
    with keeping_formulas():
        mode = None if peak is None else as_expr(peak).value
    work.part([], lambda: state_objective(work, posterior))
    work.part([], lambda: state_derivative(work, posterior, None if mode in law.support else mode))
    if peak is None or mode is None:
        is_level = law.density(_interior(law)) == 1
        course = "is level, so all values tie" if is_level else "grows without bound at both ends"
        work.note(f"The posterior density {course}, and it has no single mode.")
        return None
    if mode in law.support:
        return state_mode(work, posterior, peak, at_an_end(posterior, mode, law.density(mode) == INF))
    return state_mode(work, posterior, peak, "That is where the density of this family peaks.")


def _interior(law: Distribution) -> Number:
    """A point in the bulk, and a fraction if the parameters are."""
    mean = law.mean()
    return mean if mean is not None and is_finite(mean) else 2 * law["scale"]


def _evidence(work: Work, posterior: Posterior, law: Distribution, at: Number) -> Sym | None:
    if (scale := posterior.log_prior_mass) is None:
        return None
    logs = posterior.likelihood.loglik(posterior.unknown.point(at)), posterior.log_prior_at(at) - scale
    where = ops.equals(posterior.symbol, at)
    return report.let_evidence(work, posterior.symbol.name, *logs, log_density(law)(at), where)


def _prediction(
    work: Work, posterior: Posterior, law: Distribution, after: Mapping[str, Sym], request: Request
) -> None:
    model, known = posterior.model, posterior.likelihood.known({})
    pair = pair_for(model.family, posterior.unknown.name, law.family.name)
    coming = pair and pair.predictive(*after.values(), *(Sym(own.name, known.get(own.name)) for own in model.symbols))
    if coming:
        report.state_predictive(work, coming, request, model)
    if not (coming and coming.quantile):
        from probcli.core.map.curve import Curve
        from probcli.core.map.predictive import average_prediction

        average_prediction(work, posterior, Curve(shape_of(law, law.median())), request, coming and coming.mean)
