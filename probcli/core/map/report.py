"""How every posterior is reported: MLE, MAP and mean side by side, the interval, the prediction and the evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from probcli.core.families.event import Event
from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr, Num, Sym
from probcli.core.numeric.digits import plain
from probcli.core.numeric.numbers import divide, total
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

EVIDENCE = "ln P(data)"
_MOST_CONCLUSIONS = 6


@dataclass(frozen=True)
class Ask:
    """The chance that the quantity `name` lies in one of the `events`, which do not overlap, or above `rival`."""

    written: Expr
    name: str
    events: Sequence[Event] = ()
    rival: str = ""


@dataclass(frozen=True)
class Request:
    level: Number
    ask: Ask | None = None

    @property
    def tails(self) -> tuple[Number, Number]:
        return divide(1 - self.level, 2), divide(1 + self.level, 2)

    @property
    def percent(self) -> str:
        return f"{plain(100 * self.level)}%"


@dataclass(frozen=True)
class Summary:
    """None stands for a value that does not exist."""

    name: str
    symbol: Cell
    mle: Number | None
    mode: Number | None
    mean: Number | None
    low: Number | None
    high: Number | None

    @property
    def numbers(self) -> tuple[Number | None, ...]:
        return self.mle, self.mode, self.mean, self.low, self.high


def _or_none(value: Number | None) -> Cell:
    return "none" if value is None else value


def report(work: Work, summaries: Sequence[Summary], request: Request) -> None:
    work.main, work.bare = "map", True
    for summary in summaries:
        work.answer(("map", summary.name), summary.mode)
        for group, value in zip(("mle", "map", "posterior_mean", "low", "high"), summary.numbers, strict=True):
            work.answer((group, summary.name), value)
    title = say("Side by side, with the {} credible interval (equal tails)", request.percent)
    header = ("Parameter", "MLE", "MAP", "Posterior mean", "Low", "High")
    work.show(lambda: table(title, header, summaries, lambda one: [one.name, *map(_or_none, one.numbers)]))
    for one in summaries[:_MOST_CONCLUSIONS]:
        meaning = say("MLE {}", _or_none(one.mle))
        if one.low is not None:
            rest = _or_none(one.mean), request.percent, one.low, one.high
            meaning = say("{}, posterior mean {}, {} interval {} to {}", meaning, *rest)
        work.conclude(say("MAP of {}", one.symbol), one.mode, meaning)
    if len(summaries) > _MOST_CONCLUSIONS:
        work.conclude("Not shown here", say("{} more; -q prints them all", len(summaries) - _MOST_CONCLUSIONS))
    if all(one.mle is None for one in summaries):
        work.explain("There is no MLE: on these data the likelihood has no finite maximum. The prior gives it one.")


def report_prediction(
    work: Work, request: Request, mean: Number | None, bounds: Sequence[Number | None], what: str = "observation"
) -> None:
    work.answer("predictive", {"mean": mean, "low": bounds[0], "high": bounds[1]})
    if bounds[0] is not None:
        words = "The next {} has {}, and its {} interval is {} to {}."
        centre = "no mean" if mean is None else say("mean {}", mean)
        work.explain(words, what, centre, request.percent, *bounds)


def no_evidence(work: Work) -> None:
    work.answer("log_evidence", None)
    work.explain("The prior is improper: it does not integrate to 1. So the evidence P(data) has no value.")


def answer_ask(work: Work, ask: Ask, probability: Callable[[Event], Number], how: Cell) -> None:
    state_probability(work, ask, total(map(probability, ask.events)), how)


def state_probability(work: Work, ask: Ask, value: Number, how: Cell) -> None:
    work.state("The probability asked for", ask.written, Num(value), remark=how)
    work.answer("probability", value)
    work.conclude(ask.written, value, "given the data")


def distributed(unknown: Expr, law: Expr) -> Expr:
    return ops.RELATIONS["~"](ops.given(unknown, Sym("data")), law)
