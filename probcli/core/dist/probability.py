"""The probability of an event: as a sum of terms, as its complement, or from the tails."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from probcli.core.dist.steps import chance, let
from probcli.core.expr import Call, Expr, Num, Sym, nodes, rewrite, sum_of
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.notation import subscript, text_of
from probcli.core.numbers import floor, is_finite, total
from probcli.core.operators import integral
from probcli.core.real import INF, Number, Real
from probcli.core.solution import say
from probcli.core.work import Work, table

# Longer sums are left to a special function.
_MOST_TERMS = 60
# A difference of two numbers this near to 1 is taken from the other tail instead.
_NEAR_ONE = Fraction(999, 1000)


def at_point(work: Work, distribution: Distribution, x: Number, variable: str = "X", answer: str = "") -> Sym:
    """The pmf or the density at x."""
    discrete = distribution.family.discrete
    symbol = chance(Event(x, x), variable) if discrete else f"f({text_of(x)})"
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
        area = integral(Sym("f(x)"), Sym("x"), inside.low, inside.high)
        work.state("The area under the density", symbol, area)
        return _from_tails(work, distribution, inside, symbol, variable, answer)

    closed = Event(inside.low if is_finite(event.low) else -INF, inside.high if is_finite(event.high) else INF)
    if closed != event:
        work.state("In whole numbers", symbol, chance(closed, variable))
    found = _summed(work, distribution, inside, chance(closed, variable), variable, answer)
    found = found or _from_tails(work, distribution, inside, chance(closed, variable), variable, answer)
    return replace(found, name=symbol)


def _summed(
    work: Work, distribution: Distribution, inside: Event, symbol: str, variable: str, answer: str
) -> Sym | None:
    """The sum of the event's terms, or 1 minus the others; None where neither is short."""
    family, (least, greatest) = distribution.family, distribution.support
    count = inside.high - inside.low + 1
    if count == 1:
        formula = distribution.formula(family.density, Sym("k", inside.low))
        return work.let(symbol, formula, "The one value in the event", answer)
    if family.elementary or family.outcomes:
        return None

    def terms(values: Sequence[int]) -> dict[int, Sym]:
        return {k: Sym(chance(Event(k, k), variable), distribution.density(k)) for k in values}

    def show(found: dict[int, Sym], title: str) -> Expr:
        def row(k: int) -> tuple[Number, Expr, Number]:
            return k, _with_numbers(distribution.formula(family.density, Sym("k", k))), found[k].value

        work.show(lambda: table(title, (Sym("k"), "Term", Sym(f"P({variable} = k)")), list(found), row))
        return sum_of(found.values())

    above = 0 if inside.high == greatest else greatest - inside.high
    if inside.low - least + above < min(count, _MOST_TERMS):
        beyond = range(floor(inside.high) + 1, floor(greatest) + 1) if above else ()
        others = terms([*range(floor(least), floor(inside.low)), *beyond])
        rest = total(term.value for term in others.values())
        if not isinstance(rest, Real) or rest < _NEAR_ONE or len(others) == 1:
            formula = 1 - show(others, "The values outside the event, which are fewer")
            return work.let(symbol, formula, "Complement", answer)
    if count > _MOST_TERMS:
        return None
    own = terms(range(floor(inside.low), floor(inside.high) + 1))
    return work.let(symbol, show(own, "The values in the event"), "Sum of the terms", answer)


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
        if family.discrete:
            work.state("As an upper tail", symbol, symbol := chance(Event(before, low_open=True), variable))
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
