"""Data given as totals: --successes out of --trials, or --events in an --exposure, for one group or several."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from probcli.core.errors import InputError, shorten
from probcli.core.mle.likelihood import Likelihood, tallied
from probcli.core.mle.model import Model
from probcli.inputs.options import values
from probcli.inputs.options.values import Values


def with_trials(model: Model, trials: int) -> Model:
    """A binomial model with its n from --trials."""
    if "n" in model.fixed:
        raise InputError("--trials and --fix n both set the number of trials. Give only one of them.")
    return model.holding({"n": trials})


def _paired(option: str, given: Values, other: str, others: Values) -> dict[str, tuple[Any, Any]]:
    """Two lists side by side, under "" if they are single numbers. One value of the second serves for every group."""
    first = values.labelled(option, given)
    if not values.has_labels(others) and len(first) == 1 and isinstance(others, str):
        second: Mapping[str, Any] = dict.fromkeys(first, others)
    elif not values.has_labels(others) and len(shared := values.items(other, others)) == 1:
        second = dict.fromkeys(first, shared[0])
    else:
        second = values.matched(other, others, list(first), option)
    grouped = len(first) > 1 or values.has_labels(given)
    return {label if grouped else "": (value, second[label]) for label, value in first.items()}


def from_successes(model: Model, successes: Values, trials: Values | None) -> dict[str, Likelihood]:
    """The likelihood of each group's successes, under "" if there is one group."""
    if trials is None and "n" not in model.fixed:
        raise InputError("--successes needs --trials.")
    groups: dict[str, Likelihood] = {}
    pairs = _paired("--successes", successes, "--trials", model.fixed["n"] if trials is None else trials)
    for label, typed in pairs.items():
        k, n = values.whole("--successes", typed[0]), values.whole("--trials", typed[1], 1)
        if k > n:
            group = f" for {shorten(label)}" if label else ""
            raise InputError(f"--successes {k} is more than --trials {n}{group}.")
        if not any(parameter.name == "n" for parameter in model.family.parameters):  # Each trial is a value.
            groups[label] = tallied(model.checked(), {1: k, 0: n - k})
        else:
            binomial = model if trials is None else with_trials(model, n)
            groups[label] = tallied(replace(binomial.checked(), single=True), {k: 1})
    return groups


def from_events(model: Model, events: Values, exposure: Values | None) -> dict[str, Likelihood]:
    """The likelihood of each group's events, under "" if there is one group."""
    return {
        label: tallied(
            replace(model, single=True, exposure=values.positive("--exposure", time)), {values.whole("--events", k): 1}
        )
        for label, (k, time) in _paired("--events", events, "--exposure", 1 if exposure is None else exposure).items()
    }
