"""`probcli dist`: which distribution, and which question about it."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Annotated, Any

from probcli.commands.data import FileOptions
from probcli.commands.dist_question import APPROXIMATIONS, BOUNDS, question
from probcli.commands.options import Each, NoContinuity, Option, Solve, Sweep, Target, flag, flags, refuse
from probcli.commands.result import Result
from probcli.commands.vary import VariedProblem, vary
from probcli.core.errors import InputError, shorten
from probcli.core.families import canonical_name, find
from probcli.core.families.distribution import Distribution
from probcli.core.families.family import Family
from probcli.core.formula.parser import parse
from probcli.core.numeric.inverse import Range
from probcli.core.solution.request import formulas_are_wanted
from probcli.inputs.options import values
from probcli.inputs.options.distributions import call_settings, from_settings
from probcli.inputs.options.values import Value, Values

_ALIASES = {"x": "at", "pmf": "at", "pdf": "at", "cdf": "le", "sf": "gt"}


def _asks(help: str, metavar: str = "X", name: str = "", **more: Any) -> Option:
    aliases = tuple(flag(alias) for alias in _ALIASES if _ALIASES[alias] == name)
    return Option(help, metavar, aliases=aliases, panel="Question", **more)


def dist(
    family: str,
    *,
    at: Annotated[Values | None, _asks("The probability of this value, or the density there.", name="at")] = None,
    k: Annotated[Values | None, _asks("The same as `--at`.")] = None,
    le: Annotated[Value | None, _asks("P(X ≤ x). A lower and an upper bound combine.", name="le")] = None,
    lt: Annotated[Value | None, _asks("P(X < x).")] = None,
    ge: Annotated[Value | None, _asks("P(X ≥ x): at least x.")] = None,
    gt: Annotated[Value | None, _asks("P(X > x).", name="gt")] = None,
    between: Annotated[Values | None, _asks("P(A ≤ X ≤ B), both ends included.", "A,B")] = None,
    quantile: Annotated[Value | None, _asks("The least x with P(X ≤ x) ≥ Q.", "Q")] = None,
    upper_quantile: Annotated[Value | None, _asks("The least x with P(X > x) ≤ Q.", "Q")] = None,
    within: Annotated[
        Values | None, _asks("The probability within so many sd of the mean.", "LIST", kind="list")
    ] = None,
    approx: Annotated[
        str | None, _asks("Show the `normal` or `poisson` approximation too.", "KIND", choices=APPROXIMATIONS)
    ] = None,
    no_continuity: NoContinuity = False,
    sample: Annotated[Value | None, _asks("Print N random draws, one a line.", "N")] = None,
    seed: Annotated[Value | None, _asks("Makes `--sample` give the same draws each time.", "S")] = None,
    counting: Annotated[
        str | None,
        Option("What X counts: `trials` or `failures`.", "WHAT", panel="Parameters", choices=("trials", "failures")),
    ] = None,
    sweep: Sweep = None,
    solve: Solve = None,
    target: Target = None,
    each: Each = None,
    digits: int = 17,
    **parameters: Any,
) -> Result:
    """Probabilities, quantiles, moments and random draws for 28 families of distributions.

    ```
    probcli dist binomial --n 10 --p 0.5 --le 3
    probcli dist 'normal(100, sd=15)' --between 85,130
    probcli dist t --df 9 --quantile 0.975
    probcli dist poisson --rate 3
    probcli dist binomial --p 0.5% --ge 1 --solve n --target 0.95
    probcli dist exponential --mean 5 --sample 1000 | probcli mle exponential
    ```

    With no question it gives a summary. Each family has its own help, as in `probcli dist gamma --help`.
    """
    record, written = read_family(family)
    record = record.counted(counting) if counting else record
    asked = {"at": at, "le": le, "lt": lt, "ge": ge, "gt": gt, "between": between, "quantile": quantile}
    asked |= {"upper_quantile": upper_quantile, "within": within, "approx": approx}
    asked["no_continuity"] = no_continuity or None
    parameters = {name.rstrip("_"): value for name, value in parameters.items() if value is not None}
    reading = {name: parameters.pop(name) for name in FileOptions.__annotations__.keys() & parameters.keys()}
    if twice := sorted(parameters.keys() & written.keys()):
        raise InputError(f"{flags(twice)} cannot be used, as '{shorten(family)}' gives that already.")
    options = written | parameters | asked | {"k": k}
    read = partial(_read, record, list(asked), written.keys())
    if sample is not None:
        from probcli.commands.draws import Draws

        distribution, questions = read(options)
        refuse("with --sample", **questions, sweep=sweep, solve=solve, target=target, each=each, **reading)
        return Draws(distribution, sample, seed, digits)
    refuse("without --sample", seed=seed)
    # A script reads only the number, but --solve finds its formula in the working.
    is_worked = each is None and (solve is not None or formulas_are_wanted())
    problem = VariedProblem(
        "dist",
        lambda typed: question(*read(typed), is_worked),
        options,
        _ranges(record),
        others=_not_numbers(record),
        same={name: parameter.name for name, (parameter, _) in record.spellings.items()} | {"k": "at", **_ALIASES},
    )
    return vary(problem, digits, sweep=sweep, solve=solve, target=target, each=each, reading=reading)


def _read(
    family: Family, questions: Collection[str], written: Collection[str], typed: Mapping[str, Any]
) -> tuple[Distribution, dict[str, Any]]:
    """The distribution, and the options named in `questions`. Parameters `written` in brackets have no flags."""
    plain = _without_aliases(family, {name: value for name, value in typed.items() if value is not None})
    settings = {name: value for name, value in plain.items() if name not in questions}
    distribution = from_settings(family, settings, lambda name: name if name in written else flag(name))
    return distribution, {name: plain.get(name) for name in questions}


def _without_aliases(family: Family, options: Mapping[str, Any]) -> dict[str, Any]:
    # k is also the usual name of a count, which is all it can be once the parameter has a value.
    given = {parameter.name for name, (parameter, _) in family.spellings.items() if name in options}
    if "k" in options and family.called_k and not (family.discrete and family.called_k in given):
        raise InputError(
            f"--k is ambiguous for {family.name}: write {flag(family.called_k)} for the parameter, or --at for a value."
        )
    found = dict(options)
    for alias, name in {"k": "at", **_ALIASES}.items():
        if (value := found.pop(alias, None)) is not None:
            refuse(f"with {flag(alias)}, which is the same option", **{name: found.get(name)})
            found[name] = value
    return found


def read_family(text: str) -> tuple[Family, dict[str, Any]]:
    """A family by name, or written with its parameters, and those parameters."""
    if canonical_name(text) or ("(" not in text and text.lower() != "die"):
        return find(text), {}
    with values.blaming(shorten(text)):
        return call_settings(parse(text))


def _ranges(family: Family) -> dict[str, Range]:
    """The numbers that --sweep and --solve can vary."""
    found = {
        name: Range(parameter.domain.low, parameter.domain.high, parameter.domain.whole)
        for name, (parameter, _) in family.spellings.items()
        if parameter.shape == "number"
    }
    if family.vector:
        return found
    found |= dict.fromkeys(("at", "k", *BOUNDS, *_ALIASES), Range(whole=family.discrete))
    return found | dict.fromkeys(("quantile", "upper_quantile"), Range(0, 1)) | {"within": Range(0)}


def _not_numbers(family: Family) -> list[str]:
    """The options that may be lists or words, which a column of --each can supply too."""
    lists = [name for name, (parameter, _) in family.spellings.items() if parameter.shape != "number"]
    return [*lists, "at", "k"] if family.vector else [*lists, "between", "within", "approx"]
