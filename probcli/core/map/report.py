"""What every posterior answers: the MAP, and as parts of their own the mean, interval, prediction and evidence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Call, Expr, Num, Sym, sum_of
from probcli.core.map.pairs import Predictive
from probcli.core.map.posterior import PosteriorShape
from probcli.core.map.prior import density_with_numbers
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
# How the working writes each parameter, by name.
Symbols = Mapping[str, Cell]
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
        """The probabilities below the two ends of the interval."""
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


def _exactly(value: Number | None) -> Expr | None:
    """A fraction is its own closed form."""
    return None if value is None or isinstance(value, Real) else Num(value)


def conclude(work: Work, symbols: Symbols, modes: ByName, mles: ByName, posterior: Expr | None = None) -> None:
    """Answer `map` and `mle`, and put both in the final answer with the `posterior`, if that has a name."""
    for name, mode in modes.items():
        work.answer(("map", name), mode, _exactly(mode))
        work.answer(("mle", name), mles.get(name))
    for name in list(modes)[:_MOST_CONCLUSIONS]:
        meaning = say("There is no MLE.") if mles.get(name) is None else say("The MLE is {}.", mles[name])
        if posterior:
            meaning = say("The posterior is {}. {}", posterior, meaning)
        work.conclude(say("MAP of {}", symbols[name]), modes[name], meaning)
    if len(modes) > _MOST_CONCLUSIONS:
        work.conclude("Not shown here", say("{} more; -q prints them all", len(modes) - _MOST_CONCLUSIONS))


def mean_part(work: Work, symbols: Symbols, mean: Callable[[str], Number | None]) -> Callable[[], ByName]:
    """The part that answers `posterior_mean`, with the `mean` of each parameter."""

    def write() -> ByName:
        found = {name: mean(name) for name in symbols}
        for name, value in found.items():
            work.answer(("posterior_mean", name), value, _exactly(value))
        for name in list(found)[:_MOST_CONCLUSIONS]:
            work.conclude(say("Posterior mean of {}", symbols[name]), found[name])
        return found

    return work.part(["posterior_mean"], write)


def interval_part(work: Work, request: Request, symbols: Symbols, bounds: Callable[[str], Bounds], how: Cell) -> None:
    """The part that answers `low` and `high`, with the `bounds` of each parameter. `how` says where those come from."""

    def write() -> None:
        found = {name: bounds(name) for name in symbols}
        for name, (low, high) in found.items():
            work.answer(("low", name), low)
            work.answer(("high", name), high)
        words = "The {} credible interval has equal tails: it runs from the {} to the {} quantile {}."
        work.explain(words, request.percent, *map(Num, request.tails), how)
        if len(found) > _MOST_CONCLUSIONS:
            work.show(lambda: table(None, ("", "Low", "High"), list(found), lambda name: [name, *found[name]]))
            return
        for name, ends in found.items():
            conclude_interval(work, request, symbols[name], ends)

    work.part(["low", "high"], write)
    if request.interval:
        work.ask("low", "high")


def conclude_interval(work: Work, request: Request, symbol: Cell, ends: Bounds) -> None:
    """The line of the answer for one credible interval."""
    low, high = ("none" if end is None else end for end in ends)
    work.conclude(say("{} credible interval for {}", request.percent, symbol), say("{} to {}", low, high))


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
        work.conclude(say("{} prediction interval", request.percent), say("{} to {}", *bounds))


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
    formula = areas(ask, density_with_numbers(law, theta), theta, *law.support)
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
