"""Means that need no distribution: by indicators, or by symmetry."""

from collections import Counter
from typing import NamedTuple

from probcli.core.counting.experiment import Experiment, Group, Span
from probcli.core.counting.factors import Ways
from probcli.core.counting.statistics import (
    At,
    Distinct,
    First,
    HowMany,
    Largest,
    Last,
    Matches,
    Runs,
    Smallest,
    Statistic,
    Total,
)
from probcli.core.formula.expr import Expr, Num, product_of, sum_of
from probcli.core.formula.notation import text_of

_ANY_ITEM = "Each item is as likely to be in that place."


class Mean(NamedTuple):
    method: str
    formula: Expr
    reason: str


def mean_of(experiment: Experiment, statistic: Statistic) -> Mean | None:
    """E[statistic], where a course has a short way to it."""
    size = experiment.size
    match statistic:
        case HowMany(group=group):
            reason = f"Each of the {size} places has an indicator, which is 1 if it holds {group.name}."
            return Mean("indicators", size * _share(experiment, Num(experiment.weight_of(group.items))), reason)
        case Total():
            reason = f"Each of the {size} places has the mean of one item picked at random."
            return Mean("linearity of expectation", size * _moment(experiment, statistic, 1), reason)
        case Distinct():
            return _distinct(experiment, statistic)
        case Matches() if statistic.listed or (experiment.has_spans and not experiment.replaces):
            return _matches(experiment, statistic)
        case Runs() if size > 1 and not experiment.is_circle and (statistic.groups or not experiment.has_spans):
            return _runs(experiment, statistic)
        case First(group=group) | Last(group=group) if experiment.uses_all and group.items:
            return _end_of_group(experiment, group, isinstance(statistic, Last))
    return _of_span(experiment, statistic) if experiment.has_spans else None


def _end_of_group(experiment: Experiment, group: Group, is_last: bool) -> Mean:
    size, hits = experiment.size, experiment.weight_of(group.items)
    side, end, chance = *(("after", "last") if is_last else ("before", "first")), 1 / Num(hits + 1)
    reason = (
        f"Each of the other {size - hits} has an indicator, which is 1 if it comes {side} all {hits} {group.plural}. "
        f"By symmetry it is the {end} of those {hits + 1} with probability {text_of(chance)}."
    )
    beyond = product_of([size - hits, chance])
    return Mean("indicators", Num(size) - beyond if is_last else 1 + beyond, reason)


def _of_span(experiment: Experiment, statistic: Statistic) -> Mean | None:
    """Means that a table would give, if the numbers could be listed."""
    if isinstance(statistic, At) and not statistic.groups:
        return Mean("symmetry", _moment(experiment, statistic, 1), _ANY_ITEM)
    if experiment.replaces or not (isinstance(statistic, Largest | Smallest) and experiment.span):
        return None
    (low, high), size = experiment.span, experiment.size
    gaps = product_of([size, experiment.stock + 1] if isinstance(statistic, Largest) else [experiment.stock + 1]) / (
        size + 1
    )
    reason = f"The {size} numbers cut the way from {low - 1} to {high + 1} into {size + 1} gaps with the same mean."
    return Mean("symmetry", gaps if low == 1 else low - 1 + gaps, reason)


def mean_square_of(experiment: Experiment, statistic: Statistic) -> Mean | None:
    """E[statistic²] for a sum of n alike terms Y: n·E[Y₁²] + n(n − 1)·E[Y₁·Y₂]."""
    if isinstance(statistic, At) and experiment.has_spans:
        return Mean("symmetry", _moment(experiment, statistic, 2), _ANY_ITEM)
    found = _terms(experiment, statistic) if experiment.size > 1 or experiment.has_letters else None
    if found is None:
        return None
    count, square, pair, terms = found
    if count == 1:
        return Mean("symmetry", square, "There is one place, and each item is as likely to be in it.")
    pairs = text_of(product_of([count, count - 1]))
    reason = f"It is a sum of {count} {terms}. Its square has {count} squares and {pairs} products of two."
    return Mean("pairs of terms", count * square + product_of([count, count - 1, pair]), reason)


def mean_product_of(experiment: Experiment, first: Statistic, second: Statistic) -> Mean | None:
    """E[first·second] for the counts of two groups: a term for each place, and one for each ordered pair of places."""
    size = experiment.size
    if isinstance(first, At) and isinstance(second, At) and experiment.has_spans and first.place != second.place:
        return Mean("symmetry", _product_of_two(experiment, first), "Each pair of items is as likely to be there.")
    if not (isinstance(first, HowMany) and isinstance(second, HowMany)) or size == 1:
        return None
    a, b = first.group, second.group
    shared, ways = experiment.weight_of(a.items & b.items), product_of(map(experiment.weight_of, (a.items, b.items)))
    chance = _share_of_pairs(experiment, ways - shared if shared and not experiment.replaces else ways)
    terms = [product_of([size, size - 1, chance])]
    reason = f"Each ordered pair of places has an indicator, which is 1 for {a.name}, {b.name}."
    if shared:
        terms.append(size * _share(experiment, Num(shared)))
        reason += " So has each single place, for an item that is both."
    return Mean("indicators", sum_of(terms), reason)


