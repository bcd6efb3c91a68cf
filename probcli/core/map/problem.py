"""Which method a likelihood and a prior call for."""

from probcli.core.errors import InputError, listing
from probcli.core.formula.expr import Num, Sym
from probcli.core.map import report
from probcli.core.map.conjugate import by_kernel, solve_by_kernel
from probcli.core.map.dirichlet import solve_dirichlet
from probcli.core.map.discrete import solve_discrete
from probcli.core.map.normal import solve_normal
from probcli.core.map.posterior import Posterior, fit_or_none
from probcli.core.map.prior import DIRICHLET, FLAT, JEFFREYS, NIG, Improper, Prior, UnknownParameter
from probcli.core.map.report import Findings, Request
from probcli.core.map.working import WHY_FLAT, state_density
from probcli.core.mle.categories import Categories
from probcli.core.mle.derivation import derive, describe, tell_of_ties
from probcli.core.mle.estimate import maximum
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.solution.work import Work

# The order in which the answers are listed, whatever the order of the working.
_FIRST = ("lambda", "conjugate", "probability", "log_evidence", "predictive")
_ORDER = (*_FIRST, "map", "mle", "posterior_mean", "low", "high")


def _has_joint_prior(model: Model) -> bool:
    """Whether the free parameters are a normal's mean and variance, for which nig is the conjugate prior."""
    return [p.name for p in model.free] == ["mean", "variance"] and not (model.censored or model.is_typed)


def unknowns_of(model: Model, prior: Prior) -> list[UnknownParameter]:
    """What the posterior is of. Refuses a prior that does not cover just the free parameters."""
    if prior.kind == DIRICHLET:
        raise InputError(f"--prior: dirichlet is for categorical and multinomial, not {model.family.name}.")
    if not prior.table:
        model.checked()
    on_all = (FLAT, JEFFREYS, NIG) if _has_joint_prior(model) else (FLAT,)
    if len(model.free) != 1 and not prior.on and prior.kind in on_all:
        return [UnknownParameter.of(model, parameter.name) for parameter in model.free]
    if prior.kind == NIG:
        raise InputError("--prior: nig is for a normal with both its mean and variance free, and no censoring.")
    if len(model.free) != 1:
        raise _too_many(model, prior)
    return [_only_unknown(model, prior)]


def _only_unknown(model: Model, prior: Prior) -> UnknownParameter:
    (parameter,) = model.free
    unknown = UnknownParameter.of(model, prior.on or parameter.name)
    if unknown.parameter != parameter:
        raise InputError(f"--prior is on {prior.on}, which is held fixed. The free parameter is {parameter.name}.")
    if parameter.domain.whole and prior.kind != FLAT and not prior.table:
        raise InputError(
            f"The {parameter.name} of {model.family.name} is a whole number, so its prior is flat or a discrete one, "
            "such as 'discrete-uniform(1, 100)'."
        )
    return unknown


def _too_many(model: Model, prior: Prior) -> InputError:
    """The refusal of a prior on one parameter of several, with a guess at which was meant."""
    free = [parameter.name for parameter in model.free]
    likeliest = free[-1] if prior.support[0] >= 0 else free[0]
    meant = UnknownParameter.of(model, prior.on or likeliest).parameter.name
    held = ",".join(f"{name}=…" for name in free if name != meant)
    on_both = ", or give a prior on both: nig(mean,weight,shape,scale), jeffreys or flat"
    return InputError(
        f"--prior is on one parameter, but {model.family.name} has {len(free)} free: {listing(free)}. "
        f"Hold the rest, as in --fix {held}{on_both if _has_joint_prior(model) else ''}."
    )


def solve_posterior(work: Work, likelihood: Likelihood | Categories, prior: Prior, request: Request) -> Findings | None:
    """Returns what groups can be compared by, if there is such a parameter."""
    work.main, work.bare = "map", True
    if isinstance(likelihood, Categories):
        solve_dirichlet(work, likelihood, prior, request)
        return None
    found = (_under_a_flat_prior if prior.kind == FLAT else _integrated)(work, likelihood, prior, request)
    if found:
        work.answers = {name: work.answers[name] for name in _ORDER if name in work.answers} | work.answers
    return found


def _under_a_flat_prior(work: Work, likelihood: Likelihood, prior: Prior, request: Request) -> Findings | None:
    """Where the posterior cannot be integrated, it still has its maximum: the MLE."""
    unknowns = unknowns_of(likelihood.model, prior)
    if len(unknowns) > 1 and not _has_joint_prior(likelihood.model):
        reason = "The posterior is integrated only over one parameter: hold the others with --fix."
    elif unknowns[0].parameter.domain.whole:
        reason = "A flat prior over all whole numbers is not summed: give it a range, as in discrete-uniform(1, 100)."
    else:
        try:
            with work.undone_on(Improper):
                return _integrated(work, likelihood, prior, request)
        except Improper as refusal:
            if fit_or_none(likelihood) is None:
                raise
            reason = str(refusal)
        work.answers.clear()
    _mode_alone(work, likelihood, request, reason)
    return None


def _integrated(work: Work, likelihood: Likelihood, prior: Prior, request: Request) -> Findings:
    unknowns = unknowns_of(likelihood.model, prior)
    describe(work, likelihood)
    if len(unknowns) > 1:
        return solve_normal(work, likelihood, prior, request)
    if prior.table:
        return solve_discrete(work, likelihood, prior, unknowns[0], request)
    posterior = Posterior(likelihood, prior, unknowns[0])
    if known := by_kernel(posterior):
        return solve_by_kernel(work, *known, posterior, request)
    from probcli.core.map.numerical import solve_numerically

    return solve_numerically(work, posterior, request)


def _mode_alone(work: Work, likelihood: Likelihood, request: Request, reason: str) -> None:
    """A flat prior, where the posterior has a maximum but for that `reason` no mean or interval."""
    if request.ask:
        raise InputError(f"--ask has no answer here. {reason}")
    fit = maximum(likelihood)
    derive(work, likelihood, fit)
    tell_of_ties(work, fit)
    symbols = {parameter.name: Sym(parameter.symbol) for parameter in likelihood.free}
    state_density(work, Num(1), WHY_FLAT, *symbols.values())
    work.note("Only the MAP is given. {}", reason)
    report.conclude(work, symbols, fit.values, fit.values)
    work.answers |= {group: dict.fromkeys(fit.values) for group in ("posterior_mean", "low", "high")}
    work.answers |= {"log_evidence": None, "predictive": dict.fromkeys(("mean", "low", "high"))}
