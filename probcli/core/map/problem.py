"""Which method a likelihood and a prior call for."""

from probcli.core.errors import InputError, listing
from probcli.core.families.conjugate import Pair, pair_for
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Sym
from probcli.core.map.conjugate import solve_conjugate
from probcli.core.map.dirichlet import solve_dirichlet
from probcli.core.map.normal import solve_normal
from probcli.core.map.posterior import Posterior, Shape
from probcli.core.map.prior import FLAT, Improper, Prior, Unknown
from probcli.core.map.report import Request, Summary, report
from probcli.core.map.working import PRIOR, proportional
from probcli.core.mle.categories import Categories
from probcli.core.mle.derivation import derive, describe
from probcli.core.mle.estimate import NoEstimate, maximum
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.solution.work import Work


def unknowns_of(model: Model, prior: Prior) -> list[Unknown]:
    """What the posterior is of. Refuses a prior that does not cover just the free parameters."""
    family, free = model.family.name, [parameter.name for parameter in model.free]
    if prior.kind == "dirichlet":
        raise InputError(f"--prior: dirichlet is for categorical and multinomial, not {family}.")
    both = family == "normal" and len(free) == 2 and not model.censored
    if prior.kind == "nig" and not (both and not prior.on):
        raise InputError("--prior: nig is for a normal with both its mean and variance free, and no censoring.")
    named = Unknown.of(model, prior.on) if prior.on else None
    if named and named.parameter.name not in free:
        raise InputError(f"--prior is on {prior.on}, which is held fixed. The free parameter is {listing(free)}.")
    if len(free) > 1 and (named or not (prior.kind in (FLAT, "nig") or (both and prior.vague))):
        other = named.parameter.name if named else free[-1] if prior.kind in ("invgamma", "pareto") else free[0]
        held = ",".join(f"{name}=…" for name in free if name != other)
        joint = ", or give a prior on both: nig(mean,weight,shape,scale), jeffreys or flat" if both else ""
        raise InputError(
            f"--prior is on one parameter, but {family} has {len(free)} free: {listing(free)}. "
            f"Hold the rest, as in --fix {held}{joint}."
        )
    if model.free[0].domain.whole and prior.kind != FLAT:
        raise InputError(
            f"The {free[0]} of {family} is a whole number, for which only --prior flat is offered. "
            "For a prior over a list of values, use `probcli bayes` with one hypothesis for each."
        )
    return [named] if named else [Unknown.of(model, name) for name in free]


def solve_posterior(work: Work, likelihood: Likelihood | Categories, prior: Prior, request: Request) -> Shape | None:
    """Returns the posterior by which groups can be compared, if there is one."""
    if isinstance(likelihood, Categories):
        solve_dirichlet(work, likelihood, prior, request)
        return None
    model, family = likelihood.model, likelihood.family
    unknowns = unknowns_of(model, prior)
    pair = pair_for(family.name, family.counting, tuple(one.name for one in unknowns), model.fixed, model.censored)
    if pair is None and (len(unknowns) > 1 or unknowns[0].parameter.domain.whole):
        limit = "one parameter: hold the others with --fix" if len(unknowns) > 1 else "a continuous parameter"
        _mode_alone(work, likelihood, request, f"The posterior is integrated only over {limit}.")
        return None
    inputs, blocks = len(work.inputs), len(work.entries)
    try:
        return _integrated(work, likelihood, prior, unknowns, pair, request)
    except Improper as refusal:
        if prior.kind != FLAT:
            raise
        del work.inputs[inputs:], work.entries[blocks:]
        work.answers.clear()
        try:
            _mode_alone(work, likelihood, request, str(refusal))
        except NoEstimate:
            raise refusal from None
        return None


def _integrated(
    work: Work, likelihood: Likelihood, prior: Prior, unknowns: list[Unknown], pair: Pair | None, request: Request
) -> Shape:
    describe(work, likelihood)
    if pair and len(unknowns) > 1:
        return solve_normal(work, pair, likelihood, prior, request)
    posterior = Posterior(likelihood, prior, unknowns[0])
    if pair and (prior.vague or prior.kind == pair.prior):
        return solve_conjugate(work, pair, posterior, request)
    from probcli.core.map.numerical import solve_numerically

    return solve_numerically(work, posterior, request)


def _mode_alone(work: Work, likelihood: Likelihood, request: Request, reason: str) -> None:
    """A flat prior, where the posterior has a maximum but for that `reason` no mean or interval."""
    if request.ask:
        raise InputError(f"--ask has no answer here. {reason}")
    fit = maximum(likelihood)
    derive(work, likelihood, fit)
    symbols = [Sym(parameter.symbol) for parameter in likelihood.free]
    why = "A flat prior adds only a constant to ℓ, so the MAP is the MLE."
    work.state("Prior", proportional(PRIOR(ops.list_of(*symbols)), 1), remark=why)
    work.note("Only the MAP is given. {}", reason)
    rows = zip(fit.values.items(), symbols, strict=True)
    report(work, [Summary(name, symbol, value, value, None, None, None) for (name, value), symbol in rows], request)
    work.answers |= {"log_evidence": None, "predictive": dict.fromkeys(("mean", "low", "high"))}
