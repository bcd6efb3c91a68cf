"""How a distribution is written: `Binomial(10, 0.5)`, `Gamma(2, rate = 3)`, `Categorical(sun = 0.7, rain = 0.3)`."""

from collections.abc import Sequence
from typing import Any

from probcli.core.families import find
from probcli.core.families.family import Family
from probcli.core.families.parameters import Form, Parameter
from probcli.core.formula.expr import Expr, Num, Operator, Sym
from probcli.core.formula.operators import equals, vector
from probcli.core.numeric.real import Number

# Each parameter, with the form in which it was given and that value.
Forms = Sequence[tuple[Parameter, Form, Any]]


def write(family: Family, forms: Forms, labels: Sequence[str]) -> Expr:
    """The family's title with its parameters, each named where a bare position would be ambiguous."""
    parts = _entries(labels, forms[0][2]) if len(forms) == 1 and labels else _parameters(forms)
    if family.recounted and family.counting != find(family.name).counting:
        parts.append(equals(Sym("counting"), Sym(family.counting)))
    return Operator(family.title)(*parts)


def at_defaults(forms: Forms) -> bool:
    """Whether every parameter that has a default is at it."""
    return all(parameter.default in (None, value) for parameter, _, value in forms)


def are_positions(labels: Sequence[str]) -> bool:
    """Whether the labels are just 1, 2, 3, …."""
    return all(label == str(position) for position, label in enumerate(labels, 1))


def _entries(labels: Sequence[str], values: Sequence[Number]) -> list[Expr]:
    if are_positions(labels):
        return list(map(Num, values))
    return [equals(Sym(label), value) for label, value in zip(labels, values, strict=True)]


def _parameters(forms: Forms) -> list[Expr]:
    """Those with defaults are left out if all are at them, unless that leaves none."""
    parts: list[Expr] = []
    for parameter, form, value in forms:
        needs_name = (parameter.named and parameter.default != value) or form.name != parameter.name
        parts.append(equals(Sym(form.name), _literal(value)) if needs_name else _literal(value))
    required = sum(parameter.default is None for parameter, _, _ in forms)
    return parts[:required] if required and at_defaults(forms) else parts


def _literal(value: Any) -> Expr:
    return Num(value) if isinstance(value, Number) else vector(*map(_literal, value))
