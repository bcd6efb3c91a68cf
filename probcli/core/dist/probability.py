"""The probability of an event: as a sum of terms, as its complement, or from the tails."""

from dataclasses import replace
from fractions import Fraction

from probcli.core.dist.steps import chance, let
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, rewrite, sum_of
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.formula.notation import subscript, text_of
from probcli.core.numeric.numbers import floor, is_finite, total
from probcli.core.formula.operators import integral
from probcli.core.numeric.real import INF, Number, Real
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work
from probcli.core.solution.tables import table

# Longer sums are left to a special function.
_MOST_TERMS = 60
# A difference of two numbers this near to 1 is taken from the other tail instead.
_NEAR_ONE = Fraction(999, 1000)
_LEAST_COMPLEMENT = Fraction(1, 10**6)


def at_point(work: Work, distribution: Distribution, x: Number, variable: str = "X", answer: str = "") -> Sym:
    """The pmf or the density at x."""
    discrete = distribution.family.discrete
    symbol = chance(Event(x, x), variable) if discrete else f"f({text_of(Num(x) if isinstance(x, Real) else x)})"
    if not distribution.takes(x):
        return work.let(symbol, 0, "Outside the support", answer, say("{} never takes this value.", Sym(variable)))
    if not discrete and distribution.density(x) == INF:
        return work.let(symbol, INF, "Density", answer, "The density grows without bound towards this end.")
    formula = distribution.formula(distribution.family.density, Sym("k" if discrete else "x", x))
    return work.let(symbol, formula, "Probability of the value" if discrete else "Density at the value", answer)


def of_event(work: Work, distribution: Distribution, event: Event, variable: str = "X", answer: str = "") -> Sym:
    """P(event), in whichever way is shortest to read and loses no digits."""
    family, symbol = distribution.family, chance(event, variable)
    least, greatest = distribution.support
    inside = event.within(least, greatest, family.discrete)
    if inside is None:
        single = not family.discrete and event.low == event.high
        reason = "A single point has no area under a density." if single else "No possible value is in this range."
        return work.let(symbol, 0, "An impossible event", answer, reason)
    if (inside.low, inside.high) == (least, greatest):
        return work.let(symbol, 1, "A certain event", answer, "Every possible value is in this range.")
    if not family.discrete:
        if answer:
            work.state("The area under the density", symbol, integral(Sym("f(x)"), Sym("x"), inside.low, inside.high))
        return _from_tails(work, distribution, inside, symbol, variable, answer)

    closed = Event(inside.low if is_finite(event.low) else -INF, inside.high if is_finite(event.high) else INF)
    terms = _terms(distribution, inside)
    if terms is None and inside.high == greatest:  # The upper tail's formula is for P(X > k).
        closed = Event(inside.low - 1, low_open=True)
    restated = chance(closed, variable)
    if closed != event:
        work.state("The same event, in whole numbers", symbol, restated)
    if terms is None:
        return replace(_from_tails(work, distribution, inside, restated, variable, answer), name=symbol)
    return replace(_summed(work, distribution, terms, inside, restated, variable, answer), name=symbol)


def _terms(distribution: Distribution, inside: Event) -> dict[int, Number] | None:
    """The pmf at the values in the event, or at those outside it if they are fewer; None where neither is short."""
    family, (least, greatest) = distribution.family, distribution.support
    count = inside.high - inside.low + 1
    if count > 1 and (family.elementary or family.outcomes):
        return None
    above = 0 if inside.high == greatest else greatest - inside.high
    if inside.low - least + above < min(count, _MOST_TERMS):
        beyond = range(floor(inside.high) + 1, floor(greatest) + 1) if above else ()
        others = {k: distribution.density(k) for k in (*range(floor(least), floor(inside.low)), *beyond)}
        left = 1 - total(others.values())
        if left > _LEAST_COMPLEMENT or not isinstance(left, Real):
            return others
    if count > _MOST_TERMS:
        return None
    return {k: distribution.density(k) for k in range(floor(inside.low), floor(inside.high) + 1)}


def _summed(
    work: Work,
    distribution: Distribution,
    terms: dict[int, Number],
    inside: Event,
    symbol: str,
    variable: str,
    answer: str,
) -> Sym:
    def pmf(k: int) -> Expr:
        return distribution.formula(distribution.family.density, Sym("k", k))

    first = next(iter(terms))
    if first in inside and len(terms) == 1:
        return work.let(symbol, pmf(first), "The one value in the event", answer)
    title = "The values in the event" if first in inside else "The values outside the event, which are fewer"
    header = (Sym("k"), "Term", Sym(f"P({variable} = k)"))
    work.show(lambda: table(title, header, list(terms), lambda k: (k, _with_numbers(pmf(k)), terms[k])))
    summed = sum_of(Sym(chance(Event(k, k), variable), value) for k, value in terms.items())
    if first in inside:
        return work.let(symbol, summed, "Sum of the terms", answer)
    return work.let(symbol, 1 - summed, "Complement", answer)


def _with_numbers(formula: Expr) -> Expr:
    """The formula with the numbers put in and the small sums done, as in C(10, 3)·0.3³·0.7⁷."""

    def added(node: Expr) -> Expr | None:
        return Num(node.value) if all(n.name in "+-" for n in nodes(node) if isinstance(n, Call)) else None

    return rewrite(formula, added)


def _from_tails(work: Work, distribution: Distribution, inside: Event, symbol: str, variable: str, answer: str) -> Sym:
    """One tail, or the difference of two."""
    family, (least, greatest) = distribution.family, distribution.support
    before = inside.low - 1 if family.discrete else inside.low
    letter = "k" if family.discrete else "x"

    def tail(x: Number, upper: bool, index: str = "") -> Expr:
        point = Sym(letter + subscript(index), x)
        formula = distribution.formula(family.sf if upper else family.cdf, point)
        if family.standard is None:
            return formula
        score = distribution.formula(family.standard, point)
        title = {"": "Standardise", "1": "Standardise the lower end", "2": "Standardise the upper end"}[index]
        z = point if is_standard(distribution) else work.let("z" + subscript(index), score, title)
        return rewrite(formula, {score: z}.get)

    if inside.low == least:
        return let(work, symbol, tail(inside.high, upper=False), "Lower tail", answer)
    if inside.high == greatest:
        return let(work, symbol, tail(before, upper=True), "Upper tail", answer)
    upper = distribution.cdf(before) > _NEAR_ONE
    formulas = tail(before, upper, "1"), tail(inside.high, upper, "2")
    first, second = (
        let(
            work,
            chance(Event(x, low_open=True) if upper else Event(high=x), variable),
            formula,
            f"{'Beyond' if upper else 'Up to'} the {end} end",
        )
        for x, formula, end in zip((before, inside.high), formulas, ("lower", "upper"), strict=True)
    )
    return work.let(symbol, first - second if upper else second - first, "Difference", answer)


def is_standard(distribution: Distribution) -> bool:
    """Whether standardising leaves every x as it is."""
    scores = (distribution.formula(distribution.family.standard, Num(x)).value - x for x in (1, 2))
    return not any(isinstance(gap, Real) or gap for gap in scores)
