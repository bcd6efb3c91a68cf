"""The worked answer to each question about a distribution of numbers."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction

from probcli.core.dist import peers
from probcli.core.dist.approximation import Approximation, approximate
from probcli.core.dist.charts import chart
from probcli.core.dist.probability import at_point, is_standard, of_event
from probcli.core.dist.steps import MEAN, SD, chance, let, offer_moments, state_density, state_model, work_out_moments
from probcli.core.errors import InputError
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.families.functions import LEGENDS, gamma_cdf, normal_cdf
from probcli.core.families.moments import times
from probcli.core.formula.algebra import tidied
from probcli.core.formula.closed import keeping_formulas
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, rewrite
from probcli.core.formula.notation import text_of
from probcli.core.formula.operators import RELATIONS, integral
from probcli.core.numeric.digits import rounded
from probcli.core.numeric.numbers import divide, is_finite, is_whole
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell, Table, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

_LARGEST_PLAIN, _MOST_EVENTS = 1_000, 6


def value_at(work: Work, distribution: Distribution, x: Number, approx: Approximation | None) -> None:
    """The pmf or the density at x."""
    discrete = distribution.family.discrete
    work.main = "probability" if discrete else "density"
    state_model(work, distribution)
    finish = _ending(work, distribution, Event(x, x), approx)
    with _closed_forms(distribution, x):
        found = at_point(work, distribution, x, answer=work.main)
    work.result(found, None if discrete else "a density, which is probability per unit of x: it can be above 1")
    finish(found)
    work.extra(lambda: peers.value_at(distribution, x))


def probability(work: Work, distribution: Distribution, event: Event, approx: Approximation | None) -> None:
    """The probability that X is in an interval."""
    family = distribution.family
    work.main = "probability"
    state_model(work, distribution)
    finish = _ending(work, distribution, event, approx)
    # A hand solution starts from the density only where no formula or table gives the cdf.
    with work.aside() if family.elementary or family.standard else nullcontext():
        state_density(work, distribution)
        inside = None if family.discrete else event.within(*distribution.support, whole=False)
        if inside:
            area = integral(_integrand(distribution), Sym("x"), inside.low, inside.high)
            work.state("The area under the density", chance(event), area)
    with _closed_forms(distribution, event.low, event.high):
        found = of_event(work, distribution, event, answer=work.main)
    work.result(found, _in_words(found.value))
    finish(found)
    work.extra(lambda: peers.probability(distribution, event))


def _integrand(distribution: Distribution) -> Expr:
    """The density with its numbers in, as 12x(1 − x)², if they are those of a textbook."""
    if not _are_plain(list(distribution.given.values())):
        return Sym("f(x)")
    density = tidied(distribution.density_in_x())
    numbers = [node.number for node in nodes(density) if isinstance(node, Num)]
    return density if _are_plain([1, *numbers]) else Sym("f(x)")


def _closed_forms(distribution: Distribution, *ends: Number) -> AbstractContextManager[None]:
    """Keep forms such as 1 − 4e⁻³, in a problem with a textbook's small numbers and no table to look up."""
    points = list(filter(is_finite, ends))
    is_plain = _are_plain([*distribution.given.values(), *points])
    is_short = is_plain and (distribution.family.elementary or _has_few_terms(distribution, points))
    return keeping_formulas() if is_short else nullcontext()


def _has_few_terms(distribution: Distribution, points: Sequence[Number]) -> bool:
    """Whether the tails at these points are short sums: of a pmf, or from integrating a gamma density by parts."""
    # With a rate of 2.5, nobody would collect the terms as 443e^(−2.5)/48.
    if not all(map(is_whole, distribution.given.values())) or max(points, default=0) > _MOST_EVENTS:
        return False
    if distribution.family.discrete:
        return True
    match distribution.formula(distribution.family.cdf, Sym("x", 1)):
        case Call(gamma_cdf.name, (_, shape)):
            return shape.value in range(1, _MOST_EVENTS + 1) and all(map(is_whole, points))
    return False


def _are_plain(values: Sequence[object]) -> bool:
    """Whether these are fractions so short that one to the power of another can still be written out."""
    sizes = [max(abs(x.numerator), x.denominator) if isinstance(x, int | Fraction) else math.inf for x in values]
    return max(sizes) <= _LARGEST_PLAIN and math.prod(sizes) <= _LARGEST_PLAIN**2


def _in_words(p: Number) -> Cell:
    """A small probability as odds that people can picture."""
    if not Fraction(1, 10**12) < p < Fraction(1, 20):
        return None
    return say("about 1 in {}", round(rounded(divide(1, p), 3)))


def _ending(
    work: Work, distribution: Distribution, event: Event, approx: Approximation | None
) -> Callable[[Sym], None]:
    """What follows the exact probability. An approximation is what was asked for, so its working comes first."""
    if approx:
        work.answer(work.main, None)  # This keeps the first place among the answers for it.
        return approximate(work, distribution, event, approx)

    def finish(exact: Sym) -> None:
        work.show(lambda: chart(distribution, event))
        offer_moments(work, distribution)

    return finish


