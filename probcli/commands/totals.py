"""Data given as totals: --successes in --trials, --events in an --exposure, or a normal sample's --n, --mean and --sd.

Each may be a list, with a value for each group. A likelihood is returned for each label, or one under "".
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from probcli.commands.options import require
from probcli.core.data import Needs
from probcli.core.errors import InputError, shorten
from probcli.core.mle.likelihood import Likelihood, tallied
from probcli.core.mle.model import Model
from probcli.core.mle.summary import NormalSummary
from probcli.core.mle.sums import Sums
from probcli.inputs.options import values
from probcli.inputs.options.values import Values


def with_trials(model: Model, trials: int) -> Model:
    """A binomial model with its n from --trials."""
    if "n" in model.fixed:
        raise InputError("--trials and --fix n both set the number of trials. Give only one of them.")
    return model.holding({"n": trials})


def _by_group(typed: Mapping[str, Any], leader: str) -> dict[str, list[Any]]:
    """Each group's value of each option. The `leader`'s list names the groups, and a lone value serves for all."""
    labels, columns = list(values.labelled(leader, typed[leader])), []
    for option, given in typed.items():
        if not values.has_labels(given) and len(lone := values.items(option, given)) == 1:
            columns.append(dict.fromkeys(labels, lone[0]))
        else:
            columns.append(values.matched(option, given, labels, leader))
    is_grouped = len(labels) > 1 or values.has_labels(typed[leader])
    return {label if is_grouped else "": [column[label] for column in columns] for label in labels}


def from_successes(model: Model, successes: Values, trials: Values | None) -> dict[str, Likelihood]:
    """A Bernoulli's trials are each a value, and a binomial's successes are one count."""
    if trials is None and "n" not in model.fixed:
        raise InputError("--successes needs --trials.")
    groups: dict[str, Likelihood] = {}
    given = {"--successes": successes, "--trials": model.fixed["n"] if trials is None else trials}
    for label, typed in _by_group(given, "--successes").items():
        k, n = values.whole("--successes", typed[0]), values.whole("--trials", typed[1], 1)
        if k > n:
            group = f" for {shorten(label)}" if label else ""
            raise InputError(f"--successes {k} is more than --trials {n}{group}.")
        if not any(parameter.name == "n" for parameter in model.family.parameters):
            groups[label] = tallied(model.checked(), {1: k, 0: n - k})
        else:
            binomial = model if trials is None else with_trials(model, n)
            groups[label] = tallied(replace(binomial.checked(), single=True), {k: 1})
    return groups


def from_events(model: Model, events: Values, exposure: Values | None) -> dict[str, Likelihood]:
    """One Poisson count, over a time that is 1 unless it is given."""
    groups, given = {}, {"--events": events, "--exposure": 1 if exposure is None else exposure}
    for label, (count, time) in _by_group(given, "--events").items():
        timed = replace(model, single=True, exposure=values.positive("--exposure", time))
        groups[label] = tallied(timed, {values.whole("--events", count): 1})
    return groups


def from_summaries(model: Model, n: Values | None, mean: Values | None, sd: Values | None) -> dict[str, Likelihood]:
    """A normal sample needs no `sd` if the model's own is known."""
    require("A summary of the data", n=n, mean=mean)
    if sd is None and model.parameters[1] in model.free:
        raise InputError("Give the sample's standard deviation with --sd 3, or a known one with --fix sd=3.")
    given = {option: typed for option, typed in (("--n", n), ("--mean", mean), ("--sd", sd)) if typed is not None}
    leader = max(given, key=lambda name: (values.has_labels(given[name]), len(values.labelled(name, given[name]))))
    groups = {}
    for label, row in _by_group(given, leader).items():
        size = values.whole("--n", row[0], 1 if sd is None else 2)
        spread = None if sd is None else values.positive("--sd", row[2])
        summary = NormalSummary(size, values.number("--mean", row[1]), spread)
        groups[label] = Likelihood(model, Sums(summary, "x", None, Needs()))
    return groups
