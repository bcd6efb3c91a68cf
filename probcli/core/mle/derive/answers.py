"""An estimator's formula as an answer: in `n`, `Sum(f(x[i]), (i, 1, n))`, `x_min` and `x_max`, for SymPy to read."""

import re
import unicodedata

from probcli.core.families.estimator import X, total
from probcli.core.formula.expr import Call, Expr, Num, Operator, Sym, rewrite, swapped, symbols
from probcli.core.formula.sympy_text import NoClosedForm, sympy_text
from probcli.core.mle.forms import without_zeros
from probcli.core.mle.model import Model
from probcli.core.solution.answers import Path
from probcli.core.solution.work import Work

_ORDERED = {"least": Sym("x_min"), "greatest": Sym("x_max"), "median": Sym("x_median")}
_TRIGAMMA = Operator("trigamma", sympy="polygamma(1, #1)")
# The capitals that SymPy takes for things of its own.
_TAKEN = ("E", "I", "N", "O", "Q", "S")


def with_fixed_values(model: Model, formula: Expr) -> Expr:
    """The formula with the numbers of --fix put in. A parameter that is held at no number stays a letter."""
    held = (p for p in model.parameters if p.name in model.fixed and p.name not in model.lettered)
    return without_zeros(swapped(formula, {Sym(p.symbol): Num(model.fixed[p.name]) for p in held}))


def as_sums(model: Model, formula: Expr) -> Expr:
    """The formula with its abbreviations spelled out: zᵢ, and the count of a piece as the sum of its indicator."""
    return model.without_z(swapped(formula, {count: total(inside) for inside, count in model.counts.items()}))


def for_sympy(model: Model, formula: Expr) -> Expr:
    """The formula under the names that the answers use."""
    n_is_taken = "n" in model.lettered or "n" in (p.symbol for p in model.free)
    size = _plain_letter(model.size.name if n_is_taken else "n")
    index = model.spare("ijklm").name
    over_the_data = Operator("Sum", sympy=f"Sum(#1, ({index}, 1, {sympy_text(size)}))")

    def rule(node: Expr) -> Expr | None:
        match node:
            case Call("Σ", (term,)) if term in model.counts and model.law.labels:
                return Sym(re.sub(r"\W", "_", model.counts[term].name.removesuffix(")")))
            case Call("Σ", (term,)):
                return over_the_data(rewrite(term, rule))
            case Call("ψ′", (operand,)):
                return _TRIGAMMA(rewrite(operand, rule))
            case Call(name) if name in _ORDERED:
                return _ORDERED[name]
            case Sym(name):
                return {X: Sym(f"x[{index}]"), model.size: size}.get(node) or _plain_letter(name)
        return None

    return rewrite(with_fixed_values(model, as_sums(model, formula)), rule)


def _plain_letter(name: str) -> Expr:
    if name.endswith("²"):
        return Sym(name[:-1]) ** 2
    return Sym(f"Symbol('{name}')" if name in _TAKEN else unicodedata.normalize("NFKC", name))


def answer(work: Work, name: Path, model: Model, formula: Expr | None) -> None:
    """Record a formula as an answer. One that SymPy has no words for is null."""
    try:
        written = None if formula is None else for_sympy(model, formula)
        value = written and (sympy_text(written) if symbols(written) else written.value)
    except NoClosedForm:
        written = value = None
    work.answer(name, value, written)
