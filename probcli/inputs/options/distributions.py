"""A distribution as a value, such as `beta(2,2)` or `normal(mean=3,var=16)`, or as a family with options."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from probcli.core.errors import InputError, Limit, shorten
from probcli.core.families import find
from probcli.core.families.distribution import Distribution, Setting, check_domain
from probcli.core.families.family import Family
from probcli.core.families.parameters import Parameter
from probcli.core.formula.expr import Call, Expr, Num, Sym
from probcli.core.formula.notation import text_of
from probcli.core.formula.operators import list_of
from probcli.core.formula.parser import parse
from probcli.core.numeric.real import Number
from probcli.core.solution.precision import refine
from probcli.inputs.options import values
from probcli.inputs.options.values import blaming, constant

COMPONENTS = Limit(200, "categories or components of a distribution")
MATRIX_ROWS = Limit(40, "rows of a covariance matrix")


def read_distribution(option: str, value: str | Distribution) -> Distribution:
    """The distribution that an option gives as text."""
    if isinstance(value, Distribution):
        return value
    with blaming(f"{option} {shorten(str(value))}".strip()):
        return from_settings(*call_settings(parse(str(value))), spell=str)


def called(tree: Expr) -> tuple[str, Sequence[Expr]] | None:
    """The name and arguments of a parsed call or bare name. The parser reads the hyphen in a name as a minus."""
    match tree:
        case Sym(name):
            return name, ()
        case Call("-", (Sym(first), Call(second, arguments))):
            return f"{first}-{second}", arguments
        case Call(name, arguments) if name[0].isalpha():
            return name, arguments
    return None


def call_settings(tree: Expr, evaluate: Callable[[Expr], Number] = constant) -> tuple[Family, dict[str, Any]]:
    """The family of a parsed call, and the parameters that the call gives, for `from_settings`.

    `evaluate` gives the value of an argument.
    """
    call = called(tree)
    if call is None:
        raise InputError("Write a distribution as a family with its parameters, such as beta(2,2).")
    name, arguments = call
    if name.lower() == "die":
        if len(arguments) != 1:
            raise InputError("Write a die with its number of sides: die(6).")
        return find("discrete-uniform"), {"low": 1, "high": values.whole("A die's sides", evaluate(arguments[0]), 1)}
    family, positional, named = _sorted_arguments(find(name), arguments)
    settings: dict[str, Any] = {}
    for key, value in [*_placed(family, positional, dict(named)), *named]:
        if key in settings:
            raise InputError(f"{key} is given twice.")
        settings[key] = _argument(family.spelling(key)[0].shape, value, evaluate)
    return family, settings


def _sorted_arguments(family: Family, arguments: Sequence[Expr]) -> tuple[Family, list[Expr], list[tuple[str, Expr]]]:
    """The family as it is to count, the arguments without a parameter's name, and those with one."""
    positional: list[Expr] = []
    named: list[tuple[str, Expr]] = []
    for argument in arguments:
        match argument:
            case Call("=", (Sym(key), Sym(word))) if key.lower() == "counting":
                family = family.counted(word)
            case Call("=", (Sym(key), value)) if key.lower() in family.spellings or not _ends_in_vector(family):
                named.append((key if key in family.spellings else key.lower(), value))
            case _ if named and not _ends_in_vector(family):
                raise InputError(f"Once a parameter is named, name those after it too: {_usage(family)}.")
            case _:
                positional.append(argument)
    return family, positional, named


def _ends_in_vector(family: Family) -> bool:
    return family.parameters[-1].shape == "vector"


def _usage(family: Family) -> str:
    return f"{family.name}({', '.join(f'{parameter.name}=…' for parameter in family.parameters)})"


def _placed(family: Family, positional: list[Expr], named: Mapping[str, Expr]) -> list[tuple[str, Expr]]:
    """The parameter that each unnamed argument stands for. A last parameter that is a vector takes all the rest."""
    parameters = list(family.parameters)
    if _ends_in_vector(family):
        parameters = [parameter for parameter in parameters[:-1] if parameter.name not in named] + parameters[-1:]
        if len(positional) > len(parameters):
            positional = [*positional[: len(parameters) - 1], list_of(*positional[len(parameters) - 1 :])]
    if len(positional) > len(parameters):
        raise InputError(f"There are too many parameters for {_usage(family)}.")
    placed = list(zip(parameters, positional, strict=False))
    keys = [_key_of(parameter, value) for parameter, value in placed]
    if "" in keys:
        raise _ambiguous(family, placed, named)
    return list(zip(keys, positional, strict=True))


