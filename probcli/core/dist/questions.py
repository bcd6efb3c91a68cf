"""The worked answer to each question about a distribution of numbers."""

from collections.abc import Mapping
from fractions import Fraction

from probcli.core.numeric.digits import rounded
from probcli.core.dist import peers
from probcli.core.dist.charts import chart
from probcli.core.dist.probability import at_point, is_standard, of_event
from probcli.core.dist.steps import chance, legends, let, mention_moments, state_model, work_out_moments
from probcli.core.errors import InputError
from probcli.core.formula.expr import Call, Expr, Num, Sym, nodes, rewrite
from probcli.core.families.distribution import Distribution
from probcli.core.families.event import Event
from probcli.core.families.functions import normal_cdf
from probcli.core.formula.notation import text_of
from probcli.core.numeric.numbers import divide
from probcli.core.formula.operators import RELATIONS
from probcli.core.numeric.real import Number
from probcli.core.solution.blocks import Cell
from probcli.core.solution.blocks import Table
from probcli.core.solution.blocks import say
from probcli.core.solution.work import Work
from probcli.core.solution.tables import table


def value_at(work: Work, distribution: Distribution, x: Number, approx: str | None) -> None:
    discrete = distribution.family.discrete
    work.main = "probability" if discrete else "density"
    state_model(work, distribution, formula=False)
    found = at_point(work, distribution, x, answer=work.main)
    work.result(found, None if discrete else "a density, which is probability per unit of x: it can be above 1")
    _finish(work, distribution, Event(x, x), found, approx)
    work.show(lambda: peers.value_at(distribution, x))


def probability(work: Work, distribution: Distribution, event: Event, approx: str | None) -> None:
    work.main = "probability"
    state_model(work, distribution)
    found = of_event(work, distribution, event, answer=work.main)
    work.result(found, _in_words(found.value))
    _finish(work, distribution, event, found, approx)
    work.show(lambda: peers.probability(distribution, event))


def _in_words(p: Number) -> Cell:
    """A small probability as odds that people can picture."""
    if not Fraction(1, 10**12) < p < Fraction(1, 20):
        return None
    return say("about 1 in {}", round(rounded(divide(1, p), 3)))


def _finish(work: Work, distribution: Distribution, event: Event, found: Sym, approx: str | None) -> None:
    work.show(lambda: chart(distribution, event))
    if approx:
        from probcli.core.dist.approximation import approximate

        approximate(work, distribution, event, approx, found)
    else:
        mention_moments(work, distribution)


def quantile(work: Work, distribution: Distribution, q: Number, upper: bool) -> None:
    family = distribution.family
    work.main = "quantile"
    state_model(work, distribution)
    tail = Sym("P(X > x)" if upper else "P(X ≤ x)")
    condition = RELATIONS[("<=" if upper else ">=") if family.discrete else "="](tail, q)
    work.state("Find the least x with" if family.discrete else "Solve for x", condition)
    if q in (0, 1) or family.discrete:
        x = distribution.upper_quantile(q) if upper else distribution.quantile(q)
        if q not in (0, 1):
            work.show(lambda: _either_side(distribution, x, tail, upper))
        work.let("x", x, "An end of the support" if q in (0, 1) else "Quantile", "quantile")
    else:
        formula = distribution.formula(family.upper_quantile if upper else family.quantile, Sym("q", q))
        x = _inverted(work, distribution, formula)
    work.conclude(Sym("x"), x, say("the {} with {}", "least value" if family.discrete else "value", condition))
    work.show(lambda: chart(distribution, Event(x, low_open=True) if upper else Event(high=x)))
    mention_moments(work, distribution)
    work.show(lambda: peers.quantile(distribution, q, upper))


def _inverted(work: Work, distribution: Distribution, formula: Expr) -> Number:
    """The quantile from its formula, in which the inverse of a special function gets a step of its own."""
    special = [node for node in nodes(formula) if isinstance(node, Call) and any(legends(node.operator()))]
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
    normal = distribution.family.name == "normal"
    events = {label: Event(mean - k * sd, mean + k * sd) for label, k in reaches.items()}
    for label, event in events.items():
        k = Num(reaches[label])
        formula = normal_cdf(k) - normal_cdf(-k) if normal else _between(distribution, event)
        found = let(work, chance(event), formula, f"Within {text_of(k)} sd of the mean")
        work.answer(("within", label), found)
        work.result(found, say("within {} sd of the mean", k))

    def row(label: str) -> tuple[Cell, ...]:
        k = reaches[label]
        bound = max(0, 1 - divide(1, k * k)) if k else 0
        other = () if normal else ((normal_cdf(k) - normal_cdf(-k)).value,)
        return k, events[label].low, events[label].high, work.answers["within"][label], *other, bound

    header = ("Sds", "From", "To", "Probability", *(() if normal else ("If normal",)), "Chebyshev: at least")
    work.show(lambda: table(None, header, list(events), row))
    work.explain(
        "The 68-95-99.7 rule: a normal variable is within 1, 2 and 3 sd of its mean about 68%, 95% and 99.7% of the "
        "time. Chebyshev's bound, {}, holds for any distribution.",
        1 - 1 / Sym("k") ** 2,
    )
    first = next(iter(events.values()))
    work.show(lambda: chart(distribution, first))
    work.show(lambda: peers.probability(distribution, first))


def _between(distribution: Distribution, event: Event) -> Expr:
    """P(event) as the difference of two values of the cdf."""
    inside = event.within(*distribution.support, whole=distribution.family.discrete)
    if inside is None:
        return Num(0)
    ends = inside.high, inside.low - distribution.family.discrete
    upto, before = (Sym(chance(Event(high=end)), distribution.cdf(end)) for end in ends)
    return upto if inside.low == distribution.support[0] else upto - before
