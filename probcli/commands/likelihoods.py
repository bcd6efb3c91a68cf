"""The options that turn a family and data into likelihoods, for `probcli mle` and `probcli map`.

`read_likelihoods` reads, so call it before the solver. Each group gets a `Likelihood`; for categorical and multinomial
that is `Categories`, and for mvnormal `Vectors`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from probcli.commands.data import DataOptions, open_source, refuse_data
from probcli.commands.models import family_for, letters_and_values, model_for, with_letters, with_typed_trials
from probcli.commands.options import Option, flags, refuse, require, supplied
from probcli.commands.totals import from_events, from_successes, from_summaries
from probcli.core.data import BINARY, COUNT, Needs
from probcli.core.errors import InputError, listing, shorten
from probcli.core.families.family import Family
from probcli.core.formula.expr import Sym, sum_of
from probcli.core.mle.categories import CATEGORIES, Categories, log_ways
from probcli.core.mle.likelihood import Likelihood, tallied
from probcli.core.mle.model import Model
from probcli.core.mle.requirements import needs_for, rule_for
from probcli.core.mle.sums import Sums
from probcli.core.mle.vectors import COLUMNS, Vectors
from probcli.core.numeric.digits import plain
from probcli.core.numeric.real import Number, real
from probcli.core.solution.work import Work
from probcli.inputs.options import values
from probcli.inputs.options.values import Values

if TYPE_CHECKING:
    from probcli.inputs.source import Source

AnyLikelihood: TypeAlias = Likelihood | Categories | Vectors
Path: TypeAlias = str | PathLike[str] | None

_TOTALS = "Data as totals"
_TOTAL_OPTIONS, _COLUMN_OPTIONS = ("successes", "events", "exposure", "n", "mean", "sd"), ("success_label", "observed")
_HINTS = {"proportion": "--successes and --trials", "poisson": "--events"}
OBSERVED_RULE = replace(BINARY, what="1 for observed or 0 for censored (or yes or no, true or false)")


class LikelihoodOptions(DataOptions, total=False):
    """The options that `mle` and `map` share."""

    successes: Annotated[
        Values | None, Option("How many successes; for groups a list: `A=120,B=145`.", "K", "list", panel=_TOTALS)
    ]
    trials: Annotated[
        Values | None, Option("Out of how many trials; for binomial data, in each row.", "N", "list", panel=_TOTALS)
    ]
    events: Annotated[Values | None, Option("A Poisson count, or a list for groups.", "K", "list", panel=_TOTALS)]
    exposure: Annotated[Values | None, Option("Over how long a time. Default 1.", "T", "list", panel=_TOTALS)]
    n: Annotated[
        Values | None,
        Option("The size of a normal sample; for groups a list: `A=12,B=15`.", "N", "list", panel=_TOTALS),
    ]
    mean: Annotated[Values | None, Option("That sample's mean.", "X", "list", panel=_TOTALS)]
    sd: Annotated[
        Values | None, Option("Its sd, with divisor n − 1. A known one is `--fix sd=3`.", "S", "list", panel=_TOTALS)
    ]
    success_label: Annotated[
        str | None, Option("The label of a success; 0/1, yes/no and true/false need none.", "LABEL", panel="Data")
    ]
    observed: Annotated[
        str | int | None,
        Option("A column with 1 for observed and 0 for right-censored; or `status=2`.", "COL", panel="Data"),
    ]
    fix: Annotated[
        Values | None,
        Option("Hold a parameter: `scale=1`. With --derive, `scale` alone is a known letter.", "NAME=X", "list"),
    ]
    counting: Annotated[
        str | None, Option("What geometric or negbinomial data count.", "WHAT", choices=("trials", "failures"))
    ]


_OWN = [name for name in LikelihoodOptions.__annotations__ if name not in DataOptions.__annotations__]


@dataclass(frozen=True)
class Likelihoods:
    """One likelihood for each label of `by`, or one under "" if that is None."""

    family: Family
    groups: Mapping[str, AnyLikelihood]
    by: str | None = None
    source: "Source | None" = None
    columns: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    def tell(self, work: Work) -> None:
        """Record where the data came from, and what was left out of them."""
        if self.source:
            describe_source(work, self.source, self.columns)
        for note in self.notes:
            work.note("{}", note)


def describe_source(work: Work, source: "Source", columns: tuple[str, ...]) -> None:
    """Record the file, its columns and any weights among the givens."""
    source.tell(work)
    if not source.name.startswith("--"):
        work.read("source", source.name, "data")
        work.read("column", columns[0] if len(columns) == 1 else list(columns))
    if source.weights and not source.counts:
        work.read("weights", source.weights, "counted by")


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Every option of this module's own, with None for one not given, and then the data options."""
    return {name: options.get(name) for name in _OWN}, {k: v for k, v in options.items() if k not in _OWN}


