"""`probcli map`: which kind of posterior the options describe."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Unpack

from probcli.commands.data import File, refuse_data
from probcli.commands.groups import each_group
from probcli.commands.likelihoods import LikelihoodOptions, Likelihoods, read_likelihoods, read_model, split_options
from probcli.commands.map_question import ask_about_groups, ask_about_labels, ask_about_parameters
from probcli.commands.models import can_be_fitted, is_typed
from probcli.commands.options import LEVEL, Option, refuse
from probcli.commands.priors import in_sorted_order, read_prior, with_labels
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
from probcli.core.map.prior import DIRICHLET, Prior
from probcli.core.map.problem import solve_posterior, unknowns_of
from probcli.core.map.report import Ask, Findings, Request
from probcli.core.mle.categories import Categories
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.solution.blocks import say
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value

_WITHOUT_PRIORS = ("hypergeometric", "dirichlet", "mvnormal")
_MODELS = (*(name for name in registry.NAMES if name not in _WITHOUT_PRIORS), "gaussian", "linear")
_MOST_MODES = 4


class _MapOptions(LikelihoodOptions, RegressionOptions, PenaltyOptions, total=False):
    pass


def map(
    family: Annotated[
        str | None,
        Option(
            "A family of `dist`, a law with letters, `linear` or `logistic`.", "FAMILY", "argument", choices=_MODELS
        ),
    ] = None,
    file: File = None,
    *,
    prior: Annotated[
        str | Distribution | None,
        Option("`beta(2,2)`, `flat`, `jeffreys`, `discrete(…)`, `pdf(…)`, or `sd ~ exponential(1)`.", "DIST"),
    ] = None,
    ask: Annotated[
        str | None, Option("A posterior probability: `P(p < 0.5)`, or for groups `P(B > A)`.", "QUESTION")
    ] = None,
    derive: Annotated[
        bool, Option("No data: the posterior and its mode as formulas. The prior may hold letters.", kind="flag")
    ] = False,
    level: Annotated[Value | None, LEVEL] = None,
    digits: int = 17,
    **options: Unpack[_MapOptions],
) -> Result:
    """Maximum a posteriori: an estimate from data and a prior, beside the MLE.

    ```
    probcli map bernoulli --successes 7 --trials 10 --prior 'beta(2,2)'
    probcli map gaussian --data 1,2,3 --fix sd=1 --prior 'normal(0,sd=2)'
    probcli map gaussian heights.csv --prior jeffreys --ask 'P(mean > 170)'
    probcli map poisson --data 4,7 --prior 'lognormal(1,sdlog=0.5)'
    probcli map categorical --counts a=3,b=0 --prior 'dirichlet(2)'
    probcli map bernoulli --successes A=120,B=145 --trials 1000 --prior flat
    probcli map 'discrete-uniform(1, m)' --data 60 --prior 'discrete-uniform(1, 1000)'
    probcli map bernoulli --prior 'beta(a, b)' --derive
    probcli map linear houses.csv --y price --ridge 10
    ```

    The prior is on the parameter that `--fix` leaves free; for the normal's spread, on the variance. The main answer
    is `map`; beside it are `mle`, `posterior_mean`, `low`, `high`, `predictive`, `log_evidence` and `conjugate`.
    A discrete prior adds `posterior`. Groups add `p_highest` and `expected_loss`, and two of them `difference`.
    """
    if family is None:
        raise InputError(
            f"Name the family of the data, as in `probcli map poisson data.csv --prior flat`: {listing(_MODELS)}."
        )
    if is_regression(family, options):
        own, rest = split_options(options)
        refuse("with a regression", ask=ask, derive=derive, **own)
        return map_regression(family, file, rest, prior, level, digits)
    rest = without_regression(options)
    _check_family(family)
    if prior is None:
        raise InputError("map needs --prior: a distribution such as 'beta(2,2)', or flat, or jeffreys.")
    if derive:
        refuse("with --derive, which takes no data", ask=ask, level=level)
        refuse_data("with --derive, which takes no data", file, {})
        return Result(solve("map", _derivation(read_model(family, rest), prior), digits))
    confidence = values.probability("--level", 0.95 if level is None else level, ends=False)
    data, request = read_likelihoods(family, file, rest, whole=True), Request(confidence, interval=level is not None)
    return Result(solve("map", _with_data(data, prior, ask, request), digits))


def _check_family(name: str) -> None:
    if is_typed(name):
        return
    if registry.canonical_name(name) is None:
        raise unknown("family", name.lower(), _MODELS)
    family = registry.find(name)
    if family.vector and not family.discrete and can_be_fitted(family):
        raise InputError(f"map has no prior for {family.name}. Fit each column with gaussian, or use `probcli mle`.")


def _derivation(model: Model, typed: str | Distribution) -> Solver:
    from probcli.core.map.derivation import derive_posterior

    prior = read_prior(str(typed), model, letters=True)
    return lambda work: derive_posterior(work, model, prior)


def _with_data(data: Likelihoods, typed: str | Distribution, ask: str | None, request: Request) -> Solver:
    groups = {label: one for label, one in data.groups.items() if isinstance(one, Likelihood | Categories)}
    first = next(iter(groups.values()))
    between = None if ask is None else ask_about_groups(ask, list(groups))
    if isinstance(first, Likelihood):
        prior, question = _for_parameters(first.model, typed, None if between else ask)
    else:
        prior, question = _for_categories(data, first, typed, None if between else ask)
    each = replace(request, ask=question)

    def solver(work: Work) -> None:
        data.tell(work)
        if data.by is None:
            solve_posterior(work, first, prior, each)
        else:
            _solve_groups(work, data.by, groups, prior, each, between)
        written = text_of(prior.written)
        work.read("prior", f"{prior.on} ~ {written}" if prior.on else written, typeset=prior.in_full)

    return solver


def _solve_groups(
    work: Work, by: str, groups: Mapping[str, Likelihood | Categories], prior: Prior, each: Request, between: Ask | None
) -> None:
    from probcli.core.map.groups import compare_groups

    found: dict[str, Findings | None] = {}

    def one_group(page: Work, label: str) -> None:
        found[label] = solve_posterior(page, groups[label], prior, each)

    tabled = (["low", "high"] if each.interval else []) + (["probability"] if each.ask else [])
    pages = each_group(work, by, {label: label for label in groups}, one_group, tabled=tabled)
    modes = [(name, label, mode) for label, page in pages.items() for name, mode in page.answers["map"].items()]
    for name, label, mode in modes if len(modes) <= _MOST_MODES else ():
        work.conclude(say("MAP of {} in {}", name, label), mode)
    compare_groups(work, by, found, replace(each, ask=between))


def _for_parameters(model: Model, typed: str | Distribution, ask: str | None) -> tuple[Prior, Ask | None]:
    """The prior, once it is known to suit the model, and the question about the model's parameters."""
    prior = read_prior(typed, model)
    unknowns = unknowns_of(model, prior)
    return prior, None if ask is None else ask_about_parameters(ask, model.family, unknowns, prior.table)


def _for_categories(
    data: Likelihoods, first: Categories, typed: str | Distribution, ask: str | None
) -> tuple[Prior, Ask | None]:
    """The same for counts by label."""
    prior = read_prior(typed, None)
    if not (prior.vague or prior.kind == DIRICHLET) or prior.on not in ("", "p", "probs"):
        raise InputError(f"--prior for {first.family.name} is dirichlet(…), flat or jeffreys, on all of probs.")
    if prior.unlabelled:
        prior = _matched(prior, data, list(first.counts))
    labels = list(concentrations(prior, first.counts))
    return prior, None if ask is None else ask_about_labels(ask, labels)


def _matched(prior: Prior, data: Likelihoods, labels: list[str]) -> Prior:
    """Alphas follow the order of --counts or of the columns. The order of rows means nothing, so those are sorted."""
    if len(data.columns) > 1 or (data.source and data.source.name == "--counts"):
        return with_labels(prior, labels)
    prior = with_labels(prior, in_sorted_order(labels))
    if len(set(prior.unlabelled)) > 1:
        written = text_of(prior.written)
        data.notes.append(f"The prior has no labels, so it takes the categories in sorted order: {written}.")
    return prior
