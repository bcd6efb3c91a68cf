"""The closed forms of answers, as text that SymPy reads."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from probcli.core.formula.expr import Expr
from probcli.core.formula.sympy_text import NoClosedForm, sympy_text
from probcli.core.numeric.digits import fraction
from probcli.core.solution.answers import Answer, Answers
from probcli.core.solution.solution import Solution

# In these commands, an exact fraction is listed as its own formula.
_WITH_FORMULAS = ("calc", "markov", "mle", "map")


def formulas(solution: Solution) -> dict[str, Any]:
    """The tree of those answers that have a closed form."""
    return _closed_forms(solution.values, solution.formulas, solution.command in _WITH_FORMULAS)


def with_formulas(solution: Solution) -> Solution:
    """`solution` with its closed forms in place of the answers that have one."""
    return solution._replace(values=_overlaid(solution.values, formulas(solution)))


def _closed_forms(answers: Answers, known: Mapping[str, Any], with_fractions: bool) -> dict[str, Any]:
    if not (known or with_fractions):
        return {}
    found: dict[str, Any] = {}
    for name, value in answers.items():
        if isinstance(value, Mapping):
            found[name] = _closed_forms(value, known.get(name, {}), with_fractions)
        elif with_fractions or name in known:
            found[name] = _closed_form(value, known.get(name))
    return {name: form for name, form in found.items() if form}


def _closed_form(value: Answer, formula: Expr | None) -> str | None:
    if formula is not None:
        with suppress(NoClosedForm):
            return sympy_text(formula)
    return fraction(value)


def _overlaid(answers: Answers, forms: Mapping[str, Any]) -> Answers:
    return {
        name: _overlaid(value, forms.get(name, {})) if isinstance(value, Mapping) else forms.get(name, value)
        for name, value in answers.items()
    }