def read_likelihoods(
    name: str, file: Path, options: Mapping[str, Any], whole: bool = False, keep: bool = False
) -> Likelihoods:
    """`options` holds those of `LikelihoodOptions`, as typed.

    With `whole`, a family's parameter that is a whole number may be unknown. With `keep`, large data stay in memory.
    """
    own, reading = split_options(options)
    family = family_for(name, own)
    if family.vector and not family.discrete:
        return _vectors(family, open_source(file, reading))
    if family.vector:
        return _categories(family, open_source(file, reading, hint="--counts a=5,b=3"), own["trials"])
    model = model_for(family, own)
    if totals := supplied(**{name: own[name] for name in _TOTAL_OPTIONS}):
        refuse_data(f"with {flags(totals)}", file, reading)
        groups = _from_totals(model, own)
        return Likelihoods(family, groups, None if "" in groups else "group")
    model = with_typed_trials(model, own["trials"]).checked(whole)
    source = open_source(file, reading, [own["observed"]], _HINTS.get(model.estimator.intervals, "--data"))
    return _from_source(model, source, own, keep)


def _from_source(model: Model, source: "Source", own: Mapping[str, Any], keep: bool) -> Likelihoods:
    """A column of labels or of numbers, for a model of one variable."""
    if own["success_label"] is not None:
        return _labelled_successes(model, source, str(own["success_label"]))
    if model.law.labels:
        return _labelled_table(model, source)
    column, samples = read_sums(source, own["observed"], model, keep)
    for sums in samples.values():
        _check_values(model, sums)
    groups = {label: Likelihood(model, sums) for label, sums in samples.items()}
    return Likelihoods(model.family, groups, source.by, source, (column,))


def read_model(name: str, options: Mapping[str, Any], whole: bool = False) -> Model:
    """The model alone, for a problem with no data."""
    own, reading = split_options(options)
    refuse_data("with --derive, which takes no data", None, reading)
    refuse("with --derive, which takes no data", **{name: own[name] for name in (*_TOTAL_OPTIONS, *_COLUMN_OPTIONS)})
    family = family_for(name, own)
    if family.vector:
        raise InputError(f"--derive is for a law of one number. For {family.name}, give any data: the steps are shown.")
    letters, own["fix"] = letters_and_values(own["fix"])
    return with_letters(with_typed_trials(model_for(family, own), own["trials"]), letters).checked(whole)


def _from_totals(model: Model, own: Mapping[str, Any]) -> dict[str, Likelihood]:
    """The likelihoods of whichever totals were given."""
    refuse("with totals, only with data", **{name: own[name] for name in _COLUMN_OPTIONS})
    if own["successes"] is not None:
        return from_successes(model, own["successes"], own["trials"])
    if model.is_normal:
        return from_summaries(model.checked(), own["n"], own["mean"], own["sd"])
    require("--exposure", events=own["events"])
    return from_events(model.checked(), own["events"], own["exposure"])


def read_sums(
    source: "Source", flagged: str | int | None, model: Model | None = None, keep: bool = True
) -> tuple[str, dict[str, Sums]]:
    """The column of the data, and each group's values in it. `flagged` is --observed, as typed."""
    observed, rule = (None, None) if flagged is None else source.indicator("--observed", flagged, OBSERVED_RULE)
    column = choose_column(source, observed)
    needs = needs_for(model, column, observed) if model else Needs()
    if keep and not needs.tally:
        needs = replace(needs, keep=True)
    rules = {column: rule_for(model)} if model else {}
    if observed and rule:
        rules[observed] = rule
    samples = source.samples([column, observed] if observed else [column], needs, rules)
    return column, {label: Sums(sample, column, observed, needs) for label, sample in samples.items()}


def choose_column(source: "Source", observed: str | None) -> str:
    """The column of the values, which may not be the one that says if they were `observed`."""
    column = source.choose([observed])
    if column == observed:
        raise InputError(f"-c and --observed both name {column}. -c takes the times, and --observed the 1s and 0s.")
    return column


