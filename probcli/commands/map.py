"""`probcli map`: which kind of posterior the options describe."""

from typing import Annotated, Unpack

from probcli.commands.data import File
from probcli.commands.groups import each_group
from probcli.commands.likelihoods import LikelihoodOptions, read_likelihoods, split_options
from probcli.commands.options import Level, Option, refuse
from probcli.commands.priors import ask_about_groups, ask_about_labels, ask_about_parameters, read_prior
from probcli.commands.regression import (
    PenaltyOptions,
    RegressionOptions,
    is_regression,
    map_regression,
    without_regression,
)
from probcli.commands.result import Result
from probcli.core import families as registry
from probcli.core.errors import InputError, listing, unknown
from probcli.core.families.distribution import Distribution
from probcli.core.formula.notation import text_of
from probcli.core.map.dirichlet import concentrations
from probcli.core.map.posterior import Shape
from probcli.core.map.prior import Prior
from probcli.core.map.problem import solve_posterior, unknowns_of
from probcli.core.map.report import Ask, Request
from probcli.core.mle.categories import Categories
from probcli.core.mle.likelihood import Likelihood
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Work
from probcli.inputs.options import values

_WITHOUT_PRIORS = ("hypergeometric", "dirichlet", "mvnormal")
_MODELS = (*(name for name in registry.NAMES if name not in _WITHOUT_PRIORS), "gaussian", "linear")


class _Options(LikelihoodOptions, RegressionOptions, PenaltyOptions, total=False):
    pass


def map(
    family: Annotated[
        str | None, Option("A family of `dist`; or `linear` or `logistic`.", "FAMILY", "argument", choices=_MODELS)
    ] = None,
    file: File = None,
    *,
    prior: Annotated[
        str | Distribution | None,
        Option("`beta(2,2)`, `flat`, `jeffreys`, or with its parameter named: `sd ~ exponential(1)`.", "DIST"),
    ] = None,
    ask: Annotated[
        str | None, Option("A posterior probability: `P(p < 0.5)`, or for groups `P(B > A)`.", "QUESTION")
    ] = None,
    level: Level = 0.95,
    digits: int = 17,
    **options: Unpack[_Options],
) -> Result:
    """Maximum a posteriori: an estimate from data and a prior, beside the MLE.

    ```
    probcli map bernoulli --successes 7 --trials 10 --prior 'beta(2,2)'
    probcli map gaussian --data 1,2,3 --fix sd=1 --prior 'normal(0,sd=2)'
    probcli map gaussian heights.csv --prior jeffreys --ask 'P(mean > 170)'
    probcli map poisson --data 4,7 --prior 'lognormal(1,sdlog=0.5)'
    probcli map categorical --counts a=3,b=0 --prior 'dirichlet(2)'
    probcli map bernoulli --successes A=120,B=145 --trials 1000 --prior flat
    probcli map linear houses.csv --y price --ridge 10
    ```

    The prior is on the parameter that `--fix` leaves free; for the normal's spread, on the variance. The main answer
    is `map`; beside it are `mle`, `posterior_mean`, `low`, `high`, `predictive`, `log_evidence` and `conjugate`.
    Groups add `p_highest` and `expected_loss`.
    """
    if family is None:
        raise InputError(
            f"Name the family of the data, as in `probcli map poisson data.csv --prior flat`: {listing(_MODELS)}."
        )
    if is_regression(family, options):
        own, rest = split_options(options)
        refuse("with a regression", ask=ask, **own)
        return map_regression(family, file, rest, prior, level, digits)
    rest = without_regression(options)
    if registry.canonical_name(family) is None:
        raise unknown("family", family.lower(), _MODELS)
    if registry.canonical_name(family) == "mvnormal":
        raise InputError("map has no prior for mvnormal. Fit each column with gaussian, or all with `probcli mle`.")
    if prior is None:
        raise InputError("map needs --prior: a distribution such as 'beta(2,2)', or flat, or jeffreys.")
    belief, chance = read_prior(prior), values.probability("--level", level, ends=False)
    data = read_likelihoods(family, file, rest)
    groups = {label: one for label, one in data.groups.items() if isinstance(one, Likelihood | Categories)}
    between = None if ask is None else ask_about_groups(ask, list(groups))
    request = Request(chance, _checked(next(iter(groups.values())), belief, None if between else ask))

    def solver(work: Work) -> None:
        data.tell(work)
        shapes: dict[str, Shape | None] = {}

        def one_group(page: Work, label: str) -> None:
            shapes[label] = solve_posterior(page, groups[label], belief, request)

        if data.by is None:
            one_group(work, "")
        else:
            from probcli.core.map.groups import compare_groups

            pages = each_group(work, data.by, {label: label for label in groups}, one_group)
            compare_groups(work, data.by, pages, shapes, Request(chance, between))
        work.read("prior", f"{belief.on} ~ " * bool(belief.on) + text_of(belief.written))

    return Result(solve("map", solver, digits))


def _checked(likelihood: Likelihood | Categories, prior: Prior, ask: str | None) -> Ask | None:
    """Refuse a prior that does not suit the model, and read the question about its parameters."""
    if isinstance(likelihood, Likelihood):
        unknowns = unknowns_of(likelihood.model, prior)
        return None if ask is None else ask_about_parameters(ask, likelihood.family, unknowns)
    if not (prior.vague or prior.kind == "dirichlet") or prior.on not in ("", "p", "probs"):
        raise InputError(f"--prior for {likelihood.family.name} is dirichlet(…), flat or jeffreys, on all of probs.")
    labels = list(concentrations(prior, likelihood.counts))
    return None if ask is None else ask_about_labels(ask, labels)
