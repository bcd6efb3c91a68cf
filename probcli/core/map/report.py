"""What every posterior answers: the MAP, and as parts of their own the mean, interval, prediction and evidence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.algebra import is_sum
from probcli.core.formula.expr import Call, Expr, Num, Sym, rewrite, substituted, sum_of, symbols
from probcli.core.map.pairs import Predictive
from probcli.core.map.posterior import PosteriorShape
from probcli.core.map.prior import density_of
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, total
from probcli.core.numeric.real import Number, Real
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

EVIDENCE = "ln P(data)"
_MOST_CONCLUSIONS = 6

# A number for each parameter, by name. None stands for a value that does not exist.
ByName = Mapping[str, Number | None]
Bounds = Sequence[Number | None]


@dataclass(frozen=True)
class Ask:
    """The chance that the quantity `name` lies in one of the `events`, which do not overlap, or above `rival`."""

    written: Expr
    name: str
    events: Sequence[Event] = ()
    rival: str = ""


@dataclass(frozen=True)
class Request:
    """What the options ask of a posterior. The interval is part of the question if its level was given."""

    level: Number
    ask: Ask | None = None
    interval: bool = False

    @property
    def tails(self) -> tuple[Number, Number]:
        return divide(1 - self.level, 2), divide(1 + self.level, 2)

    @property
    def percent(self) -> str:
        return f"{plain(100 * self.level)}%"


class Findings(NamedTuple):
    """What groups are compared by: the parameter's `name`, its `mean` by that name, and its density if it has one.

    `law` is the posterior as it is written, if it has a name.
    """

    name: str
    mean: Callable[[], ByName]
    shape: PosteriorShape | None
    law: Expr | None = None


class Maxima(NamedTuple):
    """The MAP of one parameter, and its MLE. None stands for a value that does not exist."""

    name: str
    symbol: Cell
    mode: Number | None
    mle: Number | None


def _exactly(value: Number | None) -> Expr | None:
    """A fraction is its own closed form."""
    return None if value is None or isinstance(value, Real) else Num(value)


def conclude(work: Work, estimates: Sequence[Maxima], posterior: Expr | None = None) -> None:
    """Answer `map` and `mle`. `posterior` is its distribution, where that has a name."""
    for one in estimates:
        work.answer(("map", one.name), one.mode, _exactly(one.mode))
        work.answer(("mle", one.name), one.mle)
    for one in estimates[:_MOST_CONCLUSIONS]:
        meaning = say("There is no MLE.") if one.mle is None else say("The MLE is {}.", one.mle)
        if posterior:
            meaning = say("The posterior is {}. {}", posterior, meaning)
        work.conclude(say("MAP of {}", one.symbol), one.mode, meaning)
    if len(estimates) > _MOST_CONCLUSIONS:
        work.conclude("Not shown here", say("{} more; -q prints them all", len(estimates) - _MOST_CONCLUSIONS))


def mean_part(work: Work, means: Callable[[], ByName]) -> Callable[[], ByName]:
    """The part that answers `posterior_mean`."""

    def write() -> ByName:
        found = means()
        for name, mean in found.items():
            work.answer(("posterior_mean", name), mean, _exactly(mean))
        return found

    return work.part(["posterior_mean"], write)


def interval_part(work: Work, request: Request, bounds: Callable[[], Mapping[str, Bounds]], how: Cell) -> None:
    """The part that answers `low` and `high`. `how` says where the quantiles come from."""

    def write() -> None:
        found = bounds()
        for name, (low, high) in found.items():
            work.answer(("low", name), low)
            work.answer(("high", name), high)
        words = "The {} credible interval has equal tails: it runs from the {} to the {} quantile {}."
        work.explain(words, request.percent, *map(Num, request.tails), how)
        if len(found) > _MOST_CONCLUSIONS:
            work.show(lambda: table(None, ("", "Low", "High"), list(found), lambda name: [name, *found[name]]))
            return
        for name, ends in found.items():
            conclude_interval(work, request, name, ends)

    work.part(["low", "high"], write)
    if request.interval:
        work.ask("low", "high")


def conclude_interval(work: Work, request: Request, name: str, ends: Bounds) -> None:
    """The line of the answer for one credible interval."""
    low, high = ("none" if end is None else end for end in ends)
    work.conclude(say("{} interval for {}", request.percent, name), say("{} to {}", low, high))


def can_predict(model: Model) -> bool:
    """Whether `predictive` is an answer: a typed formula has no quantiles to average."""
    return not model.is_typed or model.law.base is not None


def report_prediction(work: Work, request: Request, mean: Number | None, bounds: Bounds, model: Model) -> None:
    """Answer `predictive`."""
    what = "observation" if model.exposure is None else "count, over one unit of exposure,"
    work.answer("predictive", {"mean": mean, "low": bounds[0], "high": bounds[1]})
    if bounds[0] is not None:
        words = "The next {} has {}, and its {} interval is {} to {}."
        centre = "no mean" if mean is None else say("mean {}", mean)
        work.explain(words, what, centre, request.percent, *bounds)


def state_predictive(work: Work, coming: Predictive, request: Request, model: Model) -> None:
    """The steps for a next observation that is in closed form. If its quantiles are, answer `predictive`."""
    why = "The likelihood of one more observation, averaged over the posterior."
    if coming.law:
        work.state("Predictive distribution", distributed(Sym("X"), coming.law), remark=why)
    if isinstance(coming.mean, Call):
        work.let("E[X | data]", coming.mean, "Predictive mean", remark=None if coming.law else why)
    if coming.quantile:
        mean = coming.mean.value if coming.mean else None
        report_prediction(work, request, mean, [*map(coming.quantile, request.tails)], model)


def evidence_part(work: Work, likelihood: Likelihood, steps: Callable[[], Sym | None]) -> None:
    """The part that answers `log_evidence` by these `steps`, which give None if the prior is improper."""

    def write() -> None:
        found = None if likelihood.up_to_constant else steps()
        work.answer("log_evidence", found)
        if found is None:
            cause = "the data's sd was not given" if likelihood.up_to_constant else "the prior does not integrate to 1"
            work.explain("The evidence P(data) has no value, as {}.", cause)

    work.part(["log_evidence"], write)


def let_evidence(work: Work, at: str, loglik: Number, before: Number, after: Number, where: Cell) -> Sym:
    """The evidence, from the logarithms of the likelihood, the prior and the posterior `at` one point."""
    formula = Sym(f"ℓ({at})", loglik) + Sym(f"ln π({at})", before) - Sym(f"ln π({at} | data)", after)
    why = say("Bayes' theorem, solved for P(data). It holds at any point, and is taken at {}.", where)
    return work.let(EVIDENCE, formula, "Log evidence", "log_evidence", why)


def areas(ask: Ask, density: Expr, theta: Sym, low: Number, high: Number) -> Expr:
    """The integrals of a density over the ranges that were asked about, within `low` to `high`."""
    spans = filter(None, (event.within(low, high, whole=False) for event in ask.events))
    return sum_of(ops.integral(density, theta, span.low, span.high) for span in spans)


def answer_from_law(work: Work, ask: Ask, law: Distribution, theta: Sym) -> None:
    """Answer a question about a parameter whose posterior is `law`."""

    def added_up(node: Expr) -> Expr | None:
        return Num(node.value) if is_sum(node) and not symbols(node) else None

    formula = areas(ask, rewrite(substituted(density_of(law, theta)), added_up), theta, *law.support)
    how = say("The integrand is the density of {}, so this comes from its cdf.", law.written)
    state_probability(work, ask, formula, total(map(law.probability, ask.events)), how)


def state_probability(work: Work, ask: Ask, formula: Expr, value: Number, how: Cell) -> None:
    """Answer `probability`, which is the `value` of `formula`."""
    work.ask("probability")
    work.state("The probability asked for", ask.written, formula, value=value, remark=how)
    work.answer("probability", value)
    work.conclude(ask.written, value, "given the data")


def distributed(unknown: Expr, law: Expr) -> Expr:
    """θ | data ~ law."""
    return ops.RELATIONS["~"](ops.given(unknown, Sym("data")), law)
