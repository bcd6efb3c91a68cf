"""`probcli mle`: which kind of fit the options describe."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Annotated, Any, TypeVar, Unpack

from probcli.commands.data import File, open_source
from probcli.commands.groups import each_group
from probcli.commands.likelihoods import (
    OBSERVED_RULE,
    AnyLikelihood,
    LikelihoodOptions,
    choose_column,
    describe_source,
    parameter_values,
    read_likelihoods,
    split_options,
)
from probcli.commands.options import Level, Option, refuse
from probcli.commands.regression import RegressionOptions, is_regression, mle_regression, without_regression
from probcli.commands.result import Result
from probcli.core import families as registry
from probcli.core.data import Needs
from probcli.core.errors import InputError, Limit, listing, unknown
from probcli.core.mle.categories import Categories, fit_categories
from probcli.core.mle.intervals import Confidence
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.mle.scalar import fit_scalar
from probcli.core.mle.sums import Sums
from probcli.core.mle.vectors import fit_vectors
from probcli.core.numeric.real import Number
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Values, blaming

Case = TypeVar("Case")

COMPARISONS = Limit(50, "values for --compare")
ITERATIVE_GROUPS = Limit(1_000, "groups for a fit with no closed form", "Check that --by names a column of labels.")
RANKED_GROUPS = Limit(50, "groups for `mle best`", "Check that --by names a column of labels.")

_UNFITTED = ("hypergeometric", "dirichlet")
_MODELS = (*(name for name in registry.NAMES if name not in _UNFITTED), "gaussian", "best", "linear")
_METHODS, _SIDES = ("exact", "wilson", "wald"), ("upper", "lower")


class _Options(LikelihoodOptions, RegressionOptions, total=False):
    pass


def mle(
    family: Annotated[
        str | None,
        Option("A family of `dist`; or `best`, `linear` or `logistic`.", "FAMILY", "argument", choices=_MODELS),
    ] = None,
    file: File = None,
    *,
    compare: Annotated[
        str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]] | None,
        Option("Set the likelihood at `p=0.9` beside the maximum. Repeatable.", "NAME=X", "each"),
    ] = None,
    verify: Annotated[bool, Option("Find the maximum by a numerical search too.", kind="flag")] = False,
    interval: Annotated[
        str | None,
        Option("`exact` (Clopper-Pearson for a proportion), `wilson` or `wald`.", "KIND", choices=_METHODS),
    ] = None,
    side: Annotated[str | None, Option("`upper` or `lower`: a one-sided bound.", "SIDE", choices=_SIDES)] = None,
    families: Annotated[Values | None, Option("The families that `best` ranks.", "LIST", "list")] = None,
    level: Level = 0.95,
    digits: int = 17,
    **options: Unpack[_Options],
) -> Result:
    """Maximum likelihood: fit a distribution or a regression, with the derivation.

    ```
    cat heights.csv | probcli mle gaussian
    probcli mle bernoulli --successes 70 --trials 100 --compare p=0.9
    probcli mle poisson --counts 0=109,1=65,2=22,3=3,4=1
    probcli mle categorical --counts lion=3,tiger=2,bear=1
    probcli mle weibull lifetimes.csv -c hours --observed failed
    probcli mle gamma waits.csv --fix shape=2 --by shop
    probcli mle best waits.csv
    probcli mle linear houses.csv --y price
    ```

    FAMILY is any of `probcli dist` but hypergeometric and dirichlet. The main answer is `estimate`; beside it are
    `se`, `low`, `high`, `n`, `loglik`, `likelihood`, `aic` and `bic`.
    """
    if family is None:
        raise InputError(f"Name what to fit, as in `probcli mle gaussian data.csv`. Choose from: {listing(_MODELS)}.")
    if is_regression(family, options):
        own, rest = split_options(options)
        refuse(
            "with a regression", compare=compare, verify=verify, interval=interval, side=side, families=families, **own
        )
        return mle_regression(family, file, rest, level, digits)
    rest = without_regression(options)
    confidence = Confidence(
        values.probability("--level", level, ends=False),
        "" if side is None else values.choice("--side", side, _SIDES),
        "" if interval is None else values.choice("--interval", interval, _METHODS),
    )
    if family.lower() == "best":
        refuse("with best", compare=compare, verify=verify, interval=interval)
        return Result(solve("mle", _best(file, rest, families, confidence), digits))
    if registry.canonical_name(family) is None:
        raise unknown("family", family.lower(), _MODELS)
    refuse("here, only with `mle best`", families=families)
    typed = [] if compare is None else [compare] if isinstance(compare, str | Mapping) else list(compare)
    COMPARISONS.check(len(typed))
    if registry.canonical_name(family) == "mvnormal":
        refuse("with mvnormal", compare=compare, interval=interval)
    data = read_likelihoods(family, file, rest)
    first = next(iter(data.groups.values()))
    if isinstance(first, Likelihood) and not first.model.closed:
        ITERATIVE_GROUPS.check(len(data.groups))
    others = {_as_typed(point): _point(point, first) for point in typed}

    def fit(work: Work, likelihood: AnyLikelihood) -> None:
        if isinstance(likelihood, Likelihood):
            fit_scalar(work, likelihood, confidence, others, verify)
        elif isinstance(likelihood, Categories):
            fit_categories(work, likelihood, confidence, others, verify)
        else:
            fit_vectors(work, likelihood, confidence, verify)

    return Result(solve("mle", _grouped(data.tell, data.by, data.groups, fit), digits))


def _grouped(tell: Solver, by: str | None, cases: Mapping[str, Case], fit: Callable[[Work, Case], None]) -> Solver:
    def solver(work: Work) -> None:
        tell(work)
        if by is None:
            fit(work, cases[""])
        else:
            each_group(work, by, cases, fit)

    return solver


def _as_typed(point: str | Mapping[str, Any]) -> str:
    return point if isinstance(point, str) else ",".join(f"{name}={value}" for name, value in point.items())


def _point(typed: str | Mapping[str, Any], likelihood: AnyLikelihood) -> dict[str, Number]:
    if isinstance(likelihood, Likelihood):
        return parameter_values("--compare", typed, likelihood.model)
    assert isinstance(likelihood, Categories)
    return values.distribution("--compare", values.matched("--compare", typed, list(likelihood.counts), "the data"))


def _best(
    file: str | PathLike[str] | None, options: Mapping[str, Any], names: Values | None, confidence: Confidence
) -> Solver:
    from probcli.core.mle.best import is_all_whole, rank

    own, reading = split_options(options)
    trials, flags = own.pop("trials"), own.pop("observed")
    refuse("with best", **own)
    with blaming("--families"):
        chosen = [] if names is None else [registry.find(str(name)) for name in values.items("--families", names)]
    every = [family for family in registry.every() if not family.vector and family.name not in _UNFITTED]
    if strangers := [family.name for family in chosen if family not in every]:
        raise InputError(f"--families: best ranks fits of one numeric column, so not {listing(strangers)}.")
    pmfs, densities = ([family.name for family in chosen if family.discrete == kind] for kind in (True, False))
    if pmfs and densities:
        raise InputError(
            f"--families mixes discrete families ({listing(pmfs)}) with continuous ones ({listing(densities)}). "
            "A pmf and a density are in different units, so their AICs cannot be compared. Choose one kind."
        )
    if pmfs or trials is not None:
        refuse("with discrete families", observed=flags)
    if densities:
        refuse("with continuous families", trials=trials)
    held = {} if trials is None else {"n": values.whole("--trials", trials, 1)}
    source = open_source(file, reading, [flags])
    observed = None if flags is None else source.find("--observed", flags)
    column, needs = choose_column(source, observed), Needs(keep=True)
    rules = {observed: OBSERVED_RULE} if observed else {}
    samples = source.samples([column, *rules], needs, rules)
    RANKED_GROUPS.check(len(samples))
    cases = {label: Sums(sample, column, observed, needs) for label, sample in samples.items()}
    counts = bool(held) or (not observed and all(s.extremes[0] >= 0 and is_all_whole(s) for s in cases.values()))
    models = [
        Model(family, held if "trials" in family.spellings else {}, observed is not None)
        for family in {family.name: family for family in chosen}.values() or every
        if chosen or family.discrete == counts
    ]

    def tell(work: Work) -> None:
        describe_source(work, source, (column,))
        if counts and not chosen:
            work.note(
                "The data are whole numbers, so discrete families are ranked. A density cannot be ranked against a "
                "pmf; if these are rounded measurements, name continuous families with --families."
            )
        elif not chosen:
            work.explain("The data are not plain counts, so the continuous families are ranked, and no pmf.")

    return _grouped(tell, source.by, cases, lambda work, sums: rank(work, sums, models, confidence))