def _terms(experiment: Experiment, statistic: Statistic) -> tuple[int, Expr, Expr, str] | None:
    """The number of terms, the mean of one's square and of two's product, and what they are."""
    size, pairs = experiment.size, experiment.line_up(experiment.stock, 2).formula
    match statistic:
        case HowMany(group=group):
            hits = experiment.weight_of(group.items)
            both = experiment.line_up(hits, 2).formula
            return size, _share(experiment, Num(hits)), _share_of_pairs(experiment, both), "indicators"
        case Total():
            terms = "independent trials" if experiment.replaces else "different items"
            return size, _moment(experiment, statistic, 2), _product_of_two(experiment, statistic), terms
        case Matches() if experiment.uses_all and set(experiment.values_by_weight(statistic.key)) == {1}:
            return size, 1 / Num(size), 1 / pairs, "indicators"
        case Distinct():
            (weight, values), *unlike = experiment.values_by_weight(statistic.key).items()
            if not unlike:
                one, two = _missed(experiment, weight), _missed(experiment, min(2, values) * weight)
                return values, 1 - one, 1 - 2 * one + two, f"indicators, one for each {statistic.view.noun}"
    return None


def _product_of_two(experiment: Experiment, statistic: Statistic) -> Expr:
    """The mean product of the items in two places."""
    if experiment.replaces:
        return _moment(experiment, statistic, 1) ** 2
    return _share_of_pairs(experiment, _power_sum(experiment, statistic, 1) ** 2 - _power_sum(experiment, statistic, 2))


def _moment(experiment: Experiment, statistic: Statistic, order: int) -> Expr:
    """Of one item picked at random."""
    return _share(experiment, _power_sum(experiment, statistic, order))


def _power_sum(experiment: Experiment, statistic: Statistic, order: int) -> Expr:
    """The sum of a power of every item, each as often as its weight says."""
    if experiment.has_spans and experiment.span:
        return _power_sum_of_span(experiment.span, order)
    weights = experiment.weights_by(statistic.key)
    powers = {key: Num(key) ** order if order > 1 else Num(key) for key in weights}
    return sum_of(powers[key] if weight == 1 else powers[key] * weight for key, weight in weights.items())


def _power_sum_of_span(span: Span, order: int) -> Expr:
    def up_to(n: Ways) -> Expr:
        return product_of([n, n + 1]) / 2 if order == 1 else product_of([n, n + 1, 2 * n + 1]) / 6

    return up_to(span.high) if span.low in (0, 1) else up_to(span.high) - up_to(span.low - 1)


def _missed(experiment: Experiment, weight: Ways) -> Expr:
    """The probability that no place has any of some items."""
    if experiment.replaces:
        return _share(experiment, Num(experiment.stock - weight)) ** Num(experiment.size)
    return experiment.take(experiment.stock - weight, experiment.size).formula / experiment.hands.total.formula


def _share(experiment: Experiment, weight: Expr) -> Expr:
    return weight / experiment.stock if experiment.is_fair else weight


def _share_of_pairs(experiment: Experiment, ways: Expr) -> Expr:
    """The probability of so many ways to fill two places."""
    return ways / experiment.line_up(experiment.stock, 2).formula if experiment.is_fair else ways


def _runs(experiment: Experiment, statistic: Runs) -> Mean:
    weights = experiment.weights_by(statistic.key)
    counted = [weights.get(1, 0)] if statistic.groups else weights.values()
    changes = sum_of(Num(experiment.stock - weight) * weight for weight in counted)
    opening = _share(experiment, Num(weights.get(1, 0))) if statistic.groups else Num(1)
    reason = "Each place has an indicator, which is 1 if a run begins there: after place 1, that needs a change."
    return Mean("indicators", opening + (experiment.size - 1) * _share_of_pairs(experiment, changes), reason)


def _distinct(experiment: Experiment, statistic: Distinct) -> Mean:
    alike = experiment.values_by_weight(statistic.key)
    chances = {1 - _missed(experiment, weight): values for weight, values in alike.items()}
    terms = [chance if values == 1 else values * chance for chance, values in chances.items()]
    reason = f"Each {statistic.view.noun} has an indicator, which is 1 unless all {experiment.size} places miss it."
    return Mean("indicators", sum_of(terms), reason)


def _matches(experiment: Experiment, statistic: Matches) -> Mean:
    weights = experiment.weights_by(statistic.key)
    places = Counter(weights[statistic.key(item)] for item in statistic.listed) or {1: experiment.size}
    formula = sum_of(count * _share(experiment, Num(weight)) for weight, count in places.items())
    return Mean("indicators", formula, "Each place has an indicator, which is 1 if it holds what was listed there.")
