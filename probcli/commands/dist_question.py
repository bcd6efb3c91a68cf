"""Which question the options of `dist` ask of a distribution."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from probcli.commands.options import flag, flags, refuse
from probcli.core.dist.steps import offer_moments, read_parameters
from probcli.core.errors import InputError, Limit, unknown
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.families.family import Family
from probcli.core.formula.notation import subscript
from probcli.core.numeric.digits import plain
from probcli.core.numeric.real import INF, Number, real
from probcli.core.solution.work import Solver, Work
from probcli.inputs.options import values

if TYPE_CHECKING:
    from probcli.core.dist.approximation import Approximation

REACHES = Limit(20, "values of --within")

APPROXIMATIONS = ("normal", "poisson")
BOUNDS = ("ge", "gt", "le", "lt")
_EVENTS = (*BOUNDS, "between")
_QUESTIONS = ("at", *_EVENTS, "quantile", "upper_quantile", "within")


def question(distribution: Distribution, options: Mapping[str, Any], worked: bool) -> Solver:
    """The solver for the one question that these options ask, or for a summary if they ask none."""
    family = distribution.family
    asked = _asked(family, options)
    name = next(iter(asked), "")
    approx = _approximation(family, name, options["approx"], options["no_continuity"])
    if family.vector:
        answer = partial(_of_vector, typed=options["at"])
    elif name in _EVENTS and not (worked or approx):
        answer = partial(_bare_probability, asked=asked)
    else:
        answer = partial(_of_number, name=name, asked=asked, approx=approx)

    def solver(work: Work) -> None:
        read_parameters(work, distribution)
        answer(work, distribution)

    return solver


def _asked(family: Family, options: Mapping[str, Any]) -> dict[str, Any]:
    """The option that asks the question, or the two that are the ends of an interval."""
    asked = {name: options[name] for name in _QUESTIONS if options[name] is not None}
    name, *others = asked or [""]
    if others and not (name in ("ge", "gt") and others in (["le"], ["lt"])):
        raise InputError(f"{flags(asked)} cannot be used together. Ask one question, or give a lower and an upper end.")
    if family.vector and name not in ("", "at"):
        raise InputError(f"{flag(name)} needs values that are in order, and {family.name} has none here. Use --at.")
    return asked


def _approximation(family: Family, question: str, approx: str | None, no_continuity: bool) -> "Approximation | None":
    kind = None if approx is None else values.choice("--approx", approx, APPROXIMATIONS)
    if kind != "normal":
        refuse("without --approx normal", no_continuity=no_continuity)
    events = (*_EVENTS, "at") if family.discrete else _EVENTS
    if family.vector or question not in events:
        refuse("here: it goes with the probability of an event, such as --le 3", approx=kind)
    if kind is None:
        return None
    from probcli.core.dist.approximation import Approximation

    return Approximation(kind, corrected=not no_continuity)


def _of_number(
    work: Work, distribution: Distribution, name: str, asked: Mapping[str, Any], approx: "Approximation | None"
) -> None:
    from probcli.core.dist import questions

    if name == "at":
        x = values.number("--at", asked[name])
        work.given(name, "k" if distribution.family.discrete else "x", x, "value")
        questions.value_at(work, distribution, x, approx)
    elif name.endswith("quantile"):
        q, upper = values.probability(flag(name), asked[name]), name != "quantile"
        work.given(name, "q", q, "upper tail" if upper else "lower tail")
        questions.quantile(work, distribution, q, upper)
    elif name == "within":
        typed = values.items("--within", asked[name])
        REACHES.check(len(typed))
        labels = [plain(item) if isinstance(item, Number) else str(item) for item in typed]
        reaches = [values.positive("--within", item, zero=True) for item in typed]
        work.read(name, reaches, "sds from the mean")
        questions.within(work, distribution, dict(zip(labels, reaches, strict=True)))
    elif name:
        questions.probability(work, distribution, _event(work, asked), approx)
    else:
        from probcli.core.dist.summary import summary

        summary(work, distribution)


def _bare_probability(work: Work, distribution: Distribution, asked: Mapping[str, Any]) -> None:
    work.main = "probability"
    work.answer(work.main, distribution.probability(_event(work, asked)))
    offer_moments(work, distribution)


def _event(work: Work, asked: Mapping[str, Any]) -> Event:
    if "between" in asked:
        pair = [values.number("--between", item, infinite=True) for item in values.items("--between", asked["between"])]
        if len(pair) != 2:
            raise InputError(f"--between takes two numbers, as in --between 2,5, but has {len(pair)}.")
        work.read("between", pair, "bounds", "x₁, x₂")
        event = Event(pair[0], pair[1])
    else:
        ends = {name: values.number(flag(name), typed, infinite=True) for name, typed in asked.items()}
        for index, (name, end) in enumerate(ends.items(), 1):
            work.read(name, end, "bound", "x" + subscript(index) if len(ends) > 1 else "x")
        low, high = ends.get("ge", ends.get("gt", -INF)), ends.get("le", ends.get("lt", INF))
        event = Event(low, high, "gt" in ends, "lt" in ends)
    if event.low == event.high and real(event.low).error != real(event.high).error:
        raise InputError(f"{flags(asked)}: The two ends are closer than the limit of precision can tell apart.")
    if event.low > event.high:
        raise InputError(
            f"{flags(asked)}: The lower end, {plain(event.low)}, is above the upper end, {plain(event.high)}. "
            "For the two tails outside a range, ask for each, or use calc with 'or'."
        )
    return event


def _of_vector(work: Work, distribution: Distribution, typed: Any) -> None:
    from probcli.core.dist.vectors import describe

    family, labels = distribution.family, distribution.labels
    point: list[Number] | None = None
    if typed is not None and family.labelled:
        if str(typed) not in labels:
            raise InputError(f"--at: {unknown('category', str(typed), labels)}")
        work.read("at", str(typed), "category")
        point = [int(label == str(typed)) for label in labels]
    elif typed is not None:
        vector = next(parameter.name for parameter in family.parameters if parameter.shape == "vector")
        point = [values.number("--at", x) for x in values.matched("--at", typed, labels, flag(vector)).values()]
        work.read("at", point, "value", "x")
    describe(work, distribution, point)
