"""A posterior in closed form: from the table of conjugate pairs, or else recognised by its kernel."""

from collections.abc import Mapping, Sequence

from probcli.core.families import find
from probcli.core.families.conjugate import HYPERPARAMETERS, Pair, Predictive
from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import EVENTS, SIZE
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import keeping_formulas
from probcli.core.formula.expr import Expr, Num, Sym, as_expr, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.map import report
from probcli.core.map.chart import chart
from probcli.core.map.kernels import KERNELS, recognised
from probcli.core.map.posterior import Findings, Posterior, PosteriorShape, check_magnitude, log_density, shape_of
from probcli.core.map.prior import FLAT, Improper, Prior, marked
from probcli.core.map.report import EVIDENCE, Maxima, Request, distributed
from probcli.core.map.working import at_an_end, state_derivative, state_objective, state_prior
from probcli.core.mle.forms import written_out
from probcli.core.mle.likelihood import NOTHING, Likelihood, Point
from probcli.core.mle.model import EXPOSURE, Model
from probcli.core.mle.report import hat
from probcli.core.mle.sums import statistics_in
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_finite, ln, sign
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

IMPROPER = "the prior is improper: it does not integrate to 1"


def starting_values(pair: Pair, prior: Prior) -> dict[str, Number]:
    """The parameters of the pair's prior, or for a vague prior their limits."""
    names = HYPERPARAMETERS[pair.prior]
    if prior.vague:
        return dict(zip(names, pair.flat if prior.kind == FLAT else pair.jeffreys, strict=True))
    return {name: (prior.distribution or prior.settings)[name] for name in names}


def is_proper(values: Point) -> bool:
    """Whether a conjugate family's parameters give a distribution: all but a mean must be above 0."""
    return all(name == "mean" or (value > 0 and is_finite(value)) for name, value in values.items())


def update_formulas(pair: Pair, model: Model, before: Sequence[Expr]) -> dict[str, Expr]:
    """The posterior's parameters, from the prior's. One may name the symbol of one that comes before it."""
    size = Num(1) if model.single else model.size
    size = size if model.exposure is None else EXPOSURE
    names: dict[Expr, Expr] = {SIZE: size, EVENTS: EVENTS if model.censored else size, Sym("x̄"): Sym("μ")}
    formulas = [rewrite(formula, names.get) for formula in pair.update(*before, *model.symbols)]
    return dict(zip(HYPERPARAMETERS[pair.prior], formulas, strict=True))


def update(work: Work, pair: Pair, likelihood: Likelihood, prior: Prior, centre: Point = NOTHING) -> dict[str, Sym]:
    """A step for each of the posterior's parameters. `centre` holds the mean of the data, if the pair uses it."""
    letters, start = HYPERPARAMETERS[pair.prior], starting_values(pair, prior)
    before = [Sym(marked(letters[name], "₀"), value) for name, value in start.items()]
    if prior.vague:
        values = listed([ops.equals(Sym(symbol.name), symbol.value) for symbol in before])
        how = "is" if is_proper(start) else "is the limit of"
        work.explain("This prior {} the conjugate {} prior with {}.", how, _in_words(pair.prior), values)
    after = _let_parameters(work, pair.prior, update_formulas(pair, likelihood.model, before), likelihood, centre)
    for name, symbol in after.items():
        if not is_proper({name: symbol.value}):
            raise _improper(pair, likelihood, prior, name, symbol.value)
    return after


def _let_parameters(
    work: Work, family: str, formulas: Mapping[str, Expr], likelihood: Likelihood, centre: Point = NOTHING
) -> dict[str, Sym]:
    """The steps that give these parameters their values, up to the first that is out of its range."""
    after: dict[str, Sym] = {}
    for name, formula in formulas.items():
        earlier: dict[Expr, Expr] = {Sym(symbol.name): symbol for symbol in after.values()}
        earlier |= _irrational_sums(likelihood, formula) if likelihood.model.is_typed else {}
        bound = likelihood.bind(rewrite(formula, earlier.get), centre, {"μ": "x̄"} if centre else {})
        symbol = marked(HYPERPARAMETERS[family][name], "ₙ")
        after[name] = work.let(symbol, bound, f"The posterior's {name}", ("conjugate", name))
        check_magnitude(after[name].value)
        if name != "mean" and sign(after[name].value) <= 0:
            break
    return after


