"""Normal data given as a summary: --n, --mean and --sd, for one group or several."""

from collections.abc import Mapping
from typing import Any

from probcli.commands.options import require
from probcli.core.data import Needs
from probcli.core.errors import InputError
from probcli.core.mle.likelihood import Likelihood
from probcli.core.mle.model import Model
from probcli.core.mle.summary import NormalSummary
from probcli.core.mle.sums import Sums
from probcli.inputs.options import values
from probcli.inputs.options.values import Values


def from_summaries(model: Model, n: Values | None, mean: Values | None, sd: Values | None) -> dict[str, Likelihood]:
    """A likelihood for each label, or one under "" if the options are single numbers."""
    require("A summary of the data", n=n, mean=mean)
    if sd is None and model.parameters[1] in model.free:
        raise InputError("Give the sample's standard deviation with --sd 3, or a known one with --fix sd=3.")
    typed = {"--n": n, "--mean": mean, "--sd": sd}
    groups = {}
    for label, row in _by_label({option: given for option, given in typed.items() if given is not None}).items():
        size = values.whole("--n", row["--n"], 1 if sd is None else 2)
        spread = None if sd is None else values.positive("--sd", row["--sd"])
        summary = NormalSummary(size, values.number("--mean", row["--mean"]), spread)
        groups[label] = Likelihood(model, Sums(summary, "x", None, Needs()))
    return groups


def _by_label(typed: Mapping[str, Values]) -> dict[str, dict[str, Any]]:
    """Each group's value of each option. A list with labels names the groups, and a lone value serves for all."""
    lists = {option: values.labelled(option, given) for option, given in typed.items()}
    leader = max(typed, key=lambda option: (values.has_labels(typed[option]), len(lists[option])))
    labels = list(lists[leader])
    columns = {}
    for option, given in typed.items():
        if len(lists[option]) == 1 and not values.has_labels(given):
            columns[option] = dict.fromkeys(labels, *lists[option].values())
        else:
            columns[option] = values.matched(option, given, labels, leader)
    is_grouped = len(labels) > 1 or values.has_labels(typed[leader])
    return {label if is_grouped else "": {option: columns[option][label] for option in typed} for label in labels}
