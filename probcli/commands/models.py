"""The model that FAMILY, --counting, --trials and --fix describe, for `probcli mle` and `probcli map`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from probcli.commands.options import refuse
from probcli.commands.totals import with_trials
from probcli.core import families
from probcli.core.errors import InputError, shorten
from probcli.core.families.distribution import check_domain
from probcli.core.families.family import Family
from probcli.core.formula.expr import Num
from probcli.core.mle.model import Model
from probcli.core.mle.typed.ranges import typical
from probcli.core.numeric.real import Number
from probcli.inputs.options import values
from probcli.inputs.options.values import Values, blaming


def find_family(name: str) -> Family:
    """A family by its name, or a typed model such as `uniform(0, theta)`."""
    if not is_typed(name):
        return families.find(name)
    from probcli.core.mle.typed.reader import read_typed
    from probcli.inputs.options.distributions import call_settings

    with blaming(f"'{shorten(name)}'"):
        return read_typed(name, call_settings)


def is_typed(name: str) -> bool:
    """Whether FAMILY is a law with arguments, and not a bare name."""
    return "(" in name or "（" in name


def can_be_fitted(family: Family) -> bool:
    """Of the families of vectors, those of counts can, and the one whose components are free of a total."""
    return family.estimator is not None or (family.vector and (family.discrete or family.total is None))


def family_for(name: str, own: Mapping[str, Any]) -> Family:
    """The family of that name, once it is known to be one that can be fitted, and to take the options given."""
    family = find_family(name)
    if own["counting"] is not None:
        with blaming("--counting"):
            family = family.counted(own["counting"])
    if not can_be_fitted(family):
        nearest = "binomial" if family.discrete else "beta, one column at a time"
        raise InputError(f"{family.name} is not among the families that can be fitted. The nearest is {nearest}.")
    refuse(f"with {family.name}", **{name: own[name] for name in own if name not in _options_for(family)})
    return family


def _options_for(family: Family) -> set[str]:
    """Those of this module's options that go with a family."""
    allowed = {"counting", "trials"} if "trials" in family.spellings else {"counting"}
    if family.estimator is None:
        return allowed
    model = Model(family)
    allowed |= {"fix"} if family.discrete or model.is_typed else {"fix", "observed"}
    allowed |= {"proportion": {"successes", "trials"}, "poisson": {"events", "exposure"}}.get(
        family.estimator.intervals, set()
    )
    if model.binary:
        allowed.add("success_label")
    if model.is_normal:
        allowed |= {"n", "mean", "sd"}
    return allowed


def model_for(family: Family, own: Mapping[str, Any]) -> Model:
    """The family's model, with the values of --fix held. `own` has the likelihood's options, as typed."""
    model = Model(family, censored=own["observed"] is not None)
    return model if own["fix"] is None else model.holding(parameter_values("--fix", own["fix"], model))


def with_typed_trials(model: Model, trials: Values | None) -> Model:
    """The model with its number of trials from --trials, if that was given."""
    if trials is None:
        return model
    if model.binary:
        raise InputError("--trials needs --successes. For counts that are each out of so many, fit binomial.")
    return with_trials(model, values.whole("--trials", trials, 1))


def letters_and_values(fix: Values | None) -> tuple[list[str], Values | None]:
    """The parameters that --fix names with no value, and the rest of it."""
    held = [] if fix is None or isinstance(fix, Mapping) else list(map(str, values.items("--fix", fix)))
    letters = [item for item in held if "=" not in item]
    if not letters:
        return [], fix
    return letters, ",".join(item for item in held if "=" in item) or None


def with_letters(model: Model, names: list[str]) -> Model:
    """The model with the parameters of these names known, and yet left as letters: `--fix shape`."""
    with blaming("--fix"):
        known = [model.spelled(name, Num(1))[0] for name in names]
    model = model.holding({parameter.name: typical(parameter.domain, 3) for parameter in known})
    return replace(model, lettered=frozenset(parameter.name for parameter in known))


def parameter_values(option: str, given: Values, model: Model) -> dict[str, Number]:
    """`name=value` pairs in any spelling, as values of the model's own parameters."""
    if not values.has_labels(given):
        example = f"{model.parameters[-1].name}={shorten(str(given))}"
        raise InputError(f"{option} takes a parameter with its value, as in {option} {example}.")
    found: dict[str, Number] = {}
    for name, typed in values.labelled(option, given).items():
        value = values.number(f"{option} {name}", typed)
        with blaming(option):
            parameter, formula = model.spelled(name, Num(value))
            check_domain(name, parameter, value)
        if parameter.name in found or parameter.name in model.fixed:
            raise InputError(f"{option} {name}: {parameter.name} is already set. Give it only once.")
        found[parameter.name] = values.constant(formula)
    return found