def quantile(work: Work, distribution: Distribution, q: Number, upper: bool) -> None:
    """The least x with P(X ≤ x) ≥ q, or if `upper` with P(X > x) ≤ q."""
    family = distribution.family
    work.main = "quantile"
    state_model(work, distribution)
    with work.aside():
        state_density(work, distribution)
    tail = Sym("P(X > x)" if upper else "P(X ≤ x)")
    x = (_least_value if family.discrete else _solved_value)(work, distribution, tail, q, upper)
    work.show(lambda: chart(distribution, Event(x, low_open=True) if upper else Event(high=x)))
    offer_moments(work, distribution)
    work.extra(lambda: peers.quantile(distribution, q, upper, x))


def _least_value(work: Work, distribution: Distribution, tail: Sym, q: Number, upper: bool) -> Number:
    """The quantile of a count, with the tail on either side of it."""
    condition = RELATIONS["<=" if upper else ">="](tail, q)
    work.state("Find the least x with", condition)
    x = distribution.upper_quantile(q) if upper else distribution.quantile(q)
    if q not in (0, 1):
        work.show(lambda: _either_side(distribution, x, tail, upper))
    work.let("x", x, "An end of the support" if q in (0, 1) else "Quantile", "quantile")
    work.conclude(Sym("x"), x, say("the least value with {}", condition))
    return x


def _solved_value(work: Work, distribution: Distribution, tail: Sym, q: Number, upper: bool) -> Number:
    """The quantile of a continuous law, at which the tail is exactly q."""
    family, condition = distribution.family, RELATIONS["="](tail, q)
    work.state("Solve for x", condition)
    if q in (0, 1):
        x = distribution.upper_quantile(q) if upper else distribution.quantile(q)
        work.let("x", x, "An end of the support", "quantile")
    else:
        formula = distribution.formula(family.upper_quantile if upper else family.quantile, Sym("q", q))
        x = _inverted(work, distribution, formula)
    work.conclude(Sym("x"), x, say("the value with {}", condition))
    return x


def _inverted(work: Work, distribution: Distribution, formula: Expr) -> Number:
    """The quantile from its formula, in which the inverse of a special function gets a step of its own."""
    special = [node for node in nodes(formula) if isinstance(node, Call) and node.name in LEGENDS]
    if special and distribution.family.standard and is_standard(distribution):
        formula = special[0]
    elif special and special[0] is not formula:
        z = let(work, "z", special[0], "The standard quantile")
        formula = rewrite(formula, lambda node: z if node is special[0] else None)
    return let(work, "x", formula, "Invert the cdf", "quantile").value


def _either_side(distribution: Distribution, x: Number, tail: Sym, upper: bool) -> Table:
    earlier = [k for k in distribution.family.outcomes if k < x]

    def row(k: Number) -> tuple[Cell, ...]:
        return k, distribution.sf(k) if upper else distribution.cdf(k), k == x

    return table("The first value at which it holds", (Sym("x"), tail, "Holds"), [max(earlier, default=x - 1), x], row)


def within(work: Work, distribution: Distribution, reaches: Mapping[str, Number]) -> None:
    """The probability within so many standard deviations of the mean, ends included."""
    work.main = "within"
    state_model(work, distribution)
    moments = work_out_moments(work, distribution)
    if moments is None:
        raise InputError(f"--within needs a finite mean and sd, which {distribution} does not have.")
    mean, sd = (moment.value for moment in moments)
    events = {label: Event(mean - k * sd, mean + k * sd) for label, k in reaches.items()}
    for label, event in events.items():
        k = reaches[label]
        work.explain("Within {} of {} is from {} to {}.", times(k, Sym(SD)), Sym(MEAN), event.low, event.high)
        if _is_normal(distribution):
            found = let(work, chance(event), _if_normal(k), f"Within {text_of(Num(k))} sd of the mean")
        else:
            found = of_event(work, distribution, event)
        work.answer(("within", label), found)
        work.result(found, say("within {} sd of the mean", Num(k)))
    first = next(iter(events.values()))
    work.show(lambda: chart(distribution, first))
    with work.aside():
        work.show(lambda: _beside_the_rules(reaches, work.answers["within"]))
        work.explain(
            "The 68-95-99.7 rule: a normal variable is within 1, 2 and 3 sd of its mean about 68%, 95% and 99.7% of "
            "the time. Chebyshev's bound for k sd, {}, holds for any distribution.",
            1 - 1 / Sym("k") ** 2,
        )
        work.show(lambda: peers.probability(distribution, first))


def _is_normal(distribution: Distribution) -> bool:
    """Whether it is symmetric, with Φ for its cdf."""
    family = distribution.family
    cdf = family.centre and distribution.formula(family.cdf, Sym("x", 0))
    return isinstance(cdf, Call) and cdf.operator is normal_cdf


def _if_normal(k: Number) -> Expr:
    return normal_cdf(k) - normal_cdf(-k)


def _beside_the_rules(reaches: Mapping[str, Number], found: Mapping[str, Number]) -> Table:
    def row(label: str) -> tuple[Cell, ...]:
        k = reaches[label]
        return k, found[label], _if_normal(k).value, 1 - divide(1, k * k) if k > 1 else 0

    return table(None, ("Sds", "Probability", "If normal", "Chebyshev: at least"), list(reaches), row)