def _key_of(parameter: Parameter, value: Expr) -> str:
    """The name under which an unnamed argument counts; empty where textbooks disagree about what it is."""
    if not parameter.named or (parameter.default == 1 and value == Num(1)):  # An sd of 1 is a variance of 1.
        return parameter.name
    is_square = isinstance(value, Call) and value.name == "^" and value.args[1] == Num(2)
    return "variance" if is_square and any(form.name == "variance" for form in parameter.forms) else ""


def _ambiguous(family: Family, placed: list[tuple[Parameter, Expr]], named: Mapping[str, Expr]) -> InputError:
    """The refusal of unnamed parameters that textbooks disagree on, with the call as it should be written."""

    def written(form: int) -> str:
        parts = [
            f"{parameter.spellings[form].name}={text_of(value)}" if parameter.named else text_of(value)
            for parameter, value in placed
        ]
        return f"{family.name}({', '.join([*parts, *(f'{key}={text_of(value)}' for key, value in named.items())])})"

    if any(parameter.named and parameter.forms for parameter, _ in placed):
        return InputError(f"Textbooks disagree about the second parameter, so name it: {written(0)} or {written(1)}.")
    return InputError(f"Textbooks disagree about the order of these parameters, so name them, as in {written(0)}.")


def _argument(shape: str, tree: Expr, evaluate: Callable[[Expr], Number]) -> Any:
    """The value of a parameter that is a number, a vector or a matrix."""
    if shape == "number":
        return evaluate(tree)
    entries = tree.args if isinstance(tree, Call) and tree.name in ("list", "set") else (tree,)
    return [_argument("vector", row, evaluate) for row in entries] if shape == "matrix" else _entries(entries, evaluate)


def _entries(entries: Sequence[Expr], evaluate: Callable[[Expr], Number]) -> list[Number] | dict[str, Number]:
    """Those of a vector: in order, or by label."""
    pairs = [entry.args for entry in entries if isinstance(entry, Call) and entry.name == "="]
    if not pairs:
        return [evaluate(entry) for entry in entries]
    by_label = {text_of(label).replace("−", "-"): evaluate(value) for label, value in pairs}
    if len(by_label) < len(entries):
        raise InputError("Give every entry a label of its own, or none.")
    return by_label


def from_settings(family: Family, settings: Mapping[str, Any], spell: Callable[[str], str]) -> Distribution:
    """The distribution with these parameters, as typed or as numbers. `spell` writes a name for a message."""
    read: dict[str, Setting] = {}
    labels: tuple[str, ...] = ()
    for parameter, name in _names_given(family, settings, spell):
        option = spell(name)
        if parameter.shape == "vector":
            entries = _vector(option, settings[name], is_probabilities=name == "probs")
            labels, read[name] = tuple(entries), tuple(entries.values())
        elif parameter.shape == "matrix":
            read[name] = _matrix(option, settings[name])
        else:
            read[name] = values.number(option, settings[name])
        check_domain(option, parameter, read[name])
    if family.labelled:
        from probcli.core.families.categorical import for_labels

        family = for_labels(labels)
    try:
        return refine(lambda: Distribution.of(family, labels, **read), lambda _: (), digits=50)
    except InputError as error:
        # A family's own rules open with the name of the parameter at fault.
        name, _, rule = str(error).partition(" ")
        raise InputError(f"{spell(name) if name in settings else name} {rule}") from None


def _names_given(
    family: Family, settings: Mapping[str, Any], spell: Callable[[str], str]
) -> Iterator[tuple[Parameter, str]]:
    """Each parameter that is set, with the name that sets it. None may be set twice, nor a needed one left out."""
    parameters = {name: family.spelling(name)[0] for name in settings}
    for parameter in family.parameters:
        names = [name for name in settings if parameters[name] is parameter]
        if len(names) > 1:
            raise InputError(f"{' and '.join(map(spell, names))} both set {parameter.meaning}. Give only one of them.")
        if names:
            yield parameter, names[0]
        elif parameter.default is None:
            others = "".join(f", or {spell(form.name)}" for form in parameter.forms)
            raise InputError(f"{family.name} needs {spell(parameter.name)}, {parameter.meaning}{others}.")


def _vector(option: str, value: Any, is_probabilities: bool) -> Mapping[str, Number]:
    entries = values.labelled(option, value)
    COMPONENTS.check(len(entries))
    if is_probabilities:
        return values.distribution(option, entries)
    return {label: values.number(option, entry) for label, entry in entries.items()}


def _matrix(option: str, value: Any) -> tuple[tuple[Number, ...], ...]:
    rows = value.split(";") if isinstance(value, str) else values.items(option, value)
    MATRIX_ROWS.check(len(rows))
    return tuple(tuple(values.numbers(option, row)) for row in rows)
