"""The normal and Poisson approximations, worked beside the exact answer."""

from fractions import Fraction

from probcli.core.dist.probability import at_point, of_event
from probcli.core.dist.steps import chance, work_out_moments
from probcli.core.errors import InputError
from probcli.core.formula.expr import Sym
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.numeric.numbers import magnitude
from probcli.core.formula.operators import RELATIONS
from probcli.core.numeric.real import INF, Real, real
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work

_HALF = Fraction(1, 2)


def approximate(work: Work, distribution: Distribution, event: Event, kind: str, exact: Sym) -> None:
    """Work out P(event) for a Y of that kind which has X's mean and, if it is normal, X's variance."""
    family = distribution.family
    name = "Poisson" if kind == "poisson" else kind
    work.heading("The {} approximation", name)
    moments = work_out_moments(work, distribution)
    if kind == "poisson":
        if moments is None or not family.discrete or distribution.support[0] < 0:
            raise InputError(f"--approx poisson is for counts, such as a binomial's, not for {distribution}.")
        stand_in = Distribution.of("poisson", rate=moments[0].value)
        work.state("A Poisson variable with the same mean", RELATIONS["~"](Sym("Y"), stand_in.written))
    else:
        if moments is None or not moments[1].value:
            raise InputError(f"--approx normal needs a finite variance above 0, which {distribution} does not have.")
        stand_in = Distribution.of("normal", mean=moments[0].value, sd=moments[1].value)
        work.state("A normal variable with the same mean and sd", RELATIONS["~"](Sym("Y"), stand_in.written))
        if family.discrete and (whole := event.within(-INF, INF, whole=True)):
            event = Event(whole.low - _HALF, whole.high + _HALF)
            link = RELATIONS["≈"](Sym(exact.name), Sym(chance(event, "Y")))
            work.state("Continuity correction", link, remark="Each whole number k stands for k − 0.5 to k + 0.5.")
        elif family.discrete:
            event = Event(event.low, event.low)
    if kind == "poisson" and event.low == event.high:
        found = at_point(work, stand_in, event.low, "Y", "approximation")
    else:
        found = of_event(work, stand_in, event, "Y", "approximation")
    gap = found.value - exact.value
    verdict = say("too {} by {}", "high" if gap > 0 else "low", magnitude(gap))
    same = real(gap).may_be_zero if isinstance(gap, Real) else not gap
    work.result(found, say("the {} approximation, {}", name, "which agrees" if same else verdict))