def _irrational_sums(likelihood: Likelihood, formula: Expr) -> dict[Expr, Expr]:
    """A symbol for each short sum such as Σ ln xᵢ, whose value is added up term by term so as to keep its formula."""
    sums = {call: written_out(likelihood, call) for call in statistics_in([formula])}
    return {call: Sym(text_of(call), terms.value) for call, terms in sums.items() if terms}


def _in_words(family: str) -> str:
    return {"nig": "normal-inverse-gamma", "invgamma": "inverse gamma"}.get(family, family)


def _improper(pair: Pair, likelihood: Likelihood, prior: Prior, name: str, value: Number) -> Improper:
    if name in ("shape", "alpha"):
        cause = "there are too few observations" if likelihood.sums.events else "every value is censored"
    else:
        cause = "the data have no spread" if "variance" in pair.unknowns else "every value is 0"
    return Improper(
        f"--prior {prior.kind} gives an improper posterior, one that cannot integrate to 1, because {cause}: "
        f"its {name} would be {plain(value)}. Give more data, or a proper prior."
    )


def by_kernel(posterior: Posterior) -> tuple[str, dict[str, Expr]] | None:
    """The family of the posterior and formulas for its parameters, if it is a proper one of `KERNELS`."""
    low, high = map(Num, posterior.range)
    found = recognised(posterior.slope_formula, posterior.symbol, low, high) if posterior.has_plain_slope else None
    if found is None:
        return None
    kernel, formulas = found
    values = dict(zip(formulas, posterior.likelihood.values(list(formulas.values())), strict=True))
    return (kernel.family, formulas) if is_proper(values) else None


def solve_by_pair(work: Work, pair: Pair, posterior: Posterior, request: Request) -> Findings:
    """The posterior under the pair's own prior, or a limit of it."""
    state_prior(work, posterior)
    with keeping_formulas():
        after = update(work, pair, posterior.likelihood, posterior.prior)
    why = f"The prior is conjugate: L·π has the form of a {_in_words(pair.prior)} density again."
    return _solve(work, posterior, pair.prior, after, pair, request, why)


def solve_by_kernel(
    work: Work, family: str, formulas: Mapping[str, Expr], pair: Pair | None, posterior: Posterior, request: Request
) -> Findings:
    """The posterior that `by_kernel` has found. A `pair` with that family's prior gives the prediction."""
    state_prior(work, posterior)
    with keeping_formulas():
        after = _let_parameters(work, family, formulas, posterior.likelihood)
    why = f"L·π has the form of a {_in_words(family)} density, whose parameters are read off from it."
    return _solve(work, posterior, family, after, pair if pair and pair.prior == family else None, request, why)


def _solve(
    work: Work, posterior: Posterior, family: str, after: dict[str, Sym], pair: Pair | None, request: Request, why: str
) -> Findings:
    theta, name = posterior.symbol, posterior.unknown.name
    law = Distribution.of(family, **{key: symbol.value for key, symbol in after.items()})
    work.state("Posterior", distributed(theta, KERNELS[family].written(after)), law.written, remark=why)
    for parameter in law.family.parameters:
        for form in parameter.spellings:
            work.answer(("conjugate", form.name), law[form.name])
    own = _own_parameters(family, after)
    mode = _state_mode(work, posterior, law, own)
    report.conclude(work, [Maxima(name, theta, mode, posterior.mle)], law.written)
    average = law.formula(lambda *_: law.family.mean(*own)) if law.has_moment(1) else Num(INF)
    mean = report.mean_part(work, lambda: {name: work.let(f"E[{theta.name} | data]", average, "Posterior mean").value})
    report.interval_part(work, request, lambda: {name: [*map(law.quantile, request.tails)]}, say("of {}", law.written))
    if request.ask:
        report.answer_from_law(work, request.ask, law, theta)
    start = starting_values(pair, posterior.prior) if pair and posterior.prior.vague else None
    report.evidence_part(work, _why_no_evidence(posterior, start), lambda: _evidence(work, posterior, law, start))
    work.part(["predictive"], lambda: _prediction(work, posterior, law, after, pair, request))
    work.extra(lambda: chart(posterior, law.quantile))
    return Findings(name, mean, PosteriorShape(log_density(law), *law.support, [_interior(law)]), law.written)


def _own_parameters(name: str, after: Mapping[str, Sym]) -> list[Expr]:
    """What the family's formulas take: for the normal, the root of the variance."""
    family = find(name)
    spelled = {family.spelling(key)[0]: family.spelling(key)[1].to_parameter(value) for key, value in after.items()}
    return [spelled[parameter] for parameter in family.parameters]


