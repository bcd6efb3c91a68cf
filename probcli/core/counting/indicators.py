"""Means that need no distribution: by indicators, or by symmetry."""

from collections import Counter
from typing import NamedTuple

from probcli.core.counting.experiment import Experiment
from probcli.core.counting.statistics import Distinct, First, HowMany, Matches, Statistic, Total
from probcli.core.formula.expr import Expr, Num, sum_of


class Mean(NamedTuple):
    method: str
    formula: Expr
    reason: str


def mean_of(experiment: Experiment, statistic: Statistic) -> Mean | None:
    """E[statistic], where a course has a short way to it."""
    size = experiment.size
    match statistic:
        case HowMany(group):
            reason = f"Each of the {size} places has an indicator, which is 1 if it holds {group.name}."
            return Mean("indicators", size * _share(experiment, Num(experiment.weight_of(group.items))), reason)
        case Total():
            terms = (Num(item) if weight == 1 else Num(item) * weight for item, weight in experiment.weights.items())
            reason = f"Each of the {size} places has the mean of one item picked at random."
            return Mean("linearity of expectation", size * _share(experiment, sum_of(terms)), reason)
        case Distinct():
            return _distinct(experiment, statistic)
        case Matches() if statistic.listed:
            return _matches(experiment, statistic)
        case First(group) if experiment.uses_all and (hits := experiment.weight_of(group.items)):
            reason = (
                f"Each of the other {size - hits} has an indicator, which is 1 if it comes before all {hits} "
                f"{group.plural}. By symmetry it is the first of those {hits + 1} with probability 1/{hits + 1}."
            )
            return Mean("indicators", 1 + (size - hits) * (1 / Num(hits + 1)), reason)
    return None


def _share(experiment: Experiment, weight: Expr) -> Expr:
    return weight / experiment.stock if experiment.is_fair else weight


def _distinct(experiment: Experiment, statistic: Distinct) -> Mean:
    def missed(weight: int) -> Expr:
        if experiment.replaces:
            return _share(experiment, Num(experiment.stock - weight)) ** experiment.size
        return experiment.take(experiment.stock - weight, experiment.size).formula / experiment.hands.total.formula

    weights = Counter(map(experiment.weight_of, experiment.sorted_by(statistic.key).values()))
    terms = [1 - missed(weight) if values == 1 else values * (1 - missed(weight)) for weight, values in weights.items()]
    reason = f"Each {statistic.view.noun} has an indicator, which is 1 unless all {experiment.size} places miss it."
    return Mean("indicators", sum_of(terms), reason)


def _matches(experiment: Experiment, statistic: Matches) -> Mean:
    weights = {key: experiment.weight_of(items) for key, items in experiment.sorted_by(statistic.key).items()}
    places = Counter(weights[statistic.key(item)] for item in statistic.listed)
    formula = sum_of(count * _share(experiment, Num(weight)) for weight, count in places.items())
    return Mean("indicators", formula, "Each place has an indicator, which is 1 if it holds what was listed there.")
