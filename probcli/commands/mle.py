"""`probcli mle`: which kind of fit the options describe."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Annotated, Any, Unpack

from probcli.commands.data import File, open_source, refuse_data
from probcli.commands.groups import each_group, worked_labels
from probcli.commands.likelihoods import (
    AnyLikelihood,
    LikelihoodOptions,
    Likelihoods,
    Path,
    describe_source,
    read_likelihoods,
    read_model,
    read_sums,
    split_options,
)
from probcli.commands.models import is_typed, parameter_values
from probcli.commands.options import LEVEL, Option, refuse, supplied
from probcli.commands.regression import RegressionOptions, is_regression, mle_regression, without_regression
from probcli.commands.result import Result
from probcli.core import families as registry
from probcli.core.errors import InputError, Limit, listing, unknown
from probcli.core.families.family import Family
from probcli.core.mle.categories import Categories, fit_categories
from probcli.core.mle.fit import Fit
from probcli.core.mle.intervals import Confidence
from probcli.core.mle.likelihood import Likelihood, Point
from probcli.core.mle.question import FitQuestion
from probcli.core.mle.report import INTERVALS
from probcli.core.mle.scalar import fit_scalar
from probcli.core.mle.two_groups import difference, has_difference
from probcli.core.mle.vectors import fit_vectors
from probcli.core.numeric.real import Number
from probcli.core.solution.precision import solve
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Value, Values, blaming

Points = str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]]

COMPARISONS = Limit(50, "values for --compare")
ITERATIVE_GROUPS = Limit(1_000, "groups for a fit with no closed form", "Check that --by names a column of labels.")
RANKED_GROUPS = Limit(50, "groups for `mle best`", "Check that --by names a column of labels.")

_UNFITTED = ("hypergeometric", "dirichlet")
_MODELS = (*(name for name in registry.NAMES if name not in _UNFITTED), "gaussian", "best", "linear")
_ESTIMATORS = ("likelihood", "mle", "moments")
_METHODS, _SIDES = ("exact", "wilson", "wald"), ("upper", "lower")


class _Options(LikelihoodOptions, RegressionOptions, total=False):
    pass


def mle(
    family: Annotated[
        str | None,
        Option(
            "A family of `dist`, a law with letters, `best`, `linear` or `logistic`.",
            "FAMILY",
            "argument",
            choices=_MODELS,
        ),
    ] = None,
    file: File = None,
    *,
    compare: Annotated[
        Points | None,
        Option("Set the likelihood at `p=0.9` beside the maximum. Repeatable.", "NAME=X", "each"),
    ] = None,
    verify: Annotated[bool, Option("Find the maximum by a numerical search too.", kind="flag")] = False,
    interval: Annotated[
        str | None,
        Option("`exact` (Clopper-Pearson for a proportion), `wilson` or `wald`.", "KIND", choices=_METHODS),
    ] = None,
    side: Annotated[str | None, Option("`upper` or `lower`: a one-sided bound.", "SIDE", choices=_SIDES)] = None,
    families: Annotated[Values | None, Option("The families that `best` ranks.", "LIST", "list")] = None,
    method: Annotated[
        str | None, Option("`moments`: the method of moments, not the likelihood.", "NAME", choices=_ESTIMATORS)
    ] = None,
    derive: Annotated[
        bool, Option("With no data: the estimator's formula. `--explain bias` judges it.", kind="flag")
    ] = False,
    ask: Annotated[
        str | Iterable[str] | None,
        Option("A question of `calc` about the fitted law X: `P(X > 100)`.", "QUESTION", "each"),
    ] = None,
    test_fit: Annotated[
        bool, Option("Is the fit any good? χ² for counts, else the Kolmogorov-Smirnov distance.", kind="flag")
    ] = False,
    level: Annotated[Value | None, LEVEL] = None,
    digits: int = 17,
    **options: Unpack[_Options],
) -> Result:
    """Maximum likelihood: an estimate and its confidence interval, derived.

    ```
    cat heights.csv | probcli mle gaussian
    probcli mle bernoulli --successes 70 --trials 100 --compare p=0.9
    probcli mle normal --n 25 --mean 68 --sd 3 --level 0.95
    probcli mle poisson --counts 0=109,1=65,2=22,3=3,4=1 --test-fit
    probcli mle categorical --counts lion=3,tiger=2,bear=1
    probcli mle weibull lifetimes.csv -c hours --observed failed
    probcli mle gamma waits.csv --fix shape=2 --by shop
    probcli mle 'pdf(theta*x^(theta-1), 0, 1)' --data 0.2,0.5,0.9
    probcli mle 'uniform(0, theta)' --derive
    probcli mle best waits.csv
    probcli mle linear houses.csv --y price
    ```

    FAMILY is any of `probcli dist` but hypergeometric and dirichlet, or a law as `calc` writes it, with letters for
    what is unknown. The main answer is `estimate`; beside it are `se`, `low`, `high`, `margin`, `n`, `loglik`,
    `likelihood`, `aic` and `bic`. `--level` asks for the intervals, and with two groups for that of their `difference`.
    """
    if family is None:
        raise InputError(f"Name what to fit, as in `probcli mle gaussian data.csv`. Choose from: {listing(_MODELS)}.")
    extras: dict[str, object] = {"compare": compare, "verify": verify, "interval": interval, "side": side}
    extras |= {"test_fit": test_fit, "ask": ask}
    if is_regression(family, options):
        own, rest = split_options(options)
        refuse("with a regression", families=families, method=method, derive=derive, **extras, **own)
        return mle_regression(family, file, rest, level, digits)
    rest = without_regression(options)
    asking = supplied(compare=compare or None, numeric=verify, fit=test_fit)
    question = FitQuestion(_confidence(level, side, interval), asked=tuple(asking))
    by_moments = method is not None and values.choice("--method", method, _ESTIMATORS) == "moments"
    if family.lower() == "best":
        refuse("with best", compare=compare, verify=verify, interval=interval, ask=ask, derive=derive, method=method)
        return Result(solve("mle", _best(file, rest, families, question), digits))
    refuse("here, only with `mle best`", families=families)
    if not is_typed(family) and registry.canonical_name(family) is None:
        raise unknown("family", family.lower(), _MODELS)
    if derive:
        refuse("with --derive", level=level, **extras)
        return Result(solve("mle", _derivation(family, file, rest, by_moments), digits))
    data = read_likelihoods(family, file, rest, keep=test_fit or by_moments)
    if by_moments:
        refuse("with --method moments", level=level, **extras)
        return Result(solve("mle", _moment_fits(data), digits))
    first = next(iter(data.groups.values()))
    _check_suits(first, len(data.groups), compare=compare, interval=interval, test_fit=test_fit, ask=ask)
    intervals = _intervals_asked(bool(supplied(level=level, side=side, interval=interval)), rest, len(data.groups))
    question = FitQuestion(question.confidence, _points(compare, first), (*intervals, *asking))
    return Result(solve("mle", _fits(data, question, _asker(ask)), digits))


def _intervals_asked(by_option: bool, options: Mapping[str, Any], groups: int) -> tuple[str, ...]:
    """A summary is given for the sake of an interval, and two summaries for that of their difference."""
    is_summary = options.get("n") is not None
    if by_option or (is_summary and groups != 2):
        return (*INTERVALS, "difference")
    return ("difference",) if is_summary else ()


def _derivation(family: str, file: Path, options: Mapping[str, Any], by_moments: bool) -> Solver:
    """--derive: the estimator as a formula."""
    from probcli.core.mle.derive.working import derive_without_data

    refuse_data("with --derive, which takes no data", file, {})
    model = read_model(family, options)
    return lambda work: derive_without_data(work, model, by_moments)


def _moment_fits(data: Likelihoods) -> Solver:
    """--method moments, for each group."""
    from probcli.core.mle.derive.moments import MomentEquations, fit_by_moments

    groups = {label: one for label, one in data.groups.items() if isinstance(one, Likelihood)}
    if not groups:
        raise InputError(
            f"--method moments is for a law of one number. For {data.family.name} it gives the same as mle."
        )
    ITERATIVE_GROUPS.check(len(groups))

    def solver(work: Work) -> None:
        equations = MomentEquations(next(iter(groups.values())).model)
        data.tell(work)
        _for_each(work, data.by, list(groups), lambda page, label: fit_by_moments(page, groups[label], equations))

    return solver


def _asker(ask: str | Iterable[str] | None) -> Callable[[Work, Fit], None] | None:
    """What puts the questions of --ask to a fit."""
    if ask is None:
        return None
    from probcli.commands.fitted import asker

    return asker([ask] if isinstance(ask, str) else list(ask))


def _confidence(level: Value | None, side: str | None, interval: str | None) -> Confidence:
    """The interval that --level, --side and --interval describe."""
    return Confidence(
        values.probability("--level", "0.95" if level is None else level, ends=False),
        "" if side is None else values.choice("--side", side, _SIDES),
        "" if interval is None else values.choice("--interval", interval, _METHODS),
    )


def _check_suits(likelihood: AnyLikelihood, groups: int, **options: object) -> None:
    """Refuse the options that this kind of fit has no use for, and more groups than it has time for."""
    if isinstance(likelihood, Likelihood):
        if likelihood.up_to_constant:
            refuse("without the sample's own --sd, on which the likelihood depends", compare=options["compare"])
        if not likelihood.model.closed:
            ITERATIVE_GROUPS.check(groups)
        return
    if isinstance(likelihood, Categories):
        del options["compare"], options["interval"]
    refuse(f"with {likelihood.family.name}", **options)


def _fits(data: Likelihoods, question: FitQuestion, ask: Callable[[Work, Fit], None] | None) -> Solver:
    """The fit of each group, and the difference if there are two."""
    worked = worked_labels(data.groups)

    def fit(work: Work, label: str) -> None:
        likelihood = data.groups[label]
        if isinstance(likelihood, Likelihood):
            found = fit_scalar(work, likelihood, question, label in worked)
            if ask:
                ask(work, found)
        elif isinstance(likelihood, Categories):
            fit_categories(work, likelihood, question)
        else:
            fit_vectors(work, likelihood, question)

    def solver(work: Work) -> None:
        data.tell(work)
        with work.aside("groups") if question.asked == ("difference",) else nullcontext():
            _for_each(work, data.by, list(data.groups), fit, (*question.asked, "value"))
        pair = {label: one for label, one in data.groups.items() if isinstance(one, Likelihood)}
        if len(pair) == 2 and has_difference(pair[worked[0]].model):
            work.part(["difference"], lambda: difference(work, pair, question.confidence))
            if "difference" in question.asked:
                work.ask("difference")

    return solver


def _for_each(
    work: Work, by: str | None, labels: Sequence[str], fit: Callable[[Work, str], None], tabled: Sequence[str] = ()
) -> None:
    """Fit the one sample on the page itself, or with --by each group on a page of its own."""
    if by is None:
        fit(work, "")
    else:
        each_group(work, by, {label: label for label in labels}, fit, tabled=tabled)


def _points(compare: Points | None, likelihood: AnyLikelihood) -> dict[str, Point]:
    """The values of --compare, by how they were typed."""
    typed = [compare] if isinstance(compare, str | Mapping) else list(compare or ())
    COMPARISONS.check(len(typed))
    return {_as_typed(point): _point(point, likelihood) for point in typed}


def _as_typed(point: str | Mapping[str, Any]) -> str:
    return point if isinstance(point, str) else ",".join(f"{name}={value}" for name, value in point.items())


def _point(typed: str | Mapping[str, Any], likelihood: AnyLikelihood) -> dict[str, Number]:
    if isinstance(likelihood, Likelihood):
        return parameter_values("--compare", typed, likelihood.model)
    assert isinstance(likelihood, Categories)
    return values.distribution("--compare", values.matched("--compare", typed, list(likelihood.counts), "the data"))


def _chosen_families(names: Values | None) -> list[Family]:
    """Those of --families, which must be all discrete or all continuous."""
    with blaming("--families"):
        found = [] if names is None else [registry.find(str(name)) for name in values.items("--families", names)]
    chosen = list({family.name: family for family in found}.values())
    if strangers := [family.name for family in chosen if family.estimator is None]:
        raise InputError(f"--families: best ranks fits of one numeric column, so not {listing(strangers)}.")
    _check_comparable(chosen)
    return chosen


def _check_comparable(families: list[Family]) -> None:
    pmfs = [family.name for family in families if family.discrete]
    densities = [family.name for family in families if not family.discrete]
    if pmfs and densities:
        raise InputError(
            f"--families mixes discrete families ({listing(pmfs)}) with continuous ones ({listing(densities)}). "
            "A pmf and a density are in different units, so their AICs cannot be compared. Choose one kind."
        )


def _best(file: Path, options: Mapping[str, Any], names: Values | None, question: FitQuestion) -> Solver:
    """`mle best`: the families ranked, for each group."""
    from probcli.core.mle.best import are_counts, candidates, rank

    own, reading = split_options(options)
    trials, flags = own.pop("trials"), own.pop("observed")
    refuse("with best", **own)
    chosen = _chosen_families(names)
    discrete = chosen[0].discrete if chosen else None
    if discrete or trials is not None:
        refuse("with discrete families", observed=flags)
    if discrete is False:
        refuse("with continuous families", trials=trials)
    held = {} if trials is None else {"n": values.whole("--trials", trials, 1)}
    source = open_source(file, reading, [flags])
    column, cases = read_sums(source, flags)
    RANKED_GROUPS.check(len(cases))
    counts = bool(held) or all(map(are_counts, cases.values()))
    models = candidates(chosen, counts, held, censored=flags is not None)

    def rank_group(work: Work, label: str) -> None:
        rank(work, cases[label], models, question, label in worked_labels(cases))

    def solver(work: Work) -> None:
        describe_source(work, source, (column,))
        if counts and not chosen:
            work.note(
                "The data are whole numbers, so discrete families are ranked. A density cannot be ranked against a "
                "pmf; if these are rounded measurements, name continuous families with --families."
            )
        elif not chosen:
            work.explain("The data are not plain counts, so the continuous families are ranked, and no pmf.")
        _for_each(work, source.by, list(cases), rank_group, question.asked)

    return solver