def _state_mode(work: Work, posterior: Posterior, law: Distribution, own: Sequence[Expr]) -> Number | None:
    assert law.family.mode
    peak = law.family.mode(*own)
    mode = None if peak is None else as_expr(peak).value
    inside = mode is not None and mode not in law.support

    def by_calculus() -> None:
        state_objective(work, posterior)
        state_derivative(work, posterior, mode if inside else None)

    # Where groups are compared, the question is about their posteriors, and the mode's formula will do.
    work.part([] if work.group else ["map"], by_calculus)
    if peak is None or mode is None:
        level = law.density(_interior(law)) == 1
        course = "is level, so all values tie" if level else "grows without bound at both ends"
        work.note(f"The posterior density {course}, and it has no single mode.")
        return None
    remark: Cell = None if work.group else "That equation's root, written in the posterior's parameters."
    if not inside:
        remark = at_an_end(posterior, mode, law.density(mode) == INF)
    with keeping_formulas():
        symbol, answer = hat(posterior.symbol.name), ("map", posterior.unknown.name)
        return work.let(symbol, peak, "MAP: the posterior's mode", answer, remark, id="map_the_posteriors_mode").value


def _interior(law: Distribution) -> Number:
    """A point in the bulk, and a fraction if the parameters are."""
    mean = law.mean()
    return mean if mean is not None and is_finite(mean) else 2 * law["scale"]


def _why_no_evidence(posterior: Posterior, start: Point | None) -> str:
    """`start` has the parameters of a vague prior that is of the conjugate family, and may be proper."""
    if posterior.prior.vague and not (start and is_proper(start)):
        return IMPROPER
    return report.why_no_evidence(posterior.likelihood)


def _evidence(work: Work, posterior: Posterior, law: Distribution, start: Point | None) -> None:
    at = _interior(law)
    if start:
        before = log_density(Distribution.of(law.family, **start))(at)
    else:
        before = posterior.log_prior_at(at) - ln(posterior.prior_share)
    loglik = posterior.likelihood.loglik(posterior.unknown.point(at))
    state_evidence(work, posterior.symbol.name, loglik, before, log_density(law)(at), ops.equals(posterior.symbol, at))


def state_evidence(work: Work, at: str, loglik: Number, before: Number, after: Number, where: Cell) -> None:
    """The evidence, from the logarithms of the likelihood, the prior and the posterior `at` one point."""
    formula = Sym(f"ℓ({at})", loglik) + Sym(f"ln π({at})", before) - Sym(f"ln π({at} | data)", after)
    why = say("Bayes' theorem, solved for P(data). It holds at any point, and is taken at {}.", where)
    work.let(EVIDENCE, formula, "Log evidence", "log_evidence", why)


def predict(work: Work, pair: Pair, likelihood: Likelihood, after: Mapping[str, Sym]) -> Predictive:
    """The pair's law of the next observation, with the steps that state it."""
    known = likelihood.known({})
    held = [Sym(symbol.name, known.get(symbol.name)) for symbol in likelihood.model.symbols]
    found = pair.predictive(*after.values(), *held)
    why = "The likelihood of one more observation, averaged over the posterior."
    if found.law:
        work.state("Predictive distribution", distributed(Sym("X"), found.law), remark=why)
    if found.mean is not None and not isinstance(found.mean, Sym | Num):
        work.let("E[X | data]", found.mean, "Predictive mean", remark=None if found.law else why)
    return found


def report_by_pair(work: Work, coming: Predictive, likelihood: Likelihood, request: Request) -> None:
    """Answer `predictive`, from a law whose quantiles are known."""
    assert coming.quantile
    mean = None if coming.mean is None else coming.mean.value
    report.report_prediction(work, request, mean, [*map(coming.quantile, request.tails)], likelihood.model)


def _prediction(
    work: Work, posterior: Posterior, law: Distribution, after: Mapping[str, Sym], pair: Pair | None, request: Request
) -> None:
    coming = predict(work, pair, posterior.likelihood, after) if pair else None
    if coming and coming.quantile:
        report_by_pair(work, coming, posterior.likelihood, request)
        return
    from probcli.core.map.curve import Curve
    from probcli.core.map.predictive import average_prediction

    average_prediction(work, posterior, Curve(shape_of(law)), request, coming.mean if coming else None)
