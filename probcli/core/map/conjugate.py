"""A posterior in closed form, from the table of conjugate pairs."""

from collections.abc import Sequence
from fractions import Fraction

from probcli.core.families.conjugate import HYPERPARAMETERS, Pair, Predictive
from probcli.core.families.distribution import Distribution
from probcli.core.families.estimator import EVENTS, SIZE
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym, as_expr, rewrite
from probcli.core.map.chart import chart
from probcli.core.map.posterior import Posterior, Shape, check_magnitude, log_density, shape_of
from probcli.core.map.prior import FLAT, JEFFREYS, Improper, Prior, marked
from probcli.core.map.report import (
    EVIDENCE,
    Request,
    Summary,
    answer_ask,
    distributed,
    no_evidence,
    report,
    report_prediction,
)
from probcli.core.map.working import at_an_end, state_derivative, state_objective
from probcli.core.mle.likelihood import NOTHING, Likelihood, Point
from probcli.core.mle.model import EXPOSURE
from probcli.core.mle.report import hat
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import is_finite, sign
from probcli.core.numeric.real import INF, Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import listed
from probcli.core.solution.work import Work

# The next observation's mean is the parameter's, which has been worked out already.
_OWN_MEANS = ("bernoulli", "poisson")


def starting_values(pair: Pair, prior: Prior) -> dict[str, Number]:
    names = HYPERPARAMETERS[pair.prior]
    if prior.vague:
        return dict(zip(names, pair.flat if prior.kind == FLAT else pair.jeffreys, strict=True))
    return {name: (prior.distribution or prior.settings)[name] for name in names}


def is_proper(values: Point) -> bool:
    return all(name == "mean" or (value > 0 and is_finite(value)) for name, value in values.items())


def update(work: Work, pair: Pair, likelihood: Likelihood, prior: Prior, centre: Point = NOTHING) -> dict[str, Sym]:
    """A step for each of the posterior's parameters. `centre` holds the mean of the data, if the pair uses it."""
    model, letters, start = likelihood.model, HYPERPARAMETERS[pair.prior], starting_values(pair, prior)
    before = [Sym(marked(letters[name], "₀"), value) for name, value in start.items()]
    if prior.vague:
        values = listed([ops.equals(Sym(symbol.name), symbol.value) for symbol in before])
        how = "is" if is_proper(start) else "is the limit of"
        work.explain("This prior {} the conjugate {} prior with {}.", how, pair.prior, values)
    size = EXPOSURE if model.exposure is not None else Num(1) if model.single else model.size
    names: dict[Expr, Expr] = {SIZE: size, EVENTS: EVENTS if model.censored else size, Sym("x̄"): Sym("μ")}
    after: dict[str, Sym] = {}
    for name, formula in zip(letters, pair.update(*before, *model.symbols), strict=True):
        bound = likelihood.bind(rewrite(formula, names.get), centre, {"μ": "x̄"} if centre else {})
        after[name] = work.let(marked(letters[name], "ₙ"), bound, f"Update the prior's {name}", ("conjugate", name))
        check_magnitude(after[name].value)
        names[Sym(after[name].name)] = after[name]
        if name != "mean" and sign(after[name].value) <= 0:
            raise _improper(likelihood, prior, name, after[name].value)
    return after


def _improper(likelihood: Likelihood, prior: Prior, name: str, value: Number) -> Improper:
    if name in ("shape", "alpha"):
        cause = "there are too few observations" if likelihood.sums.events else "every value is censored"
    else:
        cause = "the data have no spread" if likelihood.family.name == "normal" else "every value is 0"
    return Improper(
        f"--prior {prior.kind} gives an improper posterior, one that cannot integrate to 1, because {cause}: "
        f"its {name} would be {plain(value)}. Give more data, or a proper prior."
    )


def predict(work: Work, pair: Pair, likelihood: Likelihood, after: Sequence[Sym]) -> Predictive:
    known = likelihood.known({})
    held = [Sym(symbol.name, known.get(symbol.name)) for symbol in likelihood.model.symbols]
    found = pair.predictive(*after, *held)
    why = "The likelihood of one more observation, averaged over the posterior."
    if found.law:
        work.state("Predictive distribution", distributed(Sym("X"), found.law), remark=why)
    if found.mean is not None and not isinstance(found.mean, Sym | Num) and pair.family not in _OWN_MEANS:
        work.let("E[X | data]", found.mean, "Predictive mean", remark=None if found.law else why)
    return found


