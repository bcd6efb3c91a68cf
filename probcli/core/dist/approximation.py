"""The normal and Poisson approximations, worked beside the exact answer."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from probcli.core.dist.charts import compared
from probcli.core.dist.probability import of_event
from probcli.core.dist.steps import MEAN, SD, chance, work_out_moments
from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.formula.expr import Operator, Sym
from probcli.core.formula.operators import RELATIONS, equals
from probcli.core.numeric.real import INF, real
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

_HALF = Fraction(1, 2)


class Approximation(NamedTuple):
    """`kind` is normal or poisson. `corrected` asks for the continuity correction, where a count is taken as normal."""

    kind: str
    corrected: bool = True


def approximate(work: Work, distribution: Distribution, event: Event, approx: Approximation) -> Callable[[Sym], None]:
    """Work out P(event) for a Y of that kind which has X's mean and, if it is normal, X's variance.

    What is returned sets it beside the exact probability, which is worked out next.
    """
    name = "Poisson" if approx.kind == "poisson" else approx.kind
    work.ask("approximation")
    work.heading("The {} approximation", name)
    stand_in = (_poisson_for if approx.kind == "poisson" else _normal_for)(work, distribution)
    is_smoothed = distribution.family.discrete and not stand_in.family.discrete
    area = _corrected(work, event, approx.corrected) if is_smoothed else event
    found = of_event(work, stand_in, area, "Y", "approximation").value
    work.heading("The exact probability")

    def compare(exact: Sym) -> None:
        work.show(lambda: compared(distribution, stand_in, event))
        gap = real(found - exact.value)
        verdict = "the same" if gap.may_be_zero else say("too {} by {}", "high" if gap > 0 else "low", abs(gap))
        work.conclude(say("{} approximation", name.capitalize()), found, verdict)

    return compare


def _poisson_for(work: Work, distribution: Distribution) -> Distribution:
    moments = work_out_moments(work, distribution)
    if moments is None or not distribution.family.discrete or distribution.support[0] < 0:
        raise InputError(f"--approx poisson is for counts, such as a binomial's, not for {distribution}.")
    stand_in = Distribution.of("poisson", rate=moments[0].value)
    law = RELATIONS["~"](Sym("Y"), Operator("Poisson")(equals(Sym("λ"), Sym(MEAN))))
    pmf = equals(Sym("P(Y = k)"), stand_in.formula(stand_in.family.density, Sym("k")))
    work.state("A Poisson variable with the same mean", law, remark=pmf)
    return stand_in


def _normal_for(work: Work, distribution: Distribution) -> Distribution:
    moments = work_out_moments(work, distribution)
    if moments is None or not moments[1].value:
        raise InputError(f"--approx normal needs a finite variance above 0, which {distribution} does not have.")
    stand_in = Distribution.of("normal", mean=moments[0].value, sd=moments[1].value)
    law = RELATIONS["~"](Sym("Y"), Operator("Normal")(equals(Sym("μ"), Sym(MEAN)), equals(Sym("σ"), Sym(SD))))
    work.state("A normal variable with the same mean and sd", law)
    return stand_in


def _corrected(work: Work, event: Event, wanted: bool) -> Event:
    """The interval of the normal variable that stands for an event of a count."""
    whole = event.within(-INF, INF, whole=True)
    if whole is None:
        return Event(event.low, event.low)
    if not wanted:
        if event.low == event.high:
            raise InputError("--no-continuity cannot be used for one value: a normal curve has no area over a point.")
        work.state("With no continuity correction", RELATIONS["≈"](Sym(chance(event)), Sym(chance(event, "Y"))))
        return event
    area = Event(whole.low - _HALF, whole.high + _HALF)
    link = RELATIONS["≈"](Sym(chance(event)), Sym(chance(area, "Y")))
    work.state("Continuity correction", link, remark="Each whole number k stands for k − 0.5 to k + 0.5.")
    return area