def _labelled_successes(model: Model, source: "Source", typed: str) -> Likelihoods:
    """A column of labels, of which the one `typed` is a success and every other a failure."""
    column = source.choose_labels()
    tallies = source.tallies(column)
    labels = list(dict.fromkeys(chain(*tallies.values())))
    success = _success_among(labels, typed, column)
    failures = [label for label in labels if label != success]
    notes = [f"Counted as failures: {listing(failures)}."] if success not in labels or len(failures) > 1 else []
    groups = {}
    for group, tally in tallies.items():
        successes = tally.get(success, 0)
        groups[group] = tallied(model, {1: successes, 0: sum(tally.values()) - successes})
    return Likelihoods(model.family, groups, source.by, source, (column,), notes)


def _success_among(labels: list[str], typed: str, column: str) -> str:
    """The label that --success-label means, in any case. If there is only one label, it may be a failure's."""
    alike = [label for label in labels if label.casefold() == typed.strip().casefold()]
    if typed not in labels and len(alike) == 1:
        return alike[0]
    if typed not in labels and len(labels) > 1:
        raise InputError(f"--success-label {shorten(typed)} is not among the labels of {column}: {listing(labels)}.")
    return typed


def _labelled_table(model: Model, source: "Source") -> Likelihoods:
    """Data for a typed table of labels, each as its place in the table."""
    column, places = source.choose_labels(), {label: place for place, label in enumerate(model.law.labels)}
    groups = {}
    for group, tally in source.tallies(column).items():
        if strangers := [label for label in tally if label not in places]:
            raise InputError(f"{listing(strangers)} is not among the values of the table: {listing(places)}.")
        groups[group] = tallied(model, {places[label]: count for label, count in tally.items()})
    return Likelihoods(model.family, groups, source.by, source, (column,))


def _check_values(model: Model, sums: Sums) -> None:
    """Refuse a value that lies between those of a table."""
    outcomes = model.family.outcomes
    if outcomes and (strangers := [x for x, _ in sums.rows or () if x not in outcomes]):
        raise InputError(f"{plain(strangers[0])} is not {rule_for(model).what}.")


def _categories(family: Family, source: "Source", trials: Values | None) -> Likelihoods:
    """Counts by label: from a column of labels, or for a multinomial from several columns of counts."""
    numbers = [name for name in source.chosen or source.numeric if name in source.spare()]
    if not family.labelled and len(numbers) > 1 and not source.counts:
        return _draws(family, source, numbers, trials)
    column = source.choose_labels()
    tallies = source.tallies(column)
    labels = dict.fromkeys(chain(*tallies.values()), 0)
    CATEGORIES.check(len(labels) * len(tallies))
    groups = {label: Categories(family, labels | tally) for label, tally in tallies.items()}
    _check_sizes([group.n for group in groups.values()], trials)
    return Likelihoods(family, groups, source.by, source, (column,))


def _draws(family: Family, source: "Source", columns: list[str], trials: Values | None) -> Likelihoods:
    """Multinomial data with a column for each category and a row for each draw."""
    size = sum_of(map(Sym, columns))
    samples = source.samples(columns, Needs([size, *log_ways(columns)]), dict.fromkeys(columns, COUNT))
    _check_sizes([end(size) for sample in samples.values() for end in (sample.least, sample.greatest)], trials)
    groups = {
        label: Categories(family, {name: round(real(sample.total(name)).mid) for name in columns}, sample)
        for label, sample in samples.items()
    }
    return Likelihoods(family, groups, source.by, source, tuple(columns))


def _check_sizes(sizes: list[Number], trials: Values | None) -> None:
    """Refuse --trials if it is not the size of every draw."""
    if trials is not None and (wrong := [size for size in sizes if size != values.whole("--trials", trials)]):
        raise InputError(f"The counts of a draw sum to {plain(wrong[0])}, not to --trials. It can be left out.")


def _vectors(family: Family, source: "Source") -> Likelihoods:
    """Rows of several numbers, for mvnormal."""
    columns = source.choose_all()
    COLUMNS.check(len(columns))
    groups = {label: Vectors(family, sample) for label, sample in source.samples(columns).items()}
    return Likelihoods(family, groups, source.by, source, tuple(columns))