def state_evidence(work: Work, at: str, loglik: Number, before: Number, after: Number, where: Cell) -> None:
    formula = Sym(f"ℓ({at})", loglik) + Sym(f"ln π({at})", before) - Sym(f"ln π({at} | data)", after)
    why = say("Bayes' theorem, solved for P(data). It holds at any point, and is taken at {}.", where)
    work.let(EVIDENCE, formula, "Log evidence", "log_evidence", why)


def solve_conjugate(work: Work, pair: Pair, posterior: Posterior, request: Request) -> Shape:
    likelihood, prior, theta = posterior.likelihood, posterior.prior, posterior.symbol
    state_objective(work, posterior)
    updates = Work()
    after = update(updates, pair, likelihood, prior)
    law = Distribution.of(pair.prior, **{name: symbol.value for name, symbol in after.items()})
    own = (after["mean"], ops.sqrt(after["variance"])) if pair.prior == "normal" else tuple(after.values())
    assert law.family.mode
    peak = law.family.mode(*own)
    mode = None if peak is None else as_expr(peak).value
    inside = mode is not None and mode not in law.support
    state_derivative(work, posterior, inside)
    work.include(updates)
    work.answers |= updates.answers
    for parameter in law.family.parameters:
        for form in parameter.spellings:
            work.answer(("conjugate", form.name), law[form.name])
    why = f"The prior is conjugate: L·π has the form of a {pair.prior} density again."
    work.state("Posterior", distributed(theta, law.written), remark=why)
    if peak is None or mode is None:
        work.note("The posterior density grows without bound at both ends, so it has no single mode.")
    else:
        remark = _pull(posterior, pair, after) if inside else at_an_end(posterior, mode, law.density(mode) == INF)
        work.let(hat(theta.name), peak, "MAP: the posterior's mode", remark=remark)
    mean = law.formula(lambda *_: law.family.mean(*own)) if law.has_moment(1) else Num(INF)
    if mean != peak:
        work.let(f"E[{theta.name} | data]", mean, "Posterior mean")
    if request.ask:
        answer_ask(work, request.ask, law.probability, say("From the cdf of {}.", law.written))
    _evidence(work, pair, posterior, law)
    coming = predict(work, pair, likelihood, list(after.values()))
    if coming.quantile:
        bounds: list[Number | None] = [coming.quantile(q) for q in request.tails]
    else:
        from probcli.core.map.curve import Curve
        from probcli.core.map.predictive import predictive_bounds

        bounds = predictive_bounds(posterior, Curve(shape_of(law)), request)
    what = "count, over one unit of exposure," if posterior.model.exposure is not None else "observation"
    report_prediction(work, request, coming.mean.value if coming.mean else None, bounds, what)
    work.show(lambda: chart(posterior, law.quantile))
    interval = map(law.quantile, request.tails)
    report(work, [Summary(posterior.unknown.name, theta, posterior.mle, mode, mean.value, *interval)], request)
    return Shape(log_density(law), *law.support, [_interior(law)])


def _interior(law: Distribution) -> Number:
    """A point in the bulk, and a fraction if the parameters are."""
    mean = law.mean()
    return mean if mean is not None and is_finite(mean) else 2 * law["scale"]


def _pull(posterior: Posterior, pair: Pair, after: dict[str, Sym]) -> Cell:
    """What the prior has done to the MLE, in plain words."""
    start = starting_values(pair, posterior.prior)
    if posterior.prior.kind in (FLAT, JEFFREYS):
        return None
    if pair.prior == "beta" and min(start.values()) >= 1:
        words = "It is the MLE with {} added to the successes and {} to the failures."
        return say(words, Num(start["alpha"] - 1), Num(start["beta"] - 1))
    if pair.prior == "normal":
        share = (after["variance"] / start["variance"]).value
        words = "It is the posterior mean too: the prior mean and the MLE averaged by their precisions, {} to {}."
        return say(words, share, Fraction(1) - share)
    return None


def _evidence(work: Work, pair: Pair, posterior: Posterior, law: Distribution) -> None:
    start = starting_values(pair, posterior.prior)
    if not is_proper(start):
        no_evidence(work)
        return
    at, before = _interior(law), Distribution.of(pair.prior, **start)
    loglik = posterior.likelihood.loglik(posterior.unknown.point(at))
    where = ops.equals(posterior.symbol, at)
    state_evidence(work, posterior.symbol.name, loglik, log_density(before)(at), log_density(law)(at), where)
