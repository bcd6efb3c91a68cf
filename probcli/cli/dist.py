"""`probcli dist`: a command for each family, made from its record when it is looked up."""

import inspect
from functools import partial
from typing import Any

from probcli.cli.build import command, group, options_of
from probcli.commands.data import FileOptions
from probcli.commands.dist import dist, read_family
from probcli.commands.options import Option, flag
from probcli.core.families import NAMES
from probcli.core.families.family import Family
from probcli.core.families.parameters import Form, Parameter
from probcli.core.formula.notation import text_of

_METAVARS = {"number": "X", "vector": "LIST", "matrix": "ROWS"}
_OF_VECTORS = ("at", "k", "sample", "seed", "sweep", "solve", "target", "each")


def family_options(family: Family) -> dict[str, Option]:
    """The family's parameters, then the questions that can be asked of it."""
    parameters = {form.name: _option(parameter, form) for parameter, form in family.spellings.values()}
    # These say how to read the file of --each, and are seldom needed.
    reading = {name: option._replace(hidden=True) for name, option in options_of(FileOptions).items()}
    return parameters | _questions(family) | reading


def _option(parameter: Parameter, form: Form) -> Option:
    if form.name != parameter.name:
        rule = f", in place of `{flag(parameter.name)}`."
    else:
        rule = f": {parameter.domain.words}." if parameter.shape == "number" else "."
        if parameter.default is not None:
            rule += f" Default {text_of(parameter.default)}."
    return Option(
        f"{form.symbol}, {form.meaning}{rule}",
        "N" if parameter.domain.whole else _METAVARS[parameter.shape],
        "list" if parameter.shape == "vector" else "one",
        tuple(map(flag, form.aliases)),
        "Parameters",
    )


def _questions(family: Family) -> dict[str, Option]:
    questions = options_of(dist)
    if not family.counting:
        del questions["counting"]
    # Numbered categories are in order, so a categorical takes every question.
    if family.vector and not family.labelled:
        questions = {name: questions[name] for name in _OF_VECTORS}
    if family.called_k and not family.discrete:
        questions["k"] = questions["k"]._replace(hidden=True)  # It is taken only to say why it is ambiguous.
    return questions


def _help(family: Family) -> str:
    parameters = family.example[: family.example.rindex(" --")]
    examples = (family.example, parameters, f"{parameters} --sample 100 --seed 1")
    aliases = f" Also called {', '.join(NAMES[family.name])}." if NAMES[family.name] else ""
    lines = "\n".join(f"probcli dist {family.name} {example}" for example in examples)
    return f"{family.about}\n\n```\n{lines}\n```\n\nWith no question it gives a summary.{aliases}"


def _command(name: str) -> Any:
    family, _ = read_family(name)
    return command(name, partial(dist, name), family_options(family), _help(family))


def dist_group() -> Any:
    def callback() -> None:
        pass

    callback.__doc__ = inspect.getdoc(dist)
    return group("dist", list(NAMES), _command, callback)
