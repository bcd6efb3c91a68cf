"""Recognising a known density from the slope of its logarithm, in which its constant has no part.

    d/dθ ln density = 71/θ − 31/(1 − θ)  on 0 < θ < 1   is Beta(72, 32).

This finds the posterior wherever it is one of these five, whatever the model and the prior are called.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

from probcli.core.families import find
from probcli.core.formula.algebra import Term, as_term, coefficients, terms, tidied, tree
from probcli.core.formula.expr import Expr, Num, Operand, Operator, Sym, as_expr
from probcli.core.formula.notation import text_of
from probcli.core.formula.operators import equals
from probcli.core.numeric.real import INF, Number


class Kernel(NamedTuple):
    """A family whose log-density has the slope c₁·φ₁(θ) + c₂·φ₂(θ), up to `high`. A `low` of None is a parameter.

    `parameters` takes c₁, c₂ and the lower end. `mode` takes the parameters, and holds where the density has a peak.
    Parameters are in the order of `letters`, which has their names. As they tend to `flat`, the slope tends to 0.
    """

    family: str
    letters: Mapping[str, str]
    low: Number | None
    high: Number
    features: Callable[[Expr], tuple[Operand, Operand]]
    parameters: Callable[[Expr, Expr, Expr], tuple[Expr, Expr]]
    mode: Callable[[Expr, Expr], Expr]
    flat: tuple[Number, Number]

    def written(self, parameters: Mapping[str, Expr]) -> Expr:
        """As in Beta(αₙ, βₙ) or Gamma(αₙ, rate = βₙ), in the order in which the family takes them."""
        family = find(self.family)
        own = {family.spelling(name)[0]: name for name in parameters}
        parts = [equals(Sym(own[p]), parameters[own[p]]) if p.named else parameters[own[p]] for p in family.parameters]
        return Operator(family.title)(*parts)


# fmt: off
KERNELS = {kernel.family: kernel for kernel in (
    Kernel("beta", {"alpha": "αₙ", "beta": "βₙ"}, 0, 1, lambda x: (1 / x, 1 / (1 - x)),
           lambda c, d, _: (c + 1, 1 - d), lambda a, b: (a - 1) / (a + b - 2), (1, 1)),
    Kernel("gamma", {"shape": "αₙ", "rate": "βₙ"}, 0, INF, lambda x: (1 / x, 1),
           lambda c, d, _: (c + 1, -d), lambda a, b: (a - 1) / b, (1, 0)),
    Kernel("invgamma", {"shape": "αₙ", "scale": "βₙ"}, 0, INF, lambda x: (1 / x, 1 / x**2),
           lambda c, d, _: (-c - 1, d), lambda a, b: b / (a + 1), (-1, 0)),
    Kernel("normal", {"variance": "σₙ²", "mean": "μₙ"}, -INF, INF, lambda x: (1, x),
           lambda c, d, _: (1 / tidied(-d), c / tidied(-d)), lambda v, m: m, (INF, 0)),
    Kernel("pareto", {"shape": "αₙ", "scale": "mₙ"}, None, INF, lambda x: (1 / x, 1 / x),
           lambda c, _, low: (-c - 1, low), lambda a, m: m, (-1, 0)),
)}
# fmt: on


def gathered(formula: Expr, theta: Sym) -> Expr:
    """The same sum with one term for each function of θ."""
    parts = []
    for feature, coefficient in coefficients(formula, theta.name).items():
        leading = Term(Fraction(1 if terms(coefficient)[0].coefficient > 0 else -1))
        unsigned = tree(term.times(leading) for term in terms(coefficient))
        parts.append(leading.times(as_term(unsigned)).times(as_term(feature)))
    return tree(parts)


def _in_book_order(formula: Expr) -> Expr:
    """A sum with its positive terms first, and of those the prior's: β₀ + n − Σ xᵢ."""
    return tree(sorted(terms(formula), key=lambda term: (term.coefficient < 0, "₀" not in text_of(tree([term])))))


def recognised(slope: Expr, theta: Sym, low: Expr, high: Expr) -> tuple[Kernel, dict[str, Expr]] | None:
    """The family whose log-density has this slope from `low` to `high`, and formulas for its parameters.

    The caller must check that those are in their domains.
    """
    found = coefficients(slope, theta.name)
    for kernel in KERNELS.values():
        starts = low not in (Num(0), Num(-INF)) if kernel.low is None else low == Num(kernel.low)
        features = [tidied(as_expr(feature)) for feature in kernel.features(theta)]
        if not (starts and high == Num(kernel.high) and found.keys() <= set(features)):
            continue
        if kernel.high == INF and features[1] not in found:  # The term that makes the tail fall away.
            continue
        first, second = (found.get(feature, Num(0)) for feature in features)
        formulas = map(_in_book_order, kernel.parameters(first, second, low))
        return kernel, dict(zip(kernel.letters, formulas, strict=True))
    return None
