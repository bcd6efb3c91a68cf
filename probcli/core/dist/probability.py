"""The probability of an event: as a sum of terms, as its complement, or from the tails."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from probcli.core.dist.steps import chance, let, steps_of
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.families.functions import normal_cdf, normal_sf
from probcli.core.formula.algebra import tidied
from probcli.core.formula.expr import Call, Expr, Num, Sym, has_letters, nodes, rewrite, substituted, sum_of
from probcli.core.formula.notation import subscript, symbol_text, text_of
from probcli.core.formula.operators import equals
from probcli.core.numeric.numbers import floor, is_lettered, total
from probcli.core.numeric.real import INF, Number, Real
from probcli.core.solution.blocks import Cell, Step, say
from probcli.core.solution.tables import table
from probcli.core.solution.work import Work

# So many terms are written out in the sum, so many listed in a table, and so many in a table of the full working.
_MOST_WRITTEN, _MOST_LISTED, _MOST_TERMS = 6, 16, 60
# A difference of two numbers this near to 1 is taken from the other tail instead.
_NEAR_ONE = Fraction(999, 1000)
_LEAST_COMPLEMENT = Fraction(1, 10**6)
_END_OF_Z_TABLE = Fraction(7, 2)


def at_point(work: Work, distribution: Distribution, x: Number, variable: str = "X", answer: str = "") -> Sym:
    """The pmf or the density at x."""
    discrete = distribution.family.discrete
    symbol = chance(Event(x, x), variable) if discrete else f"f({symbol_text(x)})"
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
    found = _by_terms(work, distribution, inside, symbol, variable, answer) if family.discrete else None
    return found or _from_tails(work, distribution, inside, symbol, variable, answer)


def _by_terms(
    work: Work, distribution: Distribution, inside: Event, symbol: str, variable: str, answer: str
) -> Sym | None:
    """The sum over the values in the event, or over those outside it if they are fewer. None where a formula serves."""
    if inside.low == inside.high:
        return _one_term(work, distribution, inside.low, symbol, answer)
    if distribution.family.elementary or distribution.family.outcomes:
        return None
    if outside := _shorter_complement(distribution, inside):
        name = f"P({' or '.join(_one_sided(side, distribution.support[0]).text(variable) for side in outside)})"
        return work.let(symbol, 1 - _sum(work, distribution, outside, name, variable), "Complement", answer)
    if inside.size <= _MOST_TERMS:
        return _sum(work, distribution, [inside], symbol, variable, answer)
    if is_lettered(inside.high) or has_letters(distribution.formula(distribution.family.density, Num(inside.low))):
        return None
    least, greatest = distribution.support
    id = "lower_tail" if inside.low == least else "upper_tail" if inside.high == greatest else "difference"
    return _long_sum(work, distribution, [inside], symbol, answer, id)


def _shorter_complement(distribution: Distribution, inside: Event) -> list[Event]:
    """The runs of values outside the event, if they are the fewer, and 1 less their sum keeps most of its digits."""
    least, greatest = distribution.support
    outside = [Event(least, inside.low - 1)] if least < inside.low else []
    if inside.high < greatest:
        outside.append(Event(inside.high + 1, greatest))
    if total(run.size for run in outside) >= min(inside.size, _MOST_TERMS):
        return []
    rest = total(map(distribution.probability, outside))
    keeps_digits = is_lettered(rest) or 1 - rest > _LEAST_COMPLEMENT
    return outside if keeps_digits or (inside.size > _MOST_TERMS and not isinstance(rest, Real)) else []


def _one_sided(run: Event, least: Number) -> Event:
    """A run of values at one end of the support, as X ≤ 2 or X ≥ 8."""
    if run.low == run.high:
        return run
    return Event(high=run.high) if run.low == least else Event(run.low)


def _one_term(work: Work, distribution: Distribution, k: Number, symbol: str, answer: str) -> Sym:
    """An event with one value in it."""
    title = "The one value in the event" if answer or is_lettered(k) else f"The term for k = {text_of(k)}"
    formula = distribution.formula(distribution.family.density, Sym("k", k))
    shown = formula if has_letters(formula) else _term(distribution, k)
    return work.let(symbol, shown, title, answer, id=answer or "the_one_value_in_the_event")


def _sum(
    work: Work, distribution: Distribution, runs: Sequence[Event], symbol: str, variable: str, answer: str = ""
) -> Sym:
    """The pmf added up over runs of whole numbers. A few terms are written out, and more go in a table."""
    values = [k for run in runs for k in range(floor(run.low), floor(run.high) + 1)]
    if len(values) == 1:
        return _one_term(work, distribution, values[0], symbol, answer)
    if len(values) <= _MOST_WRITTEN:
        return work.let(symbol, sum_of(_term(distribution, k) for k in values), "Sum of the terms", answer)
    show = work.show if len(values) <= _MOST_LISTED else work.extra
    header = (Sym("k"), "Term", Sym(f"P({variable} = k)"))
    show(lambda: table(None, header, values, lambda k: (k, _term(distribution, k), distribution.density(k))))
    return _long_sum(work, distribution, runs, symbol, answer, "sum_of_the_terms")


def _long_sum(work: Work, distribution: Distribution, runs: Sequence[Event], symbol: str, answer: str, id: str) -> Sym:
    """A sum of which only the first and the last terms are shown."""
    value = total(map(distribution.probability, runs))
    formula = (Sym(symbol), sum_of(_first_and_last(distribution, runs)))
    work.show(Step(answer or id, "Sum of the terms", formula, value=value), answer)
    if answer:
        work.answer(answer, value)
    return Sym(symbol, value)


def _first_and_last(distribution: Distribution, runs: Sequence[Event]) -> Iterator[Expr]:
    """The terms at the ends of each run, with dots for those between."""
    for run in runs:
        yield _term(distribution, run.low)
        if run.high == INF:
            yield _term(distribution, run.low + 1)
        if run.high > run.low + 1:
            yield Sym("…")
        if run.low < run.high < INF:
            yield _term(distribution, run.high)


def _term(distribution: Distribution, k: Number) -> Expr:
    """The pmf at k with the numbers put in and the small sums done, as in C(10, 3)·0.3³·0.7⁷."""

    def added(node: Expr) -> Expr | None:
        return Num(node.value) if all(n.name in ("+", "-") for n in nodes(node) if isinstance(n, Call)) else None

    return rewrite(distribution.formula(distribution.family.density, Sym("k", k)), added)


def _from_tails(work: Work, distribution: Distribution, inside: Event, symbol: str, variable: str, answer: str) -> Sym:
    """One tail, or the difference of two."""
    family, (least, greatest) = distribution.family, distribution.support
    before = inside.low - 1 if family.discrete else inside.low
    letter = "k" if family.discrete else "x"

    def written_as(rule: str, *points: Sym) -> Cell:
        """For a count, which whole numbers the formula takes, as they may not be those in the event."""
        values = [equals(Sym(point.name), point.value) for point in points]
        if not family.discrete or rule.replace("k", text_of(Num(points[0].value))) == symbol:
            return None
        return say("This is {} for " + " and ".join(["{}"] * len(values)) + ".", Sym(rule), *values)

    if inside.low == least:
        end = Sym(letter, inside.high)
        formula = _tail(work, distribution, end, upper=False)
        return let(work, symbol, formula, "Lower tail", answer, written_as(f"P({variable} ≤ k)", end))
    if inside.high == greatest:
        end = Sym(letter, before)
        formula = _as_from_a_table(_tail(work, distribution, end, upper=True))
        return let(work, symbol, formula, "Upper tail", answer, written_as(f"P({variable} > k)", end))
    upper = _is_above(distribution.cdf(before), _NEAR_ONE)
    ends = Sym(letter + subscript(1), before), Sym(letter + subscript(2), inside.high)
    first, second = (_tail(work, distribution, end, upper) for end in ends)
    formula = first - second if upper else second - first
    return let(work, symbol, formula, "Difference", answer, written_as(f"P(k₁ < {variable} ≤ k₂)", *ends))


def _as_from_a_table(upper_tail: Expr) -> Expr:
    """A normal tail as 1 − Φ(z), or below the mean as Φ(−z), which shows the number that a table would give."""
    match upper_tail:
        case Call(normal_sf.name, (z,)) if _is_above(-z.value, 0):
            return normal_cdf(_negated(z))
        case Call(normal_sf.name, (z,)) if not _is_above(z.value, _END_OF_Z_TABLE):
            return 1 - normal_cdf(z)
    return upper_tail


def _negated(z: Expr) -> Expr:
    match z:
        case Sym(name):
            return Sym(f"−{name}", -z.value)
        case Num(number):
            return Num(-number)
    return tidied(-z)


def _is_above(value: Number, bound: Number) -> bool:
    """For a choice that only saves digits, which is no reason to split the range of a letter."""
    return not is_lettered(value) and value > bound


def _tail(work: Work, distribution: Distribution, point: Sym, upper: bool) -> Expr:
    """The formula for a tail at x, x₁ or x₂. Where it is in terms of a z-score, that gets a step first."""
    family = distribution.family
    formula = distribution.formula(family.sf if upper else family.cdf, point)
    if family.standard is None:
        return formula
    score, index = distribution.formula(family.standard, point), point.name[1:]
    earlier = [step for step in steps_of(work) if step.id.startswith("standardise")]
    if any(step.working[:1] == (substituted(score),) for step in earlier):  # This point has its z-score above.
        return rewrite(formula, {score: Num(score.value)}.get)
    if any(step.formula[0] == Sym("z" + index) for step in earlier):  # The name is taken, and the way has been shown.
        return formula
    title = {"": "Standardise", "₁": "Standardise the lower end", "₂": "Standardise the upper end"}[index]
    z = Num(point.value) if is_standard(distribution) else work.let("z" + index, score, title)
    return rewrite(formula, {score: z}.get)


def is_standard(distribution: Distribution) -> bool:
    """Whether standardising leaves every x as it is."""
    scores = (distribution.formula(distribution.family.standard, Num(x)).value - x for x in (1, 2))
    return not any(isinstance(gap, Real) or gap for gap in scores)
